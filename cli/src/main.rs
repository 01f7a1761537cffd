//! The `gatec` program: arguments and printing.

// Rust's own start-up reads /proc and maps a signal stack; the hook needs neither.
#![cfg_attr(not(test), no_main)]

mod commands;
mod exit;
mod help;
mod output;
mod start;

use std::panic;

use clap::{FromArgMatches, Parser};

use crate::exit::{Exit, Failure};

/// Enforce commitments on the tool calls of AI coding agents.
#[derive(Parser)]
#[command(name = "gatec", version)]
struct Cli {
    #[command(subcommand)]
    command: commands::Command,
}

fn run() -> Exit {
    let outcome = panic::catch_unwind(|| match commands::hook::from_plain_arguments(std::env::args_os()) {
        Some(hook) => commands::hook::answer(&hook),
        None => {
            start::prepare();
            Cli::from_arg_matches(&help::command().get_matches()).unwrap_or_else(|error| error.exit()).command.run()
        }
    });
    outcome.map_or(Exit::Internal, |outcome| outcome.unwrap_or_else(Failure::report))
}
