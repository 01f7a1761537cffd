//! The command line.

use std::path::PathBuf;

const ENVIRONMENT: &str = "\
Environment:
  GATEC_TOKEN                 The token that agents present. Required with --standalone, and unused without
  GATEC_ADMIN_TOKEN           A token that reads every event. On Kubernetes, readers can use their own instead
  KUBECONFIG                  The cluster to use, outside a pod
  GATEC_ALERT_SECRET          Signs each alert
  OTEL_EXPORTER_OTLP_HEADERS  Headers for --otlp-endpoint, as NAME=VALUE,NAME=VALUE";

/// Serve commitments to a fleet of agents, and collect their events.
#[derive(clap::Parser)]
#[command(name = "gatec-controller", version, after_help = ENVIRONMENT)]
pub struct Options {
    /// Serve the commitment files in DIR, without Kubernetes
    #[arg(long, value_name = "DIR")]
    pub standalone: Option<PathBuf>,
    /// The address to serve on. Port 0 picks a free port, which the log names
    #[arg(long, value_name = "ADDR", default_value = "127.0.0.1:8470")]
    pub listen: String,
    /// Also serve /metrics, /healthz and /readyz here, without TLS
    #[arg(long, value_name = "ADDR")]
    pub metrics_listen: Option<String>,
    /// Name commitments, of every namespace, in the metrics that take no token
    #[arg(long)]
    pub metrics_name_commitments: bool,
    /// Also serve /healthz and /readyz here, without TLS
    #[arg(long, value_name = "ADDR")]
    pub probes_listen: Option<String>,
    /// Where events go: a SQLite file, which is created if absent, or a postgres:// URL, which replicas can share
    #[arg(long, value_name = "PATH|URL", env = "GATEC_STORE", hide_env_values = true)]
    pub store: String,
    /// The certificate chain, as PEM. It is read again when it changes
    #[arg(long, value_name = "FILE", requires = "tls_key")]
    pub tls_cert: Option<PathBuf>,
    /// The certificate's private key, as PEM
    #[arg(long, value_name = "FILE", requires = "tls_cert")]
    pub tls_key: Option<PathBuf>,
    /// The certificate's authority, as PEM, for injected pods and the API server to trust
    #[arg(long, value_name = "FILE", requires = "tls_cert")]
    pub tls_ca: Option<PathBuf>,
    /// Issue and renew the certificate, and keep it in this Secret of --namespace
    #[arg(long, value_name = "NAME", requires = "tls_names", conflicts_with_all = ["tls_cert", "allow_http", "standalone"])]
    pub tls_secret: Option<String>,
    /// A DNS name or an address for the issued certificate. Repeat it for each
    #[arg(long = "tls-name", value_name = "NAME", requires = "tls_secret")]
    pub tls_names: Vec<String>,
    /// How long an issued certificate lasts. It is renewed when a third of that is left
    #[arg(long, value_name = "TIME", default_value = "2160h", value_parser = lifetime)]
    pub tls_lifetime: jiff::SignedDuration,
    /// Serve the webhook that injects pods at /admit, with the settings in this file
    #[arg(long, value_name = "FILE", conflicts_with = "standalone")]
    pub inject_settings: Option<PathBuf>,
    /// Keep the certificate's authority in this MutatingWebhookConfiguration
    #[arg(long, value_name = "NAME", requires = "inject_settings")]
    pub webhook_configuration: Option<String>,
    /// Serve without TLS beyond loopback, where a mesh or proxy encrypts instead
    #[arg(long, conflicts_with = "tls_cert")]
    pub allow_http: bool,
    /// Where to keep the leader's Lease and the RuleBundles of ClusterCommitmentSets [default: the pod's, or the kubeconfig's]
    #[arg(long, value_name = "NAME", conflicts_with = "standalone")]
    pub namespace: Option<String>,
    /// The memory that compiling one set may take. Two such compiles, and two small ones, can run at once
    #[arg(long, value_name = "MIB", default_value_t = 384, value_parser = clap::value_parser!(u32).range(64..))]
    pub compile_memory: u32,
    /// The processor time that compiling one set may take
    #[arg(long, value_name = "SECONDS", default_value_t = 120, value_parser = clap::value_parser!(u32).range(1..))]
    pub compile_seconds: u32,
    /// error, warn, info or debug. Logs are JSON lines, except on a terminal
    #[arg(long, value_name = "LEVEL", default_value = "info")]
    pub log_level: tracing::Level,
    /// Slow each sender to this many events a second, even when the store could take more
    #[arg(long, value_name = "N")]
    pub max_sender_rate: Option<std::num::NonZeroU32>,
    #[command(flatten, next_help_heading = "Retention")]
    pub retention: crate::store::Retention,
    #[command(flatten, next_help_heading = "Outputs")]
    pub outputs: crate::outputs::Settings,
}

fn lifetime(text: &str) -> Result<jiff::SignedDuration, &'static str> {
    let allowed = jiff::SignedDuration::from_secs(10)..=jiff::SignedDuration::from_hours(3 * 365 * 24);
    text.parse().ok().filter(|time| allowed.contains(time)).ok_or("give a time from 10s to 26280h")
}
