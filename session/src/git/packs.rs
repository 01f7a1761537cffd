//! Whether a pack has an object, from its index (version 2, in `gitformat-pack`).

use std::fs::{self, File};
use std::os::unix::fs::FileExt;
use std::path::Path;

use zerocopy::big_endian::U32;
use zerocopy::{FromBytes, FromZeros, IntoBytes};

use super::Id;

/// Each stays open. An object in one of the others is merely written again.
const MOST_PACKS: usize = 32;
/// Reading this many takes little longer than reading one.
const NAMES_AT_ONCE: usize = 128;

#[derive(FromBytes, IntoBytes)]
#[repr(C)]
struct Header {
    signature: [u8; 8],
    /// How many names begin with this byte or a lower one. The names follow, in order.
    counts: [U32; 256],
}

pub(super) struct Packs(Vec<(File, Header)>);

impl Packs {
    pub fn open(objects: &Path) -> Packs {
        let files = fs::read_dir(objects.join("pack")).into_iter().flatten().flatten().map(|entry| entry.path());
        let indexes = files.filter(|path| path.extension() == Some("idx".as_ref()));
        // A cruft pack holds what is about to be pruned.
        let lasting = indexes.filter(|index| !index.with_extension("mtimes").exists());
        let open = |index: &Path| {
            let (file, mut header) = (File::open(index).ok()?, Header::new_zeroed());
            file.read_exact_at(header.as_mut_bytes(), 0).ok()?;
            (header.signature == *b"\xfftOc\0\0\0\x02" && index.with_extension("pack").exists())
                .then_some((file, header))
        };
        Packs(lasting.filter_map(|index| open(&index)).take(MOST_PACKS).collect())
    }

    pub fn have(&self, id: &Id) -> bool {
        self.0.iter().any(|(file, header)| lists(file, header, id.digest()))
    }
}

fn lists(index: &File, header: &Header, wanted: &[u8]) -> bool {
    let count = |byte: u8| u64::from(header.counts[usize::from(byte)].get());
    let (mut low, mut high) = (wanted[0].checked_sub(1).map_or(0, count), count(wanted[0]));
    let buffer = &mut [0; 32 * NAMES_AT_ONCE];
    while low < high {
        let length = (high - low).min(NAMES_AT_ONCE as u64);
        let start = low + (high - low - length) / 2;
        let names = &mut buffer[..length as usize * wanted.len()];
        if index.read_exact_at(names, size_of::<Header>() as u64 + start * wanted.len() as u64).is_err() {
            return false;
        }
        match names.chunks_exact(wanted.len()).enumerate().find(|(_, name)| *name >= wanted) {
            Some((_, name)) if name == wanted => return true,
            Some((0, _)) => high = start,
            Some(_) => return false,
            None => low = start + length,
        }
    }
    false
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_name_of_a_crowded_index_is_found_and_none_between_them() {
        let name = |number: u16| [&[7][..], &number.to_be_bytes(), &[0; 17]].concat();
        let mut header = Header::new_zeroed();
        header.counts[7..].fill(1000.into());
        let names = Vec::from_iter((0..1000).flat_map(|number| name(2 * number + 1)));
        let index = tempfile::tempfile().unwrap();
        index.write_all_at(&names, size_of::<Header>() as u64).unwrap();
        assert!((0..=2000).all(|number| lists(&index, &header, &name(number)) == (number % 2 == 1)));
    }
}
