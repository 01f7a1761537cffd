//! Recorded calls against a candidate policy: which verdicts flip, by commitment.
//!
//! Calls stream through one at a time, so memory depends on the policies and not on how many calls there are.

mod codex;
mod lines;
mod record;
mod tally;

use std::io::{self, BufRead};
use std::path::{Path, PathBuf};

use gatec_gate::bundle::BundleError;
use gatec_gate::event::Event;
use gatec_gate::host::Host;
use gatec_gate::recording::{Recording, Ruling};
use gatec_gate::verdict::{Cause, Facts};
use gatec_gate::{Arena, Context, Layer, decide};
use jiff::Timestamp;

pub use self::lines::{Place, call_to_check};
pub(crate) use self::record::{Detail, record};
pub use self::tally::{Direction, Flip, Group, Tally};
use crate::harness;
use crate::hook::read_line;

/// A call to decide again.
struct Recorded {
    recording: Recording,
    harness: Option<String>,
    time: Option<Timestamp>,
}

impl Recorded {
    fn in_event(mut event: Event) -> Result<Option<Recorded>, String> {
        let Some(recording) = event.fields.remove(Recording::FIELD) else { return Ok(None) };
        let recording = serde_json::from_value(recording).map_err(|error| format!("its recording is bad: {error}"))?;
        Ok(Some(Recorded { recording, harness: event.harness, time: Some(event.time) }))
    }
}

pub struct Replay<'a> {
    pub candidate: &'a [Layer],
    /// Without one, the recorded verdict is the baseline.
    pub baseline: Option<&'a [Layer]>,
    /// Where the files and the facts that were not recorded are looked up.
    pub host: &'a dyn Host,
    /// For calls that do not say where they were made.
    pub place: Place,
    /// Stand in for facts that were not recorded.
    pub facts: Facts,
    pub since: Option<Timestamp>,
    pub tally: Tally,
    pub arena: Arena,
}

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("cannot read {name}: {source}")]
    Read { name: String, source: io::Error },
    #[error(transparent)]
    Bundle(#[from] BundleError),
}

impl Replay<'_> {
    pub fn event(&mut self, event: Event) -> Result<(), Error> {
        let origin = format!("event {}", event.id);
        self.take(Recorded::in_event(event).map(Vec::from_iter), || origin.clone())
    }

    /// JSON lines of any kind that holds calls: events, a transcript, or the input of `check --batch`.
    pub fn lines(&mut self, name: &str, mut input: impl BufRead) -> Result<(), Error> {
        let (mut reader, mut line) = (lines::Reader::new(self.place.clone()), Vec::new());
        for number in 1u64.. {
            if !read_line(&mut input, &mut line).map_err(|source| Error::Read { name: name.into(), source })? {
                break;
            }
            self.take(reader.read(&line), || format!("{name}:{number}"))?;
        }
        Ok(())
    }

    fn take(&mut self, read: Result<Vec<Recorded>, String>, origin: impl Fn() -> String) -> Result<(), Error> {
        let calls = read.map_err(|cause| self.tally.skip(|| format!("{}: {cause}", origin()))).unwrap_or_default();
        for mut call in calls {
            if call.time.zip(self.since).is_some_and(|(time, since)| time < since) {
                continue;
            }
            for (name, value) in &self.facts {
                call.recording.facts.entry(name.clone()).or_insert_with(|| value.clone());
            }
            self.arena.reset();
            let (after, needs_judge) = self.rule(self.candidate, &call)?;
            if let Some(baseline) = self.baseline {
                call.recording.ruling = self.rule(baseline, &call)?.0;
            }
            self.tally.count(&call.recording, &after, needs_judge, &origin);
        }
        Ok(())
    }

    /// Also says whether the judge would have been asked.
    fn rule(&self, stack: &[Layer], call: &Recorded) -> Result<(Ruling, bool), BundleError> {
        let Recording { action, workspace, home, facts, .. } = &call.recording;
        let harness = call.harness.as_ref().or(facts.get("harness")).map(String::as_str);
        let typed_input_escapes = harness.and_then(harness::find).is_some_and(|it| it.abilities().typed_input_escapes);
        let context = Context { workspace, home, harness, facts, host: self.host, typed_input_escapes };
        let decision = decide(&self.arena, stack, action, &context)?;
        Ok((Ruling::of(&decision), decision.findings.iter().any(|finding| finding.cause == Cause::JudgeUnavailable)))
    }
}

/// `path` itself, or for a folder every `.jsonl` file below it, in order.
pub fn files(path: &Path) -> impl Iterator<Item = Result<PathBuf, Error>> {
    let mut walk = ignore::WalkBuilder::new(path);
    walk.standard_filters(false).sort_by_file_name(Ord::cmp).build().filter_map(move |entry| match entry {
        Ok(entry) => {
            let is_lines = entry.path().extension().is_some_and(|end| end.eq_ignore_ascii_case("jsonl"));
            ((entry.depth() == 0 || is_lines) && !entry.path().is_dir()).then(|| Ok(entry.into_path()))
        }
        Err(error) => {
            let source = error.io_error().map_or_else(|| io::Error::other(error.to_string()), |io| io.kind().into());
            Some(Err(Error::Read { name: path.display().to_string(), source }))
        }
    })
}
