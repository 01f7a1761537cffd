//! The stages in order: load, lower, write the bundle, try the examples.

use std::path::PathBuf;

use foldhash::HashMap;
use gatec_gate::bundle::{Bundle, BundleError, SharedBytes};
use gatec_gate::rule::AutomatonId;

use crate::bundle::link_whole;
use crate::bundle::object::Object;
use crate::diagnostic::{Diagnostics, Problem, Report};
use crate::examples::{self, Attempt};
use crate::load::{Loaded, Loader};
use crate::lower::{self, Commitment, Lowered};
use crate::source::{Sources, Span};

#[derive(Debug)]
pub struct Compiled {
    pub bytes: Vec<u8>,
    pub warnings: Diagnostics,
    /// The files that were read.
    pub inputs: Vec<PathBuf>,
    /// The ids in file order, where what a file includes comes before it.
    pub order: Vec<String>,
    /// In the same order.
    pub commitments: Vec<Commitment>,
    /// Turns the spans of `commitments` into files and lines.
    pub sources: Sources,
    /// As [`Lowered::uses`].
    pub(crate) uses: Vec<(AutomatonId, Span)>,
}

impl Compiled {
    pub(crate) fn open(&self) -> Result<Bundle, BundleError> {
        Bundle::from_bytes(self.bytes.clone())
    }
}

/// Compiles these files, and what they include, into one bundle.
pub fn compile_files(paths: &[PathBuf]) -> Result<Compiled, Diagnostics> {
    compile(Loader::default().load_files(paths), true)
}

/// As [`compile_files`], without trying the examples.
pub(crate) fn compile_untried(paths: &[PathBuf]) -> Result<Compiled, Diagnostics> {
    compile(Loader::default().load_files(paths), false)
}

/// Compiles YAML or JSON that is in no folder, so it can include only packs. Diagnostics call it `name`.
pub fn compile_text(name: &str, text: &str) -> Result<Compiled, Diagnostics> {
    let mut loader = Loader::default();
    loader.load_text(name, text);
    compile(loader.finish(), true)
}

fn compile(loaded: Loaded, tries_examples: bool) -> Result<Compiled, Diagnostics> {
    let mut draft = Draft::new(loaded);
    let bytes = draft.build_whole(&Object::default(), tries_examples).map(|(_, bytes)| bytes);
    let Draft { sources, report, inputs, lowered: Lowered { commitments, uses, .. } } = draft;
    let Some(bytes) = bytes.filter(|_| report.errors() == 0) else { return Err(report.finish(&sources)) };
    let (order, warnings) =
        (commitments.iter().map(|commitment| commitment.id.clone()).collect(), report.finish(&sources));
    Ok(Compiled { bytes: bytes.to_vec(), warnings, inputs, order, commitments, sources, uses })
}

/// A lowered policy. Each stage goes on with the commitments that are sound, so that one run finds every mistake.
pub(crate) struct Draft {
    pub sources: Sources,
    pub report: Report,
    pub inputs: Vec<PathBuf>,
    pub lowered: Lowered,
}

impl Draft {
    pub fn new(Loaded { sources, mut report, documents, askers, inputs, .. }: Loaded) -> Draft {
        let lowered = lower::lower(&documents, &askers, &sources, &mut report);
        Draft { sources, report, inputs, lowered }
    }

    /// The automata of `earlier` are not built again.
    pub fn build_whole(&mut self, earlier: &Object, tries_examples: bool) -> Option<(Object<'static>, SharedBytes)> {
        let object = Object::new(&self.lowered.policy, earlier.known_automata(), &[]).map_err(|errors| {
            let errors = HashMap::from_iter(errors);
            for (error, span) in self.lowered.uses.iter().filter_map(|(id, span)| Some((errors.get(id)?, *span))) {
                self.report.add(Problem::error("too-complex", span, &error.message).maybe_hint(error.hint.clone()));
            }
        });
        let object = object.ok()?;
        let bytes = link_whole(&object);
        if tries_examples && self.lowered.has_sound_basis {
            self.try_examples(&bytes);
        }
        Some((object, bytes))
    }

    pub fn try_examples(&mut self, bytes: &SharedBytes) {
        for attempt in examples::attempts(&self.lowered.commitments, || Bundle::from_shared(bytes.clone())) {
            if let Attempt::Failed(failure) = attempt {
                self.report.add(*failure);
            }
        }
    }
}
