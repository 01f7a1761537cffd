//! What the compiler tells an author. A diagnostic is a value; [`Diagnostics::render`] draws it as rustc would.

mod render;
pub(crate) mod words;

use std::collections::BTreeSet;
use std::fmt;

use serde::Serialize;

use self::render::Excerpt;
use crate::source::{Sources, Span};

/// More than this many are counted, not shown.
const MAX_DIAGNOSTICS: usize = 500;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Level {
    Error,
    Warning,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Diagnostic {
    pub level: Level,
    /// A stable name for the kind of mistake, such as `unknown-key`.
    pub code: &'static str,
    pub file: String,
    /// From 1. Both this and `column` are 0 when the file as a whole is at fault.
    pub line: usize,
    pub column: usize,
    pub message: String,
    /// What to write instead.
    pub hint: Option<String>,
    #[serde(skip)]
    excerpts: Vec<Excerpt>,
}

/// The errors and warnings of one run, in the order of the files.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Diagnostics {
    items: Vec<Diagnostic>,
    omitted: usize,
}

impl Diagnostics {
    pub fn is_empty(&self) -> bool {
        self.items.is_empty()
    }

    pub fn iter(&self) -> std::slice::Iter<'_, Diagnostic> {
        self.items.iter()
    }

    pub fn errors(&self) -> impl Iterator<Item = &Diagnostic> {
        self.iter().filter(|item| item.level == Level::Error)
    }

    /// Text for a terminal, with no line break at its end.
    pub fn render(&self, colour: bool) -> String {
        let mut parts: Vec<_> = self.iter().map(|item| item.render(colour)).collect();
        if self.omitted > 0 {
            parts.push(format!("and {} more", self.omitted));
        }
        parts.join("\n\n")
    }
}

impl<'a> IntoIterator for &'a Diagnostics {
    type Item = &'a Diagnostic;
    type IntoIter = std::slice::Iter<'a, Diagnostic>;

    fn into_iter(self) -> Self::IntoIter {
        self.iter()
    }
}

impl fmt::Display for Diagnostics {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(&self.render(false))
    }
}

impl std::error::Error for Diagnostics {}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Place {
    File(String),
    Span(Span),
}

impl From<Span> for Place {
    fn from(span: Span) -> Place {
        Place::Span(span)
    }
}

/// A diagnostic before its line and column are looked up.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Problem {
    level: Level,
    place: Place,
    code: &'static str,
    message: String,
    hint: Option<String>,
    related: Option<(Span, &'static str)>,
}

impl Problem {
    pub fn error(code: &'static str, place: impl Into<Place>, message: impl Into<String>) -> Problem {
        Problem { level: Level::Error, place: place.into(), code, message: message.into(), hint: None, related: None }
    }

    pub fn warning(code: &'static str, place: impl Into<Place>, message: impl Into<String>) -> Problem {
        Problem { level: Level::Warning, ..Problem::error(code, place, message) }
    }

    pub fn hint(self, hint: impl Into<String>) -> Problem {
        self.maybe_hint(Some(hint.into()))
    }

    pub fn maybe_hint(self, hint: Option<String>) -> Problem {
        Problem { hint, ..self }
    }

    /// Shows a second place, such as an earlier use of the same id.
    pub fn related(self, span: Span, label: &'static str) -> Problem {
        Problem { related: Some((span, label)), ..self }
    }

    pub fn locate(self, sources: &Sources) -> Diagnostic {
        let Problem { level, place, code, message, hint, related } = self;
        let (file, line, column, mut excerpts) = match place {
            Place::File(file) => (file, 0, 0, Vec::new()),
            Place::Span(span) => {
                let at = sources.position(span);
                (at.file.to_owned(), at.line, at.column, vec![Excerpt::new(sources, span, None)])
            }
        };
        excerpts.extend(related.map(|(span, label)| Excerpt::new(sources, span, Some(label))));
        Diagnostic { level, code, file, line, column, message, hint, excerpts }
    }
}

/// Collects problems. One that an alias repeats is kept once, and errors push out warnings when there are too many.
#[derive(Default)]
pub(crate) struct Report {
    problems: BTreeSet<Problem>,
    omitted: usize,
    errors: usize,
}

impl Report {
    pub fn add(&mut self, problem: Problem) {
        self.errors += usize::from(problem.level == Level::Error);
        self.problems.insert(problem);
        if self.problems.len() > MAX_DIAGNOSTICS {
            self.problems.pop_last();
            self.omitted += 1;
        }
    }

    /// How many errors were added, repeats included.
    pub fn errors(&self) -> usize {
        self.errors
    }

    /// Where the problems are, unless some were omitted.
    pub fn spans(&self) -> Option<Vec<Span>> {
        let span = |problem: &Problem| if let Place::Span(span) = problem.place { Some(span) } else { None };
        (self.omitted == 0).then(|| self.problems.iter().filter_map(span).collect())
    }

    pub fn finish(self, sources: &Sources) -> Diagnostics {
        let mut problems = Vec::from_iter(self.problems);
        problems.sort_by(|a, b| a.place.cmp(&b.place));
        let items = problems.into_iter().map(|problem| problem.locate(sources)).collect();
        Diagnostics { items, omitted: self.omitted }
    }
}
