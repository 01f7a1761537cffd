//! What authors see. Each file in `mistakes/` has a snapshot.

use gatec_compiler::{Level, compile_text};

use crate::errors;

macro_rules! snapshots {
    ($($name:ident),*) => {$(
        #[test]
        fn $name() {
            let text = include_str!(concat!("mistakes/", stringify!($name), ".yaml"));
            let shown = compile_text("policy.yaml", text).map_or_else(|errors| errors, |compiled| compiled.warnings);
            insta::with_settings!({snapshot_path => "mistakes", prepend_module_to_snapshot => false}, {
                insta::assert_snapshot!(stringify!($name), shown);
            });
        }
    )*};
}

snapshots!(keys, values, yaml, run, globs, programs, warnings, examples);

#[test]
fn a_diagnostic_is_also_a_value() {
    let text = "\u{FEFF}commitments:\r\n  - {id: a, statement: é, severity: blok, match: {run: x}}\r\n";
    let diagnostics = compile_text("team.yaml", text).unwrap_err();
    let [item] = Vec::from_iter(&diagnostics)[..] else { panic!("{diagnostics}") };
    assert_eq!((item.level, item.code), (Level::Error, "invalid-value"));
    assert_eq!((&*item.file, item.line, item.column), ("team.yaml", 2, 37));
    assert_eq!(item.hint.as_deref(), Some("did you mean `block`?"));
    assert!(diagnostics.render(true).contains('\x1b') && !diagnostics.to_string().contains('\x1b'));
}

#[test]
fn broken_yaml_says_where_and_how_to_fix_it() {
    let cases = [
        ("commitments:\n  - match: {commands: \"git\\s+push\"}", "policy.yaml:2:", "use single quotes"),
        ("commitments:\n\t- id: a", "policy.yaml:2:", "indent with spaces"),
        ("commitments:\n  - statement: Rule: never", "policy.yaml:2:", "single quotes around text with `: `"),
        ("commitments: [{id: a", "policy.yaml:1:", "close what opens here"),
    ];
    for (text, place, hint) in cases {
        let shown = errors(text);
        assert!(shown.contains(place) && shown.contains(hint), "{shown}");
    }
}

#[test]
fn a_file_that_was_cut_short_is_not_an_empty_policy() {
    for text in ["", "# Our policy\n", "version: 1\n", "version: 1\ncommitments:\n"] {
        assert!(errors(text).contains("the file has no `commitments`"), "{text:?}");
    }
    assert!(crate::rules("version: 1\ncommitments: []").is_empty());
}

#[test]
fn an_authors_text_cannot_drive_the_terminal() {
    let shown = errors("commitments: []\n\"\\e[2J\\n\": 1 # \u{9b}");
    assert!(shown.chars().all(|c| c == '\n' || !c.is_control()), "{shown:?}");
}

#[test]
fn a_flood_of_errors_is_cut_off_and_counted() {
    let keys: String = (0..2000).map(|n| format!("k{n}: 1\n")).collect();
    assert!(errors(&keys).ends_with("and 1500 more"));
}

#[test]
fn each_limit_is_named() {
    let doubling: String = (0..30).map(|n| format!("x-{}: &a{0} [*a{n}, *a{n}]\n", n + 1)).collect();
    let long = "a".repeat(1 << 20);
    let cases = [
        (format!("x-0: &a0 {long}\n{doubling}"), "with its aliases written out, the policy is larger than 32 MiB"),
        (format!("commitments: {}{}", "[".repeat(110), "]".repeat(110)), "nest more than 100 deep"),
        (long.repeat(33), "the policy is larger than 32 MiB"),
    ];
    for (text, message) in cases {
        assert!(errors(&text).contains(message), "{message}");
    }
}

#[test]
fn a_failing_example_does_not_repeat_its_secret() {
    let token = format!("ghp_{}", "a1B2c3D4e5F6".repeat(3));
    let shown = crate::errors(&format!(
        "commitments: {{id: a, statement: s, match: {{run: rm}}, examples: {{block: login {token}}}}}"
    ));
    assert!(shown.contains("should block this example") && !shown.contains("a1B2c3"), "{shown}");
}

#[test]
fn a_matcher_that_misses_what_it_seems_to_mean_is_warned_of() {
    for (matcher, warning) in [
        ("kinds: net, paths: a", Some("have no `paths`")),
        ("kinds: fs-read, hosts: a.example", Some("have no `hosts`")),
        (r#"run: 'git commit -m "wip*"'"#, Some("matches only a `*`")),
        ("run: dd of=/dev/*", Some("write `dd ... of=/dev/*`")),
        ("kinds: [net, fs-read], paths: a", None),
        (r"run: find -name \*", None),
    ] {
        let text = format!("commitments: {{id: a, statement: s, match: {{{matcher}}}}}");
        let shown = gatec_compiler::compile_text("policy.yaml", &text).unwrap().warnings.to_string();
        assert!(warning.map_or(shown.is_empty(), |warning| shown.contains(warning)), "{matcher}: {shown}");
    }
}
