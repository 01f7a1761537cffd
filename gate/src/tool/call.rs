//! A call as people write one: a line of `check --batch`, an example, or `check`'s options.

use serde::de::Error;
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::{Map, Value};

use crate::action::Action;
use crate::verdict::Facts;

/// Other keys are ignored, and `null` is the same as leaving a key out.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Call {
    /// A call with only a `command` is a `bash` call.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tool: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub command: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub path: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none", deserialize_with = "paths")]
    pub paths: Option<Vec<String>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub content: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub url: Option<String>,
    /// The tool's own arguments. The keys above are added to them.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub args: Option<Map<String, Value>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cwd: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none", deserialize_with = "facts")]
    pub facts: Option<Facts>,
    /// What the user asked for, which only the judge reads.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub task: Option<String>,
}

fn paths<'de, D: Deserializer<'de>>(from: D) -> Result<Option<Vec<String>>, D::Error> {
    Option::<Value>::deserialize(from)?.map(crate::input::one_or_many).transpose().map_err(D::Error::custom)
}

/// A number or a boolean is text, as in a commitment file.
fn facts<'de, D: Deserializer<'de>>(from: D) -> Result<Option<Facts>, D::Error> {
    let fact = |(name, value)| match value {
        Value::String(text) => Ok((name, text)),
        Value::Number(_) | Value::Bool(_) => Ok((name, value.to_string())),
        _ => Err(D::Error::custom(format_args!("the fact `{name}` is not text, a number or a boolean"))),
    };
    let given = Option::<Map<String, Value>>::deserialize(from)?;
    given.map(|facts| facts.into_iter().filter(|(_, value)| !value.is_null()).map(fact).collect()).transpose()
}

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[error("the call names no `tool`")]
pub struct NoTool;

impl Call {
    /// The call as made in the absolute folder `cwd`, to which its own `cwd` is relative, and its facts.
    pub fn into_action(self, cwd: &str) -> Result<(Action, Facts), NoTool> {
        let named = self.tool.as_deref().filter(|tool| !tool.is_empty());
        let tool = named.or(self.command.as_ref().map(|_| "bash")).ok_or(NoTool)?;
        let mut args = self.args.unwrap_or_default();
        let texts = [("command", self.command), ("path", self.path), ("content", self.content), ("url", self.url)];
        args.extend(texts.into_iter().filter_map(|(key, text)| Some((key.to_owned(), text?.into()))));
        args.extend(self.paths.map(|paths| ("paths".to_owned(), paths.into())));
        let cwd = super::folder(cwd, self.cwd.as_deref());
        Ok((super::action(tool, Value::Object(args), &cwd), self.facts.unwrap_or_default()))
    }
}
