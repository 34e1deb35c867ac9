//! How often the intervals of `discrete` cover the truth, and how wide they are.
//!
//! `coverage [STUDY [REPEATS [FILE]]]` runs `ratings`, `well`, `rates` or `all`. FILE holds a path of
//! whole numbers, whose reversible estimate takes the place of the double well.

#[path = "common/chains.rs"]
mod chains;

use chains::*;
use rand::SeedableRng;
use regenmc::Generator;
use regenmc::discrete::{IntervalEstimate, MarkovChain, Observations, Panel, RateMatrix};

/// Prints, for each quantity, the share of intervals that cover, and their mean width over that of
/// the central 95% of a normal law with the estimates' spread.
fn study(
    title: &str,
    names: &[&str],
    truth: &[f64],
    repeats: u64,
    intervals: impl Fn(u64, &mut Generator) -> Result<Vec<IntervalEstimate<f64>>>,
) -> Result {
    let repeat = |seed| intervals(seed, &mut Generator::seed_from_u64(1_000 + seed));
    let found = (0..repeats).map(repeat).collect::<Result<Vec<_>>>()?;
    for (i, (name, &truth)) in names.iter().zip(truth).enumerate() {
        let mean = |of: &dyn Fn(&IntervalEstimate<f64>) -> f64| {
            found.iter().map(|all| of(&all[i])).sum::<f64>() / repeats as f64
        };
        let (centre, covered) =
            (mean(&|p| p.estimate), 100.0 * mean(&|p| p.contains(truth).into()));
        let width =
            mean(&|p| p.upper - p.lower) / (3.92 * mean(&|p| (p.estimate - centre).powi(2)).sqrt());
        println!(
            "{title}, {name}: {truth:.4}, mean estimate {centre:.4}, covered {covered:.1}%, width {width:.2}"
        );
    }
    Ok(())
}

fn default_within_ten_years(repeats: u64) -> Result {
    let risks = |chain: &MarkovChain<&str>| -> Result<Vec<f64>> {
        RATINGS[..7].iter().map(|from| chain.forecast(from, 10)?.get("D")).collect()
    };
    for lag in [1, 2] {
        study(&format!("lag {lag}"), &RATINGS[..7], &risks(&ratings()?)?, repeats, |seed, rng| {
            let data = Observations::from_paths(rating_panel(3_000, rng)?)?.absorbing(["D"])?;
            data.at_lag(lag)?.fit()?.with_seed(seed).intervals(risks)
        })?;
    }
    Ok(())
}

fn slow_processes(well: &MarkovChain<usize>, repeats: u64) -> Result {
    let law = well.stationary_law()?;
    let quantile = |share: f64| {
        let mut below = 0.0;
        let passed = law.iter().find(|&(_, p)| (below += p, below >= share).1);
        passed.map_or(0, |(&x, _)| x)
    };
    let [left, right] = [0.25, 0.75].map(quantile);
    let answers = |chain: &MarkovChain<usize>| {
        let [from, to] = [0..=left, right..=usize::MAX]
            .map(|side| Vec::from_iter(chain.labels().iter().filter(|x| side.contains(x))));
        let committor = chain.committor(from.clone(), to.clone())?.get((left + right) / 2)?;
        Ok([chain.timescales(1)?[0], chain.passage_time(from, to)?, committor])
    };
    for lag in [1, 10, 50] {
        let mut moves = Vec::new();
        for &x in well.labels() {
            moves.extend(well.forecast(x, lag as u64)?.iter().map(|(&y, p)| (x, y, p)));
        }
        let truth = answers(&MarkovChain::normalized(moves)?.with_lag(lag)?)?;
        let names = ["timescale", "passage time", "committor"];
        study(&format!("lag {lag}"), &names, &truth, repeats, |seed, rng| {
            let data = Observations::from_paths([well.simulate(left, rng)?.take(100_000)])?;
            let fit = data.reversible().at_lag(lag)?.largest_connected_set()?.fit()?;
            fit.with_seed(seed).with_draws(if lag == 1 { 1_000 } else { 199 }).intervals(answers)
        })?;
    }
    Ok(())
}

fn rates(repeats: u64) -> Result {
    let all = |q: &RateMatrix<usize>| -> Result<Vec<f64>> {
        let rates = DISEASE.iter().map(|&(x, y, _)| q.rate(x, y));
        rates.chain([q.passage_times([3])?.get(0)]).collect()
    };
    let names = ["0 → 1", "0 → 3", "1 → 0", "1 → 2", "1 → 3", "2 → 1", "2 → 3", "lifetime"];
    study("disease", &names, &all(&RateMatrix::new(DISEASE)?)?, repeats, |seed, rng| {
        let panel = Panel::from_records(visits(500, rng))?.absorbing([3])?.impossible(NO_JUMP)?;
        panel.fit()?.with_seed(seed).intervals(all)
    })
}

fn main() -> std::result::Result<(), Box<dyn std::error::Error>> {
    let mut arguments = std::env::args().skip(1).filter(|argument| argument != "--bench");
    let chosen = arguments.next().unwrap_or("all".into());
    let repeats = arguments.next().map_or(Ok(300), |count| count.parse())?;
    let well = match arguments.next() {
        Some(file) => {
            let text = std::fs::read_to_string(file)?;
            let path = text
                .split_whitespace()
                .map(str::parse)
                .collect::<std::result::Result<Vec<usize>, _>>()?;
            MarkovChain::clone(&*Observations::from_paths([path])?.reversible().fit()?)
        }
        None => double_well(40)?,
    };
    match chosen.as_str() {
        "ratings" => default_within_ten_years(repeats)?,
        "well" => slow_processes(&well, repeats)?,
        "rates" => rates(repeats)?,
        "all" => default_within_ten_years(repeats)
            .and(slow_processes(&well, repeats))
            .and(rates(repeats))?,
        _ => return Err("the studies are ratings, well, rates and all".into()),
    }
    Ok(())
}
