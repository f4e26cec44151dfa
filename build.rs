//! Link options that make the binary start sooner, since an agent starts it for every hook.
//!
//! Each depends on the linker and the C library, so it is used only if a trial program that is
//! linked with it runs here. A build for another target cannot try that, and uses none.

use std::env;
use std::path::{Path, PathBuf};
use std::process::Command;

const LINK_OPTIONS: [&str; 2] = [
    // Links at a fixed address. The loader would otherwise rewrite a megabyte of pointers in tables
    // that a hook never reads, which is a quarter of its time. The stack, the heap and the C library
    // still get random addresses.
    "-no-pie",
    // Links the unwinder in, so that the loader need not open libgcc_s.
    "-Wl,--push-state,--whole-archive,-lgcc_eh,--pop-state",
];

/// It unwinds, because the hook relies on catching panics.
const TRIAL_PROGRAM: &str = "fn main() { std::panic::catch_unwind(|| panic!()).unwrap_err(); }";

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    let variable = |name: &str| env::var(name).unwrap_or_default();
    let target = variable("TARGET");
    let is_native_linux = target.ends_with("-linux-gnu") && target == variable("HOST");
    if !is_native_linux {
        return;
    }
    let folder = PathBuf::from(variable("OUT_DIR"));
    for option in LINK_OPTIONS {
        if trial_runs(&folder, option).unwrap_or(false) {
            println!("cargo::rustc-link-arg-bins={option}");
        }
    }
}

/// Builds the trial program as Cargo will build ours, but with `link_option`, and runs it.
fn trial_runs(folder: &Path, link_option: &str) -> std::io::Result<bool> {
    let (source, program) = (folder.join("trial.rs"), folder.join("trial"));
    std::fs::write(&source, TRIAL_PROGRAM)?;

    let mut rustc = Command::new(env::var_os("RUSTC").unwrap_or("rustc".into()));
    rustc.arg(&source).arg("-o").arg(&program);
    rustc.arg(format!("-Clink-arg={link_option}"));
    if let Ok(linker) = env::var("RUSTC_LINKER") {
        rustc.arg(format!("-Clinker={linker}"));
    }
    let flags = env::var("CARGO_ENCODED_RUSTFLAGS").unwrap_or_default();
    rustc.args(flags.split('\x1f').filter(|flag| !flag.is_empty()));

    let is_built = rustc.output()?.status.success();
    Ok(is_built && Command::new(&program).output()?.status.success())
}
