//! The program of `docs/tutorial.md`. It writes `curve.svg` and `curve.csv` in the current folder.
//!
//!     cargo run --release --features csv,plot --example tutorial

use regenmc::model::*;
use regenmc::output::Plot;

const SPEED: [f64; 12] = [8.0, 11.0, 14.0, 17.0, 20.0, 23.0, 26.0, 29.0, 32.0, 35.0, 38.0, 41.0];
const DISTANCE: [f64; 12] = [2.1, 3.5, 5.8, 6.2, 9.0, 10.2, 13.9, 16.0, 19.1, 21.1, 24.5, 27.4];

fn line(m: &Model) {
    let a = m.parameter("a", normal(0.0, 5.0));
    let b = m.parameter("b", normal(0.0, 1.0));
    let sigma = m.parameter("sigma", half_normal(2.0));
    for (speed, distance) in SPEED.iter().zip(DISTANCE) {
        m.observe("distance", distance, normal(a + b * speed, sigma));
    }
}

fn curve(m: &Model) {
    let b = m.parameter("b", normal(0.0, 1.0));
    let c = m.parameter("c", half_normal(0.05));
    let sigma = m.parameter("sigma", half_normal(2.0));
    for (speed, distance) in SPEED.iter().zip(DISTANCE) {
        m.observe("distance", distance, normal(b * speed + c * speed * speed, sigma));
    }
    m.derive("reaction_time", 3.6 * b);
}

/// The share of simulated tables that bend upwards as much as the real one.
fn share_as_bent(posterior: &Posterior) -> Result<f64, AnyError> {
    let bend = |d: &[f64]| (d[0] + d[1] + d[10] + d[11]) - (d[4] + d[5] + d[6] + d[7]);
    let tables = posterior.predictive()?.select((1..=12).map(|i| format!("distance[{i}]")))?;
    let bent = tables.chains().flatten().filter(|table| bend(table) >= bend(&DISTANCE));
    Ok(bent.count() as f64 / tables.len() as f64)
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let straight = sample(line)?;
    println!("{straight}");
    println!("as bent: {:.3}", share_as_bent(&straight)?);

    let curved = sample(curve)?;
    println!("{curved}");
    println!("as bent: {:.3}", share_as_bent(&curved)?);

    Plot::pairs(&curved.draws_of(["b", "c", "sigma"])?)?.save("curve.svg")?;
    curved.draws().save_csv("curve.csv")?;

    let factor = curved.log_bayes_factor(&straight)?;
    println!("log Bayes factor: {:.3} ± {:.3}", factor.value, factor.error?);
    let loo = curved.loo()?;
    println!("{loo}\ngain over the line: {}", loo.difference(&straight.loo()?)?);

    let future = curved.predict(|m| {
        let mean = m.fitted("b") * 50.0 + m.fitted("c") * 50.0 * 50.0;
        m.draw("at_50", normal(mean, m.fitted("sigma")));
    })?;
    let at_50 = future.column("at_50[1]")?;
    println!(
        "at 50 km/h: {:.1} to {:.1} m",
        at_50.quantile(0.025)?.value,
        at_50.quantile(0.975)?.value
    );
    Ok(())
}
