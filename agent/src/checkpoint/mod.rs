//! A session's checkpoints: when they are taken, what they may hold, and what is logged of them.

mod bounds;
mod changes;

use std::time::{Duration, Instant};

use gatec_gate::Decision;
use gatec_gate::action::Access;
use gatec_gate::event::Body;
use gatec_gate::rule::{FailMode, Mode};
use gatec_gate::tool::Outline;
pub use gatec_session::checkpoint::{Checkpoint, PROMPT, Preview, Restoration, Source, Why};
use gatec_session::checkpoint::{Checkpoints, Occasion, Reason, Request};
pub use gatec_session::git::Error;
use gatec_session::git::{Git, name};
use serde::{Deserialize, Serialize};

pub(crate) use self::bounds::Bounds;
use crate::harness::{self, Answer, Call, Reply};
use crate::scene::Scene;
use crate::{home, printable, tools};

/// How long a hook waits for its checkpoint.
const HOOK_TIME: Duration = Duration::from_secs(20);
/// For all else. A hook that a commit runs may be a whole test suite.
const TIME: Duration = Duration::from_mins(10);

/// The `checkpoint` event.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Report {
    pub change: Change,
    /// The one that was taken or restored. A restore of what Git has names none.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub checkpoint: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub commit: Option<String>,
    pub tool: String,
    pub summary: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub call_id: Option<String>,
    #[serde(flatten)]
    pub counts: Option<Counts>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<String>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Change {
    #[default]
    Taken,
    Restored,
    Failed,
}

/// Of a restore.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Counts {
    pub undo: u64,
    pub restored: usize,
    pub removed: usize,
    pub kept: usize,
}

impl Body for Report {
    const TYPE: &'static str = "checkpoint";
}

impl Report {
    fn of(change: Change, checkpoint: Option<&Checkpoint>, occasion: &Occasion) -> Report {
        let Occasion { tool, summary, call_id, .. } = occasion.clone();
        let (checkpoint, commit) = checkpoint.map(|it| (it.id, it.commit.clone())).unzip();
        Report { change, checkpoint, commit, tool, summary, call_id, ..Report::default() }
    }

    fn taken(checkpoint: &Checkpoint) -> Report {
        Report::of(Change::Taken, Some(checkpoint), &checkpoint.occasion)
    }
}

/// A restore, and who wants it.
#[derive(Clone, Copy)]
pub struct Wish<'a> {
    pub source: Source<'a>,
    /// Absolute, or from the workspace. Empty for everything.
    pub paths: &'a [String],
    /// The tool that the agent has called. `None` for a person, whom the commitments do not bind.
    pub tool: Option<&'a str>,
}

pub(crate) fn git(scene: Scene) -> Result<Git, Error> {
    Git::at(scene.workspace(), Instant::now() + TIME)
}

pub(crate) fn paths(scene: Scene, given: &[String]) -> Result<Vec<Vec<u8>>, Error> {
    given.iter().map(|path| name::inside(scene.workspace(), path)).collect()
}

pub(crate) fn open<'a>(scene: Scene<'a>, git: Git, bounds: &'a Bounds) -> Checkpoints<'a> {
    // What may be read depends on the harness, so two would keep overturning each other's verdicts.
    let file = home::file_name(format!("{} {}", scene.harness, scene.session.record.workspace).as_bytes());
    let cache = scene.setup.home.cache().join(file).with_extension("worktree");
    Checkpoints {
        git,
        session: scene.id,
        cache,
        settings: scene.features.checkpoints.unwrap_or_default(),
        secrecy: bounds,
    }
}

/// Newest first.
pub fn list(scene: Scene) -> Result<Vec<Checkpoint>, Error> {
    open(scene, git(scene)?, &Bounds::of(scene)).list()
}

/// A person's restore of a whole checkpoint, by its id or commit. By default, of the latest.
pub fn restore(scene: Scene, checkpoint: Option<&str>) -> Result<Restoration, Error> {
    Wish { source: checkpoint.map_or(Source::Latest, Source::Named), paths: &[], tool: None }.grant(scene)
}

/// One that a tool takes, for its own sake or before it changes files.
pub(crate) fn take(scene: Scene, reason: Reason, tool: &str, summary: &str) -> Result<Checkpoint, Error> {
    let summary = gatec_gate::text::clip(&printable::line(summary), 200).into_owned();
    let occasion = Occasion { reason, tool: tool.into(), summary, call_id: None };
    let taken = open(scene, git(scene)?, &Bounds::of(scene)).take(occasion)?;
    scene.log(&Report::taken(&taken));
    Ok(taken)
}

impl Wish<'_> {
    /// With all that the commitments would have to allow.
    pub fn preview(self, scene: Scene) -> Result<Preview, Error> {
        Wish { tool: None, ..self }.with(scene, |checkpoints, request| checkpoints.preview(request))
    }

    pub fn grant(self, scene: Scene) -> Result<Restoration, Error> {
        let tool = self.tool.unwrap_or("gatec checkpoint restore");
        let done = self.with(scene, |checkpoints, request| checkpoints.restore(request, tool))?;
        if let Some(undo) = &done.undo {
            let counts = Counts {
                undo: undo.id,
                restored: done.restored.len(),
                removed: done.removed.len(),
                kept: done.kept.len(),
            };
            scene.log(&Report::taken(undo));
            scene.log(&Report {
                counts: Some(counts),
                ..Report::of(Change::Restored, done.checkpoint.as_ref(), &undo.occasion)
            });
        }
        Ok(done)
    }

    fn with<T>(self, scene: Scene, work: impl FnOnce(&Checkpoints, &Request) -> Result<T, Error>) -> Result<T, Error> {
        let (bounds, own) = (Bounds::of(scene), bounds::own_files(scene));
        let protected = |path: &[u8], is_folder: bool| {
            // A link in place of a folder above one of them would replace it too.
            if own.iter().any(|own| name::is_within(path, own) || (!is_folder && name::is_within(own, path))) {
                return Ok(Some(Why::Guarded));
            }
            // The call met the commitments when it was made, but files may have changed while it awaited approval.
            Ok((self.tool.is_some() && bounds.blocks(Access::Write, path)?).then_some(Why::Forbidden))
        };
        let request = Request { source: self.source, paths: &paths(scene, self.paths)?, protected: &protected };
        work(&open(scene, git(scene)?, &bounds), &request)
    }
}

/// Takes the checkpoint that a call needs. If that fails, so does the call.
pub(crate) fn precede(
    scene: Scene,
    call: &Call,
    decision: &Decision,
    reply: &mut Reply,
    extend_deadline: fn(Duration) -> Duration,
) {
    let is_due = || tools::called_by(scene, &call.action).is_none() && changes::are_possible(&call.action, decision);
    if scene.features.checkpoints.is_none() || matches!(reply.answer, Answer::Deny(_)) || !is_due() {
        return;
    }
    let Outline { tool, summary, .. } = Outline::of(&call.action);
    let occasion = Occasion { reason: Reason::Call, tool, summary, call_id: call.id.clone() };
    let bounds = Bounds::of(scene);
    let taken = Git::at(scene.workspace(), Instant::now() + extend_deadline(HOOK_TIME));
    let error = match taken.and_then(|git| open(scene, git, &bounds).take(occasion.clone())) {
        Ok(checkpoint) => return reply.events.push(scene.event(&Report::taken(&checkpoint))),
        Err(Error::NoRepository(_)) => return,
        Err(error) => error,
    };
    let cause = printable::lines(&error.to_string());
    reply
        .events
        .push(scene.event(&Report { error: Some(cause.clone()), ..Report::of(Change::Failed, None, &occasion) }));
    let advice = match error {
        Error::TooSlow => {
            "What it did is kept, so make the call again. If this goes on, ignore the largest untracked folders."
        }
        _ => "Tell the user.",
    };
    let news = format!("gatec could not take a checkpoint before this call: {cause}. {advice}");
    let abilities = harness::find(scene.harness).map(|harness| harness.abilities()).unwrap_or_default();
    let stops = are_required(scene) || matches!(reply.answer, Answer::Ask(_));
    if !stops && abilities.warns_late {
        scene.session.leave_note(&news);
    }
    let news = match &reply.answer {
        Answer::Warn(earlier) | Answer::Ask(earlier) => format!("{earlier}\n{news}"),
        _ => news,
    };
    reply.answer = match (stops, abilities.asks) {
        (false, _) => Answer::Warn(news),
        (true, true) => Answer::Ask(news),
        (true, false) => Answer::Deny(news),
    };
}

/// Whether a policy that enforces, and fails closed, asks for checkpoints.
fn are_required(scene: Scene) -> bool {
    scene.stack.layers.iter().any(|layer| {
        let settings = layer.bundle.settings();
        layer.mode == Mode::Enforce && settings.fail_mode == FailMode::Closed && settings.features.checkpoints.is_some()
    })
}

/// What the model is told. It must not count on checkpoints where there can be none.
pub(crate) fn brief(scene: Scene) -> Option<&'static str> {
    const NONE: &str = "## Checkpoints\nThis folder is not a Git repository, so gatec takes no checkpoints: a change cannot be undone.";
    scene.features.checkpoints.map(|_| if git(scene).is_ok() { PROMPT } else { NONE })
}
