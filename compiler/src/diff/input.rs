//! Reads one side of a comparison: a commitment file, a bundle or Kubernetes manifests, on disk or in Git.

use std::fs::File;
use std::io::{BufRead, BufReader, Cursor, Read};
use std::path::{Path, PathBuf};

use gatec_gate::bundle::Bundle;
use gatec_gate::bundle::layout::MAGIC;
use serde_json::{Map, Value};

use super::revision::Revision;
use super::{Error, Location, Policy};
use crate::diagnostic::Report;
use crate::limits::MAX_POLICY_BYTES;
use crate::load::Loader;
use crate::source::Sources;
use crate::yaml::{self, Node, Usage};

/// Stands for a policy that does not exist yet, or no longer does.
const NO_POLICY: &str = "/dev/null";
const GROUP: &str = "gatec.dev/";
/// Above the largest bundle.
const MAX_FILE_BYTES: u64 = 512 << 20;

pub enum Input {
    Policy(Box<Policy>),
    /// Those of gatec's group.
    Objects(Vec<Object>),
}

/// A Kubernetes object.
pub struct Object {
    pub api_version: String,
    pub kind: String,
    pub name: String,
    pub namespace: Option<String>,
    /// The keys of `spec` that are a commitment file's.
    pub file: Map<String, Value>,
    /// The rest of `spec`.
    pub spec: Map<String, Value>,
    pub location: Location,
    /// Of its commitments, by id.
    locations: Vec<(String, Location)>,
}

impl Input {
    pub fn read_both(old: &Path, new: &Path) -> [Result<Input, Error>; 2] {
        rayon::join(|| Input::read(old), || Input::read(new)).into()
    }

    /// `argument` is a path or, if there is no such file, `REV:path`.
    fn read(argument: &Path) -> Result<Input, Error> {
        if argument == Path::new(NO_POLICY) {
            return Ok(Input::Objects(Vec::new()));
        }
        let unreadable = |error| Error::Unreadable(format!("cannot read {}: {error}", argument.display()));
        let mut loader = Loader::default();
        let in_git = argument.to_str().and_then(|text| text.split_once(':')).filter(|_| !argument.exists());
        let (mut source, real): (Box<dyn BufRead>, _) = if let Some((name, path)) = in_git {
            let (revision, real) = Revision::locate(name, path).map_err(unreadable)?;
            let bytes = revision.read(&real, MAX_FILE_BYTES).map_err(unreadable)?;
            loader.tree = Some(Box::new(move |path| revision.read(path, MAX_POLICY_BYTES as u64 + 1)));
            (Box::new(Cursor::new(bytes)), real)
        } else {
            let file = File::open(argument).map_err(unreadable)?;
            (Box::new(BufReader::new(file)), argument.canonicalize().unwrap_or_else(|_| argument.to_owned()))
        };
        if source.fill_buf().map_err(unreadable)?.starts_with(&MAGIC[..6]) {
            let mut bytes = Vec::new();
            source.take(MAX_FILE_BYTES).read_to_end(&mut bytes).map_err(unreadable)?;
            return Ok(Input::Policy(Box::new(Policy::verified(Bundle::from_bytes(bytes)?)?)));
        }
        let shown = if in_git.is_some() { real.components().skip(1).collect() } else { PathBuf::from(argument) };
        let text = gatec_gate::input::text(source, MAX_POLICY_BYTES).map_err(unreadable)?;
        if let Some(objects) = objects(&shown.display().to_string(), &text)? {
            return Ok(Input::Objects(objects));
        }
        loader.load_read(&shown, &real, &text);
        Ok(Input::Policy(Box::new(Policy::from_loader(loader)?)))
    }
}

impl Policy {
    /// From YAML or JSON that is in no folder.
    pub fn from_text(name: &str, text: &str) -> Result<Policy, Error> {
        let mut loader = Loader::default();
        loader.load_text(name, text);
        Ok(Policy::from_loader(loader)?)
    }

    /// From a bundle, which is checked against its digest.
    pub fn verified(bundle: Bundle) -> Result<Policy, Error> {
        bundle.verify()?;
        Policy::from_bundle(bundle)
    }
}

impl Object {
    /// The commitment file in `spec`, read from JSON as the controller reads it.
    pub fn policy(&self) -> Result<Policy, Error> {
        let name = format!("{}:{} ({} {})", self.location.file, self.location.line, self.kind, self.name);
        let mut policy = Policy::from_text(&name, &format!("{:#}", Value::Object(self.file.clone())))?;
        policy.locations = Some(self.locations.clone());
        Ok(policy)
    }
}

/// `None` if the text is not Kubernetes manifests.
fn objects(name: &str, text: &str) -> Result<Option<Vec<Object>>, Error> {
    if !text.contains("apiVersion") {
        return Ok(None);
    }
    let (mut sources, mut report) = (Sources::default(), Report::default());
    let source = sources.add(name, text);
    let documents = yaml::parse_all(sources.get(source).text(), source, &mut Usage::default(), &mut report);
    let documents = documents.unwrap_or_default();
    if report.errors() > 0 {
        return Err(report.finish(&sources).into());
    }
    let is_object = |node: &Node| node.get("apiVersion").is_some() && node.get("kind").is_some();
    if !documents.iter().any(is_object) {
        return Ok(None);
    }
    if let Some(stray) = documents.iter().find(|node| !is_object(node)) {
        let line = sources.position(stray.span).line;
        return Err(Error::Unreadable(format!("{name}:{line}: this document has no `apiVersion` and `kind`")));
    }
    let schema = crate::schema();
    let is_of_file = |key: &str| key.starts_with("x-") || schema.as_value()["properties"].get(key).is_some();
    let listed = documents.iter().flat_map(|node| node.get("items").map_or(std::slice::from_ref(node), Node::items));
    let ours = listed.filter(|node| node.get("apiVersion").is_some_and(|version| version.text().starts_with(GROUP)));
    let object = |node: &Node| {
        let text = |node: Option<&Node>, key| node.and_then(|node| node.get(key)).map(|value| value.text().to_owned());
        let (spec, metadata) = (node.get("spec"), node.get("metadata"));
        let keys =
            spec.map_or(&[][..], Node::entries).iter().map(|entry| (entry.key.to_string(), entry.node.to_json()));
        let (file, rest) = keys.partition(|(key, _)| is_of_file(key));
        let ids = spec.map_or(&[][..], |spec| spec.list("commitments")).iter().filter_map(|rule| rule.get("id"));
        Object {
            api_version: text(Some(node), "apiVersion").unwrap_or_default(),
            kind: text(Some(node), "kind").unwrap_or_default(),
            name: text(metadata, "name").unwrap_or_default(),
            namespace: text(metadata, "namespace"),
            file,
            spec: rest,
            location: Location::of(node.span, &sources),
            locations: ids.map(|id| (id.text().to_owned(), Location::of(id.span, &sources))).collect(),
        }
    };
    Ok(Some(ours.map(object).collect()))
}
