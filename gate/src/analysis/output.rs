//! Output on its way to a pipe, a substitution or a file.

use std::borrow::Cow;

use bumpalo::collections::Vec as ArenaVec;

use super::invoke::Run;
use super::{Analyser, Status};
use crate::effect::{Arg, Stream};
use crate::program::{Prints, Role};
use crate::text::{self, ANY, Unknown};

impl<'a> Analyser<'a> {
    pub(super) fn is_heard(&self) -> bool {
        self.scope.listener.is_some() || self.captures
    }

    /// Runs `run`, and returns what it prints.
    pub(super) fn listen(&mut self, run: impl FnOnce(&mut Self) -> Status) -> (Stream<'a>, Status) {
        let start = self.output.len();
        let released: &[(u32, &[Arg])] = if self.captures { &[(1, &[])] } else { &[] };
        let status =
            self.scoped(|scope| scope.listener = Some(scope.conditions), |this| this.with_descriptors(released, run));
        let pieces = self.output.split_off(start);
        (if let [only] = pieces[..] { only } else { self.merge(&pieces) }, status)
    }

    pub(super) fn print(&mut self, stream: Stream<'a>) {
        if self.captures {
            let files = self.files_of(1);
            self.deliver(files, stream);
        }
        self.pass_to_listener(stream);
    }

    pub(super) fn pass_to_listener(&mut self, stream: Stream<'a>) {
        if let Some(conditions) = self.scope.listener {
            self.output.push(stream);
            if self.scope.conditions > conditions {
                self.make_optional(self.output.len() - 1);
            }
        }
    }

    pub(super) fn print_unknown(&mut self) {
        self.print(Stream::UNKNOWN);
    }

    /// Marks the output from `start` on as one of several things that may be printed.
    pub(super) fn make_optional(&mut self, start: usize) {
        for at in start..self.output.len() {
            self.output[at] = Stream::Lines(self.as_lines(self.output[at]));
        }
    }

    /// The code that gave the output from `start` on may have been skipped.
    pub(super) fn may_print_nothing(&mut self, start: usize) {
        if self.output.len() > start && self.output[start..].iter().all(|piece| matches!(piece, Stream::Lines(_))) {
            self.output.push(Stream::Lines(const { &[Arg::new("")] }));
        }
    }

    fn as_lines(&self, stream: Stream<'a>) -> &'a [Arg<'a>] {
        match stream {
            Stream::Lines(lines) => lines,
            Stream::Text(text) => self.arena.alloc([Arg::new(text.trim_end_matches('\n'))]),
            Stream::File(_) | Stream::Inherited => const { &[Arg::new(ANY)] },
        }
    }

    /// The lines of a stream, in no order.
    pub(super) fn lines(&mut self, stream: Stream<'a>) -> &'a [Arg<'a>] {
        let pieces = if matches!(stream, Stream::Inherited) { &[] } else { self.as_lines(stream) };
        let lines = pieces.iter().flat_map(|piece| piece.text.split('\n').map(|text| Arg { text, ..*piece }));
        let lines = bumpalo::collections::Vec::from_iter_in(lines, self.arena).into_bump_slice();
        self.spend(lines.len() / 4);
        lines
    }

    /// One stream after another.
    pub(super) fn merge(&mut self, pieces: &[Stream<'a>]) -> Stream<'a> {
        if !pieces.iter().any(|piece| matches!(piece, Stream::Lines(_))) {
            let text = |piece: &Stream<'a>| match piece {
                Stream::Text(text) => [text, ""],
                Stream::Inherited => ["", ""],
                _ => [ANY, "\n"],
            };
            return Stream::Text(self.concat_all(pieces.iter().flat_map(text)));
        }
        let mut lines: Vec<_> = pieces.iter().flat_map(|piece| self.as_lines(*piece)).copied().collect();
        // Alternatives are followed one at a time, which would lose what they mean after text that is always there.
        if pieces
            .iter()
            .any(|piece| matches!(piece, Stream::Text(text) if !text.is_empty() && !text::starts_arbitrary(text)))
        {
            lines.push(Arg::new(ANY));
        }
        lines.dedup();
        self.bytes += size_of_val(&lines[..]);
        Stream::Lines(self.arena.alloc_slice_copy(&lines))
    }

    /// The stream as text, unless it is a file's.
    pub(super) fn spelled_out(&mut self, stream: Stream<'a>) -> Option<&'a str> {
        match stream {
            Stream::Text(text) => Some(text),
            Stream::Lines(lines) => Some(self.concat_all(lines.iter().flat_map(|line| [line.text, "\n"]))),
            Stream::File(_) | Stream::Inherited => None,
        }
    }

    pub(super) fn own_filters(&self) -> &[u32] {
        self.filters.get(self.scope.first_filter as usize..).unwrap_or_default()
    }

    /// Partly unknown output, followed by what the filters that it came through may have put in it.
    pub(super) fn with_filtered(&mut self, output: &'a str) -> &'a str {
        if self.own_filters().is_empty() || text::is_known(output) {
            return output;
        }
        let mut texts = vec![Cow::Borrowed(output)];
        for filter in self.own_filters().iter().map(|at| &self.found.invocations[*at as usize]) {
            texts.extend(
                filter.passed_on().unwrap_or_else(|| filter.argv[1..].iter().copied().map(Cow::from).collect()),
            );
            texts.extend(filter.stdin.texts().map(Cow::from));
        }
        self.spend(texts.len());
        self.concat_all(texts.iter().flat_map(|text| [&**text, "\n"]))
    }

    pub(super) fn line(&mut self, text: &str) -> Stream<'a> {
        Stream::Text(self.concat(&[text, "\n"]))
    }

    /// The output of a program by the table's word, or else unknown.
    pub(super) fn described_output(&mut self, run: Option<&Run<'a>>, args: &[Arg<'a>]) -> Stream<'a> {
        let read = run.iter().flat_map(|run| run.uses).filter(|used| used.is_operand() && used.slot.role == Role::Read);
        let (arena, files) = (self.arena, ArenaVec::from_iter_in(read.map(|used| used.args[0]), self.arena));
        let mut inputs = ArenaVec::from_iter_in(files.iter().map(|file| self.content_of(*file)), arena);
        inputs.extend(files.is_empty().then_some(self.scope.stdin));
        let prints = run.map_or(Prints::Anything, |run| run.usage.prints);
        self.filters.extend(self.scope.invocation.filter(|_| prints == Prints::Edited));
        let shape = match (run, prints) {
            (_, Prints::Number) => Unknown::Number,
            (_, Prints::Token) => Unknown::Token,
            (_, Prints::Name) => Unknown::Name,
            (_, Prints::Input) => return if let [only] = inputs[..] { only } else { self.merge(&inputs) },
            (_, Prints::Lines) => {
                let input = self.merge(&inputs);
                return Stream::Lines(self.lines(input));
            }
            (Some(run), Prints::Files) if files.is_empty() => return self.some_of(&[Arg::new(".")], run.touch),
            (Some(run), Prints::Files) => return self.some_of(&files, run.touch),
            _ => {
                let downloaded = |input: &Stream| match input {
                    Stream::Text(text) => text::is_downloaded(text),
                    Stream::Lines(lines) => lines.iter().any(|line| text::is_downloaded(line.text)),
                    _ => false,
                };
                let tainted = inputs.iter().any(downloaded) || args.iter().any(|arg| text::is_downloaded(arg.text));
                if tainted || run.is_some_and(Run::downloads) { Unknown::Downloaded } else { Unknown::Any }
            }
        };
        Stream::Text(shape.marker())
    }
}
