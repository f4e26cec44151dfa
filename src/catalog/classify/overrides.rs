//! What the user's config says about single docs, which counts for more than any sign.

use globset::{GlobBuilder, GlobSet, GlobSetBuilder};

use crate::catalog::doc::Role;
use crate::config::Config;

pub struct Overrides {
    roles: Vec<(Role, GlobSet)>,
    included: GlobSet,
    roots: Vec<String>,
    pub warnings: Vec<String>,
}

impl Overrides {
    pub fn new(config: &Config) -> Self {
        let configured = &config.docs.roles;
        let mut warnings = Vec::new();
        let mut roles = Vec::new();
        for (role, globs) in [
            (Role::Rule, &configured.rule),
            (Role::Guide, &configured.guide),
            (Role::Manual, &configured.manual),
            (Role::Record, &configured.record),
        ] {
            let (set, errors) = compile(globs);
            roles.push((role, set));
            for error in errors {
                warnings.push(format!("`docs.roles.{}`: {error}", role.name()));
            }
        }
        Self {
            roles,
            // The crawl reports the invalid globs of this setting.
            included: compile(&[&config.docs.include[..], &config.docs.project_include].concat()).0,
            roots: config.docs.roots.clone().unwrap_or_default(),
            warnings,
        }
    }

    /// The first role, from rule to record, that has a glob for `path`.
    pub fn role(&self, path: &str) -> Option<Role> {
        let matching = self.roles.iter().find(|(_, globs)| globs.is_match(path));
        matching.map(|(role, _)| *role)
    }

    /// Whether `docs.include` asks for this doc.
    pub fn includes(&self, path: &str) -> bool {
        self.included.is_match(path)
    }

    /// Whether `docs.roots` names this folder, or something in it.
    pub fn has_root_in(&self, folder: &str) -> bool {
        let is_inside =
            |root: &String| std::path::Path::new(root.trim_start_matches("./")).starts_with(folder);
        self.roots.iter().any(is_inside)
    }
}

/// Reads globs as in .gitignore: one without a slash matches at any depth, and a folder stands for
/// everything in it. Also returns the errors of those that are invalid.
fn compile(globs: &[String]) -> (GlobSet, Vec<String>) {
    let mut set = GlobSetBuilder::new();
    let mut errors = Vec::new();
    for glob in globs {
        let is_anchored = glob.trim_end_matches('/').contains('/');
        let any_depth = if is_anchored { "" } else { "**/" };
        let bare = glob.trim_start_matches("./").trim_matches('/');
        for inside in ["", "/**"] {
            let pattern = format!("{any_depth}{bare}{inside}");
            match GlobBuilder::new(&pattern).literal_separator(true).build() {
                Ok(compiled) => set.add(compiled),
                Err(error) => {
                    errors.push(format!("invalid glob `{glob}`: {}", error.kind()));
                    break;
                }
            };
        }
    }
    let set = set.build().unwrap_or_else(|error| {
        errors.push(error.to_string());
        GlobSet::empty()
    });
    (set, errors)
}
