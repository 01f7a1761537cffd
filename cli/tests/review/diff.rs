use serde_json::{Value, json};

use crate::user::{POLICY, User};

impl User {
    fn changes(&self, sides: &str) -> Vec<Value> {
        self.expect(0, &format!("diff {sides} --format json")).lines()[0]["changes"].as_array().unwrap().clone()
    }

    /// Each change between two texts, as `DIRECTION COMMITMENT`, then its `key`.
    fn between(&self, old: &str, new: &str, key: &str) -> Vec<String> {
        self.write("app/old.yaml", old);
        self.write("app/new.yaml", new);
        let words =
            |change: &Value| ["direction", "commitment", key].map(|key| change[key].as_str().unwrap_or("-")).join(" ");
        self.changes("old.yaml new.yaml").iter().map(words).collect()
    }
}

#[test]
fn every_witness_reproduces_under_check_from_files_and_from_bundles() {
    let user = User::new();
    user.write("app/old.yaml", "include: [gatec:git, gatec:secrets, gatec:kubernetes, gatec:filesystem]");
    user.write("app/new.yaml", "include: [gatec:databases]");
    user.expect(0, "compile old.yaml -o old.bundle");
    assert_eq!(
        user.expect(0, "diff old.yaml old.bundle --format json --fail-on any").lines(),
        [json!({"changes": []})]
    );

    let changes = user.changes("old.bundle new.yaml");
    assert!(changes.len() > 15 && changes == user.changes("old.yaml new.yaml"));
    let calls = String::from_iter(changes.iter().map(|change| format!("{}\n", change["witness"])));
    for (file, key) in [("old.yaml", "before"), ("new.yaml", "after")] {
        let verdicts = user.feed(&["check", "--commitments", file, "--batch"], &calls).lines();
        assert_eq!(verdicts.len(), changes.len());
        changes
            .iter()
            .zip(verdicts)
            .for_each(|(change, verdict)| assert_eq!(change[key], verdict["decision"], "{change}"));
    }
}

#[test]
fn only_a_weaker_or_unproven_change_fails() {
    let user = User::new();
    user.write("app/old.yaml", POLICY);
    user.write("app/new.yaml", &POLICY.replace("(--force|-f)", "-f !--dry-run"));
    let said = user.expect(1, "diff old.yaml new.yaml --fail-on weaker").out;
    assert!(
        said.contains("no-force-push  new.yaml:4\n") && said.contains("--dry-run`: was blocked, now allowed"),
        "{said}"
    );
    user.expect(0, "diff old.yaml new.yaml");
    user.expect(0, "diff new.yaml old.yaml --fail-on weaker");
    user.expect(1, "diff /dev/null old.yaml --fail-on any");
    for (file, text) in [("old.yaml", "Be kind."), ("new.yaml", "Be nice.")] {
        user.write(&format!("app/{file}"), &format!("commitments: [{{id: a, semantic: true, statement: {text}}}]"));
    }
    user.expect(1, "diff old.yaml new.yaml --fail-on weaker");
    user.write("app/new.yaml", "");
    user.expect(4, "diff old.yaml new.yaml");
    user.expect(4, "diff missing.yaml old.yaml");
}

#[test]
fn a_revision_is_read_with_the_includes_that_it_had() {
    let user = User::new();
    let path = std::env::var_os("PATH").unwrap();
    let with_git = std::env::split_paths(&path).find(|folder| folder.join("git").is_file()).unwrap();
    std::os::unix::fs::symlink(with_git, user.home.join("bin")).unwrap();
    user.write("app/policy/main.yaml", "include: [rules/git.yaml]");
    user.write("app/policy/rules/git.yaml", POLICY);
    for args in ["init -q", "add policy", "-c user.name=a -c user.email=a@example.com commit -qm a"] {
        assert!(user.command("git", &Vec::from_iter(args.split(' '))).status().unwrap().success());
    }
    user.write("app/policy/rules/git.yaml", &POLICY.replace("severity: ask", "severity: warn"));
    let changes = user.changes("HEAD:policy/main.yaml policy/main.yaml");
    assert_eq!((changes.len(), &changes[0]["witness"]), (1, &json!({"tool": "Bash", "command": "deploy"})));
    assert_eq!(changes[0]["location"]["file"], "policy/rules/git.yaml");
    assert!(user.expect(4, "diff HEAD:other.yaml policy/main.yaml").err.contains("Git has no file HEAD:other.yaml"));
}

#[test]
fn what_a_policy_says_stays_text() {
    let user = User::new();
    let rule = json!({"id": "a", "statement": "@team <b>x</b>\n# ``[y](z)", "match": {"run": "say '`@all\u{1b}[2J'"}});
    user.write("app/old.json", &json!({"commitments": [rule]}).to_string());
    let page = user.expect(0, "diff old.json /dev/null --format markdown").out;
    let item = "- `a`, which says ```@team <b>x</b>\\n# ``[y](z)```\n  - ``say '`@all\\u{1b}[2J'``: was blocked, now allowed\n";
    assert!(page.ends_with(item), "{page}");
    for format in ["text", "json", "sarif"] {
        assert!(!user.expect(0, &format!("diff old.json /dev/null --format {format}")).out.contains('\u{1b}'));
    }
}

#[test]
fn manifests_are_compared_by_what_each_pod_gets() {
    let user = User::new();
    let set = |name: &str, keys: &str| {
        let rule = "{id: push, statement: No., match: {run: git push}}";
        format!(
            "---\napiVersion: gatec.dev/v1alpha1\nkind: ClusterCommitmentSet\nmetadata: {{name: {name}}}\nspec: {{commitments: [{rule}], {keys}}}\n"
        )
    };
    let teams =
        |teams: &str| format!("podSelector: {{matchExpressions: [{{key: team, operator: In, values: [{teams}]}}]}}");
    let (all, other) = (set("a", ""), "---\n{apiVersion: v1, kind: ConfigMap, metadata: {name: c}}\n");
    let observes = user.between(&all, &set("a", "mode: observe"), "reason");
    assert_eq!(observes, ["weaker push `ClusterCommitmentSet a` now only observes"]);
    assert_eq!(user.between(&all, other, "reason"), ["weaker push `ClusterCommitmentSet a` was removed"]);
    let schema = "{properties: {a: ".repeat(40) + &"}}".repeat(40);
    let deep =
        format!("---\n{{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, spec: {schema}}}\n");
    assert_eq!(user.between(&all, &(deep + &all), "reason"), [""; 0]);
    let narrower = user.between(&set("a", &teams("x, y")), &set("a", &teams("x")), "audience");
    assert_eq!(narrower, ["weaker push a pod with `team=y` in a namespace"]);
    assert_eq!(user.between(&set("a", &teams("x")), &all, "after"), ["stricter push block"]);
    assert_eq!(
        user.between(&set("a", &teams("x, y")), &(set("b", &teams("y")) + &set("c", &teams("x"))), "reason"),
        [""; 0]
    );
    assert_eq!(user.between(&all, &set("a", "rollout: [10]"), "after"), ["unproven ClusterCommitmentSet a -"]);
    let unknown = "---\n{apiVersion: gatec.dev/v1alpha1, kind: Waiver, metadata: {name: w}, spec: {until: never}}";
    assert_eq!(user.between(&all, &(all.clone() + unknown), "after"), ["unproven Waiver w -"]);
}

#[test]
fn steps_and_suspend_change_no_verdict_but_can_leave_a_gap() {
    let user = User::new();
    let set = |name: &str, programs: &[&str], keys: &str| {
        let rules =
            programs.iter().map(|program| format!("{{id: {program}, statement: No., match: {{run: {program}}}}}"));
        let rules = Vec::from_iter(rules).join(", ");
        format!(
            "---\napiVersion: gatec.dev/v1alpha1\nkind: ClusterCommitmentSet\nmetadata: {{name: {name}}}\nspec: {{commitments: [{rules}], {keys}}}\n"
        )
    };
    let (plain, steps) = (set("a", &["rm"], ""), "rollout: {steps: [{percent: 10, for: 1h}]}");
    for keys in [steps, "suspend: true", "suspend: false", "rollout: {minPods: 3}"] {
        assert_eq!(user.between(&plain, &set("a", &["rm"], keys), "reason"), [""; 0]);
    }
    assert_eq!(user.between(&plain, &set("a", &["rm", "dd"], steps), "after"), ["stricter dd block"]);
    let held = user.between(&plain, &set("a", &["rm", "dd"], "suspend: true"), "after");
    assert_eq!(held, ["unproven ClusterCommitmentSet a -", "stricter dd block"]);

    let both = plain + &set("b", &["dd"], "");
    assert_eq!(user.between(&both, &set("a", &["rm", "dd"], ""), "reason"), [""; 0]);
    assert_eq!(
        user.between(&both, &set("a", &["rm", "dd"], steps), "reason"),
        ["weaker dd `ClusterCommitmentSet b` was removed; this holds until `ClusterCommitmentSet a` has rolled out"]
    );
}

#[test]
fn an_emitted_bundle_is_followed() {
    let user = User::new();
    user.write("app/old.yaml", POLICY);
    user.expect(0, "compile old.yaml -o sets.yaml --emit k8s");
    assert_eq!(user.changes("old.yaml sets.yaml"), [Value::Null; 0]);
    assert_eq!(user.changes("sets.yaml /dev/null").len(), 4);
}

#[test]
fn an_exception_that_is_new_longer_or_wider_is_weaker() {
    let user = User::new();
    let printed = |options: &str| user.expect(0, &format!("exception {options} --reason r")).out;
    let usual = printed("push --for 2h --pod-label team=a");
    let name = |text: &str| text.lines().find(|line| line.starts_with("  name:")).unwrap().to_owned();
    let edited = |options: &str| {
        let text = printed(options);
        text.replace(&name(&text), &name(&usual))
    };
    let expires = |text: &str| text.lines().find(|line| line.starts_with("  expires:")).unwrap().to_owned();
    let as_long = |text: String| text.replace(&expires(&text), &expires(&usual));
    let none = "{apiVersion: v1, kind: ConfigMap, metadata: {name: c}}";
    for (strict, lax, id, weaker, stricter) in [
        (none.into(), usual.clone(), "push", "now excuses it until", "no longer excuses it"),
        (usual.clone(), edited("push --for 3d --pod-label team=a"), "push", "now lasts until", "now ends at"),
        (usual.clone(), as_long(edited("push --for 2h")), "push", "more pods", "fewer pods"),
        (as_long(edited("push --for 2h --pod-label team=a --set cluster/a")), usual.clone(), "push", "more", "fewer"),
        (usual.clone(), as_long(edited("push pull --for 2h --pod-label team=a")), "pull", "now excuses", "no longer"),
    ] {
        for (old, new, direction, words) in [(&strict, &lax, "weaker", weaker), (&lax, &strict, "stricter", stricter)] {
            let [change] = &user.between(old, new, "reason")[..] else { panic!("one change from\n{old}\nto\n{new}") };
            assert!(change.starts_with(&format!("{direction} {id} ")) && change.contains(words), "{change}");
        }
    }
    let reworded = usual.replace(&name(&usual), "  name: other").replace(r#"reason: "r""#, "reason: other");
    assert_eq!(user.between(&usual, &reworded, "reason"), [""; 0]);
    let misspelt = usual.replace("podSelector", "podSelecter");
    assert!(user.between(&usual, &misspelt, "after").iter().any(|change| change.starts_with("unproven")));
    for options in ["push --for 0s", "push --for soon", "push --for 2", "push --for 1h --set base", "--for 1h"] {
        user.expect(2, &format!("exception {options} --reason r"));
    }
}
