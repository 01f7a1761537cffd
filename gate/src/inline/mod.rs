//! What code in another language does, as far as its literals tell.
//!
//! One tolerant reader serves Python, JavaScript, Perl, Ruby, PHP and awk. [`lexer`] knows their strings and comments,
//! the [`reader`] follows values through variables, loops and functions, and the tables in [`calls`] say
//! which calls touch files, processes and hosts. sed has no expressions, and a small reader of its own.

mod calls;
mod expression;
mod function;
mod lexer;
mod perform;
mod reader;
mod sed;
mod statement;
mod strings;
#[cfg(test)]
mod tests;
mod value;

use crate::program::Language;

/// Texts may hold unknowns. A path or a word that begins with `~` is in the home folder.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Deed {
    Read(String),
    Write(String),
    DeleteTree(String),
    ReadTree(String),
    /// Unpacks an archive into this folder.
    Unpack(String),
    Copy {
        from: String,
        to: String,
    },
    Move {
        from: String,
        to: String,
    },
    Chdir(String),
    Argv(Vec<String>),
    Shell(String),
    Url(String),
}

/// The deeds of `code`, in order, when it is given these `arguments`.
///
/// A path or a command of which nothing is known gives no deed. Code that is nested more than 48 deep, or whose calls
/// multiply its length more than 16 times, ends in a shell command that is wholly unknown.
pub fn deeds(language: Language, code: &str, arguments: &[&str]) -> Vec<Deed> {
    let code = code.trim_start_matches('\u{FEFF}');
    match language {
        Language::Sed => sed::read(code).deeds,
        Language::Awk if !awk_may_act(code) => Vec::new(),
        _ => reader::Reader::new(&bumpalo::Bump::new(), language, code, arguments).deeds(),
    }
}

/// The texts that a sed script may add to its input.
pub(crate) fn sed_additions(script: &str) -> Vec<String> {
    sed::read(script).additions.into_iter().map(sed::unescaped).collect()
}

/// `code` less the patterns that it searches for, if it has any.
pub(crate) fn without_searches(language: Language, code: &str) -> Option<String> {
    let (mut lexer, mut kept, mut done) = (lexer::Lexer::new(language, code), String::new(), 0);
    while lexer.next() != lexer::Token::End {
        // A division can be taken for a pattern, and must not hide the strings after it.
        let is_plain = |pattern: &&str| !pattern.contains(['"', '\'', '\n']);
        if let Some(pattern) = lexer.search.take().filter(is_plain) {
            let start = pattern.as_ptr().addr() - code.as_ptr().addr();
            kept.push_str(code.get(done..start)?);
            done = start + pattern.len();
        }
    }
    (done > 0).then(|| kept + &code[done..])
}

/// Most awk programs only print.
fn awk_may_act(code: &str) -> bool {
    code.contains("system")
        || code.contains("getline")
        || code.find("print").is_some_and(|at| code[at..].contains(['>', '|']))
}
