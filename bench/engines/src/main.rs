//! Times a general policy engine for the benchmark's `engines` section: `gatec-bench-engines ENGINE JOB.json`.
//!
//! It prints which calls are denied. Then, for each line of input, it decides them again and prints each one's seconds.

mod cedar;
mod rego;

use std::collections::HashMap;
use std::hint::black_box;
use std::time::Instant;

use anyhow::{Result, bail};
use serde::Deserialize;
use serde_json::Value;

#[derive(Deserialize)]
struct Job {
    /// Policy texts, by the key that a request names.
    policies: HashMap<String, String>,
    /// The requests of each call. One whose key has no policy is allowed.
    calls: Vec<Vec<(String, Value)>>,
}

/// A compiled policy. Only `denies` is timed.
trait Policy: Sized {
    type Request;

    fn compile(text: &str) -> Result<Self>;
    fn request(input: Value) -> Result<Self::Request>;
    fn denies(&mut self, request: &Self::Request) -> Result<bool>;
}

fn main() -> Result<()> {
    let [_, engine, job] = &Vec::from_iter(std::env::args())[..] else { bail!("give an engine and a job") };
    let job = serde_json::from_slice(&std::fs::read(job)?)?;
    match engine.as_str() {
        "cedar" => serve::<cedar::Cedar>(job),
        "regorus-vm" => serve::<rego::Machine>(job),
        "regorus-interpreter" => serve::<rego::Interpreter>(job),
        _ => bail!("no engine is called {engine}"),
    }
}

fn serve<P: Policy>(job: Job) -> Result<()> {
    let policies = job.policies.into_iter().map(|(key, text)| Ok((key, P::compile(&text)?)));
    let mut policies: HashMap<String, P> = policies.collect::<Result<_>>()?;
    let prepare = |call: Vec<_>| call.into_iter().map(|(key, input)| Ok((key, P::request(input)?))).collect();
    let calls: Vec<Vec<(String, P::Request)>> = job.calls.into_iter().map(prepare).collect::<Result<_>>()?;

    let verdicts = calls.iter().map(|call| denies(&mut policies, call));
    println!("{}", Value::from(verdicts.collect::<Result<Vec<_>>>()?));
    for line in std::io::stdin().lines() {
        line?;
        let times = calls.iter().map(|call| {
            let start = Instant::now();
            black_box(denies(&mut policies, call)?);
            Ok(start.elapsed().as_secs_f64())
        });
        println!("{}", Value::from(times.collect::<Result<Vec<_>>>()?));
    }
    Ok(())
}

fn denies<P: Policy>(policies: &mut HashMap<String, P>, call: &[(String, P::Request)]) -> Result<bool> {
    for (key, request) in call {
        if let Some(policy) = policies.get_mut(key)
            && policy.denies(request)?
        {
            return Ok(true);
        }
    }
    Ok(false)
}
