//! Model helpers, kept draws, diagnostics and output.
//!
//! `reference.py` writes the tables of figures from SciPy, mpmath and ArviZ.

mod bounded;
#[cfg(feature = "csv")]
mod csv;
mod densities;
#[cfg(feature = "diagnostics")]
mod diagnostics;
#[cfg(feature = "alloc")]
mod draws;
#[cfg(feature = "plot")]
mod plots;
#[cfg(feature = "alloc")]
mod series;
mod tangent;

/// The lines of a table: a name, and then numbers.
fn table(text: &str) -> impl Iterator<Item = (&str, Vec<f64>)> {
    text.lines().map(|line| {
        let (name, numbers) = line.split_once(' ').unwrap();
        (name, numbers.split(' ').map(|number| number.parse().unwrap()).collect())
    })
}

/// Whether the two agree, relative to `expected` or to 1 if that is larger.
fn close(actual: f64, expected: f64, tolerance: f64) -> bool {
    let error = (actual - expected).abs();
    actual == expected || error.is_finite() && error <= tolerance * expected.abs().max(1.0)
}
