//! Editing a harness's JSON settings in place: order, layout and comments stay.

use std::path::{Path, PathBuf};

use jsonc_parser::ParseOptions;
use jsonc_parser::cst::{CstArray, CstInputValue, CstNode, CstObject, CstRootNode};
use serde_json::{Value, json};

use super::{Change, Error, is_ours, read_text};
use crate::mcp;

pub(crate) struct Settings {
    path: PathBuf,
    root: CstRootNode,
    before: Value,
}

impl Settings {
    /// A missing file is an empty one.
    pub fn read(path: &Path) -> Result<Settings, Error> {
        let text = read_text(path)?.unwrap_or_default();
        let root = CstRootNode::parse(text.trim_start_matches('\u{FEFF}'), &SYNTAX);
        let root = root.map_err(|error| Error::shape(path, format!("not valid JSON: {error}")))?;
        Ok(Settings { path: path.to_owned(), before: root.to_serde_value().unwrap_or_default(), root })
    }

    /// For a harness that discards a whole file, and our hook with it, over a comment or a trailing comma.
    pub fn require_plain_json(&self) -> Result<(), Error> {
        let text = self.root.to_string();
        let Err(error) = serde_json::from_str::<serde::de::IgnoredAny>(&text) else { return Ok(()) };
        if text.trim().is_empty() {
            return Ok(());
        }
        let problem = format!(
            "the harness ignores this file over a comment or trailing comma at line {}; remove it",
            error.line()
        );
        Err(Error::shape(&self.path, problem))
    }

    pub fn value(&self) -> Value {
        self.root.to_serde_value().unwrap_or_default()
    }

    /// Our command under `hooks.EVENT`.
    pub fn command(&self, event: &str) -> Option<String> {
        let entries = self.before["hooks"][event].as_array()?.iter();
        entries.flat_map(commands).find(|command| is_ours(command)).map(str::to_owned)
    }

    /// Makes `entry` our one entry under `hooks.EVENT`, or removes ours. Returns where it is, or was.
    pub fn set_hook(&self, event: &str, entry: Option<Value>) -> Result<Option<usize>, Error> {
        if entry.is_none() && self.before["hooks"][event].is_null() {
            return Ok(None);
        }
        let hooks = self.object(&["hooks"])?;
        let list = self.list(&hooks, event)?;
        let mut position = None;
        for (at, node) in list.elements().into_iter().enumerate().rev() {
            if is_all_ours(&node) {
                position = Some(at);
                node.remove();
            } else if let Some(shared) = node.as_object().and_then(|group| group.array_value("hooks")) {
                shared.elements().into_iter().filter(is_all_ours).for_each(CstNode::remove);
            }
        }
        if let Some(entry) = entry {
            list.insert(*position.get_or_insert(list.elements().len()), input(&entry));
        } else if position.is_some() && list.elements().is_empty() {
            remove(&hooks, event);
            if hooks.properties().is_empty() {
                remove(&self.object(&[])?, "hooks");
            }
        }
        Ok(position)
    }

    pub fn set(&self, parents: &[&str], key: &str, value: &Value) -> Result<(), Error> {
        let object = self.object(parents)?;
        match object.get(key) {
            Some(property) => property.set_value(input(value)),
            None => drop(object.append(key, input(value))),
        }
        Ok(())
    }

    /// Puts `key` into the object `map`, or with `None` takes it out.
    pub fn set_entry(&self, map: &str, key: &str, value: Option<Value>) -> Result<(), Error> {
        match value {
            Some(value) => self.set(&[map], key, &value),
            None if self.had(&[map, key]) => {
                remove(&self.object(&[map])?, key);
                self.drop_empty(&[map])
            }
            None => Ok(()),
        }
    }

    /// Puts `member` into the list at `keys`, or takes it out.
    pub fn set_member(&self, keys: &[&str], member: &Value, present: bool) -> Result<(), Error> {
        let Some((key, parents)) = keys.split_last().filter(|_| present || self.had(keys)) else { return Ok(()) };
        let list = self.list(&self.object(parents)?, key)?;
        match list.elements().into_iter().find(|node| node.to_serde_value().as_ref() == Some(member)) {
            Some(node) if !present => node.remove(),
            None if present => drop(list.append(input(member))),
            _ => {}
        }
        Ok(())
    }

    /// Removes the innermost of `keys` while it is an empty list or object.
    pub fn drop_empty(&self, keys: &[&str]) -> Result<(), Error> {
        let Some((key, parents)) = keys.split_last() else { return Ok(()) };
        let now = self.value();
        if [json!([]), json!({})].contains(keys.iter().fold(&now, |value, key| &value[key])) && now != self.before {
            remove(&self.object(parents)?, key);
            self.drop_empty(parents)?;
        }
        Ok(())
    }

    fn had(&self, keys: &[&str]) -> bool {
        !keys.iter().fold(&self.before, |value, key| &value[key]).is_null()
    }

    pub fn into_change(self) -> Change {
        if self.value() == self.before {
            return Change::none(self.path);
        }
        let text = self.root.to_string();
        Change::write(self.path, if self.before.is_null() { format!("{}\n", text.trim_end()) } else { text })
    }

    fn object(&self, keys: &[&str]) -> Result<CstObject, Error> {
        let wrong = |name: &str| Error::shape(&self.path, format!("{name} is not a JSON object"));
        let root = self.root.object_value_or_create().ok_or_else(|| wrong("the file"))?;
        keys.iter().try_fold(root, |object, key| {
            self.require_one(&object, key)?;
            object.object_value_or_create(key).ok_or_else(|| wrong(key))
        })
    }

    fn list(&self, parent: &CstObject, key: &str) -> Result<CstArray, Error> {
        self.require_one(parent, key)?;
        parent.array_value_or_create(key).ok_or_else(|| Error::shape(&self.path, format!("{key} is not a list")))
    }

    /// We would edit the first, and a harness reads the last.
    fn require_one(&self, object: &CstObject, key: &str) -> Result<(), Error> {
        let names = object.properties().into_iter().filter_map(|property| property.name()?.decoded_value().ok());
        match names.filter(|name| name == key).count() {
            0 | 1 => Ok(()),
            _ => Err(Error::shape(&self.path, format!("`{key}` is given twice, and only the last counts; join them"))),
        }
    }
}

/// Makes `entry` our MCP server in the map `servers` of the file at `path`, or removes ours.
pub(crate) fn register(path: &Path, servers: &str, entry: Option<Value>) -> Result<Change, Error> {
    let settings = Settings::read(path)?;
    settings.set_entry(servers, mcp::NAME, entry)?;
    Ok(settings.into_change())
}

/// JSON with comments and trailing commas, which is the most that any harness reads.
pub(crate) const SYNTAX: ParseOptions = ParseOptions {
    allow_comments: true,
    allow_trailing_commas: true,
    allow_loose_object_property_names: false,
    allow_missing_commas: false,
    allow_single_quoted_strings: false,
    allow_hexadecimal_numbers: false,
    allow_unary_plus_numbers: false,
    allow_bare_decimal_point_numbers: false,
    allow_extended_string_escapes: false,
    allow_non_finite_numbers: false,
};

fn remove(object: &CstObject, key: &str) {
    if let Some(property) = object.get(key) {
        property.remove();
    }
}

/// The commands of an entry, which is a handler or a group of them. A handler with no command gives an empty one.
fn commands(entry: &Value) -> impl Iterator<Item = &str> {
    let handlers = entry["hooks"].as_array().map_or(std::slice::from_ref(entry), Vec::as_slice);
    handlers.iter().map(|handler| handler["command"].as_str().unwrap_or_default())
}

fn is_all_ours(node: &CstNode) -> bool {
    let entry = node.to_serde_value().unwrap_or_default();
    commands(&entry).any(is_ours) && commands(&entry).all(is_ours)
}

fn input(value: &Value) -> CstInputValue {
    match value {
        Value::Null => CstInputValue::Null,
        Value::Bool(flag) => CstInputValue::Bool(*flag),
        Value::Number(number) => CstInputValue::Number(number.to_string()),
        Value::String(text) => CstInputValue::String(text.clone()),
        Value::Array(items) => CstInputValue::Array(items.iter().map(input).collect()),
        Value::Object(fields) => CstInputValue::Object(fields.iter().map(|(k, v)| (k.clone(), input(v))).collect()),
    }
}
