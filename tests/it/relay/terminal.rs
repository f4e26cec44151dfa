//! To the agent, the relay must behave exactly as a terminal does.

use super::{Codex, hookless};
use crate::project::Terminal;
use crate::sandbox::until;

#[test]
fn arguments_environment_and_modes_pass_exactly() {
    let mut sandbox = hookless();
    sandbox.env.extend(
        [("SHELL", "/no/such shell"), ("ODD", "a=b\n$c")]
            .map(|(name, value)| (name.into(), value.into())),
    );
    let args = ["-m", "a b;", "-c", "x=\"#(y)\"", "--search"];
    let codex = Codex::start(&sandbox, &[&["--"], &args[..]].concat());
    assert_eq!(codex.notes("args"), args);
    for variable in [
        "SHELL=/no/such shell",
        "ODD=a=b\n$c",
        &format!("CTXSUP_SESSION={}", codex.id),
    ] {
        assert!(
            codex.notes("env").iter().any(|noted| noted == variable),
            "{variable}"
        );
    }
    assert!(
        codex.notes("modes")[0]
            .split_whitespace()
            .any(|mode| mode == "icanon")
    );
}

#[test]
fn keys_pass_exactly_and_a_resize_reaches_the_agent() {
    let sandbox = hookless();
    let codex = Codex::start(&sandbox, &[]);
    codex.draft("\x1b");
    codex.draft("\r\t\x03\x13\x11\x1c\x04\x1b[13;2u\x1b[Aé\x15");
    codex.tmux("resize-window", &["-x", "71", "-y", "23"]);
    until("the agent has the new size", || {
        let before = codex.notes("sizes").len();
        codex.press("/size\r");
        (codex.nth("sizes", before) == "23 71").then_some(())
    });
}

#[test]
fn ctrl_z_returns_to_the_shell_and_the_exit_brings_the_last_output() {
    let sandbox = hookless();
    let terminal = Terminal::open(&sandbox, false);
    terminal.type_line("ctxsup run codex");
    let codex = Codex(terminal.session());
    terminal.shows("OpenAI Codex");
    codex.draft("\x1a");
    terminal.shows("Stopped");
    terminal.type_line("fg; echo status=$?");
    terminal.shows("OpenAI Codex");
    terminal.type_line("/quit");
    assert!(terminal.shows("status=7").contains("farewell 4999"));
}

#[cfg(target_os = "linux")]
#[test]
fn at_rest_no_thread_of_the_supervisor_wakes() {
    let sandbox = hookless();
    let codex = Codex::start(&sandbox, &[]);
    codex.say(crate::project::MIGRATE);
    let keeper = codex.tmux("display-message", &["-p", "#{pane_pid}"]);
    let supervisor =
        std::fs::read_to_string(format!("/proc/{0}/task/{0}/children", keeper.trim())).unwrap();
    let wakes = || -> u64 {
        let threads = std::fs::read_dir(format!("/proc/{}/task", supervisor.trim())).unwrap();
        let mut wakes = 0;
        for thread in threads.flatten() {
            let status = std::fs::read_to_string(thread.path().join("status")).unwrap_or_default();
            for line in status.lines() {
                // The other kind of switch is the scheduler's doing, and comes with a busy machine.
                if let Some(count) = line.strip_prefix("voluntary_ctxt_switches:") {
                    wakes += count.trim().parse::<u64>().unwrap();
                }
            }
        }
        wakes
    };
    // Each of the polls that it makes during a turn would wake it within this time.
    until("the supervisor sleeps", || {
        let before = wakes();
        assert!(before > 0, "the supervisor has no threads");
        std::thread::sleep(std::time::Duration::from_secs(2));
        (wakes() == before).then_some(())
    });
}
