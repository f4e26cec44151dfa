//! Finding Claude Code's input box.

use crate::agent::screen::{self, InputBox, Look, ScreenSpec};

pub const SPEC: ScreenSpec = ScreenSpec {
    look,
    always_shows_work: true,
    shows_box_early: false,
    rewind_words: &["Restore conversation", "and/or conversation"],
};

/// The column at which the text starts, after the box's sign and a space.
const TEXT_COLUMN: u16 = 2;

fn look(screen: &vt100::Screen) -> Look {
    let rows = screen::rows(screen);
    screen::look_around(&rows, input_box(screen, &rows))
}

/// Claude keeps the cursor in the input box even though it hides it, so the box starts at the
/// nearest row above the cursor that is not indented.
fn input_box(screen: &vt100::Screen, rows: &[String]) -> Option<InputBox> {
    let cursor = screen.cursor_position();
    let first_row = rows
        .get(..=cursor.0.into())?
        .iter()
        .rposition(|row| !row.trim().is_empty() && !row.starts_with("  "))?;
    let is_shell_command = rows[first_row].starts_with('!');
    if !is_shell_command && !rows[first_row].starts_with('❯') {
        return None;
    }
    let has_text = (TEXT_COLUMN..screen.size().1.get())
        .filter_map(|column| screen.cell(first_row as u16, column))
        .any(is_typed);
    let cursor_has_moved = cursor != (first_row as u16, TEXT_COLUMN);
    Some(InputBox {
        first_row,
        has_draft: is_shell_command || has_text || cursor_has_moved,
    })
}

/// An empty box shows a dim placeholder, with the cursor drawn in inverse over its first letter.
fn is_typed(cell: &vt100::Cell) -> bool {
    !cell.contents().trim().is_empty() && !cell.dim() && !cell.inverse()
}
