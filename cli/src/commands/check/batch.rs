//! `gatec check --batch`

use std::io::{self, BufReader, BufWriter, Write};
use std::panic::{self, AssertUnwindSafe};

use gatec_agent::hook::{MAX_PAYLOAD, read_line};
use gatec_agent::printable::json_line;
use gatec_agent::replay::call_to_check;
use gatec_gate::Arena;
use gatec_gate::action::Action;
use gatec_gate::input::decoded;
use gatec_gate::tool::Call;
use gatec_gate::verdict::Facts;

use super::Checker;
use super::report::Report;
use crate::exit::{Exit, Outcome};

const BUFFER_BYTES: usize = 64 << 10;

pub(super) fn run(checker: &Checker) -> Outcome {
    let mut input = BufReader::with_capacity(BUFFER_BYTES, decoded(io::stdin().lock()));
    let mut out = BufWriter::with_capacity(BUFFER_BYTES, io::stdout().lock());
    let (mut arena, mut line) = (Arena::default(), Vec::new());
    for number in 1u64.. {
        // Whoever sends a line at a time is waiting for its verdict.
        if !input.buffer().contains(&b'\n') {
            out.flush()?;
            // The disk may change in the meantime, and an arena remembers its links.
            arena = Arena::default();
        }
        if !read_line(&mut input, &mut line)? {
            break;
        }
        // Files that were joined may each bring a byte order mark.
        let text = line.strip_prefix("\u{FEFF}".as_bytes()).unwrap_or(&line);
        if text.trim_ascii().is_empty() {
            continue;
        }
        arena.reset();
        let checked = parse(text, &checker.cwd).and_then(|(action, facts, task)| {
            super::check_facts(facts.keys(), &checker.layers)?;
            let check =
                || checker.check(&arena, &action, facts, task.as_deref(), |report| json_line(&mut out, &report));
            let checked = panic::catch_unwind(AssertUnwindSafe(check)).map_err(|_| "gatec hit a fault of its own")?;
            checked.map_err(|error| error.to_string())
        });
        checked.unwrap_or_else(|cause| {
            json_line(&mut out, &Report::failed(checker, &format!("line {number}: {cause}")))
        })?;
    }
    out.flush()?;
    Ok(Exit::Success)
}

fn parse(line: &[u8], cwd: &str) -> Result<(Action, Facts, Option<String>), String> {
    if line.len() > MAX_PAYLOAD {
        return Err(format!("it is longer than {} MiB", MAX_PAYLOAD >> 20));
    }
    if !line.trim_ascii_start().starts_with(b"{") {
        return Err(r#"it is not a JSON object, such as {"tool": "bash", "command": "ls"}"#.into());
    }
    let mut call: Call = serde_json::from_slice(line.trim_ascii_end()).map_err(|error| {
        format!("it is not a valid call: {}", error.to_string().replace(" at line 1 column", " at column"))
    })?;
    let task = call.task.take();
    call_to_check(call, cwd).map(|(action, facts)| (action, facts, task))
}
