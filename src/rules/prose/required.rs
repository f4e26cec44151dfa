//! The commands that prose requires before a commit or a pull request. A needless hold costs the
//! user more trust than a missed one, so whatever is optional, conditional or unclear is left out.

use super::blocks::{Block, Part};
use super::passages::{self, Reading};
use super::topics::{self, Topic};
use super::wording::{self, Wording};
use crate::agent::tools::Action;

const CONDITIONS: &str = "if|when|whenever|unless|optional*|may|can|could|might|consider|ideally|e g|for example|example|such as|only|once|first time|as needed|where|alternatively|instead|tip|automatically|will|after changing|after modifying|after adding|after editing|after updating";
const NEGATIONS: &str = "dont|do not|never|no need|not necessary|not required|avoid|skip";
const VARIANTS: &str = "or|optional*|if|only|specific|single|watch|coverage|alternativ*|instead|example|verbose|faster|individual*|docs|documentation";
const ORDERS: &str = "run|running|ran|execute|pass|passes|passing|passed|succeed*|ensure|make sure|format|lint|check|verify|completes";

/// A command as a doc gives it.
pub struct Required {
    pub command: String,
    /// Commands that the doc offers in its place.
    pub alternatives: Vec<String>,
    pub before: Action,
    pub line: usize,
    /// If there are any, it is required only for changes to files with these extensions.
    pub extensions: Vec<String>,
    /// The folder that the doc has its reader go to first.
    pub folder: Option<String>,
}

pub fn find(reading: &Reading) -> Vec<Required> {
    let mut found = Vec::new();
    let has_code = |block: &Block| block.prose.contains('`') || !block.code_lines.is_empty();
    for part in reading
        .parts
        .iter()
        .filter(|part| part.blocks.iter().any(has_code))
    {
        let (topic, _) = passages::topic_of(&reading.source, part);
        if topic == Topic::Closed {
            continue;
        }
        let headings: Vec<Wording> = part.headings.iter().map(|it| Wording::of(it)).collect();
        let is_conditional = headings
            .iter()
            .any(|it| it.has("optional|if|when|hook|hooks|install*|setup"));
        let of_heading = headings
            .iter()
            .rev()
            .take(2)
            .find_map(timing_of_heading)
            .filter(|_| !is_conditional);
        for (index, block) in part
            .blocks
            .iter()
            .enumerate()
            .filter(|(_, block)| has_code(block))
        {
            let lead = block
                .lead
                .and_then(|lead| wording::sentences(&part.blocks[lead].prose).pop());
            let implied = match lead.map(|lead| Wording::of(&lead)) {
                Some(lead) if is_excused(&lead) => None,
                lead => lead
                    .and_then(|it| timing(&it))
                    .or(of_heading)
                    .or_else(|| timing_in_workflow(&topic, part, index)),
            };
            let text = &reading.body.text;
            for mut required in in_block(block, implied, of_heading.is_some()) {
                let offset = text[block.range.clone()]
                    .find(&required.command)
                    .unwrap_or(0);
                required.line = reading.body.first_line
                    + text[..block.range.start + offset].matches('\n').count();
                found.push(required);
            }
        }
    }
    found
}

/// When a sentence says that something is to be done.
fn timing(words: &Wording) -> Option<Action> {
    if words.has("after every change|after each change|after any change|after making changes|after making any changes|after code changes|after any code|after making code|for every commit|on every commit|커밋 전|コミット前|提交前|提交之前") {
        return Some(Action::Commit);
    }
    let clause = words.clause_from("before|prior to", 7)?;
    if clause.has("release*|publish*|deploy*|start*|begin*") {
        None
    } else if clause.has(
        "commit|commits|committing|commiting|checking in|finish*|done|complete|completing|handing",
    ) {
        Some(Action::Commit)
    } else {
        (clause.has(topics::PULL_REQUEST)
            || clause.has("push*|submit*|submission|sending|merg*|review|contributing|patch"))
        .then_some(Action::Pr)
    }
}

fn timing_of_heading(words: &Wording) -> Option<Action> {
    // Alone, the word is as often the name of the tool, whose set-up follows.
    let is_checklist = words.has("check*|steps|requirements|validation");
    timing(words)
        .or((is_checklist && words.has("commit")).then_some(Action::Commit))
        .or(
            (is_checklist && (words.has(topics::PULL_REQUEST) || words.has("push|submission")))
                .then_some(Action::Pr),
        )
}

/// In a list of steps, a check is due before the commit or the pull request that follows it.
fn timing_in_workflow(topic: &Topic, part: &Part, index: usize) -> Option<Action> {
    if *topic != Topic::Workflow {
        return None;
    }
    let commits_later = part.blocks[index + 1..]
        .iter()
        .any(|later| later.is_list_item && Wording::of(&later.prose).starts_with("commit"));
    let words = Wording::of(&part.blocks[index].prose);
    // An item that starts with a command and a colon only says what the command is for.
    let prose = &part.blocks[index].prose;
    let is_glossary = prose
        .split('`')
        .next()
        .is_some_and(|start| start.trim().len() <= 1)
        && (prose.contains("`:") || prose.contains("` - "));
    ((part.blocks[index].is_list_item && !is_glossary)
        || words.has("must|make sure|ensure|please run"))
    .then_some(if commits_later {
        Action::Commit
    } else {
        Action::Pr
    })
}

fn is_excused(words: &Wording) -> bool {
    let words = words.without("will fail if you skip|will fail|will be rejected|will enforce|if any|make sure you can|when you are done|when done|when youre done|when finished|once done|if you wish to|if you want to|if you would like to|if youd like to|when contributing|when submitting|when you submit|when opening");
    let is_for_some_changes =
        words.starts_with("for") && words.has("changes") && extensions(&words).is_empty();
    words.has(CONDITIONS)
        || is_for_some_changes
        || (words.has(NEGATIONS) && !words.has("without|forget|until"))
}

/// `implied` is the timing that the block has from its place.
fn in_block(block: &Block, implied: Option<Action>, is_under_timed_heading: bool) -> Vec<Required> {
    let mut found: Vec<Required> = Vec::new();
    // Code without a word before it is required only where a heading says so.
    let mut of_code = implied
        .filter(|_| is_under_timed_heading)
        .map(|before| (before, Vec::new()));
    let (mut said, mut is_in_condition) = (None, false);
    for sentence in wording::sentences(&block.prose) {
        let pieces: Vec<&str> = sentence.split('`').collect();
        let words = Wording::of(
            &pieces
                .iter()
                .step_by(2)
                .copied()
                .collect::<Vec<_>>()
                .join(" "),
        );
        said = timing(&words).or(said);
        // The items below a condition are under it too.
        is_in_condition |=
            is_excused(&words) && sentence.trim_end_matches([' ', '*']).ends_with(':');
        let is_order = words.has(ORDERS)
            || timing(&words).is_some()
            || (is_under_timed_heading && block.is_list_item)
            || block.lead.is_some() && words.word_count() <= 6;
        let explains_failure =
            words.has("failure*|fails|fix them|errors") && sentence.contains('→');
        let is_required = !is_in_condition && !is_excused(&words) && !explains_failure;
        let before = said
            .or(implied)
            .or(words.has("must pass|must be clean").then_some(Action::Pr));
        let before = before
            .or((words.starts_with("commit") && words.has("first")).then_some(Action::Commit))
            .filter(|_| is_required);
        of_code = before
            .filter(|_| is_order || is_under_timed_heading)
            .map(|before| (before, extensions(&words)));
        let Some(before) = before.filter(|_| is_order) else {
            continue;
        };
        let first_of_sentence = found.len();
        for (position, command) in pieces.iter().enumerate().skip(1).step_by(2) {
            let is_alternative =
                Wording::of(pieces[position - 1]).has("or") && found.len() > first_of_sentence;
            let says_how = found.len() > first_of_sentence
                && ["(run ", "→ run "]
                    .iter()
                    .any(|it| pieces[position - 1].ends_with(it));
            // Brackets with words of their own only tell more, as in "(the logic is in `x.js`)".
            let aside = pieces[position - 1]
                .rsplit_once('(')
                .map(|(_, words)| words)
                .filter(|it| !it.contains(')'));
            match found.last_mut() {
                _ if aside
                    .map(Wording::of)
                    .is_some_and(|it| it.word_count() > 0 && !it.has("run|with|via|using|or")) => {}
                // "Code must pass `gofmt` (run `make fmt`)" names one step twice.
                Some(last) if says_how && !last.command.contains(' ') => {
                    let tool = std::mem::replace(&mut last.command, (*command).to_owned());
                    last.alternatives.push(tool);
                }
                Some(last) if is_alternative => last.alternatives.push((*command).to_owned()),
                _ => found.extend(chain(command, before, &extensions(&words), &mut None)),
            }
        }
    }
    found.extend(in_code(&block.code_lines, of_code));
    found
}

fn in_code(lines: &[String], of_block: Option<(Action, Vec<String>)>) -> Vec<Required> {
    let has_prompts = lines.iter().any(|line| line.starts_with("$ "));
    let (mut found, mut comment, mut folder) = (Vec::new(), String::new(), None);
    for line in lines
        .iter()
        .filter(|line| !line.starts_with("```") && !line.starts_with(".. "))
    {
        if line.starts_with('#') {
            comment.clone_from(line);
        } else if !has_prompts || line.starts_with("$ ") {
            let (command, remark) = line.split_once(" #").unwrap_or((line, ""));
            let words = Wording::of(&format!("{} {remark}", std::mem::take(&mut comment)));
            let due = timing(&words)
                .map(|before| (before, Vec::new()))
                .or_else(|| of_block.clone());
            if let Some((before, extensions)) =
                due.filter(|_| !words.has(VARIANTS) && !words.has(NEGATIONS))
            {
                found.extend(chain(command, before, &extensions, &mut folder));
            }
        }
    }
    found
}

/// Each command of `a && b` is a step of its own. A `cd` among them changes `folder`.
fn chain(
    commands: &str,
    before: Action,
    extensions: &[String],
    folder: &mut Option<String>,
) -> Vec<Required> {
    let mut found = Vec::new();
    for command in commands.trim_start_matches("$ ").split("&&").map(str::trim) {
        match command.strip_prefix("cd ") {
            Some(target) => {
                *folder = Some(
                    target
                        .trim_start_matches("./")
                        .trim_end_matches('/')
                        .to_owned(),
                )
            }
            None => found.push(Required {
                command: command.to_owned(),
                alternatives: Vec::new(),
                before,
                line: 0,
                extensions: extensions.to_vec(),
                folder: folder.clone(),
            }),
        }
    }
    found
}

/// The files that are meant by, say, "before committing Ruby changes".
fn extensions(words: &Wording) -> Vec<String> {
    const LANGUAGES: [(&str, &str); 9] = [
        ("ruby", "rb rake gemspec"),
        ("python", "py pyi"),
        (
            "javascript|js|typescript|ts|frontend",
            "js jsx mjs cjs ts tsx vue svelte",
        ),
        ("rust", "rs"),
        ("golang|go code|go files|go changes", "go"),
        ("java|kotlin", "java kt kts"),
        ("php", "php"),
        ("swift", "swift"),
        ("shell script*|bash", "sh bash"),
    ];
    let named = LANGUAGES
        .iter()
        .filter(|(names, _)| words.has(names) && words.has("change*|code|files|test*"));
    named
        .flat_map(|(_, extensions)| extensions.split(' '))
        .map(str::to_owned)
        .collect()
}
