//! What a doc's own text says about its role and its standing.

use serde::{Deserialize, Serialize};

use super::status::DocStatus;
use super::wording::Wording;
use crate::catalog::doc::Role;
use crate::catalog::frontmatter::Frontmatter;
use crate::text;

/// Frontmatter keys that only a site generator reads.
const SITE_KEYS: [&str; 8] = [
    "sidebar_position",
    "sidebar_label",
    "sidebar_title",
    "nav_order",
    "permalink",
    "layout",
    "slug",
    "link_title",
];
/// The start of a doc shows its kind, so no more than this many bytes are counted.
const SAMPLE_BYTES: usize = 16 << 10;
const MAX_ROLE: usize = 40;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Signs {
    /// The frontmatter's `role`, or what it says if that is no role.
    pub(super) declared_role: Option<Result<Role, String>>,
    pub(super) status: DocStatus,
    pub wording: Option<Wording>,
    /// It says nothing but `@path`, as a CLAUDE.md does that stands in for an AGENTS.md.
    pub only_imports: bool,
    pub(super) has_site_keys: bool,
    /// It has ticked boxes, so it tracks work. A list with no ticks may be one to use every time.
    pub(super) tracks_work: bool,
    /// Much of it is orders and bans.
    pub(super) gives_orders: bool,
    /// It speaks to "you" throughout.
    pub(super) addresses_reader: bool,
    /// It speaks of source files, tests and pull requests, which only contributors care about.
    pub(super) speaks_of_source: bool,
    pub(super) is_english: bool,
}

impl Signs {
    /// Gives the doc this role, unless it declares one.
    pub fn set_default_role(&mut self, role: Role) {
        self.declared_role.get_or_insert(Ok(role));
    }

    pub fn read(front: &Frontmatter, body: &str) -> Self {
        let counts = Counts::of(&body[..body.floor_char_boundary(SAMPLE_BYTES)]);
        let declared_role = front
            .text("role")
            .map(|name| Role::named(&name).ok_or_else(|| text::one_line(&name, MAX_ROLE)));
        Self {
            declared_role,
            status: DocStatus::read(front, body),
            wording: Wording::of(body),
            only_imports: only_imports(body),
            has_site_keys: SITE_KEYS.iter().any(|key| front.text(key).is_some()),
            tracks_work: counts.ticked >= 3 && counts.boxes * 10 >= counts.lines,
            gives_orders: counts.orders >= 4 && counts.orders * 4 >= counts.lines,
            addresses_reader: counts.yous >= 3 && counts.yous * 100 >= counts.words,
            speaks_of_source: counts.source_words >= 2 && counts.source_words * 250 >= counts.words,
            is_english: counts.english_words >= counts.foreign_words,
        }
    }
}

fn only_imports(body: &str) -> bool {
    let mut lines = body
        .lines()
        .map(str::trim)
        .filter(|line| !line.is_empty() && !line.starts_with('#'))
        .peekable();
    lines.peek().is_some() && lines.all(|line| line.starts_with('@') && !line.contains(' '))
}

/// Counts over a doc's prose, without its code blocks and headings.
#[derive(Default)]
struct Counts {
    lines: usize,
    boxes: usize,
    ticked: usize,
    orders: usize,
    words: usize,
    english_words: usize,
    foreign_words: usize,
    yous: usize,
    source_words: usize,
}

impl Counts {
    fn of(body: &str) -> Self {
        let mut counts = Self::default();
        let mut in_code = false;
        for line in body.to_ascii_lowercase().lines().map(str::trim) {
            if line.starts_with("```") || line.starts_with("~~~") {
                in_code = !in_code;
            } else if !in_code && !line.is_empty() && !line.starts_with(['#', '<']) {
                counts.add_line(line);
            }
        }
        counts
    }

    fn add_line(&mut self, line: &str) {
        const ORDERS: [&str; 9] = [
            "always ", "never ", "do not ", "don't ", "avoid ", "prefer ", "use ", "keep ", "must ",
        ];
        self.lines += 1;
        let item = line.trim_start_matches(|c: char| "-*+. ".contains(c) || c.is_ascii_digit());
        let is_ticked = item.starts_with("[x]");
        self.ticked += usize::from(is_ticked);
        self.boxes += usize::from(is_ticked || item.starts_with("[ ]"));
        self.orders += usize::from(ORDERS.iter().any(|order| item.starts_with(order)));
        for word in line.split_ascii_whitespace() {
            self.add_word(word.trim_matches(|c: char| c.is_ascii_punctuation()));
        }
    }

    fn add_word(&mut self, word: &str) {
        self.words += usize::from(!word.is_empty());
        match word {
            "the" | "and" | "of" | "to" | "with" | "for" | "is" | "are" | "this" | "that" => {
                self.english_words += 1;
            }
            // Short words of the languages that can be written without any accent.
            "de" | "la" | "le" | "el" | "que" | "para" | "der" | "die" | "und" | "di" | "il"
            | "che" | "het" | "een" | "dan" | "yang" => self.foreign_words += 1,
            _ if word.chars().any(|c| !c.is_ascii() && c.is_alphabetic()) => {
                self.foreign_words += 1
            }
            "you" | "your" | "you'll" | "you're" => self.yous += 1,
            "codebase" | "tests" | "pr" | "prs" | "contributors" | "maintainers" | "refactor" => {
                self.source_words += 1;
            }
            _ => self.source_words += usize::from(is_source_path(word)),
        }
    }
}

fn is_source_path(word: &str) -> bool {
    const FOLDERS: [&str; 8] = [
        "src/",
        "lib/",
        "pkg/",
        "internal/",
        "packages/",
        "crates/",
        "test/",
        "tests/",
    ];
    FOLDERS.iter().any(|folder| word.starts_with(folder))
}
