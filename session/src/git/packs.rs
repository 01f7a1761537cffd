//! Whether a pack has an object, from its index (version 2, in `gitformat-pack`).

use std::cmp::Ordering;
use std::fs::{self, File};
use std::os::unix::fs::FileExt;
use std::path::Path;

use zerocopy::big_endian::U32;
use zerocopy::{FromBytes, FromZeros, IntoBytes};

use super::Id;

/// Each stays open. An object in one of the others is merely written again.
const MOST_PACKS: usize = 32;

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
    let name = &mut [0; 32][..wanted.len()];
    while low < high {
        let middle = low.midpoint(high);
        if index.read_exact_at(name, size_of::<Header>() as u64 + middle * wanted.len() as u64).is_err() {
            return false;
        }
        match (*name).cmp(wanted) {
            Ordering::Less => low = middle + 1,
            Ordering::Equal => return true,
            Ordering::Greater => high = middle,
        }
    }
    false
}
