//! Words that developers use for the same thing, so that "bump the deps" finds "Upgrading dependencies".

use std::sync::LazyLock;

use super::terms;

/// Words in a group stand for one another. With a colon, those before it stand for those after it, and not back.
const GROUPS: &str = "a11y accessibility, admin administrator, auth authentication, auth: authorization, \
    login signin signup logout: authentication auth, permission role: authorization, bump: upgrade dependency, \
    dep dependency, library package: dependency, changelog: release notes, pr: pull request, ci: continuous integration, \
    colour color, behaviour behavior, config configuration, db database, column schema sql: database, \
    alembic schema column: migration, doc documentation, env environment, endpoint: api route, \
    exception crash: error, i18n l10n internationalization localization translation, js javascript, ts typescript, \
    k8s kubernetes, container dockerfile docker, linter lint, logger logging, mac macos, \
    modal popup dialog, perf performance, slow latency lag: performance, prod production, \
    spec coverage mock fixture flaky e2e pytest jest rspec vitest: test, ticket: issue, toggle: flag, \
    vulnerability xss csrf injection secret password: security, css stylesheet: style, ui frontend, \
    shortcut keybinding hotkey, publish: release, postgres postgresql, postgres mysql sqlite: database";

static PAIRS: LazyLock<Vec<(String, String)>> = LazyLock::new(|| {
    let mut pairs = Vec::new();
    for group in GROUPS.split(',') {
        let (from, to) = group.split_once(':').unwrap_or((group, group));
        let to = terms::terms(to);
        for from in terms::terms(from) {
            pairs.extend(
                to.iter()
                    .filter(|to| **to != from)
                    .map(|to| (from.clone(), to.clone())),
            );
        }
    }
    pairs
});

/// The other terms that `term` stands for.
pub fn of(term: &str) -> impl Iterator<Item = &'static str> {
    PAIRS
        .iter()
        .filter(move |(from, _)| from == term)
        .map(|(_, to)| to.as_str())
}
