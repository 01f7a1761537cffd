//! The bundle: one file of compiled rules, used in place. [`layout`] describes its bytes.
//!
//! Whatever is read is checked for damage first, and nothing is read before it is needed, so a first answer costs
//! about the same at any number of rules.

mod bits;
mod container;
mod digest;
mod error;
pub mod grams;
mod index;
pub mod layout;
mod literals;
mod search;
mod storage;

use std::fmt;
use std::fs::File;
use std::path::Path;
use std::sync::OnceLock;

use container::Container;
pub use container::{seal, seal_with};
pub use digest::{Digest, DigestError};
pub use error::BundleError;
use error::Damage;
use layout::Section;
use serde::{Deserialize, Serialize};
use storage::Storage;
pub use storage::{SharedBytes, map};
use zerocopy::little_endian::U32;

use crate::automaton::Automaton;
use crate::program::Programs;
use crate::rule::{AutomatonId, Rule, RuleId, Settings};

/// What a rule is indexed by. The order is part of the bundle format.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Field {
    /// Rules that no index can find.
    Always,
    Run,
    Commands,
    Content,
    Paths,
    Hosts,
    Tools,
}

/// Where a bundle came from. It is outside the digest, and changes no verdict.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Provenance {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub commit: Option<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub signatures: Vec<Signature>,
}

/// An Ed25519 public key and its signature over the digest and the commit, in hex. Opening a bundle does not check it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Signature {
    pub key: String,
    pub value: String,
}

/// Decoded rules are kept in pages of this many, so that opening a bundle need not make room for them all.
const RULES_PER_PAGE: usize = 32;

type RulePage = [OnceLock<Box<Rule>>; RULES_PER_PAGE];

pub struct Bundle {
    file: Container,
    settings: Settings,
    provenance: Provenance,
    rules: Box<[OnceLock<Box<RulePage>>]>,
    programs: OnceLock<Programs>,
}

impl Bundle {
    /// The file must be replaced by rename, never rewritten in place, while the bundle is open.
    pub fn open(path: &Path) -> Result<Bundle, BundleError> {
        let mapped = File::open(path).and_then(|file| map(&file));
        Bundle::new(Storage::Mapped(mapped.map_err(|source| BundleError::Io { path: path.to_owned(), source })?))
    }

    pub fn from_bytes(bytes: Vec<u8>) -> Result<Bundle, BundleError> {
        Bundle::new(Storage::Owned(bytes))
    }

    pub fn from_shared(bytes: SharedBytes) -> Result<Bundle, BundleError> {
        Bundle::new(Storage::Shared(bytes))
    }

    fn new(storage: Storage) -> Result<Bundle, BundleError> {
        let file = Container::new(storage)?;
        let settings = decode(file.all(Section::Settings)?)?;
        let provenance = decode(file.trailer())?;
        let pages = file.count::<U32>(Section::RuleBounds).div_ceil(RULES_PER_PAGE);
        let rules = (0..pages).map(|_| OnceLock::new()).collect();
        Ok(Bundle { file, settings, provenance, rules, programs: OnceLock::new() })
    }

    /// Checks the whole file against its digest.
    pub fn verify(&self) -> Result<(), BundleError> {
        self.file.verify()
    }

    pub fn digest(&self) -> Digest {
        self.file.digest()
    }

    /// The whole file, unchecked: [`verify`](Self::verify) it before passing it on.
    pub fn as_bytes(&self) -> &[u8] {
        self.file.bytes()
    }

    pub fn provenance(&self) -> &Provenance {
        &self.provenance
    }

    /// Names this digest under this provenance, if there is any.
    pub fn edition(&self) -> Option<Digest> {
        let trailer = self.file.trailer();
        (!trailer.is_empty()).then(|| Digest(blake3::keyed_hash(&self.digest().0, trailer).into()))
    }

    /// The bytes of the same bundle, with the same digest, under another provenance.
    pub fn with_provenance(&self, provenance: &Provenance) -> Result<Vec<u8>, BundleError> {
        self.verify()?;
        Ok(seal(self.file.body(), &encode(provenance)))
    }

    pub fn settings(&self) -> &Settings {
        &self.settings
    }

    pub fn rule_count(&self) -> u32 {
        self.file.count::<U32>(Section::RuleBounds).saturating_sub(1) as u32
    }

    pub fn rule(&self, id: RuleId) -> Result<&Rule, BundleError> {
        let at = id.0 as usize;
        let page = self.rules.get(at / RULES_PER_PAGE).ok_or(Damage::Outside)?;
        let slot = &page.get_or_init(Box::default)[at % RULES_PER_PAGE];
        let read = || decode(self.file.records(Section::RuleBounds, Section::Rules).get(at)?);
        get_or_try_init(slot, read).map(|rule| &**rule)
    }

    #[inline]
    pub fn automaton(&self, id: AutomatonId) -> Result<Automaton<'_>, BundleError> {
        Ok(Automaton::from_record(self.automaton_record(id)?).ok_or(Damage::Automaton)?)
    }

    #[inline]
    pub fn automaton_record(&self, id: AutomatonId) -> Result<&[u8], BundleError> {
        Ok(self.file.records(Section::AutomatonBounds, Section::Automata).get(id.0 as usize)?)
    }

    /// By automaton: see [`Section::AutomatonKeys`].
    pub fn automaton_keys(&self) -> Result<&[[u8; 16]], BundleError> {
        Ok(self.file.all(Section::AutomatonKeys)?)
    }

    /// The built-in table of programs, with this bundle's additions.
    pub fn programs(&self) -> Result<&Programs, BundleError> {
        get_or_try_init(&self.programs, || self.own_programs().map(Programs::new))
    }

    /// Those additions, as they were written.
    pub fn own_programs(&self) -> Result<std::collections::BTreeMap<String, crate::program::Program>, BundleError> {
        decode(self.file.all(Section::Programs)?)
    }
}

impl fmt::Debug for Bundle {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_struct("Bundle").field("digest", &self.digest()).field("rules", &self.rule_count()).finish()
    }
}

/// A JSON record. A default value takes no bytes.
pub fn encode<T: Serialize + Default + PartialEq>(value: &T) -> Vec<u8> {
    if *value == T::default() {
        return Vec::new();
    }
    serde_json::to_vec(value).expect("records are plain data with strings for keys")
}

/// The bytes have passed their checksum, so what fails here was written by a later version.
fn decode<T: serde::de::DeserializeOwned + Default>(record: &[u8]) -> Result<T, BundleError> {
    if record.is_empty() {
        return Ok(T::default());
    }
    serde_json::from_slice(record).map_err(|error| BundleError::Unsupported(error.to_string()))
}

fn get_or_try_init<T>(cell: &OnceLock<T>, init: impl FnOnce() -> Result<T, BundleError>) -> Result<&T, BundleError> {
    match cell.get() {
        Some(value) => Ok(value),
        None => init().map(|value| cell.get_or_init(|| value)),
    }
}
