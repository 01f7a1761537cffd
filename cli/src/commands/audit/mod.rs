//! `gatec audit`

mod editor;
mod text;
mod view;

use std::io::{self, IsTerminal, Write};
use std::net::{SocketAddr, TcpListener};
use std::path::PathBuf;

use gatec_agent::audit::{Audit, Error, POLL, has_hung_up, http};
use gatec_agent::printable::{json_line, line, lines};
use gatec_agent::scene;
use gatec_session::audit::Reason;
use gatec_session::audit::machine::{Refusal, RollBack};

use super::person;
use super::session::Choice;
use crate::exit::{Exit, Failure, Outcome};
use crate::output;

const MIN_TOKEN_BYTES: usize = 16;

#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    choice: Choice,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Say whether the agent is paused, and show the remediation that waits
    Status,
    /// Audit the whole goal now, and wait for the verdict
    Now {
        /// Also report what is unmet or unproven, as at the session's end
        #[arg(long = "final")]
        is_final: bool,
        /// Return once the audit is asked for
        #[arg(long)]
        no_wait: bool,
    },
    /// List the audits, from the oldest
    History {
        /// How many of the latest to list
        #[arg(long, value_name = "N", default_value_t = 1000, value_parser = clap::value_parser!(u64).range(1..))]
        limit: u64,
    },
    /// Let the remediation that waits reach the agent
    Accept(Acceptance),
    /// Deny the agent's calls until `resume`
    Pause,
    /// End a pause, unless a critical verdict caused it
    Resume,
    /// Follow the audit, and act on it with single keys
    Watch,
    /// Serve /api/audit/snapshot and /api/audit/watch to this machine
    Serve {
        /// A loopback address
        #[arg(long, value_name = "ADDR", default_value = "127.0.0.1:0")]
        listen: SocketAddr,
        /// Holds the token that requests must give; by default a new one is printed
        #[arg(long, value_name = "FILE")]
        token_file: Option<PathBuf>,
    },
    /// Run the audits that are due; hooks and plugins start this
    #[command(hide = true)]
    Work {
        #[arg(long, conflicts_with = "relay")]
        job: Option<String>,
        /// Put the questions to the plugin on the standard streams
        #[arg(long)]
        relay: bool,
    },
}

#[derive(clap::Args)]
struct Acceptance {
    /// The audit that you have read; any other is refused
    id: Option<String>,
    /// Tell the agent this instead
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    prompt: Option<String>,
    /// Edit the remediation in $VISUAL or $EDITOR first
    #[arg(long)]
    edit: bool,
    /// First restore a checkpoint; by default the one from the last audit that passed
    #[arg(long, alias = "rollback", value_name = "CHECKPOINT", require_equals = true)]
    roll_back: Option<Option<String>>,
}

impl From<Error> for Failure {
    fn from(error: Error) -> Failure {
        let exit = match error {
            Error::Session(scene::Error::Unknown(_) | scene::Error::NoneHere(_)) | Error::InSidecar => Exit::Usage,
            Error::Refused(_) | Error::NotInPolicy | Error::Reviewer(_) | Error::RollBack(_) => Exit::Blocked,
            Error::NoReviewer | Error::Settings(_) | Error::Session(_) | Error::Config(_) => Exit::BadFile,
            Error::Io(_) => Exit::Internal,
        };
        Failure::new(exit, error)
    }
}

pub fn run(Args { command, choice }: Args) -> Outcome {
    let find = || Audit::find(choice.session.as_deref());
    let status = |audit: &Audit| print_status(audit, choice.json);
    match command {
        Command::Status => status(&find()?)?,
        Command::Now { is_final, no_wait } => {
            let audit = find()?;
            let after = audit.request(if is_final { Reason::Final } else { Reason::Manual })?;
            let record = (!no_wait).then(|| output::with_progress("auditing", || audit.outcome(after))).transpose()?;
            status(&audit)?;
            record.and_then(|record| record.failure).map_or(Ok(()), |failure| Err(Error::Reviewer(failure.message)))?;
        }
        Command::History { limit } => match find()?.history(limit)? {
            records if choice.json => json_line(&mut output::stdout(), &records)?,
            records => output::stdout().write_all(text::history(&records).as_bytes())?,
        },
        Command::Accept(acceptance) => status(&accept(find()?, acceptance, &choice)?)?,
        Command::Pause => status(&find().and_then(|audit| audit.pause(person()).map(|()| audit))?)?,
        Command::Resume => status(&find().and_then(|audit| audit.resume(person()).map(|()| audit))?)?,
        Command::Watch if !choice.json && io::stdout().is_terminal() && io::stdin().is_terminal() => {
            view::run(&find()?)?
        }
        Command::Watch => follow(&find()?, choice.json)?,
        Command::Serve { listen, token_file } => serve(listen, token_file, &choice)?,
        Command::Work { job: Some(job), .. } => {
            serde_json::from_str::<gatec_agent::audit::Job>(&job)
                .map_err(|error| Failure::new(Exit::Usage, error))?
                .run()?;
        }
        Command::Work { relay: true, .. } => find()?.job().relay()?,
        Command::Work { .. } => find()?.job().run()?,
    }
    Ok(Exit::Success)
}

fn print_status(audit: &Audit, json: bool) -> Result<(), Failure> {
    let (snapshot, mut out) = (audit.snapshot()?, output::stdout());
    Ok(if json { json_line(&mut out, &snapshot) } else { out.write_all(text::status(&snapshot).as_bytes()) }?)
}

/// For a reader that is not a terminal.
fn follow(audit: &Audit, json: bool) -> Result<(), Failure> {
    let mut printed = None;
    while printed.is_none() || !has_hung_up(io::stdout()) {
        let snapshot = Some(audit.snapshot()?);
        if snapshot != printed {
            print_status(audit, json)?;
            printed = snapshot;
        }
        std::thread::sleep(POLL);
    }
    Ok(())
}

fn accept(
    audit: Audit,
    Acceptance { id, mut prompt, edit, roll_back }: Acceptance,
    choice: &Choice,
) -> Result<Audit, Failure> {
    let pending = audit.snapshot()?.pending.ok_or(Error::Refused(Refusal::NothingPending))?;
    if id.is_some_and(|id| id != pending.audit_id) {
        return Err(Error::Refused(Refusal::Stale(pending.audit_id)).into());
    }
    if edit {
        prompt = Some(editor::edit(prompt.as_deref().unwrap_or(&pending.prompt))?);
    }
    let roll_back = roll_back.map_or(RollBack::No, |named| named.map_or(RollBack::ToProposed, RollBack::To));
    let rollback = match (&roll_back, &pending.checkpoint) {
        (RollBack::To(to), _) | (RollBack::ToProposed, Some(to)) => {
            format!("Roll back to checkpoint {}, and tell", line(to))
        }
        _ => "Tell".into(),
    };
    let told = lines(prompt.as_deref().unwrap_or(&pending.prompt));
    choice.confirm(&format!("{}\n{told}\n\n{rollback} the agent this?", text::findings(&pending)))?;
    audit.accept(pending.audit_id, prompt, roll_back, person())?;
    Ok(audit)
}

fn serve(listen: SocketAddr, token_file: Option<PathBuf>, choice: &Choice) -> Result<(), Failure> {
    if !listen.ip().is_loopback() {
        return Err(Failure::new(Exit::Usage, "--listen takes a loopback address, since the server has no TLS"));
    }
    let read = |path: &PathBuf| {
        gatec_gate::input::settings(path)
            .map_err(|error| Failure::new(Exit::BadFile, format_args!("{}: {error}", path.display())))
    };
    let given = token_file.as_ref().map(read).transpose()?.map(|text| text.trim().to_owned());
    if given.as_ref().is_some_and(|token| token.len() < MIN_TOKEN_BYTES) {
        return Err(Failure::new(
            Exit::BadFile,
            format_args!("the token must have at least {MIN_TOKEN_BYTES} characters"),
        ));
    }
    let made = given.is_none().then(http::new_token).transpose()?;
    let listener = TcpListener::bind(listen)
        .map_err(|error| Failure::new(Exit::Usage, format_args!("cannot listen on {listen}: {error}")))?;
    let url = format!("http://{}", listener.local_addr()?);
    match &made {
        _ if choice.json => json_line(&mut output::stdout(), &serde_json::json!({"url": url, "token": made}))?,
        Some(token) => writeln!(output::stdout(), "Serving {url}/api/audit/snapshot?token={token}")?,
        None => writeln!(output::stdout(), "Serving {url}/api/audit/snapshot")?,
    }
    Ok(http::serve(listener, &given.or(made).unwrap_or_default(), choice.session.clone())?)
}
