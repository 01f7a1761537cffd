//! Text as the evidence gate compares it: lower-case words, one space apart, with all punctuation gone.

pub(super) fn normal(text: &str) -> String {
    let words = text.split(|c: char| !c.is_alphanumeric() && c != '_').filter(|word| !word.is_empty());
    words.collect::<Vec<_>>().join(" ").to_lowercase()
}

/// Whether `phrase` is in `text` as whole words. Both are normal.
pub(super) fn contains(text: &str, phrase: &str) -> bool {
    let is_edge = |at: Option<usize>| at.and_then(|at| text.as_bytes().get(at)).is_none_or(|byte| *byte == b' ');
    let mut places = memchr::memmem::find_iter(text.as_bytes(), phrase);
    !phrase.is_empty() && places.any(|at| is_edge(at.checked_sub(1)) && is_edge(Some(at + phrase.len())))
}

/// Each two neighbouring words.
pub(super) fn pairs(text: &str) -> impl Iterator<Item = &str> {
    let starts = || [0].into_iter().chain(memchr::memchr_iter(b' ', text.as_bytes()).map(|at| at + 1));
    starts()
        .zip(starts().skip(2).chain([text.len() + 1]).take(starts().count() - 1))
        .map(|(from, to)| &text[from..to - 1])
}

pub(super) fn is_number(word: &str) -> bool {
    !word.is_empty() && word.bytes().all(|byte| byte.is_ascii_digit())
}

/// How unlikely a word is to be shared by chance.
fn weight(word: &str) -> u32 {
    match (word.contains(|c: char| c.is_ascii_digit()), word.len()) {
        (true, 6..) => 6,
        (_, 8..) if word.contains('_') => 6,
        // Scripts without spaces put a whole clause in one word.
        (_, 18..) => 6,
        (true, _) => 4,
        (_, 4..) => 2,
        _ => 1,
    }
}

/// The shortest runs of words that would not be in an output by chance, and the whole of a text that has none.
pub(super) fn telling_phrases(text: &str) -> Vec<String> {
    let words = Vec::from_iter(text.split(' '));
    let from = |start: usize| {
        let mut sum = 0;
        let length = words[start..].iter().position(|word| {
            sum += weight(word);
            sum >= 6
        })?;
        Some(words[start..=start + length].join(" "))
    };
    let phrases = Vec::from_iter((0..words.len()).filter_map(from));
    if phrases.is_empty() && words.len() > 1 { vec![text.to_owned()] } else { phrases }
}

/// The numbers above zero that stand before one of `labels`, as in `42 passed` or `42 tests passed`. `text` is normal.
pub(super) fn counts<'t>(text: &'t str, labels: &[&str]) -> Vec<&'t str> {
    let words = Vec::from_iter(text.split(' ').filter(|word| !matches!(*word, "test" | "tests")));
    let counted = words.windows(2).filter(|pair| is_number(pair[0]) && pair[0] != "0" && labels.contains(&pair[1]));
    counted.map(|pair| pair[0]).collect()
}
