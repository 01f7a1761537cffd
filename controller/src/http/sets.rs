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
    let mut sets = match (&app.authority.agents, query.namespace.as_deref()) {
        (Agents::Cluster(cluster), None) => cluster.summaries(None, Vec::new()),
        (Agents::Cluster(cluster), name) => cluster.summaries(name, reader.query(app.store.pods(name)).await?),
        (Agents::Shared(_), _) => reader.query(files(&app)).await?,
    };
    sets.sort_by(|a: &Summary, b| a.name.cmp(&b.name));
    Ok(Json(Sets { sets }))
}

/// A file reaches every agent, all at once.
async fn files(app: &App) -> Result<Vec<Summary>, Refusal> {
    let (catalog, now) = (app.catalog.borrow().clone(), Timestamp::now());
    let mut files =
        Vec::from_iter(catalog.entries(None).filter(|it| !it.name.is_empty()).map(|it| (it, Pods::default())));
    let count = |agent: AgentState| {
        for (entry, pods) in files.iter_mut().filter(|_| !agent.report.stopped) {
            let parcel = entry.bundle.as_ref().ok().map(|bundle| bundle.parcel());
            let runs =
                agent.report.layers.iter().any(|it| it.layer.name == entry.name && Some(it.layer.parcel()) == parcel);
            pods.matched += 1;
            *if runs && !agent.is_silent(now) { &mut pods.current } else { &mut pods.stale } += 1;
        }
    };
    app.store.each_agent(None, count).await?;
    Ok(files.into_iter().map(|(entry, pods)| of_file(entry, pods)).collect())
}

fn of_file(entry: &Entry, pods: Pods) -> Summary {
    let bundle = entry.bundle.as_ref().ok();
    let (phase, message) = match (&entry.bundle, &entry.stale) {
        (Err(hold), _) => (Phase::Failed, hold.reason.clone()),
        (Ok(_), Some(reason)) => (Phase::Failed, reason.clone()),
        (Ok(bundle), None) => (Phase::Active, format!("Serving bundle {:.12}", bundle.digest.to_string())),
    };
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
        pods,
    }
}
