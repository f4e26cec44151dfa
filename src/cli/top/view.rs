//! What `ctxsup top` draws: the sessions, and below them the chosen one's pane and injections.

use ratatui::Frame;
use ratatui::layout::Constraint::{Fill, Length};
use ratatui::layout::{Layout, Rect};
use ratatui::style::{Color, Style};
use ratatui::text::{Line, Text};
use ratatui::widgets::{self, Cell, Paragraph, Table, TableState, Wrap};
use unicode_width::UnicodeWidthStr;

use super::board::{Board, SessionRow};
use super::history;
use super::keys::Footer;
use super::preview::PaneView;
use super::style::{Palette, right_cell, short_count, single_line, titled};
use crate::cli::sessions;
use crate::store::Status;
use crate::text;

/// A title and a row of headings.
const TABLE_HEAD_ROWS: usize = 2;
const MAX_COLUMN_WIDTH: usize = 24;
const MAX_MESSAGE_ROWS: usize = 4;

pub fn draw(
    frame: &mut Frame,
    board: &Board,
    preview: &PaneView,
    footer: &Footer,
    palette: Palette,
) {
    let screen = frame.area();
    let height_for =
        |rows: usize, most: u16| (rows.max(1) + TABLE_HEAD_ROWS).min(most.into()) as u16;
    let [list_area, pane_area, history_area, footer_area] = Layout::vertical([
        Length(height_for(board.rows.len(), screen.height / 2)),
        Fill(1),
        Length(
            height_for(board.history.len(), screen.height / 4)
                + history::shown_holds(board).len() as u16,
        ),
        Length(footer_height(footer, screen.width)),
    ])
    .areas(screen);
    draw_sessions(frame, list_area, board, palette);
    if let Some(row) = board.rows.get(board.selected) {
        draw_pane(frame, pane_area, row, preview);
        history::draw(frame, history_area, board, row, palette);
    }
    draw_footer(frame, footer_area, footer, palette);
}

fn draw_sessions(frame: &mut Frame, area: Rect, board: &Board, palette: Palette) {
    let block = titled(&summary(board));
    if board.rows.is_empty() {
        let hint = Paragraph::new("No session is running; n starts one.");
        return frame.render_widget(hint.block(block), area);
    }
    let (mut name_width, mut status_width, mut branch_width, mut diff_width) = (4, 7, 6, 4);
    for SessionRow { session, .. } in &board.rows {
        name_width = session.name.width().max(name_width);
        status_width = sessions::status(session).width().max(status_width);
        if let Some(work) = board.work(session) {
            branch_width = work.branch.width().max(branch_width);
            diff_width = work.diff.width().max(diff_width);
        }
    }
    let fitted = |width: usize| Length(width.min(MAX_COLUMN_WIDTH) as u16);
    let columns = [
        (Cell::from("NAME"), fitted(name_width)),
        (Cell::from("AGENT"), Length(6)),
        (Cell::from("STATUS"), fitted(status_width)),
        (Cell::from("BRANCH"), fitted(branch_width)),
        (Cell::from("DIFF"), fitted(diff_width)),
        (right_cell("DOCS".into()), Length(4)),
        (right_cell("SENT".into()), Length(5)),
        (Cell::from("FOLDER"), Fill(1)),
    ];
    let (headings, widths): (Vec<_>, Vec<_>) = columns.into_iter().unzip();
    let rows = board
        .rows
        .iter()
        .map(|row| session_row(row, board, palette));
    let table = Table::new(rows, widths)
        .header(widgets::Row::new(headings).style(Style::new().bold()))
        .column_spacing(2)
        .highlight_symbol("› ")
        .row_highlight_style(Style::new().reversed());
    let mut state = TableState::new().with_selected(board.selected);
    frame.render_stateful_widget(table.block(block), area, &mut state);
}

fn summary(board: &Board) -> String {
    let (mut running, mut waiting, mut unread) = (0, 0, 0);
    for SessionRow { session, .. } in board.rows.iter().filter(|row| row.session.is_live()) {
        running += 1;
        waiting += usize::from(session.status == Status::Waiting);
        unread += usize::from(session.unread);
    }
    let ended = board.ended;
    format!("ctxsup: {running} running, {waiting} waiting for you, {unread} unread, {ended} ended")
}

fn session_row(row: &SessionRow, board: &Board, palette: Palette) -> widgets::Row<'static> {
    let session = &row.session;
    let status_style = match session.status {
        Status::Waiting => palette.tint(Color::Yellow).bold(),
        Status::Working => palette.tint(Color::Green),
        Status::Exited => Style::new().dim(),
        Status::Idle if session.unread => palette.tint(Color::Cyan).bold(),
        Status::Starting | Status::Idle => Style::new(),
    };
    let work = board.work(session).cloned().unwrap_or_default();
    widgets::Row::new([
        Cell::from(single_line(&session.name)),
        Cell::from(single_line(&session.agent)),
        Cell::from(sessions::status(session)).style(status_style),
        Cell::from(single_line(&work.branch)),
        Cell::from(work.diff),
        right_cell(session.context_paths.len().to_string()),
        right_cell(short_count(row.sent)),
        Cell::from(single_line(&row.folder)),
    ])
}

fn draw_pane(frame: &mut Frame, area: Rect, row: &SessionRow, preview: &PaneView) {
    let block = titled(&format!("{} in {}", row.session.name, row.folder));
    let rows = preview.last_rows(block.inner(area).height.into());
    let lines: Text = rows.into_iter().map(text::printable).collect();
    frame.render_widget(Paragraph::new(lines).block(block), area);
}

/// An error with its hint may need several rows.
fn footer_height(footer: &Footer, width: u16) -> u16 {
    let Footer::Message(message) = footer else {
        return 1;
    };
    let rows_for = |line: &str| line.width() / usize::from(width.max(1)) + 1;
    let rows: usize = message.lines().map(rows_for).sum();
    rows.clamp(1, MAX_MESSAGE_ROWS) as u16
}

fn draw_footer(frame: &mut Frame, area: Rect, footer: &Footer, palette: Palette) {
    let words = text::printable(&footer.text());
    match footer {
        Footer::Keys => frame.render_widget(Line::styled(words, Style::new().dim()), area),
        Footer::Message(_) => {
            let message = Paragraph::new(words).style(palette.tint(Color::Yellow));
            frame.render_widget(message.wrap(Wrap { trim: false }), area);
        }
        Footer::Asking { .. } => {
            // A long answer scrolls, so that its end stays in sight.
            let width = u16::try_from(words.width()).unwrap_or(u16::MAX);
            let hidden = width.saturating_sub(area.width.saturating_sub(1));
            frame.render_widget(Paragraph::new(words).scroll((0, hidden)), area);
            frame.set_cursor_position((area.x + width - hidden, area.y));
        }
    }
}
