//! A checked and compressed bundle.

use bytes::Bytes;
use gatec_fleet::feed::Extension;
use gatec_fleet::packed;
use gatec_gate::bundle::{Bundle, Digest};
use serde::{Deserialize, Serialize};

/// A bundle as it is sent. Every client shares these bytes.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Packed {
    pub digest: Digest,
    pub edition: Option<Digest>,
    pub rules: u32,
    /// What an agent must read to use it.
    pub needs: Vec<Extension>,
    #[serde(skip)]
    pub bytes: Bytes,
}

impl PartialEq for Packed {
    fn eq(&self, other: &Packed) -> bool {
        self.parcel() == other.parcel()
    }
}

impl Packed {
    pub fn new(compiled: Vec<u8>) -> Result<Packed, String> {
        let bundle = Bundle::from_bytes(compiled).map_err(|error| error.to_string())?;
        bundle.verify().map_err(|error| error.to_string())?;
        let bytes = packed::pack(bundle.as_bytes()).map_err(|error| error.to_string())?;
        Ok(Packed::of(&bundle, bytes))
    }

    /// Stored bytes, if they are exactly the bundle that `digest` names.
    pub fn verified(digest: Digest, bytes: Vec<u8>) -> Option<Packed> {
        let mut whole = Vec::new();
        packed::unpack(&bytes, &mut whole).ok()?;
        let bundle =
            Bundle::from_bytes(whole).ok().filter(|found| found.digest() == digest && found.verify().is_ok())?;
        Some(Packed::of(&bundle, bytes))
    }

    fn of(bundle: &Bundle, packed: Vec<u8>) -> Packed {
        let (rules, needs) = (bundle.rule_count(), Extension::used_by(bundle));
        Packed { digest: bundle.digest(), edition: bundle.edition(), rules, needs, bytes: packed.into() }
    }

    /// As [`gatec_fleet::feed::Layer::parcel`].
    pub fn parcel(&self) -> Digest {
        self.edition.unwrap_or(self.digest)
    }
}
