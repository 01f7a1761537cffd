//! Skill choice's part in a session, and the ways of loading a skill that do not name it plainly.

use std::path::{Path, PathBuf};
use std::time::Duration;

use gatec_compiler::SKILL_TOOLS;
use gatec_gate::action::{Action, Kind};
use gatec_gate::features::{SkillMode, Skills};
use gatec_gate::rule::Verdict;
use gatec_gate::verdict::{Cause, Facts};
use gatec_gate::{Arena, decide, tool};
use gatec_session::skills::{self, Choice, Ledger, Offer, Outcome, Skill, catalog};
use gatec_session::task::Task;
use serde_json::json;

use super::{Exchange, process};
use crate::harness::{Answer, Call, Moment, Reply};
use crate::install::Places;
use crate::printable;
use crate::scene::Scene;

/// The skill that a skill tool is asked for.
fn named_by(action: &Action) -> Option<&str> {
    let (_, argument) = SKILL_TOOLS.iter().find(|(tool, _)| *tool == action.tool)?;
    action.args[argument].as_str()
}

/// The skills whose instructions a call names, each by its folder.
fn read_by(action: &Action) -> impl Iterator<Item = &str> {
    let paths = action.files.iter().filter(|_| action.kind == Kind::FsRead).map(|file| &*file.path);
    let texts = action.command.as_deref().into_iter().chain(paths).filter(|text| text.contains(catalog::FILE));
    let words = texts.flat_map(|text| text.split(|c: char| c.is_whitespace() || "'\";|&<>()".contains(c)));
    words
        .map(Path::new)
        .filter(|path| path.ends_with(catalog::FILE))
        .filter_map(|path| path.parent()?.file_name()?.to_str())
}

/// A call to load `name`, made with the same tool as `like` if that is one for skills.
fn loading(name: &str, like: &Action) -> Action {
    let (tool, argument) = SKILL_TOOLS.into_iter().find(|(tool, _)| *tool == like.tool).unwrap_or(SKILL_TOOLS[1]);
    let mut args = if tool == like.tool { like.args.clone() } else { json!({}) };
    args[argument] = name.into();
    tool::action(tool, args, &like.cwd)
}

impl Exchange<'_> {
    /// The calls that load the same skills as `action`: by its other name, or with a tool where `action` reads a file.
    pub(super) fn skill_equivalents(&self, action: &Action) -> Vec<Action> {
        let abilities = self.hook.harness.abilities();
        let mut names: Vec<String> = match named_by(action) {
            Some(name) if abilities.takes_skill_aliases => {
                let skills = catalog::called(&self.skill_folders(), name);
                skills.iter().flat_map(Skill::names).filter(|other| *other != name).map(str::to_owned).collect()
            }
            None if abilities.reads_skills => read_by(action).map(str::to_owned).collect(),
            _ => return Vec::new(),
        };
        names.sort_unstable();
        names.dedup();
        names.iter().map(|name| loading(name, action)).collect()
    }

    /// From the folder in which the session began, up to its workspace.
    fn places(&self) -> impl Iterator<Item = Places> {
        let record = &self.session.record;
        let folders = Path::new(&record.began_in).ancestors().take_while(|it| it.starts_with(&record.workspace));
        folders.map(|project| Places { user_home: self.setup.user_home.clone(), project: project.into() })
    }

    #[cold]
    fn skill_folders(&self) -> Vec<PathBuf> {
        let mut folders: Vec<PathBuf> = Vec::new();
        for folder in self.places().flat_map(|places| self.hook.harness.skill_folders(&places)) {
            if !folders.contains(&folder) {
                folders.push(folder);
            }
        }
        folders
    }

    /// Comes after the commitments. It can only add a question to their answer, never take one away.
    #[cold]
    pub(super) fn offer_skills(&self, scene: Scene, Call { action, .. }: &Call, reply: &mut Reply) {
        let abilities = self.hook.harness.abilities();
        let picked = named_by(action).or_else(|| read_by(action).next().filter(|_| abilities.reads_skills));
        let (Some(settings), Some(name)) = (scene.features.skills, picked) else { return };
        let is_awaited = Ledger::follow(scene.session, |ledger| ledger.pick(name));

        let by_folder = abilities.takes_skill_aliases || abilities.reads_skills;
        let naming = if by_folder { catalog::Naming::Folder } else { catalog::Naming::FrontMatter };
        let mut known = catalog::find(&self.skill_folders(), naming);
        let is_plain =
            known.iter().filter(|skill| skill.is_called(name)).map(|skill| skill.is_plain).min() == Some(true);
        known.extend(self.hook.harness.listed_skills(self.request));
        let task = Task::of(scene.session).unwrap_or_default();
        let is_allowed = |name: &str| is_allowed(scene, &loading(name, action));
        let offer = Offer::new(name, catalog::tidy(known), task.prompts(), settings.candidates as usize, &is_allowed);

        let is_due = settings.mode == SkillMode::Ask && !is_awaited && !offer.candidates().is_empty();
        let choice = match &mut reply.answer {
            Answer::Deny(_) => offer.choice(Outcome::Forbidden),
            Answer::Ask(reason) => {
                if is_due && self.request.attended {
                    *reason += &format!("\n{}", printable::lines(&offer.prompt(None)));
                }
                open(scene, name, &offer, false, None)
            }
            answer if settings.mode == SkillMode::Ledger => {
                self.suggest(&offer, answer);
                offer.choice(Outcome::Recorded)
            }
            _ if !is_due => offer.choice(Outcome::Recorded),
            answer if self.request.attended && self.request.skills.is_some() => {
                question(scene, &offer, settings, answer)
            }
            answer if self.request.attended => {
                // The timer must not answer a question that the harness would have put anyway.
                let may_expire = is_plain && !self.places().any(|places| self.hook.harness.asks_about_skills(&places));
                let prompt = printable::lines(&offer.prompt(may_expire.then(|| timeout(settings))));
                let warning = match std::mem::replace(answer, Answer::Ask(prompt)) {
                    Answer::Warn(warning) => Some(warning),
                    _ => None,
                };
                open(scene, name, &offer, may_expire, warning)
            }
            answer => {
                if !abilities.asks && !abilities.reads_skills && *answer == Answer::Pass {
                    *answer = Answer::Notice(printable::lines(&offer.list()));
                }
                offer.choice(Outcome::Unattended)
            }
        };
        reply.events.push(scene.event(&choice));
    }

    fn suggest(&self, offer: &Offer, answer: &mut Answer) {
        let Some(suggestion) = offer.suggestion().map(|text| printable::lines(&text)) else { return };
        if self.hook.harness.abilities().warns_late {
            self.session.leave_note(&suggestion);
        }
        *answer = Answer::Warn(match answer {
            Answer::Warn(warning) => format!("{warning}\n{suggestion}"),
            _ => suggestion,
        });
    }

    /// For every moment but a call.
    #[cold]
    pub(super) fn follow_skills(&self, scene: Scene, reply: &mut Reply) {
        let (Some(settings), session) = (scene.features.skills, scene.session) else { return };
        let mut ended = Vec::new();
        match &self.request.moment {
            Moment::Prompt(prompt) => drop(Task::record(session, prompt)),
            Moment::Prompting(Call { action, .. }) => {
                let timer = named_by(action).and_then(|name| Ledger::follow(session, |it| it.start_timer(name)));
                let Some(timer) = timer else { return };
                process::without_deadline(|| std::thread::sleep(timeout(settings)));
                if Ledger::follow(session, |ledger| ledger.expire(timer)) {
                    reply.answer = Answer::Proceed;
                }
            }
            Moment::Result { call, .. } if let Some(name) = named_by(&call.action) => {
                let warning;
                (ended, warning) = Ledger::follow(session, |ledger| ledger.loaded(name));
                if let (Some(warning), Answer::Nothing) = (warning, &reply.answer) {
                    reply.answer = Answer::Context(warning);
                }
            }
            Moment::Step { ends_turn: true } | Moment::End => ended = Ledger::follow(session, Ledger::end_turn),
            _ => {}
        }
        reply.events.extend(ended.iter().map(|choice| scene.event(choice)));
    }
}

fn timeout(settings: Skills) -> Duration {
    Duration::from_secs(settings.timeout_seconds.into())
}

/// The judge is not asked about a candidate. It hears the call, if one is made.
fn is_allowed(scene: Scene, action: &Action) -> bool {
    let (arena, home, facts) = (Arena::default(), scene.user_home(), Facts::new());
    let context = scene.context(&home, &facts);
    decide(&arena, &scene.stack.layers, action, &context).is_ok_and(|decision| {
        let mut findings = decision.findings.iter().filter(|finding| finding.cause != Cause::JudgeUnavailable);
        findings.all(|finding| finding.enforced() != Verdict::Block)
    })
}

/// Notes that the harness's permission prompt is about to show.
fn open(scene: Scene, name: &str, offer: &Offer, may_expire: bool, warning: Option<String>) -> Choice {
    let choice = offer.choice(Outcome::Asked);
    Ledger::update(scene.session, |ledger| ledger.ask(name, choice.clone(), may_expire, warning)).ok();
    choice
}

/// Asks through the plugin, which keeps the time.
fn question(scene: Scene, offer: &Offer, settings: Skills, answer: &mut Answer) -> Choice {
    let request = json!({"kind": "person", "request": offer.question(timeout(settings))});
    let line = process::without_deadline(|| process::relay(&request)).unwrap_or_default();
    let (choice, denial) = offer.settle(serde_json::from_slice(&line).unwrap_or(skills::Reply::Nobody));
    if let Some(name) = &choice.switched_to {
        Ledger::update(scene.session, |ledger| ledger.await_load(name)).ok();
    }
    if let Some(denial) = denial {
        *answer = Answer::Deny(denial);
    }
    choice
}
