//! Each parser of ours behind one entry point, for `fuzz/run`. A panic is a finding.

use std::ffi::OsString;
use std::path::Path;

use crate::agent::codex::screen as codex_screen;
use crate::agent::tools::{patch, shell};
use crate::agent::transcript::Trace;
use crate::agent::{Agent, screen};
use crate::append::{self, Source};
use crate::catalog::markup::Format;
use crate::catalog::resources::definition;
use crate::catalog::{Body, Role};
use crate::catalog::{Scope, frontmatter, index, outline, sections};
use crate::llm::answer;
use crate::rank::prompt;
use crate::relay::keys;
use crate::rules::DocGlobs;
use crate::rules::prose::{blocks, passages, read_first, required, sources};
use crate::rules::{asked::Asked, named_paths, tasks::Tasks, typed::Typed};
use crate::text;

/// Gives `bytes` to the parsers of `target`.
pub fn feed(target: &str, bytes: &[u8]) {
    let lossy = String::from_utf8_lossy(bytes);
    match target {
        "markdown" => text::decode(bytes).iter().for_each(|text| markdown(text)),
        "index" => drop(index::IndexFile::parse(&lossy)),
        "prompt" => words(&lossy),
        "append" => instructions(&lossy),
        "agent" => Agent::ALL
            .into_iter()
            .for_each(|agent| vendor(agent, bytes)),
        "terminal" => terminal(bytes),
        "tools" => tools(&lossy),
        "rules" => rules(&lossy),
        _ => panic!("no target is called {target}"),
    }
}

fn markdown(text: &str) {
    let (_, body) = frontmatter::split(text);
    for format in [Format::Markdown, Format::Mdx, Format::Rst, Format::AsciiDoc] {
        let joined: String = sections::cut(body, format)
            .into_iter()
            .map(|section| &body[section.range])
            .collect();
        assert_eq!(joined, body, "the sections cover the text");
        drop(outline::parse(text, format));
    }
    let path = "web/.cursor/rules/a.mdc";
    let rule =
        outline::parse(text, Format::Markdown).doc(path.into(), path.into(), Scope::Project, path);
    let globs = DocGlobs::new(&[rule]);
    assert!(globs.docs_for("web/src/a.ts").count() <= 1);
    assert!(globs.docs_for_name("a.ts").count() <= 1);
    drop((
        definition::parse_markdown(text),
        definition::parse_toml(text),
    ));
    drop(Agent::ALL.map(|agent| (agent.spec().instructions.imports)(text)));
}

fn tools(script: &str) {
    drop((shell::files(script), patch::files(script)));
    for ran in shell::commands(script) {
        drop((ran.act(), Typed::core_of(&ran.words)));
    }
}

fn rules(text: &str) {
    let path = "CONTRIBUTING.md";
    let mut doc =
        outline::parse(text, Format::Markdown).doc(path.into(), path.into(), Scope::Project, path);
    doc.role = Role::Rule;
    drop((
        Asked::in_prompt(text),
        Tasks::of_recipes(text),
        named_paths::missing(Path::new("/"), &doc, text),
    ));
    for format in [Format::Markdown, Format::Rst, Format::AsciiDoc] {
        let Some(source) = sources::Source::of(&doc) else {
            return;
        };
        let body = Body {
            hash: 0,
            text: text.to_owned(),
            first_line: 1,
            sections: sections::cut(text, format),
        };
        let parts = blocks::parts(&body.text, format);
        let readings = [passages::Reading {
            source,
            body,
            parts,
        }];
        for passage in passages::find(&readings, |_, _| false) {
            assert!(
                text.contains(&passage.text),
                "a passage is the doc's own words"
            );
        }
        drop((required::find(&readings[0]), read_first::find(&readings[0])));
    }
}

fn words(text: &str) {
    drop((
        prompt::Prompt::parse(text, &["earlier".into()]),
        answer::chosen_paths(text, &["a.md".into()]),
    ));
}

fn instructions(text: &str) {
    let (base, added) = text.split_once('\0').unwrap_or((text, text));
    let (base, added) = ([Source::new("base", base)], [Source::new("added", added)]);
    drop((append::merge(&base, &added), append::detect(&base, &added)));
}

fn vendor(agent: Agent, bytes: &[u8]) {
    drop(agent.parse_payload(bytes));
    let mut trace = Trace::default();
    for (at, row) in (0..).zip(bytes.split(|&byte| byte == b'\n')) {
        drop((agent.spec().transcript.apply_row)(&mut trace, row, at));
    }
    let args: Vec<OsString> = String::from_utf8_lossy(bytes)
        .split('\0')
        .map(OsString::from)
        .collect();
    assert!(
        agent
            .lasting_options(&args)
            .iter()
            .all(|kept| args.contains(kept))
    );
    drop(agent.named_conversation(&args));
}

fn terminal(bytes: &[u8]) {
    let pieces = keys::scan(bytes.split_inclusive(|&byte| byte % 16 == 11));
    assert_eq!(
        pieces
            .into_iter()
            .flat_map(|(_, piece)| piece)
            .copied()
            .collect::<Vec<_>>(),
        bytes
    );
    let drawn = codex_screen::draw(bytes);
    let _ = Agent::ALL.map(|agent| agent.look(drawn.screen()));
    let _ = screen::is_bare_prompt(drawn.screen());
    drop(codex_screen::expand(
        &String::from_utf8_lossy(bytes),
        |length| (length % 2 == 0).then_some("paste"),
    ));
}
