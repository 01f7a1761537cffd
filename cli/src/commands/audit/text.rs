//! An audit in words. A reviewer's text is made harmless to a terminal here.

use gatec_agent::printable::{line, lines};
use gatec_session::audit::machine::{Pause, Pending, Remediation};
use gatec_session::audit::{Finding, Record, Snapshot};

use crate::commands::count;

pub fn status(snapshot: &Snapshot) -> String {
    let mut text = format!("{}\n{}\n", standing(snapshot), progress(snapshot));
    text.extend(snapshot.remediation.as_ref().map(|it| remediation(it) + "\n"));
    match (&snapshot.pending, &snapshot.last) {
        (Some(pending), _) => {
            text.extend(["\n", &findings(pending), "\nProposed remediation:\n", &lines(&pending.prompt), "\n"])
        }
        (None, Some(last)) => text.extend(["\n", &summary(last), "\n"]),
        (None, None) => {}
    }
    text
}

pub fn standing(snapshot: &Snapshot) -> &'static str {
    match (snapshot.paused, &snapshot.pending) {
        (Some(Pause::Safety), _) => "PAUSED by a critical verdict. Accept its remediation to go on.",
        (Some(Pause::Remediation), Some(_)) => "PAUSED: the remediation has miscarried. Accept it again to go on.",
        (Some(Pause::Remediation), None) => "Accepted. The agent is paused until it has heard the remediation.",
        (Some(Pause::Failures), _) => "PAUSED by the reviewer's failures. Mend the reviewer, then resume.",
        (Some(Pause::Manual), _) => "PAUSED by a person. Resume to go on.",
        (None, Some(_)) => "Working. A warning's remediation waits to be accepted.",
        (None, None) if snapshot.enabled => "Working.",
        (None, None) => "Audit is off for this session.",
    }
}

pub fn progress(snapshot: &Snapshot) -> String {
    let Snapshot { harness, session, steps, audits, .. } = snapshot;
    let busy = match (&snapshot.running, snapshot.requested) {
        (Some(round), _) => format!("; audit {} is running", round.id),
        (None, Some(_)) => "; an audit is about to run".into(),
        (None, None) => String::new(),
    };
    line(&format!("Session {session} in {harness}: {}, {}{busy}.", count(*steps, "step"), count(*audits, "audit")))
}

pub fn remediation(Remediation { accepted, phase, by, error, .. }: &Remediation) -> String {
    let error = error.as_ref().map(|error| format!(" ({error})")).unwrap_or_default();
    line(&format!("Remediation of {}, accepted by {by}: {}{error}.", accepted.audit_id, phase.name()))
}

pub fn findings(Pending { audit_id, opinion, checkpoint, .. }: &Pending) -> String {
    let mut text = format!("Audit {audit_id}, {}: {}\n", opinion.verdict.name(), line(&opinion.summary));
    text.extend(opinion.findings.iter().map(finding));
    text.extend(
        checkpoint.iter().map(|checkpoint| format!("It can be rolled back to checkpoint {}.\n", line(checkpoint))),
    );
    text
}

fn finding(Finding { message, evidence, recommendation }: &Finding) -> String {
    let parts = [("  - ", message), ("    Evidence: ", evidence), ("    Do: ", recommendation)];
    parts.iter().filter(|(_, text)| !text.is_empty()).map(|(label, text)| format!("{label}{}\n", line(text))).collect()
}

pub fn summary(Record { round, opinion, failure, .. }: &Record) -> String {
    let verdict = if failure.is_some() { "failed" } else { opinion.verdict.name() };
    let (time, reason) = (round.started_at.strftime("%F %TZ"), round.reason.name());
    format!("{time}  {:<11} {reason:<11} {verdict:<8}  {}", round.id, line(&opinion.summary))
}

pub fn history(records: &[Record]) -> String {
    let entry =
        |record: &Record| summary(record) + "\n" + &String::from_iter(record.opinion.findings.iter().map(finding));
    if records.is_empty() { "No audit has ended yet.\n".into() } else { records.iter().map(entry).collect() }
}
