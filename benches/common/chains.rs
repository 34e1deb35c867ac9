//! Chains with known answers, for whole analyses.

use rand::RngExt;
use regenmc::discrete::{MarkovChain, RateMatrix};
use regenmc::{AnyError, Generator};

pub type Result<T = ()> = std::result::Result<T, AnyError>;

pub const RATINGS: [&str; 8] = ["AAA", "AA", "A", "BBB", "BB", "B", "CCC", "D"];

/// One-year changes of credit ratings (Jarrow, Lando and Turnbull 1997). D is default.
pub fn ratings() -> Result<MarkovChain<&'static str>> {
    let rows = [
        [8910, 963, 78, 19, 30, 0, 0, 0],
        [86, 9010, 747, 99, 29, 29, 0, 0],
        [9, 291, 8894, 649, 101, 45, 0, 9],
        [6, 43, 656, 8427, 644, 160, 18, 45],
        [4, 22, 79, 719, 7764, 1043, 127, 241],
        [0, 19, 31, 66, 517, 8246, 435, 685],
        [0, 0, 116, 116, 203, 754, 6493, 2319],
        [0, 0, 0, 0, 0, 0, 0, 1],
    ];
    let entry = |i: usize| (RATINGS[i / 8], RATINGS[i % 8], f64::from(rows[i / 8][i % 8]));
    MarkovChain::normalized((0..64).map(entry))
}

/// Firms that start evenly in the seven ratings, each followed for five years or to default.
pub fn rating_panel(firms: usize, rng: &mut Generator) -> Result<Vec<Vec<&'static str>>> {
    let chain = ratings()?;
    let firm = |i: usize| {
        let mut path: Vec<_> = chain.simulate(RATINGS[i % 7], &mut *rng)?.take(6).collect();
        path.dedup_by(|_, last| *last == "D");
        Ok(path)
    };
    (0..firms).map(firm).collect()
}

/// Diffusion on `states` points between two wells, with a barrier of 2.5 kT in the middle.
pub fn double_well(states: usize) -> Result<MarkovChain<usize>> {
    let energy =
        |x: usize| 2.5 * ((3.2 * (x as f64 / (states - 1) as f64 - 0.5)).powi(2) - 1.0).powi(2);
    let pace = (states as f64 / 45.0).powi(2);
    let jumps = (1..states).flat_map(|x| [(x - 1, x), (x, x - 1)]);
    RateMatrix::new(jumps.map(|(x, y)| (x, y, pace * ((energy(x) - energy(y)) / 2.0).exp())))?
        .exponential(1.0)
}

/// A disease of three stages, 0 to 2, and death. Its pairs that have no rate are impossible.
pub const DISEASE: [(usize, usize, f64); 7] =
    [(0, 1, 0.15), (0, 3, 0.04), (1, 0, 0.2), (1, 2, 0.3), (1, 3, 0.08), (2, 1, 0.1), (2, 3, 0.3)];
pub const NO_JUMP: [(usize, usize); 2] = [(0, 2), (2, 0)];

/// Up to eight visits of each patient, 0.2 to 3 years apart, from a simulation of every jump.
pub fn visits(patients: usize, rng: &mut Generator) -> Vec<(usize, f64, usize)> {
    let mut rows = Vec::new();
    for id in 0..patients {
        let (mut state, mut time) = (id % 2, 0.0);
        for _ in 0..8 {
            rows.push((id, time, state));
            if state == 3 {
                break;
            }
            let visit = time + rng.random_range(0.2..3.0);
            while time < visit {
                let clocks = DISEASE.iter().filter(|jump| jump.0 == state);
                let rings = clocks.map(|jump| (time - rng.random::<f64>().ln() / jump.2, jump.1));
                (time, state) = rings.fold((visit, state), |a, b| if b.0 < a.0 { b } else { a });
            }
        }
    }
    rows
}
