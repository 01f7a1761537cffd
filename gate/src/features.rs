//! The session features that a policy can switch on. The doc comments of the fields are what an editor shows.

use serde::{Deserialize, Serialize};

use crate::Layer;
use crate::rule::Mode;

/// Each is `None` when it is off.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Features {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub checkpoints: Option<Checkpoints>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub evidence: Option<Evidence>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub skills: Option<Skills>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub audit: Option<Audit>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default, rename_all = "camelCase", deny_unknown_fields)]
pub struct Checkpoints {
    /// How many checkpoints a session keeps.
    #[cfg_attr(feature = "schema", schemars(range(min = 2, max = 100_000)))]
    pub keep: u32,
    /// How many days after its last checkpoint a session's are removed.
    #[cfg_attr(feature = "schema", schemars(range(min = 1, max = 3650)))]
    pub keep_days: u32,
    /// A file of more MiB than this is left out of checkpoints, and left alone by a restore.
    #[cfg_attr(feature = "schema", schemars(range(min = 1, max = 100_000)))]
    #[serde(rename = "maxFileMiB")]
    pub max_file_mib: u32,
    /// Whether the Git tools that change something need a person's approval.
    pub approval: Approval,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
pub enum Approval {
    /// They run unasked.
    Allow,
    /// With nobody to ask, they are refused.
    Ask,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default, rename_all = "camelCase", deny_unknown_fields)]
pub struct Evidence {
    pub mode: EvidenceMode,
    /// Nobody can switch it off for a session.
    pub required: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
pub enum EvidenceMode {
    /// The model is told to check its claims.
    #[default]
    Advise,
    /// It is also sent back, once, when it stops with claims unverified.
    Enforce,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default, rename_all = "camelCase", deny_unknown_fields)]
pub struct Skills {
    pub mode: SkillMode,
    /// How long a person has to choose before the model's choice runs.
    #[cfg_attr(feature = "schema", schemars(range(min = 1, max = 3600)))]
    pub timeout_seconds: u32,
    /// How many other skills are shown.
    #[cfg_attr(feature = "schema", schemars(range(min = 1, max = 50)))]
    pub candidates: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
pub enum SkillMode {
    /// Choices are recorded and others suggested, and nothing waits.
    Ledger,
    /// A person may pick another skill.
    Ask,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default, rename_all = "camelCase", deny_unknown_fields)]
pub struct Audit {
    /// The first audit waits for this many steps, and for `firstAfterSeconds`.
    #[cfg_attr(feature = "schema", schemars(range(max = 1_000_000)))]
    pub first_after_steps: u32,
    #[cfg_attr(feature = "schema", schemars(range(max = 1_000_000)))]
    pub first_after_seconds: u32,
    /// Later ones come after this many steps, or after `everySeconds`.
    #[cfg_attr(feature = "schema", schemars(range(min = 1, max = 1_000_000)))]
    pub every_steps: u32,
    #[cfg_attr(feature = "schema", schemars(range(min = 1, max = 1_000_000)))]
    pub every_seconds: u32,
    /// The least time between two audits that the cadence starts.
    #[cfg_attr(feature = "schema", schemars(range(max = 1_000_000)))]
    pub min_seconds_apart: u32,
    /// This many failed calls or contradictions since the last audit start one at once.
    #[cfg_attr(feature = "schema", schemars(range(min = 1, max = 1_000_000)))]
    pub anomaly_after: u32,
    /// Every so many audits, the whole goal is checked again.
    #[cfg_attr(feature = "schema", schemars(range(min = 1, max = 1_000_000)))]
    pub align_every: u32,
    /// This many reviewer failures in a row pause the agent.
    #[cfg_attr(feature = "schema", schemars(range(min = 1, max = 1_000_000)))]
    pub pause_after_failures: u32,
    /// Whether the session's end starts a last audit of the whole goal.
    pub at_end: bool,
}

impl Default for Checkpoints {
    fn default() -> Checkpoints {
        Checkpoints { keep: 100, keep_days: 14, max_file_mib: 100, approval: Approval::Ask }
    }
}

impl Default for Skills {
    fn default() -> Skills {
        Skills { mode: SkillMode::Ask, timeout_seconds: 10, candidates: 5 }
    }
}

impl Default for Audit {
    fn default() -> Audit {
        Audit {
            first_after_steps: 2,
            first_after_seconds: 60,
            every_steps: 3,
            every_seconds: 180,
            min_seconds_apart: 60,
            anomaly_after: 3,
            align_every: 5,
            pause_after_failures: 3,
            at_end: true,
        }
    }
}

impl Features {
    /// What a stack requires. No layer can switch off or loosen what another asks for.
    pub fn of(stack: &[Layer]) -> Features {
        let own = |layer: &Layer| layer.bundle.settings().features.under(layer.mode);
        stack.iter().map(own).fold(Features::default(), Features::strictest)
    }

    pub fn are_off(&self) -> bool {
        *self == Features::default()
    }

    /// A layer that only observes keeps what records, and loses what could stop the agent.
    pub fn under(self, mode: Mode) -> Features {
        match mode {
            Mode::Enforce => self,
            Mode::Observe => Features {
                checkpoints: self.checkpoints,
                evidence: self.evidence.map(|_| Evidence::default()),
                skills: self.skills.map(|skills| Skills { mode: SkillMode::Ledger, ..skills }),
                audit: None,
            },
        }
    }

    pub fn strictest(self, other: Features) -> Features {
        fn join<T: Copy>(a: Option<T>, b: Option<T>, both: fn(T, T) -> T) -> Option<T> {
            a.zip(b).map(|(a, b)| both(a, b)).or(a).or(b)
        }
        Features {
            checkpoints: join(self.checkpoints, other.checkpoints, |a, b| Checkpoints {
                keep: a.keep.max(b.keep),
                keep_days: a.keep_days.max(b.keep_days),
                max_file_mib: a.max_file_mib.max(b.max_file_mib),
                approval: a.approval.max(b.approval),
            }),
            evidence: join(self.evidence, other.evidence, |a, b| Evidence {
                mode: a.mode.max(b.mode),
                required: a.required || b.required,
            }),
            skills: join(self.skills, other.skills, |a, b| Skills {
                mode: a.mode.max(b.mode),
                timeout_seconds: a.timeout_seconds.max(b.timeout_seconds),
                candidates: a.candidates.max(b.candidates),
            }),
            audit: join(self.audit, other.audit, |a, b| Audit {
                first_after_steps: a.first_after_steps.min(b.first_after_steps),
                first_after_seconds: a.first_after_seconds.min(b.first_after_seconds),
                every_steps: a.every_steps.min(b.every_steps),
                every_seconds: a.every_seconds.min(b.every_seconds),
                min_seconds_apart: a.min_seconds_apart.min(b.min_seconds_apart),
                anomaly_after: a.anomaly_after.min(b.anomaly_after),
                align_every: a.align_every.min(b.align_every),
                pause_after_failures: a.pause_after_failures.min(b.pause_after_failures),
                at_end: a.at_end || b.at_end,
            }),
        }
    }
}
