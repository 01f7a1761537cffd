//! Changes to `programs`. They alter what the gate sees in a call, which no proof about rules covers, so a change is
//! unproven unless a witness shows its direction or it can only add effects.

use gatec_gate::program::{Program, Programs};
use gatec_gate::rule::Matcher;
use gatec_gate::tool::Call;

use super::proof::{Form, Word};
use super::side::{Entry, Side};
use super::witness::{Trial, Witness, quote, sketch};
use super::{Change, Direction, Error, Policy};

const MAX_CALLS: usize = 4_000;
const MAX_RULES: usize = 200;

pub(super) fn changes(sides: [&Side; 2], policies: [&Policy; 2]) -> Result<Vec<Change>, Error> {
    let [old, new] = policies.map(|policy| &policy.own_programs);
    let names = old.keys().chain(new.keys().filter(|name| !old.contains_key(*name)));
    let mut changes = Vec::new();
    for name in names.filter(|name| old.get(*name) != new.get(*name)) {
        let entries = [old.get(name), new.get(name)];
        let calls = calls(name, entries.iter().flatten().copied(), sides);
        let (key, is_removed) = (format!("programs.{name}"), entries[1].is_none());
        let edit = if is_removed {
            "removed"
        } else if entries[0].is_none() {
            "added"
        } else {
            "changed"
        };
        let reason = format!("the entry `{name}` of `programs` was {edit}");
        let mut found = Vec::new();
        for (direction, strict, lax) in [(Direction::Weaker, 0, 1), (Direction::Stricter, 1, 0)] {
            let witness = first_witness(&Trial { strict: sides[strict], lax: sides[lax], rewordings: &[] }, &calls)?;
            found.extend(
                witness
                    .map(|witness| Change { reason: Some(reason.clone()), ..Change::witnessed(direction, *witness) }),
            );
        }
        let is_weaker = found.iter().any(|change| change.direction == Direction::Weaker);
        let is_safe = entries[0].is_none() && entries[1].is_some_and(|entry| only_adds(name, entry, sides[1]));
        if is_removed && !is_weaker {
            found.push(Change::stated(Direction::Weaker, &key, format!("{reason}, so its effects are no longer seen")));
        } else if found.is_empty() && is_safe {
            found.push(Change::stated(Direction::Stricter, &key, format!("{reason}, so its effects are now seen")));
        } else if !is_weaker && !is_safe {
            found.push(Change::stated(
                Direction::Unproven,
                &key,
                format!("{reason}, which may change how its calls are read"),
            ));
        }
        changes.append(&mut found);
    }
    Ok(changes)
}

fn first_witness(trial: &Trial, calls: &[Call]) -> Result<Option<Box<Witness>>, Error> {
    for call in calls {
        if let Ok(witness) = trial.run(call, None)? {
            return Ok(Some(witness));
        }
    }
    Ok(None)
}

fn names<'p>(name: &'p str, entry: &'p Program) -> impl Iterator<Item = &'p str> {
    [name].into_iter().chain(entry.aliases.iter().chain(&entry.also).map(String::as_str))
}

/// Whether describing a program leaves every finding that its calls had.
fn only_adds(name: &str, entry: &Program, side: &Side) -> bool {
    fn changes_reading(entry: &Program) -> bool {
        entry.prints.is_some()
            || entry.same_as.is_some()
            || entry.cases.iter().any(|case| case.prints.is_some())
            || entry.subcommands.values().any(changes_reading)
    }
    fn depends_on_reading(matcher: &Matcher, owner: &Entry, name: &str) -> bool {
        let has_exceptions = !(owner.rule.unless.is_empty() && owner.rule.when.is_empty());
        let reads_arguments = |form| {
            Form::new(form, owner.policy, false).map_or(true, |form| {
                let is_bare = form.operands.is_empty() && form.options.is_empty() && form.absent_operands.is_empty();
                form.program.matches(name) && (has_exceptions || !is_bare || matches!(form.program, Word::OneOf(_)))
            })
        };
        let meets_any_run = !(matcher.commands.is_empty()
            && matcher.content.is_empty()
            && matcher.via.is_empty()
            && matcher.args.is_empty())
            || matcher.secrets
            || !matcher.has_evidence();
        let is_about_runs = matcher.kinds.as_ref().is_none_or(|kinds| kinds.contains(&gatec_gate::action::Kind::Shell));
        (has_exceptions && meets_any_run && is_about_runs)
            || matcher.run.iter().flat_map(|pattern| &pattern.forms).any(reads_arguments)
            || matcher.all.iter().any(|member| depends_on_reading(member, owner, name))
    }
    !changes_reading(entry)
        && names(name, entry).all(|name| {
            Programs::builtin().find(name).is_none()
                && !side.entries.iter().any(|owner| depends_on_reading(&owner.rule.matcher, owner, name))
        })
}

/// Each way to give the program a value: the words before it, and those after.
fn frames(command: &str, entry: &Program, found: &mut Vec<String>) {
    let options = entry.options.keys().chain(entry.cases.iter().flat_map(|case| &case.with));
    let options = options.flat_map(|spellings| spellings.split(' ')).map(|option| format!("{} {{}}", quote(option)));
    let prefixes = entry.prefixes.keys().map(|prefix| format!("{}{{}}", quote(prefix)));
    let operands = ["{}", "x {}", "{} x", "x x {}"].map(str::to_owned);
    found.extend(operands.into_iter().chain(options).chain(prefixes).map(|frame| format!("{command} {frame}")));
    for (name, subcommand) in &entry.subcommands {
        names(name, subcommand).for_each(|name| frames(&format!("{command} {}", quote(name)), subcommand, found));
    }
}

/// Calls that hand the program what the rules look for.
fn calls<'p>(name: &str, entries: impl Iterator<Item = &'p Program>, sides: [&Side; 2]) -> Vec<Call> {
    let (mut all_frames, mut flags, mut programs) = (Vec::new(), Vec::new(), Vec::new());
    for entry in entries {
        names(name, entry).for_each(|name| frames(&quote(name), entry, &mut all_frames));
        programs.extend(names(name, entry).map(quote));
        let mut pending = vec![entry];
        while let Some(entry) = pending.pop() {
            let spellings = entry.flags.iter().chain(entry.options.keys()).chain(entry.implies.keys());
            flags.extend(
                spellings.flat_map(|spellings| spellings.split([' ', ','])).filter(|flag| !flag.is_empty()).map(quote),
            );
            pending.extend(entry.subcommands.values());
        }
    }
    let owners = sides.iter().flat_map(|side| side.entries.iter().take(MAX_RULES));
    let (mut own, mut others) = (Vec::new(), Vec::new());
    for sketch in owners.flat_map(|owner| sketch::of_rule(owner.rule, owner.policy)) {
        let call = |command| Call {
            tool: Some("Bash".into()),
            command: Some(command),
            facts: sketch.facts.clone(),
            ..Call::default()
        };
        let line = sketch.command.as_deref().unwrap_or_default();
        let (program, rest) = line.split_once(' ').unwrap_or((line, ""));
        if programs.iter().any(|own| own == program) {
            let operands = Vec::from_iter(rest.split(' ').filter(|word| !word.starts_with('-'))).join(" ");
            let orders = |flag| {
                [
                    format!("{operands} {flag}"),
                    format!("{flag} x {rest}"),
                    format!("{flag} {rest}"),
                    format!("{rest} {flag} x"),
                ]
            };
            let rests = Vec::from_iter([rest.to_owned()].into_iter().chain(flags.iter().flat_map(orders)));
            own.extend(
                programs
                    .iter()
                    .flat_map(|program| rests.iter().map(move |rest| call(format!("{program} {}", rest.trim())))),
            );
            continue;
        }
        let path = sketch.path.as_deref().map(|path| if path.starts_with('~') { path.to_owned() } else { quote(path) });
        let texts = sketch.url.iter().chain(&sketch.content).chain(&sketch.command).map(|text| quote(text));
        for value in path.into_iter().chain(sketch.command.clone()).chain(texts) {
            others.extend(all_frames.iter().map(|frame| call(frame.replace("{}", &value))));
        }
    }
    let mut seen = foldhash::HashSet::default();
    own.into_iter()
        .chain(others)
        .filter(|call| seen.insert((call.command.clone(), call.facts.clone())))
        .take(MAX_CALLS)
        .collect()
}
