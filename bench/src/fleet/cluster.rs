//! The API server that `bench/run` has started, and a controller on it with TLS and only its own rights.

use std::fs::{self, File};
use std::path::PathBuf;
use std::process::{Child, Command};
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use reqwest::{Certificate, Client, Identity, Method, RequestBuilder};
use serde_json::{Value, json};

use crate::{Bench, child, repository};

pub const NAMESPACE: &str = "gatec-system";

pub fn kubectl(words: &str) -> Result<String> {
    Ok(child::run(Command::new("kubectl").current_dir(repository("")).args(words.split(' ')), "")?.1)
}

/// As an administrator, whom the API server does not throttle.
#[derive(Clone)]
pub struct Api {
    http: Client,
    url: String,
}

impl Api {
    pub fn connect() -> Result<Api> {
        let is_ours = std::env::var("GATEC_CLUSTER").is_ok() && std::env::var("KUBECONFIG").is_ok();
        ensure!(is_ours, "this fills a cluster with objects, so it runs only on the one that bench/run starts");
        let config = kubeconfig()?;
        let pem = |field: &Value| anyhow::Ok(STANDARD.decode(field.as_str().context("the kubeconfig lacks a key")?)?);
        let (cluster, user) = (&config["clusters"][0]["cluster"], &config["users"][0]["user"]);
        let identity = [pem(&user["client-certificate-data"])?, pem(&user["client-key-data"])?].concat();
        let authority = Certificate::from_pem(&pem(&cluster["certificate-authority-data"])?)?;
        let http = Client::builder().no_proxy().tls_certs_only([authority]).identity(Identity::from_pem(&identity)?);
        Ok(Api { http: http.build()?, url: cluster["server"].as_str().unwrap_or_default().to_owned() })
    }

    pub fn request(&self, method: Method, path: &str) -> RequestBuilder {
        self.http.request(method, format!("{}{path}", self.url))
    }

    pub async fn create(&self, path: &str, object: &Value) -> Result<Value> {
        answer(self.request(Method::POST, path).json(object)).await
    }

    pub async fn apply(&self, path: &str, object: &Value) -> Result<Value> {
        let request = self.request(Method::PATCH, &format!("{path}?fieldManager=bench"));
        answer(request.header("content-type", "application/apply-patch+yaml").body(object.to_string())).await
    }

    /// How many requests it has had from service accounts outside `kube-system`, which here are the controller's.
    pub async fn controller_requests(&self) -> Result<f64> {
        let metrics = self.request(Method::GET, "/metrics").send().await?.error_for_status()?.text().await?;
        let name = r#"apiserver_flowcontrol_dispatched_requests_total{flow_schema="service-accounts""#;
        let line = metrics.lines().find(|line| line.starts_with(name)).context("the API server does not count them")?;
        Ok(line.rsplit(' ').next().unwrap_or_default().parse()?)
    }
}

pub async fn answer(request: RequestBuilder) -> Result<Value> {
    let response = request.send().await?;
    let (status, text) = (response.status(), response.text().await?);
    ensure!(status.is_success(), "{status}: {text}");
    Ok(text.parse().unwrap_or_default())
}

fn kubeconfig() -> Result<Value> {
    Ok(kubectl("config view --minify --flatten -o json")?.parse()?)
}

/// Killed when dropped.
pub struct Process(Child);

impl Process {
    pub fn start(command: &mut Command, log: PathBuf) -> Result<Process> {
        Ok(Process(command.stderr(File::create(log)?).spawn()?))
    }

    /// Starts a controller, and waits for its URL.
    pub fn serve(command: &mut Command, log: PathBuf) -> Result<(Process, String)> {
        let mut process = Process::start(command, log.clone())?;
        loop {
            std::thread::sleep(Duration::from_millis(50));
            let (has_ended, log) = (process.0.try_wait()?.is_some(), fs::read_to_string(&log)?);
            ensure!(!has_ended, "the controller ended: {log}");
            if let Some(url) =
                log.lines().find_map(|line| Some(line.parse::<Value>().ok()?["url"].as_str()?.to_owned()))
            {
                return Ok((process, url));
            }
        }
    }

    /// In bytes: `VmRSS` for what is resident now, and `VmHWM` for the most that has been.
    pub fn memory(&self, field: &str) -> Result<f64> {
        let status = fs::read_to_string(format!("/proc/{}/status", self.0.id()))?;
        let line = status.lines().find(|line| line.starts_with(field)).context("the process has ended")?;
        Ok(line.split_whitespace().nth(1).unwrap_or_default().parse::<f64>()? * 1024.0)
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        self.0.kill().and_then(|()| self.0.wait()).ok();
    }
}

pub struct Controller {
    pub process: Process,
    pub url: String,
    pub certificate: PathBuf,
}

impl Controller {
    pub const ADMIN_TOKEN: &str = "admin-token";

    pub fn start(bench: &Bench) -> Result<Controller> {
        kubectl("apply --server-side -f crds -f examples/kubernetes/rbac.yaml")?;
        kubectl("wait --for condition=Established -f crds")?;
        let (mut config, token) = (kubeconfig()?, kubectl(&format!("create token gatec-controller -n {NAMESPACE}"))?);
        config["users"][0]["user"] = json!({"token": token.trim()});
        let keys = rcgen::generate_simple_self_signed(["127.0.0.1".to_owned()])?;
        let certificate = bench.file("controller.crt", keys.cert.pem())?;

        let mut command = bench.command(bench.args.gatec.with_file_name("gatec-controller"));
        command.env("KUBECONFIG", bench.file("kubeconfig", config.to_string())?);
        command.env("GATEC_ADMIN_TOKEN", Controller::ADMIN_TOKEN).args(["--listen", "127.0.0.1:0"]);
        command
            .args(["--namespace", NAMESPACE, "--store"])
            .arg(bench.path("fleet.db"))
            .arg("--tls-cert")
            .arg(&certificate);
        command.arg("--tls-key").arg(bench.file("controller.key", keys.signing_key.serialize_pem())?);
        let (process, url) = Process::serve(&mut command, bench.path("controller.log"))?;
        Ok(Controller { process, url, certificate })
    }
}
