//! What the usual calls of each language do.

use super::value::{NUMBER, Value};
use crate::program::Language;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Call {
    // These act on their first argument.
    Read,
    Write,
    DeleteTree,
    Chdir,
    Url,
    /// A host and a port, as a pair.
    Address,
    UnpackInto,
    /// An archive, then the folder to unpack it in.
    Unpack,
    /// Writes each argument that is text, as Perl's `unlink`.
    WriteAll,
    /// A path, then a mode.
    Open,
    /// Perl's: a handle, then a mode and a path, or both in one.
    OpenHandle,
    /// A method, then a URL.
    Request,
    /// A URL, then the file to save it in.
    Download,
    /// Reads its argument, or else `.env`.
    Dotenv,
    // A source, then a destination.
    Copy,
    Move,
    /// A command line, a list of words, or the words themselves.
    Run,
    /// A program, then a list of its arguments.
    Spawn,
    /// A program, then the whole of its argv.
    Exec,
    /// Code in the same language.
    Eval,
    // These only give a value.
    Import,
    /// Its first argument, as text.
    Same,
    /// Its arguments, as one path with methods.
    Path,
    List,
    JoinPaths,
    /// As `JoinPaths`, but a leading slash does not start again.
    JoinSegments,
    Parent,
    FileName,
    /// The paths that match its argument.
    Glob,
    Split,
    Join,
    Format,
    Environment,
    Enumerate,
    Gives(Value<'static>),
}

use Call::*;

const HOME: Value = Value::Path("~");
const HERE: Value = Value::Path(".");
// The markers are those of `Unknown::Name` and `Unknown::Token`.
const NAMES: Value = Value::List(&[Value::Text("\u{FDD2}")]);
const TEMPORARY: Value = Value::Text("/tmp/\u{FDD3}");
const STAMP: Value = Value::Text("\u{FDD3}");

/// A function by its full name, in which `::` and `->` are dots.
pub(super) fn function(language: Language, name: &str) -> Option<Call> {
    let (module, name) = name.rsplit_once('.').unwrap_or(("", name));
    match language {
        Language::Python => python(module, name),
        Language::JavaScript => javascript(module, name.strip_suffix("Sync").unwrap_or(name)),
        Language::Perl => perl(module, name),
        Language::Ruby => ruby(module, name),
        Language::Php => php(module, name),
        Language::Awk | Language::Sed => match name {
            "system" => Some(Run),
            "sprintf" => Some(Format),
            _ => None,
        },
    }
}

fn python(module: &str, name: &str) -> Option<Call> {
    Some(match (module, name) {
        ("" | "builtins" | "io" | "codecs" | "os" | "gzip" | "bz2" | "lzma" | "tarfile" | "aiofiles", "open") => Open,
        ("zipfile", "ZipFile") | ("h5py", "File") | ("PIL.Image", "open") => Open,
        ("", "exec" | "eval") => Eval,
        ("", "__import__") | ("importlib", "import_module") => Import,
        ("", "str" | "list" | "sorted" | "tuple" | "set" | "reversed") | ("shlex", "quote") | ("os", "fspath") => Same,
        ("", "range") => Gives(Value::List(&[NUMBER])),
        ("", "int" | "len") | ("os", "getpid") => Gives(NUMBER),
        ("", "enumerate") => Enumerate,
        ("os", "remove" | "unlink" | "rmdir" | "removedirs" | "mkdir" | "makedirs" | "chmod" | "chown") => Write,
        ("os", "truncate" | "utime") | ("shutil", "chown") => Write,
        ("os", "rename" | "renames" | "replace") | ("shutil", "move") => Move,
        ("os", "link" | "symlink") | ("shutil", "copy" | "copy2" | "copyfile" | "copytree") => Copy,
        ("shutil", "unpack_archive") => Unpack,
        ("socket", "socket") => Gives(Value::Library("socket")),
        ("socket", "create_connection" | "connect" | "connect_ex") => Address,
        ("shutil", "rmtree") => DeleteTree,
        ("os" | "contextlib", "chdir") => Chdir,
        ("os", "system" | "popen") | ("pty" | "pexpect", "spawn" | "run") => Run,
        ("subprocess", "run" | "call" | "check_call" | "check_output" | "Popen" | "getoutput" | "getstatusoutput") => {
            Run
        }
        ("asyncio", "create_subprocess_shell" | "create_subprocess_exec") => Run,
        ("os", "execv" | "execvp" | "execve" | "execvpe" | "execl" | "execlp") => Exec,
        ("os", "getenv") | ("os.environ", "get") => Environment,
        ("os", "getcwd") | ("pathlib.Path" | "Path", "cwd") => Gives(HERE),
        ("pathlib.Path" | "Path", "home") => Gives(HOME),
        ("os", "listdir") => Gives(NAMES),
        ("os.path", "join") => JoinPaths,
        ("os.path", "expanduser" | "abspath" | "realpath" | "normpath") => Same,
        ("os.path", "dirname") => Parent,
        ("os.path", "basename") => FileName,
        ("pathlib" | "", "Path" | "PosixPath" | "PurePath") => Path,
        ("glob", "glob" | "iglob") => Glob,
        ("shlex", "split") => Split,
        ("tempfile", "mkdtemp" | "mktemp" | "TemporaryDirectory") => Gives(TEMPORARY),
        ("tempfile", "gettempdir") => Gives(Value::Text("/tmp")),
        ("uuid", "uuid4") | ("time", "strftime") => Gives(STAMP),
        ("dotenv", "load_dotenv" | "dotenv_values") => Dotenv,
        ("dotenv", "set_key" | "unset_key") => Write,
        ("configparser", "ConfigParser" | "RawConfigParser") => Gives(Value::Library("configparser")),
        ("configparser", "read") | ("fileinput", "input") | ("linecache", "getline") | ("sqlite3", "connect") => Read,
        ("pandas" | "polars", _) if name.starts_with("read_") && !name.starts_with("read_sql") => Read,
        ("numpy", "load" | "loadtxt" | "genfromtxt" | "fromfile") | ("toml" | "torch" | "joblib", "load") => Read,
        ("openpyxl", "load_workbook") | ("cv2", "imread") | ("xml.etree.ElementTree", "parse") => Read,
        ("numpy", "save" | "savez" | "savetxt") | ("matplotlib.pyplot", "savefig") | ("cv2", "imwrite") => Write,
        ("requests" | "httpx" | "aiohttp", "get" | "post" | "put" | "patch" | "delete" | "head" | "options") => Url,
        ("requests" | "httpx" | "aiohttp" | "urllib3", "request" | "stream") => Request,
        ("requests" | "httpx" | "aiohttp", "Session" | "session" | "Client" | "AsyncClient" | "ClientSession") => {
            Gives(Value::Library("requests"))
        }
        ("urllib3", "PoolManager") => Gives(Value::Library("requests")),
        ("urllib.request" | "urllib2" | "urllib", "urlopen" | "Request") => Url,
        ("urllib.request" | "urllib", "urlretrieve") => Download,
        ("http.client", "HTTPConnection" | "HTTPSConnection") | ("smtplib", "SMTP") | ("ftplib", "FTP") => Url,
        _ => return None,
    })
}

fn javascript(module: &str, name: &str) -> Option<Call> {
    let module = module.trim_end_matches(".promises").trim_end_matches(".default");
    Some(match (module, name) {
        ("", "require" | "import") => Import,
        ("", "eval") => Eval,
        ("", "String") | ("util", "promisify") => Same,
        ("fs" | "Deno", "readFile" | "readTextFile" | "createReadStream" | "readJson" | "openAsBlob") => Read,
        ("fs" | "Deno", "writeFile" | "writeTextFile" | "appendFile" | "createWriteStream" | "outputFile") => Write,
        ("fs" | "Deno", "writeJson" | "unlink" | "mkdir" | "truncate" | "chmod" | "chown" | "utimes" | "create") => {
            Write
        }
        ("Bun", "write") => Write,
        ("fs" | "Deno", "rm" | "rmdir" | "remove" | "emptyDir") | ("rimraf", "sync") | ("", "rimraf") => DeleteTree,
        ("fs" | "Deno", "open") => Open,
        ("fs" | "Deno", "copyFile" | "cp" | "copy" | "link" | "symlink") => Copy,
        ("fs" | "Deno", "rename" | "move") => Move,
        ("fs", "readdir") => Gives(NAMES),
        ("fs", "mkdtemp") | ("Deno", "makeTempDir" | "makeTempFile") => Gives(TEMPORARY),
        ("Bun", "file") => Path,
        ("child_process", "exec") | ("Bun", "spawn") | ("Deno", "run") | ("shelljs", "exec") => Run,
        ("child_process", "spawn" | "execFile") | ("Deno", "Command") | ("" | "execa", "execa") => Spawn,
        ("process" | "Deno", "chdir") => Chdir,
        ("process" | "Deno", "cwd") => Gives(HERE),
        ("os", "homedir") => Gives(HOME),
        ("os", "tmpdir") => Gives(Value::Text("/tmp")),
        ("Date", "now") => Gives(NUMBER),
        ("Deno.env", "get") => Environment,
        ("path", "join") => JoinSegments,
        ("path", "resolve" | "normalize") => JoinPaths,
        ("path", "dirname") => Parent,
        ("path", "basename") => FileName,
        ("dotenv", "config") | ("process", "loadEnvFile") => Dotenv,
        ("" | "globalThis", "fetch" | "axios" | "got" | "WebSocket") | ("http" | "https", "get" | "request") => Url,
        ("axios" | "got", "get" | "post" | "put" | "patch" | "delete" | "head" | "request") => Url,
        ("", "URL") => Same,
        _ => return None,
    })
}

fn perl(module: &str, name: &str) -> Option<Call> {
    Some(match (module, name) {
        ("", "open") => OpenHandle,
        ("IO.File", "new") => Open,
        ("", "unlink" | "mkdir" | "rmdir" | "chmod" | "chown" | "truncate") | (_, "make_path" | "mkpath") => WriteAll,
        (_, "rmtree" | "remove_tree") => DeleteTree,
        ("" | "File.Copy", "rename" | "move" | "mv") => Move,
        ("" | "File.Copy", "copy" | "cp" | "link" | "symlink") => Copy,
        (_, "read_file" | "read_text") => Read,
        (_, "write_file" | "write_text" | "append_file") => Write,
        ("", "system" | "exec" | "readpipe") => Run,
        ("", "chdir") => Chdir,
        ("", "eval") => Eval,
        ("", "path") => Path,
        ("", "glob") => Glob,
        ("", "sprintf") => Format,
        ("", "join") => Join,
        ("File.Spec", "catfile" | "catdir") => JoinSegments,
        ("HTTP.Tiny" | "LWP.UserAgent", "new") => Gives(Value::Library("HTTP")),
        ("" | "LWP.Simple" | "HTTP" | "HTTP.Tiny.new" | "LWP.UserAgent.new", "get" | "post" | "getprint") => Url,
        ("" | "LWP.Simple" | "HTTP", "getstore" | "mirror") => Download,
        _ => return None,
    })
}

fn ruby(module: &str, name: &str) -> Option<Call> {
    Some(match (module, name) {
        ("" | "File" | "CSV" | "URI", "open") | ("File", "new") => Open,
        ("File" | "IO" | "CSV", "read" | "readlines" | "binread" | "foreach") | ("YAML" | "JSON", "load_file") => Read,
        ("File" | "IO", "write" | "binwrite") => Write,
        ("File" | "Dir", "delete" | "unlink" | "chmod" | "truncate" | "mkdir" | "rmdir") => WriteAll,
        ("FileUtils", "rm" | "rm_f" | "touch" | "mkdir" | "mkdir_p" | "rmdir") => WriteAll,
        ("FileUtils", "rm_r" | "rm_rf" | "remove_dir" | "remove_entry" | "rmtree") => DeleteTree,
        ("FileUtils", "cp" | "cp_r" | "copy" | "copy_file" | "ln" | "ln_s" | "ln_sf")
        | ("File", "link" | "symlink") => Copy,
        ("FileUtils", "mv" | "move") | ("File", "rename") => Move,
        ("Dir" | "FileUtils", "chdir" | "cd") => Chdir,
        ("" | "Kernel" | "Process", "system" | "exec" | "spawn") | ("IO", "popen") | ("Open3", _) => Run,
        ("", "eval") => Eval,
        ("", "format" | "sprintf") => Format,
        ("File", "join") => JoinSegments,
        ("File", "expand_path") | ("", "URI") | ("URI", "parse") => Same,
        ("File", "dirname") => Parent,
        ("File", "basename") => FileName,
        ("Pathname", "new") | ("", "Pathname") => Path,
        ("Dir", "glob") => Glob,
        ("ENV", "fetch") => Environment,
        ("Dotenv", "load" | "parse") => Dotenv,
        ("Net.HTTP", "get" | "get_response" | "post" | "post_form" | "start" | "new") => Url,
        _ => return None,
    })
}

fn php(module: &str, name: &str) -> Option<Call> {
    Some(match (module, name) {
        ("", "file_get_contents" | "file" | "readfile" | "parse_ini_file" | "show_source" | "highlight_file") => Read,
        ("", "include" | "include_once" | "require" | "require_once" | "simplexml_load_file") => Read,
        ("", "file_put_contents" | "unlink" | "mkdir" | "rmdir" | "touch" | "chmod" | "chown") => Write,
        ("", "fopen" | "gzopen" | "SplFileObject") => Open,
        ("", "copy" | "link" | "symlink") => Copy,
        ("", "rename") => Move,
        ("", "system" | "exec" | "shell_exec" | "passthru" | "popen" | "proc_open") => Run,
        ("", "pcntl_exec") => Spawn,
        ("", "curl_init" | "fsockopen" | "get_headers") => Url,
        ("", "chdir") => Chdir,
        ("", "eval") => Eval,
        ("", "array") => List,
        ("", "realpath" | "trim" | "escapeshellarg" | "escapeshellcmd") => Same,
        ("", "dirname") => Parent,
        ("", "basename") => FileName,
        ("", "glob") => Glob,
        ("", "sprintf") => Format,
        ("", "getenv") => Environment,
        ("", "getcwd") => Gives(HERE),
        ("", "scandir") => Gives(NAMES),
        ("", "sys_get_temp_dir") => Gives(Value::Text("/tmp")),
        ("", "tempnam") => Gives(TEMPORARY),
        _ => return None,
    })
}

/// A method of a path, which is its first argument.
pub(super) fn path_method(name: &str) -> Option<Call> {
    Some(match name {
        "read_text" | "read_bytes" | "read" | "readlines" | "text" | "json" | "slurp" | "lines" => Read,
        "write_text" | "write_bytes" | "write" | "spew" | "touch" | "mkdir" | "unlink" | "rmdir" | "chmod"
        | "delete" => Write,
        "symlink_to" | "hardlink_to" => Write,
        "rmtree" => DeleteTree,
        "open" => Open,
        "rename" | "replace" | "move" => Move,
        "copy" => Copy,
        "expanduser" | "resolve" | "absolute" | "expand_path" | "joinpath" | "join" | "child" => Path,
        "as_posix" | "to_s" => Same,
        _ => return None,
    })
}

/// A method of any object, such as a data frame, that is known by its name alone.
pub(super) fn method(name: &str) -> Option<Call> {
    Some(match name {
        "to_csv" | "to_json" | "to_excel" | "to_parquet" | "to_pickle" | "write_csv" | "savefig" => Write,
        "extractall" | "extractTo" => UnpackInto,
        "strftime" | "hexdigest" => Gives(STAMP),
        _ => return None,
    })
}

/// The value of a name that is no function.
pub(super) fn constant(name: &str) -> Option<Value<'static>> {
    Some(match name {
        "sys.executable" => Value::Text("python3"),
        "process.execPath" => Value::Text("node"),
        "os.sep" | "path.sep" => Value::Text("/"),
        "__dirname" | "__DIR__" | "Dir.pwd" => HERE,
        "Dir.home" => HOME,
        "process.env.HOME" => environment("HOME"),
        "process.env.PWD" => environment("PWD"),
        _ => return None,
    })
}

/// For the name of the list of arguments, how many items come before the first of them.
pub(super) fn arguments_offset(name: &str) -> Option<usize> {
    match name {
        "@ARGV" | "ARGV" | "Deno.args" => Some(0),
        "sys.argv" | "$argv" | "process.argv" => Some(1),
        _ => None,
    }
}

pub(super) fn is_environment(name: &str) -> bool {
    matches!(name, "os.environ" | "process.env" | "%ENV" | "ENV" | "ENVIRON" | "$_ENV" | "$_SERVER")
}

pub(super) fn environment(name: &str) -> Value<'static> {
    match name {
        "HOME" => Value::Text("~"),
        "PWD" => Value::Text("."),
        _ => Value::Unknown,
    }
}

/// The name under which the table knows an imported module.
pub(super) fn module(name: &str) -> &str {
    match name.trim_start_matches("node:").trim_start_matches("npm:") {
        "fs/promises" | "fs-extra" | "graceful-fs" => "fs",
        "node-fetch" => "fetch",
        "bun" => "Bun",
        name => name,
    }
}
