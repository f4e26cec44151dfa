//! What a CLI's screen shows that its events do not: a dialog at start-up, a cancelled turn, a
//! draft.

/// How a CLI's screen is read.
pub struct ScreenSpec {
    /// Reads a screen as tmux captured it, with its colours and styles.
    pub look: fn(&vt100::Screen) -> Look,
    /// Whether something moves on the screen all through a turn.
    pub always_shows_work: bool,
    /// Whether the input box is drawn before the CLI has loaded its conversation, so that only its
    /// start event says that a prompt would go to the right place.
    pub shows_box_early: bool,
    /// Words of the dialog for a rewind, if the CLI reports one in no other way before the next
    /// prompt.
    pub rewind_words: &'static [&'static str],
}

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

/// What Claude and Gemini show near the input box while a turn runs.
const BUSY: [&str; 2] = ["esc to interrupt", "(esc to cancel"];

/// How Claude and Gemini report a turn that ended without the usual event.
const CUT_SHORT: [&str; 5] = [
    "Interrupted ·",
    "blocked by hook",
    "API Error",
    "Request cancelled",
    "This request failed",
];

/// How a dialog names its keys, and in how many of the screen's last rows of text.
const KEY_HINTS: [&str; 4] = [
    "esc to cancel",
    "esc to close",
    "enter to select",
    "enter confirm",
];
const KEY_HINT_ROWS: usize = 3;

/// How many rows of text above the input box can be about the latest turn.
const STATUS_ROWS: usize = 7;

pub(super) struct InputBox {
    pub first_row: usize,
    pub has_draft: bool,
}

/// The text of each row of a screen.
pub(super) fn rows(screen: &vt100::Screen) -> Vec<String> {
    screen.rows(0, screen.size().1.get()).collect()
}

/// Reads the rows around a CLI's input box, or the whole screen if no box was found.
pub(super) fn look_around(rows: &[String], input_box: Option<InputBox>) -> Look {
    let Some(input_box) = input_box else {
        return look_for_dialog(rows);
    };
    let below = &rows[input_box.first_row + 1..];
    // With a list of choices below it, what looked like the box is an earlier prompt.
    if below.iter().any(|row| is_chosen_option(row)) {
        return Look::Dialog;
    }
    let above: Vec<&String> = rows[..input_box.first_row]
        .iter()
        .rev()
        .filter(|row| !row.trim().is_empty())
        .take(STATUS_ROWS)
        .collect();
    Look::Input {
        draft: input_box.has_draft,
        busy: above
            .iter()
            .copied()
            .chain(below)
            .any(|row| contains_any(row, &BUSY) || is_spinner(row)),
        cut_short: above.iter().any(|row| contains_any(row, &CUT_SHORT)),
    }
}

/// Gemini shows a spinner of Braille dots while it loads a conversation or runs hooks. The hooks'
/// names can push its words for a running turn out of the row, and they linger without the spinner.
fn is_spinner(row: &str) -> bool {
    let after_spinner = row.trim_start().strip_prefix(|c| ('⠁'..='⣿').contains(&c));
    after_spinner.is_some_and(|words| contains_any(words, &["Executing Hook", "Resuming session"]))
}

pub fn is_loading(screen: &vt100::Screen) -> bool {
    rows(screen).iter().any(|row| is_spinner(row))
}

fn look_for_dialog(rows: &[String]) -> Look {
    for row in rows {
        if is_chosen_option(row) || row.to_lowercase().contains("enter to confirm") {
            return Look::Dialog;
        }
    }
    if ends_in_key_hints(rows) {
        Look::Dialog
    } else {
        Look::Unknown
    }
}

/// Whether a screen ends as most dialogs do, with the keys that answer it.
pub(super) fn ends_in_key_hints(rows: &[String]) -> bool {
    let last_rows = rows.iter().rev().filter(|row| !row.trim().is_empty());
    last_rows.take(KEY_HINT_ROWS).any(|row| {
        let row = row.to_lowercase();
        contains_any(&row, &KEY_HINTS) && !contains_any(&row, &BUSY)
    })
}

pub(super) fn contains_any(row: &str, phrases: &[&str]) -> bool {
    phrases.iter().any(|phrase| row.contains(phrase))
}

/// Whether the screen ends in a bare prompt with the cursor after it, as in a CLI's mode for screen
/// readers. A dialog does not pass for one because it hides the cursor, nor an editor because it
/// has more text below the cursor.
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

/// Whether a row is the selected choice of a dialog, such as `❯ 1. Yes`.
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
