//! Why a text is not valid YAML. The parser often stops some way after the cause.

use serde_saphyr::granit_parser::ErrorKind;

use crate::diagnostic::words::NO_BREAK_SPACE;

/// `read` ends with the line at which the parser stopped.
pub(super) fn for_error(kind: &ErrorKind, read: &str) -> &'static str {
    match kind {
        ErrorKind::UnknownQuotedScalarEscape => "use single quotes, in which a backslash is itself",
        ErrorKind::TabNotAllowed | ErrorKind::TabInBlockIndentation | ErrorKind::TabInIndentation => {
            "indent with spaces"
        }
        ErrorKind::UnclosedQuotedScalar | ErrorKind::UnclosedFlowCollection { .. } => "close what opens here",
        _ => read.lines().rev().find_map(for_stray_text).unwrap_or(
            "check the indentation, and put single quotes around text with `: `, brackets or a leading symbol",
        ),
    }
}

/// What to do about a line or a key that holds what no author meant for YAML.
pub(crate) fn for_stray_text(text: &str) -> Option<&'static str> {
    let start = text.trim_start_matches([' ', '\t']);
    let follows = |mark: char| text.split(mark).skip(1).any(|rest| rest.starts_with(NO_BREAK_SPACE));
    Some(match () {
        _ if text.starts_with("<<<<<<<") => "resolve the merge conflict that Git has marked with `<<<<<<<`",
        _ if text.starts_with("```") => "remove the ``` lines, which are Markdown's",
        _ if start.starts_with("//") || start.starts_with("/*") => "a comment starts with `#`, also in JSON",
        _ if text.contains('\0') => "save the file as UTF-8",
        _ if text.contains('\u{FEFF}') => "remove the invisible byte order mark, which came with joining two files",
        _ if start.starts_with(NO_BREAK_SPACE) || follows(':') || follows('-') => {
            "replace the no-break spaces (U+00A0), which came with pasting, by ordinary ones"
        }
        _ => return None,
    })
}
