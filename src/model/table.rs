//! A posterior as a table.

use alloc::format;
use alloc::string::{String, ToString};
use alloc::vec;
use core::fmt::{self, Display};

use super::layout::HEADING;
use super::{Posterior, Summary};
use crate::run::report::cells;
use crate::run::table::{self, magnitude, rounded};

/// A vector with more entries than this shows only the first [`SHOWN`].
const LONG: usize = 12;
const SHOWN: usize = 5;

fn row(name: &str, summary: Summary) -> [String; 8] {
    let Summary { mean, sd, low, median, high } = summary;
    // An untrusted mean gets the digits that the spread would give it.
    let [name, value, error, _, _, size] = cells(name, mean, sd);
    // A heavy tail inflates the deviation, and must not round the quantiles away.
    let width = if high > low { sd.min(high - low) } else { sd };
    let spread =
        |x: f64| if width > 0.0 { rounded(x, magnitude(width) - 2) } else { format!("{x}") };
    let sd = if sd > 0.0 { rounded(sd, magnitude(sd) - 2) } else { "0".into() };
    [name, value, error, sd, spread(low), spread(median), spread(high), size]
}

impl Display for Posterior<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let heading = [HEADING, "mean", "error", "sd", "2.5%", "50%", "97.5%", "ess"];
        let (mut rows, mut remarks) = (vec![heading.map(String::from)], vec![]);
        for group in &self.facts.layout.groups {
            let length = group.rows.len();
            let shown = if length > LONG && !f.alternate() { SHOWN } else { length };
            rows.extend(
                group.rows[..shown].iter().map(|&i| row(&self.facts.names[i], self.summaries[i])),
            );
            if shown < length {
                let name = &group.name;
                remarks.push(format!(
                    "# {name} has {} more entries: print with {{:#}}",
                    length - shown
                ));
            }
        }
        match self.log_evidence() {
            Ok(evidence) => {
                let [name, value, error, ..] = cells("log_evidence", evidence, 0.01);
                let mut row = [const { String::new() }; 8];
                row[..3].clone_from_slice(&[name, value, error]);
                rows.push(row);
            }
            Err(error) => remarks.push(format!("# {error}")),
        }
        let mut text = String::new();
        table::write(&mut text, &rows)?;
        f.write_str(text.trim_end())?;
        let modes = self.findings().modes.len();
        if modes > 1 {
            remarks.push(format!(
                "# the posterior has {modes} modes, and a mean may lie between them"
            ));
        }
        // A NaN far from the mass is usual in a model, and its free coordinates would say nothing.
        let mut report = self.report().clone();
        report.far_nan = None;
        let report = report.to_string();
        let warnings = report.lines().filter(|line| line.starts_with('#'));
        warnings
            .chain(remarks.iter().map(String::as_str))
            .try_for_each(|line| write!(f, "\n{line}"))
    }
}
