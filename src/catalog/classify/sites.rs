//! Finding the folders that a site generator publishes.

use rustc_hash::FxHashSet;

use super::names;
use crate::catalog::candidate;

/// The files that configure a documentation site, each with the folders beside it in which its
/// generator looks for pages. A name that ends in a dot may have any extension.
const CONFIGS: [(&str, &[&str]); 18] = [
    ("mkdocs.", &["docs", "doc"]),
    ("zensical.toml", &["docs"]),
    (
        "docusaurus.config.",
        &["docs", "blog", "versioned_docs", "i18n"],
    ),
    ("hugo.", &["content"]),
    ("book.toml", &["src"]),
    ("antora.yml", &["modules"]),
    ("astro.config.", &["src/content", "src/pages"]),
    ("source.config.", &["content"]),
    ("_config.yml", &["docs", "_docs", "_posts"]),
    ("_quarto.yml", &["docs"]),
    ("docfx.json", &["docs", "articles"]),
    ("mint.json", &["docs"]),
    ("docs.json", &[]),
    ("sidebar.json", &[]),
    ("_sidebar.md", &[]),
    (".gitbook.yaml", &["docs"]),
    (".readthedocs.", &["docs", "doc"]),
    // Sphinx keeps its pages beside this file.
    ("conf.py", &[]),
];
/// Folders that configure a site whose pages lie beside them.
const CONFIG_FOLDERS: [&str; 2] = ["/.vitepress/", "/.vuepress/"];

pub struct Sites {
    /// Folders in which every doc is a page.
    page_folders: FxHashSet<String>,
}

impl Sites {
    pub fn find(files: &[String]) -> Self {
        let mut page_folders = FxHashSet::default();
        for file in files {
            let (folder, name) = names::split(file);
            if let Some((_, beside)) = CONFIGS.iter().find(|(config, _)| is_named(name, config)) {
                page_folders.extend(beside.iter().map(|pages| candidate::join(folder, pages)));
                // A config at the top of a project or package leaves its other docs as they are.
                if folder.split('/').any(names::is_docs_folder) {
                    page_folders.insert(folder.to_owned());
                }
            }
            for config in CONFIG_FOLDERS {
                if let Some((pages, _)) = file.split_once(config) {
                    page_folders.insert(pages.to_owned());
                }
            }
        }
        Self { page_folders }
    }

    /// The outermost folder of the site that has this doc as a page.
    pub fn around<'a>(&self, path: &'a str) -> Option<&'a str> {
        let mut folders = path.match_indices('/').map(|(end, _)| &path[..end]);
        folders.find(|folder| self.page_folders.contains(*folder))
    }
}

fn is_named(name: &str, config: &str) -> bool {
    match name.strip_prefix(config) {
        Some(extension) if config.ends_with('.') => {
            ["yml", "yaml", "toml", "json", "js", "mjs", "ts", "mts"].contains(&extension)
        }
        Some(rest) => rest.is_empty(),
        None => false,
    }
}
