//! What the user has asked for in a session.

use std::io;

use gatec_gate::secrets::mask;
use serde::{Deserialize, Serialize};

use crate::store::Session;

const PART: &str = "task";
const MAX_PROMPTS: usize = 4;
pub(crate) const MAX_PROMPT_BYTES: usize = 4000;

/// The first prompt and the latest ones, with secrets masked.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Task {
    prompts: Vec<String>,
    /// The session is a subagent's, whose prompts a model wrote.
    inherited: bool,
}

impl Task {
    pub fn new(prompt: Option<&str>) -> Task {
        let mut task = Task::default();
        task.add(prompt.unwrap_or_default());
        task
    }

    pub fn of(session: &Session) -> io::Result<Task> {
        session.read(PART)
    }

    pub fn record(session: &Session, prompt: &str) -> io::Result<()> {
        session.update(PART, |task: &mut Task| task.add(prompt))
    }

    /// Holds a subagent to the user's task, and not to the one that its parent makes up.
    pub fn inherit(session: &Session, parent: &Session) -> io::Result<()> {
        match Task::of(parent)?.prompts {
            prompts if prompts.is_empty() => Ok(()),
            prompts => session.update(PART, |task| *task = Task { prompts, inherited: true }),
        }
    }

    /// From the oldest.
    pub fn prompts(&self) -> &[String] {
        &self.prompts
    }

    pub(crate) fn add(&mut self, prompt: &str) {
        let prompt = abridged(&mask(prompt.trim()), MAX_PROMPT_BYTES);
        if self.inherited || prompt.is_empty() || self.prompts.last() == Some(&prompt) {
            return;
        }
        if self.prompts.len() >= MAX_PROMPTS {
            self.prompts.remove(1);
        }
        self.prompts.push(prompt);
    }
}

/// A long prompt is mostly pasted material, with the request before it or after it.
pub(crate) fn abridged(text: &str, limit: usize) -> String {
    if text.len() <= limit {
        return text.to_owned();
    }
    let half = limit / 2;
    let (end, start) = (text.floor_char_boundary(half), text.ceil_char_boundary(text.len() - half));
    format!("{}\n[{} bytes left out]\n{}", &text[..end], start - end, &text[start..])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_first_prompt_and_the_latest_are_kept() {
        let mut task = Task::default();
        ["one", "two", " ", "three", "four", "five", "five"].iter().for_each(|prompt| task.add(prompt));
        assert_eq!(task.prompts(), ["one", "three", "four", "five"]);
    }

    #[test]
    fn a_long_prompt_keeps_both_ends() {
        let task = Task::new(Some(&format!("Fix this: {} and nothing else.", "é".repeat(50_000))));
        let kept = &task.prompts()[0];
        assert!(kept.starts_with("Fix this: é") && kept.ends_with("é and nothing else.") && kept.len() < 4100);
    }
}
