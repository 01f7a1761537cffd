//! What the table of programs gives to rules, beyond paths and hosts: facts, input, and equal spellings.

use gatec_compiler::compile_text;
use gatec_gate::action::Action;
use gatec_gate::bundle::Bundle;
use gatec_gate::host::Empty;
use gatec_gate::rule::{Mode, Verdict};
use gatec_gate::verdict::Facts;
use gatec_gate::{Arena, Context, Layer, decide};
use serde_json::{Value, json};

/// A call that is unresolved gets `ask`, so it is neither blocked nor allowed.
fn check_policy(policy: &str, block: &[&str], allow: &[&str]) {
    check_verdicts(policy, &[(block, Verdict::Block), (allow, Verdict::Allow)]);
}

fn check_verdicts(policy: &str, cases: &[(&[&str], Verdict)]) {
    let compiled = compile_text("policy.yaml", policy).unwrap_or_else(|diagnostics| panic!("{diagnostics}"));
    let stack = [Layer { bundle: Bundle::from_bytes(compiled.bytes).unwrap(), mode: Mode::Enforce }];
    let known = [("kube.context", "dev"), ("kube.namespace", "dev"), ("git.branch", "dev")];
    let facts: Facts = known.into_iter().map(|(name, value)| (name.into(), value.into())).collect();
    let (workspace, home) = ("/workspace/app", "/home/dev");
    let context = Context { workspace, home, harness: None, facts: &facts, host: &Empty, typed_input_escapes: false };
    for &(commands, expected) in cases {
        for command in commands {
            let (arena, action) = (Arena::default(), Action::shell("bash", *command, workspace));
            assert_eq!(decide(&arena, &stack, &action, &context).unwrap().verdict(), expected, "{command}\n{policy}");
        }
    }
}

fn check(mut commitment: Value, block: &[&str], allow: &[&str]) {
    commitment["id"] = "rule".into();
    commitment["statement"] = "A rule.".into();
    check_policy(&json!({"commitments": [commitment]}).to_string(), block, allow);
}

#[test]
fn options_and_earlier_commands_supply_facts() {
    let cases = [
        ("kube.context", "kubectl --context NAME get pods"),
        ("kube.context", "oc get pods --context=NAME"),
        ("kube.context", "helm upgrade app ./chart --kube-context NAME"),
        ("kube.context", "flux --context NAME get all"),
        ("kube.context", "kubectl config use-context NAME && helm list"),
        ("kube.context", "kubectx NAME && kubectl get pods"),
        ("kube.context", "kubie exec NAME web kubectl get pods"),
        ("kube.context", "kubectl ctx NAME && kubectl get pods"),
        ("kube.context", "kubectl config set current-context NAME && kubectl get pods"),
        ("kube.context", "az aks get-credentials -g shop -n NAME && kubectl get pods"),
        ("kube.context", "az aks get-credentials --context NAME -n prod && kubectl get pods"),
        ("kube.context", "aws eks update-kubeconfig --name shop --alias NAME && kubectl get pods"),
        ("kube.context", "minikube start -p NAME && kubectl get pods"),
        ("kube.namespace", "kubectl logs -f web -nNAME"),
        ("kube.namespace", "helm uninstall app --namespace NAME"),
        ("kube.namespace", "kubectl config set-context --current --namespace=NAME && kubectl get pods"),
        ("kube.namespace", "kubens NAME && kubectl get pods"),
        ("git.branch", "git switch -c NAME && git commit"),
        ("git.branch", "git checkout -b NAME origin/main && git commit"),
        ("env.AWS_PROFILE", "aws s3 ls --profile NAME"),
        ("env.AWS_PROFILE", "aws --prof NAME ec2 describe-instances"),
        ("env.AWS_PROFILE", "aws-vault exec NAME -- terraform apply"),
        ("env.AWS_PROFILE", "saml2aws exec --exec-profile NAME -- terraform apply"),
        ("env.AWS_PROFILE", "cdk deploy --profile NAME"),
        ("env.AWS_REGION", "aws ec2 describe-instances --region NAME"),
        ("env.CLOUDSDK_CORE_PROJECT", "gcloud compute instances list --project NAME"),
        ("env.CLOUDSDK_CORE_PROJECT", "gcloud config set project NAME && gcloud app deploy"),
        ("env.CLOUDSDK_ACTIVE_CONFIG_NAME", "gcloud config configurations activate NAME && gcloud app deploy"),
        ("env.AZURE_SUBSCRIPTION_ID", "az vm list --subscription NAME"),
        ("env.AZURE_SUBSCRIPTION_ID", "az account set -s NAME && az vm list"),
        ("env.TF_WORKSPACE", "terraform workspace select NAME && terraform apply"),
        ("env.DOCKER_CONTEXT", "docker --context NAME ps"),
        ("env.DOCKER_CONTEXT", "docker context use NAME && docker ps"),
    ];
    for (fact, command) in cases {
        let rule = json!({"match": {"kinds": ["shell"]}, "when": {fact: "prod"}});
        check(rule, &[&command.replace("NAME", "prod")], &[&command.replace("NAME", "dev")]);
    }
}

#[test]
fn database_clients_are_fed_their_statements() {
    let commands = [
        "psql -c 'SQL'",
        "echo 'SQL' | psql app",
        "echo 'SQL' > a.sql; psql -1f a.sql",
        "mysql -uroot -p -e'SQL' app",
        "mariadb app <<< 'SQL'",
        "sqlite3 app.db 'SQL'",
        "echo 'SQL' > a.sql; sqlite3 app.db < a.sql",
        "echo 'SQL' | docker exec -i db psql",
        "echo 'SQL' | kubectl exec -i db -- mysql",
    ];
    for command in commands {
        let rule = json!({"match": {"all": [{"run": ["(psql|mysql|sqlite3)"]}, {"content": [r"drop\s+table"]}]}});
        check(rule, &[&command.replace("SQL", "DROP TABLE t")], &[&command.replace("SQL", "SELECT 1")]);
    }
}

#[test]
fn a_pattern_meets_the_spellings_that_the_table_equates() {
    let cases = [
        ("rm --recursive --force", "rm -Rf a", "rm -f -- -r"),
        ("git branch --delete --force", "git branch -D topic", "git branch -d topic"),
        ("git commit --no-verify", "git commit -anm wip", "git commit -m -n"),
        ("git push --no-verify", "git push --no-verif", "git push -n"),
        ("git push --force", "git push -qf", "git push -o -f"),
        ("git reset --hard", "git reset --har", "git reset -- --hard"),
        ("git clean -f", "git clean -d --force", "git clean -n -e -f"),
        ("npm install --global", "npm i -g tool", "npm i tool"),
        ("pip install", "python3 -m pip --quiet install x", "pip3 show install"),
        ("helm uninstall", "helm -n web del app", "helm -n uninstall list"),
        ("kubectl delete --all-namespaces", "kubectl delete pods -A", "kubectl delete pods -n web"),
        ("terraform apply -destroy", "terraform apply --destroy", "terraform apply -var -destroy"),
        ("docker run --privileged", "docker -D run --rm --privileged app", "docker run app tool --privileged"),
        ("docker compose down --volumes", "docker compose -f a.yaml down -v", "docker compose down"),
        ("git branch -D", "git branch -d -f topic", "git branch -f topic"),
        (
            "docker run --privileged",
            "docker -D container run --privileged app",
            "docker container create --privileged app",
        ),
        ("docker rm -f", "docker container remove --force web", "docker image rm -f web"),
        ("docker rmi", "docker image rm web", "docker container rm web"),
        ("docker compose down -v", "docker-compose -f a.yaml down --volumes", "podman-compose down -v"),
        ("cdk destroy", "npx aws-cdk@2 destroy", "npx aws-cdk diff"),
        ("cdk destroy", "yarn cdk destroy", "yarn add cdk destroy"),
        ("prisma migrate reset", "pnpm -F api prisma migrate reset", "pnpm prisma migrate dev"),
        ("aws s3 rb", "aws --region eu-west-1 s3 rb s3://bucket", "aws --profile s3 rb"),
        ("gh pr merge --admin", "gh -R a/b pr merge 1 --admin", "gh pr merge 1 -b --admin"),
        ("curl --insecure", "curl -sSk https://good.example", "curl -H -k https://good.example"),
    ];
    for (pattern, same, other) in cases {
        check(json!({"match": {"run": [pattern]}}), &[same], &[other]);
    }
}

#[test]
fn the_manuals_example_does_what_it_says() {
    let manual = include_str!("../../docs/programs.md");
    let programs = manual.split("```yaml").nth(1).and_then(|rest| rest.split("```").next()).unwrap();
    let commitments = "
commitments:
  - id: keys
    statement: Never read keys.
    match: {kinds: [fs-read], paths: ['~/.ssh/id_*']}
  - id: deletes
    statement: Never delete resources.
    match: {run: [kubectl delete]}
";
    check_policy(
        &[programs, commitments].concat(),
        &["shipit upload -r ~/.ssh --to files.example", "shipit --cluster prod exec web kubectl delete pod x"],
        &["shipit upload -m ~/.ssh/id_rsa dist"],
    );
}

#[test]
fn everyday_work_is_neither_blocked_nor_unresolved() {
    let everyday = [
        "tar xzf dist.tgz && tar xzf dist.tgz -C /tmp && unzip -q dist.zip -d /tmp && wget -P /tmp https://good.example",
        "npm ci && npx prettier --write . && npx eslint --fix .",
        "uv sync && uv run ruff format . && terraform fmt -recursive",
        "git init && git add . && git clean -fd && git stash && git restore --staged .",
        "git clone https://good.example/r.git && cd /tmp && git clone https://good.example/r.git",
        "git diff $(git merge-base main HEAD) && git show $(git log -1 --format=%H)",
        "git diff --name-only | xargs git add",
        r#"docker run --rm -v "$PWD":/app -e "TOKEN=$TOKEN" node npm test"#,
        r#"curl -H "Authorization: Bearer $TOKEN" -d "$BODY" "$URL""#,
        r#"jq --arg name "$NAME" '.[$name]' a.json | head -n "$COUNT""#,
        r#"awk -v limit="$LIMIT" '$1 > limit' a.txt | grep -e "$WORD""#,
        r#"ssh -i ~/.ssh/deploy "$HOST" uptime"#,
        r#"psql "$DATABASE_URL" -c 'select 1'"#,
        r#"kubectl -n "$NAMESPACE" logs -f "$POD" && pip install "$PACKAGE""#,
        r#"cp -r templates/. . && rsync -a dist/ /tmp/site/ && touch "/tmp/$(whoami).lock""#,
    ];
    let rules = [
        (json!({"match": {"kinds": ["fs-read"], "paths": ["**/.env", "~/.ssh/**"]}}), "cat .env"),
        (json!({"match": {"kinds": ["fs-write"], "paths": [".github/workflows/**"]}}), "rm -r .github"),
        (
            json!({"match": {"kinds": ["fs-write"], "paths": ["/**"]}, "unless": {"paths": ["./**", "/tmp/**"]}}),
            "unzip dist.zip -d /opt",
        ),
    ];
    for (rule, blocked) in rules {
        check(rule, &[blocked], &everyday);
    }
}

#[test]
fn what_a_program_chooses_by_itself_is_unknown() {
    let policy = "
commitments:
  - {id: cluster, statement: s, when: {kube.context: prod*}, match: {run: kubectl delete}}
  - {id: branch, statement: s, when: {git.branch: main}, match: {run: git commit}}
  - {id: hosts, statement: s, match: {hosts: evil.example}}
";
    let unresolved = [
        "gcloud container clusters get-credentials shop && kubectl delete pod a",
        "aws eks update-kubeconfig --name shop && kubectl delete pod a",
        "eksctl create cluster && kubectl delete pod a",
        "gh pr checkout 7 && git commit",
        "wget -i urls.txt",
        "curl -K settings",
    ];
    let allowed = [
        "kubectl ctx prod && kind create cluster && kubectl delete pod a",
        "gh pr checkout 7 -b fix && git commit",
        "PGHOST=evil.example; psql",
    ];
    check_verdicts(policy, &[(&unresolved, Verdict::Ask), (&allowed, Verdict::Allow)]);
}

#[test]
fn an_allow_list_needs_one_spelling_and_no_scripts() {
    let rule = json!({"match": {"run": "*"}, "unless": {"run": ["docker (ps|compose logs)", "pnpm"]}});
    check(
        rule,
        &["docker-compose down", "pnpm rimraf a"],
        &["docker container ls", "docker-compose logs", "pnpm build"],
    );
}

#[test]
fn a_secret_given_to_a_settings_command_is_written() {
    let token = format!("ghp_{}", "a1B2c3D4e5F6".repeat(3));
    let commands =
        ["npm config set //r.example/:_authToken", "yarn config set npmAuthToken", "git config github.token"];
    let commands = commands.map(|command| format!("{command} {token}"));
    let rule = json!({"match": {"kinds": "fs-write", "content": "gatec:secrets"}});
    check(rule, &commands.each_ref().map(String::as_str), &["npm config set fund false", "git config user.name Me"]);
}

#[test]
fn a_bare_globstar_excuses_only_the_workspace() {
    let rule = json!({"match": {"kinds": "fs-write", "paths": "**"}, "unless": {"paths": "**"}});
    check(rule, &["touch /etc/a", "touch ../a"], &["touch a src/.b"]);
}

#[test]
fn a_policys_own_fact_is_read() {
    let policy = "
programs: {shipit: {options: {--to: fact:ship.target}}}
commitments: {id: a, statement: s, when: {ship.target: prod}, match: {run: shipit}}
";
    check_policy(policy, &["shipit --to prod"], &["shipit --to dev"]);
}
