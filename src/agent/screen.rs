//! What a CLI's screen says that its events do not: a dialog at start-up, a cancelled turn, a draft.

use super::{Agent, codex_screen};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Look {
    /// The input box has the focus.
    Input {
        /// The user has left text in it.
        draft: bool,
        /// A turn is running.
        busy: bool,
        /// The last thing shown is that a turn was cancelled, blocked or failed.
        cut_short: bool,
    },
    Dialog,
    Unknown,
}

const BUSY: [&str; 2] = ["esc to interrupt", "(esc to cancel"];

/// How Claude and Gemini report a turn that ended without the usual event.
const CUT_SHORT: [&str; 5] = [
    "Interrupted ·",
    "blocked by hook",
    "API Error",
    "Request cancelled",
    "This request failed",
];

impl Agent {
    /// Whether something moves on the screen all through a turn. Codex hides its spinner while a reply streams.
    pub fn always_shows_work(self) -> bool {
        self != Self::Codex
    }

    /// Reads a screen as tmux captured it, with its colours and styles.
    pub fn look(self, screen: &vt100::Screen) -> Look {
        let rows: Vec<String> = screen.rows(0, screen.size().1.get()).collect();
        let input_box = match self {
            Self::Claude => claude_box(screen, &rows),
            Self::Gemini => gemini_box(&rows),
            Self::Codex => return codex_screen::look(screen),
        };
        let has_options = |rows: &[String]| rows.iter().any(|row| is_chosen_option(row));
        let Some((row, draft)) = input_box.filter(|&(row, _)| !has_options(&rows[row + 1..]))
        else {
            let asks = rows
                .iter()
                .any(|row| row.to_lowercase().contains("enter to confirm"));
            return if asks || has_options(&rows) {
                Look::Dialog
            } else {
                Look::Unknown
            };
        };
        let above = || {
            rows[..row]
                .iter()
                .rev()
                .filter(|row| !row.trim().is_empty())
                .take(7)
        };
        let busy = above()
            .chain(&rows[row + 1..])
            .any(|row| BUSY.iter().any(|words| row.contains(words)));
        let cut_short = above().any(|row| CUT_SHORT.iter().any(|words| row.contains(words)));
        Look::Input {
            draft,
            busy,
            cut_short,
        }
    }
}

/// Whether the screen ends in a bare prompt with the cursor after it, as in a CLI's mode for screen readers. Dialogs
/// hide the cursor, and an editor has more below it.
pub fn is_bare_prompt(screen: &vt100::Screen) -> bool {
    let mut from_cursor = screen
        .rows(0, screen.size().1.get())
        .skip(screen.cursor_position().0.into());
    !screen.hide_cursor()
        && from_cursor
            .next()
            .is_some_and(|row| !row.contains(char::is_alphanumeric))
        && from_cursor.all(|row| row.trim().is_empty())
}

/// The first row of Claude's input box, and whether it holds a draft. The cursor, though hidden, is kept in the box.
fn claude_box(screen: &vt100::Screen, rows: &[String]) -> Option<(usize, bool)> {
    let cursor = screen.cursor_position();
    let top = rows
        .get(..=cursor.0.into())?
        .iter()
        .rposition(|row| !row.trim().is_empty() && !row.starts_with("  "))?;
    let shell = rows[top].starts_with('!');
    // An empty box shows a dim placeholder, with the cursor drawn over its first letter.
    let typed =
        |cell: &vt100::Cell| !cell.contents().trim().is_empty() && !cell.dim() && !cell.inverse();
    let has_text = (2..screen.size().1.get())
        .filter_map(|column| screen.cell(top as u16, column))
        .any(typed);
    (shell || rows[top].starts_with('❯'))
        .then_some((top, shell || has_text || cursor != (top as u16, 2)))
}

/// The same for Gemini, whose cursor is elsewhere while the pane has no focus. Earlier prompts start with the same
/// sign, but have a reply or a dialog below them.
fn gemini_box(rows: &[String]) -> Option<(usize, bool)> {
    let text = |row: &str| {
        [" >", " *", " !"]
            .iter()
            .find_map(|sign| row.trim_start_matches('│').strip_prefix(sign))
            .map(str::to_owned)
    };
    let top = rows
        .iter()
        .rposition(|row| text(row).is_some() || row.starts_with(['✦', '╭']))?;
    let text = text(&rows[top])?;
    let placeholder = ["Type your message or", "Press 'i' for", "Press 'Esc' for"]
        .iter()
        .any(|words| text.contains(words));
    let more_lines = rows
        .get(top + 1)
        .is_some_and(|row| row.starts_with("   ") && !row.trim().is_empty());
    Some((top, !placeholder && (more_lines || !text.trim().is_empty())))
}

/// A row such as `❯ 1. Yes`.
fn is_chosen_option(row: &str) -> bool {
    let row = row.trim_start_matches(['│', ' ']);
    let option = row
        .strip_prefix(['❯', '●', '>'])
        .unwrap_or_default()
        .trim_start();
    option
        .split_once(". ")
        .is_some_and(|(number, _)| number.parse::<u8>().is_ok())
}

#[cfg(test)]
mod tests {
    use super::*;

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
}
