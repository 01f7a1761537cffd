//! Reads a policy's files, and what they include.

use std::collections::HashMap;
use std::fs::File;
use std::io::ErrorKind;
use std::path::{Component, Path, PathBuf};

use gatec_gate::input;

use crate::diagnostic::words::{quote, suggest};
use crate::diagnostic::{Place, Problem, Report};
use crate::limits::{MAX_FILES, MAX_INCLUDE_DEPTH, MAX_POLICY_BYTES};
use crate::packs::{self, PACKS};
use crate::source::{SourceId, Sources};
use crate::yaml::{self, Node, Usage};

/// Reads files from elsewhere than the disk.
type Tree = Box<dyn Fn(&Path) -> std::io::Result<Vec<u8>>>;

/// Takes the place of [`yaml::parse`].
type Parser<'a> = &'a mut dyn FnMut(&str, SourceId, &mut Usage, &mut Report) -> Option<Node>;

/// As the fields of [`Loader`].
pub(crate) struct Loaded {
    pub sources: Sources,
    pub report: Report,
    pub documents: Vec<Node>,
    pub askers: Vec<Vec<Asker>>,
    pub inputs: Vec<PathBuf>,
    pub usage: Usage,
}

#[derive(Default)]
pub(crate) struct Loader<'a> {
    pub tree: Option<Tree>,
    parser: Option<Parser<'a>>,
    pub sources: Sources,
    pub report: Report,
    /// Checked trees. A file comes after what it includes.
    pub documents: Vec<Node>,
    /// For each document, who asked for it.
    pub askers: Vec<Vec<Asker>>,
    pub inputs: Vec<PathBuf>,
    /// Real paths and pack names, each with its document. Each is read once, however often it is named.
    seen: HashMap<PathBuf, Option<usize>>,
    /// The real paths of the files that are being included, outermost first.
    chain: Vec<PathBuf>,
    bytes: usize,
    usage: Usage,
}

#[derive(Clone, Copy)]
pub(crate) enum Asker {
    User,
    /// The position of a document that includes it.
    Document(usize),
}

/// Where a file's includes are looked for.
#[derive(Clone, Copy)]
struct Folder<'a> {
    /// The real folder of the file that the user named. Nothing outside it is read.
    root: &'a Path,
    real: &'a Path,
    /// As the user would spell it.
    shown: &'a Path,
}

fn parent(path: &Path) -> &Path {
    path.parent().unwrap_or(path)
}

impl<'a> Loader<'a> {
    pub fn with_parser(parser: Parser<'a>) -> Self {
        Loader { parser: Some(parser), ..Loader::default() }
    }

    pub fn load_files(mut self, paths: &[PathBuf]) -> Loaded {
        paths.iter().for_each(|path| self.load_file(path));
        if paths.is_empty() {
            self.report.add(Problem::error("no-commitments", Place::File(String::new()), "no file was given"));
        }
        self.finish()
    }

    pub fn finish(self) -> Loaded {
        let Loader { sources, report, documents, askers, inputs, usage, .. } = self;
        Loaded { sources, report, documents, askers, inputs, usage }
    }

    pub fn load_file(&mut self, path: &Path) {
        // A pipe such as /dev/stdin has no real path.
        let real = path.canonicalize().unwrap_or_else(|_| path.to_owned());
        self.file(path, &real, parent(&real), Place::File(path.display().to_string()));
        self.note_asker(&real, Asker::User);
    }

    pub fn load_text(&mut self, name: &str, text: &str) {
        self.users_text(name, text, None);
    }

    fn users_text(&mut self, name: &str, text: &str, folder: Option<Folder>) {
        if let Some(document) = self.text(name, text.to_owned(), folder) {
            self.askers[document].push(Asker::User);
        }
    }

    fn note_asker(&mut self, name: &Path, asker: Asker) {
        if let Some(Some(document)) = self.seen.get(name) {
            self.askers[*document].push(asker);
        }
    }

    /// As [`load_file`](Self::load_file), for a file that has been read.
    pub fn load_read(&mut self, shown: &Path, real: &Path, text: &str) {
        self.seen.insert(real.to_owned(), None);
        self.chain.push(real.to_owned());
        let folder = Folder { root: parent(real), real: parent(real), shown: parent(shown) };
        self.users_text(&shown.display().to_string(), text, Some(folder));
        self.chain.pop();
    }

    fn real_path(&self, path: &Path) -> std::io::Result<PathBuf> {
        match self.tree {
            Some(_) => Ok(gatec_gate::path::normalize(&path.to_string_lossy()).as_ref().into()),
            None => path.canonicalize(),
        }
    }

    fn file(&mut self, shown: &Path, real: &Path, root: &Path, named_at: Place) {
        if self.seen.contains_key(real) {
            return;
        }
        self.seen.insert(real.to_owned(), None);
        self.inputs.push(shown.to_owned());
        let name = shown.display().to_string();
        let room = MAX_POLICY_BYTES.saturating_sub(self.bytes);
        let read = match &self.tree {
            Some(tree) => tree(real).and_then(|bytes| input::text(&bytes[..], room)),
            None => File::open(real).and_then(|file| input::text(file, room)),
        };
        match read {
            Ok(text) => {
                self.chain.push(real.to_owned());
                let document = self.text(&name, text, Some(Folder { root, real: parent(real), shown: parent(shown) }));
                self.seen.insert(real.to_owned(), document);
                self.chain.pop();
            }
            Err(error) if error.kind() == ErrorKind::FileTooLarge => _ = self.has_room(&name, room + 1),
            Err(error) => {
                self.report.add(Problem::error("unreadable", named_at, format!("cannot read {name}: {error}")))
            }
        }
    }

    fn text(&mut self, name: &str, text: String, folder: Option<Folder>) -> Option<usize> {
        self.has_room(name, text.len()).then(|| self.parse(name, text, folder))?
    }

    fn has_room(&mut self, name: &str, bytes: usize) -> bool {
        self.bytes += bytes;
        let excess = match self.bytes > MAX_POLICY_BYTES {
            true => format!("the policy is larger than {} MiB", MAX_POLICY_BYTES >> 20),
            false if self.seen.len() > MAX_FILES => format!("the policy has more than {MAX_FILES} files"),
            false => return true,
        };
        self.report.add(Problem::error("limit", Place::File(name.to_owned()), excess));
        false
    }

    /// Returns the position of its document.
    fn parse(&mut self, name: &str, text: String, folder: Option<Folder>) -> Option<usize> {
        let source = self.sources.add(name, text);
        let text = self.sources.get(source).text();
        let mut document = match &mut self.parser {
            Some(parse) => parse(text, source, &mut self.usage, &mut self.report)?,
            None => yaml::parse(text, source, &mut self.usage, &mut self.report)?,
        };
        if !document.is_null() && !crate::format::check(&mut document, text, &mut self.report) {
            return None;
        }
        // A file that was cut short must not pass for a policy that allows everything.
        let substance = ["commitments", "include", "programs", "checkpoints", "evidence", "skills", "audit"];
        if !document.flawed && substance.iter().all(|key| document.get(key).is_none()) {
            let problem =
                Problem::error("no-commitments", Place::File(name.to_owned()), "the file has no `commitments`");
            self.report.add(problem.hint("a policy that is meant to be empty says `commitments: []`"));
        }
        let mut included = Vec::new();
        for include in document.list("include") {
            match self.include(include, folder) {
                Ok(name) => included.push(name),
                Err(problem) => self.report.add(*problem),
            }
        }
        let position = self.documents.len();
        included.iter().for_each(|name| self.note_asker(name, Asker::Document(position)));
        self.documents.push(document);
        self.askers.push(Vec::new());
        Some(position)
    }

    /// Returns the real path, or the pack's name.
    fn include(&mut self, include: &Node, folder: Option<Folder>) -> Result<PathBuf, Box<Problem>> {
        let name = include.text();
        let refuse = |why: String| Problem::error("include", include.span, why);
        let pack_names = || PACKS.iter().map(|pack| pack.name);
        if let Some(pack) = packs::find(name) {
            if !self.seen.contains_key(Path::new(name)) {
                let document = self.text(pack.name, pack.text.to_owned(), None);
                self.seen.insert(name.into(), document);
            }
            return Ok(name.into());
        }
        if let Some(short) = name.strip_prefix("gatec:") {
            let near = pack_names().find(|pack| pack.starts_with(name) && !short.is_empty()).unwrap_or(name);
            let problem = Problem::error("unknown-pack", include.span, format!("there is no pack {}", quote(name)));
            return Err(problem.maybe_hint(suggest(near, pack_names())).into());
        }
        let meant_pack = packs::find(&format!("gatec:{name}")).map(|pack| format!("did you mean `{}`?", pack.name));
        let Some(folder) = folder else {
            let hint = meant_pack.or_else(|| suggest("", pack_names()));
            return Err(refuse("only built-in packs can be included here".into()).maybe_hint(hint).into());
        };
        let real = self.real_path(&folder.real.join(name)).map_err(|error| {
            let hint = meant_pack.unwrap_or("a path is relative to the file that includes it".into());
            refuse(format!("cannot read {}: {error}", quote(name))).hint(hint)
        })?;
        let problem = if !real.starts_with(folder.root) {
            refuse(format!("{} is outside the policy's folder", quote(name)))
                .hint("move it in, or name both files on the command line")
        } else if self.tree.is_none() && !real.is_file() {
            refuse(format!("{} is not a file", quote(name))).hint("name each file to include")
        } else if self.chain.contains(&real) {
            refuse(format!("{} includes itself through this line", quote(name))).hint("remove one of the includes")
        } else if self.chain.len() > MAX_INCLUDE_DEPTH {
            Problem::error("limit", include.span, format!("includes nest more than {MAX_INCLUDE_DEPTH} deep"))
        } else {
            let shown: PathBuf =
                folder.shown.join(name).components().filter(|part| *part != Component::CurDir).collect();
            self.file(&shown, &real, folder.root, include.span.into());
            return Ok(real);
        };
        Err(problem.into())
    }
}
