//! The names of Git's objects.

use std::fmt;

use serde::{Deserialize, Deserializer, Serialize, Serializer, de};
use sha2::Digest;
use zerocopy::{FromBytes, Immutable, IntoBytes, KnownLayout, Unaligned};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Algorithm {
    Sha1,
    Sha256,
}

/// The default names no object.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, FromBytes, IntoBytes, Immutable, KnownLayout, Unaligned)]
#[repr(C)]
pub(crate) struct Id {
    length: u8,
    bytes: [u8; 32],
}

impl Id {
    fn new(digest: &[u8]) -> Id {
        let mut id = Id { length: digest.len() as u8, ..Id::default() };
        id.bytes[..digest.len()].copy_from_slice(digest);
        id
    }

    pub fn from_hex(digits: &[u8]) -> Option<Id> {
        matches!(digits.len(), 40 | 64).then(|| hex::decode(digits).ok().map(|digest| Id::new(&digest)))?
    }

    pub fn digest(&self) -> &[u8] {
        &self.bytes[..self.length.into()]
    }

    pub fn is_none(&self) -> bool {
        self.length == 0
    }
}

impl fmt::Display for Id {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(&hex::encode(self.digest()))
    }
}

impl Serialize for Id {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        to.collect_str(self)
    }
}

impl<'de> Deserialize<'de> for Id {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Id, D::Error> {
        Id::from_hex(<&str>::deserialize(from)?.as_bytes()).ok_or_else(|| de::Error::custom("not an object's name"))
    }
}

pub(super) enum Hasher {
    Sha1(sha1::Sha1),
    Sha256(sha2::Sha256),
}

impl Hasher {
    pub fn new(algorithm: Algorithm) -> Hasher {
        match algorithm {
            Algorithm::Sha1 => Hasher::Sha1(Digest::new()),
            Algorithm::Sha256 => Hasher::Sha256(Digest::new()),
        }
    }

    pub fn update(&mut self, bytes: &[u8]) {
        match self {
            Hasher::Sha1(hasher) => hasher.update(bytes),
            Hasher::Sha256(hasher) => hasher.update(bytes),
        }
    }

    pub fn finish(self) -> Id {
        match self {
            Hasher::Sha1(hasher) => Id::new(&hasher.finalize()),
            Hasher::Sha256(hasher) => Id::new(&hasher.finalize()),
        }
    }
}
