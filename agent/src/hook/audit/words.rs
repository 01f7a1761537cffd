//! What the agent is told. Only [`remediation`] holds a reviewer's words, and a person has accepted those.

use gatec_session::audit::machine::Pause;
use gatec_session::audit::{Delivery, Subject};

use crate::audit::Response;
use crate::printable;

pub const NOT_RUN: &str = "This call was not run, since you planned it before the following.\n";
pub const RESUMED: &str =
    "gatec: this call was not run, since the session was paused. A person has resumed it, so carry on.";
pub const FOR_SUBAGENT: &str = "gatec: this session is paused by its audit until the main agent has heard a remediation. \
    Make no more calls, and return to the agent that started you.";
pub const WITHHELD: &str =
    "gatec: an audit's findings are for a person to read. You are told of those that they accept.";

pub fn paused(response: &Response, subject: &Subject) -> String {
    let next = match response.hold {
        0 => "Make no more calls: end your turn, and tell the user.",
        _ => "A person has been asked. Make the call again, and it will wait for their decision.",
    };
    format!("gatec: {}, so every call is denied. {next} {}", why(response), remedy(response, subject))
}

/// To an agent that wants to end its turn.
pub fn held(response: &Response, subject: &Subject) -> String {
    match response.guidance.paused {
        Some(_) => format!(
            "gatec: {}. A person has been asked. Make any call, and it will wait for their decision. {}",
            why(response),
            remedy(response, subject)
        ),
        None => {
            "gatec: your work is being audited. Do nothing more and end your turn again, which waits for the verdict."
                .into()
        }
    }
}

/// For the person.
pub fn at_start(response: &Response, trouble: Option<String>, subject: &Subject) -> Option<String> {
    let paused = response.guidance.paused.map(|_| format!("gatec: {}. {}", why(response), remedy(response, subject)));
    paused.or(trouble
        .map(|it| printable::lines(&format!("gatec: {it}. Until then its audits fail, which pauses the agent."))))
}

pub fn remediation(delivery: &Delivery) -> String {
    let rollback = delivery.roll_back.as_ref().map(|checkpoint| {
        format!("\nThe workspace has been rolled back to checkpoint {checkpoint}, so read a file again before you change it.")
    });
    format!(
        "gatec: a person has accepted this remediation from audit {}. Carry it out, then go on with the user's task.{}\n\n{}",
        delivery.audit_id,
        rollback.unwrap_or_default(),
        delivery.prompt
    )
}

fn why(response: &Response) -> String {
    let id = response.guidance.audit_id.as_deref().unwrap_or_default();
    let cause = match response.guidance.paused {
        Some(Pause::Safety) => format!("audit {id} gave a critical verdict"),
        Some(Pause::Remediation) => {
            format!("the remediation of critical audit {id} could not be completed or verified")
        }
        Some(Pause::Failures) => "its audit's reviewer has failed too many times in a row".into(),
        Some(Pause::Manual) | None => "a person has paused it with `gatec audit pause`".into(),
    };
    format!("this session is paused because {cause}")
}

fn remedy(response: &Response, subject: &Subject) -> String {
    let verb =
        if matches!(response.guidance.paused, Some(Pause::Safety | Pause::Remediation)) { "accept" } else { "resume" };
    let session = printable::line(&shlex::try_quote(&subject.session).unwrap_or_default());
    format!("Only a person can end the pause, with `gatec audit {verb} --session {session}` or in the console.")
}
