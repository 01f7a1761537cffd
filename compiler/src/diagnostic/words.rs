//! Wording that many diagnostics share.

const MAX_QUOTED_CHARS: usize = 80;
/// With more names than this, a list would bury the message.
const MAX_LISTED: usize = 16;

pub const NO_BREAK_SPACE: char = '\u{A0}';

/// What text picks up in web pages and word processors, and no editor shows. Joiners are part of some scripts.
pub fn is_invisible(c: char) -> bool {
    matches!(c, '\u{AD}' | '\u{200B}' | '\u{200E}' | '\u{200F}' | '\u{202A}'..='\u{202E}' | '\u{2060}' | '\u{2066}'..='\u{2069}' | '\u{FEFF}')
}

/// An author's text in backticks, cut short when long.
pub fn quote(text: &str) -> String {
    match text.char_indices().nth(MAX_QUOTED_CHARS) {
        Some((cut, _)) => format!("`{}…`", &text[..cut]),
        None => format!("`{text}`"),
    }
}

/// `text` with nothing that a terminal would obey, or hide.
pub fn printable(text: &str) -> String {
    let is_unseen = |c: char| c.is_control() || is_invisible(c) || c == NO_BREAK_SPACE;
    text.chars().map(|c| if is_unseen(c) { c.escape_debug().to_string() } else { c.to_string() }).collect()
}

/// The name that `given` is most likely a slip for. Letter case and separators count for nothing.
pub fn closest<'a>(given: &str, names: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let letters = |name: &str| -> String {
        name.chars().take(MAX_QUOTED_CHARS).filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase).collect()
    };
    let given = letters(given);
    let near = names.into_iter().filter_map(|name| {
        let known = letters(name);
        let distance = strsim::osa_distance(&given, &known);
        let is_part = given.len().min(known.len()) >= 4 && (known.contains(&given) || given.contains(&known));
        (distance <= known.len().max(3) / 3 || is_part).then_some((distance, name))
    });
    near.min_by_key(|(distance, _)| *distance).map(|(_, name)| name)
}

/// The closest of `names`, or else all of them.
pub fn suggest<'a>(given: &str, names: impl IntoIterator<Item = &'a str>) -> Option<String> {
    let names = Vec::from_iter(names);
    match closest(given, names.iter().copied()) {
        Some(name) => Some(format!("did you mean `{name}`?")),
        None => (names.len() <= MAX_LISTED).then(|| format!("expected one of `{}`", names.join("`, `"))),
    }
}
