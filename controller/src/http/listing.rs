//! The list of agents. An agent's state is worked out when it is asked for, so a change of policy writes nothing.
//!
//! Totals and order take one pass over the reports, which keeps only an index. A page then reads its own.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use axum::extract::State;
use axum::response::Response;
use gatec_fleet::agents::{self, AgentState, Listed, MAX_PAGE_AGENTS, Page, Query, Report, Totals, age, rounded};
use jiff::Timestamp;

use super::request::page_size;
use super::{App, Params, Reader, Refusal};
use crate::due::Due;
use crate::lock;
use crate::store::sql::json;

const DEFAULT_PAGE_AGENTS: usize = 100;
/// A page ends with the agents that pass this size.
const PAGE_BYTES: usize = 4 << 20;
const AGENTS_PER_READ: usize = 20;

/// The index of so many agents serves later requests too, for [`REST`] times as long as it took to make.
const LARGE: usize = 2000;
const REST: u32 = 20;
const LONGEST_KEPT: Duration = Duration::from_secs(30);

/// By namespace.
#[derive(Default)]
pub struct Indexes(Mutex<HashMap<Option<String>, Arc<Index>>>);

struct Index {
    /// In order. A place is an agent's name, a space and its id.
    places: Vec<(String, agents::State)>,
    totals: Totals,
    lapses: Instant,
}

pub async fn list(
    State(app): State<Arc<App>>,
    reader: Reader,
    Params(query): Params<Query>,
) -> Result<Response, Refusal> {
    reader.may_see(query.namespace.as_deref()).await?;
    let limit = page_size(query.limit.unwrap_or(DEFAULT_PAGE_AGENTS), MAX_PAGE_AGENTS)?;
    if !app.catalog.borrow().is_warm() {
        return Err(Refusal::starting());
    }
    reader.answer(&reader.query(page(&app, &query, limit)).await?)
}

async fn page(app: &App, query: &Query, limit: usize) -> Result<Page, Refusal> {
    let index = index(app, &query.namespace).await?;
    let is_wanted = |state: agents::State| query.state.is_none_or(|wanted| wanted == state);
    let start = index.places.partition_point(|(place, _)| Some(place) <= query.cursor.as_ref());
    let wanted = index.places[start..].iter().filter(|(_, state)| is_wanted(*state));
    let wanted = Vec::from_iter(wanted.map(|(place, _)| place.as_str()).take(limit + 1));

    let (mut agents, mut bytes, mut taken) = (Vec::new(), 0, 0);
    for places in wanted[..limit.min(wanted.len())].chunks(AGENTS_PER_READ) {
        let ids = Vec::from_iter(places.iter().filter_map(|place| place.rsplit(' ').next()));
        let found = app.store.agents_with_ids(&ids).await?.into_iter().filter_map(|agent| assess(app, agent));
        for listed in found.filter(|listed| is_wanted(listed.state)) {
            bytes += json(&listed).len();
            agents.push(listed);
        }
        taken += places.len();
        if bytes >= PAGE_BYTES {
            break;
        }
    }
    agents.sort_by_cached_key(|listed| place(&listed.agent));
    Ok(Page { agents, totals: index.totals, next: (taken < wanted.len()).then(|| wanted[taken - 1].to_owned()) })
}

async fn index(app: &App, namespace: &Option<String>) -> Result<Arc<Index>, Refusal> {
    let began = Instant::now();
    lock(&app.indexes.0).retain(|_, index| began < index.lapses);
    if let Some(kept) = lock(&app.indexes.0).get(namespace) {
        return Ok(kept.clone());
    }
    app.roster.flush().await?;
    let (mut places, mut totals) = (Vec::new(), Totals::default());
    let add = |agent| {
        let Some(Listed { agent, state, .. }) = assess(app, agent) else { return };
        *match state {
            agents::State::Current => &mut totals.current,
            agents::State::Stale => &mut totals.stale,
            agents::State::Silent => &mut totals.silent,
        } += 1;
        places.push((place(&agent), state));
    };
    app.store.each_agent(namespace.as_deref(), add).await?;
    places.sort_unstable_by(|(a, _), (b, _)| a.cmp(b));
    let index = Arc::new(Index { places, totals, lapses: Instant::now() + LONGEST_KEPT.min(began.elapsed() * REST) });
    if index.places.len() >= LARGE {
        lock(&app.indexes.0).insert(namespace.clone(), index.clone());
    }
    Ok(index)
}

fn place(agent: &AgentState) -> String {
    format!("{} {}", agent.name(), agent.id).replace('\0', "")
}

/// `None` for an agent that has come to its end.
fn assess(app: &App, mut agent: AgentState) -> Option<Listed> {
    let AgentState { sender, report, last_seen, .. } = &agent;
    let due = app.due(sender, report)?;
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
    let differ = exceptions.as_ref().is_some_and(|due| !report.holds(due.iter().map(Arc::as_ref)));
    offer.hold.as_ref().map(|hold| hold.reason.clone()).or(differ.then(|| "its exceptions are out of date".into()))
}
