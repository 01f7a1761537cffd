//! `gatec-controller --standalone` with `gatec sync`, the hook and `gatec events`, all as real processes.

mod access;
mod agents;
mod collector;
mod crashes;
mod decisions;
mod limits;
mod outputs;
mod policy;
mod queries;
mod review;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use gatec_e2e::fleet::{Controller, command, forbidding};
use tempfile::TempDir;

const TOKEN: &str = "agent-token";
const ADMIN_TOKEN: &str = "admin-token";

/// A folder of commitment files, and a store.
struct Site(TempDir);

impl Site {
    /// With `base.yaml`, which forbids the program `alpha`.
    fn new() -> Site {
        let site = Site(TempDir::new().unwrap());
        fs::create_dir(site.path("policy")).unwrap();
        site.write("base.yaml", forbidding(&["alpha"]));
        site
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn write(&self, name: &str, text: impl ToString) {
        fs::write(self.path("policy").join(name), text.to_string()).unwrap();
    }

    fn controller(&self) -> Command {
        self.controller_with("events.db")
    }

    fn controller_with(&self, store: &str) -> Command {
        let mut controller = command(Path::new(env!("CARGO_BIN_EXE_gatec-controller")));
        controller.current_dir(&self.0).args(["--standalone", "policy", "--store", store]);
        controller.env("GATEC_TOKEN", TOKEN).env("GATEC_ADMIN_TOKEN", ADMIN_TOKEN);
        controller
    }

    fn serve(&self) -> Controller {
        Controller::start(&mut self.controller())
    }
}
