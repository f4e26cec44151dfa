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
use super::style::{Palette, single_line, titled};
use crate::cli::sessions;
use crate::session::worktree::survey::BranchState;
use crate::store::Status;
use crate::text;

/// A title and a row of headings.
const TABLE_HEAD_ROWS: usize = 2;
const HEADINGS: [&str; 7] = [
    "NAME", "AGENT", "STATUS", "BRANCH", "COMMITS", "DIFF", "TASK",
];
const MAX_COLUMN_WIDTH: usize = 20;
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
    // A dialog needs the room more than the history does.
    let history_rows = if preview.asking().is_some() {
        0
    } else {
        height_for(board.history.len(), screen.height / 4)
            + history::shown_holds(board).len() as u16
    };
    let [list_area, pane_area, history_area, footer_area] = Layout::vertical([
        Length(height_for(board.rows.len(), screen.height * 2 / 5)),
        Fill(1),
        Length(history_rows),
        Length(footer_height(footer, screen.width)),
    ])
    .areas(screen);
    draw_sessions(frame, list_area, board, palette);
    if let Some(row) = board.rows.get(board.selected) {
        draw_pane(frame, pane_area, row, board, preview);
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
    let cells: Vec<[String; 7]> = board.rows.iter().map(|row| cells(row, board)).collect();
    // A column is as wide as its widest cell, and goes if all are empty. The task takes the rest.
    let mut widths = Vec::from_iter(HEADINGS.iter().enumerate().map(|(column, heading)| {
        let widest = cells
            .iter()
            .map(|row| row[column].width())
            .max()
            .unwrap_or(0);
        Length(if widest == 0 {
            0
        } else {
            widest.max(heading.len()).min(MAX_COLUMN_WIDTH) as u16
        })
    }));
    widths[HEADINGS.len() - 1] = Fill(1);

    let rows = board
        .rows
        .iter()
        .zip(cells)
        .map(|(row, cells)| session_row(row, cells, board, palette));
    let table = Table::new(rows, widths)
        .header(widgets::Row::new(HEADINGS).style(Style::new().bold()))
        .column_spacing(if area.width < 100 { 1 } else { 2 })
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

/// A session's cells, in the order of [`HEADINGS`].
fn cells(row: &SessionRow, board: &Board) -> [String; 7] {
    let session = &row.session;
    let work = board.work(session).cloned().unwrap_or_default();
    let commits = match board.state(row) {
        Some(state) if !state.clashes.is_empty() => format!("{} clash", state.position()),
        state => state.map(BranchState::position).unwrap_or_default(),
    };
    let branch = if work.branch == session.name {
        ""
    } else {
        &work.branch
    };
    let is_asking = session.status == Status::Waiting && !work.question.is_empty();
    let task = if is_asking {
        format!("asks: {}", work.question)
    } else {
        work.task.clone()
    };
    [
        &session.name,
        &session.agent,
        &sessions::status(session),
        branch,
        &commits,
        &work.diff,
        &task,
    ]
    .map(single_line)
}

fn session_row(
    row: &SessionRow,
    cells: [String; 7],
    board: &Board,
    palette: Palette,
) -> widgets::Row<'static> {
    let session = &row.session;
    let status_style = match session.status {
        Status::Waiting => palette.tint(Color::Yellow).bold(),
        Status::Working => palette.tint(Color::Green),
        Status::Exited => Style::new().dim(),
        Status::Idle if session.unread => palette.tint(Color::Cyan).bold(),
        Status::Starting | Status::Idle => Style::new(),
    };
    let has_clash = board
        .state(row)
        .is_some_and(|state| !state.clashes.is_empty());
    let style_of = |heading: &str| match heading {
        "STATUS" => status_style,
        "COMMITS" if has_clash => palette.tint(Color::Red),
        _ => Style::new(),
    };
    widgets::Row::new(
        cells
            .into_iter()
            .zip(HEADINGS)
            .map(|(cell, heading)| Cell::from(cell).style(style_of(heading))),
    )
}

fn draw_pane(frame: &mut Frame, area: Rect, row: &SessionRow, board: &Board, preview: &PaneView) {
    let about = board
        .state(row)
        .and_then(BranchState::warning)
        .unwrap_or(format!("in {}", row.folder));
    let block = titled(&format!("{} {about}", row.session.name));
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
