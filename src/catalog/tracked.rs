//! Reads `.git/index`, the list of tracked files, in versions 2 to 4.

pub struct Entry<'a> {
    /// From the top of the work tree.
    pub path: &'a [u8],
    /// Seconds and nanoseconds, as git last saw the file.
    pub mtime: (u32, u32),
    pub size: u32,
    /// A regular file that git expects in the work tree: no submodule, and not left out of a sparse
    /// checkout.
    pub is_checked_out: bool,
}

/// Calls `visit` for each entry, in order of path. Returns whether anything may have been staged
/// since the last commit, or `None` if the index cannot be read to its end.
pub fn parse(index: &[u8], mut visit: impl FnMut(Entry)) -> Option<bool> {
    let rest = index.strip_prefix(b"DIRC")?;
    let (version, count) = (
        number(rest, 0).filter(|version| (2..=4).contains(version))?,
        number(rest, 4)?,
    );
    let mut rest = rest.get(8..)?;
    let mut path = Vec::new();
    // Only the repository's config says whether hashes are SHA-1 or SHA-256, but only one makes
    // sense of an entry.
    let hash = [20, 32]
        .into_iter()
        .find(|&hash| count == 0 || entry(rest, version, hash, &mut Vec::new()).is_some())?;
    for _ in 0..count {
        let (entry, length) = entry(rest, version, hash, &mut path)?;
        visit(entry);
        rest = rest.get(length..)?;
    }
    while let Some(size) = number(rest, 4).filter(|_| rest.len() > hash) {
        // The cached tree of the last commit. Staging a file marks its root as out of date, with a
        // negative count.
        if rest.starts_with(b"TREE") {
            return Some(rest.get(8..10) == Some(b"\0-"));
        }
        rest = rest.get(8..)?.get(size as usize..)?;
    }
    Some(true)
}

fn number(bytes: &[u8], at: usize) -> Option<u32> {
    Some(u32::from_be_bytes(*bytes.get(at..)?.first_chunk()?))
}

/// The entry at the start of `bytes`, and its length. `path` holds the previous entry's path, and
/// then this one's.
fn entry<'a>(
    bytes: &[u8],
    version: u32,
    hash: usize,
    path: &'a mut Vec<u8>,
) -> Option<(Entry<'a>, usize)> {
    const ASSUME_UNCHANGED: u32 = 0x8000_0000;
    const EXTENDED: u32 = 0x4000_0000;
    const SKIP_WORKTREE: u32 = 0x4000;
    const LONGEST_COUNTED: usize = 0xfff;
    let flags = number(bytes, 40 + hash)?;
    let is_extended = flags & EXTENDED != 0;
    let mut at = 40 + hash + if is_extended { 4 } else { 2 };
    let mut dropped = path.len();
    if version == 4 {
        // A path is written as how much of the previous one to drop, and what to add.
        dropped = 0;
        loop {
            let byte = *bytes.get(at)?;
            at += 1;
            dropped = dropped.checked_mul(128)? | usize::from(byte & 127);
            if byte < 128 {
                break;
            }
            dropped = dropped.checked_add(1)?;
        }
    }
    path.truncate(path.len().checked_sub(dropped)?);
    let added = memchr::memchr(0, bytes.get(at..)?)?;
    path.extend_from_slice(&bytes[at..at + added]);
    if path.len().min(LONGEST_COUNTED) != (flags >> 16) as usize & LONGEST_COUNTED {
        return None;
    }
    let length = if version == 4 {
        at + added + 1
    } else {
        (at + added + 1).next_multiple_of(8)
    };
    let is_skipped = flags & ASSUME_UNCHANGED != 0 || (is_extended && flags & SKIP_WORKTREE != 0);
    let is_checked_out = number(bytes, 24)? >> 12 == 0o10 && !is_skipped;
    Some((
        Entry {
            path,
            mtime: (number(bytes, 8)?, number(bytes, 12)?),
            size: number(bytes, 36)?,
            is_checked_out,
        },
        length,
    ))
}
