//! What unpacking an archive writes.

use super::Analyser;
use super::files::Touch;
use super::invoke::Run;
use crate::effect::{Arg, Extent, Stream, Target, What};
use crate::program::{Role, Syntax};
use crate::{path, text, wildcard};

/// Listing an archive takes up to a fraction of a second, so one call gets only so many.
const MAX_LISTED: usize = 8;

/// Whether a member or an exclusion picks `name`, itself or by a folder that holds it.
fn picks(pattern: &str, name: &str) -> bool {
    let pattern = pattern.trim_start_matches("./").trim_end_matches('/');
    let name = name.trim_start_matches("./");
    pattern == "." || path::below(name, pattern).is_some() || {
        let ends = name.match_indices('/').map(|(at, _)| at).chain([name.len()]);
        ends.into_iter().any(|end| wildcard::matches(pattern, &name[..end]))
    }
}

/// Where `name` lands below the destination. `None` if nothing is left of it.
fn landing<'n>(run: &Run, name: &'n str) -> Option<&'n str> {
    let arguments = &run.arguments;
    if arguments.has("--junk-paths") {
        return Some(path::base_name(name));
    }
    let name = if arguments.has("--absolute-names") { name } else { name.trim_start_matches('/') };
    let stripped: u16 = arguments.value("--strip-components").map_or(Some(0), |count| count.parse().ok())?;
    name.splitn(usize::from(stripped) + 1, '/').nth(stripped.into()).filter(|rest| !rest.is_empty())
}

impl<'a> Analyser<'a> {
    /// Returns whether `run`, which was started in `start`, unpacks an archive.
    pub(super) fn unpack(&mut self, run: &Run<'a>, start: &'a str) -> bool {
        let named = run.having(Role::Archive).next();
        if named.is_none() && run.usage.stdin.is_none_or(|slot| slot.role != Role::Archive) {
            return false;
        }
        let is_tar = run.arguments.commands[0].syntax() == Syntax::Tar;
        let archive = match named.filter(|archive| archive.text != "-") {
            Some(archive) if is_tar => self.content_of(Arg::new(self.keep(path::join(start, archive.text)))),
            Some(archive) => self.content_of(archive),
            None => self.scope.stdin,
        };
        let folder = self.absolute(run.having(Role::Into).next().map_or(".", |folder| folder.text));
        let members: Vec<_> = run.having(Role::Member).map(|member| member.text).collect();
        let renames = ["--transform", "--one-top-level", "--files-from"].iter().any(|name| run.arguments.has(name))
            || run.arguments.value("--strip-components").is_some_and(|count| !text::is_known(count));
        let listable = !renames && members.iter().all(|member| text::is_known(member));
        if let Some(names) = listable.then(|| self.listing_of(archive)).flatten() {
            let excluded: Vec<_> = run.having(Role::Exclude).map(|pattern| pattern.text).collect();
            // tar looks for an exclusion at any depth.
            let floats = is_tar && !run.arguments.has("--anchored");
            self.write_path(Arg::new(folder), Touch::PATH);
            for name in names.iter().map(|name| text::literal(name)) {
                let is_in = |patterns: &[&str]| patterns.iter().any(|pattern| picks(pattern, &name));
                let names_part =
                    |pattern: &&str| name.split('/').any(|part| part != "." && wildcard::matches(pattern, part));
                if self.spend(1 + members.len() + excluded.len())
                    && (members.is_empty() || is_in(&members))
                    && !(is_in(&excluded) || (floats && excluded.iter().any(names_part)))
                    && let Some(rest) = landing(run, &name)
                {
                    let file = self.concat(&[&path::join(folder, rest)]);
                    self.write_path(Arg::new(file), Touch::PATH);
                }
            }
        } else if members.is_empty() && folder == self.context.workspace && self.is_absent(archive) {
            self.write_path(Arg::new(folder), Touch::PATH);
        } else {
            let places: Vec<_> = members.iter().map(|member| landing(run, member).filter(|_| !renames)).collect();
            if places.is_empty() || places.iter().any(|place| place.is_none_or(wildcard::is_pattern)) {
                self.write_somewhere(Arg::new(folder));
            }
            for place in places.into_iter().flatten() {
                self.write_somewhere(Arg::new(self.keep(path::join(folder, place))));
            }
        }
        true
    }

    pub(super) fn write_somewhere(&mut self, folder: Arg<'a>) {
        if let Some(target) = self.target(folder, Touch::PATH) {
            self.overlay.touch(target.path, false);
            self.emit(What::Write(self.arena.alloc(Target { extent: Extent::Somewhere, ..target }), None));
        }
    }

    fn listing_of(&mut self, archive: Stream<'a>) -> Option<Vec<String>> {
        let Stream::File(file) = archive else { return None };
        self.listed_archives += 1;
        (self.listed_archives <= MAX_LISTED && !self.overlay.has(file)).then(|| self.context.host.archive(file))?
    }

    /// Whether there is no such file, and no earlier program that could have made it.
    fn is_absent(&self, archive: Stream<'a>) -> bool {
        // unzip expands a glob itself, and adds the ending.
        let may_be_there = |file: &str| {
            self.exists(file) || self.exists(&[file, ".zip"].concat()) || wildcard::is_pattern(path::base_name(file))
        };
        matches!(archive, Stream::File(file) if !may_be_there(file))
            && self.found.invocations.iter().rev().skip(1).all(|earlier| earlier.builtin)
    }
}
