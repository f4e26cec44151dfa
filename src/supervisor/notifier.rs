//! Calling the user, with the bell and with their own command.

use std::io::Write;
use std::os::unix::fs::OpenOptionsExt;
use std::process::{Command, Stdio};

use crate::agent::dialog::Asking;
use crate::config::{Notify, NotifyEvent};
use crate::store::Session;
use crate::tmux::Pane;

/// Calls the user, if their settings ask for that at this event.
pub fn call_user(settings: &Notify, event: NotifyEvent, session: &Session, pane: &Pane) {
    // Whoever waits to hear of the end of a turn must hear of its failure too.
    let awaits_end = event == NotifyEvent::Failed && settings.on.contains(&NotifyEvent::Done);
    if !settings.on.contains(&event) && !awaits_end {
        return;
    }
    if settings.bell {
        ring_bell(pane);
    }
    let is_asking = event == NotifyEvent::Waiting && !settings.command.is_empty();
    let asking = is_asking
        .then(|| Asking::awaited(|| pane.visible_text().ok()))
        .flatten();
    run_command(
        &settings.command,
        event,
        session,
        &asking.unwrap_or_default().question,
    );
}

/// tmux passes a pane's bell only to those who are attached to that very session, so the other
/// terminals are written to directly.
fn ring_bell(pane: &Pane) {
    let mut terminals = pane.other_terminals().unwrap_or_default();
    terminals.push("/dev/tty".into());
    for terminal in terminals {
        let opened = std::fs::File::options()
            .write(true)
            .custom_flags(libc::O_NOCTTY | libc::O_NONBLOCK)
            .open(terminal);
        // A terminal that has just closed needs no bell.
        let _ = opened.and_then(|mut terminal| terminal.write_all(b"\x07"));
    }
}

fn run_command(command: &[String], event: NotifyEvent, session: &Session, question: &str) {
    let Some((program, args)) = command.split_first() else {
        return;
    };
    let event = match event {
        NotifyEvent::Waiting => "waiting",
        NotifyEvent::Done => "done",
        NotifyEvent::Failed => "failed",
    };
    let spawned = Command::new(program)
        .args(args)
        .env("CTXSUP_EVENT", event)
        .env("CTXSUP_SESSION", &session.id)
        .env("CTXSUP_NAME", &session.name)
        .env("CTXSUP_AGENT", &session.agent)
        .env("CTXSUP_QUESTION", question)
        .stdin(Stdio::null())
        .stdout(Stdio::null())
        .stderr(Stdio::null())
        .spawn();
    match spawned {
        Ok(mut child) => drop(std::thread::spawn(move || child.wait())),
        Err(error) => log::error!("cannot run notify.command `{program}`: {error}"),
    }
}
