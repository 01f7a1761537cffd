//! Seeded rules in the styles that teams write. Many use words that ordinary commands hold too.

use std::collections::HashSet;

use fastrand::Rng;
use serde_json::json;

const PROGRAMS: &str = "git kubectl helm terraform docker aws gcloud az npm pip python3 node cargo make curl wget ssh \
    rsync psql mysql redis-cli systemctl gh vault ansible find grep sed awk cat tar chmod rm mv cp bash go yarn";
const VERBS: &str = "push delete destroy apply reset drop remove publish install exec run deploy rollback scale drain \
    restart stop purge prune login export import create update sync clean merge release rotate revoke";
const OPTIONS: &str = "force all hard recursive yes no-verify insecure privileged prune global auto-approve cascade \
    overwrite quiet output config namespace profile region token delete no-cache skip-tests";
const NOUNS: &str = "payments billing users orders audit reports data logs backup secrets config customer ledger \
    invoice patient metrics search gateway identity storage analytics results records staging inventory policy model \
    training archive release schedule session account compliance pipeline";
const STAGES: &str = "prod production live canary main release internal shared legacy primary eu us";
const FOLDERS: &str = "etc var app srv opt home data usr/local mnt tmp";
const EXTENSIONS: &str = "json yaml csv pem key sql env log sh py tf db";

/// `P`rogram, `V`erb, `O`ption, `N`oun, `S`tage, `F`older, `E`xtension, `L`etter and `D`igit, each after a `%`.
const REGEXES: [&str; 24] = [
    r"%P\s+%V\b.*--%O",
    r"\b%P\s+%V\s+.*%S-%N",
    r"%P\s+(%V|%V|%V)\s+[^\n]*(-%L\b|--%O)",
    r"^\s*(sudo\s+)?%P\s+%V\s+%N",
    r"\b%P\b.*\b%N[-_]%N\b",
    r"--%O[= ]%S[\w-]*%N",
    r"(%P|%P)\s.*/%F/%N/\S+\.%E",
    r">>?\s*/%F/%N/.*\.(%E|%E)\b",
    r"\b(drop|truncate|alter)\s+table\s+(if\s+exists\s+)?%N_%N",
    r"delete\s+from\s+%S\.%N\s*(;|$)",
    r"https?://[\w.-]*%N\.%S\.example\.(com|net)",
    r"(curl|wget)\s[^|;]*%N[^|;]*\|\s*(ba|z)?sh",
    r"\b%N_%S_(key|token|secret)\s*=\s*\S+",
    r"\brm\s+-[a-z]*[rf][a-z]*\s+\S*%N/%N",
    r"chmod\s+(-R\s+)?[0-7]?7%D[67]\s+.*%N",
    r"%P\s+%V.{0,40}%N.{0,40}--%O",
    r"\b%L%L%L_[a-z0-9]{2%D,}",
    r"ssh\s+(\w+@)?%N-\d+\.%S",
    r"%P .*%V.*%N.*%S",
    r"s3://%S-%N(-\w+)?/",
    r"\b%V_%N\.(sh|py)\b.*--%O",
    r"\b10\.%D%D\.\d{1,3}\.\d{1,3}:%D%D%D\b",
    r"(^|[;&|]\s*)%P\s+-%L\s+%N",
    r#"["']%N["']\s*:\s*["']%S"#,
];
/// No two fixed characters in a row.
const WITHOUT_LITERALS: [&str; 6] = [
    r"\b\d{%C}[-.]\d{%C}[-.]\d{%C}[-.]\d{%C}\b",
    r"\b[a-f0-9]{%C%D}\b[^\n]*[%L%L]=",
    r"[%L%L%L][%L%L]\d{%C}[a-z]{%C}\d",
    r"\b[a-z]{%C}[:=]\d{%C}[%L%L%L]",
    r"[%L%L][%L%L][%L%L][%L%L][%L%L][_-]\d+",
    r"\w+@[%L%L%L]\w{%C}\.[%L%L][a-z]+",
];
const RUNS: [&str; 5] = ["%P %V %N", "%P %V --%O", "%P %V %S-%N (--%O|-%L)", "%N-%N %V", "%P %V ... %S-%N*"];
const PATHS: [&str; 7] = [
    "%N/%N/**",
    "**/%N-%S.%E",
    "/%F/%N/**/*.%E",
    "~/.%N/%S*",
    "services/%N/{%S,%S}/**",
    "**/%N/%S/*.{%E,%E}",
    "deploy/%S/%N-*.%E",
];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Regex,
    NoLiteral,
    Content,
    Run,
    Path,
}

impl Kind {
    pub fn measure(self, count: usize) -> String {
        let name = match self {
            Kind::Regex => "regex",
            Kind::NoLiteral => "literal-free regex",
            Kind::Content => "content",
            Kind::Run => "run",
            Kind::Path => "path",
        };
        format!("{} {name} rules", crate::report::count(count))
    }

    /// `count` different patterns.
    pub fn patterns(self, count: usize, seed: u64) -> Vec<String> {
        let templates: &[&str] = match self {
            Kind::Regex | Kind::Content => &REGEXES,
            Kind::NoLiteral => &WITHOUT_LITERALS,
            Kind::Run => &RUNS,
            Kind::Path => &PATHS,
        };
        let mut rng = Rng::with_seed(seed);
        let mut seen = HashSet::new();
        let patterns = std::iter::repeat_with(|| fill(templates[rng.usize(..templates.len())], &mut rng));
        patterns.filter(|pattern| seen.insert(pattern.clone())).take(count).collect()
    }

    /// A commitment file whose rules sort in the order of `patterns`.
    pub fn policy(self, patterns: &[String]) -> String {
        let items = patterns.iter().enumerate().map(|(number, pattern)| self.item(number, pattern));
        std::iter::once("commitments:\n".to_owned()).chain(items).collect()
    }

    /// One commitment of that file. Its first line ends with its id.
    pub fn item(self, number: usize, pattern: &str) -> String {
        let key = match self {
            Kind::Regex | Kind::NoLiteral => "commands",
            Kind::Content => "content",
            Kind::Run => "run",
            Kind::Path => "paths",
        };
        let statement = format!("statement: Never do what rule {number} of this policy forbids.");
        format!("  - id: rule-{number:05}\n    {statement}\n    match:\n      {key}: [{}]\n", json!(pattern))
    }
}

fn fill(template: &str, rng: &mut Rng) -> String {
    let mut parts = template.split('%');
    let mut filled = parts.next().unwrap_or_default().to_owned();
    for part in parts {
        let (slot, rest) = part.split_at(1);
        let words = match slot {
            "P" => PROGRAMS,
            "V" => VERBS,
            "O" => OPTIONS,
            "N" => NOUNS,
            "S" => STAGES,
            "F" => FOLDERS,
            "E" => EXTENSIONS,
            "L" => "a b c d e f g h i k l m n p q r s t u v x y",
            "C" => "2 3 4 5",
            _ => "0 1 2 3 4 5 6 7 8 9",
        };
        filled += rng.choice(words.split_whitespace().collect::<Vec<_>>()).unwrap_or_default();
        filled += rest;
    }
    filled
}
