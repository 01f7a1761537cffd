//! What the end-to-end tests share.

pub mod fleet;
pub mod pods;
pub mod postgres;

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use serde_json::Value;

/// The root of the repository.
pub fn repository() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().expect("this crate is a folder of the repository")
}

/// Writes a part of a release, such as `chart`, into `folder`.
pub fn package(folder: &Path, part: &str) {
    fleet::success(Command::new(repository().join("release/package.sh")).arg(folder).arg(part));
}

/// One of our programs, such as `gatec` or `gatec-controller`: from `$GATEC_E2E_BIN` if that names a folder, else
/// freshly built. Each call asks Cargo, so keep the result.
pub fn binary(name: &str) -> PathBuf {
    if let Some(folder) = std::env::var_os("GATEC_E2E_BIN") {
        return repository().join(folder).join(name).canonicalize().expect("GATEC_E2E_BIN holds the program");
    }
    let mut cargo = Command::new(env!("CARGO"));
    // Cargo sets these for a test. ring's build script watches them, so they would have half the workspace rebuilt.
    for (name, _) in std::env::vars_os() {
        if name.to_str().is_some_and(|name| name.starts_with("CARGO_PKG_") || name.starts_with("CARGO_MANIFEST_")) {
            cargo.env_remove(name);
        }
    }
    // Naming a test gives the libraries the features that `cargo test --workspace` has just built them with.
    cargo.args(["build", "--quiet", "--message-format=json-render-diagnostics", "--workspace", "--bin", name]);
    cargo.args(["--test", "crds"]);
    let output = cargo.current_dir(repository()).stderr(Stdio::inherit()).output().expect("cargo starts");
    assert!(output.status.success(), "{name} does not build");
    let messages = serde_json::Deserializer::from_slice(&output.stdout).into_iter::<Value>().flatten();
    let mut built = messages.filter_map(|message| message["executable"].as_str().map(PathBuf::from));
    built.find(|path| path.ends_with(name)).expect("cargo names the program that it built")
}
