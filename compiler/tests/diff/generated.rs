//! Generated pairs of policies: a difference that any call shows is reported, and every witness holds.

use fastrand::Rng;
use gatec_compiler::diff::Direction;
use gatec_gate::tool::Call;
use rayon::prelude::*;
use serde_json::{Value, json};

use crate::{Gate, diff, outline, stride};

const RUNS: &str = "git push;git push -f;git push --force;git push (-f|--mirror);git push !--dry-run;git push ... main;git (push|reset);\
    git reset --hard;git;rm -r;rm -rf;rm ... /*;rm ./*;rm src;docker push;docker image push;docker compose up;docker-compose up -d;kubectl delete;kubectl delete -n prod;kubectl -n prod*;(cat|rm);* --help;*;curl;psql";
const REGEXES: &str =
    r"git\s+push;git push.*-f;--force;\brm\b;rm\s+-r;^rm;push|reset;delete$;drop\s+table;drop;-n\s*prod";
const PATHS: &str =
    "src/**;src/*.rs;src/gen/**;./**;**/.env;.env;**/*.rs;{src,docs}/**;~/.ssh/**;/tmp/**;/**;!src/**;**/gen/**";
const HOSTS: &str = "example.com;*.example.com;*example.com;*;!example.com;api.*";
const KINDS: &str = "shell;fs-read;fs-write;net;other";
const TOOLS: &str = "Bash;Write;Read;mcp__db__*;mcp__*;{Write,Edit}";
const VALUES: &str = "prod;prod*;dev;!prod;*;{prod,main};main";

const COMMANDS: &str = "git push;git push -f;git push --mirror;git push -n --force;git push origin main;git -C x push -uf o x;\
    git push $ARGS;git $ARGS;git push -f $ARGS;git reset --hard;git reset;git log;git push --help;rm -r %;rm -rf %;rm %;rm -r % %;\
    rm $ARGS;rm ./%;git push --dry-run=0;git push --force=false;git push -f --no-force;docker push x;docker image push x;\
    docker-compose up -d;docker compose up -d;cat %;cat % %;cp % %;cp -r % %;echo drop table > %;echo git push -f;echo rm;grep -r x %;kubectl delete pod;\
    kubectl -n prod delete;kubectl -n prod-eu get pod;kubectl delete -n \"$NS\";curl https://@;curl https://@ https://@;curl -o % https://@;\
    psql -c 'drop table x';psql -c \"$SQL\";eval \"$X\";ssh x \"$X\";make;make --help;cd src && rm -r gen;ls;git push; rm %;\
    find % -name '*.rs' -delete";
const FILES: &str = "src;src/a.rs;src/gen/a.rs;src/gen;docs/a.md;.env;src/.env;.;~/.ssh/id;~;/tmp/a;/etc/a;a.rs;src/\"$X\";\"$X\";\"$X\".rs";
const NAMES: &str = "example.com;api.example.com;myexample.com;other.org;api.other.org";

fn pick<'a>(rng: &mut Rng, list: &'a str) -> &'a str {
    rng.choice(Vec::from_iter(list.split(';'))).unwrap()
}

fn some(rng: &mut Rng, list: &str) -> Value {
    (0..rng.usize(1..=2)).map(|_| pick(rng, list)).collect()
}

fn matcher(rng: &mut Rng, may_nest: bool) -> Value {
    let mut matcher = match rng.usize(..if may_nest { 14 } else { 13 }) {
        0..4 => json!({"run": some(rng, RUNS)}),
        4..7 => json!({"paths": some(rng, PATHS)}),
        7 => json!({"commands": some(rng, REGEXES)}),
        8 => json!({"content": some(rng, REGEXES)}),
        9 => json!({"hosts": some(rng, HOSTS)}),
        10 => json!({"args": {"env": some(rng, VALUES)}}),
        11 => json!({"via": some(rng, "rm;cat;shell;c*")}),
        12 => json!({"kinds": some(rng, KINDS)}),
        _ => json!({"all": [matcher(rng, false), matcher(rng, false)]}),
    };
    match rng.usize(..10) {
        0 | 1 => matcher["kinds"] = some(rng, KINDS),
        2 => matcher["tools"] = some(rng, TOOLS),
        _ => {}
    }
    matcher
}

fn edit(rng: &mut Rng, rule: &mut Value) {
    match rng.usize(..12) {
        0..3 => rule["match"] = matcher(rng, true),
        3..6 => {
            let lists =
                [("run", RUNS), ("paths", PATHS), ("commands", REGEXES), ("content", REGEXES), ("hosts", HOSTS)];
            for (key, list) in lists {
                rule["match"].get_mut(key).into_iter().for_each(|items| items[0] = json!(pick(rng, list)));
            }
        }
        6 | 7 => rule["unless"] = matcher(rng, true),
        8 => rule["when"] = json!({pick(rng, "kube.namespace;git.pushTarget;env.STAGE"): some(rng, VALUES)}),
        9 => rule["severity"] = json!(pick(rng, "block;ask;warn")),
        10 => rule["unresolved"] = json!(pick(rng, "block;ask;allow")),
        _ => rule[pick(rng, "mode;semantic")] = Value::Null,
    }
    for (key, value) in [("mode", json!("observe")), ("semantic", json!(true))] {
        rule.get_mut(key).into_iter().for_each(|own| *own = value.clone());
    }
}

fn pair(rng: &mut Rng) -> [String; 2] {
    let rule = |rng: &mut Rng, id: usize| {
        let mut rule = json!({"id": format!("r{id}"), "statement": format!("Rule {id}."), "match": matcher(rng, true)});
        (0..rng.usize(..3)).for_each(|_| edit(rng, &mut rule));
        rule
    };
    let old = Vec::from_iter((0..rng.usize(1..=4)).map(|id| rule(rng, id)));
    let (mut new, at) = (old.clone(), rng.usize(..old.len()));
    let mut defaults = [json!({}), json!({})];
    match rng.usize(..10) {
        0 | 1 => drop(new.remove(at)),
        2 => new.push(rule(rng, 9)),
        3 => defaults[1] = json!({"unresolved": pick(rng, "block;allow"), "failMode": pick(rng, "open;closed")}),
        _ => edit(rng, &mut new[at]),
    }
    [(old, &defaults[0]), (new, &defaults[1])]
        .map(|(rules, defaults)| json!({"commitments": rules, "defaults": defaults}).to_string())
}

fn call(rng: &mut Rng) -> Call {
    let mut call = match rng.usize(..10) {
        0 => {
            json!({"tool": pick(rng, "Read;Write;Edit;MultiEdit"), "path": pick(rng, FILES), "content": pick(rng, "x;drop table;rm")})
        }
        1 => json!({"tool": pick(rng, "WebFetch;mcp__db__query;Task"), "url": format!("https://{}", pick(rng, NAMES))}),
        _ => {
            let command = pick(rng, COMMANDS).chars().map(|c| match c {
                '%' => pick(rng, FILES).to_owned(),
                '@' => pick(rng, NAMES).to_owned(),
                c => c.to_string(),
            });
            json!({"tool": "Bash", "command": String::from_iter(command)})
        }
    };
    call["args"] = if rng.bool() { json!({"env": pick(rng, "prod;prod-eu;dev")}) } else { Value::Null };
    if rng.usize(..4) > 0 {
        call["facts"] = ["kube.namespace", "git.branch", "env.STAGE"]
            .map(|name| (name, pick(rng, "prod;main;dev")))
            .into_iter()
            .collect();
    }
    serde_json::from_value(call).unwrap()
}

#[test]
fn no_difference_goes_unreported() {
    let pairs = 2_000 / stride() as u64;
    let outcomes = Vec::from_par_iter((0..pairs).into_par_iter().map(|seed: u64| {
        let mut rng = Rng::with_seed(seed);
        let [old, new] = pair(&mut rng);
        let (changes, gates) = (diff(&old, &new), [&old, &new].map(|policy| Gate::new(policy)));
        let is_reported = |direction| changes.iter().any(|change| change.direction == direction);
        let missed = (0..300).map(|_| call(&mut rng)).find(|call| {
            let [before, after] = gates.each_ref().map(|gate| gate.verdict(call));
            let direction = if before > after { Direction::Weaker } else { Direction::Stricter };
            before != after && !is_reported(direction) && !is_reported(Direction::Unproven)
        });
        let story = format!("seed {seed}: [{}]\n  {old}\n  {new}", outline(&changes));
        (
            missed.map(|call| format!("{} {story}", json!(call))),
            is_reported(Direction::Unproven).then_some(story),
            changes.is_empty(),
        )
    }));
    let missed = Vec::from_iter(outcomes.iter().filter_map(|(missed, ..)| missed.clone()));
    let unproven = Vec::from_iter(outcomes.iter().filter_map(|(_, unproven, _)| unproven.clone()));
    let same = outcomes.iter().filter(|(.., is_same)| *is_same).count();
    println!("of {pairs} pairs, {same} are the same and {} unproven:\n{}", unproven.len(), unproven.join("\n"));
    assert!(missed.is_empty(), "{}", missed.join("\n"));
    // Either answer, given to all, would pass the check above.
    assert!(unproven.len() * 10 < outcomes.len() + 100 && same * 20 > outcomes.len());
}
