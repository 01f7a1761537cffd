//! Redirections: the shell's own reads and writes, and where a command's input comes from.

use bumpalo::collections::Vec;

use super::descriptors::NAMED;
use super::files::Touch;
use super::{Analyser, Status};
use crate::effect::{Arg, Stream, Target, What};
use crate::shell::syntax::{Redirect, RedirectKind, Word};
use crate::text::Unknown;

/// A file that the shell has opened for a command.
enum Opened<'a> {
    Read(Target<'a>),
    Write { target: Target<'a>, append: bool, output: bool },
    Socket(&'a str),
}

/// Whose redirections they are.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Owner {
    /// A simple command's. The effects belong to the invocation that it makes.
    Invocation,
    Compound,
    /// `exec`'s, which last.
    Shell,
}

/// What the redirections of one command have set up.
struct Wiring<'a> {
    opened: Vec<'a, Opened<'a>>,
    /// The files that each redirected descriptor writes to, in order.
    bound: Vec<'a, (u32, &'a [Arg<'a>])>,
    /// Those that the output reaches by another descriptor, or by a pipe.
    indirect: &'a [Arg<'a>],
}

impl<'a> Analyser<'a> {
    pub(super) fn redirected(
        &mut self,
        redirects: &'a [Redirect<'a>],
        owner: Owner,
        run: impl FnOnce(&mut Self) -> Status,
    ) -> Status {
        if redirects.is_empty() {
            return run(self);
        }
        let mut wiring = Wiring { opened: Vec::new_in(self.arena), bound: Vec::new_in(self.arena), indirect: &[] };
        let (mut stdin, mut diverted) = (self.scope.stdin, false);
        for redirect in redirects {
            let input = self.open(redirect, &mut wiring);
            stdin = input.filter(|_| redirect.descriptor == Some(0)).unwrap_or(stdin);
            diverted |= redirect.descriptor == Some(1);
        }
        let Wiring { opened, mut bound, indirect } = wiring;
        if owner == Owner::Compound {
            // Its output is listened to instead.
            bound.retain(|(descriptor, _)| *descriptor != 1);
        }
        let inside = if owner == Owner::Compound { &bound[..] } else { &[] };
        let run = |this: &mut Self| this.with_descriptors(inside, run);
        let (first, filters) = (self.found.invocations.len(), self.filters.len());
        let (output, status) = self.scoped(
            |scope| scope.stdin = stdin,
            |this| if diverted { this.listen(run) } else { (Stream::UNKNOWN, run(this)) },
        );
        // It may have gone to `/dev/stdout`, or to a descriptor that leads back to the listener.
        let gone = |redirect: &Redirect| matches!(redirect.kind, RedirectKind::Write { target, .. } | RedirectKind::Duplicate { target, .. } if matches!(target.source, "/dev/null" | "/dev/stderr" | "2"));
        let passes_on = diverted
            && !opened.iter().any(|opened| matches!(opened, Opened::Write { output: true, .. }))
            && !redirects.iter().filter(|redirect| redirect.descriptor == Some(1)).all(gone);
        if passes_on {
            self.pass_to_listener(output);
        }
        // Behind wrappers, the innermost program is the one that prints.
        let last =
            self.found.invocations.len().checked_sub(1).filter(|last| owner != Owner::Compound && *last >= first);
        let before = self.found.effects.len();
        self.scoped(|scope| scope.invocation = last.map(|last| last as u32), |this| this.close(opened, output));
        self.found.effects[before..].iter_mut().for_each(|effect| effect.redirect = true);
        if let Some(last) = last {
            self.found.invocations[last].effects.end = self.found.effects.len() as u32;
        }
        self.deliver(indirect, output);
        if diverted && !passes_on {
            self.filters.truncate(filters);
        }
        if owner == Owner::Shell {
            self.bind_descriptors(&bound);
        }
        status
    }

    /// Makes the descriptor of `redirect` lead to `files`. Unless they are `direct`, it has not opened them itself.
    fn lead(&mut self, redirect: &Redirect, files: &'a [Arg<'a>], direct: bool, wiring: &mut Wiring<'a>) {
        wiring.bound.push((redirect.descriptor.unwrap_or(NAMED), files));
        if redirect.descriptor == Some(1) {
            wiring.indirect = if direct { &[] } else { files };
        }
    }

    fn duplicate(&mut self, redirect: &Redirect, of: u32, wiring: &mut Wiring<'a>) {
        let own = wiring.bound.iter().rev().take(16).find(|(descriptor, _)| *descriptor == of);
        let files = own.map_or_else(|| self.files_of(of), |(_, files)| *files);
        self.lead(redirect, files, false, wiring);
    }

    /// Returns what the descriptor reads, if it is opened for reading.
    fn open(&mut self, redirect: &'a Redirect<'a>, wiring: &mut Wiring<'a>) -> Option<Stream<'a>> {
        let (word, reads, writes, append) = match &redirect.kind {
            RedirectKind::Heredoc(body) => return Some(Stream::Text(self.joined(body.get(), true).text)),
            RedirectKind::HereString(word) => {
                let value = self.string(word);
                return Some(match value.found {
                    Some(_) => Stream::Lines(self.arena.alloc([value])),
                    None => Stream::Text(self.concat(&[value.text, "\n"])),
                });
            }
            RedirectKind::Read(word) => (word, true, false, false),
            RedirectKind::ReadWrite(word) => (word, true, true, true),
            RedirectKind::Write { target, append } => (target, false, true, *append),
            RedirectKind::Duplicate { target, output: true }
                if redirect.descriptor == Some(1) && !is_descriptor(target) =>
            {
                (target, false, true, false)
            }
            RedirectKind::Duplicate { target, output } => {
                self.visit(target.parts);
                match target.source.trim_matches('"') {
                    _ if !output => return Some(Stream::UNKNOWN),
                    "-" => self.lead(redirect, &[], false, wiring),
                    number => self.duplicate(redirect, number.trim_end_matches('-').parse().unwrap_or(NAMED), wiring),
                }
                return None;
            }
        };
        let mut content = None;
        for file in self.fields(std::slice::from_ref(word)) {
            let socket = file.text.strip_prefix("/dev/tcp/").or_else(|| file.text.strip_prefix("/dev/udp/"));
            if let Some(address) = socket {
                wiring.opened.push(Opened::Socket(address));
                content = reads.then_some(Stream::Text(Unknown::Downloaded.marker()));
                continue;
            }
            content = reads.then(|| self.content_of(if file.text == "-" { Arg::new("./-") } else { file }));
            let target = self.target(file, Touch::PATH);
            wiring.opened.extend(target.filter(|_| reads).map(Opened::Read));
            match target {
                _ if !writes => {}
                Some(target) => {
                    wiring.opened.push(Opened::Write { target, append, output: redirect.descriptor == Some(1) });
                    self.lead(redirect, self.arena.alloc([Arg::new(target.path)]), true, wiring);
                }
                None if self.overlay.sinks.contains_key(file.text) => {
                    self.lead(redirect, self.arena.alloc([file]), false, wiring)
                }
                None if let Some(descriptor) = descriptor_at(file.text) => self.duplicate(redirect, descriptor, wiring),
                None => self.lead(redirect, &[], false, wiring),
            }
        }
        content
    }

    fn close(&mut self, opened: Vec<'a, Opened<'a>>, printed: Stream<'a>) {
        for file in opened {
            match file {
                Opened::Read(target) => self.emit(What::Read(self.arena.alloc(target))),
                Opened::Write { target, append, output } => {
                    self.write_content(target, if output { printed } else { Stream::UNKNOWN }, append);
                }
                Opened::Socket(address) => self.reach(address),
            }
        }
    }
}

fn descriptor_at(path: &str) -> Option<u32> {
    match path.strip_prefix("/dev/")? {
        "stdout" => Some(1),
        "stderr" => Some(2),
        name => name.strip_prefix("fd/")?.parse().ok(),
    }
}

/// `2`, `-`, `3-`, or a variable, which nearly always holds a descriptor here.
fn is_descriptor(word: &Word) -> bool {
    let source = word.source.trim_matches('"');
    source.bytes().all(|byte| byte.is_ascii_digit() || byte == b'-')
        || (source.starts_with('$') && !source.contains(['/', '.']))
}
