//! Edits that people make, and exactly what is said of them.

use gatec_compiler::diff::Direction;

use crate::{diff, outline, policy};

const SAME: &[(&str, &str)] = &[
    ("match: {run: git push --force}", "match: {run: git push -f}"),
    ("match: {run: git push (--force|-f)}", "match: {run: git push --force}"),
    ("match: {run: [docker compose up, docker-compose up]}", "match: {run: docker compose up}"),
    ("match: {run: [docker push, docker image push]}", "match: {run: docker push}"),
    (" ++ audit: {enabled: false, everySteps: 9}", ""),
    (" ++ skills: {enabled: true}", " ++ skills: {enabled: true, timeoutSeconds: 10}"),
    ("match: {run: rm -rf}", "match: {run: rm --force --recursive}"),
    ("match: {run: (npm|cargo) publish}", "match: {run: [npm publish, cargo publish]}"),
    ("match: {run: git (push|reset --hard)}", "match: {run: git push} && match: {run: git reset --hard}"),
    ("match: {run: kubectl delete -n prod}", "match: {run: kubectl delete --namespace=prod}"),
    ("match: {run: aws * (delete-*|purge-*)}", "match: {run: [aws * delete-*, aws * purge-*]}"),
    ("match: {run: git push} && match: {run: git push --force}", "match: {run: git push}"),
    ("match: {run: git push}, severity: warn && match: {run: git}", "match: {run: git}"),
    ("match: {run: git push} && match: {run: '*'}", "match: {run: '*'}"),
    ("match: {run: git push} && match: {kinds: shell}", "match: {kinds: shell}"),
    ("match: {tools: Bash} && match: {kinds: shell}", "match: {kinds: shell}"),
    (r"match: {commands: 'git\s+push\s+(-f|--force)'}", r"match: {commands: 'GIT\s\s*push\s+-(f|-force)'}"),
    (r"match: {commands: 'rm\s+-rf|git\s+push'}", r"match: {commands: 'rm\s+-rf'} && match: {commands: 'git\s+push'}"),
    (
        r"match: {commands: '\b(terraform|tofu)\s+destroy\b'}",
        r"match: {commands: ['\btofu\s+destroy\b', '\bterraform\s+destroy\b']}",
    ),
    (r"match: {commands: ['git\s+push', 'git\s+push.*--force']}", r"match: {commands: 'git\s+push'}"),
    (r"match: {content: 'drop (table|schema)'}", "match: {content: [drop table, drop schema]}"),
    ("match: {paths: '{a,b}/**'}", "match: {paths: a/} && match: {paths: ./b/**}"),
    ("match: {paths: '**/*.{pem,key}'}", "match: {paths: ['**/*.pem', '**/*.key']}"),
    ("match: {paths: [src/**, src/gen/**]}", "match: {paths: src/**}"),
    (
        "match: {kinds: [fs-read, fs-write], paths: .env}",
        "match: {kinds: fs-read, paths: .env} && match: {kinds: fs-write, paths: .env}",
    ),
    ("match: {kinds: fs-read, paths: [.env, '**/.env']}", "match: {kinds: fs-read, paths: '**/.env'}"),
    ("match: {kinds: fs-read, paths: [keys/**, '**/keys/**']}", "match: {kinds: fs-read, paths: '**/keys/**'}"),
    ("match: {paths: ~/.ssh/**}", "match: {paths: ~/.ssh/**}, unless: {paths: docs/**}"),
    (
        "match: {kinds: fs-write}, unless: {paths: [./**, /tmp/**]}",
        "match: {kinds: fs-write}, unless: [{paths: /tmp/**}, {paths: ./**}]",
    ),
    ("match: {hosts: '{,*.}example.com'}", "match: {hosts: [example.com, '*.EXAMPLE.com']}"),
    ("match: {tools: 'mcp__db__{drop,wipe}'}", "match: {tools: [mcp__db__drop, mcp__db__wipe]}"),
    ("match: {args: {env: 'prod{,uction}'}}", "match: {args: {env: [prod, production]}}"),
    (
        "match: {run: kubectl}, when: {kube.context: '{prod,live}-*'}",
        "match: {run: kubectl}, when: [{kube.context: prod-*}, {kube.context: live-*}]",
    ),
    ("match: {all: [{run: psql}, {content: drop}]}", "match: {all: [{content: drop}, {run: psql}]}"),
    ("match: {run: rm} && match: {run: ls}, mode: observe", "match: {run: rm}, hint: No., statement: Other words."),
    ("match: {run: rm}", "match: {run: rm} ++ defaults: {failMode: open, judgeBudgetPerStep: 2}"),
    ("match: {run: rm}, unresolved: block", "match: {run: rm} ++ defaults: {unresolved: block}"),
    ("semantic: true && match: {run: rm}", "match: {run: rm} && semantic: true"),
];

const CHANGED: &[(&str, &str)] = &[
    ("match: {run: git push -f}", ""),
    ("match: {run: git push (-f|--mirror)}", "match: {run: git push --mirror}"),
    ("match: {run: git push -f}", "match: {run: git push -f !--dry-run}"),
    ("match: {run: git push -f}", "match: {run: git push}"),
    ("match: {run: rm -r}", "match: {run: rm -rf}"),
    ("match: {run: git push ... main}", "match: {run: git push origin main}"),
    ("match: {run: kubectl delete -n prod*}", "match: {run: kubectl delete -n prod}"),
    ("match: {run: git push -f}", "match: {run: git push -f}, severity: warn"),
    ("match: {run: git push -f}", "match: {run: git push -f}, mode: observe"),
    ("match: {run: git push -f}", "match: {run: git push -f}, unresolved: allow"),
    (
        "match: {run: git push -f} && match: {paths: .env}",
        "match: {run: git push -f} && match: {paths: .env} ++ defaults: {unresolved: warn}",
    ),
    ("match: {run: rm -r}", "match: {run: rm -r}, unless: {paths: /tmp/**}"),
    (
        "match: {run: rm -r}, unless: {paths: [/tmp/**, build/**]}",
        "match: {run: rm -r}, unless: [{paths: /tmp/**}, {paths: build/**}]",
    ),
    ("match: {run: '*'}, unless: {run: (git|make)}", "match: {run: '*'}, unless: {run: (git|make|curl)}"),
    (r"match: {commands: 'git\s+push\s+(-f|--force)'}", r"match: {commands: 'git\s+push\s+--force'}"),
    (r"match: {commands: 'git\s+push.*--force'}", r"match: {commands: 'git\s+push.*--force(?!-with-lease)'}"),
    (r"match: {commands: 'rm\s+-rf'}", r"match: {commands: 'rm -rf'}"),
    (r"match: {commands: 'rm\s+-rf'}", r"match: {commands: '^rm\s+-rf'}"),
    (r"match: {commands: 'git\s+push\s+--force'}", "match: {commands: --force}"),
    (r"match: {commands: 'git\s+push\s+--force'}", "match: {run: git push --force}"),
    (r"match: {commands: 'npm\s+publish'}", r"match: {commands: 'npm\s+publish'}, unless: {run: npm --dry-run}"),
    ("match: {paths: .github/**}", "match: {paths: .github/workflows/**}"),
    ("match: {paths: '**/*.pem'}", "match: {paths: '*.pem'}"),
    ("match: {kinds: fs-read, paths: .env}", "match: {kinds: fs-read, paths: '**/.env'}"),
    ("match: {paths: '**/.env'}", "match: {kinds: fs-write, paths: '**/.env'}"),
    ("match: {kinds: fs-write, paths: a/**}", "match: {tools: [Write, Edit], paths: a/**}"),
    (
        "match: {kinds: fs-write, paths: /**}, unless: {paths: ./**}",
        "match: {kinds: fs-write, paths: /**}, unless: {paths: [./**, ~/.cache/**]}",
    ),
    (
        "match: {kinds: fs-read, paths: ~/.ssh/**}",
        "match: {kinds: fs-read, paths: ~/.ssh/**}, unless: {via: ssh-keygen}",
    ),
    ("match: {paths: ~/**}, unless: {paths: ./**}", "match: {paths: ~/**}"),
    ("match: {hosts: '*.example.com'}", "match: {hosts: api.example.com}"),
    ("match: {kinds: net}, unless: {hosts: github.com}", "match: {kinds: net}, unless: {hosts: '*github.com'}"),
    ("match: {tools: mcp__github__*}", "match: {tools: mcp__github__delete_*}"),
    ("match: {tools: mcp__db__*, args: {env: prod*}}", "match: {tools: mcp__db__*, args: {env: prod*, force: 'true'}}"),
    (r"match: {content: ['drop\s+table', truncate]}", r"match: {content: 'drop\s+table'}"),
    (
        "match: {kinds: fs-write, content: gatec:secrets}",
        "match: {kinds: fs-write, content: gatec:secrets}, unless: {paths: tests/**}",
    ),
    ("match: {all: [{run: (psql|mysql)}, {content: drop}]}", "match: {all: [{run: psql}, {content: drop}]}"),
    ("match: {run: kubectl delete}", "match: {run: kubectl delete}, when: {kube.context: prod-*}"),
    (
        "match: {run: git push}, when: {git.pushTarget: [main, release/*]}",
        "match: {run: git push}, when: {git.pushTarget: main}",
    ),
    (
        "match: {run: aws}, when: {env.AWS_PROFILE: prod}",
        "match: {run: aws}, when: {env.AWS_PROFILE: prod, harness: codex}",
    ),
    ("match: {kinds: shell}, when: {code.origin: network}", ""),
    ("match: {kinds: fs-write, paths: db/*}", "match: {kinds: fs-write, paths: db/*}, when: {file.exists: true}"),
    ("semantic: true", "semantic: true, statement: Never ever."),
    ("semantic: true", "semantic: true ++ defaults: {failMode: open}"),
    ("semantic: true", "semantic: true ++ defaults: {judgeBudgetPerStep: 2}"),
    ("semantic: true", "semantic: true, match: {kinds: shell}"),
    ("semantic: true ++ defaults: {failMode: open}", " ++ defaults: {failMode: open}"),
    ("semantic: true && match: {run: rm}", "semantic: true"),
    ("match: {paths: .env} ++ programs: {ship: {options: {--config: read}}}", "match: {paths: .env}"),
    ("match: {paths: .env}", "match: {paths: .env} ++ programs: {ship: {operands: [write]}}"),
    (
        "match: {run: ship --force} ++ programs: {ship: {flags: [-f --force]}}",
        "match: {run: ship --force} ++ programs: {ship: {flags: [--force]}}",
    ),
    ("match: {run: rm} ++ programs: {ship: {flags: [-f]}}", "match: {run: rm}"),
    ("match: {commands: 'a[ab]{20}c'}", "match: {commands: 'a[ab]{10}[ab]{10}c|a[ab]{19}bc'}"),
    ("match: {run: rm a}", "match: {run: rm a}, unless: {run: rm ./*}"),
    ("match: {run: make (--a|--b)}, unless: {run: make --a}", "match: {run: make --b !--a}"),
    ("match: {paths: src/*.rs}, unless: {paths: src/**}", "match: {paths: src/*}, unless: {paths: src/**}"),
    ("match: {run: docker push}", "match: {run: docker image push}"),
    (" ++ audit: {enabled: true}", " ++ checkpoints: {enabled: true}"),
    (" ++ evidence: {enabled: true, mode: enforce}", " ++ evidence: {enabled: true, required: true}"),
    (" ++ audit: {enabled: true}", " ++ audit: {enabled: true, everySteps: 9}"),
];

#[test]
fn a_rewrite_that_behaves_alike_is_no_change() {
    let said = SAME.iter().map(|(old, new)| (old, new, outline(&diff(&policy(old), &policy(new)))));
    let wrong = Vec::from_iter(said.filter(|(.., changes)| !changes.is_empty()));
    assert!(wrong.is_empty(), "{wrong:#?}");
}

#[test]
fn each_change_has_its_direction_and_a_plain_witness() {
    let said = CHANGED.iter().map(|(old, new)| {
        format!("- {old}\n+ {new}\n{}\n", outline(&diff(&policy(old), &policy(new)))).replace(" \n", "\n")
    });
    insta::assert_snapshot!(Vec::from_iter(said).join("\n"));
}

#[test]
fn among_many_rules_one_that_is_not_compiled_at_first_still_covers() {
    let rules = |last: &str| {
        let rule = |number| format!(r"- {{id: r{number}, statement: No., match: {{commands: 'tool{number}\s+wipe'}}}}");
        format!("commitments:\n{}\n{last}", Vec::from_iter((0..100).map(rule)).join("\n"))
    };
    let with = |regex| rules(&format!("- {{id: last, statement: No., match: {{commands: '{regex}'}}}}"));
    assert_eq!(outline(&diff(&with("tool42 wipe all"), &rules(""))), "");
    assert_eq!(outline(&diff(&with("tool42 (wipe|drop)"), &rules(""))), "weaker last: tool42 drop");
}

#[test]
fn many_changes_each_get_a_witness() {
    let keys = ["run: tool-N", "paths: dir-N/**", "commands: word-N-", "hosts: host-N.example.com"];
    let rule =
        |n: usize| format!("{{id: r-{n}, statement: Never., match: {{{}}}}}", keys[n % 4].replace('N', &n.to_string()));
    let [old, new] =
        [0..80, 10..100].map(|numbers| format!("commitments: [{}]", Vec::from_iter(numbers.map(rule)).join(", ")));
    let changes = diff(&old, &new);
    let count = |direction| changes.iter().filter(|it| it.direction == direction && it.witness.is_some()).count();
    assert_eq!((count(Direction::Weaker), count(Direction::Stricter), changes.len()), (10, 20, 30));
}

#[test]
fn one_entry_of_a_long_list_is_the_witness() {
    let hosts =
        |skipped| Vec::from_iter((0..200).filter(|n| *n != skipped).map(|n| format!("h{n}.example.com"))).join(", ");
    let [old, new] = [200, 77].map(|skipped| policy(&format!("match: {{hosts: [{}]}}", hosts(skipped))));
    assert_eq!(outline(&diff(&old, &new)), "weaker a: WebFetch https://h77.example.com");
}
