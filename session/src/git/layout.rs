//! Where a repository keeps things, and in what form.

use std::env;
use std::fs;
use std::io::Read;
use std::os::unix::fs::{OpenOptionsExt, PermissionsExt};
use std::path::{Path, PathBuf};

use rustix::fs::OFlags;
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::Xxh3Default;

use super::{Algorithm, At, CONFIG_VARIABLES, Error, Git, Result, as_path, fields, unexpected};

const LARGEST_SOURCE: u64 = 16 << 20;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Layout {
    pub git_dir: PathBuf,
    /// What linked worktrees share.
    pub common_dir: PathBuf,
    pub algorithm: Algorithm,
    pub has_ref_files: bool,
    /// The mode of new folders, where several users share the repository.
    shared_mode: Option<u32>,
    /// The files that all this came from, and those outside the worktree that say what is ignored.
    sources: Vec<PathBuf>,
    digest: u64,
}

impl Layout {
    pub fn ask(git: &Git) -> Result<Layout> {
        let root = git.root();
        // Only when it searches does Git refuse a repository that another user owns.
        let search = git.start(&mut git.command(&["rev-parse"])?)?;
        let config = git.start(&mut git.command(&["config", "--list", "--show-origin", "-z"])?)?;
        let mut command = git.command(&["rev-parse", "--git-dir", "--git-common-dir"])?;
        // Git passes over a `.git` that is not a repository, and must not go on to find an outer one.
        let places = git.start(command.env("GIT_DIR", ".git"))?.output(b"").map_err(|error| match error {
            Error::Failed { message, .. } if message.contains("not a git repository") => {
                Error::NoRepository(root.to_owned())
            }
            other => other,
        })?;
        let places = Vec::from_iter(places.trim_ascii_end().split(|&byte| byte == b'\n').map(as_path));
        let [git_dir, common_dir] = places[..] else { return Err(unexpected("rev-parse")) };
        search.output(b"")?;
        let (git_dir, common_dir) = (root.join(git_dir), root.join(common_dir).canonicalize().at(common_dir)?);

        let listing = config.output(b"")?;
        let listing = Vec::from_iter(fields(&listing));
        let setting = |key: &str| {
            let mut entries = listing.chunks_exact(2).rev().filter_map(|entry| entry[1].strip_prefix(key.as_bytes()));
            entries.find_map(|rest| if rest.is_empty() { Some(&b"true"[..]) } else { rest.strip_prefix(b"\n") })
        };
        let origins = listing.chunks_exact(2).filter_map(|entry| entry[0].strip_prefix(b"file:"));
        let mut sources = Vec::from_iter(origins.map(|file| root.join(as_path(file))));
        let home = env::home_dir().unwrap_or_default();
        let user = env::var_os("XDG_CONFIG_HOME").filter(|it| !it.is_empty()).map_or(home.join(".config"), Into::into);
        sources.extend([root.join(".git"), git_dir.join("config.worktree"), common_dir.join("info/exclude")]);
        sources.extend([home.join(".gitconfig"), user.join("git/config"), user.join("git/ignore")]);
        sources.extend(env::var_os("GIT_CONFIG_GLOBAL").map(PathBuf::from));
        if setting("core.excludesfile").is_some() {
            let expanded = git.run(&["config", "-z", "--path", "core.excludesfile"])?;
            sources.extend(fields(&expanded).map(|file| root.join(as_path(file))));
        }
        sources.sort();
        sources.dedup();

        let is_shared = setting("core.sharedrepository").is_some_and(|it| !matches!(it, b"0" | b"false" | b"umask"));
        let objects = common_dir.join("objects");
        Ok(Layout {
            algorithm: match setting("extensions.objectformat") {
                None | Some(b"sha1") => Algorithm::Sha1,
                Some(b"sha256") => Algorithm::Sha256,
                Some(other) => return Err(Error::Refused(format!("unknown object format {}", other.escape_ascii()))),
            },
            has_ref_files: setting("extensions.refstorage").is_none_or(|format| format == b"files"),
            shared_mode: is_shared
                .then(|| fs::metadata(&objects))
                .transpose()
                .at(&objects)?
                .map(|it| it.permissions().mode()),
            digest: digest(&sources),
            git_dir,
            common_dir,
            sources,
        })
    }

    /// Whether Git would still give the same answers.
    pub fn is_current(&self) -> bool {
        digest(&self.sources) == self.digest
    }

    /// Makes a folder inside the repository, unless it is there.
    pub(super) fn make_folder(&self, path: &Path) -> Result<()> {
        fs::create_dir_all(path).at(path)?;
        self.share(path, 0o7777);
        Ok(())
    }

    /// Gives the other users of a shared repository those of their rights that `mask` has.
    pub(super) fn share(&self, path: &Path, mask: u32) {
        if let Some(mode) = self.shared_mode {
            // It fails on what another user has made, which is shared already.
            fs::set_permissions(path, fs::Permissions::from_mode(mode & mask)).ok();
        }
    }
}

fn digest(sources: &[PathBuf]) -> u64 {
    let (mut hasher, mut bytes) = (Xxh3Default::new(), Vec::with_capacity(4096));
    for name in CONFIG_VARIABLES.into_iter().chain(["HOME", "XDG_CONFIG_HOME"]) {
        hasher.update(env::var_os(name).unwrap_or_default().as_encoded_bytes());
        hasher.update(b"\0");
    }
    for source in sources {
        bytes.clear();
        let file = fs::File::options().read(true).custom_flags(OFlags::NONBLOCK.bits() as i32).open(source);
        file.and_then(|file| file.take(LARGEST_SOURCE).read_to_end(&mut bytes)).ok();
        hasher.update(&bytes);
        hasher.update(b"\0");
    }
    hasher.digest()
}
