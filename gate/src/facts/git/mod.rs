//! What Git would find in a folder: its branch, its configuration, its remotes and where a push goes.

mod config;
mod push;
mod syntax;

use std::cell::OnceCell;

use self::config::Config;
pub use self::push::{Push, PushTargets};
use crate::host::{Host, Unreadable};
use crate::text;

/// The branch of a detached HEAD, as `git rev-parse --abbrev-ref HEAD` gives it.
pub const DETACHED: &str = "HEAD";

/// For HEAD, a ref, `commondir` and a `.git` file.
const LARGEST_POINTER: usize = 8 << 10;
const LARGEST_PACKED_REFS: usize = 16 << 20;

/// Git as one invocation would see it. Files are read when a question needs them, and at most once.
pub struct Repository<'a> {
    host: &'a dyn Host,
    env: &'a dyn Fn(&str) -> Option<String>,
    home: &'a str,
    cwd: &'a str,
    overrides: &'a [(&'a str, &'a str)],
    location: OnceCell<Option<Location>>,
    common_dir: OnceCell<Option<String>>,
    config: OnceCell<Config>,
    packed_refs: OnceCell<Option<String>>,
}

struct Location {
    /// `None` in a bare repository.
    root: Option<String>,
    git_dir: String,
    head: String,
}

impl<'a> Repository<'a> {
    /// `env` is the invocation's environment, and `overrides` are its `-c key=value`. Outside a repository, the
    /// answers are those of the user's configuration.
    pub fn open(
        host: &'a dyn Host,
        env: &'a dyn Fn(&str) -> Option<String>,
        home: &'a str,
        cwd: &'a str,
        overrides: &'a [(&'a str, &'a str)],
    ) -> Self {
        let (location, common_dir, config, packed_refs) = Default::default();
        Repository { host, env, home, cwd, overrides, location, common_dir, config, packed_refs }
    }

    /// The top of the working tree, with links resolved.
    pub fn root(&self) -> Option<&str> {
        self.location()?.root.as_deref()
    }

    /// The current branch, born or not, or [`DETACHED`]. `None` when it is unknown.
    pub fn branch(&self) -> Option<String> {
        let head = &self.location()?.head;
        if head.len() >= 40 && head.bytes().all(|byte| byte.is_ascii_hexdigit()) {
            return Some(DETACHED.into());
        }
        // A reftable repository keeps HEAD elsewhere, and this invalid name in the file.
        branch_pointed_at(head).filter(|name| *name != ".invalid").map(String::from)
    }

    /// The last value of `key`, as `git config --get` gives it.
    pub fn config(&self, key: &str) -> Option<String> {
        self.settings().get(key).map(String::from)
    }

    /// Whether there is a local branch of this name. `None` when it is unknown.
    pub fn has_branch(&self, name: &str) -> Option<bool> {
        self.has_ref(&format!("refs/heads/{name}"))
    }

    /// The names of the remotes. `None` when they are unknown.
    pub fn remotes(&self) -> Option<Vec<&str>> {
        let config = self.settings();
        config.is_complete.then(|| config.subsections("remote", "url").map(|(name, _)| name).collect())
    }

    /// The URLs that a fetch or a push reaches, after rewriting; a local repository is an absolute path. `remote` is a
    /// name, a URL, or the default of `branch`, which is itself the current one by default. `None` when unknown.
    pub fn remote_urls(&self, remote: Option<&str>, branch: Option<&str>, push: bool) -> Option<Vec<String>> {
        let config = self.settings();
        let name = remote.or_else(|| self.default_remote(branch, push))?;
        let is_url = |text: &str| text.split('/').next().is_some_and(|first| first.contains(':'));
        let listed = |key| config.list(&format!("remote.{name}.{key}"));
        let (mut urls, push_urls) = (listed("url"), if push { listed("pushurl") } else { Vec::new() });
        if urls.is_empty() && push_urls.is_empty() {
            let is_path = || name.contains('/') || self.host.kind(&join(self.cwd, name)).is_some();
            (is_url(name) || is_path() || config.rewrite(name, "insteadof").is_some()).then_some(())?;
            urls.push(name);
        }
        if !config.is_complete && !is_url(name) {
            return None;
        }
        let rewritten = |url: &&str| config.rewrite(url, "insteadof").unwrap_or_else(|| url.to_string());
        let mut reached: Vec<String> = push_urls.iter().map(rewritten).collect();
        if push && reached.is_empty() {
            reached.extend(urls.iter().filter_map(|url| config.rewrite(url, "pushinsteadof")));
        }
        if reached.is_empty() {
            reached.extend(urls.iter().take(if push { usize::MAX } else { 1 }).map(rewritten));
        }
        let is_local = |url: &str| !is_url(url) && text::is_known(url.split('/').next().unwrap_or(url));
        Some(reached.into_iter().map(|url| if is_local(&url) { join(self.cwd, &url) } else { url }).collect())
    }

    fn default_remote(&self, branch: Option<&str>, push: bool) -> Option<&str> {
        let config = self.settings();
        let branch = branch.map(String::from).or_else(|| self.branch()).filter(|branch| text::is_known(branch));
        let mut remotes = config.subsections("remote", "url").map(|(name, _)| name);
        // A lone remote is the default, whatever its name and whatever the branch.
        let lone = remotes.next().filter(|first| remotes.all(|other| other == *first));
        let Some(branch) = branch else { return lone };
        let of_branch = |key| config.get(&format!("branch.{branch}.{key}"));
        let for_push = push.then(|| of_branch("pushremote").or_else(|| config.get("remote.pushdefault")));
        for_push.flatten().or_else(|| of_branch("remote")).or(lone).or(Some("origin"))
    }

    fn settings(&self) -> &Config {
        self.config.get_or_init(|| Config::load(self))
    }

    fn location(&self) -> Option<&Location> {
        self.location.get_or_init(|| self.locate()).as_ref()
    }

    fn locate(&self) -> Option<Location> {
        let work_tree = self.variable("GIT_WORK_TREE").map(|path| self.resolve(self.cwd, &path));
        let cwd = self.resolve("/", self.cwd);
        let at = |git_dir: String, root: Option<&str>| {
            let root = work_tree.as_deref().or(root).map(|root| if root.is_empty() { "/" } else { root }.into());
            Some(Location { head: self.pointer(&join(&git_dir, "HEAD"))?, root, git_dir })
        };
        let behind = |path: String, root: &str| {
            at(path.clone(), Some(root)).or_else(|| {
                let pointer = self.pointer(&path)?;
                at(self.resolve(&join(&path, ".."), pointer.strip_prefix("gitdir:")?.trim()), Some(root))
            })
        };
        if let Some(git_dir) = self.variable("GIT_DIR") {
            return behind(self.resolve(&cwd, &git_dir), &cwd);
        }
        let mut folder = text::is_known(&cwd).then_some(cwd.as_str())?;
        loop {
            let dot_git = join(folder, ".git");
            let found = self.host.kind(&dot_git).and_then(|_| behind(dot_git, folder));
            let is_bare = || folder.ends_with(".git") && self.host.kind(&join(folder, "objects")).is_some();
            if let Some(found) = found.or_else(|| is_bare().then(|| at(folder.into(), None))?) {
                return Some(found);
            }
            folder = folder.rsplit_once('/')?.0;
        }
    }

    /// Where linked worktrees share their refs and configuration.
    fn common_dir(&self) -> Option<&str> {
        let find = || {
            let git_dir = &self.location()?.git_dir;
            let named = self.variable("GIT_COMMON_DIR").map(|path| self.resolve(self.cwd, &path));
            let shared = || Some(self.resolve(git_dir, &self.pointer(&join(git_dir, "commondir"))?));
            Some(named.or_else(shared).unwrap_or_else(|| git_dir.clone()))
        };
        self.common_dir.get_or_init(find).as_deref()
    }

    fn loose_ref(&self, name: &str) -> Option<String> {
        // No ref has `..` in its name, and a command's text must not lead us to other files.
        self.pointer(&join(self.common_dir().filter(|_| !name.contains(".."))?, name))
    }

    fn has_ref(&self, name: &str) -> Option<bool> {
        self.branch().filter(|_| text::is_known(name))?;
        if self.loose_ref(name).is_some() {
            return Some(true);
        }
        let read = || match self.host.read(&join(self.common_dir()?, "packed-refs"), LARGEST_PACKED_REFS) {
            Err(Unreadable::Missing) => Some(String::new()),
            packed => packed.ok(),
        };
        let packed = self.packed_refs.get_or_init(read).as_ref()?;
        Some(packed.contains(&format!(" {name}\n")))
    }

    fn pointer(&self, path: &str) -> Option<String> {
        Some(text::literal(self.host.read(path, LARGEST_POINTER).ok()?.trim()).into_owned())
    }

    fn variable(&self, name: &str) -> Option<String> {
        (self.env)(name).filter(|value| !value.is_empty())
    }

    /// `path` from `base`, with no link, `.` or `..` left in it.
    fn resolve(&self, base: &str, path: &str) -> String {
        let path = join(base, path);
        self.host.real_path(&path).unwrap_or_else(|| {
            path.split('/').fold(String::new(), |mut clean, name| {
                match name {
                    "" | "." => {}
                    ".." => clean.truncate(clean.rfind('/').unwrap_or(0)),
                    _ => clean.extend(["/", name]),
                }
                clean
            })
        })
    }
}

fn join(base: &str, path: &str) -> String {
    if path.starts_with('/') { path.into() } else { format!("{base}/{path}") }
}

fn branch_pointed_at(symbolic_ref: &str) -> Option<&str> {
    symbolic_ref.strip_prefix("ref:")?.trim_start().strip_prefix("refs/heads/")
}
