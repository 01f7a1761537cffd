//! `gatec init`

use std::io::{self, IsTerminal, Write};

use clap::builder::PossibleValue;
use gatec_agent::install::{self, Places, Scope};
use gatec_compiler::{PACKS, Pack};

use crate::exit::{Exit, Outcome};
use crate::output;

/// The packs that suit any repository.
const USUAL: [&str; 3] = ["git", "secrets", "filesystem"];

#[derive(clap::Args)]
pub struct Args {
    /// Include this pack. Without the option a terminal is asked, and a script gets git, secrets and filesystem
    #[arg(long = "pack", value_name = "NAME", value_delimiter = ',', value_parser = PACKS.iter().map(choice).collect::<Vec<_>>())]
    packs: Vec<String>,
    /// Whose policy to begin: this repository's, yours for every repository, or the administrator's
    #[arg(long, value_parser = super::install::scope_parser(), default_value = "project")]
    scope: Scope,
    /// Ask nothing
    #[arg(long, short)]
    yes: bool,
    /// Replace a policy that is there
    #[arg(long)]
    force: bool,
}

fn short_name(pack: &Pack) -> &'static str {
    pack.name.trim_start_matches("gatec:")
}

fn choice(pack: &Pack) -> PossibleValue {
    PossibleValue::new(short_name(pack)).alias(pack.name).help(pack.description())
}

pub fn run(args: Args) -> Outcome {
    let path = install::new_policy_path(args.scope, &Places::here()?, args.force)?;
    let asks = !args.yes && io::stdin().is_terminal() && io::stderr().is_terminal();
    let mut text = String::from(
        "# What agents must not do here. `gatec check --help` shows how to try a call.\nversion: 1\ninclude:\n",
    );
    for pack in PACKS {
        let is_usual = USUAL.contains(&short_name(pack));
        let is_wanted = match &args.packs[..] {
            [] if asks => confirm(pack, is_usual)?,
            [] => is_usual,
            named => named.iter().any(|name| name == pack.name || name == short_name(pack)),
        };
        text += &format!("  {}- {} # {}\n", if is_wanted { "" } else { "# " }, pack.name, pack.description());
    }
    install::write_policy(path.clone(), text + include_str!("init.yaml"), args.scope)?;
    writeln!(output::stdout(), "Wrote {}. Next: `gatec install claude`, or another harness.", path.display())?;
    Ok(Exit::Success)
}

fn confirm(pack: &Pack, usually: bool) -> io::Result<bool> {
    loop {
        write!(
            io::stderr(),
            "{}: {} Include it? [{}] ",
            pack.name,
            pack.description(),
            if usually { "Y/n" } else { "y/N" }
        )?;
        let mut answer = String::new();
        io::stdin().read_line(&mut answer)?;
        match answer.trim().to_lowercase().as_str() {
            "" => return Ok(usually),
            "y" | "yes" => return Ok(true),
            "n" | "no" => return Ok(false),
            _ => {}
        }
    }
}
