//! The Rust side of the rows `D6` to `D9`, which are whole analyses of Markov chains.

#[allow(dead_code, reason = "shared with the benchmarks")]
#[path = "../../../common/chains.rs"]
mod chains;
#[path = "../exchange.rs"]
mod exchange;
#[allow(dead_code, reason = "shared with the benchmarks")]
#[path = "../../../common/matrices.rs"]
mod matrices;

use exchange::{Exchange, OURS, repeated};
use matrices::{four_wells, path, rng};
use regenmc::discrete::{Observations, Panel};

type Result<T = ()> = std::result::Result<T, Box<dyn std::error::Error>>;

fn wells(exchange: &Exchange, states: usize, steps: usize) -> Result<Vec<usize>> {
    let path = path(&four_wells(states), steps);
    exchange.write("input", path.iter().map(|&x| x as f64)).map(|()| path)
}

/// Only the draws are timed, as on the other side. The same seed then gives their timescales.
fn posterior(exchange: &Exchange) -> Result {
    let data = Observations::from_paths([wells(exchange, 200, 1_000_000)?])?.reversible();
    let (seconds, draws) = repeated(|| data.fit()?.draws(|chain| Ok(chain.clone())));
    let slowest = draws?.into_iter().map(|chain| Ok(chain.timescales(1)?[0]));
    exchange.enter(OURS, seconds, slowest.collect::<Result<Vec<_>>>()?)
}

/// From the path to the timescales and the memberships at each lag.
fn scan(exchange: &Exchange) -> Result {
    let path = wells(exchange, 1_000, 10_000_000)?;
    let (seconds, found) = repeated(|| -> Result<Vec<f64>> {
        let (data, mut found) =
            (Observations::from_paths([path.iter().copied()])?.reversible(), Vec::new());
        for lag in 1..=10 {
            let fit = data.at_lag(lag)?.largest_connected_set()?.fit()?;
            found.extend(fit.timescales(3)?);
            found.extend(fit.metastable_sets(4)?.memberships.into_iter().flat_map(Vec::from));
        }
        Ok(found)
    });
    exchange.enter(OURS, seconds, found?)
}

fn double_well(exchange: &Exchange) -> Result {
    let path = Vec::from_iter(exchange.read("input")?.into_iter().map(|x| x as usize));
    let (seconds, found) = repeated(|| -> Result<Vec<f64>> {
        let (data, mut found) =
            (Observations::from_paths([path.iter().copied()])?.reversible(), Vec::new());
        for lag in [1, 5, 10, 25, 50] {
            let fit = data.at_lag(lag)?.fit()?;
            let (sets, flux) = (fit.metastable_sets(2)?, fit.reactive_flux(30..38, 62..70)?);
            found.extend(fit.timescales(3)?);
            found.extend([fit.passage_time(30..38, 62..70)?, flux.total, flux.rate]);
            found.extend([sets.weights[0], sets.coarse()?.probability(0, 1)?]);
            found.extend(fit.stationary_law()?.values());
            found.extend(flux.forward_committor.values());
            found.extend(sets.memberships[0].values());
        }
        Ok(found)
    });
    exchange.enter(OURS, seconds, found?)
}

fn generator(exchange: &Exchange) -> Result {
    let visits = chains::visits(2_000, &mut rng());
    exchange
        .write("input", visits.iter().flat_map(|&(id, time, x)| [id as f64, time, x as f64]))?;
    let (seconds, fit) = repeated(|| {
        Panel::from_records(visits.clone())?.absorbing([3])?.impossible(chains::NO_JUMP)?.fit()
    });
    let fit = fit?;
    let rates = (0..16).map(|i| fit.rate(i / 4, i % 4)).collect::<chains::Result<Vec<_>>>()?;
    exchange.enter(OURS, seconds, rates.into_iter().chain([fit.log_likelihood()]))
}

fn main() -> Result {
    let (row, exchange) = &Exchange::from_arguments()?;
    match row.as_str() {
        "D6" => posterior(exchange),
        "D7" => scan(exchange),
        "D8" => double_well(exchange),
        "D9" => generator(exchange),
        _ => Err(format!("there is no row {row}").into()),
    }
}
