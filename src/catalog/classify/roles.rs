//! Giving each doc its role. [`Clues::role`] has the signs, from the strongest down.

use rustc_hash::{FxHashMap, FxHashSet};

use super::names::{self, Words};
use super::overrides::Overrides;
use super::sites::Sites;
use super::status::{self, Lifecycle};
use crate::catalog::When;
use crate::catalog::candidate;
use crate::catalog::doc::Role;
use crate::catalog::doc::{Doc, Scope};
use crate::catalog::when;

const CONTRIBUTING: &[&str] = &[
    "contributing",
    "contribute",
    "contribution",
    "contributions",
];
/// Names for how things are to be done.
const NORMS: &[&str] = &[
    "conventions",
    "guidelines",
    "standards",
    "style guide",
    "styleguide",
    "code style",
    "coding style",
    "code review",
    "principles",
    "constitution",
    "house rules",
];
/// These say how things are to be done only as a doc's whole name.
const PROCEDURES: &[&str] = &[
    "rules",
    "style",
    "review",
    "reviewing",
    "hacking",
    "releasing",
    "release process",
    "commit messages",
];
const DECISIONS: &[&str] = &[
    "adr",
    "adrs",
    "decisions",
    "decision records",
    "rfc",
    "rfcs",
    "peps",
    "keps",
];
/// Names for the part of a site that is for the project's own developers.
const FOR_CONTRIBUTORS: &[&str] = &[
    "contributing",
    "contribute",
    "contributor",
    "hacking",
    "internals",
    "maintainers",
    "maintaining",
    "architecture",
    "developer docs",
    "dev docs",
    "development guide",
];
/// These are as often a word in the name of a page for users, so they count only as a whole name.
const FOR_CONTRIBUTORS_ALONE: &[&str] = &[
    "dev",
    "devel",
    "develop",
    "development",
    "developing",
    "design",
    "internal",
    "releasing",
];
/// Folders of what is past, also on a site.
const PAST_FOLDERS: &[&str] = &[
    "archive",
    "archives",
    "archived",
    "blog",
    "posts",
    "news",
    "announce",
    "announcements",
    "releases",
    "release notes",
    "changelog",
    "changelogs",
    "meetings",
    "minutes",
    "postmortems",
];
const PAST_NAMES: &[&str] = &["roadmap", "whats new", "postmortem"];
/// Folders of working papers. On a site, such words are the product's subjects instead.
const WORK_FOLDERS: &[&str] = &[
    "plans",
    "planning",
    "tasks",
    "todo",
    "backlog",
    "issues",
    "tickets",
    "stories",
    "epics",
    "sprints",
    "research",
    "reports",
    "reviews",
    "audits",
    "investigations",
    "incidents",
    "proposals",
    "prd",
    "prds",
    "completed",
    "done",
];
/// What a working paper's name ends with.
const WORK_NAMES: &[&str] = &[
    "plan",
    "tasks",
    "todo",
    "todos",
    "backlog",
    "prd",
    "proposal",
    "research",
    "analysis",
    "investigation",
    "findings",
    "report",
    "summary",
    "audit",
    "assessment",
    "recommendations",
    "progress",
    "complete",
    "completed",
    "fix",
    "fixes",
    "handoff",
    "retrospective",
    "completion",
    "spike",
    "current status",
    "project status",
];
const FOR_USERS: &[&str] = &[
    "tutorial",
    "tutorials",
    "examples",
    "samples",
    "user guide",
    "user docs",
    "user manual",
    "man",
    "cookbook",
    "api reference",
    "cli reference",
    "command reference",
    "faq",
    "usage",
];
/// Folders of what a product copies into its users' projects.
const STARTERS: &[&str] = &["template", "templates", "starter", "starters"];
/// A docs folder with fewer pages than this is not judged as a whole.
const MIN_PAGES: usize = 5;

pub fn assign(docs: &mut [Doc], sites: &Sites, overrides: &Overrides) {
    let set_role = |doc: &Doc| {
        let declared = doc.signs.declared_role.clone().and_then(Result::ok);
        overrides.role(&doc.path).or(declared)
    };
    let internal_sites = internal_sites(docs, sites);
    let mut roles = Vec::with_capacity(docs.len());
    for doc in docs.iter() {
        roles.push(set_role(doc).or_else(|| Clues::new(doc, sites, &internal_sites).role()));
    }
    let manuals = unpublished_manuals(docs, &roles);
    for (doc, role) in docs.iter().zip(&mut roles) {
        let is_in_manual = docs_folder(doc).is_some_and(|folder| manuals.contains(&folder));
        if role.is_none() && is_in_manual && !doc.signs.speaks_of_source && !is_bare_readme(doc) {
            *role = Some(Role::Manual);
        }
    }
    for index in 0..docs.len() {
        // The signs in a text are English words, so a translation is what its original is.
        let doc = &docs[index];
        let translation = doc.translation.as_ref().filter(|_| set_role(doc).is_none());
        let original = translation.and_then(|it| names::find(docs, &it.original));
        docs[index].role = roles[original.unwrap_or(index)].unwrap_or(Role::Guide);
    }
}

/// The docs folders that no generator publishes, but in which most of the undecided pages speak to
/// a user and not of the source. One page alone shows that too unreliably.
fn unpublished_manuals<'a>(docs: &'a [Doc], roles: &[Option<Role>]) -> FxHashSet<&'a str> {
    let mut votes = Votes::default();
    for (doc, role) in docs.iter().zip(roles) {
        if let Some(folder) = docs_folder(doc)
            && matches!(role, None | Some(Role::Manual))
            && doc.translation.is_none()
        {
            let reads_as_manual = doc.signs.addresses_reader && !doc.signs.speaks_of_source;
            votes.add(folder, role.is_some() || reads_as_manual);
        }
    }
    votes.majorities()
}

/// A README that does not speak to its reader says how its folder is built, also inside a manual.
fn is_bare_readme(doc: &Doc) -> bool {
    names::stem(&doc.path) == "README" && !doc.signs.addresses_reader
}

/// The sites that a team publishes for itself: most of their pages speak of the source.
fn internal_sites<'a>(docs: &'a [Doc], sites: &Sites) -> FxHashSet<&'a str> {
    let mut votes = Votes::default();
    for doc in docs.iter().filter(|doc| doc.translation.is_none()) {
        if let Some(site) = sites.around(&doc.path) {
            votes.add(
                site,
                doc.signs.speaks_of_source && !doc.signs.addresses_reader,
            );
        }
    }
    votes.majorities()
}

/// For each folder, how many of its pages show some sign.
#[derive(Default)]
struct Votes<'a>(FxHashMap<&'a str, Tally>);

#[derive(Default)]
struct Tally {
    pages: usize,
    with_sign: usize,
}

impl<'a> Votes<'a> {
    fn add(&mut self, folder: &'a str, has_sign: bool) {
        let tally = self.0.entry(folder).or_default();
        tally.pages += 1;
        tally.with_sign += usize::from(has_sign);
    }

    fn majorities(mut self) -> FxHashSet<&'a str> {
        self.0
            .retain(|_, tally| tally.pages >= MIN_PAGES && tally.with_sign * 2 > tally.pages);
        self.0.into_keys().collect()
    }
}

/// The outermost folder of documentation that a project's doc lies in.
fn docs_folder(doc: &Doc) -> Option<&str> {
    let (above, name, _) =
        names::folders(&doc.path).find(|(_, name, _)| names::is_docs_folder(name))?;
    (doc.scope == Scope::Project).then(|| &doc.path[..above.len() + name.len()])
}

struct Clues<'a> {
    doc: &'a Doc,
    name: Words,
    folders: Vec<Words>,
    /// The folder of the site that publishes it.
    site: Option<&'a str>,
    /// Whether that site is the team's own, so that its pages are judged as any other doc is.
    is_site_internal: bool,
}

impl<'a> Clues<'a> {
    fn new(doc: &'a Doc, sites: &Sites, internal_sites: &FxHashSet<&str>) -> Self {
        // The folders above a global doc are the user's home, and say nothing about it.
        let path = match doc.scope {
            Scope::Global => names::split(&doc.path).1,
            Scope::Project => &doc.path,
        };
        let site = sites.around(path);
        Self {
            doc,
            name: Words::of(names::stem(path)),
            folders: names::folders(path)
                .map(|(_, name, _)| Words::of(name))
                .collect(),
            site,
            is_site_internal: site.is_some_and(|site| internal_sites.contains(site)),
        }
    }

    /// `None` if nothing about the doc itself decides.
    fn role(&self) -> Option<Role> {
        if self.doc.retired.is_some() {
            return Some(Role::Record);
        }
        if self.is_rule_file() {
            return Some(Role::Rule);
        }
        if self.lies_in(&["archive", "archived"]) {
            return Some(Role::Record);
        }
        if self.is_decision() {
            let is_proposed = self.doc.signs.status.stage == Lifecycle::Proposed;
            return Some(if is_proposed {
                Role::Record
            } else {
                Role::Guide
            });
        }
        if self.name.has_date()
            || self.name.starts_with(&["release notes"])
            || self.name.ends_with(PAST_NAMES)
            || self.lies_in(PAST_FOLDERS) && !self.is_readme()
        {
            return Some(Role::Record);
        }
        if self.name.has(CONTRIBUTING) {
            return Some(Role::Rule);
        }
        let is_page =
            self.site.is_some() || self.doc.signs.has_site_keys || self.doc.path.ends_with(".mdx");
        if is_page && !self.is_site_internal {
            return Some(self.role_of_page());
        }
        self.role_of_plain_doc()
    }

    fn role_of_page(&self) -> Role {
        let is_about_the_site = self.is_readme()
            && self.site == Some(names::split(&self.doc.path).0)
            && !self.doc.signs.has_site_keys;
        if self.is_for_contributors() && self.states_norms() {
            Role::Rule
        } else if self.is_for_contributors() || is_about_the_site {
            Role::Guide
        } else {
            Role::Manual
        }
    }

    fn role_of_plain_doc(&self) -> Option<Role> {
        let signs = &self.doc.signs;
        let is_working_paper = self.name.ends_with(WORK_NAMES)
            || self.name.has_stage()
            || self.lies_in(WORK_FOLDERS)
            || self.folders.iter().any(Words::has_date)
            || self.is_in_feature_folder()
            || matches!(
                signs.status.stage,
                Lifecycle::Proposed | Lifecycle::Progress
            )
            || signs.tracks_work;
        let is_for_users = self.name.ends_with(FOR_USERS)
            || self.lies_in(FOR_USERS)
            || self
                .folders
                .iter()
                .any(|folder| folder.starts_with(STARTERS));
        // A README describes its folder, and a package may be called `tasks` or `reports`.
        if is_working_paper && !self.is_readme() {
            Some(Role::Record)
        } else if self.states_norms() && !self.is_readme() {
            Some(Role::Rule)
        } else if self.is_for_contributors() {
            Some(Role::Guide)
        } else {
            is_for_users.then_some(Role::Manual)
        }
    }

    /// Whether it is written for a coding agent to follow.
    fn is_rule_file(&self) -> bool {
        let path = &self.doc.path;
        let is_in_tool_folder = when::place_of(path).is_some()
            || names::folders(path).any(|(above, name, _)| {
                let parent = names::split(above.trim_end_matches('/')).1;
                parent.starts_with('.') && name == "rules"
            });
        self.doc.when != When::RELEVANT
            || candidate::is_instruction_file(path)
            || path.ends_with(".mdc")
            || is_in_tool_folder && !self.is_readme()
    }

    fn is_decision(&self) -> bool {
        self.lies_in(DECISIONS) || self.name.starts_with(&["adr", "rfc", "pep"])
    }

    /// Spec Kit and Kiro keep the papers for each feature in a folder of its own under `specs`.
    fn is_in_feature_folder(&self) -> bool {
        names::folders(&self.doc.path).any(|(above, name, _)| {
            let is_numbered = name.starts_with('0') && status::serial_number(name).is_some();
            above.ends_with(".kiro/specs/")
                || above.ends_with("openspec/changes/")
                || is_numbered && (above.ends_with("specs/") || above.ends_with(".specify/"))
        })
    }

    fn is_for_contributors(&self) -> bool {
        let mut names = self.folders.iter().chain([&self.name]);
        names.any(|name| name.has(FOR_CONTRIBUTORS) || name.is(FOR_CONTRIBUTORS_ALONE))
    }

    fn states_norms(&self) -> bool {
        self.name.has(NORMS)
            || self.name.is(PROCEDURES)
            || self.name.has(&["best practices"]) && !self.doc.signs.addresses_reader
            || self.folders.last().is_some_and(|folder| folder.is(NORMS))
            || self.doc.signs.gives_orders
    }

    fn is_readme(&self) -> bool {
        self.name.is(&["readme"])
    }

    fn lies_in(&self, folder_names: &[&str]) -> bool {
        self.folders.iter().any(|folder| folder.is(folder_names))
    }
}
