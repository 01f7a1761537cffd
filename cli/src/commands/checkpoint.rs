//! `gatec checkpoint`

use std::io::{self, Write};

use gatec_agent::checkpoint::{self, Error, Restoration, Source, Why, Wish};
use gatec_agent::printable::{json_line, line};
use gatec_agent::scene::Scene;

use super::count;
use super::session::Choice;
use crate::exit::{Exit, Failure, Outcome};
use crate::output;

/// Of each kind of change.
const SHOWN: usize = 40;

#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    choice: Choice,
}

#[derive(clap::Subcommand)]
enum Command {
    /// List the session's checkpoints, newest first
    List,
    /// Put the files back as they were at a checkpoint, after taking one that undoes this
    Restore {
        /// Its id or its commit; by default the latest, or HEAD if there is none
        checkpoint: Option<String>,
        /// Only this file or folder
        #[arg(long = "path", value_name = "PATH")]
        paths: Vec<std::path::PathBuf>,
        /// Show what would change
        #[arg(long)]
        dry_run: bool,
    },
}

impl From<Error> for Failure {
    fn from(error: Error) -> Failure {
        Failure::new(
            if matches!(error, Error::Refused(_) | Error::NoRepository(_)) { Exit::Blocked } else { Exit::Internal },
            error,
        )
    }
}

pub fn run(Args { command, choice }: Args) -> Outcome {
    let attached = choice.attach()?;
    let Command::Restore { checkpoint, paths, dry_run } = command else { return list(attached.scene(), choice.json) };
    let absolute = |path| Ok(gatec_session::git::name::show(std::path::absolute(path)?.as_os_str().as_encoded_bytes()));
    let paths = &paths.iter().map(absolute).collect::<io::Result<Vec<_>>>()?;
    let wish = Wish { source: checkpoint.as_deref().map_or(Source::Latest, Source::Named), paths, tool: None };
    if dry_run {
        return print(&wish.preview(attached.scene())?.restoration, choice.json);
    }
    if choice.yes {
        return print(&wish.grant(attached.scene())?, choice.json);
    }
    let preview = wish.preview(attached.scene())?.restoration;
    describe(&mut io::stderr(), &preview)?;
    choice.confirm("Restore?")?;
    // The agent may have taken another meanwhile.
    let shown = preview.checkpoint.map(|checkpoint| checkpoint.id.to_string());
    print(
        &Wish { source: shown.as_deref().map_or(Source::Head, Source::Named), ..wish }.grant(attached.scene())?,
        choice.json,
    )
}

fn list(scene: Scene, json: bool) -> Outcome {
    let (checkpoints, mut out) = (checkpoint::list(scene)?, output::stdout());
    if json {
        json_line(&mut out, &checkpoints)?;
        return Ok(Exit::Success);
    }
    if checkpoints.is_empty() {
        writeln!(out, "Session {} has no checkpoints.", line(scene.id))?;
    }
    for it in &checkpoints {
        let time = it.time.strftime("%FT%TZ");
        writeln!(out, "{:>4}  {time}  {}  {}", it.id, &it.commit[..10], line(&it.occasion.to_string()))?;
    }
    Ok(Exit::Success)
}

fn print(restoration: &Restoration, json: bool) -> Outcome {
    let mut out = output::stdout();
    if json {
        json_line(&mut out, restoration)?
    } else {
        describe(&mut out, restoration)?
    }
    let is_whole = !restoration.kept.iter().any(|kept| matches!(kept.why, Why::Failed | Why::Changed));
    Ok(if is_whole { Exit::Success } else { Exit::Blocked })
}

fn describe(out: &mut impl Write, it: &Restoration) -> io::Result<()> {
    let source = match &it.checkpoint {
        Some(checkpoint) => format!("checkpoint {} ({})", checkpoint.id, line(&checkpoint.occasion.to_string())),
        None => format!("{}, since the session has no checkpoint", it.source),
    };
    let (restored, removed) = (count(it.restored.len() as u64, "path"), it.removed.len());
    match it.undo {
        Some(_) => writeln!(out, "Went back to {source}: restored {restored} and removed {removed}.")?,
        None => writeln!(out, "Going back to {source} would restore {restored} and remove {removed}.")?,
    }
    let kept = Vec::from_iter(it.kept.iter().map(|kept| format!("{}: {}", kept.path, kept.message)));
    for (label, paths) in [("restore", &it.restored), ("remove", &it.removed), ("keep", &kept)] {
        paths.iter().take(SHOWN).try_for_each(|path| writeln!(out, "  {label:<8}{}", line(path)))?;
        if paths.len() > SHOWN {
            writeln!(out, "  {label:<8}… and {} more, which --json lists", paths.len() - SHOWN)?;
        }
    }
    it.undo.iter().try_for_each(|undo| writeln!(out, "To undo this, restore checkpoint {}.", undo.id))
}
