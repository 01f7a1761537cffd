//! Seeded sequences of edits. `GATEC_SEEDS` sets how many.

use std::ffi::OsStr;
use std::fs::{self, File, Permissions};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};

use fastrand::Rng;

use crate::scratch::{Scratch, Thing, settle};

/// Few, so that edits meet; and `a` beside `a.b` and `a0`, which Git sorts on either side of the folder.
const NAMES: &[&[u8]] = &[
    b"a",
    b"a.b",
    b"a0",
    b"src",
    b"-rf",
    b":(top)*",
    b"\"quoted\"",
    b"two\nlines\t\\ ",
    "é 世界".as_bytes(),
    #[cfg(target_os = "linux")]
    b"\xff\xfe",
];

fn seeds() -> std::ops::Range<u64> {
    0..std::env::var("GATEC_SEEDS").map_or(8, |count| count.parse().unwrap())
}

fn remove(path: &Path) {
    fs::remove_file(path).or_else(|_| fs::remove_dir_all(path)).ok();
}

/// A path whose folders are made, in place of whatever was there.
fn new_place(scratch: &Scratch, rng: &mut Rng) -> PathBuf {
    let mut path = scratch.root.clone();
    for _ in 0..rng.usize(1..4) {
        if !path.symlink_metadata().is_ok_and(|found| found.is_dir()) {
            remove(&path);
            fs::create_dir(&path).unwrap();
        }
        path.push(OsStr::from_bytes(rng.choice(NAMES).unwrap()));
    }
    remove(&path);
    path
}

fn content(rng: &mut Rng) -> Vec<u8> {
    let length = [0, 5, 5, 5, 300, 20_000, 70_000][rng.usize(..7)];
    Vec::from_iter(std::iter::repeat_with(|| b"ab\r\n\0\xff"[rng.usize(..6)]).take(length))
}

fn edit(scratch: &Scratch, rng: &mut Rng) {
    let chosen = rng.choice(scratch.listing()).map(|(path, thing)| (scratch.root.join(path), thing));
    match (rng.u8(..10), chosen) {
        // The same size and the same time: nothing but the time of the change tells.
        (0..=2, Some((path, Thing::File(mut bytes, mode)))) if mode & 0o200 != 0 => {
            let modified = fs::metadata(&path).unwrap().modified().unwrap();
            bytes.iter_mut().take(3).for_each(|byte| *byte = rng.u8(..));
            fs::write(&path, bytes).unwrap();
            File::open(&path).unwrap().set_modified(modified).unwrap();
        }
        (3, Some((path, _))) => remove(&path),
        (4, Some((path, _))) => {
            let aside = scratch.folder.path().join("aside");
            fs::rename(path, &aside).unwrap();
            fs::rename(aside, new_place(scratch, rng)).unwrap();
        }
        (5, Some((path, thing @ (Thing::File(..) | Thing::Folder(_))))) => {
            let modes: &[u32] = if matches!(thing, Thing::Folder(_)) {
                &[0o700, 0o755, 0o775]
            } else {
                &[0o600, 0o644, 0o755, 0o444, 0o710]
            };
            fs::set_permissions(path, Permissions::from_mode(*rng.choice(modes).unwrap())).unwrap();
        }
        (6, _) => symlink(["../outside", "a", "nowhere", "."][rng.usize(..4)], new_place(scratch, rng)).unwrap(),
        (7, _) => fs::create_dir(new_place(scratch, rng)).unwrap(),
        _ => fs::write(new_place(scratch, rng), content(rng)).unwrap(),
    }
}

/// What may happen to the repository and the cache between two checkpoints.
fn disturb(scratch: &Scratch, rng: &mut Rng) {
    match rng.u8(..12) {
        0 => drop(scratch.git(&["gc", "-q", "--prune=now"])),
        1 => drop(scratch.git(&["add", "-A"])),
        2 => {
            let mut cache = fs::read(scratch.cache()).unwrap_or_default();
            cache.truncate(rng.usize(..=cache.len()));
            rng.choice(&mut cache).into_iter().for_each(|byte| *byte ^= 1);
            fs::write(scratch.cache(), cache).ok();
        }
        3..=7 => settle(),
        _ => {}
    }
}

#[test]
fn any_edits_and_then_a_restore_give_the_earlier_tree_byte_for_byte() {
    for seed in seeds() {
        let (scratch, rng) = (Scratch::new(), &mut Rng::with_seed(seed));
        let outside = scratch.folder.path().join("outside");
        fs::create_dir(&outside).unwrap();
        scratch.git(&["config", "core.autocrlf", "true"]);
        scratch.git(&["config", "core.safecrlf", "false"]);
        let mut states = Vec::new();
        for step in 0..20 {
            (0..rng.usize(1..7)).for_each(|_| edit(&scratch, rng));
            disturb(&scratch, rng);
            let before = scratch.listing();
            match rng.choice(&states).filter(|_| step % 3 == 1) {
                None => states.push((scratch.take(), before)),
                Some((checkpoint, listing)) => {
                    let done = scratch.restore(checkpoint);
                    assert!(
                        scratch.listing() == *listing && done.kept.is_empty(),
                        "seed {seed}, step {step}: {done:#?}"
                    );
                    states.push((done.undo.unwrap(), before));
                }
            }
        }
        assert_eq!(fs::read_dir(outside).unwrap().count(), 0, "seed {seed}");
        scratch.assert_sound();
    }
}

#[test]
fn a_checkpoint_has_the_tree_that_git_would_add() {
    const PATTERNS: [&str; 10] =
        ["a", "!a", "/src", "a*/", "*.b", "!a.b", "**/a0/**", "a[[:digit:]]", "{a,src}", "src/*"];
    for seed in seeds() {
        let (scratch, rng) = (Scratch::new(), &mut Rng::with_seed(seed));
        // So that no file is sealed.
        scratch.chmod(".git", 0o700);
        for step in 0..14 {
            (0..rng.usize(..5)).for_each(|_| edit(&scratch, rng));
            let patterns = rng.choose_multiple(PATTERNS, 2).join("\n");
            match rng.u8(..8) {
                0 => fs::write(scratch.path(".gitignore"), patterns).unwrap(),
                1 => fs::write(new_place(&scratch, rng).with_file_name(".gitignore"), patterns).unwrap(),
                2 => scratch.write(".git/info/exclude", patterns),
                3 => drop(scratch.git(&["add", "-A", "--force"])),
                4 => drop(scratch.git(&["read-tree", "--empty"])),
                _ => {}
            }
            disturb(&scratch, rng);
            let ours = scratch.git(&["rev-parse", &format!("{}^{{tree}}", scratch.take().commit)]);

            let index = scratch.folder.path().join("index");
            fs::copy(scratch.path(".git/index"), &index).map(drop).or_else(|_| fs::remove_file(&index)).ok();
            // An index of this age makes Git read every file.
            File::open(&index)
                .and_then(|index| index.set_modified(std::time::UNIX_EPOCH + std::time::Duration::from_secs(1)))
                .ok();
            let run = |args| scratch.command(args).env("GIT_INDEX_FILE", &index).output().unwrap().stdout;
            run(&["add", "-A"]);
            let theirs = String::from_utf8(run(&["write-tree"])).unwrap();
            let difference = || scratch.git(&["diff-tree", "-r", &ours, theirs.trim()]);
            assert_eq!(ours, theirs.trim(), "seed {seed}, step {step}: {}", difference());
        }
    }
}
