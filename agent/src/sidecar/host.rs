//! What the sidecar does for each request.

use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use gatec_fleet::feed::{CANDIDATE, Layer};
use gatec_fleet::signing::Pins;
use gatec_gate::event::Event;
use gatec_gate::rule::Verdict;
use gatec_session::judge;
use gatec_session::model::{Client, Completion, Environment, Quirks};
use gatec_session::store::Session;

use super::limit::Allowance;
use super::{Request, Response};
use crate::audit::Keeper;
use crate::config::{Options, Setup};
use crate::log::Log;
use crate::session;

/// Questions a minute.
pub const DEFAULT_JUDGE_RATE: usize = 120;
/// How many times a minute the agent's container may have audits started.
const AUDIT_RATE: usize = 60;
/// What a question may hold besides the call: the commitments, and the user's task.
const MAX_CONTEXT_BYTES: usize = 160 << 10;
/// Large questions use the allowance up faster.
const BYTES_A_QUESTION: usize = 32 << 10;

/// The types of event that tell what the sidecar did. Nothing in the agent's container may write them.
const OWN_EVENTS: [&str; 3] = ["activation", "audit", "loss"];

pub struct Host {
    /// Its `home` is the sidecar's own.
    pub setup: Setup,
    questions: Allowance,
    audits: Allowance,
    judge_rate: usize,
    quirks: Mutex<Option<Quirks>>,
}

impl Host {
    pub fn new(setup: Setup, judge_rate: usize) -> Host {
        Host {
            setup,
            audits: Allowance::per_minute(AUDIT_RATE),
            questions: Allowance::per_minute(judge_rate),
            judge_rate,
            quirks: Mutex::default(),
        }
    }

    pub(super) fn answer(&self, request: Request) -> Response {
        match request {
            Request::Audit(subject, request) => {
                let keeper = Keeper { setup: &self.setup, options: &Options::default(), subject: &subject };
                let response = keeper.answer(*request, || self.audits.take(1)).map(Box::new);
                response.map_or_else(|error| Response::Refused(error.to_string()), Response::Audit)
            }
            Request::Ready => self.ready(),
            Request::Called => self.count(),
            Request::Events(events) => self.record(events),
            Request::Judge { commitments, case, timeout_ms } => self
                .judge(&commitments, case, Duration::from_millis(timeout_ms))
                .map_or_else(Response::Refused, Response::Verdict),
        }
    }

    /// `sync` has checked the signatures, and each hook checks them again.
    fn ready(&self) -> Response {
        match crate::sync::active(self.setup.home.root(), Pins::default()) {
            Ok(Some((_, synced))) => lack(&synced.layers).map_or(Response::Done, |why| Response::Busy(why.into())),
            Ok(None) => Response::Busy("no policy has arrived yet; the log of the container `gatec` says why".into()),
            Err(error) => Response::Busy(error.to_string()),
        }
    }

    /// `sync` adds up the marks of the sessions in its home, so one session stands for all of the pod's.
    fn count(&self) -> Response {
        let path = session::path(&self.setup.home, "sidecar", "calls");
        Session::open(Some(path), false, || session::record_in("/")).count(Verdict::Allow);
        Response::Done
    }

    fn record(&self, mut events: Vec<Event>) -> Response {
        events.retain(|event| !OWN_EVENTS.contains(&event.kind.as_str()));
        let log = Log::new(&self.setup.home);
        // A flood must not push out the events before it.
        let recorded = log.is_backed_up().and_then(|is_backed_up| match is_backed_up {
            true => Ok(Response::Busy("the log is full of events that await shipping".into())),
            false => log.append(&events).map(|()| Response::Done),
        });
        recorded.unwrap_or_else(|error| Response::Busy(format!("cannot write the log: {error}")))
    }

    fn judge(&self, commitments: &[String], case: String, timeout: Duration) -> Result<Completion, String> {
        let settings = crate::judge::settings(&self.setup, &Options::default()).map_err(|error| error.to_string())?;
        let settings = settings.ok_or("the sidecar has no judge")?;
        let limit = settings.max_input_bytes().saturating_add(MAX_CONTEXT_BYTES);
        if case.len() > limit {
            return Err(format!("the sidecar takes no question of over {limit} bytes"));
        }
        if !self.questions.take((1 + case.len() / BYTES_A_QUESTION).min(self.judge_rate.max(1))) {
            return Err(format!("this pod has asked the judge its {} questions a minute", self.judge_rate));
        }
        let deadline = Instant::now() + timeout.min(settings.timeout());
        // Made anew, since Kubernetes replaces the key's file.
        let client = Client::new(settings, Environment::Trusted, None).map_err(|error| error.to_string())?;
        let quirks = || self.quirks.lock().unwrap_or_else(PoisonError::into_inner);
        quirks().inspect(|known| client.adopt(*known));
        let verdict = judge::ask_on_behalf(&client, commitments, case, deadline);
        *quirks() = Some(client.quirks());
        verdict.map_err(|error| error.to_string())
    }
}

/// Why a pod may not start on these layers, nor go on under them.
pub(crate) fn lack(layers: &[Layer]) -> Option<&'static str> {
    if layers.is_empty() {
        return Some("no ClusterCommitmentSet or CommitmentSet selects this pod");
    }
    let is_on_trial = layers.iter().all(|layer| layer.name.ends_with(CANDIDATE));
    is_on_trial.then_some("only a change that is still being observed selects this pod; it waits for that rollout")
}

#[cfg(test)]
mod tests {
    use gatec_gate::rule::Mode;

    use super::*;

    #[test]
    fn a_candidate_that_only_observes_starts_no_pod() {
        let layer = |name: &str| Layer {
            name: name.into(),
            digest: "ab".repeat(32).parse().unwrap(),
            edition: None,
            mode: Mode::Observe,
        };
        assert!(lack(&[]).unwrap().starts_with("no ClusterCommitmentSet"));
        assert!(lack(&[layer("cluster/a@candidate")]).unwrap().contains("rollout"));
        assert_eq!(lack(&[layer("cluster/a@candidate"), layer("cluster/b")]), None);
    }
}
