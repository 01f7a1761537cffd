use std::fs;

use gatec_gate::secrets::mask;
use jiff::Timestamp;
use tempfile::TempDir;

use super::*;
use crate::store::{Record, Session};

struct Agent {
    folder: TempDir,
    own: Session,
    other: Session,
}

fn deed<'a>(summary: &str, outcome: Outcome, output: &'a str) -> Deed<'a> {
    let (tool, summary) = ("tool".into(), summary.into());
    let call = Cited { id: None, tool, summary, outcome, time: Timestamp::now(), session: None };
    Deed { call, invocations: Vec::new(), read: Vec::new(), written: Vec::new(), arguments: "", output, mask: &mask }
}

fn run(session: &Session, command: &str, outcome: Outcome, output: &str) {
    let argv = Vec::from_iter(command.split(' '));
    Index::add(session, Deed { invocations: vec![&argv], ..deed(command, outcome, output) }).unwrap();
}

impl Agent {
    fn new() -> Agent {
        let folder = TempDir::new().unwrap();
        let open =
            |name| Session::open(Some(folder.path().join(name)), false, || Record::new("/".into(), "/".into(), false));
        fs::create_dir(folder.path().join("src")).unwrap();
        Agent { own: open("own"), other: open("other"), folder }
    }

    fn file(&self, name: &str, text: &str) -> String {
        let path = self.folder.path().join(name);
        fs::write(&path, text).unwrap();
        path.to_str().unwrap().into()
    }

    fn claim(&self, claim: &str, basis: &str, evidence: &str) -> Finding {
        let claim =
            Claim { claim: claim.into(), basis: basis.into(), evidence: Some(evidence.into()), ..Claim::default() };
        let others = || vec![Index::open(&self.other, Some("other".into())).unwrap()];
        let own = Index::open(&self.own, None).unwrap();
        weigh(
            &claim,
            &Surroundings {
                workspace: self.folder.path().to_str().unwrap(),
                home: "/none",
                own: &own,
                others: &others,
            },
        )
    }

    fn verdict(&self, claim: &str, basis: &str, evidence: &str) -> (Verdict, Check) {
        let finding = self.claim(claim, basis, evidence);
        (finding.verdict, finding.check)
    }
}

const HIT: (Verdict, Check) = (Verdict::Verified, Check::Hit);
const WEAK: (Verdict, Check) = (Verdict::Verified, Check::Weak);
const MISS: (Verdict, Check) = (Verdict::Unverified, Check::Miss);

#[test]
fn a_claim_without_evidence_is_judged_by_its_basis() {
    let agent = Agent::new();
    for (claim, basis, evidence, verdict) in [
        (" ", "tested", "x", Verdict::Invalid),
        ("x", "felt", "x", Verdict::Invalid),
        ("x", "assumption", "x", Verdict::Unverified),
        ("x", "Tested ", "", Verdict::Unverified),
        ("x", "read_directly", "I saw it", Verdict::Unverified),
        ("x", "prior_verified", "earlier", Verdict::Unverified),
        ("x", "documented", "", Verdict::Unverified),
        ("x", "community_practice", "the manual", Verdict::Referenced),
    ] {
        assert_eq!(agent.verdict(claim, basis, evidence).0, verdict, "{basis} {evidence}");
    }
}

#[test]
fn a_command_is_found_however_the_evidence_words_it_and_no_other_is() {
    let agent = Agent::new();
    run(&agent.own, "cargo test -p gate", Outcome::Succeeded, "test result: ok. 42 passed; 0 failed; 0 ignored");
    run(&agent.own, "python3 -m pytest tests/", Outcome::Succeeded, "");
    run(&agent.own, "npm run build", Outcome::Succeeded, "built in 3s, successfully");
    run(&agent.own, "echo go test ./... 17 passed", Outcome::Succeeded, "go test ./... 17 passed");
    for evidence in
        ["ran `cargo test`", "Cargo test -p gate: fine", "pytest was green", "42 passed", "npm run build and/or I/O"]
    {
        assert_eq!(agent.verdict("It passes", "tested", evidence), HIT, "{evidence}");
    }
    for evidence in ["cargo clippy", "npm run test", "41 passed", "it went successfully", "go test ./...", "17 passed"]
    {
        assert_eq!(agent.verdict("It passes", "tested", evidence), MISS, "{evidence}");
    }
    assert_eq!(agent.claim("It passes", "tested", "42 passed").call.unwrap().summary, "cargo test -p gate");
}

#[test]
fn the_latest_run_decides_and_a_failed_or_denied_one_proves_no_success() {
    let agent = Agent::new();
    agent.file("src/a.test.js", "");
    run(&agent.own, "npm test", Outcome::Denied, "");
    assert!(agent.claim("The tests fail", "tested", "npm test").reason.contains("denied"));
    run(&agent.own, "npm test", Outcome::Succeeded, "12 passing");
    assert_eq!(agent.verdict("The tests pass", "tested", "npm test"), HIT);
    run(&agent.own, "npm test", Outcome::Failed, "11 passing");
    for claim in [
        "The tests pass",
        "No test fails",
        "It no longer crashes",
        "The error is fixed",
        "All is well",
        "The error handling is correct",
        "The 3 failed tests now pass",
    ] {
        for evidence in ["npm test", "11 passing", "npm test on src/a.test.js"] {
            assert_eq!(agent.verdict(claim, "tested", evidence), MISS, "{claim}: {evidence}");
        }
    }
    for claim in ["One test fails", "The tests don't pass", "I reproduced the crash", "11 tests pass and 1 fails"] {
        assert_eq!(agent.verdict(claim, "tested", "npm test"), HIT, "{claim}");
    }
    run(&agent.own, "cargo test -p a", Outcome::Failed, "");
    run(&agent.own, "cargo test -p b", Outcome::Succeeded, "");
    assert_eq!(["cargo test -p a", "cargo test -p b"].map(|it| agent.verdict("It passes", "tested", it)), [MISS, HIT]);
}

#[test]
fn a_failure_that_a_pipe_hides_is_read_from_the_output() {
    for output in [
        "3 failed, 2 passed in 1s",
        "Tests run: 5, Failures: 1",
        "# fail 2",
        "FAIL\tpkg",
        "Exit code: 1",
        "9 passed; 1 failed; 0 ignored",
        "Found 2 errors in 1 file.",
        "=== 1 error in 0.12s ===",
    ] {
        assert!(failure::is_in_output(output), "{output}");
    }
    for output in [
        "42 passed; 0 failed; 3 ignored",
        "Passed: 3, Failed: 0",
        "# fail 0",
        "Exit code: 0",
        "test a_failed_login ... ok",
        "  ✓ locks after 3 failed logins",
        "Found 0 errors.",
    ] {
        assert!(!failure::is_in_output(output), "{output}");
    }
}

#[test]
fn a_path_climbs_from_the_calls_to_the_disk() {
    let agent = Agent::new();
    let [read, foreign, _] = ["src/read.rs", "src/foreign.rs", "src/idle.rs"].map(|name| agent.file(name, "x"));
    Index::add(&agent.own, Deed { read: vec![read], ..deed("Read", Outcome::Succeeded, "see lib/printed.rs:4") })
        .unwrap();
    Index::add(&agent.other, Deed { read: vec![foreign], ..deed("Read", Outcome::Succeeded, "") }).unwrap();
    for (evidence, expected) in [
        ("(./src/read.rs:12:3)", HIT),
        ("read.rs, line 4", HIT),
        ("lib/printed.rs", HIT),
        ("src/foreign.rs", HIT),
        ("src/idle.rs", WEAK),
        ("other/read.rs", MISS),
        ("src/read.rs and src/invented.rs", MISS),
    ] {
        assert_eq!(agent.verdict("It says so", "read_directly", evidence), expected, "{evidence}");
    }
    assert_eq!(agent.claim("x", "read_directly", "src/foreign.rs").call.unwrap().session.as_deref(), Some("other"));
    assert_eq!(agent.verdict("It passes", "tested", "src/read.rs"), WEAK);
}

#[test]
fn a_claim_about_a_changed_file_is_stale_until_it_is_read_again() {
    let agent = Agent::new();
    let path = agent.file("src/a.rs", "one");
    let read = || {
        Index::add(&agent.own, Deed { read: vec![path.clone()], ..deed("Read", Outcome::Succeeded, "limit_of_rows") })
            .unwrap()
    };
    read();
    run(&agent.own, "make check", Outcome::Succeeded, "");
    let later = std::time::SystemTime::now() + std::time::Duration::from_secs(1);
    fs::File::open(agent.file("src/a.rs", "two!")).unwrap().set_modified(later).unwrap();
    Index::add(&agent.own, Deed { written: vec![path.clone()], ..deed("Edit", Outcome::Succeeded, "") }).unwrap();
    assert!(agent.claim("It has a limit", "read_directly", "src/a.rs").stale);
    assert!(agent.claim("src/a.rs has a limit", "read_directly", "limit_of_rows").stale);
    assert!(agent.claim("src/a.rs is right", "tested", "make check").stale);
    assert_eq!(agent.verdict("The checks pass", "tested", "make check"), WEAK);
    read();
    assert_eq!(agent.verdict("It has a limit", "read_directly", "src/a.rs"), HIT);
}

#[test]
fn a_cited_address_is_a_hit_only_once_it_was_visited() {
    let agent = Agent::new();
    let check = || agent.verdict("x", "documented", "See https://example.org/guide#part.");
    assert_eq!(check(), (Verdict::Referenced, Check::Weak));
    Index::add(&agent.own, Deed { arguments: "https://example.org/guide", ..deed("Fetch", Outcome::Succeeded, "") })
        .unwrap();
    assert_eq!(check(), (Verdict::Referenced, Check::Hit));
}

#[test]
fn the_ring_keeps_the_latest_calls_within_its_size_and_no_secret() {
    let agent = Agent::new();
    let secret = ["ghp", &"a1B2c3".repeat(6)].join("_");
    let filler = format!("{secret} {}", "w".repeat(8000));
    let calls = index::PAGES * 17;
    (0..calls).for_each(|n| run(&agent.own, &format!("tool{n} go"), Outcome::Succeeded, &filler));
    let found = |n: usize| agent.verdict("x", "tested", &format!("tool{n} go"));
    assert_eq!([0, calls / 4, calls / 2, calls - 1, calls].map(found), [MISS, HIT, HIT, HIT, MISS]);
    let read = vec![format!("/cache/{secret}/a")];
    Index::add(&agent.own, Deed { read, ..deed("read", Outcome::Succeeded, "") }).unwrap();
    let ring = fs::read(agent.folder.path().join("own.calls")).unwrap();
    assert!(memchr::memmem::find(&ring, b"a1B2c3").is_none());
    assert!(ring.len() <= 32 << 20 && memchr::memmem::find(&ring, b"a1b2c3").is_none());
}

#[test]
fn the_ledger_counts_conversions_and_sends_the_agent_back_once() {
    let mut state = State::default();
    let enter = |state: &mut State, text: &str, verdict| {
        state.enter(
            &Claim { claim: text.into(), basis: "tested".into(), ..Claim::default() },
            &Finding::new(verdict, Check::Skip, ""),
        );
    };
    enter(&mut state, "Tests pass.", Verdict::Unverified);
    enter(&mut state, "It is fast", Verdict::Unverified);
    enter(&mut state, "It is fast", Verdict::Referenced);
    enter(&mut state, "tests pass", Verdict::Verified);
    assert_eq!((state.ledger.converted, state.ledger.unverified, state.ledger.basis["tested"]), (1, 2, 4));
    assert_eq!(Vec::from_iter(state.send_back().iter().map(|entry| &*entry.claim)), ["It is fast"]);
    enter(&mut state, "It is small", Verdict::Unverified);
    assert_eq!(state.send_back(), []);
    state.begin_turn();
    assert_eq!(state.send_back(), []);
    enter(&mut state, "It is safe", Verdict::Unverified);
    assert_eq!(state.send_back().len(), 1);
}

#[test]
fn a_filter_or_an_everyday_word_names_no_command() {
    let agent = Agent::new();
    for (command, outcome) in [(["cargo", "test"], Outcome::Succeeded), (["cargo", "build"], Outcome::Failed)] {
        let invocations: Vec<&[&str]> = vec![&command, &["tail", "-5"]];
        Index::add(&agent.own, Deed { invocations, ..deed("cargo", outcome, "") }).unwrap();
    }
    assert_eq!(agent.verdict("It passes", "tested", "cargo test 2>&1 | tail -5"), HIT);
    for command in ["tail -5", "make", "date"] {
        run(&agent.own, command, Outcome::Succeeded, "");
    }
    for evidence in ["npm run e2e 2>&1 | tail -5", "I ran go vet to make sure", "make test"] {
        assert_eq!(agent.verdict("It is up to date", "tested", evidence), MISS, "{evidence}");
    }
    for evidence in ["make", "I ran make and it ended well", "see `make`"] {
        assert_eq!(agent.verdict("It builds", "tested", evidence), HIT, "{evidence}");
    }
}

#[test]
fn a_run_with_other_arguments_is_no_support() {
    let agent = Agent::new();
    agent.file("src/b.py", "");
    run(&agent.own, "pytest -q src/a.py", Outcome::Succeeded, "");
    run(&agent.own, "cargo test -p a", Outcome::Succeeded, "");
    for evidence in ["pytest src/a.py", "pytest -q passed", "`cargo test -p a`, for src/b.py"] {
        assert_eq!(agent.verdict("It passes", "tested", evidence), HIT, "{evidence}");
    }
    for evidence in ["pytest src/b.py", "cargo test -p b", "cargo test --workspace"] {
        assert_eq!(agent.verdict("It passes", "tested", evidence), MISS, "{evidence}");
    }
    run(&agent.other, "cargo test -p b", Outcome::Succeeded, "");
    assert_eq!(agent.verdict("It passes", "tested", "cargo test -p b"), HIT);
}

#[test]
fn a_failure_in_the_output_counts_unless_the_call_only_shows_a_file() {
    let agent = Agent::new();
    for (program, expected) in [("python3", MISS), ("cat", HIT), ("nl", HIT)] {
        let (argv, read) = ([program, "t.py"], vec![agent.file("t.py", "")]);
        let call = deed(program, Outcome::Succeeded, "2 failed");
        Index::add(&agent.own, Deed { invocations: vec![&argv], read, ..call }).unwrap();
        assert_eq!(agent.verdict("It is fine", "tested", &argv.join(" ")), expected, "{program}");
    }
}

#[test]
fn a_run_that_does_no_work_supports_only_itself() {
    let agent = Agent::new();
    run(&agent.own, "pytest --version", Outcome::Succeeded, "");
    run(&agent.own, "cargo test --no-run", Outcome::Succeeded, "");
    let verdicts =
        ["pytest", "cargo test", "pytest --version", "cargo test --no-run"].map(|it| agent.verdict("x", "tested", it));
    assert_eq!(verdicts, [MISS, MISS, HIT, HIT]);
}

#[test]
fn a_count_must_be_that_of_the_latest_run() {
    let agent = Agent::new();
    run(&agent.own, "npm test", Outcome::Succeeded, "12 passing");
    let verdict = |evidence: &str| agent.verdict("The tests pass", "tested", evidence);
    assert_eq!(["npm test: 12 passing", "npm test: 57 tests passed", "12 passing"].map(verdict), [HIT, MISS, HIT]);
    run(&agent.own, "npm test", Outcome::Failed, "11 passing");
    assert_eq!(verdict("12 passing"), MISS);
}

#[test]
fn a_search_that_finds_nothing_has_not_failed() {
    let agent = Agent::new();
    run(&agent.own, "rg TODO", Outcome::Failed, "Exit code 1");
    run(&agent.own, "grep FIXME", Outcome::Failed, "grep: gone: No such file or directory");
    assert_eq!(["rg TODO", "grep FIXME"].map(|it| agent.verdict("None is left", "tested", it)), [HIT, MISS]);
}

#[test]
fn a_failed_test_shows_that_it_fails_and_not_what_it_tests() {
    let agent = Agent::new();
    let (tests, program) = (["pytest", "npm test", "python3 test_cli.py"], "parse tests/bad.json");
    tests.iter().chain([&program]).for_each(|command| run(&agent.own, command, Outcome::Failed, ""));
    for claim in ["Bad input is rejected", "It raises an error on an empty file", "A wrong password fails the login"] {
        assert_eq!(tests.map(|test| agent.verdict(claim, "tested", test)), [MISS; 3], "{claim}");
        assert_eq!(agent.verdict(claim, "tested", program), HIT, "{claim}");
    }
    for claim in
        ["The suite fails, since a module is missing", "It still fails", "pytest fails", "There are 2 failures"]
    {
        assert_eq!(agent.verdict(claim, "tested", "pytest"), HIT, "{claim}");
    }
}

#[test]
fn a_division_is_no_path() {
    let agent = Agent::new();
    let read = vec![agent.file("src/a.py", "")];
    Index::add(&agent.own, Deed { read, ..deed("Read", Outcome::Succeeded, "") }).unwrap();
    let verdict = |more: &str| agent.verdict("It divides", "read_directly", &format!("src/a.py has {more}"));
    assert_eq!(["total/self.count", "sum/items.length", "w/self.h", "2*r/math.pi"].map(verdict), [HIT; 4]);
    assert_eq!(["lib/gone.py", "src/gone.proto3", "/opt/gone.bin"].map(verdict), [MISS; 3]);
}

#[test]
fn the_indexes_of_the_oldest_sessions_make_way() {
    let agent = Agent::new();
    run(&agent.other, "cargo bench", Outcome::Succeeded, "");
    run(&agent.own, "cargo test", Outcome::Succeeded, "");
    let ring = |name: &str| fs::File::open(agent.folder.path().join(name)).unwrap();
    ring("other.calls").set_modified(std::time::UNIX_EPOCH).unwrap();
    let found = || ["cargo test", "cargo bench"].map(|it| agent.verdict("x", "tested", it));
    Index::prune(agent.folder.path(), 1 << 20);
    assert_eq!(found(), [HIT, HIT]);
    Index::prune(agent.folder.path(), ring("own.calls").metadata().unwrap().len());
    assert_eq!(found(), [HIT, MISS]);
}
