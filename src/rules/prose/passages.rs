//! The pieces of prose that govern an action, cut down to what is worth its tokens.

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::blocks::{Block, Part};
use super::sources::Source;
use super::topics::{self, Topic};
use super::wording::{self, Wording};
use crate::agent::tools::Action;
use crate::catalog::{Body, Role};
use crate::store::SectionVersion;
use crate::text;

/// A longer example is left to whoever opens the doc.
const MAX_CODE_LINES: usize = 14;

/// Neighbouring paragraphs or items of one section that apply before the same actions.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Passage {
    /// An index into the docs that the rules were read from.
    pub doc: usize,
    pub before: Vec<Action>,
    pub heading: String,
    pub text: String,
    /// In the doc's body, in bytes.
    pub range: Range<usize>,
    pub lines: (usize, usize),
    /// The section around it. A model that holds that holds the passage.
    pub section: Option<SectionVersion>,
    pub is_whole_section: bool,
}

/// A doc that has been read.
pub struct Reading<'a> {
    pub source: Source<'a>,
    pub body: Body,
    pub parts: Vec<Part>,
}

/// A block that may be sent.
struct Find {
    doc: usize,
    part: usize,
    block: usize,
    range: Range<usize>,
    before: Vec<Action>,
    weight: i32,
}

/// How many bytes an action's rules may have, for the project and again for each package. A commit
/// and a pull request fit in one reply together.
fn max_bytes(action: Action) -> usize {
    match action {
        Action::Pr => 4300,
        Action::Commit | Action::Test | Action::Review => 3200,
        Action::Edit => 1800,
        Action::Branch | Action::Dependency => 800,
    }
}

/// `is_needless` says whether the model gets a doc's text in another way.
pub fn find(readings: &[Reading], is_needless: impl Fn(usize, &str) -> bool) -> Vec<Passage> {
    let mut finds = Vec::new();
    // Some docs are needless whatever their text, and they tend to be the longest.
    for (doc, reading) in readings
        .iter()
        .enumerate()
        .filter(|(doc, _)| !is_needless(*doc, ""))
    {
        for part in 0..reading.parts.len() {
            finds.extend(in_part(reading, doc, part));
        }
    }
    finds.sort_by_key(|find| -find.weight);
    let mut spent: HashMap<(Option<&String>, Action), usize> = HashMap::new();
    let mut seen = HashSet::new();
    finds.retain_mut(|find| {
        let reading = &readings[find.doc];
        let text = reading.body.text[find.range.clone()].trim();
        if is_needless(find.doc, text) || !seen.insert(text) {
            return false;
        }
        find.before.retain(|&action| {
            let spent = spent
                .entry((reading.source.doc.folder.as_ref(), action))
                .or_default();
            let fits = *spent + text.len() <= max_bytes(action);
            *spent += if fits { text.len() } else { 0 };
            fits
        });
        !find.before.is_empty()
    });
    finds.sort_by_key(|find| (find.doc, find.range.start));
    let belong_together = |one: &Find, next: &Find| {
        let is_whole = one.range.end
            == readings[one.doc].parts[one.part].blocks[one.block]
                .range
                .end;
        (one.doc, one.part, one.block + 1, &one.before)
            == (next.doc, next.part, next.block, &next.before)
            && is_whole
    };
    finds
        .chunk_by(belong_together)
        .map(|run| passage(&readings[run[0].doc], run))
        .collect()
}

fn in_part(reading: &Reading, doc: usize, part: usize) -> Vec<Find> {
    let Part { headings, blocks } = &reading.parts[part];
    let (topic, is_own_topic) = topic_of(&reading.source, &reading.parts[part]);
    let is_about_running = headings
        .last()
        .is_some_and(|it| Wording::of(it).has("run|running|execut*"));
    let mut finds: Vec<Find> = Vec::new();
    let mut of_leads: HashMap<usize, Vec<Action>> = HashMap::new();
    for (index, block) in blocks.iter().enumerate() {
        let (mut before, is_directive) = judge(block, &topic);
        let lead = block.lead.and_then(|lead| of_leads.get(&lead));
        if let Some(of_lead) =
            lead.filter(|it| !it.is_empty() && (topic == Topic::Open || before == [Action::Pr]))
        {
            before.clone_from(of_lead);
        }
        of_leads.insert(index, before.clone());
        let is_long = block.code_lines.len() > MAX_CODE_LINES;
        let end = if is_long {
            block.prose_end
        } else {
            block.range.end
        };
        let is_example_only =
            block.prose.is_empty() && (is_long || !is_own_topic || before == [Action::Pr]);
        let weight = 2 * i32::from(is_directive)
            + i32::from(block.is_list_item)
            + i32::from(is_own_topic)
            + i32::from(is_directive && matches!(reading.source.topic, Topic::Actions(_)))
            + i32::from(reading.source.doc.role == Role::Rule)
            - 2 * i32::from(is_about_running || is_long);
        // Prose that only describes is kept where a heading says that it is about the action.
        if !before.is_empty() && !is_example_only && weight > 0 {
            finds.push(Find {
                doc,
                part,
                block: index,
                range: block.range.start..end,
                before,
                weight,
            });
        }
    }
    finds
}

/// Many guides are one list of steps with no heading of its own.
pub(super) fn topic_of(source: &Source, part: &Part) -> (Topic, bool) {
    let ends_in_pull_request = |block: &Block| {
        let words = Wording::of(&block.prose);
        block.is_list_item
            && words.has(topics::PULL_REQUEST)
            && words.starts_with("open|send|submit|create|make|push|finally")
    };
    match source.topic_under(&part.headings) {
        (Topic::Open | Topic::Aside, _) if part.blocks.iter().any(ends_in_pull_request) => {
            (Topic::Workflow, true)
        }
        topic => topic,
    }
}

/// The actions that a block applies before, and whether it tells the reader what to do.
fn judge(block: &Block, topic: &Topic) -> (Vec<Action>, bool) {
    let (mut mentioned, mut ordered, mut is_directive) = (Vec::new(), Vec::new(), false);
    for sentence in wording::sentences(&block.prose) {
        let words = Wording::of(&sentence);
        mentioned.extend(topics::of_sentence(&words));
        if topics::is_directive(&words) {
            is_directive = true;
            ordered.extend(topics::of_sentence(&words));
        }
    }
    let is_for_others = Wording::of(&block.prose)
        .has("code of conduct|vulnerabilit*|discord|slack")
        && mentioned.is_empty();
    let mut before = match topic {
        Topic::Closed | Topic::Aside => Vec::new(),
        _ if is_for_others => Vec::new(),
        Topic::Open => ordered,
        Topic::Workflow if mentioned.is_empty() => vec![Action::Pr],
        Topic::Workflow => mentioned,
        Topic::Actions(actions) if *actions == [Action::Review] => actions.clone(),
        Topic::Actions(actions) => [&actions[..], &ordered].concat(),
    };
    before.sort_unstable();
    before.dedup();
    (before, is_directive)
}

fn passage(reading: &Reading, run: &[Find]) -> Passage {
    let (first, body) = (&run[0], &reading.body);
    let part = &reading.parts[first.part];
    let range = first.range.start..run[run.len() - 1].range.end;
    let text = body.text[range.clone()].trim_end();
    let first_line = body.first_line + body.text[..range.start].matches('\n').count();
    let around = body
        .sections
        .iter()
        .position(|it| it.range.start <= range.start && range.end <= it.range.end);
    let mut heading = part.headings.last().cloned().unwrap_or_default();
    // An item may mean little without the sentence that leads into its list.
    if let Some(lead) = part.blocks[first.block]
        .lead
        .and_then(|lead| wording::sentences(&part.blocks[lead].prose).pop())
    {
        heading = format!("{heading} > {}", lead.trim());
    }
    Passage {
        doc: first.doc,
        before: first.before.clone(),
        heading: text::one_line(&heading, 120),
        text: text.to_owned(),
        lines: (first_line, first_line + text.matches('\n').count()),
        section: around.and_then(|index| body.versions().swap_remove(index)),
        is_whole_section: run.len() == part.blocks.len()
            && part
                .blocks
                .last()
                .is_some_and(|last| last.range.end == range.end),
        range,
    }
}
