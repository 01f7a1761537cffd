use std::fs;

use gatec_e2e::fleet::{Agent, Controller, Daemon, fails, success};
use gatec_fleet::{events, feed};
use rcgen::{BasicConstraints, CertificateParams, CertifiedIssuer, DnType, IsCa, KeyPair};
use reqwest::StatusCode;

use crate::collector::client;
use crate::{ADMIN_TOKEN, Site, TOKEN};

#[test]
fn it_does_not_start_in_an_unsafe_or_useless_state() {
    let site = Site::new();
    let controller = || {
        let mut controller = site.controller();
        controller.args(["--listen", "127.0.0.1:0"]);
        controller
    };
    fails(controller().env_remove("GATEC_TOKEN"), "set GATEC_TOKEN");
    fails(controller().env("GATEC_TOKEN", " \n"), "set GATEC_TOKEN");
    fails(controller().env("GATEC_ADMIN_TOKEN", TOKEN), "must differ");
    fails(site.controller().args(["--listen", "0.0.0.0:0"]), "tokens need TLS");
    fs::write(site.path("events.db"), "this is some other file, and no database").unwrap();
    fails(&mut controller(), "not a database");
    fs::remove_file(site.path("events.db")).unwrap();
    fs::remove_dir_all(site.path("policy")).unwrap();
    fails(&mut controller(), "cannot read the folder");
}

#[test]
fn each_token_does_its_own_job_alone() {
    let site = Site::new();
    let controller = site.serve();
    fails(&mut controller.reader(TOKEN), "401");
    fails(Agent::new(&controller, ADMIN_TOKEN).sync().arg("--once"), "401");
    let url = |path| format!("{}{path}", controller.url);
    for request in [client().post(url(feed::PATH)), client().post(url(events::PATH)), client().get(url(events::PATH))] {
        assert_eq!(request.send().unwrap().status(), StatusCode::UNAUTHORIZED);
    }
    for path in ["/healthz", "/readyz"] {
        assert_eq!(client().get(url(path)).send().unwrap().status(), StatusCode::OK);
    }
    controller.process.stop();

    let controller = Controller::start(site.controller().env("GATEC_ADMIN_TOKEN", ""));
    fails(&mut controller.reader(TOKEN), "has no GATEC_ADMIN_TOKEN");
}

#[test]
fn a_plain_address_serves_the_metrics_only_when_asked_to() {
    for (flag, status) in [("--probes-listen", StatusCode::NOT_FOUND), ("--metrics-listen", StatusCode::OK)] {
        let site = Site::new();
        let controller = Controller::start(site.controller().args([flag, "127.0.0.1:0"]));
        let named = |line: &str| Some(line.parse::<serde_json::Value>().ok()?["address"].as_str()?.to_owned());
        let address = controller.process.log().lines().find_map(named).unwrap();
        let ask = |path: &str| client().get(format!("http://{address}{path}")).send().unwrap().status();
        assert_eq!([ask("/healthz"), ask("/metrics")], [StatusCode::OK, status], "{flag}");
    }
}

#[test]
fn a_replaced_token_file_is_used_without_a_restart() {
    let site = Site::new();
    let controller = site.serve();
    let agent = Agent::new(&controller, "expired-secret");
    let sync = Daemon::start(&mut agent.sync());
    sync.await_log("401");
    fs::write(agent.path("token"), format!("{TOKEN}\r\n")).unwrap();
    sync.await_log("the policy is current");
    assert!(![sync.log(), controller.process.log()].concat().contains("expired-secret"));
}

/// Writes a new authority to `NAME.pem`, and a certificate of its to `tls.crt` and `tls.key`.
fn issue(site: &Site, name: &str) {
    let mut authority = CertificateParams::default();
    authority.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
    authority.distinguished_name.push(DnType::CommonName, name);
    let authority = CertifiedIssuer::self_signed(authority, KeyPair::generate().unwrap()).unwrap();
    let key = KeyPair::generate().unwrap();
    let certificate = CertificateParams::new(["127.0.0.1".to_owned()]).unwrap().signed_by(&key, &authority).unwrap();
    fs::write(site.path(&format!("{name}.pem")), authority.pem()).unwrap();
    fs::write(site.path("tls.crt"), certificate.pem()).unwrap();
    fs::write(site.path("tls.key"), key.serialize_pem()).unwrap();
}

#[test]
fn a_private_authority_works_and_a_certificate_rotates_while_serving() {
    let site = Site::new();
    issue(&site, "old");
    let controller = Controller::start(site.controller().args(["--tls-cert", "tls.crt", "--tls-key", "tls.key"]));
    let agent = Agent::new(&controller, TOKEN);
    let trusting = |authority: &str| {
        let mut sync = agent.sync();
        sync.args(["--once", "--ca-file"]).arg(site.path(authority));
        sync
    };
    fails(agent.sync().arg("--once"), "certificate");
    fs::write(site.path("tls.key"), "half written").unwrap();
    controller.process.await_log("keeping the old certificate");
    success(&mut trusting("old.pem"));

    issue(&site, "new");
    controller.process.await_log("loaded a new certificate");
    fails(&mut trusting("old.pem"), "UnknownIssuer");
    success(&mut trusting("new.pem"));
    success(controller.reader(ADMIN_TOKEN).env("GATEC_CA_FILE", site.path("new.pem")));
}

#[test]
fn certificates_may_be_saved_with_a_byte_order_mark_and_crlf() {
    let site = Site::new();
    issue(&site, "own");
    for name in ["tls.crt", "tls.key", "own.pem"] {
        let lines = Vec::from_iter(fs::read_to_string(site.path(name)).unwrap().lines().map(String::from));
        fs::write(site.path(name), format!("\u{feff}{}\r\n", lines.join("\r\n"))).unwrap();
    }
    let controller = Controller::start(site.controller().args(["--tls-cert", "tls.crt", "--tls-key", "tls.key"]));
    let agent = Agent::new(&controller, TOKEN);
    success(agent.sync().args(["--once", "--ca-file"]).arg(site.path("own.pem")));
}
