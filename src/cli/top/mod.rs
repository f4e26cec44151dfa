//! `ctxsup top`: reading keys and refreshing the data. The drawing is in `view`.

mod view;

use std::io::IsTerminal;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use ratatui::DefaultTerminal;
use ratatui::crossterm::event::{self, Event, KeyCode, KeyModifiers};

use self::view::{Row, View};
use super::{attach, sessions};
use crate::paths::Paths;
use crate::session::liveness;
use crate::store::{Session, Store};

const REFRESH_INTERVAL: Duration = Duration::from_millis(300);

/// Asking tmux starts a process, so it is done less often than reading the DB.
const LIVENESS_INTERVAL: Duration = Duration::from_secs(2);

/// Older sessions are left out; `ctxsup sessions` lists them all.
const MAX_ROWS: usize = 200;

pub fn run(paths: &Paths) -> Result<()> {
    let has_terminal = std::io::stdout().is_terminal() && std::io::stdin().is_terminal();
    ensure!(
        has_terminal,
        "top needs a terminal\nhint: `ctxsup sessions` prints the same for a pipe"
    );
    let mut store = liveness::open(paths)?;
    let mut view = View {
        colour: paths.var("NO_COLOR").is_none(),
        ..View::default()
    };
    loop {
        let chosen = match ratatui::try_init() {
            Ok(terminal) => browse(terminal, &mut view, &mut store, paths),
            Err(error) => Err(error.into()),
        };
        ratatui::restore();
        let Some(session) = chosen? else {
            return Ok(());
        };
        view.message = attach::show(paths, &session)
            .err()
            .map(|error| format!("{error:#}"));
    }
}

/// Shows the sessions until the user quits, or picks one to attach to.
fn browse(
    mut terminal: DefaultTerminal,
    view: &mut View,
    store: &mut Store,
    paths: &Paths,
) -> Result<Option<Session>> {
    let mut checked = Instant::now();
    loop {
        if checked.elapsed() > LIVENESS_INTERVAL {
            liveness::check(store)?;
            checked = Instant::now();
        }
        load(view, store, paths)?;
        terminal.draw(|frame| view.draw(frame))?;
        if !event::poll(REFRESH_INTERVAL)? {
            continue;
        }
        let Event::Key(key) = event::read()? else {
            continue;
        };
        view.message = None;
        match key.code {
            KeyCode::Char('q') | KeyCode::Esc => return Ok(None),
            KeyCode::Char('c') if key.modifiers.contains(KeyModifiers::CONTROL) => return Ok(None),
            KeyCode::Down | KeyCode::Char('j') => {
                view.selected += 1;
                view.scrolled = 0;
            }
            KeyCode::Up | KeyCode::Char('k') => {
                view.selected = view.selected.saturating_sub(1);
                view.scrolled = 0;
            }
            KeyCode::PageDown | KeyCode::Char('J') => view.scrolled += 5,
            KeyCode::PageUp | KeyCode::Char('K') => view.scrolled = view.scrolled.saturating_sub(5),
            KeyCode::Enter if !view.rows.is_empty() => {
                return Ok(Some(view.rows[view.selected].session.clone()));
            }
            _ => {}
        }
    }
}

/// Reads the sessions again, the running ones first. The selection stays with its session when the
/// order changes.
fn load(view: &mut View, store: &mut Store, paths: &Paths) -> Result<()> {
    let selected_row = view.rows.get(view.selected).or(view.rows.last());
    let selected_id = selected_row.map(|row| row.session.id.clone());
    view.rows = store.read(|tx| {
        let mut all = tx.sessions()?;
        all.sort_by_key(|session| !session.is_live());
        let mut rows = Vec::new();
        for session in all.into_iter().take(MAX_ROWS) {
            rows.push(Row {
                sent: tx.tokens_sent(&session.id)?,
                folder: sessions::folder(&session, paths),
                session,
            });
        }
        Ok(rows)
    })?;
    let is_selected = |row: &Row| Some(&row.session.id) == selected_id.as_ref();
    view.selected = view.rows.iter().position(is_selected).unwrap_or(0);
    view.history = match view.rows.get(view.selected) {
        Some(row) => store.read(|tx| tx.history(&row.session.id))?,
        None => Vec::new(),
    };
    view.scrolled = view.scrolled.min(view.history.len().saturating_sub(1));
    Ok(())
}
