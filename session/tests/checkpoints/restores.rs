//! What a restore changes, and what it never does.

use std::fs;
use std::os::unix::fs::symlink;

use gatec_session::checkpoint::{Request, Source, Why};

use crate::scratch::{Scratch, kept, settle};

#[test]
fn ignored_and_forbidden_files_are_never_stored_overwritten_or_removed() {
    let scratch = Scratch::new();
    scratch.write(".gitignore", "*.log\nbuild/\n");
    for name in ["old.log", "build/out", "build/tracked", "tls.key", "notes", "slot"] {
        scratch.write(name, format!("first {name}"));
    }
    scratch.git(&["add", "--force", "build/tracked"]);
    let first = scratch.take();
    assert_eq!(scratch.held(), [".gitignore", "build/tracked", "notes", "slot"]);

    scratch.write(".gitignore", "*.log\nbuild/\nnotes\n");
    fs::remove_file(scratch.path("slot")).unwrap();
    let later = ["old.log", "tls.key", "notes", "new/new.log", "new/new.key", "slot/in.log"];
    later.iter().chain(&["new/plain"]).for_each(|name| scratch.write(name, format!("later {name}")));
    let done = scratch.restore(&first);
    assert_eq!(kept(&done), [("notes", Why::Ignored), ("slot", Why::Obstructed)]);
    assert_eq!(done.removed, ["new/plain"]);
    later.iter().for_each(|name| assert_eq!(scratch.read(name), format!("later {name}")));
    for name in later.iter().chain(&["build/out"]) {
        let id = scratch.git(&["hash-object", name]);
        assert!(!scratch.command(&["cat-file", "-e", &id]).status().unwrap().success(), "{name} was stored");
    }
}

#[test]
fn a_file_that_was_ignored_then_is_not_taken_for_a_new_one() {
    let scratch = Scratch::new();
    scratch.write(".gitignore", "local/\n");
    scratch.write("local/settings", "mine");
    scratch.take();
    // Its notes are those of the first.
    let (second, before) = (scratch.take(), scratch.listing());
    fs::remove_file(scratch.path(".gitignore")).unwrap();
    scratch.restore(&second);
    assert_eq!(scratch.listing(), before);
}

#[test]
fn a_file_is_dropped_once_it_is_both_ignored_and_untracked() {
    let scratch = Scratch::new();
    scratch.write("token", "x");
    scratch.commit_all();
    let held_now = || {
        settle();
        scratch.take();
        scratch.held().contains(&"token".into())
    };
    assert!(held_now());
    scratch.write(".gitignore", "token");
    assert!(held_now());
    scratch.git(&["rm", "-q", "--cached", "token"]);
    assert!(!held_now());
}

#[test]
fn nothing_is_written_through_a_link() {
    let scratch = Scratch::new();
    let outside = scratch.folder.path().join("outside");
    for name in ["folder/a", "soft", "hard"] {
        scratch.write(name, "ours");
    }
    scratch.chmod("folder", 0o555);
    let (first, before) = (scratch.take(), scratch.listing());
    scratch.chmod("folder", 0o755);
    fs::rename(scratch.path("folder"), &outside).unwrap();
    fs::write(outside.join("a"), "theirs").unwrap();
    ["soft", "hard"].iter().for_each(|name| fs::remove_file(scratch.path(name)).unwrap());
    symlink(&outside, scratch.path("folder")).unwrap();
    symlink(outside.join("a"), scratch.path("soft")).unwrap();
    fs::hard_link(outside.join("a"), scratch.path("hard")).unwrap();
    let undo = scratch.restore(&first).undo.unwrap();
    assert_eq!((scratch.listing(), fs::read_to_string(outside.join("a")).unwrap()), (before, "theirs".into()));
    assert!(scratch.restore(&undo).kept.is_empty() && scratch.path("folder").is_symlink());
}

#[test]
fn a_file_that_changes_after_the_undo_checkpoint_is_kept() {
    let scratch = Scratch::new();
    scratch.write("edited", "one");
    scratch.take();
    scratch.write("edited", "two");
    scratch.write("made", "two");
    // This is asked between the snapshot and the writes.
    let meddle = |path: &[u8], _| Ok(None).inspect(|_| scratch.write(path, "unsaved"));
    let done =
        scratch.session("one").restore(&Request { source: Source::Latest, paths: &[], protected: &meddle }, "test");
    assert_eq!(kept(&done.unwrap()), [("edited", Why::Changed), ("made", Why::Changed)]);
    assert_eq!(
        (scratch.read("edited"), scratch.read("made"), scratch.listing().len()),
        ("unsaved".into(), "unsaved".into(), 2)
    );
}

#[test]
fn paths_narrow_it() {
    let scratch = Scratch::new();
    ["a/deep/x", "a/y", "b/z", "b*"].iter().for_each(|name| scratch.write(name, "one"));
    scratch.take();
    fs::remove_dir_all(scratch.path("a")).unwrap();
    ["a", "b/z", "b/new", "b*", "other"].iter().for_each(|name| scratch.write(name, "two"));
    let done = scratch.try_restore(Source::Latest, &["a/deep/x", "b"]).unwrap();
    assert_eq!(done.restored, ["a/", "a/deep/", "a/deep/x", "b/z"]);
    assert_eq!(done.removed, ["a", "b/new"]);
    assert!(scratch.try_restore(Source::Latest, &["typo"]).unwrap_err().to_string().contains("typo"));
}

#[test]
fn with_no_checkpoint_it_goes_to_head_and_deletes_nothing() {
    let scratch = Scratch::new();
    assert!(scratch.try_restore(Source::Latest, &[]).unwrap_err().to_string().contains("no checkpoint and no commit"));
    ["edited", "gone/deep/file", "private", "slot/file"].iter().for_each(|name| scratch.write(name, "committed"));
    symlink("edited", scratch.path("link")).unwrap();
    scratch.chmod("private", 0o600);
    scratch.commit_all();
    let mut expected = scratch.listing();
    ["gone", "slot", "link"].iter().for_each(|name| fs::remove_dir_all(scratch.path(name)).unwrap());
    ["edited", "private", "staged", "untracked", "slot"].iter().for_each(|name| scratch.write(name, "mine"));
    scratch.chmod("edited", 0o755);
    scratch.git(&["add", "staged", "edited"]);
    let (before, index) = (scratch.listing(), fs::read(scratch.path(".git/index")).unwrap());

    let done = scratch.try_restore(Source::Latest, &[]).unwrap();
    assert_eq!((done.source, kept(&done)), ("HEAD", vec![("slot", Why::Obstructed)]));
    expected.remove(std::path::Path::new("slot/file"));
    expected
        .extend(["staged", "untracked", "slot"].map(|name| (name.into(), before[std::path::Path::new(name)].clone())));
    assert_eq!((scratch.listing(), fs::read(scratch.path(".git/index")).unwrap()), (expected, index));
    scratch.restore(&done.undo.unwrap());
    assert_eq!(scratch.listing(), before);
}

#[test]
fn a_checkpoint_with_a_path_outside_the_worktree_is_refused() {
    let scratch = Scratch::new();
    fs::create_dir(scratch.path("empty")).unwrap();
    let commit = scratch.take().commit;
    let message = scratch.git(&["log", "-1", "--format=%B", &commit]);
    for path in ["../escaped", ".git/hooks/made", "/absolute"] {
        let forged =
            scratch.git(&["commit-tree", "-m", &message.replace("empty", path), &format!("{commit}^{{tree}}")]);
        scratch.git(&["update-ref", "refs/harness-checkpoints/one", &forged]);
        assert!(scratch.try_restore(Source::Latest, &[]).unwrap_err().to_string().contains("no worktree may have"));
    }
}
