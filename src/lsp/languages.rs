//! What differs between languages: their names in the protocol, the files that mark a project's
//! root, and the servers that are commonly used.

use std::path::{Path, PathBuf};

/// A server that `doctor` suggests if its program is on `PATH`.
pub struct KnownServer {
    pub name: &'static str,
    pub command: &'static [&'static str],
    pub files: &'static [&'static str],
}

pub const KNOWN_SERVERS: [KnownServer; 7] = [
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

/// The nearest folder above `file` that has a marker for its language, or else `project`.
pub fn root(project: &Path, file: &Path) -> PathBuf {
    let markers = match id(file) {
        "python" => PYTHON.to_vec(),
        "typescript" | "typescriptreact" | "javascript" | "javascriptreact" => NODE.to_vec(),
        "rust" => RUST.to_vec(),
        "go" => GO.to_vec(),
        "c" | "cpp" => C.to_vec(),
        _ => [PYTHON, NODE, RUST, GO, C, OTHERS].concat(),
    };
    let above = file.ancestors().skip(1);
    for folder in above.take_while(|folder| folder.starts_with(project)) {
        if markers.iter().any(|marker| folder.join(marker).exists()) {
            return folder.to_owned();
        }
    }
    project.to_owned()
}
