//! A session's parts: files beside its own, which are opened only when needed, and locked.

use std::fs::{self, File, OpenOptions, TryLockError};
use std::io::{self, Read, Write};
use std::os::unix::fs::FileExt;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::{Session, VERSION, bytes_of};
use crate::files::{if_present, open_private};

/// A part's JSON.
#[derive(Serialize, Deserialize)]
struct Versioned<T> {
    v: u32,
    data: T,
}

/// Held by one process at a time.
pub struct Turn {
    _lock: File,
    path: PathBuf,
}

impl Drop for Turn {
    fn drop(&mut self) {
        fs::remove_file(&self.path).ok();
    }
}

impl Session {
    /// Keeps `text` for the model until the next result.
    pub fn leave_note(&self, text: &str) {
        self.lock("notes").and_then(|mut file| file.write_all(format!("{text}\n").as_bytes())).ok();
    }

    pub fn take_notes(&self) -> Option<String> {
        let file = self.lock_existing("notes").ok()??;
        let notes = io::read_to_string(&file).ok().filter(|notes| !notes.is_empty())?;
        file.set_len(0).ok();
        Some(notes.trim_end().to_owned())
    }

    /// A part that holds one value. One that is absent, or that a crash has damaged, is the default.
    pub fn read<T: Default + DeserializeOwned>(&self, part: &str) -> io::Result<T> {
        Ok(decode(&self.bytes(part)?).unwrap_or_default())
    }

    pub fn update<T, R>(&self, part: &str, change: impl FnOnce(&mut T) -> R) -> io::Result<R>
    where
        T: Default + Serialize + DeserializeOwned,
    {
        let file = open_private(&self.part(part)?, OpenOptions::new().read(true).write(true).create(true))?;
        file.lock()?;
        let before = bytes_of(&file)?;
        let mut data = decode(&before).unwrap_or_default();
        let result = change(&mut data);
        // Written over the old bytes: emptying a file first makes ext4 wait for the disk.
        let json = serde_json::to_vec(&Versioned { v: VERSION, data })?;
        if json != before {
            file.write_all_at(&json, 0)?;
        }
        if json.len() < before.len() {
            file.set_len(json.len() as u64)?;
        }
        Ok(result)
    }

    /// For a value that seldom changes. One that is there already costs no lock, and is not parsed.
    pub fn set<T: Default + Serialize + DeserializeOwned>(&self, part: &str, data: T) -> io::Result<()> {
        let json = serde_json::to_vec(&Versioned { v: VERSION, data: &data })?;
        let mut saved = vec![0; json.len() + 1];
        match File::open(self.part(part)?).and_then(|mut file| file.read(&mut saved)) {
            Ok(length) if saved[..length] == json => Ok(()),
            _ => self.update(part, |saved| *saved = data),
        }
    }

    /// Adds to a part that holds many values, a line each. It is emptied when it passes `limit` bytes.
    pub fn file_under(&self, part: &str, key: &str, data: &impl Serialize, limit: u64) -> io::Result<()> {
        let mut file = self.lock(part)?;
        if file.metadata()?.len() > limit {
            file.set_len(0)?;
        }
        let json = serde_json::to_string(&Versioned { v: VERSION, data })?;
        file.write_all(format!("\n{key} {json}").as_bytes())
    }

    pub fn look_up<T: DeserializeOwned>(&self, part: &str, key: &str) -> io::Result<Option<T>> {
        let bytes = self.bytes(part)?;
        let label = format!("\n{key} ");
        let line = memchr::memmem::rfind(&bytes, label.as_bytes()).map(|at| &bytes[at + label.len()..]);
        Ok(line.and_then(|line| decode(line.split(|&byte| byte == b'\n').next()?)))
    }

    /// Waits while another process has the turn called `name`. `None` if one still does at `deadline`.
    pub fn take_turn(&self, name: &str, deadline: Instant) -> io::Result<Option<Turn>> {
        const PAUSE: Duration = Duration::from_millis(5);
        let path = self.part(name)?;
        let file = open_private(&path, OpenOptions::new().append(true).create(true))?;
        loop {
            match file.try_lock() {
                Ok(()) => return Ok(Some(Turn { _lock: file, path })),
                Err(TryLockError::WouldBlock) if Instant::now() < deadline => std::thread::sleep(PAUSE),
                Err(TryLockError::WouldBlock) => return Ok(None),
                Err(TryLockError::Error(error)) => return Err(error),
            }
        }
    }

    /// Where a part is kept.
    pub fn part(&self, name: &str) -> io::Result<PathBuf> {
        self.path.as_ref().map(|path| path.with_extension(name)).ok_or_else(|| io::ErrorKind::NotFound.into())
    }

    fn bytes(&self, part: &str) -> io::Result<Vec<u8>> {
        self.lock_existing(part)?.as_ref().map_or(Ok(Vec::new()), bytes_of)
    }

    fn lock(&self, part: &str) -> io::Result<File> {
        let file = open_private(&self.part(part)?, OpenOptions::new().append(true).create(true))?;
        file.lock().map(|()| file)
    }

    fn lock_existing(&self, part: &str) -> io::Result<Option<File>> {
        let file = if_present(self.part(part).and_then(|path| OpenOptions::new().read(true).write(true).open(path)))?;
        file.map(|file| file.lock().map(|()| file)).transpose()
    }
}

fn decode<T: DeserializeOwned>(json: &[u8]) -> Option<T> {
    serde_json::from_slice(json).ok().filter(|part: &Versioned<T>| part.v == VERSION).map(|part| part.data)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::store::tests::open;

    #[test]
    fn parallel_updates_lose_nothing() {
        let folder = tempfile::tempdir().unwrap();
        std::thread::scope(|scope| {
            for _ in 0..8 {
                scope.spawn(|| (0..20).for_each(|_| open(folder.path()).update("n", |n: &mut u32| *n += 1).unwrap()));
            }
        });
        assert_eq!(open(folder.path()).read::<u32>("n").unwrap(), 160);
    }

    #[test]
    fn a_value_that_is_set_replaces_a_longer_one_and_a_shorter() {
        let folder = tempfile::tempdir().unwrap();
        let session = open(folder.path());
        for value in ["a", "a", "abc", "b"] {
            session.set("name", value.to_owned()).unwrap();
            assert_eq!(session.read::<String>("name").unwrap(), value);
        }
    }

    #[test]
    fn filed_values_survive_a_torn_line_and_stay_bounded() {
        let folder = tempfile::tempdir().unwrap();
        let session = open(folder.path());
        session.lock("memo").unwrap().write_all(b"\na {\"v\":1,\"da").unwrap();
        session.file_under("memo", "b", &2, 20).unwrap();
        let found = |keys: [&str; 2]| keys.map(|key| session.look_up::<u32>("memo", key).unwrap());
        assert_eq!(found(["a", "b"]), [None, Some(2)]);
        session.file_under("memo", "c", &3, 20).unwrap();
        assert_eq!(found(["b", "c"]), [None, Some(3)]);
    }
}
