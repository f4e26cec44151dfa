//! `ctxsup choose`, which ctxsup runs for itself to ask the selector in the background.

use anyhow::Result;

pub fn run() -> Result<()> {
    Ok(())
}
