//! `ctxsup model`

use anyhow::Result;
use indicatif::{ProgressBar, ProgressStyle};

use super::output;
use crate::config::Config;
use crate::paths::Paths;
use crate::select;

#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    action: Action,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Download the model from Hugging Face, and print its folder
    ///
    /// The default is Xenova/all-MiniLM-L6-v2 (23 MB, Apache-2.0). HF_ENDPOINT, HF_TOKEN, HF_HOME,
    /// HF_HUB_CACHE and HF_HUB_OFFLINE are honoured. A model that is already there is checked, and
    /// downloaded again if it is damaged.
    Pull,
}

pub fn run(args: Args, paths: &Paths, config: &Config) -> Result<()> {
    match args.action {
        Action::Pull => pull(paths, config),
    }
}

fn pull(paths: &Paths, config: &Config) -> Result<()> {
    let style = ProgressStyle::with_template("{msg} {wide_bar} {bytes}/{total_bytes}")?;
    let bar = ProgressBar::no_length().with_style(style);
    let pulled = select::pull_model(paths, config, &mut |file, done, total| {
        bar.set_message(file.to_owned());
        bar.set_length(total.unwrap_or(done));
        bar.set_position(done);
    });
    bar.finish_and_clear();
    output::line(pulled?.to_string_lossy())?;
    if config.model.enabled {
        output::note(
            "The model is ready. A project's docs are embedded in the background, or now by \
             `ctxsup index`.",
        );
    } else {
        output::warn("the model is not used while `model.enabled` is false");
    }
    Ok(())
}
