//! The HTTP interface.

mod admission;
mod agents;
mod budgets;
mod callers;
mod connections;
mod console;
mod cursors;
mod decisions;
mod delivery;
mod events;
mod feed;
mod listener;
mod listing;
mod openapi;
pub mod probes;
mod proxy_report;
mod refusal;
mod request;
mod sets;
mod stall;
mod stream;
pub mod webhook;

use std::sync::Arc;

use axum::Router;
use axum::http::StatusCode;
use gatec_fleet::agents::Report;
use gatec_fleet::events::Sender;
use ring::rand::{SecureRandom, SystemRandom};
use tokio::sync::watch;

pub use self::admission::Admission;
use self::callers::Reader;
pub use self::cursors::Cursors;
pub use self::listener::Listener;
use self::openapi::{Access, Operation, Routes};
use self::refusal::Refusal;
use self::request::{Params, Upload};
use crate::Tasks;
use crate::auth::{Agents, Authority};
use crate::catalog::Catalog;
use crate::cluster::Standpoint;
use crate::deltas::Deltas;
use crate::due::{Due, Grants};
use crate::metrics::Detail;
use crate::roster::Roster;
use crate::standalone::FolderCheck;
use crate::store::Store;

pub struct App {
    pub authority: Authority,
    pub catalog: watch::Receiver<Arc<Catalog>>,
    pub folder_check: Option<FolderCheck>,
    pub admission: Admission,
    pub budgets: budgets::Budgets,
    pub cursors: Cursors,
    pub indexes: listing::Indexes,
    pub injector: Option<Arc<webhook::Injector>>,
    /// What `/metrics` shows without a token.
    pub public_metrics: Option<Detail>,
    pub store: Store,
    pub roster: Arc<Roster>,
    /// `None` until the exceptions have been listed, and without Kubernetes.
    pub grants: watch::Receiver<Option<Arc<Grants>>>,
    pub deltas: Arc<Deltas>,
    pub outbox: watch::Sender<decisions::Undelivered>,
    pub stopping: watch::Receiver<bool>,
}

impl App {
    fn standpoint(&self, sender: &Sender) -> Standpoint {
        match &self.authority.agents {
            Agents::Cluster(cluster) => cluster.follow(sender),
            Agents::Shared(_) => Standpoint::default(),
        }
    }

    fn is_gone(&self, sender: &Sender) -> bool {
        self.standpoint(sender).caller(sender).is_none()
    }

    /// What is due to the agent that made this report. `None` if its pod is gone.
    fn due(&self, sender: &Sender, report: &Report) -> Option<Due> {
        let caller = self.standpoint(sender).caller(sender)?;
        let (catalog, grants) = (self.catalog.borrow().clone(), self.grants.borrow().clone());
        Some(Due::to(Some(&caller), &report.abilities, report.stack().as_deref(), &catalog, grants.as_deref()))
    }
}

/// Also starts the work that keeps the routes' answers current.
pub fn routes(app: App, tasks: &mut Tasks) -> Router {
    let app = Arc::new(app);
    tasks.spawn(agents::sweep(app.clone()));
    tasks.spawn(decisions::follow(app.clone()));
    Routes::default()
        .with(feed::routes)
        .with(agents::routes)
        .with(decisions::routes)
        .with(events::routes)
        .with(sets::routes)
        .with(probes::routes)
        .with(webhook::routes)
        .finish()
        .merge(console::routes())
        .fallback(async || Refusal::new(StatusCode::NOT_FOUND, "the controller has no such path"))
        .with_state(app)
}

fn random<const N: usize>() -> [u8; N] {
    let mut bytes = [0; N];
    SystemRandom::new().fill(&mut bytes).expect("the system gives random bytes");
    bytes
}

fn random_id() -> String {
    format!("{:032x}", u128::from_le_bytes(random()))
}
