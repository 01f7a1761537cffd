//! An MCP client that no hook stands before. It has sessions, but no protocol or settings of its own.

use std::path::PathBuf;

use serde_json::Value;

use super::{Abilities, BadPayload, Harness, Reply, Request, Site};
use crate::install::{Change, Error, HookCommand, Places, Scope};

pub(crate) struct Unhooked;

impl Harness for Unhooked {
    fn name(&self) -> &'static str {
        "mcp"
    }

    fn abilities(&self) -> Abilities {
        Abilities::default()
    }

    fn read(&self, _: Value) -> Result<Request, BadPayload> {
        Err(BadPayload::Empty)
    }

    fn write(&self, _: &Reply) -> Option<Value> {
        None
    }

    fn shell_payload(&self, _: &str, _: &str) -> Value {
        Value::Null
    }

    fn settings(&self, _: Scope, _: &Places) -> Option<PathBuf> {
        None
    }

    fn wire(&self, _: &Site, _: Option<&HookCommand>) -> Result<Vec<Change>, Error> {
        Ok(Vec::new())
    }

    fn wired(&self, _: &Site) -> Result<Option<String>, Error> {
        Ok(None)
    }
}
