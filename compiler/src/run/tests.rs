use proptest::prelude::*;

use super::form::{Form, Step};
use super::word::WILDCARD;
use super::*;

const TABLE: &str = r#"{
    "vcs": {"options": {"-c": "text"}, "subcommands": {
        "push": {"flags": ["-f --force", "-u", "-n --dry-run"], "options": {"-o --option": "text", "--signed": "text?"}},
        "pull": {"flags": ["-f --force", "-o"]}}},
    "infra": {"syntax": "go", "flags": ["-destroy"], "options": {"-var": "text"}},
    "packtar": {"syntax": "tar", "flags": ["-c", "-z"], "options": {"-f": "write", "-C": "text"}},
    "wrap": {"flags": ["-E"], "operands": ["env...", "command"]}
}"#;

fn programs() -> Programs {
    Programs::new(serde_json::from_str(TABLE).unwrap())
}

/// The program and operands, then `!` and the absent operands, then each option test in brackets.
fn show(form: &Form) -> String {
    let mut parts = vec![form.program.join("|")];
    parts.extend(
        form.operands.iter().map(|step| if let Step::Word(word) = step { word.join("|") } else { "...".into() }),
    );
    parts.extend(form.absent_operands.iter().map(|spelling| format!("!{spelling}")));
    for test in &form.options {
        let options = test.any_of.iter().map(|option| match &option.value {
            Some(value) => format!("{}={}", option.name, value.join("|")),
            None => option.name.clone(),
        });
        parts.push(format!("{}[{}]", if test.absent { "!" } else { "" }, Vec::from_iter(options).join(" ")));
    }
    parts.join(" ").replace(WILDCARD, "✱")
}

#[track_caller]
fn assert_forms(pattern: &str, expected: &[&str]) {
    let forms = read::forms(&parse::pattern(pattern).unwrap(), &programs()).unwrap();
    assert_eq!(Vec::from_iter(forms.iter().map(show)), expected, "{pattern}");
}

#[test]
fn operands_keep_their_order_and_options_go_anywhere() {
    assert_forms("vcs push -f origin", &["vcs push origin [-f]"]);
    assert_forms("  /usr/bin/vcs\tpush ... ... +* ... ", &["vcs push ... +✱"]);
    assert_forms("* - x", &["✱ - x"]);
}

#[test]
fn a_choice_of_like_words_stays_one_form() {
    assert_forms("vcs (push|pull|other) (--force|-f)", &["vcs push|pull|other [--force -f]"]);
    assert_forms("(a|b) x(1|2(|0))", &["a|b x1|x2|x20"]);
    assert_forms("vcs push (--force|--unlisted)", &["vcs push [--force --unlisted]"]);
}

#[test]
fn a_choice_of_unlike_things_gives_a_form_each() {
    assert_forms("vcs push (-f|... +*)", &["vcs push [-f]", "vcs push ... +✱"]);
    assert_forms("infra (destroy|apply -destroy)", &["infra destroy", "infra apply [-destroy]"]);
    assert_forms("(a b|c) (x|)", &["a b x", "a b", "c x", "c"]);
}

#[test]
fn the_table_tells_a_value_from_an_operand() {
    assert_forms("vcs -c core.hooksPath=* push", &["vcs push [-c=core.hooksPath=✱]"]);
    assert_forms("vcs push --option=(a|b)", &["vcs push [--option=a --option=b]"]);
    assert_forms("vcs push --signed x", &["vcs push x [--signed]"]);
    assert_forms("vcs (push|pull) -o x", &["vcs push [-o=x]", "vcs pull x [-o]"]);
    assert_forms("vcs push -o -f", &["vcs push [-o] [-f]"]);
    assert_forms("infra --var a=b", &["infra [--var=a=b]"]);
}

#[test]
fn an_unlisted_option_is_read_with_and_without_a_value() {
    assert_forms("tool --env prod", &["tool [--env=prod]", "tool prod [--env]"]);
    assert_forms("tool -rf", &["tool [-r] [-f]", "tool [-rf]"]);
}

#[test]
fn clusters_split_where_the_syntax_has_them() {
    assert_forms("vcs push -uf", &["vcs push [-u] [-f]"]);
    assert_forms("vcs push -uoskip", &["vcs push [-u] [-o=skip]"]);
    assert_forms("vcs push -uo skip", &["vcs push [-u] [-o=skip]"]);
    assert_forms("infra -auto", &["infra [-auto]"]);
    assert_forms("packtar cfz out x", &["packtar x [-c] [-z] [-f=out]"]);
    assert_forms("packtar ... cz", &["packtar [-c] [-z]", "packtar ... cz"]);
}

#[test]
fn a_bare_cluster_with_two_values_is_refused() {
    let error = read::forms(&parse::pattern("packtar cfC out here").unwrap(), &programs()).unwrap_err();
    assert!(error.message.contains("takes a value"), "{}", error.message);
    assert_forms("packtar -c -f out -C here", &["packtar [-c] [-f=out] [-C=here]"]);
}

#[test]
fn negation_covers_options_operands_and_choices() {
    assert_forms("vcs push !-n !origin", &["vcs push !origin ![-n]"]);
    assert_forms("vcs push !(-n|-u|a|b)", &["vcs push !a !b ![-n -u]"]);
    assert_forms("vcs push !-uf", &["vcs push ![-u]", "vcs push ![-f]"]);
    assert_forms("vcs push !--option skip", &["vcs push ![--option=skip]"]);
    assert_forms("tool !--dry deploy", &["tool deploy ![--dry]"]);
    assert_forms("vcs push (-f|!-n)", &["vcs push [-f]", "vcs push ![-n]"]);
}

#[test]
fn quotes_and_backslashes_keep_characters_literal() {
    assert_forms(r#"a '*' \* "(x|y) z" '...' \!b c!"#, &["a * * (x|y) z ... !b c!"]);
}

#[test]
fn the_programs_options_end_at_a_double_dash_and_at_an_inner_command() {
    assert_forms("vcs push -- -f", &["vcs push -f [--]"]);
    assert_forms("wrap -E rm x", &["wrap rm x [-E]"]);
    assert_forms("wrap rm -E x", &["wrap rm [-E=x]", "wrap rm x [-E]"]);
}

#[test]
fn a_pattern_that_would_explode_is_refused() {
    let (many, wide) = ("(b|c)".repeat(10), "x".repeat(4000));
    let patterns = [
        format!("a {}", "(b|c d) ".repeat(40)),
        format!("a {many}{many}"),
        format!("a {many}{wide}"),
        format!("a {many} -{many}"),
        "(".repeat(10_000),
    ];
    for pattern in patterns {
        let message = RunCompiler::new(programs()).compile(&pattern, &mut Patterns::default()).unwrap_err().message;
        assert!(message.contains("more than"), "{message}");
    }
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: proptest::test_runner::RngSeed::Fixed(1), ..ProptestConfig::with_cases(2000) })]

    #[test]
    fn any_text_gives_forms_or_an_error_that_points_into_it(
        source in r#"(vcs |infra |packtar |push | |-|--|f|o|=|é|\*|\(|\)|\||!|\.\.\.|'|\\|/|&){0,14}"#
    ) {
        match RunCompiler::new(programs()).compile(&source, &mut Patterns::default()) {
            Ok(forms) => prop_assert!(!forms.is_empty()),
            Err(error) => prop_assert!(source.get(error.range).is_some()),
        }
    }
}
