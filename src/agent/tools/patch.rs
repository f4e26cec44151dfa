//! The files that a patch in the format of Codex's `apply_patch` creates or changes.

const HEADERS: [&str; 3] = ["*** Add File:", "*** Update File:", "*** Move to:"];

/// The paths as the patch spells them. A line of a file's content starts with `+`, `-` or a space,
/// so it is never taken for a header.
pub fn files(patch: &str) -> Vec<&str> {
    let mut files = Vec::new();
    for line in patch.lines() {
        if let Some(path) = HEADERS.iter().find_map(|header| line.strip_prefix(header))
            && !path.trim().is_empty()
        {
            files.push(path.trim());
        }
    }
    files
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn headers_name_files_and_content_does_not() {
        let patch = "*** Begin Patch\r\n*** Add File: a b.py\r\n+*** Add File: quoted.py\n\
                     *** Update File: old.py\n*** Move to: new.py\n@@\n *** Update File: context.py\n\
                     *** Delete File: gone.py\n*** Add File: \n*** End Patch\n";
        assert_eq!(files(patch), ["a b.py", "old.py", "new.py"]);
    }
}
