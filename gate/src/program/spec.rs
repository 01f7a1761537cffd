//! How a program is described, in the built-in table and under `programs` in a commitment file.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::role::Slot;
use crate::rule::is_default;

/// A program, or one of its subcommands.
///
/// An option is named by all its spellings, with spaces between: `-f --force`. A subcommand also takes the options
/// of the commands above it, unless it lists the same spelling or they say `optionsBeforeSubcommand`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default, rename_all = "camelCase", deny_unknown_fields)]
pub struct Program {
    /// Other programs that take the same arguments. A pattern on one does not match the others.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub also: Vec<String>,
    /// Other names of this very program or subcommand. A pattern on one name matches them all.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub aliases: Vec<String>,
    /// The command that this is another spelling of, whose patterns match it too. A subcommand gives the words that
    /// follow the program's name, which may be none.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub same_as: Option<String>,
    /// How options are spelled. Subcommands inherit it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub syntax: Option<Syntax>,
    /// Its options are not accepted after the subcommand, as with `git -C`.
    #[serde(skip_serializing_if = "is_default")]
    pub options_before_subcommand: bool,
    /// Options that take no value.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub flags: Vec<String>,
    /// Options that take a value, and its role. `text?` takes one only when attached, as in `--color=auto`;
    /// `text read` takes two, and `text...` all up to the next option.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub options: BTreeMap<String, Slot>,
    /// Flags that stand for others too: `-a: [-r]`, `-D: [--delete, --force]`. `'-d, -f'` needs both.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub implies: BTreeMap<String, Vec<String>>,
    /// The roles of the operands, in order: `[text, read...]`. `?` marks one that may be missing, `...` any number.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub operands: Vec<Slot>,
    /// Roles of operands by their start, as with `dd`'s `if=` and `of=`.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub prefixes: BTreeMap<String, Slot>,
    /// The operand it assumes when its last `...` role gets none, such as `.`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub default_operand: Option<String>,
    /// How far below its operands it reads or writes.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reach: Option<Reach>,
    /// The role of standard input, when no operand or option gives it a script or an input.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub stdin: Option<Slot>,
    /// Arguments that it always acts on, by role: `{package-lock.json: write}`.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub always: BTreeMap<String, Slot>,
    /// The roles of variables, when the call itself sets them: `{PGHOST: host}`. A name may hold one `*`.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub environment: BTreeMap<String, Slot>,
    /// What it runs, runs on another machine or in a container: its paths are not local.
    #[serde(skip_serializing_if = "is_default")]
    pub remote: bool,
    /// The shape of its output, for `$(…)` and pipes.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub prints: Option<Prints>,
    /// Changes that certain options make. Every case that holds applies, later ones over earlier ones.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub cases: Vec<Case>,
    /// The subcommand that it runs when given no operand.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub default_subcommand: Option<String>,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub subcommands: BTreeMap<String, Program>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default, rename_all = "camelCase", deny_unknown_fields)]
pub struct Case {
    /// The case holds when each entry is present. An entry lists alternatives: `["-e -f", "-i"]`. An entry given
    /// twice must be present twice.
    pub with: Vec<String>,
    /// The case also needs this many operands.
    #[serde(skip_serializing_if = "is_default")]
    pub operands_at_least: usize,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub operands: Option<Vec<Slot>>,
    /// New roles for the values of these options.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub options: BTreeMap<String, Slot>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub default_operand: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reach: Option<Reach>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub stdin: Option<Slot>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub always: Option<BTreeMap<String, Slot>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub prints: Option<Prints>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "kebab-case")]
pub enum Syntax {
    /// `-abc` is three options, and `--name` one.
    #[default]
    Posix,
    /// As `posix`, and a long option may be cut short while it stays unambiguous.
    Gnu,
    /// `-name` and `--name` are the same one option. List it with one dash.
    Go,
    /// As `gnu`, and a first word with no dash is a cluster: `tar czf`.
    Tar,
    /// Paths, then an expression.
    Find,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "kebab-case")]
pub enum Reach {
    /// The path alone.
    #[default]
    Path,
    /// Everything below it.
    Tree,
    /// What is below it, less what Git ignores.
    Unignored,
    /// What is below it, less hidden files and what Git ignores.
    Visible,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "kebab-case")]
pub enum Prints {
    /// Nothing is known of it.
    Anything,
    Number,
    /// A generated name of letters, digits, `_` and `-`.
    Token,
    /// One file name, with no `/`.
    Name,
    /// Its input, unchanged.
    Input,
    /// Some of the lines of its input, in any order.
    Lines,
    /// Its input, changed, and perhaps text from its arguments.
    Edited,
    /// Paths of the files that it reads, a line each, as `grep -l` does.
    Files,
}
