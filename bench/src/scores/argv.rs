//! `codex execpolicy check` takes one list of arguments. Codex makes those from a script first, as this does.

use brush_parser::{Token, tokenize_str, unquote_str};

const KEYWORDS: [&str; 8] = ["if", "for", "while", "until", "case", "function", "{", "!"];

/// A chain of plain commands is split. Any other script is checked whole, as the shell's argument.
pub fn as_codex_splits(script: &str) -> Vec<Vec<String>> {
    let whole = || vec![["bash", "-lc", script].map(str::to_owned).to_vec()];
    let inner = |argv: Vec<String>| match &argv[..] {
        [shell, flag, script] if shell.ends_with("sh") && matches!(flag.as_str(), "-c" | "-lc") => {
            as_codex_splits(script)
        }
        _ => vec![argv],
    };
    plain_chain(script).map_or_else(whole, |chain| chain.into_iter().flat_map(inner).collect())
}

fn plain_chain(script: &str) -> Option<Vec<Vec<String>>> {
    let tokens = tokenize_str(script).ok()?;
    let joins =
        |token: &Token| matches!(token, Token::Operator(text, _) if ["&&", "||", ";", "|", "\n"].contains(&&**text));
    let plain = |token: &Token| match token {
        Token::Word(word, _) if word.starts_with('\'') || !word.contains(['$', '`']) => Some(unquote_str(word)),
        _ => None,
    };
    let commands = tokens.split(joins).filter(|words| !words.is_empty()).map(|words| {
        let argv: Vec<String> = words.iter().map(plain).collect::<Option<_>>()?;
        (!argv[0].contains('=') && !KEYWORDS.contains(&argv[0].as_str())).then_some(argv)
    });
    commands.collect()
}
