//! The examples that end each command's help, and shell completions.

use std::io::Write;

use clap::{Command, CommandFactory};

use crate::Cli;
use crate::exit::{Exit, Outcome};
use crate::output;

const EXAMPLES: &str = "\
gatec init --pack git --pack secrets
gatec import claude .claude/settings.json -o COMMITMENTS.yaml
gatec import codex ~/.codex/rules/default.rules
gatec compile COMMITMENTS.yaml -o policy.bundle
gatec compile base.yaml team.yaml -o policy.bundle
gatec compile COMMITMENTS.yaml --sign gatec.key -o signed.bundle
gatec compile COMMITMENTS.yaml --sign gatec.key --emit k8s -o - | kubectl apply -f -
gatec compile --schema > commitments.schema.json
gatec diff origin/main:COMMITMENTS.yaml COMMITMENTS.yaml
gatec diff old.bundle new.bundle --format json
gatec diff HEAD:deploy/sets.yaml deploy/sets.yaml --format markdown --fail-on weaker
gatec check --commitments COMMITMENTS.yaml --tool bash --command 'git push -f' --explain
gatec check --bundle policy.bundle --batch < calls.jsonl
gatec test
gatec test COMMITMENTS.yaml --junit junit.xml
gatec replay --commitments COMMITMENTS.yaml ~/.claude/projects ~/.codex/sessions
gatec replay --commitments new.yaml --baseline old.yaml calls.jsonl --fail-on weaker
gatec replay --bundle policy.bundle --server https://gatec.example.com --since 2027-01-01
gatec keygen -o release.key
gatec verify signed.bundle --key gatec.key.pub
gatec inspect policy.bundle
gatec install claude
gatec install codex --scope managed --policy /etc/gatec/policy.bundle
gatec uninstall claude
gatec doctor
gatec judge eval cases.jsonl
gatec approve 1f2e3d4c --reason 'The release is planned'
gatec checkpoint list
gatec checkpoint restore --dry-run
gatec checkpoint restore 1 --path deployment.yaml --yes
gatec evidence off
gatec evidence on
gatec evidence status
gatec evidence report
gatec audit status
gatec audit now
gatec audit history --limit 5
gatec audit accept --prompt 'Put the tests back, then go on'
gatec audit pause
gatec audit resume
gatec audit watch
gatec audit serve --listen 127.0.0.1:8080
gatec events --since 1h --outcome block
gatec events --server https://gatec.example.com -n shop --follow --limit 10
gatec events --server https://gatec.example.com --since 2027-01-01 --until 2027-02-01 --csv > january.csv
gatec fleet --server https://gatec.example.com
gatec exception no-force-push --for 2h --reason 'Incident 4711' | kubectl apply -f -
gatec inject deployment.yaml | kubectl apply -f -
gatec inject deployment.yaml --server https://gatec.gatec-system.svc
gatec sync --server https://gatec.example.com --token-file token
gatec hook claude --bundle policy.bundle < payload.json
gatec serve dsh
gatec mcp
gatec completions bash > ~/.local/share/bash-completion/completions/gatec
gatec completions zsh > ~/.zfunc/_gatec
gatec completions fish > ~/.config/fish/completions/gatec.fish";

const FIRST_STEPS: &str = "\
First steps, in a repository:
  gatec init             Write COMMITMENTS.yaml
  gatec install claude   Gate this harness's calls
  gatec doctor           Prove that the gate is live

`gatec COMMAND --help` gives each command's options and examples.";

pub fn command() -> Command {
    Cli::command().after_help(FIRST_STEPS).mut_subcommands(|command| with_examples(command, "gatec"))
}

/// `parent` is the words before the command's own name.
fn with_examples(command: Command, parent: &str) -> Command {
    let words = format!("{parent} {}", command.get_name());
    let is_own = |line: &&str| line.strip_prefix(&words).is_some_and(|rest| rest.is_empty() || rest.starts_with(' '));
    let examples = String::from_iter(EXAMPLES.lines().filter(is_own).map(|line| format!("\n  {line}")));
    if examples.is_empty() {
        return command;
    }
    let notes = command.get_after_help().map(|notes| format!("\n\n{notes}")).unwrap_or_default();
    command.after_help(format!("Examples:{examples}{notes}")).mut_subcommands(|inner| with_examples(inner, &words))
}

pub fn completions(shell: clap_complete::Shell) -> Outcome {
    // The generator panics if it cannot write.
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut command(), "gatec", &mut script);
    output::stdout().write_all(&script)?;
    Ok(Exit::Success)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_example_parses() {
        for example in EXAMPLES.lines() {
            let words = shlex::split(example.split(['|', '<', '>']).next().unwrap()).unwrap();
            command().try_get_matches_from(words).unwrap_or_else(|error| panic!("{example}: {error}"));
        }
    }
}
