//! Printing. Results go to stdout and everything else to stderr. Control characters are removed,
//! so that text from a file cannot steer the terminal.

use std::io::{self, Read, Write};

use anyhow::{Context, Result};
use serde::Serialize;

use crate::notice::Notice;
use crate::text;

/// Prints a result and a line end. A closed pipe is returned as an error, which `main` treats as
/// success.
pub fn line(text: impl AsRef<str>) -> Result<()> {
    Ok(writeln!(
        io::stdout(),
        "{}",
        text::printable(text.as_ref())
    )?)
}

pub fn json(value: &impl Serialize) -> Result<()> {
    // JSON requires escapes only below U+0020, but a terminal also acts on U+007F to U+009F.
    let mut escaped = String::new();
    for character in serde_json::to_string_pretty(value)?.chars() {
        if character.is_control() && character != '\n' {
            escaped += &format!("\\u{:04x}", u32::from(character));
        } else {
            escaped.push(character);
        }
    }
    Ok(writeln!(io::stdout(), "{escaped}")?)
}

pub fn note(message: impl AsRef<str>) {
    let _ = writeln!(io::stderr(), "{}", text::printable(message.as_ref()));
}

pub fn warn(message: impl AsRef<str>) {
    note(format!("warning: {}", message.as_ref()));
}

pub fn notice(notice: &Notice) {
    note(notice.to_string());
}

/// Prints rows in columns as wide as their widest cell.
pub fn table(rows: &[Vec<String>]) -> Result<()> {
    use unicode_width::UnicodeWidthStr;
    let mut widths: Vec<usize> = Vec::new();
    for row in rows {
        widths.resize(widths.len().max(row.len()), 0);
        for (cell, width) in row.iter().zip(&mut widths) {
            *width = text::one_line(cell, usize::MAX).width().max(*width);
        }
    }
    for row in rows {
        let mut padded = String::new();
        for (cell, width) in row.iter().zip(&widths) {
            let cell = text::one_line(cell, usize::MAX);
            padded.push_str(&cell);
            padded.push_str(&" ".repeat(width - cell.width() + 2));
        }
        line(padded.trim_end())?;
    }
    Ok(())
}

/// A text argument, where `-` stands for standard input.
pub fn text_or_stdin(argument: &str) -> Result<String> {
    if argument != "-" {
        return Ok(argument.to_owned());
    }
    let mut bytes = Vec::new();
    io::stdin().read_to_end(&mut bytes)?;
    text::decode(&bytes).context("cannot read standard input")
}

/// Asks at the terminal, and returns the line that the user types. `None` if the input has ended.
pub fn ask(question: &str) -> Result<Option<String>> {
    write!(io::stderr(), "{} ", text::printable(question))?;
    Ok(io::stdin()
        .lines()
        .next()
        .transpose()?
        .map(|line| line.trim().to_owned()))
}

pub fn is_yes(answer: &str) -> bool {
    ["y", "yes"].contains(&answer.to_lowercase().as_str())
}

/// A number with its noun, such as "1 doc" or "2 docs".
pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}
