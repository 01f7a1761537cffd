//! `spec.rollout`: the steps by which a change reaches a set's pods.

use std::fmt;

use gatec_gate::rule::Mode;
use jiff::SignedDuration;
use serde::{Deserialize, Serialize};

const MAX_STEPS: usize = 20;
const DEFAULT_MAX_BLOCKED_PERCENT: u8 = 20;

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "crd", derive(schemars::JsonSchema), schemars(transform = crate::crd::keep_unknown_keys))]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Plan {
    /// After the last step, everyone gets the change.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub steps: Vec<Step>,
    /// It rolls back when more than this share of a step's pods, and at least two, meet new blocks. 20, if absent.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[cfg_attr(feature = "crd", schemars(with = "Option<i32>", range(min = 0, max = 100)))]
    pub max_blocked_percent: Option<u8>,
    /// A step passes only when this many pods have made calls under the change and met no new block. 1, if absent.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[cfg_attr(feature = "crd", schemars(with = "Option<i32>", range(min = 1)))]
    pub min_pods: Option<u32>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "crd", derive(schemars::JsonSchema), schemars(transform = crate::crd::keep_unknown_keys))]
#[serde(deny_unknown_fields)]
pub struct Step {
    /// `observe` runs the change beside its predecessor and stops nothing. `enforce` (the default) is a canary.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[cfg_attr(feature = "crd", schemars(schema_with = "crate::crd::mode_schema"))]
    pub mode: Option<Mode>,
    /// The share of workloads that take part. A canary needs it; to observe, it is 100 if absent.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[cfg_attr(feature = "crd", schemars(with = "Option<i32>", range(min = 1, max = 100)))]
    pub percent: Option<u8>,
    /// The least time that the step lasts, such as `90s`, `10m` or `1h30m`.
    #[serde(rename = "for", serialize_with = "jiff::fmt::serde::duration::friendly::compact::required")]
    #[cfg_attr(feature = "crd", schemars(with = "String"))]
    pub least: SignedDuration,
}

impl Plan {
    pub fn max_blocked_percent(&self) -> u8 {
        self.max_blocked_percent.unwrap_or(DEFAULT_MAX_BLOCKED_PERCENT)
    }

    pub fn min_pods(&self) -> u32 {
        self.min_pods.unwrap_or(1)
    }

    pub(crate) fn check(&self) -> Result<(), String> {
        if self.steps.len() > MAX_STEPS {
            return Err(format!("there are more than {MAX_STEPS} steps"));
        }
        if self.max_blocked_percent() > 100 {
            return Err("`maxBlockedPercent` is over 100".into());
        }
        if self.min_pods() == 0 {
            return Err("`minPods` must be at least 1, since no evidence is not success".into());
        }
        let mut canary = 0;
        for (step, number) in self.steps.iter().zip(1..) {
            let fault = match (step.mode(), step.percent) {
                _ if step.least.is_negative() => "has a negative `for`",
                (_, Some(0 | 101..)) => "needs a `percent` from 1 to 100",
                (Mode::Enforce, None) => "needs `percent`, or `mode: observe`",
                (Mode::Enforce, Some(percent)) if percent < canary => "has a lower `percent` than the canary before it",
                (Mode::Observe, _) if canary > 0 => "observes after a canary has enforced",
                (Mode::Observe, _) => continue,
                (Mode::Enforce, Some(percent)) => {
                    canary = percent;
                    continue;
                }
            };
            return Err(format!("step {number} {fault}"));
        }
        Ok(())
    }
}

impl Step {
    pub fn mode(&self) -> Mode {
        self.mode.unwrap_or_default()
    }

    pub fn percent(&self) -> u8 {
        self.percent.unwrap_or(100)
    }
}

impl fmt::Display for Step {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let verb = if self.mode() == Mode::Observe { "observe" } else { "enforce" };
        write!(out, "{verb} on {}% of workloads for {:#}", self.percent(), self.least)
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    fn read(plan: Value) -> Result<Plan, String> {
        let plan: Plan = serde_json::from_value(plan).map_err(|error| error.to_string())?;
        plan.check().map(|()| plan)
    }

    #[test]
    fn steps_are_read_with_their_defaults() {
        let plan =
            read(json!({"steps": [{"mode": "observe", "for": "90s"}, {"percent": 10, "for": "1h30m"}]})).unwrap();
        assert_eq!(
            Vec::from_iter(plan.steps.iter().map(Step::to_string)),
            ["observe on 100% of workloads for 1m 30s", "enforce on 10% of workloads for 1h 30m"]
        );
        assert_eq!(read(json!(plan)), Ok(plan));
    }

    #[test]
    fn a_plan_that_cannot_mean_what_it_says_is_refused_by_name() {
        let canary = |percent| json!({"percent": percent, "for": "1m"});
        for (plan, cause) in [
            (json!({"step": []}), "unknown field `step`"),
            (json!({"steps": [{"percent": 10}]}), "missing field `for`"),
            (json!({"steps": [{"for": "1m"}]}), "step 1 needs `percent`"),
            (json!({"steps": [{"percent": 10, "for": "-1m"}]}), "negative"),
            (json!({"steps": [canary(0)]}), "from 1 to 100"),
            (json!({"steps": [canary(50), canary(10)]}), "step 2 has a lower"),
            (json!({"steps": [canary(50), {"mode": "observe", "for": "1m"}]}), "observes after"),
            (json!({"steps": vec![canary(1); 21]}), "more than 20"),
            (json!({"minPods": 0}), "at least 1"),
            (json!({"maxBlockedPercent": 101}), "over 100"),
        ] {
            let error = read(plan).unwrap_err();
            assert!(error.contains(cause), "{error}");
        }
    }
}
