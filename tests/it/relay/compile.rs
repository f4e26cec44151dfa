//! Builds the fake Codex with rustc. It is not a Cargo binary, because `cargo install` would then
//! install it with the product.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

pub static FAKE_CODEX: LazyLock<PathBuf> = LazyLock::new(|| {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR"));
    std::fs::create_dir_all(folder).unwrap();
    // Another test process may be running an earlier build, so this one is built in a scratch
    // folder and then renamed into place.
    let (scratch, program) = (
        tempfile::tempdir_in(folder).unwrap(),
        folder.join("fake_codex"),
    );
    let mut rustc = Command::new(std::env::var_os("RUSTC").unwrap_or("rustc".into()));
    rustc
        .args(["--edition=2024", "-Dwarnings", "--out-dir"])
        .arg(scratch.path());
    assert!(
        rustc
            .arg(concat!(
                env!("CARGO_MANIFEST_DIR"),
                "/tests/it/relay/fake_codex.rs"
            ))
            .status()
            .unwrap()
            .success()
    );
    std::fs::rename(scratch.path().join("fake_codex"), &program).unwrap();
    program
});
