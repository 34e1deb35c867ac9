//! The Rust side of one row of the comparison. `run` starts it, and checks its answers.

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
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let [row, folder] = &arguments[..] else {
        return Err("usage: regenmc-peers ROW FOLDER".into());
    };
    let exchange = &Exchange(folder.into());
    let (workload, variant) = row.split_once('-').unwrap_or((row, ""));
    let search = |least, steps, runs| Search { least, steps, runs };
    match workload {
        "W1" => Bench::new(exchange, Bimodal, 1 << 19)?.row(variant, search(1.0, 1 << 21, 8)),
        "W2" => Bench::new(exchange, Spherical, 1 << 18)?.row(variant, search(0.75, 1 << 20, 8)),
        "W3" => Bench::new(exchange, Rosenbrock, 1 << 19)?.row(variant, search(8.0, 1 << 29, 1)),
        "W4" => Bench::new(exchange, Logistic::default(), 1 << 13)?
            .row(variant, search(0.25, 1 << 19, 2)),
        "D1" => discrete::simulation(exchange, variant.parse()?),
        "D2" => discrete::frequencies(exchange, variant.parse()?),
        "D3" => discrete::stationary_law(exchange, variant.parse()?),
        "D4" => discrete::reversible_estimate(exchange, variant.parse()?),
        "D5" => discrete::diagnostics(exchange),
        _ => Err(format!("there is no row {row}").into()),
    }
}
