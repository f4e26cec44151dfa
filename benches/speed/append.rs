//! What appended instructions add to a launch.

use std::alloc::{GlobalAlloc, Layout, System};
use std::process::Command;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::Instant;

use ctxsup::append::{Source, detect, merge};

const RUNS: usize = 41;

/// It has a conflict with the base and a duplicate of it, so that both checks do all their work.
const APPEND: &str = "Focus on the security of the upload API. Do not add dependencies. Deploy the billing worker on \
                      Fridays. Report each finding with its file and line. Always sign the release archive.";

static HELD: AtomicUsize = AtomicUsize::new(0);
static PEAK: AtomicUsize = AtomicUsize::new(0);

/// An allocator that keeps the bytes in use in `HELD`, and their highest value in `PEAK`.
struct Counting;

#[global_allocator]
static ALLOCATOR: Counting = Counting;

// SAFETY: both calls are handed to the system's allocator unchanged.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        PEAK.fetch_max(
            HELD.fetch_add(layout.size(), Relaxed) + layout.size(),
            Relaxed,
        );
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        HELD.fetch_sub(layout.size(), Relaxed);
        unsafe { System.dealloc(pointer, layout) }
    }
}

/// 50 KB of base instructions with a rule on nearly every line. That is the costly case, since
/// rules take longer to check than prose or code blocks do.
fn base() -> String {
    let parts = [
        "billing", "search", "upload", "export", "audit", "mail", "login", "report", "invoice",
        "sync", "chat",
    ];
    let things = [
        "worker",
        "client",
        "schema",
        "handler",
        "queue",
        "cache",
        "dashboard",
        "fixture",
        "router",
        "index",
    ];
    let mut text = String::from("# Project\n\n- Always sign the release archive.\n");
    for name in things
        .iter()
        .flat_map(|thing| parts.map(|part| format!("{part} {thing}")))
        .cycle()
    {
        text += &format!(
            "\n## The {name}\n\nThe {name} lives in `src/{}/`, and its owners review every change to it.\n\n\
             - Never deploy the {name} on Fridays.\n- Run the tests of the {name} before committing.\n\
             - Prefer small functions over classes in the {name}.\n- Requests to the {name} time out after 30 seconds.\n",
            name.replace(' ', "_")
        );
        if text.len() >= 50_000 {
            break;
        }
    }
    text
}

pub fn run() {
    let base = [Source::new("CLAUDE.md", base())];
    let appends = [Source::new("command line", APPEND)];
    let before = HELD.load(Relaxed);
    PEAK.store(before, Relaxed);
    let merged = merge(&base, &appends);
    let conflicts = detect(&base, &appends);
    let heap = PEAK.load(Relaxed) - before;
    assert!(merged.duplicates.len() == 1 && !conflicts.is_empty());

    let home = tempfile::tempdir().unwrap();
    std::fs::write(home.path().join("CLAUDE.md"), &base[0].text).unwrap();
    let time = |flags: &[&str]| {
        let mut command = Command::new(env!("CARGO_BIN_EXE_ctxsup"));
        command
            .env_clear()
            .env("HOME", home.path())
            .current_dir(home.path());
        let start = Instant::now();
        assert!(
            command
                .args(["run", "claude", "--dry-run", "--json"])
                .args(flags)
                .output()
                .unwrap()
                .status
                .success()
        );
        start.elapsed()
    };
    let (plain, appended): (Vec<_>, Vec<_>) = (0..RUNS)
        .map(|_| (time(&[]), time(&["--append-system-prompt", APPEND])))
        .unzip();
    let [plain, appended] = [plain, appended].map(|mut times| {
        times.sort();
        times[RUNS / 2].as_secs_f64() * 1e3
    });
    println!("| Appends, against a 50 KB base | Measured |\n|---|---|");
    println!("| `run --dry-run` with no append (baseline), median | {plain:.1} ms |");
    println!(
        "| with a five-sentence append, merged and checked | {appended:.1} ms ({:+.1} ms) |",
        appended - plain
    );
    println!(
        "| peak heap of the merge and check, word list included | {} KB |\n",
        heap / 1000
    );
}
