//! `gatec sync`

use std::fmt::Display;
use std::io::{self, Write};
use std::path::PathBuf;
use std::time::Duration;

use gatec_agent::audit::Applied;
use gatec_agent::config::{self, Options, Setup};
use gatec_agent::home::Home;
use gatec_agent::sidecar::{self, Host};
use gatec_agent::sync::{self, Progress, Server, Token};
use gatec_fleet::signing::Pins;
use gatec_gate::rule::Mode;

use crate::exit::{Exit, Failure, Outcome};

#[derive(clap::Args)]
pub struct Args {
    /// The controller. The token comes from GATEC_TOKEN or --token-file
    #[arg(long, value_name = "URL", env = "GATEC_SERVER")]
    server: String,
    /// Exit once the policy is current and the events are shipped
    #[arg(long)]
    once: bool,
    /// Take only bundles that this public key, or one in this file, has signed. Repeat it to accept any of several
    #[arg(long = "trusted-key", value_name = "KEY", env = "GATEC_TRUSTED_KEYS", value_delimiter = ',')]
    trusted_keys: Vec<String>,
    /// Be a pod's sidecar: take its hooks' events and questions for the judge on this Unix socket
    #[arg(long, value_name = "PATH", conflicts_with = "once")]
    socket: Option<PathBuf>,
    /// Also take what hooks left in this folder while the socket did not answer
    #[arg(long, value_name = "DIR", requires = "socket")]
    spool: Option<PathBuf>,
    /// How long to keep trying, at the end, to ship the last events
    #[arg(long, value_name = "SECONDS", requires = "socket", default_value_t = 15)]
    linger: u32,
    /// How many questions a minute the socket passes to the judge
    #[arg(long, value_name = "N", requires = "socket", default_value_t = sidecar::DEFAULT_JUDGE_RATE)]
    judge_rate: usize,
    #[command(flatten)]
    connection: Connection,
}

#[derive(clap::Args)]
pub struct Connection {
    /// Read the token from FILE, anew for each request
    #[arg(long, value_name = "FILE", requires = "server")]
    token_file: Option<PathBuf>,
    /// Trust the certificate authorities in this PEM file, instead of the system's
    #[arg(long, value_name = "FILE", env = "GATEC_CA_FILE")]
    ca_file: Option<PathBuf>,
    /// Send the token over http:// to another machine, where a mesh encrypts instead
    #[arg(long, requires = "server")]
    allow_http: bool,
}

impl Connection {
    pub fn to(&self, url: &str, token_variable: &str) -> Result<Server, Failure> {
        let token = self.token_file.clone().map(Token::File).or(std::env::var(token_variable).ok().map(Token::Fixed));
        let token =
            token.ok_or_else(|| Failure::new(Exit::Usage, format!("set {token_variable}, or pass --token-file")))?;
        Server::new(url, token, self.ca_file.clone(), self.allow_http).map_err(|error| Failure::new(Exit::Usage, error))
    }
}

pub fn run(args: Args) -> Outcome {
    let server = args.connection.to(&args.server, "GATEC_TOKEN")?;
    let keys = super::signing::public_keys(&args.trusted_keys)?;
    let [managed, user] = config::trusted_keys().map_err(|error| Failure::new(Exit::BadFile, error))?;
    let pins = Pins(&[&keys, &managed, &user]);
    let home = if args.socket.is_some() { Home::own()? } else { super::home()? };
    let server = server.for_agent(&home);
    match &args.socket {
        Some(socket) => {
            let setup = Setup::load(&Options::default()).map_err(|error| Failure::new(Exit::BadFile, error))?;
            let host = Host::new(Setup { home, ..setup }, args.judge_rate);
            sidecar::run(
                host,
                socket,
                args.spool.as_deref(),
                Duration::from_secs(args.linger.into()),
                pins,
                &server,
                &report,
            )?;
        }
        None if args.once => sync::once(&home, pins, &server, &report)?,
        None => sync::follow(&home, pins, &server, &report)?,
    }
    Ok(Exit::Success)
}

fn report(progress: Progress) {
    let line = match progress {
        Progress::Activated([]) => "warning: nothing on the server selects this agent, so it enforces nothing".into(),
        Progress::Activated(layers) => {
            let named = layers.iter().map(|layer| {
                let mode = if layer.mode == Mode::Observe { ", observing" } else { "" };
                format!("{} ({:.12}{mode})", layer.name, layer.digest.to_string())
            });
            format!("activated {}", Vec::from_iter(named).join(", "))
        }
        Progress::Exceptions([]) => "no exception is left".into(),
        Progress::Exceptions(exceptions) => {
            let named = exceptions.iter().map(|exception| format!("{} until {:.0}", exception.name, exception.expires));
            format!("exceptions in force: {}", Vec::from_iter(named).join(", "))
        }
        Progress::Refused(reason) => format!("warning: {reason}"),
        Progress::Decided(decision, applied) => {
            let outcome = match applied {
                Applied::Done => "is carried out",
                Applied::Repeated => "was carried out before",
                Applied::Refused(reason) => &format!("is refused: {reason}"),
            };
            format!("the decision of {} about session {} {outcome}", decision.by, decision.session)
        }
        Progress::CutOff(status) => {
            format!("warning: the policy stays in force, and may be stale; {}", status.freshness())
        }
        Progress::Current => "the policy is current".into(),
        Progress::Held(reason) => format!("warning: waiting for the whole policy: {reason}"),
        Progress::Stale(reason) => format!("warning: the server gives its last good policy: {reason}"),
        Progress::Shipped(count) => format!("shipped {count} event{}", if count == 1 { "" } else { "s" }),
        Progress::Rejected { id, reason } => format!("warning: event {id} stays in the local log alone: {reason}"),
        Progress::Failed(error) => format!("warning: will retry: {error}"),
    };
    writeln!(io::stderr(), "{}", inert(line)).ok();
}

/// A server's words must not steer the terminal.
fn inert(text: impl Display) -> String {
    text.to_string().replace(char::is_control, " ")
}

impl From<sync::Error> for Failure {
    fn from(error: sync::Error) -> Failure {
        Failure::new(if matches!(error, sync::Error::Setup(_)) { Exit::Usage } else { Exit::Internal }, inert(error))
    }
}
