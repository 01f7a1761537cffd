//! What is being served, for people.

use std::sync::Arc;

use axum::Json;
use axum::extract::State;
use gatec_fleet::agents::AgentState;
use gatec_fleet::sets::{PATH, Phase, Pods, Scope, Sets, Summary};
use jiff::Timestamp;
use schemars::JsonSchema;
use serde::Deserialize;

use super::{Access, App, Operation, Params, Reader, Refusal, Routes};
use crate::auth::Agents;
use crate::catalog::Entry;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct SetsQuery {
    /// Only this namespace's sets, and the cluster's that can reach it.
    namespace: Option<String>,
}

pub fn routes(routes: Routes) -> Routes {
    let operation = Operation::get(PATH, Access::Reader, "The sets, and how far each has rolled out");
    routes.add(operation.query::<SetsQuery>().answers::<Sets>(), list)
}

async fn list(
    State(app): State<Arc<App>>,
    reader: Reader,
    Params(query): Params<SetsQuery>,
) -> Result<Json<Sets>, Refusal> {
    reader.may_see(query.namespace.as_deref()).await?;
    let mut sets = match &app.authority.agents {
        Agents::Cluster(cluster) => match query.namespace.as_deref() {
            Some(name) => cluster.summaries(Some(name), app.store.agents(Some(name)).await?),
            None => cluster.summaries(None, Vec::new()),
        },
        Agents::Shared(_) => {
            let (agents, catalog) = (app.store.agents(None).await?, app.catalog.borrow().clone());
            catalog.entries(None).filter(|entry| !entry.name.is_empty()).map(|entry| of_file(entry, &agents)).collect()
        }
    };
    sets.sort_by(|a: &Summary, b| a.name.cmp(&b.name));
    Ok(Json(Sets { sets }))
}

/// A file reaches every agent, all at once.
fn of_file(entry: &Entry, agents: &[AgentState]) -> Summary {
    let (bundle, now) = (entry.bundle.as_ref().ok(), Timestamp::now());
    let (phase, message) = match (&entry.bundle, &entry.stale) {
        (Err(hold), _) => (Phase::Failed, hold.reason.clone()),
        (Ok(_), Some(reason)) => (Phase::Failed, reason.clone()),
        (Ok(bundle), None) => (Phase::Active, format!("Serving bundle {:.12}", bundle.digest.to_string())),
    };
    let is_current = |agent: &&AgentState| {
        let mut layers = agent.report.layers.iter().map(|running| (&running.layer.name, running.layer.parcel()));
        !agent.is_silent(now) && bundle.is_some_and(|bundle| layers.any(|it| it == (&entry.name, bundle.parcel())))
    };
    let matched = agents.iter().filter(|agent| !agent.report.stopped).count() as i64;
    let current = agents.iter().filter(is_current).count() as i64;
    Summary {
        name: entry.name.clone(),
        scope: Scope::File,
        namespace: None,
        phase,
        message,
        digest: bundle.map(|bundle| bundle.digest),
        mode: bundle.map(|_| entry.reach.mode),
        rules: bundle.map_or(0, |bundle| bundle.rules.into()),
        candidate: None,
        steps: Vec::new(),
        step: None,
        step_started: None,
        evidence: None,
        pods: Pods { matched, current, stale: matched - current },
    }
}
