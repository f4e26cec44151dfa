use crate::agent::dispatch::Agent;
use crate::agent::screen::Look;

/// `^` marks the cursor, and `~` a hidden one.
fn look(agent: Agent, picture: &str) -> Look {
    let mut parser = vt100::Parser::new(12.try_into().unwrap(), 60.try_into().unwrap(), 0);
    let drawn = picture
        .replace('\n', "\r\n")
        .replace('^', "\x1b7")
        .replace('~', "\x1b7\x1b[?25l");
    parser.process(format!("{drawn}\x1b8").as_bytes());
    agent.look(parser.screen())
}

const READY: Look = Look::Input {
    draft: false,
    busy: false,
    cut_short: false,
};
const DRAFT: Look = Look::Input {
    draft: true,
    busy: false,
    cut_short: false,
};

#[test]
fn an_empty_box_is_told_from_a_draft() {
    assert_eq!(
        look(
            Agent::Claude,
            "❯ old prompt\n───\n❯\u{a0}~\x1b[7mT\x1b[0;2mry this\x1b[0m\n───"
        ),
        READY
    );
    assert_eq!(
        look(Agent::Claude, "───\n❯\u{a0}~\x1b[7mf\x1b[0mix it\n───"),
        DRAFT
    );
    assert_eq!(
        look(Agent::Claude, "───\n❯\u{a0}\n  second line~\n───"),
        DRAFT
    );
    assert_eq!(
        look(
            Agent::Gemini,
            " > old\n───\n >   Type your message or @path\n workspace\n~"
        ),
        READY
    );
    assert_eq!(look(Agent::Gemini, "───\n > draft~"), DRAFT);
}

#[test]
fn a_dialog_is_never_an_input_box() {
    assert_eq!(
        look(
            Agent::Claude,
            "❯ do it\n───\n Do you want to proceed?\n ~❯ 1. Yes\n   2. No"
        ),
        Look::Dialog
    );
    assert_eq!(
        look(Agent::Gemini, " > do it\n│ ● 1. Allow once │\n╰──\n~"),
        Look::Dialog
    );
    assert_eq!(
        look(Agent::Gemini, " > /settings\n╭──\n│ Settings\n╰──~"),
        Look::Unknown
    );
    assert_eq!(
        look(
            Agent::Claude,
            " ~❯ No, exit\n   Yes, I trust\n enter to confirm"
        ),
        Look::Dialog
    );
    assert_eq!(
        look(Agent::Gemini, "╭──\n│ ● 1. Auto\n│ > To use a model\n╰──~"),
        Look::Dialog
    );
    assert_eq!(look(Agent::Claude, "loading^"), Look::Unknown);
}

#[test]
fn a_running_turn_and_a_cancelled_one_show() {
    let busy = Look::Input {
        draft: false,
        busy: true,
        cut_short: false,
    };
    assert_eq!(
        look(Agent::Claude, "───\n❯\u{a0}~\n───\n  esc to interrupt"),
        busy
    );
    let hooks = " ⠴ Executing Hooks: a, b\n───\n > ~  Type your message or";
    assert_eq!(look(Agent::Gemini, hooks), busy);
    assert_eq!(look(Agent::Gemini, &hooks.replace('⠴', " ")), READY);
    let cancelled = Look::Input {
        draft: false,
        busy: false,
        cut_short: true,
    };
    assert_eq!(
        look(
            Agent::Gemini,
            "ℹ Request cancelled.\n───\n > ~  Type your message or"
        ),
        cancelled
    );
}
