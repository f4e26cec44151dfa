//! `ctxsup completions`

use std::io::{self, Write};

use anyhow::Result;
use clap_complete::Shell;

#[derive(clap::Args)]
pub struct Args {
    /// The shell to complete in
    shell: Shell,
}

pub fn run(args: Args, command: clap::Command) -> Result<()> {
    Ok(io::stdout().write_all(&script(args.shell, command))?)
}

// The script is generated into a buffer, because the generator panics on a closed pipe.
pub fn script(shell: Shell, mut command: clap::Command) -> Vec<u8> {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut command, "ctxsup", &mut script);
    script
}
