//! The ways to reach a reviewer. Each question is a conversation of its own, with no tools.

mod claude;
mod codex;
mod program;

use std::path::Path;
use std::time::{Duration, Instant};

use gatec_gate::secrets::mask;
use gatec_gate::text::clip;

use self::program::{Errand, Program};
use super::record::{Failure, Models, Verdict};
use super::reply;
use super::settings::{Backend, MAX_TIMEOUT, Role, Settings};
use crate::model::{self, Client, Environment, Error, Question, Relay};

/// The name of the empty folder that a reviewer's program runs in.
const SCRATCH: &str = ".gatec-reviewer";
const MIN_INPUT_BYTES: usize = 16 << 10;

/// A hook audits no session that began in such a folder, and denies all of its calls. So posing as one gains nothing.
pub fn is_reviewers_folder(folder: &str) -> bool {
    folder.strip_suffix(SCRATCH).is_some_and(|parent| parent.ends_with('/'))
}

pub struct Reviewer {
    backend: Backend,
    pub(super) summariser: Voice,
    pub(super) auditor: Voice,
}

/// One role's model.
pub(super) struct Voice {
    role: &'static str,
    settings: model::Settings,
    timeout: Duration,
    way: Way,
}

enum Way {
    Model(Box<Client>),
    Codex(Program),
    Claude(Program),
}

impl Reviewer {
    /// Starts nothing. `relay` is the way to the harness's model service, if this process has one.
    pub fn new(
        settings: &Settings,
        environment: Environment,
        user_home: &Path,
        relay: Option<Relay>,
    ) -> Result<Reviewer, Error> {
        let (backend, timeout) = (settings.backend(), settings.timeout());
        if timeout.is_zero() || timeout > MAX_TIMEOUT {
            return Err(Error::Setup(format!("the timeout must be from 1 to {} ms", MAX_TIMEOUT.as_millis())));
        }
        if settings.shared.max_input_bytes() < MIN_INPUT_BYTES {
            return Err(Error::Setup(format!("`maxInputBytes` must be at least {MIN_INPUT_BYTES}")));
        }
        let voice = |role, own: &Option<Role>| {
            let (program, own) =
                (|name| Program::new(name, settings, environment, user_home), settings.of_role(own.as_ref()));
            let way = match backend {
                Backend::Http | Backend::Dsh => Way::Model(Client::new(own.clone(), environment, relay)?.into()),
                Backend::Codex => Way::Codex(program("codex")?),
                Backend::ClaudeCode => Way::Claude(program("claude")?),
            };
            Ok::<_, Error>(Voice { role, settings: own, timeout, way })
        };
        let summariser = voice("summariser", &settings.summariser)?;
        Ok(Reviewer { backend, summariser, auditor: voice("auditor", &settings.auditor)? })
    }

    pub(super) fn identity(&self) -> (String, Models) {
        let [summariser, auditor] = [&self.summariser, &self.auditor].map(|voice| voice.settings.model.clone());
        (self.backend.name().into(), Models { summariser, auditor })
    }

    pub(super) fn max_input_bytes(&self) -> usize {
        self.auditor.settings.max_input_bytes()
    }

    /// Whether both models answer, and the auditor with a verdict. A program runs in a new folder below `folder`.
    pub fn probe(&self, folder: &Path) -> Result<Verdict, Failure> {
        let (for_summariser, for_auditor) = super::prompt::probes();
        reply::account(&self.summariser.ask(for_summariser, folder)?)?;
        Ok(reply::opinion(&self.auditor.ask(for_auditor, folder)?, &[])?.verdict)
    }
}

impl Voice {
    pub(super) fn ask(&self, mut question: Question, folder: &Path) -> Result<String, Failure> {
        let (deadline, scratch) = (Instant::now() + self.timeout, folder.join(SCRATCH));
        question.user = self.without_key(question.user);
        let errand =
            |program| Errand { program, settings: &self.settings, question: &question, scratch: &scratch, deadline };
        let reply = match &self.way {
            Way::Model(client) => client.ask(&question, deadline).map(|completion| completion.text),
            Way::Codex(program) => codex::ask(errand(program)),
            Way::Claude(program) => claude::ask(errand(program)),
        };
        reply.map(|text| self.without_key(text)).map_err(|error| {
            let code = match error {
                Error::Setup(_) => "setup",
                Error::Unreachable(_) | Error::Interrupted(_) => "unreachable",
                Error::Late => "timeout",
                Error::Refused { .. } => "refused",
                Error::Malformed(_) => "bad-reply",
            };
            let cause = self.without_key(error.to_string());
            Failure::new(code, format!("asking the {}: {}", self.role, clip(&mask(&cause), 600)))
        })
    }

    fn without_key(&self, text: String) -> String {
        match &self.way {
            Way::Model(client) => client.without_key(text),
            Way::Codex(program) | Way::Claude(program) => model::without_key(program.key.as_deref(), text),
        }
    }
}
