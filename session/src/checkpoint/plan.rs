//! What a restore will change, and what it must leave alone.

use std::collections::{BTreeMap, BTreeSet};

use schemars::JsonSchema;
use serde::Serialize;

use super::inventory::{Inventory, Node};
use crate::git::{Result, name};

#[derive(Clone, Copy, Debug, PartialEq, Serialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Why {
    Ignored,
    Secret,
    TooLarge,
    NotHeld,
    Repository,
    Obstructed,
    Filtered,
    Guarded,
    Forbidden,
    Changed,
    Failed,
}

impl Why {
    pub fn text(self) -> &'static str {
        match self {
            Why::Ignored => "it is ignored",
            Why::Secret => "a commitment forbids reading it",
            Why::TooLarge => "it is too large, or lies too deep, for a checkpoint",
            Why::NotHeld => "a checkpoint does not hold it",
            Why::Repository => "it is a repository of its own",
            Why::Obstructed => "something that must stay is in its way",
            Why::Filtered => "only a Git filter, such as LFS, can make its content",
            Why::Guarded => "it is one of the gate's own files",
            Why::Forbidden => "a commitment forbids writing it",
            Why::Changed => "it changed during the restore",
            Why::Failed => "it could not be changed",
        }
    }
}

/// Says why a path may not be changed, given whether it is a folder both before and after.
pub type Protected<'a> = &'a dyn Fn(&[u8], bool) -> Result<Option<Why>>;

/// A folder comes before what it holds.
#[derive(Default)]
pub(super) struct Plan {
    pub remove: BTreeMap<Vec<u8>, Node>,
    pub write: BTreeMap<Vec<u8>, Node>,
    pub kept: BTreeMap<Vec<u8>, Why>,
}

pub(super) struct Goal<'a> {
    pub now: &'a Inventory,
    pub then: &'a Inventory,
    /// Empty for everything.
    pub paths: &'a [Vec<u8>],
    /// Whether what `then` lacks is removed.
    pub removes: bool,
    pub protected: Protected<'a>,
}

impl Goal<'_> {
    pub fn plan(&self) -> Result<Plan> {
        let mut plan = Plan::default();
        if self.removes {
            self.plan_removals(&mut plan)?;
        }
        let mut barred = BTreeSet::new();
        for (path, wanted) in &self.then.nodes {
            let present = self.now.nodes.get(path);
            let leads_there = wanted.is_folder() && !present.is_some_and(Node::is_folder) && self.leads_to_scope(path);
            if matches!(wanted, Node::LeftOut(_)) || present == Some(wanted) || !(self.covers(path) || leads_there) {
                continue;
            }
            if name::lineage(path).any(|above| barred.contains(above)) {
                continue;
            }
            let is_in_the_way = present.is_some_and(|present| present.is_folder() != wanted.is_folder());
            let why = match self.now.leaves_out(path) {
                Some(why) => Some(why),
                None if is_in_the_way && !plan.remove.contains_key(path) => Some(Why::Obstructed),
                None => (self.protected)(path, wanted.is_folder() && !is_in_the_way)?,
            };
            match why {
                Some(why) => {
                    plan.kept.entry(path.clone()).or_insert(why);
                    barred.insert(&path[..]);
                }
                None => drop(plan.write.insert(path.clone(), *wanted)),
            }
        }
        Ok(plan)
    }

    fn plan_removals(&self, plan: &mut Plan) -> Result<()> {
        let is_new_repository = |folder: &[u8]| {
            self.now.nodes.contains_key(&name::join(folder, b".git"))
                && !self.then.nodes.get(folder).is_some_and(Node::is_folder)
        };
        // The folders that something stays in.
        let mut occupied = BTreeSet::new();
        for (path, present) in self.now.nodes.iter().rev() {
            let wanted = self.then.nodes.get(path);
            let is_surplus = match (present, wanted) {
                (Node::LeftOut(_), _) | (_, Some(Node::LeftOut(_))) => false,
                (_, Some(wanted)) if wanted.is_folder() == present.is_folder() => false,
                (_, Some(_)) => self.covers(path) || (!present.is_folder() && self.leads_to_scope(path)),
                (_, None) => self.covers(path) && self.then.leaves_out(path).is_none(),
            };
            if is_surplus {
                if let Some(repository) = name::lineage(path).find(|folder| is_new_repository(folder)) {
                    plan.kept.insert(repository.to_vec(), Why::Repository);
                } else if occupied.contains(&path[..]) {
                } else if let Some(why) = (self.protected)(path, present.is_folder())? {
                    plan.kept.insert(path.clone(), why);
                } else {
                    plan.remove.insert(path.clone(), *present);
                    continue;
                }
            }
            occupied.insert(name::split(path).0);
        }
        Ok(())
    }

    fn covers(&self, path: &[u8]) -> bool {
        self.paths.is_empty() || self.paths.iter().any(|given| name::is_within(path, given))
    }

    fn leads_to_scope(&self, folder: &[u8]) -> bool {
        self.paths.iter().any(|given| name::is_within(given, folder) && self.then.nodes.contains_key(given))
    }
}
