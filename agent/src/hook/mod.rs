//! From a harness's payload to its answer. Whatever goes wrong on the way, a call is denied and told why.

mod audit;
mod call;
mod features;
mod guard;
mod judge;
mod objection;
mod own_tools;
mod process;
mod skills;

use std::fmt::Display;
use std::panic::{self, AssertUnwindSafe};

use gatec_gate::event::{Body, Event, Failure, SessionStart};
use gatec_gate::rule::Verdict;
use gatec_gate::text::clip;
use gatec_session::audit::is_reviewers_folder;
use gatec_session::store::Session;

pub(crate) use self::guard::guarded_paths;
pub(crate) use self::own_tools::stand_in;
pub(crate) use self::process::relay;
pub use self::process::{answer_once, read_line, serve};
use crate::config::{Options, Setup};
use crate::harness::{self, Answer, BadPayload, Harness, Moment, Reply, Request};
use crate::log::{self, Log};
use crate::policy::{self, Stack};
use crate::{printable, session, sidecar};

pub const MAX_PAYLOAD: usize = 64 << 20;
pub const DEADLINE_SECONDS: u32 = 10;

/// The command that `doctor` sends. It meets the whole gate, is always denied with [`PROBE_REPLY`], and leaves no event.
pub const PROBE: &str = "gatec doctor --probe";
pub const PROBE_REPLY: &str = "gatec is live";

const UNCHECKED: &str = "gatec cannot check this call, so it is denied: ";

pub struct Hook {
    pub harness: &'static dyn Harness,
    pub options: Options,
    /// Set-up that only a call to the judge needs.
    pub before_network: fn(),
}

/// One request, and what is known about its session.
struct Exchange<'a> {
    hook: &'a Hook,
    setup: &'a Setup,
    request: &'a Request,
    session: Session,
    /// `gatec mcp` checks the call itself.
    is_stand_in: bool,
}

impl Hook {
    /// Passes the reply to `send`, and only then logs it, so that trouble with the log changes no answer.
    pub fn answer<T>(&self, payload: &[u8], send: impl FnOnce(&Reply) -> T) -> T {
        let mut setup = None;
        let reply = panic::catch_unwind(AssertUnwindSafe(|| self.reply(payload, &mut setup)));
        let reply = reply.unwrap_or_else(|_| self.failure("", "gatec hit a fault of its own"));
        let sent = send(&reply);
        let Some(Setup { home, .. }) = &setup else { return sent };
        if let Some(receipt) = &reply.delivers {
            receipt.confirm(home);
        }
        if !reply.events.is_empty() {
            Log::new(home).append(&reply.events).ok();
        }
        if let Some(sidecar) = home.sidecar()
            && matches!(reply.answer, Answer::Pass | Answer::Warn(_) | Answer::Ask(_) | Answer::Deny(_))
        {
            sidecar.ask(&sidecar::Request::Called).ok();
        }
        sent
    }

    fn reply(&self, payload: &[u8], loaded: &mut Option<Setup>) -> Reply {
        let setup = Setup::load(&self.options).map(|setup| &*loaded.insert(setup));
        match (self.read(payload), setup) {
            (Err(error), _) => self.failure("", error),
            (Ok(request), Ok(setup)) => {
                let session = session::open(&setup.home, self.harness.name(), &request);
                Exchange { hook: self, setup, request: &request, session, is_stand_in: false }.reply()
            }
            (Ok(request), Err(error)) => match request.moment {
                Moment::Call(_) => self.failure(&request.session, error),
                Moment::Start => notice(error).into(),
                _ => Answer::Nothing.into(),
            },
        }
    }

    fn read(&self, payload: &[u8]) -> Result<Request, BadPayload> {
        match payload.strip_prefix("\u{FEFF}".as_bytes()).unwrap_or(payload) {
            payload if payload.len() > MAX_PAYLOAD => Err(BadPayload::TooLarge),
            payload if payload.trim_ascii().is_empty() => Err(BadPayload::Empty),
            payload => {
                harness::limit_values(payload)?;
                self.harness.read(harness::parse(payload)?)
            }
        }
    }

    fn failure(&self, session: &str, cause: impl Display) -> Reply {
        let body = Failure { reason: cause.to_string(), action: None };
        Reply { events: vec![log::session_event(&body, self.harness.name(), session)], ..denial(cause).into() }
    }
}

fn denial(cause: impl Display) -> Answer {
    let cause = printable::lines(&cause.to_string());
    Answer::Deny(format!("{UNCHECKED}{}", clip(&cause, 4000)))
}

fn notice(cause: impl Display) -> Answer {
    Answer::Notice(format!("gatec will deny every call: {}", printable::lines(&cause.to_string())))
}

impl Exchange<'_> {
    /// Every harness's events meet here, in one form.
    fn reply(&self) -> Reply {
        if is_reviewers_folder(&self.session.record.began_in) {
            return self.answer_reviewer().into();
        }
        if self.begins_step() {
            self.session.begin_step();
        }
        let stack = match &self.request.moment {
            Moment::Call(call) => return self.call(call),
            Moment::Other => return Answer::Nothing.into(),
            _ => self.stack(),
        };
        let mut reply = match &self.request.moment {
            Moment::Start => self.start(&stack),
            Moment::Prompt(prompt) => {
                self.note_task(prompt);
                Answer::Nothing.into()
            }
            Moment::Result { .. } if self.hook.harness.abilities().warns_late => {
                self.session.take_notes().map_or(Answer::Nothing, Answer::Context).into()
            }
            Moment::End => Reply { events: vec![self.event(&self.session.totals())], ..Answer::Nothing.into() },
            _ => Answer::Nothing.into(),
        };
        if let Some(scene) = stack.as_ref().ok().and_then(|stack| self.scene(stack)) {
            self.follow(scene, &mut reply);
        }
        reply
    }

    fn begins_step(&self) -> bool {
        match self.request.moment {
            Moment::Prompt(_) | Moment::Step { .. } => true,
            Moment::Result { .. } => !self.hook.harness.abilities().announces_steps,
            _ => false,
        }
    }

    fn start(&self, stack: &Result<Stack, policy::Error>) -> Reply {
        self.setup.home.prune();
        self.inherit_task();
        let body = SessionStart {
            gatec_version: env!("CARGO_PKG_VERSION").into(),
            harness_version: self.request.harness_version.clone(),
            workspace: self.session.record.workspace.clone(),
            stack: stack.as_ref().map(Stack::entries).unwrap_or_default(),
        };
        Reply { events: vec![self.event(&body)], ..stack.as_ref().map_or_else(notice, |_| self.greeting()).into() }
    }

    /// Tells a person who resumes a session in another repository that its policy is not the one in force.
    fn greeting(&self) -> Answer {
        let (here, workspace) = (session::begin(self.request), &self.session.record.workspace);
        if !here.had_policy || here.workspace == *workspace {
            return Answer::Nothing;
        }
        Answer::Notice(printable::lines(&format!(
            "gatec keeps this session under the policy of {workspace}, where it began. Begin a new one for that of {}",
            here.workspace
        )))
    }

    fn stack(&self) -> Result<Stack, policy::Error> {
        let record = &self.session.record;
        let stack = Stack::load(self.setup, &self.hook.options, &record.workspace, record.had_policy)?;
        if !record.had_policy && stack.has_repository_policy() {
            self.session.note_policy().ok();
        }
        Ok(stack)
    }

    fn event(&self, body: &impl Body) -> Event {
        log::session_event(body, self.hook.harness.name(), &self.request.session)
    }

    /// The answer that the harness can carry out.
    fn conclude(&self, verdict: Verdict, message: String) -> Answer {
        self.session.count(verdict);
        let abilities = self.hook.harness.abilities();
        match verdict {
            Verdict::Allow => Answer::Pass,
            Verdict::Warn => {
                if abilities.warns_late {
                    self.session.leave_note(&message);
                }
                Answer::Warn(message)
            }
            Verdict::Ask if abilities.asks => Answer::Ask(message),
            Verdict::Ask | Verdict::Block => Answer::Deny(message),
        }
    }
}
