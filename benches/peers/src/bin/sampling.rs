//! Our side of a row `S-model`: the example's model, asked for 10,000 effective draws.

#[expect(dead_code, reason = "its `main` is not ours")]
#[path = "../../../../examples/posteriors.rs"]
mod example;
#[expect(dead_code, reason = "this side reads nothing")]
#[path = "../exchange.rs"]
mod exchange;
#[path = "../../../common/posteriors.rs"]
mod posteriors;

use exchange::{Exchange, OURS, timed};
use posteriors::Posterior;
use regenmc::model::Sampler;

type Result<T = ()> = std::result::Result<T, Box<dyn std::error::Error>>;

const SEEDS: u64 = 5;
const EFFECTIVE_DRAWS: u64 = 10_000;

fn main() -> Result {
    let (row, exchange) = Exchange::from_arguments()?;
    let name = row.trim_start_matches("S-");
    // The peers' chains start there. Ours are told of no point.
    exchange.write("points", Posterior::load(name)?.1)?;

    let data = example::Data(posteriors::data(name)?);
    let (mut times, mut answer) = (Vec::new(), Vec::new());
    for seed in 0..SEEDS {
        let model = example::model(name, &data)?;
        let sampler = Sampler::new(model).seed(seed).effective_draws(EFFECTIVE_DRAWS);
        let (seconds, posterior) = timed(|| sampler.sample());
        times.push(seconds);
        for (_, row) in posterior?.rows() {
            let (error, size) = (row.mean.error.ok(), row.mean.effective_size);
            answer.extend([row.mean.value, error.unwrap_or(f64::NAN), size.unwrap_or(f64::NAN)]);
        }
    }
    exchange.write("seconds", times)?;
    exchange.write(OURS, answer)
}
