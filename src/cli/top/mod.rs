//! `ctxsup top`: the loop that reads keys and keeps the screen current.
//!
//! `board` holds the sessions, `preview` the chosen one's pane, and `keys` what the user is typing.
//! `jobs` runs whatever is slow, and `view` and `history` draw.

mod board;
mod history;
mod jobs;
mod keys;
mod preview;
mod style;
mod view;

use std::io::IsTerminal;
use std::time::Duration;

use anyhow::{Result, ensure};
use ratatui::DefaultTerminal;
use ratatui::crossterm::{event, execute};

use self::board::Board;
use self::jobs::{Jobs, News};
use self::keys::{Action, Footer};
use self::preview::PaneView;
use self::style::Palette;
use super::attach;
use crate::notice::{self, Hinted};
use crate::place::Place;
use crate::session::liveness;
use crate::store::{Session, Store};

const REFRESH_INTERVAL: Duration = Duration::from_millis(300);

struct Top<'a> {
    place: &'a Place,
    store: Store,
    board: Board,
    preview: PaneView,
    footer: Footer,
    jobs: Jobs,
    palette: Palette,
}

pub fn run(place: &Place) -> Result<()> {
    let has_terminal = std::io::stdout().is_terminal() && std::io::stdin().is_terminal();
    ensure!(
        has_terminal,
        Hinted::new(
            "top needs a terminal",
            "`ctxsup sessions` prints the same for a pipe"
        )
    );
    let mut top = Top {
        place,
        store: liveness::open(&place.env)?,
        board: Board::default(),
        preview: PaneView::default(),
        footer: Footer::Keys,
        jobs: Jobs::start(place),
        palette: Palette {
            has_colour: place.env.var("NO_COLOR").is_none(),
        },
    };
    loop {
        let chosen = match ratatui::try_init() {
            Ok(terminal) => top.browse(terminal),
            Err(error) => Err(error.into()),
        };
        ratatui::restore();
        execute!(std::io::stdout(), event::DisableBracketedPaste)?;
        let Some(session) = chosen? else {
            return Ok(());
        };
        if let Err(error) = attach::show(&place.env, &session) {
            top.footer = Footer::Message(notice::describe(&error));
        }
    }
}

impl Top<'_> {
    /// Shows the sessions until the user quits, or picks one to attach to.
    fn browse(&mut self, mut terminal: DefaultTerminal) -> Result<Option<Session>> {
        execute!(std::io::stdout(), event::EnableBracketedPaste)?;
        let mut had_input = true;
        loop {
            // Drawing costs far more than finding out that nothing has changed.
            if self.refresh()? || had_input {
                terminal.draw(|frame| {
                    view::draw(
                        frame,
                        &self.board,
                        &self.preview,
                        &self.footer,
                        self.palette,
                    );
                })?;
            }
            had_input = event::poll(REFRESH_INTERVAL)?;
            let mut burst = Vec::new();
            while event::poll(Duration::ZERO)? {
                burst.push(event::read()?);
            }
            had_input |= !burst.is_empty();
            for action in keys::take(burst, &mut self.footer, &mut self.board) {
                match action {
                    Action::Quit => return Ok(None),
                    Action::Attach(session) => return Ok(Some(*session)),
                    Action::Run(command) => self.jobs.run(command),
                }
            }
        }
    }

    /// Brings everything up to date, and returns whether anything has changed.
    fn refresh(&mut self) -> Result<bool> {
        let mut has_changed = self.board.refresh(&mut self.store, &self.place.env)?;
        for session in self.board.take_unmeasured() {
            self.jobs.measure(&mut self.store, &session)?;
        }
        while let Some(news) = self.jobs.news() {
            has_changed |= match news {
                News::Measured { session, work } => self.board.set_work(session, work),
                News::Ran(message) => {
                    self.footer.tell(message);
                    true
                }
            };
        }
        has_changed |= self.preview.refresh(self.board.chosen(), &self.place.env);
        Ok(has_changed)
    }
}
