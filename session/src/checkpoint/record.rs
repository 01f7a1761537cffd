//! What a walk found in one folder, in the form that the cache keeps.
//!
//! All that a record says stays true, since each fact comes with what it depends on: the names with the folder's
//! stamp, what is left out with a basis, and each content with the file's stamp. So any mix of old and new is safe.

use std::borrow::Cow;

use rustix::fs::FileType;
use zerocopy::little_endian::{U16, U64};
use zerocopy::{FromBytes, Immutable, IntoBytes, KnownLayout, Unaligned};

use super::stamp::Stamp;
use crate::git::Id;

#[derive(Clone, Copy, Default, PartialEq, FromBytes, IntoBytes, Immutable, KnownLayout, Unaligned)]
#[repr(C)]
pub(super) struct Head {
    pub stamp: Stamp,
    /// A digest of the ignore rules and commitments that hold here.
    pub basis: U64,
    /// None if the folder holds no file, however deep.
    pub tree: Id,
    /// Not zero if the commitments must be asked again each time.
    pub is_unsettled: u8,
}

/// Its name follows it.
#[derive(Clone, Copy, Default, PartialEq, FromBytes, IntoBytes, Immutable, KnownLayout, Unaligned)]
#[repr(C)]
pub(super) struct Entry {
    pub stamp: Stamp,
    pub id: Id,
    pub mode: U16,
    standing: u8,
    name_length: U16,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Standing {
    /// Not looked at yet, or gone.
    Unknown,
    Held,
    Ignored,
    Forbidden,
    TooLarge,
    Unreadable,
    /// A socket, a pipe, a device, another worktree, or a name that Git reserves.
    Foreign,
}

impl Entry {
    pub fn standing(&self) -> Standing {
        use Standing::*;
        [Unknown, Held, Ignored, Forbidden, TooLarge, Unreadable, Foreign]
            .get(usize::from(self.standing))
            .map_or(Unknown, |it| *it)
    }

    pub fn set_standing(&mut self, standing: Standing) {
        self.standing = standing as u8;
        if standing != Standing::Held {
            (self.stamp, self.id) = Default::default();
        }
    }

    pub fn kind(&self) -> FileType {
        FileType::from_raw_mode(self.mode.get().into())
    }

    pub fn permissions(&self) -> u16 {
        self.mode.get() & 0o777
    }

    /// How a tree lists it, if one does.
    pub fn in_tree(&self) -> Option<(&'static str, &Id)> {
        let mode = match self.kind() {
            FileType::Directory => "40000",
            FileType::Symlink => "120000",
            _ if self.permissions() & 0o100 == 0 => "100644",
            _ => "100755",
        };
        (!self.id.is_none()).then_some((mode, &self.id))
    }
}

/// A [`Head`], and the entries in the order of their names.
pub(super) struct Record<'c> {
    pub path: Vec<u8>,
    /// Borrowed if the cache has it already.
    pub bytes: Cow<'c, [u8]>,
}

pub(super) fn head(record: &[u8]) -> Head {
    Head::read_from_prefix(record).map(|(head, _)| head).unwrap_or_default()
}

pub(super) fn entries(record: &[u8]) -> impl Iterator<Item = (&[u8], &Entry)> {
    let mut rest = record.get(size_of::<Head>()..).unwrap_or_default();
    std::iter::from_fn(move || {
        let (entry, after) = Entry::ref_from_prefix(rest).ok()?;
        let name;
        (name, rest) = after.split_at_checked(entry.name_length.get().into())?;
        Some((name, entry))
    })
}

pub(super) fn encode<'e>(head: Head, entries: impl Iterator<Item = (&'e [u8], Entry)>, room: usize) -> Vec<u8> {
    let mut bytes = Vec::with_capacity(room);
    bytes.extend_from_slice(head.as_bytes());
    for (name, entry) in entries {
        bytes.extend_from_slice(Entry { name_length: (name.len() as u16).into(), ..entry }.as_bytes());
        bytes.extend_from_slice(name);
    }
    bytes
}
