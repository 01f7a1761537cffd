//! Shell patterns that a call brings with it: `*`, `?`, `[…]` and backslash escapes.
//!
//! They are used once, so they are interpreted. The globs of a policy are compiled to automata instead.

/// Whether `pattern` has anything in it that is not literal.
pub fn is_pattern(pattern: &str) -> bool {
    let mut letters = pattern.chars();
    while let Some(letter) = letters.next() {
        match letter {
            '\\' => _ = letters.next(),
            '*' | '?' => return true,
            '[' if class(letters.as_str(), ' ').is_some() => return true,
            _ => {}
        }
    }
    false
}

pub fn unescaped(pattern: &str) -> String {
    let mut letters = pattern.chars();
    std::iter::from_fn(|| {
        letters.next().map(|letter| if letter == '\\' { letters.next().unwrap_or('\\') } else { letter })
    })
    .collect()
}

pub fn push_escaped(pattern: &mut String, text: &str) {
    for letter in text.chars() {
        pattern.extend(matches!(letter, '*' | '?' | '[' | ']' | '\\').then_some('\\'));
        pattern.push(letter);
    }
}

/// A glob with its braces spelled out, and each inner `**` as no folder and as some. `None` if that makes too many.
pub fn alternatives(glob: &str) -> Option<Vec<String>> {
    const MOST: usize = 256;
    let (mut pending, mut done) = (vec![glob.replace("/**/", "{/,/*/}")], Vec::new());
    for _ in 0..MOST {
        let Some(glob) = pending.pop() else { return Some(done) };
        match glob.split_once('}').and_then(|(head, end)| Some((head.rsplit_once('{')?, end))) {
            Some(((start, inside), end)) => {
                pending.extend(inside.rsplit(',').take(MOST).map(|middle| [start, middle, end].concat()));
            }
            None => done.push(glob),
        }
    }
    None
}

/// Whether all of `text` matches. `*` crosses `/`.
pub fn matches(mut pattern: &str, mut text: &str) -> bool {
    // Only the latest star is ever retried, which keeps the cost at the product of the lengths.
    let mut retry = None;
    loop {
        if let Some(rest) = pattern.strip_prefix('*') {
            (pattern, retry) = (rest, Some((rest, text)));
            continue;
        }
        let mut letters = text.chars();
        let Some(letter) = letters.next() else { return pattern.is_empty() };
        (pattern, text) = match (step(pattern, letter), &mut retry) {
            (Some(rest), _) => (rest, letters.as_str()),
            (None, Some((after_star, from))) => {
                *from = &from[from.ceil_char_boundary(1)..];
                (*after_star, *from)
            }
            (None, None) => return false,
        };
    }
}

/// The rest of `pattern`, if its first element takes `letter`.
fn step(pattern: &str, letter: char) -> Option<&str> {
    let mut letters = pattern.chars();
    let taken = match letters.next()? {
        '?' => true,
        '\\' => letters.next().unwrap_or('\\') == letter,
        '[' => match class(letters.as_str(), letter) {
            Some((taken, rest)) => return taken.then_some(rest),
            None => letter == '[',
        },
        literal => literal == letter,
    };
    taken.then_some(letters.as_str())
}

/// Whether the class that starts `inside` holds `letter`, and what follows it. `None` if it is never closed.
fn class(inside: &str, letter: char) -> Option<(bool, &str)> {
    const LONGEST: usize = 256;
    let members = inside.strip_prefix(['!', '^']).unwrap_or(inside);
    let (mut rest, mut held) = (members, false);
    while members.len() - rest.len() < LONGEST {
        if let Some(after) = rest.strip_prefix(']').filter(|_| rest.len() < members.len()) {
            return Some((held == (members.len() == inside.len()), after));
        }
        let named = rest.strip_prefix("[:").map(|name| (name, name.bytes().take_while(u8::is_ascii_lowercase).count()));
        if let Some((name, after)) =
            named.and_then(|(name, length)| Some((&name[..length], name[length..].strip_prefix(":]")?)))
        {
            (held, rest) = (held || in_named_class(name, letter), after);
            continue;
        }
        let (low, after) = member(rest)?;
        let (high, after) = match after.strip_prefix('-') {
            Some(high) if !high.starts_with(']') => member(high)?,
            _ => (low, after),
        };
        (held, rest) = (held || (low..=high).contains(&letter), after);
    }
    None
}

fn member(text: &str) -> Option<(char, &str)> {
    let mut letters = text.strip_prefix('\\').unwrap_or(text).chars();
    Some((letters.next()?, letters.as_str()))
}

fn in_named_class(name: &str, letter: char) -> bool {
    match name {
        "alpha" => letter.is_alphabetic(),
        "alnum" => letter.is_alphanumeric(),
        "digit" => letter.is_ascii_digit(),
        "xdigit" => letter.is_ascii_hexdigit(),
        "lower" => letter.is_lowercase(),
        "upper" => letter.is_uppercase(),
        "space" => letter.is_whitespace(),
        "blank" => matches!(letter, ' ' | '\t'),
        "punct" => letter.is_ascii_punctuation(),
        "cntrl" => letter.is_control(),
        _ => !letter.is_control(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_glob_is_spelled_out_in_full() {
        assert_eq!(alternatives("src/**/*.{a,b}").unwrap(), ["src/*.a", "src/*.b", "src/*/*.a", "src/*/*.b"]);
        assert_eq!(alternatives(&"{a,b}".repeat(20)), None);
    }

    #[test]
    fn matches_as_the_shell_does() {
        for (pattern, text, expected) in [
            ("*.y?l", "ci.yml", true),
            ("a*b*c", "abxbc", true),
            ("a*b", "abc", false),
            ("[!a-c]x", "dx", true),
            ("[]a]", "]", true),
            ("[[:digit:]_]*", "7up", true),
            ("\\*", "a", false),
            ("[a", "[a", true),
            ("*", "", true),
        ] {
            assert_eq!(matches(pattern, text), expected, "{pattern} on {text}");
        }
        assert!(!is_pattern("[") && !is_pattern("a\\*") && is_pattern(".en[v]"));
    }
}
