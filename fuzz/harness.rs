//! libFuzzer's way into the parsers that `TARGET` names.
#![no_main]

use std::sync::LazyLock;

static TARGET: LazyLock<String> = LazyLock::new(|| std::env::var("TARGET").expect("TARGET is set"));

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| ctxsup::fuzz::feed(&TARGET, bytes));
