//! Who runs what: taking agents' reports, listing them for readers, and forgetting those that are gone.

use std::sync::Arc;
use std::time::Duration;

use axum::Json;
use axum::body::Body;
use axum::extract::State;
use axum::http::StatusCode;
use gatec_fleet::agents::{
    self, AgentState, Listed, MAX_PAGE_AGENTS, MAX_REPORT_BYTES, PATH, Page, Query, Report, Totals, age, rounded,
};
use gatec_fleet::events::Sender;
use gatec_gate::text::clip;
use jiff::Timestamp;
use tokio::time::sleep;

use super::{Access, App, Operation, Params, Reader, Refusal, Routes, read_json};
use crate::auth::Agent;
use crate::due::Due;

const DEFAULT_PAGE_AGENTS: usize = 100;
const MAX_TEXT_CHARS: usize = 500;
const SWEEP_INTERVAL: Duration = Duration::from_secs(15);
/// The sweep that reads whole tables is one in this many.
const FULL_SWEEP: usize = 8;

pub fn routes(routes: Routes) -> Routes {
    let reporting = Operation::post(PATH, Access::Agent, "Report what this agent runs");
    let listing = Operation::get(PATH, Access::Reader, "List agents and what they run, a page at a time");
    routes
        .add(reporting.takes::<Report>("application/json"), report)
        .add(listing.query::<Query>().answers::<Page>(), list)
}

async fn report(State(app): State<Arc<App>>, Agent { sender, .. }: Agent, body: Body) -> Result<(), Refusal> {
    let mut report: Report = read_json(body, MAX_REPORT_BYTES).await?;
    for text in [&mut report.host, &mut report.version, &mut report.refusal].into_iter().flatten() {
        *text = clip(text, MAX_TEXT_CHARS).into_owned();
    }
    let nameless =
        || Refusal::bad_request(format!("a token that names no pod needs the header {}", agents::KEY_HEADER));
    let id = sender.agent_id().ok_or_else(nameless)?.to_owned();
    let too_old = due(&app, &sender, &report).is_some_and(|due| due.too_old.is_some());
    match app.roster.record(AgentState { id, sender, report, too_old, last_seen: Timestamp::now() }) {
        true => Ok(()),
        false => Err(Refusal::new(StatusCode::SERVICE_UNAVAILABLE, "too many reports wait for the store")),
    }
}

/// `None` if its pod is gone.
fn due(app: &App, sender: &Sender, report: &Report) -> Option<Due> {
    let caller = app.standpoint(sender).caller(sender)?;
    let (catalog, grants) = (app.catalog.borrow().clone(), app.grants.borrow().clone());
    Some(Due::to(Some(&caller), &report.abilities, report.stack().as_deref(), &catalog, grants.as_deref()))
}

/// An agent's state is worked out when it is asked for, so a change of policy writes nothing.
async fn list(
    State(app): State<Arc<App>>,
    reader: Reader,
    Params(query): Params<Query>,
) -> Result<Json<Page>, Refusal> {
    reader.may_see(query.namespace.as_deref()).await?;
    let limit = query.limit.unwrap_or(DEFAULT_PAGE_AGENTS);
    if !(1..=MAX_PAGE_AGENTS).contains(&limit) {
        return Err(Refusal::bad_request(format!("`limit` must be from 1 to {MAX_PAGE_AGENTS}")));
    }
    if !app.catalog.borrow().is_warm() {
        return Err(Refusal::new(StatusCode::SERVICE_UNAVAILABLE, "the controller is starting"));
    }
    app.roster.flush().await?;
    let (mut totals, mut agents) = (Totals::default(), Vec::new());
    for listed in app.store.agents(query.namespace.as_deref()).await?.into_iter().filter_map(|it| assess(&app, it)) {
        *match listed.state {
            agents::State::Current => &mut totals.current,
            agents::State::Stale => &mut totals.stale,
            agents::State::Silent => &mut totals.silent,
        } += 1;
        let place = format!("{} {}", listed.agent.name(), listed.agent.id).replace('\0', "");
        if query.state.is_none_or(|state| state == listed.state) && query.cursor.as_ref().is_none_or(|it| *it < place) {
            agents.push((place, listed));
        }
    }
    agents.sort_unstable_by(|(a, _), (b, _)| a.cmp(b));
    let next = (agents.len() > limit).then(|| agents[limit - 1].0.clone());
    Ok(Json(Page { agents: agents.into_iter().take(limit).map(|(_, listed)| listed).collect(), totals, next }))
}

/// `None` for an agent that has come to its end.
fn assess(app: &App, mut agent: AgentState) -> Option<Listed> {
    let AgentState { sender, report, last_seen, .. } = &agent;
    let due = due(app, sender, report)?;
    let is_unnamed = sender.agent_id().is_none();
    if report.stopped && (sender.pod_uid.is_some() || (is_unnamed && due.too_old.is_none())) {
        return None;
    }
    let behind = due.too_old.clone().or_else(|| report.refusal.clone()).or_else(|| lag(&due, report));
    let silence = agent.is_silent(Timestamp::now()).then(|| {
        let how = if report.stopped { "its sync stopped" } else { "it was last heard" };
        format!("{how} {} ago", rounded(age(*last_seen)))
    });
    let state = match (&behind, &silence) {
        (Some(_), _) => agents::State::Stale,
        (None, Some(_)) => agents::State::Silent,
        (None, None) => agents::State::Current,
    };
    let why = behind.into_iter().chain(silence).reduce(|first, second| format!("{first}; {second}"));
    agent.too_old = due.too_old.is_some();
    Some(Listed { agent, state, why })
}

/// The first thing that the feed would send.
fn lag(Due { offer, exceptions, .. }: &Due, report: &Report) -> Option<String> {
    if let Some(stack) = &offer.stack {
        let missing = stack.iter().find(|layer| report.layers.iter().all(|running| running.layer != **layer));
        return Some(match missing {
            _ if report.waiting => "it has no policy yet".into(),
            Some(layer) => format!("it has not activated {} {:.12}", layer.name, layer.digest.to_string()),
            None => "it runs a set that no longer selects it".into(),
        });
    }
    let differ = exceptions.as_ref().is_some_and(|due| due.iter().map(|it| &it.name).ne(&report.exceptions));
    offer.hold.as_ref().map(|hold| hold.reason.clone()).or(differ.then(|| "its exceptions are out of date".into()))
}

/// Every replica does this, and what one has removed the others do not find.
pub async fn sweep(app: Arc<App>) {
    for round in (0..FULL_SWEEP).cycle() {
        sleep(SWEEP_INTERVAL).await;
        // Until then, every pod would seem to be gone.
        if !app.catalog.borrow().is_warm() {
            continue;
        }
        let is_gone = |sender: &Sender| app.standpoint(sender).caller(sender).is_none();
        // The store logs its own failures.
        app.store.sweep_audits(is_gone, Timestamp::now() - SWEEP_INTERVAL).await.ok();
        if round == 0 {
            app.store.forget_agents(is_gone, Timestamp::now()).await.ok();
            app.store.review_audits(is_gone).await.ok();
        }
    }
}
