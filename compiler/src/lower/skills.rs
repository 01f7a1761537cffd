//! `skills`, which is short for `tools` and `args` in each harness's spelling. A bundle knows only those.

use gatec_gate::rule::{Condition, Matcher, Pattern};

use super::Lowering;
use super::matcher::Side;
use crate::automata::Dialect;
use crate::diagnostic::Problem;
use crate::yaml::Node;

/// Each tool that loads a skill, and the argument that names it.
pub const SKILL_TOOLS: [(&str, &str); 3] = [("Skill", "skill"), ("skill", "name"), ("activate_skill", "name")];

impl Lowering<'_> {
    /// A matcher's `all`. In `match`, `skills` takes its place.
    pub(super) fn members(&mut self, node: &Node, side: Side) -> Vec<Matcher> {
        let members = self.matchers(node, "all", side);
        if side == Side::Unless {
            for names in node.list("all").iter().filter_map(|member| member.get("skills")) {
                let problem = Problem::error("skills", names.span, "in `unless`, `skills` cannot be inside `all`");
                self.report.add(problem.hint("move it up, beside `all`: there all keys must hold anyway"));
            }
            return members;
        }
        let Some(names) = node.get("skills").filter(|names| !names.items().is_empty()) else { return members };
        if !members.is_empty() {
            let problem = Problem::error("skills", names.span, "`skills` cannot be beside `all`");
            self.report
                .add(problem.hint("put it inside `all` if both must hold; else give it a commitment of its own"));
        }
        // Evidence keys are alternatives: `args` holds for one spelling, and `all` for the others.
        let [first, second, third] = self.skill_spellings(names.items());
        let join = |a: Option<Vec<Pattern>>, b: Option<Vec<Pattern>>| a.zip(b).map(|(a, b)| [a, b].concat());
        let others = Matcher { tools: join(second.tools, third.tools), ..second };
        vec![Matcher { tools: join(first.tools, others.tools.clone()), all: vec![others], ..first }]
    }

    /// The alternatives under `unless`. All keys must hold there, so `skills` needs one for each spelling.
    pub(super) fn excuses(&mut self, commitment: &Node) -> Vec<Matcher> {
        let mut excuses = Vec::new();
        for (excuse, node) in
            self.matchers(commitment, "unless", Side::Unless).into_iter().zip(commitment.list("unless"))
        {
            match node.list("skills") {
                [] => excuses.push(excuse),
                names => excuses.extend(self.skill_spellings(names).map(|spelling| {
                    let mut excuse = excuse.clone();
                    excuse.all.push(spelling);
                    excuse
                })),
            }
        }
        excuses
    }

    fn skill_spellings(&mut self, names: &[Node]) -> [Matcher; 3] {
        let any_of = self.globs(names);
        SKILL_TOOLS.map(|(tool, argument)| {
            let automaton = self.automaton(Dialect::Glob, tool, &names[0]);
            let tool = automaton.map(|automaton| Pattern { source: tool.into(), automaton, negated: false });
            let args = vec![Condition { name: argument.into(), any_of: any_of.clone() }];
            Matcher { tools: Some(tool.into_iter().collect()), args, ..Matcher::default() }
        })
    }
}
