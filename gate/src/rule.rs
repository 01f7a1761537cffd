//! Compiled commitments, as a bundle stores them. Their serialised form is part of the bundle format.

use serde::{Deserialize, Serialize};

use crate::action::Kind;
use crate::features::Features;

/// A rule's position in its bundle, where rules are sorted by `id`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct RuleId(pub u32);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct AutomatonId(pub u32);

/// Ordered from the mildest.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    Warn,
    Ask,
    #[default]
    Block,
}

/// What happens to a call. Ordered from the mildest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
pub enum Verdict {
    Allow,
    Warn,
    Ask,
    Block,
}

impl From<Severity> for Verdict {
    fn from(severity: Severity) -> Self {
        match severity {
            Severity::Warn => Verdict::Warn,
            Severity::Ask => Verdict::Ask,
            Severity::Block => Verdict::Block,
        }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
pub enum Mode {
    #[default]
    Enforce,
    /// Record what would have happened, and stop nothing.
    Observe,
}

/// What a semantic commitment does when the judge is unavailable.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
pub enum FailMode {
    #[default]
    Closed,
    Open,
}

/// Settings of a whole bundle.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase", deny_unknown_fields)]
pub struct Settings {
    pub fail_mode: FailMode,
    pub judge_budget_per_step: u32,
    pub unresolved: Verdict,
    /// Left out when all are off. A gatec that does not know them refuses the bundle rather than run without them.
    #[serde(skip_serializing_if = "Features::are_off")]
    pub features: Features,
}

impl Default for Settings {
    fn default() -> Self {
        Settings {
            fail_mode: FailMode::Closed,
            judge_budget_per_step: 8,
            unresolved: Verdict::Ask,
            features: Features::default(),
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase", deny_unknown_fields)]
pub struct Rule {
    pub id: String,
    pub statement: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub hint: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub owner: Option<String>,
    #[serde(skip_serializing_if = "is_default")]
    pub severity: Severity,
    #[serde(skip_serializing_if = "is_default")]
    pub mode: Mode,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub unresolved: Option<Verdict>,
    /// This commitment's part of the judge's prompt. Present on semantic commitments alone.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub prompt: Option<String>,
    /// Alternatives; within one, every condition must hold. Empty means always.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub when: Vec<Vec<Condition>>,
    #[serde(rename = "match")]
    pub matcher: Matcher,
    /// Alternatives; each excuses the effects that all its keys match.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub unless: Vec<Matcher>,
}

impl Rule {
    /// The outcome when it cannot be told whether the rule is broken.
    pub fn when_unresolved(&self, settings: &Settings) -> Verdict {
        self.unresolved.unwrap_or(settings.unresolved).min(self.severity.into())
    }
}

/// A named value, a fact or a tool's argument, and the globs of which one must match it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Condition {
    pub name: String,
    pub any_of: Vec<Pattern>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase", deny_unknown_fields)]
pub struct Matcher {
    /// Absent passes every kind, and empty none. `tools` likewise.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub kinds: Option<Vec<Kind>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tools: Option<Vec<Pattern>>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub run: Vec<RunPattern>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub commands: Vec<Pattern>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub paths: Vec<PathGlob>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub hosts: Vec<Pattern>,
    /// Named by a dotted path into the tool's JSON arguments.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub args: Vec<Condition>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub content: Vec<Pattern>,
    /// `content: [gatec:secrets]`.
    #[serde(skip_serializing_if = "is_default")]
    pub secrets: bool,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub all: Vec<Matcher>,
    /// Globs on the name of the program that causes the effect.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub via: Vec<Pattern>,
}

impl Matcher {
    /// Whether it says more than a scope.
    pub fn has_evidence(&self) -> bool {
        self.secrets
            || !(self.run.is_empty()
                && self.commands.is_empty()
                && self.paths.is_empty()
                && self.hosts.is_empty()
                && self.args.is_empty()
                && self.content.is_empty()
                && self.all.is_empty()
                && self.via.is_empty())
    }
}

/// A regex or a glob.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Pattern {
    /// As written.
    pub source: String,
    pub automaton: AutomatonId,
    /// A glob with a leading `!`: it matches what its automaton does not.
    #[serde(default, skip_serializing_if = "is_default")]
    pub negated: bool,
}

/// A glob on the part of an absolute path that follows its anchor. That part starts with `/`, or is empty for the
/// anchor itself, so `./**` accepts `` and `/a/b`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct PathGlob {
    pub pattern: Pattern,
    pub anchor: Anchor,
    /// It has a `**/` that more follows, so an operation on a tree meets it only through files that exist.
    #[serde(default, skip_serializing_if = "is_default")]
    pub floating: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Anchor {
    /// The glob starts with `/` or `**/`.
    Root,
    Home,
    Workspace,
    /// The folder this many levels above the workspace: the glob starts with `../`.
    Above(u8),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct RunPattern {
    pub source: String,
    /// Alternatives: a choice between unlike things, or an unlisted option, gives several.
    pub forms: Vec<RunForm>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct RunForm {
    pub program: WordPattern,
    /// In order from the first operand. At most [`MAX_OPERAND_STEPS`].
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub operands: Vec<OperandStep>,
    /// `!word`: no operand may match.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub absent_operands: Vec<WordPattern>,
    /// All must hold.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub options: Vec<OptionTest>,
}

pub const MAX_OPERAND_STEPS: usize = 63;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum OperandStep {
    Word(WordPattern),
    /// `...`
    Skip,
}

/// Matches one whole word, with letter case.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum WordPattern {
    OneOf(Vec<String>),
    Automaton(AutomatonId),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct OptionTest {
    pub any_of: Vec<OptionPattern>,
    /// `!--option`: none of them may be present.
    #[serde(default, skip_serializing_if = "is_default")]
    pub absent: bool,
}

/// One option, dashes included. It matches any spelling that the program table equates with it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct OptionPattern {
    pub name: WordPattern,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub value: Option<WordPattern>,
}

pub(crate) fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}
