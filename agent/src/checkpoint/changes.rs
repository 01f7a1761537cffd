//! Whether a call may change files. It may, unless all that it does is known to read.

use gatec_gate::action::{Action, Kind};
use gatec_gate::{Decision, is_builtin, text};

/// Whatever these write or run is an effect or an invocation of its own.
const READERS: &str = "b2sum base32 base64 basename cat cksum cmp column comm cut date df diff dirname du egrep \
    env expand expr fgrep file fmt fold grep groups head hexdump hostname id join jq ls md5sum nice nl nproc od paste \
    pgrep printenv ps readlink realpath rev rg seq sha1sum sha256sum sha512sum shasum sleep stat strings sudo tac tail \
    time timeout tr tree tty uname uniq uptime wc which whoami xargs xxd";

const GIT_READERS: &str = "blame branch cat-file check-ignore describe diff for-each-ref grep log ls-files ls-tree \
    merge-base rev-list rev-parse shortlog show show-ref status";

/// The harnesses' own, in lower case and without underscores. What a sub-agent does is checked call by call.
const IDLE_TOOLS: &str = "activateskill agent askuserquestion bashoutput enterplanmode exitplanmode question skill subagent \
    task taskcreate taskget tasklist taskoutput taskupdate todoread todowrite toolsearch updateplan writetodos";

pub(super) fn are_possible(action: &Action, decision: &Decision) -> bool {
    let is_known = match action.kind {
        // Without a command, it is a terminal's tool.
        Kind::Shell => decision.invocations().next().is_some() && decision.invocations().all(only_reads),
        _ if action.tool.starts_with("mcp__") => false,
        Kind::FsRead => true,
        Kind::Net => !action.tool.to_ascii_lowercase().contains("download"),
        Kind::FsWrite => false,
        Kind::Other => lists(IDLE_TOOLS, &action.tool.to_ascii_lowercase().replace('_', "")),
    };
    !is_known || decision.effects().any(|effect| matches!(effect.kind, "write" | "unknown"))
}

fn only_reads(argv: &[&str]) -> bool {
    let names_script = |word: &&str| word.starts_with('-') && word.contains('f');
    match argv {
        // A script that is not on disk, or too large, is not followed.
        ["source" | ".", ..] => false,
        ["bash" | "dash" | "sh" | "zsh", options, ..] => options.starts_with('-') && options.ends_with('c'),
        ["sed", words @ ..] if words.iter().any(names_script) => false,
        // An unknown word could be `-i`, `-delete` or `-o`.
        ["sed" | "find" | "fd" | "fdfind" | "sort", words @ ..] => words.iter().all(|word| text::is_known(word)),
        ["git", "-C", _, rest @ ..] | ["git", "--no-pager", rest @ ..] => only_reads(&[&["git"], rest].concat()),
        ["git", subcommand, ..] => lists(GIT_READERS, subcommand),
        ["gatec", "checkpoint", "list", ..] => true,
        [program, ..] => is_builtin(program) || lists(READERS, program),
        [] => true,
    }
}

fn lists(names: &str, name: &str) -> bool {
    names.split_ascii_whitespace().any(|listed| listed == name)
}
