//! The entry points that use the network, each on a runtime of its own.

use std::cell::Cell;
use std::convert::Infallible;
use std::time::Duration;

use gatec_fleet::signing::Pins;
use tokio::signal::unix::{SignalKind, signal};
use tokio::time::{Instant, sleep, timeout, timeout_at};

use super::client::Server;
use super::receive::{Feed, Standing};
use super::report::Reporter;
use super::{Error, Progress, Report, ship};
use crate::home::{self, Home};

/// How long a single sync waits for a controller that is starting or compiling.
const PATIENCE: Duration = Duration::from_secs(30);
const SHIP_INTERVAL: Duration = Duration::from_secs(1);
const LAST_SHIPMENT: Duration = Duration::from_secs(10);
const SHORTEST_PAUSE: Duration = Duration::from_millis(250);
const LONGEST_PAUSE: Duration = Duration::from_secs(15);

/// Brings the policy up to date and ships the log. Events go out even if the policy cannot come in.
pub fn once(home: &Home, pins: Pins, server: &Server, report: Report) -> Result<(), Error> {
    block_on(async {
        let reporter = Reporter::new(home, pins);
        let mut feed = Feed::open(&reporter, server, report).await.inspect_err(|error| drop(reporter.fail(error)))?;
        let received = catch_up(&mut feed).await;
        if received.is_ok() && !feed.is_stale {
            report(Progress::Current);
        }
        reporter.report_last(server, false).await;
        let shipped = ship::drain(home, &server.client()?, report).await;
        received.and(shipped.map(|count| report(Progress::Shipped(count))))
    })
}

async fn catch_up(feed: &mut Feed<'_>) -> Result<(), Error> {
    let mut standing = feed.standing().await?;
    let deadline = Instant::now() + PATIENCE;
    while let Standing::Held(hold) = standing {
        if hold.stalled {
            return Err(Error::Held(hold.reason));
        }
        standing = timeout_at(deadline, feed.standing()).await.map_err(|_| Error::Held(hold.reason))??;
    }
    if let Standing::Refused(reason) = standing { Err(Error::BadBundle(reason)) } else { Ok(()) }
}

/// Follows the feed and ships the log until SIGTERM or SIGINT, then ships what is left.
pub fn follow(home: &Home, pins: Pins, server: &Server, report: Report) -> Result<(), Error> {
    block_on(async {
        server.client()?;
        let mut terminate = signal(SignalKind::terminate()).map_err(Error::Start)?;
        let mut interrupt = signal(SignalKind::interrupt()).map_err(Error::Start)?;
        let reporter = Reporter::new(home, pins);
        tokio::select! {
            _ = retry(report, async |pause| receive(&reporter, server, report, pause).await) => {}
            _ = reporter.keep_reporting(server, report) => {}
            _ = retry(report, async |pause| keep_shipping(home, server, report, pause).await) => {}
            _ = terminate.recv() => {}
            _ = interrupt.recv() => {}
        }
        tokio::join!(ship_last(home, server, report), reporter.report_last(server, true)).0
    })
}

/// Ships what waits, and receives nothing.
pub fn ship_all(home: &Home, server: &Server, report: Report) -> Result<(), Error> {
    block_on(ship_last(home, server, report))
}

async fn ship_last(home: &Home, server: &Server, report: Report<'_>) -> Result<(), Error> {
    let client = server.client()?;
    let mut cause = "it did not answer".to_owned();
    // There is no later chance, and the replica that failed may be restarting or one of several.
    let attempts = async {
        loop {
            match ship::drain(home, &client, report).await {
                Err(error) if error.may_pass() => cause = error.to_string(),
                outcome => return outcome.map(drop),
            }
            sleep(SHORTEST_PAUSE).await;
        }
    };
    let outcome = timeout(LAST_SHIPMENT, attempts).await;
    outcome.map_err(|_| Error::Network(format!("the collector did not take the last events in time: {cause}")))?
}

async fn receive(reporter: &Reporter<'_>, server: &Server, report: Report<'_>, pause: &Pause) -> Result<(), Error> {
    let follow = async {
        let mut feed = Feed::open(reporter, server, report).await?;
        let mut reported = None;
        loop {
            let standing = feed.standing().await?;
            pause.reset();
            release_memory();
            if feed.has_drifted() {
                return Ok(());
            }
            if reported.as_ref() != Some(&standing) {
                report(match &standing {
                    Standing::Current => Progress::Current,
                    Standing::Held(hold) => Progress::Held(&hold.reason),
                    Standing::Refused(reason) => Progress::Refused(reason),
                });
                reported = Some(standing);
            }
        }
    };
    follow.await.inspect_err(|error| reporter.fail(error).iter().for_each(|status| report(Progress::CutOff(status))))
}

/// A change takes memory for a moment, which glibc would keep for the rest of a sidecar's life.
#[allow(unsafe_code)]
fn release_memory() {
    #[cfg(target_env = "gnu")]
    // SAFETY: it touches only memory that is free.
    unsafe {
        libc::malloc_trim(0);
    }
}

async fn keep_shipping(home: &Home, server: &Server, report: Report<'_>, pause: &Pause) -> Result<(), Error> {
    let client = server.client()?;
    loop {
        ship::drain(home, &client, report).await?;
        pause.reset();
        sleep(SHIP_INTERVAL).await;
    }
}

/// The wait before the next attempt.
struct Pause(Cell<Duration>);

impl Pause {
    fn reset(&self) {
        self.0.set(SHORTEST_PAUSE);
    }
}

async fn retry(report: Report<'_>, attempt: impl AsyncFn(&Pause) -> Result<(), Error>) -> Infallible {
    let pause = Pause(Cell::new(SHORTEST_PAUSE));
    loop {
        match attempt(&pause).await {
            // A server ends a feed when it stops, and when the token that opened it expires.
            Ok(()) | Err(Error::Closed) => {}
            Err(error) => report(Progress::Failed(&error)),
        }
        // Between half and all of the pause, so that a fleet does not come back in step.
        let share = 0.5 + f64::from(home::random() as u16) / f64::from(u16::MAX) / 2.0;
        sleep(pause.0.replace(LONGEST_PAUSE.min(pause.0.get() * 2)).mul_f64(share)).await;
    }
}

pub(super) fn runtime() -> Result<tokio::runtime::Runtime, Error> {
    tokio::runtime::Builder::new_current_thread().enable_all().build().map_err(Error::Start)
}

fn block_on(work: impl Future<Output = Result<(), Error>>) -> Result<(), Error> {
    let runtime = runtime()?;
    let outcome = runtime.block_on(work);
    // Dropping it would wait for a name lookup that hangs.
    runtime.shutdown_background();
    outcome
}
