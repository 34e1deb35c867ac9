//! The Rust side of one row of the comparison. `run` starts it, and checks its answers.

mod by_hand;
mod crates;
mod discrete;
#[path = "../../common/draws.rs"]
mod draws;
mod exchange;
#[path = "../../common/matrices.rs"]
mod matrices;
mod walks;
#[path = "../../common/workloads.rs"]
mod workloads;

use exchange::Exchange;
use walks::{Bench, Search};
use workloads::{Bimodal, Logistic, Rosenbrock, Spherical};

type Result<T = ()> = std::result::Result<T, Box<dyn std::error::Error>>;

fn main() -> Result {
    let (row, exchange) = &Exchange::from_arguments()?;
    let (workload, variant) = row.split_once('-').unwrap_or((row, ""));
    let states = || variant.split_once('-').map_or(variant, |parts| parts.0).parse();
    let search = |least, steps, runs| Search { least, steps, runs };
    match workload {
        "W1" if variant == "p2" => Bench::new(exchange, Bimodal, 1 << 18)?.tours(5.0),
        "W2" if variant == "p2" => Bench::new(exchange, Spherical, 1 << 17)?.tours(1.2),
        "W1" => Bench::new(exchange, Bimodal, 1 << 19)?.row(variant, search(1.0, 1 << 21, 8)),
        "W2" => Bench::new(exchange, Spherical, 1 << 18)?.row(variant, search(0.75, 1 << 20, 8)),
        "W3" => Bench::new(exchange, Rosenbrock, 1 << 19)?.row(variant, search(8.0, 1 << 29, 1)),
        "W4" => Bench::new(exchange, Logistic::default(), 1 << 13)?
            .traced()?
            .row(variant, search(0.25, 1 << 19, 2)),
        "D1" => discrete::simulation(exchange, states()?),
        "D2" => discrete::frequencies(exchange, states()?),
        "D3" => discrete::stationary_law(exchange, states()?),
        "D4" if variant.ends_with("mixing") => {
            discrete::reversible_estimate(exchange, &matrices::random(states()?))
        }
        "D4" => discrete::reversible_estimate(exchange, &matrices::four_wells(states()?)),
        "D5" => discrete::diagnostics(exchange),
        _ => Err(format!("there is no row {row}").into()),
    }
}
