//! Printing. Results go to stdout and everything else to stderr, without anything a terminal would act on.

use std::io::{self, Read, Write};

use anyhow::{Context, Result};
use serde::Serialize;

use crate::text;

/// Prints a result and a line end. A closed pipe comes back as an error that `main` takes for success.
pub fn line(text: impl AsRef<str>) -> Result<()> {
    Ok(writeln!(
        io::stdout(),
        "{}",
        text::printable(text.as_ref())
    )?)
}

pub fn json(value: &impl Serialize) -> Result<()> {
    Ok(writeln!(
        io::stdout(),
        "{}",
        serde_json::to_string_pretty(value)?
    )?)
}

pub fn note(message: impl AsRef<str>) {
    let _ = writeln!(io::stderr(), "{}", text::printable(message.as_ref()));
}

pub fn warn(message: impl AsRef<str>) {
    note(format!("warning: {}", message.as_ref()));
}

/// Prints rows in columns as wide as their widest cell.
pub fn table(rows: &[Vec<String>]) -> Result<()> {
    use unicode_width::UnicodeWidthStr;
    let rows: Vec<Vec<String>> = rows
        .iter()
        .map(|row| {
            row.iter()
                .map(|cell| text::one_line(cell, usize::MAX))
                .collect()
        })
        .collect();
    let width = |column: usize| {
        rows.iter()
            .filter_map(|row| row.get(column))
            .map(|cell| cell.width())
            .max()
    };
    let widths: Vec<usize> = (0..).map_while(width).collect();
    for row in &rows {
        let cells = row
            .iter()
            .zip(&widths)
            .map(|(cell, width)| format!("{cell}{}", " ".repeat(width - cell.width())));
        line(cells.collect::<Vec<_>>().join("  ").trim_end())?;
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
