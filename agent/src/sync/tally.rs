//! What each layer has met, from what hooks write anyway: a mark for each call, and an event for each contradiction.

use std::collections::HashMap;
use std::fs;
use std::path::PathBuf;

use gatec_fleet::agents::Running;
use gatec_fleet::feed::{Layer, set_of};
use gatec_gate::bundle::{Bundle, Digest};
use gatec_gate::event::{Contradiction, Event, SessionEnd};
use gatec_gate::rule::{Mode, Verdict};
use gatec_session::store::Session;

use super::folder::Folder;
use crate::home::Home;
use crate::log::{Log, Tail};

pub(super) struct Tally {
    sessions: PathBuf,
    /// Each session's file, with its length and its calls when it was last read.
    seen: HashMap<PathBuf, (u64, u64)>,
    log: Tail,
}

/// A contradiction that stops a call, or would.
#[derive(PartialEq)]
struct Stop {
    bundle: Option<Digest>,
    commitment: String,
    mode: Mode,
}

impl Tally {
    /// Counts from now.
    pub fn start(home: &Home) -> Tally {
        let mut tally = Tally { sessions: home.sessions(), seen: HashMap::new(), log: Log::new(home).tail() };
        tally.new_calls();
        tally
    }

    /// Adds what has happened since the last time.
    pub fn update(&mut self, layers: &mut [Running], folder: &Folder) {
        let mut stopped = Calls::default();
        // A log that cannot be read is reported by what ships it.
        self.log.read(|event| stopped.add(&event)).ok();
        let open = |running: &Running| Some((running.layer.clone(), folder.bundle(&running.layer).ok()?));
        let stack = if stopped.calls.is_empty() { Vec::new() } else { layers.iter().filter_map(open).collect() };
        let calls = self.new_calls();
        for Running { layer, calls: total, new_blocks, last_call } in layers {
            let before = *total;
            *new_blocks += stopped.calls.iter().filter(|stops| is_new(layer, &stack, stops)).count() as u64;
            // A call that names no session leaves no mark.
            *total = (*total + calls).max(*new_blocks);
            if *total > before {
                *last_call = Some(jiff::Timestamp::now());
            }
        }
    }

    fn new_calls(&mut self) -> u64 {
        let (before, mut count) = (std::mem::take(&mut self.seen), 0);
        for entry in fs::read_dir(&self.sessions).into_iter().flatten().flatten() {
            let path = entry.path();
            let Some(length) = path.extension().is_none().then(|| entry.metadata().ok()).flatten().map(|it| it.len())
            else {
                continue;
            };
            let (old_length, old_calls) = before.get(&path).copied().unwrap_or_default();
            let calls = if length == old_length { old_calls } else { calls_in(path.clone()) };
            // A session that restarts counts anew.
            count += calls.checked_sub(old_calls).unwrap_or(calls);
            self.seen.insert(path, (length, calls));
        }
        count
    }
}

fn calls_in(path: PathBuf) -> u64 {
    let SessionEnd { allowed, warned, asked, blocked } =
        Session::existing(path).map(|it| it.totals()).unwrap_or_default();
    allowed + warned + asked + blocked
}

/// Contradictions by their call. Those of one call are written together, and none of them is there twice.
#[derive(Default)]
struct Calls {
    calls: Vec<Vec<Stop>>,
    /// The session and the summary of the last call.
    last: Option<(Option<String>, String)>,
}

impl Calls {
    fn add(&mut self, event: &Event) {
        let Some(found) = event.body::<Contradiction>().filter(|found| found.outcome >= Verdict::Ask) else { return };
        let stop = Stop {
            bundle: event.bundle.as_ref().and_then(|digest| digest.parse().ok()),
            commitment: found.commitment_id,
            mode: found.mode,
        };
        let call = Some((event.session.clone(), found.action.summary));
        match self.calls.last_mut() {
            Some(stops) if self.last == call && !stops.contains(&stop) => stops.push(stop),
            _ => self.calls.push(vec![stop]),
        }
        self.last = call;
    }
}

fn is_new(layer: &Layer, stack: &[(Layer, Bundle)], stops: &[Stop]) -> bool {
    // In a layer that observes, an event does not show whether the commitment is itself only on trial.
    let would_stop = |(_, bundle): &&(Layer, Bundle)| {
        let enforces = |id| gatec_fleet::commitment(bundle, id).is_some_and(|rule| rule.mode == Mode::Enforce);
        stops.iter().any(|stop| stop.bundle == Some(bundle.digest()) && enforces(&stop.commitment))
    };
    let of_set = stack.iter().filter(|(other, _)| set_of(&other.name) == set_of(&layer.name));
    of_set.filter(would_stop).map(|(other, _)| other).eq([layer])
        && stops.iter().all(|stop| stop.mode == Mode::Observe || stop.bundle == Some(layer.digest))
}
