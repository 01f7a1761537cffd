//! `git log`.

use gatec_gate::secrets::mask;
use gatec_gate::text::clip;
use schemars::JsonSchema;
use serde::Serialize;

use super::{Git, Result, fields, text};

const BODY_CHARS: usize = 4000;

#[derive(Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Commit {
    pub hash: String,
    pub parents: Vec<String>,
    pub author: String,
    pub email: String,
    /// The author's, in ISO 8601.
    pub date: String,
    pub subject: String,
    pub body: String,
}

impl Git {
    /// Newest first. `revision` is a commit or a range, `A..B`; by default HEAD, which may have no commit yet.
    pub fn log(&self, revision: Option<&str>, paths: &[Vec<u8>], skip: u32, count: u32) -> Result<Vec<Commit>> {
        let named = |revision: &str| self.commit_named(if revision.is_empty() { "HEAD" } else { revision });
        let range = match revision.map(|revision| (revision, revision.split_once("..."), revision.split_once(".."))) {
            Some((_, Some((left, right)), _)) => format!("{}...{}", named(left)?, named(right)?),
            Some((_, _, Some((left, right)))) => format!("{}..{}", named(left)?, named(right)?),
            Some((commit, ..)) => named(commit)?.to_string(),
            None => match self.resolve("HEAD")? {
                Some(head) => head.to_string(),
                None => return Ok(Vec::new()),
            },
        };
        let format = "--format=%H%x00%P%x00%an%x00%ae%x00%aI%x00%s%x00%b";
        let (skip, count) = (format!("--skip={}", skip.min(i32::MAX as u32)), format!("--max-count={count}"));
        let output = self.run_on(&["log", "-z", "--encoding=UTF-8", format, &skip, &count, &range], paths)?;
        let prose = |text: &str| clip(&mask(text.trim_end()), BODY_CHARS).into_owned();
        let commit = |[hash, parents, author, email, date, subject, body]: [String; 7]| Commit {
            hash,
            parents: parents.split_whitespace().map(String::from).collect(),
            author,
            email,
            date,
            subject: prose(&subject),
            body: prose(&body),
        };
        Ok(Vec::from_iter(fields(&output)).as_chunks().0.iter().map(|fields| commit(fields.map(text))).collect())
    }
}
