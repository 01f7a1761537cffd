//! Who runs what: taking agents' reports, and forgetting those that are gone.

use std::sync::Arc;
use std::time::Duration;

use axum::extract::State;
use axum::http::StatusCode;
use gatec_fleet::agents::{AgentState, KEY_HEADER, PATH, Page, Query, Report};
use gatec_fleet::events::Sender;
use gatec_gate::text::clip;
use jiff::Timestamp;
use tokio::time::sleep;

use super::{Access, App, Operation, Refusal, Routes, Upload, listing};
use crate::auth::Agent;

const REPORT_BYTES: usize = 64 << 10;
/// Enough for an exception, or for both layers of a set in a rollout.
const REPORT_BYTES_PER_ITEM: usize = 1 << 10;
const MAX_TEXT_CHARS: usize = 500;
const SWEEP_INTERVAL: Duration = Duration::from_secs(15);
/// The sweep that reads whole tables is one in this many.
const FULL_SWEEP: usize = 8;

pub fn routes(routes: Routes) -> Routes {
    let reporting = Operation::post(PATH, Access::Agent, "Report what this agent runs");
    let listing = Operation::get(PATH, Access::Reader, "List agents and what they run, a page at a time");
    routes
        .add(reporting.takes::<Report>("application/json"), report)
        .add(listing.query::<Query>().answers::<Page>(), listing::list)
}

async fn report(State(app): State<Arc<App>>, Agent { sender, .. }: Agent, body: Upload) -> Result<(), Refusal> {
    let mut report: Report = body.json(largest_report(&app, sender.namespace.as_deref())).await?;
    for text in [&mut report.host, &mut report.version, &mut report.refusal].into_iter().flatten() {
        *text = clip(text, MAX_TEXT_CHARS).into_owned();
    }
    let nameless = || Refusal::bad_request(format!("a token that names no pod needs the header {KEY_HEADER}"));
    let id = sender.agent_id().ok_or_else(nameless)?.to_owned();
    let too_old = app.due(&sender, &report).is_some_and(|due| due.too_old.is_some());
    match app.roster.record(AgentState { id, sender, report, too_old, last_seen: Timestamp::now() }) {
        true => Ok(()),
        false => Err(Refusal::new(StatusCode::SERVICE_UNAVAILABLE, "too many reports wait for the store")),
    }
}

/// Reports are kept, so an agent gets room only for what it can have been sent.
fn largest_report(app: &App, namespace: Option<&str>) -> usize {
    let sets = app.catalog.borrow().entries(namespace).count();
    let exceptions = app.grants.borrow().as_ref().map_or(0, |grants| grants.reaching(namespace).count());
    REPORT_BYTES + (sets + exceptions) * REPORT_BYTES_PER_ITEM
}

/// Every replica does this, and what one has removed the others do not find.
pub async fn sweep(app: Arc<App>) {
    for round in (0..FULL_SWEEP).cycle() {
        sleep(SWEEP_INTERVAL).await;
        // Until then, every pod would seem to be gone.
        if !app.catalog.borrow().is_warm() {
            continue;
        }
        let is_gone = |sender: &Sender| app.is_gone(sender);
        // The store logs its own failures.
        app.store.sweep_audits(is_gone, Timestamp::now() - SWEEP_INTERVAL).await.ok();
        if round == 0 {
            app.store.forget_agents(is_gone, Timestamp::now()).await.ok();
            app.store.review_audits(is_gone).await.ok();
        }
    }
}
