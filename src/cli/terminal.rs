//! All terminal output. Names come from files, so control codes are escaped.

use anyhow::{Context, Result};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use std::fmt::Display;
use std::io::{self, Write};
use std::time::Duration;

/// Prints one line on standard output.
pub fn say(line: impl Display) -> Result<()> {
    writeln!(io::stdout(), "{}", plain(&line.to_string())).context("cannot write to standard output")
}

/// Prints the program's own text, which may have several lines.
pub fn say_lines(text: impl Display) -> Result<()> {
    text.to_string().lines().try_for_each(say)
}

/// Prints an error on one line.
pub fn complain(problem: &str) {
    // If this fails too, the exit status still tells.
    let _ = writeln!(io::stderr(), "bitray: error: {}", plain(problem));
}

/// What was loaded, once its warnings are printed.
pub fn warned<T>(report: bitray::Report<T>) -> T {
    for warning in &report.warnings {
        let _ = writeln!(io::stderr(), "bitray: warning: {}", plain(warning));
    }
    report.value
}

/// Text with its control, line-break and direction codes written as JSON's escapes, so that JSON stays JSON.
fn plain(text: &str) -> String {
    let is_code = |c: char| c.is_control() || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    text.chars().map(|c| if is_code(c) { format!("\\u{:04x}", u32::from(c)) } else { c.into() }).collect()
}

/// A spinner on standard error, if that is a terminal, until it is dropped.
pub fn spinner(activity: &'static str) -> ProgressBar {
    progress(ProgressBar::no_length(), "{spinner} {msg} {elapsed}", activity)
}

/// Like [`spinner`], with a progress bar of this many steps.
pub fn bar(activity: &'static str, steps: u64) -> ProgressBar {
    progress(ProgressBar::new(steps), "{spinner} {msg} {bar:30} {percent}%, {eta} left", activity)
}

fn progress(bar: ProgressBar, template: &str, activity: &'static str) -> ProgressBar {
    let style = ProgressStyle::with_template(template).expect("the templates above are valid");
    let bar = bar.with_style(style).with_message(activity).with_finish(ProgressFinish::AndClear);
    if !bar.is_hidden() {
        bar.enable_steady_tick(Duration::from_millis(200));
    }
    bar
}

/// A number of things, as in "1 camera" and "2 cameras".
pub fn count(number: impl Display, noun: &str) -> String {
    let number = number.to_string();
    format!("{number} {noun}{}", if number == "1" { "" } else { "s" })
}

/// Names what the loader left out of a scene, if anything.
pub fn say_left_out(scene: &bitray::Outline) -> Result<()> {
    if scene.ignored.is_empty() {
        Ok(())
    } else {
        say(format_args!("Left out of the scene: {}.", scene.ignored.join("; ")))
    }
}
