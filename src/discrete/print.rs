//! Numbers, tables, matrices and counts as text. A precision, as in `{:.2}`, sets the decimals.

use core::fmt::{self, Display, Formatter, Write};

use super::{Counts, IntervalEstimate, Matrix, Storage, Table};
use crate::Scalar;

/// The most states that are printed as a grid.
const GRID: usize = 16;
/// The most lines of a list, and the most entries in a line, unless `{:#}` asks for all.
const LISTED: usize = 100;

/// A number with these decimals, or with an exponent where they would hide it or be too long.
#[derive(Clone, Copy)]
pub(super) struct Figure(pub f64, pub usize);

impl Display for Figure {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let Self(value, decimals) = *self;
        match value.abs() {
            0.0 => f.write_str("0"),
            size if size < libm::exp10(-(decimals as f64)) || size >= 1e15 => {
                write!(f, "{value:.1e}")
            }
            _ => write!(f, "{value:.decimals$}"),
        }
    }
}

pub(super) fn decimals(f: &Formatter<'_>) -> usize {
    f.precision().unwrap_or(4)
}

/// As [`decimals`], but by default enough for three digits of `largest`, where eight will do.
pub(super) fn decimals_for(f: &Formatter<'_>, largest: f64) -> usize {
    let enough = |&decimals: &usize| largest >= libm::exp10(2.0 - decimals as f64);
    f.precision().or((4..=8).find(enough)).unwrap_or(4)
}

pub(super) fn listed(f: &Formatter<'_>) -> usize {
    if f.alternate() { usize::MAX } else { LISTED }
}

/// The characters that `text` takes.
pub(super) fn width(text: impl Display) -> usize {
    struct Counter(usize);
    impl Write for Counter {
        fn write_str(&mut self, text: &str) -> fmt::Result {
            self.0 += text.chars().count();
            Ok(())
        }
    }
    let mut counter = Counter(0);
    _ = write!(counter, "{text}");
    counter.0
}

/// A square table, given each row's entries in order: as a grid if it is small, and else as a list.
pub(super) fn square<N: Display, V: Display, R: Iterator<Item = (usize, V)>>(
    f: &mut Formatter<'_>,
    states: usize,
    name: impl Fn(usize) -> N,
    row: impl Fn(usize) -> R,
) -> fmt::Result {
    if states > GRID {
        let most = listed(f);
        for x in 0..states.min(most) {
            write!(f, "{}{} →", if x == 0 { "" } else { "\n" }, name(x))?;
            let mut row = row(x);
            row.by_ref()
                .take(most)
                .try_for_each(|(y, value)| write!(f, "  {}: {value}", name(y)))?;
            row.next().map_or(Ok(()), |_| f.write_str("  …"))?;
        }
        return rest(f, states);
    }
    let mut widths = [0; GRID];
    (0..states).for_each(|y| widths[y] = width(name(y)));
    let margin = widths.into_iter().max().unwrap_or(0);
    (0..states).flat_map(&row).for_each(|(y, value)| widths[y] = widths[y].max(width(value)));
    let cell = |f: &mut Formatter<'_>, y: usize, text: &dyn Display| {
        write!(f, "{:1$}{text}", "", 2 + widths[y].saturating_sub(width(text)))
    };
    write!(f, "{:margin$}", "")?;
    (0..states).try_for_each(|y| cell(f, y, &name(y)))?;
    for x in 0..states {
        write!(f, "\n{}{:2$}", name(x), "", margin - width(name(x)))?;
        let mut row = row(x).peekable();
        for y in 0..states {
            match row.next_if(|entry| entry.0 == y) {
                Some((_, value)) => cell(f, y, &value)?,
                None => cell(f, y, &0)?,
            }
        }
    }
    Ok(())
}

/// Says how many of the `states` a list has left out.
pub(super) fn rest(f: &mut Formatter<'_>, states: usize) -> fmt::Result {
    match states.saturating_sub(listed(f)) {
        0 => Ok(()),
        rest => write!(f, "\n… and {rest} more states, which {{:#}} prints"),
    }
}

impl<F: Scalar, S: Storage> Display for Table<F, S> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let decimals = decimals(f);
        let row = |x| self.row(x).map(move |(y, value)| (y, Figure(value.as_f64(), decimals)));
        square(f, self.states(), |x| x, row)
    }
}

impl<F: Scalar, S: Storage, C, B> Display for Matrix<F, S, C, B> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        self.table.fmt(f)
    }
}

impl<S: Storage> Display for Counts<S> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        square(f, self.states(), |x| x, |x| self.row(x).filter(|cell| cell.1 > 0))
    }
}

#[cfg(feature = "alloc")]
impl<L: Ord + Clone + fmt::Debug> Display for super::LabelledCounts<L> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let (labels, counts) = (self.labels(), self.counts());
        square(f, labels.len(), |x| unquoted(&labels[x]), |x| counts.row(x))
    }
}

/// A label as `Debug` gives it, which any type can derive, less the quotes around a text.
#[cfg(feature = "alloc")]
pub(super) fn unquoted(label: &dyn fmt::Debug) -> alloc::string::String {
    let text = alloc::format!("{label:?}");
    let inner = ['"', '\''].into_iter().find_map(|q| text.strip_prefix(q)?.strip_suffix(q));
    inner.unwrap_or(&text).into()
}

impl<F: Scalar> Display for IntervalEstimate<F> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let values = [self.estimate, self.lower, self.upper].map(|x| x.as_f64());
        let decimals = decimals_for(f, values[1].abs().max(values[2].abs()));
        let [estimate, lower, upper] = values.map(|x| Figure(x, decimals));
        write!(f, "{estimate} [{lower}, {upper}]")
    }
}
