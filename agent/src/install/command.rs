//! The command line that a harness's settings hold.

use std::io;
use std::path::{Path, PathBuf};

use crate::config;

/// How a harness starts the gate.
pub struct HookCommand {
    pub program: String,
    pub harness: &'static str,
    pub config: String,
}

impl HookCommand {
    pub(super) fn parse(command: &str, subcommand: &str) -> Option<HookCommand> {
        let words = shlex::split(command)?;
        let [program, verb, harness, option, config, ..] = &words[..] else { return None };
        let harness = crate::harness::find(harness).filter(|_| verb == subcommand && option == "--config")?.name();
        Some(HookCommand { program: program.clone(), harness, config: config.clone() })
    }

    pub(super) fn argv<'a>(&'a self, subcommand: &'a str) -> [&'a str; 5] {
        [&self.program, subcommand, self.harness, "--config", &self.config]
    }

    /// The MCP server, as most harnesses' settings describe one.
    pub(crate) fn server(&self) -> serde_json::Value {
        serde_json::json!({"command": self.program, "args": self.server_arguments()})
    }

    pub(crate) fn server_arguments(&self) -> [&str; 3] {
        ["mcp", "--config", &self.config]
    }

    /// For any other event. Status 1 stops nothing, where another could block the prompt or keep the agent going.
    pub(crate) fn plain(&self) -> String {
        shell_line(self.argv("hook")) + " || exit 1"
    }

    /// For a call. Every harness takes status 2 with a reason for a denial, whatever became of the program.
    pub(crate) fn gate(&self) -> String {
        shell_line(self.argv("hook"))
            + " || { echo 'gatec did not answer, so the call is denied. Run gatec doctor.' >&2; exit 2; }"
    }
}

pub(super) fn shell_line<'a>(words: impl IntoIterator<Item = &'a str>) -> String {
    shlex::Quoter::new().allow_nul(true).join(words).expect("only a NUL cannot be quoted")
}

/// Whether a hook's command is one that `install` wrote, wherever the program was then, and whatever it was called.
pub(crate) fn is_ours(command: &str) -> bool {
    HookCommand::parse(command, "hook").is_some_and(|hook| {
        let is_as_written = || [hook.plain(), hook.gate()].iter().any(|written| written == command);
        Path::new(&hook.program).ends_with("gatec")
            || (Path::new(&hook.config).ends_with(Path::new("gatec").join(config::FILE)) && is_as_written())
    })
}

/// This program, by its name on `PATH` if it has one: a package manager moves the real file at each upgrade.
pub(super) fn own_path() -> io::Result<PathBuf> {
    let real = std::env::current_exe()?.canonicalize()?;
    Ok(on_path("gatec").find(|path| path.canonicalize().is_ok_and(|path| path == real)).unwrap_or(real))
}

pub(crate) fn on_path(program: &str) -> impl Iterator<Item = PathBuf> {
    let folders: Vec<_> = std::env::split_paths(&std::env::var_os("PATH").unwrap_or_default()).collect();
    folders.into_iter().map(move |folder| folder.join(program)).filter(|path| path.is_absolute() && path.is_file())
}
