//! The whole hook process with a checkpoint, against the same snapshot by Git's plumbing.

use std::cell::Cell;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use anyhow::{Result, ensure};
use serde_json::json;

use crate::report::{self, Target};
use crate::timing::race;
use crate::{Bench, child, compile};

const BUDGET: Duration = Duration::from_secs(6);
const POLICY: &str = "include: [gatec:git, gatec:secrets]\n";

struct Repository<'a> {
    bench: &'a Bench,
    root: PathBuf,
    files: usize,
    edits: Cell<usize>,
}

impl<'a> Repository<'a> {
    /// Twenty files to a folder, all committed and packed, and an ignored folder.
    fn new(bench: &'a Bench, files: usize) -> Result<Repository<'a>> {
        let repository = Repository { bench, root: bench.path(&format!("files-{files}")), files, edits: Cell::new(0) };
        for file in 0..files {
            write(&repository.file(file), &format!("// File {file}\n").repeat(40))?;
        }
        write(&repository.root.join(".gitignore"), "target/\n*.log\n")?;
        write(&repository.root.join("target/out"), "")?;
        for args in [&["init", "-q"][..], &["add", "-A"], &["commit", "-qm", "All"], &["gc", "-q"]] {
            child::run(&mut repository.git(args), "")?;
        }
        // Git reads again each file that is as young as its index.
        std::thread::sleep(Duration::from_millis(1100));
        child::run(&mut repository.git(&["status", "--short"]), "")?;
        Ok(repository)
    }

    fn file(&self, number: usize) -> PathBuf {
        self.root.join(format!("src/part{}/module{}/file{number}.rs", number / 1000, number / 20))
    }

    fn git(&self, args: &[&str]) -> Command {
        let mut git = self.bench.command("git");
        git.current_dir(&self.root).args(["-c", "user.name=b", "-c", "user.email=b@example.com", "-c", "gc.auto=0"]);
        git.args(args);
        git
    }

    fn edit(&self, makes_file: bool) -> Result<()> {
        let edit = self.edits.replace(self.edits.get() + 1);
        let file = self.file(edit * 7919 % self.files);
        write(
            &if makes_file { file.with_extension(format!("{edit}.rs")) } else { file },
            &format!("// Edit {edit}\n").repeat(40),
        )
    }

    /// The seconds that the three commands take, and their tree.
    fn plumbing(&self) -> Result<(f64, String)> {
        let run = |args: &[&str]| child::run(self.git(args).env("GIT_INDEX_FILE", self.scratch_index()), "");
        let (add, _) = run(&["add", "-A"])?;
        let (write, tree) = run(&["write-tree"])?;
        let (commit, _) = run(&["commit-tree", "-m", "Checkpoint", tree.trim()])?;
        Ok((add + write + commit, tree))
    }

    fn scratch_index(&self) -> PathBuf {
        self.root.with_extension("index")
    }

    fn hook(&self, bundle: &Path, tool: &str) -> Result<f64> {
        let input = json!({"file_path": self.file(0), "old_string": "a", "new_string": "b"});
        let (session, cwd) = (self.files.to_string(), &self.root);
        let call = json!({"hook_event_name": "PreToolUse", "session_id": session, "cwd": cwd, "tool_name": tool, "tool_input": input});
        let mut hook = self.bench.command(&self.bench.args.gatec);
        let (time, answer) = child::run(hook.args(["hook", "claude", "--bundle"]).arg(bundle), &call.to_string())?;
        ensure!(answer.is_empty(), "the hook answers {answer}");
        Ok(time)
    }

    fn forget(&self) {
        fs::remove_dir_all(self.bench.path("home/gatec/cache")).ok();
    }

    /// The checkpoint must be the very snapshot that Git makes.
    fn check(&self, bundle: &Path) -> Result<()> {
        self.edit(false)?;
        self.hook(bundle, "Edit")?;
        let tree = format!("refs/harness-checkpoints/{}^{{tree}}", self.files);
        ensure!(child::run(&mut self.git(&["rev-parse", &tree]), "")?.1 == self.plumbing()?.1, "the trees differ");
        Ok(())
    }
}

fn write(path: &Path, text: &str) -> Result<()> {
    path.parent().map(fs::create_dir_all).transpose()?;
    Ok(fs::write(path, text)?)
}

fn bundle(bench: &Bench, name: &str, policy: &str) -> Result<PathBuf> {
    let bundle = bench.path(&format!("{name}.bundle"));
    child::run(&mut compile::command(bench, &bench.file(&format!("{name}.yaml"), policy)?, &bundle), "")?;
    Ok(bundle)
}

pub fn run(bench: &Bench) -> Result<()> {
    report::heading("The hook with a checkpoint, beside `git add -A`, `write-tree` and `commit-tree`: median");
    let on = bundle(bench, "checkpoints", &[POLICY, "checkpoints: {enabled: true}"].concat())?;
    let off = bundle(bench, "no-checkpoints", POLICY)?;
    for files in [1_000, 50_000].into_iter().filter(|&files| bench.includes(files)) {
        let (repository, size) = (Repository::new(bench, files)?, format!("{} files", report::count(files)));
        let mut ours = || {
            repository.forget();
            repository.hook(&on, "Edit")
        };
        let mut theirs = || {
            fs::remove_file(repository.scratch_index()).ok();
            Ok(repository.plumbing()?.0)
        };
        let [ours, theirs] = race(BUDGET / 3, [&mut ours, &mut theirs])?;
        report::compare(&format!("{size}, the first checkpoint"), ours, "Git, new index", theirs, Target::None);

        for (label, makes_file, target) in [("one edited", false, Target::Faster(2.0)), ("one new", true, Target::None)]
        {
            // Each takes a snapshot that is not timed, so that it then finds one change and must store it itself.
            let time = |snapshot: &dyn Fn() -> Result<f64>| {
                snapshot().and_then(|_| repository.edit(makes_file)).and_then(|()| snapshot())
            };
            let mut ours = || time(&|| repository.hook(&on, "Edit"));
            let mut theirs = || time(&|| Ok(repository.plumbing()?.0));
            let [ours, theirs] = race(BUDGET, [&mut ours, &mut theirs])?;
            report::compare(&format!("{size}, {label}"), ours, "Git, warm index", theirs, target);
            repository.check(&on)?;
        }

        let [read, without] =
            race(BUDGET / 6, [&mut || repository.hook(&on, "Read"), &mut || repository.hook(&off, "Read")])?;
        report::compare(&format!("{size}, a read, which takes none"), read, "checkpoints off", without, Target::None);
    }
    Ok(())
}
