//! Fits a Markov chain to a sequence of states.
//!
//! `sequence FILE` reads one label per line, and `sequence -` reads standard input. `NA` marks a
//! gap. With no argument, it analyses a simulated path.

use std::error::Error;
use std::io::{self, Write};
use std::process::ExitCode;
use std::{env, fs};

use regenmc::Generator;
use regenmc::discrete::{self, Counts, LabelledCounts, Matrix, Sparse, order_test};
use regenmc::rand_core::SeedableRng;

type Result<T> = std::result::Result<T, Box<dyn Error>>;

const USAGE: &str = "usage: sequence [FILE | -], with one state label per line and NA for a gap";

fn main() -> ExitCode {
    match input().and_then(|text| report(&text, &mut io::stdout().lock())) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("sequence: {error}");
            ExitCode::FAILURE
        }
    }
}

fn input() -> Result<String> {
    let text = match &env::args_os().skip(1).collect::<Vec<_>>()[..] {
        [] => return simulated(),
        [name] if name == "-" => io::read_to_string(io::stdin()),
        [name] if name != "-h" && name != "--help" => fs::read_to_string(name),
        _ => return Err(USAGE.into()),
    };
    text.map_err(|error| format!("cannot read the input as UTF-8 text: {error}\n{USAGE}").into())
}

fn simulated() -> Result<String> {
    let weather = Matrix::new([[0.7, 0.2, 0.1], [0.3, 0.4, 0.3], [0.2, 0.3, 0.5]])?.simulator();
    let days = weather.path(0, Generator::seed_from_u64(1))?.take(2_000);
    Ok(days.map(|state| ["sun\n", "cloud\n", "rain\n"][state]).collect())
}

/// The stretches between gaps.
fn paths(text: &str) -> Result<Vec<Vec<&str>>> {
    let lines = text.trim_start_matches('\u{feff}').lines().zip(1..);
    let mut labels = Vec::new();
    for (label, line) in
        lines.flat_map(|(text, line)| text.split('\r').map(move |l| (l.trim(), line)))
    {
        if let Some(mark) = label.chars().find(|&c| c == ',' || c == ';' || c.is_control()) {
            return Err(
                format!("line {line} holds {mark:?}; give one label per line, in UTF-8").into()
            );
        }
        labels.extend(Some(label).filter(|label| !label.is_empty()));
    }
    Ok(labels.split(|&label| label == "NA").map(<[_]>::to_vec).collect())
}

fn report(text: &str, out: &mut impl Write) -> Result<()> {
    let paths = paths(text)?;
    let mut seen = LabelledCounts::new();
    for path in &paths {
        path.iter().try_for_each(|&label| seen.push(label))?;
        seen.end_path();
    }
    let seen = seen.sorted()?;
    let (labels, counts) = (seen.labels(), seen.counts());
    let frequencies = counts.state_frequencies::<f64>()?;
    writeln!(out, "{} transitions among {} states", counts.total(), labels.len())?;
    for (label, _) in labels.iter().zip(frequencies).filter(|(_, share)| *share == 0.0) {
        writeln!(out, "No step leads to {label:?}. If that is a heading, remove it.")?;
    }

    let width = labels.iter().map(|label| label.chars().count()).fold(4, usize::max).min(40);
    writeln!(
        out,
        "\n{:width$}  {:width$}     count  estimate   std. error  95% interval",
        "from", "to"
    )?;
    for (x, from) in labels.iter().enumerate() {
        for (y, p) in counts.transition_intervals(x, 0.95)? {
            let error = p.standard_error.map_or("-".into(), |error| format!("{error:.4}"));
            write!(out, "{from:width$}  {:width$}  {:8}  ", labels[y], counts.get(x, y))?;
            writeln!(out, "{:.7}  {error:10}  [{:.4}, {:.4}]", p.estimate, p.lower, p.upper)?;
        }
    }
    write_classes(counts, labels, width, out)?;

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

fn write_classes(
    counts: &Counts<Sparse>,
    labels: &[&str],
    width: usize,
    out: &mut impl Write,
) -> Result<()> {
    let (matrix, labels) = match counts.to_matrix::<f64>() {
        Err(discrete::Error::ZeroRow { row }) => {
            writeln!(
                out,
                "\nNo step leaves {:?}, so the estimate is no transition matrix.",
                labels[row]
            )?;
            let Ok((kept, counts)) = counts.largest_connected_set() else {
                return Ok(writeln!(out, "No state recurs, so there is no stationary law.")?);
            };
            writeln!(out, "What follows is for the largest connected set of states.")?;
            (counts.to_matrix()?, kept.iter().map(|&x| labels[x]).collect())
        }
        matrix => (matrix?, labels.to_vec()),
    };
    let law = matrix.stationary_within_classes()?;
    for class in matrix.classes().iter() {
        match class.period().filter(|_| class.is_closed()) {
            Some(period) => {
                writeln!(out, "\nClosed class of period {period}, with stationary law")?;
                class
                    .states()
                    .try_for_each(|x| writeln!(out, "{:width$}  {:.7}", labels[x], law[x]))?;
            }
            None => {
                let members: Vec<_> = class.states().map(|x| labels[x]).collect();
                writeln!(out, "\nTransient class: {}", members.join(", "))?;
            }
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn printed(text: &str) -> Result<String> {
        let mut out = Vec::new();
        report(text, &mut out)?;
        Ok(String::from_utf8(out)?)
    }

    #[test]
    fn the_way_a_file_was_saved_does_not_matter() -> Result<()> {
        let plain = simulated()?;
        for ending in ["\r\n", "\r", " \t\n\n  "] {
            assert_eq!(
                printed(&format!("\u{feff}{}", plain.replace('\n', ending)))?,
                printed(&plain)?
            );
        }
        Ok(())
    }

    #[test]
    fn a_gap_is_no_transition() -> Result<()> {
        let text = printed("a\na\nNA\nb\nb")?;
        assert!(text.starts_with("2 transitions among 2 states"), "{text}");
        assert_eq!(text.matches("Closed class").count(), 2);
        Ok(())
    }

    #[test]
    fn a_state_seen_last_is_left_out_of_the_law() -> Result<()> {
        let text = printed("a\nb\na\nc")?;
        assert!(
            text.contains("period 2, with stationary law\na     0.5000000\nb     0.5000000"),
            "{text}"
        );
        Ok(())
    }

    #[test]
    fn bad_files_are_named() {
        assert!(printed("a\n2,b").unwrap_err().to_string().contains("line 2"));
        assert!(printed("").unwrap_err().to_string().contains("too short"));
        assert!(printed("a").unwrap_err().to_string().contains("too short"));
    }
}
