//! What `ctxsup top` draws: the sessions, and below them the chosen one's injections.

use ratatui::Frame;
use ratatui::layout::Constraint::{Fill, Length};
use ratatui::layout::{Layout, Rect};
use ratatui::style::{Color, Style};
use ratatui::text::Line;
use ratatui::widgets::{self, Block, Borders, Cell, Paragraph, Table, TableState};

use crate::cli::sessions;
use crate::store::{Injection, ItemKind, Session, Status};
use crate::text;

#[derive(Default)]
pub struct View {
    pub rows: Vec<Row>,
    pub selected: usize,
    pub history: Vec<Injection>,
    /// How many of the newest injections are scrolled out of sight.
    pub scrolled: usize,
    pub message: Option<String>,
    pub colour: bool,
}

pub struct Row {
    pub session: Session,
    pub folder: String,
    /// The tokens that the session has been sent.
    pub sent: u32,
}

impl View {
    pub fn draw(&self, frame: &mut Frame) {
        let list_height = (self.rows.len().max(1) as u16 + 2).min(frame.area().height / 2);
        let [top, _, bottom, footer] =
            Layout::vertical([Length(list_height), Length(1), Fill(1), Length(1)])
                .areas(frame.area());
        self.draw_sessions(frame, top);
        if let Some(row) = self.rows.get(self.selected) {
            self.draw_history(frame, bottom, row);
        }
        let line = match &self.message {
            Some(message) => Line::styled(single_line(message), self.tint(Color::Yellow)),
            None => Line::styled(
                "↑↓ choose   Enter attach   PgUp/PgDn scroll   ● held now   q quit",
                Style::new().dim(),
            ),
        };
        frame.render_widget(line, footer);
    }

    fn draw_sessions(&self, frame: &mut Frame, area: Rect) {
        let count_with = |status: Status| {
            self.rows
                .iter()
                .filter(|row| row.session.status == status)
                .count()
        };
        let running = self.rows.len() - count_with(Status::Exited);
        let block = titled(&format!(
            "ctxsup: {running} running, {} waiting for you",
            count_with(Status::Waiting)
        ));
        if self.rows.is_empty() {
            return frame.render_widget(
                Paragraph::new("No sessions yet; `ctxsup run claude` starts one.").block(block),
                area,
            );
        }
        let rows = self.rows.iter().map(|row| self.session_row(row));
        let header = [
            "NAME".into(),
            "AGENT".into(),
            "STATUS".into(),
            right_cell("DOCS".into()),
            right_cell("SENT / ALL".into()),
            "FOLDER".into(),
        ];
        let name_width = self
            .rows
            .iter()
            .map(|row| row.session.name.chars().count())
            .max()
            .unwrap_or(0)
            .clamp(4, 24);
        let table = Table::new(
            rows,
            [
                Length(name_width as u16),
                Length(6),
                Length(12),
                Length(4),
                Length(13),
                Fill(1),
            ],
        )
        .header(widgets::Row::new(header).style(Style::new().bold()))
        .column_spacing(2)
        .highlight_symbol("› ")
        .row_highlight_style(Style::new().reversed());
        frame.render_stateful_widget(
            table.block(block),
            area,
            &mut TableState::new().with_selected(self.selected),
        );
    }

    fn draw_history(&self, frame: &mut Frame, area: Rect, Row { session, sent, .. }: &Row) {
        let share = match session.catalog_tokens {
            0 => String::new(),
            all => format!(
                ", {:.1}% of all docs ({})",
                f64::from(*sent) * 100.0 / f64::from(all),
                short_count(all)
            ),
        };
        let block = titled(&format!(
            "{}: {} tokens sent by turn {}{share}",
            session.name,
            short_count(*sent),
            session.turns
        ));
        if self.history.is_empty() {
            return frame.render_widget(
                Paragraph::new("Nothing has been injected.").block(block),
                area,
            );
        }
        let newest_first = self.history.iter().rev();
        let visible = newest_first.skip(self.scrolled).take(area.height.into());
        let rows = visible.map(|injection| self.history_row(injection, session));
        let longest = self
            .history
            .iter()
            .map(|row| sessions::describe(row).chars().count())
            .max()
            .unwrap_or(0);
        let path_width = longest.clamp(8, usize::from(area.width).max(16) * 3 / 5) as u16;
        let occasions = self.history.iter().map(sessions::occasion);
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
            table
                .header(widgets::Row::new(header).style(Style::new().bold()))
                .block(block),
            area,
        );
    }

    fn session_row(&self, row: &Row) -> widgets::Row<'static> {
        let session = &row.session;
        let status_style = match session.status {
            Status::Waiting => self.tint(Color::Yellow).bold(),
            Status::Working => self.tint(Color::Green),
            Status::Exited => Style::new().dim(),
            Status::Starting | Status::Idle => Style::new(),
        };
        let tokens = format!(
            "{} / {}",
            short_count(row.sent),
            short_count(session.catalog_tokens)
        );
        widgets::Row::new([
            Cell::from(single_line(&session.name)),
            Cell::from(single_line(&session.agent)),
            Cell::from(sessions::status(session)).style(status_style),
            right_cell(session.context_paths.len().to_string()),
            right_cell(tokens),
            Cell::from(single_line(&row.folder)),
        ])
    }

    fn history_row(&self, injection: &Injection, session: &Session) -> widgets::Row<'static> {
        let item = &injection.item;
        let is_doc = item.kind == ItemKind::Doc;
        let is_held =
            is_doc && injection.subagent.is_none() && session.context_paths.contains(&item.path);
        let row = widgets::Row::new([
            right_cell(injection.turn.to_string()),
            Cell::from(if is_held { "●" } else { "" }).style(self.tint(Color::Green)),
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

    /// A style in this colour, unless colour is switched off.
    fn tint(&self, colour: Color) -> Style {
        if self.colour {
            Style::new().fg(colour)
        } else {
            Style::new()
        }
    }
}

fn titled(title: &str) -> Block<'static> {
    Block::new()
        .borders(Borders::TOP)
        .title(format!("─ {} ", single_line(title)))
}

fn single_line(words: &str) -> String {
    text::one_line(words, 300)
}

fn right_cell(words: String) -> Cell<'static> {
    Cell::from(Line::from(words).right_aligned())
}

/// A count of tokens in a few characters.
fn short_count(tokens: u32) -> String {
    match tokens {
        0..1000 => tokens.to_string(),
        1000..100_000 => format!("{:.1}k", f64::from(tokens) / 1e3),
        100_000..1_000_000 => format!("{}k", tokens / 1000),
        _ => format!("{:.1}M", f64::from(tokens) / 1e6),
    }
}
