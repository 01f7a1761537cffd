//! `./ls` is not the `ls` that a list of allowed programs means.

use super::scan::Scan;
use crate::analysis::{Choice, Key};
use crate::effect::{Effect, Invocation};
use crate::host::FileKind;
use crate::program::Programs;
use crate::rule::{Matcher, Rule, WordPattern};
use crate::{path, text};

/// Programs of the built-in table that a project carries with it.
const CARRIED: [&str; 2] = ["gradlew", "mvnw"];

/// Whether programs are installed in `folder`, as far as its name tells.
fn is_for_programs(folder: &str) -> bool {
    let name = path::base_name(folder);
    matches!(name, "bin" | "sbin" | ".bin" | "shims") || !text::is_known(name) || folder.starts_with("/usr/")
}

/// Whether it goes by the names of programs itself, so that a look-alike is the same program on both sides of the rule.
fn names_programs(matcher: &Matcher) -> bool {
    let mut forms = matcher.run.iter().flat_map(|pattern| &pattern.forms);
    forms.any(|form| matches!(form.program, WordPattern::OneOf(_)))
        || !matcher.via.is_empty()
        || !matcher.commands.is_empty()
        || matcher.all.iter().any(names_programs)
}

fn trusts_name(unless: &Matcher, effect: &Effect) -> bool {
    !(unless.run.is_empty() && unless.commands.is_empty() && (unless.via.is_empty() || effect.redirect))
        || unless.all.iter().any(|member| trusts_name(member, effect))
}

impl Scan<'_, '_> {
    /// Whether `unless` would excuse the effect by a name that its program only shares with a well-known one.
    pub fn mistakes_program(&self, rule: &Rule, unless: &Matcher, effect: &Effect) -> bool {
        trusts_name(unless, effect)
            && self.invocation(effect).is_some_and(|invocation| self.is_look_alike(invocation))
            && !names_programs(&rule.matcher)
    }

    fn is_look_alike(&self, invocation: &Invocation) -> bool {
        let name = invocation.program();
        let is_misplaced = match invocation.spelled.rsplit_once('/') {
            // A package runner's `@scope/name` is no path.
            Some((folder, _)) => {
                !folder.starts_with('@') && !is_for_programs(&path::normalize(&path::join(invocation.cwd, folder)))
            }
            None => self.own_path(invocation).any(|folder| {
                let folder = path::join(invocation.cwd, folder);
                !is_for_programs(&path::normalize(&folder))
                    && self.context.host.kind(&path::join(&folder, name)) == Some(FileKind::File)
            }),
        };
        is_misplaced && !invocation.builtin && !CARRIED.contains(&name) && Programs::builtin().find(name).is_some()
    }

    /// The folders of a `PATH` that the call has set.
    fn own_path(&self, invocation: &Invocation) -> impl Iterator<Item = &str> {
        let choices = self.analysis.variables.at(Key::Variable("PATH"), invocation.moment).choices;
        let values =
            choices.iter().filter_map(|choice| if let Choice::Items(items) = choice { items.first() } else { None });
        values.flat_map(|value| value.text.split(':'))
    }
}
