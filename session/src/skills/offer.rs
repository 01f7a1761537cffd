//! What a person is shown when the model picks a skill, and what their answer means.

use std::fmt::Write;
use std::time::Duration;

use gatec_gate::text::clip;
use serde::Deserialize;
use serde_json::{Value, json};

use super::catalog::one_line;
use super::rank::Index;
use super::{Choice, Outcome, Skill};

const SHOWN_CHARS: usize = 160;
const MAX_REPLY_CHARS: usize = 2000;

pub struct Offer<'a> {
    pub picked: Skill,
    /// Those that are shown, from the best fit.
    candidates: Vec<Skill>,
    /// The first of them fits the task better than the model's pick.
    is_outdone: bool,
    /// A person may still name one of these. It takes a decision to know whether one is allowed, so few are asked about.
    unshown: Vec<Skill>,
    allowed: &'a dyn Fn(&str) -> bool,
}

/// What came of a question in the harness's own UI.
#[derive(Debug, Deserialize)]
#[serde(tag = "outcome", rename_all = "camelCase")]
pub enum Reply {
    /// An option's label, or words of the person's own. Empty when they dismissed the question.
    Answer {
        text: String,
    },
    Late,
    Nobody,
}

impl<'a> Offer<'a> {
    /// `prompts` go from the oldest. A skill that is not `allowed` is never offered.
    pub fn new(
        name: &str,
        mut skills: Vec<Skill>,
        prompts: &[String],
        limit: usize,
        allowed: &'a dyn Fn(&str) -> bool,
    ) -> Self {
        let named = skills.iter().position(|skill| skill.name == name);
        let at = named.or_else(|| skills.iter().position(|skill| skill.is_called(name))).unwrap_or_else(|| {
            skills.push(Skill::new(&clip(&one_line(name), SHOWN_CHARS), ""));
            skills.len() - 1
        });
        let picked = skills[at].clone();
        let index = Index::new(&skills);
        // Among skills that fit the task alike, those that resemble the model's pick come first.
        let (fit, likeness) = (index.scores(prompts), index.scores(&[&picked.name, &picked.description]));
        let is_open = |(other, skill): &(usize, Skill)| *other != at && !skill.is_manual;
        let mut others: Vec<_> = skills.into_iter().enumerate().filter(is_open).collect();
        others.sort_by(|(a, _), (b, _)| fit[*b].total_cmp(&fit[*a]).then(likeness[*b].total_cmp(&likeness[*a])));
        let mut others = others.into_iter();
        let shown = Vec::from_iter(others.by_ref().filter(|(_, skill)| skill.names().all(allowed)).take(limit));
        let is_outdone = shown.first().is_some_and(|(best, _)| fit[*best] > fit[at]);
        let [candidates, unshown] = [shown.into_iter(), others].map(|some| some.map(|(_, skill)| skill).collect());
        Offer { picked, candidates, is_outdone, unshown, allowed }
    }

    pub fn candidates(&self) -> &[Skill] {
        &self.candidates
    }

    fn better(&self) -> Option<&Skill> {
        self.candidates.first().filter(|_| self.is_outdone)
    }

    pub fn choice(&self, outcome: Outcome) -> Choice {
        Choice {
            skill: self.picked.name.clone(),
            outcome,
            candidates: self.candidates().iter().map(|skill| skill.name.clone()).collect(),
            suggested: self.better().map(|skill| skill.name.clone()),
            switched_to: None,
        }
    }

    /// For a harness that shows only text.
    pub fn list(&self) -> String {
        let mut text = format!("The model picked the skill {}\nOther skills, best fit first:", entry(&self.picked));
        for (number, skill) in (1..).zip(self.candidates()) {
            write!(text, "\n  {number}. {}", entry(skill)).expect("a string takes any text");
        }
        text
    }

    /// For a prompt that takes only yes or no.
    pub fn prompt(&self, timeout: Option<Duration>) -> String {
        let late = timeout.map(|timeout| format!(" {}", self.deadline(timeout))).unwrap_or_default();
        format!("{}\nTo switch, go to No, press Tab and name the skill.{late}", self.list())
    }

    /// For a harness with a question UI.
    pub fn question(&self, timeout: Duration) -> Value {
        let option = |skill: &Skill, note: &str| json!({"label": skill.name, "description": format!("{note}{}", clip(&skill.description, SHOWN_CHARS))});
        let others = self.candidates().iter().map(|skill| option(skill, ""));
        json!({
            "header": "Skill choice",
            "question": format!("Which skill should the agent use? {}", self.deadline(timeout)),
            "options": Vec::from_iter([option(&self.picked, "The model's pick. ")].into_iter().chain(others)),
            "timeoutMs": timeout.as_millis() as u64,
        })
    }

    fn deadline(&self, timeout: Duration) -> String {
        format!("With no answer in {} s, {} runs.", timeout.as_secs(), self.picked.name)
    }

    pub fn suggestion(&self) -> Option<String> {
        let (better, picked) = (self.better()?, &self.picked.name);
        Some(format!("gatec: {picked} is being loaded, but this skill may fit the task better. {}", entry(better)))
    }

    /// What to record, and what to tell the model if its pick must not run.
    pub fn settle(&self, reply: Reply) -> (Choice, Option<String>) {
        let said = match reply {
            Reply::Answer { text } => one_line(&text),
            Reply::Late => return (self.choice(Outcome::Timeout), None),
            Reply::Nobody => return (self.choice(Outcome::Unattended), None),
        };
        let (picked, name) = (&self.picked.name, said.trim_start_matches('/'));
        if said.is_empty() || self.picked.is_called(name) {
            return (self.choice(Outcome::Kept), None);
        }
        let mut others = self.candidates.iter().chain(&self.unshown);
        match others.find(|skill| skill.is_called(name) && skill.names().all(self.allowed)) {
            Some(Skill { name, .. }) => (
                Choice { switched_to: Some(name.clone()), ..self.choice(Outcome::Switched) },
                Some(format!("The user chose the skill `{name}` in place of `{picked}`. Load `{name}` now.")),
            ),
            None => (
                self.choice(Outcome::Declined),
                Some(format!("The user declined the skill `{picked}`, and said: {}", clip(&said, MAX_REPLY_CHARS))),
            ),
        }
    }
}

fn entry(skill: &Skill) -> String {
    match &*skill.description {
        "" => skill.name.clone(),
        description => format!("{}: {}", skill.name, clip(description, SHOWN_CHARS)),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_answer_and_no_ranking_leads_to_a_forbidden_skill() {
        const WORDS: [&str; 8] = ["deploy", "test", "form", "chart", "数据库", "review", "the", "é"];
        let mut random = fastrand::Rng::with_seed(10);
        for _ in 0..300 {
            let mut words = || (0..random.usize(..5)).map(|_| WORDS[random.usize(..8)]).collect::<Vec<_>>().join(" ");
            let (skills, prompt) = (Vec::from_iter((0..9).map(|n| Skill::new(&format!("s{n}"), &words()))), words());
            let [picked, forbidden, typed] = [(); 3].map(|()| format!("s{}", random.usize(..10)));
            let limit = random.usize(1..12);
            let allowed = |name: &str| name != forbidden;
            let offer = Offer::new(&picked, skills.clone(), &[prompt], limit, &allowed);
            let (choice, denial) = offer.settle(Reply::Answer { text: typed.clone() });

            let open =
                Vec::from_iter(skills.iter().map(|it| &it.name).filter(|it| **it != picked && **it != forbidden));
            assert_eq!(choice.candidates.len(), limit.min(open.len()));
            assert!(choice.candidates.iter().chain(&choice.suggested).all(|name| open.contains(&name)));
            assert_eq!(choice.switched_to.is_some(), open.contains(&&typed));
            assert_eq!(denial.is_none(), typed == picked);
        }
    }
}
