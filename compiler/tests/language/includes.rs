//! Policies of several files.

use std::fs;
use std::os::unix::fs::symlink;

use gatec_compiler::{Compiled, compile_files};
use tempfile::TempDir;

use crate::{bytes, errors};

fn rule(id: &str) -> String {
    format!("commitments: {{id: {id}, statement: s, match: {{commands: {id}}}}}\n")
}

fn folder(files: &[(&str, &str)]) -> TempDir {
    let folder = TempDir::new().unwrap();
    for (name, text) in files {
        let path = folder.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }
    folder
}

fn compile(folder: &TempDir, names: &[&str]) -> Result<Compiled, String> {
    let paths = Vec::from_iter(names.iter().map(|name| folder.path().join(name)));
    compile_files(&paths).map_err(|errors| errors.to_string())
}

#[test]
fn the_bytes_do_not_depend_on_folder_order_or_how_files_are_split() {
    let split = folder(&[
        ("main.yaml", &format!("include: [teams/b.yaml, ./a.yaml]\n{}", rule("c"))),
        ("teams/b.yaml", &format!("include: ../a.yaml\n{}", rule("b"))),
        ("a.yaml", &rule("a")),
    ]);
    let compiled = compile(&split, &["main.yaml", "a.yaml"]).unwrap();
    assert_eq!((&compiled.order, compiled.inputs.len()), (&vec!["a".into(), "b".into(), "c".into()], 3));

    let side_by_side = folder(&[("1", &rule("c")), ("2", &rule("b")), ("3", &rule("a"))]);
    assert!(compile(&side_by_side, &["1", "2", "3"]).unwrap().bytes == compiled.bytes);
}

#[test]
fn a_file_outside_the_root_is_never_read() {
    let files = folder(&[("private.yaml", "classified: 1"), ("policy/dots.yaml", "include: ../private.yaml")]);
    let (private, policy) = (files.path().join("private.yaml"), files.path().join("policy"));
    symlink(&private, policy.join("link")).unwrap();
    fs::write(policy.join("linked.yaml"), "include: link").unwrap();
    fs::write(policy.join("absolute.yaml"), format!("include: {}", private.display())).unwrap();
    for name in ["policy/dots.yaml", "policy/linked.yaml", "policy/absolute.yaml"] {
        let shown = compile(&files, &[name]).unwrap_err();
        assert!(shown.contains("is outside the policy's folder") && !shown.contains("classified"), "{shown}");
    }
}

#[test]
fn each_fault_between_files_is_named() {
    let chain = Vec::from_iter((0..20).map(|n| (format!("{n}"), format!("include: '{}'", n + 1))));
    let mut files = Vec::from_iter(chain.iter().map(|(name, text)| (&**name, &**text)));
    let twin = rule("twin");
    files.extend([
        ("ping", "include: pong"),
        ("pong", "include: ping"),
        ("folder", "include: ."),
        ("bare", "include: git"),
        ("open", "defaults: {failMode: open}\ninclude: closed"),
        ("closed", "defaults: {failMode: closed}\ncommitments: []"),
        ("left", &twin),
        ("right", &twin),
    ]);
    let files = folder(&files);
    fs::write(files.path().join("latin"), b"# caf\xE9").unwrap();
    let cases: [(&[&str], &str); 8] = [
        (&["0"], "includes nest more than 16 deep"),
        (&["ping"], "`ping` includes itself"),
        (&["folder"], "`.` is not a file"),
        (&["bare"], "did you mean `gatec:git`?"),
        (&["open"], "two files disagree on `defaults.failMode`"),
        (&["left", "right"], "two commitments have the id `twin`"),
        (&["missing"], "No such file"),
        (&["latin"], "save it as UTF-8"),
    ];
    for (names, message) in cases {
        let shown = compile(&files, names).unwrap_err();
        assert!(shown.contains(message), "{shown}");
    }
}

#[test]
fn text_includes_only_packs_and_each_once() {
    assert!(errors("include: /etc/hostname").contains("only built-in packs can be included here"));
    assert!(bytes("include: [gatec:git, gatec:git]") == bytes("include: gatec:git"));
}

#[test]
fn a_file_relaxes_the_defaults_only_of_what_it_includes() {
    let lax = "defaults: {unresolved: allow, failMode: open}\n";
    let files = folder(&[
        ("lax", &format!("{lax}include: gatec:git\n{}", rule("lax"))),
        ("plain", &rule("plain")),
        ("strict", &format!("defaults: {{unresolved: block}}\n{}", rule("strict"))),
        ("judged", "commitments: {id: judged, statement: s, semantic: true, unresolved: ask}"),
        ("above", &format!("include: lax\n{}", rule("above"))),
        ("beside", "include: [lax, gatec:git]"),
        ("agreeing", &format!("{lax}include: [lax, plain, judged]")),
    ]);
    let refused: [(&[&str], &str); 4] = [
        (&["above"], "`defaults.unresolved` would also weaken `above`"),
        (&["plain", "lax"], "`defaults.unresolved` would also weaken `plain`"),
        (&["lax", "judged"], "`defaults.failMode` would also weaken `judged`"),
        (&["beside"], "would also weaken `git-"),
    ];
    for (names, message) in refused {
        let shown = compile(&files, names).unwrap_err();
        assert!(shown.contains(message), "{shown}");
    }
    for names in [&["lax"][..], &["agreeing"], &["plain", "strict"]] {
        compile(&files, names).unwrap();
    }
}
