//! The line of checkpoints: its name, its length, and sessions side by side.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::time::{Duration, SystemTime};

use gatec_session::checkpoint::{Source, ref_name};
use gatec_session::git::Error;

use crate::scratch::{Scratch, occasion, settle};

#[test]
fn any_session_s_id_makes_a_ref_of_its_own() {
    let (scratch, long) = (Scratch::new(), "x".repeat(300));
    let ids =
        ["", "a", "a/b", "a%2Fb", "../heads/main", "a.lock", ".a", "a.", "@{1} ~^:?*[\\\n", "é", &long, &long[1..]];
    for id in ids {
        scratch.git(&["check-ref-format", &ref_name(id)]);
        scratch.session(id).take(occasion(id)).unwrap();
    }
    assert_eq!(scratch.git(&["for-each-ref", "refs/harness-checkpoints"]).lines().count(), ids.len());
    ids.iter().for_each(|id| assert_eq!(scratch.session(id).list().unwrap()[0].occasion, occasion(id)));
    assert_eq!(ref_name("ses_01.a-B"), "refs/harness-checkpoints/ses_01.a-B");
    scratch.assert_sound();
}

#[test]
fn old_ones_are_pruned_and_the_rest_keep_their_ids_and_notes() {
    let mut scratch = Scratch::new();
    scratch.settings.keep = 4;
    fs::create_dir(scratch.path("empty")).unwrap();
    for step in 1..=12 {
        scratch.write("n", step.to_string());
        scratch.take();
        let length: u32 = scratch.git(&["rev-list", "--count", "refs/harness-checkpoints/one"]).parse().unwrap();
        assert!((step.min(4)..=5).contains(&length), "{length} at {step}");
    }
    let listed = scratch.session("one").list().unwrap();
    assert_eq!(Vec::from_iter(listed.iter().map(|it| it.id)), [12, 11, 10, 9]);
    assert!(scratch.try_restore(Source::Named("3"), &[]).unwrap_err().to_string().contains("pruned"));
    fs::remove_dir(scratch.path("empty")).unwrap();
    scratch.git(&["gc", "-q", "--prune=now"]);
    scratch.try_restore(Source::Named(&listed[3].commit[..8]), &[]).unwrap();
    assert!(scratch.read("n") == "9" && scratch.path("empty").is_dir());
}

#[test]
fn an_idle_session_s_ref_is_removed_and_another_program_s_is_not() {
    let scratch = Scratch::new();
    let tree = format!("{}^{{tree}}", scratch.take().commit);
    for (name, email) in [("idle", "checkpoints@gatec.invalid"), ("foreign", "t@example.com")] {
        let mut commit = scratch.command(&["commit-tree", "-m", "Old", &tree]);
        let old = commit.env("GIT_COMMITTER_EMAIL", email).env("GIT_COMMITTER_DATE", "2020-01-01T00:00:00Z").output();
        scratch.git(&["update-ref", &ref_name(name), String::from_utf8(old.unwrap().stdout).unwrap().trim()]);
    }
    scratch.session("new").take(occasion("make")).unwrap();
    assert_eq!(scratch.git(&["for-each-ref", "--format=%(refname:lstrip=2)"]), "foreign\nnew\none");
}

#[test]
fn parallel_sessions_and_hooks_lose_none() {
    let scratch = Scratch::new();
    std::thread::scope(|scope| {
        for worker in 0..6 {
            let scratch = &scratch;
            scope.spawn(move || {
                for step in 0..5 {
                    let name = format!("{worker}/{step}");
                    scratch.write(&name, &name);
                    let mut checkpoints = scratch.session(["one", "two"][worker % 2]);
                    // With caches apart, only the ref's lock keeps them in order.
                    checkpoints.cache.set_extension((worker % 3).to_string());
                    let commit = checkpoints.take(occasion(&name)).unwrap().commit;
                    assert_eq!(scratch.git(&["show", &format!("{commit}:{name}")]), name);
                }
            });
        }
    });
    for session in ["one", "two"] {
        let listed = scratch.session(session).list().unwrap();
        assert!(listed.iter().map(|it| it.id).eq((1..=15).rev()));
        assert_eq!(BTreeSet::from_iter(listed.iter().map(|it| &it.occasion.summary)).len(), 15);
    }
    scratch.assert_sound();
}

#[test]
fn one_that_runs_out_of_time_adds_nothing_and_a_later_one_is_whole() {
    let scratch = Scratch::new();
    (0..300).for_each(|at| scratch.write(format!("{}/{at}", at % 30), at.to_string()));
    let mut time = Duration::ZERO;
    while let Err(error) = scratch.within("one", time).take(occasion("make")) {
        assert!(matches!(error, Error::TooSlow), "{error}");
        assert_eq!(scratch.git(&["for-each-ref"]), "");
        time += time / 2 + Duration::from_millis(5);
    }
    assert!(!time.is_zero() && scratch.held().len() == 300);
    scratch.assert_sound();
}

#[test]
fn the_lock_of_a_killed_hook_is_cleared() {
    let scratch = Scratch::new();
    scratch.take();
    let lock = File::create(scratch.path(".git/refs/harness-checkpoints/one.lock")).unwrap();
    lock.set_modified(SystemTime::now() - Duration::from_mins(1)).unwrap();
    assert_eq!(scratch.take().id, 2);
}

#[test]
fn objects_that_a_power_cut_has_emptied_are_not_built_on() {
    let scratch = Scratch::new();
    scratch.write("folder/file", "text");
    settle();
    let commit = scratch.take().commit;
    let objects = scratch.git(&["rev-list", "--objects", "--no-object-names", &commit]);
    for path in objects.lines().map(|id| scratch.path(format!(".git/objects/{}/{}", &id[..2], &id[2..]))) {
        fs::remove_file(&path).and_then(|()| File::create(&path)).unwrap();
    }
    assert_eq!(scratch.git(&["show", &format!("{}:folder/file", scratch.take().commit)]), "text");
}
