//! Output that reaches a file by a descriptor opened earlier, as after `exec > log`, or through `>(…)`.

use bumpalo::collections::Vec;

use super::files::Touch;
use super::variables::{Choice, Key};
use super::{Analyser, Status};
use crate::effect::{Arg, Stream, What};
use crate::shell::syntax::List;
use crate::text::ANY;

/// Stands for every descriptor that is opened as `{name}>` and used as `>&$name`.
pub(super) const NAMED: u32 = u32::MAX;

impl<'a> Analyser<'a> {
    /// The files that a descriptor may lead to.
    pub(super) fn files_of(&mut self, descriptor: u32) -> &'a [Arg<'a>] {
        let choices = self.found.variables.get(Key::Descriptor(descriptor)).choices;
        let files = choices.iter().flat_map(|choice| if let Choice::Items(files) = choice { *files } else { &[] });
        Vec::from_iter_in(files.copied(), self.arena).into_bump_slice()
    }

    /// Runs `run` with these descriptors leading to these files.
    pub(super) fn with_descriptors(
        &mut self,
        bound: &[(u32, &'a [Arg<'a>])],
        run: impl FnOnce(&mut Self) -> Status,
    ) -> Status {
        let before = self.found.variables.mark();
        self.bind_descriptors(bound);
        let after = self.found.variables.mark();
        let status = run(self);
        if after > before {
            self.found.variables.undo(before, after, |_| true);
        }
        status
    }

    pub(super) fn bind_descriptors(&mut self, bound: &[(u32, &'a [Arg<'a>])]) {
        for &(descriptor, files) in bound {
            self.captures |= descriptor == 1 && !files.is_empty();
            self.found.variables.set_items(Key::Descriptor(descriptor), files);
        }
    }

    /// Adds `content` to files whose opening is an effect already.
    pub(super) fn deliver(&mut self, files: &[Arg<'a>], content: Stream<'a>) {
        if files.is_empty() {
            return;
        }
        let tells = content.texts().any(|text| text != ANY) || !self.own_filters().is_empty();
        for file in files {
            let piped = self.overlay.sinks.get(file.text).copied().unwrap_or_default();
            self.spend(1 + piped.len());
            for target in piped.iter().copied().chain(self.target(*file, Touch::PATH)) {
                if !tells {
                    self.overlay.write(target.path, content, true);
                    continue;
                }
                self.scoped(|scope| scope.invocation = None, |this| this.write_content(target, content, true));
                self.found.effects.last_mut().into_iter().for_each(|effect| effect.redirect = true);
            }
        }
    }

    /// Follows `<(…)`, or `>(…)` when `output`, and returns the path that stands for it.
    pub(super) fn process_substitution(&mut self, list: List<'a>, output: bool) -> &'a str {
        let (stdin, first) = (if output { Stream::UNKNOWN } else { self.scope.stdin }, self.found.effects.len());
        let content = self.scoped(|scope| scope.stdin = stdin, |this| this.substitution(list));
        let path = self.overlay.open_pipe(self.arena, content);
        if output {
            let written = self.found.effects[first..]
                .iter()
                .filter_map(|effect| if let What::Write(target, Some(_)) = effect.what { Some(*target) } else { None });
            self.overlay.sinks.insert(path, Vec::from_iter_in(written, self.arena).into_bump_slice());
        }
        path
    }
}
