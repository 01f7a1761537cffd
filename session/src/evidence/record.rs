//! What is kept of one call.

use std::borrow::Cow;
use std::os::unix::fs::MetadataExt;

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::commands::VIEWERS;
use super::failure;
use super::words::{self, normal};

/// Of an output's start, and again of its end, where test runners sum up.
const OUTPUT_BYTES: usize = 4 << 10;
const ARGUMENT_BYTES: usize = 2 << 10;
const MAX_RUNS: usize = 16;
const MAX_FILES: usize = 16;
pub(super) const MAX_RUN_WORDS: usize = 12;

/// Programs that find nothing out, so that `echo "tests pass"` proves nothing. What a wrapper runs is listed by itself.
const IDLE: [&str; 14] =
    ["echo", "printf", "true", "false", ":", "cd", "test", "[", "sleep", "export", "set", "sudo", "time", "timeout"];
/// As with a viewer, a failure in their output is not their own.
const BYSTANDERS: [&str; 8] = ["bash", "diff", "git", "nl", "pwd", "sh", "xargs", "zsh"];
/// With one of these a program does not do its work.
const PROBES: [&str; 5] = ["--version", "--help", "--no-run", "--collect-only", "--dry-run"];
/// Subcommands whose own operand says what is run.
const RUNNERS: [&str; 5] = ["run", "exec", "x", "compose", "tool"];

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Outcome {
    Succeeded,
    /// It ran, and the harness did not say how it ended.
    Unknown,
    Failed,
    Denied,
}

/// A call, as a verdict cites it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Cited {
    /// The harness's id for the call.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub id: Option<String>,
    pub tool: String,
    pub summary: String,
    pub outcome: Outcome,
    #[schemars(with = "String")]
    pub time: Timestamp,
    /// The session that made it, if that is another.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub session: Option<String>,
}

/// Hides secrets, even those that only the whole call shows to be secrets.
pub type Mask<'a> = &'a dyn Fn(&str) -> Cow<'_, str>;

/// A call, as it is handed to the index. The summary in `call` is masked already.
pub struct Deed<'a> {
    pub call: Cited,
    pub invocations: Vec<&'a [&'a str]>,
    /// Absolute paths.
    pub read: Vec<String>,
    pub written: Vec<String>,
    /// What a tool that is no shell was asked for, without the text that it writes.
    pub arguments: &'a str,
    pub output: &'a str,
    pub mask: Mask<'a>,
}

#[derive(Debug, Serialize, Deserialize)]
pub(super) struct Record {
    pub call: Cited,
    /// The ways to name each command: its program and subcommand, and that with more and more of its arguments.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub runs: Vec<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub files: Vec<File>,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub arguments: String,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub output: String,
}

#[derive(Debug, Serialize, Deserialize)]
pub(super) struct File {
    pub path: String,
    pub is_written: bool,
    /// As it was after the call.
    pub stamp: Option<Stamp>,
}

/// Size, and time of modification in seconds and nanoseconds.
pub(super) type Stamp = (u64, i64, i64);

/// `None` for anything but a file.
pub(super) fn stamp(path: &str) -> Option<Stamp> {
    let file = std::fs::metadata(path).ok().filter(|file| file.is_file())?;
    Some((file.size(), file.mtime(), file.mtime_nsec()))
}

/// Masks before it cuts, with room for a secret that lies across the cut.
fn start_of(text: &str, bytes: usize, mask: Mask) -> String {
    let masked = mask(&text[..text.floor_char_boundary(2 * bytes)]);
    masked[..masked.floor_char_boundary(bytes)].to_owned()
}

fn both_ends(text: &str, mask: Mask) -> String {
    if text.len() <= 2 * OUTPUT_BYTES {
        return mask(text).into_owned();
    }
    let end = mask(&text[text.ceil_char_boundary(text.len() - 2 * OUTPUT_BYTES)..]);
    format!(
        "{}\n{}",
        start_of(text, OUTPUT_BYTES, mask),
        &end[end.ceil_char_boundary(end.len().saturating_sub(OUTPUT_BYTES))..]
    )
}

fn names_of(argv: &[&str], mask: Mask) -> Vec<String> {
    let argv = match argv {
        [_, "-m", module @ ..] if argv[0].starts_with("python") && !module.is_empty() => module,
        _ => argv,
    };
    let is_plain =
        |at: usize| argv.get(at).is_some_and(|word| !word.starts_with('-') && !word.contains(['/', '.', ' ']));
    let shortest = match is_plain(1) {
        true if RUNNERS.contains(&argv[1]) && is_plain(2) => 3,
        true => 2,
        false => 1,
    };
    let shortest = argv.iter().position(|word| PROBES.contains(word)).map_or(shortest, |at| at + 1);
    let lengths =
        (shortest..=argv.len().min(MAX_RUN_WORDS)).map(|length| start_of(&argv[..length].join(" "), 200, mask));
    let mut names = Vec::from_iter(lengths.map(|name| normal(&name)).filter(|name| !name.is_empty()));
    names.dedup();
    names
}

impl Record {
    pub fn of(Deed { mut call, invocations, read, written, arguments, output, mask }: Deed) -> Record {
        let busy = Vec::from_iter(invocations.iter().filter(|argv| !IDLE.contains(&argv[0])).take(MAX_RUNS));
        let output = if busy.is_empty() && !invocations.is_empty() { String::new() } else { both_ends(output, mask) };
        // What `cat` prints of a log is no failure of its own.
        if matches!(call.outcome, Outcome::Succeeded | Outcome::Unknown)
            && busy.iter().any(|argv| !BYSTANDERS.contains(&argv[0]) && !VIEWERS.contains(&argv[0]))
            && failure::is_in_output(&output)
        {
            call.outcome = Outcome::Failed;
        }
        // A search that finds nothing says so by its status alone.
        let is_search = !busy.is_empty() && busy.iter().all(|argv| matches!(argv[0], "grep" | "rg"));
        if call.outcome == Outcome::Failed && is_search && matches!(&*normal(&output), "" | "exit code 1") {
            call.outcome = Outcome::Succeeded;
        }
        let working = busy.iter().filter(|argv| !argv.iter().any(|word| PROBES.contains(word)));
        let lines = working.map(|argv| argv.join(" ")).chain([arguments.to_owned()]);
        let files = read.into_iter().map(|path| (path, false)).chain(written.into_iter().map(|path| (path, true)));
        let files = files.filter(|(path, _)| path.len() <= 1024).take(MAX_FILES);
        let files = files.map(|(path, is_written)| (mask(&path).into_owned(), is_written));
        Record {
            call,
            runs: busy.iter().flat_map(|argv| names_of(argv, mask)).collect(),
            files: files.map(|(path, is_written)| File { stamp: stamp(&path), path, is_written }).collect(),
            arguments: normal(&start_of(&Vec::from_iter(lines).join("\n"), ARGUMENT_BYTES, mask)),
            output: normal(&output),
        }
    }

    /// All that a search may ask for, but the [runs](run_term).
    pub fn terms(&self) -> impl Iterator<Item = &str> {
        let texts = [&self.arguments, &self.output].into_iter();
        let words = texts.flat_map(|text| text.split(' ').chain(words::pairs(text)));
        words.chain(self.files.iter().map(|file| base_name(&file.path)))
    }
}

pub(super) const RUN_MARK: char = '$';

/// Keeps the command `make` apart from the word, which every page may hold.
pub(super) fn run_term(name: &str) -> String {
    format!("{RUN_MARK}{name}")
}

pub(super) fn base_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}
