//! The table of modules in `src/lib.rs` tells the truth.

use std::collections::HashMap;
use std::fs::read_to_string;
use std::path::Path;

use regex::Regex;

#[test]
fn a_module_uses_only_those_in_the_rows_below_it() {
    let source = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let library = read_to_string(source.join("lib.rs")).unwrap();
    let mut rows = HashMap::new();
    for (row, line) in library.lines().enumerate() {
        if line.starts_with("//! | `") {
            let names = line.split('|').nth(1).unwrap().split(',');
            rows.extend(names.map(|name| (name.trim_matches([' ', '`']), row)));
        }
    }
    let used_module = Regex::new("crate::([a-z_]+)").unwrap();
    for entry in ignore::Walk::new(&source) {
        let file = entry.unwrap().into_path();
        let path = file.strip_prefix(&source).unwrap().to_str().unwrap();
        let module = path.split(['/', '.']).next().unwrap();
        if file.is_dir() || path.contains("test") || ["lib", "main", "fuzz"].contains(&module) {
            continue;
        }
        let text = read_to_string(&file).unwrap();
        let code = text.split("#[cfg(test)]\nmod tests").next().unwrap();
        for line in code.lines().filter(|line| !line.trim().starts_with("//")) {
            for (_, [used]) in used_module.captures_iter(line).map(|it| it.extract()) {
                let is_below = rows[used] > rows[module];
                assert!(used == module || is_below, "{path} uses {used}");
            }
        }
    }
}
