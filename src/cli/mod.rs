//! The `bitray` program. `docs/cli.md` is its manual.

mod arguments;
mod arms;
mod bench;
mod checkpoint;
mod denoiser;
mod draft;
mod folder;
mod frames;
mod inspect;
mod job;
mod lens;
mod light;
mod manifest;
mod npy;
mod pack;
mod pictures;
mod recorder;
mod render;
mod sensor;
mod settings;
mod source;
mod terminal;
mod values;
mod verify;
mod watch;

use anyhow::Result;
use arguments::Command;
use clap::Parser;
use std::ffi::OsString;

const FAILURE: u8 = 1;
const BAD_USAGE: u8 = 2;

/// Runs the program, given its name and then its arguments, and returns its exit status. It sets up rayon's
/// global pool, so call it once, in a process of its own.
pub fn main(mut words: Vec<OsString>) -> u8 {
    if words.len() == 1 {
        words.push("render".into());
    }
    let outcome = match Command::try_parse_from(words) {
        Ok(command) => run(command),
        Err(error) if error.use_stderr() => return fail(BAD_USAGE, &usage_problem(&error)),
        Err(help) => terminal::say_lines(help),
    };
    outcome.map_or_else(|error| fail(status(&error), &format!("{error:#}")), |()| 0)
}

/// The same, where it can open MuJoCo's models too.
pub fn main_with_models(words: Vec<OsString>, reader: source::ModelReader) -> u8 {
    source::MODEL_READER.get_or_init(|| reader);
    main(words)
}

fn run(command: Command) -> Result<()> {
    match command {
        Command::Render(arguments) => match arguments.animation.frames {
            Some(span) => frames::run(&arguments, span),
            None => render::run(&arguments),
        },
        Command::Bench(arguments) => bench::run(&arguments),
        Command::Verify(arguments) => verify::run(&arguments),
        Command::Devices => inspect::devices(),
        Command::Pack(arguments) => pack::run(&arguments),
        Command::Info(arguments) => inspect::scene(&arguments),
    }
}

fn status(error: &anyhow::Error) -> u8 {
    if matches!(error.downcast_ref(), Some(bitray::Error::Cancelled)) { watch::INTERRUPTED } else { FAILURE }
}

fn fail(status: u8, problem: &str) -> u8 {
    terminal::complain(problem);
    status
}

/// The parser's complaint and its tips on one line, without the usage text that follows them.
fn usage_problem(error: &clap::Error) -> String {
    let text = error.to_string();
    let is_footer = |line: &str| line.starts_with("Usage:") || line.starts_with("For more information");
    let lines = text.trim_start_matches("error: ").lines().map(str::trim).filter(|line| !line.is_empty());
    let problem = lines.take_while(|line| !is_footer(line)).collect::<Vec<_>>().join(" ");
    format!("{}; see --help", problem.replace(" tip:", ";"))
}
