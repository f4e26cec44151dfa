//! Finding Gemini CLI's input box.

use crate::agent::screen::{self, InputBox, Look, ScreenSpec};

pub const SPEC: ScreenSpec = ScreenSpec {
    look,
    always_shows_work: true,
    shows_box_early: true,
    rewind_words: &[],
};

/// What an empty box shows.
const PLACEHOLDERS: [&str; 3] = ["Type your message or", "Press 'i' for", "Press 'Esc' for"];

fn look(screen: &vt100::Screen) -> Look {
    let rows = screen::rows(screen);
    screen::look_around(&rows, input_box(&rows))
}

/// The box is found by its sign, because the cursor is elsewhere while the pane has no focus.
/// Earlier prompts start with the same sign, but they have a reply (`✦`) or a dialog (`╭`) below
/// them.
fn input_box(rows: &[String]) -> Option<InputBox> {
    let first_row = rows
        .iter()
        .rposition(|row| after_sign(row).is_some() || row.starts_with(['✦', '╭']))?;
    let text = after_sign(&rows[first_row])?;
    // Where the box has a frame, the sign is in its first row. Further down, it is a dialog's text.
    let is_below_frame = rows[..first_row]
        .last()
        .is_some_and(|row| row.starts_with('╭'));
    if rows[first_row].starts_with('│') && !is_below_frame {
        return None;
    }
    let has_more_lines = rows
        .get(first_row + 1)
        .is_some_and(|row| row.starts_with("   ") && !row.trim().is_empty());
    let has_text = has_more_lines || !text.trim().is_empty();
    Some(InputBox {
        first_row,
        has_draft: has_text && !screen::contains_any(text, &PLACEHOLDERS),
    })
}

/// The rest of a row that opens with one of the input box's signs.
fn after_sign(row: &str) -> Option<&str> {
    row.trim_start_matches('│')
        .strip_prefix(' ')?
        .strip_prefix(['>', '*', '!'])
}
