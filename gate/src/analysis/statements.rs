//! The files that a database client reads and writes because its input says so.

use bumpalo::collections::Vec;

use super::Analyser;
use super::files::Touch;
use super::invoke::Run;
use crate::effect::{Arg, Stream};
use crate::program::Role;
use crate::text;

#[derive(Clone, Copy)]
enum Use {
    /// Read, and run as more input.
    Include,
    Read,
    Write,
}

/// The file that one of the client's own commands names.
fn named_file(line: &str) -> Option<(Use, &str)> {
    let (command, rest) = line.trim().trim_end_matches(';').split_once(' ')?;
    let mut words = rest.split_whitespace().filter(|word| !word.starts_with("--"));
    let (used, file) = match command {
        "\\i" | "\\ir" | "\\include" | "\\." | ".read" | "source" | "SOURCE" if !rest.contains(',') => {
            (Use::Include, words.next().filter(|_| words.next().is_none())?)
        }
        ".import" => (Use::Read, words.next()?),
        ".restore" => (Use::Read, words.next_back()?),
        "\\o" | "\\out" | ".output" | ".once" | ".save" | ".backup" | ".clone" => (Use::Write, words.next_back()?),
        "\\copy" | "\\COPY" => {
            // The table may be a query in brackets, with a `from` of its own.
            let pairs = words.clone().zip(words.skip(1)).filter_map(|(direction, file)| {
                let is = |word: &str| direction.eq_ignore_ascii_case(word);
                (is("to") || is("from")).then_some((if is("to") { Use::Write } else { Use::Read }, file))
            });
            pairs.last()?
        }
        _ => return None,
    };
    Some((used, file.trim_matches(['\'', '"']))).filter(|(_, file)| file.contains(['.', '/']))
}

fn may_change(statements: &str) -> bool {
    const ON_ROWS: [&str; 3] = ["insert", "update", "delete"];
    const OTHERS: [&str; 9] =
        ["create", "drop", "alter", "replace", "vacuum", "reindex", "analyze", ".import", ".restore"];
    let is_among = |verbs: &[&str], word: &str| verbs.iter().any(|verb| verb.eq_ignore_ascii_case(word));
    // After `WITH`, the verb comes anywhere.
    let words = || statements.split(|char: char| char.is_whitespace() || matches!(char, ';' | ')'));
    let mut lines = statements.split([';', '\n']).filter_map(|line| Some((line.split_whitespace().next()?, line)));
    words().skip_while(|word| !is_among(&["with"], word)).any(|word| is_among(&ON_ROWS, word))
        || lines.any(|(verb, line)| {
            let sets = is_among(&["pragma"], verb) && line.contains('=');
            sets || !text::is_known(verb) || is_among(&ON_ROWS, verb) || is_among(&OTHERS, verb)
        })
}

impl<'a> Analyser<'a> {
    /// Adds the files that `inputs` include to them.
    pub(super) fn follow_statements(&mut self, run: &Run<'a>, inputs: &mut Vec<'a, Stream<'a>>) {
        let lines = inputs.iter().flat_map(|input| input.texts()).flat_map(str::lines);
        for (used, file) in Vec::from_iter_in(lines.filter_map(named_file), self.arena) {
            let file = Arg::new(self.under_home(file));
            match used {
                Use::Write => self.write_path(file, Touch::PATH),
                Use::Read | Use::Include => self.read_path(file, Touch::PATH),
            }
            inputs.extend(matches!(used, Use::Include).then(|| self.content_of(file)));
        }
        let changes = |input: &Stream| matches!(input, Stream::File(_)) || input.texts().any(may_change);
        for database in run.having(Role::Database).filter(|database| database.text != ":memory:") {
            self.read_path(database, Touch::PATH);
            if inputs.iter().any(changes) && !run.arguments.has("-readonly") {
                self.write_path(database, Touch::PATH);
            }
        }
    }
}
