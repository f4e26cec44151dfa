//! Holding the key that submits a prompt: read the draft, paste its docs after it, and let the key
//! go.
//!
//! Each step waits for the screen to show that the one before took effect. In any doubt, nothing is
//! added. A screen without a draft has no input box, which usually means that a dialog is open.

use std::time::{Duration, Instant};

use super::display::Drawn;
use super::input::Input;
use super::keys::{Piece, bracketed};
use super::{block, tracker};
use crate::agent::codex::screen::{
    self as codex_screen, AFTER_BURST, Draft, ENTER, MAX_PROMPT_CHARS, TAB, TOWARD_END,
};
use crate::text;

/// How long the agent may take to show what it was given.
const REDRAW_TIMEOUT: Duration = Duration::from_secs(1);

/// The same, for the steps where a busy machine must not be mistaken for a refusal.
const SLOW_REDRAW_TIMEOUT: Duration = Duration::from_secs(3);

/// The same for a key that is not text. It may change nothing, so it is not waited for long.
const KEY_REDRAW_TIMEOUT: Duration = Duration::from_millis(80);

/// An input box is drawn a little before it takes keys, and before the dialogs of a first start. So
/// it must have been empty for this long before the first prompt is pasted.
const FIRST_PROMPT_DELAY: Duration = Duration::from_secs(1);

/// An Enter that is held for less than this is no more likely to hit a dialog than one that was
/// never held, so it can go on as Enter even while a turn runs.
const HARMLESS_HOLD: Duration = Duration::from_millis(100);

/// Codex may show a burst of more bytes than this as it shows a long paste: by a label.
const LONG_BURST_BYTES: usize = 1000;

/// The handling of one key that may submit a prompt. No other key is passed on meanwhile.
pub struct Hold<'a> {
    input: &'a mut Input,
}

impl<'a> Hold<'a> {
    pub fn new(input: &'a mut Input) -> Self {
        Self { input }
    }

    /// Passes on an Enter or a Tab, and first adds the docs if it submits a prompt. If the key came
    /// during an earlier hold, `queued_since` is when that hold began.
    pub fn handle_key(&mut self, piece: Piece, key: &[u8], queued_since: Option<Instant>) {
        let since = queued_since.unwrap_or_else(Instant::now);
        let shown = self.input.relay.display.now();
        let submitted = self.input.submitted.take();
        // A draft that was submitted and still shows has had its docs already.
        if shown.view.draft.is_none() || shown.view.draft == submitted {
            return self.input.pass(piece, key);
        }
        let shown = self.wait_for_last_key();
        let Some(draft) = &shown.view.draft else {
            log::info!("a dialog opened as a key was held, so the key was dropped");
            return self.input.queue_pending(since, true);
        };
        if draft.is_empty() && queued_since.is_some() && self.turn_runs(&shown) {
            // Enter and Tab both do nothing in an empty box, but only Enter could answer a dialog.
            return self.input.pass(Piece::Tab, TAB[0]);
        }
        let is_plain_tab = piece == Piece::Tab && !shown.view.tab_submits;
        if draft.is_empty() || draft.popup || is_plain_tab {
            return self.input.pass(piece, key);
        }
        let prompt = self.input.typed.prompt(draft, &shown);
        if let Some(command) = command_in(draft, prompt.as_deref()) {
            self.input.relay.conversation().commanded(command);
            self.wait_for_burst_to_end();
            return self.input.pass(piece, key);
        }

        let turn_ran_before = self.turn_runs(&shown);
        let added = self.add_docs(draft, prompt.as_deref());
        if !added {
            self.wait_for_burst_to_end();
        }
        let turn_ran = turn_ran_before || self.input.relay.display.now().view.busy;
        let could_hit_dialog = turn_ran && (added || since.elapsed() > HARMLESS_HOLD);
        self.release_key(piece, key, could_hit_dialog);
        self.input.queue_pending(since, turn_ran);
    }

    /// Submits the command line's prompt with its docs. Returns false if the agent is not ready.
    pub fn submit_first_prompt(&mut self, prompt: &str, block: &str) -> bool {
        let shown = self.input.relay.display.now();
        let is_ready =
            shown.view.draft.as_ref().is_some_and(Draft::is_empty) && !shown.view.starting;
        if !is_ready || shown.draft_changed.elapsed() < FIRST_PROMPT_DELAY {
            return false;
        }
        let since = Instant::now();
        let text = text::printable(prompt) + block;
        let paste = self
            .input
            .fetch_paste(&text)
            .unwrap_or_else(|| bracketed(text.as_bytes()));
        self.input.write(&paste);
        let display = &self.input.relay.display;
        display.when(SLOW_REDRAW_TIMEOUT, |now| {
            now.view.draft != shown.view.draft
        });
        self.input.typed.remember_paste(text);
        self.input.relay.conversation().expect_prompt();
        self.release_key(Piece::Enter, ENTER[0], false);
        self.input.queue_pending(since, false);
        true
    }

    fn turn_runs(&self, shown: &Drawn) -> bool {
        shown.view.busy || self.input.relay.conversation().turn_runs()
    }

    /// Returns the screen once it shows the user's last key. If the user paused before pressing
    /// Enter, it does so already.
    fn wait_for_last_key(&self) -> Drawn {
        let display = &self.input.relay.display;
        let Some((piece, passed_at)) = self.input.typed.last else {
            return display.now();
        };
        let timeout = match piece {
            Piece::Text | Piece::PasteEnd => REDRAW_TIMEOUT,
            _ => KEY_REDRAW_TIMEOUT,
        };
        let run = self.input.typed.last_run();
        display.when(timeout.saturating_sub(passed_at.elapsed()), |shown| {
            let Some(draft) = &shown.view.draft else {
                return true;
            };
            let changed = shown.draft_changed > passed_at;
            match piece {
                Piece::Text => {
                    let had_time = changed || passed_at.elapsed() > KEY_REDRAW_TIMEOUT;
                    let may_be_label = changed && run.len() > LONG_BURST_BYTES;
                    (had_time && draft.ends_in(&run)) || (may_be_label && draft.ends_in_paste(&run))
                }
                Piece::PasteEnd => changed && draft.ends_in_paste(&run),
                _ => changed,
            }
        })
    }

    /// Codex takes an Enter that closely follows a burst of characters for a new line, so this
    /// sleeps until it no longer would. Codex counts from when it read the characters. We cannot
    /// see that, so we count from when it showed them, which is no earlier.
    fn wait_for_burst_to_end(&self) {
        let Some(burst) = self.input.typed.burst else {
            return;
        };
        let Some((Piece::Text, last_text)) = self.input.typed.last else {
            return;
        };
        if last_text - burst < AFTER_BURST {
            let shown_at = self.input.relay.display.now().draft_changed;
            std::thread::sleep(AFTER_BURST.saturating_sub(shown_at.max(last_text).elapsed()));
        }
    }

    /// Tells the engine of the prompt, and pastes its delivery. Returns whether it pasted one.
    /// `prompt` is `None` if the draft's whole text is not known.
    fn add_docs(&mut self, draft: &Draft, prompt: Option<&str>) -> bool {
        let relay = self.input.relay.clone();
        let has_docs_already = block::is_in(prompt.unwrap_or(&draft.text));
        let prompt = if has_docs_already { None } else { prompt };
        let asked = relay
            .conversation()
            .prompt(prompt.unwrap_or_default(), prompt.is_some());
        let Some(delivery) = tracker::await_answer(asked) else {
            return false;
        };
        let block = block::make(&delivery.text, &relay.place);
        let Some(before) = self.paste_at_end(draft, prompt, &block) else {
            log::info!("a prompt went without docs: its start or its end could not be made out");
            relay.conversation().release(delivery);
            return false;
        };
        let shown = relay
            .display
            .when(SLOW_REDRAW_TIMEOUT, |shown| match &shown.view.draft {
                Some(now) => *now != before && now.ends_in_paste(&block),
                None => true,
            });
        relay
            .conversation()
            .await_delivery(delivery, shown.view.draft.is_some());
        self.input.typed.remember_paste(block);
        true
    }

    /// Pastes `block` after the draft, and returns the draft as it was just before. Returns `None`,
    /// and pastes nothing, if that cannot be done safely or Codex would refuse so long a prompt.
    fn paste_at_end(&mut self, draft: &Draft, prompt: Option<&str>, block: &str) -> Option<Draft> {
        if prompt?.chars().count() + block.chars().count() > MAX_PROMPT_CHARS {
            return None;
        }
        let paste = self.input.fetch_paste(block)?;
        let before = self.move_to_end(draft)?;
        self.input.write(&paste);
        Some(before)
    }

    /// Moves the cursor to the end of the draft, and returns the draft as it then shows. Returns
    /// `None` if its text has changed since it was read, or the cursor does not get there.
    fn move_to_end(&self, draft: &Draft) -> Option<Draft> {
        let display = &self.input.relay.display;
        let typed = &self.input.typed;
        let now = display.now().view.draft?;
        if now.text != draft.text {
            return None;
        }
        // If the cursor was moved in a draft that scrolls, there may be more rows below the box.
        let hidden_rows = if now.scrolled && typed.other_keys > 0 {
            typed.most_lines()
        } else {
            0
        };
        let presses = now.rows_to_end + hidden_rows;
        if presses == 0 {
            return Some(now);
        }
        // Too many presses do no harm. Codex takes its input in order, so a paste lands after the
        // last press even if the screen has not caught up.
        self.input.write(&vec![TOWARD_END; presses]);
        let is_at_end = |draft: &Draft| draft.rows_to_end == 0;
        let timeout = if now.scrolled {
            SLOW_REDRAW_TIMEOUT
        } else {
            REDRAW_TIMEOUT
        };
        let shown = display.when(timeout, |shown| {
            shown.view.draft.as_ref().is_none_or(is_at_end)
        });
        shown.view.draft.filter(is_at_end)
    }

    /// Passes the held key on, and waits for the draft to leave the input box.
    ///
    /// While a turn runs, Codex 0.98 opens an approval dialog a moment before it draws it, and an
    /// Enter in that moment would approve. So if the key `could_hit_dialog`, an Enter goes on as
    /// Tab, which queues the prompt and answers no dialog.
    fn release_key(&mut self, piece: Piece, key: &[u8], could_hit_dialog: bool) {
        let relay = self.input.relay.clone();
        let display = &relay.display;
        let Some(draft) = display.now().view.draft else {
            log::info!(
                "a dialog opened as a prompt was held; the key was dropped, and the draft stays"
            );
            return;
        };
        let is_taken = |shown: &Drawn| shown.view.draft.as_ref() != Some(&draft);
        if could_hit_dialog && piece == Piece::Enter {
            self.input.pass(Piece::Tab, TAB[0]);
            // If the turn ended first, Codex 0.98 ignores the Tab. No dialog can open any more
            // then, so the Enter is safe after all.
            let shown = display.when(SLOW_REDRAW_TIMEOUT, |shown| {
                is_taken(shown) || !shown.view.tab_submits
            });
            let seems_ignored = !is_taken(&shown) && !shown.view.busy;
            if seems_ignored && !is_taken(&display.when(3 * KEY_REDRAW_TIMEOUT, is_taken)) {
                self.input.pass(piece, key);
            }
        } else {
            self.input.pass(piece, key);
        }
        if !is_taken(&display.when(REDRAW_TIMEOUT, is_taken)) {
            self.input.submitted = Some(draft);
        }
    }
}

/// The `/` or `!` command that the draft holds, judged by the screen and then by the whole prompt.
fn command_in<'a>(draft: &'a Draft, prompt: Option<&'a str>) -> Option<&'a str> {
    if codex_screen::is_command(&draft.text) {
        return Some(&draft.text);
    }
    prompt.filter(|prompt| codex_screen::is_command(prompt))
}
