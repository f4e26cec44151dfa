//! The looks that the parts of `top` share.

use ratatui::style::{Color, Style};
use ratatui::text::Line;
use ratatui::widgets::{Block, Borders, Cell};

use crate::text;

#[derive(Clone, Copy)]
pub struct Palette {
    pub has_colour: bool,
}

impl Palette {
    /// A style in this colour, unless colour is switched off.
    pub fn tint(self, colour: Color) -> Style {
        if self.has_colour {
            Style::new().fg(colour)
        } else {
            Style::new()
        }
    }
}

pub fn titled(title: &str) -> Block<'static> {
    Block::new()
        .borders(Borders::TOP)
        .title(format!("─ {} ", single_line(title)))
}

pub fn single_line(words: &str) -> String {
    text::one_line(words, 300)
}

pub fn right_cell(words: String) -> Cell<'static> {
    Cell::from(Line::from(words).right_aligned())
}

/// A count of tokens in a few characters.
pub fn short_count(tokens: u32) -> String {
    match tokens {
        0..1000 => tokens.to_string(),
        1000..100_000 => format!("{:.1}k", f64::from(tokens) / 1e3),
        100_000..1_000_000 => format!("{}k", tokens / 1000),
        _ => format!("{:.1}M", f64::from(tokens) / 1e6),
    }
}
