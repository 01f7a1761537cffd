//! The command line.

use std::path::PathBuf;

const ENVIRONMENT: &str = "\
Environment:
  GATEC_TOKEN        The token that agents present. Required with --standalone, and unused without
  GATEC_ADMIN_TOKEN  A token that reads every event. On Kubernetes, readers can use their own instead
  KUBECONFIG         The cluster to use, outside a pod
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
    /// Where events go: a SQLite file, which is created if absent, or a postgres:// URL, which replicas can share
    #[arg(long, value_name = "PATH|URL", env = "GATEC_STORE", hide_env_values = true)]
    pub store: String,
    /// The certificate chain, as PEM. It is read again when it changes
    #[arg(long, value_name = "FILE", requires = "tls_key")]
    pub tls_cert: Option<PathBuf>,
    /// The certificate's private key, as PEM
    #[arg(long, value_name = "FILE", requires = "tls_cert")]
    pub tls_key: Option<PathBuf>,
    /// Serve without TLS beyond loopback, where a mesh or proxy encrypts instead
    #[arg(long, conflicts_with = "tls_cert")]
    pub allow_http: bool,
    /// Where to keep the RuleBundles of ClusterCommitmentSets [default: the pod's, or the kubeconfig's]
    #[arg(long, value_name = "NAME", conflicts_with = "standalone")]
    pub namespace: Option<String>,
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
