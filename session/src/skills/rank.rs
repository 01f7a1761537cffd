//! How well each skill fits a task: BM25 over names and descriptions. It needs no model, so it adds no wait.

use std::sync::LazyLock;

use foldhash::{HashMap, HashSet};

use super::Skill;

const SATURATION: f64 = 1.2;
const LENGTH_WEIGHT: f64 = 0.75;
const NAME_WEIGHT: f64 = 2.0;
/// What a prompt counts for beside the one after it.
const FADE: f64 = 0.5;

static STOP_WORDS: LazyLock<HashSet<&str>> = LazyLock::new(|| {
    "a an and any are as at be by can do does for from has have how i if in into is it its me my not of on or our \
     please should skill so that the then this to use used user using we what when with you your"
        .split(' ')
        .collect()
});

/// The weight of each term, by its number.
type Bag = Vec<(usize, f64)>;

pub(super) struct Index {
    numbers: HashMap<String, usize>,
    documents: Vec<Bag>,
    /// In how many documents each term is.
    spread: Vec<usize>,
}

impl Index {
    pub fn new(skills: &[Skill]) -> Index {
        let mut index = Index { numbers: HashMap::default(), documents: Vec::new(), spread: Vec::new() };
        for skill in skills {
            let mut bag = Bag::new();
            for (text, weight) in [(&skill.name, NAME_WEIGHT), (&skill.description, 1.0)] {
                each_term(text, |term| bag.push((index.number(term), weight)));
            }
            bag.sort_unstable_by_key(|(term, _)| *term);
            let repeats = bag.chunk_by(|a, b| a.0 == b.0);
            let bag = Bag::from_iter(repeats.map(|same| (same[0].0, total(same))));
            bag.iter().for_each(|(term, _)| index.spread[*term] += 1);
            index.documents.push(bag);
        }
        index
    }

    fn number(&mut self, term: &str) -> usize {
        self.numbers.get(term).copied().unwrap_or_else(|| {
            self.numbers.insert(term.to_owned(), self.spread.len());
            self.spread.push(0);
            self.spread.len() - 1
        })
    }

    /// A score for each skill, which is 0 if it has no word of `texts`. Later texts count for more.
    pub fn scores(&self, texts: &[impl AsRef<str>]) -> Vec<f64> {
        let mut query = vec![0.0_f64; self.spread.len()];
        for (text, age) in texts.iter().rev().zip(0..) {
            each_term(text.as_ref(), |term| {
                self.numbers.get(term).into_iter().for_each(|&term| query[term] += FADE.powi(age));
            });
        }
        let count = self.documents.len() as f64;
        let usual = self.documents.iter().map(|document| total(document)).sum::<f64>() / count;
        let score = |document: &Bag| {
            let damping = SATURATION * (1.0 - LENGTH_WEIGHT + LENGTH_WEIGHT * total(document) / usual);
            let shared = document.iter().filter(|(term, _)| query[*term] > 0.0).map(|&(term, times)| {
                let spread = self.spread[term] as f64;
                let rarity = (1.0 + (count - spread + 0.5) / (spread + 0.5)).ln();
                query[term].min(1.0) * rarity * times * (SATURATION + 1.0) / (times + damping)
            });
            // Rounded, so that the order of the sum decides no tie.
            (shared.fold(0.0, |sum, part| sum + part) * 1e6).round() / 1e6
        };
        self.documents.iter().map(score).collect()
    }
}

fn total(bag: &[(usize, f64)]) -> f64 {
    bag.iter().map(|(_, weight)| weight).sum()
}

/// Stems of words, and pairs of characters in scripts that put no blanks between words.
fn each_term(text: &str, mut visit: impl FnMut(&str)) {
    let is_unspaced =
        |c: char| matches!(c, '\u{0E00}'..='\u{0EFF}' | '\u{3040}'..='\u{9FFF}' | '\u{AC00}'..='\u{D7AF}');
    for mut rest in text.to_lowercase().split(|c: char| !c.is_alphanumeric()) {
        while let Some(first) = rest.chars().next() {
            let run;
            (run, rest) = rest.split_at(rest.find(|c| is_unspaced(c) != is_unspaced(first)).unwrap_or(rest.len()));
            if is_unspaced(first) {
                let pairs = run.char_indices().zip(run.char_indices().skip(1));
                pairs.for_each(|((start, _), (at, second))| visit(&run[start..at + second.len_utf8()]));
            } else if !STOP_WORDS.contains(run) {
                visit(stem(run));
            }
        }
    }
}

fn stem(word: &str) -> &str {
    fn without<'a>(word: &'a str, endings: &[&str]) -> &'a str {
        endings.iter().find_map(|ending| word.strip_suffix(ending).filter(|rest| rest.len() >= 3)).unwrap_or(word)
    }
    let root = without(without(word, &["s"]), &["ment", "ing", "ion", "ied", "ie", "ed", "er", "e"]);
    let root = without(root, &["y", "e"]);
    match root.as_bytes() {
        [_, _, .., a, b] if a == b && b.is_ascii_alphabetic() => &root[..root.len() - 1],
        _ => root,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn forms_of_a_word_meet() {
        for forms in [
            "deploy deploys deployed deploying deployments",
            "migrate migration migrating migrations",
            "query queries queried",
            "debug debugging debugger",
            "release releases released",
        ] {
            let mut stems = Vec::new();
            each_term(forms, |term| stems.push(term.to_owned()));
            assert!(stems.iter().all(|stem| *stem == stems[0]), "{stems:?}");
        }
    }

    #[test]
    fn the_latest_prompt_counts_most_in_any_script() {
        let skills = [("pdf", "Fill in PDF forms"), ("ship", "Deploy the service"), ("db", "迁移数据库结构")];
        let index = Index::new(&skills.map(|(name, description)| Skill::new(name, description)));
        let scores = index.scores(&["Fill in the form", "Now start deploying the services"]);
        assert!(scores[1] > scores[0] && scores[0] > 0.0 && scores[2] == 0.0, "{scores:?}");
        assert!(matches!(index.scores(&["请帮我备份数据库"])[..], [0.0, 0.0, score] if score > 0.0));
    }
}
