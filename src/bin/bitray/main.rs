//! The `bitray` program. `docs/cli.md` is its manual.
#![forbid(unsafe_code)]

mod arguments;
mod arms;
mod bench;
mod folder;
mod inspect;
mod job;
mod manifest;
mod npy;
mod render;
mod terminal;
mod verify;

use anyhow::Result;
use arguments::Command;
use clap::Parser;
use std::process::ExitCode;

const FAILURE: u8 = 1;
const BAD_USAGE: u8 = 2;

fn main() -> ExitCode {
    let mut words: Vec<_> = std::env::args_os().collect();
    if words.len() == 1 {
        words.push("render".into());
    }
    let outcome = match Command::try_parse_from(words) {
        Ok(command) => run(command),
        Err(error) if error.use_stderr() => return fail(BAD_USAGE, &usage_problem(&error)),
        Err(help) => help.to_string().lines().try_for_each(terminal::say),
    };
    outcome.map_or_else(|error| fail(FAILURE, &format!("{error:#}")), |()| ExitCode::SUCCESS)
}

fn run(command: Command) -> Result<()> {
    match command {
        Command::Render(arguments) => render::run(&arguments),
        Command::Bench(arguments) => bench::run(&arguments),
        Command::Verify(arguments) => verify::run(&arguments),
        Command::Devices => inspect::devices(),
        Command::Info(arguments) => inspect::scene(&arguments),
    }
}

fn fail(status: u8, problem: &str) -> ExitCode {
    terminal::complain(problem);
    status.into()
}

/// The parser's complaint and its tips on one line, without the usage text that follows them.
fn usage_problem(error: &clap::Error) -> String {
    let text = error.to_string();
    let is_footer = |line: &str| line.starts_with("Usage:") || line.starts_with("For more information");
    let lines = text.trim_start_matches("error: ").lines().map(str::trim).filter(|line| !line.is_empty());
    let problem = lines.take_while(|line| !is_footer(line)).collect::<Vec<_>>().join(" ");
    format!("{}; see --help", problem.replace(" tip:", ";"))
}
