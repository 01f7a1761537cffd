//! Works out every way to read a parsed pattern: which words are options, their values, and operands.

use std::cell::Cell;

use gatec_gate::program::Programs;
use gatec_gate::rule::MAX_OPERAND_STEPS;

use super::form::{self, Form, Step, Test};
use super::options::{NamedOption, Reading, Table, TakesNext, is_option};
use super::parse::{Item, Kind};
use super::word::{Word, weight};
use super::{fault, too_heavy};
use crate::automata::PatternError;
use crate::limits::{MAX_FORMS, MAX_RUN_WEIGHT};

pub(super) fn forms(items: &[Item], programs: &Programs) -> Result<Vec<Form>, PatternError> {
    let reader = Reader { programs, needs_table: may_hold_options(items), copied: Cell::new(0) };
    let whole = items.first().zip(items.last()).map_or(0..0, |(first, last)| first.range.start..last.range.end);
    let mut forms = Vec::new();
    for Draft { mut form, .. } in reader.sequence(vec![Draft::default()], items)? {
        form.operands.pop_if(|step| *step == Step::Skip);
        if form.program.is_empty() {
            return Err(fault(whole, "the pattern names no program", "start with one, or with `*` for any"));
        }
        if form.operands.len() > MAX_OPERAND_STEPS {
            return Err(fault(whole, format!("the pattern has more than {MAX_OPERAND_STEPS} operands"), "shorten it"));
        }
        forms.push(form);
    }
    Ok(form::join(forms))
}

fn may_hold_options(items: &[Item]) -> bool {
    items.iter().any(|item| match &item.kind {
        Kind::Skip => false,
        Kind::Word(word) => word.iter().any(|spelling| is_option(spelling) || spelling.ends_with("tar")),
        Kind::Choice(alternatives) => alternatives.iter().any(|items| may_hold_options(items)),
        Kind::Not(item) => may_hold_options(std::slice::from_ref(item)),
    })
}

/// A form, as far as the pattern has been read.
#[derive(Clone, Default)]
struct Draft<'a> {
    form: Form,
    table: Table<'a>,
    takes_next: TakesNext,
    past_double_dash: bool,
}

struct Reader<'a> {
    programs: &'a Programs,
    needs_table: bool,
    /// The bytes that may have been copied so far.
    copied: Cell<usize>,
}

type Drafts<'a> = Result<Vec<Draft<'a>>, PatternError>;

fn within_limit<'a>(drafts: Vec<Draft<'a>>, item: &Item) -> Drafts<'a> {
    if drafts.len() <= MAX_FORMS {
        return Ok(drafts);
    }
    Err(fault(
        item.range.clone(),
        format!("by here the pattern can be read in more than {MAX_FORMS} ways"),
        "split it, join each option to its value with `=`, or list the program's options under `programs`",
    ))
}

impl<'a> Reader<'a> {
    fn sequence(&self, drafts: Vec<Draft<'a>>, items: &[Item]) -> Drafts<'a> {
        items.iter().try_fold(drafts, |drafts, item| {
            drafts.into_iter().try_fold(Vec::new(), |mut next, draft| {
                next.extend(self.item(draft, item)?);
                within_limit(next, item)
            })
        })
    }

    fn item(&self, mut draft: Draft<'a>, item: &Item) -> Drafts<'a> {
        self.allow_copies(&draft, item)?;
        match &item.kind {
            Kind::Choice(alternatives) => alternatives.iter().try_fold(Vec::new(), |mut next, items| {
                next.extend(self.sequence(vec![draft.clone()], items)?);
                within_limit(next, item)
            }),
            _ if draft.form.program.is_empty() => self.program(item),
            Kind::Word(word) if draft.is_at_first_word() && word.iter().any(|it| draft.table.takes_many_values(it)) => {
                let message = "more than one of these letters is an option that takes a value";
                Err(fault(item.range.clone(), message, "write each option with a dash, and its value after it"))
            }
            Kind::Word(word) => Ok(self.word(draft, word)),
            Kind::Skip => {
                draft.form.operands.pop_if(|step| *step == Step::Skip);
                draft.form.operands.push(Step::Skip);
                Ok(vec![Draft { takes_next: TakesNext::No, ..draft }])
            }
            Kind::Not(negated) => self.absent(draft, negated),
        }
    }

    /// Each alternative of `item` may copy the draft, so the cost is counted before it is paid.
    fn allow_copies(&self, draft: &Draft, item: &Item) -> Result<(), PatternError> {
        let (copies, added) = match &item.kind {
            Kind::Word(word) => (word.len(), weight(word)),
            Kind::Choice(alternatives) => (alternatives.len(), 0),
            Kind::Skip | Kind::Not(_) => (1, 0),
        };
        self.copied.update(|copied| copied + draft.form.weight() * copies + added);
        match self.copied.get() > 16 * MAX_RUN_WEIGHT {
            true => Err(fault(item.range.clone(), too_heavy(), "split it, or use `*` in place of a choice")),
            false => Ok(()),
        }
    }

    fn program(&self, item: &Item) -> Drafts<'a> {
        let refuse = |message, hint| Err(fault(item.range.clone(), message, hint));
        let not_a_program = || refuse("a pattern starts with a program", "put its name first, or `*` for any");
        let Kind::Word(word) = &item.kind else { return not_a_program() };
        let (mut drafts, mut unlisted) = (Vec::new(), Draft::default());
        for spelling in word {
            if spelling.contains('=') {
                return refuse(
                    "a pattern starts with a program, not with a variable",
                    "test a variable with `when`, as in `when: {env.HUSKY: 0}`",
                );
            }
            let name = spelling.rsplit('/').next().unwrap_or_default();
            if name.is_empty() || is_option(name) {
                return not_a_program();
            }
            match self.needs_table.then(|| self.programs.find(name)).flatten() {
                Some(command) => drafts.push(Draft {
                    form: Form { program: vec![name.into()], ..Form::default() },
                    table: Table { commands: vec![command], operands: 0 },
                    ..Draft::default()
                }),
                None => unlisted.form.program.push(name.into()),
            }
        }
        drafts.extend(Some(unlisted).filter(|draft| !draft.form.program.is_empty()));
        Ok(drafts)
    }

    fn word(&self, mut draft: Draft<'a>, word: &Word) -> Vec<Draft<'a>> {
        let takes_next = std::mem::take(&mut draft.takes_next);
        let (mut options, mut plain) = (Vec::new(), Vec::new());
        for spelling in word {
            let cluster = || draft.table.bare_cluster(spelling).filter(|_| draft.form.options.is_empty());
            match is_option(spelling).then(|| spelling.clone()).or_else(cluster) {
                Some(option) if !draft.past_double_dash => {
                    options.push(option);
                    // After `...`, or with a letter that the table lacks, it may as well be a file's name.
                    let is_only_options = draft.is_at_first_word() && draft.table.lists_each(spelling);
                    plain.extend((!is_option(spelling) && !is_only_options).then(|| spelling.clone()));
                }
                _ => plain.push(spelling.clone()),
            }
        }
        let mut drafts = draft.with_options(&options);
        if !plain.is_empty() && takes_next != TakesNext::No {
            let mut valued = draft.clone();
            for option in valued.form.options.last_mut().into_iter().flat_map(|test| &mut test.any_of) {
                option.value = Some(plain.clone());
            }
            drafts.push(valued);
        }
        if takes_next != TakesNext::Yes {
            drafts.extend(draft.with_operand(plain));
        }
        drafts
    }

    /// No reading of `item` may hold, and a reading fails when any one of its parts does.
    fn absent(&self, draft: Draft<'a>, item: &Item) -> Drafts<'a> {
        let form = Form { program: draft.form.program.clone(), ..Form::default() };
        let blank = Draft { form, takes_next: TakesNext::No, ..draft.clone() };
        let readings = self.item(blank, item)?;
        // In `!--namespace dev`, the value belongs to the option that must be absent.
        let takes_next = match &readings[..] {
            [only] if only.takes_next == TakesNext::Yes && only.form.options.len() == 1 => TakesNext::Yes,
            _ => TakesNext::No,
        };
        readings.iter().try_fold(vec![Draft { takes_next, ..draft }], |drafts, Draft { form: present, .. }| {
            let operand = match &present.operands[..] {
                [] if !present.options.is_empty() => None,
                [Step::Word(word)] => Some(word),
                _ => return Err(cannot_negate(item)),
            };
            if !present.absent_operands.is_empty() || present.options.iter().any(|test| test.absent) {
                return Err(cannot_negate(item));
            }
            let mut next = Vec::new();
            for draft in drafts {
                self.allow_copies(&draft, item)?;
                let changed = |change: &dyn Fn(&mut Form)| {
                    let mut draft = draft.clone();
                    change(&mut draft.form);
                    draft
                };
                next.extend(operand.map(|word| changed(&|form| form.absent_operands.extend_from_slice(word))));
                let absent = |test: &Test| Test { absent: true, ..test.clone() };
                next.extend(present.options.iter().map(|test| changed(&|form| form.options.push(absent(test)))));
            }
            within_limit(next, item)
        })
    }
}

fn cannot_negate(item: &Item) -> PatternError {
    fault(
        item.range.clone(),
        "after `!`, each alternative must be options or one operand",
        "describe the commands to leave alone under `unless`, with `run`",
    )
}

impl<'a> Draft<'a> {
    fn is_at_first_word(&self) -> bool {
        self.form.options.is_empty() && self.form.operands.is_empty()
    }

    /// One of `spellings` must be present.
    fn with_options(&self, spellings: &[String]) -> Vec<Draft<'a>> {
        let extended = |tests: Vec<Vec<NamedOption>>, takes_next| {
            let mut draft = Draft { takes_next, ..self.clone() };
            draft.form.options.extend(tests.into_iter().map(|any_of| Test { any_of, absent: false }));
            draft
        };
        let mut drafts = Vec::new();
        let mut singles =
            [TakesNext::No, TakesNext::Perhaps, TakesNext::Yes].map(|takes_next| (takes_next, Vec::new()));
        for spelling in spellings {
            if spelling == "--" {
                let double_dash = vec![vec![NamedOption { name: spelling.clone(), value: None }]];
                drafts.push(Draft { past_double_dash: true, ..extended(double_dash, TakesNext::No) });
                continue;
            }
            for Reading { options, takes_next } in self.table.readings(spelling) {
                match singles.iter_mut().find(|(kind, _)| *kind == takes_next && options.len() == 1) {
                    Some((_, any_of)) => any_of.extend(options),
                    None => drafts.push(extended(options.into_iter().map(|option| vec![option]).collect(), takes_next)),
                }
            }
        }
        let choices = singles.into_iter().filter(|(_, any_of)| !any_of.is_empty());
        drafts.extend(choices.map(|(takes_next, any_of)| extended(vec![any_of], takes_next)));
        drafts
    }

    /// The next operand must be one of `spellings`. Each subcommand among them has its own options, so its own draft.
    fn with_operand(&self, spellings: Word) -> Vec<Draft<'a>> {
        let extended = |word| {
            let mut draft = self.clone();
            draft.form.operands.push(Step::Word(word));
            draft.table.operands += 1;
            draft
        };
        let (mut drafts, mut others) = (Vec::new(), Vec::new());
        for spelling in spellings {
            let Some(subcommand) = self.table.subcommand(&spelling) else {
                others.push(spelling);
                continue;
            };
            let mut draft = extended(vec![spelling]);
            draft.table.commands.push(subcommand);
            draft.table.operands = 0;
            drafts.push(draft);
        }
        drafts.extend((!others.is_empty()).then(|| extended(others)));
        drafts
    }
}
