//! The person's own text editor.

use std::io::{self, Write};
use std::process::Command;
use std::{env, fs};

use gatec_agent::printable::lines;

pub fn edit(text: &str) -> io::Result<String> {
    let mut file = tempfile::Builder::new().prefix("remediation-").suffix(".md").tempfile()?;
    writeln!(file, "{}", lines(text))?;
    let editor =
        ["VISUAL", "EDITOR"].into_iter().find_map(|name| env::var(name).ok().filter(|it| !it.trim().is_empty()));
    let editor = editor.as_deref().unwrap_or("vi");
    // As Git does, since the variable may hold arguments.
    let status = Command::new("/bin/sh").args(["-c", &format!("{editor} \"$1\""), editor]).arg(file.path()).status()?;
    if !status.success() {
        return Err(io::Error::other(format!("the editor `{editor}` failed, so nothing is changed")));
    }
    Ok(fs::read_to_string(file.path())?.trim().to_owned())
}
