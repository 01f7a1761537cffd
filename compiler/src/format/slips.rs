//! Patterns that are valid as written, and would silently never match what their author meant: a list that YAML has
//! joined into one text, and what a word processor does to text.
//!
//! A backslash before the character says that it is meant. A slip is an error only where it leaves its key with
//! nothing that could match, since an error makes a hook deny every call.

use crate::diagnostic::words::{NO_BREAK_SPACE, is_invisible};
use crate::diagnostic::{Problem, Report};
use crate::source::Span;
use crate::yaml::{Node, Value};

const AS_LIST: &str = "write a list: `[a, b]`, or a line for each that starts with `- `";

#[derive(Clone, Copy, PartialEq, Eq)]
enum Syntax {
    Run,
    Regex,
    Path,
    Host,
    Tool,
    Branch,
    /// Of a program, a skill, a context and so on.
    Name,
    /// A regex or a glob on any text, in which nothing is certain to be a slip.
    Prose,
}

struct Slip {
    message: String,
    hint: &'static str,
    /// No real call could match the pattern as it is written.
    is_certain: bool,
}

impl Slip {
    fn certain_if(self, is_certain: bool) -> Slip {
        Slip { is_certain, ..self }
    }
}

fn slip(message: impl Into<String>, hint: &'static str) -> Slip {
    Slip { message: message.into(), hint, is_certain: true }
}

/// `file` is a checked tree, and `source` its text.
pub(super) fn check(file: &mut Node, source: &str, report: &mut Report) {
    let Value::Map(entries) = &mut file.value else { return };
    let Some(entry) = entries.iter_mut().find(|entry| &*entry.key == "commitments") else { return };
    let Value::List(commitments) = &mut entry.node.value else { return };
    let mut finder = Finder { source, report };
    for commitment in commitments {
        let errors = finder.report.errors();
        finder.commitment(commitment);
        commitment.flawed |= finder.report.errors() > errors;
    }
}

struct Finder<'a> {
    source: &'a str,
    report: &'a mut Report,
}

impl Finder<'_> {
    fn commitment(&mut self, commitment: &Node) {
        commitment.get("match").into_iter().chain(commitment.list("unless")).for_each(|node| self.matcher(node));
        for fact in commitment.list("when").iter().flat_map(Node::entries) {
            let syntax = match &*fact.key {
                "git.branch" | "git.pushTarget" => Syntax::Branch,
                "kube.context" | "kube.namespace" | "harness" => Syntax::Name,
                _ => Syntax::Prose,
            };
            self.patterns(&fact.node, syntax);
        }
    }

    fn matcher(&mut self, matcher: &Node) {
        for entry in matcher.entries() {
            let node = &entry.node;
            match &*entry.key {
                "run" => self.patterns(node, Syntax::Run),
                "commands" => self.patterns(node, Syntax::Regex),
                "paths" => self.patterns(node, Syntax::Path),
                "hosts" => self.patterns(node, Syntax::Host),
                "tools" => self.patterns(node, Syntax::Tool),
                "via" | "skills" => self.patterns(node, Syntax::Name),
                "content" => self.patterns(node, Syntax::Prose),
                "args" => node.entries().iter().for_each(|field| self.patterns(&field.node, Syntax::Prose)),
                "all" => node.items().iter().for_each(|member| self.matcher(member)),
                _ => {}
            }
        }
    }

    fn patterns(&mut self, list: &Node, syntax: Syntax) {
        // dsh-write-gate's files must load, and have lists of these.
        let may_be_write_gates = matches!(syntax, Syntax::Path | Syntax::Tool);
        let is_alone = matches!(list.items(), [only] if only.span == list.span || !may_be_write_gates);
        let may_refuse = is_alone && !matches!(syntax, Syntax::Regex | Syntax::Prose);
        for node in list.items() {
            let text = node.text();
            let found = self.in_layout(node.span, text, syntax).or_else(|| in_characters(text, syntax));
            if let Some(Slip { message, hint, is_certain }) = found.or_else(|| in_form(text, syntax)) {
                self.report.add(match is_certain && may_refuse {
                    true => Problem::error("slip", node.span, message).hint(hint),
                    false => Problem::warning("slip", node.span, message).hint(hint),
                });
            }
        }
    }

    /// Lines that were meant as the items of a list.
    fn in_layout(&self, span: Span, text: &str, syntax: Syntax) -> Option<Slip> {
        let written = self.source.get(span.range())?.trim();
        let (_, later) = written.split_once('\n').filter(|_| !written.starts_with(['\'', '"']))?;
        let mut items = later.lines().filter_map(|line| line.trim_start().strip_prefix("- "));
        if items.any(|item| !item.starts_with('-')) {
            return Some(slip(
                "YAML joins a later `- ` line to this pattern, and starts no new one",
                "put each `-` of a list in the same column, with no `|` or `>` above them",
            ));
        }
        let before = &self.source[..span.range().start];
        let is_below_key = before.trim_end().ends_with(':') && before.trim_end_matches(' ').ends_with('\n');
        let is_joined = match syntax {
            Syntax::Run | Syntax::Regex if later.trim_start().starts_with('-') => false,
            Syntax::Run => is_below_key,
            Syntax::Regex | Syntax::Prose => is_below_key || text.contains('\n'),
            _ => true,
        };
        is_joined.then(|| {
            slip(
                "YAML joins these lines into one pattern",
                "start each with `- ` to make a list; one pattern that is wrapped goes in quotes",
            )
            .certain_if(!matches!(syntax, Syntax::Run | Syntax::Path))
        })
    }
}

/// Each character that is not escaped, in a class or in a command's quotes; its offset; and whether it is in a choice.
fn bare(text: &str, syntax: Syntax) -> impl Iterator<Item = (usize, char, bool)> {
    let (mut chars, mut depth) = (text.char_indices(), 0_usize);
    std::iter::from_fn(move || {
        loop {
            let (at, c) = chars.next()?;
            match c {
                '\\' => _ = chars.next(),
                '[' if syntax != Syntax::Run => _ = chars.find(|(_, next)| *next == ']'),
                '\'' | '"' if syntax == Syntax::Run => _ = chars.find(|(_, next)| *next == c),
                '(' | '{' => depth += 1,
                ')' | '}' => depth = depth.saturating_sub(1),
                _ => return Some((at, c, depth > 0)),
            }
        }
    })
}

fn in_characters(text: &str, syntax: Syntax) -> Option<Slip> {
    let is_free = matches!(syntax, Syntax::Regex | Syntax::Prose);
    let has_words = is_free || syntax == Syntax::Run;
    bare(text, syntax).filter(|(_, c, _)| !c.is_ascii_alphanumeric()).find_map(|(at, c, is_in_choice)| {
        let (before, after) = (&text[..at], &text[at + c.len_utf8()..]);
        let is_letter = |c: char| c.is_ascii_alphanumeric();
        let starts_word = before.is_empty() || (has_words && before.ends_with([' ', '(', '|']));
        // A command pattern takes a no-break space for a space, and a regex may be looking for just such a character.
        let is_unseen = is_invisible(c) || (c == NO_BREAK_SPACE && syntax != Syntax::Run);
        match c {
            _ if is_unseen && (!is_free || before.ends_with(is_letter) || after.starts_with(is_letter)) => Some(
                slip(
                    format!("this pattern holds U+{:04X}, which cannot be seen", u32::from(c)),
                    "type the pattern again; if the character is meant, put `\\` before it",
                )
                .certain_if(c != NO_BREAK_SPACE),
            ),
            '“' | '‘' | '„' if starts_word && !after.is_empty() && !after.starts_with(['|', ')']) => Some(
                slip(
                    "this pattern has curly quotes, which match only themselves",
                    "write straight quotes; if they are meant, put `\\` before the first",
                )
                .certain_if(before.is_empty()),
            ),
            '–' | '—' if syntax == Syntax::Regex && starts_word && after.starts_with(is_letter) => {
                Some(slip("a word of this pattern starts with a typographic dash", "write `-` or `--`"))
            }
            '•' if before.is_empty() && after.starts_with(' ') => Some(slip("this starts with a bullet", AS_LIST)),
            _ if is_free || is_in_choice => None,
            _ => as_separator(c, before, after, syntax),
        }
    })
}

/// Whether `c` stands between what was meant as two patterns.
fn as_separator(c: char, before: &str, after: &str, syntax: Syntax) -> Option<Slip> {
    let starts_path = after.trim_start().starts_with(['*', '.', '~', '/']);
    let separates = match (c, syntax) {
        ('\n', Syntax::Run) => after.trim_start().starts_with(char::is_alphanumeric),
        // After an option it may be a value, as in `cut -d, -f1`.
        (',', Syntax::Run) => after.starts_with(' ') && !before.ends_with([' ', '=']) && !after.starts_with(" -"),
        (_, Syntax::Run) => false,
        (',', Syntax::Path) => starts_path || (after.starts_with(' ') && before.contains(['.', '/', '*'])),
        (' ', _) => syntax == Syntax::Host || syntax == Syntax::Branch,
        _ => matches!(c, ',' | '|' | '\n'),
    };
    let shown = match c {
        _ if !separates => return None,
        '\n' => "a line break".into(),
        ' ' => "a space".into(),
        _ => format!("`{c}`"),
    };
    let hint = "write a list: `[a, b]`, or a line for each that starts with `- `; if it is meant, put `\\` before it";
    let may_be_meant = syntax == Syntax::Run || (syntax == Syntax::Path && c == ',' && !starts_path);
    Some(slip(format!("{shown} does not separate patterns"), hint).certain_if(!may_be_meant))
}

/// The habits of other tools.
fn in_form(text: &str, syntax: Syntax) -> Option<Slip> {
    let doubt = |message, hint| Some(slip(message, hint).certain_if(false));
    match syntax {
        Syntax::Run => text.starts_with("$ ").then(|| slip("this starts with a shell's prompt", "remove the `$`")),
        Syntax::Regex | Syntax::Prose if is_between_slashes(text) => {
            doubt("the slashes around this regex match slashes", "remove them and the flags; case is always ignored")
        }
        Syntax::Regex | Syntax::Prose if [r"\\s+", r"\\s*", r"\\d+", r"\\w+"].iter().any(|it| text.contains(it)) => {
            doubt(r"`\\` matches a backslash", "write one backslash; only YAML's double quotes need two")
        }
        Syntax::Regex | Syntax::Prose => None,
        _ if text.starts_with(' ') || (text.ends_with(' ') && !text.ends_with("\\ ")) => {
            Some(slip("this glob starts or ends with a space", "remove it; if it is meant, put `\\` before it"))
        }
        _ if text.starts_with('-') => {
            doubt("this glob starts with `-`", r"in a list, a space follows the `-`; if it is meant, write `\-`")
        }
        Syntax::Path if has_windows_separator(text) => {
            Some(slip(r"`\` does not separate folders", r"write `/`; for a backslash in a name, write `\\`"))
        }
        Syntax::Tool if text.ends_with(')') && !text.contains('|') => Some(slip(
            "a tool's name has no brackets",
            "name the tool alone, and use `run`, `paths` or `args` for the rest",
        )),
        Syntax::Branch if text.trim_start_matches('!').starts_with("refs/heads/") => {
            Some(slip("a branch goes by its short name", "remove `refs/heads/`"))
        }
        _ => None,
    }
}

/// As in JavaScript's `/git\s+push/i`. A path such as `/usr/bin/` is not.
fn is_between_slashes(text: &str) -> bool {
    let Some((body, flags)) = text.strip_prefix('/').and_then(|rest| rest.rsplit_once('/')) else { return false };
    matches!(flags, "i" | "g" | "gi" | "ig") || (flags.is_empty() && (body.contains(r"\s") || body.contains(r"\b")))
}

fn has_windows_separator(glob: &str) -> bool {
    let unpaired = glob.replace(r"\\", "");
    let escapes_letter = unpaired.split('\\').skip(1).any(|rest| rest.starts_with(|c: char| c.is_ascii_alphabetic()));
    escapes_letter || [r".\", r"~\", r"**\"].iter().any(|start| unpaired.starts_with(start))
}
