//! The tools that gatec offers an agent, through `gatec mcp` or as a plugin's native tools.

pub(crate) mod clearance;
mod git;

use gatec_gate::action::Action;
use gatec_gate::features::Features;
use schemars::JsonSchema;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::scene::Scene;

pub static ALL: &[&dyn AnyTool] = &[
    &crate::evidence::EvidenceGate,
    &git::GitStatus,
    &git::GitDiff,
    &git::GitLog,
    &git::GitCommit,
    &git::GitRestore,
    &git::GitCheckpoint,
    &git::GitCheckpointRestore,
];

pub fn find(name: &str) -> Option<&'static dyn AnyTool> {
    ALL.iter().copied().find(|tool| tool.description().name == name)
}

/// The tool of ours that `action` calls, if any.
pub(crate) fn called_by(scene: Scene, action: &Action) -> Option<&'static dyn AnyTool> {
    let own = match scene.harness {
        "dsh" => Some(&*action.tool),
        // Cursor does not always say which server a tool belongs to.
        "cursor" => action.tool.strip_prefix("mcp__cursor__"),
        _ => None,
    };
    find(action.tool.strip_prefix("mcp__gatec__").or(own)?)
}

/// What the model is told of the tools that are switched on.
pub(crate) fn brief(scene: Scene) -> Option<String> {
    let has_evidence = crate::evidence::status(scene).is_ok_and(|status| status.enabled);
    let sections = [has_evidence.then_some(gatec_session::evidence::PROMPT), crate::checkpoint::brief(scene)];
    Some(Vec::from_iter(sections.into_iter().flatten()).join("\n\n")).filter(|text| !text.is_empty())
}

/// Why a tool did nothing, in words for the model.
pub type Refusal = Box<dyn std::error::Error + Send + Sync>;

pub trait Tool: Sync {
    const NAME: &str;
    const DESCRIPTION: &str;
    /// It changes the repository, and so needs approval.
    const MUTATES: bool = false;
    const ANSWERS_WHEN_OFF: bool = false;
    const IS_ON: fn(&Features) -> bool;
    type Input: DeserializeOwned + JsonSchema;
    type Output: Serialize + JsonSchema;

    /// The calls that would do the same. Each must pass the commitments before the tool runs.
    fn equivalents(_scene: Scene, _input: &Self::Input) -> Result<Vec<Action>, Refusal> {
        Ok(Vec::new())
    }

    fn run(scene: Scene, input: Self::Input) -> Result<Self::Output, Refusal>;
}

pub struct Description {
    pub name: &'static str,
    pub text: &'static str,
    pub mutates: bool,
}

/// A [`Tool`] in terms of JSON.
pub trait AnyTool: Sync {
    fn description(&self) -> Description;
    /// Of the input and of the output.
    fn schemas(&self) -> [schemars::Schema; 2];
    fn is_on(&self, features: &Features) -> bool;
    fn equivalents(&self, scene: Scene, input: &Value) -> Result<Vec<Action>, Refusal>;
    fn run(&self, scene: Scene, input: &Value) -> Result<Value, Refusal>;
}

impl<T: Tool> AnyTool for T {
    fn description(&self) -> Description {
        Description { name: T::NAME, text: T::DESCRIPTION, mutates: T::MUTATES }
    }

    fn schemas(&self) -> [schemars::Schema; 2] {
        // Some harnesses do not follow references.
        let settings = schemars::generate::SchemaSettings::draft07().with(|it| it.inline_subschemas = true);
        // Clients warn of formats such as `uint64`.
        let settings = settings.with_transform(schemars::transform::RestrictFormats::default());
        let output = settings.clone().for_serialize().into_generator().into_root_schema_for::<T::Output>();
        [settings.into_generator().into_root_schema_for::<T::Input>(), output]
    }

    fn is_on(&self, features: &Features) -> bool {
        T::IS_ON(features)
    }

    fn equivalents(&self, scene: Scene, input: &Value) -> Result<Vec<Action>, Refusal> {
        T::equivalents(scene, &read(input)?)
    }

    fn run(&self, scene: Scene, input: &Value) -> Result<Value, Refusal> {
        if !T::IS_ON(&scene.features) && !T::ANSWERS_WHEN_OFF {
            return Err(format!("no policy of this session switches {} on", T::NAME).into());
        }
        Ok(serde_json::to_value(T::run(scene, read(input)?)?)?)
    }
}

fn read<T: DeserializeOwned>(input: &Value) -> Result<T, Refusal> {
    let nothing = Value::Object(Default::default());
    T::deserialize(if input.is_null() { &nothing } else { input })
        .map_err(|error| format!("the arguments are wrong: {error}").into())
}
