//! Compiles again what has changed since an earlier compile, to the bytes and diagnostics of a compile from nothing.
//!
//! Commitments whose text is remembered are left out of the parse. The others take the usual stages, and are linked
//! with the remembered rules. On any error or doubt the whole policy is compiled, so only that path reports errors.

mod memory;
mod notes;
mod outline;
mod split;

use std::io::{self, Write};
use std::path::PathBuf;

use gatec_gate::bundle::{Bundle, SharedBytes};
use gatec_gate::rule::{AutomatonId, RuleId};

use self::memory::{Memory, Mention, Unit};
use self::outline::Outline;
use crate::bundle::link::{Pair, Pick, Plan, UNUSED};
use crate::bundle::object::Object;
use crate::bundle::rows::Rows;
use crate::compile::Draft;
use crate::diagnostic::Diagnostics;
use crate::limits::MAX_POLICY_RUN_WEIGHT;
use crate::lint::{self, Notes, Subject};
use crate::load::Loader;
use crate::lower::Lowered;
use crate::source::{Sources, Span};
use crate::yaml::Usage;

/// A policy that compiled.
pub struct Build<'a> {
    pub bytes: SharedBytes,
    pub warnings: Diagnostics,
    /// The files that were read.
    pub inputs: Vec<PathBuf>,
    sources: Sources,
    outline: Outline,
    totals: Vec<usize>,
    new: Unit<'static>,
    /// What gave the other rules, if it is partial.
    old: Option<Memory<'a>>,
    plan: Plan,
    notes: Notes,
}

/// As [`compile_files`](crate::compile_files), with the help of what [`Build::remember`] wrote.
///
/// `memory` is ignored if it is damaged, or if another `program` wrote it: that must name this very build. But it is
/// believed, so it must come from where only the user can write. The files may be read twice.
pub fn recompile<'a>(paths: &[PathBuf], memory: &'a [u8], program: &[u8]) -> Result<Build<'a>, Diagnostics> {
    let Some(memory) = Memory::read(memory, program) else { return whole(paths, &Object::default()) };
    match partial(paths, &memory) {
        Some(build) => Ok(Build { old: Some(memory), ..build }),
        None => whole(paths, &memory.unit.object),
    }
}

fn whole(paths: &[PathBuf], earlier: &Object) -> Result<Build<'static>, Diagnostics> {
    let mut outline = Outline::default();
    let loaded =
        Loader::with_parser(&mut |text, source, usage, report| outline.parse_whole(text, source, usage, report))
            .load_files(paths);
    let is_outlined = outline.finish(&loaded).is_some();
    let Usage { values, bytes: text_len, .. } = loaded.usage;
    let mut draft = Draft::new(loaded);
    let built = draft.build_whole(earlier, true);
    let warned = draft.report.spans();
    let Draft { sources, report, inputs, lowered } = draft;
    let Some((object, bytes)) = built.filter(|_| report.errors() == 0) else { return Err(report.finish(&sources)) };
    assert!(is_outlined, "in a policy with no error, each item is a commitment");

    // Warnings are not remembered: an item that has one is read again.
    match warned {
        Some(spans) => spans.into_iter().for_each(|span| outline.pin(span, sources.source_of(span).text())),
        None => outline.for_each_new(|item| item.is_pinned = true),
    }
    let (plan, warnings) = (Plan::whole(&object), report.finish(&sources));
    let new = unit(object, &lowered, &mut outline);
    let totals = vec![values, text_len, lowered.run_weight];
    Ok(Build { bytes, warnings, inputs, sources, outline, totals, new, old: None, plan, notes: Notes::default() })
}

fn partial(paths: &[PathBuf], memory: &Memory) -> Option<Build<'static>> {
    let (mut outline, mut is_certain) = (Outline::default(), true);
    let loaded = Loader::with_parser(&mut |text, source, usage, _| {
        let document = is_certain.then(|| outline.parse_changes(memory, text, source, usage))?;
        is_certain = document.is_some();
        document
    })
    .load_files(paths);
    if !is_certain || outline.finish(&loaded).is_none() || outline.relations != *memory.relations {
        return None;
    }
    let Usage { values, bytes: text_len, .. } = loaded.usage;
    let mut draft = Draft::new(loaded);
    // What has gone is still counted, which errs on the safe side.
    let totals = vec![values, text_len, draft.lowered.run_weight];
    let limits = [crate::limits::MAX_VALUES, crate::limits::MAX_POLICY_BYTES, MAX_POLICY_RUN_WEIGHT];
    if draft.report.errors() > 0 || (0..limits.len()).any(|at| totals[at] + memory.totals[at] > limits[at]) {
        return None;
    }
    let old = &memory.unit;
    let object = Object::new(&draft.lowered.policy, old.object.known_automata(), &old.object.letters).ok()?;
    if !object.fits_with(&old.object) {
        return None;
    }
    let new = unit(object, &draft.lowered, &mut outline);
    let units = Pair { new: &new, old };
    let plan = plan(units, by_id(units, &outline)?);
    let bytes = plan.link(units.map(|unit| &unit.object));
    draft.try_examples(&bytes);
    let Draft { sources, report, inputs, .. } = draft;
    let warnings = (report.errors() == 0).then(|| report.finish(&sources))?;
    Some(Build { bytes, warnings, inputs, sources, outline, totals, new, old: None, plan, notes: Notes::default() })
}

/// Also gives each item that was parsed its rule.
fn unit(object: Object<'static>, lowered: &Lowered, outline: &mut Outline) -> Unit<'static> {
    let (mut commitments, mut by_rule) = (lowered.commitments.iter(), Vec::new());
    outline.for_each_new(|item| {
        let Some(commitment) = commitments.next() else { return };
        item.rule = Pick::New(commitment.rule.0);
        by_rule.push((commitment, item.start));
    });
    by_rule.sort_unstable_by_key(|(commitment, _)| commitment.rule);
    let mut mentions = Rows::default();
    for (commitment, origin) in by_rule {
        let mention = |&(AutomatonId(automaton), span): &(AutomatonId, Span)| {
            let [start, end] = [span.range().start, span.range().end].map(|at| (at as u32).wrapping_sub(origin));
            Mention { automaton, start, end }
        };
        let id = (AutomatonId(UNUSED), commitment.span);
        mentions.push([&id].into_iter().chain(&lowered.uses[commitment.uses.clone()]).map(mention));
    }
    Unit { object, mentions }
}

/// The rules of the items, unless two have one id.
fn by_id(units: Pair<&Unit>, outline: &Outline) -> Option<Vec<Pick>> {
    let id = |rule: Pick| units.of(rule).object.ids.get(rule.at());
    let mut is_kept = vec![false; units.old.object.ids.len()];
    for (_, item) in outline.items() {
        if matches!(item.rule, Pick::Old(at) if std::mem::replace(&mut is_kept[at as usize], true)) {
            return None;
        }
    }
    let kept = Vec::from_iter((0..).zip(is_kept).filter(|(_, is_kept)| *is_kept).map(|(at, _)| Pick::Old(at)));
    let (mut rules, mut rest) = (Vec::with_capacity(kept.len() + units.new.object.ids.len()), &kept[..]);
    for new in (0..units.new.object.ids.len() as u32).map(Pick::New) {
        let before;
        (before, rest) = rest.split_at(rest.binary_search_by_key(&id(new), |old| id(*old)).err()?);
        rules.extend(before.iter().chain([&new]));
    }
    rules.extend(rest);
    Some(rules)
}

fn plan(units: Pair<&Unit>, rules: Vec<Pick>) -> Plan {
    let named_by = |rule: Pick| units.of(rule).mentions.get(rule.at())[1..].iter().map(|mention| mention.automaton);
    Plan::new(units.map(|unit| &unit.object), rules, named_by)
}

impl Build<'_> {
    pub fn commitments(&self) -> usize {
        self.plan.rules.len()
    }

    /// Whether it was made of remembered rules and those that were read again. It then has nothing to remember.
    pub fn is_partial(&self) -> bool {
        self.old.is_some()
    }

    /// As [`lint`](crate::lint()).
    pub fn lint(&mut self) -> Diagnostics {
        let Build { bytes, sources, outline, new, old, plan, notes, .. } = self;
        if let Some(recalled) = old.as_ref().and_then(|memory| notes::recall(memory, new, plan)) {
            *notes = recalled;
        }
        let units = Pair { new: &*new, old: old.as_ref().map_or(&*new, |memory| &memory.unit) };
        let mut numbers = units.map(|unit| vec![RuleId(UNUSED); unit.mentions.len()]);
        (0..).zip(&plan.rules).for_each(|(number, rule)| numbers[*rule] = RuleId(number));
        let own = Vec::from_iter(outline.items().filter(|(file, _)| !file.is_pack).map(|(_, item)| numbers[item.rule]));
        let place = |rule: RuleId, automaton: Option<AutomatonId>| {
            let rule = plan.rules[rule.0 as usize];
            let (file, item) = outline.items().find(|(_, item)| item.rule == rule)?;
            let (id, patterns) = units.of(rule).mentions.get(rule.at()).split_first()?;
            let is_it = |it: &&Mention| Some(AutomatonId(plan.numbers.of(rule)[it.automaton as usize])) == automaton;
            let Mention { start, end, .. } = patterns.iter().find(is_it).unwrap_or(id);
            let [start, end] = [start, end].map(|at| at.wrapping_add(item.start) as usize);
            Some(Span::new(file.source, start..end))
        };
        let open = || Bundle::from_shared(bytes.clone());
        lint::run(&Subject { open: &open, sources, own: &own, place: &place }, notes)
    }

    /// Writes what helps [`recompile`], with what the lints have noted if they were run.
    pub fn remember(self, program: &[u8], out: &mut dyn Write) -> io::Result<()> {
        if self.is_partial() {
            return Err(io::Error::other("a partial compile has nothing to remember"));
        }
        let files = &self.outline.files;
        let mut memory = Memory {
            texts: Rows::of(&Vec::from_iter(files.iter().map(|file| self.sources.get(file.source).text()))),
            lists: files.iter().map(|file| [file.list.start as u32, file.list.end as u32]).collect(),
            items: self.outline.known_items(),
            relations: self.outline.relations.into(),
            totals: self.totals.into(),
            unit: self.new,
            ..Memory::default()
        };
        notes::store(self.notes, &mut memory)?;
        memory.write(program, out)
    }
}
