//! Chooses the options of an argument list. Each is read by the gate's own parser, so spellings and `implies` count.

use bumpalo::Bump;
use gatec_gate::effect::Arg;
use gatec_gate::program::{Arguments, OptionSpec};

use super::form::{Form, OptionTest, Word};
use super::invocation::{Argv, sorts_of};
use super::shapes;
use super::spelling::Spelling;
use super::text::{Budget, OutOfBudget, Search};

/// A form whose operands match, so that its options decide.
#[derive(Clone, Copy)]
pub(super) struct Demand<'q, 'a> {
    pub form: &'q Form<'a>,
    /// The position of the spelling in which they do.
    pub spelling: usize,
    pub matches: bool,
    /// Whatever it needs to be present may be.
    pub supplied: bool,
}

/// One option as it is written.
struct Choice {
    words: Vec<String>,
    global: bool,
    /// For each test, whether this is one of its options.
    meets: Vec<bool>,
}

/// A test, and the position of its demand.
type Tested<'q, 'a> = (usize, &'q OptionTest<'a>);

pub(super) fn solve(mut argv: Argv, spelled: &[Spelling], demands: &[Demand], budget: &Budget) -> Search<Argv> {
    let tests = demands.iter().enumerate().flat_map(|(at, demand)| {
        demand.form.options.iter().filter(|test| test.absent || !demand.supplied).map(move |test| (at, test))
    });
    let tests = Vec::from_iter(tests);
    if (0..demands.len()).any(|at| !demands[at].matches && !tests.iter().any(|(of, _)| *of == at)) {
        return Ok(None);
    }
    let choices = if tests.is_empty() { Vec::new() } else { choices(spelled, demands, &tests, budget)? };
    let mut chosen = Vec::new();
    if !extend(&mut chosen, &choices, demands, &tests, budget)? {
        return Ok(None);
    }
    chosen.sort_by_key(|choice| choice.words == ["--"]);
    for choice in chosen {
        if choice.global { &mut argv.global } else { &mut argv.options }.extend_from_slice(&choice.words);
    }
    Ok(Some(argv))
}

/// Adds options until every demand is met. Nothing is ever gained by adding one that no unmet demand asks for.
fn extend<'c>(
    chosen: &mut Vec<&'c Choice>,
    choices: &'c [Choice],
    demands: &[Demand],
    tests: &[Tested],
    budget: &Budget,
) -> Result<bool, OutOfBudget> {
    budget.spend(1)?;
    let passes =
        Vec::from_iter((0..tests.len()).map(|at| chosen.iter().any(|choice| choice.meets[at]) != tests[at].1.absent));
    let of = |demand: usize| (0..tests.len()).filter(move |at| tests[*at].0 == demand);
    // For each unmet demand, the tests of which one must find an option.
    let remedies = demands.iter().enumerate().filter_map(|(at, demand)| {
        let failed = of(at).filter(|test| !passes[*test]).max_by_key(|test| tests[*test].1.absent);
        match (demand.matches, failed) {
            (true, Some(failed)) => Some(Vec::from_iter((!tests[failed].1.absent).then_some(failed))),
            (false, None) => Some(of(at).filter(|test| tests[*test].1.absent).collect()),
            _ => None,
        }
    });
    let Some(remedy) = remedies.min_by_key(Vec::len) else { return Ok(true) };
    for choice in choices.iter().filter(|choice| remedy.iter().any(|test| choice.meets[*test])) {
        chosen.push(choice);
        if extend(chosen, choices, demands, tests, budget)? {
            return Ok(true);
        }
        chosen.pop();
    }
    Ok(false)
}

/// One option for each combination of the tests that an option can meet.
fn choices<'a>(
    spelled: &[Spelling<'a>],
    demands: &[Demand],
    tests: &[Tested],
    budget: &Budget,
) -> Result<Vec<Choice>, OutOfBudget> {
    let arena = Bump::new();
    let parse_as = |Spelling { program, head, lead, .. }: &Spelling<'a>, words: &[String], global: bool| {
        let (head, tail) = head[1..].split_at(if global { lead - 1 } else { head.len() - 1 });
        let all = Vec::from_iter(head.iter().chain(words).chain(tail).map(|word| Arg::new(arena.alloc_str(word))));
        Arguments::parse(&arena, *program, arena.alloc_slice_copy(&all))
    };
    let Spelling { program, head, .. } = &spelled[0];
    let parse = |words: &[String], global| parse_as(&spelled[0], words, global);
    let bare = parse(&[], false);
    let patterns = || tests.iter().flat_map(|(_, test)| &test.any_of);
    let mut names = sorts_of(patterns().map(|(name, _)| name), &shapes::OPTION, budget)?;
    let listed = bare.commands.iter().flat_map(|command| command.options());
    let is_meant = |option: &&OptionSpec| patterns().any(|(name, _)| option.spellings().any(|own| name.matches(own)));
    names.extend(listed.filter(is_meant).flat_map(OptionSpec::spellings).map(str::to_owned));
    let values = sorts_of(patterns().filter_map(|(_, value)| value.as_ref()), &shapes::ANYTHING, budget)?;
    let is_valued = |name: &str| {
        let spellings = Vec::from_iter(
            parse(&[name.to_owned()], true)
                .options
                .iter()
                .chain(parse(&[name.to_owned()], false).options)
                .flat_map(|option| option.spellings()),
        );
        patterns()
            .any(|(own, value): &(Word, _)| value.is_some() && spellings.iter().any(|spelling| own.matches(spelling)))
    };

    let mut choices: Vec<Choice> = Vec::new();
    for name in &names {
        let values = if is_valued(name) { &values[..] } else { &[] };
        let is_listed_here =
            parse(std::slice::from_ref(name), false).options.first().is_some_and(|given| given.spec.is_some());
        let prefers_global = !is_listed_here && program.is_some_and(|program| program.option(name).is_some());
        for global in [prefers_global, !prefers_global].into_iter().filter(|global| !global || head.len() > 1) {
            let apart = |value: &str| vec![name.clone(), value.to_owned()];
            let takes_next = parse(&apart("x"), global).operands.len() == bare.operands.len();
            let with_value = |value: &String| match name.starts_with("--") || !takes_next {
                true => vec![format!("{name}={value}")],
                false => apart(value),
            };
            let alone = if takes_next { apart("x") } else { vec![name.clone()] };
            // The gate takes these for given where that stops a call, and for absent where it would excuse one.
            let negated = name.strip_prefix("--").map(|rest| [alone.clone(), vec![format!("--no-{rest}")]].concat());
            let off = [vec![format!("{name}=0")], vec![format!("{name}=false")]].into_iter().chain(negated);
            for words in [alone].into_iter().chain(values.iter().map(with_value)).chain(off) {
                budget.spend(1)?;
                let parsed = Vec::from_iter(spelled.iter().map(|spelling| parse_as(spelling, &words, global)));
                let finds = |(at, test): &Tested| demands[*at].form.finds(test, &parsed[demands[*at].spelling]);
                let meets = Vec::from_iter(tests.iter().map(finds));
                if parsed[0].commands.len() == bare.commands.len() && !choices.iter().any(|other| other.meets == meets)
                {
                    choices.push(Choice { words, global, meets });
                }
            }
        }
    }
    Ok(choices)
}
