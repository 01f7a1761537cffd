//! A compile that remembers an earlier one gives what a compile from nothing gives.

use std::fs;
use std::path::PathBuf;

use fastrand::Rng;
use gatec_compiler::{compile_files, lint, recompile};
use tempfile::TempDir;

const PROGRAM: &[u8] = b"this build";

struct Desk {
    folder: TempDir,
    memory: Vec<u8>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Way {
    Partial,
    Whole,
    Refused,
}

impl Desk {
    fn new() -> Desk {
        Desk { folder: TempDir::new().unwrap(), memory: Vec::new() }
    }

    fn write(&self, name: &str, text: &str) -> PathBuf {
        let path = self.folder.path().join(name);
        fs::write(&path, text).unwrap();
        path
    }

    /// Compiles both ways, and compares all that comes of them.
    #[track_caller]
    fn compile(&mut self, text: &str) -> Way {
        let paths = [self.write("policy.yaml", text)];
        let (mut build, cold) = match (recompile(&paths, &self.memory, PROGRAM), compile_files(&paths)) {
            (Ok(build), Ok(cold)) => (build, cold),
            (warm, cold) => {
                assert_eq!(warm.err(), cold.err(), "{text}");
                return Way::Refused;
            }
        };
        assert!(*build.bytes == *cold.bytes, "the bytes differ for\n{text}");
        assert_eq!(build.lint(), lint(&cold), "{text}");
        assert_eq!((&build.warnings, &build.inputs), (&cold.warnings, &cold.inputs), "{text}");
        if build.is_partial() {
            return Way::Partial;
        }
        let mut memory = Vec::new();
        build.remember(PROGRAM, &mut memory).unwrap();
        self.memory = memory;
        Way::Whole
    }
}

/// From few words, so that rules share patterns and cover one another.
fn item(rng: &mut Rng) -> String {
    let id = rng.u16(..400);
    let [word, other] = [(); 2].map(|()| rng.choice(["push", "reset", "prod", "data", "wipe", "été"]).unwrap());
    let body = match rng.u8(..40) {
        0..4 => format!("match: {{run: git {word} {other}}}"),
        4..6 => format!("match: {{run: 'tool {word}* x{id}'}}\n  examples: {{block: 'tool {word} x{id}'}}"),
        6..10 => format!("match:\n    commands:\n      - '{word}.*{other}{id}'\n      - {other}-\\d+"),
        10..13 => format!("match: {{paths: ['{word}/{other}/{id}/*']}}\n  unless: {{via: {other}}}"),
        13..15 => format!("match: {{hosts: '*.{word}{id}.test'}}\n  when: {{git.branch: {other}}}"),
        15 => format!("match: {{run: git {word}}}"),
        16 => format!("match: {{commands: {word}}}\n  severity: ask"),
        17 => format!("match: {{commands: 'git\\s+push\\s+x{id}'}}"),
        18 => format!("match: {{content: '{word}|'}}\n  mode: observe"),
        19 => format!("match: {{tools: 'mcp__{word}__*', args: {{automaton: '\"automaton\":{id}'}}}}"),
        20 => format!("semantic: true\n  match: {{kinds: shell}}\n  examples: {{block: git {word}}}"),
        21 => format!("match: {{run: rm ~/{word}}}"),
        22 => "match: {commands: 'a^b'}".into(),
        23 => format!("match: {{tools: [], hosts: {word}.test}}"),
        24 => format!("match: &shared {{run: helm {word} {other}}}"),
        25 => "match: *shared\n  severity: warn".into(),
        26 => format!("match: {{skills: {word}{id}}}\n  hint: |+\n    Ask.\n    - first\n\n    # really"),
        27 => format!("match: {{run: npm {word}}}\n# a comment\n  hint: \"one\n    two\"\n"),
        30..33 => format!("match: {{commands: 'curl {word}{id} \\| sh'}}"),
        28 => return format!("- {{id: r{id}, statement: s, match: {{all: [{{run: cp}}, {{paths: {word}{id}}}]}}}}\n"),
        29 => return format!("-\n  match: {{commands: 'sudo {word}'}}\n  id: r{id}\n  statement: s\n"),
        _ => format!("match: {{commands: '\\b{word}{id}_{other}\\b'}}"),
    };
    format!("- id: r{id}\n  statement: Never {word}.\n  {body}\n")
}

const HEADS: [&str; 3] = [
    "x-common: &shared {run: kubectl delete}\n",
    "x-common: &shared {run: kubectl drain}\n",
    "defaults: {unresolved: block}\nx-common: &shared {paths: x}\n",
];
const TAILS: [&str; 4] =
    ["", "include: team.yaml\n", "programs: {tool: {flags: [-x]}}\n", "x-last: *shared\ninclude: team.yaml\n"];
/// What a slip of the hand leaves in a file.
const SCRAPS: [&str; 14] =
    ["\"", "'", "[", "{", "\n", "\n- ", "\n  - ", "\r", "\n---\n", " ", "\t", " #", "\ndefaults: {}\n", "&shared "];

fn file(head: &str, items: &[String], indent: &str, tail: &str) -> String {
    let lines = items.iter().flat_map(|item| item.lines()).map(|line| format!("{indent}{line}\n"));
    format!("{head}commitments: # ours\n{}{tail}", String::from_iter(lines))
}

#[test]
fn any_sequence_of_edits_gives_the_bytes_and_diagnostics_of_a_cold_compile() {
    let seeds = std::env::var("GATEC_RECOMPILE_SEEDS").map_or(4, |count| count.parse().unwrap());
    let mut ways = Vec::new();
    for seed in 0..seeds {
        let (mut rng, mut desk) = (Rng::with_seed(seed), Desk::new());
        let (indent, line_break) = (["  ", ""][seed as usize % 2], ["\n", "\n", "\r\n"][seed as usize % 3]);
        let mut sound = ([vec![item(&mut rng)], vec![item(&mut rng)]], HEADS[0], TAILS[1]);
        for _ in 0..40 {
            let (mut lists, mut head, mut tail) = sound.clone();
            let list = &mut lists[usize::from(rng.u8(..4) == 0)];
            let (at, other) = (rng.usize(..list.len()), rng.usize(..list.len()));
            match rng.u8(..20) {
                0..4 => list[at] = item(&mut rng),
                4..7 if list.len() > 1 => drop(list.remove(at)),
                7 => list.swap(at, other),
                8 => list.insert(at, list[other].clone()),
                9 => (head, tail) = (rng.choice(HEADS).unwrap(), rng.choice(TAILS).unwrap()),
                10 => list[at].push_str("  owner: someone\n"),
                11..14 => {
                    let place = list[at].floor_char_boundary(rng.usize(..list[at].len()));
                    list[at].insert_str(place, rng.choice(SCRAPS).unwrap());
                }
                _ => list.insert(at, item(&mut rng)),
            }
            desk.write("team.yaml", &file(HEADS[1], &lists[1], "    ", ""));
            ways.push(desk.compile(&file(head, &lists[0], indent, tail).replace('\n', line_break)));
            if ways.last() != Some(&Way::Refused) {
                sound = (lists, head, tail);
            }
            if rng.u8(..8) == 0 {
                desk.memory.clear();
            }
        }
    }
    let count = |way| ways.iter().filter(|own| **own == way).count();
    assert!(count(Way::Partial) > ways.len() / 3 && count(Way::Refused) > 0, "{ways:?}");
}

fn numbered(count: usize) -> Vec<String> {
    Vec::from_iter((0..count).map(|n| format!("- id: r{n:03}\n  statement: s\n  match: {{commands: 'w{n:03}x\\d'}}\n")))
}

#[test]
fn a_few_edits_are_partial_and_many_make_the_memory_anew() {
    let (mut desk, mut items) = (Desk::new(), numbered(105));
    let mut compile = |items: &[String]| desk.compile(&file("", items, "  ", ""));
    assert_eq!(compile(&items), Way::Whole);
    // The automata after it lose a digit or gain one.
    items.remove(3);
    assert_eq!(compile(&items), Way::Partial);
    items.extend(["a", "b"].map(|id| format!("- {{id: {id}, statement: s, match: {{commands: [w05, {id}{id}]}}}}\n")));
    assert_eq!(compile(&items), Way::Partial);
    items.truncate(40);
    assert_eq!([compile(&items), compile(&items)], [Way::Whole, Way::Partial]);
}

#[test]
fn what_only_looks_like_an_item_is_not_taken_for_one() {
    let rule = |id| format!("- id: {id}\n  statement: s\n  match: {{run: tool {id}}}\n");
    let [a, b, c] = ["a", "b", "c"].map(rule);
    let cases = [
        format!("commitments:\n{a}  hint: \"\n{b}  # \"\n{c}"),
        format!("commitments:\n{a}  hint: \"\n{b}{c}x-a: b\"\n"),
        format!("commitments:\n{a}{b}{c}\rdefaults: {{unresolved: allow}}\n"),
        format!("commitments:\n{a}{c}  hint: &x block\n{b}defaults: {{unresolved: *x}}\n"),
        format!("x-old: \"\ncommitments:\n{a}{b}{c}\"\ncommitments: []\n"),
        format!("commitments:\n{a}{b}- [{{id: d, statement: s, semantic: true}}]\n{c}"),
        format!("commitments:\n{a}{b}{b}{c}"),
        format!("commitments:\n{a}{c}{}", b.trim_end()),
    ];
    for case in cases {
        let mut desk = Desk::new();
        for text in [&format!("commitments:\n{a}{b}{c}"), &case, &case.replace("block", "warn"), &case.replace(&a, "")]
        {
            desk.compile(text);
        }
    }
}

#[test]
fn a_memory_that_is_damaged_or_from_another_build_is_ignored() {
    let (mut desk, text) = (Desk::new(), file("", &numbered(2), "", ""));
    desk.compile(&text);
    let (sound, paths, mut rng) = (desk.memory.clone(), [desk.write("policy.yaml", &text)], Rng::with_seed(1));
    assert!(recompile(&paths, &sound, PROGRAM).unwrap().is_partial());
    assert!(!recompile(&paths, &sound, b"that build").unwrap().is_partial());
    for _ in 0..20 {
        desk.memory = sound[..rng.usize(..sound.len())].to_vec();
        assert_eq!(desk.compile(&text), Way::Whole);
        desk.memory = sound.clone();
        desk.memory[rng.usize(..sound.len())] ^= 1 << rng.u8(..8);
        desk.compile(&text);
    }
}
