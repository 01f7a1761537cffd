//! What is ignored. Git itself is asked, and only about names that are new or under rules that have changed.

use std::collections::BTreeMap;
use std::io::{BufRead, Write};
use std::sync::{Arc, Mutex, PoisonError};

use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

use super::stamp::{Clock, Stamp};
use crate::files::random;
use crate::git::{Git, Layout, Process, Result, as_path, fields, name};

/// What is remembered of one repository.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Survey {
    layout: Layout,
    /// The stamp of the index, and a digest of the files in it that a pattern would ignore.
    index: u64,
    forced: u64,
    /// Changes whenever the same `.gitignore` files could give other answers.
    epoch: u64,
}

/// The rules of one repository.
pub(super) struct Rules {
    git: Git,
    /// Its path in the worktree.
    path: Vec<u8>,
    survey: Survey,
    /// In order. Listed only for a first snapshot, in which it answers for nearly every name.
    tracked: Vec<Vec<u8>>,
    asked: Mutex<Asked>,
}

#[derive(Default)]
struct Asked {
    checker: Option<Process>,
    /// Tracked files are never ignored. These are the ones that a pattern matches, in order, and their digest.
    forced: Option<(Vec<Vec<u8>>, u64)>,
}

/// The worktree's repository, and the submodules and other repositories inside it.
pub(super) struct Surveys<'a> {
    git: &'a Git,
    saved: BTreeMap<String, Survey>,
    outermost: Rules,
    inner: Mutex<Vec<Arc<Rules>>>,
}

impl<'a> Surveys<'a> {
    pub fn new(git: &'a Git, mut saved: BTreeMap<String, Survey>) -> Result<Surveys<'a>> {
        let outermost = Rules::open(git.clone(), b"", saved.remove(""))?;
        Ok(Surveys { git, saved, outermost, inner: Mutex::default() })
    }

    pub fn outermost(&self) -> &Rules {
        &self.outermost
    }

    pub fn inner(&self, path: &[u8]) -> Result<Arc<Rules>> {
        let git = Git::at(&self.git.root().join(as_path(path)), self.git.deadline())?;
        let rules = Arc::new(Rules::open(git, path, self.saved.get(&name::show(path)).cloned())?);
        self.inner.lock().unwrap_or_else(PoisonError::into_inner).push(rules.clone());
        Ok(rules)
    }

    pub fn to_save(&self) -> BTreeMap<String, Survey> {
        let inner = self.inner.lock().unwrap_or_else(PoisonError::into_inner);
        // JSON cannot hold a path that is not UTF-8.
        let inner = inner.iter().map(|rules| &**rules).filter(|rules| serde_json::to_vec(&rules.survey).is_ok());
        inner.chain([&self.outermost]).map(|rules| (name::show(&rules.path), rules.to_save())).collect()
    }
}

impl Rules {
    fn open(git: Git, path: &[u8], saved: Option<Survey>) -> Result<Rules> {
        let saved = saved.filter(|survey| survey.layout.is_current());
        let is_first = saved.is_none();
        let mut survey = match saved {
            Some(survey) => survey,
            None => Survey { layout: Layout::ask(&git)?, index: 0, forced: 0, epoch: random() },
        };
        let (clock, mut asked) = (Clock::now(), Asked::default());
        let index = rustix::fs::stat(survey.layout.git_dir.join("index")).map(|stat| clock.stamp(&stat));
        let index = index.unwrap_or(Stamp::from_number(1));
        let listing = is_first.then(|| git.start(&mut git.command(&["ls-files", "-z", "--cached"])?)).transpose()?;
        if !index.proves(Stamp::from_number(survey.index)) {
            survey.index = index.number();
            survey.note_forced(asked.forced.insert(list_forced(&git)?).1);
        }
        let listing = listing.map(|listing| listing.output(b"")).transpose()?.unwrap_or_default();
        let tracked = fields(&listing).map(<[u8]>::to_vec).collect();
        Ok(Rules { git, path: path.to_vec(), survey, tracked, asked: Mutex::new(asked) })
    }

    fn to_save(&self) -> Survey {
        let mut survey = self.survey.clone();
        if let Some((_, digest)) = self.asked.lock().unwrap_or_else(PoisonError::into_inner).forced {
            survey.note_forced(digest);
        }
        survey
    }

    pub fn layout(&self) -> &Layout {
        &self.survey.layout
    }

    pub fn epoch(&self) -> u64 {
        self.survey.epoch
    }

    /// For each of `paths`, which are from the worktree's root, whether it is ignored.
    pub fn ignore(&self, paths: &[Vec<u8>], is_folder: impl Fn(usize) -> bool) -> Result<Vec<bool>> {
        /// So few that the question fits in the socket, whether or not Git is reading.
        const AT_ONCE: usize = 32;
        let start = if self.path.is_empty() { 0 } else { self.path.len() + 1 };
        let paths = Vec::from_iter(paths.iter().map(|path| &path[start..]));
        let mut verdicts = vec![false; paths.len()];
        let open = Vec::from_iter((0..paths.len()).filter(|&at| !lists(&self.tracked, paths[at], is_folder(at))));
        if open.is_empty() {
            return Ok(verdicts);
        }
        let Asked { checker, forced } = &mut *self.asked.lock().unwrap_or_else(PoisonError::into_inner);
        let checker = match checker {
            Some(running) => running,
            None => {
                let mut command = self.git.command(&["check-ignore", "--no-index", "--stdin", "-z", "-v", "-n"])?;
                checker.insert(self.git.start(command.env("GIT_FLUSH", "1"))?)
            }
        };
        let mut matched = Vec::new();
        for some in open.chunks(AT_ONCE) {
            let question = Vec::from_iter(some.iter().map(|&at| paths[at]));
            let answers = match_patterns(checker, &question).ok_or_else(|| checker.failure())?;
            matched.extend(some.iter().zip(answers).filter_map(|(&at, is_matched)| is_matched.then_some(at)));
        }
        for at in matched {
            let (forced, _) = match forced {
                Some(known) => known,
                None => forced.insert(list_forced(&self.git)?),
            };
            verdicts[at] = !lists(forced, paths[at], is_folder(at));
        }
        Ok(verdicts)
    }
}

/// Whether `files`, which are in order, have this file, or one in this folder.
fn lists(files: &[Vec<u8>], path: &[u8], is_folder: bool) -> bool {
    let start = [path, &b"/"[..is_folder.into()]].concat();
    let next = files.get(files.partition_point(|file| *file < start));
    next.is_some_and(|file| if is_folder { file.starts_with(&start) } else { *file == start })
}

impl Survey {
    fn note_forced(&mut self, digest: u64) {
        if digest != self.forced {
            (self.forced, self.epoch) = (digest, random());
        }
    }
}

fn list_forced(git: &Git) -> Result<(Vec<Vec<u8>>, u64)> {
    let listing = git.run(&["ls-files", "-z", "--cached", "--ignored", "--exclude-standard"])?;
    Ok((fields(&listing).map(<[u8]>::to_vec).collect(), xxh3_64(&listing)))
}

fn match_patterns(checker: &mut Process, paths: &[&[u8]]) -> Option<Vec<bool>> {
    // With `./`, a name that begins with a colon is not taken for magic.
    let question = Vec::from_iter(paths.iter().flat_map(|path| [b"./", *path, b"\0"])).concat();
    checker.input.write_all(&question).ok()?;
    let mut answer: [Vec<u8>; 4] = Default::default();
    let mut next = || {
        for field in &mut answer {
            field.clear();
            checker.output.read_until(0, field).ok()?;
            field.pop_if(|end| *end == 0)?;
        }
        let [_source, _line, pattern, _path] = &answer;
        Some(pattern.first().is_some_and(|&start| start != b'!'))
    };
    paths.iter().map(|_| next()).collect()
}
