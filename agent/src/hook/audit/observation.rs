//! A harness's events as entries of the trace, with secrets masked.

use std::path::Path;

use gatec_gate::Decision;
use gatec_gate::action::Action;
use gatec_gate::event::Contradiction;
use gatec_gate::path::{below, normalize};
use gatec_gate::rule::{Mode, Verdict};
use gatec_gate::secrets::mask;
use gatec_gate::tool::Outline;
use gatec_session::audit::{Boundary, Entry, Kind, Observation};

use crate::harness::{Abilities, Answer, Call, Moment, Reply, Request};
use crate::home::Home;
use crate::printable::Masker;

/// Far more than an entry keeps, so that a secret at the edge of what it keeps is still recognised whole.
const MASKED_END_BYTES: usize = 32 << 10;

pub fn of_call(Call { action, .. }: &Call, reply: &Reply, abilities: Abilities) -> Observation {
    let is_denied = matches!(reply.answer, Answer::Deny(_));
    let fate = if is_denied { "(denied) " } else { "" };
    let mut entries = vec![Entry::new(Kind::Call, &format!("{fate}{}", describe(action)))];
    entries.extend(reply.events.iter().filter_map(|event| event.body()).filter_map(contradiction));
    // A call that is denied has no result to end its step.
    let boundary = (is_denied && !abilities.announces_steps).then_some(Boundary::Step);
    Observation { entries, boundary, ..Observation::default() }
}

pub fn of_moment(request: &Request, abilities: Abilities, is_main: bool) -> Observation {
    let entry = |kind, text: &str| Entry::new(kind, &mask(&ends(text)));
    let (entry, boundary) = match &request.moment {
        Moment::Start if is_main => (None, Some(Boundary::SessionStart)),
        Moment::End if is_main => (None, Some(Boundary::SessionEnd)),
        Moment::Prompt(text) => (Some(entry(if is_main { Kind::Prompt } else { Kind::Delegation }, text)), None),
        Moment::Result { call: Call { action, .. }, output, failed } => {
            let text = format!("{}\n{}", Outline::of(action).summary, Masker::new(action).mask(&ends(output)));
            let kind = if *failed == Some(true) { Kind::Failure } else { Kind::Result };
            (Some(Entry::new(kind, &text)), (!abilities.announces_steps).then_some(Boundary::Step))
        }
        Moment::Step { ends_turn } => {
            let boundary = if *ends_turn && is_main { Boundary::TurnEnd } else { Boundary::Step };
            (request.statement.as_deref().map(|text| entry(Kind::Statement, text)), Some(boundary))
        }
        _ => (None, None),
    };
    Observation { entries: entry.into_iter().collect(), boundary, ..Observation::default() }
}

/// Whether the call would show the agent findings that nobody has accepted.
pub fn reads_findings(decision: &Decision, home: &Home) -> bool {
    let prints = |argv: &[&str]| match argv {
        [program, "audit" | "events", ..] => Path::new(program).ends_with("gatec"),
        _ => false,
    };
    let folders = [home.audits(), home.events()].map(|folder| normalize(&folder.to_string_lossy()).into_owned());
    let is_within = |path: &str| folders.iter().any(|folder| below(path, folder).is_some());
    decision.invocations().any(prints)
        || folders.iter().any(|folder| decision.reads(folder))
        || decision.effects().any(|effect| effect.kind == "read" && is_within(&effect.target))
}

fn describe(action: &Action) -> String {
    let masker = Masker::new(action);
    if let Some(command) = &action.command {
        return format!("{}: {}", masker.mask(&action.tool), masker.mask(&ends(command)));
    }
    let written = action.files.iter().filter_map(|file| file.content.as_deref()).take(8);
    let written: String = written.map(|content| format!("\n{}", masker.mask(&ends(content)))).collect();
    Outline::of(action).summary + &written
}

fn contradiction(found: Contradiction) -> Option<Entry> {
    let fate = match (found.mode, found.outcome) {
        (_, Verdict::Allow) => return None,
        (Mode::Observe, _) => "Only observed",
        (_, Verdict::Block) => "Blocked",
        (_, Verdict::Ask) => "Held for a person",
        (_, Verdict::Warn) => "Warned of",
    };
    let Contradiction { commitment_id, statement, action, rationale, .. } = found;
    Some(Entry::new(
        Kind::Contradiction,
        &format!("{fate}: {}\n{commitment_id}: {statement}\n{rationale}", action.summary),
    ))
}

/// Masking costs time by the byte, and a call must not wait for a large output to be masked whole.
fn ends(text: &str) -> String {
    if text.len() <= 2 * MASKED_END_BYTES {
        return text.to_owned();
    }
    let (end, start) =
        (text.floor_char_boundary(MASKED_END_BYTES), text.ceil_char_boundary(text.len() - MASKED_END_BYTES));
    format!("{}\n{}", &text[..end], &text[start..])
}
