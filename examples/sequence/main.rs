//! Fits a Markov chain to a file of states. `--help` says how; with no argument, it analyses a
//! simulated path.

mod read;
#[cfg(test)]
mod tests;
mod time;

use std::error::Error;
use std::ffi::OsString;
use std::io::{self, Write};
use std::process::ExitCode;
use std::{env, fs};

use regenmc::Generator;
use regenmc::discrete::{Counts, LabelledCounts, Matrix, Observations, Sparse, order_test};
use regenmc::rand_core::SeedableRng;
use unicode_normalization::UnicodeNormalization;

type Result<T> = std::result::Result<T, Box<dyn Error>>;

const USAGE: &str = "\
usage: sequence [--absorbing LABEL]... [--steps N] FILE

FILE, or - for standard input, holds one label per line, with NA for a gap. Or it is a table of id,
time and state, parted by commas, semicolons or tabs, in which a missing time is a gap.

  --absorbing LABEL  declares that this state is never left
  --steps N          prints the forecast from each state, N steps on";

/// A forecast from each state has the square of this many lines.
const MAX_FORECAST_STATES: usize = 200;

#[derive(Default)]
struct Options {
    file: Option<OsString>,
    absorbing: Vec<String>,
    steps: Option<u64>,
    help: bool,
}

fn main() -> ExitCode {
    match run() {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("sequence: {error}");
            ExitCode::FAILURE
        }
    }
}

fn run() -> Result<()> {
    let (options, mut out) = (options(env::args_os().skip(1))?, io::stdout().lock());
    if options.help {
        return Ok(writeln!(out, "{USAGE}")?);
    }
    let text = match &options.file {
        None if env::args_os().len() > 1 => return Err(format!("give a file\n{USAGE}").into()),
        None => Ok(simulated()?),
        Some(name) if name == "-" => io::read_to_string(io::stdin()),
        Some(name) => fs::read_to_string(name),
    };
    let text = text.map_err(|error| format!("cannot read the input as UTF-8 text: {error}"))?;
    report(&text, &options, &mut out)
}

fn options(mut arguments: impl Iterator<Item = OsString>) -> Result<Options> {
    let mut options = Options::default();
    while let Some(argument) = arguments.next() {
        let text = argument.to_string_lossy();
        let (flag, attached) = text.split_once('=').map_or((&*text, None), |(a, b)| (a, Some(b)));
        let mut value = || {
            let next = || Some(arguments.next()?.to_string_lossy().into_owned());
            attached.map(String::from).or_else(next).ok_or(format!("{flag} needs a value"))
        };
        match flag {
            "-h" | "--help" => options.help = true,
            "--absorbing" => options.absorbing.push(value()?.nfc().collect()),
            "--steps" => {
                let value = value()?;
                let refusal = |_| format!("--steps takes a whole number from 0, not {value:?}");
                options.steps = Some(value.parse().map_err(refusal)?);
            }
            _ if options.file.is_none() && !text.starts_with("--") => options.file = Some(argument),
            _ => return Err(format!("unexpected argument {text:?}\n{USAGE}").into()),
        }
    }
    Ok(options)
}

fn simulated() -> Result<String> {
    let weather = Matrix::new([[0.7, 0.2, 0.1], [0.3, 0.4, 0.3], [0.2, 0.3, 0.5]])?.simulator();
    let days = weather.path(0, Generator::seed_from_u64(1))?.take(2_000);
    Ok(days.map(|state| ["sun\n", "cloud\n", "rain\n"][state]).collect())
}

fn report(text: &str, options: &Options, out: &mut impl Write) -> Result<()> {
    let read::Data { mut paths, notes } = read::read(text)?;
    paths.retain(|path| path.len() > 1);
    if paths.is_empty() {
        let cause = "the input is too short, or has no two states one step apart.";
        return Err([&[cause.into()], &notes[..]].concat().join(" ").into());
    }
    let data = Observations::from_paths(paths.iter().map(|path| path.iter().cloned()))?;
    let data = data.absorbing(&options.absorbing)?;
    let mut seen = LabelledCounts::new();
    for path in &paths {
        path.iter().try_for_each(|label| seen.push(label.as_str()))?;
        seen.end_path();
    }
    let seen = seen.sorted()?;
    let (labels, counts) = (seen.labels(), seen.counts());
    let declared = |x: usize| options.absorbing.iter().any(|label| label == labels[x]);
    let unknown: Vec<_> =
        (0..labels.len()).filter(|&x| counts.departures(x) == 0 && !declared(x)).collect();
    let question = |x: usize| {
        format!("No step leaves {0:?}. Does it absorb? Then give --absorbing {0:?}.", labels[x])
    };
    let stuck = |&x: &usize| counts.departures(x) == counts.get(x, x) && !declared(x);
    if let (Some(x), Some(_)) = ((0..labels.len()).find(stuck), options.steps) {
        return Err(format!(
            "{} If the data merely end there, write NA in its place.",
            question(x)
        )
        .into());
    }
    if options.steps.is_some() && labels.len() > MAX_FORECAST_STATES {
        return Err(format!("--steps takes up to {MAX_FORECAST_STATES} states; merge some").into());
    }

    writeln!(out, "{} transitions among {} states", counts.total(), labels.len())?;
    notes.iter().try_for_each(|note| writeln!(out, "{note}"))?;
    let mut times_seen = std::collections::BTreeMap::<_, usize>::new();
    paths.iter().flatten().for_each(|label| *times_seen.entry(label).or_default() += 1);
    let once = times_seen.iter().filter(|seen| *seen.1 == 1 && !options.absorbing.contains(seen.0));
    for (label, _) in once.take(10) {
        writeln!(out, "{label:?} appears only once. If it is a misspelling, correct it.")?;
    }
    let width = labels.iter().map(|label| label.chars().count()).fold(4, usize::max).min(40);
    writeln!(
        out,
        "\n{:width$}  {:width$}     count  estimate   std. error  95% interval",
        "from", "to"
    )?;
    for (x, from) in labels.iter().enumerate().filter(|&(x, _)| !declared(x)) {
        for (y, p) in counts.transition_intervals(x, 0.95)? {
            let error = p.standard_error.map_or("-".into(), |error| format!("{error:.4}"));
            write!(out, "{from:width$}  {:width$}  {:8}  ", labels[y], counts.get(x, y))?;
            writeln!(out, "{:.7}  {error:10}  [{:.4}, {:.4}]", p.estimate, p.lower, p.upper)?;
        }
    }
    unknown.iter().try_for_each(|&x| writeln!(out, "\n{}", question(x)))?;
    write_classes(counts, labels, &unknown, width, out)?;
    write_order_test(&paths, out)?;
    options.steps.map_or(Ok(()), |steps| write_forecasts(&data, steps, width, out))
}

/// The `unknown` states were never left. Steps into them still make a class transient.
fn write_classes(
    counts: &Counts<Sparse>,
    labels: &[&str],
    unknown: &[usize],
    width: usize,
    out: &mut impl Write,
) -> Result<()> {
    let ends: Vec<_> = (0..labels.len()).filter(|&x| counts.departures(x) == 0).collect();
    let matrix = counts.to_matrix_with_absorbing::<f64>(&ends)?;
    let law = matrix.stationary_within_classes()?;
    for class in matrix.classes().iter() {
        let members: Vec<_> = class.states().map(|x| labels[x]).collect();
        match class.period().filter(|_| class.is_closed()) {
            _ if class.states().any(|x| unknown.binary_search(&x).is_ok()) => {}
            Some(_) if members.len() == 1 => writeln!(out, "\nAbsorbing state: {}", members[0])?,
            Some(period) => {
                writeln!(out, "\nClosed class of period {period}, with stationary law")?;
                class
                    .states()
                    .try_for_each(|x| writeln!(out, "{:width$}  {:.7}", labels[x], law[x]))?;
            }
            None => writeln!(out, "\nTransient class: {}", members.join(", "))?,
        }
    }
    // One long path that ends on a new label says little about that label.
    if let ([last], Ok((kept, inner))) = (unknown, counts.largest_connected_set())
        && counts.entries().filter(|entry| entry.1 == *last).map(|entry| entry.2).sum::<u64>() == 1
    {
        writeln!(
            out,
            "\nIf the data merely end in {:?}, the largest connected set has the stationary law",
            labels[*last]
        )?;
        let law = inner.to_matrix::<f64>()?.stationary_within_classes()?;
        kept.iter()
            .zip(law)
            .try_for_each(|(&x, p)| writeln!(out, "{:width$}  {p:.7}", labels[x]))?;
    }
    Ok(())
}

fn write_order_test(paths: &[Vec<String>], out: &mut impl Write) -> Result<()> {
    write!(out, "\nFirst order against second: ")?;
    match order_test(paths) {
        Err(reason) => writeln!(out, "{reason}")?,
        Ok(test) => {
            let (statistic, degrees) = (test.statistic, test.degrees_of_freedom);
            writeln!(
                out,
                "χ² = {statistic:.3} on {degrees} degrees of freedom, p = {:.4}",
                test.p_value
            )?;
            if test.smallest_expected < 5.0 {
                writeln!(
                    out,
                    "An expected count is only {:.2}, so p is rough.",
                    test.smallest_expected
                )?;
            }
        }
    }
    Ok(())
}

fn write_forecasts(
    data: &Observations<String>,
    steps: u64,
    width: usize,
    out: &mut impl Write,
) -> Result<()> {
    let labels = data.labels();
    let forecasts = data.fit()?.intervals(|chain| chain.forecasts(steps))?;
    writeln!(
        out,
        "\nForecast {steps} step(s) on\n{:width$}  {:width$}  probability  95% interval",
        "from", "to"
    )?;
    for (from, row) in labels.iter().zip(forecasts.chunks(labels.len())) {
        for (to, p) in labels.iter().zip(row) {
            writeln!(
                out,
                "{from:width$}  {to:width$}  {:<11.4}  [{:.4}, {:.4}]",
                p.estimate, p.lower, p.upper
            )?;
        }
    }
    Ok(())
}
