//! What a program does with one argument.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Language {
    Python,
    JavaScript,
    Perl,
    Ruby,
    Php,
    Awk,
    Sed,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Role {
    /// Data, or a path that is only listed or tested.
    Text,
    /// Text that does not reach its output, such as a search pattern or a password.
    Unprinted,
    Read,
    Write,
    /// Removed: a write that does not follow a final link.
    Delete,
    /// Read, and written in place.
    Edit,
    /// A directory that it makes.
    Create,
    /// Read and removed, with all below it.
    Move,
    /// Read, as the target of a new link.
    Link,
    /// Where the `read`, `move` and `link` operands go: this path, or into it when it is a directory.
    Destination,
    /// A directory that receives them.
    Into,
    /// A directory in which each URL is saved under its own name.
    Download,
    /// An archive that is unpacked into the `into` directory, or else the working one.
    Archive,
    /// A name in that archive, or a glob on them. Only these are unpacked.
    Member,
    /// The directory that it works in.
    Directory,
    /// Text, or a file to read after `@` or `<`: `@body.json`, `field=@file`.
    Data,
    /// A file to read, perhaps after `name=`, `file://` or `fileb://`; or a URL to fetch.
    Source,
    /// A mount, `host-path:container-path[:ro]`.
    Volume,
    /// Only files whose names match this glob are reached.
    Include,
    /// Files and directories whose names match this glob are not reached.
    Exclude,
    /// As `include`, or as `exclude` after `!`.
    Glob,
    /// A URL or `[user@]host[:port]`.
    Host,
    /// A URL, if it has a scheme; else text, such as a package's name.
    Url,
    /// A database's name, which may come with its host: a URL, `host:port/name` or `host=… dbname=…`.
    Connection,
    /// A database's file. It is read, and written if the `input` may change it.
    Database,
    /// A container image; its registry is reached.
    Image,
    /// A container that is defined elsewhere, and like an image may be named for its program.
    Service,
    /// A Go module's path, whose first name is a host if it has a dot.
    Module,
    /// `host:port:other`, which sends what is meant for one host to the other.
    Route,
    /// A Git remote's name or URL.
    GitRemote,
    /// A branch to switch to, or a path to overwrite.
    GitCheckout,
    /// A revision, `REV:path`, or a path whose content Git shows.
    GitObject,
    /// The rest of the arguments are a command to run. Options end here.
    Command,
    /// A program that is run with the rest of the arguments, if the table has it; else text, such as a script's name.
    Program,
    /// The rest of the arguments are joined and run by a shell. Options end here.
    ShellWords,
    /// Shell code.
    Shell,
    /// A file of shell code.
    Script,
    /// An argument of the code or script, which sees it as `$1` or the like.
    Argument,
    /// `NAME=VALUE` for the environment of what it runs. As an operand, it takes only words with `=`.
    Env,
    /// The name of a variable that it removes from that environment.
    Unset,
    /// A patch, whose files are written.
    Patch,
    /// A file that holds a patch.
    PatchFile,
    /// Text that it acts on, such as SQL, for `match.content`.
    Input,
    /// A file of such text.
    InputFile,
    /// Code in another language.
    Code(Language),
    /// A file of such code. It is read; its code is followed only when the same call wrote it.
    CodeFile(Language),
    /// The value of this fact for this invocation: `fact:kube.context`.
    Fact(String),
    /// The value of this fact from here on: `set:git.branch`.
    Set(String),
}

const NAMES: [(&str, Role); 58] = [
    ("text", Role::Text),
    ("unprinted", Role::Unprinted),
    ("read", Role::Read),
    ("write", Role::Write),
    ("delete", Role::Delete),
    ("edit", Role::Edit),
    ("create", Role::Create),
    ("move", Role::Move),
    ("link", Role::Link),
    ("destination", Role::Destination),
    ("into", Role::Into),
    ("download", Role::Download),
    ("archive", Role::Archive),
    ("member", Role::Member),
    ("directory", Role::Directory),
    ("data", Role::Data),
    ("source", Role::Source),
    ("volume", Role::Volume),
    ("include", Role::Include),
    ("exclude", Role::Exclude),
    ("glob", Role::Glob),
    ("host", Role::Host),
    ("url", Role::Url),
    ("connection", Role::Connection),
    ("database", Role::Database),
    ("image", Role::Image),
    ("service", Role::Service),
    ("module", Role::Module),
    ("route", Role::Route),
    ("program", Role::Program),
    ("git-remote", Role::GitRemote),
    ("git-checkout", Role::GitCheckout),
    ("git-object", Role::GitObject),
    ("command", Role::Command),
    ("shell-words", Role::ShellWords),
    ("shell", Role::Shell),
    ("script", Role::Script),
    ("argument", Role::Argument),
    ("env", Role::Env),
    ("unset", Role::Unset),
    ("patch", Role::Patch),
    ("patch-file", Role::PatchFile),
    ("input", Role::Input),
    ("input-file", Role::InputFile),
    ("python", Role::Code(Language::Python)),
    ("javascript", Role::Code(Language::JavaScript)),
    ("perl", Role::Code(Language::Perl)),
    ("ruby", Role::Code(Language::Ruby)),
    ("php", Role::Code(Language::Php)),
    ("awk", Role::Code(Language::Awk)),
    ("sed", Role::Code(Language::Sed)),
    ("python-file", Role::CodeFile(Language::Python)),
    ("javascript-file", Role::CodeFile(Language::JavaScript)),
    ("perl-file", Role::CodeFile(Language::Perl)),
    ("ruby-file", Role::CodeFile(Language::Ruby)),
    ("php-file", Role::CodeFile(Language::Php)),
    ("awk-file", Role::CodeFile(Language::Awk)),
    ("sed-file", Role::CodeFile(Language::Sed)),
];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Count {
    One,
    Optional,
    Many,
}

/// A role and how many arguments have it, written `read`, `read?` or `read...`.
///
/// `remote-` before a path role, as in `remote-read`, lets the argument be `host:path` or a URL, which is not local.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema), schemars(with = "String", title = "Role"))]
#[serde(try_from = "String", into = "String")]
pub struct Slot {
    pub role: Role,
    pub count: Count,
    pub may_be_remote: bool,
    /// An option with two values, such as jq's `--rawfile NAME FILE`, is written `text read`. The first is text.
    pub follows_text: bool,
}

#[derive(Debug, thiserror::Error)]
#[error("`{0}` is not a role")]
pub struct UnknownRole(pub String);

impl Role {
    /// Whether the words after an operand with this role belong to a script or to another program.
    pub fn ends_options(&self) -> bool {
        self.takes_the_rest() || matches!(self, Role::Script | Role::CodeFile(_) | Role::Argument)
    }

    pub fn takes_the_rest(&self) -> bool {
        matches!(self, Role::Command | Role::ShellWords)
    }

    /// The names that take no parameter.
    pub fn names() -> impl Iterator<Item = &'static str> {
        NAMES.into_iter().map(|(name, _)| name)
    }
}

impl FromStr for Slot {
    type Err = UnknownRole;

    fn from_str(text: &str) -> Result<Self, UnknownRole> {
        let strip = |text, prefix| str::strip_prefix(text, prefix).map_or((text, false), |rest| (rest, true));
        let (name, follows_text) = strip(text, "text ");
        let (name, may_be_remote) = strip(name, "remote-");
        let (name, count) = match (name.strip_suffix("..."), name.strip_suffix('?')) {
            (Some(name), _) => (name, Count::Many),
            (_, Some(name)) => (name, Count::Optional),
            _ => (name, Count::One),
        };
        static TABLE: [(&str, Role); NAMES.len()] = NAMES;
        let role = match name.split_once(':') {
            Some(("fact", fact)) => Some(Role::Fact(fact.into())),
            Some(("set", fact)) => Some(Role::Set(fact.into())),
            _ => TABLE.iter().find(|(known, _)| *known == name).map(|(_, role)| role.clone()),
        };
        Ok(Slot { role: role.ok_or_else(|| UnknownRole(name.into()))?, count, may_be_remote, follows_text })
    }
}

impl fmt::Display for Slot {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(if self.follows_text { "text " } else { "" })?;
        out.write_str(if self.may_be_remote { "remote-" } else { "" })?;
        match &self.role {
            Role::Fact(fact) => write!(out, "fact:{fact}")?,
            Role::Set(fact) => write!(out, "set:{fact}")?,
            role => out.write_str(NAMES.iter().find(|(_, known)| known == role).ok_or(fmt::Error)?.0)?,
        }
        out.write_str(match self.count {
            Count::One => "",
            Count::Optional => "?",
            Count::Many => "...",
        })
    }
}

impl TryFrom<String> for Slot {
    type Error = UnknownRole;

    fn try_from(text: String) -> Result<Self, UnknownRole> {
        text.parse()
    }
}

impl From<Slot> for String {
    fn from(slot: Slot) -> String {
        slot.to_string()
    }
}
