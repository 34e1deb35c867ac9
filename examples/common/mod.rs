//! The command line, the progress bar and the models that the examples share.
#![allow(dead_code, reason = "no example uses all of it")]

pub mod eight_schools;
pub mod normal_mixture;
#[cfg(feature = "alloc")]
pub mod progress;
pub mod sensors;
pub mod twenty_modes;

use std::error::Error;
use std::process::ExitCode;

pub type Outcome = Result<(), Box<dyn Error>>;

/// Runs `example` with the value of `--seed`, 1 by default, and the other arguments.
pub fn main(example: impl FnOnce(u64, &[String]) -> Outcome) -> ExitCode {
    let outcome = parse().and_then(|(seed, rest)| example(seed, &rest));
    outcome.map_or_else(
        |error| {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        },
        |()| ExitCode::SUCCESS,
    )
}

fn parse() -> Result<(u64, Vec<String>), Box<dyn Error>> {
    let (mut seed, mut rest) = (1, Vec::new());
    let mut arguments = std::env::args_os().skip(1).map(|word| word.to_string_lossy().into_owned());
    while let Some(word) = arguments.next() {
        let value = match word.strip_prefix("--seed") {
            Some("") => arguments.next().unwrap_or_default(),
            Some(value) if value.starts_with('=') => value[1..].to_owned(),
            // `cargo bench` adds this.
            _ if word == "--bench" => continue,
            _ if word.starts_with("--") => {
                return Err(format!("unknown option {word}: the only one is --seed N").into());
            }
            _ => {
                rest.push(word);
                continue;
            }
        };
        seed = value.parse().map_err(|_| format!("--seed needs a whole number, not {value:?}"))?;
    }
    Ok((seed, rest))
}

/// The argument called `name`, as a whole number.
pub fn count(name: &str, word: &str) -> Result<u64, String> {
    word.parse().map_err(|_| format!("{name} needs a whole number, not {word:?}"))
}
