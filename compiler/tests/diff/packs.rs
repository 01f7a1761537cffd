//! Ordinary edits to the built-in packs are all settled.

use gatec_compiler::PACKS;
use gatec_compiler::diff::Direction;
use rayon::prelude::*;
use serde_json::{Value, json};

use crate::{diff, outline, stride};

/// Without examples, which would give witnesses away, and which an edit may break.
fn commitments(pack: &str) -> Vec<Value> {
    let pack: Value = serde_saphyr::from_str(pack).unwrap();
    let mut commitments = pack["commitments"].as_array().unwrap().clone();
    commitments.iter_mut().for_each(|rule| drop(rule.as_object_mut().unwrap().remove("examples")));
    commitments
}

/// `value` without one item of one of its lists, or one alternative of one of its choices.
fn narrowed(value: &Value) -> Vec<Value> {
    let with = |change: &dyn Fn(&mut Value)| {
        let mut copy = value.clone();
        change(&mut copy);
        copy
    };
    match value {
        Value::Array(items) => {
            let dropped = (0..items.len())
                .filter(|_| items.len() > 1)
                .map(|at| with(&|list| drop(list.as_array_mut().unwrap().remove(at))));
            let inner =
                items.iter().enumerate().flat_map(|(at, item)| narrowed(item).into_iter().map(move |item| (at, item)));
            dropped.chain(inner.map(|(at, item)| with(&|list| list[at] = item.clone()))).collect()
        }
        Value::Object(fields) => {
            let inner =
                fields.iter().flat_map(|(key, field)| narrowed(field).into_iter().map(move |field| (key, field)));
            inner.map(|(key, field)| with(&|map| map[key] = field.clone())).collect()
        }
        Value::String(text) => {
            let alternative = regex::Regex::new(r"\|[\w.*:-]+([|)])|,[\w.*/-]+([,}])").unwrap();
            alternative.is_match(text).then(|| json!(alternative.replace(text, "$1$2"))).into_iter().collect()
        }
        _ => Vec::new(),
    }
}

/// What can take the place of `rule`, and whether that must be no change.
fn edits(rule: &Value) -> Vec<(Vec<Value>, bool)> {
    let with = |key: &str, value: Value| {
        let mut copy = rule.clone();
        copy[key] = value;
        copy.as_object_mut().unwrap().retain(|_, value| !value.is_null());
        copy
    };
    let mut changed = vec![
        with("severity", json!("warn")),
        with("mode", json!("observe")),
        with("unresolved", json!("allow")),
        with("unless", Value::Null),
        with("when", Value::Null),
        with("when", json!({"env.CI": "true"})),
    ];
    for key in ["match", "unless", "when"] {
        changed.extend(narrowed(&rule[key]).into_iter().map(|value| with(key, value)));
    }
    let mut edits = Vec::from_iter(changed.into_iter().map(|rule| (vec![rule], false)));
    edits.extend([(Vec::new(), false), (vec![with("id", json!("renamed"))], true)]);
    for key in ["run", "paths"] {
        let part = |(at, item): (usize, &Value)| {
            let mut part = with("id", json!(format!("part-{at}")));
            part["match"][key] = item.clone();
            part
        };
        edits.extend(rule["match"][key].as_array().map(|items| (items.iter().enumerate().map(part).collect(), true)));
    }
    edits
}

#[test]
fn nothing_is_unproven() {
    let packs = Vec::from_iter(PACKS.iter().map(|pack| commitments(pack.text)));
    let rules = packs.iter().flat_map(|pack| (0..pack.len()).map(move |at| (pack, at)));
    let cases =
        Vec::from_iter(rules.flat_map(|(pack, at)| edits(&pack[at]).into_iter().map(move |edit| (pack, at, edit))));
    assert!(cases.len() > 300, "only {} edits", cases.len());
    let wrong = cases.par_iter().step_by(stride()).filter_map(|(pack, at, (instead, is_same))| {
        let edited = [&pack[..*at], instead, &pack[at + 1..]].concat();
        let changes = diff(&json!({"commitments": pack}).to_string(), &json!({"commitments": edited}).to_string());
        let is_wrong = changes.iter().any(|change| *is_same || change.direction == Direction::Unproven);
        let shown = instead
            .iter()
            .map(|rule| json!([rule["match"], rule["unless"], rule["when"], rule["unresolved"]]).to_string());
        is_wrong
            .then(|| format!("{} {:?}\n  {}", outline(&changes), changes[0].reason, String::from_iter(shown.take(1))))
    });
    let wrong = Vec::from_par_iter(wrong);
    assert!(wrong.is_empty(), "{} of {}:\n{}", wrong.len(), cases.len(), wrong.join("\n"));
}
