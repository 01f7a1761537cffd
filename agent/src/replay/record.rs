//! A call as the hook logs it for a later replay: masked, and of bounded size.

use gatec_gate::action::{Action, Kind};
use gatec_gate::facts::git::Repository;
use gatec_gate::recording::{Recording, Ruling};
use gatec_gate::secrets::{MASK, mask_words, masked_ranges};
use gatec_gate::text::clip;
use gatec_gate::{Context, Decision};
use serde_json::{Value, json};

use crate::printable::Masker;

/// Well within what a collector takes as one event.
const MAX_BYTES: usize = 128 << 10;
const MAX_FILES: usize = 200;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Detail {
    /// The command, paths and addresses, and nothing that a file tool writes.
    Brief,
    Full,
}

/// The JSON of a [`Recording`], unless not even the call's outline fits.
pub(crate) fn record(action: &Action, context: &Context, decision: &Decision, detail: Detail) -> Option<Value> {
    let mut facts = decision.facts.clone();
    if detail == Detail::Full {
        // The next policy may ask for it, though this one did not.
        let env = |name: &str| context.host.env(name);
        let repository = Repository::open(context.host, &env, context.home, &action.cwd, &[]);
        if let Some(branch) = repository.branch() {
            facts.entry("git.branch".into()).or_insert(branch);
        }
    }
    let attempt = |kept: Action, max_chars, is_cut: bool| {
        let (workspace, home) = (context.workspace.into(), context.home.into());
        let ruling = Ruling::of(decision);
        let mut value =
            json!(Recording { action: kept, workspace, home, facts: facts.clone(), ruling, partial: false });
        let mut hider = Hider { masker: Masker::new(action), max_chars, has_changed: is_cut };
        ["action", "workspace", "facts"].into_iter().for_each(|key| hider.hide(key, &mut value[key]));
        value["partial"] = hider.has_changed.into();
        (value.to_string().len() <= MAX_BYTES).then_some(value)
    };
    let whole = (detail == Detail::Full).then(|| attempt(action.clone(), MAX_BYTES, false)).flatten();
    whole.or_else(|| {
        let (outline, is_cut) = outline(action);
        attempt(outline, crate::log::MAX_TEXT_CHARS, is_cut)
    })
}

/// Also says whether something that a commitment is likely to test was left out.
fn outline(action: &Action) -> (Action, bool) {
    let mut outline = Action { args: Value::Null, ..action.clone() };
    outline.files.truncate(MAX_FILES);
    outline.files.iter_mut().for_each(|file| file.content = None);
    let is_cut = outline.files != action.files || action.kind == Kind::Other || action.tool.starts_with("mcp__");
    (outline, is_cut)
}

struct Hider<'a> {
    masker: Masker<'a>,
    max_chars: usize,
    has_changed: bool,
}

impl Hider<'_> {
    /// A secret can also be known by its `key`, or by the word before it in a list.
    fn hide(&mut self, key: &str, value: &mut Value) {
        match value {
            Value::String(text) => {
                let masked = self.masker.mask(text);
                let hidden = if is_secret_under(key, &masked) { MASK.into() } else { clip(&masked, self.max_chars) };
                if hidden != *text {
                    (*text, self.has_changed) = (hidden.into_owned(), true);
                }
            }
            Value::Array(items) => {
                items.iter_mut().for_each(|item| self.hide(key, item));
                self.has_changed |= mask_words(items);
            }
            Value::Object(fields) => {
                for (key, mut field) in std::mem::take(fields) {
                    self.hide(&key, &mut field);
                    let masked = self.masker.mask(&key);
                    self.has_changed |= masked != key;
                    fields.insert(masked.into_owned(), field);
                }
            }
            _ => {}
        }
    }
}

fn is_secret_under(key: &str, text: &str) -> bool {
    let opening = format!("{{{}:", json!(key));
    let field = format!("{opening}{}}}", json!(clip(text, 200)));
    !text.starts_with(MASK) && masked_ranges(&field).iter().any(|range| range.start <= opening.len() + 1)
}
