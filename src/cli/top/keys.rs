//! What each key does in `top`, and the questions that some of them ask in the last row.

use ratatui::crossterm::event::{Event, KeyCode, KeyEvent, KeyModifiers};

use super::board::Board;
use super::jobs::OwnCommand;
use crate::agent::dialog::Asking;
use crate::store::Session;
use crate::text;

const KEYS: &str = "Enter attach  a answer  s send  v diff  m merge  n new  ? more  q quit";
const MORE_KEYS: &str = "f fork  x stop  r resume  R resume all  d remove  e ended  J K scroll";
const LIST_KEYS: &str = "adefjkmnqrsvxJKR?";
const SCROLL_ROWS: isize = 5;

pub enum Action {
    Quit,
    Attach(Box<Session>),
    Diff(Box<Session>),
    Run(OwnCommand),
}

/// What the last row shows.
pub enum Footer {
    Keys,
    Message(String),
    /// The question keeps its session, because the list may change while the user answers.
    Asking {
        question: Dialog,
        session: Box<Session>,
        typed: String,
    },
}

#[derive(Clone, Copy)]
pub enum Dialog {
    Start,
    Send,
    Fork,
    Stop,
    Remove,
    Merge,
    /// The footer's `typed` is then the question that the user has seen.
    Answer,
}

impl Footer {
    /// Shows a message, unless the user is answering a question.
    pub fn tell(&mut self, message: String) {
        if !matches!(self, Self::Asking { .. }) {
            *self = Self::Message(message);
        }
    }

    pub fn text(&self) -> String {
        match self {
            Self::Keys => KEYS.to_owned(),
            Self::Message(message) => message.clone(),
            Self::Asking {
                question,
                session,
                typed,
            } => {
                let name = &session.name;
                match question {
                    Dialog::Start => format!("ctxsup run {typed}"),
                    Dialog::Send => format!("send to {name}: {}", typed.replace('\n', "⏎")),
                    Dialog::Fork => {
                        format!("fork {name} to a worktree on branch (none: same folder): {typed}")
                    }
                    Dialog::Merge => format!(
                        "merge {name} and clean up? y/n, s to squash, k to keep its worktree "
                    ),
                    Dialog::Answer => {
                        format!("answer {name}: the number of a choice above, or Esc ")
                    }
                    Dialog::Stop => format!("stop {name}? y/n "),
                    Dialog::Remove => format!("remove {name}? y/n, or w with its worktree "),
                }
            }
        }
    }
}

/// Takes the events that arrived together. A paste is text for a question, and never keys. Not
/// every terminal marks one, so keys that read like text are dropped too.
pub fn take(
    burst: Vec<Event>,
    footer: &mut Footer,
    board: &mut Board,
    asking: Option<&Asking>,
) -> Vec<Action> {
    let mut actions = Vec::new();
    let mut events = burst.into_iter().peekable();
    while let Some(event) = events.next() {
        let is_confirming =
            matches!(footer, Footer::Asking { question, .. } if question.takes_one_key());
        match (event, &mut *footer) {
            (Event::Paste(pasted), Footer::Asking { typed, .. }) if !is_confirming => {
                typed.push_str(&text::printable(
                    &pasted.replace("\r\n", "\n").replace('\r', "\n"),
                ));
            }
            (Event::Paste(_), _) => {
                *footer = Footer::Message("the paste was ignored; s sends a prompt".into())
            }
            (Event::Key(_), _) if is_confirming && matches!(events.peek(), Some(Event::Key(_))) => {
                *footer = Footer::Keys;
                break;
            }
            (Event::Key(key), Footer::Keys | Footer::Message(_))
                if key.code.as_char().is_some_and(|it| !LIST_KEYS.contains(it))
                    && key.modifiers != KeyModifiers::CONTROL =>
            {
                break;
            }
            (Event::Key(key), _) => actions.extend(press(key, footer, board, asking)),
            _ => {}
        }
    }
    actions
}

impl Dialog {
    fn takes_one_key(self) -> bool {
        matches!(self, Self::Stop | Self::Remove | Self::Merge | Self::Answer)
    }
}

fn press(
    key: KeyEvent,
    footer: &mut Footer,
    board: &mut Board,
    asking: Option<&Asking>,
) -> Option<Action> {
    let has_control = key.modifiers.contains(KeyModifiers::CONTROL);
    let is_interrupt = has_control && key.code == KeyCode::Char('c');
    let Footer::Asking {
        question,
        session,
        mut typed,
    } = std::mem::replace(footer, Footer::Keys)
    else {
        return match key.code {
            _ if is_interrupt => Some(Action::Quit),
            _ if has_control => None,
            code => press_in_list(code, footer, board, asking),
        };
    };
    match (question, key.code) {
        _ if is_interrupt || key.code == KeyCode::Esc => return None,
        (_, code) if question.takes_one_key() => {
            return begin(confirmed(question, &session, code, &typed)?, footer);
        }
        (_, KeyCode::Enter) => match answered(question, &session, typed.trim()) {
            Some(command) => return begin(command, footer),
            None if typed.trim().is_empty() => return None,
            // A quote is still open.
            None => {}
        },
        (_, KeyCode::Backspace) => drop(typed.pop()),
        (_, KeyCode::Char('u')) if has_control => typed.clear(),
        (_, KeyCode::Char(character)) if !has_control => typed.push(character),
        _ => {}
    }
    *footer = Footer::Asking {
        question,
        session,
        typed,
    };
    None
}

fn press_in_list(
    code: KeyCode,
    footer: &mut Footer,
    board: &mut Board,
    asking: Option<&Asking>,
) -> Option<Action> {
    let chosen = board.chosen().cloned().map(Box::new);
    let ask = |question, session| Footer::Asking {
        question,
        session,
        typed: String::new(),
    };
    match code {
        KeyCode::Char('q') | KeyCode::Esc => return Some(Action::Quit),
        KeyCode::Enter => return chosen.map(Action::Attach),
        KeyCode::Down | KeyCode::Char('j') => board.move_by(1),
        KeyCode::Up | KeyCode::Char('k') => board.move_by(-1),
        KeyCode::PageDown | KeyCode::Char('J') => board.scroll_by(SCROLL_ROWS),
        KeyCode::PageUp | KeyCode::Char('K') => board.scroll_by(-SCROLL_ROWS),
        KeyCode::Char('e') => board.toggle_ended(),
        KeyCode::Char('n') => {
            let agent = chosen.as_ref().map_or("claude", |session| &session.agent);
            *footer = Footer::Asking {
                question: Dialog::Start,
                typed: format!("{agent} "),
                session: Box::default(),
            };
        }
        KeyCode::Char('?') => *footer = Footer::Message(MORE_KEYS.into()),
        KeyCode::Char('v') => return chosen.map(Action::Diff),
        KeyCode::Char('m') => *footer = ask(Dialog::Merge, chosen?),
        KeyCode::Char('a') => {
            *footer = match asking {
                Some(asking) => Footer::Asking {
                    question: Dialog::Answer,
                    session: chosen?,
                    typed: asking.question.clone(),
                },
                None => Footer::Message("it shows no numbered choices; Enter attaches".into()),
            }
        }
        KeyCode::Char('R') => return begin(command(&["resume", "--all"], String::new()), footer),
        KeyCode::Char('s') => *footer = ask(Dialog::Send, chosen?),
        KeyCode::Char('f') => *footer = ask(Dialog::Fork, chosen?),
        KeyCode::Char('x') => *footer = ask(Dialog::Stop, chosen?),
        KeyCode::Char('d') => *footer = ask(Dialog::Remove, chosen?),
        KeyCode::Char('r') => {
            let session = chosen?;
            let success = format!("resumed {}", session.name);
            return begin(command(&["resume", &session.id, "-d"], success), footer);
        }
        _ => {}
    }
    None
}

/// The command for a question that is answered with one key.
fn confirmed(question: Dialog, session: &Session, code: KeyCode, seen: &str) -> Option<OwnCommand> {
    let (id, name) = (session.id.as_str(), &session.name);
    let removed = format!("removed {name}");
    Some(match (question, code.as_char()?) {
        (Dialog::Merge, 'y') => command(&["merge", id], format!("merged {name}")),
        (Dialog::Merge, 's') => command(&["merge", "--squash", id], format!("merged {name}")),
        (Dialog::Merge, 'k') => command(&["merge", "--keep", id], format!("merged {name}")),
        (Dialog::Answer, digit @ '1'..='9') => command(
            &[
                "answer",
                id,
                &digit.to_string(),
                &format!("--question={seen}"),
            ],
            String::new(),
        ),
        (Dialog::Stop, 'y') => command(&["stop", id], format!("stopped {name}")),
        (Dialog::Remove, 'y') => command(&["rm", "--force", id], removed),
        (Dialog::Remove, 'w') => command(&["rm", "--force", "--worktree", id], removed),
        _ => return None,
    })
}

/// The command for a question that is answered with a line.
fn answered(question: Dialog, session: &Session, answer: &str) -> Option<OwnCommand> {
    let (id, name) = (session.id.as_str(), &session.name);
    let forked = format!("forked {name}");
    Some(match question {
        Dialog::Fork if answer.is_empty() => command(&["fork", id, "-d"], forked),
        Dialog::Fork => command(&["fork", id, "-d", &format!("--worktree={answer}")], forked),
        Dialog::Send if !answer.is_empty() => {
            command(&["send", "--", id, answer], format!("sent to {name}"))
        }
        Dialog::Start if !answer.is_empty() => {
            let mut start = command(&["run", "-d"], "started".to_owned());
            start.args.extend(shlex::split(answer)?);
            start
        }
        _ => return None,
    })
}

fn command(args: &[&str], success: String) -> OwnCommand {
    let args = args.iter().map(|&arg| arg.to_owned()).collect();
    OwnCommand { args, success }
}

fn begin(command: OwnCommand, footer: &mut Footer) -> Option<Action> {
    *footer = Footer::Message(match command.args[0].as_str() {
        "send" => "sending, as soon as the agent can take a prompt…".to_owned(),
        verb => format!("ctxsup {verb}…"),
    });
    Some(Action::Run(command))
}
