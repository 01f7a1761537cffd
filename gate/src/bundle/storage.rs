//! The memory that holds a bundle.

use std::alloc::{Layout, handle_alloc_error};
use std::fs::File;
use std::io;
use std::ops::Deref;
use std::sync::Arc;

use memmap2::{Mmap, MmapMut};

const HUGE_PAGE_LEN: usize = 2 << 20;

pub(super) enum Storage {
    Mapped(Mmap),
    Owned(Vec<u8>),
    Shared(SharedBytes),
}

impl Deref for Storage {
    type Target = [u8];

    #[inline]
    fn deref(&self) -> &[u8] {
        match self {
            Storage::Mapped(map) => map,
            Storage::Owned(bytes) => bytes,
            Storage::Shared(bytes) => bytes,
        }
    }
}

/// The file must be replaced by rename, never rewritten in place, while it is mapped.
#[allow(unsafe_code)]
pub fn map(file: &File) -> io::Result<Mmap> {
    // SAFETY: a mapped file must not change. Ours are replaced by rename, which leaves this one as it is; and every
    // read of the map is bounds-checked, so no index that was read from it is trusted.
    unsafe { Mmap::map(file) }
}

/// Bytes that were just written. Clones share them.
#[derive(Clone)]
pub struct SharedBytes(Arc<MmapMut>, usize);

impl SharedBytes {
    /// Many go on huge pages: faulting in small ones takes several times as long as writing them.
    pub(super) fn new(len: usize, fill: impl FnOnce(&mut [u8])) -> SharedBytes {
        let room = if len > HUGE_PAGE_LEN / 4 { len.next_multiple_of(HUGE_PAGE_LEN) } else { len };
        let mut map = MmapMut::map_anon(room)
            .unwrap_or_else(|_| handle_alloc_error(Layout::array::<u8>(room).unwrap_or(Layout::new::<u8>())));
        #[cfg(target_os = "linux")]
        map.advise(memmap2::Advice::HugePage).ok();
        fill(&mut map[..len]);
        SharedBytes(Arc::new(map), len)
    }
}

impl Deref for SharedBytes {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        &self.0[..self.1]
    }
}
