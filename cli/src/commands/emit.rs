//! What `gatec compile` makes of a bundle: signed, and perhaps as Kubernetes manifests.

use std::borrow::Cow;
use std::path::PathBuf;

use gatec_fleet::manifest;
use gatec_fleet::signing::{self, MAX_SIGNATURES};
use gatec_gate::bundle::Bundle;
use gatec_gate::rule::Mode;

use crate::exit::{Exit, Failure};

pub const CONTROLLER_NAMESPACE: &str = "gatec-system";

#[derive(Clone, Copy, Default, PartialEq, clap::ValueEnum)]
enum Form {
    #[default]
    Bundle,
    /// RuleBundles, and a set that refers to them
    K8s,
}

#[derive(clap::Args)]
#[group(skip)]
pub struct Options {
    /// Sign with this private key. Repeat it while keys are rotated
    #[arg(long = "sign", value_name = "KEY")]
    keys: Vec<PathBuf>,
    /// Record the commit that the files came from. A signature covers it
    #[arg(long, value_name = "HASH", value_parser = commit)]
    commit: Option<String>,
    /// What to write [default: bundle]
    #[arg(long, value_name = "FORM")]
    emit: Option<Form>,
    #[command(flatten)]
    set: SetOptions,
}

#[derive(clap::Args, Default, PartialEq)]
#[command(next_help_heading = "With --emit k8s")]
struct SetOptions {
    /// The set's name [default: commitments]
    #[arg(long, value_parser = name)]
    name: Option<String>,
    /// Write a CommitmentSet for this namespace, and not a ClusterCommitmentSet
    #[arg(long, value_name = "NAME", value_parser = name, conflicts_with_all = ["controller_namespace", "namespace_labels"])]
    namespace: Option<String>,
    /// Where the controller keeps the bundles of cluster sets [default: gatec-system]
    #[arg(long, value_name = "NAME", value_parser = name)]
    controller_namespace: Option<String>,
    /// Only for pods with this label. Repeat it to require several
    #[arg(long = "pod-label", value_name = "NAME=VALUE", value_parser = label)]
    pod_labels: Vec<(String, String)>,
    /// Only for namespaces with this label
    #[arg(long = "namespace-label", value_name = "NAME=VALUE", value_parser = label)]
    namespace_labels: Vec<(String, String)>,
    /// Record what would have happened, and stop nothing
    #[arg(long)]
    observe: bool,
}

fn commit(text: &str) -> Result<String, &'static str> {
    let is_hash = (7..=64).contains(&text.len()) && text.bytes().all(|byte| byte.is_ascii_hexdigit());
    is_hash
        .then(|| text.to_ascii_lowercase())
        .ok_or("a commit is 7 to 64 hexadecimal digits, as from `git rev-parse HEAD`")
}

pub fn name(text: &str) -> Result<String, &'static str> {
    let is_name = (1..=63).contains(&text.len())
        && text.bytes().all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'-'))
        && text.trim_matches('-') == text;
    is_name.then(|| text.to_owned()).ok_or("a name is up to 63 lower-case letters and digits, with `-` between them")
}

pub fn label(text: &str) -> Result<(String, String), &'static str> {
    let is_plain = |part: &str| part.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_./".contains(&byte));
    let pair = text.split_once('=').filter(|(name, value)| !name.is_empty() && is_plain(name) && is_plain(value));
    pair.map(|(name, value)| (name.into(), value.into())).ok_or("a label is written NAME=VALUE, such as team=payments")
}

impl Options {
    /// The files that the output must not replace.
    pub fn inputs(&self) -> &[PathBuf] {
        &self.keys
    }

    pub fn apply(self, compiled: &Bundle) -> Result<Cow<'_, [u8]>, Failure> {
        let form = self.emit.unwrap_or_default();
        if form == Form::Bundle && self.set != SetOptions::default() {
            return Err(Failure::new(Exit::Usage, "a set's name, namespace, labels and mode need --emit k8s"));
        }
        if self.keys.len() > MAX_SIGNATURES {
            return Err(Failure::new(Exit::Usage, format!("a bundle holds at most {MAX_SIGNATURES} signatures")));
        }
        let keys: Vec<_> = self.keys.iter().map(|path| super::signing::private_key(path)).collect::<Result<_, _>>()?;
        let internal = |error| Failure::new(Exit::Internal, error);
        let bytes = match keys.is_empty() && self.commit.is_none() {
            true => Cow::from(compiled.as_bytes()),
            false => signing::sign(compiled, self.commit, &keys).map_err(internal)?.into(),
        };
        if form == Form::Bundle {
            return Ok(bytes);
        }
        let SetOptions { name, namespace, controller_namespace, pod_labels, namespace_labels, observe } = self.set;
        let set = manifest::Set {
            name: name.unwrap_or("commitments".into()),
            is_for_cluster: namespace.is_none(),
            namespace: namespace.or(controller_namespace).unwrap_or(CONTROLLER_NAMESPACE.into()),
            mode: if observe { Mode::Observe } else { Mode::Enforce },
            pod_labels: pod_labels.into_iter().collect(),
            namespace_labels: namespace_labels.into_iter().collect(),
        };
        let manifests = manifest::write(&Bundle::from_bytes(bytes.into_owned()).map_err(internal)?, &set);
        manifests.map(|text| text.into_bytes().into()).map_err(|error| Failure::new(Exit::BadFile, error))
    }
}
