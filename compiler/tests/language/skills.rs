//! `skills`, through examples, which a compile tries on the bundle.

use super::{bytes, errors};

const CALLS: &str = "[{tool: Skill, args: {skill: NAME}}, {tool: skill, args: {name: NAME}}, \
                     {tool: activate_skill, args: {name: NAME}}]";

fn holds(keys: &str, blocked: &str, allowed: &str) {
    let (block, allow) = (CALLS.replace("NAME", blocked), CALLS.replace("NAME", allowed));
    bytes(&format!("commitments: {{id: a, statement: b, {keys}, examples: {{block: {block}, allow: {allow}}}}}"));
}

#[test]
fn one_spelling_covers_every_harness() {
    holds("match: {skills: [deploy-*, wipe]}", "deploy-prod", "tidy");
    holds("match: {skills: '!tidy'}", "wipe", "tidy");
    holds("match: {skills: wipe, run: rm}", "wipe", "tidy");
    holds("match: {all: [{skills: 'd*'}, {skills: '*y'}]}", "deploy", "tidy");
    holds("match: {skills: '**'}, unless: [{run: ls}, {skills: [tidy, lint]}]", "wipe", "lint");
}

#[test]
fn only_the_argument_that_a_tool_reads_excuses_it_and_other_tools_are_left_alone() {
    bytes(
        "commitments: {id: a, statement: b, match: {skills: '**'}, unless: {skills: tidy}, examples: {
           block: [{tool: Skill, args: {skill: wipe, name: tidy}}, {tool: skill, args: {skill: tidy, name: wipe}}],
           allow: [{tool: mcp__hr__hire, args: {skill: wipe, name: wipe}}, 'eval \"$X\"', 'cat $F']}}",
    );
}

#[test]
fn what_cannot_be_stored_is_refused() {
    for (keys, told) in [
        ("match: {skills: a, all: {run: b}}", "`skills` cannot be beside `all`"),
        ("match: {run: a}, unless: {all: {skills: b}}", "`skills` cannot be inside `all`"),
        ("match: {skills: []}", "unenforceable"),
        ("match: {run: a}, unless: {skills: []}", "matches everything"),
    ] {
        let errors = errors(&format!("commitments: {{id: a, statement: b, {keys}}}"));
        assert!(errors.contains(told), "{errors}");
    }
}
