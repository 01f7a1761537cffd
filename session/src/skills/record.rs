//! What became of each pick.

use std::io;

use gatec_gate::event::Body;
use serde::{Deserialize, Serialize};

use crate::store::Session;

const PART: &str = "skills";
const MAX_OPEN: usize = 64;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Choice {
    /// The model's pick.
    pub skill: String,
    pub outcome: Outcome,
    pub candidates: Vec<String>,
    /// The candidate that fits the task better than the pick.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub suggested: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub switched_to: Option<String>,
}

impl Body for Choice {
    const TYPE: &'static str = "skill";
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Outcome {
    /// The harness's permission prompt is showing. Another event says what came of it.
    Asked,
    Kept,
    Switched,
    Declined,
    Timeout,
    /// Nobody could be asked.
    Unattended,
    /// No question was due: the mode is `ledger`, there is no other skill, or the person has just chosen this one.
    Recorded,
    /// A commitment stopped it.
    Forbidden,
}

/// A session's choices that are not over.
#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Ledger {
    /// The harness does not tell a hook how its prompt was answered, so that is read from what happens next.
    open: Vec<Open>,
    /// Skills that a person has switched to, and the model has yet to load.
    awaited: Vec<String>,
}

#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Open {
    /// The skill's name as the call spells it.
    called: String,
    choice: Choice,
    timer: Timer,
    /// A commitment's warning, which the prompt has displaced.
    warning: Option<String>,
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
enum Timer {
    /// Only a person can answer.
    Off,
    Ready,
    Running(u64),
    Expired,
}

impl Ledger {
    pub fn update<R>(session: &Session, change: impl FnOnce(&mut Ledger) -> R) -> io::Result<R> {
        session.update(PART, change)
    }

    /// As [`Ledger::update`], but writes nothing while no choice is under way.
    pub fn follow<R: Default>(session: &Session, change: impl FnOnce(&mut Ledger) -> R) -> R {
        match session.read::<Ledger>(PART) {
            Ok(ledger) if !ledger.open.is_empty() || !ledger.awaited.is_empty() => {
                Ledger::update(session, change).unwrap_or_default()
            }
            _ => R::default(),
        }
    }

    /// Notes a pick. No timer of an earlier one may answer for it. Returns whether a person has switched to it.
    pub fn pick(&mut self, called: &str) -> bool {
        self.open.iter_mut().filter(|open| open.called == called).for_each(|open| open.timer = Timer::Off);
        self.awaited.iter().position(|name| name == called).map(|at| self.awaited.remove(at)).is_some()
    }

    pub fn await_load(&mut self, name: &str) {
        self.awaited.push(name.to_owned());
    }

    pub fn ask(&mut self, called: &str, choice: Choice, may_expire: bool, warning: Option<String>) {
        self.open.drain(..(self.open.len() + 1).saturating_sub(MAX_OPEN));
        let timer = if may_expire { Timer::Ready } else { Timer::Off };
        self.open.push(Open { called: called.to_owned(), choice, timer, warning });
    }

    /// The prompt about `called` is on the screen. Returns its timer, if it may have one.
    pub fn start_timer(&mut self, called: &str) -> Option<u64> {
        let open = self.open.iter_mut().find(|open| open.called == called && open.timer == Timer::Ready)?;
        let timer = crate::files::random();
        open.timer = Timer::Running(timer);
        Some(timer)
    }

    /// Whether the prompt that `timer` belongs to is still unanswered, as far as is known.
    pub fn expire(&mut self, timer: u64) -> bool {
        let open = self.open.iter_mut().find(|open| open.timer == Timer::Running(timer));
        open.map(|open| open.timer = Timer::Expired).is_some()
    }

    /// The skill has been loaded. That ends its own question, and those about others to which it was the answer.
    pub fn loaded(&mut self, called: &str) -> (Vec<Choice>, Option<String>) {
        let Some(at) = self.open.iter().rposition(|open| open.called == called) else { return Default::default() };
        let Open { choice, timer, warning, .. } = self.open.remove(at);
        let switched = self.open.extract_if(..at, |open| open.choice.candidates.contains(&choice.skill));
        let switched_to = Some(choice.skill.clone());
        let mut ended: Vec<_> = switched
            .map(|open| Choice { outcome: Outcome::Switched, switched_to: switched_to.clone(), ..open.choice })
            .collect();
        ended
            .push(Choice { outcome: if timer == Timer::Expired { Outcome::Timeout } else { Outcome::Kept }, ..choice });
        (ended, warning)
    }

    /// What has not been loaded by the end of a turn was refused.
    pub fn end_turn(&mut self) -> Vec<Choice> {
        std::mem::take(self).open.into_iter().map(|open| Choice { outcome: Outcome::Declined, ..open.choice }).collect()
    }
}
