//! `gatec keygen`, `verify` and `inspect`

use std::fmt::Display;
use std::fs::{self, OpenOptions};
use std::io::{self, Write};
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};

use gatec_agent::{policy, printable};
use gatec_fleet::signing::{self, MAX_SIGNATURES, PrivateKey, PublicKey};
use gatec_gate::bundle::{Bundle, BundleError, layout};
use gatec_gate::rule::{Mode, RuleId};
use serde_json::{Value, json};

use crate::exit::{Exit, Failure, Outcome};
use crate::output;

#[derive(clap::Args)]
pub struct KeygenArgs {
    /// Where to write the private key. The public key goes to FILE.pub. Neither is ever overwritten
    #[arg(short, long, value_name = "FILE", default_value = "gatec.key")]
    output: PathBuf,
}

#[derive(clap::Args)]
#[command(after_help = "Exit status: 0 signed by one of the keys, 1 not, 2 usage, 4 bad file.")]
pub struct VerifyArgs {
    /// What `gatec compile --sign` wrote
    bundle: PathBuf,
    /// A public key, or a file with one a line. Repeat it to accept any of several
    #[arg(long = "key", value_name = "KEY", required = true)]
    keys: Vec<String>,
}

#[derive(clap::Args)]
pub struct InspectArgs {
    /// What `gatec compile` wrote
    bundle: PathBuf,
    /// Print one line of JSON
    #[arg(long)]
    json: bool,
}

fn bad_key(path: &Path, cause: impl Display) -> Failure {
    // What is given for a file's name may be a secret, by mistake.
    let name = path.to_string_lossy();
    let name = if name.contains("PRIVATE KEY") { "that was given in place of a file's name" } else { &name };
    Failure::new(Exit::BadFile, format!("cannot use the key {name}: {cause}"))
}

fn key_text(path: &Path) -> Result<String, Failure> {
    gatec_gate::input::settings(path).map_err(|error| bad_key(path, error))
}

pub(super) fn private_key(path: &Path) -> Result<PrivateKey, Failure> {
    PrivateKey::from_pem(&key_text(path)?).map_err(|error| bad_key(path, error))
}

/// Each of `given` is a key or a file of keys.
pub(super) fn public_keys(given: &[String]) -> Result<Vec<PublicKey>, Failure> {
    let mut keys = Vec::new();
    for word in given {
        let path = Path::new(word);
        let text = if word.contains(':') && !path.exists() { word.clone() } else { key_text(path)? };
        keys.extend(PublicKey::list(&text).map_err(|error| bad_key(path, error))?);
    }
    Ok(keys)
}

pub fn keygen(args: KeygenArgs) -> Outcome {
    let key = PrivateKey::generate().map_err(|error| Failure::new(Exit::Internal, error))?;
    let create = |path: &Path, mode, text: String| {
        let file = OpenOptions::new().write(true).create_new(true).mode(mode).open(path);
        file.and_then(|mut file| file.write_all(text.as_bytes()).and_then(|()| file.sync_all()))
            .map_err(|error| Failure::new(Exit::BadFile, format!("cannot write {}: {error}", path.display())))
    };
    let (private, public) = (&args.output, args.output.with_added_extension("pub"));
    create(private, 0o600, key.to_pem())?;
    create(&public, 0o644, format!("{}\n", key.public())).inspect_err(|_| drop(fs::remove_file(private)))?;
    writeln!(io::stderr(), "wrote {}, to keep secret, and {}, to pin", private.display(), public.display()).ok();
    writeln!(output::stdout(), "{}", key.public())?;
    Ok(Exit::Success)
}

fn open(path: &Path) -> Result<Bundle, Failure> {
    Bundle::open(path).and_then(|bundle| bundle.verify().map(|()| bundle)).map_err(|error| unusable(path, error))
}

fn unusable(path: &Path, error: BundleError) -> Failure {
    Failure::new(Exit::BadFile, policy::Error::bundle(path, error))
}

pub fn verify(args: VerifyArgs) -> Outcome {
    let (keys, bundle) = (public_keys(&args.keys)?, open(&args.bundle)?);
    let refuse = |refusal| Failure::new(Exit::Blocked, format!("{} is refused: {refusal}", args.bundle.display()));
    let key = signing::signer(&bundle, &keys).map_err(refuse)?;
    let commit =
        bundle.provenance().commit.as_ref().map(|commit| format!(" from commit {}", printable::escape(commit)));
    writeln!(output::stdout(), "{}{} is signed by {key}", bundle.digest(), commit.unwrap_or_default())?;
    Ok(Exit::Success)
}

pub fn inspect(args: InspectArgs) -> Outcome {
    let bundle = open(&args.bundle)?;
    let rules = (0..bundle.rule_count()).map(|at| bundle.rule(RuleId(at)));
    let rules: Vec<_> = rules.collect::<Result<_, _>>().map_err(|error| unusable(&args.bundle, error))?;
    let signatures = bundle.provenance().signatures.iter().take(MAX_SIGNATURES).map(|signature| {
        let key = PublicKey::behind(signature);
        json!({"key": key, "valid": key.is_some_and(|key| key.made(signature, &bundle))})
    });
    let commitments = rules
        .iter()
        .map(|rule| json!({"id": rule.id, "statement": rule.statement, "severity": rule.severity, "mode": rule.mode}));
    let report = json!({
        "digest": bundle.digest(), "format": layout::VERSION, "bytes": bundle.as_bytes().len(),
        "commit": bundle.provenance().commit, "signatures": Vec::from_iter(signatures),
        "defaults": bundle.settings(), "commitments": Vec::from_iter(commitments),
    });
    let mut out = io::BufWriter::new(output::stdout());
    if args.json { printable::json_line(&mut out, &report) } else { describe(&mut out, &report) }?;
    out.flush()?;
    Ok(Exit::Success)
}

fn describe(out: &mut impl Write, report: &Value) -> io::Result<()> {
    let text = |value: &Value| match value {
        Value::String(text) => printable::escape(text.trim()),
        Value::Null => "none".into(),
        other => other.to_string(),
    };
    let list = |key: &str| report[key].as_array().map_or(&[][..], Vec::as_slice);
    for key in ["digest", "format", "bytes", "commit", "defaults"] {
        writeln!(out, "{key:<13}{}", text(&report[key]))?;
    }
    if list("signatures").is_empty() {
        writeln!(out, "signature    none")?;
    }
    for signature in list("signatures") {
        let state = if signature["valid"] == true { "valid" } else { "FALSE" };
        writeln!(out, "signature    {} ({state})", text(&signature["key"]))?;
    }
    writeln!(out, "commitments  {}", list("commitments").len())?;
    for rule in list("commitments") {
        let observed = if rule["mode"] == json!(Mode::Observe) { " (observe)" } else { "" };
        writeln!(
            out,
            "  {:<5}  {}{observed}: {}",
            text(&rule["severity"]),
            text(&rule["id"]),
            text(&rule["statement"])
        )?;
    }
    Ok(())
}
