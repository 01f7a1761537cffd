//! A person's leave for one call.
//!
//! A call that needs leave is kept as `CODE.asked`, and `gatec approve` turns that into `CODE.granted`. The first
//! session to make the call takes that file by renaming it. An administrator's hook and a user's may both see the call,
//! so each may use the approval once, which it claims by creating a file.

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use gatec_gate::action::{Action, Kind};
use gatec_gate::event::{Approval, ApprovalState, CallSummary};
use gatec_gate::secrets::{Masker, mask};
use gatec_gate::text::clip;
use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};

use crate::home::{self, Home, if_present};
use crate::log::{self, Log};

pub const LIFETIME: SignedDuration = SignedDuration::from_hours(1);
const CODE_LENGTH: usize = 8;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("no call is waiting under the code `{0}`; it may have been approved already")]
    Unknown(String),
    #[error("cannot record the approval: {0}")]
    Io(#[from] io::Error),
}

/// A call that waits for a person.
#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Ticket {
    v: u32,
    /// Covers the call, where it is made, and the commitments that stopped it.
    digest: String,
    /// What is approved, in full.
    pub call: String,
    pub cwd: String,
    pub commitment_ids: Vec<String>,
    pub action: CallSummary,
    pub session: String,
    pub harness: String,
    grant: Option<Grant>,
}

#[derive(Debug, Serialize, Deserialize)]
struct Grant {
    by: String,
    reason: String,
    at: Timestamp,
}

impl Ticket {
    /// The code depends on what the call does and not on its session, so a headless run can be repeated once approved.
    pub(crate) fn new(
        action: &Action,
        summary: CallSummary,
        mut commitment_ids: Vec<String>,
        by: (&str, &str),
    ) -> Ticket {
        // A shell call's other arguments describe it, and a model rewords them when it tries again.
        let is_shell = action.kind == Kind::Shell && action.also != Some(Kind::Other);
        let call =
            action.command.clone().filter(|_| is_shell).unwrap_or_else(|| format!("{} {}", action.tool, action.args));
        let identity = serde_json::json!([action.tool, call, action.cwd, commitment_ids]);
        commitment_ids.truncate(20);
        Ticket {
            v: 1,
            digest: blake3::hash(identity.to_string().as_bytes()).to_string(),
            call: clip(&Masker::new(action).mask(&call), 4000).into_owned(),
            cwd: action.cwd.clone(),
            commitment_ids,
            action: summary,
            harness: by.0.to_owned(),
            session: by.1.to_owned(),
            grant: None,
        }
    }

    pub fn code(&self) -> &str {
        self.digest.get(..CODE_LENGTH).unwrap_or_default()
    }

    /// Uses up the approval of this very call, if there is one, for the hook that `config` belongs to.
    pub(crate) fn redeem(&self, home: &Home, config: Option<&Path>) -> Option<Approval> {
        let named = |owner: String| file(home, self.code(), &home::file_name(owner.as_bytes()));
        let taken = named(format!("{}/{}", self.harness, self.session));
        if_present(fs::rename(file(home, self.code(), "granted"), &taken)).ok()?;
        let granted: Ticket = serde_json::from_slice(&fs::read(taken).ok()?).ok()?;
        let at = granted.grant.as_ref()?.at;
        (granted.digest == self.digest && Timestamp::now().duration_since(at) < LIFETIME).then_some(())?;
        let mark = named(format!("{at} {config:?}"));
        home::open_private(&mark, fs::OpenOptions::new().write(true).create_new(true)).ok()?;
        granted.approval(ApprovalState::Used)
    }

    /// Makes the code known to `gatec approve`. The first call to claim a code keeps it.
    pub(crate) fn file(&self, home: &Home) -> io::Result<()> {
        let path = file(home, self.code(), "asked");
        let mut file = home::open_private(&path, fs::OpenOptions::new().append(true).create(true))?;
        file.lock()?;
        if file.metadata()?.len() > 0 {
            return Ok(());
        }
        file.write_all(&serde_json::to_vec(self)?).inspect_err(|_| drop(file.set_len(0)))
    }

    fn approval(&self, state: ApprovalState) -> Option<Approval> {
        let Grant { by, reason, .. } = self.grant.as_ref()?;
        Some(Approval {
            code: self.code().to_owned(),
            state,
            by: by.clone(),
            reason: reason.clone(),
            commitment_ids: self.commitment_ids.clone(),
            action: self.action.clone(),
        })
    }
}

fn file(home: &Home, code: &str, state: &str) -> PathBuf {
    home.approvals().join(format!("{code}.{state}"))
}

/// Lets the call behind `code` through once. An approval that cannot be logged is not given.
pub fn grant(home: &Home, code: &str, by: &str, reason: &str) -> Result<Ticket, Error> {
    let code = code.trim().to_ascii_lowercase();
    let is_code = code.len() == CODE_LENGTH && code.bytes().all(|byte| byte.is_ascii_hexdigit());
    let asked = file(home, &code, "asked");
    let bytes = if is_code { if_present(fs::read(&asked))? } else { None };
    let Some(mut ticket) = bytes.and_then(|bytes| serde_json::from_slice::<Ticket>(&bytes).ok()) else {
        return Err(Error::Unknown(code));
    };
    let reason = mask(reason).into_owned();
    ticket.grant = Some(Grant { by: by.to_owned(), reason, at: Timestamp::now() });
    let event =
        ticket.approval(ApprovalState::Granted).map(|body| log::session_event(&body, &ticket.harness, &ticket.session));
    Log::new(home).append(event.as_slice())?;
    home::replace(&file(home, &code, "granted"), &serde_json::to_vec(&ticket).map_err(io::Error::from)?)?;
    if_present(fs::remove_file(asked))?;
    Ok(ticket)
}
