//! Effects as people and programs read them. Their texts can hold secrets.

use std::borrow::Cow;
use std::fmt;

use serde::Serialize;

use crate::analysis::Analysis;
use crate::effect::{Effect, Extent, What};
use crate::text;

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct EffectReport<'a> {
    /// `run`, `read`, `write`, `net` or `unknown`.
    pub kind: &'static str,
    /// The command line, the path, the host, or why the code is unknown. `‹?›` stands for what only the run will tell.
    pub target: Cow<'a, str>,
    /// `tree` for all below the path, `some` for a selection of it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub below: Option<&'static str>,
    /// The program that causes it, or `shell` for a redirection.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub via: Option<Cow<'a, str>>,
    /// The part of the command behind it. In a list of effects, a long one is given only the first time.
    #[serde(skip_serializing_if = "str::is_empty")]
    pub source: Cow<'a, str>,
}

pub(super) fn effects<'r>(analysis: &'r Analysis) -> impl Iterator<Item = EffectReport<'r>> {
    // A long command can have as many effects as words, so repeating it with each would be quadratic.
    const REPEATED_BYTES: usize = 256;
    let mut shown = foldhash::HashSet::default();
    analysis.effects.iter().filter_map(move |one| {
        let is_repeat = one.source.len() > REPEATED_BYTES && !shown.insert(std::ptr::from_ref(one.source));
        effect(analysis, one)
            .map(|report| if is_repeat { EffectReport { source: "".into(), ..report } } else { report })
    })
}

pub(super) fn effect<'r>(analysis: &'r Analysis, effect: &'r Effect) -> Option<EffectReport<'r>> {
    let invocation = effect.invocation.map(|at| &analysis.invocations[at as usize]);
    let (kind, target) = match effect.what {
        What::Call => return None,
        What::Run => ("run", command_line(invocation?.argv).into()),
        What::Read(target) => ("read", text::display(target.path)),
        What::Write(target, _) => ("write", text::display(target.path)),
        What::Reach(host) => ("net", text::display(host)),
        What::GitRemote(remote) => ("net", format!("Git remote {}", remote.unwrap_or("of the branch")).into()),
        What::UnknownCode { why, .. } => ("unknown", why.into()),
    };
    let below = effect.target().and_then(|target| match target.extent {
        Extent::Path => None,
        Extent::Tree => Some("tree"),
        Extent::Selected { .. } | Extent::Somewhere => Some("some"),
    });
    let program = invocation.filter(|_| kind != "run").map(|invocation| text::display(invocation.program()));
    let via = if effect.redirect { Some("shell".into()) } else { program };
    Some(EffectReport { kind, target, below, via, source: effect.source.into() })
}

/// Quoted so that a shell would read the same words.
fn command_line(argv: &[&str]) -> String {
    let mut line = String::with_capacity(argv.iter().map(|word| word.len() + 3).sum());
    for word in argv {
        let plain = |byte: u8| byte.is_ascii_alphanumeric() || !byte.is_ascii() || b"-_./=:,+@%^".contains(&byte);
        let word = text::display(word);
        line.push_str(if line.is_empty() { "" } else { " " });
        match !word.is_empty() && word.bytes().all(plain) {
            true => line.push_str(&word),
            false => line.extend(["'", &word.replace('\'', r"'\''"), "'"]),
        }
    }
    line
}

impl fmt::Display for EffectReport<'_> {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{:<7} {}", self.kind, self.target)?;
        match self.below {
            Some("tree") => out.write_str(" and all below it")?,
            Some(_) => out.write_str(", some files below it")?,
            None => {}
        }
        self.via.iter().try_for_each(|via| write!(out, " (via {via})"))
    }
}
