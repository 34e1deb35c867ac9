//! Finds the modes of a mixture of normal laws from its log-density and the box [−1, 11]ᵈ alone.
//!
//! With no argument it takes the twenty modes of Liang and Wong (2001), where E[x1] = 4.478,
//! E[x2] = 4.905, E[x1²] = 25.60468, E[x2²] = 33.91964 and log Z = 0. `mixture FILE` reads one
//! component from each line: its weight, its standard deviation and d means, apart by spaces or
//! commas. log Z is then the logarithm of the sum of the weights. The density is in
//! `common/normal_mixture.rs`.

mod common;

use std::process::ExitCode;

use common::normal_mixture::{Component, NormalMixture};
use regenmc::Tuner;
use regenmc::run::Coordinates;

fn main() -> ExitCode {
    common::main(|seed, arguments| {
        let target = match arguments {
            [] => NormalMixture::twenty_modes(),
            [path] => {
                let text = std::fs::read_to_string(path)
                    .map_err(|error| format!("cannot read {path} as UTF-8 text: {error}"))?;
                parse(&text).map_err(|error| format!("{path}: {error}"))?
            }
            _ => return Err("usage: mixture [FILE] [--seed N]".into()),
        };
        let (dimension, names) = (target.dimension(), target.names());
        let (low, high) = (vec![-1.0; dimension], vec![11.0; dimension]);

        let frozen = Tuner::in_box(target, low, high)?.seed(seed).tune()?;
        let (findings, run) = (frozen.findings.clone(), frozen.run());
        let report =
            run.start(names, Coordinates)?.on_progress(common::progress::bar()).finish()?;
        println!("{report}\n{findings}");
        Ok(())
    })
}

/// Skips blank lines, and whatever follows a `#`.
fn parse(text: &str) -> Result<NormalMixture, String> {
    let mut components: Vec<Component> = Vec::new();
    for (line, number) in text.trim_start_matches('\u{feff}').split('\n').flat_map(lines).zip(1..) {
        let line = line
            .split('#')
            .next()
            .unwrap_or(line)
            .trim_matches(|c: char| c == ',' || c.is_whitespace());
        if line.is_empty() {
            continue;
        }
        let component = component(line).map_err(|error| format!("line {number}: {error}"))?;
        let (found, expected) =
            (component.mean.len(), components.first().unwrap_or(&component).mean.len());
        if found != expected {
            return Err(format!(
                "line {number}: the dimension is {found}, but {expected} on the lines above"
            ));
        }
        components.push(component);
    }
    components.retain(|component| component.weight > 0.0);
    if components.is_empty() {
        return Err(
            "no component has weight: give a weight, a standard deviation and means on each line"
                .into(),
        );
    }
    Ok(NormalMixture::new(components))
}

/// The lines in a piece of text with no line feed, where old files have carriage returns.
fn lines(text: &str) -> impl Iterator<Item = &str> {
    text.strip_suffix('\r').unwrap_or(text).split('\r')
}

fn component(line: &str) -> Result<Component, String> {
    let fields: Vec<Vec<&str>> =
        line.split(',').map(|field| field.split_whitespace().collect()).collect();
    if fields.iter().any(Vec::is_empty) {
        return Err("a number is missing between two commas".into());
    }
    // "0,5 0,1 3" could be three numbers or five.
    if line.contains(',')
        && fields.iter().any(|words| words.len() > 1)
        && !line.contains('.')
        && !line.contains(", ")
    {
        return Err("these commas may be decimal marks: write decimal points".into());
    }
    let number = |word: &&str| {
        let value = word.parse::<f64>().ok().filter(|value| value.is_finite());
        value.ok_or(format!("{word:?} is not a finite number: separate numbers by spaces or commas, and start any other text with #"))
    };
    match &fields.concat().iter().map(number).collect::<Result<Vec<_>, _>>()?[..] {
        [weight, ..] if *weight < 0.0 => Err(format!("the weight {weight} is negative")),
        [_, sd, ..] if *sd < 1e-100 => {
            Err(format!("the standard deviation {sd} must be positive, from 1e-100"))
        }
        [weight, sd, mean @ ..] if !mean.is_empty() => {
            Ok(Component { weight: *weight, sd: *sd, mean: mean.into() })
        }
        _ => Err("give a weight, a standard deviation and at least one mean".into()),
    }
}

#[test]
fn files_as_people_save_them_read_alike() {
    let read = |text| format!("{:?}", parse(text).unwrap());
    let plain = read("1 0.5 2 3\n3 0.25 7 8\n");
    assert_eq!(read("\u{feff}# modes\r\n 1, 0.5 ,2,3,\r\n\r\n,,,\r\n3\t0.25  7 8 # last"), plain);
    assert_eq!(read("1 0.5 2 3\r3 0.25 7 8\r"), plain);
}

#[test]
fn a_malformed_line_is_named() {
    for bad in ["1 0.5", "1 0 2", "-1 1 2", "1 1 nan", "1 1 two", "1,,1,2", "1 1 2 3", "0,5 1"] {
        let error = parse(&format!("1 1 2\r\n\r\n{bad}\r\n")).unwrap_err();
        assert!(error.starts_with("line 3: "), "{bad}: {error}");
    }
    assert!(parse("\n0 1 2\n").is_err());
}
