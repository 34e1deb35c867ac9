//! Counts that forget, against the exact weights.

use regenmc::discrete::{Counter, FadingCounts, Matrix};
use regenmc::{Generator, rand_core::SeedableRng};

const ROWS: [[f64; 3]; 3] = [[0.8, 0.2, 0.0], [0.05, 0.9, 0.05], [0.4, 0.1, 0.5]];

/// The largest gap to the exact counts at any time, as a share of the window.
fn largest_gap<C: Counter>(window: u32, steps: usize) -> f64 {
    let (mut counts, mut exact) = (FadingCounts::<3, C>::new(window).unwrap(), [[0.0; 3]; 3]);
    let (simulator, mut rng) =
        (Matrix::new(ROWS).unwrap().simulator(), Generator::seed_from_u64(1));
    let (mut from, mut gap) = (0, 0.0_f64);
    assert_eq!(counts.push(from), Ok(None));
    for _ in 0..steps {
        let to = simulator.step(from, &mut rng).unwrap();
        let expected = counts.surprise(from, to).unwrap();
        assert_eq!(counts.push(to), Ok(Some(expected)));
        exact.as_flattened_mut().iter_mut().for_each(|n| *n *= 1.0 - 1.0 / f64::from(window));
        exact[from][to] += 1.0;
        for (k, n) in exact.as_flattened().iter().enumerate() {
            gap = gap.max((f64::from(counts.get(k / 3, k % 3)) - n).abs());
        }
        from = to;
    }
    gap / f64::from(window)
}

#[test]
fn each_counter_follows_the_exponential_window() {
    // A cell takes up to a window of roundings, each within one of the 2ᵇⁱᵗˢ⁻¹ or more that the
    // largest holds. They are independent enough to add up as a random walk; this is four of its sd.
    let bound = |bits: i32, window: f64| 4.0 * (window / 6.0).sqrt() / 2_f64.powi(bits - 1);
    assert!(largest_gap::<u8>(2, 1000) < bound(8, 2.0));
    assert!(largest_gap::<u8>(127, 20_000) < bound(8, 127.0));
    assert!(largest_gap::<u16>(1000, 20_000) < bound(16, 1000.0));
    // Here it is the 24 bits of `f32` that round.
    assert!(largest_gap::<u32>(1000, 20_000) < bound(23, 1000.0));
    assert!(largest_gap::<u32>(1 << 18, 600_000) < 0.01);
}

#[test]
fn surprise_is_that_of_the_matrix_and_fades_with_a_change() {
    let mut counts = FadingCounts::<3>::new(50).unwrap();
    counts.set_prior(0.5).unwrap();
    assert!((counts.surprise(0, 1).unwrap() - 3_f32.ln()).abs() < 1e-6);
    let mut feed = |cycle: [usize; 2]| {
        counts.end_path();
        let path = cycle.into_iter().cycle().take(2000);
        path.filter_map(|state| counts.push(state).unwrap()).collect::<Vec<_>>()
    };
    let (before, after) = (feed([0, 1]), feed([0, 2]));
    // The state was left at the ages 1, 3, 5, …, always the same way.
    let held = 0.98 / (1.0 - 0.98_f32 * 0.98);
    let usual = ((held + 1.5) / (held + 0.5)).ln();
    assert!((before[1998] - usual).abs() < 1e-4 && (after[1998] - usual).abs() < 1e-4);
    assert!((after[0] - ((held / 0.98 + 1.5) / 0.5).ln()).abs() < 1e-3);
    assert_eq!(counts.departures(1), 0.0);
    let matrix = counts.to_matrix().unwrap();
    let probability = matrix.table().as_array()[0][2];
    assert!((probability.ln() + counts.surprise(0, 2).unwrap()).abs() < 1e-6);
}

#[test]
fn bad_input_changes_nothing_and_narrow_counters_are_small() {
    assert!(FadingCounts::<2, u8>::new(128).is_err() && FadingCounts::<2>::new(1).is_err());
    let mut counts = FadingCounts::<32, u8>::new(100).unwrap();
    counts.push(3).unwrap();
    let before = counts.clone();
    assert!(counts.push(32).is_err() && counts.surprise(32, 0).is_err());
    assert!(counts.set_prior(0.0).is_err() && counts.set_prior(f32::NAN).is_err());
    assert_eq!(counts, before);
    assert!(size_of_val(&counts) <= 1024 + 24);
}
