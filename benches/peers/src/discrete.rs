//! The rows `D1` to `D5`. Each leaves its input for the Python peers.

use regenmc::discrete::{Dense, Matrix, Table};

use crate::Result;
use crate::draws::autoregressive;
use crate::exchange::{Exchange, OURS, repeated};
use crate::matrices::{count, path, random, rng};

const SIMULATED: usize = 1_000_000;
const COUNTED: usize = 10_000_000;

fn cells(table: &Table<f64, Dense>) -> impl Iterator<Item = f64> {
    let n = table.states();
    (0..n * n).map(move |i| table.get(i / n, i % n))
}

fn floats(path: &[usize]) -> impl Iterator<Item = f64> {
    path.iter().map(|&x| x as f64)
}

pub fn simulation(exchange: &Exchange, n: usize) -> Result {
    let p = random(n);
    exchange.write("input", cells(p.table()))?;
    let simulator = p.simulator();
    let (seconds, path) =
        repeated(|| simulator.path(0, rng()).map(|path| Vec::from_iter(path.take(SIMULATED))));
    exchange.enter(OURS, seconds / SIMULATED as f64, floats(&path?))
}

pub fn frequencies(exchange: &Exchange, n: usize) -> Result {
    let path = path(&random(n), COUNTED);
    exchange.write("input", floats(&path))?;
    let (seconds, estimate) = repeated(|| count::<Dense>(n, &path).transition_frequencies());
    exchange.enter(OURS, seconds / COUNTED as f64, cells(&estimate?))
}

pub fn stationary_law(exchange: &Exchange, n: usize) -> Result {
    let p = random(n).into_irreducible()?;
    exchange.write("input", cells(p.table()))?;
    let (seconds, law) = repeated(|| p.stationary_law());
    exchange.enter(OURS, seconds, law?)
}

pub fn reversible_estimate(exchange: &Exchange, p: &Matrix<f64, Dense>) -> Result {
    let n = p.states();
    let counts = count::<Dense>(n, &path(p, COUNTED));
    exchange.write("input", (0..n * n).map(|i| counts.get(i / n, i % n) as f64))?;
    let (seconds, estimate) = repeated(|| counts.to_reversible_matrix());
    exchange.enter(OURS, seconds, cells(estimate?.table()))
}

pub fn diagnostics(exchange: &Exchange) -> Result {
    let draws = autoregressive(1_000_000);
    exchange.write("input", draws.chains().flatten().map(|draw| draw[0]))?;
    let (seconds, found) = repeated(|| draws.column("x0")?.diagnostics());
    let found = found?;
    exchange.enter(OURS, seconds, [found.r_hat, found.bulk_ess])
}
