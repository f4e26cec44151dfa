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
use std::path::Path;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use ratatui::DefaultTerminal;
use ratatui::crossterm::{event, execute};

use self::board::Board;
use self::jobs::{Jobs, News};
use self::keys::{Action, Footer};
use self::preview::PaneView;
use self::style::Palette;
use super::{attach, output};
use crate::env::Env;
use crate::notice::{self, Hinted};
use crate::place::Place;
use crate::session::liveness;
use crate::store::{Session, Store};

/// A diff that is gone sooner than this had no pager.
const READING_TIME: Duration = Duration::from_secs(1);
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
        jobs: Jobs::start(place)?,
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
        let outcome = match chosen? {
            Action::Attach(session) => attach::show(&place.env, &session),
            Action::Diff(session) => show_diff(&top.jobs.program, &session, &place.env),
            Action::Quit | Action::Run(_) => return Ok(()),
        };
        if let Err(error) = outcome {
            top.footer = Footer::Message(notice::describe(&error));
        }
    }
}

fn show_diff(program: &Path, session: &Session, env: &Env) -> Result<()> {
    let started = Instant::now();
    // Git would otherwise have `less` end at once on a diff that fits the screen.
    let pager_options = env.var("LESS").unwrap_or("R");
    std::process::Command::new(program)
        .args(["diff", &session.id])
        .env("LESS", pager_options)
        .status()?;
    if started.elapsed() < READING_TIME {
        output::ask("Enter returns to top.")?;
    }
    Ok(())
}

impl Top<'_> {
    /// Shows the sessions until the user asks for something that needs the terminal.
    fn browse(&mut self, mut terminal: DefaultTerminal) -> Result<Action> {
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
            for action in keys::take(
                burst,
                &mut self.footer,
                &mut self.board,
                self.preview.asking().as_ref(),
            ) {
                match action {
                    Action::Run(command) => self.jobs.run(command),
                    other => return Ok(other),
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
        if let Some(worktrees) = self.board.take_unsurveyed() {
            self.jobs.survey(worktrees);
        }
        while let Some(news) = self.jobs.news() {
            has_changed |= match news {
                News::Measured { session, work } => self.board.set_work(session, work),
                News::Surveyed(survey) => self.board.set_survey(survey),
                News::Ran(message) => {
                    self.board.doubt_chosen();
                    self.footer.tell(message);
                    true
                }
            };
        }
        has_changed |= self.preview.refresh(self.board.chosen(), &self.place.env);
        Ok(has_changed)
    }
}
