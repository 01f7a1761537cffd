//! Mutations that leave JSON valid, since nearly all of libFuzzer's own stop at the parser.

use fastrand::Rng;
use serde_json::{Value, json};

/// One of the lines of `text` with one value changed.
pub fn mutate_line(text: &[u8], rng: &mut Rng) -> Option<Vec<u8>> {
    let mut lines: Vec<&[u8]> = text.split(|&byte| byte == b'\n').collect();
    let at = rng.usize(..lines.len());
    let changed = mutate(lines[at], rng)?;
    match rng.u8(..32) {
        0 => lines.push(&changed),
        _ => lines[at] = &changed,
    }
    Some(lines.join(&b'\n'))
}

pub fn mutate(text: &[u8], rng: &mut Rng) -> Option<Vec<u8>> {
    let mut root: Value = serde_json::from_slice(text).ok()?;
    let donor = pick(&mut root, rng).clone();
    let value = pick(&mut root, rng);
    match (&mut *value, rng.u8(..8)) {
        (_, 0) => *value = donor,
        (_, 1) => *value = rng.choice([json!(null), json!(true), json!(-1), json!(""), json!([]), json!({})])?,
        (Value::String(text), _) => *text = mutated_text(text),
        (Value::Number(_), _) => *value = json!(rng.u64(..) >> rng.u32(..64)),
        (Value::Array(items), 2) => items.truncate(rng.usize(..=items.len())),
        (Value::Array(items), 3) => items.extend(vec![items.last()?.clone(); 1 << rng.u8(..7)]),
        (Value::Array(items), _) => items.push(donor),
        (Value::Object(fields), 2 | 3) => drop(fields.remove(&rng.choice(fields.keys())?.clone())),
        (Value::Object(fields), 4) => drop(fields.insert(mutated_text(rng.choice(fields.keys())?), donor)),
        (Value::Object(fields), _) => drop(fields.insert(mutated_text(""), donor)),
        (Value::Bool(flag), _) => *flag ^= true,
        (Value::Null, _) => *value = donor,
    }
    serde_json::to_vec(&root).ok()
}

fn mutated_text(text: &str) -> String {
    String::from_utf8_lossy(&crate::mutated(text.as_bytes())).into_owned()
}

fn pick<'a>(value: &'a mut Value, rng: &mut Rng) -> &'a mut Value {
    let children = value.as_array().map(Vec::len).or(value.as_object().map(|fields| fields.len())).unwrap_or(0);
    if children == 0 || rng.u8(..6) == 0 {
        return value;
    }
    let at = rng.usize(..children);
    match value {
        Value::Array(items) => pick(&mut items[at], rng),
        Value::Object(fields) => pick(fields.values_mut().nth(at).unwrap(), rng),
        _ => value,
    }
}
