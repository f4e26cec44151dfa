//! The part of `top` that lists the chosen session's injections.

use ratatui::Frame;
use ratatui::layout::Constraint::{Fill, Length};
use ratatui::layout::{Layout, Rect};
use ratatui::style::{Color, Style};
use ratatui::text::Line;
use ratatui::text::Text;
use ratatui::widgets::{self, Cell, Paragraph, Table};

use super::board::{Board, SessionRow};
use super::style::{Palette, right_cell, short_count, single_line, titled};
use crate::cli::sessions;
use crate::store::{Hold, Injection, ItemKind, Session};

const MAX_HOLDS: usize = 2;

pub fn draw(frame: &mut Frame, area: Rect, board: &Board, row: &SessionRow, palette: Palette) {
    let SessionRow { session, sent, .. } = row;
    let block = titled(&format!(
        "{}: {} tokens sent by turn {}; ● in its context now",
        session.name,
        short_count(*sent),
        session.turns
    ));
    let [holds_area, table_area] =
        Layout::vertical([Length(shown_holds(board).len() as u16), Fill(1)])
            .areas(block.inner(area));
    frame.render_widget(block, area);
    let holds = shown_holds(board)
        .iter()
        .rev()
        .map(|hold| hold_line(hold, palette));
    frame.render_widget(Text::from_iter(holds), holds_area);
    if board.history.is_empty() {
        return frame.render_widget(Paragraph::new("Nothing has been injected."), table_area);
    }
    let newest_first = board.history.iter().rev();
    let visible = newest_first.skip(board.scrolled).take(area.height.into());
    let rows = visible.map(|injection| history_row(injection, session, palette));
    let longest = board
        .history
        .iter()
        .map(|row| sessions::describe(row).chars().count())
        .max()
        .unwrap_or(0);
    let path_width = longest.clamp(8, usize::from(area.width).max(16) * 3 / 5) as u16;
    let occasions = board.history.iter().map(sessions::occasion);
    let occasion_width = occasions.map(|words| words.len()).max().unwrap_or(0) as u16;
    let header = [
        right_cell("TURN".into()),
        "".into(),
        "INJECTED".into(),
        right_cell("TOKENS".into()),
        "AT".into(),
        "WHY".into(),
    ];
    let table = Table::new(
        rows,
        [
            Length(4),
            Length(1),
            Length(path_width),
            Length(6),
            Length(occasion_width),
            Fill(1),
        ],
    );
    frame.render_widget(
        table.header(widgets::Row::new(header).style(Style::new().bold())),
        table_area,
    );
}

/// The newest few. `ctxsup sessions SESSION` lists them all.
pub fn shown_holds(board: &Board) -> &[Hold] {
    &board.holds[board.holds.len().saturating_sub(MAX_HOLDS)..]
}

fn hold_line(hold: &Hold, palette: Palette) -> Line<'static> {
    let colour = if hold.followed == Some(false) {
        Color::Red
    } else {
        Color::Yellow
    };
    Line::styled(
        single_line(&format!("held {}", sessions::describe_hold(hold))),
        palette.tint(colour),
    )
}

fn history_row(
    injection: &Injection,
    session: &Session,
    palette: Palette,
) -> widgets::Row<'static> {
    let item = &injection.item;
    let is_doc = item.kind == ItemKind::Doc;
    let is_held =
        is_doc && injection.subagent.is_none() && session.context_paths.contains(&item.path);
    let row = widgets::Row::new([
        right_cell(injection.turn.to_string()),
        Cell::from(if is_held { "●" } else { "" }).style(palette.tint(Color::Green)),
        Cell::from(single_line(&sessions::describe(injection))),
        right_cell(item.tokens.to_string()),
        Cell::from(single_line(&sessions::occasion(injection))),
        Cell::from(single_line(&item.reason)),
    ]);
    if is_doc {
        row
    } else {
        row.style(Style::new().dim())
    }
}
