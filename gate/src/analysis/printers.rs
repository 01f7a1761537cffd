//! The programs whose output follows from their arguments.

use super::Analyser;
use crate::effect::{Arg, Stream};
use crate::path;
use crate::program::Arguments;
use crate::shell::{Escapes, unescape};
use crate::text::{self, ANY, Unknown};

const NUMBER: &str = Unknown::Number.marker();
const TOKEN: &str = Unknown::Token.marker();

impl<'a> Analyser<'a> {
    pub(super) fn known_output(
        &mut self,
        name: &str,
        args: &'a [Arg<'a>],
        arguments: &Arguments<'a>,
    ) -> Option<Stream<'a>> {
        let operand = |at: usize| arguments.operands.get(at).map(|operand| operand.arg);
        let text = match name {
            "echo" => return Some(self.echo(args)),
            "printf" => return Some(self.printf(args)),
            "ls" => return self.listing(arguments),
            "seq" => return Some(Stream::Lines(const { &[Arg::new(NUMBER)] })),
            "git" => return self.git_output(arguments),
            "pwd" => self.cwd(),
            "basename" if !arguments.has("-a") => {
                let name = self.keep(path::file_name(operand(0)?.text));
                let suffix = arguments.value("-s").or(operand(1).map(|suffix| suffix.text)).unwrap_or_default();
                name.strip_suffix(suffix).filter(|rest| !rest.is_empty()).unwrap_or(name)
            }
            "dirname" => self.keep(path::parent(operand(0)?.text)),
            "realpath" | "readlink"
                if name == "realpath" || arguments.has("-f") || arguments.has("-m") || arguments.has("-e") =>
            {
                let path = self.absolute(operand(0).filter(|_| !arguments.has("--relative-to"))?.text);
                self.context.host.real_path(path).map_or(path, |real| self.keep(real))
            }
            "which" | "type" | "command" => self.concat(&["/", Unknown::Visible.marker(), "/", operand(0)?.text]),
            "date" => self.keep(date(arguments)),
            "mktemp" => self.temporary(arguments),
            _ => return None,
        };
        Some(self.line(text))
    }

    fn echo(&mut self, mut args: &'a [Arg<'a>]) -> Stream<'a> {
        let (mut end, mut escapes) = ("\n", false);
        while let [first, rest @ ..] = args
            && let Some(letters) = first
                .text
                .strip_prefix('-')
                .filter(|letters| !letters.is_empty() && letters.bytes().all(|letter| b"neE".contains(&letter)))
        {
            (args, end, escapes) =
                (rest, if letters.contains('n') { "" } else { end }, escapes || letters.contains('e'));
        }
        if let [Arg { found: Some(_), .. }] = args {
            return Stream::Lines(args);
        }
        let mut texts: Vec<_> = args.iter().flat_map(|arg| [" ", arg.text]).skip(1).collect();
        texts.push(end);
        let text = self.concat(&texts);
        Stream::Text(if escapes { self.keep(unescape(text, Escapes::Echo)) } else { text })
    }

    pub(super) fn printf(&mut self, args: &'a [Arg<'a>]) -> Stream<'a> {
        let args = if args.first().is_some_and(|first| first.text == "--") { &args[1..] } else { args };
        let [format, values @ ..] = args else { return Stream::Text("") };
        if matches!(format.text, "%s\\n" | "%s\\0") && values.iter().any(|value| value.many || value.found.is_some()) {
            return Stream::Lines(values);
        }
        // An unknown number of values leaves it open which conversion gets which.
        let shifted = format.text.matches('%').count() > 1 && values.iter().any(|value| value.many);
        let (format, mut values, mut printed) = (unescape(format.text, Escapes::AnsiC), values.iter(), String::new());
        loop {
            let (mut rest, left) = (&*format, values.len());
            while let Some((before, after)) = rest.split_once('%') {
                let flags = after.bytes().take_while(|byte| b"-+ #0123456789.*".contains(byte)).count();
                let end = after.ceil_char_boundary(flags + 1);
                printed.push_str(before);
                match &after[flags..end] {
                    "%" => printed.push('%'),
                    conversion => {
                        let value = values.nth(after[..flags].matches('*').count());
                        let value = if shifted { ANY } else { value.map_or("", |value| value.text) };
                        printed.push_str(&match conversion {
                            "s" if flags == 0 => value.into(),
                            "s" => padded(value, &after[..flags]).unwrap_or_else(|| ANY.into()),
                            "q" if flags == 0 && text::is_known(value) => quoted(value),
                            "q" if flags == 0 => value.into(),
                            "b" => unescape(value, Escapes::Echo).into_owned(),
                            "d" | "i" if flags == 0 && Unknown::Number.holds(value) => value.into(),
                            "d" | "i" | "u" | "o" => NUMBER.into(),
                            "x" | "X" => TOKEN.into(),
                            _ => ANY.into(),
                        });
                    }
                }
                rest = &after[end..];
            }
            printed.push_str(rest);
            if values.len() == 0 || values.len() == left || !self.spend(1 + format.len() / 16) {
                return Stream::Text(self.concat(&[&printed]));
            }
        }
    }

    fn listing(&mut self, arguments: &Arguments<'a>) -> Option<Stream<'a>> {
        if self.scope.remote
            || ["-l", "-R", "-o", "-g", "-n", "-s", "-i", "-m"].iter().any(|option| arguments.has(option))
        {
            return None;
        }
        let (all, mut lines) = (arguments.has("-a") || arguments.has("-A"), Vec::new());
        let operands = arguments.operands.iter().map(|operand| operand.arg);
        for arg in operands.chain(arguments.operands.is_empty().then_some(Arg::new("."))) {
            let path = self.absolute(arg.text);
            if !text::is_known(path) {
                lines.push(if arg.found.is_some() || path::base_name(path).contains('.') {
                    arg
                } else {
                    Arg::new(Unknown::Name.marker())
                });
            } else if self.is_directory(path) && !arguments.has("-d") {
                let names = self.names_in(path).into_iter().filter(|name| all || !name.starts_with('.'));
                lines.extend(names.map(|name| Arg::new(self.keep(text::literal(&name).into_owned()))));
            } else {
                lines.push(arg);
            }
        }
        self.spend(lines.len());
        Some(Stream::Lines(self.arena.alloc_slice_copy(&lines)))
    }

    fn temporary(&mut self, arguments: &Arguments<'a>) -> &'a str {
        let template = arguments.operands.first().map(|operand| operand.arg.text);
        let in_temporary_folder = template.is_none() || arguments.has("-t") || arguments.has("--tmpdir");
        let folder = arguments.value("-p").or_else(|| arguments.value("--tmpdir")).or_else(|| {
            in_temporary_folder.then(|| self.variable("TMPDIR").first().map_or("/tmp", |folder| folder.text))
        });
        let template = template.unwrap_or("tmp.XXX");
        let (start, end) = template.rsplit_once("XXX").unwrap_or((template, ""));
        let folder = folder.map_or(["", ""], |folder| [folder.trim_end_matches('/'), "/"]);
        let suffix = arguments.value("--suffix").unwrap_or_default();
        let made = self.concat(&[folder[0], folder[1], start.trim_end_matches('X'), TOKEN, end, suffix]);
        let path = self.absolute(made);
        self.overlay.touch(path, arguments.has("-d"));
        made
    }
}

/// `%8s` and `%-8s`.
fn padded(value: &str, flags: &str) -> Option<String> {
    let width = usize::from(flags.trim_start_matches('-').parse::<u8>().ok().filter(|_| text::is_known(value))?);
    Some(if flags.starts_with('-') { format!("{value:<width$}") } else { format!("{value:>width$}") })
}

/// `%q`
fn quoted(value: &str) -> String {
    if value.is_empty() || value.contains(char::is_control) {
        return format!("'{}'", value.replace('\'', r"'\''"));
    }
    let escape = |letter| " !\"#$&'()*,;<>?[\\]^`{|}".contains(letter).then_some('\\');
    value.chars().flat_map(|letter| escape(letter).into_iter().chain([letter])).collect()
}

/// What `date` prints, with each field as an unknown of its shape.
fn date(arguments: &Arguments) -> String {
    let Some(format) = arguments.operands.iter().find_map(|operand| operand.arg.text.strip_prefix('+')) else {
        return [TOKEN, Unknown::Name.marker()].concat();
    };
    let (mut letters, mut printed) = (format.chars(), String::new());
    while let Some(letter) = letters.next() {
        if letter != '%' {
            printed.push(letter);
            continue;
        }
        match letters.find(char::is_ascii_alphabetic) {
            Some('F') => printed.extend([NUMBER, "-", NUMBER, "-", NUMBER]),
            Some('T' | 'X') => printed.extend([NUMBER, ":", NUMBER, ":", NUMBER]),
            Some('D' | 'x') => printed.extend([NUMBER, "/", NUMBER, "/", NUMBER]),
            Some('a' | 'A' | 'b' | 'B' | 'h' | 'p' | 'P' | 'Z') => printed.push_str(TOKEN),
            Some('c' | 'r' | 'R' | 'z') => printed.extend([TOKEN, Unknown::Name.marker()]),
            _ => printed.push_str(NUMBER),
        }
    }
    printed
}
