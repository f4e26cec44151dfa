//! Sentences such as "Before editing code, read STYLE.md", which make another doc a rule.

use super::blocks::Block;
use super::passages::Reading;
use super::topics;
use super::wording::{self, Wording};
use crate::agent::tools::Action;
use crate::catalog::markup;

/// Each path as the doc spells it, with the actions that it is to be read before.
pub fn find(reading: &Reading) -> Vec<(String, Vec<Action>)> {
    let mut found = Vec::new();
    let blocks = reading
        .parts
        .iter()
        .flat_map(|part| part.blocks.iter().map(move |block| (part, block)));
    let may_name_a_doc = |block: &Block| {
        [".md", ".rst", ".adoc", ".txt"]
            .iter()
            .any(|it| block.prose.contains(it))
    };
    for (part, block) in blocks.filter(|(_, block)| may_name_a_doc(block)) {
        let lead = block.lead.map_or("", |lead| &part.blocks[lead].prose);
        for sentence in wording::sentences(&block.prose) {
            let words =
                sentence.split(|c: char| c.is_whitespace() || "`[]()<>*,;:@#\"".contains(c));
            let mut paths: Vec<&str> = words.map(|word| word.trim_end_matches('.')).collect();
            paths.retain(|path| {
                path.contains('.')
                    && markup::is_document(path.rsplit('/').next().unwrap_or_default())
            });
            if paths.is_empty() {
                continue;
            }
            let before = actions(&Wording::of(&format!(
                "{lead} {}",
                paths
                    .iter()
                    .fold(sentence.clone(), |rest, path| rest.replace(path, ""))
            )));
            found.extend(
                paths
                    .into_iter()
                    .filter(|_| !before.is_empty())
                    .map(|path| (path.to_owned(), before.clone())),
            );
        }
    }
    found
}

fn actions(words: &Wording) -> Vec<Action> {
    let is_order = words.has("read|follow|consult|see|review|check|refer")
        && !words.has("dont|do not|never|no need|update");
    let Some(clause) = words
        .clause_from("before|prior to|when|whenever", 6)
        .filter(|_| is_order)
    else {
        return Vec::new();
    };
    // "Before changing the parser" is about one part of the code, which we cannot tell.
    let changes_any_code = clause.has("edit*|writ*|chang*|modify*|making|touch*|start*|implement*")
        && clause.has("editing code|writing code|changing code|modifying code|reviewing code|write code|edit code|change code|any code|anything|any changes|any change|any file|any files|making changes|any work|starting work|code changes");
    let about = [
        (Action::Edit, changes_any_code),
        (
            Action::Test,
            clause.has("test|tests") && !clause.has("run*"),
        ),
        (Action::Dependency, clause.has("dependency|dependencies")),
        (Action::Branch, clause.has("branch|branches")),
        (Action::Commit, clause.has("commit|commits|committing")),
        (
            Action::Pr,
            (clause.has(topics::PULL_REQUEST) || clause.has("push|pushing"))
                && !clause.has("review*"),
        ),
        (Action::Review, clause.has("reviewing|review")),
    ];
    about
        .into_iter()
        .filter_map(|(action, is_about)| is_about.then_some(action))
        .collect()
}
