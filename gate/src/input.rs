//! Files that people write and save, as text.
//!
//! A byte order mark is dropped. One for UTF-16, which Windows PowerShell's `>` writes, is followed.

use std::fs::File;
use std::io::{self, ErrorKind, Read};
use std::path::Path;

use encoding_rs_io::DecodeReaderBytesBuilder;
use serde::{Deserialize, Deserializer};

/// A configuration, a token, or a file of keys or certificates.
pub const MAX_SETTINGS_BYTES: usize = 4 << 20;

/// `reader` in UTF-8, for what is too long to hold. Bytes that are not valid pass through.
pub fn decoded(reader: impl Read) -> impl Read {
    DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(reader)
}

/// All of `reader`. More than `limit` bytes is [`ErrorKind::FileTooLarge`], and no text [`ErrorKind::InvalidData`].
pub fn text(reader: impl Read, limit: usize) -> io::Result<String> {
    String::from_utf8(bytes(reader, limit)?).map_err(|error| {
        let valid = &error.as_bytes()[..error.utf8_error().valid_up_to()];
        let line = valid.split(|byte| *byte == b'\n').count();
        io::Error::new(ErrorKind::InvalidData, format!("line {line} is not UTF-8 text; save it as UTF-8"))
    })
}

/// A configuration, a token or a key.
pub fn settings(path: &Path) -> io::Result<String> {
    text(File::open(path)?, MAX_SETTINGS_BYTES)
}

/// PEM may have notes in any encoding between its sections. Files that were joined may each bring a byte order mark,
/// and PEM's readers silently skip a section that starts with one.
pub fn pem(path: &Path) -> io::Result<String> {
    Ok(String::from_utf8_lossy(&bytes(File::open(path)?, MAX_SETTINGS_BYTES)?).replace('\u{FEFF}', ""))
}

fn bytes(reader: impl Read, limit: usize) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::with_capacity(1024);
    if decoded(reader).take(limit as u64 + 1).read_to_end(&mut bytes)? > limit {
        return Err(io::Error::new(ErrorKind::FileTooLarge, format!("it is larger than {} MiB", limit >> 20)));
    }
    Ok(bytes)
}

/// For `deserialize_with`: a list, or one value that stands for a list of it. `null` is the empty list.
pub fn one_or_many<'de, D: Deserializer<'de>, T: Deserialize<'de>>(from: D) -> Result<Vec<T>, D::Error> {
    let items = match serde_json::Value::deserialize(from)? {
        serde_json::Value::Null => Vec::new(),
        serde_json::Value::Array(items) => items,
        item => vec![item],
    };
    items.into_iter().map(|item| T::deserialize(item).map_err(serde::de::Error::custom)).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_way_to_save_a_text_reads_alike() {
        let (plain, marked) = ("é: 😀\r\n", "\u{FEFF}é: 😀\r\n");
        let utf16 = |order: fn(u16) -> [u8; 2]| Vec::from_iter(marked.encode_utf16().flat_map(order));
        for saved in [plain.into(), marked.into(), utf16(u16::to_le_bytes), utf16(u16::to_be_bytes)] {
            assert_eq!(text(&saved[..], plain.len()).unwrap(), plain);
        }
    }

    #[test]
    fn what_is_no_text_or_has_no_end_is_refused() {
        assert!(text(&b"a\nb: caf\xE9\n"[..], 100).unwrap_err().to_string().starts_with("line 2 is not UTF-8"));
        assert_eq!(text(io::repeat(0), 1 << 20).unwrap_err().to_string(), "it is larger than 1 MiB");
    }
}
