//! How the time and the memory of `ctxsup learn` grow with the conversations that it reads.

use std::path::Path;

use serde_json::json;

use crate::corpus::Corpus;
use crate::stage::Stage;
use crate::timing::{percentile, time};

const TURNS: usize = 10;

pub fn measure(binary: &Path, corpus: &Corpus) {
    let [few, many] = [100, 1000].map(|conversations| read(binary, corpus, conversations));
    println!(
        "\n`learn` reads 1,000 conversations of 170 KB in {:.1} times the time and {:.1} times the memory of 100.",
        many.0 / few.0,
        many.1 / few.1
    );
}

/// The milliseconds and the kilobytes up to its question, which is answered with no.
fn read(binary: &Path, corpus: &Corpus, conversations: usize) -> (f64, f64) {
    let stage = Stage::new(binary);
    stage.write("project/README.md", "");
    stage.commit();
    let project = stage.path("project").canonicalize().unwrap();
    let folder = project
        .to_string_lossy()
        .replace(|c: char| !c.is_ascii_alphanumeric(), "-");
    for number in 0..conversations {
        let mut rows = String::new();
        for turn in number * TURNS..(number + 1) * TURNS {
            let result = json!([{"type": "tool_result", "content": corpus.doc(turn).repeat(4)}]);
            for content in [json!(corpus.prompt(turn)), result] {
                rows += &format!(
                    "{}\n",
                    json!({"type": "user", "cwd": project, "message": {"content": content}})
                );
            }
        }
        stage.write(&format!(".claude/projects/{folder}/{number}.jsonl"), &rows);
    }
    let script = r#"/usr/bin/time -q -f %M -o "$HOME/peak" "$0" learn 2>&1 | grep 'To be sent'"#;
    let runs = [(); 5].map(|()| time(stage.command("sh").args(["-c", script]).arg(binary), "n\n"));
    let peak = std::fs::read_to_string(stage.path("peak")).unwrap();
    (percentile(&runs, 50), peak.trim().parse().unwrap())
}
