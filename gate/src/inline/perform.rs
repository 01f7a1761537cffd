//! Turns a call from the tables into deeds, or into its value.

use super::Deed;
use super::calls::{self, Call};
use super::expression::Items;
use super::lexer::{Lexer, Token};
use super::reader::Reader;
use super::value::{Entry, MOST_ITEMS, NUMBER, Value};
use crate::program::Language::{JavaScript, Perl, Php, Python, Ruby};
use crate::text::{self, ANY, Unknown};

/// The names under which a call's first and second arguments may be given.
const KEYWORDS: [&[&str]; 2] = [
    &[
        "file",
        "path",
        "filename",
        "name",
        "src",
        "args",
        "cmd",
        "url",
        "hostname",
        "host",
        "dotenv_path",
        "fname",
        "filepath_or_buffer",
        "path_or_buf",
    ],
    &["mode", "dst", "flags", "url", "default", "filename", "target", "extract_dir"],
];

#[derive(Clone, Copy)]
struct Arguments<'a, 'b> {
    given: &'b [Value<'a>],
    named: &'a [Entry<'a>],
}

impl<'a> Arguments<'a, '_> {
    /// A keyword argument, or a field of an object of options.
    fn option(self, name: &str) -> Option<Value<'a>> {
        Value::Map(self.named).field(name).or_else(|| self.given.iter().take(3).find_map(|given| given.field(name)))
    }

    fn at(self, place: usize) -> Option<Value<'a>> {
        let given = self.given.get(place).copied().filter(|given| !matches!(given, Value::Map(_) | Value::Function(_)));
        given.or_else(|| KEYWORDS[place].iter().find_map(|name| self.option(name)))
    }
}

impl<'a> Reader<'a> {
    pub(super) fn variable(&mut self, name: &'a str) -> Value<'a> {
        if let Some(value) = self.variables.get(name).copied().or_else(|| calls::constant(name)) {
            return value;
        }
        let Some(offset) = calls::arguments_offset(name) else { return Value::Library(name) };
        let before = std::iter::repeat_n(Value::Unknown, offset);
        self.list(before.chain(self.arguments.iter().map(|argument| Value::Text(argument))))
    }

    pub(super) fn member(&mut self, owner: Value<'a>, name: &'a str) -> Value<'a> {
        match (owner, name) {
            (Value::Library(library), _) => {
                let full = self.joined([library, ".", name]);
                self.variable(full)
            }
            (Value::Path(path), "parent") => Value::Path(split_path(path).0),
            (Value::Path(path), "name") => Value::Text(split_path(path).1),
            (Value::Path(path), "stem") => Value::Text(without_suffix(split_path(path).1)),
            _ => owner.field(name).unwrap_or(Value::Unknown),
        }
    }

    pub(super) fn library_call(&mut self, name: &'a str, items: Items<'a>) -> Value<'a> {
        let imported = |module: &&str| calls::function(self.language, &format!("{module}.{name}"));
        let call = calls::function(self.language, name).or_else(|| self.open_modules.iter().find_map(imported));
        let call = call.or_else(|| calls::method(name.rsplit_once('.')?.1));
        call.map_or(Value::Unknown, |call| self.perform(call, Arguments { given: items.given, named: items.named }))
    }

    pub(super) fn method(&mut self, owner: Value<'a>, name: &'a str, items: Items<'a>) -> Value<'a> {
        let Items { given, named, .. } = items;
        if let (Value::Path(_), Some(call)) = (owner, calls::path_method(name)) {
            return self.perform(call, Arguments { given: &[&[owner], given].concat(), named });
        }
        match (owner, name, given) {
            (Value::Path(_), "iterdir" | "children", _) => {
                let child = self.path(&[owner, Value::Text(Unknown::Name.marker())]);
                self.list([child])
            }
            (Value::Path(_), "glob" | "rglob", &[pattern]) => {
                let pattern = self.concat(&[owner, Value::Text(if name == "glob" { "/" } else { "/**/" }), pattern]);
                self.glob(pattern, Value::Path)
            }
            (Value::Path(path), "with_name", &[name]) => self.path(&[Value::Path(split_path(path).0), name]),
            (Value::Path(path), "with_suffix", &[suffix]) => {
                Value::Path(self.joined([without_suffix(path), suffix.text()]))
            }
            (Value::Text(format), "format", _) => self.brace_format(format, given, named),
            (Value::Text(text), "strip" | "rstrip" | "trim" | "chomp" | "encode" | "toString" | "to_s", []) => {
                Value::Text(text.trim())
            }
            (Value::Text(_), "split", _) => {
                self.perform(Call::Split, Arguments { given: &[&[owner], given].concat(), named })
            }
            (Value::Text(text), "replace", &[Value::Text(old), new]) if text.len() <= 256 && !old.is_empty() => {
                self.join(&text.split(old).map(Value::Text).collect::<Vec<_>>(), new.text())
            }
            (Value::Text(separator), "join", &[Value::List(items)])
            | (Value::List(items), "join", &[Value::Text(separator)]) => self.join(items, separator),
            (Value::List(items), "slice", &[Value::Number(from)]) => self.slice(items, from),
            (Value::List(_), "filter" | "sort" | "each", _) => owner,
            (Value::Map(entries), "items", []) => {
                let pairs: Vec<_> =
                    entries.iter().take(MOST_ITEMS).map(|&(key, value)| self.list([Value::Text(key), value])).collect();
                self.list(pairs)
            }
            (Value::Map(entries), "values", []) => self.list(entries.iter().map(|&(_, value)| value)),
            (Value::Map(_), "get", &[Value::Text(key), ..]) => self.member(owner, key),
            _ => calls::method(name).map_or(Value::Unknown, |call| self.perform(call, Arguments { given, named })),
        }
    }

    pub(super) fn record(&mut self, value: Value<'a>, deed: fn(String) -> Deed) {
        self.acts += 1;
        for text in value.choices().filter_map(Value::telling) {
            if self.spend(8 + text.len() / 4) && !text.starts_with("php://") {
                self.deeds.push(match deed(text.into()) {
                    // Readers of files often take URLs too.
                    Deed::Read(url) if url.starts_with("http://") || url.starts_with("https://") => Deed::Url(url),
                    Deed::Url(url) if url.starts_with("file://") => Deed::Read(url["file://".len()..].into()),
                    deed => deed,
                });
            }
        }
    }

    pub(super) fn path(&mut self, parts: &[Value<'a>]) -> Value<'a> {
        let joined = if parts.is_empty() { Value::Text(".") } else { self.join_paths(parts) };
        self.each(joined, |_, path| Value::Path(path.text()))
    }

    fn perform(&mut self, call: Call, arguments: Arguments<'a, '_>) -> Value<'a> {
        let [first, second] = [0, 1].map(|place| arguments.at(place).unwrap_or(Value::Unknown));
        match call {
            Call::Read => self.record_all(first, Deed::Read),
            Call::Write => self.record(first, Deed::Write),
            Call::WriteAll => arguments.given.iter().for_each(|&path| self.record_all(path, Deed::Write)),
            Call::DeleteTree => self.record_all(first, Deed::DeleteTree),
            Call::Chdir => self.record(first, Deed::Chdir),
            Call::Url => self.record(first, Deed::Url),
            Call::Address => {
                first.choices().for_each(|pair| self.record(*pair.items().first().unwrap_or(&pair), Deed::Url))
            }
            Call::UnpackInto => self.record(arguments.at(0).unwrap_or(Value::Text(".")), Deed::Unpack),
            Call::Unpack => {
                self.record(first, Deed::Read);
                self.record(arguments.at(1).unwrap_or(Value::Text(".")), Deed::Unpack);
            }
            Call::Request => self.record(second, Deed::Url),
            Call::Download => {
                self.record(first, Deed::Url);
                self.record(second, Deed::Write);
            }
            Call::Dotenv => self.record(arguments.at(0).unwrap_or(Value::Text(".env")), Deed::Read),
            Call::Open => self.open(first, arguments.at(1).unwrap_or(Value::Text("r"))),
            Call::OpenHandle => self.open_handle(arguments.given),
            Call::Copy | Call::Move => self.transfer(call, first, second),
            Call::Run | Call::Spawn | Call::Exec => first.choices().for_each(|first| self.run(call, first, arguments)),
            Call::Eval if let Value::Text(code) = first => {
                self.elsewhere((Lexer::new(self.language, code), Token::Newline(0)), |reader| {
                    reader.nested(Self::program)
                });
            }
            _ => return self.compute(call, first, second, arguments.given),
        }
        self.acts += 1;
        Value::Unknown
    }

    fn compute(&mut self, call: Call, first: Value<'a>, second: Value<'a>, given: &[Value<'a>]) -> Value<'a> {
        let others = given.get(1..).unwrap_or_default();
        match call {
            Call::Gives(value) => value,
            Call::List => self.list(given.iter().copied()),
            Call::Path => self.path(given),
            Call::JoinPaths => self.join_paths(given),
            Call::JoinSegments => self.join(given, "/"),
            Call::Join => self.join(others, first.text()),
            Call::Glob => self.glob(first, Value::Text),
            Call::Enumerate => {
                let element = self.element(first);
                let pair = self.list([NUMBER, element]);
                self.list([pair])
            }
            _ => self.each(first, |reader, first| match (call, first) {
                (Call::Same, Value::Path(path)) => Value::Text(path),
                (Call::Same, _) => first,
                (Call::Parent, _) => Value::Text(split_path(first.text()).0),
                (Call::FileName, _) => Value::Text(split_path(first.text()).1),
                (Call::Format, Value::Text(format)) => reader.percent_format(format, others),
                (Call::Environment, Value::Text(name)) => match calls::environment(name) {
                    Value::Unknown => second,
                    known => known,
                },
                (Call::Split, Value::Text(text)) if reader.spend(text.len() / 16) => match second {
                    Value::Text(separator) if !separator.is_empty() => {
                        reader.list(text.split(separator).map(Value::Text))
                    }
                    _ => reader.list(text.split_whitespace().map(|word| Value::Text(word.trim_matches(['"', '\''])))),
                },
                (Call::Import, Value::Text(name)) if name.starts_with(['.', '/', '~']) => {
                    reader.record(first, Deed::Read);
                    Value::Unknown
                }
                (Call::Import, Value::Text(name)) => Value::Library(calls::module(name)),
                _ => Value::Unknown,
            }),
        }
    }

    /// For a path, or a list of them.
    fn record_all(&mut self, paths: Value<'a>, deed: fn(String) -> Deed) {
        let paths = if let Value::List(_) = paths { self.element(paths) } else { paths };
        self.record(paths, deed);
    }

    fn glob(&mut self, pattern: Value<'a>, make: fn(&'a str) -> Value<'a>) -> Value<'a> {
        let matched = self.each(pattern, |reader, pattern| {
            let pattern = pattern.text().replace("**/*", "*").replace("**/", "*");
            let pattern = reader.arena.alloc_str(&pattern.replace(['*', '?'], Unknown::Visible.marker()));
            reader.spend(pattern.len());
            make(pattern)
        });
        self.list([matched])
    }

    fn open(&mut self, path: Value<'a>, mode: Value<'a>) {
        for mode in mode.choices() {
            let (reads, writes) = match mode {
                Value::Text(mode) if text::is_known(mode) => {
                    let mode = mode.split(':').next().unwrap_or(mode);
                    (mode.contains(['r', '+', '<']), mode.contains(['w', 'a', 'x', '+', '>']))
                }
                Value::Library(flag) if flag.ends_with("RDONLY") => (true, false),
                _ => (true, true),
            };
            if reads {
                self.record(path, Deed::Read);
            }
            if writes {
                self.record(path, Deed::Write);
            }
        }
    }

    fn open_handle(&mut self, given: &[Value<'a>]) {
        match *given {
            [_, Value::Text("-|" | "|-"), first, ..] => {
                self.run(Call::Run, first, Arguments { given: &given[2..], named: &[] })
            }
            [_, mode, path, ..] => self.open(path, mode),
            [_, both] => both.choices().map(|both| both.text().trim()).for_each(|both| {
                let path = both.trim_start_matches(['<', '>', '+']);
                let mode = Some(&both[..both.len() - path.len()]).filter(|mode| !mode.is_empty());
                match both.strip_prefix('|').or(both.strip_suffix('|')) {
                    Some(command) => self.record(Value::Text(command.trim()), Deed::Shell),
                    None => self.open(Value::Text(path.trim()), Value::Text(mode.unwrap_or("<"))),
                }
            }),
            _ => {}
        }
    }

    fn transfer(&mut self, call: Call, from: Value<'a>, to: Value<'a>) {
        let from = if let Value::List(_) = from { self.element(from) } else { from };
        // Two choices from one loop are pairs, and not every source goes to every destination.
        let count = from.choices().count().max(to.choices().count());
        for (from, to) in from.choices().cycle().zip(to.choices().cycle()).take(count) {
            match (from.telling(), to.telling()) {
                (Some(from), Some(to)) if self.spend(8 + (from.len() + to.len()) / 4) => {
                    let (from, to) = (from.into(), to.into());
                    self.deeds.push(if call == Call::Copy { Deed::Copy { from, to } } else { Deed::Move { from, to } });
                }
                _ => {
                    self.record(from, Deed::ReadTree);
                    self.record(if call == Call::Move { from } else { Value::Unknown }, Deed::DeleteTree);
                    self.record(to, Deed::Write);
                }
            }
        }
    }

    fn run(&mut self, call: Call, first: Value<'a>, arguments: Arguments<'a, '_>) {
        let others = arguments.given.get(1..).unwrap_or_default();
        let is_word = |word: &&Value| !matches!(word, Value::Map(_) | Value::Function(_));
        let words: Vec<Value> = match (call, first, others) {
            (Call::Exec, _, [Value::List([_, rest @ ..]), ..] | [_, rest @ ..]) => [&[first], rest].concat(),
            (Call::Spawn, _, &[Value::List(rest), ..]) => [&[first], rest].concat(),
            (Call::Spawn, ..) if let Some(rest) = arguments.option("args") => [&[first], rest.items()].concat(),
            (_, Value::List(words), _) => words.into(),
            (Call::Run, ..) if self.language == Php => vec![first],
            (Call::Run, ..)
                if matches!(self.language, Python | JavaScript) && !others.iter().any(|word| word.is_textual()) =>
            {
                vec![first]
            }
            _ => std::iter::once(first).chain(others.iter().take_while(is_word).copied()).collect(),
        };
        let uses_shell = matches!(arguments.option("shell"), Some(Value::Library("true") | Value::Text(_)));
        let is_line = uses_shell || (words.len() == 1 && call == Call::Run && !matches!(first, Value::List(_)));
        let [folder, input] = [if self.language == Ruby { "chdir" } else { "cwd" }, "input"]
            .map(|name| arguments.option(name).filter(|_| self.language != Perl));
        let input = input.and_then(Value::telling).map(|input| format!(" <<< {}", quoted(input)));
        // Each choice of each word occurs in some command, though not every combination does.
        let ways = words.iter().chain(&folder).map(|word| word.choices().count()).max().unwrap_or(0);
        for way in 0..ways {
            let pick = |word: Value<'a>| word.choices().nth(way % word.choices().count()).map_or(ANY, Value::text);
            let argv: Vec<&str> = words.iter().map(|&word| pick(word)).collect();
            if !self.spend(argv.iter().map(|word| 8 + word.len() / 4).sum()) {
                return;
            }
            if argv.first().and_then(|program| Value::Text(program).telling()).is_none() {
                continue;
            }
            if !is_line && folder.is_none() && input.is_none() {
                self.deeds.push(Deed::Argv(argv.into_iter().map(String::from).collect()));
                continue;
            }
            let line = if is_line {
                argv.join(" ")
            } else {
                argv.iter().map(|word| quoted(word)).collect::<Vec<_>>().join(" ")
            };
            let line = input.as_ref().map_or(line.clone(), |input| format!("{{ {line}\n}}{input}"));
            self.deeds.push(Deed::Shell(
                folder.map_or(line.clone(), |folder| format!("cd {}; {line}", quoted(pick(folder)))),
            ));
        }
    }
}

fn quoted(word: &str) -> String {
    let (home, rest) =
        if word == "~" || word.starts_with("~/") { word.split_at(word.len().min(2)) } else { ("", word) };
    if rest.is_empty() && !home.is_empty() { home.into() } else { format!("{home}'{}'", rest.replace('\'', "'\\''")) }
}

/// The folder and the name.
fn split_path(path: &str) -> (&str, &str) {
    match path.rsplit_once('/') {
        Some(("", name)) => ("/", name),
        Some((folder, name)) => (folder, name),
        None if path.contains(ANY) => (ANY, Unknown::Name.marker()),
        None if path == "." => ("..", Unknown::Name.marker()),
        None => (".", path),
    }
}

fn without_suffix(path: &str) -> &str {
    let has_suffix = |(stem, suffix): &(&str, &str)| !stem.is_empty() && !stem.ends_with('/') && !suffix.contains('/');
    path.rsplit_once('.').filter(has_suffix).map_or(path, |(stem, _)| stem)
}
