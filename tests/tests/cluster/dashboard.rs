//! The Grafana dashboard and the alert rules, against a controller that has every kind of metric.

use std::collections::BTreeSet;
use std::fs;
use std::io::{Read, Write};
use std::net::{TcpListener, TcpStream};

use gatec_e2e::fleet::{Controller, eventually};
use gatec_e2e::repository;

use crate::fixture::Cluster;

fn names(text: &str) -> BTreeSet<String> {
    let words = text.split(|c: char| !c.is_ascii_alphanumeric() && c != '_');
    words.filter(|word| word.starts_with("gatec_")).map(str::to_owned).collect()
}

#[test]
#[ignore = "needs a cluster"]
fn every_metric_that_the_dashboard_and_the_rules_name_exists() {
    let (cluster, receiver) = (Cluster::new(), TcpListener::bind("127.0.0.1:0").unwrap());
    let endpoint = format!("http://{}", receiver.local_addr().unwrap());
    let options = ["--otlp-endpoint", &endpoint, "--metrics-name-commitments"];
    let controller = Controller::start(cluster.controller().args(options));
    let read = |file| fs::read_to_string(repository().join("charts/gatec/files").join(file)).unwrap();
    let used = names(&["dashboard.json", "alerts.yaml"].map(read).concat());
    assert!(used.len() > 10);
    eventually(&format!("the controller has each of {used:?}"), || {
        let (mut stream, mut text) = (TcpStream::connect(&controller.url["http://".len()..]).unwrap(), String::new());
        stream.write_all(b"GET /metrics HTTP/1.0\r\n\r\n").and_then(|()| stream.read_to_string(&mut text)).unwrap();
        used.is_subset(&names(&text))
    });
}
