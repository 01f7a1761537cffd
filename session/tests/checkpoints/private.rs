//! Files that fewer may read than may read the repository.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;

use gatec_session::checkpoint::Why;
use gatec_session::git::diff::{Diff, Sides};

use crate::scratch::{Scratch, kept, settle};

fn open_to(mode: u32, options: &[&str]) -> Scratch {
    let scratch = Scratch::init(options).unwrap();
    scratch.chmod(".git", mode);
    scratch.chmod(".git/objects", mode);
    scratch
}

fn put(scratch: &Scratch, name: &str, content: impl AsRef<[u8]>, mode: u32) {
    scratch.write(name, content);
    scratch.chmod(name, mode);
}

fn is_exposed(scratch: &Scratch, text: &str) -> bool {
    scratch.git(&["cat-file", "--batch-all-objects", "--batch"]).contains(text)
}

fn key(scratch: &Scratch) -> PathBuf {
    scratch.path(format!(".git/gatec-key-{}", rustix::process::geteuid().as_raw()))
}

fn diff(scratch: &Scratch) -> Diff {
    let checkpoints = scratch.session("one");
    let sides = Sides::Trees(checkpoints.since("1").unwrap());
    checkpoints.git.diff(sides, &[], 0, &|paths| Ok(vec![false; paths.len()])).unwrap()
}

#[test]
fn no_pack_gives_them_away_and_they_come_back() {
    for options in [&[][..], &["--shared=group"], &["--object-format=sha256"]] {
        let scratch = open_to(0o775, options);
        put(&scratch, "own", "hush hush", 0o600);
        put(&scratch, "empty", "", 0o600);
        put(&scratch, "two pieces", "hush".repeat(1 << 19), 0o700);
        put(&scratch, "and a bit", "hush ".repeat(1 << 19), 0o640);
        put(&scratch, "closed/inner/file", "hush hush", 0o644);
        put(&scratch, "public", "for all", 0o644);
        scratch.chmod("closed", 0o700);
        let (first, before) = (scratch.take(), scratch.listing());
        scratch.git(&["gc", "-q", "--prune=now"]);
        assert!(!is_exposed(&scratch, "hush") && is_exposed(&scratch, "for all"));
        assert_eq!(fs::metadata(key(&scratch)).unwrap().permissions().mode() & 0o777, 0o600);

        fs::remove_file(scratch.cache()).unwrap();
        assert_eq!(scratch.restore(&first).restored, [""; 0], "the same content is the same blob");
        scratch.held().iter().for_each(|name| fs::remove_file(scratch.path(name)).unwrap());
        scratch.restore(&first);
        assert_eq!(scratch.listing(), before);
        scratch.assert_sound();
    }
}

#[test]
fn git_can_show_a_file_that_is_no_more_private_than_the_repository() {
    for (repository, file, is_plain) in
        [(0o700, 0o600, true), (0o750, 0o640, true), (0o750, 0o600, false), (0o755, 0o640, false)]
    {
        let scratch = open_to(repository, &[]);
        put(&scratch, "file", "hush hush", file);
        scratch.take();
        assert_eq!(is_exposed(&scratch, "hush"), is_plain, "{file:o} in {repository:o}");
    }
}

#[test]
fn a_diff_shows_their_lines_and_leaves_none_behind() {
    let scratch = open_to(0o755, &[]);
    put(&scratch, "a/own", "hush one\n", 0o600);
    put(&scratch, "closing", "same\n", 0o644);
    put(&scratch, "gone", "public\n", 0o644);
    scratch.take();
    scratch.write("a/own", "hush two\n");
    scratch.chmod("closing", 0o600);
    fs::remove_file(scratch.path("gone")).unwrap();
    let diff = diff(&scratch);
    assert_eq!(Vec::from_iter(diff.files.iter().map(|file| &*file.path)), ["a/own", "gone"]);
    assert!(diff.patch.contains("-hush one\n+hush two\n") && diff.patch.contains("-public\n"), "{}", diff.patch);
    assert!(!is_exposed(&scratch, "hush"));
    assert!(!fs::read_dir(scratch.path(".git")).unwrap().any(|it| it.unwrap().path().join("index-0").exists()));
}

#[test]
fn a_copy_of_a_sealed_blob_comes_back_as_it_was() {
    let scratch = open_to(0o755, &[]);
    put(&scratch, "own", "hush hush", 0o600);
    let blob = scratch.command(&["show", &format!("{}:own", scratch.take().commit)]).output().unwrap().stdout;
    put(&scratch, "copy", &blob, 0o644);
    let second = scratch.take();
    fs::remove_file(scratch.path("copy")).unwrap();
    scratch.restore(&second);
    assert_eq!(fs::read(scratch.path("copy")).unwrap(), blob);
}

#[test]
fn without_the_key_a_file_is_left_alone_and_the_cause_is_named() {
    let scratch = open_to(0o755, &[]);
    put(&scratch, "own", "before", 0o600);
    put(&scratch, "public", "before", 0o644);
    let first = scratch.take();
    let aside = scratch.folder.path().join("key");
    fs::rename(key(&scratch), &aside).unwrap();
    scratch.write("own", "later");
    scratch.write("public", "later");
    assert!(diff(&scratch).files[0].binary);
    let restoration = scratch.restore(&first);
    assert_eq!(kept(&restoration), [("own", Why::Failed)]);
    assert!(restoration.kept[0].message.contains("gatec-key-"), "{}", restoration.kept[0].message);
    assert_eq!([scratch.read("own"), scratch.read("public")], ["later", "before"]);

    // As in a repository that another user has copied.
    fs::rename(aside, scratch.path(".git/gatec-key-other")).unwrap();
    scratch.restore(&first);
    assert_eq!(scratch.read("own"), "before");
}

#[test]
fn a_checkpoint_that_holds_one_unsealed_still_restores_it() {
    let scratch = open_to(0o700, &[]);
    put(&scratch, "own", "before", 0o600);
    let (first, before) = (scratch.take(), scratch.listing());
    scratch.chmod(".git", 0o755);
    scratch.chmod(".git/objects", 0o755);
    scratch.write("own", "later");
    scratch.restore(&first);
    assert_eq!(scratch.listing(), before);
}

#[test]
fn once_the_key_is_lost_an_unchanged_file_is_sealed_anew() {
    let scratch = open_to(0o755, &[]);
    let first = scratch.take();
    put(&scratch, "own", "unchanged", 0o600);
    settle();
    scratch.take();
    fs::remove_file(key(&scratch)).unwrap();
    let restoration = scratch.restore(&first);
    assert_eq!(restoration.removed, ["own"]);
    scratch.restore(&restoration.undo.unwrap());
    assert_eq!(scratch.read("own"), "unchanged");
}

#[test]
fn the_stored_form_does_not_change() {
    let scratch = open_to(0o755, &[]);
    fs::write(key(&scratch), [7; 32]).unwrap();
    put(&scratch, "own", "ab".repeat(1 << 19) + "c", 0o600);
    let blob = scratch.git(&["rev-parse", &format!("{}:own", scratch.take().commit)]);
    assert_eq!(blob, "fe7cd145f8be70ce66995a9c91f193bc121b6219");
}
