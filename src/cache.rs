//! The layout of a cache file. Each is replaced whole and carries a checksum, so a damaged one reads as absent.
//!
//! They are read, not mapped: a mapped file that someone truncates would kill the supervisor, and the agent with it.

use std::io::Read;
use std::path::Path;

use anyhow::Result;
use serde::Serialize;
use serde::de::DeserializeOwned;
use xxhash_rust::xxh3::xxh3_64_with_seed;

use crate::paths::{open_regular, write_private};

/// Writes `bulk` as it is, then `head`, the length of `bulk`, and a checksum that holds only for this `format`.
pub fn save(file: &Path, format: u64, head: &impl Serialize, bulk: &[u8]) -> Result<()> {
    let mut bytes = postcard::to_extend(head, bulk.to_vec())?;
    bytes.extend((bulk.len() as u64).to_le_bytes());
    bytes.extend(xxh3_64_with_seed(&bytes, format).to_le_bytes());
    write_private(file, &bytes)
}

pub fn load<Head: DeserializeOwned>(file: &Path, format: u64) -> Option<(Head, Vec<u8>)> {
    let mut bytes = Vec::new();
    open_regular(file)?.read_to_end(&mut bytes).ok()?;
    let (content, checksum) = bytes.split_last_chunk()?;
    if xxh3_64_with_seed(content, format) != u64::from_le_bytes(*checksum) {
        return None;
    }
    let (content, bulk) = content.split_last_chunk()?;
    let bulk = usize::try_from(u64::from_le_bytes(*bulk)).ok()?;
    let head = postcard::from_bytes(content.get(bulk..)?).ok()?;
    bytes.truncate(bulk);
    Some((head, bytes))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_flipped_byte_or_lost_tail_reads_as_absent() {
        let dir = tempfile::tempdir().unwrap();
        let file = dir.path().join("cache");
        save(&file, 1, &7u32, b"bulk").unwrap();
        assert_eq!(load(&file, 1), Some((7u32, b"bulk".to_vec())));
        assert_eq!(load::<u32>(&file, 2), None);
        let good = std::fs::read(&file).unwrap();
        for at in 0..good.len() {
            let mut flipped = good.clone();
            flipped[at] ^= 1;
            for bad in [&flipped, &good[..at]] {
                std::fs::write(&file, bad).unwrap();
                assert_eq!(load::<u32>(&file, 1), None);
            }
        }
    }
}
