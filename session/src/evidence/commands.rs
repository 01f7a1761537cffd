//! The commands that a claim's words name.

use super::citation::has_extension;
use super::record::base_name;
use super::words::{self, normal};

/// Commands are looked for in this many words.
const MAX_WORDS: usize = 120;

/// Programs that only show what is in a file or a pipe.
pub(super) const VIEWERS: [&str; 16] = [
    "awk", "cat", "cut", "egrep", "find", "grep", "head", "jq", "ls", "rg", "sed", "sort", "tail", "tee", "uniq", "wc",
];
/// Programs whose names are everyday words.
const ENGLISH: [&str; 12] =
    ["cut", "date", "diff", "file", "find", "go", "head", "just", "make", "sort", "tail", "which"];
/// After one of those, these are no prose.
const TARGETS: [&str; 4] = ["build", "check", "lint", "test"];
/// Options whose value says what is tested.
const SELECTORS: [&str; 5] = ["-p", "-k", "-run", "--package", "--filter"];
/// A command ends at one of these, even with no space after it.
const BOUNDS: [char; 8] = ['`', '(', ')', '，', '。', '：', '；', '（'];

fn ends_command(token: &str) -> bool {
    token.trim_start_matches(BOUNDS).contains(BOUNDS) || token.ends_with([',', ';', ':', '.'])
}

/// `2>&1 | tail -5` follows all sorts of commands, and names none of them.
pub(super) fn without_filters(text: &str) -> String {
    let spaced = text.replace('|', " | ").replace('\n', " ; ");
    let (mut tokens, mut kept) = (spaced.split_whitespace().peekable(), Vec::new());
    while let Some(token) = tokens.next() {
        let filter = tokens.next_if(|next| token == "|" && VIEWERS.contains(&normal(next).as_str()));
        let mut last = filter;
        while let Some(before) = last {
            last = tokens.next_if(|next| !ends_command(before) && (next.starts_with('-') || before == "-n"));
        }
        kept.push(if filter.is_some() || token.starts_with("2>") { ";" } else { token });
    }
    kept.join(" ")
}

/// Words that may name a command. Its texts are normal.
pub(super) struct Command {
    pub name: String,
    /// Of the name, in words.
    pub length: usize,
    /// The files and options that follow the name.
    pub arguments: Vec<String>,
}

pub(super) struct Wording<'a> {
    tokens: Vec<&'a str>,
    /// Each normal word, with the place of the token that holds it.
    words: Vec<(usize, String)>,
}

impl<'a> Wording<'a> {
    pub fn of(text: &'a str) -> Wording<'a> {
        let (tokens, mut words) = (Vec::from_iter(text.split_whitespace()), Vec::new());
        for (place, token) in tokens.iter().enumerate() {
            words.extend(normal(token).split_whitespace().map(|word| (place, word.to_owned())));
        }
        words.truncate(MAX_WORDS);
        Wording { tokens, words }
    }

    pub fn word_count(&self) -> usize {
        self.words.len()
    }

    /// The `length` words from `at` on, unless they are prose.
    pub fn command(&self, at: usize, length: usize) -> Option<Command> {
        let name = Vec::from_iter(self.words[at..at + length].iter().map(|(_, word)| word.as_str())).join(" ");
        let (first, last) = (self.words[at].0, self.words[at + length - 1].0);
        let is_english = ENGLISH.contains(&name.as_str());
        if is_english && !self.stands_as_command(first, &name) {
            return None;
        }
        let mut arguments = Vec::new();
        for place in first + 1..self.tokens.len() {
            let before = self.tokens[place - 1];
            let token = self.tokens[place].split(BOUNDS).next().unwrap_or_default();
            let file = base_name(token.split(':').next().unwrap_or_default().trim_end_matches(['.', ',', ';']));
            let is_target = is_english && place == first + 1 && TARGETS.contains(&normal(token).as_str());
            if place > last && ends_command(before) {
                break;
            } else if SELECTORS.contains(&before) {
                arguments.push(normal(&format!("{before} {token}")));
            } else if is_target || token.starts_with("--") {
                arguments.push(normal(token));
            } else if has_extension(file) {
                arguments.push(normal(file));
            } else if place > last && !token.starts_with('-') {
                break;
            }
        }
        arguments.retain(|argument| !argument.is_empty() && !words::contains(&name, argument));
        Some(Command { name, length, arguments })
    }

    /// As in "ran make", and not in "to make sure".
    fn stands_as_command(&self, place: usize, name: &str) -> bool {
        let token = self.tokens[place];
        let before = place.checked_sub(1).map_or("", |place| self.tokens[place]);
        let is_introduced = ends_command(before) || ["", "ran", "run", "running"].contains(&normal(before).as_str());
        let has_option = self.tokens.get(place + 1).is_some_and(|next| next.starts_with('-'));
        token.contains(name) && (token.contains('`') || (normal(token) == name && (is_introduced || has_option)))
    }
}
