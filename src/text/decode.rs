//! The one place where bytes on disk become text.

use std::fs::OpenOptions;
use std::io::Read;
use std::os::unix::fs::OpenOptionsExt;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use encoding_rs::{UTF_8, WINDOWS_1252};

/// Reads a regular file of at most `limit` bytes as text with LF line ends. The error names the
/// file, and its `root_cause` is the reason alone.
pub fn read(path: &Path, limit: u64) -> Result<String> {
    read_bytes(path, limit)
        .and_then(|bytes| decode(&bytes))
        .with_context(|| format!("cannot read {}", path.display()))
}

fn read_bytes(path: &Path, limit: u64) -> Result<Vec<u8>> {
    // Without O_NONBLOCK, opening a FIFO waits for a writer.
    let file = OpenOptions::new()
        .read(true)
        .custom_flags(libc::O_NONBLOCK)
        .open(path)?;
    let meta = file.metadata()?;
    ensure!(!meta.is_dir(), "it is a folder");
    ensure!(meta.is_file(), "it is not a regular file");
    ensure!(meta.len() <= limit, "it is larger than {} KiB", limit >> 10);
    let mut bytes = Vec::with_capacity(meta.len() as usize + 1);
    file.take(limit).read_to_end(&mut bytes)?;
    Ok(bytes)
}

/// Decodes as a byte order mark says, or else as UTF-8, and turns every line end into LF. What is
/// not UTF-8 is taken for Windows-1252, which older editors on Windows save.
pub fn decode(bytes: &[u8]) -> Result<String> {
    let encoding = str::from_utf8(bytes).map_or(WINDOWS_1252, |_| UTF_8);
    let (text, _, _) = encoding.decode(bytes);
    ensure!(!text.contains('\0'), "it is not text");
    Ok(text.replace("\r\n", "\n").replace('\r', "\n"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_common_way_to_save_gives_the_same_text() {
        let text = "café – ok\nnext\n";
        let crlf = text.replace('\n', "\r\n");
        let le: Vec<u8> = crlf.encode_utf16().flat_map(u16::to_le_bytes).collect();
        let be: Vec<u8> = crlf.encode_utf16().flat_map(u16::to_be_bytes).collect();
        for bytes in [
            text.into(),
            format!("\u{feff}{crlf}").into_bytes(),
            text.replace('\n', "\r").into_bytes(),
            [b"\xff\xfe", &le[..]].concat(),
            [b"\xfe\xff", &be[..]].concat(),
            b"caf\xe9 \x96 ok\nnext\n".to_vec(),
        ] {
            assert_eq!(decode(&bytes).unwrap(), text, "{bytes:?}");
        }
    }

    #[test]
    fn binary_files_folders_and_large_files_are_refused_by_name() {
        let dir = tempfile::tempdir().unwrap();
        let file = dir.path().join("zeros.md");
        std::fs::write(&file, [0; 2048]).unwrap();
        let error = |path, limit| format!("{:#}", read(path, limit).unwrap_err());
        assert!(error(&file, 4096).ends_with("zeros.md: it is not text"));
        assert!(error(&file, 1024).ends_with("zeros.md: it is larger than 1 KiB"));
        assert!(error(dir.path(), 1024).ends_with("it is a folder"));
    }
}
