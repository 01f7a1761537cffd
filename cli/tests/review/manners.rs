//! What every command does alike: help, pipes, terminals and errors.

use std::fs::{self, File};
use std::io::{self, Read};
use std::os::fd::{FromRawFd, OwnedFd};
use std::os::unix::fs::symlink;
use std::process::{Command, Stdio};
use std::ptr::null_mut;

use crate::user::{GATEC, POLICY, User, finish};

/// Examples that need a server, a client, a cluster or root, or that run until they are stopped. A unit test parses them.
const NOT_RUN: [&str; 11] = [
    "--server https://gatec.example.com",
    "inject deployment.yaml |",
    "--scope managed",
    "judge eval",
    "approve",
    "audit now",
    "audit accept",
    "audit watch",
    "audit serve",
    "doctor",
    "gatec mcp",
];

const POD: &str = "apiVersion: v1\nkind: Pod\nmetadata: {name: a}\nspec: {containers: [{name: a, image: a}]}\n";

/// Each command and subcommand that the help lists, with its help.
fn helps(user: &User, command: &str) -> Vec<(String, String)> {
    let help = user.expect(0, format!("{command} --help").trim()).out;
    let listed = help.lines().skip_while(|line| *line != "Commands:").skip(1).take_while(|line| !line.is_empty());
    let names = listed.filter_map(|line| line.split_whitespace().next()).filter(|name| *name != "help");
    let below = Vec::from_iter(names.flat_map(|name| helps(user, format!("{command} {name}").trim())));
    [(command.to_owned(), help)].into_iter().chain(below).collect()
}

fn shell(user: &User, line: &str) -> Command {
    user.command("/bin/sh", &["-c", line])
}

fn closed_pipe() -> io::PipeWriter {
    let (reader, writer) = io::pipe().unwrap();
    drop(reader);
    writer
}

/// A user who has the files that the examples name, and a session.
fn equipped(policy: &str) -> User {
    let user = User::bare();
    let call = r#"{"command": "git push -f"}"#;
    let set =
        "apiVersion: gatec.dev/v1alpha1\nkind: ClusterCommitmentSet\nmetadata: {name: a}\nspec: {commitments: []}";
    for (path, text) in [
        ("app/COMMITMENTS.yaml", policy),
        ("app/base.yaml", "commitments: []"),
        ("app/team.yaml", POLICY),
        ("app/old.yaml", POLICY),
        ("app/new.yaml", POLICY),
        ("app/deploy/sets.yaml", set),
        ("app/deployment.yaml", POD),
        ("app/calls.jsonl", call),
        ("app/payload.json", &user.payload("claude", "git push -f").to_string()),
        ("app/.claude/settings.json", r#"{"permissions": {"deny": ["Bash(rm:*)"]}}"#),
        (".codex/rules/default.rules", r#"prefix_rule(pattern = ["rm"], decision = "forbidden")"#),
        (".claude/projects/a.jsonl", call),
        (".codex/sessions/a.jsonl", call),
        (".local/share/bash-completion/completions/gatec", ""),
        (".config/fish/completions/gatec.fish", ""),
        (".zfunc/_gatec", ""),
        ("bin/.keep", ""),
    ] {
        user.write(path, text);
    }
    let path = std::env::var_os("PATH").unwrap();
    let git = std::env::split_paths(&path).map(|folder| folder.join("git")).find(|git| git.is_file());
    symlink(git.unwrap(), user.home.join("bin/git")).unwrap();
    symlink(GATEC, user.home.join("bin/gatec")).unwrap();
    let prepare = "git add . && git -c user.name=a -c user.email=a@example.com commit -qm a \
        && git update-ref refs/remotes/origin/main HEAD && gatec keygen \
        && gatec compile old.yaml -o old.bundle && gatec compile new.yaml -o new.bundle";
    let prepared = shell(&user, prepare).output().unwrap();
    assert!(prepared.status.success(), "{prepared:?}");
    user.call("claude", "touch a");
    user
}

#[test]
fn every_help_has_examples_that_work_and_end_alike_on_a_closed_pipe() {
    let helps = helps(&User::bare(), "");
    let mut examples = Vec::new();
    for (command, help) in helps.iter().skip(1) {
        let own = help.lines().skip_while(|line| *line != "Examples:").skip(1).take_while(|line| !line.is_empty());
        let own = Vec::from_iter(own.map(str::trim));
        assert!(!own.is_empty() && own.iter().all(|line| line.starts_with(&format!("gatec {command}"))), "{help}");
        assert!(!help.contains('\x1b'));
        if !command.contains(' ') {
            examples.extend(own.into_iter().filter(|line| !NOT_RUN.iter().any(|part| line.contains(part))));
        }
    }
    assert!(examples.len() > 30);
    let policy =
        format!("{POLICY}checkpoints: {{enabled: true}}\nevidence: {{enabled: true}}\naudit: {{enabled: true}}");
    let run_all = |is_read: bool| {
        let user = equipped(&policy);
        for example in &examples {
            if example.starts_with("gatec init") || example.ends_with("-o COMMITMENTS.yaml") {
                fs::remove_file(user.app.join("COMMITMENTS.yaml")).unwrap();
            }
            let mut command = shell(&user, example.split(" | ").next().unwrap());
            if !is_read && !example.starts_with("gatec hook") {
                command.stdout(closed_pipe());
            }
            let run = finish(command.spawn().unwrap(), b"");
            let status = i32::from(example.contains("'git push -f'"));
            assert_eq!(run.status, Some(status), "{example}\n{}", run.err);
            assert!(!(run.out + &run.err).contains('\x1b') && !run.err.contains("pipe"), "{example}\n{}", run.err);
            user.write("app/COMMITMENTS.yaml", &policy);
        }
    };
    std::thread::scope(|scope| [true, false].map(|is_read| scope.spawn(move || run_all(is_read))).map(drop));
}

#[test]
fn a_closed_pipe_keeps_the_verdict_and_ends_a_stream() {
    let user = User::new();
    user.call("claude", "git push -f");
    let payload = user.payload("claude", "git push -f").to_string();
    for (words, input, status) in [
        ("check --commitments COMMITMENTS.yaml --tool bash --command deploy", "", Some(1)),
        ("check --commitments COMMITMENTS.yaml --tool bash --command make --json", "", Some(3)),
        ("check --commitments COMMITMENTS.yaml --batch", "{\"command\": \"ls\"}\n", Some(0)),
        ("diff COMMITMENTS.yaml /dev/null --fail-on weaker", "", Some(1)),
        ("test --min-coverage 100", "", Some(1)),
        ("doctor", "", Some(1)),
        ("events --follow", "", Some(0)),
        // A denial that nobody received is no success.
        ("serve claude", &payload, Some(5)),
        ("hook claude", &payload, None),
    ] {
        let mut command = user.command(GATEC, &Vec::from_iter(words.split(' ')));
        let run = finish(command.stdout(closed_pipe()).spawn().unwrap(), input.as_bytes());
        assert!(run.status == status && !run.err.contains("pipe"), "{words}: {:?} {}", run.status, run.err);
    }
}

#[test]
fn an_error_names_its_cause_and_has_its_status() {
    let user = User::new();
    fs::write(user.app.join("latin.yaml"), b"commitments: []\n# caf\xE9").unwrap();
    for (status, words, cause) in [
        (2, "compile COMMITMENTS.yaml", "--output"),
        (2, "chek", "'check'"),
        (2, "install vim", "claude, codex"),
        (2, "events --since soon", "--since"),
        (2, "checkpoint list", "no session"),
        (2, "sync --server https://gatec.invalid", "GATEC_TOKEN"),
        (4, "compile gone.yaml -o out", "gone.yaml: No such file"),
        (4, "compile latin.yaml -o out", "line 2 is not UTF-8"),
        (4, "compile sub -o out", "Is a directory"),
        (4, "compile COMMITMENTS.yaml -o latin.yaml/out", "cannot write latin.yaml/out"),
        (4, "test gone.yaml", "gone.yaml: No such file"),
        (4, "diff latin.yaml COMMITMENTS.yaml", "line 2 is not UTF-8"),
        (4, "inspect COMMITMENTS.yaml", "COMMITMENTS.yaml"),
        (4, "replay --commitments COMMITMENTS.yaml gone.jsonl", "gone.jsonl"),
        (4, "init", "--force"),
        (4, "compile /dev/zero -o out", "larger than 32 MiB"),
        (4, "diff /dev/zero COMMITMENTS.yaml", "larger than 32 MiB"),
        (4, "inject --server https://gatec.invalid /dev/zero", "larger than 32 MiB"),
        (4, "import claude /dev/zero", "larger than 4 MiB"),
        (4, "compile COMMITMENTS.yaml -o out --sign /dev/zero", "larger than 4 MiB"),
        (2, "sync --server https://gatec.invalid --token-file /dev/zero", "larger than 4 MiB"),
    ] {
        let run = user.expect(status, words);
        assert!(run.out.is_empty() && run.err.contains(cause), "{words}: {}", run.err);
    }
}

#[test]
fn a_success_that_could_mislead_says_why() {
    let user = User::new();
    user.write("app/odd.yaml", "commitments: {id: a, statement: s, match: {commands: /ls/i}}");
    for (words, caution) in [
        ("check --commitments COMMITMENTS.yaml --tool shel --command deploy", "shel is no shell tool"),
        ("check --commitments odd.yaml --tool bash --command ls", "slashes around"),
        ("install claude", "`gatec init --scope user`"),
    ] {
        let run = user.expect(0, words);
        assert!((run.out + &run.err).contains(caution), "{words}: {}", run.err);
    }
    user.expect(0, "init --scope user");
    assert!(!user.expect(0, "install claude").out.contains("denied"));
}

/// What reads a terminal's screen, and the terminal.
#[allow(unsafe_code)]
fn terminal() -> (File, OwnedFd) {
    let (mut screen, mut device) = (0, 0);
    // SAFETY: it fills in two new descriptors, which nothing else owns, and the other arguments may be null.
    unsafe {
        assert_eq!(libc::openpty(&mut screen, &mut device, null_mut(), null_mut(), null_mut()), 0);
        (File::from_raw_fd(screen), OwnedFd::from_raw_fd(device))
    }
}

/// What the command writes to a terminal on standard error, up to `last`.
fn on_screen(mut command: Command, last: &str) -> String {
    let (mut screen, device) = terminal();
    let mut child = command.env("TERM", "xterm").stdout(Stdio::null()).stderr(device).spawn().unwrap();
    drop(command);
    let (mut shown, mut piece) = (String::new(), [0; 4096]);
    while !shown.contains(last) {
        let length = screen.read(&mut piece).ok().filter(|length| *length > 0).expect(&shown);
        shown += &String::from_utf8_lossy(&piece[..length]);
    }
    child.wait().unwrap();
    shown
}

#[test]
fn a_terminal_gets_colour_unless_it_asks_for_none() {
    let user = User::bare();
    for (words, last) in [("compile gone.yaml -o out", "not written"), ("chek", "more information")] {
        for no_colour in ["", "1"] {
            let mut command = user.command(GATEC, &Vec::from_iter(words.split(' ')));
            command.env("NO_COLOR", no_colour);
            assert_eq!(on_screen(command, last).contains('\x1b'), no_colour.is_empty(), "{words}");
        }
    }
}

#[test]
fn long_work_shows_progress_on_a_terminal() {
    // It lasts until its input is closed, which is once the progress has been seen.
    let user = User::new();
    on_screen(user.command(GATEC, &["replay", "--commitments", "COMMITMENTS.yaml", "-"]), "replaying");
}

#[test]
fn bash_completes_commands_and_values() {
    let user = User::bare();
    let script = user.write("gatec.bash", &user.expect(0, "completions bash").out);
    for (words, completed) in [("gatec ins", "inspect install"), ("gatec diff --format mar", "markdown")] {
        let line = r#"source "$0"; COMP_WORDS=($1); COMP_CWORD=$((${#COMP_WORDS[@]} - 1))
            _gatec gatec "${COMP_WORDS[COMP_CWORD]}" "${COMP_WORDS[COMP_CWORD - 1]}"; echo "${COMPREPLY[*]}""#;
        let run =
            finish(user.command("/bin/bash", &["-c", line, script.to_str().unwrap(), words]).spawn().unwrap(), b"");
        assert_eq!(run.out.trim(), completed, "{}", run.err);
    }
}
