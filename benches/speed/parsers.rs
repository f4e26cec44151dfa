//! Checks that each parser's time grows in step with its input. The inputs repeat an opening mark
//! that is never closed, since that is what makes a careless parser read the same text again.

use serde_json::json;

use crate::corpus::Corpus;
use crate::stage::Stage;
use crate::timing::{Run, interleave, median, time};

const SMALL_BYTES: usize = 20_000;
const FACTOR: usize = 10;
const ROUNDS: usize = 5;

/// How a text reaches its parser.
#[derive(Clone, Copy)]
enum Entrance {
    /// As a file of the project, which `select` reads.
    File(&'static str),
    /// As the `command` of a call of this Codex tool.
    Tool(&'static str),
    Prompt,
}

struct Parser {
    name: &'static str,
    entrance: Entrance,
    before: &'static str,
    /// Each of these is repeated to make one input.
    pieces: &'static [&'static str],
    after: &'static str,
}

const fn plain(name: &'static str, entrance: Entrance, pieces: &'static [&'static str]) -> Parser {
    Parser {
        name,
        entrance,
        before: "",
        pieces,
        after: "",
    }
}

const PARSERS: [Parser; 10] = [
    plain(
        "Markdown",
        Entrance::File("docs/a.md"),
        &["[a](", "`a ``", "# a\n", "<!--", "> - "],
    ),
    plain(
        "MDX",
        Entrance::File("docs/a.mdx"),
        &["<A ", "{a ", "import a\n"],
    ),
    plain(
        "reStructuredText",
        Entrance::File("docs/a.rst"),
        &[":doc:`a ", ".. note::\n ", "a\n=\n", "**a "],
    ),
    plain(
        "AsciiDoc",
        Entrance::File("docs/a.adoc"),
        &["xref:a[", "<<a ", "== a\n", "----\n"],
    ),
    Parser {
        name: "Frontmatter",
        entrance: Entrance::File("docs/a.md"),
        before: "---\nglobs: ",
        pieces: &["[a, ", "{a,", "\n  - a", "\n  a"],
        after: "\n---\nText",
    },
    plain(
        "Imports of CLAUDE.md",
        Entrance::File("CLAUDE.md"),
        &["*@a", "@a ", "`@a "],
    ),
    plain(
        "Shell commands",
        Entrance::Tool("Bash"),
        &[
            "cat a; ",
            "cd a && ",
            "$(",
            "cat <<a\n",
            "'a\" ",
            "a | ",
            "sh -c ",
        ],
    ),
    Parser {
        name: "Patches",
        entrance: Entrance::Tool("apply_patch"),
        before: "*** Begin Patch\n",
        pieces: &["*** Update File: a\n", "+a\n", "*** "],
        after: "\n*** End Patch",
    },
    plain(
        "Prompts",
        Entrance::Prompt,
        &["a/b.ts ", "a/", "```\n", "task 1 ", "語"],
    ),
    plain(
        "Skill files",
        Entrance::File(".claude/skills/a/SKILL.md"),
        &["---\n", "a: [", "# a\n"],
    ),
];

pub fn run(corpus: &Corpus) {
    println!("| Parser, its worst input | 20 KB | 200 KB | Ratio |\n|---|---|---|---|");
    for parser in &PARSERS {
        let times = parser.pieces.iter().map(|it| measure(corpus, parser, it));
        let [small, large] = times
            .max_by(|one, other| (one[1] / one[0]).total_cmp(&(other[1] / other[0])))
            .unwrap();
        println!(
            "| {} | {small:.1} ms | {large:.1} ms | {:.1}× |",
            parser.name,
            large / small
        );
    }
    println!();
}

/// The median times for a small input and for a large one.
fn measure(corpus: &Corpus, parser: &Parser, piece: &str) -> [f64; 2] {
    let stage = Stage::new(corpus, 1);
    stage.write("project/docs/rule.md", "---\nglobs: '*.ts'\n---\nA rule.");
    let at_size = |bytes: usize, round: usize| -> Run {
        // The length differs in each round, so that no cache can answer.
        let middle = piece.repeat(bytes / piece.len() + round);
        let text = format!("{}{middle}{}", parser.before, parser.after);
        feed(&stage, parser.entrance, &text)
    };
    let small = |round: usize| at_size(SMALL_BYTES, round);
    let large = |round: usize| at_size(SMALL_BYTES * FACTOR, round);
    interleave(ROUNDS, [&small, &large]).map(|runs| median(&runs))
}

fn feed(stage: &Stage, entrance: Entrance, text: &str) -> Run {
    match entrance {
        Entrance::File(path) => {
            stage.write(&format!("project/{path}"), text);
            let select = ["select", "--agent", "claude", "rename the billing worker"];
            time(&mut stage.ctxsup(&select), "")
        }
        Entrance::Tool(tool) => {
            let payload = json!({
                "hook_event_name": "PostToolUse",
                "session_id": "a",
                "cwd": stage.path("project"),
                "tool_name": tool,
                "tool_input": {"command": text},
            });
            time(&mut stage.ctxsup(&["hook", "codex"]), &payload.to_string())
        }
        Entrance::Prompt => stage.hook("UserPromptSubmit", "a", json!({"prompt": text})),
    }
}
