//! The projects that the hook is timed in.

use crate::corpus::Corpus;
use crate::stage::Stage;

const RESOURCES: usize = 500;
const PACKAGES: usize = 100;
const FOLDERS_PER_PACKAGE: usize = 98;
const FILES_PER_FOLDER: usize = 10;
const DOCS_PER_PACKAGE: usize = 17;
const RULES_PER_PACKAGE: usize = 3;

pub fn write_docs(stage: &Stage, corpus: &Corpus, count: usize) {
    for number in 0..count {
        let path = format!("project/docs/part-{}/page-{number}.md", number / 50);
        stage.write(&path, &corpus.doc(number));
    }
}

/// 100 docs, and a user's agents and commands that are described by words from the corpus.
pub fn write_resources(stage: &Stage, corpus: &Corpus) {
    write_docs(stage, corpus, 100);
    for number in 0..RESOURCES {
        let words: Vec<&str> = corpus
            .excerpt(number, 400)
            .split(|c: char| !c.is_alphabetic())
            .filter(|word| word.len() > 1)
            .collect();
        let name = format!("{}-{number}", words[..2].join("-"));
        let folder = ["agents", "commands"][number % 2];
        let (description, body) = (words.join(" "), corpus.doc(number));
        stage.write(
            &format!(".claude/{folder}/{name}.md"),
            &format!("---\nname: {name}\ndescription: {description}\n---\n{body}"),
        );
    }
}

/// 100,000 files, of which 2,000 are docs and 300 are rules with a glob.
pub fn write_monorepo(stage: &Stage, corpus: &Corpus) {
    for package in 0..PACKAGES {
        let root = format!("project/packages/p{package}");
        stage.write(&format!("{root}/package.json"), "{}");
        for folder in 0..FOLDERS_PER_PACKAGE {
            for file in 0..FILES_PER_FOLDER {
                stage.write(&format!("{root}/src/m{folder}/f{file}.ts"), "");
            }
        }
        for doc in 0..DOCS_PER_PACKAGE {
            let path = match doc {
                0..5 => format!("{root}/src/m{doc}/README.md"),
                _ => format!("{root}/docs/page-{doc}.md"),
            };
            stage.write(&path, &corpus.doc(package * DOCS_PER_PACKAGE + doc));
        }
        for rule in 0..RULES_PER_PACKAGE {
            let number = package * RULES_PER_PACKAGE + rule;
            let text = format!(
                "---\nglobs: **/*.kind{number}.ts\n---\n# Kind {number}\n\nRule {number}.\n"
            );
            let owner = if rule == 0 { "project" } else { &root };
            stage.write(&format!("{owner}/.cursor/rules/kind-{number}.mdc"), &text);
        }
    }
}

/// 100 docs, and a rule and a step for commits.
pub fn write_rules(stage: &Stage, corpus: &Corpus) {
    write_docs(stage, corpus, 100);
    let rules = "# Contributing\n\n## Commits\n\nSign off. Run `cargo fmt` before every commit.\n";
    stage.write("project/CONTRIBUTING.md", rules);
}
