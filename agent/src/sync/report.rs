//! Telling the controller what runs here.

use std::cell::RefCell;
use std::convert::Infallible;
use std::time::Duration;

use gatec_fleet::agents::{self, REPORT_INTERVAL, Report, Running};
use gatec_fleet::feed::{Abilities, Layer};
use gatec_fleet::signing::Pins;
use jiff::Timestamp;
use reqwest::header::CONNECTION;
use reqwest::{Method, StatusCode};
use tokio::time::{Instant, sleep};

use super::client::{self, Client, Server};
use super::folder::{Folder, Synced};
use super::status::{self, Status};
use super::tally::Tally;
use super::{Error, Progress};
use crate::home::Home;

const TICK: Duration = Duration::from_secs(1);
const TIMEOUT: Duration = Duration::from_secs(5);
/// Between attempts after a failure, and between reports that only count more calls.
const PAUSE: Duration = Duration::from_secs(10);
/// A count above this is no news to a rollout, and waits for the next regular report.
const ENOUGH: u64 = 100;

/// What the feed learns and the reports say.
pub(super) struct Reporter<'a> {
    pub home: &'a Home,
    pub folder: Folder<'a>,
    state: RefCell<State>,
}

struct State {
    report: Report,
    status: Status,
    tally: Tally,
    /// A new connection may reach a controller that has lost the last report.
    is_due: bool,
    warned: Option<Instant>,
}

impl<'a> Reporter<'a> {
    pub fn new(home: &'a Home, pins: Pins<'a>) -> Reporter<'a> {
        let (folder, status) = (Folder::of(home, pins), Status::read(home).unwrap_or_default());
        let report = Report {
            host: host_name(),
            version: Some(env!("CARGO_PKG_VERSION").into()),
            abilities: Abilities::of_this_version(),
            layers: status.layers.clone(),
            ..Report::default()
        };
        let state = RefCell::new(State { report, status, tally: Tally::start(home), is_due: false, warned: None });
        let reporter = Reporter { home, folder, state };
        reporter.run(reporter.folder.intact().as_ref());
        reporter
    }

    /// Call it before the stack changes, while the bundles that met the calls are still there.
    pub fn count(&self) {
        let State { report, tally, .. } = &mut *self.state.borrow_mut();
        tally.update(&mut report.layers, &self.folder);
    }

    /// A layer that stays keeps its counts.
    pub fn run(&self, synced: Option<&Synced>) {
        let report = &mut self.state.borrow_mut().report;
        let kept = |layer: &Layer| report.layers.iter().find(|running| running.layer == *layer).cloned();
        let layers = synced.iter().flat_map(|synced| &synced.layers);
        report.layers = layers.map(|layer| kept(layer).unwrap_or_else(|| layer.clone().into())).collect();
        report.set_exceptions(synced.map_or(&[], |synced| &synced.exceptions));
        report.waiting = synced.is_none();
    }

    /// The controller has said where we stand. `is_news` if that differs from what this connection said before.
    pub fn hear(&self, hold: Option<&str>, refusal: Option<&str>, is_news: bool) {
        let State { report, status, is_due, warned, .. } = &mut *self.state.borrow_mut();
        (report.refusal, status.problem) = (refusal.map(Into::into), refusal.or(hold).map(Into::into));
        (*is_due, *warned) = (*is_due || is_news, None);
        if status.problem.is_none() {
            status.confirmed = Some(Timestamp::now());
        }
    }

    /// The feed has failed. Once a minute, returns the status of a policy that is left in force.
    pub fn fail(&self, error: &Error) -> Option<Status> {
        // The controller was reached, or has ended the feed in good order.
        if matches!(error, Error::Closed | Error::BadBundle(_) | Error::Decision(_)) {
            return None;
        }
        self.state.borrow_mut().status.problem = Some(error.to_string());
        self.save();
        let State { report, status, warned, .. } = &mut *self.state.borrow_mut();
        let is_due = !report.waiting && warned.is_none_or(|time| time.elapsed() >= REPORT_INTERVAL);
        is_due.then(|| warned.replace(Instant::now())).map(|_| status.clone())
    }

    pub async fn keep_reporting(&self, server: &Server, say: super::Report<'_>) -> Infallible {
        let (mut last, mut attempted) = (None::<Report>, Instant::now());
        let (mut client, mut has_failed) = (None, false);
        loop {
            // Agents start at different times, so this also spreads out the reports of one change.
            sleep(TICK).await;
            self.count();
            let (report, waited) = (self.state.borrow().report.clone(), attempted.elapsed());
            let is_new = |calls| last.as_ref().is_none_or(|last| gist(last, calls) != gist(&report, calls));
            let is_due = std::mem::take(&mut self.state.borrow_mut().is_due)
                || (!has_failed && is_new(1))
                || (waited >= PAUSE && (has_failed || is_new(ENOUGH)))
                || waited >= REPORT_INTERVAL;
            if !is_due {
                continue;
            }
            self.save();
            let outcome = match client.take().map_or_else(|| server.client(), Ok) {
                Ok(working) => send(&working, &report).await.map(|()| client = Some(working)),
                Err(error) => Err(error),
            };
            // The feed says when the controller cannot be reached.
            if let Err(error @ Error::Refused { .. }) = &outcome {
                say(Progress::Failed(error));
            }
            (last, attempted, has_failed) = (Some(report), Instant::now(), outcome.is_err());
        }
    }

    /// If this fails, the controller goes on showing the report before it.
    pub async fn report_last(&self, server: &Server, stopped: bool) {
        self.count();
        self.save();
        let report = Report { stopped, ..self.state.borrow().report.clone() };
        if let Ok(client) = server.client() {
            send(&client, &report).await.ok();
        }
    }

    fn save(&self) {
        let State { report, status, .. } = &mut *self.state.borrow_mut();
        status.layers.clone_from(&report.layers);
        // A status must not bring back a folder that was deleted. It decides no call, so a failure can pass.
        if !report.waiting && self.home.synced().is_dir() {
            self.folder.save(status::FILE, status).ok();
        }
    }
}

#[allow(unsafe_code)]
fn host_name() -> Option<String> {
    let mut name = [0_u8; 256];
    // SAFETY: the call writes no more than the length that it is given.
    unsafe { libc::gethostname(name.as_mut_ptr().cast(), name.len()) };
    Some(std::ffi::CStr::from_bytes_until_nul(&name).ok()?.to_str().ok()?.to_owned())
}

/// The report, with the counts cut off where they stop being news.
fn gist(report: &Report, calls: u64) -> Report {
    let cut = |it: &Running| Running {
        calls: it.calls.min(calls),
        new_blocks: it.new_blocks.min(ENOUGH),
        last_call: None,
        ..it.clone()
    };
    Report { layers: report.layers.iter().map(cut).collect(), ..report.clone() }
}

async fn send(client: &Client<'_>, report: &Report) -> Result<(), Error> {
    // Kept open, it would be a second connection for each agent in the controller's memory.
    let request = client.request(Method::POST, agents::PATH)?.header(CONNECTION, "close").timeout(TIMEOUT);
    match client::send(request.json(report)).await {
        // An older controller takes no reports.
        Ok(_) | Err(Error::Refused { status: StatusCode::NOT_FOUND, .. }) => Ok(()),
        Err(error) => Err(error),
    }
}
