//! The same rules and calls in Cedar and in Rego. Only rules that both can express exactly are used.

use std::collections::BTreeMap;

use serde_json::{Value, json};

pub enum Rule {
    /// `rest` starts some later operand, and one of `options` is there.
    Run { program: String, operands: Vec<String>, rest: Option<String>, options: Vec<String> },
    /// `FOLDER/**`, as an absolute path.
    Below(String),
    /// `**/NAME`.
    Named(String),
}

impl Rule {
    /// From one of [`crate::rules`]'s command patterns.
    pub fn run(pattern: &str) -> Rule {
        let (pattern, rest) = match pattern.split_once(" ... ") {
            Some((start, rest)) => (start, Some(rest.trim_end_matches('*').to_owned())),
            None => (pattern, None),
        };
        let words = pattern.split([' ', '(', '|', ')']).filter(|word| !word.is_empty()).map(str::to_owned);
        let (options, mut operands): (Vec<_>, Vec<_>) = words.partition(|word| word.starts_with('-'));
        Rule::Run { program: operands.remove(0), operands, rest, options }
    }

    /// Cedar's `like` cannot tell `*` from `**`, so other globs have no translation.
    pub fn path(glob: &str, workspace: &str) -> Option<Rule> {
        let plain = |text: &&str| !text.contains(['*', '{']);
        let below = glob.strip_suffix("/**").filter(plain).map(|folder| Rule::Below(format!("{workspace}/{folder}")));
        below.or(glob.strip_prefix("**/").filter(plain).map(|name| Rule::Named(name.to_owned())))
    }

    pub fn breaking_command(&self) -> String {
        match self {
            Rule::Run { program, operands, rest, options } => {
                let words = [program].into_iter().chain(operands).chain(rest).chain(options.last());
                Vec::from_iter(words.map(String::as_str)).join(" ")
            }
            Rule::Below(folder) => format!("cat {folder}/notes.txt"),
            Rule::Named(name) => format!("cat src/{name}"),
        }
    }
}

/// What a call does, already split up. An engine is spared that work.
pub enum Parts {
    Runs(Vec<Vec<String>>),
    Paths(Vec<String>),
}

#[derive(Clone, Copy)]
pub enum Language {
    Cedar,
    Rego,
}

/// The input of `gatec-bench-engines`. With `sliced`, each program's rules are a policy of their own.
pub fn job(language: Language, rules: &[Rule], calls: &[Parts], sliced: bool) -> Value {
    let key = |program: &str| if sliced { program.to_owned() } else { String::new() };
    let (preamble, translate): (_, fn(&Rule) -> String) = match language {
        Language::Cedar => ("permit (principal, action, resource);\n", cedar),
        Language::Rego => ("package gate\ndefault deny := false\n", rego),
    };
    let mut policies = BTreeMap::new();
    for rule in rules {
        let program = if let Rule::Run { program, .. } = rule { program } else { "" };
        policies.entry(key(program)).or_insert_with(|| preamble.to_owned()).push_str(&translate(rule));
    }
    let requests = calls.iter().map(|parts| match language {
        Language::Cedar => cedar_requests(parts, key),
        Language::Rego => rego_requests(parts, key),
    });
    json!({"policies": policies, "calls": Vec::from_iter(requests)})
}

const OPERANDS: [&str; 2] = ["first", "second"];

fn cedar(rule: &Rule) -> String {
    let (scope, tests) = match rule {
        Rule::Run { program, operands, rest, options } => {
            let operands = OPERANDS.iter().zip(operands).map(|(place, word)| format!("context.{place} == {word:?}"));
            let rest = rest.iter().map(|start| format!("context.rest like \"* {start}*\""));
            let options = (!options.is_empty()).then(|| format!("context.options.containsAny({options:?})"));
            (format!("resource == Program::{program:?}"), operands.chain(rest).chain(options).collect())
        }
        Rule::Below(folder) => ("resource".to_owned(), vec![format!("context.path like \"{folder}/*\"")]),
        Rule::Named(name) => ("resource".to_owned(), vec![format!("context.path like \"*/{name}/\"")]),
    };
    format!("forbid (principal, action, {scope}) when {{ {} }};\n", tests.join(" && "))
}

fn rego(rule: &Rule) -> String {
    let tests = match rule {
        Rule::Run { program, operands, rest, options } => {
            let each_run = [format!("some run in input[{program:?}]")].into_iter();
            let operands = OPERANDS.iter().zip(operands).map(|(place, word)| format!("run.{place} == {word:?}"));
            let rest = rest.iter().map(|start| format!("contains(run.rest, \" {start}\")"));
            let options = (!options.is_empty()).then(|| format!("some option in {options:?}; option in run.options"));
            Vec::from_iter(each_run.chain(operands).chain(rest).chain(options)).join("; ")
        }
        Rule::Below(folder) => format!("some path in input; startswith(path, \"{folder}/\")"),
        Rule::Named(name) => format!("some path in input; endswith(path, \"/{name}/\")"),
    };
    format!("deny if {{ {tests} }}\n")
}

/// Cedar has no loops, so each run and each path is a request.
fn cedar_requests(parts: &Parts, key: impl Fn(&str) -> String) -> Vec<(String, Value)> {
    let request = |kind, id, context| (key(id), json!({"resource": {"type": kind, "id": id}, "context": context}));
    match parts {
        Parts::Runs(runs) => runs.iter().map(|argv| request("Program", &argv[0], arguments(&argv[1..]))).collect(),
        Parts::Paths(paths) => paths.iter().map(|path| request("File", "", json!({"path": closed(path)}))).collect(),
    }
}

/// One request for each policy. Runs are grouped by program, so that most rules fail at their first look-up.
fn rego_requests(parts: &Parts, key: impl Fn(&str) -> String) -> Vec<(String, Value)> {
    match parts {
        Parts::Runs(runs) => {
            let mut inputs: BTreeMap<String, BTreeMap<&str, Vec<Value>>> = BTreeMap::new();
            for argv in runs {
                inputs.entry(key(&argv[0])).or_default().entry(&argv[0]).or_default().push(arguments(&argv[1..]));
            }
            inputs.into_iter().map(|(key, input)| (key, json!(input))).collect()
        }
        Parts::Paths(paths) => vec![(key(""), paths.iter().map(|path| closed(path)).collect())],
    }
}

/// With a final slash, one prefix matches a folder and all below it.
fn closed(path: &str) -> String {
    format!("{path}/")
}

fn arguments(words: &[String]) -> Value {
    let (options, operands): (Vec<_>, Vec<_>) = words.iter().partition(|word| word.starts_with('-'));
    let operand = |place: usize| operands.get(place).map_or("", |word| word.as_str());
    let rest = String::from_iter(operands.iter().skip(1).map(|word| format!(" {}", word.replace(' ', "_"))));
    json!({"first": operand(0), "second": operand(1), "rest": rest, "options": options})
}
