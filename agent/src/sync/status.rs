//! What `sync` last knew of the controller, kept for `doctor` and for the next `sync`.

use gatec_fleet::agents::{Running, SILENCE, age, rounded};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::home::Home;

pub(super) const FILE: &str = "status.json";

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Status {
    /// When the controller last said that the policy is current.
    pub confirmed: Option<Timestamp>,
    /// Why it has not said so since.
    pub problem: Option<String>,
    pub layers: Vec<Running>,
}

impl Status {
    pub fn read(home: &Home) -> Option<Status> {
        serde_json::from_slice(&std::fs::read(home.synced().join(FILE)).ok()?).ok()
    }

    pub fn is_stale(&self) -> bool {
        self.problem.is_some() || self.confirmed.is_none_or(|time| age(time) > SILENCE)
    }

    pub fn freshness(&self) -> String {
        match self.confirmed {
            Some(time) => format!("the controller last confirmed it {} ago", rounded(age(time))),
            None => "the controller has not confirmed it yet".into(),
        }
    }
}
