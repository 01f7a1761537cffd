//! The collector: durable ingest beside bare inserts and the API server, and the console's queries on a full store.

mod database;
mod ingest;
mod queries;
mod sample;

use std::fs;

use anyhow::Result;
use reqwest::blocking::Client;

use self::database::Engine;
use crate::Bench;
use crate::fleet::cluster::Process;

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

/// A standalone controller.
struct Collector {
    process: Process,
    url: String,
    client: Client,
}

impl Collector {
    fn start(bench: &Bench, store: &str) -> Result<Collector> {
        fs::create_dir_all(bench.path("no-rules"))?;
        let mut command = bench.command(bench.args.gatec.with_file_name("gatec-controller"));
        command.arg("--standalone").arg(bench.path("no-rules")).args(["--listen", "127.0.0.1:0", "--store", store]);
        command.env("GATEC_TOKEN", TOKEN).env("GATEC_ADMIN_TOKEN", ADMIN_TOKEN);
        let client = Client::builder().no_proxy().tls_certs_only([]).build()?;
        let (process, url) = Process::serve(&mut command, bench.path("collector.log"))?;
        Ok(Collector { process, url, client })
    }
}
