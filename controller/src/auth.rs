//! Who is calling: an agent, which may receive policy and deliver events, or a reader of events.

use std::collections::BTreeSet;

use gatec_fleet::events::Sender;
use tokio::time::Instant;

use crate::cluster::Cluster;

/// A fixed token, held as its hash, which compares in constant time.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Secret(blake3::Hash);

impl Secret {
    pub fn of(token: &[u8]) -> Secret {
        Secret(blake3::hash(token))
    }

    /// An empty variable is an absent one.
    pub fn from_env(name: &str) -> Option<Secret> {
        let value = std::env::var(name).ok()?;
        Some(gatec_fleet::bare_token(&value))
            .filter(|token| !token.is_empty())
            .map(|token| Secret::of(token.as_bytes()))
    }
}

#[derive(Clone, Debug)]
pub enum Denial {
    Unknown(&'static str),
    Forbidden(String),
    /// The API server could not be asked.
    Unavailable,
}

#[derive(Clone)]
pub struct Agent {
    pub sender: Sender,
    /// When an open feed must end, so that the agent proves itself again.
    pub expires: Option<Instant>,
}

/// What RBAC must grant, in the group `gatec.dev`. The admin token has every right.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Right {
    pub verb: &'static str,
    pub resource: &'static str,
}

impl Right {
    pub const READ: Right = Right { verb: "list", resource: "events" };
}

pub enum Agents {
    Shared(Secret),
    Cluster(Box<Cluster>),
}

pub struct Authority {
    pub agents: Agents,
    pub admin: Option<Secret>,
}

impl Authority {
    pub async fn agent(&self, token: &str) -> Result<Agent, Denial> {
        match &self.agents {
            Agents::Cluster(cluster) => cluster.reviews.agent(token).await,
            Agents::Shared(secret) if *secret == Secret::of(token.as_bytes()) => {
                Ok(Agent { sender: Sender { user: "shared-token".into(), ..Sender::default() }, expires: None })
            }
            Agents::Shared(_) => Err(Denial::Unknown("the token is not the controller's GATEC_TOKEN")),
        }
    }

    /// The name of whoever holds a token that is no agent's.
    pub async fn reader(&self, token: &str) -> Result<String, Denial> {
        match self.judge_of(token)? {
            Some(cluster) => Ok(cluster.reviews.reader(token).await?.username.clone().unwrap_or_default()),
            None => Ok("admin-token".into()),
        }
    }

    /// Without a namespace, the right must hold across the cluster.
    pub async fn require(&self, token: &str, right: Right, namespace: Option<&str>) -> Result<(), Denial> {
        match self.judge_of(token)? {
            Some(cluster) => cluster.reviews.require(token, right, namespace).await,
            None => Ok(()),
        }
    }

    /// The namespaces whose events the token may read, or `None` for all. It is refused if there are none.
    pub async fn readable(&self, token: &str) -> Result<Option<BTreeSet<String>>, Denial> {
        match (self.require(token, Right::READ, None).await, &self.agents) {
            (Err(Denial::Forbidden(_)), Agents::Cluster(cluster)) => {
                cluster.reviews.readable(token, cluster.namespace_names()).await.map(Some)
            }
            (outcome, _) => outcome.map(|()| None),
        }
    }

    /// The cluster that decides what a reader's token may do, or `None` for the admin token.
    fn judge_of(&self, token: &str) -> Result<Option<&Cluster>, Denial> {
        match (&self.admin, &self.agents) {
            (Some(admin), _) if *admin == Secret::of(token.as_bytes()) => Ok(None),
            (_, Agents::Cluster(cluster)) => Ok(Some(cluster)),
            (Some(_), _) => Err(Denial::Unknown("the token is not the controller's GATEC_ADMIN_TOKEN")),
            (None, _) => Err(Denial::Unknown("nobody can read events: the controller has no GATEC_ADMIN_TOKEN")),
        }
    }
}
