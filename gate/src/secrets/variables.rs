//! Secrets that reach their place through a variable: `P=…; login --password "$P"`.

use std::ops::Range;

use super::{direct_ranges, given, is_word, run_end};

/// How many uses of variables are tried, how many variables are remembered, and how much text around a use counts.
const MAX_USES: usize = 64;
const MAX_VARIABLES: usize = 256;
const SURROUNDINGS: usize = 96;
const STAND_IN: &str = "q7Zw3Kp9";

/// The values assigned to variables that are later used where a secret would be masked.
pub(super) fn secret_values(text: &str) -> Vec<Range<usize>> {
    let bytes = text.as_bytes();
    let (mut assigned, mut found, mut uses) = (Vec::<Range<usize>>::new(), Vec::new(), 0);
    let last_use = text.rfind('$').map_or(0, |at| at + 1);
    for at in crate::vectors::find_all([b'=', b'$'], &bytes[..last_use]) {
        if bytes[at] == b'=' {
            let start = at - bytes[..at].iter().rev().take_while(|&&byte| is_word(byte)).count();
            assigned.extend((start < at && assigned.len() < MAX_VARIABLES).then_some(start..at));
            continue;
        }
        let brace = usize::from(bytes.get(at + 1) == Some(&b'{'));
        let end = run_end(bytes, at + 1 + brace, is_word);
        let is_used = |name: &Range<usize>| bytes[name.clone()] == bytes[at + 1 + brace..end];
        if uses == MAX_USES || !assigned.iter().any(is_used) {
            continue;
        }
        uses += 1;
        let before = &text[text.floor_char_boundary(at.saturating_sub(SURROUNDINGS))..at];
        let after = &text[text.ceil_char_boundary(end + brace)..text.ceil_char_boundary(end + SURROUNDINGS)];
        if direct_ranges(&[before, STAND_IN, after].concat()).iter().any(|range| range.contains(&before.len())) {
            let names = assigned.extract_if(.., |name| is_used(name));
            found.extend(names.filter_map(|name| given::assigned_value(bytes, name.end + 1)));
        }
    }
    found
}
