//! What people type and paste in place of what they mean.

use gatec_compiler::compile_text;

use crate::{bytes, errors};

/// `lines` are the rest of a commitment.
fn policy(lines: &str) -> String {
    format!("commitments:\n- id: a\n  statement: s\n  {}\n", lines.replace('\n', "\n  "))
}

fn matching(lines: &str) -> String {
    policy(&format!("match:\n  {}", lines.replace('\n', "\n  ")))
}

#[test]
fn a_pattern_that_could_never_match_what_was_meant_is_an_error() {
    for (matcher, message) in [
        ("run:\n  - rm -rf\n    - git push", "joins a later `- ` line"),
        ("paths: |\n  - .env\n  - .npmrc", "joins a later `- ` line"),
        ("hosts: >\n  a.example\n  b.example", "joins these lines"),
        (r#"paths: ".env\n.npmrc""#, "a line break does not separate"),
        ("paths: '*.pem,*.key'", "`,` does not separate"),
        ("tools: Write, Edit", "`,` does not separate"),
        ("tools: Write|Edit", "`|` does not separate"),
        ("all: {hosts: a.example b.example}", "a space does not separate"),
        ("run: “git push”", "curly quotes"),
        ("paths: “**/.env”", "curly quotes"),
        ("run: git push\u{200B} --force", "U+200B"),
        ("paths: .e\u{AD}nv", "U+00AD"),
        ("run: • git push", "a bullet"),
        ("run: $ git push", "a shell's prompt"),
        ("paths: '.env '", "ends with a space"),
        (r"paths: infra\prod\**", "does not separate folders"),
        (r"paths: ~\.ssh\**", "does not separate folders"),
        ("tools: Bash(git push:*)", "has no brackets"),
    ] {
        let shown = errors(&matching(matcher));
        assert!(shown.contains("error[slip]") && shown.contains(message), "{matcher}: {shown}");
    }
    for (rest, message) in [
        ("when:\n  git.branch: main, master", "`,` does not separate"),
        ("when: {git.pushTarget: refs/heads/main}", "short name"),
        ("when: {kube.context: “prod”}", "curly quotes"),
        ("unless: {via: git|make}", "`|` does not separate"),
    ] {
        assert!(errors(&policy(&format!("match: {{run: git}}\n{rest}"))).contains(message), "{rest}");
    }
}

#[test]
fn what_may_be_meant_is_a_warning_and_what_is_plainly_meant_is_none() {
    for (matcher, warning) in [
        (r"commands: /git\s+push/i", Some("slashes around")),
        (r"commands: 'git\\s+push'", Some("matches a backslash")),
        ("content: |\n  DROP TABLE\n  TRUNCATE", Some("joins these lines")),
        ("run: git push -f, git reset", Some("does not separate")),
        ("run:\n  rm -rf\n  git push", Some("joins these lines")),
        ("paths:\n  .env\n  .npmrc", Some("joins these lines")),
        ("commands: |\n  rm -rf\n  git push", Some("joins these lines")),
        ("run: |\n  rm -rf\n  git push", Some("a line break does not separate")),
        ("run: terraform destroy, terraform apply", Some("`,` does not separate")),
        ("paths: .env, id_rsa", Some("`,` does not separate")),
        ("run: git commit -m ‘wip’", Some("curly quotes")),
        (r"commands: “git\s+push”", Some("curly quotes")),
        ("commands: push —force", Some("typographic dash")),
        ("commands: git\u{A0}push", Some("U+00A0")),
        ("paths:\n  -.env", Some("starts with `-`")),
        ("paths: clients/Acme, Inc/**", Some("does not separate")),
        ("paths: >-\n  Library/Application\n  Support/**", Some("joins these lines")),
        ("tools: [Bash, 'Bash(rm:*)']", Some("has no brackets")),
        ("hosts: [a.example, “b.example”]", Some("curly quotes")),
        (r"paths: ['secrets\keys\**']", Some("does not separate folders")),
        ("run:\n  kubectl delete namespace\n  --all", None),
        ("run: >-\n  kubectl apply -f\n  - --force", None),
        ("run: ['awk -F , x', 'sort --field-separator=, -k2', 'cut -d, -f1']", None),
        ("run: git push\n  --force", None),
        ("run: >\n  git push\n  origin", None),
        ("run: |\n  git (push|\n  pull)\n  --force", None),
        ("run: 'git push\n  origin'", None),
        ("run: git commit -m 'a, “b”'", None),
        ("paths: ['{a,b}/*', 'My Notes – old/**', 'RCS/*,v', '[-]x', '\\-x', 'a\\\\b', 'a.b\\, c', '(a|b)']", None),
        ("paths: \"a\\\\\u{A0}b\"", None),
        ("tools: ['(Write|Edit)', '{Read,Grep}']", None),
        ("commands: ['/usr/bin/', 'a, b|c', \"a[^\\n\u{A0}]\", \"\\u200B|\\u2060\", '“|”']", None),
        ("args: {title: 'a, b | c'}", None),
    ] {
        let compiled = compile_text("policy.yaml", &matching(matcher)).unwrap_or_else(|errors| panic!("{errors}"));
        let shown = compiled.warnings.to_string();
        assert!(warning.map_or(shown.is_empty(), |warning| shown.contains(warning)), "{matcher}: {shown}");
    }
}

#[test]
fn a_file_that_is_not_quite_a_policy_is_told_why() {
    let clean = matching("run: git");
    for (text, hint) in [
        (format!("```yaml\n{clean}```\n"), "Markdown's"),
        (format!("<<<<<<< HEAD\n{clean}=======\n>>>>>>> main\n"), "merge conflict"),
        (format!("version: 1\n\u{FEFF}{clean}"), "byte order mark"),
        (clean.replace("  ", "\u{A0} "), "no-break spaces"),
        (clean.replace("id: ", "id:\u{A0}"), "no-break spaces"),
        (String::from_iter(clean.chars().flat_map(|c| [c, '\0'])), "save the file as UTF-8"),
        ("{\n  // Ours.\n  \"commitments\": []\n}".into(), "a comment starts with `#`"),
        (clean.replace("commitments:\n", ""), "put `commitments:` on a line above"),
        (format!("commitments: {}", "[".repeat(5000)), "nest more than 100 deep"),
    ] {
        assert!(errors(&text).contains(hint), "{text}: {}", errors(&text));
    }
    let manifest = errors("apiVersion: gatec.dev/v1alpha1\nkind: CommitmentSet\nspec: {commitments: []}");
    assert!(manifest.contains("a Kubernetes manifest") && manifest.matches("error[").count() == 1, "{manifest}");
}

#[test]
fn a_keyword_is_read_however_it_is_typed() {
    let clean = bytes(&policy("semantic: true\nseverity: warn"));
    for typed in ["semantic: Yes\nseverity: 'WARN '", "semantic: on\nseverity: warn\u{A0}"] {
        assert!(bytes(&policy(typed)) == clean, "{typed}");
    }
}

#[test]
fn an_alias_bomb_is_refused_at_the_alias_that_passes_the_limit() {
    let level = |n: usize| format!("x-{}: &a{0} [{}]\n", n + 1, format!("*a{n}, ").repeat(9));
    let bomb = |levels| format!("x-0: &a0 [a, a, a]\n{}commitments: []", String::from_iter((0..levels).map(level)));
    let shown = errors(&bomb(20));
    assert!(shown.contains("more than 4000000 values") && shown.contains("policy.yaml:8:11"), "{shown}");
    assert!(crate::rules(&bomb(4)).is_empty());
}
