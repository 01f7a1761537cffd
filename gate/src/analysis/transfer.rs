//! What the roles of a program's arguments do to files and hosts.

use super::Analyser;
use super::files::{Filter, Touch};
use super::invoke::{Origin, Run, Use};
use super::variables::Key;
use crate::effect::{Arg, Extent, Stream, Target, What};
use crate::host::{FileKind, Skip};
use crate::limit::MAX_COMMAND_BYTES;
use crate::program::{Prints, Role};
use crate::selection::{Selection, Test};
use crate::text::{self, Unknown};
use crate::{patch, path};

/// Those whose URLs start with a host, unlike `s3`. `srv` ends `mongodb+srv`.
const NETWORK_SCHEMES: &str =
    "http https ssh sftp scp rsync ftp ftps git oci postgres postgresql mysql mongodb srv redis rediss";

/// The scheme of `scheme://…`, less a prefix such as `git+`.
fn scheme(word: &str) -> Option<&str> {
    let (scheme, _) = word.split_once("://").filter(|(scheme, _)| !scheme.contains('/'))?;
    scheme.rsplit(|letter: char| !letter.is_ascii_alphanumeric()).next()
}

pub(super) fn is_network_url(word: &str) -> bool {
    scheme(word).is_some_and(|scheme| NETWORK_SCHEMES.split(' ').any(|known| known.eq_ignore_ascii_case(scheme)))
}

/// The name under which a download is saved, if its URL has one.
fn saved_name(url: &str) -> Option<&str> {
    let address = url.split_once("://").map_or(url, |(_, rest)| rest).split(['?', '#']).next()?;
    address.rsplit_once('/').map(|(_, name)| name).filter(|name| !name.is_empty())
}

/// The hosts in `host=a,b dbname=c` or `host.example:port/name`.
fn connection_hosts(word: &str) -> impl Iterator<Item = &str> {
    let listed = word.split(' ').filter_map(|pair| pair.strip_prefix("host=").or(pair.strip_prefix("hostaddr=")));
    let leading =
        word.split_once('/').map(|(host, _)| host).filter(|host| host.contains(['.', ':']) && !host.contains('='));
    listed.flat_map(|hosts| hosts.trim_matches('\'').split(',')).chain(leading)
}

/// The file in `type=bind,src=FILE,…`.
fn mount_source(word: &str) -> Option<&str> {
    word.split(',').find_map(|field| field.strip_prefix("source=").or(field.strip_prefix("src=")))
}

/// Whether the argument names a place elsewhere: `host:path`, a URL, or a pod's `namespace/name:path`.
fn is_elsewhere(run: &Run, used: &Use) -> bool {
    let word = used.args[0].text;
    let names = if run.arguments.commands.len() > 1 && !word.starts_with(['.', '/']) { 2 } else { 1 };
    used.slot.may_be_remote && word.split('/').take(names).any(|name| name.contains(':'))
}

impl<'a> Analyser<'a> {
    pub(super) fn use_path(&mut self, run: &Run<'a>, used: &Use<'a>) {
        let (arg, word) = (used.args[0], used.args[0].text);
        let touch = if used.is_operand() || used.slot.role == Role::Source { run.touch } else { Touch::PATH };
        if is_elsewhere(run, used) {
            // After a subcommand, the name before the colon is a container's or a pod's.
            if is_network_url(word) || (scheme(word).is_none() && run.arguments.commands.len() == 1) {
                self.reach(word);
            }
            return;
        }
        match &used.slot.role {
            Role::Set(fact) => self.store_fact(fact, if word == "-" { Arg::new(Unknown::Any.marker()) } else { arg }),
            _ if word == "-" => {}
            Role::CodeFile(_) if is_network_url(word) => {}
            Role::Read | Role::Archive | Role::InputFile | Role::PatchFile | Role::CodeFile(_) => {
                self.read_path(arg, touch)
            }
            Role::Write => self.write_operand(run, used, touch),
            Role::Edit => {
                self.read_path(arg, touch);
                self.write_path(arg, touch);
                self.edit_below(run, arg);
            }
            Role::Delete => self.write_path(arg, Touch { keeps_link: true, ..touch }),
            Role::Create => {
                let path = self.absolute(word);
                if !self.is_directory(path) {
                    self.write_path(arg, Touch::PATH);
                    self.overlay.touch(path, true);
                }
            }
            Role::Move => {
                self.read_path(arg, Touch::REMOVAL);
                self.write_path(arg, Touch::REMOVAL);
            }
            Role::Link => self.read_path(arg, Touch::PATH),
            Role::Data => {
                let marked = word.find(['@', '<']).filter(|at| {
                    *at == 0
                        || word[..*at]
                            .trim_end_matches([':', '='])
                            .bytes()
                            .all(|byte| byte.is_ascii_alphanumeric() || b"_-[].".contains(&byte))
                });
                let file = marked
                    .and_then(|at| word[at + 1..].split(';').next())
                    .filter(|file| *file != "-" && !file.contains(['>', '\n']));
                file.into_iter().for_each(|file| self.read_path(Arg::new(file.trim_matches('"')), Touch::PATH));
            }
            Role::Download => self.download(run, word),
            Role::Source | Role::Url | Role::Connection if is_network_url(word) => {
                self.reach(&word[word.find(scheme(word).unwrap_or_default()).unwrap_or(0)..])
            }
            Role::Url if word.starts_with("git@") => self.reach(word),
            Role::Connection if word.ends_with(".js") => self.read_path(arg, Touch::PATH),
            Role::Connection => connection_hosts(word).for_each(|host| self.reach(host)),
            Role::Source => {
                let named = mount_source(word).or(word.split_once('=').map(|(_, file)| file)).unwrap_or(word);
                let file =
                    ["file://", "fileb://"].iter().find_map(|scheme| named.strip_prefix(scheme)).unwrap_or(named);
                if scheme(file).is_none() {
                    self.read_path(Arg { text: file, ..arg }, touch);
                }
            }
            Role::Volume => self.volume(word),
            Role::Host => {
                self.reach(word);
                self.overlay.downloads.extend(saved_name(word).filter(|_| scheme(word).is_some() && run.downloads()));
            }
            Role::Module => {
                let host = word.split_once('/').map(|(first, _)| first).filter(|first| first.contains('.'));
                host.into_iter().for_each(|host| self.reach(host));
            }
            Role::Route => {
                let others = word.splitn(3, ':').nth(2).unwrap_or(if text::is_known(word) { "" } else { word });
                others.split(',').filter(|other| !other.starts_with(':')).for_each(|other| self.reach(other));
            }
            Role::Image => {
                let registry = word
                    .split_once('/')
                    .map(|(first, _)| first)
                    .filter(|first| first.contains(['.', ':']) || *first == "localhost" || !text::is_known(first));
                self.reach(registry.unwrap_or(if text::starts_arbitrary(word) { word } else { "docker.io" }));
            }
            _ => {}
        }
    }

    /// Keeps a fact with the directory that it was set in, since a branch belongs to one repository.
    pub(super) fn store_fact(&mut self, fact: &'a str, value: Arg<'a>) {
        let stored = self.arena.alloc([Arg::new(value.text), Arg::new(self.cwd())]);
        self.found.variables.set_items(Key::Stored(fact), stored);
    }

    fn write_operand(&mut self, run: &Run<'a>, used: &Use<'a>, touch: Touch<'a>) {
        let content = match run.usage.prints {
            Prints::Input if used.is_operand() => self.scope.stdin,
            _ if run.downloads() && used.origin == Origin::Option => Stream::Text(Unknown::Downloaded.marker()),
            _ => return self.write_path(used.args[0], touch),
        };
        match self.target(used.args[0], touch) {
            Some(target) => self.write_content(target, content, run.arguments.has("-a")),
            None => self.deliver(&used.args[..1], content),
        }
    }

    /// A formatter that is given a folder may change the files in it. Given the whole workspace, it is taken to leave
    /// out what the project has it ignore.
    fn edit_below(&mut self, run: &Run<'a>, folder: Arg<'a>) {
        let path = self.absolute(folder.text);
        if run.touch.tree.is_none()
            && folder.found.is_none()
            && path != self.context.workspace
            && self.is_directory(path)
        {
            let includes =
                self.arena.alloc_slice_copy(&Vec::from_iter(run.having(Role::Include).map(|glob| glob.text)));
            let filter = Filter { skip: Skip { hidden: false, ignored: true }, includes, ..Filter::default() };
            let all = self.filtered(folder.text, filter);
            let some = self.some_among(all);
            self.write_path(some, Touch::PATH);
        }
    }

    /// A word that names some of the selected files.
    fn some_among(&mut self, all: Selection<'a>) -> Arg<'a> {
        self.found_among(Selection { test: Test::All(self.arena.alloc([Test::Unknown, all.test])), ..all })
    }

    /// Saves each URL in `folder`, under its own name or one that is given with `--output`.
    fn download(&mut self, run: &Run<'a>, folder: &'a str) {
        self.write_path(Arg::new(folder), Touch::PATH);
        if !self.spend(run.uses.len()) {
            return;
        }
        let given =
            run.arguments.options.iter().filter(|option| option.is("--output")).flat_map(|option| option.values);
        let urls = run.uses.iter().filter(|used| used.slot.role == Role::Host && used.origin != Origin::Implicit);
        // Whatever the URL turns out to be, the name has no slash.
        let flat = |name: &str| {
            name.replace(Unknown::Downloaded.marker(), text::ANY).replace(text::ANY, Unknown::Name.marker())
        };
        let own = urls.filter_map(|used| saved_name(used.args[0].text)).map(flat);
        let is_named = run.arguments.has("--output") && !run.arguments.has("--remote-name");
        for name in given.map(|name| name.text.to_owned()).chain(own.filter(|_| !is_named)) {
            let file = Arg::new(self.concat(&[folder, "/", name.as_str()]));
            if let Some(target) = self.target(file, Touch::PATH) {
                self.write_content(target, Stream::Text(Unknown::Downloaded.marker()), false);
            }
        }
    }

    fn volume(&mut self, mount: &'a str) {
        let source = mount_source(mount).or(mount.split_once(':').map(|(source, _)| source));
        // Anything else is the name of a volume.
        let Some(source) = source.filter(|source| source.starts_with('.') || path::is_rooted(source)) else { return };
        self.read_path(Arg::new(source), Touch::PATH);
        if !mount.split([':', ',']).any(|flag| matches!(flag, "ro" | "readonly" | "readonly=true")) {
            self.write_path(Arg::new(source), Touch::PATH);
        }
    }

    /// The writes of a copy, a move or a link at its destination.
    pub(super) fn transfer(&mut self, run: &Run<'a>) {
        let sources = || {
            run.uses
                .iter()
                .filter(|used| used.is_operand() && matches!(used.slot.role, Role::Read | Role::Move | Role::Link))
        };
        let named = run.uses.iter().find(|used| matches!(used.slot.role, Role::Destination | Role::Into));
        let (destination, into) = match named {
            Some(used) if is_elsewhere(run, used) || used.args[0].text == "-" => return,
            Some(used) => (used.args[0], used.slot.role == Role::Into || sources().count() > 1),
            None if sources().any(|used| used.slot.role == Role::Link) => (Arg::new("."), true),
            None => return,
        };
        if sources().next().is_none() {
            return self.write_path(destination, Touch::PATH);
        }
        for used in sources() {
            let source = used.args[0];
            let contents = source.text.ends_with("/.") || (used.slot.may_be_remote && source.text.ends_with('/'));
            let exact = contents || run.arguments.has("--no-target-directory");
            let place = if exact { destination } else { self.place(source, destination, into) };
            match used.slot.role {
                // What is at the destination and not in the source is deleted.
                _ if run.arguments.has("--delete") => self.write_path(place, run.touch),
                _ if is_elsewhere(run, used) => self.write_path(place, Touch::PATH),
                Role::Link => self.link(source, place, run.arguments.has("-s")),
                Role::Move => self.arrive(source, place, Touch::TREE, contents),
                _ => self.arrive(source, place, run.touch, contents),
            }
        }
    }

    /// A copy or a move that inline code makes.
    pub(super) fn copy(&mut self, role: &Role, from: Arg<'a>, to: Arg<'a>) {
        self.read_path(from, Touch::TREE);
        if *role == Role::Move {
            self.write_path(from, Touch::REMOVAL);
        }
        let place = self.place(from, to, false);
        self.arrive(from, place, Touch::TREE, false);
    }

    /// Where `source` lands when it is sent to `destination`.
    fn place(&mut self, source: Arg<'a>, destination: Arg<'a>, into: bool) -> Arg<'a> {
        let path = self.absolute(destination.text);
        let named_as_folder =
            destination.text.ends_with('/') || matches!(path::base_name(destination.text), "." | "..");
        let surely_folder = [self.context.home, self.context.workspace, "/tmp"].contains(&path);
        if !(into || named_as_folder || surely_folder || source.many || self.is_directory(path)) {
            return destination;
        }
        let name = path::file_name(source.text.rsplit(':').next().unwrap_or_default());
        Arg::new(self.concat(&[destination.text, "/", &name]))
    }

    fn arrive(&mut self, source: Arg<'a>, place: Arg<'a>, touch: Touch<'a>, contents: bool) {
        let Some(target) = self.target(place, Touch::PATH) else { return };
        let from = self.absolute(source.text);
        let extent = match (touch.tree, touch.tree.and_then(|_| self.context.host.kind(from))) {
            (None, _) | (_, Some(FileKind::File)) => Extent::Path,
            (Some(filter), Some(FileKind::Directory)) => {
                Extent::Selected { selection: self.arena.alloc(self.filtered(source.text, filter)), whole_trees: false }
            }
            // With no source on disk to go by, only a folder that is copied whole is taken to fill its place.
            _ if contents || matches!(path::base_name(place.text), "." | "..") => Extent::Path,
            _ => Extent::Tree,
        };
        let content = self.content_of(source);
        self.write_content(Target { extent, ..target }, content, false);
    }

    fn link(&mut self, source: Arg<'a>, place: Arg<'a>, symbolic: bool) {
        let Some(target) = self.target(place, Touch { tree: None, keeps_link: true }) else { return };
        let pointee =
            if symbolic { self.keep(path::join(&path::parent(target.path), source.text)) } else { source.text };
        let pointee = self.absolute(pointee);
        if pointee != self.absolute(source.text) {
            self.read_path(Arg::new(pointee), Touch::PATH);
        }
        self.overlay.touch(target.path, false);
        self.overlay.link(target.path, pointee);
        self.emit(What::Write(self.arena.alloc(target), None));
    }

    /// The files of a patch.
    pub(super) fn patch(&mut self, patch: Stream<'a>) {
        let text = match patch {
            Stream::File(path) => {
                self.context.host.read(path, MAX_COMMAND_BYTES * 16).map_or("", |text| self.keep(text))
            }
            stream => self.spelled_out(stream).unwrap_or_default(),
        };
        if text::starts_arbitrary(text) {
            return self.write_path(Arg::new(Unknown::Any.marker()), Touch::PATH);
        }
        let git = self.invocation().filter(|invocation| invocation.program() == "git").map(|git| git.arguments);
        let level = self.invocation().and_then(|invocation| invocation.arguments.value("-p")?.parse().ok());
        let folder = git.and_then(|arguments| arguments.value("--directory")).map_or(["", ""], |folder| [folder, "/"]);
        // The level that the names suggest counts too: a patch that fails at the given one is tried again at that.
        let mut files = patch::files(text);
        let at_level = level.or(git.map(|_| 1)).map(|level| patch::files_at_level(text, Some(level)));
        files.extend(at_level.filter(|at_level| *at_level != files).into_iter().flatten());
        for file in files {
            let content = file.content.map(|content| self.keep(content));
            let path = self.concat(&[folder[0], folder[1], &file.path]);
            self.file_use(path, &file.access, content, false);
        }
    }

    /// Lines that name some of the files that a search reads.
    pub(super) fn some_of(&mut self, files: &[Arg<'a>], touch: Touch<'a>) -> Stream<'a> {
        let found = files.iter().map(|file| {
            let all = match (file.found, touch.tree) {
                (Some(selection), _) => *selection,
                (None, Some(filter)) => self.filtered(file.text, filter),
                (None, None) => return *file,
            };
            self.some_among(all)
        });
        let found: Vec<_> = found.collect();
        Stream::Lines(self.arena.alloc_slice_copy(&found))
    }
}
