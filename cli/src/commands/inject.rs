//! `gatec inject`

use std::fmt::Display;
use std::fs::File;
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use gatec_agent::config::Config;
use gatec_fleet::inject::{self, AUTHORITIES_KEY, CONFIG_MAP, MAX_MANIFEST_BYTES, SETTINGS_KEY, Settings};
use gatec_gate::input;
use serde_json::Value;

use crate::exit::{Exit, Failure, Outcome, warn};
use crate::output;

#[derive(clap::Args)]
#[command(
    after_help = "With neither --server nor --settings, kubectl fetches the settings that the chart has installed."
)]
pub struct Args {
    /// Kubernetes manifests, as YAML or JSON. Default, and for `-`: standard input
    #[arg(value_name = "FILE")]
    files: Vec<PathBuf>,
    /// The same, as kubectl spells it
    #[arg(short = 'f', long = "filename", value_name = "FILE")]
    named_files: Vec<PathBuf>,
    /// The namespace that the chart is installed in
    #[arg(long, value_name = "NAME", default_value = "gatec-system", conflicts_with_all = ["server", "settings"])]
    controller_namespace: String,
    /// Take the settings from this YAML or JSON file
    #[arg(long, value_name = "FILE")]
    settings: Option<PathBuf>,
    /// The controller, as a pod reaches it
    #[arg(long, value_name = "URL")]
    server: Option<String>,
    /// The controller's certificate authority, as PEM
    #[arg(long, value_name = "FILE")]
    ca_file: Option<PathBuf>,
    /// The image that holds gatec
    #[arg(long)]
    image: Option<String>,
    /// Also pin this public key, or those in this file
    #[arg(long = "trusted-key", value_name = "KEY")]
    trusted_keys: Vec<String>,
}

pub fn run(args: Args) -> Outcome {
    let settings = settings(&args)?;
    let mut files = [args.files, args.named_files].concat();
    if files.is_empty() {
        files.push("-".into());
    }
    // Nothing is printed unless all of it is gated.
    let mut gated = String::new();
    for path in &files {
        let (injected, warnings) = inject::manifest(&read(path)?, &settings).map_err(|error| bad(path, error))?;
        warnings.iter().for_each(warn);
        gated += &injected;
    }
    output::stdout().write_all(gated.as_bytes())?;
    Ok(Exit::Success)
}

fn settings(args: &Args) -> Result<Settings, Failure> {
    let mut settings = match (&args.settings, &args.server) {
        (Some(path), _) => Settings::parse(&read(path)?).map_err(|error| bad(path, error))?,
        (None, Some(_)) => Settings::default(),
        (None, None) => installed(&args.controller_namespace).map_err(|problem| {
            let remedy = "pass --controller-namespace, or --server and --ca-file";
            Failure::new(Exit::Usage, format!("cannot get the installed settings; {remedy}: {problem}"))
        })?,
    };
    settings.server = args.server.clone().unwrap_or(settings.server);
    settings.image = args.image.clone().unwrap_or(settings.image);
    let authorities = args.ca_file.as_deref().map(|path| input::pem(path).map_err(|error| bad(path, error)));
    settings.authorities = authorities.transpose()?.or(settings.authorities);
    settings.trusted_keys.extend(super::signing::public_keys(&args.trusted_keys)?);
    settings.validate().map_err(|error| Failure::new(Exit::Usage, error))?;
    serde_json::from_value::<Config>(settings.config()).map_err(|error| Failure::new(Exit::Usage, error))?;
    if settings.authorities.is_none() && settings.ca_config_map.is_none() {
        warn("with no --ca-file, the sidecar trusts only the public authorities");
    }
    Ok(settings)
}

fn installed(namespace: &str) -> Result<Settings, Box<dyn std::error::Error>> {
    let mut kubectl = Command::new("kubectl");
    kubectl.args(["get", "configmap", CONFIG_MAP, "--output=json", &format!("--namespace={namespace}")]);
    let output = kubectl.stdin(Stdio::null()).output().map_err(|error| format!("kubectl: {error}"))?;
    if !output.status.success() {
        // Its log comes before its error.
        return Err(String::from_utf8_lossy(&output.stderr)
            .trim()
            .lines()
            .next_back()
            .unwrap_or("kubectl failed")
            .into());
    }
    let data = serde_json::from_slice::<Value>(&output.stdout)?["data"].take();
    let settings = Settings::parse(data[SETTINGS_KEY].as_str().unwrap_or_default())?;
    let authorities = data[AUTHORITIES_KEY].as_str().ok_or("the controller has not published its authority yet")?;
    Ok(Settings { authorities: Some(authorities.into()), ..settings })
}

fn read(path: &Path) -> Result<String, Failure> {
    let read = || {
        let source: Box<dyn Read> = if path == "-" { Box::new(io::stdin()) } else { Box::new(File::open(path)?) };
        input::text(source, MAX_MANIFEST_BYTES)
    };
    read().map_err(|error| bad(path, error))
}

fn bad(path: &Path, problem: impl Display) -> Failure {
    let name = if path == "-" { "standard input".into() } else { path.display().to_string() };
    Failure::new(Exit::BadFile, format!("{name}: {problem}"))
}
