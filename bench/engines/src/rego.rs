//! Regorus, in both of its forms. A policy denies by `data.gate.deny`.

use anyhow::{Result, anyhow};
use regorus::languages::rego::compiler::Compiler;
use regorus::rvm::vm::RegoVM;
use regorus::{CompiledPolicy, Engine, Value};

use crate::Policy;

const RULE: &str = "data.gate.deny";

pub struct Interpreter(CompiledPolicy);

pub struct Machine(RegoVM);

impl Policy for Interpreter {
    type Request = Value;

    fn compile(text: &str) -> Result<Self> {
        let mut engine = Engine::new();
        engine.add_policy("gate.rego".to_owned(), text.to_owned())?;
        Ok(Interpreter(engine.compile_with_entrypoint(&RULE.into())?))
    }

    fn request(input: serde_json::Value) -> Result<Value> {
        Value::from_json_str(&input.to_string())
    }

    fn denies(&mut self, input: &Value) -> Result<bool> {
        Ok(self.0.eval_with_input(input.clone())? == Value::from(true))
    }
}

impl Policy for Machine {
    type Request = Value;

    fn compile(text: &str) -> Result<Self> {
        let Interpreter(policy) = Interpreter::compile(text)?;
        let mut machine = RegoVM::new();
        machine.load_program(Compiler::compile_from_policy(&policy, &[RULE]).map_err(|error| anyhow!("{error}"))?);
        machine.set_max_instructions(usize::MAX);
        Ok(Machine(machine))
    }

    fn request(input: serde_json::Value) -> Result<Value> {
        Interpreter::request(input)
    }

    fn denies(&mut self, input: &Value) -> Result<bool> {
        self.0.set_input(input.clone());
        Ok(self.0.execute().map_err(|error| anyhow!("{error}"))? == Value::from(true))
    }
}
