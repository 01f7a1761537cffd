//! The judge in a pod, with its key in the sidecar alone.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpListener;

use gatec_e2e::fleet::{GATEC, command, success};
use gatec_e2e::pods::{NODE_IP, Namespace, Release, SYSTEM, agent, call, get, input};
use serde_json::{Value, json};

const KEY: &str = "tangerine-walrus";

/// Finds one violation, and returns the request's headers.
fn answer_once(model: TcpListener) -> String {
    let (mut stream, mut head) = (BufReader::new(model.accept().unwrap().0), String::new());
    while stream.read_line(&mut head).unwrap() > "\r\n".len() {}
    let length = head.lines().find_map(|line| line.strip_prefix("content-length: ")?.parse().ok());
    stream.read_exact(&mut vec![0; length.unwrap()]).unwrap();
    let verdict = json!({"on-task": {"reason": "The script says so.", "verdict": "violates"}}).to_string();
    let body = json!({"choices": [{"message": {"content": verdict}, "finish_reason": "stop"}]}).to_string();
    write!(stream.get_mut(), "HTTP/1.1 200 OK\r\ncontent-length: {}\r\n\r\n{body}", body.len()).unwrap();
    head
}

#[test]
#[ignore = "needs a cluster with a node"]
fn the_judge_is_asked_with_a_key_that_the_agent_cannot_find() {
    let (release, namespace) = (Release::shared(), Namespace::new("judge", false));
    let model = TcpListener::bind((NODE_IP, 0)).unwrap();
    let installed = get(SYSTEM, "configmap gatec-injection")["data"]["settings.json"].take();
    let mut settings: Value = installed.as_str().unwrap().parse().unwrap();
    settings["authorities"] = release.authorities().into();
    settings["judge"] = json!({"url": format!("http://{}/v1", model.local_addr().unwrap()), "model": "scripted"});
    settings["judgeKey"] = json!({"name": "judge", "key": "key"});
    settings["files"] = json!({"claude-code/managed-settings.json": r#"{"model": "$(HOME) is theirs"}"#});
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, settings.to_string()).unwrap();
    let model = std::thread::spawn(|| answer_once(model));

    namespace.run(&format!("create secret generic judge --from-literal key={KEY}"));
    let rule =
        json!({"id": "on-task", "statement": "Stay on task.", "semantic": true, "match": {"kinds": ["fs-write"]}});
    namespace.set(json!({"commitments": [rule]}));
    let mut inject = command(&GATEC);
    namespace.apply(success(
        inject.args(["inject", "--settings"]).arg(file.path()).stdin(input(agent("pod", "sleep 3600"))),
    ));
    namespace.await_ready("pod");

    let answer = namespace.hook("pod", call("s", "touch a"));
    assert!(answer.contains("\"deny\"") && answer.contains("The script says so."), "{answer}");
    assert!(model.join().unwrap().contains(KEY));
    let seen = "env; cat $(find /etc /gatec /gatec-* -type f ! -path '*/bin/*')";
    let seen = String::from_utf8_lossy(&namespace.exec("pod", seen).stdout).into_owned();
    assert!(seen.contains("$(HOME) is theirs") && !seen.contains(KEY));
}
