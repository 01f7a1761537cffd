//! What the fuzz targets in `bin/` share. `fuzz/run` builds and runs them.

pub mod json;
pub mod machine;

use std::path::{Path, PathBuf};
use std::{env, fs};

use gatec_gate::Layer;
use gatec_gate::bundle::Bundle;
use gatec_gate::rule::Mode;

pub const POLICY: &str = include_str!("../policy.yaml");
/// [`POLICY`] blocks this, whatever lines follow it.
pub const FORBIDDEN: &str = "git push --force origin topic\n";

/// Adds `seeds` to the corpus that `fuzz/run` names, and keeps all work on this thread so that a run can be repeated.
pub fn start(seeds: fn() -> Vec<Vec<u8>>) {
    rayon::ThreadPoolBuilder::new().num_threads(1).use_current_thread().build_global().unwrap();
    let Some(corpus) = env::var_os("GATEC_FUZZ_CORPUS") else { return };
    for (number, seed) in seeds().iter().enumerate() {
        fs::write(Path::new(&corpus).join(format!("seed-{number}")), seed).unwrap();
    }
}

/// The texts of the files in one of the repository's folders, by name.
pub fn texts_in(folder: &str) -> Vec<String> {
    let entries = fs::read_dir(Path::new("..").join(folder)).unwrap();
    let mut paths: Vec<PathBuf> = entries.map(|entry| entry.unwrap().path()).collect();
    paths.sort();
    paths.iter().map(|path| fs::read_to_string(path).unwrap()).collect()
}

pub fn compiled(policy: &str) -> Vec<u8> {
    gatec_compiler::compile_text("policy.yaml", policy).unwrap().bytes
}

pub fn enforced(bundle: Bundle) -> [Layer; 1] {
    [Layer { bundle, mode: Mode::Enforce }]
}

/// `text` as one word of a shell command.
pub fn quoted(text: &str) -> String {
    format!("'{}'", text.replace('\'', r"'\''"))
}

/// `bytes` after one of libFuzzer's own mutations.
pub fn mutated(bytes: &[u8]) -> Vec<u8> {
    let mut buffer = [bytes, &[0; 64]].concat();
    let room = buffer.len();
    let len = libfuzzer_sys::fuzzer_mutate(&mut buffer, bytes.len(), room);
    buffer.truncate(len);
    buffer
}

/// The body of a custom mutator. It leaves some inputs to libFuzzer, and all that `change` cannot take apart.
pub fn mutate_with(
    change: fn(&[u8], &mut fastrand::Rng) -> Option<Vec<u8>>,
    buffer: &mut [u8],
    len: usize,
    room: usize,
    seed: u32,
) -> usize {
    let mut rng = fastrand::Rng::with_seed(seed.into());
    match (rng.u8(..5) > 0).then(|| change(&buffer[..len], &mut rng)).flatten() {
        Some(changed) if changed.len() <= room => {
            buffer[..changed.len()].copy_from_slice(&changed);
            changed.len()
        }
        _ => libfuzzer_sys::fuzzer_mutate(buffer, len, room),
    }
}
