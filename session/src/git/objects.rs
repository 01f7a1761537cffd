//! Writes loose objects.

use std::fs::{self, File, Permissions};
use std::io::{self, ErrorKind, Read, Seek, Write};
use std::os::unix::fs::{FileExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::time::{Duration, SystemTime};

use flate2::Compression;
use flate2::write::ZlibEncoder;

use super::id::Hasher;
use super::packs::Packs;
use super::{At, Git, Id, Layout, Result};

/// Below this size, setting up a compressor takes longer than the write, and saves a disk block or two.
const COMPRESSED_FROM: usize = 16 << 10;
const CHUNK: usize = 1 << 20;
/// As Git gives an object.
const MODE: u32 = 0o444;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Kind {
    Blob,
    Tree,
    Commit,
}

impl Kind {
    fn header(self, size: u64) -> String {
        format!("{} {size}\0", ["blob", "tree", "commit"][self as usize])
    }
}

pub(crate) struct Objects<'a> {
    git: &'a Git,
    layout: &'a Layout,
    folder: PathBuf,
    packs: OnceLock<Packs>,
}

impl<'a> Objects<'a> {
    pub fn new(git: &'a Git, layout: &'a Layout) -> Objects<'a> {
        Objects::within(git, layout, &layout.common_dir.join("objects"))
    }

    pub fn within(git: &'a Git, layout: &'a Layout, folder: &Path) -> Objects<'a> {
        Objects { git, layout, folder: folder.to_owned(), packs: OnceLock::new() }
    }

    pub fn have(&self, id: &Id) -> bool {
        !id.is_none() && (self.packs.get_or_init(|| Packs::open(&self.folder)).have(id) || self.have_loose(id))
    }

    /// Whether a power cut has left it an empty file.
    pub fn have_lost(&self, id: &Id) -> bool {
        fs::metadata(self.path(id)).is_ok_and(|found| found.len() == 0)
    }

    /// As Git does, it makes an old object young, so that a prune under way leaves it.
    fn have_loose(&self, id: &Id) -> bool {
        let path = self.path(id);
        let Some(found) = fs::metadata(&path).ok().filter(|found| found.len() > 0) else { return false };
        let age = found.modified().ok().and_then(|time| time.elapsed().ok());
        age < Some(Duration::from_mins(10))
            || File::open(&path).and_then(|file| file.set_modified(SystemTime::now())).is_ok()
    }

    pub fn write(&self, kind: Kind, content: &[u8]) -> Result<Id> {
        let object = [kind.header(content.len() as u64).as_bytes(), content].concat();
        let mut hasher = Hasher::new(self.layout.algorithm);
        hasher.update(&object);
        let id = hasher.finish();
        if kind == Kind::Commit || !self.have(&id) {
            self.place(&id, |file| {
                // A tree is mostly hashes, which do not compress.
                let written = match kind == Kind::Tree || object.len() < COMPRESSED_FROM {
                    true => file.write_all(&uncompressed(&object)),
                    false => {
                        let mut encoder = ZlibEncoder::new(file, Compression::fast());
                        encoder.write_all(&object).and_then(|()| encoder.try_finish())
                    }
                };
                written.at(&self.folder).map(|()| Some(id))
            })?;
        }
        Ok(id)
    }

    /// The file as a blob, or its first `size` bytes if it is growing. `None` if they cannot be read.
    pub fn write_file(&self, file: &File, size: u64) -> Result<Option<Id>> {
        if size < CHUNK as u64 {
            let mut content = Vec::with_capacity(size as usize + 1);
            let is_read = file.take(size).read_to_end(&mut content).is_ok();
            return is_read.then(|| self.write(Kind::Blob, &content)).transpose();
        }
        let Some(id) = self.stream(file, size, &mut io::sink())? else { return Ok(None) };
        if self.have(&id) {
            return Ok(Some(id));
        }
        // It is hashed again, since it may have changed.
        self.place(&id, |object| {
            let mut encoder = ZlibEncoder::new(object, Compression::fast());
            let id = self.stream(file, size, &mut encoder)?;
            encoder.try_finish().at(&self.folder).map(|()| id)
        })
    }

    /// A file that has just been written, as a blob.
    pub fn write_draft(&self, mut draft: File) -> Result<Option<Id>> {
        let size = draft.stream_position().and_then(|size| draft.rewind().map(|()| size));
        self.write_file(&draft, size.at(&self.folder)?)
    }

    fn stream(&self, file: &File, size: u64, out: &mut impl Write) -> Result<Option<Id>> {
        let mut hasher = Hasher::new(self.layout.algorithm);
        let mut pass = |bytes: &[u8]| {
            hasher.update(bytes);
            out.write_all(bytes).at(&self.folder)
        };
        pass(Kind::Blob.header(size).as_bytes())?;
        let mut buffer = vec![0; CHUNK];
        for start in (0..size).step_by(CHUNK) {
            self.git.check_time()?;
            let chunk = &mut buffer[..(size - start).min(CHUNK as u64) as usize];
            if file.read_exact_at(chunk, start).is_err() {
                return Ok(None);
            }
            pass(chunk)?;
        }
        Ok(Some(hasher.finish()))
    }

    /// Keeps what `fill` writes under the name that it returns, which is most likely `expected`.
    fn place(&self, expected: &Id, fill: impl FnOnce(&mut File) -> Result<Option<Id>>) -> Result<Option<Id>> {
        let folder_of = |id| self.path(id).parent().map(Path::to_owned).unwrap_or_default();
        let folder = folder_of(expected);
        // `git prune` clears away drafts with this prefix.
        let create = || {
            tempfile::Builder::new().prefix("tmp_obj_").permissions(Permissions::from_mode(MODE)).tempfile_in(&folder)
        };
        let mut draft = match create() {
            Err(error) if error.kind() == ErrorKind::NotFound => self.layout.make_folder(&folder).map(|()| create())?,
            created => created,
        }
        .at(&self.folder)?;
        let Some(id) = fill(draft.as_file_mut())? else { return Ok(None) };
        if id != *expected {
            self.layout.make_folder(&folder_of(&id))?;
        }
        self.layout.share(draft.path(), MODE);
        draft.persist(self.path(&id)).at(&self.folder).map(|_| Some(id))
    }

    fn path(&self, id: &Id) -> PathBuf {
        let mut name = id.to_string();
        name.insert(2, '/');
        self.folder.join(name)
    }
}

/// A zlib stream of stored blocks (RFC 1950 and 1951).
fn uncompressed(bytes: &[u8]) -> Vec<u8> {
    let mut stream = Vec::with_capacity(bytes.len() + bytes.len() / 8192 + 16);
    stream.extend([0x78, 0x01]);
    let mut blocks = bytes.chunks(u16::MAX.into()).peekable();
    while let Some(block) = blocks.next() {
        let length = block.len() as u16;
        stream.push(blocks.peek().is_none().into());
        stream.extend([length, !length].map(u16::to_le_bytes).as_flattened());
        stream.extend_from_slice(block);
    }
    stream.extend(adler2::adler32_slice(bytes).to_be_bytes());
    stream
}
