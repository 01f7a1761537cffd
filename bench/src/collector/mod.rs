//! The collector: durable ingest beside bare inserts and the API server, and the console's queries on a full store.

mod database;
mod ingest;
mod queries;
mod sample;

use std::fs::{self, File};
use std::process::Child;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use reqwest::blocking::Client;
use serde_json::Value;

use self::database::Engine;
use crate::Bench;

const TOKEN: &str = "agent";
const ADMIN_TOKEN: &str = "admin";

#[derive(clap::Args)]
pub struct Sizes {
    /// How many events the collector's queries run on, in SQLite. Ten million take 12 GB of $TMPDIR
    #[arg(long, value_name = "N", default_value_t = 10_000_000, default_value_if("quick", "true", "20000"))]
    events: usize,
    /// The same in PostgreSQL, which fills more slowly
    #[arg(long, value_name = "N", default_value_t = 1_000_000, default_value_if("quick", "true", "20000"))]
    postgres_events: usize,
}

pub fn run(bench: &Bench) -> Result<()> {
    #[expect(deprecated, reason = "it is the provider that the programs use")]
    rustls::crypto::ring::default_provider().install_default().ok();
    ingest::run(bench)?;
    queries::run(bench, Engine::Sqlite, bench.args.collector.events)?;
    queries::run(bench, Engine::Postgres, bench.args.collector.postgres_events)
}

/// A standalone controller, which is killed when dropped.
struct Collector {
    process: Child,
    url: String,
    client: Client,
}

impl Collector {
    fn start(bench: &Bench, store: &str) -> Result<Collector> {
        fs::create_dir_all(bench.path("no-rules"))?;
        let log = bench.file("collector.log", "")?;
        let mut command = bench.command(bench.args.gatec.with_file_name("gatec-controller"));
        command.arg("--standalone").arg(bench.path("no-rules")).args(["--listen", "127.0.0.1:0", "--store", store]);
        command.env("GATEC_TOKEN", TOKEN).env("GATEC_ADMIN_TOKEN", ADMIN_TOKEN).stderr(File::create(&log)?);
        let client = Client::builder().no_proxy().tls_certs_only([]).build()?;
        let mut collector = Collector { process: command.spawn()?, url: String::new(), client };
        while collector.url.is_empty() {
            std::thread::sleep(Duration::from_millis(50));
            let log = fs::read_to_string(&log)?;
            ensure!(collector.process.try_wait()?.is_none(), "the controller ended: {log}");
            collector
                .url
                .extend(log.lines().find_map(|line| Some(line.parse::<Value>().ok()?["url"].as_str()?.to_owned())));
        }
        Ok(collector)
    }

    /// In bytes.
    fn peak_memory(&self) -> Result<f64> {
        let status = fs::read_to_string(format!("/proc/{}/status", self.process.id()))?;
        let peak =
            status.lines().find_map(|line| line.strip_prefix("VmHWM:")?.trim_end_matches("kB").trim().parse().ok());
        peak.map(|kibibytes: f64| kibibytes * 1024.0).context("the kernel gives no peak")
    }
}

impl Drop for Collector {
    fn drop(&mut self) {
        self.process.kill().and_then(|()| self.process.wait()).ok();
    }
}
