//! What command patterns match, once compiled and put to the gate as examples.

use serde_json::json;

#[test]
fn each_construct_matches_what_the_reference_says() {
    let cases: &[(&str, &[&str], &[&str])] = &[
        (
            "git push (--force|-f)",
            &["sudo git -C app push -uf origin"],
            &["git push --force-with-lease", "git push -- -f"],
        ),
        ("/usr/bin/git stash drop", &["git stash drop -q stash@{1}"], &["git stash push drop", "git stash"]),
        ("git push ... main", &["git push main", "git push a b main c"], &["git push origin main2"]),
        ("rm -rf", &["rm -fr a", "rm a -R --force", "rm --rec -f a"], &["rm -r a", "rm -f a"]),
        ("kubectl -n prod", &["kubectl get po -nprod", "kubectl --namespace=prod get"], &["kubectl -n dev get prod"]),
        ("git -c core.hooksPath=* commit", &["git -c core.hooksPath=x commit"], &["git -c a=b commit", "git commit"]),
        ("terraform (destroy|apply -destroy)", &["terraform apply --destroy"], &["terraform plan -destroy"]),
        ("npm publish !--dry-run", &["npm publish"], &["npm --dry-run publish"]),
        ("git push origin !(main|-n)", &["git push origin fix"], &["git push origin fix main", "git push origin -n"]),
        ("git stash !*", &["git stash", "git stash -u"], &["git stash pop"]),
        ("git checkout -- .", &["git checkout -q -- ."], &["git checkout -- a", "git checkout main"]),
        ("find -name '*'", &["find . -name '*'"], &["find . -name a"]),
        ("tar xzf a.tgz", &["tar -z -x --file a.tgz", "tar zxf a.tgz"], &["tar czf a.tgz b", "tar xzf b.tgz"]),
        ("cargo publish", &["cargo +nightly publish"], &["cargo +nightly test publish"]),
        (
            "tool deploy --env prod",
            &["tool --env prod deploy", "tool -v deploy --env=prod"],
            &["tool deploy --env dev"],
        ),
        ("tool -rf", &["tool -r -f", "tool -fr"], &["tool -r"]),
        ("tool -force", &["tool a -force"], &["tool -f"]),
        ("clang -arch_only", &["clang a.c -arch_only"], &["clang -arch arm64 a.c"]),
        ("clang -arch_no a.c", &["clang -arch_no a.c"], &["clang -arch_no b.c", "clang a.c"]),
        ("gcc -B/tmp*", &["gcc -B/tmp/x a.c"], &["gcc -B/usr a.c"]),
        ("tar xe", &["tar xe", "tar -xe", "tar -cf a.tar xe"], &["tar x"]),
        ("git switch --discard", &["git switch --discard a"], &["git switch a"]),
        ("sudo rm -rf", &["sudo -u root rm -f a -r"], &["sudo rm -r a", "rm -rf a"]),
        (
            "python x.py flush --env prod",
            &["python x.py --env=prod flush", "python x.py --env prod flush"],
            &["python x.py flush"],
        ),
        ("python -c", &["python -c pass"], &["python x.py -c settings"]),
        ("* --insecure", &["curl -k https://a.example", "tool --insecure"], &["echo --insecure"]),
        ("(echo|cd) x*", &["echo xyz", "cd x"], &["printf xyz"]),
    ];
    let commitment = |(at, (pattern, block, allow)): (usize, &(&str, &[&str], &[&str]))| json!({"id": at, "statement": "s", "match": {"run": pattern}, "examples": {"block": block, "allow": allow}});
    let policy = json!({"commitments": Vec::from_iter(cases.iter().enumerate().map(commitment))});
    assert_eq!(crate::rules(&format!("{policy:#}")).len(), cases.len());
}

#[test]
fn a_regex_fires_on_the_text_of_a_call_that_is_all_unknown_code() {
    let examples = json!({"block": ["wipe (", "$RUNNER wipe", "wipe$SUFFIX"], "ask": ["list (", "$RUNNER list"]});
    let policy =
        json!({"commitments": [{"id": "a", "statement": "s", "match": {"commands": "wipe"}, "examples": examples}]});
    assert_eq!(crate::rules(&policy.to_string()).len(), 1);
}
