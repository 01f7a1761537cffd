//! Each harness's protocol and settings, mapped to one neutral form. A harness is one file and a line in [`ALL`].

mod claude;
mod claude_skills;
mod claude_tools;
mod codex;
mod cursor;
mod dsh;
mod gemini;
mod opencode;
mod payload;
mod spellings;
#[cfg(test)]
mod tests;
mod unhooked;

use std::path::PathBuf;

use gatec_gate::action::Action;
use gatec_gate::event::Event;
use gatec_gate::features::Features;
use gatec_gate::tool::Outline;
use gatec_session::model::Service;
use gatec_session::skills::Skill;
use serde_json::Value;

pub use self::payload::BadPayload;
pub(crate) use self::payload::{limit_values, parse};
pub(crate) use self::unhooked::Unhooked;
use crate::audit::Receipt;
use crate::install::{Change, Error, HookCommand, Places, Scope};

pub static ALL: [&dyn Harness; 6] =
    [&claude::Claude, &codex::Codex, &cursor::Cursor, &dsh::Dsh, &gemini::Gemini, &opencode::OpenCode];

pub fn find(name: &str) -> Option<&'static dyn Harness> {
    ALL.into_iter().find(|harness| harness.name() == name)
}

/// A request that says only where it is made.
pub(crate) fn request(session: &str, cwd: &str) -> Result<Request, BadPayload> {
    payload::request(&session.into(), &cwd.into())
}

pub trait Harness: Sync {
    fn name(&self) -> &'static str;

    fn abilities(&self) -> Abilities;

    fn read(&self, payload: Value) -> Result<Request, BadPayload>;

    /// The reply in the harness's protocol. `None` is silence.
    fn write(&self, reply: &Reply) -> Option<Value>;

    /// What the harness sends before it runs `command`.
    fn shell_payload(&self, command: &str, cwd: &str) -> Value;

    /// The file that names the hook, if the harness has that scope.
    fn settings(&self, scope: Scope, places: &Places) -> Option<PathBuf>;

    /// Other files and folders through which the hook could be switched off.
    fn switches(&self, _places: &Places) -> Vec<PathBuf> {
        Vec::new()
    }

    /// Whether running `argv` would switch the hook off, or start the harness without it.
    fn is_escape(&self, _argv: &[&str]) -> bool {
        false
    }

    /// Where it looks for skills, from the folder that wins.
    fn skill_folders(&self, _places: &Places) -> Vec<PathBuf> {
        Vec::new()
    }

    /// The skills that it says it has.
    fn listed_skills(&self, request: &Request) -> Vec<Skill> {
        request.skills.clone().unwrap_or_default()
    }

    /// Whether its own settings may want a person asked before a skill is loaded.
    fn asks_about_skills(&self, _places: &Places) -> bool {
        true
    }

    /// The changes that make the harness run `hook`, or with `None` that undo this.
    fn wire(&self, site: &Site, hook: Option<&HookCommand>) -> Result<Vec<Change>, Error>;

    /// As [`wire`](Self::wire), for the MCP server. These changes are made after those, and may be to the same files.
    fn register(&self, _site: &Site, _hook: Option<&HookCommand>) -> Result<Vec<Change>, Error> {
        Ok(Vec::new())
    }

    /// The shell command that the harness now runs before a call, if it is ours.
    fn wired(&self, site: &Site) -> Result<Option<String>, Error>;

    /// Why the harness would not run a hook that is wired.
    fn obstacle(&self, _site: &Site) -> Result<Option<String>, Error> {
        Ok(None)
    }
}

/// Where a harness is set up.
pub struct Site<'a> {
    pub scope: Scope,
    pub places: &'a Places,
    pub settings: PathBuf,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Abilities {
    /// It can ask a person about a call, and denies when nobody is there.
    pub asks: bool,
    /// An agent makes no further call until the one that a person was asked about has run, or was declined.
    pub waits_for_answers: bool,
    /// The model hears from a hook only with a call's result, so a warning must wait for that.
    pub warns_late: bool,
    /// The model can type into a running program, and no hook sees it.
    pub typed_input_escapes: bool,
    /// It says when the model is called again. Elsewhere a result is taken to end a step.
    pub announces_steps: bool,
    /// It has no tool for skills: the model reads their files.
    pub reads_skills: bool,
    /// It loads a skill by its folder's name, and by the one in its front matter too.
    pub takes_skill_aliases: bool,
}

/// Something that happened in a harness.
#[derive(Debug, PartialEq)]
pub struct Request {
    /// Empty when the harness names none.
    pub session: String,
    /// The session that started this one as a subagent, when the harness keeps them apart.
    pub parent: Option<String>,
    /// The subagent that acts, when it does so under the name of its parent's session.
    pub subagent: Option<String>,
    /// The session is a copy of another.
    pub fork: Option<Fork>,
    /// What the agent said as it ended its turn, when the harness passes that on.
    pub statement: Option<String>,
    /// Absolute.
    pub cwd: String,
    /// The folder in which the session began, when the harness says.
    pub began_in: Option<String>,
    pub harness_version: Option<String>,
    /// The harness's own model service, when our plugin offers it.
    pub service: Option<Service>,
    /// A person would see a question about a skill.
    pub attended: bool,
    pub transcript: Option<String>,
    /// From our plugin, with a call that loads one. The plugin can then put a question.
    pub skills: Option<Vec<Skill>>,
    pub moment: Moment,
}

#[derive(Debug, PartialEq)]
pub struct Fork {
    /// The session that was copied, when the harness says.
    pub origin: Option<String>,
}

#[derive(Debug, PartialEq)]
pub enum Moment {
    /// The session begins, or is resumed.
    Start,
    /// The user has spoken, which also begins a step.
    Prompt(String),
    Call(Call),
    /// The harness shows its permission prompt for a call, and takes the first answer: the person's or ours.
    Prompting(Call),
    /// A plugin is putting the model's system prompt and tools together, or a compaction has dropped what it was told.
    Briefing,
    Result {
        call: Call,
        output: String,
        /// `None` when the harness does not say.
        failed: Option<bool>,
    },
    /// The model is about to be called again, or has ended its turn.
    Step {
        ends_turn: bool,
    },
    End,
    Other,
}

#[derive(Debug, PartialEq)]
pub struct Call {
    pub id: Option<String>,
    pub action: Action,
}

#[derive(Debug, PartialEq)]
pub enum Answer {
    /// To a call: no objection. The harness's own permission prompt still applies.
    Pass,
    Warn(String),
    Ask(String),
    Deny(String),
    /// To a result: something for the model to read with it.
    Context(String),
    /// To a start or a call: something for the person to read.
    Notice(String),
    /// To a start: something for the model to keep in mind.
    Brief(String),
    /// To the end of a turn: the agent must go on, for this reason.
    SendBack(String),
    /// To a permission prompt: yes.
    Proceed,
    Briefing(Box<Briefing>),
    /// To anything but a call.
    Nothing,
}

/// What is switched on for a session now.
#[derive(Debug, PartialEq)]
pub struct Briefing {
    pub features: Features,
    /// Also once the policy has dropped audits, since a pause outlasts that.
    pub is_audited: bool,
    pub brief: Option<String>,
    pub tools: Vec<&'static str>,
}

#[derive(Debug)]
pub struct Reply {
    pub answer: Answer,
    /// What will be logged.
    pub events: Vec<Event>,
    /// The call that the events are about.
    pub call: Option<Outline>,
    /// The remediation in the answer, which counts as delivered once the answer is sent.
    pub delivers: Option<Box<Receipt>>,
}

impl From<Answer> for Reply {
    fn from(answer: Answer) -> Reply {
        Reply { answer, events: Vec::new(), call: None, delivers: None }
    }
}
