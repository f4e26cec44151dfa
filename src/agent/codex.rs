//! Starting Codex. Hooks, their trust and the instructions all go in as `-c` overrides for one launch.

use std::ffi::OsString;

use anyhow::{Context, Result, bail};
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use super::options::Grammar;
use super::{Agent, Invocation, Launch, Route, codex_probe, folders, hooks, settings};
use crate::paths::Paths;
use crate::text;

pub(super) const GRAMMAR: Grammar = Grammar {
    one: &[
        "-c",
        "--config",
        "--enable",
        "--disable",
        "--remote",
        "--remote-auth-token-env",
        "--env",
        "-m",
        "--model",
        "--local-provider",
        "-p",
        "--profile",
        "-s",
        "--sandbox",
        "-C",
        "--cd",
        "--add-dir",
        "-a",
        "--ask-for-approval",
        "--color",
        "-o",
        "--output-last-message",
        "--output-schema",
    ],
    optional: &[],
    many: &["-i", "--image"],
};

/// Options that belong to a prompt, pick a conversation, or exist only for `codex exec`.
pub(super) const ONE_LAUNCH: &[&str] = &[
    "-i",
    "--image",
    "--last",
    "--all",
    "--worktree",
    "--json",
    "--color",
    "-o",
    "--output-last-message",
    "--output-schema",
    "--skip-git-repo-check",
];

/// The subcommands that take no prompt of ours, in 0.98 and 0.177.
const OTHER_COMMANDS: &str = "a agents app app-server apply archive cloud completion debug delete doctor exec-server \
    features help login logout mcp mcp-server migrate-nfs-db migrate-rollouts plugin queue remote-control review \
    sandbox unarchive update";

pub(super) const CONFIG: &[&str] = &["-c", "--config"];

/// Linux refuses a single argument of 128 KiB.
pub const MAX_ARGUMENT: usize = (128 << 10) - 1;

pub(super) fn invocation(launch: &Launch) -> Result<Invocation> {
    let instructions = launch.block.map(|block| match own_instructions(launch) {
        Some(own) => setting(
            "developer_instructions",
            &json!(format!("{own}\n\n{block}")),
        ),
        None => setting("developer_instructions", &json!(block)),
    });
    let instructions = instructions
        .transpose()?
        .filter(|_| launch.via != Some(Route::Tmux));
    let too_long = instructions
        .as_ref()
        .is_some_and(|argument| argument.len() > MAX_ARGUMENT);

    let mut overrides = Vec::new();
    let mut invocation = Invocation::new(Route::Tmux);
    if launch.via == Some(Route::Hook)
        || launch.via.is_none() && !(too_long && is_interactive(launch.args))
    {
        match hook_overrides(launch.paths, launch.command, launch.args, launch.exe)? {
            Ok(hooks) => (overrides, invocation.route) = (hooks, Route::Hook),
            Err(cause) if launch.via.is_some() => {
                bail!("{cause}\nhint: leave `--via hook` out, and docs go through tmux")
            }
            Err(cause) => log::info!("docs go through tmux: {cause}"),
        }
    }
    match instructions {
        Some(argument) if !too_long => overrides.push(argument),
        _ => invocation.preamble = launch.block.map(str::to_owned),
    }
    if let Some(text) = launch.system_prompt {
        overrides.push(setting(
            "model_instructions_file",
            &json!(launch.hand_over("system.md", text)?.to_str()),
        )?);
    }

    // Ours follow the user's last override, so that ours win; in 0.98, one after a subcommand discards all before it.
    let read = GRAMMAR.read(launch.args);
    let (before, after) = launch.args.split_at(
        read.iter()
            .rfind(|a| a.is(CONFIG))
            .map_or(0, |a| a.words.end),
    );
    let ours = overrides
        .into_iter()
        .flat_map(|value| ["-c".into(), value.into()]);
    invocation.args = before
        .iter()
        .cloned()
        .chain(ours)
        .chain(after.iter().cloned())
        .collect();
    // In the shared background server, the conversation's rollout could not be told from those of other panes.
    let has_server = read
        .iter()
        .any(|argument| argument.is(&["--no-daemon", "--remote", "--cloud"]));
    if invocation.route == Route::Tmux
        && is_interactive(launch.args)
        && !has_server
        && codex_probe::has_daemon(launch.paths, launch.command)
    {
        invocation.args.insert(0, "--no-daemon".into());
    }
    Ok(invocation)
}

/// The overrides that add our hooks and trust them alone; or why this Codex cannot run them.
pub fn hook_overrides(
    paths: &Paths,
    command: &[OsString],
    args: &[OsString],
    exe: &std::path::Path,
) -> Result<Result<Vec<String>, String>> {
    if overridden(args).any(|(key, _)| key == "hooks" || key.starts_with("hooks.")) {
        return Ok(Err(
            "the command line sets `hooks` itself, and ours would replace them".into(),
        ));
    }
    let hook = hooks::command(Agent::Codex, exe)?;
    let mut overrides = Vec::new();
    let mut hashes = codex_probe::Hashes::new();
    for event in Agent::Codex.supervised_events() {
        let group = hooks::group(Agent::Codex, event, &hook);
        hashes.insert(
            format!("/<session-flags>/config.toml:{}:0:0", snake_case(event)),
            trusted_hash(event, &group),
        );
        overrides.push(setting(&format!("hooks.{event}"), &json!([group]))?);
    }
    let Some(reported) = codex_probe::hooks(paths, command, args, &overrides) else {
        return Ok(Err(
            "this codex has no hooks, or they are switched off".into()
        ));
    };
    hashes.extend(reported);
    let state = hashes
        .into_iter()
        .map(|(key, hash)| (key, json!({ "trusted_hash": hash })));
    overrides.push(setting("hooks.state", &Value::Object(state.collect()))?);
    Ok(Ok(overrides))
}

/// What Codex 0.177 records when the user trusts the one hook in `group`. The formula is not a promise of Codex's.
pub(super) fn trusted_hash(event: &str, group: &Value) -> String {
    let mut identity = group.clone();
    identity["event_name"] = snake_case(event).into();
    identity["hooks"][0]["async"] = false.into();
    identity.sort_all_objects();
    let digest = Sha256::digest(identity.to_string());
    format!(
        "sha256:{}",
        digest
            .iter()
            .map(|byte| format!("{byte:02x}"))
            .collect::<String>()
    )
}

/// An event's name as Codex spells it in a trust key.
pub(super) fn snake_case(event: &str) -> String {
    let spelled = event.chars().flat_map(|c| {
        [
            c.is_uppercase().then_some('_'),
            Some(c.to_ascii_lowercase()),
        ]
    });
    spelled.flatten().skip(1).collect()
}

fn setting(key: &str, value: &Value) -> Result<String> {
    let value =
        toml::Value::try_from(value).with_context(|| format!("cannot pass `{key}` to codex"))?;
    Ok(format!("{key}={value}"))
}

/// The keys and raw values of the user's own `-c` options.
fn overridden(args: &[OsString]) -> impl DoubleEndedIterator<Item = (String, String)> {
    GRAMMAR
        .read(args)
        .into_iter()
        .filter(|argument| argument.is(CONFIG))
        .filter_map(|argument| {
            let (key, value) = argument.value()?.split_once('=')?;
            Some((key.trim().to_owned(), value.trim().to_owned()))
        })
}

/// The user's `developer_instructions`, which an override of ours would replace.
fn own_instructions(launch: &Launch) -> Option<String> {
    const KEY: &str = "developer_instructions";
    let args = [launch.command.get(1..).unwrap_or_default(), launch.args].concat();
    if let Some((_, raw)) = overridden(&args).rfind(|(key, _)| key == KEY) {
        // Codex takes what is not a TOML string as it stands.
        return Some(
            raw.parse::<toml::Value>()
                .ok()
                .and_then(|value| value.as_str().map(str::to_owned))
                .unwrap_or(raw),
        );
    }
    let (paths, home) = (launch.paths, Agent::Codex.home(launch.paths));
    let user = settings::toml(&home.join("config.toml"));
    let read = GRAMMAR.read(&args);
    let profile = read
        .iter()
        .rfind(|argument| argument.is(&["-p", "--profile"]))
        .and_then(|argument| argument.value());
    let profile = profile.or(user["profile"].as_str()).into_iter();
    let profile = profile.flat_map(|name| {
        [
            settings::toml(&home.join(format!("{name}.config.toml"))),
            user["profiles"][name].clone(),
        ]
    });
    // Codex reads a project's config only once the user has trusted the project.
    let trusted = trust_level(paths, &user).is_some_and(|level| level == "trusted");
    let folders = paths
        .cwd
        .ancestors()
        .take_while(|folder| trusted && folder.starts_with(&paths.project));
    let project = folders.map(|folder| settings::toml(&folder.join(".codex/config.toml")));
    project
        .chain(profile)
        .chain([user.clone()])
        .find_map(|layer| layer[KEY].as_str().map(str::to_owned))
}

fn trust_level<'a>(paths: &Paths, config: &'a Value) -> Option<&'a str> {
    paths
        .cwd
        .ancestors()
        .find_map(|folder| config["projects"][folder.to_str()?]["trust_level"].as_str())
}

pub(super) fn distrusts(paths: &Paths) -> bool {
    trust_level(
        paths,
        &settings::toml(&Agent::Codex.home(paths).join("config.toml")),
    ) == Some("untrusted")
}

/// The subcommand and its operands, or the prompt.
pub(super) fn standing_alone(args: &[OsString]) -> Vec<String> {
    GRAMMAR
        .read(args)
        .into_iter()
        .filter(|argument| argument.name.is_none())
        .flat_map(|a| a.values)
        .collect()
}

/// Whether these arguments open the input box.
pub fn is_interactive(args: &[OsString]) -> bool {
    let is_other = |word: &str| {
        matches!(word, "exec" | "e") || OTHER_COMMANDS.split(' ').any(|name| name == word)
    };
    standing_alone(args)
        .first()
        .is_none_or(|word| !is_other(word))
}

/// The conversation that these arguments reopen, if they give its id and not a name.
pub fn resumed(args: &[OsString]) -> Option<String> {
    let is_id = |word: &str| {
        word.len() == 36
            && word
                .bytes()
                .all(|byte| byte.is_ascii_hexdigit() || byte == b'-')
    };
    standing_alone(args)
        .windows(2)
        .find(|words| words[0] == "resume" && is_id(&words[1]))
        .map(|words| words[1].clone())
}

/// Which argument is the first prompt.
pub fn prompt_position(args: &[OsString]) -> Option<usize> {
    let read = GRAMMAR.read(args);
    let alone: Vec<_> = read
        .iter()
        .filter(|argument| argument.name.is_none())
        .collect();
    let words: Vec<&str> = alone
        .iter()
        .filter_map(|argument| argument.value())
        .collect();
    let picks_last = read.iter().any(|argument| argument.is(&["--last"]));
    let prompt = match words
        .strip_prefix(&["exec"])
        .or(words.strip_prefix(&["e"]))
        .unwrap_or(&words)
    {
        ["resume" | "fork", _, prompt] => prompt,
        ["resume" | "fork", prompt] if picks_last => prompt,
        [prompt]
            if !matches!(*prompt, "resume" | "fork")
                && !OTHER_COMMANDS.split(' ').any(|name| name == *prompt) =>
        {
            prompt
        }
        _ => return None,
    };
    // A dash stands for standard input.
    alone
        .last()
        .filter(|_| !matches!(prompt.trim(), "" | "-"))
        .map(|argument| argument.words.start)
}

/// The names by which a prompt can call up a skill, Codex's own and those of plugins included.
pub fn skill_names(paths: &Paths) -> Vec<String> {
    let folders = folders::places(Agent::Codex, paths)
        .folders
        .into_iter()
        .filter(|f| f.kind == folders::Kind::Skill);
    let folders = folders
        .map(|folder| folder.path)
        .chain([Agent::Codex.home(paths).join("plugins/cache")]);
    let walk = |folder| {
        ignore::WalkBuilder::new(folder)
            .standard_filters(false)
            .follow_links(true)
            .max_depth(Some(7))
            .build()
    };
    let skills = folders
        .flat_map(|folder| walk(folder).take(20_000))
        .flatten()
        .filter(|f| f.file_name() == "SKILL.md");
    let names = skills.flat_map(|skill| {
        let text = text::read(skill.path(), text::MAX_FILE).unwrap_or_default();
        let named = text
            .lines()
            .find_map(|line| Some(line.strip_prefix("name:")?.trim().trim_matches(['"', '\''])));
        let filed = skill
            .path()
            .parent()
            .and_then(|folder| folder.file_name()?.to_str());
        [named, filed].map(|name| name.map(str::to_owned))
    });
    names.flatten().collect()
}

/// Codex loads a skill for `$name` or a link `[$name](…)` anywhere in a prompt, and a plugin for `[@name](plugin:…)`.
/// Those signs become their full-width twins; every other one stays, since docs are full of shell variables.
pub fn without_mentions(text: &str, skills: &dyn Fn() -> Vec<String>) -> String {
    let skills = std::cell::LazyCell::new(skills);
    let in_name = |c: char| c.is_ascii_alphanumeric() || matches!(c, '_' | '-' | ':');
    let defuse = |(at, sign): (usize, char)| {
        if !matches!(sign, '$' | '@') {
            return sign;
        }
        let after = &text[at + 1..];
        let (name, rest) = after.split_at(after.find(|c| !in_name(c)).unwrap_or(after.len()));
        let target = rest
            .strip_prefix(']')
            .and_then(|rest| rest.trim_start().strip_prefix('('));
        let target = target.filter(|_| text[..at].ends_with('['));
        match sign {
            _ if name.is_empty() => sign,
            '$' if target.is_some()
                || name
                    .split(':')
                    .any(|part| skills.iter().any(|skill| skill == part)) =>
            {
                '＄'
            }
            '@' if target.is_some_and(|target| target.starts_with("plugin:")) => '＠',
            _ => sign,
        }
    };
    text.char_indices().map(defuse).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_prompt_is_told_from_a_subcommand_and_a_conversation() {
        let position =
            |line: &[&str]| prompt_position(&line.iter().map(OsString::from).collect::<Vec<_>>());
        assert_eq!(position(&["-m", "x", "fix it", "--search"]), Some(2));
        assert_eq!(position(&["exec", "fix it"]), Some(1));
        assert_eq!(position(&["resume", "id", "fix it"]), Some(2));
        assert_eq!(position(&["resume", "--last", "fix it"]), Some(2));
        for line in [
            &["resume", "id"][..],
            &["resume"],
            &["login"],
            &["mcp", "list"],
            &["exec", "-"],
            &["exec"],
            &[],
        ] {
            assert_eq!(position(line), None, "{line:?}");
        }
    }

    #[test]
    fn the_trust_hash_is_the_one_that_codex_reports() {
        let group = |handler| json!({ "hooks": [handler] });
        let prompt =
            json!({"type": "command", "command": "CMD", "timeout": 5, "additionalContextLimit": 0});
        assert_eq!(
            trusted_hash("UserPromptSubmit", &group(prompt)),
            "sha256:692b453111e541ac0324a8846e3f967fe2cf053aa2ace8d931a08c4ddeaf2a3c"
        );
        assert_eq!(
            trusted_hash(
                "SessionEnd",
                &hooks::group(Agent::Codex, "SessionEnd", "CMD")
            ),
            "sha256:e8dc1a3f0891cfb934077af4218b9af2c7b0dc33f95e8d0c3d2af14711e7668f"
        );
    }
}
