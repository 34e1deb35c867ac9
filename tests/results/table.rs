//! Tables of figures from other libraries.

/// The lines of a table: a name, and then numbers.
pub fn table(text: &str) -> impl Iterator<Item = (&str, Vec<f64>)> {
    text.lines().map(|line| {
        let (name, numbers) = line.split_once(' ').unwrap();
        (name, numbers.split(' ').map(|number| number.parse().unwrap()).collect())
    })
}

/// Whether the two agree, relative to `expected` or to 1 if that is larger.
pub fn close(actual: f64, expected: f64, tolerance: f64) -> bool {
    let error = (actual - expected).abs();
    actual == expected || error.is_finite() && error <= tolerance * expected.abs().max(1.0)
}
