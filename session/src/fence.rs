//! Outside text in a prompt.

/// Adds `text` between tags, with nothing left in it that could close them.
pub(crate) fn fence(out: &mut String, tag: &str, text: &str) {
    out.extend(["<", tag, ">"]);
    for (at, c) in text.char_indices() {
        match c {
            '<' => out.push_str("&lt;"),
            '[' if is_marker(&text[at + 1..]) => out.push_str("&#91;"),
            c => out.push(c),
        }
    }
    out.extend(["</", tag, ">\n"]);
}

/// Whether `rest` follows the bracket of a chat template's marker, such as Mistral's `[/INST]` or GLM's `[gMASK]`.
fn is_marker(rest: &str) -> bool {
    let name = rest.strip_prefix(['/', 'g', 's']).unwrap_or(rest);
    let length = name.bytes().take_while(|byte| byte.is_ascii_uppercase() || *byte == b'_').count();
    length >= 3 && name[length..].starts_with(']')
}
