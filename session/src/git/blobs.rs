//! Reads blobs, one after another, from one run of Git.

use std::io::{self, BufRead, Read, Write};

use super::{Git, Id, Process, Result, text};

pub(crate) struct Blobs(Process);

impl Blobs {
    pub fn start(git: &Git) -> Result<Blobs> {
        git.start(&mut git.command(&["cat-file", "--batch=%(objectsize)"])?).map(Blobs)
    }

    /// `take` need not read to the end.
    pub fn read<T>(&mut self, blob: Id, take: impl FnOnce(&mut dyn Read) -> io::Result<T>) -> io::Result<T> {
        let Process { input, output, .. } = &mut self.0;
        input.write_all(format!("{blob}\n").as_bytes())?;
        let mut header = Vec::new();
        output.read_until(b'\n', &mut header)?;
        let missing = |_| io::Error::other(format!("Git does not give the object {blob}"));
        let mut content = output.by_ref().take(text(header.trim_ascii_end()).parse().map_err(missing)?);
        let taken = take(&mut content);
        // The next answer follows the rest of this one, and a line break.
        io::copy(&mut content, &mut io::sink())?;
        output.read_exact(&mut [0])?;
        taken
    }
}
