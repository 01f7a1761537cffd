//! The `gatec-controller` program.
//!
//! ```text
//! sets ─ cluster::reconcile ─▶ RuleBundles, status ─ cluster::publish ─┐
//! files ─────────────────── standalone ────────────────────────────────┴▶ Catalog ─ http::feed ─▶ agents
//!                                                        readers ◀─ http::events ◀▶ Store ◀──────── agents
//! ```

mod auth;
mod catalog;
mod certificates;
mod cluster;
mod deltas;
mod due;
mod fair;
mod http;
mod metrics;
mod options;
mod outputs;
mod roster;
mod standalone;
mod store;
mod worker;

use std::io::{self, IsTerminal};
use std::process::ExitCode;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use clap::Parser;
use tokio::signal::unix::{SignalKind, signal};
use tokio::sync::watch;
use tokio::task::JoinSet;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::prelude::*;

use crate::auth::{Agents, Authority, Secret};
use crate::catalog::Catalog;
use crate::metrics::Detail;
use crate::options::Options;
use crate::store::Store;

/// Why the controller cannot run, in words for the person who started it.
type Fatal = Box<dyn std::error::Error + Send + Sync>;

/// Background work that never ends. If any does, the process stops rather than serve what is no longer kept current.
type Tasks = JoinSet<()>;

/// Locks state that no panic can leave half changed.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

fn main() -> ExitCode {
    if std::env::args_os().skip(1).eq([worker::ARGUMENT]) {
        return worker::main();
    }
    let options = Options::parse();
    start_logs(options.log_level);
    #[cfg(target_os = "linux")]
    allow_many_connections();
    #[expect(deprecated, reason = "ring lacks post-quantum key exchange, but is the one provider that we build")]
    rustls::crypto::ring::default_provider().install_default().ok();
    let outcome = tokio::runtime::Runtime::new().map_err(Fatal::from).and_then(|runtime| {
        let outcome = runtime.block_on(run(options));
        // A compile that is under way need not finish.
        runtime.shutdown_background();
        outcome
    });
    match outcome {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            tracing::error!("{error}");
            ExitCode::FAILURE
        }
    }
}

/// Each agent holds a file descriptor, and many systems start a process with leave for only 1,024.
#[cfg(target_os = "linux")]
fn allow_many_connections() {
    use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
    let maximum = getrlimit(Resource::Nofile).maximum;
    setrlimit(Resource::Nofile, Rlimit { current: maximum, maximum }).ok();
}

fn start_logs(level: tracing::Level) {
    // Libraries can log what they send and receive, tokens included. Their errors reach us, and we log those.
    let ours = Targets::new().with_target(env!("CARGO_CRATE_NAME"), level);
    let logs = tracing_subscriber::fmt().with_writer(io::stderr).with_max_level(level).with_target(false);
    if io::stderr().is_terminal() {
        logs.finish().with(ours).init();
    } else {
        logs.json().flatten_event(true).finish().with(ours).init();
    }
}

async fn run(options: Options) -> Result<(), Fatal> {
    let (mut terminate, mut interrupt) = (signal(SignalKind::terminate())?, signal(SignalKind::interrupt())?);
    let mut tasks = Tasks::new();
    let credentials = tokio::select! {
        credentials = certificates::start(&options, &mut tasks) => credentials?,
        _ = terminate.recv() => return Ok(()),
        _ = interrupt.recv() => return Ok(()),
    };
    let injector = http::webhook::injector(&options, credentials.clone())?;
    let listener = http::Listener::bind(&options, credentials).await?;
    let (publisher, catalog) = watch::channel(Arc::new(Catalog::cold()));
    let public_metrics = if options.metrics_name_commitments { Detail::Named } else { Detail::Anonymous };
    for (address, metrics) in [(&options.probes_listen, None), (&options.metrics_listen, Some(public_metrics))] {
        if let Some(address) = address {
            http::probes::listen(address, metrics, catalog.clone(), &mut tasks).await?;
        }
    }
    let admin = Secret::from_env("GATEC_ADMIN_TOKEN");
    let store = Store::open(&options.store, &mut tasks).await?;
    let (mut folder_check, mut election) = (None, None);
    let agents = match &options.standalone {
        Some(folder) => {
            let token = Secret::from_env("GATEC_TOKEN").ok_or("set GATEC_TOKEN to the token that agents present")?;
            if admin.as_ref() == Some(&token) {
                return Err(
                    "GATEC_ADMIN_TOKEN must differ from GATEC_TOKEN, or every agent could read all events".into()
                );
            }
            folder_check = Some(standalone::start(folder, publisher, &mut tasks)?);
            Agents::Shared(token)
        }
        None => {
            let cluster = cluster::start(&options, &listener.url(), store.clone(), publisher, &mut tasks).await?;
            election = Some(cluster.election.clone());
            Agents::Cluster(Box::new(cluster))
        }
    };
    tasks.spawn(options.retention.enforce(store.clone()));
    outputs::start(&options.outputs, &store, &mut tasks).await?;
    let admission = http::Admission::new(options.max_sender_rate);

    let roster = roster::Roster::start(store.clone(), &mut tasks);
    let (_no_exceptions, none) = watch::channel(None);
    let grants = if let Agents::Cluster(cluster) = &agents { cluster.grants.clone() } else { none };

    let (stop, stopping) = watch::channel(false);
    let app = http::App {
        authority: Authority { agents, admin },
        catalog,
        folder_check,
        admission,
        budgets: Default::default(),
        cursors: http::Cursors::new(store.cursor_secret().await?),
        indexes: Default::default(),
        injector,
        public_metrics: listener.address.ip().is_loopback().then_some(public_metrics),
        store: store.clone(),
        roster: roster.clone(),
        grants,
        deltas: Arc::default(),
        outbox: watch::Sender::default(),
        stopping,
    };
    let routes = http::routes(app, &mut tasks);
    let stopped = async {
        let outcome = tokio::select! {
            _ = terminate.recv() => Ok(()),
            _ = interrupt.recv() => Ok(()),
            ended = tasks.join_next() => Err(format!("a background task ended: {ended:?}").into()),
        };
        tracing::info!("stopping");
        if let Some(election) = &election {
            election.resign().await;
        }
        stop.send_replace(true);
        outcome
    };
    tracing::info!(url = listener.url(), "listening");
    let outcome = listener.serve(routes, stopped).await;
    roster.flush().await.ok();
    store.close().await;
    outcome
}
