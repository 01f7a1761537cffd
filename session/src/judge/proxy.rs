//! Asking the judge for a process that must not have its key, nor any other use of its model.

use std::time::Instant;

use super::{MAX_COMMITMENTS_A_CALL, prompt, reply};
use crate::model::{Client, Completion, Error, Question};

const MAX_ID_BYTES: usize = 256;

/// The ids of the commitments that a question of the judge's is about.
pub fn commitments_in(question: &Question) -> Vec<String> {
    question.schema["properties"].as_object().into_iter().flatten().map(|(id, _)| id.clone()).collect()
}

/// The instructions, the schema and the length are ours, and a reply that is no verdict is withheld.
pub fn ask_on_behalf(client: &Client, ids: &[String], case: String, deadline: Instant) -> Result<Completion, Error> {
    if !(1..=MAX_COMMITMENTS_A_CALL).contains(&ids.len()) || ids.iter().any(|id| id.len() > MAX_ID_BYTES) {
        let limit = format!("1 to {MAX_COMMITMENTS_A_CALL} commitments, with ids of up to {MAX_ID_BYTES} bytes");
        return Err(Error::Setup(format!("a question is about {limit}")));
    }
    let ids = Vec::from_iter(ids.iter().map(String::as_str));
    let completion = client.ask(&prompt::about(&ids, client.without_key(case)), deadline)?;
    reply::read(&completion.text, &ids, "").map_err(|problem| Error::Malformed(problem.into()))?;
    Ok(Completion { text: client.without_key(completion.text), ..completion })
}
