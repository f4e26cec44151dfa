//! The one place where bytes on disk become text.

use std::fs::OpenOptions;
use std::io::Read;
use std::os::unix::fs::OpenOptionsExt;
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE, WINDOWS_1252};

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

/// Decodes UTF-8, UTF-16 (with or without a BOM) or Windows-1252, turns CRLF and CR into LF, and
/// drops colour codes.
pub fn decode(bytes: &[u8]) -> Result<String> {
    let (encoding, body) = match Encoding::for_bom(bytes) {
        Some((encoding, bom)) => (encoding, &bytes[bom..]),
        None => (guess_encoding(bytes), bytes),
    };
    let text = encoding.decode_without_bom_handling(body).0;
    if text.contains('\0') {
        bail!("it is not text");
    }
    // A file can have a second BOM, added by a tool that did not look for one. DOS editors end a
    // file with Ctrl-Z.
    let text = text.trim_start_matches('\u{feff}').trim_end_matches('\x1a');
    let text = without_colours(text);
    if !text.contains('\r') {
        return Ok(text);
    }
    Ok(text
        .replace("\r\r\n", "\n")
        .replace("\r\n", "\n")
        .replace('\r', "\n"))
}

/// Removes ANSI colour codes, which text that was saved from a terminal often has.
fn without_colours(text: &str) -> String {
    let mut parts = text.split('\x1b');
    let mut plain = parts.next().unwrap_or_default().to_owned();
    for part in parts {
        let codes = part
            .strip_prefix('[')
            .map(|rest| rest.trim_start_matches(|c: char| c.is_ascii_digit() || c == ';'));
        match codes.and_then(|rest| rest.strip_prefix('m')) {
            Some(rest) => plain.push_str(rest),
            None => plain.extend(["\x1b", part]),
        }
    }
    plain
}

fn guess_encoding(bytes: &[u8]) -> &'static Encoding {
    // In UTF-16, every ASCII character has a zero byte, and its position gives the byte order.
    let head = &bytes[..bytes.len().min(1024)];
    let zeros = |start: usize| {
        head.iter()
            .skip(start)
            .step_by(2)
            .filter(|&&byte| byte == 0)
            .count()
    };
    match (zeros(0), zeros(1)) {
        (0, odd) if odd * 4 > head.len() => return UTF_16LE,
        (even, 0) if even * 4 > head.len() => return UTF_16BE,
        _ => {}
    }
    if str::from_utf8(bytes).is_ok() {
        return UTF_8;
    }
    // One stray byte must not garble a file that is otherwise UTF-8.
    let (mut good, mut bad) = (0, 0);
    for chunk in bytes.utf8_chunks() {
        good += chunk.valid().chars().filter(|c| !c.is_ascii()).count();
        bad += usize::from(!chunk.invalid().is_empty());
    }
    if good > bad { UTF_8 } else { WINDOWS_1252 }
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
            le,
            be,
            "\x1b[1;32mcafé\x1b[m – ok\nnext\x1b[0m\n".into(),
            b"caf\xe9 \x96 ok\nnext\n".to_vec(),
        ] {
            assert_eq!(decode(&bytes).unwrap(), text, "{bytes:?}");
        }
    }

    #[test]
    fn a_stray_byte_leaves_the_rest_as_utf8() {
        assert_eq!(decode(b"\xc3\xa9\xc3\xa9 \xff").unwrap(), "éé \u{fffd}");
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
