//! How `gatec mcp` learns whose call it has. MCP names no session, but the hook sees each call first, and leaves a
//! note under the call's digest. A harness that was told to ask runs the call only once a person has agreed, so the
//! note stands for the approval too.

use std::fs;
use std::io::{self, Write};
use std::path::PathBuf;

use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::home::{self, Home};
use crate::scene::Scene;

/// A person may take this long to answer.
const LIFETIME: SignedDuration = SignedDuration::from_mins(30);

#[derive(Serialize, Deserialize)]
pub struct Clearance {
    pub harness: String,
    pub session: String,
    call: Option<String>,
    workspace: String,
    time: Timestamp,
}

/// What the server knows of its caller.
pub struct Caller<'a> {
    /// No other session's note will do.
    pub session: Option<&'a str>,
    pub workspace: &'a str,
    /// The request's metadata, in which some harnesses name the call or the session.
    pub hints: &'a str,
}

#[derive(Debug, thiserror::Error)]
#[error("two sessions made this same call at once, and gatec cannot tell them apart. Call it again")]
pub struct Ambiguous;

fn digest(tool: &str, input: &Value) -> String {
    let mut input = input.as_object().cloned().unwrap_or_default();
    input.sort_keys();
    home::file_name(format!("{tool} {}", Value::Object(input)).as_bytes())
}

fn notes(home: &Home) -> impl Iterator<Item = PathBuf> {
    fs::read_dir(home.clearances()).into_iter().flatten().flatten().map(|entry| entry.path())
}

fn owner(scene: Scene) -> String {
    home::file_name(format!("{}/{}", scene.harness, scene.id).as_bytes())
}

fn call_mark(id: &str) -> String {
    format!("-{}", home::file_name(id.as_bytes()))
}

fn asker_mark(agent: &str) -> String {
    format!("+{}", home::file_name(agent.as_bytes()))
}

/// `asker` is the agent that now waits for a person's answer, if one does. The main agent's name is empty.
pub(crate) fn file(
    scene: Scene,
    (tool, input): (&str, &Value),
    call: Option<&str>,
    asker: Option<&str>,
) -> io::Result<()> {
    let note = Clearance {
        harness: scene.harness.into(),
        session: scene.id.into(),
        call: call.map(Into::into),
        workspace: scene.session.record.workspace.clone(),
        time: Timestamp::now(),
    };
    // A user's hook and an administrator's may both see one call, and must leave one note.
    let call = call.map_or_else(|| format!("-{:x}", home::random()), call_mark);
    let asker = asker.map(asker_mark).unwrap_or_default();
    let path = scene.setup.home.clearances().join(format!("{}{call}{asker}.{}", digest(tool, input), owner(scene)));
    home::open_private(&path, fs::OpenOptions::new().write(true).create(true).truncate(true))?
        .write_all(&serde_json::to_vec(&note)?)
}

/// What shows that a call which has not claimed its note never will.
pub(crate) enum Over<'a> {
    Turn,
    /// The call with this id has failed.
    Call(&'a str),
    /// This agent has gone on, so its question has been answered.
    Question(&'a str),
}

pub(crate) fn withdraw(scene: Scene, over: Over) {
    let mark = match over {
        Over::Turn => String::new(),
        Over::Call(id) => call_mark(id),
        Over::Question(agent) => asker_mark(agent),
    };
    let owner = owner(scene);
    let is_over = |name: &str| name.ends_with(&owner) && name.contains(&mark);
    for path in
        notes(&scene.setup.home).filter(|path| path.file_name().is_some_and(|it| is_over(&it.to_string_lossy())))
    {
        fs::remove_file(path).ok();
    }
}

/// Uses up the note of this call, if there is one.
pub(crate) fn claim<'h>(
    homes: &'h [Home],
    (tool, input): (&str, &Value),
    caller: &Caller,
) -> Result<Option<(&'h Home, Clearance)>, Ambiguous> {
    let digest = digest(tool, input);
    let is_named = |name: &str| !name.is_empty() && caller.hints.contains(&Value::from(name).to_string());
    let read = |(home, path): (&'h Home, PathBuf)| {
        path.file_name()?.to_str().filter(|name| name.starts_with(&digest))?;
        let note: Clearance = serde_json::from_slice(&fs::read(&path).ok()?).ok()?;
        let is_live = Timestamp::now().duration_since(note.time) < LIFETIME;
        let fit =
            [note.call.as_deref().is_some_and(is_named), is_named(&note.session), note.workspace == caller.workspace];
        (is_live && caller.session.is_none_or(|session| session == note.session)).then_some((fit, home, path, note))
    };
    let mut found =
        Vec::from_iter(homes.iter().flat_map(|home| notes(home).map(move |path| (home, path))).filter_map(read));
    let best = found.iter().map(|(fit, ..)| *fit).max();
    found.retain(|(fit, ..)| Some(*fit) == best);
    if found.iter().any(|(.., note)| note.session != found[0].3.session) {
        found.iter().for_each(|(_, _, path, _)| drop(fs::remove_file(path)));
        return Err(Ambiguous);
    }
    Ok(found.into_iter().find(|(_, _, path, _)| fs::remove_file(path).is_ok()).map(|(_, home, _, note)| (home, note)))
}
