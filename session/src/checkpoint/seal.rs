//! Encrypting a file's content, with a key that lies in the repository and that only its user may read.
//!
//! A sealed blob is [`MARK`] and then pieces, each a nonce and up to [`PIECE`] bytes under ChaCha20-Poly1305. The nonce
//! is a keyed hash of the piece, so the same content gives the same blob, and Git's name for it vouches for the order.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Read, Write};
use std::os::unix::fs::FileExt;
use std::path::Path;

use ring::aead::{Aad, CHACHA20_POLY1305, LessSafeKey, MAX_TAG_LEN, NONCE_LEN, Nonce, UnboundKey};
use ring::rand::{SecureRandom, SystemRandom};

use crate::files::if_present;
use crate::git::{At, Result};

const MARK: &[u8; 16] = b"\0gatec sealed 1\n";
const PIECE: usize = 1 << 20;
const KEY_PREFIX: &str = "gatec-key-";

pub(super) struct Key {
    cipher: LessSafeKey,
    for_nonces: [u8; 32],
}

impl Key {
    /// This user's key to the repository, which is made on first need.
    pub fn own(repository: &Path) -> Result<Key> {
        let path = repository.join(format!("{KEY_PREFIX}{}", rustix::process::geteuid().as_raw()));
        let key = if_present(Key::read(&path)).transpose();
        key.unwrap_or_else(|| create(repository, &path).and_then(|()| Key::read(&path))).at(&path)
    }

    /// All that this user can read, since a repository that is copied may get another owner.
    pub fn all(repository: &Path) -> Vec<Key> {
        let files = fs::read_dir(repository).into_iter().flatten().flatten();
        let keys = files.filter(|file| file.file_name().as_encoded_bytes().starts_with(KEY_PREFIX.as_bytes()));
        keys.filter_map(|file| Key::read(&file.path()).ok()).collect()
    }

    /// Tells keys apart, and gives nothing of them away.
    pub fn name(&self) -> String {
        blake3::hash(&self.for_nonces).to_string()
    }

    fn read(path: &Path) -> io::Result<Key> {
        let mut secret = [0; 32];
        File::open(path)?.read_exact(&mut secret)?;
        let cipher = UnboundKey::new(&CHACHA20_POLY1305, &blake3::derive_key("gatec checkpoint cipher", &secret));
        let cipher = LessSafeKey::new(cipher.map_err(io::Error::other)?);
        Ok(Key { cipher, for_nonces: blake3::derive_key("gatec checkpoint nonces", &secret) })
    }

    pub fn seal(&self, content: &mut impl Read, out: &mut impl Write) -> io::Result<()> {
        out.write_all(MARK)?;
        let mut piece = Vec::new();
        while next(content, PIECE, &mut piece)? {
            let mut nonce = [0; NONCE_LEN];
            blake3::Hasher::new_keyed(&self.for_nonces).update(&piece).finalize_xof().fill(&mut nonce);
            let sealed =
                self.cipher.seal_in_place_append_tag(Nonce::assume_unique_for_key(nonce), Aad::empty(), &mut piece);
            sealed.map_err(io::Error::other)?;
            out.write_all(&nonce).and_then(|()| out.write_all(&piece))?;
        }
        Ok(())
    }

    fn open(&self, piece: &[u8]) -> Option<Vec<u8>> {
        let (nonce, sealed) = piece.split_first_chunk()?;
        let mut bytes = sealed.to_vec();
        let length =
            self.cipher.open_in_place(Nonce::assume_unique_for_key(*nonce), Aad::empty(), &mut bytes).ok()?.len();
        bytes.truncate(length);
        Some(bytes)
    }
}

/// Such a file must be sealed too, or it would be taken for what it resembles.
pub(super) fn looks_sealed(file: &File) -> bool {
    let mut start = [0; MARK.len()];
    file.read_exact_at(&mut start, 0).is_ok() && start == *MARK
}

/// Writes the content that `blob` stands for, and returns whether it was sealed.
pub(super) fn unseal(keys: &[Key], blob: &mut dyn Read, out: &mut impl Write) -> io::Result<bool> {
    let mut piece = Vec::new();
    next(blob, MARK.len(), &mut piece)?;
    if piece != MARK {
        return io::copy(&mut piece.chain(blob), out).map(|_| false);
    }
    while next(blob, NONCE_LEN + PIECE + MAX_TAG_LEN, &mut piece)? {
        let lost =
            || io::Error::other(format!("it is encrypted, and no .git/{KEY_PREFIX}* that you can read opens it"));
        out.write_all(&keys.iter().find_map(|key| key.open(&piece)).ok_or_else(lost)?)?;
    }
    Ok(true)
}

/// Whether there was anything left to read.
fn next(from: &mut (impl Read + ?Sized), most: usize, into: &mut Vec<u8>) -> io::Result<bool> {
    into.clear();
    Ok(from.take(most as u64).read_to_end(into)? > 0)
}

/// Of two that make a key at once, the first wins.
fn create(repository: &Path, path: &Path) -> io::Result<()> {
    let mut secret = [0; 32];
    SystemRandom::new().fill(&mut secret).map_err(io::Error::other)?;
    let mut draft = tempfile::NamedTempFile::new_in(repository)?;
    draft.write_all(&secret).and_then(|()| draft.as_file().sync_data())?;
    match draft.persist_noclobber(path) {
        Err(lost) if lost.error.kind() != ErrorKind::AlreadyExists => Err(lost.error),
        _ => Ok(()),
    }
}
