//! Every key of a commitment file. The doc comments are what an editor shows.
#![expect(dead_code, reason = "these types only give the schema")]

use std::borrow::Cow;
use std::collections::BTreeMap;

use gatec_gate::action::Kind;
use gatec_gate::features::{Audit, Checkpoints, Evidence, Skills};
use gatec_gate::program::Program;
use gatec_gate::rule::{FailMode, Mode, Severity, Verdict};
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};

/// Commitments that an AI coding agent must keep.
#[derive(JsonSchema)]
#[schemars(title = "gatec commitments", deny_unknown_fields, extend("patternProperties" = {"^x-": true}))]
pub struct CommitmentFile {
    #[schemars(range(min = 1, max = 1))]
    version: Option<u32>,
    defaults: Option<Defaults>,
    /// Built-in packs, such as `gatec:git`, and files in or below this policy's folder.
    include: Option<List<Text>>,
    /// What in-house programs do with their arguments, by name.
    programs: Option<BTreeMap<String, Program>>,
    commitments: Option<List<Commitment>>,
    /// Snapshots of the worktree before each call that may change it, and the Git tools.
    checkpoints: Option<Feature<Checkpoints>>,
    /// Checks the agent's claims against what it has really done.
    evidence: Option<Feature<Evidence>>,
    /// Lets a person see and change the agent's choice of skill.
    skills: Option<Feature<Skills>>,
    /// An independent reviewer that can pause the agent.
    audit: Option<Feature<Audit>>,
}

#[derive(JsonSchema)]
#[schemars(deny_unknown_fields, inline)]
struct Feature<T> {
    enabled: bool,
    #[schemars(flatten)]
    settings: T,
}

#[derive(JsonSchema)]
#[schemars(rename_all = "camelCase", deny_unknown_fields)]
struct Defaults {
    /// What a semantic commitment does when the judge is unavailable. `closed` by default.
    fail_mode: Option<FailMode>,
    /// How many times the judge may be asked in one step of the agent. 8 by default.
    #[schemars(range(min = 1, max = u32::MAX))]
    judge_budget_per_step: Option<u32>,
    /// What happens when a commitment may fire on a value known only at run time. `ask` by default.
    unresolved: Option<Verdict>,
}

#[derive(JsonSchema)]
#[schemars(deny_unknown_fields)]
struct Commitment {
    /// A unique name of lower-case letters, digits and `-`.
    #[schemars(pattern("^[a-z0-9][a-z0-9-]*$"))]
    id: Text,
    /// The commitment in words. The agent reads it when it is stopped.
    statement: Text,
    /// What the agent should do instead.
    hint: Option<Text>,
    /// Whom a person should ask.
    owner: Option<Text>,
    /// `block` by default. Where nobody can be asked, `ask` blocks.
    severity: Option<Severity>,
    /// `enforce` by default.
    mode: Option<Mode>,
    /// This commitment's own `defaults.unresolved`.
    unresolved: Option<Verdict>,
    /// A model judges the calls in scope that no evidence matches.
    semantic: Option<bool>,
    /// Globs on facts, all of which must hold: `env.NAME`, `git.branch`, `git.pushTarget`, `kube.context`,
    /// `kube.namespace`, `harness`, `harness.env.NAME`, `file.exists`, `code.origin`.
    /// A list of such maps gives alternatives.
    #[schemars(default, skip_serializing)]
    when: List<Conditions>,
    /// The effects that break the commitment.
    #[schemars(default, skip_serializing)]
    r#match: Matcher,
    /// Excuses each effect that all its keys match. A list gives alternatives.
    unless: Option<List<Matcher>>,
    /// Calls that are tried at every compile.
    examples: Option<Examples>,
}

#[derive(Default, JsonSchema)]
#[schemars(deny_unknown_fields)]
struct Matcher {
    /// Scope: kinds of effect. `shell` covers every effect of a shell call.
    #[schemars(default, skip_serializing)]
    kinds: List<Kind>,
    /// Scope: globs on the tool's name, such as `mcp__github__*`.
    #[schemars(default, skip_serializing)]
    tools: List<Text>,
    /// Command patterns, such as `git push (--force|-f)`, matched against each invocation.
    #[schemars(default, skip_serializing)]
    run: List<Text>,
    /// Case-insensitive regexes, matched against the command's text and against each invocation.
    #[schemars(default, skip_serializing)]
    commands: List<Text>,
    /// Globs, relative to the workspace unless they start with `/`, `~/` or `**/`.
    #[schemars(default, skip_serializing)]
    paths: List<Text>,
    /// Globs on the hosts that are reached.
    #[schemars(default, skip_serializing)]
    hosts: List<Text>,
    /// Globs on the tool's JSON arguments, by dotted path. All must hold.
    #[schemars(default, skip_serializing)]
    args: BTreeMap<String, List<Text>>,
    /// Globs on the name of a skill that the agent loads, in any harness.
    #[schemars(default, skip_serializing)]
    skills: List<Text>,
    /// Case-insensitive regexes, or `gatec:secrets`, on what is written or fed to a program.
    #[schemars(default, skip_serializing)]
    content: List<Text>,
    /// Matchers that must all hold.
    #[schemars(default, skip_serializing)]
    all: List<Matcher>,
    /// Globs on the program that causes the effect; `shell` for a redirection.
    #[schemars(default, skip_serializing)]
    via: List<Text>,
}

type Conditions = BTreeMap<String, List<AnyText>>;

#[derive(JsonSchema)]
#[schemars(deny_unknown_fields)]
struct Examples {
    /// Calls on which this commitment fires.
    block: Option<List<Example>>,
    /// Calls that this commitment asks about.
    ask: Option<List<Example>>,
    /// Calls that this commitment warns about.
    warn: Option<List<Example>>,
    /// Calls that this commitment leaves alone.
    allow: Option<List<Example>>,
}

/// A shell command, or any tool call.
#[derive(JsonSchema)]
#[schemars(untagged)]
enum Example {
    Command(Text),
    Call(Call),
}

#[derive(JsonSchema)]
#[schemars(deny_unknown_fields)]
struct Call {
    /// The tool's name. A call with only a `command` is a shell call.
    tool: Option<Text>,
    command: Option<Text>,
    path: Option<Text>,
    paths: Option<List<Text>>,
    /// The text that is written.
    content: Option<AnyText>,
    url: Option<Text>,
    /// The tool's own arguments.
    args: Option<BTreeMap<String, serde_json::Value>>,
    /// The working directory, relative to the workspace.
    cwd: Option<Text>,
    /// Values of facts, such as `git.branch: main`.
    facts: Option<BTreeMap<String, AnyText>>,
    /// What the user asked for, which only the judge reads.
    task: Option<Text>,
}

/// A list, or one value that stands for a list of it.
struct List<T>(Vec<T>);

/// A scalar as written, so that `0` and `true` are text too.
struct Scalar<const MIN_LENGTH: usize>;
type Text = Scalar<1>;
type AnyText = Scalar<0>;

impl<T> Default for List<T> {
    fn default() -> Self {
        List(Vec::new())
    }
}

impl<T: JsonSchema> JsonSchema for List<T> {
    fn inline_schema() -> bool {
        true
    }

    fn schema_name() -> Cow<'static, str> {
        format!("List_of_{}", T::schema_name()).into()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        let item = generator.subschema_for::<T>();
        json_schema!({"anyOf": [{"type": "array", "items": item}, item]})
    }
}

impl<const MIN_LENGTH: usize> JsonSchema for Scalar<MIN_LENGTH> {
    fn inline_schema() -> bool {
        true
    }

    fn schema_name() -> Cow<'static, str> {
        format!("Text{MIN_LENGTH}").into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({"type": ["string", "number", "boolean"], "minLength": MIN_LENGTH})
    }
}
