//! Telling that a file has not changed, without reading it.

use std::os::fd::AsFd;
use std::time::{Duration, SystemTime};

use rustix::fs::Stat;
use zerocopy::{FromBytes, Immutable, IntoBytes, KnownLayout, Unaligned, little_endian};

/// A digest of a file's identity, size and times, one of which no program can set. The lowest bit says that the file
/// was old when it was looked at: otherwise, a write in the same tick of the clock would leave no trace.
#[derive(Clone, Copy, Debug, Default, PartialEq, FromBytes, IntoBytes, Immutable, KnownLayout, Unaligned)]
#[repr(transparent)]
pub(super) struct Stamp(little_endian::U64);

impl Stamp {
    /// Whether the file is surely as it was when `earlier` was made.
    pub fn proves(self, earlier: Stamp) -> bool {
        self == earlier && self.0.get() & 1 == 1
    }

    /// Whether nothing shows that the file has changed.
    pub fn resembles(self, other: Stamp) -> bool {
        self.0.get() | 1 == other.0.get() | 1
    }

    pub fn number(self) -> u64 {
        self.0.get()
    }

    pub fn from_number(number: u64) -> Stamp {
        Stamp(number.into())
    }
}

/// A moment before any of the files was looked at.
#[derive(Clone, Copy)]
pub(super) struct Clock(Duration);

impl Clock {
    pub fn now() -> Clock {
        Clock(SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default())
    }

    // The fields' types differ between platforms.
    #[allow(clippy::unnecessary_cast)]
    pub fn stamp(self, stat: &Stat) -> Stamp {
        let fields = [
            stat.st_ino as u64,
            stat.st_size as u64,
            stat.st_mode as u64,
            stat.st_mtime as u64,
            stat.st_mtime_nsec as u64,
            stat.st_ctime as u64,
            stat.st_ctime_nsec as u64,
        ];
        // The kernel's tick is at most 10 ms; some file systems count in seconds, and FAT in pairs of them.
        let tick = Duration::from_millis(if stat.st_ctime_nsec == 0 { 3000 } else { 25 });
        let changed = Duration::new(u64::try_from(stat.st_ctime).unwrap_or(0), stat.st_ctime_nsec as u32);
        let is_old = changed.saturating_add(tick) < self.0;
        Stamp::from_number(xxhash_rust::xxh3::xxh3_64(fields.as_bytes()) & !1 | u64::from(is_old))
    }
}

/// Whether the file system surely changes a folder's times with its names. Network and FUSE mounts may not.
#[cfg(target_os = "linux")]
pub(super) fn dates_folders(folder: impl AsFd) -> bool {
    const EXT4: u32 = 0xEF53;
    const XFS: u32 = 0x5846_5342;
    const BTRFS: u32 = 0x9123_683E;
    const F2FS: u32 = 0xF2F5_2010;
    const ZFS: u32 = 0x2FC1_2FC1;
    const TMPFS: u32 = 0x0102_1994;
    const OVERLAY: u32 = 0x794C_7630;
    rustix::fs::fstatfs(folder)
        .is_ok_and(|it| [EXT4, XFS, BTRFS, F2FS, ZFS, TMPFS, OVERLAY].contains(&(it.f_type as u32)))
}

#[cfg(not(target_os = "linux"))]
pub(super) fn dates_folders(_folder: impl AsFd) -> bool {
    false
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_from_this_tick_proves_nothing_now_or_later() {
        let stat = rustix::fs::fstat(tempfile::tempfile().unwrap()).unwrap();
        let changed = Duration::new(stat.st_ctime as u64, stat.st_ctime_nsec as u32);
        let [fresh, old] = [1, 5000].map(|age| Clock(changed + Duration::from_millis(age)).stamp(&stat));
        assert!(!fresh.proves(fresh) && !old.proves(fresh));
        assert!(old.proves(old) && old.resembles(fresh));
    }
}
