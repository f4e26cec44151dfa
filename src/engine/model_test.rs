//! The ledger against a simple model of a conversation, over random events; and the repeat window,
//! on a made-up clock.

use std::collections::BTreeMap;
use std::io::Write;
use std::time::{Duration, Instant};

use proptest::prelude::*;
use serde_json::json;

use super::*;
use crate::agent::{
    Agent, Briefing, ContextId, Event, EventKind, Route, StartReason, ToolCalls, TouchedFile,
};
use crate::config::Config;
use crate::place::Place;
use crate::project::Project;
use crate::store::{ItemKind, Session, Store};

const TOPICS: [&str; 3] = ["database migrations", "release notes", "icon colours"];

struct Rig {
    _dir: tempfile::TempDir,
    place: Place,
    engine: Engine,
    project: Project,
    conversation: u32,
    subagent: Option<String>,
    turn: u32,
    now: i64,
}

impl Rig {
    fn new(agent: Agent, supervised: bool) -> Self {
        let (dir, place) = Place::scratch();
        (0..TOPICS.len()).for_each(|doc| write_doc(&place, doc, 0));
        let session = Session::new(agent.name(), "s".into(), &place.cwd);
        let owner = if supervised {
            Owner::Supervisor(Box::new(session))
        } else {
            Owner::Lone(None)
        };
        let store = Store::open(&place.env.database(), Duration::from_secs(5)).unwrap();
        let engine = Engine::new(&place, agent, store, owner, Route::Hook);
        let mut config = Config::default();
        config.injection.map_tokens = 0;
        let project = Project::new(&place, config, agent, None);
        project.library(None).unwrap();
        Self {
            _dir: dir,
            place,
            engine,
            project,
            conversation: 0,
            subagent: None,
            turn: 0,
            now: 1_000_000,
        }
    }

    fn transcript(&self) -> std::path::PathBuf {
        self.place
            .env
            .home
            .join(format!("{}.jsonl", self.conversation))
    }

    fn transcribe(&self, row: serde_json::Value) {
        writeln!(
            std::fs::File::options()
                .append(true)
                .create(true)
                .open(self.transcript())
                .unwrap(),
            "{row}"
        )
        .unwrap();
    }

    fn event(&mut self, kind: EventKind) -> Option<Delivery> {
        self.turn += u32::from(matches!(kind, EventKind::Prompt(_)));
        let (conversation, turn) = (self.conversation.to_string(), self.turn.to_string());
        let event = Event {
            context: ContextId {
                conversation,
                subagent: self.subagent.clone(),
            },
            turn,
            transcript: self.subagent.is_none().then(|| self.transcript()),
            cwd: None,
            kind,
        };
        let timing = Timing {
            now: self.now,
            deadline: Instant::now() + Duration::from_secs(600),
        };
        let outcome = self.engine.handle(&event, &mut self.project, timing, None);
        outcome.unwrap().delivery
    }

    /// Asks about a doc, and returns the delivery if that doc is in it.
    fn ask(&mut self, doc: usize) -> Option<Delivery> {
        let task = format!("update the {}", TOPICS[doc]);
        let delivery = self.event(match self.subagent {
            Some(_) => EventKind::Briefing(Briefing {
                task,
                ..Briefing::default()
            }),
            None => EventKind::Prompt(task),
        })?;
        let docs = delivery
            .items
            .iter()
            .filter(|item| item.kind == ItemKind::Doc);
        assert_eq!(
            docs.map(|item| item.path.clone()).collect::<Vec<_>>(),
            [path(doc)]
        );
        Some(delivery)
    }

    fn ask_and_confirm(&mut self, doc: usize) -> Option<Delivery> {
        self.ask(doc)
            .inspect(|delivery| self.engine.confirm(delivery).unwrap())
    }

    /// Reports a tool call that touched `file`, and confirms what it was given.
    fn touch(&mut self, file: &str, is_shown_whole: bool) -> Option<Delivery> {
        let path = self.place.root.join(file);
        let text = is_shown_whole.then(|| std::fs::read_to_string(&path).unwrap());
        let files = vec![TouchedFile {
            path,
            is_written: false,
            shown_whole: text.map(crate::text::hash),
        }];
        let calls = ToolCalls {
            files,
            ..ToolCalls::default()
        };
        self.event(EventKind::Tools(calls))
            .inspect(|delivery| self.engine.confirm(delivery).unwrap())
    }

    fn context_paths(&mut self) -> Vec<String> {
        let session = self
            .engine
            .store
            .read(|tx| tx.find(&self.conversation.to_string()));
        session
            .map(|session| session.context_paths)
            .unwrap_or_default()
    }
}

fn path(doc: usize) -> String {
    format!("docs/{}.md", TOPICS[doc].replace(' ', "-"))
}

fn write_doc(place: &Place, doc: usize, version: u32) {
    let text = format!(
        "---\ndescription: About {0}\npaths: [\"src/{doc}/**\"]\n---\n# {0}\n\nThe rule for {0} is number {version}.\n",
        TOPICS[doc]
    );
    crate::files::write_private(&place.root.join(path(doc)), text.as_bytes()).unwrap();
}

#[derive(Clone, Debug)]
enum Step {
    Ask(usize),
    /// Another hook blocks the prompt after ours has answered.
    Blocked(usize),
    /// The hook dies between its claim and its reply.
    Killed(usize),
    /// In a turn of its own, the agent makes two parallel calls on files that the doc applies to.
    Touch(usize),
    /// In a turn of its own, the agent reads the doc.
    Open(usize),
    /// One of two subagents touches a file that the doc applies to.
    SubagentTouches(usize, usize),
    Edit(usize),
    Rewind(usize),
    Compact,
    Clear,
    Fork,
    Resume,
}

fn step() -> impl Strategy<Value = Step> {
    let doc = || 0..TOPICS.len();
    prop_oneof![
        8 => doc().prop_map(Step::Ask),
        1 => doc().prop_map(Step::Blocked),
        1 => doc().prop_map(Step::Killed),
        4 => doc().prop_map(Step::Touch),
        2 => doc().prop_map(Step::Open),
        2 => (0..2usize, doc()).prop_map(|(subagent, doc)| Step::SubagentTouches(subagent, doc)),
        2 => doc().prop_map(Step::Edit),
        2 => (1..4usize).prop_map(Step::Rewind),
        3 => prop::sample::select(vec![Step::Compact, Step::Clear, Step::Fork, Step::Resume]),
    ]
}

/// What the model sees: for each turn its last row, and the doc and version that came with it.
#[derive(Default)]
struct Model {
    turns: Vec<(String, Option<(usize, u32)>)>,
    rows: u32,
    /// The last rows of the turns in which the agent read a doc by itself.
    opened: Vec<String>,
}

impl Model {
    fn latest(&self) -> BTreeMap<usize, u32> {
        self.turns.iter().filter_map(|turn| turn.1).collect()
    }

    /// Adds a turn, and writes it as Claude would.
    fn add(&mut self, rig: &Rig, sent: Option<(&Delivery, usize, u32)>) {
        self.begin(rig);
        self.end(
            rig,
            sent.map(|sent| sent.0),
            sent.map(|(_, doc, version)| (doc, version)),
        );
    }

    fn begin(&mut self, rig: &Rig) {
        self.rows += 1;
        let prompt = format!("prompt-{}", self.rows);
        rig.transcribe(json!({"type": "user", "uuid": prompt, "parentUuid": self.turns.last().map(|turn| &turn.0)}));
    }

    /// Ends a turn in which the model got this doc and version, by `delivery` or by reading it.
    fn end(&mut self, rig: &Rig, delivery: Option<&Delivery>, got: Option<(usize, u32)>) {
        let (prompt, last) = (
            format!("prompt-{}", self.rows),
            format!("context-{}", self.rows),
        );
        let attachment = json!({"type": "hook_additional_context", "content": [delivery.map(|delivery| &delivery.text)]});
        rig.transcribe(json!({"type": "attachment", "uuid": last, "parentUuid": prompt, "attachment": attachment}));
        self.turns.push((last, got));
    }

    fn small_talk(&mut self, rig: &mut Rig) {
        assert!(rig.event(EventKind::Prompt("thanks".into())).is_none());
        self.add(rig, None);
        rig.event(EventKind::Finished);
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 40, rng_seed: prop::test_runner::RngSeed::Fixed(1), ..ProptestConfig::default() })]

    #[test]
    fn a_doc_is_sent_exactly_when_the_model_lacks_it(steps in prop::collection::vec(step(), 1..30), supervised: bool) {
        let (mut rig, mut model, mut versions) = (Rig::new(Agent::Claude, supervised), Model::default(), [0; 3]);
        model.small_talk(&mut rig);
        let mut subagents_hold = BTreeMap::new();
        for step in steps {
            rig.now += 6000;
            match step {
                Step::Ask(doc) => {
                    let delivery = rig.ask_and_confirm(doc);
                    prop_assert_eq!(delivery.is_some(), model.latest().get(&doc) != Some(&versions[doc]));
                    model.add(&rig, delivery.as_ref().map(|delivery| (delivery, doc, versions[doc])));
                    rig.event(EventKind::Finished);
                    let (mut listed, mut held) = (rig.context_paths(), model.latest().into_keys().map(path).collect::<Vec<_>>());
                    listed.sort();
                    held.sort();
                    prop_assert_eq!(listed, held);
                }
                Step::Touch(doc) => {
                    rig.event(EventKind::Prompt("carry on".into()));
                    model.begin(&rig);
                    let delivery = rig.touch(&format!("src/{doc}/a.rs"), false);
                    prop_assert_eq!(delivery.is_some(), model.latest().get(&doc) != Some(&versions[doc]));
                    let beside_it = rig.touch(&format!("src/{doc}/b.rs"), false);
                    prop_assert!(beside_it.is_none());
                    model.end(&rig, delivery.as_ref(), delivery.as_ref().map(|_| (doc, versions[doc])));
                    rig.event(EventKind::Finished);
                }
                Step::Open(doc) => {
                    rig.event(EventKind::Prompt("carry on".into()));
                    model.begin(&rig);
                    prop_assert!(rig.touch(&path(doc), true).is_none());
                    model.end(&rig, None, Some((doc, versions[doc])));
                    model.opened.push(model.turns.last().unwrap().0.clone());
                    rig.event(EventKind::Finished);
                }
                Step::SubagentTouches(subagent, doc) => {
                    rig.subagent = Some(format!("helper-{subagent}"));
                    let held = subagents_hold.insert((rig.conversation, subagent, doc), versions[doc]);
                    let delivery = rig.touch(&format!("src/{doc}/a.rs"), false);
                    prop_assert_eq!(delivery.is_some(), held != Some(versions[doc]));
                    rig.subagent = None;
                }
                Step::Blocked(doc) => drop(rig.ask_and_confirm(doc)),
                Step::Killed(doc) => drop(rig.ask(doc)),
                Step::Edit(doc) => {
                    versions[doc] += 1;
                    write_doc(&rig.place, doc, versions[doc]);
                    rig.project.refresh(None).unwrap();
                }
                // Claude's transcript shows a rewind only with the next prompt.
                Step::Rewind(turns) => {
                    model.turns.truncate(model.turns.len().saturating_sub(turns));
                    model.small_talk(&mut rig);
                }
                Step::Compact => {
                    rig.event(EventKind::Compacted);
                    model.turns.drain(..model.turns.len().saturating_sub(1));
                    let kept: Vec<&String> = model.turns.iter().map(|turn| &turn.0).collect();
                    let (uuid, metadata) = (format!("boundary-{}", rig.now), json!({"preservedMessages": {"uuids": kept}}));
                    rig.transcribe(json!({"type": "system", "subtype": "compact_boundary", "uuid": uuid, "compactMetadata": metadata}));
                    model.turns.push((uuid, None));
                }
                Step::Clear => {
                    (rig.conversation, model.turns) = (rig.conversation + 1, Vec::new());
                    rig.event(EventKind::Started(StartReason::Cleared));
                    model.small_talk(&mut rig);
                }
                Step::Fork => {
                    // A fork's transcript has no id that would show an opened doc, so it may be
                    // sent.
                    for turn in model.turns.iter_mut().filter(|turn| model.opened.contains(&turn.0)) {
                        turn.1 = None;
                    }
                    let parent = rig.transcript();
                    rig.conversation += 1;
                    std::fs::copy(parent, rig.transcript()).unwrap();
                    rig.event(EventKind::Started(StartReason::Forked));
                }
                Step::Resume => drop(rig.event(EventKind::Started(StartReason::Opened))),
            }
        }
    }
}

#[test]
fn gemini_gets_a_doc_again_after_ten_seconds_unless_its_transcript_holds_it() {
    for supervised in [true, false] {
        let mut rig = Rig::new(Agent::Gemini, supervised);
        assert!(rig.ask_and_confirm(0).is_some());
        rig.now += 9000;
        assert!(rig.ask_and_confirm(0).is_none());
        assert!(
            rig.ask_and_confirm(1).is_some(),
            "a new doc is never held back"
        );
        rig.now += 1500;
        let again = rig
            .ask_and_confirm(0)
            .expect("no transcript vouches for it");

        rig.transcribe(json!({"id": "a", "type": "user", "content": [{"text": again.text}]}));
        rig.now += 60_000;
        assert!(rig.ask_and_confirm(0).is_none());
        rig.transcribe(json!({"$patch": {"removeIds": ["a"]}}));
        assert!(rig.ask_and_confirm(0).is_some(), "it was compressed away");
    }
}

#[test]
fn a_subagent_has_a_ledger_of_its_own() {
    for supervised in [true, false] {
        let mut rig = Rig::new(Agent::Claude, supervised);
        assert!(rig.ask_and_confirm(0).is_some());
        rig.subagent = Some("helper".into());
        assert!(
            rig.ask_and_confirm(0).is_some(),
            "it has not seen its parent's doc"
        );
        assert!(rig.ask_and_confirm(1).is_some());
        assert!(rig.ask_and_confirm(1).is_none());
        assert_eq!(rig.context_paths(), [path(0)]);
        rig.subagent = None;
        assert!(
            rig.ask_and_confirm(1).is_some(),
            "the parent has not seen the subagent's doc"
        );
    }
}
