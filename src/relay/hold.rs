//! Holding the key that submits a prompt: read the draft, paste its docs after it, and let the key go.
//!
//! Each step waits for the screen to show that the one before took effect. In any doubt, nothing is added.

use std::time::{Duration, Instant};

use super::display::Shown;
use super::keyboard::Keyboard;
use super::keys::{PASTE_END, PASTE_START, Piece};
use super::{block, conversation};
use crate::agent::codex_screen::{
    self, AFTER_BURST, Draft, ENTER, MAX_PROMPT_CHARS, TAB, TOWARD_END,
};
use crate::text;

/// How long the agent may take to show what it was given.
const ECHO: Duration = Duration::from_secs(1);

/// The same, where a busy machine must not be mistaken for a refusal.
const SLOW_ECHO: Duration = Duration::from_secs(3);

/// A key that is not text may change nothing, so it is not waited for long.
const KEY_ECHO: Duration = Duration::from_millis(80);

/// An Enter that is held for less is as much the user's own as one that was never held.
const UNNOTICED: Duration = Duration::from_millis(100);

impl Keyboard {
    /// `queued` is when the hold began that this key came in, if it did.
    pub(super) fn hold(&mut self, piece: Piece, key: &[u8], queued: Option<Instant>) {
        let (since, shown) = (
            queued.unwrap_or_else(Instant::now),
            self.relay.display.now(),
        );
        let repeated = self
            .submitted
            .take()
            .is_some_and(|draft| shown.view.draft == Some(draft));
        if shown.view.draft.is_none() || repeated {
            return self.pass(piece, key);
        }
        let shown = self.settle();
        let Some(draft) = &shown.view.draft else {
            log::info!("a dialog opened as a key was held, so the key was dropped");
            return self.queue_pending(since, true);
        };
        if draft.is_empty() && queued.is_some() && self.turn_runs(&shown) {
            // Neither key does anything here, and this one cannot answer a dialog.
            return self.pass(Piece::Tab, TAB[0]);
        }
        if draft.is_empty() || draft.popup || piece == Piece::Tab && !shown.view.tab_submits {
            return self.pass(piece, key);
        }
        let prompt = self.typed.prompt(draft, &shown);
        if let Some(command) = [Some(&draft.text), prompt.as_ref()]
            .into_iter()
            .flatten()
            .find(|text| codex_screen::is_command(text))
        {
            self.relay.conversation().commanded(command);
            self.outlast_burst();
            return self.pass(piece, key);
        }

        let turn_ran = self.turn_runs(&shown);
        let added = self.add_docs(draft, prompt.as_deref());
        if !added {
            self.outlast_burst();
        }
        let turn_ran = turn_ran || self.relay.display.now().view.busy;
        self.release(
            piece,
            key,
            turn_ran && (added || since.elapsed() > UNNOTICED),
        );
        self.queue_pending(since, turn_ran);
    }

    /// Submits the command line's prompt with its block, if the agent can take one now. Says whether it could.
    pub(super) fn submit(&mut self, prompt: &str, block: &str) -> bool {
        let shown = self.relay.display.now();
        let is_ready =
            shown.view.draft.as_ref().is_some_and(Draft::is_empty) && !shown.view.starting;
        // An input box is drawn a little before it takes keys, and before the dialogs of a first start.
        if !is_ready || shown.draft_changed.elapsed() < ECHO {
            return false;
        }
        let (since, text) = (Instant::now(), text::printable(prompt) + block);
        let paste = self
            .fetch_paste(&text)
            .unwrap_or_else(|| [PASTE_START, text.as_bytes(), PASTE_END].concat());
        self.write(&paste);
        self.relay
            .display
            .when(SLOW_ECHO, |now| now.view.draft != shown.view.draft);
        self.typed.remember(text);
        self.relay.conversation().expect_prompt();
        self.release(Piece::Enter, ENTER[0], false);
        self.queue_pending(since, false);
        true
    }

    fn turn_runs(&self, shown: &Shown) -> bool {
        shown.view.busy || self.relay.conversation().turn_runs()
    }

    /// The screen once it shows the user's last key. After a pause, that is at once.
    fn settle(&self) -> Shown {
        let display = &self.relay.display;
        let Some((piece, at)) = self.typed.last else {
            return display.now();
        };
        let patience = if matches!(piece, Piece::Text | Piece::PasteEnd) {
            ECHO
        } else {
            KEY_ECHO
        };
        let run = self.typed.last_run();
        display.when(patience.saturating_sub(at.elapsed()), |shown| {
            let changed = shown.draft_changed > at;
            shown.view.draft.as_ref().is_none_or(|draft| match piece {
                Piece::Text => {
                    draft.ends_in(&run) && (changed || at.elapsed() > KEY_ECHO)
                        || changed && run.len() > 1000 && draft.ends_in_paste(&run)
                }
                Piece::PasteEnd => changed && draft.ends_in_paste(&run),
                _ => changed,
            })
        })
    }

    /// Codex times a burst from when it read the characters, which is no later than when it showed them.
    fn outlast_burst(&self) {
        let (Some(burst), Some((Piece::Text, last))) = (self.typed.burst, self.typed.last) else {
            return;
        };
        if last - burst < AFTER_BURST {
            let shown = self.relay.display.now().draft_changed;
            std::thread::sleep(AFTER_BURST.saturating_sub(shown.max(last).elapsed()));
        }
    }

    /// Tells the engine of the prompt, and pastes what it offers. Says whether the agent was given anything.
    fn add_docs(&mut self, draft: &Draft, prompt: Option<&str>) -> bool {
        let carries = block::is_in(prompt.unwrap_or(&draft.text));
        let prompt = prompt.filter(|_| !carries);
        let asked = self
            .relay
            .conversation()
            .prompt(prompt.unwrap_or_default(), prompt.is_some());
        let Some(offer) = conversation::await_offer(asked) else {
            return false;
        };
        let block = block::make(&offer.text, &self.relay.paths);
        let fits = prompt.is_some_and(|prompt| {
            prompt.chars().count() + block.chars().count() <= MAX_PROMPT_CHARS
        });
        let paste = fits.then(|| self.fetch_paste(&block)).flatten();
        let Some((paste, before)) = paste.and_then(|paste| Some((paste, self.move_to_end(draft)?)))
        else {
            log::info!("a prompt went without docs: its start or its end could not be made out");
            self.relay.conversation().release(offer);
            return false;
        };
        self.write(&paste);
        let landed = |now: &Draft| *now != before && now.ends_in_paste(&block);
        let shown = self.relay.display.when(SLOW_ECHO, |shown| {
            shown.view.draft.as_ref().is_none_or(landed)
        });
        self.relay
            .conversation()
            .await_delivery(offer, shown.view.draft.is_some());
        self.typed.remember(block);
        true
    }

    /// The draft with the cursor at its end; `None` if it is no longer the one that was read, or will not go there.
    fn move_to_end(&self, draft: &Draft) -> Option<Draft> {
        let now = self
            .relay
            .display
            .now()
            .view
            .draft
            .filter(|now| now.text == draft.text)?;
        let hidden = if now.scrolled && self.typed.other_keys > 0 {
            self.typed.most_lines()
        } else {
            0
        };
        if now.rows_to_end + hidden == 0 {
            return Some(now);
        }
        // Too many do no harm. Codex takes its input in order, so a paste lands after the last, shown or not.
        self.write(&vec![TOWARD_END; now.rows_to_end + hidden]);
        let at_end = |draft: &Draft| draft.rows_to_end == 0;
        let patience = if now.scrolled { SLOW_ECHO } else { ECHO };
        self.relay
            .display
            .when(patience, |shown| {
                shown.view.draft.as_ref().is_none_or(at_end)
            })
            .view
            .draft
            .filter(at_end)
    }

    /// Lets the key go, and waits for its effect. `by_tab` is for a running turn: 0.98 opens a dialog a moment before
    /// it draws it, and an Enter in that moment would approve.
    fn release(&mut self, piece: Piece, key: &[u8], by_tab: bool) {
        let relay = self.relay.clone();
        let Some(draft) = relay.display.now().view.draft else {
            log::info!(
                "a dialog opened as a prompt was held; the key was dropped, and the draft stays"
            );
            return;
        };
        let taken = |shown: &Shown| shown.view.draft.as_ref() != Some(&draft);
        if by_tab && piece == Piece::Enter {
            self.pass(Piece::Tab, TAB[0]);
            // If the turn ended first, 0.98 ignores Tab, and no dialog can come any more.
            let ended = relay
                .display
                .when(SLOW_ECHO, |shown| taken(shown) || !shown.view.tab_submits);
            if !taken(&ended)
                && !ended.view.busy
                && !taken(&relay.display.when(3 * KEY_ECHO, taken))
            {
                self.pass(piece, key);
            }
        } else {
            self.pass(piece, key);
        }
        if !taken(&relay.display.when(ECHO, taken)) {
            self.submitted = Some(draft);
        }
    }
}
