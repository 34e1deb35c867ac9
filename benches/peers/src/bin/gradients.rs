//! Our side of a row `G-model`. It leaves the points for the peers, and `run` checks its answers.

#[expect(dead_code, reason = "this side reads nothing")]
#[path = "../exchange.rs"]
mod exchange;
#[path = "../../../common/posteriors.rs"]
mod posteriors;

use std::hint::black_box;

use exchange::{Exchange, OURS, repeated};
use posteriors::Posterior;
use rand::{RngExt, SeedableRng};
use regenmc::batch::{BatchTarget, Evaluation};
use regenmc::{Batched, Generator};

type Result<T = ()> = std::result::Result<T, Box<dyn std::error::Error>>;

const POINTS: usize = 32;
/// Passes over the points between two readings of the clock.
const PASSES: usize = 32;

/// The seconds for one gradient, in calls of `batch` points, and the values and then the gradients.
fn time(target: &dyn BatchTarget, points: &[f64], batch: usize) -> Result<(f64, Vec<f64>)> {
    let mut answer = vec![f64::NAN; POINTS + points.len()];
    let (values, gradients) = answer.split_at_mut(POINTS);
    let size = batch * target.dimension();
    let (seconds, outcome) = repeated(|| {
        (0..PASSES).try_for_each(|_| {
            let outputs = values.chunks_mut(batch).zip(gradients.chunks_mut(size));
            let mut calls = black_box(points).chunks(size).zip(outputs);
            calls.try_for_each(|(x, (values, gradients))| target.gradients(x, values, gradients))
        })
    });
    outcome.map_err(|error| error.to_string())?;
    Ok((seconds / (PASSES * POINTS) as f64, answer))
}

fn main() -> Result {
    let (row, exchange) = Exchange::from_arguments()?;
    let (model, start) = Posterior::load(row.trim_start_matches("G-"))?;
    let target = Batched::traced(model, &start)?;
    if !matches!(target.evaluation(), Evaluation::Traced { .. }) {
        return Err(target.evaluation().to_string().into());
    }

    let mut rng = Generator::seed_from_u64(1);
    let mut points = start.repeat(POINTS);
    points.iter_mut().for_each(|x| *x += rng.random_range(-0.1..0.1));
    exchange.write("points", points.iter().copied())?;
    for (name, batch) in [(OURS, POINTS), ("singly", 1)] {
        let (seconds, answer) = time(&target, &points, batch)?;
        exchange.enter(name, seconds, answer)?;
    }
    Ok(())
}
