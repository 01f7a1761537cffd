//! The names in a zip file, or in a tar file that is plain or gzipped. Whatever is unusual gives no list at all.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::os::unix::fs::FileExt;

use flate2::bufread::MultiGzDecoder;

const MAX_NAMES: usize = 20_000;
/// Of a tar file, unpacked, or of a zip file's directory.
const MAX_BYTES: u64 = 64 << 20;
const BLOCK: usize = 512;

pub(super) fn names(file: File) -> Option<Vec<String>> {
    let mut file = BufReader::new(file);
    let mut names = match file.fill_buf().ok()? {
        [b'P', b'K', 3, 4, ..] => zip(file.get_ref()),
        [0x1f, 0x8b, ..] => tar(MultiGzDecoder::new(file)),
        _ => tar(file),
    }?;
    names.retain(|name| !name.ends_with('/'));
    Some(names)
}

fn until_nul(field: &[u8]) -> String {
    String::from_utf8_lossy(field.split(|byte| *byte == 0).next().unwrap_or_default()).into_owned()
}

fn tar(archive: impl Read) -> Option<Vec<String>> {
    let (mut archive, mut header) = (archive.take(MAX_BYTES), [0; BLOCK]);
    let (mut names, mut long_name) = (Vec::new(), None);
    while names.len() <= MAX_NAMES {
        archive.read_exact(&mut header).ok()?;
        if header == [0; BLOCK] {
            // `tar -i` reads on past the end.
            let mut rest = BufReader::new(archive);
            let is_padding = rest.by_ref().bytes().all(|byte| matches!(byte, Ok(0)));
            return (is_padding && rest.get_ref().limit() > 0).then_some(names);
        }
        if &header[257..262] != b"ustar" {
            return None;
        }
        let size = u64::from_str_radix(until_nul(&header[124..136]).trim(), 8).ok()?;
        let mut body = archive.by_ref().take(size.next_multiple_of(BLOCK as u64));
        match header[156] {
            kind @ (b'L' | b'x' | b'g') => {
                let mut text = Vec::new();
                body.by_ref().take(size).read_to_end(&mut text).ok()?;
                let name = if kind == b'L' { Some(until_nul(&text)) } else { pax_path(&text)? };
                long_name = name.or(long_name);
            }
            b'K' => {}
            b'1'..=b'6' if size > 0 => return None,
            kind @ (0 | b'0'..=b'7') => {
                // GNU's header keeps times where POSIX's has the folder.
                let folder = if header[262] == 0 { until_nul(&header[345..500]) } else { String::new() };
                let slash = if folder.is_empty() { "" } else { "/" };
                let name = long_name.take().unwrap_or_else(|| folder + slash + &until_nul(&header[..100]));
                names.push(if kind == b'5' { name + "/" } else { name });
            }
            _ => return None,
        }
        io::copy(&mut body, &mut io::sink()).ok()?;
    }
    None
}

/// The name, if any, that records of the form `LENGTH key=value\n` give the next file.
fn pax_path(mut records: &[u8]) -> Option<Option<String>> {
    let mut path = None;
    while !records.is_empty() {
        let digits = records.iter().position(|byte| *byte == b' ')?;
        let (record, rest) = records.split_at_checked(until_nul(&records[..digits]).parse().ok()?)?;
        let pair = record.get(digits + 1..)?.strip_suffix(b"\n")?;
        if pair.starts_with(b"size=") || pair.starts_with(b"GNU.sparse.") {
            return None;
        }
        path = pair.strip_prefix(b"path=").map(until_nul).or(path);
        records = rest;
    }
    Some(path)
}

fn little_endian(bytes: &[u8], at: usize, length: usize) -> Option<usize> {
    Some(bytes.get(at..at + length)?.iter().rfold(0, |number, byte| number << 8 | usize::from(*byte)))
}

fn zip(file: &File) -> Option<Vec<String>> {
    /// The last record, with the longest comment.
    const TAIL: u64 = 22 + u16::MAX as u64;
    let read = |start: u64, length: u64| {
        let mut bytes = vec![0; (length <= MAX_BYTES).then_some(length as usize)?];
        file.read_exact_at(&mut bytes, start).ok().map(|()| bytes)
    };
    let size = file.metadata().ok()?.len();
    let tail = read(size.saturating_sub(TAIL), size.min(TAIL))?;
    let end = tail.windows(4).rposition(|mark| mark == b"PK\x05\x06")?;
    let directory = read(little_endian(&tail, end + 16, 4)? as u64, little_endian(&tail, end + 12, 4)? as u64)?;
    let (mut names, mut rest) = (Vec::new(), &directory[..]);
    while !rest.is_empty() {
        if !rest.starts_with(b"PK\x01\x02") || names.len() == MAX_NAMES {
            return None;
        }
        let name_end = 46 + little_endian(rest, 28, 2)?;
        // unzip takes the backslashes of an archive from Windows for slashes.
        names.push(until_nul(rest.get(46..name_end)?).replace('\\', "/"));
        rest = rest.get(name_end + little_endian(rest, 30, 2)? + little_endian(rest, 32, 2)?..)?;
    }
    Some(names)
}
