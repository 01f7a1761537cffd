//! How well each skill fits a task: BM25 over names and descriptions. It needs no model, so it adds no wait.

use std::collections::{HashMap, HashSet};
use std::sync::LazyLock;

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

type Bag = HashMap<String, f64>;

pub(super) struct Index {
    documents: Vec<Bag>,
    /// In how many documents each term is.
    spread: HashMap<String, usize>,
}

impl Index {
    pub fn new(skills: &[Skill]) -> Index {
        let bag_of = |skill: &Skill| bag([(&*skill.name, NAME_WEIGHT), (&*skill.description, 1.0)]);
        let documents: Vec<_> = skills.iter().map(bag_of).collect();
        let mut spread = HashMap::new();
        documents.iter().flat_map(Bag::keys).for_each(|term| *spread.entry(term.clone()).or_default() += 1);
        Index { documents, spread }
    }

    /// A score for each skill, which is 0 if it has no word of `texts`. Later texts count for more.
    pub fn scores(&self, texts: &[impl AsRef<str>]) -> Vec<f64> {
        let query = bag(texts.iter().rev().zip(0..).map(|(text, age)| (text.as_ref(), FADE.powi(age))));
        let length = |document: &Bag| document.values().sum::<f64>();
        let count = self.documents.len() as f64;
        let usual = self.documents.iter().map(length).sum::<f64>() / count;
        let score = |document: &Bag| {
            let damping = SATURATION * (1.0 - LENGTH_WEIGHT + LENGTH_WEIGHT * length(document) / usual);
            let shared = document.iter().filter_map(|(term, times)| {
                let spread = self.spread[term] as f64;
                let rarity = (1.0 + (count - spread + 0.5) / (spread + 0.5)).ln();
                Some(query.get(term)?.min(1.0) * rarity * times * (SATURATION + 1.0) / (times + damping))
            });
            // Rounded, so that the order of the sum decides no tie.
            (shared.fold(0.0, |sum, part| sum + part) * 1e6).round() / 1e6
        };
        self.documents.iter().map(score).collect()
    }
}

fn bag<'a>(texts: impl IntoIterator<Item = (&'a str, f64)>) -> Bag {
    let mut bag = Bag::new();
    for (text, weight) in texts {
        terms(text).into_iter().for_each(|term| *bag.entry(term).or_default() += weight);
    }
    bag
}

/// Stems of words, and pairs of characters in scripts that put no blanks between words.
fn terms(text: &str) -> Vec<String> {
    let is_unspaced =
        |c: &char| matches!(c, '\u{0E00}'..='\u{0EFF}' | '\u{3040}'..='\u{9FFF}' | '\u{AC00}'..='\u{D7AF}');
    let letters: Vec<_> = text.to_lowercase().chars().collect();
    let runs = letters.split(|c| !c.is_alphanumeric());
    let mut terms = Vec::new();
    for run in runs.flat_map(|run| run.chunk_by(|a, b| is_unspaced(a) == is_unspaced(b))) {
        let word = String::from_iter(run);
        if is_unspaced(&run[0]) {
            terms.extend(run.windows(2).map(String::from_iter));
        } else if !STOP_WORDS.contains(&*word) {
            terms.push(stem(&word).to_owned());
        }
    }
    terms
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
            let stems = terms(forms);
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
