//! `match`, `unless` and `all`.

use gatec_gate::action::Kind;
use gatec_gate::rule::{AutomatonId, Condition, Matcher, PathGlob, Pattern, RunPattern};

use super::{Lowering, globs};
use crate::automata::{Dialect, PatternError};
use crate::diagnostic::Problem;
use crate::diagnostic::words::quote;
use crate::yaml::{Entry, Node};

const SECRETS: &str = "gatec:secrets";

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Side {
    Match,
    Unless,
}

fn has_quoted_star(pattern: &str) -> bool {
    let (mut chars, mut open) = (pattern.chars(), None);
    while let Some(c) = chars.next() {
        match (c, open) {
            ('\\', _) => _ = chars.next(),
            ('*', Some(_)) => return true,
            ('\'' | '"', None) => open = Some(c),
            _ if open == Some(c) => open = None,
            _ => {}
        }
    }
    false
}

pub(super) fn says_nothing(matcher: &Matcher) -> bool {
    matcher.kinds.is_none() && matcher.tools.is_none() && !matcher.has_evidence()
}

impl Lowering<'_> {
    /// The matchers under `key`, none of which may be empty: that would hold for everything.
    pub(super) fn matchers(&mut self, parent: &Node, key: &str, side: Side) -> Vec<Matcher> {
        let lower = |node: &Node| {
            let errors = self.report.errors();
            let matcher = self.matcher(node, side);
            if says_nothing(&matcher)
                && node.list("skills").is_empty()
                && self.report.errors() == errors
                && !node.flawed
            {
                let problem = Problem::error("empty", node.span, format!("this part of `{key}` matches everything"));
                self.report.add(problem.hint("give it a key such as `run` or `paths`, or remove it"));
            }
            matcher
        };
        parent.list(key).iter().map(lower).collect()
    }

    pub(super) fn matcher(&mut self, node: &Node, side: Side) -> Matcher {
        node.entries().iter().for_each(|entry| self.check_list(entry));
        let (secrets, content): (Vec<_>, Vec<_>) = node.list("content").iter().partition(|item| item.text() == SECRETS);
        if side == Side::Match {
            self.check_kinds(node);
        }
        Matcher {
            kinds: node.get("kinds").and_then(Node::read),
            tools: node.get("tools").map(|tools| self.globs(tools.items())),
            run: node.list("run").iter().filter_map(|item| self.run(item)).collect(),
            commands: node.list("commands").iter().filter_map(|item| self.regex(item)).collect(),
            paths: node.list("paths").iter().flat_map(|item| self.paths(item, side)).collect(),
            hosts: node.list("hosts").iter().filter_map(|item| self.host(item)).collect(),
            args: node.get("args").map(|args| self.conditions(args)).unwrap_or_default(),
            content: content.into_iter().filter_map(|item| self.regex(item)).collect(),
            secrets: !secrets.is_empty(),
            all: self.members(node, side),
            via: self.globs(node.list("via")),
        }
    }

    /// Warns of a matcher whose only evidence is one that its kinds of effect do not have.
    fn check_kinds(&mut self, matcher: &Node) {
        let kinds: Vec<Kind> = matcher.get("kinds").and_then(Node::read).unwrap_or_default();
        let mut evidence = matcher.entries().iter().filter(|entry| !matches!(&*entry.key, "kinds" | "tools"));
        let (Some(only), None) = (evidence.next(), evidence.next()) else { return };
        let (without, hint): (&[Kind], _) = match &*only.key {
            "paths" => (&[Kind::Net], "use `hosts`, or the kinds `fs-read` and `fs-write`"),
            "hosts" => (&[Kind::FsRead, Kind::FsWrite], "use `paths`, or the kind `net`"),
            _ => return,
        };
        if !kinds.is_empty() && kinds.iter().all(|kind| without.contains(kind)) {
            let message = format!("effects of these `kinds` have no `{}`, so this never matches", only.key);
            self.report.add(Problem::warning("never-matches", only.key_span, message).hint(hint));
        }
    }

    /// Sorted by name.
    pub(super) fn conditions(&mut self, map: &Node) -> Vec<Condition> {
        let mut entries = Vec::from_iter(map.entries());
        entries.sort_unstable_by_key(|entry| &entry.key);
        let condition = |entry: &Entry| {
            if entry.node.items().is_empty() && !entry.node.flawed {
                let problem = Problem::error("empty", entry.key_span, format!("{} lists no value", quote(&entry.key)));
                self.report.add(problem.hint("give it a glob, or remove it"));
            }
            self.check_negations(entry.node.items());
            let any_of = entry.node.items().iter().filter_map(|node| self.value(node)).collect();
            Condition { name: entry.key.to_string(), any_of }
        };
        entries.into_iter().map(condition).collect()
    }

    /// `True` is the boolean, which JSON spells in lower case, as well as that text.
    fn value(&mut self, node: &Node) -> Option<Pattern> {
        match globs::negation(node.text()).1 {
            text @ ("True" | "TRUE" | "False" | "FALSE") => {
                self.glob(Dialect::Glob, &format!("{{{text},{}}}", text.to_ascii_lowercase()), node)
            }
            glob => self.glob(Dialect::Glob, glob, node),
        }
    }

    /// Lists that are valid, in dsh-write-gate too, but seldom mean what they seem to.
    fn check_list(&mut self, Entry { key, key_span, node }: &Entry) {
        if matches!(&**key, "tools" | "paths" | "hosts" | "via" | "skills") {
            self.check_negations(node.items());
        }
        if node.items().is_empty() && node.entries().is_empty() && !node.flawed {
            let meaning = if matches!(&**key, "kinds" | "tools") { "matches nothing" } else { "is ignored" };
            let problem = Problem::warning("empty", *key_span, format!("an empty `{key}` {meaning}"));
            self.report.add(problem.hint("fill it in, or remove it"));
        }
    }

    fn check_negations(&mut self, globs: &[Node]) {
        if let Some(negated) = globs.iter().find(|glob| globs.len() > 1 && globs::negation(glob.text()).0) {
            let message = "a list gives alternatives, so this negated glob adds matches and removes none";
            let hint = "to leave something out, use `unless`, or one glob such as `!{a,b}`";
            self.report.add(Problem::warning("negation", negated.span, message).hint(hint));
        }
    }

    fn run(&mut self, node: &Node) -> Option<RunPattern> {
        let source = node.text();
        let is_expanded = |word: &str| word == "~" || word.starts_with("~/") || word.starts_with("$HOME");
        if source.split([' ', '(', '|', ')']).skip(1).any(is_expanded) {
            let message = "the shell replaces `~` and `$HOME` before a program sees them";
            let hint = "use `paths: ['~/…']`, which matches every spelling";
            self.report.add(Problem::warning("command-pattern", node.span, message).hint(hint));
        }
        if has_quoted_star(source) {
            let problem = Problem::warning("command-pattern", node.span, "a `*` in quotes matches only a `*`");
            self.report.add(problem.hint("for any text, put it outside the quotes; for a `*` as such, write `\\*`"));
        }
        if let Some((program, rest)) = self.runs.pins_keyed_operand(source) {
            let message =
                format!("{} takes its operands in any order, and this matches only the first", quote(program));
            let hint = format!("write {}", quote(&format!("{program} ... {rest}")));
            self.report.add(Problem::warning("command-pattern", node.span, message).hint(hint));
        }
        let forms = self.runs.compile(source, &mut self.patterns);
        self.note_uses(node);
        let forms = forms.map_err(|error| self.refuse("command-pattern", node, error)).ok()?;
        Some(RunPattern { source: source.to_owned(), forms })
    }

    fn regex(&mut self, node: &Node) -> Option<Pattern> {
        let source = node.text();
        if source.starts_with("gatec:") {
            let problem = Problem::error("regex", node.span, format!("{} is not a detector here", quote(source)));
            self.report
                .add(problem.hint(format!("`content` takes `{SECRETS}`; for the text itself, write `gatec[:]`")));
        }
        if source.contains('\u{8}') {
            let problem = Problem::warning("regex", node.span, "in double quotes, YAML reads `\\b` as a backspace");
            self.report.add(problem.hint("use single quotes"));
        }
        let automaton = self.automaton(Dialect::Regex, source, node)?;
        Some(Pattern { source: source.to_owned(), automaton, negated: false })
    }

    pub(super) fn globs(&mut self, nodes: &[Node]) -> Vec<Pattern> {
        nodes.iter().filter_map(|node| self.glob(Dialect::Glob, globs::negation(node.text()).1, node)).collect()
    }

    fn host(&mut self, node: &Node) -> Option<Pattern> {
        let host =
            globs::host(globs::negation(node.text()).1).map_err(|error| self.refuse("glob", node, error)).ok()?;
        self.glob(Dialect::HostGlob, host, node)
    }

    fn paths(&mut self, node: &Node, side: Side) -> Vec<PathGlob> {
        let anchored =
            globs::paths(node.text(), side).map_err(|error| self.refuse("glob", node, error)).unwrap_or_default();
        let lower = |(anchor, rest): (_, String)| {
            let pattern = self.glob(Dialect::PathGlob, &rest, node)?;
            Some(PathGlob { pattern, anchor, floating: globs::is_floating(&rest) })
        };
        anchored.into_iter().filter_map(lower).collect()
    }

    fn glob(&mut self, dialect: Dialect, glob: &str, node: &Node) -> Option<Pattern> {
        let automaton = self.automaton(dialect, glob, node)?;
        Some(Pattern { source: node.text().to_owned(), automaton, negated: globs::negation(node.text()).0 })
    }

    /// `pattern` is the text of `node`, perhaps with another start.
    pub(super) fn automaton(&mut self, dialect: Dialect, pattern: &str, node: &Node) -> Option<AutomatonId> {
        let code = if dialect == Dialect::Regex { "regex" } else { "glob" };
        match self.patterns.add(dialect, pattern) {
            Ok(automaton) => {
                self.note_uses(node);
                Some(automaton)
            }
            Err(error) => {
                // A rewrite must be of what the author wrote, not of the anchored glob.
                let written = if dialect == Dialect::Regex { node.text() } else { globs::negation(node.text()).1 };
                let error = self.patterns.add(dialect, written).err().unwrap_or(PatternError { range: 0..0, ..error });
                self.note_uses(node);
                let start = node.text().len() - written.len();
                let range = start + error.range.start..start + error.range.end;
                self.refuse(code, node, PatternError { range, ..error });
                None
            }
        }
    }
}
