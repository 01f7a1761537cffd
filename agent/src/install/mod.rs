//! Connecting a harness to the gate, and disconnecting it.
//!
//! Every change is worked out before any file is touched, so settings that cannot be read leave all as it was.

mod change;
pub(crate) mod json;
pub(crate) mod plugin;
pub mod pod;
pub(crate) mod toml;
pub(crate) mod yaml;

use std::path::{Path, PathBuf};
use std::{fs, io};

use gatec_gate::rule::Mode;

pub use self::change::Change;
pub(crate) use self::change::is_same_place;
use crate::config::{self, Config};
use crate::harness::{Harness, Site};
use crate::home::{self, Home, NoHome, absolute_var, if_present};
use crate::policy;

/// What a harness is told to wait. The hook's own deadline is shorter.
pub(crate) const TIMEOUT_SECONDS: u64 = 3 * crate::hook::DEADLINE_SECONDS as u64;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("{}: {source}", path.display())]
    Io { path: PathBuf, source: io::Error },
    #[error("{}: {problem}", path.display())]
    Shape { path: PathBuf, problem: String },
    #[error("{harness} has no {} settings", scope.name())]
    NoScope { harness: &'static str, scope: Scope },
    #[error("{} holds the user's settings, not a project's; run this in the project, or use --scope user", .0.display())]
    NoProject(PathBuf),
    #[error(transparent)]
    Config(#[from] config::Error),
    #[error(transparent)]
    NoHome(#[from] NoHome),
}

impl Error {
    pub(crate) fn shape(path: &Path, problem: impl ToString) -> Error {
        Error::Shape { path: path.to_owned(), problem: problem.to_string() }
    }

    fn io(path: &Path) -> impl FnOnce(io::Error) -> Error {
        move |source| Error::Io { path: path.to_owned(), source }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scope {
    User,
    Project,
    Managed,
}

impl Scope {
    pub const ALL: [Scope; 3] = [Scope::User, Scope::Project, Scope::Managed];

    pub fn name(self) -> &'static str {
        match self {
            Scope::User => "user",
            Scope::Project => "project",
            Scope::Managed => "managed",
        }
    }
}

/// The folders that harnesses keep their settings under.
#[derive(Clone, Debug)]
pub struct Places {
    pub user_home: PathBuf,
    pub project: PathBuf,
}

impl Places {
    /// Those of this user, in the workspace of the current folder.
    pub fn here() -> Result<Places, Error> {
        let cwd = std::env::current_dir().map_err(Error::io(Path::new(".")))?;
        Ok(Places { user_home: home::user_home()?, project: crate::disk::workspace(&cwd.to_string_lossy()).into() })
    }

    /// The folder that `variable` names, else `usual` in the user's home.
    pub(crate) fn folder(&self, variable: &str, usual: &str) -> PathBuf {
        absolute_var(variable).unwrap_or_else(|| self.user_home.join(usual))
    }

    pub fn site(&self, harness: &dyn Harness, scope: Scope) -> Result<Site<'_>, Error> {
        let settings = harness.settings(scope, self).ok_or(Error::NoScope { harness: harness.name(), scope })?;
        let is_users = || harness.settings(Scope::User, self).is_some_and(|users| is_same_place(&users, &settings));
        if scope == Scope::Project && is_users() {
            return Err(Error::NoProject(settings));
        }
        Ok(Site { scope, places: self, settings })
    }
}

/// Where an administrator keeps a program's settings.
pub(crate) fn system_folder(on_linux: &str, on_macos: &str) -> PathBuf {
    if cfg!(target_os = "macos") {
        Path::new("/Library/Application Support").join(on_macos)
    } else {
        Path::new("/etc").join(on_linux)
    }
}

/// How a harness starts the gate.
pub struct HookCommand {
    pub program: String,
    pub harness: &'static str,
    pub config: String,
}

impl HookCommand {
    fn parse(command: &str, subcommand: &str) -> Option<HookCommand> {
        let words = shlex::split(command)?;
        let [program, verb, harness, option, config, ..] = &words[..] else { return None };
        let harness = crate::harness::find(harness).filter(|_| verb == subcommand && option == "--config")?.name();
        Some(HookCommand { program: program.clone(), harness, config: config.clone() })
    }

    fn argv<'a>(&'a self, subcommand: &'a str) -> [&'a str; 5] {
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

fn shell_line<'a>(words: impl IntoIterator<Item = &'a str>) -> String {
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

/// A file that is not as `install` leaves it, for the hook that `command` starts.
pub(crate) fn altered_file(harness: &dyn Harness, site: &Site, command: &str) -> Result<Option<PathBuf>, Error> {
    let hook = ["hook", "serve"].into_iter().find_map(|subcommand| HookCommand::parse(command, subcommand));
    let Some(hook) = hook else { return Ok(Some(site.settings.clone())) };
    for change in harness.wire(site, Some(&HookCommand { harness: harness.name(), ..hook }))? {
        if change.is_due().map_err(Error::io(&change.path))? {
            return Ok(Some(change.path));
        }
    }
    Ok(None)
}

/// As a harness reads it, so UTF-16 is refused.
pub(crate) fn read_text(path: &Path) -> Result<Option<String>, Error> {
    if_present(fs::read_to_string(path)).map_err(|error| match error.kind() {
        io::ErrorKind::InvalidData => Error::shape(path, "it is not UTF-8 text; save it as UTF-8"),
        _ => Error::io(path)(error),
    })
}

/// What `install` adds to the gate's own configuration.
#[derive(Debug, Default)]
pub struct Choices {
    /// Absolute.
    pub policies: Vec<PathBuf>,
    pub mode: Option<Mode>,
}

/// The configuration that a hook installed in `scope` names.
pub fn config_path(scope: Scope, places: &Places) -> PathBuf {
    let folder =
        if scope == Scope::Managed { config::managed_folder() } else { config::user_folder(&places.user_home) };
    folder.join(config::FILE)
}

/// Where `scope`'s own policy belongs. One that is there is an error, unless it may be replaced.
pub fn new_policy_path(scope: Scope, places: &Places, may_replace: bool) -> Result<PathBuf, Error> {
    let config = config_path(scope, places);
    let folder = config.parent().filter(|_| scope != Scope::Project).unwrap_or(&places.project);
    match policy::file_in(folder) {
        Some(path) if !may_replace => Err(Error::shape(&path, "it exists already; --force replaces it")),
        path => Ok(path.unwrap_or_else(|| folder.join(policy::FILE_NAMES[0]))),
    }
}

/// A user's or administrator's policy is pinned at once, if the gate is installed already.
pub fn write_policy(path: PathBuf, text: String, scope: Scope) -> Result<(), Error> {
    let config_path = path.with_file_name(config::FILE);
    let config = if scope == Scope::Project { None } else { Config::read(&config_path)? };
    let mut changes = vec![Change::write(path.clone(), text)];
    if let Some(mut config) = config {
        pin(&mut config, &path);
        changes.push(save(&config, config_path)?);
    }
    apply(changes, scope).map(drop)
}

/// Lists the policy beside a configuration among those that must exist.
fn pin(config: &mut Config, policy: &Path) {
    let name = Path::new(policy.file_name().unwrap_or_default());
    if !config.policies.iter().any(|listed| listed == name || listed == policy) {
        config.policies.push(name.to_owned());
    }
}

/// Only what has changed is written into a file that exists, so that its layout and comments stay.
fn save(config: &Config, path: PathBuf) -> Result<Change, Error> {
    let unwritable = |error| Error::shape(&path, error);
    let Some(old) = Config::read(&path)? else {
        let json = serde_json::to_string_pretty(config).map_err(unwritable)?;
        return Ok(Change::write(path, json + "\n"));
    };
    let (old, new) =
        (serde_json::to_value(old).map_err(unwritable)?, serde_json::to_value(config).map_err(unwritable)?);
    let file = json::Settings::read(&path)?;
    for (key, value) in new.as_object().into_iter().flatten().filter(|(key, value)| old[key.as_str()] != **value) {
        file.set(&[], key, value)?;
    }
    Ok(file.into_change())
}

/// Every installed hook follows the one `home`, so to move it would take the synced policy from them all.
fn settle_home(config: &mut Config, path: &Path) -> Result<(), Error> {
    let (wanted, used) = (Home::from_env()?, Home::for_user()?);
    let is_used = config.home.is_some() || (Home::installed().contains(&used) && used.synced().exists());
    if is_used && !is_same_place(wanted.root(), used.root()) {
        let (wanted, used) = (wanted.root().display(), used.root().display());
        let problem = format!(
            "installed hooks keep their state and synced policy in {used}, but GATEC_HOME is {wanted}. \
             Unset GATEC_HOME, or move them all by setting `home` in this file"
        );
        return Err(Error::shape(path, problem));
    }
    config.home.get_or_insert_with(|| wanted.root().to_owned());
    Ok(())
}

/// Returns the files that changed.
pub fn install(harness: &dyn Harness, scope: Scope, places: &Places, choices: Choices) -> Result<Vec<PathBuf>, Error> {
    let site = places.site(harness, scope)?;
    let path = config_path(scope, places);
    let mut config = Config::read(&path)?.unwrap_or_default();
    if scope != Scope::Managed {
        settle_home(&mut config, &path)?;
        config.user_home = Some(places.user_home.clone());
    }
    if let Some(policy) = path.parent().and_then(policy::file_in) {
        pin(&mut config, &policy);
    }
    config.mode = choices.mode.unwrap_or(config.mode);
    for policy in choices.policies {
        if !config.policies.contains(&policy) {
            config.policies.push(policy);
        }
    }
    let text =
        |path: &Path| path.to_str().map(str::to_owned).ok_or_else(|| Error::shape(path, "the path is not UTF-8"));
    let program = own_path().map_err(Error::io(Path::new("gatec")))?;
    let hook = HookCommand { program: text(&program)?, harness: harness.name(), config: text(&path)? };
    connect(harness, &site, Some(&hook), vec![save(&config, path)?])
}

/// Returns the files that changed. Policies and the gate's state stay.
pub fn uninstall(harness: &dyn Harness, scope: Scope, places: &Places) -> Result<Vec<PathBuf>, Error> {
    connect(harness, &places.site(harness, scope)?, None, Vec::new())
}

fn connect(
    harness: &dyn Harness,
    site: &Site,
    hook: Option<&HookCommand>,
    mut changes: Vec<Change>,
) -> Result<Vec<PathBuf>, Error> {
    changes.extend(harness.wire(site, hook)?);
    // Once to find faults while nothing has changed, and again on the files as they then are.
    harness.register(site, hook)?;
    let mut changed = apply(changes, site.scope)?;
    for path in apply(harness.register(site, hook)?, site.scope)? {
        if !changed.contains(&path) {
            changed.push(path);
        }
    }
    Ok(changed)
}

fn apply(changes: Vec<Change>, scope: Scope) -> Result<Vec<PathBuf>, Error> {
    let mut changed = Vec::new();
    for change in changes {
        if change.apply(scope).map_err(Error::io(&change.path))? {
            changed.push(change.path);
        }
    }
    Ok(changed)
}

/// This program, by its name on `PATH` if it has one: a package manager moves the real file at each upgrade.
fn own_path() -> io::Result<PathBuf> {
    let real = std::env::current_exe()?.canonicalize()?;
    Ok(on_path("gatec").find(|path| path.canonicalize().is_ok_and(|path| path == real)).unwrap_or(real))
}

pub(crate) fn on_path(program: &str) -> impl Iterator<Item = PathBuf> {
    let folders: Vec<_> = std::env::split_paths(&std::env::var_os("PATH").unwrap_or_default()).collect();
    folders.into_iter().map(move |folder| folder.join(program)).filter(|path| path.is_absolute() && path.is_file())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_managed_codex_hook_is_compared_whole_and_may_have_neighbours() {
        let folder = tempfile::tempdir().unwrap();
        let places = Places { user_home: folder.path().into(), project: folder.path().into() };
        let site = Site { scope: Scope::Managed, places: &places, settings: folder.path().join("requirements.toml") };
        let codex = crate::harness::find("codex").unwrap();
        let hook = HookCommand { program: "/bin/gatec".into(), harness: "codex", config: "/config.json".into() };
        apply(codex.wire(&site, Some(&hook)).unwrap(), site.scope).unwrap();
        let written = fs::read_to_string(&site.settings).unwrap();
        for (text, is_altered) in [
            (written.clone() + "[[hooks.PreToolUse]]\nhooks = [{command = 'theirs'}]\n", false),
            (written.replace("onFailure", "async = true\nonFailure"), true),
            (written.replace("[[hooks.PreToolUse]]", "[[hooks.PreToolUse]]\nmatcher = 'Read'"), true),
        ] {
            fs::write(&site.settings, &text).unwrap();
            assert_eq!(altered_file(codex, &site, &hook.gate()).unwrap().is_some(), is_altered, "{text}");
        }
    }
}
