//! Reading what an agent asks from its screen. All three CLIs number their choices, and take a
//! choice's digit for the answer.

use std::time::{Duration, Instant};

use serde::Serialize;

use crate::text;

const MAX_QUESTION_ROWS: usize = 12;
const MAX_QUESTION_CHARS: usize = 400;
const DRAWING_TIME: Duration = Duration::from_millis(900);
const FRAME: &str = "│╭╮╰╯─╌ ";

#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Asking {
    pub question: String,
    pub choices: Vec<String>,
}

impl Asking {
    /// A CLI reports a dialog a moment before it draws it, so this looks a few times.
    pub fn awaited(screen: impl Fn() -> Option<String>) -> Option<Self> {
        let deadline = Instant::now() + DRAWING_TIME;
        loop {
            let asking = Self::on(&screen()?);
            if asking.is_some() || Instant::now() >= deadline {
                return asking;
            }
            std::thread::sleep(DRAWING_TIME / 6);
        }
    }

    /// `None` if the screen shows no list of choices with one of them selected.
    pub fn on(screen: &str) -> Option<Self> {
        let rows: Vec<&str> = screen.lines().collect();
        let first = rows
            .iter()
            .rposition(|row| choice(row).is_some_and(|(number, _)| number == 1))?;
        let is_selected =
            |row: &&str| choice(row).is_some() && unframed(row).starts_with(['❯', '●', '›', '>']);
        rows[first..].iter().find(|row| is_selected(row))?;
        let choices = rows[first..]
            .iter()
            .filter_map(|row| choice(row))
            .map(|(_, text)| text::one_line(text, MAX_QUESTION_CHARS));

        // The dialog starts below a frame's top, or below the last line of the conversation.
        let is_outside = |row: &str| {
            row.starts_with(['─', '╭', '•', '●', '✦', '›', '❯'])
                || row.trim_start().starts_with(['▸', '└'])
        };
        let above = rows[..first]
            .iter()
            .rev()
            .take_while(|row| !is_outside(row));
        let mut lines: Vec<&str> = above
            .map(|row| unframed(row))
            .filter(|row| !row.is_empty())
            .take(MAX_QUESTION_ROWS)
            .collect();
        lines.reverse();
        Some(Self {
            question: text::one_line(&lines.join(" · "), MAX_QUESTION_CHARS),
            choices: choices.collect(),
        })
    }
}

fn unframed(row: &str) -> &str {
    row.trim_matches(|c| FRAME.contains(c))
}

fn choice(row: &str) -> Option<(u8, &str)> {
    let (number, text) = unframed(row)
        .trim_start_matches(['❯', '●', '›', '>', ' '])
        .split_once(". ")?;
    Some((number.parse().ok()?, text))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_clis_dialog_is_read_and_a_list_in_a_reply_is_none() {
        for (screen, question) in [
            (
                "● Running\n─────\n Bash command\n╌╌╌\n ls\n╌╌╌\n Proceed?\n ❯ 1. Yes\n   2. No\n esc to cancel",
                "Bash command · ls · Proceed?",
            ),
            (
                "✦ Hm\n╭───╮\n│ ╭──╮ │\n│ │ ls │ │\n│ Allow? │\n│   1. Yes │\n│ ● 2. No │\n╰───╯",
                "ls · Allow?",
            ),
            (
                "    ▸ Running ls\n  Run it?\n\n  $ ls\n› 1. Yes\n  2. No",
                "Run it? · $ ls",
            ),
        ] {
            let asking = Asking::on(screen).unwrap();
            assert_eq!(
                (asking.question.as_str(), asking.choices),
                (question, vec!["Yes".into(), "No".into()])
            );
        }
        assert_eq!(Asking::on("● The plan:\n  1. Yes\n  2. No\n❯ "), None);
    }
}
