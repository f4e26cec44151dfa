//! Each markup as people write it, and as nobody does.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::{Format, layout, summarize};

const FORMATS: [Format; 4] = [Format::Markdown, Format::Mdx, Format::Rst, Format::AsciiDoc];

fn assert_summary(body: &str, format: Format, title: &str, lead: &str) {
    let summary = summarize(body, format);
    assert_eq!(summary.title.as_deref(), Some(title), "{body}");
    assert_eq!(summary.lead.as_deref(), Some(lead), "{body}");
}

/// Each heading as its level, its text and the first line of its section.
fn headings(body: &str, format: Format) -> Vec<String> {
    let mut rows = Vec::new();
    for heading in layout(body, format).headings {
        let first_line = body[heading.start..].lines().next().unwrap();
        rows.push(format!("{} {} | {first_line}", heading.level, heading.text));
    }
    rows
}

fn references(body: &str, format: Format) -> Vec<String> {
    let all = summarize(body, format).references.into_iter();
    all.map(|it| format!("{} {}", it.target, it.text).trim().to_owned())
        .collect()
}

#[test]
fn an_rst_lead_is_found_past_directives_fields_and_badges() {
    let body = ":orphan:\n\n.. A comment\n   on two lines.\n\n.. _top:\n\n=========\n The ``db``\n=========\n\n\
                |ci| |docs|\n\n.. note::\n   :class: x\n\n   Not this.\n\n:Author: Ann\n\n\
                :mod:`~db` keeps **rows** in\n`Postgres <https://a.org>`_ and Redis::\n\n  code\n";
    assert_summary(
        body,
        Format::Rst,
        "The db",
        "db keeps rows in Postgres and Redis:",
    );
}

#[test]
fn rst_levels_follow_the_order_of_the_underlines() {
    let body = "###\nTop\n###\n\n.. _one:\n\nOne\n~~~\n\n::\n\n  No\n  ==\n\n----\n\nDeep title\n####\n\n\
                == ==\na  b\n== ==\n\nTwo\n~~~\n";
    let expected = [
        "1 Top | ###",
        "2 One | .. _one:",
        "3 Deep title | Deep title",
        "2 Two | Two",
    ];
    assert_eq!(headings(body, Format::Rst), expected);
}

#[test]
fn rst_links_are_references() {
    let body = ":doc:`a`, :doc:`Bee </x/b>`, `Sea <c.rst>`_, ``d/e.md``, :ref:`f`.\n\n\
                .. seealso::\n\n   :doc:`j`\n\n.. code-block:: rst\n\n   :doc:`no`\n\n\
                `Web <https://a.org/no.md>`_\n";
    let expected = ["a.rst", "/x/b.rst Bee", "c.rst Sea", "d/e.md", "j.rst"];
    assert_eq!(references(body, Format::Rst), expected);
}

#[test]
fn an_asciidoc_lead_is_found_past_the_header_and_notes() {
    let body = "////\nLicence\n////\n[[db]]\n= The `db`\nAnn Lee <ann@a.org>\n:toc: left\n\n\
                image:https://a.org/ci.svg[CI]\n\nifdef::env[]\nNOTE: Not this.\nendif::[]\n\n\
                [TIP]\n====\nNor this.\n====\n\n.Caption\nKeeps *rows* in\nhttps://a.org/pg[Postgres^].\n";
    assert_summary(body, Format::AsciiDoc, "The db", "Keeps rows in Postgres.");
    assert_summary(
        "Store\n=====\n\nKeeps rows.",
        Format::AsciiDoc,
        "Store",
        "Keeps rows.",
    );
}

#[test]
fn an_asciidoc_section_starts_at_its_anchor_and_never_in_code() {
    let body = "= Top\n\n[[one]]\n== One ==\n\n[source]\n----\n# no\n== no\n----\n\n=== C#\n";
    let expected = ["1 Top | = Top", "2 One | [[one]]", "3 C# | === C#"];
    assert_eq!(headings(body, Format::AsciiDoc), expected);
}

#[test]
fn asciidoc_links_are_references() {
    let body = "xref:a.adoc#x[Ay] link:c.md[Sea] https://a.org/no.md[Web] `e/f.md`\n\n\
                |===\n| xref:h.adoc[]\n|===\n\n----\nxref:no.adoc[]\n----\n";
    let expected = ["a.adoc Ay", "c.md Sea", "e/f.md", "h.adoc"];
    assert_eq!(references(body, Format::AsciiDoc), expected);
}

#[test]
fn mdx_is_read_without_its_code() {
    let body = "import {\n  Tabs,\n} from '@theme/Tabs';\nimport Setup from './_setup.mdx';\n\n\
                export const a = {\n\n  b: 1,\n};\n\n{/* It's a\n\ncomment */}\n\n# Store {#store}\n\n\
                <Card\n  title=\"a > b\"\n  on={() => go()}\n/>\n<Intro>\n    Keeps [rows](r.md).\n</Intro>\n## Usage\n\n\
                <Tabs>\n    ```sh\n    # no\n    ```\n</Tabs>\n";
    assert_summary(body, Format::Mdx, "Store", "Keeps rows.");
    assert_eq!(
        headings(body, Format::Mdx),
        ["1 Store | # Store {#store}", "2 Usage | ## Usage"]
    );
    assert_eq!(references(body, Format::Mdx), ["r.md rows", "./_setup.mdx"]);
}

#[test]
fn a_site_generators_marks_in_markdown_are_no_lead() {
    let body =
        "# Store { #store }\n\n:::tip\nNot this.\n:::\n\n{% include a.html %}\n\nKeeps rows.";
    assert_summary(body, Format::Markdown, "Store", "Keeps rows.");
}

/// Text made of the marks of every format.
fn markup_soup() -> impl Strategy<Value = String> {
    const PIECES: &str = "\n¦\n\n¦ ¦   ¦\t¦\r¦\u{a0}¦a¦語¦= ¦# ¦## ¦====¦----¦--¦~~~¦```¦`¦``¦*¦_¦|¦|===¦.. ¦..¦::¦:¦.. _¦\
                          toctree::¦meta::¦:description:¦:doc:¦<¦>¦<<¦>>¦[¦]¦[[¦{¦}¦\"¦'¦ \\¦import ¦<A¦xref:¦include::¦a.md¦$";
    let pieces = prop::sample::select(PIECES.split('¦').collect::<Vec<_>>());
    prop::collection::vec(pieces, 0..60).prop_map(|pieces| pieces.concat())
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 2000,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn any_text_is_read_and_its_sections_cover_it(body in markup_soup()) {
        for format in FORMATS {
            summarize(&body, format);
            let sections = crate::catalog::sections::cut(&body, format);
            let joined: String = sections.into_iter().map(|section| &body[section.range]).collect();
            prop_assert_eq!(&joined, &body);
        }
    }
}
