//! The inbox of audited sessions, and a person's decision on its way from any replica to the one with that feed.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use axum::Json;
use axum::extract::State;
use axum::http::StatusCode;
use axum::response::Response;
use gatec_fleet::audit::{Action, Decision, MAX_PROMPT_BYTES};
use gatec_fleet::decisions::{
    ACKNOWLEDGE_PATH, Acknowledgement, INBOX_PATH, Inbox, Item, MAX_PAGE_ITEMS, PATH, Query, Request,
};
use tokio::time::sleep;

use super::request::page_size;
use super::{Access, App, Operation, Params, Reader, Refusal, Routes, Upload, random_id};
use crate::auth::{Agent, Right};
use crate::store;

/// By the agent's id.
pub type Undelivered = HashMap<String, Vec<Decision>>;

const DECIDE: Right = Right { verb: "create", resource: "auditdecisions" };
const POLL: Duration = Duration::from_millis(500);
const RETRY: Duration = Duration::from_secs(5);
/// JSON takes up to six bytes for one.
const MAX_REQUEST_BYTES: usize = 8 * MAX_PROMPT_BYTES;

pub fn routes(routes: Routes) -> Routes {
    let listing = Operation::get(INBOX_PATH, Access::Reader, "List the sessions that wait for a person");
    let deciding =
        Operation::post(PATH, Access::Reader, "Accept or resume; it takes `create` on auditdecisions.gatec.dev");
    let acknowledging = Operation::post(ACKNOWLEDGE_PATH, Access::Agent, "Say that a decision has arrived");
    routes
        .add(listing.query::<Query>().answers::<Inbox>(), inbox)
        .add(deciding.takes::<Request>("application/json").answers::<Decision>(), decide)
        .add(acknowledging.takes::<Acknowledgement>("application/json"), acknowledge)
}

async fn inbox(State(app): State<Arc<App>>, reader: Reader, Params(query): Params<Query>) -> Result<Response, Refusal> {
    reader.may_see(query.namespace.as_deref()).await?;
    let limit = page_size(query.limit.unwrap_or(MAX_PAGE_ITEMS), MAX_PAGE_ITEMS)?;
    let skip = query.cursor.map_or(Ok(0), |cursor| cursor.parse());
    let skip = skip.map_err(|_| Refusal::bad_request("`cursor` must be a page's `next`"))?;
    let (mut sessions, total) = reader.query(app.store.inbox(query.namespace.as_deref(), limit, skip)).await?;
    let may_decide_all = reader.require(DECIDE, query.namespace.as_deref()).await.is_ok();
    for item in &mut sessions {
        item.can_decide = may_decide_all || reader.require(DECIDE, item.sender.namespace.as_deref()).await.is_ok();
    }
    let next = Some(u64::from(skip) + limit as u64).filter(|next| *next < total).map(|next| next.to_string());
    reader.answer(&Inbox { sessions, total, next })
}

async fn decide(State(app): State<Arc<App>>, reader: Reader, body: Upload) -> Result<Json<Decision>, Refusal> {
    let request: Request = body.json(MAX_REQUEST_BYTES).await?;
    let named = request.sender.as_ref().and_then(|sender| sender.agent_id());
    // The right is checked where each session really is. Without it, a session looks like one that does not exist.
    let mut found = Vec::new();
    for item in app.store.audited(&request.harness, &request.session, named).await? {
        if may_decide(&reader, item.sender.namespace.as_deref()).await? {
            found.push(item);
        }
    }
    if found.is_empty() && !may_decide(&reader, None).await? {
        let reason = format!("{} may not create auditdecisions.gatec.dev for any such session", reader.user);
        return Err(Refusal::new(StatusCode::FORBIDDEN, reason));
    }
    let conflict = |reason| Refusal::new(StatusCode::CONFLICT, reason);
    let item = match &found[..] {
        [item] => item,
        [] => return Err(Refusal::new(StatusCode::NOT_FOUND, "no agent has reported an audit of that session")),
        _ => return Err(conflict("several agents have such a session; name its `sender`, as the inbox does")),
    };
    check(&request).map_err(Refusal::bad_request)?;
    fits(&request, item).map_err(conflict)?;
    if app.is_gone(&item.sender) {
        return Err(conflict("the session's pod is gone"));
    }
    let Request { harness, session, audit_id, action, prompt, roll_back, .. } = request;
    let (id, revision, by) = (random_id(), Some(item.revision), reader.user);
    let decision = Decision { id, harness, session, audit_id, revision, action, prompt, roll_back, by };
    if !app.store.decide(item, &decision).await? {
        return Err(conflict("someone has decided this already"));
    }
    let (Decision { id, by, session, .. }, pod) = (&decision, &item.sender.pod);
    tracing::info!(id, by, ?action, session, namespace = item.sender.namespace, pod, "a person decided about an audit");
    refresh(&app).await.ok();
    Ok(Json(decision))
}

async fn may_decide(reader: &Reader, namespace: Option<&str>) -> Result<bool, Refusal> {
    match reader.require(DECIDE, namespace).await {
        Err(Refusal { status: StatusCode::FORBIDDEN, .. }) => Ok(false),
        outcome => outcome.map(|()| true),
    }
}

fn check(request: &Request) -> Result<(), String> {
    match (request.action, &request.prompt) {
        (Action::Accept, _) if request.audit_id.is_none() => Err("an acceptance names its `auditId`".into()),
        (Action::Accept, Some(prompt)) if prompt.trim().is_empty() || prompt.len() > MAX_PROMPT_BYTES => {
            Err(format!("`prompt` takes 1 to {MAX_PROMPT_BYTES} bytes of text"))
        }
        (Action::Resume, prompt) if prompt.is_some() || request.roll_back => {
            Err("`prompt` and `rollBack` belong to an acceptance".into())
        }
        _ => Ok(()),
    }
}

/// The agent checks all this again, against a standing that may be newer.
fn fits(request: &Request, item: &Item) -> Result<(), &'static str> {
    let pending = item.pending.as_ref().filter(|pending| Some(&pending.audit_id) == request.audit_id.as_ref());
    match (request.action, pending, item.paused.as_deref()) {
        _ if request.revision.is_some_and(|seen| seen != item.revision) => Err("the session has changed; look again"),
        (Action::Accept, None, _) => Err("that audit's remediation is no longer pending"),
        (Action::Accept, Some(pending), _) if request.roll_back && pending.checkpoint.is_none() => {
            Err("that remediation has no checkpoint to roll back to")
        }
        (Action::Resume, _, None) => Err("the session is not paused"),
        (Action::Resume, _, Some("safety")) => Err("resuming does not lift a critical pause; accept its remediation"),
        _ => Ok(()),
    }
}

async fn acknowledge(State(app): State<Arc<App>>, agent: Agent, body: Upload) -> Result<(), Refusal> {
    let Acknowledgement { id } = body.json(1 << 10).await?;
    let agent = agent.sender.agent_id().unwrap_or_default();
    app.store.acknowledge(&id, agent).await?;
    Ok(refresh(&app).await?)
}

/// Replicas share nothing but the store, so each looks there for what the others have taken.
pub async fn follow(app: Arc<App>) {
    loop {
        sleep(if refresh(&app).await.is_ok() { POLL } else { RETRY }).await;
    }
}

async fn refresh(app: &App) -> Result<(), store::Error> {
    let mut undelivered = Undelivered::new();
    for (agent, decision) in app.store.undelivered().await? {
        undelivered.entry(agent).or_default().push(decision);
    }
    app.outbox.send_if_modified(|before| std::mem::replace(before, undelivered) != *before);
    Ok(())
}
