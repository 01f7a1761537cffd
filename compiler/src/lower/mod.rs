//! From checked trees to the rules, settings and programs of a bundle.

mod facts;
mod globs;
mod matcher;
mod shared;
pub(crate) mod skills;

use std::collections::BTreeSet;
use std::ops::Range;

use gatec_gate::program::Programs;
use gatec_gate::rule::{AutomatonId, Rule, RuleId};

pub use self::facts::check_supplied_fact;
use self::matcher::Side;
use crate::automata::{PatternError, Patterns};
use crate::bundle::Policy;
use crate::diagnostic::words::quote;
use crate::diagnostic::{Problem, Report};
use crate::examples::Example;
use crate::load::Asker;
use crate::run::RunCompiler;
use crate::source::{Sources, Span};
use crate::yaml::Node;

/// What a commitment has in its file and not in a bundle.
#[derive(Clone, Debug)]
pub struct Commitment {
    pub id: String,
    /// Of its id.
    pub span: Span,
    pub examples: Vec<Example>,
    pub(crate) rule: RuleId,
    /// Its stretch of [`Lowered::uses`].
    pub(crate) uses: Range<usize>,
}

pub(crate) struct Lowered {
    /// Holds only the commitments that have no error.
    pub policy: Policy,
    /// The same commitments, in file order.
    pub commitments: Vec<Commitment>,
    /// Each pattern and where it is written, in the order in which they were added.
    pub uses: Vec<(AutomatonId, Span)>,
    /// What counts against [`MAX_POLICY_RUN_WEIGHT`](crate::limits::MAX_POLICY_RUN_WEIGHT).
    pub run_weight: usize,
    /// Whether `defaults` and `programs`, on which every verdict rests, have no error.
    pub has_sound_basis: bool,
}

struct Lowering<'a> {
    sources: &'a Sources,
    report: &'a mut Report,
    runs: RunCompiler,
    /// Facts that the policy's own `programs` set.
    own_facts: BTreeSet<String>,
    patterns: Patterns,
    uses: Vec<(AutomatonId, Span)>,
}

fn id_of(commitment: &Node) -> &str {
    commitment.get("id").map_or("", Node::text)
}

pub(crate) fn lower(documents: &[Node], askers: &[Vec<Asker>], sources: &Sources, report: &mut Report) -> Lowered {
    let errors = report.errors();
    let (settings, programs) = (shared::settings(documents, report), shared::programs(documents, report));
    shared::refuse_weakening(documents, askers, &settings, report);
    let mut basis = documents.iter().flat_map(|file| [file.get("defaults"), file.get("programs")]).flatten();
    let has_sound_basis = report.errors() == errors && !basis.any(|node| node.flawed);
    let mut lowering = Lowering {
        sources,
        report,
        own_facts: facts::set_by(&programs),
        runs: RunCompiler::new(Programs::new(programs.clone())),
        patterns: Patterns::default(),
        uses: Vec::new(),
    };

    // Automata are numbered as they are added, so going by id makes the bytes independent of the order in the files.
    let mut by_id = Vec::from_iter(documents.iter().flat_map(|file| file.list("commitments")).enumerate());
    by_id.sort_by_cached_key(|(_, node)| id_of(node));
    let (mut rules, mut commitments) = (Vec::with_capacity(by_id.len()), Vec::with_capacity(by_id.len()));
    for namesakes in by_id.chunk_by(|(_, a), (_, b)| id_of(a) == id_of(b)) {
        let first = namesakes[0].1;
        for &(position, node) in namesakes {
            let (errors, first_use) = (lowering.report.errors(), lowering.uses.len());
            lowering.check_id(node, first);
            let (rule, examples) = (lowering.rule(node), lowering.examples(node));
            if let Some(id) = node.get("id").filter(|_| lowering.report.errors() == errors && !node.flawed) {
                let (number, uses) = (RuleId(rules.len() as u32), first_use..lowering.uses.len());
                let commitment = Commitment { id: rule.id.clone(), span: id.span, examples, rule: number, uses };
                commitments.push((position, commitment));
                rules.push(rule);
            }
        }
    }
    commitments.sort_unstable_by_key(|(position, _)| *position);
    Lowered {
        policy: Policy { settings, rules, programs, patterns: lowering.patterns },
        commitments: commitments.into_iter().map(|(_, commitment)| commitment).collect(),
        uses: lowering.uses,
        run_weight: lowering.runs.weight,
        has_sound_basis,
    }
}

impl Lowering<'_> {
    /// `first` is the first commitment with this id.
    fn check_id(&mut self, commitment: &Node, first: &Node) {
        let (Some(id), Some(first_id)) = (commitment.get("id"), first.get("id")) else { return };
        let text = id.text();
        let is_allowed = |c: char| c.is_ascii_lowercase() || c.is_ascii_digit() || c == '-';
        if text.starts_with('-') || !text.chars().all(is_allowed) {
            let lower = text.to_lowercase();
            let words =
                Vec::from_iter(lower.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty()));
            let instead = if words.is_empty() { "no-force-push".into() } else { words.join("-") };
            let problem = Problem::error("invalid-id", id.span, format!("{} is not a valid id", quote(text)));
            self.report.add(problem.hint(format!("use lower-case letters, digits and `-`, as in {}", quote(&instead))));
        } else if !std::ptr::eq(commitment, first) {
            let problem =
                Problem::error("duplicate-id", id.span, format!("two commitments have the id {}", quote(text)));
            self.report.add(problem.related(first_id.span, "first here").hint("rename one of them"));
        }
    }

    fn rule(&mut self, node: &Node) -> Rule {
        let errors = self.report.errors();
        let mut rule = Rule {
            id: id_of(node).to_owned(),
            statement: self.prose(node, "statement").unwrap_or_default(),
            hint: self.prose(node, "hint"),
            owner: self.prose(node, "owner"),
            severity: node.get("severity").and_then(Node::read).unwrap_or_default(),
            mode: node.get("mode").and_then(Node::read).unwrap_or_default(),
            unresolved: node.get("unresolved").and_then(Node::read),
            prompt: None,
            when: self.when(node),
            matcher: node.get("match").map(|matcher| self.matcher(matcher, Side::Match)).unwrap_or_default(),
            unless: self.excuses(node),
        };
        if node.get("semantic").and_then(Node::read) == Some(true) {
            rule.prompt = Some(prompt(&rule));
        } else if matcher::says_nothing(&rule.matcher) && self.report.errors() == errors && !node.flawed {
            let span = node.get("id").map_or(node.span, |id| id.span);
            let message = format!("{} is unenforceable: it has neither scope nor evidence", quote(&rule.id));
            self.report.add(Problem::error("unenforceable", span, message).hint(
                "give it a `match`, such as `run`, `paths` or `kinds`; or set `semantic: true` to have a model judge it",
            ));
        }
        rule
    }

    fn prose(&mut self, commitment: &Node, key: &str) -> Option<String> {
        let node = commitment.get(key)?;
        let text = node.text().trim();
        if text.is_empty() {
            self.report.add(Problem::error("empty", node.span, format!("`{key}` is blank")).hint("fill it in"));
        }
        Some(text.to_owned())
    }

    fn examples(&mut self, commitment: &Node) -> Vec<Example> {
        let mut examples = Vec::new();
        for list in commitment.get("examples").map_or(&[][..], Node::entries) {
            for node in list.node.items() {
                for fact in node.get("facts").map_or(&[][..], Node::entries) {
                    self.check_supplied_fact(fact);
                }
                match Example::new(&list.key, node) {
                    Ok(example) => examples.push(example),
                    Err(_) if node.flawed => {}
                    Err(problem) => self.report.add(*problem),
                }
            }
        }
        examples
    }

    /// The patterns that were just added are written at `node`.
    fn note_uses(&mut self, node: &Node) {
        self.uses.extend(self.patterns.added.drain(..).map(|automaton| (automaton, node.span)));
    }

    /// `error` is about the text of `node`.
    fn refuse(&mut self, code: &'static str, node: &Node, error: PatternError) {
        let span = self.sources.narrow(node.span, node.text(), error.range);
        self.report.add(Problem::error(code, span, error.message).maybe_hint(error.hint));
    }
}

/// The commitment as data for the judge. With every `<` escaped, its text cannot close the fence.
fn prompt(rule: &Rule) -> String {
    let statement = rule.statement.replace('&', "&amp;").replace('<', "&lt;");
    format!("<commitment id=\"{}\">\n{statement}\n</commitment>", rule.id)
}
