//! Folding a long list of paths into a few lines, by folder.

use std::collections::BTreeMap;

/// One file, or several under one label.
#[derive(Debug, PartialEq)]
pub struct Line {
    /// A file's path, `folder/` for all that is below a folder, or `folder/*` for its own files.
    pub label: String,
    /// Indexes into the list of paths.
    pub members: Vec<usize>,
}

/// Opens the fullest folders for as long as the result has at most `limit` lines. It has more only
/// if the top folder alone needs more.
pub fn fold(paths: &[&str], limit: usize) -> Vec<Line> {
    let everything: Vec<usize> = (0..paths.len()).collect();
    let mut lines = open(paths, &everything, limit);
    loop {
        let room = (limit + 1).saturating_sub(lines.len());
        let mut folders: Vec<usize> = (0..lines.len()).collect();
        folders.retain(|&line| lines[line].members.len() > 1 && lines[line].label.ends_with('/'));
        folders.sort_by_key(|&line| std::cmp::Reverse(lines[line].members.len()));
        let opened = folders.into_iter().find_map(|line| {
            let parts = open(paths, &lines[line].members, room);
            (parts.len() > 1 && parts.len() <= room).then_some((line, parts))
        });
        let Some((line, parts)) = opened else {
            return lines;
        };
        lines.splice(line..=line, parts);
    }
}

/// The content of the innermost folder that holds all `members`. Its own files share a line if
/// there is no room for one each.
fn open(paths: &[&str], members: &[usize], room: usize) -> Vec<Line> {
    let folder = shared_folder(paths, members);
    let mut files = Vec::new();
    let mut subfolders: BTreeMap<&str, Vec<usize>> = BTreeMap::new();
    for &member in members {
        match paths[member][folder.len()..].split_once('/') {
            Some((name, _)) => subfolders.entry(name).or_default().push(member),
            None => files.push(member),
        }
    }
    let line = |members: Vec<usize>| Line {
        label: match members[..] {
            [only] => paths[only].to_owned(),
            _ => shared_folder(paths, &members).to_owned(),
        },
        members,
    };
    let mut lines = Vec::new();
    if files.len() > 1 && files.len() + subfolders.len() > room {
        lines.push(Line {
            label: format!("{folder}*"),
            members: files,
        });
    } else {
        lines.extend(files.into_iter().map(|file| line(vec![file])));
    }
    lines.extend(subfolders.into_values().map(line));
    lines
}

/// It is empty or ends with `/`.
fn shared_folder<'a>(paths: &[&'a str], members: &[usize]) -> &'a str {
    let first = members.first().map_or("", |&member| paths[member]);
    let mut folders = first.rmatch_indices('/').map(|(slash, _)| &first[..=slash]);
    let is_shared = |folder: &&str| {
        members
            .iter()
            .all(|&member| paths[member].starts_with(folder))
    };
    folders.find(is_shared).unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_path_is_in_one_line_and_folders_open_as_room_allows() {
        let paths = [
            "a.md",
            "docs/api/x.md",
            "docs/api/y.md",
            "docs/b.md",
            "docs/c.md",
            "web/src/d.md",
        ];
        for (limit, labels) in [
            (3, &["a.md", "docs/", "web/src/d.md"][..]),
            (4, &["a.md", "docs/*", "docs/api/", "web/src/d.md"]),
            (
                5,
                &[
                    "a.md",
                    "docs/b.md",
                    "docs/c.md",
                    "docs/api/",
                    "web/src/d.md",
                ],
            ),
        ] {
            let lines = fold(&paths, limit);
            assert_eq!(
                lines.iter().map(|line| &line.label).collect::<Vec<_>>(),
                labels
            );
            assert_eq!(
                lines.iter().map(|line| line.members.len()).sum::<usize>(),
                paths.len()
            );
        }
        assert_eq!(fold(&paths, usize::MAX - 1).len(), paths.len());
        assert_eq!(fold(&[], 3), []);
    }
}
