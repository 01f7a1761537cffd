//! Cursors as a reader of one namespace gets them.
//!
//! A cursor holds numbers from the one sequence of all events, which would show how busy other namespaces are. So it is
//! encrypted, and differs each time. Every replica has the key from the store.

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use gatec_fleet::events::Query;
use ring::aead::{Aad, CHACHA20_POLY1305, LessSafeKey, NONCE_LEN, Nonce, UnboundKey};

/// Of the longest number and the dot after it, so that a cursor's length shows nothing.
const NUMBER_WIDTH: usize = 21;

pub struct Cursors {
    key: LessSafeKey,
    /// The last `seq` that was given out unsealed. Clients may still hold those.
    plain_until: i64,
}

impl Cursors {
    pub fn new((secret, plain_until): (String, i64)) -> Cursors {
        let key = UnboundKey::new(&CHACHA20_POLY1305, blake3::hash(secret.as_bytes()).as_bytes());
        Cursors { key: LessSafeKey::new(key.expect("a hash has the length of a key")), plain_until }
    }

    /// Whoever asks without a namespace may see them all, and has nothing to learn.
    pub fn seal(&self, query: &Query, cursor: String) -> String {
        if query.namespace.is_none() {
            return cursor;
        }
        let mut bytes = format!("{cursor:0$}", NUMBER_WIDTH * cursor.split('.').count()).into_bytes();
        let nonce: [u8; NONCE_LEN] = super::random();
        let sealed = self.key.seal_in_place_append_tag(Nonce::assume_unique_for_key(nonce), Aad::empty(), &mut bytes);
        sealed.expect("a cursor is short");
        URL_SAFE_NO_PAD.encode([&nonce[..], &bytes].concat())
    }

    /// A tenant that could make up numbers would find those of its own events by trying.
    pub fn open(&self, query: &Query, cursor: &str) -> Option<String> {
        // Of several numbers, the first is a time.
        let mut positions = cursor.split('.').skip(cursor.contains('.').into());
        let is_old = positions.all(|seq| seq.parse().is_ok_and(|seq: i64| seq <= self.plain_until));
        self.unseal(cursor).or_else(|| (is_old || query.namespace.is_none()).then(|| cursor.to_owned()))
    }

    fn unseal(&self, cursor: &str) -> Option<String> {
        let mut bytes = URL_SAFE_NO_PAD.decode(cursor).ok()?;
        let (nonce, sealed) = bytes.split_first_chunk_mut()?;
        let plain = self.key.open_in_place(Nonce::assume_unique_for_key(*nonce), Aad::empty(), sealed).ok()?;
        Some(str::from_utf8(plain).ok()?.trim_end().to_owned())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_tenant_can_neither_read_a_cursor_nor_make_one_up() {
        let cursors = Cursors::new(("secret".into(), 50));
        let (tenant, all) = (Query { namespace: Some("a".into()), ..Query::default() }, Query::default());
        let sealed = ["7", "7", "7000000"].map(|seq| cursors.seal(&tenant, seq.into()));
        assert!(sealed[0] != sealed[1] && sealed[0].len() == sealed[2].len());
        assert_eq!(cursors.open(&tenant, &sealed[2]).unwrap(), "7000000");
        assert_eq!(Cursors::new(("another".into(), 50)).open(&tenant, &sealed[0]), None);
        for (plain, is_old) in [("50", true), ("999.3.50", true), ("51", false), ("999.51", false), ("9.3.51", false)] {
            assert_eq!(cursors.open(&tenant, plain).is_some(), is_old, "{plain}");
            assert_eq!(cursors.open(&all, &cursors.seal(&all, plain.into())).unwrap(), plain);
        }
    }
}
