//! The parts that the tables of prompts and of conversations share.

use anyhow::Result;
use serde_json::Value;

use crate::cli::output;
use crate::text;

const MAX_PROMPT_WIDTH: usize = 50;

/// A row for each doc that was missed or wrongly sent.
#[derive(Default)]
pub struct Faults(Vec<Vec<String>>);

impl Faults {
    pub fn missed(&mut self, id: &Value, prompt: &str, path: &str, pointed_to: bool) {
        let fault = if pointed_to {
            "only pointed to"
        } else {
            "missed"
        };
        self.push(id, fault, path, prompt);
    }

    pub fn wrong(&mut self, id: &Value, prompt: &str, path: &str) {
        self.push(id, "wrong", path, prompt);
    }

    fn push(&mut self, id: &Value, fault: &str, path: &str, prompt: &str) {
        let id = id.as_str().map_or_else(|| id.to_string(), str::to_owned);
        let prompt = text::one_line(prompt, MAX_PROMPT_WIDTH);
        self.0.push(vec![id, fault.into(), path.into(), prompt]);
    }

    pub fn print(&self) -> Result<()> {
        if self.0.is_empty() {
            return Ok(());
        }
        output::table(&self.0)?;
        output::line("")
    }
}

pub fn ratio_cell(ratio: Option<f64>) -> String {
    ratio.map_or("-".into(), |ratio| format!("{ratio:.3}"))
}
