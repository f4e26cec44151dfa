//! What differs between languages: their names in the protocol, the files that mark a project's
//! root, and the servers that are commonly used.

use std::path::{Path, PathBuf};

use crate::agent::settings;
use crate::git::Checkout;
use crate::place::Place;

/// A server that `doctor` suggests if its program is on `PATH`.
pub struct KnownServer {
    pub name: &'static str,
    pub command: &'static [&'static str],
    pub files: &'static [&'static str],
}

pub const KNOWN_SERVERS: [KnownServer; 8] = [
    KnownServer {
        name: "python",
        command: &["pyright-langserver", "--stdio"],
        files: &["*.py"],
    },
    KnownServer {
        name: "python",
        command: &["basedpyright-langserver", "--stdio"],
        files: &["*.py"],
    },
    KnownServer {
        name: "python",
        command: &["pylsp"],
        files: &["*.py"],
    },
    // TypeScript 7 is a server itself, and the next one does not work with it.
    KnownServer {
        name: "typescript",
        command: &["tsc", "--lsp", "--stdio"],
        files: &["*.ts", "*.tsx", "*.js", "*.jsx"],
    },
    KnownServer {
        name: "typescript",
        command: &["typescript-language-server", "--stdio"],
        files: &["*.ts", "*.tsx", "*.js", "*.jsx"],
    },
    KnownServer {
        name: "rust",
        command: &["rust-analyzer"],
        files: &["*.rs"],
    },
    KnownServer {
        name: "go",
        command: &["gopls"],
        files: &["*.go"],
    },
    KnownServer {
        name: "c",
        command: &["clangd"],
        files: &["*.c", "*.h", "*.cc", "*.cpp", "*.hpp"],
    },
];

const PYTHON: &[&str] = &[
    "pyrightconfig.json",
    "pyproject.toml",
    "setup.py",
    "setup.cfg",
];
const NODE: &[&str] = &["tsconfig.json", "jsconfig.json", "package.json"];
const RUST: &[&str] = &["Cargo.toml"];
const GO: &[&str] = &["go.mod"];
const C: &[&str] = &["compile_commands.json", "compile_flags.txt", ".clangd"];
const OTHERS: &[&str] = &[
    "pom.xml",
    "build.gradle",
    "build.gradle.kts",
    "Gemfile",
    "composer.json",
    "mix.exs",
    "Package.swift",
    "pubspec.yaml",
    "build.zig",
];

/// The protocol's name for the language of a file. For most languages it is the extension.
pub fn id(file: &Path) -> &str {
    match file.extension().and_then(|it| it.to_str()) {
        Some("py" | "pyi") => "python",
        Some("ts" | "mts" | "cts") => "typescript",
        Some("tsx") => "typescriptreact",
        Some("js" | "mjs" | "cjs") => "javascript",
        Some("jsx") => "javascriptreact",
        Some("rs") => "rust",
        Some("h") => "c",
        Some("cc" | "cxx" | "hh" | "hpp") => "cpp",
        Some("cs") => "csharp",
        Some("rb") => "ruby",
        Some("kt" | "kts") => "kotlin",
        Some("ex" | "exs") => "elixir",
        Some("hs") => "haskell",
        Some("sh" | "bash") => "shellscript",
        Some("yml") => "yaml",
        Some("md") => "markdown",
        Some(extension) => extension,
        None => "plaintext",
    }
}

pub fn is_marker(name: &str) -> bool {
    [PYTHON, NODE, RUST, GO, C, OTHERS]
        .iter()
        .any(|markers| markers.contains(&name))
}

/// Whether the folder is the top of a workspace, all of which a server loads from any member.
fn is_workspace(folder: &Path, language: &str) -> bool {
    match language {
        "rust" => !settings::toml(&folder.join("Cargo.toml"))["workspace"].is_null(),
        "go" => folder.join("go.work").exists(),
        _ => false,
    }
}

/// The Python environment for a server with this root, unless the user has activated one. A
/// worktree that has none of its own uses the main checkout's.
pub fn virtual_environment(place: &Place) -> Option<PathBuf> {
    let own = || {
        place
            .cwd
            .ancestors()
            .take_while(|folder| folder.starts_with(&place.root))
    };
    let folders = own()
        .map(Path::to_owned)
        .chain(own().filter_map(Checkout::counterpart));
    let mut candidates = folders.flat_map(|folder| [folder.join(".venv"), folder.join("venv")]);
    candidates
        .find(|it| it.join("pyvenv.cfg").is_file())
        .filter(|_| place.env.var("VIRTUAL_ENV").is_none())
}

/// The folder in which that environment, or the activated one, has its packages.
pub fn installed_packages(place: &Place) -> Option<PathBuf> {
    let environment =
        virtual_environment(place).or_else(|| place.env.var("VIRTUAL_ENV").map(PathBuf::from))?;
    Some(
        environment
            .join("lib")
            .read_dir()
            .ok()?
            .next()?
            .ok()?
            .path()
            .join("site-packages"),
    )
}

/// The workspace that `file` is in, or else the nearest folder above it that has a marker for its
/// language, or else `project`.
pub fn root(project: &Path, file: &Path) -> PathBuf {
    let markers = match id(file) {
        "python" => PYTHON.to_vec(),
        "typescript" | "typescriptreact" | "javascript" | "javascriptreact" => NODE.to_vec(),
        "rust" => RUST.to_vec(),
        "go" => GO.to_vec(),
        "c" | "cpp" => C.to_vec(),
        _ => [PYTHON, NODE, RUST, GO, C, OTHERS].concat(),
    };
    let above = || {
        file.ancestors()
            .skip(1)
            .take_while(|folder| folder.starts_with(project))
    };
    let has_marker = |folder: &&Path| markers.iter().any(|marker| folder.join(marker).exists());
    let workspace = above().find(|folder| is_workspace(folder, id(file)));
    workspace
        .or_else(|| above().find(has_marker))
        .unwrap_or(project)
        .to_owned()
}
