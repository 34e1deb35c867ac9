//! Counts and the estimates made from them equal a naive count, and the pair chain's margins agree.
#![no_main]

use arbitrary::Arbitrary;
use regenmc::Scalar;
use regenmc::check::Bytes;
use regenmc::discrete::{Counts, Storage, pairs};
use regenmc_fuzz::{assert_near, in_both_floats};

const N: usize = 4;

#[derive(Arbitrary, Debug)]
enum Event {
    Push(u8),
    /// States, repeated so that the bulk path for long slices runs too.
    Extend(Vec<u8>, u8),
    Gap,
    Merge(Vec<u8>),
}

in_both_floats!((u8, Vec<Event>), run);

fn run<F: Scalar>((lag, events): &(u8, Vec<Event>), rng: Bytes) {
    let (lag, events) = (1 + usize::from(lag % 3), &events[..events.len().min(16)]);
    replay::<F, _>(Counts::fixed::<N>(), lag, events, rng.clone());
    replay::<F, _>(Counts::dense(N).unwrap(), lag, events, rng.clone());
    replay::<F, _>(Counts::sparse(N).unwrap(), lag, events, rng);
}

/// A state, or now and then a number that is none.
fn state(&byte: &u8) -> usize {
    if byte == u8::MAX { N } else { usize::from(byte) % N }
}

fn replay<F: Scalar, S: Storage>(empty: Counts<S>, lag: usize, events: &[Event], rng: Bytes) {
    let empty = empty.with_lag(lag).unwrap();
    let (mut counts, mut open, mut paths) = (empty.clone(), Vec::new(), Vec::new());
    for event in events {
        let states = |bytes: &[u8]| bytes.iter().take(32).map(state).collect::<Vec<_>>();
        let (more, outcome) = match event {
            Event::Push(byte) => (vec![state(byte)], counts.push(state(byte))),
            Event::Extend(bytes, times) => {
                let more = states(bytes).repeat(usize::from(times % 32));
                let outcome = counts.extend(&more);
                (more, outcome)
            }
            Event::Gap => {
                counts.end_path();
                paths.push(std::mem::take(&mut open));
                continue;
            }
            Event::Merge(bytes) => {
                let mut other = empty.clone();
                paths.extend(other.add_path(&states(bytes)).map(|()| states(bytes)));
                counts.merge(&other).unwrap();
                continue;
            }
        };
        assert_eq!(outcome.is_err(), more.contains(&N));
        open.extend(outcome.map(|()| more).into_iter().flatten());
    }
    assert!(pairs(open.iter().copied()).eq(open.windows(2).map(|pair| (pair[0], pair[1]))));
    paths.push(open);

    let mut naive = [[0_u64; N]; N];
    for window in paths.iter().flat_map(|path| path.windows(lag + 1)) {
        naive[window[0]][window[lag]] += 1;
    }
    assert_eq!(std::array::from_fn(|x| std::array::from_fn(|y| counts.get(x, y))), naive);
    check_estimates::<F, S>(&counts, naive);
    check_pair_chain::<F, S>(&counts, rng);
}

fn check_estimates<F: Scalar, S: Storage>(counts: &Counts<S>, naive: [[u64; N]; N]) {
    let total: u64 = naive.iter().flatten().sum();
    assert_eq!(counts.total(), total);
    let (Ok(law), Ok(rows)) =
        (counts.state_frequencies::<F>(), counts.transition_frequencies::<F>())
    else {
        return assert_eq!(total, 0);
    };
    let rounding = 2.0 * F::epsilon().as_f64();
    for (x, row) in naive.iter().enumerate() {
        // π̂ counts arrivals, so X₀ is left out.
        let arrivals: u64 = naive.iter().map(|row| row[x]).sum();
        assert_near(law.as_ref()[x].as_f64(), arrivals as f64 / total as f64, rounding);
        let departures = row.iter().sum::<u64>().max(1) as f64;
        (0..N).for_each(|y| {
            assert_near(rows.get(x, y).as_f64(), row[y] as f64 / departures, rounding)
        });
    }
}

fn check_pair_chain<F: Scalar, S: Storage>(counts: &Counts<S>, rng: Bytes) {
    let Ok(matrix) = counts.to_matrix::<F>().and_then(|matrix| matrix.into_irreducible()) else {
        return;
    };
    let (law, pair) = (matrix.stationary_law().unwrap(), matrix.pair_chain().unwrap());
    assert!(counts.entries().map(|(x, y, _)| (x, y)).eq(pair.pairs.iter().copied()));
    let (mut margins, rounding) = ([[0.0; 2]; N], 32.0 * F::epsilon().as_f64());
    let next = pair.matrix.law_after(&pair.law, 1).unwrap();
    for ((&(x, y), mass), next) in pair.pairs.iter().zip(&pair.law).zip(next) {
        margins[x][0] += mass.as_f64();
        margins[y][1] += mass.as_f64();
        assert_near(next.as_f64(), mass.as_f64(), rounding);
    }
    for (margins, mass) in margins.iter().zip(law.as_ref()) {
        margins.iter().for_each(|&margin| assert_near(margin, mass.as_f64(), rounding));
    }
    let simulator = matrix.simulator();
    let path = simulator.path(0, rng).unwrap().take(16);
    assert!(pairs(path).all(|step| pair.pairs.contains(&step)), "a step of probability 0");
}
