//! `ctxsup top`: keys and refreshing. The picture is in `view`.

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

const REFRESH: Duration = Duration::from_millis(300);

/// Asking tmux starts a process, so it is done less often than reading the DB.
const CHECK: Duration = Duration::from_secs(2);

/// Older sessions are for `ctxsup sessions`.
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
        let chosen = ratatui::try_init()
            .map_err(Into::into)
            .and_then(|terminal| browse(terminal, &mut view, &mut store, paths));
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
        if checked.elapsed() > CHECK {
            liveness::check(paths, store)?;
            checked = Instant::now();
        }
        load(view, store, paths)?;
        terminal.draw(|frame| view.draw(frame))?;
        let Some(Event::Key(key)) = event::poll(REFRESH)?.then(event::read).transpose()? else {
            continue;
        };
        view.message = None;
        match key.code {
            KeyCode::Char('q') | KeyCode::Esc => return Ok(None),
            KeyCode::Char('c') if key.modifiers.contains(KeyModifiers::CONTROL) => return Ok(None),
            KeyCode::Down | KeyCode::Char('j') => {
                (view.selected, view.scrolled) = (view.selected + 1, 0)
            }
            KeyCode::Up | KeyCode::Char('k') => {
                (view.selected, view.scrolled) = (view.selected.saturating_sub(1), 0)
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

/// Running sessions come first. The selection stays with its session when the order changes.
fn load(view: &mut View, store: &mut Store, paths: &Paths) -> Result<()> {
    let chosen = view
        .rows
        .get(view.selected)
        .or(view.rows.last())
        .map(|row| row.session.id.clone());
    view.rows = store.read(|tx| {
        let mut all = tx.sessions()?;
        all.sort_by_key(|session| !session.is_live());
        let row = |session: Session| {
            Ok(Row {
                sent: tx.tokens_sent(&session.id)?,
                folder: sessions::folder(&session, paths),
                session,
            })
        };
        all.into_iter().take(MAX_ROWS).map(row).collect()
    })?;
    view.selected = view
        .rows
        .iter()
        .position(|row| Some(&row.session.id) == chosen.as_ref())
        .unwrap_or(0);
    view.history = view.rows.get(view.selected).map_or(Ok(Vec::new()), |row| {
        store.read(|tx| tx.history(&row.session.id))
    })?;
    view.scrolled = view.scrolled.min(view.history.len().saturating_sub(1));
    Ok(())
}
