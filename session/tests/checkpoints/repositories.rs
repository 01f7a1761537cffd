//! The shapes that a repository can have.

use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::time::Instant;

use gatec_session::checkpoint::{Source, Why};
use gatec_session::git::{Error, Git};

use crate::scratch::{Scratch, kept, settle};

fn goes_back_and_forth(scratch: &Scratch) {
    scratch.write("src/a.txt", "one");
    let (first, before) = (scratch.take(), scratch.listing());
    scratch.write("src/a.txt", "two");
    scratch.write("new/b.txt", "new");
    let after = scratch.listing();
    let undo = scratch.restore(&first).undo.unwrap();
    assert_eq!(scratch.listing(), before);
    scratch.restore(&undo);
    assert_eq!(scratch.listing(), after);
    scratch.assert_sound();
}

#[test]
fn one_with_no_commit_gets_none() {
    let scratch = Scratch::new();
    goes_back_and_forth(&scratch);
    assert_eq!(scratch.git(&["for-each-ref", "--format=%(refname)"]), "refs/harness-checkpoints/one");
    assert!(!scratch.path(".git/index").exists());
}

#[test]
fn sha256_names() {
    goes_back_and_forth(&Scratch::init(&["--object-format=sha256"]).unwrap());
}

#[test]
#[ignore = "needs Git 2.45"]
fn refs_in_a_reftable() {
    goes_back_and_forth(&Scratch::init(&["--ref-format=reftable"]).unwrap());
}

#[test]
fn a_shared_one_stays_writable_by_its_group() {
    let scratch = Scratch::init(&["--shared=group"]).unwrap();
    let commit = scratch.take().commit;
    for folder in [&format!(".git/objects/{}", &commit[..2]), ".git/refs/harness-checkpoints"] {
        assert_eq!(fs::metadata(scratch.path(folder)).unwrap().permissions().mode() & 0o070, 0o070);
    }
}

#[test]
fn a_linked_worktree_has_its_own_files_and_is_left_out_of_the_main_one() {
    let mut scratch = Scratch::new();
    scratch.write("main.txt", "main");
    scratch.commit_all();
    scratch.git(&["worktree", "add", "-q", "inner"]);
    scratch.take();
    assert_eq!(scratch.held(), ["main.txt"]);
    let main = std::mem::replace(&mut scratch.root, scratch.folder.path().canonicalize().unwrap().join("app/inner"));
    goes_back_and_forth(&scratch);
    assert!(!main.join("src").exists() && scratch.path(".git").is_file());
}

#[test]
fn a_submodule_s_files_are_held_under_its_own_ignore_rules() {
    let (library, scratch) = (Scratch::new(), Scratch::new());
    library.write("lib.c", "one");
    library.write(".gitignore", "*.o");
    library.commit_all();
    scratch.write(".gitignore", "*.c");
    scratch.git(&["submodule", "add", "-q", library.root.to_str().unwrap(), "lib"]);
    scratch.commit_all();
    scratch.write("lib/lib.o", "built");
    let first = scratch.take();
    assert_eq!(scratch.held(), [".gitignore", ".gitmodules", "lib/.gitignore", "lib/lib.c"]);

    scratch.write("lib/lib.c", "two");
    scratch.write("lib/new.c", "new");
    scratch.git(&["clone", "-q", library.root.to_str().unwrap(), "cloned"]);
    assert_eq!(kept(&scratch.restore(&first)), [("cloned", Why::Repository)]);
    assert_eq!([scratch.read("lib/lib.o"), scratch.read("cloned/lib.c")], ["built", "one"]);
    assert_eq!(scratch.git(&["status", "--short"]), "?? cloned/");
    scratch.assert_sound();
}

#[test]
fn a_merge_in_progress_and_all_else_of_the_user_s_stays_as_it_is() {
    let scratch = Scratch::new();
    for (checkout, text) in [(&["-b", "base"][..], "base"), (&["-b", "theirs"], "theirs"), (&["base"], "ours")] {
        scratch.git(&[&["checkout", "-q"], checkout].concat());
        scratch.write("both.txt", text);
        scratch.commit_all();
    }
    scratch.write("both.txt", "stashed");
    scratch.git(&["stash", "-q"]);
    assert!(!scratch.command(&["merge", "theirs"]).output().unwrap().status.success());
    scratch.write(".git/index.lock", "");
    let own = || {
        ["index", "HEAD", "MERGE_HEAD", "refs/stash", "logs/HEAD", "config"]
            .map(|it| fs::read(scratch.path(".git").join(it)).unwrap())
    };
    let before = own();

    scratch.try_restore(Source::Latest, &[]).unwrap();
    assert_eq!(scratch.read("both.txt"), "ours");
    scratch.try_restore(Source::Latest, &[]).unwrap();
    assert!(scratch.read("both.txt").contains("<<<<<<<"));
    goes_back_and_forth(&scratch);
    assert!(own() == before);
}

#[test]
fn the_repository_s_configuration_runs_nothing_and_alters_nothing() {
    let scratch = Scratch::new();
    scratch.write("data.bin", "committed");
    scratch.write("dos.txt", "a\nb\n");
    scratch.commit_all();
    let (program, mark) = (scratch.path(".git/program"), scratch.path(".git/ran"));
    scratch.write(".git/program", format!("#!/bin/sh\necho \"$0 $*\" >>'{}'\n", mark.display()));
    scratch.chmod(".git/program", 0o755);
    for hook in ["reference-transaction", "post-checkout", "post-index-change"] {
        symlink(&program, scratch.path(".git/hooks").join(hook)).unwrap();
    }
    for key in [
        "core.fsmonitor",
        "core.pager",
        "diff.external",
        "diff.d.textconv",
        "filter.a=b.c.clean",
        "filter.a=b.c.smudge",
    ] {
        scratch.git(&["config", key, program.to_str().unwrap()]);
    }
    scratch.git(&["config", "filter.a=b.c.required", "true"]);
    scratch.write(".gitattributes", "*.bin filter=a=b.c diff=d\n*.txt text eol=crlf ident\n");
    scratch.write("data.bin", "different");
    scratch.write("dos.txt", "mixed\r\n$Id$\n");

    let to_head = scratch.try_restore(Source::Latest, &[]).unwrap();
    assert_eq!((kept(&to_head), &*scratch.read("dos.txt")), (vec![("data.bin", Why::Filtered)], "a\r\nb\r\n"));
    fs::remove_file(scratch.path("data.bin")).unwrap();
    scratch.restore(&to_head.undo.unwrap());
    assert_eq!([scratch.read("data.bin"), scratch.read("dos.txt")], ["different", "mixed\r\n$Id$\n"]);
    let git = scratch.session("one").git;
    assert_eq!(git.status(&[]).unwrap().unstaged.len(), 2);
    let diff = git.diff(gatec_session::git::diff::Sides::Worktree(None), &[], 3, &|paths| Ok(vec![false; paths.len()]));
    assert!(diff.unwrap().patch.contains("-committed"));
    git.unstage(&[Vec::new()]).unwrap();
    assert!(!mark.exists(), "{}", scratch.read(".git/ran"));
}

#[test]
fn what_a_tree_cannot_hold_is_left_out_and_left_alone() {
    let mut scratch = Scratch::new();
    scratch.settings.max_file_mib = 2;
    let large = Vec::from_iter((0..(2u32 << 20)).map(|at| (at / 7) as u8));
    scratch.write("large", &large);
    scratch.write("huge", [&large[..], b"!"].concat());
    scratch.write("grows", "small");
    for name in ["sub/.git/not-a-repository", "sub/held", "odd/.GIT/x", "odd/git~1"] {
        scratch.write(name, "x");
    }
    symlink("large", scratch.path(".gitmodules")).unwrap();
    let _socket = std::os::unix::net::UnixListener::bind(scratch.path("socket")).unwrap();
    let first = scratch.take();
    assert_eq!(scratch.held(), ["grows", "large", "sub/held"]);

    scratch.write("large", "");
    scratch.write("huge", "small now");
    fs::File::create(scratch.path("grows")).unwrap().set_len(8 << 30).unwrap();
    let done = scratch.restore(&first);
    assert_eq!((kept(&done), done.removed.len()), (vec![("grows", Why::TooLarge)], 0));
    assert!(fs::read(scratch.path("large")).unwrap() == large && scratch.read("huge") == "small now");
    scratch.assert_sound();
}

#[test]
fn objects_that_git_has_pruned_are_written_again_and_packed_ones_are_not() {
    let scratch = Scratch::new();
    scratch.write("committed/a", "a");
    scratch.commit_all();
    scratch.write("moved/b", "b");
    settle();
    scratch.take();
    // The cache still knows the folder while it is away.
    fs::rename(scratch.path("moved"), scratch.folder.path().join("moved")).unwrap();
    scratch.session("two").take(crate::scratch::occasion("mv")).unwrap();
    scratch.git(&["update-ref", "-d", "refs/harness-checkpoints/one"]);
    scratch.git(&["gc", "-q", "--prune=now"]);
    fs::rename(scratch.folder.path().join("moved"), scratch.path("moved")).unwrap();
    scratch.take();
    scratch.assert_sound();
    // The blob, two trees and the commit.
    assert!(scratch.git(&["count-objects"]).starts_with("4 objects"));

    for session in ["one", "two"] {
        scratch.git(&["update-ref", "-d", &format!("refs/harness-checkpoints/{session}")]);
    }
    scratch.git(&["gc", "-q", "--prune=now"]);
    scratch.take();
    scratch.assert_sound();
}

#[test]
fn a_folder_that_is_no_repository_says_so() {
    let scratch = Scratch::new();
    scratch.take();
    fs::remove_dir_all(scratch.path(".git")).unwrap();
    assert!(matches!(Git::at(&scratch.root, Instant::now()), Err(Error::NoRepository(_))));
    fs::create_dir(scratch.path(".git")).unwrap();
    assert!(matches!(scratch.try_restore(Source::Latest, &[]), Err(Error::NoRepository(_))));
    scratch.git(&["init", "-q"]);
    goes_back_and_forth(&scratch);
}
