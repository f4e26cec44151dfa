//! The [`Agent`] enum, through which the rest of ctxsup reaches the code for each CLI.

use std::ffi::OsString;
use std::fmt;
use std::path::{Path, PathBuf};
use std::time::Instant;

use anyhow::{Result, bail};
use serde::{Deserialize, Serialize};

use super::event::Event;
use super::folders::{Places, ResourceSpec, TemplateFolders};
use super::launch::{HookSupport, Invocation, Launch, Route};
use super::limits::Limits;
use super::screen::Look;
use super::spec::Spec;
use super::transcript::{Evidence, Trace};
use super::{claude, codex, gemini, one_shot};
use crate::notice::Hinted;
use crate::place::Place;

#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize, clap::ValueEnum,
)]
#[serde(rename_all = "lowercase")]
pub enum Agent {
    #[default]
    Claude,
    Gemini,
    Codex,
}

impl Agent {
    /// Every variant. A test compares this with the list that clap derives from the enum.
    pub const ALL: [Self; 3] = [Self::Claude, Self::Gemini, Self::Codex];

    pub const fn spec(self) -> &'static Spec {
        match self {
            Self::Claude => &claude::SPEC,
            Self::Gemini => &gemini::SPEC,
            Self::Codex => &codex::SPEC,
        }
    }

    /// The name on our command line, which is also the program's name on `PATH`.
    pub fn name(self) -> &'static str {
        self.spec().name
    }

    /// The folder with the user's settings for this CLI.
    pub fn home(self, place: &Place) -> PathBuf {
        (self.spec().home)(place)
    }

    /// Whether the user has told this CLI not to trust the working directory.
    pub fn distrusts(self, place: &Place) -> bool {
        (self.spec().distrusts)(place)
    }

    /// What this CLI is told to keep from its model.
    pub fn limits(self, place: &Place) -> Limits {
        let mut limits = Limits::default();
        (self.spec().limits.read)(place, &mut limits);
        limits
    }

    /// The values among the agent's arguments on which [`Self::limits`] depends.
    pub fn limiting_options(self, place: &Place) -> Vec<String> {
        let mut arguments = self.spec().launch.grammar.read(&place.env.agent_args);
        arguments.retain(|argument| argument.is(self.spec().limits.options));
        arguments
            .into_iter()
            .flat_map(|argument| argument.values)
            .collect()
    }

    /// The event in a hook's payload, or `None` for an event that ctxsup has no use for.
    pub fn parse_payload(self, bytes: &[u8]) -> Result<Option<Event>> {
        (self.spec().payload.parse)(bytes)
    }

    /// The environment variables, besides `CTXSUP_SOCKET`, under which some CLI's hooks find the
    /// supervisor's socket.
    pub fn extra_socket_vars() -> impl Iterator<Item = &'static str> {
        Self::ALL
            .into_iter()
            .filter_map(|agent| agent.spec().hooks.extra_socket_var)
    }

    /// Fails if the user asked for a route that this CLI does not have.
    pub fn check_route(self, route: Option<Route>) -> Result<()> {
        if route != Some(Route::Tmux) || self.spec().launch.has_tmux_route {
            return Ok(());
        }
        let mut supported = Vec::new();
        for agent in Self::ALL {
            if agent.spec().launch.has_tmux_route {
                supported.push(agent.name());
            }
        }
        bail!(Hinted::new(
            format!("`--via tmux` works with {} only", supported.join(" and ")),
            format!("{self} gets its docs through its hook; leave the flag out")
        ))
    }

    /// Writes the files that a launch needs, and returns the arguments and environment to run with.
    pub fn prepare_launch(self, launch: &Launch) -> Result<Invocation> {
        (self.spec().launch.prepare)(launch)
    }

    /// Whether the CLI that `command` starts would run the hook of the ctxsup at `exe`.
    pub fn hook_support(
        self,
        place: &Place,
        command: &[OsString],
        exe: &Path,
    ) -> Result<HookSupport> {
        (self.spec().launch.hook_support)(place, command, exe)
    }

    /// Removes what [`Agent::prepare_launch`] wrote for one session.
    pub fn clean_up(self, place: &Place, session: &str) {
        // Errors are ignored because most sessions have no such files.
        let _ = std::fs::remove_dir_all(place.env.session_files(session));
        if let Some(folder_of) = self.spec().launch.extra_session_folder {
            let _ = std::fs::remove_dir_all(folder_of(place, session));
        }
    }

    /// The options worth passing again on resume: no prompt, and nothing that picks a conversation.
    pub fn lasting_options(self, args: &[OsString]) -> Vec<OsString> {
        let launch = &self.spec().launch;
        launch.grammar.options_only(args, launch.one_launch_options)
    }

    /// The arguments that reopen a conversation.
    pub fn resume_args(self, conversation: &str) -> [OsString; 2] {
        [self.spec().launch.resume_word.into(), conversation.into()]
    }

    /// The conversation that these arguments reopen or fork, where they name one.
    pub fn named_conversation(self, args: &[OsString]) -> Option<String> {
        (self.spec().launch.named_conversation)(args)
    }

    /// The file in which users of this CLI keep a project's standing instructions.
    pub fn instruction_file_name(self) -> &'static str {
        self.spec().instructions.file_name
    }

    /// The instruction files that this CLI loads when it starts in `place.cwd`, in its order and
    /// with symlinks resolved. Each comes with as much of its text as the CLI takes.
    pub fn instructions(self, place: &Place) -> Vec<(PathBuf, String)> {
        (self.spec().instructions.read)(place)
    }

    /// The instruction files that this CLI adds when the agent first touches a file in `folder`,
    /// which lies below `place.cwd`.
    pub fn nested_instructions(self, place: &Place, folder: &Path) -> Vec<(PathBuf, String)> {
        (self.spec().instructions.read_nested)(place, folder)
    }

    /// Whether `file` is a rule that this CLI loads when the agent touches a file that it matches.
    pub fn loads_rule_on_touch(self, place: &Place, file: &Path) -> bool {
        (self.spec().instructions.loads_rule_on_touch)(place, file)
    }

    /// The paths of the files in [`Agent::instructions`].
    pub fn instruction_files(self, place: &Place) -> Vec<PathBuf> {
        self.instructions(place)
            .into_iter()
            .map(|(path, _)| path)
            .collect()
    }

    /// How this CLI stores and invokes its agents, commands, skills and styles.
    pub fn resources(self) -> &'static ResourceSpec {
        &self.spec().resources
    }

    /// Where this CLI looks for resources when it starts in `place.cwd`.
    pub fn resource_places(self, place: &Place) -> Places {
        (self.resources().places)(place)
    }

    /// The folders in which `--append-template` looks. The folders of every CLI count, whichever
    /// one is launched.
    pub fn template_folders(place: &Place) -> Vec<TemplateFolders> {
        let mut folders = Vec::new();
        for agent in Self::ALL {
            if let Some(folders_of) = agent.resources().template_folders {
                folders.push(folders_of(place));
            }
        }
        folders
    }

    /// Whether the CLI drops context without any event, so that only its transcript can show that
    /// it still holds a doc.
    pub fn forgets_silently(self) -> bool {
        self.spec().transcript.forgets_silently
    }

    /// Reads what this CLI has added to its transcript. See [`Trace::read_on`].
    pub fn follow_transcript(
        self,
        trace: &mut Trace,
        path: &Path,
        deadline: Instant,
    ) -> Option<Evidence> {
        trace.read_on(self.spec().transcript.apply_row, path, deadline)
    }

    /// Notes in a trace that the tool result which comes next holds a doc. That result has no id of
    /// ours in it, so it is known by its place.
    pub fn mark_next_result(self, trace: &mut Trace, delivery: &str) {
        (self.spec().transcript.mark_next_result)(trace, delivery);
    }

    /// What the user typed in the conversation with this transcript, oldest first.
    pub fn prompts_in(self, transcript: &Path) -> Vec<String> {
        one_shot::prompts(&self.spec().one_shot, transcript)
    }

    /// What the conversation with this transcript is for, as one line.
    pub fn task_in(self, transcript: &Path) -> Option<String> {
        one_shot::task(&self.spec().one_shot, transcript)
    }

    /// Whether something moves on the screen all through a turn.
    pub fn always_shows_work(self) -> bool {
        self.spec().screen.always_shows_work
    }

    /// Reads a screen as tmux captured it, with its colours and styles.
    pub fn look(self, screen: &vt100::Screen) -> Look {
        (self.spec().screen.look)(screen)
    }
}

impl std::str::FromStr for Agent {
    type Err = anyhow::Error;

    fn from_str(name: &str) -> anyhow::Result<Self> {
        Self::ALL
            .into_iter()
            .find(|agent| agent.name() == name)
            .ok_or_else(|| anyhow::anyhow!("unknown agent `{name}`"))
    }
}

impl fmt::Display for Agent {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.pad(self.name())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use clap::ValueEnum;

    #[test]
    fn all_lists_every_variant_under_the_name_in_its_spec() {
        assert_eq!(Agent::ALL, Agent::value_variants());
        for agent in Agent::ALL {
            assert_eq!(agent.to_possible_value().unwrap().get_name(), agent.name());
            assert_eq!(serde_json::json!(agent), agent.name());
        }
    }

    fn lasting(agent: Agent, line: &[&str]) -> Vec<OsString> {
        agent.lasting_options(&line.iter().map(OsString::from).collect::<Vec<_>>())
    }

    #[test]
    fn resume_keeps_the_options_and_never_a_prompt() {
        assert_eq!(
            lasting(Agent::Claude, &["--model", "opus", "-c", "--verbose", "go"]),
            ["--model", "opus", "--verbose"]
        );
        assert_eq!(
            lasting(
                Agent::Gemini,
                &["-i", "go", "-y", "--resume", "3", "--prompt=go"]
            ),
            ["-y"]
        );
        assert_eq!(
            lasting(
                Agent::Codex,
                &["resume", "--last", "-c", "a=1", "go", "-i", "x.png"]
            ),
            ["-c", "a=1"]
        );
    }
}
