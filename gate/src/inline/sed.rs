//! The files and commands that a sed script names, and the text that it adds.

use super::Deed;

pub(super) struct Script<'a> {
    pub deeds: Vec<Deed>,
    /// With their escapes.
    pub additions: Vec<&'a str>,
}

pub(super) fn read(script: &str) -> Script<'_> {
    let (mut deeds, mut additions, mut rest) = (Vec::new(), Vec::new(), script);
    while let Some(command) = rest.chars().next() {
        rest = &rest[command.len_utf8()..];
        let deed: fn(String) -> Deed = match command {
            'r' | 'R' => Deed::Read,
            'w' | 'W' => Deed::Write,
            'e' => Deed::Shell,
            's' => {
                let (replacement, after) = two_parts(rest, true);
                additions.push(replacement);
                let flags = after.find(|c: char| !c.is_ascii_alphanumeric() || c == 'w').unwrap_or(after.len());
                let next = after[flags..].trim_start_matches([' ', '\t', '\r']).chars().next();
                if next.is_some_and(|c| c.is_ascii() && !"w;}#\n".contains(c) && !c.is_ascii_alphabetic()) {
                    break;
                }
                // With `e` the line is run, once the replacement is in it.
                deeds.extend(after[..flags].contains('e').then(|| Deed::Shell(unescaped(replacement))));
                rest = &after[flags..];
                continue;
            }
            'a' | 'i' | 'c' => {
                let (text, after) = delimited(rest, '\n', false);
                additions.push(text.trim_start().trim_start_matches('\\').trim_start());
                rest = after;
                continue;
            }
            // sed refuses the whole script, having only made the files named so far.
            '_' | '(' | ')' | '[' | ']' | '*' | '|' | '"' | '.' => break,
            _ => {
                rest = after_other(command, rest);
                continue;
            }
        };
        let (argument, after) = rest.split_once('\n').unwrap_or((rest, ""));
        deeds.extend(
            Some(argument.trim()).filter(|argument| !argument.is_empty()).map(|argument| deed(argument.into())),
        );
        rest = after;
    }
    // What was not understood may be another sed's syntax.
    additions.push(rest);
    Script { deeds, additions }
}

/// What follows an address, or a command that touches nothing.
fn after_other(command: char, rest: &str) -> &str {
    match command {
        '/' => delimited(rest, '/', true).1,
        '\\' => rest.chars().next().map_or("", |delimiter| delimited(&rest[delimiter.len_utf8()..], delimiter, true).1),
        'y' => two_parts(rest, false).1,
        '#' => rest.trim_start_matches(|c| c != '\n'),
        ':' | 'b' | 't' | 'T' => rest.trim_start_matches(|c| !matches!(c, '\n' | ';')),
        _ => rest,
    }
}

/// For `/first/second/rest`, the second part and the rest.
fn two_parts(text: &str, is_regex: bool) -> (&str, &str) {
    let Some(delimiter) = text.chars().next() else { return ("", "") };
    delimited(delimited(&text[delimiter.len_utf8()..], delimiter, is_regex).1, delimiter, false)
}

/// The text before an unescaped `delimiter`, and after it.
fn delimited(text: &str, delimiter: char, is_regex: bool) -> (&str, &str) {
    let (mut chars, mut class) = (text.char_indices(), None);
    while let Some((at, c)) = chars.next() {
        match (c, class) {
            (']', Some(start)) if is_whole_class(&text[start..at]) => class = None,
            (_, Some(_)) => {}
            ('\\', _) => _ = chars.next(),
            _ if c == delimiter => return (&text[..at], &text[at + c.len_utf8()..]),
            ('[', _) if is_regex => class = Some(at + 1),
            _ => {}
        }
    }
    (text, "")
}

/// Whether a `]` after these members ends the class. One that comes first, or that ends `[:name:]`, does not.
fn is_whole_class(members: &str) -> bool {
    let ends_name =
        members.strip_suffix(':').is_some_and(|rest| rest.trim_end_matches(char::is_alphabetic).ends_with("[:"));
    !ends_name && !matches!(members, "" | "^")
}

pub(super) fn unescaped(replacement: &str) -> String {
    let (mut line, mut chars) = (String::new(), replacement.chars());
    while let Some(c) = chars.next() {
        match (c, if c == '\\' { chars.next() } else { None }) {
            ('&', _) | (_, Some('0'..='9')) => line.push_str(crate::text::ANY),
            (_, Some('n')) => line.push('\n'),
            (_, Some(c)) | (c, None) => line.push(c),
        }
    }
    line
}
