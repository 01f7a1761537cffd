//! A session's switch, and its account of the claims that were checked.

use std::collections::{BTreeMap, VecDeque};
use std::io;

use gatec_gate::features::Evidence;
use gatec_gate::secrets::mask;
use gatec_gate::text::clip;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::words::normal;
use super::{BASES, Check, Claim, Finding, Verdict};
use crate::store::Session;

const PART: &str = "evidence";
const RECENT: usize = 12;
const PENDING: usize = 20;
/// Two claims that begin with this many equal characters are one.
const SAME_CHARS: usize = 40;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct State {
    pub is_switched_off: bool,
    pub ledger: Ledger,
    /// Blocked claims that have not been verified since.
    pub pending: VecDeque<Entry>,
    /// The `seq` up to which the agent has been sent back.
    reminded: u64,
    /// It has been sent back since the user last spoke.
    is_sent_back: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct Ledger {
    /// How many claims have been checked.
    pub seq: u64,
    pub verified: u64,
    pub referenced: u64,
    pub unverified: u64,
    pub invalid: u64,
    /// Blocked, and verified later.
    pub converted: u64,
    /// Supported by a recorded call.
    pub cross_checked: u64,
    /// Passed only because a path exists.
    pub charity: u64,
    pub basis: BTreeMap<String, u64>,
    #[serde(skip_serializing_if = "VecDeque::is_empty")]
    pub recent: VecDeque<Entry>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Entry {
    pub seq: u64,
    pub verdict: Verdict,
    pub basis: String,
    pub claim: String,
    pub reason: String,
}

fn push_bounded(entries: &mut VecDeque<Entry>, entry: Entry, limit: usize) {
    entries.push_back(entry);
    entries.drain(..entries.len().saturating_sub(limit));
}

impl State {
    pub fn of(session: &Session) -> io::Result<State> {
        session.read(PART)
    }

    pub fn update<R>(session: &Session, change: impl FnOnce(&mut State) -> R) -> io::Result<R> {
        session.update(PART, change)
    }

    pub fn is_on(&self, policy: Evidence) -> bool {
        policy.required || !self.is_switched_off
    }

    pub fn enter(&mut self, claim: &Claim, finding: &Finding) {
        let brief = |text: &str| clip(&mask(text.trim()), 200).into_owned();
        let (ledger, verdict) = (&mut self.ledger, finding.verdict);
        ledger.seq += 1;
        let basis = brief(&claim.basis.to_lowercase());
        let entry =
            Entry { seq: ledger.seq, verdict, basis, claim: brief(&claim.claim), reason: brief(&finding.reason) };
        *match verdict {
            Verdict::Verified => &mut ledger.verified,
            Verdict::Referenced => &mut ledger.referenced,
            Verdict::Unverified => &mut ledger.unverified,
            Verdict::Invalid | Verdict::Off => &mut ledger.invalid,
        } += 1;
        if BASES.contains(&&*entry.basis) {
            *ledger.basis.entry(entry.basis.clone()).or_default() += 1;
        }
        let is_backed = matches!(verdict, Verdict::Verified | Verdict::Referenced);
        ledger.cross_checked += u64::from(is_backed && finding.call.is_some());
        ledger.charity +=
            u64::from(verdict == Verdict::Verified && finding.check == Check::Weak && finding.call.is_none());
        let key = |entry: &Entry| String::from_iter(normal(&entry.claim).chars().take(SAME_CHARS));
        let earlier = self.pending.iter().position(|pending| key(pending) == key(&entry));
        // Calling a failed claim `documented` does not settle it.
        if matches!(verdict, Verdict::Verified | Verdict::Unverified) || finding.check == Check::Hit {
            let was_pending = earlier.and_then(|at| self.pending.remove(at)).is_some();
            ledger.converted += u64::from(was_pending && is_backed);
        }
        if verdict == Verdict::Unverified {
            push_bounded(&mut self.pending, entry.clone(), PENDING);
        }
        push_bounded(&mut ledger.recent, entry, RECENT);
    }

    pub fn begin_turn(&mut self) {
        self.is_sent_back = false;
    }

    /// The claims to send the agent back over: each once, and at most once a turn.
    pub fn send_back(&mut self) -> Vec<Entry> {
        let new = self.pending.iter().filter(|entry| entry.seq > self.reminded && !self.is_sent_back);
        let new = Vec::from_iter(new.cloned());
        self.is_sent_back |= !new.is_empty();
        self.reminded = self.ledger.seq;
        new
    }
}
