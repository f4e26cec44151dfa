//! All that ctxsup knows about Codex's screen and keys, as seen in 0.98 and 0.177.
//!
//! ```text
//! 0.98                                  0.177
//! • Working (1s • esc to interrupt)     • Working (1s • esc to interrupt)
//!                                       ─────────────────────────────────
//! › the draft, with the cursor          › the draft, with the cursor    ↑
//!   and its next row                      and its next row
//!                                       ─────────────────────────────────
//!   tab to queue message                  tab to queue message
//! ```
//!
//! Where the terminal tells its background colour, both shade the box, and 0.177 leaves its rules
//! out.

use std::time::Duration;

use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

use crate::agent::screen::{Look, ScreenSpec, ends_in_key_hints};

pub(super) const SPEC: ScreenSpec = ScreenSpec {
    look,
    // Codex hides its spinner while a reply streams.
    always_shows_work: false,
    shows_box_early: false,
    rewind_words: &[],
};

/// The spellings of Enter that submit a draft, and accept a dialog's choice.
pub const ENTER: [&[u8]; 5] = [
    b"\r",
    b"\x1b[13u",
    b"\x1b[13;1u",
    b"\x1b[57414u",
    b"\x1b[27;1;13~",
];

/// While a turn runs, Tab submits a draft to the queue. No dialog accepts Tab as an answer.
pub const TAB: [&[u8]; 3] = [b"\t", b"\x1b[9u", b"\x1b[9;1u"];

/// Ctrl-Z.
pub const SUSPEND: [&[u8]; 3] = [b"\x1a", b"\x1b[122;5u", b"\x1b[27;5;122~"];

/// Ctrl-E moves to the end of the line and, from there, to the end of the next.
pub const TOWARD_END: u8 = 0x05;

/// Characters that come closer together than this may be taken for a paste without brackets.
pub const BURST_GAP: Duration = Duration::from_millis(12);

/// For this long after such a burst, Enter makes a new line. A bracketed paste ends that.
pub const AFTER_BURST: Duration = Duration::from_millis(130);

/// 0.177 refuses a longer prompt.
pub const MAX_PROMPT_CHARS: usize = 1 << 20;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct View {
    /// What the input box holds, if it has the focus.
    pub draft: Option<Draft>,
    /// A list of choices has the focus.
    pub dialog: bool,
    /// A turn runs. With an empty input box this does not show while a reply streams.
    pub busy: bool,
    /// The last thing shown is that a turn was cancelled, blocked or failed.
    pub cut_short: bool,
    /// Whether Tab submits the draft. In 0.98 it does so only while a turn runs.
    pub tab_submits: bool,
    /// Codex's banner is on show, with no prompt after it.
    pub fresh: bool,
    /// The input box is drawn, but its conversation is still being opened.
    pub starting: bool,
    /// A hash of all the text, where there is an input box. At rest, 0.98 draws the same frame
    /// every second.
    pub text: u64,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Draft {
    /// The visible text, with wrapped rows joined again.
    pub text: String,
    /// The visible text before the cursor, without white space.
    pub before_cursor: String,
    /// The cursor's row within the box, and its column.
    pub cursor: (usize, u16),
    /// How many rows, from the cursor's on, may hold text after it.
    pub rows_to_end: usize,
    /// The box may hold more than it shows.
    pub scrolled: bool,
    /// A list of files or skills is open, and Enter picks from it.
    pub popup: bool,
}

impl Draft {
    pub fn is_empty(&self) -> bool {
        self.text.is_empty() && !self.scrolled
    }

    /// Whether the end of `text` stands before the cursor.
    pub fn ends_in(&self, text: &str) -> bool {
        let mut shown = self.before_cursor.chars().rev();
        text.chars()
            .rev()
            .filter(|c| !c.is_whitespace() && !c.is_control())
            .take(8)
            .all(|c| shown.next() == Some(c))
    }

    /// Whether a paste of `text` stands before the cursor. A long one, or an image's path, shows as
    /// a label.
    pub fn ends_in_paste(&self, text: &str) -> bool {
        self.ends_in(text)
            || self
                .before_cursor
                .trim_end_matches(|c: char| c.is_ascii_digit() || c == '#')
                .ends_with(']')
    }
}

fn look(screen: &vt100::Screen) -> Look {
    match read(screen) {
        View { starting: true, .. } => Look::Unknown,
        View {
            draft: Some(draft),
            busy,
            cut_short,
            ..
        } => Look::Input {
            draft: !draft.is_empty(),
            busy,
            cut_short,
        },
        View { dialog: true, .. } => Look::Dialog,
        View { .. } => Look::Unknown,
    }
}

pub fn read(screen: &vt100::Screen) -> View {
    let rows: Vec<String> = screen.rows(0, screen.size().1.get()).collect();
    let Some(top) = box_top(screen, &rows) else {
        let asks =
            |row: &String| is_chosen_option(row) || row.trim_start().starts_with("Press enter to");
        return View {
            dialog: screen.hide_cursor() && (rows.iter().any(asks) || ends_in_key_hints(&rows)),
            ..View::default()
        };
    };
    let cursor_row = usize::from(screen.cursor_position().0);
    let ends_box = |&row: &usize| {
        shows_placeholder(screen, top)
            || !continues(&rows[row])
            || is_footer(screen, row, top)
            || is_status_line(screen, &rows, row)
    };
    let end = (cursor_row + 1..rows.len())
        .find(ends_box)
        .unwrap_or(rows.len());
    let draft = draft(screen, &rows, top..end);

    let (above, footer) = (&rows[..top], &rows[end..]);
    let entries = || {
        above
            .iter()
            .rev()
            .filter(|row| row.starts_with(['•', '◦', '■', '›', '✗', '⚠', '✔']))
    };
    let working = entries()
        .take_while(|row| row.starts_with(['•', '◦']))
        .take(3)
        .any(|row| row.contains("s • esc to"));
    let banner = above
        .iter()
        .rposition(|row| row.contains(">_ OpenAI Codex"))
        .map(|banner| &above[banner..]);
    let banner_has =
        |words: &str| banner.is_some_and(|rows| rows.iter().take(4).any(|row| row.contains(words)));
    let resuming = banner_has(" session…");
    // `/status` shows the banner too.
    let is_history = |row: &String| {
        row.starts_with('›') || row.contains("Agents.md:") || row.contains("Session:")
    };
    let fresh = !resuming && banner.is_some_and(|rows| !rows.iter().any(is_history));
    let busy =
        working || !draft.is_empty() && footer.iter().any(|row| row.contains("tab to queue"));
    View {
        dialog: false,
        busy,
        tab_submits: busy || is_newer(screen, &rows, top),
        cut_short: entries()
            .next()
            .is_some_and(|row| row.starts_with('■') || row.trim_end() == "• Blocked by hook"),
        fresh,
        starting: resuming || fresh && banner_has("  loading  "),
        text: crate::text::hash(rows.join("\n")),
        draft: Some(draft),
    }
}

/// The row of the input box's sign, if the cursor is in that box. A dialog hides the cursor.
fn box_top(screen: &vt100::Screen, rows: &[String]) -> Option<usize> {
    let top = rows
        .get(..=usize::from(screen.cursor_position().0))?
        .iter()
        .rposition(|row| !continues(row))?;
    // Earlier prompts have the same sign in grey, and text in an editor may have it plain. 0.177
    // shows the `!` of a shell command in its place.
    let sign = cells(screen, top)
        .next()
        .filter(|sign| matches!(sign.contents(), "›" | "!") && sign.bold() && !sign.dim());
    (sign.is_some() && !screen.hide_cursor()).then_some(top)
}

/// Whether this is 0.177, by its rules or its full screen. With neither it is taken for 0.98, which
/// is the safer mistake.
fn is_newer(screen: &vt100::Screen, rows: &[String], top: usize) -> bool {
    screen.alternate_screen() || top > 0 && rows[top - 1].starts_with('─')
}

/// Whether a row belongs to the footer and not to the draft. A draft is never dim, and all of it
/// has the same background as the box's sign. The last column is ignored, because the scroll arrows
/// are drawn there.
fn is_footer(screen: &vt100::Screen, row: usize, top: usize) -> bool {
    let shade = cells(screen, top).next().map(vt100::Cell::bgcolor);
    let written = || {
        cells(screen, row)
            .take(usize::from(screen.size().1.get()) - 1)
            .filter(|c| !c.contents().trim().is_empty())
    };
    let shaded = shade != Some(vt100::Color::Default);
    written().any(vt100::Cell::dim)
        || shaded
            && written()
                .next()
                .is_some_and(|cell| cell.bgcolor() == vt100::Color::Default)
}

/// Whether the box is empty, which shows by the dim hint right after its sign.
fn shows_placeholder(screen: &vt100::Screen, top: usize) -> bool {
    let first = cells(screen, top).nth(2);
    first.is_some_and(|cell| cell.dim() && !cell.contents().trim().is_empty())
}

/// Whether a row is the coloured line with the model and the folder. In tmux 3.2a, 0.177 draws
/// neither a shade nor a rule, so nothing else parts that line from the draft.
fn is_status_line(screen: &vt100::Screen, rows: &[String], row: usize) -> bool {
    let first = cells(screen, row).nth(2);
    let is_coloured = first.is_some_and(|cell| cell.fgcolor() != vt100::Color::Default);
    is_coloured && rows[row].contains(" · ") && rows[row - 1].trim().is_empty()
}

/// Whether a row continues the one above it, which shows by its indent.
fn continues(row: &str) -> bool {
    row.starts_with("  ") || row.trim().is_empty()
}

fn cells(screen: &vt100::Screen, row: usize) -> impl Iterator<Item = &vt100::Cell> {
    (0..screen.size().1.get()).filter_map(move |column| screen.cell(row as u16, column))
}

fn draft(screen: &vt100::Screen, rows: &[String], within: std::ops::Range<usize>) -> Draft {
    let (top, width) = (within.start, screen.size().1.get());
    let (cursor_row, column) = (
        usize::from(screen.cursor_position().0),
        screen.cursor_position().1,
    );
    let has_arrow = |row: usize| {
        cells(screen, row)
            .last()
            .is_some_and(|cell| matches!(cell.contents(), "↑" | "↓"))
    };
    let text_of = |row: usize, from: u16, to: u16| -> String {
        let to = to.min(width - u16::from(has_arrow(row)));
        let cells = cells(screen, row)
            .take(to.into())
            .skip(from.into())
            .filter(|cell| !cell.is_wide_continuation());
        // The placeholder in an empty box is dim.
        cells
            .map(|cell| {
                if cell.has_contents() && !cell.dim() {
                    cell.contents()
                } else {
                    " "
                }
            })
            .collect()
    };
    let mut lines: Vec<String> = within
        .clone()
        .map(|row| text_of(row, 2, width).trim_end().to_owned())
        .collect();
    let shell = if rows[top].starts_with('!') { "!" } else { "" };
    let (at, left, right) = (
        cursor_row - top,
        text_of(cursor_row, 2, column),
        text_of(cursor_row, column.max(2), width),
    );
    let before_cursor = [shell, &lines[..at].concat(), &left]
        .concat()
        .split_whitespace()
        .collect();
    let last = lines
        .iter()
        .rposition(|line| !line.is_empty())
        .unwrap_or(0)
        .max(at);
    lines.truncate(last + 1);

    let room = usize::from(width).saturating_sub(4);
    let to_cursor = join_wrapped(&[&lines[..at], &[left]].concat(), room);
    let word = to_cursor
        .rsplit(char::is_whitespace)
        .next()
        .unwrap_or_default()
        .to_owned()
        + &right;
    // 0.177 draws the list above the box, and 0.98 in place of the footer.
    let is_old_footer = |row: &String| {
        ["context left", " used", "to queue"]
            .iter()
            .any(|words| row.contains(words))
    };
    let list_is_open = rows[..top]
        .iter()
        .rev()
        .take(3)
        .any(|row| row.contains("insert"))
        || !is_newer(screen, rows, top) && !rows[within.end..].iter().any(is_old_footer);
    // Outside the full screen there are no arrows, and the box grows until it and the rows about
    // the turn fill the pane.
    let fills_pane =
        !screen.alternate_screen() && lines.len() > rows.len().saturating_sub(12).max(1);
    Draft {
        text: [shell, &join_wrapped(&lines, room)]
            .concat()
            .trim()
            .to_owned(),
        before_cursor,
        cursor: (at, column),
        rows_to_end: if last == at && right.trim().is_empty() {
            0
        } else {
            last - at + 1
        },
        scrolled: fills_pane || within.clone().any(has_arrow),
        popup: word.starts_with(['@', '$']) && list_is_open,
    }
}

/// Joins rows that were wrapped at `room` columns. Codex breaks at spaces, after `/` and `-`, and
/// in any word that is longer than a row.
fn join_wrapped(lines: &[String], room: usize) -> String {
    let mut text = lines.first().cloned().unwrap_or_default();
    for (above, line) in lines.iter().zip(lines.iter().skip(1)) {
        let word = line.split(' ').next().unwrap_or_default();
        let mid_word =
            above.ends_with(['/', '-']) || above.ends_with(|c: char| c.width() == Some(2));
        text += match word.is_empty() || above.is_empty() || above.width() + word.width() < room {
            true => "\n",
            false if mid_word || !above.contains(' ') && above.width() >= room => "",
            false => " ",
        };
        text += line;
    }
    text
}

/// A row such as `› 1. Yes`.
fn is_chosen_option(row: &str) -> bool {
    let option = row
        .trim_start()
        .strip_prefix(['›', '>'])
        .unwrap_or_default()
        .trim_start();
    option
        .split_once(". ")
        .is_some_and(|(number, _)| number.parse::<u8>().is_ok())
}

/// Whether Codex would run this itself, and not send it to the model. A path such as `/usr/bin` is
/// no command.
pub fn is_command(text: &str) -> bool {
    let word = text.split_whitespace().next().unwrap_or_default();
    word.starts_with('!')
        || word
            .strip_prefix('/')
            .is_some_and(|name| !name.contains('/'))
}

/// Whether a command, perhaps not typed to its end, starts a new conversation.
pub fn starts_afresh(command: &str) -> bool {
    let word = command.split_whitespace().next().unwrap_or_default();
    word.len() > 1 && ["/new", "/clear"].iter().any(|name| name.starts_with(word))
}

/// Whether the box would give `length` as the size of `paste`. 0.98 counts a CR LF as two, and
/// 0.177 as one.
pub fn has_length(paste: &str, length: usize) -> bool {
    let chars = paste.chars().count();
    length == chars || length == chars - paste.matches("\r\n").count()
}

/// Puts back the long pastes that the box shows by their length alone. `None` if the text opens
/// with one that `pasted` does not know, since that could be a command.
pub fn expand<'a>(text: &str, pasted: impl Fn(usize) -> Option<&'a str>) -> Option<String> {
    let mut parts = text.split("[Pasted Content ");
    let mut expanded = parts.next().unwrap_or_default().to_owned();
    for part in parts {
        let (length, rest) = part.split_once(" chars]").unwrap_or(("", part));
        match length.parse().ok().and_then(&pasted) {
            Some(paste) => expanded += paste,
            None if expanded.trim().is_empty() => return None,
            None => {}
        }
        // The second paste of one length is numbered.
        expanded += rest.strip_prefix(" #").map_or(rest, |rest| {
            rest.trim_start_matches(|c: char| c.is_ascii_digit())
        });
    }
    Some(expanded)
}

/// The screen that `output` draws. The first two bytes give its size.
#[cfg(any(test, fuzzing))]
pub fn draw(output: &[u8]) -> vt100::Parser {
    let side = |at: usize| {
        std::num::NonZeroU16::MIN.saturating_add(output.get(at).map_or(1, |&n| n.max(1).into()))
    };
    let mut parser = vt100::Parser::new(side(0), side(1), 0);
    parser.process(output.get(2..).unwrap_or_default());
    parser
}

#[cfg(test)]
mod tests {
    use super::*;

    /// 20 rows of 40 columns. `^` marks the cursor and `~` a hidden one; text between `{` and `}`
    /// is dim.
    fn view(picture: &str) -> View {
        let marks = [
            ("\n", "\r\n"),
            ("^", "\x1b7"),
            ("~", "\x1b7\x1b[?25l"),
            ("{", "\x1b[2m"),
            ("}", "\x1b[0m"),
        ];
        let picture = format!("\n{picture}")
            .replace("\n›", "\n\x1b[1m›}")
            .replace("\n!", "\n\x1b[1m!}");
        let drawn = marks
            .iter()
            .fold(picture[1..].to_owned(), |drawn, (mark, codes)| {
                drawn.replace(mark, codes)
            });
        read(draw(format!("\x13\x27{drawn}\x1b8").as_bytes()).screen())
    }

    fn draft(picture: &str) -> Draft {
        view(picture).draft.unwrap()
    }

    #[test]
    fn a_placeholder_and_earlier_prompts_are_not_a_draft() {
        assert!(
            draft("{› }earlier\n\n› ^{Explain this codebase}\n\n  {? for shortcuts}").is_empty()
        );
        assert!(draft("───\n› ^{Ask Codex to do anything}\n───\n  mock-model").is_empty());
        assert_eq!(view("{› }earlier\n  and more^").draft, None);
    }

    #[test]
    fn a_draft_is_read_whole_wherever_the_cursor_is() {
        let read = draft(
            "› please mend the par^ser in src/some/\n  deep/file.rs\n\n  日本語\n\n      {15 used}",
        );
        assert_eq!(
            read.text,
            "please mend the parser in src/some/deep/file.rs\n\n日本語"
        );
        assert_eq!(
            (read.before_cursor.as_str(), read.rows_to_end),
            ("pleasemendthepar", 4)
        );
        assert_eq!(draft("───\n› 1. first ^\n───\n  model").rows_to_end, 0);
    }

    #[test]
    fn a_box_with_no_shade_and_no_rule_ends_above_the_footer() {
        let footer = "\n\n  \x1b[36mmock-model} · project\n  ? for shortcuts";
        assert!(draft(&format!("› ^{{Ask Codex}}{footer}")).is_empty());
        assert!(draft("› ^{Ask Codex}\n\n  ? for shortcuts").is_empty());
        assert_eq!(
            draft(&format!("› one^\n\n  a · b{footer}")).text,
            "one\n\na · b"
        );
    }

    #[test]
    fn a_shaded_box_ends_with_its_shade() {
        let shade = "\x1b[48;5;236m";
        let read = draft(&format!(
            "{shade}\x1b[1m›\x1b[22m one^\n  two\n\n\x1b[0m  \x1b[33mmock-model"
        ));
        assert_eq!((read.text.as_str(), read.rows_to_end), ("one\ntwo", 2));
    }

    #[test]
    fn a_dialog_or_a_search_has_no_draft() {
        let dialog = view("{› }do it\n  Run this?\n› 1. Yes, proceed (y)~\n  2. No");
        assert!(dialog.dialog && dialog.draft.is_none());
        assert_eq!(
            view("───\n› old\n───\n  {reverse-i-search: }^"),
            View::default()
        );
    }

    #[test]
    fn a_word_with_a_sign_is_a_popup_only_while_its_list_is_open() {
        assert!(draft("› see @REA^\n\n  docs/README.md").popup);
        assert!(draft("  enter/tab insert · esc close\n───\n› see @R^EA\n───").popup);
        assert!(
            !draft("› echo $HOME^\n\n      {15 used}").popup
                && !draft("───\n› echo $HOME^\n───").popup
        );
    }

    #[test]
    fn a_box_that_hides_rows_says_so() {
        let read = draft(&format!("───\n› 47{}↑\n  48^\n───", " ".repeat(35)));
        assert!(read.scrolled && read.text == "47\n48");
        assert!(draft(&format!("\n\n› 1{}^\n\n  {{15 used}}", "\n  2".repeat(15))).scrolled);
    }

    #[test]
    fn a_turn_shows_running_or_cut_short_but_not_by_being_quoted() {
        assert!(view("◦ Working (1s • esc to interrupt)\n\n  ↳ queued\n\n› ^").busy);
        assert!(view("• Some streaming\n\n› more^\n\n  {tab to queue message}").busy);
        assert!(!view("{› }what is\n  • Working (1s • esc to interrupt)\n• A status.\n\n› ^").busy);
        assert!(view("■ Conversation interrupted - tell the\nmodel what to do\n\n› ^").cut_short);
        assert!(view("{› }do it\n• Blocked by hook\n  └ no\n\n  Worked for <1s\n› ^").cut_short);
    }

    #[test]
    fn a_banner_with_no_prompt_after_it_is_a_fresh_conversation() {
        assert!(view("{› }earlier\n│ >_ OpenAI Codex (v0.98.0) │\n\n› ^").fresh);
        assert!(!view("│ >_ OpenAI Codex (v0.98.0) │\n{› }later\n\n› ^").fresh);
        assert!(!view("│ >_ OpenAI Codex (v0.98.0) │\n│ Session: 01a2 │\n\n› ^").fresh);
        let loading = view("│ >_ OpenAI Codex │\n│ model:     loading   /model │\n\n› ^");
        assert!(loading.fresh && loading.starting);
        assert!(view("  >_ OpenAI Codex\n  Resuming session…\n───\n› ^\n───").starting);
    }

    #[test]
    fn commands_are_told_from_prompts() {
        assert!(
            ["/new", " !ls", &draft("───\n! ls^\n───").text]
                .into_iter()
                .all(is_command)
        );
        assert!(
            !["/usr/bin/env is missing", "do it!"]
                .into_iter()
                .any(is_command)
        );
    }

    #[test]
    fn long_pastes_are_put_back_and_an_unknown_opening_is_doubted() {
        let pasted = |length| (length == 1200).then_some("LONG");
        let text = "a [Pasted Content 1200 chars][Pasted Content 1200 chars] #2 b [Pasted Content 7 chars]";
        assert_eq!(expand(text, pasted).unwrap(), "a LONGLONG b ");
        assert_eq!(expand("[Pasted Content 7 chars] b", pasted), None);
    }
}
