use alloc::vec::Vec;
use core::f64::consts::FRAC_1_SQRT_2;

use rand_core::{Rng, SeedableRng};

use super::lanes::Streams;
use super::{GAPPED, LaneNoise, NORMAL, Noise, SHRINKAGE, UNIFORM, stream};
use crate::private::Private;
use crate::real::instructions::Baseline;
use crate::{Generator, Real, Scalar};

const DRAWS: usize = 1 << 21;

fn normal_cdf(x: f64) -> f64 {
    0.5 * libm::erfc(-x * FRAC_1_SQRT_2)
}

fn gapped_cdf(x: f64) -> f64 {
    0.5 + x.signum() * (x.abs() - 0.5) / 1.86
}

/// Whether the probability transforms of the draws are uniform, in 64 equal cells and in both tails
/// down to 1e-5. Each count may be 5 standard errors off: about 1e-3 false alarms over all tests.
fn fits<R: Real>(mut draw: impl FnMut() -> R, cdf: impl Fn(f64) -> f64) -> bool {
    let (mut cells, mut tails) = ([0.0; 64], [[0.0; 2]; 3]);
    let depths = [1e-3, 1e-4, 1e-5];
    for _ in 0..DRAWS / R::WIDTH {
        let x = draw();
        for p in (0..R::WIDTH).map(|lane| cdf(x.lane(lane).as_f64())) {
            cells[((p * 64.0) as usize).min(63)] += 1.0;
            for (tail, depth) in tails.iter_mut().zip(depths) {
                tail[0] += f64::from(p < depth);
                tail[1] += f64::from(p > 1.0 - depth);
            }
        }
    }
    let near =
        |count: f64, p: f64| (count - p * DRAWS as f64).abs() < 5.0 * (p * DRAWS as f64).sqrt();
    cells.iter().all(|&count| near(count, 1.0 / 64.0))
        && tails.iter().zip(depths).all(|(tail, p)| tail.iter().all(|&count| near(count, p)))
}

fn has_its_laws<R: Real>(mut noise: impl Noise<R>) {
    assert!(fits(|| noise.uniform(), |x| x));
    assert!(fits(|| noise.normal(), normal_cdf));
    assert!(!fits(|| noise.normal() * R::lit(1.02), normal_cdf));
    assert!(fits(|| noise.exponential(), |x| -(-x).exp_m1()));
    assert!(fits(|| noise.gapped(), gapped_cdf));
    assert!(fits(|| noise.gamma(R::lit(2.0)), |x| 1.0 - (1.0 + x) * (-x).exp()));
    assert!(fits(|| noise.gamma(R::lit(0.5)), |x| libm::erf(x.sqrt())));
    // Successive rows are the two halves of a Box–Muller pair.
    let sum = || (0..8).fold(R::lit(0.0), |sum, _| sum + noise.normal());
    assert!(fits(sum, |x| normal_cdf(x / 8_f64.sqrt())));
    shrinks(|| noise.shrinkage());
}

fn shrinks<R: Real>(mut draw: impl FnMut() -> R) {
    let halvings: Vec<_> = (0..64_000).map(|_| -draw().lane(0).as_f64().log2()).collect();
    for k in 1..=8 {
        let count = halvings.iter().filter(|&&h| h == f64::from(k)).count() as f64;
        assert!((count - 1000.0).abs() < 5.0 * 1000_f64.sqrt());
    }
}

#[test]
fn plain_draws_have_their_laws() {
    has_its_laws::<f32>(stream(1, 0));
    has_its_laws::<f64>(stream(1, 1));
}

#[test]
fn lane_draws_have_their_laws() {
    has_its_laws(LaneNoise::<f32, Baseline>::new(stream(1, 2)));
    has_its_laws(LaneNoise::<f64, Baseline>::new(stream(1, 3)));
}

#[test]
fn coarse_draws_have_their_laws() {
    let mut noise = LaneNoise::<f64, Baseline>::new(stream(1, 4));
    assert!(fits(|| noise.coarse::<UNIFORM>(Private), |x| x));
    assert!(fits(|| noise.coarse::<GAPPED>(Private), gapped_cdf));
    shrinks(|| noise.coarse::<SHRINKAGE>(Private));
    assert!(fits(|| noise.coarse::<NORMAL>(Private), normal_cdf));
    assert!(!fits(|| noise.coarse::<NORMAL>(Private) * 1.02, normal_cdf));
    // Rows half a batch apart come from the same bits, and must still be independent.
    for sign in [1.0, -1.0] {
        let mut pending = Vec::new();
        let sum = || {
            if pending.is_empty() {
                let rows = [(); super::coarse::ROWS].map(|()| noise.coarse::<NORMAL>(Private));
                let (first, second) = rows.split_at(rows.len() / 2);
                pending.extend(first.iter().zip(second).map(|(&x, &y)| x * 0.6 + y * (0.8 * sign)));
            }
            pending.pop().unwrap()
        };
        assert!(fits(sum, normal_cdf));
    }
}

#[cfg(feature = "serde")]
#[test]
fn the_steps_of_release_0_1_0_are_the_fine_draws() {
    let [mut old, mut fine] = [(); 2].map(|()| LaneNoise::<f64, Baseline>::new(stream(1, 5)));
    crate::real::former::using(|| {
        for _ in 0..20 {
            assert_eq!(old.coarse::<UNIFORM>(Private).0, fine.uniform().0);
            assert_eq!(old.coarse::<NORMAL>(Private).0, fine.normal().0);
            assert_eq!(old.normal().0, fine.normal().0);
            assert_eq!(old.coarse::<GAPPED>(Private).0, fine.gapped().0);
            assert_eq!(old.coarse::<SHRINKAGE>(Private).0, fine.shrinkage().0);
        }
    });
    assert_ne!(old.coarse::<NORMAL>(Private).0, fine.normal().0);
}

#[test]
fn each_stream_is_xoshiro256_plus_plus() {
    let state = [3_u64, 1 << 40, 77, u64::MAX];
    let mut plain =
        Generator::from_seed(core::array::from_fn(|i| state[i / 8].to_le_bytes()[i % 8]));
    let mut words = [0; 160];
    Streams(state.map(|word| [word; 16])).fill(160, |position, word| words[position] = word);
    for row in words.chunks(16) {
        assert_eq!(row, [plain.next_u64(); 16]);
    }
}

#[test]
fn a_gamma_draw_that_lanes_would_flush_is_zero() {
    // With this shape, exp would make about one draw in 55 subnormal.
    let mut rng = stream(1, 0);
    let draws: Vec<f64> = (0..1000).map(|_| rng.gamma(1.0 / 1000.0)).collect();
    assert!(draws.contains(&0.0) && draws.iter().any(|&draw| draw > 0.0));
    // Only a small factor from the shape above 1 can still make one.
    assert!(draws.iter().filter(|draw| draw.is_subnormal()).count() < 5);
}
