//! Generators of chains, and comparisons.

use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;
use regenmc::Scalar;
use regenmc::discrete::{Counts, Error, Fixed, Matrix, Storage, Table};

/// Runs each test, a function generic over the float, in `f32` and in `f64`.
macro_rules! in_both_floats {
    ($($test:ident),* $(,)?) => {
        mod single { $(#[test] fn $test() { super::$test::<f32>().unwrap() })* }
        mod double { $(#[test] fn $test() { super::$test::<f64>().unwrap() })* }
    };
}

pub type Outcome = Result<(), Error>;
pub type Generator = Xoshiro256PlusPlus;

/// Passed by a normal variable once in 1.7 million tries, so a thousand checks fail 0.06% of seeds.
pub const SIGMAS: f64 = 5.0;

pub fn rng(seed: u64) -> Generator {
    Generator::seed_from_u64(seed)
}

pub fn floats<F: Scalar>(values: &[f64]) -> Vec<F> {
    values.iter().map(|&value| F::lit(value)).collect()
}

pub fn fixed<F: Scalar, const N: usize>(rows: [[f64; N]; N]) -> Result<Matrix<F, Fixed<N>>, Error> {
    Matrix::new(rows.map(|row| row.map(F::lit)))
}

/// The matrix whose rows are proportional to these entries.
pub fn scaled<F: Scalar, S: Storage>(
    n: usize,
    entries: impl IntoIterator<Item = (usize, usize, f64)>,
) -> Result<Matrix<F, S>, Error> {
    Matrix::normalized(Table::from_entries(
        n,
        entries.into_iter().map(|(x, y, p)| (x, y, F::lit(p))),
    )?)
}

/// A cycle through every state, and each other entry with probability `density`.
pub fn random_chain<F: Scalar, S: Storage>(
    n: usize,
    density: f64,
    seed: u64,
) -> Result<Matrix<F, S>, Error> {
    let mut rng = rng(seed);
    let cells = (0..n * n).map(|i| (i / n, i % n));
    let entry = |(x, y)| {
        (y == (x + 1) % n || rng.random_bool(density)).then(|| (x, y, rng.random_range(0.1..1.0)))
    };
    scaled(n, cells.filter_map(entry))
}

/// Steps up and down along `order`, with the probabilities that `rates` gives for each place.
pub fn birth_death<F: Scalar, S: Storage>(
    order: &[usize],
    rates: impl Fn(usize) -> (f64, f64),
) -> Result<Matrix<F, S>, Error> {
    let entries = order.iter().enumerate().flat_map(|(i, &x)| {
        let ((up, down), above) = (rates(i), order[(i + 1).min(order.len() - 1)]);
        [(x, above, up), (x, order[i.saturating_sub(1)], down), (x, x, 1.0 - up - down)]
    });
    Table::from_entries(order.len(), entries.map(|(x, y, p)| (x, y, F::lit(p))))
        .and_then(Matrix::from_table)
}

pub fn path<F: Scalar, S: Storage, C, B>(
    p: &Matrix<F, S, C, B>,
    steps: usize,
    rng: &mut Generator,
) -> Vec<usize> {
    p.simulator().path(0, rng).unwrap().take(steps + 1).collect()
}

pub fn counted<S: Storage>(n: usize, path: &[usize]) -> Result<Counts<S>, Error> {
    let mut counts = Counts::from_entries(n, [])?;
    counts.add_path(path).map(|()| counts)
}

/// Every entry has a relative error of at most `roundings` times ε. Zeros and infinities are exact.
#[track_caller]
pub fn assert_close<F: Scalar>(found: impl AsRef<[F]>, expected: &[f64], roundings: f64) {
    assert_within(found, expected, roundings * F::epsilon().as_f64());
}

#[track_caller]
pub fn assert_within<F: Scalar>(found: impl AsRef<[F]>, expected: &[f64], relative: f64) {
    assert_eq!(found.as_ref().len(), expected.len());
    for (i, (found, &expected)) in
        found.as_ref().iter().map(|x| x.as_f64()).zip(expected).enumerate()
    {
        let underflow = if expected == 0.0 { 0.0 } else { F::min_positive().as_f64() };
        let close = expected.is_finite()
            && (found - expected).abs() <= relative * expected.abs() + underflow;
        assert!(close || found == expected, "entry {i} is {found:e}, not {expected:e}");
    }
}

#[track_caller]
pub fn assert_rows<F: Scalar, S: Storage, const N: usize>(
    table: &Table<F, S>,
    rows: [[f64; N]; N],
) {
    assert_close(
        Vec::from_iter((0..N * N).map(|i| table.get(i / N, i % N))),
        rows.as_flattened(),
        16.0,
    );
}

pub fn doubles<F: Scalar>(values: impl AsRef<[F]>) -> Vec<f64> {
    values.as_ref().iter().map(|value| value.as_f64()).collect()
}

pub fn to_law(weights: impl IntoIterator<Item = f64>) -> Vec<f64> {
    let weights = Vec::from_iter(weights);
    let total: f64 = weights.iter().sum();
    weights.iter().map(|weight| weight / total).collect()
}

/// Whether `hits` of `trials` is within [`SIGMAS`] standard errors of `rate`.
pub fn matches_rate(hits: u64, trials: u64, rate: f64) -> bool {
    let expected = trials as f64 * rate;
    (hits as f64 - expected).abs() <= SIGMAS * (expected * (1.0 - rate)).max(0.0).sqrt()
}

/// Whether every count is as frequent in its row as `p` says.
pub fn matches_matrix<F: Scalar, S: Storage, T: Storage, C, B>(
    counts: &Counts<T>,
    p: &Matrix<F, S, C, B>,
) -> bool {
    let row = |x, trials| {
        (0..p.states()).all(|y| matches_rate(counts.get(x, y), trials, p.get(x, y).as_f64()))
    };
    (0..p.states()).all(|x| counts.departures(x) > 0 && row(x, counts.departures(x)))
}

#[cfg(feature = "std")]
#[track_caller]
pub fn assert_says<T>(outcome: Result<T, impl ToString>, words: &str) {
    let message = outcome.err().map(|error| error.to_string()).unwrap_or_default();
    assert!(message.contains(words), "{message:?}");
}
