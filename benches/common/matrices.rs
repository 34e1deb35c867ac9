//! The chains, paths and counts of the workloads `D1` to `D4`.

use rand::{RngExt, SeedableRng};
use regenmc::Generator;
use regenmc::discrete::{Counts, Dense, Matrix, Storage, Table};

pub fn rng() -> Generator {
    Generator::seed_from_u64(1)
}

pub fn normalized<S: Storage>(n: usize, entries: Vec<(usize, usize, f64)>) -> Matrix<f64, S> {
    Matrix::normalized(Table::from_entries(n, entries).unwrap()).unwrap()
}

pub fn random(n: usize) -> Matrix<f64, Dense> {
    let mut rng = rng();
    normalized(n, (0..n * n).map(|i| (i / n, i % n, rng.random())).collect())
}

/// A reversible chain with four equal wells whose masses are about 1 : 2 : 4 : 8.
pub fn four_wells(n: usize) -> Matrix<f64, Dense> {
    let (mut rng, well) = (rng(), |x: usize| x * 4 / n);
    let flows = (0..n * n).map(|i| (i / n, i % n)).flat_map(|(x, y)| {
        let scale = if well(x) == well(y) { f64::from(1 << well(x)) } else { 1e-3 };
        let flow = scale * rng.random::<f64>();
        [(x, y, flow), (y, x, flow)]
    });
    normalized(n, flows.collect())
}

pub fn path<S: Storage>(p: &Matrix<f64, S>, steps: usize) -> Vec<usize> {
    p.simulator().path(0, rng()).unwrap().take(steps + 1).collect()
}

pub fn count<S: Storage>(n: usize, path: &[usize]) -> Counts<S> {
    let mut counts = Counts::from_entries(n, []).unwrap();
    counts.add_path(path).unwrap();
    counts
}
