//! A kernel in lanes against the same kernel on plain floats.
//!
//! A lane also draws noise when only its neighbours need it, so equal streams would drift apart.
//! Instead, within a step, each law gives each lane the same draw however often it is asked.

use alloc::vec::Vec;

use rand_core::{Rng, SeedableRng};

use super::Failure;
use super::bytes::Words;
use crate::kernel::{Site, StepCounts, Walker};
use crate::real::instructions::Baseline;
use crate::real::{LANES, Lanes, Mask};
use crate::{Density, Generator, Kernel, Noise, Real, Scalar, Vector};

type Wide<F> = Lanes<F, Baseline>;

/// After this many draws a step is taken to be in a rejection loop, and gets fresh noise.
const MAX_DRAWS: u32 = 1 << 16;

/// Noise that repeats one draw of each law, and one word.
struct Repeating<R, G> {
    /// Uniform, normal, exponential, gapped and shrinkage.
    draws: [R; 5],
    left: u32,
    words: G,
    fresh: Generator,
}

macro_rules! repeat {
    ($($law:ident $index:literal)*) => {$(
        fn $law(&mut self) -> R {
            self.left = self.left.saturating_sub(1);
            if self.left > 0 { self.draws[$index] } else { R::from_fn(|_| self.fresh.$law()) }
        }
    )*};
}

impl<R: Real, G: Rng> Noise<R> for Repeating<R, G> {
    repeat!(uniform 0 normal 1 exponential 2 gapped 3 shrinkage 4);

    fn rng(&mut self) -> &mut impl Rng {
        &mut self.words
    }
}

/// Steps `site`, and says whether the noise repeated to the end.
fn step<T, X: Vector<F>, F: Scalar, R: Real<Scalar = F>, K: Kernel<T, X, F>>(
    (target, kernel): (&T, &K),
    site: &mut Site<X, R>,
    (draws, word): ([R; 5], u64),
    active: R::Mask,
) -> Result<bool, Failure<X>> {
    let (fresh, mut words_left) = (Generator::seed_from_u64(word), MAX_DRAWS);
    let mut spare = fresh.clone();
    let words = Words(|| {
        words_left = words_left.saturating_sub(1);
        if words_left > 0 { word } else { spare.next_u64() }
    });
    let mut noise = Repeating { draws, left: MAX_DRAWS, words, fresh };
    let mut workspace = kernel.workspace::<R>(target, &site.buffer)?;
    site.counts = StepCounts::default();
    kernel.step(&mut Walker { target, site }, &mut workspace, &mut noise, active);
    Ok(noise.left > 0 && words_left > 0)
}

/// What a step decided: its counts of moves, and whether it met a defect.
fn decisions<X: Vector<R::Scalar>, R: Real>(site: &mut Site<X, R>) -> ([u64; 4], bool) {
    let StepCounts { proposed, accepted, attempts, landings, .. } = site.counts;
    ([proposed, accepted, attempts, landings], site.status().is_err())
}

/// Takes `steps` steps in lanes from `start`, each with some lanes inactive. Checks that those
/// stay, and that the others do what a plain float does with the same noise, unless a draw lies
/// within rounding of its threshold.
///
/// ```
/// use regenmc::{Compose, MetropolisHastings, Normal, RandomWalk, Teleport, check};
///
/// let p0 = MetropolisHastings::new(RandomWalk::new(1.0)?);
/// let p2 = p0.then(Teleport::new(Normal::new(0.0, 2.0)?, 0.0)?);
/// check::lanes(&|x: &f64| -x.abs(), &p2, 0.0, check::Bytes::new(&[], 1), 100)?;
/// # Ok::<(), check::Failure<f64>>(())
/// ```
pub fn lanes<T: Density<X, F>, X: Vector<F>, F: Scalar>(
    target: &T,
    kernel: &impl Kernel<T, X, F>,
    start: X,
    mut rng: impl Rng,
    steps: u32,
) -> Result<(), Failure<X>> {
    let mut wide = Site::<X, Wide<F>>::nowhere(target, start)?;
    wide.start(target)?;
    for _ in 0..steps {
        let draws: [[F; 5]; LANES] = core::array::from_fn(|_| {
            [rng.uniform(), rng.normal(), rng.exponential(), rng.gapped(), rng.shrinkage()]
        });
        let word = rng.next_u64();
        let active = Wide::from_fn(|_| rng.uniform()).is_lt(Wide::<F>::lit(0.875));
        let starts: Vec<X> = (0..LANES).map(|lane| X::to_lane(&wide.position, lane)).collect();
        let noise = core::array::from_fn(|law| Wide::from_fn(|lane| draws[lane][law]));
        let mut comparable = step((target, kernel), &mut wide, (noise, word), active)?;

        let (mut expected, mut differing) = (([0; 4], false), None);
        for (lane, from) in starts.iter().enumerate() {
            let (to, mut start) = (X::to_lane(&wide.position, lane), from.clone());
            if active.lane(lane) {
                let mut plain = |nudge: F| {
                    let mut site = Site::<X, F>::nowhere(target, from.clone())?;
                    site.start(target)?;
                    let size = site.log_density.abs().max(wide.log_density.lane(lane).abs());
                    let noise = (nudged(draws[lane], nudge * (size + F::lit(64.0))), word);
                    comparable &= step((target, kernel), &mut site, noise, true)?;
                    let decided = decisions(&mut site);
                    Ok::<_, Failure<X>>((X::from_plain(&site.position).clone(), decided))
                };
                let rounding = F::epsilon() * F::lit(16.0);
                let (end, decided) = plain(F::lit(0.0))?;
                let clear = plain(rounding)?.1 == decided && plain(-rounding)?.1 == decided;
                comparable &= clear;
                expected.0 = core::array::from_fn(|i| expected.0[i] + decided.0[i]);
                expected.1 |= decided.1;
                start = if clear { end } else { to.clone() };
            }
            if differing.is_none() && !near(from, &start, &to) {
                differing =
                    Some(Failure::LanesDiffer { from: from.clone(), plain: start, lane: to });
            }
        }
        let counted = decisions(&mut wide) == expected;
        if comparable && let Some(failure) = differing {
            return Err(failure);
        } else if comparable && !counted {
            return Err(Failure::CountsDiffer(starts[0].clone()));
        }
    }
    Ok(())
}

/// Moves the two draws that meet thresholds by `amount`, on the scale of log-probabilities.
fn nudged<F: Scalar>(mut draws: [F; 5], amount: F) -> [F; 5] {
    draws[0] *= amount.exp();
    draws[2] -= amount;
    draws
}

/// Whether two ends of a step agree but for rounding.
fn near<X: Vector<F>, F: Scalar>(from: &X, a: &X, b: &X) -> bool {
    let ends = a.coordinates().iter().zip(b.coordinates());
    ends.zip(from.coordinates()).all(|((&a, &b), &from)| {
        a == b || (a - b).abs() <= F::epsilon().sqrt() * (a.abs() + from.abs())
    })
}
