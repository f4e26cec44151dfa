//! Putting text into an agent's input box, and making sure that it is there.
//!
//! A paste can be late or lost: a busy agent takes seconds to show it, and Gemini drops what arrives
//! while it reopens a conversation. Only the screen tells which has happened.

use std::time::{Duration, Instant};

use anyhow::{Result, bail};

use crate::agent::Agent;
use crate::agent::screen::{self, Look};
use crate::tmux::Pane;

const POLL_INTERVAL: Duration = Duration::from_millis(50);
const MAX_PASTES: usize = 3;

/// Pasted text that does not show by then may have been dropped.
const ECHO_TIMEOUT: Duration = Duration::from_secs(4);
/// How long an agent that has just started may take to react on a busy machine.
const REACTION_TIMEOUT: Duration = Duration::from_secs(30);

/// How long the box must show the same before it is believed. This is also the pause that the agents
/// need after a paste, since they take an Enter that comes sooner for part of it.
const STEADY_BOX: Duration = Duration::from_millis(200);
/// Text can make the box hard to find. So can a screen that is half drawn, but not for this long.
const STEADY_WITHOUT_A_BOX: Duration = Duration::from_secs(2);

/// What one look at the pane says of its input box.
#[derive(Clone, Copy, PartialEq)]
enum Content {
    Nothing,
    Text,
    /// The box cannot be found, and the agent gives no reason.
    Hidden,
    /// The agent has taken the box away while it loads.
    Loading,
}

pub struct InputBox<'a> {
    pub agent: Agent,
    pub pane: &'a Pane,
}

impl InputBox<'_> {
    /// What the agent's pane shows now.
    pub fn look(&self) -> Look {
        match self.pane.screen() {
            Ok(screen) => self.look_at(screen.screen()),
            Err(_) => Look::Unknown,
        }
    }

    /// Pastes `text` into the empty box, and returns when an Enter would submit it.
    pub fn paste(&self, text: &str) -> Result<()> {
        // A last word such as `@file` opens a popup, which would take the Enter, and after a
        // backslash an Enter makes a new line. A space prevents both, and the agents trim it off.
        let last_word = text.rsplit(char::is_whitespace).next().unwrap_or_default();
        let needs_space = last_word.starts_with(['@', '$', '/']) || last_word.ends_with('\\');
        let text = if needs_space {
            &format!("{text} ")
        } else {
            text
        };
        for _ in 0..MAX_PASTES {
            self.pane.paste(text)?;
            if self.has_taken_the_paste()? {
                return Ok(());
            }
        }
        bail!("{} dropped the text {MAX_PASTES} times", self.agent)
    }

    fn has_taken_the_paste(&self) -> Result<bool> {
        if self
            .comes_to_hold(&[Content::Text], ECHO_TIMEOUT)?
            .is_some()
        {
            return Ok(true);
        }
        // The box may be away, with the text in it. No key is safe until it is back.
        match self.comes_to_hold(&[Content::Text, Content::Nothing], REACTION_TIMEOUT)? {
            Some(Content::Text) => Ok(true),
            Some(_) => self.is_paste_merely_late(),
            None => bail!("{} has not shown its input box again", self.agent),
        }
    }

    /// One character that is pasted and deleted again tells a late paste from a dropped one, since
    /// input keeps its order.
    fn is_paste_merely_late(&self) -> Result<bool> {
        self.pane.paste(".")?;
        let reaction = self.comes_to_hold(&[Content::Text], REACTION_TIMEOUT)?;
        self.pane.write(b"\x7f")?;
        if reaction.is_none() {
            bail!("{} does not show what is pasted", self.agent);
        }
        let emptied = self.comes_to_hold(&[Content::Nothing], ECHO_TIMEOUT)?;
        Ok(emptied.is_none())
    }

    /// The first of `wanted` that the box holds steadily, or `None` if that takes over `timeout`.
    fn comes_to_hold(&self, wanted: &[Content], timeout: Duration) -> Result<Option<Content>> {
        let start = Instant::now();
        let (mut last, mut since) = (Content::Loading, start);
        while start.elapsed() < timeout {
            let seen = self.content()?;
            if seen != last {
                (last, since) = (seen, Instant::now());
            }
            let (believed, needed) = match seen {
                Content::Hidden => (Content::Text, STEADY_WITHOUT_A_BOX),
                _ => (seen, STEADY_BOX),
            };
            if wanted.contains(&believed) && since.elapsed() >= needed {
                return Ok(Some(believed));
            }
            std::thread::sleep(POLL_INTERVAL);
        }
        Ok(None)
    }

    /// This reads the pane once, because a second reading may already show the next frame.
    fn content(&self) -> Result<Content> {
        let parsed = self.pane.screen()?;
        let screen = parsed.screen();
        Ok(match self.look_at(screen) {
            Look::Input { draft: false, .. } => Content::Nothing,
            // The caller looks for a dialog before it presses Enter.
            Look::Input { .. } | Look::Dialog => Content::Text,
            Look::Unknown if screen::is_loading(screen) => Content::Loading,
            Look::Unknown => Content::Hidden,
        })
    }

    fn look_at(&self, screen: &vt100::Screen) -> Look {
        match self.agent.look(screen) {
            Look::Unknown if screen::is_bare_prompt(screen) => Look::Input {
                draft: false,
                busy: false,
                cut_short: false,
            },
            look => look,
        }
    }
}
