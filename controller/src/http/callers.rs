//! Who makes a request: an agent, or a person or program that reads the fleet's state.

use std::collections::BTreeSet;
use std::sync::Arc;

use axum::extract::FromRequestParts;
use axum::http::Extensions;
use axum::http::header::{AUTHORIZATION, CONTENT_TYPE};
use axum::http::request::Parts;
use axum::response::{IntoResponse, Response};
use gatec_fleet::agents::KEY_HEADER;
use serde::Serialize;

use super::budgets::SMALL_BYTES;
use super::connections::Seat;
use super::{App, Refusal};
use crate::auth::{Agent, Denial, Right};
use crate::store::sql::json;

const MAX_TOKEN_BYTES: usize = 16 << 10;

/// How many connections each keeps when room is short.
const CONNECTIONS_OF_A_POD: usize = 32;
const CONNECTIONS_OF_AN_ACCOUNT: usize = 2000;
const CONNECTIONS_OF_A_READER: usize = 500;

/// Whom a request counts against: a namespace for its service accounts, a reader's name, or else an address.
#[derive(Clone)]
pub struct Tenant(pub String);

impl Tenant {
    pub fn of(request: &Extensions) -> Tenant {
        request.get().cloned().unwrap_or_else(|| Tenant(seat(request).peer.to_string()))
    }

    fn named(user: &str) -> Tenant {
        let account = user.strip_prefix("system:serviceaccount:").and_then(|account| account.split_once(':'));
        Tenant(account.map_or_else(|| format!("user {user}"), |(namespace, _)| format!("namespace {namespace}")))
    }
}

fn seat(request: &Extensions) -> &Seat {
    request.get::<Arc<Seat>>().expect("the listener gives each request its seat")
}

fn bearer(request: &Parts) -> Result<String, Denial> {
    let header = request.headers.get(AUTHORIZATION).filter(|header| header.len() <= MAX_TOKEN_BYTES);
    match header.and_then(|header| str::from_utf8(header.as_bytes()).ok()?.split_once(' ')) {
        Some((scheme, token)) if scheme.eq_ignore_ascii_case("bearer") => Ok(token.trim().to_owned()),
        _ => Err(Denial::Unknown("the request has no bearer token")),
    }
}

impl FromRequestParts<Arc<App>> for Agent {
    type Rejection = Refusal;

    async fn from_request_parts(request: &mut Parts, app: &Arc<App>) -> Result<Agent, Refusal> {
        let mut agent = app.authority.agent(&bearer(request)?).await?;
        let sender = &mut agent.sender;
        if let Some(key) = request.headers.get(KEY_HEADER).filter(|_| sender.pod_uid.is_none()) {
            let hash = blake3::hash(&[sender.user.as_bytes(), b"\0", key.as_bytes()].concat());
            sender.agent = Some(hash.to_hex()[..32].to_owned());
        }
        let (account, most) = match (&sender.pod_uid, &sender.namespace) {
            (Some(pod), _) => (pod, CONNECTIONS_OF_A_POD),
            (None, Some(_)) => (&sender.user, CONNECTIONS_OF_AN_ACCOUNT),
            // Without Kubernetes, the whole fleet has one token.
            (None, None) => (&sender.user, usize::MAX),
        };
        seat(&request.extensions).prove(account, most);
        if sender.namespace.is_some() {
            request.extensions.insert(Tenant::named(&sender.user));
        }
        Ok(agent)
    }
}

/// A caller whose token is good, and no agent's. Ask [`Reader::may_see`] before showing them anything.
pub struct Reader {
    /// As proven: a Kubernetes user name, or `admin-token`.
    pub user: String,
    pub tenant: Tenant,
    token: String,
    app: Arc<App>,
}

impl Reader {
    /// Refuses unless the reader may see this namespace, or without one, all of them.
    pub async fn may_see(&self, namespace: Option<&str>) -> Result<(), Refusal> {
        match self.app.authority.require(&self.token, Right::READ, namespace).await {
            Err(Denial::Forbidden(reason)) if namespace.is_none() => {
                let names = Vec::from_iter(self.namespaces().await?.into_iter().flatten().take(10)).join(", ");
                Err(Denial::Forbidden(format!("{reason}; name one, such as {names}")).into())
            }
            outcome => Ok(outcome?),
        }
    }

    /// Without a namespace, the right must hold across the cluster.
    pub async fn require(&self, right: Right, namespace: Option<&str>) -> Result<(), Refusal> {
        Ok(self.app.authority.require(&self.token, right, namespace).await?)
    }

    /// Those that the reader may see, or `None` for all.
    pub async fn namespaces(&self) -> Result<Option<BTreeSet<String>>, Refusal> {
        Ok(self.app.authority.readable(&self.token).await?)
    }

    /// Asks the store, in the reader's turn.
    pub async fn query<T>(&self, query: impl Future<Output = T>) -> T {
        let _turn = self.app.budgets.queries.take(&self.tenant.0).await;
        query.await
    }

    /// As JSON, which counts against the reader until they have read it.
    pub fn answer(&self, value: &impl Serialize) -> Result<Response, Refusal> {
        let bytes = json(value).into_bytes();
        let share = self.app.budgets.answers.take(&self.tenant.0, bytes.len().saturating_sub(SMALL_BYTES));
        let share = share.ok_or_else(|| Refusal::busy("too many large answers wait to be read"))?;
        Ok(([(CONTENT_TYPE, "application/json")], share.bound_to(bytes)).into_response())
    }
}

impl FromRequestParts<Arc<App>> for Reader {
    type Rejection = Refusal;

    async fn from_request_parts(request: &mut Parts, app: &Arc<App>) -> Result<Reader, Refusal> {
        let token = bearer(request)?;
        let user = app.authority.reader(&token).await?;
        let tenant = Tenant::named(&user);
        seat(&request.extensions).prove(&tenant.0, CONNECTIONS_OF_A_READER);
        request.extensions.insert(tenant.clone());
        Ok(Reader { user, tenant, token, app: app.clone() })
    }
}
