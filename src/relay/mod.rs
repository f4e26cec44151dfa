//! The route for a Codex without hooks. The agent runs on a terminal of ours, so we see the user's
//! Enter before it does and can paste the docs first.
//!
//! ```text
//! pane ── keyboard ── hold ──▶ terminal ──▶ Codex ──▶ rollout file
//!   ▲                  ▲ └──────── conversation ◀─────────┘ └─▶ events, to the engine
//!   └──── output ──▶ display ──────────┘
//! ```
//!
//! Three threads pass on the output, pass on the keys, and follow the conversation. All three block
//! while Codex is idle.

mod block;
mod display;
mod hold;
mod input;
mod keyboard;
pub mod keys;
mod shared;
mod terminal;
mod tracker;
mod typed;

use std::ffi::{OsStr, OsString};
use std::io::{self, Read, Write};
use std::process::Command;
use std::sync::mpsc::{self, Receiver};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use anyhow::Result;
use tokio::signal::unix::{SignalKind, signal};

use self::display::Display;
use self::keyboard::Keyboard;
use self::shared::Relay;
use self::terminal::Terminal;
use self::tracker::Tracker;
use crate::agent::Agent;
use crate::agent::codex::{self, files as codex_files, screen as codex_screen};
use crate::config::Config;
use crate::files::write_private;
use crate::place::Place;
use crate::store::ItemKind;
use crate::text;
use crate::tmux::Pane;

pub use self::shared::EventSink;
pub use self::tracker::PROVISIONAL;

/// How often the conversation is looked at while the screen changes or a turn runs.
const LOOK_INTERVAL: Duration = Duration::from_millis(120);

/// Codex writes its rollout a little after it draws the screen, so looking goes on for this long
/// after the last frame.
const ROLLOUT_LAG: Duration = Duration::from_millis(1500);

pub struct Running {
    /// The agent, which leads a process group.
    pub pid: u32,
    relay: Arc<Relay>,
    /// Closes when the agent's output has ended.
    drained: Receiver<()>,
}

/// Starts Codex behind the relay. It must be called within the tokio runtime.
pub fn spawn(
    command: Command,
    place: &Place,
    pane: &Pane,
    sink: Box<dyn EventSink>,
) -> Result<Running> {
    let mut args: Vec<OsString> = command.get_args().map(OsString::from).collect();
    // The words of a configured command, such as `npx codex`, are not Codex's.
    let configured = Config::load(place)
        .unwrap_or_default()
        .agents
        .configured(Agent::Codex)
        .len();
    let mut own = args.split_off(configured.saturating_sub(1).min(args.len()));
    let mut conversation = Tracker::new(sink, codex::resumed(&own));
    let mut deferred = add_to_argument(&mut own, &mut conversation, place);
    let input = deferred.take_if(|_| !codex::is_interactive(&own));
    let mut agent = match input {
        Some((prompt, block)) => with_input(command.get_program(), &(prompt + &block), place)?,
        None => Command::new(command.get_program()),
    };
    agent.args(args).args(own).envs(
        command
            .get_envs()
            .filter_map(|(name, value)| Some((name, value?))),
    );

    let mut resized = signal(SignalKind::window_change())?;
    let size = terminal::size();
    let (terminal, pid) = Terminal::start(agent)?;
    let (display, conversation) = (
        Display::new(size.ws_row, size.ws_col),
        Mutex::new(conversation),
    );
    let relay = Arc::new(Relay {
        place: place.clone(),
        pane: pane.clone(),
        terminal,
        display,
        conversation,
    });

    let (ends, drained) = mpsc::channel();
    let [output, input, follower, sizer] = [(); 4].map(|()| relay.clone());
    std::thread::spawn(move || {
        output.pass_output();
        drop(ends);
    });
    std::thread::spawn(move || Keyboard::new(input).run(deferred));
    std::thread::spawn(move || follower.follow(pid));
    tokio::spawn(async move {
        while resized.recv().await.is_some() {
            let size = terminal::size();
            sizer.display.resize(size.ws_row, size.ws_col);
            sizer.terminal.resize(size);
        }
    });
    Ok(Running {
        pid,
        relay,
        drained,
    })
}

/// Adds the docs to a prompt that is given on the command line. If the two together are too long
/// for an argument, or hold an append, which other users must not see, the prompt is taken out of
/// `args` and both are returned.
fn add_to_argument(
    args: &mut Vec<OsString>,
    conversation: &mut Tracker,
    place: &Place,
) -> Option<(String, String)> {
    let at = codex::prompt_position(args)?;
    let prompt = args[at]
        .to_str()
        .filter(|prompt| !codex_screen::is_command(prompt))?
        .to_owned();
    let delivery = tracker::await_answer(conversation.prompt(&prompt, true))?;
    let block = block::make(&delivery.text, place);
    let has_append = delivery
        .items
        .iter()
        .any(|item| item.kind == ItemKind::Append);
    conversation.await_delivery(delivery, true);
    if !has_append && prompt.len() + block.len() <= codex::MAX_ARGUMENT {
        args[at].push(block);
        return None;
    }
    if codex::is_interactive(args) {
        args.remove(at);
    } else {
        args[at] = "-".into();
    }
    Some((prompt, block))
}

/// A command that runs `program` with `input` on its standard input. The relay's terminal must stay
/// the standard input until the process has started, so a shell makes the switch.
fn with_input(program: &OsStr, input: &str, place: &Place) -> Result<Command> {
    let file = place
        .env
        .state
        .join(format!("input-{}", text::random_id(12)));
    write_private(&file, input.as_bytes())?;
    let mut shell = Command::new("/bin/sh");
    shell
        .args(["-c", r#"exec <"$0"; rm -f "$0"; exec "$@""#])
        .arg(file)
        .arg(program);
    Ok(shell)
}

impl Relay {
    fn pass_output(&self) {
        let (mut buffer, mut pane) = (vec![0; 64 << 10], io::stdout());
        loop {
            let length = match (&self.terminal.master).read(&mut buffer) {
                Err(error) if error.kind() == io::ErrorKind::Interrupted => continue,
                Ok(0) | Err(_) => return,
                Ok(length) => length,
            };
            // Our copy of the screen comes first. By the time the user can see a dialog and answer
            // it, we must know that it is there.
            self.display.draw(&buffer[..length]);
            // Once the pane has closed, the output is dropped, so that the agent can still finish.
            let _ = pane
                .write_all(&buffer[..length])
                .and_then(|()| pane.flush());
        }
    }

    fn follow(&self, agent: u32) {
        let (mut serial, mut drawn) = (0, Instant::now());
        loop {
            if drawn.elapsed() > ROLLOUT_LAG && self.conversation().is_at_rest() {
                self.display
                    .when(Duration::MAX, |shown| shown.serial != serial);
            }
            std::thread::sleep(LOOK_INTERVAL);
            let searches = self.conversation().may_open_rollout();
            let open = if searches {
                codex_files::open_rollouts(agent)
            } else {
                Vec::new()
            };
            let mut conversation = self.conversation();
            let shown = self.display.now();
            if std::mem::replace(&mut serial, shown.serial) != serial {
                drawn = Instant::now();
            }
            conversation.find(open);
            conversation.look(&shown);
        }
    }
}

impl Running {
    /// For when the agent has ended: passes on its last output, and gives the pane back as it was.
    pub fn finish(self) {
        // A process that the agent left behind can keep its terminal open.
        let _ = self.drained.recv_timeout(Duration::from_secs(1));
        self.relay.terminal.restore();
        self.relay.conversation().read_on();
    }
}
