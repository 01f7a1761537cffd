//! Asking the API server who holds a token, and what they may read. Answers are remembered for a short while.

use std::collections::{BTreeSet, HashMap};
use std::hash::Hash;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use futures_util::{StreamExt, stream};
use gatec_fleet::AUDIENCE;
use gatec_fleet::crd::GROUP;
use gatec_fleet::events::Sender;
use jiff::Timestamp;
use k8s_openapi::api::authentication::v1::{TokenReview, TokenReviewSpec, UserInfo};
use k8s_openapi::api::authorization::v1::{ResourceAttributes, SubjectAccessReview, SubjectAccessReviewSpec};
use kube::api::PostParams;
use kube::{Api, Client};
use tokio::sync::Semaphore;
use tokio::time::{Instant, timeout};

use super::Watched;
use super::tokens::Verifier;
use crate::auth::{Agent, Denial, Right, Secret};
use crate::lock;

const REMEMBER_AGENT: Duration = Duration::from_secs(300);
const REMEMBER_READER: Duration = Duration::from_secs(10);
const REMEMBER_DENIAL: Duration = Duration::from_secs(2);
/// An open feed outlives a revoked token by no more than this.
const LONGEST_FEED: Duration = Duration::from_secs(3600);

const AT_ONCE: usize = 32;
/// One reader's search for their namespaces leaves most turns to others.
const AT_ONCE_FOR_A_SEARCH: usize = 8;
/// The more namespaces there are, the longer a search is remembered, so that repeating it stays cheap.
const REMEMBER_SEARCH_PER_NAMESPACE: Duration = Duration::from_millis(50);
const TIMEOUT: Duration = Duration::from_secs(10);

const NOT_AN_AGENT: Denial = Denial::Unknown("the token is not a live service-account token for the audience `gatec`");
const NOT_A_READER: Denial =
    Denial::Unknown("reading takes GATEC_ADMIN_TOKEN or a token for the Kubernetes API; an agent's reads nothing");

pub struct Reviews {
    client: Client,
    verifier: Verifier,
    turns: Semaphore,
    agents: Answers<Secret, Agent>,
    readers: Answers<Secret, Arc<UserInfo>>,
    rights: Answers<(Secret, Right, Option<String>), ()>,
    searches: Answers<Secret, BTreeSet<String>>,
}

impl Reviews {
    pub fn new(client: Client, verifier: Verifier) -> Reviews {
        Reviews {
            client,
            verifier,
            turns: Semaphore::new(AT_ONCE),
            agents: Answers::new(),
            readers: Answers::new(),
            rights: Answers::new(),
            searches: Answers::new(),
        }
    }

    pub async fn agent(&self, token: &str) -> Result<Agent, Denial> {
        // The API server allows a minute's leeway, and we need not ask it about what is no token at all.
        let life = remaining_life(token).ok_or(NOT_AN_AGENT)?;
        let agent = |sender| Agent { sender, expires: Some(Instant::now() + life.min(LONGEST_FEED)) };
        if let Some(sender) = self.verifier.sender(token) {
            return Ok(agent(sender));
        }
        let review = async { self.user(token, Some(AUDIENCE)).await?.and_then(sender).map(agent).ok_or(NOT_AN_AGENT) };
        self.agents.get_or(Secret::of(token.as_bytes()), life.min(REMEMBER_AGENT), review).await
    }

    pub async fn reader(&self, token: &str) -> Result<Arc<UserInfo>, Denial> {
        let review = async { self.user(token, None).await?.map(Arc::new).ok_or(NOT_A_READER) };
        self.readers.get_or(Secret::of(token.as_bytes()), REMEMBER_READER, review).await
    }

    pub async fn require(&self, token: &str, right: Right, namespace: Option<&str>) -> Result<(), Denial> {
        let user = self.reader(token).await?;
        let key = (Secret::of(token.as_bytes()), right, namespace.map(str::to_owned));
        self.rights.get_or(key, REMEMBER_READER, self.review(&user, right, namespace)).await
    }

    /// Which of these namespaces the token may read. Kubernetes answers for one at a time.
    pub async fn readable(&self, token: &str, namespaces: Vec<String>) -> Result<BTreeSet<String>, Denial> {
        let keep = REMEMBER_DENIAL.max(REMEMBER_SEARCH_PER_NAMESPACE * namespaces.len() as u32);
        let found = self.searches.get_or(Secret::of(token.as_bytes()), keep, self.granted(token, namespaces)).await?;
        // Asked again, since a right that is taken away must not last as long as the search.
        let found = self.granted(token, Vec::from_iter(found)).await?;
        if found.is_empty() {
            let user = self.reader(token).await?.username.clone().unwrap_or_default();
            return Err(Denial::Forbidden(format!("{user} may not list events.{GROUP} in any namespace")));
        }
        Ok(found)
    }

    async fn granted(&self, token: &str, namespaces: Vec<String>) -> Result<BTreeSet<String>, Denial> {
        let ask = |name: String| async move { (self.require(token, Right::READ, Some(&name)).await, name) };
        let mut answers = stream::iter(namespaces).map(ask).buffer_unordered(AT_ONCE_FOR_A_SEARCH);
        let mut granted = BTreeSet::new();
        while let Some((answer, name)) = answers.next().await {
            match answer {
                Ok(()) => granted.extend([name]),
                Err(Denial::Forbidden(_)) => {}
                Err(denial) => return Err(denial),
            }
        }
        Ok(granted)
    }

    async fn review(&self, user: &UserInfo, right: Right, namespace: Option<&str>) -> Result<(), Denial> {
        let (UserInfo { username, groups, uid, extra }, Right { verb, resource }) = (user.clone(), right);
        let place = namespace.map_or("every namespace".into(), |name| format!("the namespace {name}"));
        let denial =
            format!("{} may not {verb} {resource}.{GROUP} in {place}", username.as_deref().unwrap_or_default());
        let resource_attributes = Some(ResourceAttributes {
            group: Some(GROUP.into()),
            resource: Some(resource.into()),
            verb: Some(verb.into()),
            namespace: namespace.map(str::to_owned),
            ..Default::default()
        });
        let spec =
            SubjectAccessReviewSpec { user: username, groups, uid, extra, resource_attributes, ..Default::default() };
        let answer = self.ask(SubjectAccessReview { spec, ..Default::default() }).await?;
        answer.status.filter(|status| status.allowed).map(drop).ok_or(Denial::Forbidden(denial))
    }

    /// With no audience, the token must be one for the API server itself.
    async fn user(&self, token: &str, audience: Option<&str>) -> Result<Option<UserInfo>, Denial> {
        let spec =
            TokenReviewSpec { token: token.to_owned().into(), audiences: audience.map(|name| vec![name.into()]) };
        let status = self.ask(TokenReview { spec, ..Default::default() }).await?.status.unwrap_or_default();
        // An authenticator that knows nothing of audiences passes a token without naming any.
        let intended = audience.is_none_or(|name| status.audiences.iter().flatten().any(|found| found == name));
        Ok(status.user.filter(|_| status.authenticated == Some(true) && intended))
    }

    async fn ask<R: Watched + serde::Serialize>(&self, review: R) -> Result<R, Denial> {
        let answer = timeout(TIMEOUT, async {
            let _turn = self.turns.acquire().await;
            Api::all(self.client.clone()).create(&PostParams::default(), &review).await
        });
        let answer =
            answer.await.map_err(|late| late.to_string()).and_then(|answer| answer.map_err(|error| error.to_string()));
        answer.map_err(|error| {
            tracing::warn!(review = %R::kind(&()), error, "cannot ask the API server");
            Denial::Unavailable
        })
    }
}

fn sender(user: UserInfo) -> Option<Sender> {
    let extra =
        |name: &str| user.extra.as_ref()?.get(&format!("authentication.kubernetes.io/{name}"))?.first().cloned();
    let name = user.username.clone()?;
    let (namespace, _) = name.strip_prefix("system:serviceaccount:")?.split_once(':')?;
    let (pod, pod_uid) = (extra("pod-name"), extra("pod-uid"));
    Some(Sender { namespace: Some(namespace.into()), pod, pod_uid, user: name, agent: None })
}

/// How long a token says that it lives. This only ever shortens the trust that a review gives.
fn remaining_life(token: &str) -> Option<Duration> {
    let claims: serde_json::Value =
        serde_json::from_slice(&URL_SAFE_NO_PAD.decode(token.split('.').nth(1)?).ok()?).ok()?;
    Timestamp::now().duration_until(Timestamp::from_second(claims["exp"].as_i64()?).ok()?).try_into().ok()
}

type Answer<V> = Result<V, Denial>;

/// Each answer with when it lapses.
struct Answers<K, V>(Mutex<HashMap<K, (Instant, Answer<V>)>>);

impl<K: Eq + Hash, V: Clone> Answers<K, V> {
    fn new() -> Self {
        Answers(Mutex::default())
    }

    async fn get_or(&self, key: K, keep: Duration, ask: impl Future<Output = Answer<V>>) -> Answer<V> {
        let now = Instant::now();
        if let Some((_, answer)) = lock(&self.0).get(&key).filter(|(lapses, _)| now < *lapses) {
            return answer.clone();
        }
        let answer = ask.await;
        let mut answers = lock(&self.0);
        // Sweeping only when the table is full, and then leaving half of it free, keeps the cost constant.
        if answers.len() == answers.capacity() {
            answers.retain(|_, (lapses, _)| now < *lapses);
            let live = answers.len();
            answers.reserve(live);
        }
        answers.insert(key, (now + if answer.is_ok() { keep } else { REMEMBER_DENIAL }, answer.clone()));
        answer
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_token_past_its_time_or_without_one_has_no_life() {
        let token = |claims: String| format!("head.{}.signature", URL_SAFE_NO_PAD.encode(claims));
        let ending_in = |seconds| token(format!(r#"{{"exp":{}}}"#, Timestamp::now().as_second() + seconds));
        assert!(remaining_life(&ending_in(600)).is_some_and(|life| (500..=600).contains(&life.as_secs())));
        for dead in [ending_in(-1), token("{}".into()), "opaque".into()] {
            assert_eq!(remaining_life(&dead), None);
        }
    }

    #[tokio::test]
    async fn an_answer_is_remembered_until_it_lapses() {
        let answers = Answers::new();
        for (key, keep, second) in [("kept", REMEMBER_AGENT, 1), ("lapsed", Duration::ZERO, 2)] {
            answers.get_or(key, keep, async { Ok(1) }).await.unwrap();
            assert_eq!(answers.get_or(key, keep, async { Ok(2) }).await.unwrap(), second);
        }
    }
}
