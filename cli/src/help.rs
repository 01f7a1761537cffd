//! The examples that end each command's help, and shell completions.

use std::io::{self, Write};

use clap::{Command, CommandFactory};

use crate::Cli;
use crate::exit::{Exit, Outcome};

const EXAMPLES: &str = "\
gatec init --pack git --pack secrets
gatec import claude .claude/settings.json -o COMMITMENTS.yaml
gatec import codex ~/.codex/rules/default.rules
gatec compile COMMITMENTS.yaml -o policy.bundle
gatec compile base.yaml team.yaml -o policy.bundle
gatec compile COMMITMENTS.yaml --sign gatec.key --emit k8s -o policy.yaml
gatec compile --schema > commitments.schema.json
gatec diff origin/main:COMMITMENTS.yaml COMMITMENTS.yaml
gatec diff old.bundle new.bundle --format json
gatec diff HEAD:deploy/sets.yaml deploy/sets.yaml --format markdown --fail-on weaker
gatec check --commitments COMMITMENTS.yaml --tool bash --command 'git push -f' --explain
gatec check --bundle policy.bundle --batch < calls.jsonl
gatec test COMMITMENTS.yaml --junit junit.xml
gatec replay --commitments COMMITMENTS.yaml ~/.claude/projects ~/.codex/sessions
gatec replay --commitments new.yaml --baseline old.yaml calls.jsonl --fail-on weaker
gatec replay --bundle policy.bundle --server https://gatec.example.com --since 2027-01-01
gatec keygen
gatec verify policy.bundle --key gatec.pub
gatec inspect policy.bundle
gatec install claude
gatec install codex --scope managed --policy /etc/gatec/policy.bundle
gatec uninstall claude
gatec doctor
gatec judge eval cases.jsonl
gatec approve 1f2e3d4c --reason 'The release is planned'
gatec checkpoint list
gatec checkpoint restore 12 --dry-run
gatec evidence report
gatec audit status
gatec audit accept --prompt 'Put the tests back, then go on'
gatec events --since 1h --outcome block
gatec events --server https://gatec.example.com -n shop --follow --limit 10
gatec events --server https://gatec.example.com --since 2027-01-01 --until 2027-02-01 --csv > january.csv
gatec fleet --server https://gatec.example.com
gatec exception no-force-push --for 2h --reason 'Incident 4711' | kubectl apply -f -
gatec inject deployment.yaml | kubectl apply -f -
gatec sync --server https://gatec.example.com --token-file token
gatec hook claude --bundle policy.bundle < payload.json
gatec serve dsh
gatec mcp
gatec completions bash > ~/.local/share/bash-completion/completions/gatec";

fn examples_of(name: &str) -> impl Iterator<Item = &'static str> {
    EXAMPLES.lines().filter(move |line| line.split(' ').nth(1) == Some(name))
}

pub fn command() -> Command {
    Cli::command().mut_subcommands(|command| {
        let examples = String::from_iter(examples_of(command.get_name()).map(|line| format!("\n  {line}")));
        let notes = command.get_after_help().map(|notes| format!("\n\n{notes}")).unwrap_or_default();
        command.after_help(format!("Examples:{examples}{notes}"))
    })
}

pub fn completions(shell: clap_complete::Shell) -> Outcome {
    // The generator panics if it cannot write.
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut command(), "gatec", &mut script);
    io::stdout().write_all(&script)?;
    Ok(Exit::Success)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_command_has_an_example_and_every_example_parses() {
        for subcommand in command().get_subcommands().filter(|it| !it.is_hide_set()) {
            assert!(examples_of(subcommand.get_name()).next().is_some(), "{}", subcommand.get_name());
        }
        for example in EXAMPLES.lines() {
            let words = shlex::split(example.split(['|', '<', '>']).next().unwrap()).unwrap();
            command().try_get_matches_from(words).unwrap_or_else(|error| panic!("{example}: {error}"));
        }
    }
}
