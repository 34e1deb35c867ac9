//! P₂ from the bells of a survey: φ, the walk and c.

use super::gauge::Flaw;
use super::reference::{Bells, FLARE, Part, Scale};
use super::survey::Survey;
use super::{Search, along, on_axis};
use crate::density::Full;
use crate::kernel::Then;
use crate::{ChainError, Density, MetropolisHastings, RandomWalk, Scalar, Teleport, Withheld};

/// The share of φ for the whole box.
const WIDE: f64 = 0.02;
/// A mode with less of the mass is left out, and any other gets about that much of φ or more.
const NEGLIGIBLE: f64 = 1e-7;
const LEAST: f64 = 0.01;
/// The draws of φ from which c is chosen.
pub(super) const PILOT: u32 = 512;
/// The skirts' share at first, and at most. Each draw of the pilot with log(w/c) above `THIN` shows
/// that the target is no bell, and adds `MORE` to it.
const SKIRTS: [f64; 2] = [0.08, 0.7];
const THIN: f64 = 1.0;
const MORE: f64 = 0.08;

/// The kernel that a [`Tracker`](super::Tracker) fits: a random walk, and then a teleport to a
/// mixture of Student t laws.
pub type FittedWalk<const D: usize, F = f64, const M: usize = 4> =
    Then<MetropolisHastings<RandomWalk<Scale<D, F>>>, Teleport<Bells<D, F, M>, F>>;

/// A kernel that has yet to be fitted.
#[inline(always)]
pub(super) fn blank<const D: usize, F: Scalar, const M: usize>() -> FittedWalk<D, F, M> {
    let walk = RandomWalk::from_scale(Full::from_whitening([[F::lit(0.0); D]; D]));
    let second = Teleport { reference: Bells::blank(), log_c: F::lit(0.0), tuned: true };
    Then { first: MetropolisHastings::new(walk), second }
}

/// Fits the `kernel` to a `survey` that has ended, with a first guess of c.
pub(super) fn fit<const D: usize, F: Scalar, const M: usize>(
    Then { first: walk, second: teleport }: &mut FittedWalk<D, F, M>,
    survey: &mut Survey<D, F, M>,
) -> Result<(), ChainError<[F; D]>> {
    survey.require_a_mode()?;
    // Laplace's log Z, with ½ ln 2π for each coordinate.
    teleport.log_c = survey.weigh() + F::lit(0.918_938_533 * D as f64);

    let Search { centre, scales, .. } = survey.search;
    let mut rows = [scales; D];
    for (i, (row, &scale)) in rows.iter_mut().zip(&scales).enumerate() {
        *row = on_axis(i, F::lit(FLARE) / scale);
    }
    let bells = &mut teleport.reference;
    bells.open(Part::new(F::lit(WIDE), centre, Full::from_whitening(rows)));
    bells.skirts = F::lit(SKIRTS[0]);

    let heavy = || survey.modes().filter(|mode| mode.share > F::lit(NEGLIGIBLE));
    let total = heavy().fold(F::lit(0.0), |sum, mode| sum + mode.share + F::lit(LEAST));
    let mut heaviest = F::lit(0.0);
    for mode in heavy() {
        if let Some(Flaw::Flat(axis)) = mode.bell.flaw {
            return Err(ChainError::Improper { coordinate: axis.into() });
        }
        let weight = (mode.share + F::lit(LEAST)) * F::lit(1.0 - WIDE) / total;
        bells.push(Part::new(weight, mode.bell.centre, mode.bell.scale));
        if mode.share > heaviest {
            (heaviest, rows) = (mode.share, *mode.bell.scale.whitening());
        }
    }
    for row in &mut rows {
        *row = along([F::lit(0.0); D], F::lit(D as f64).sqrt() / F::lit(2.3), row);
    }
    *walk = MetropolisHastings::new(RandomWalk::from_scale(Full::from_whitening(rows)));

    if survey.modes().any(|mode| mode.bell.flaw == Some(Flaw::Topless)) {
        survey.doubt.get_or_insert(Withheld::Neglected);
    }
    if heaviest > F::lit(0.0) && bells.close() { Ok(()) } else { Err(ChainError::NoScale) }
}

/// Learns from the pilot's draw with this `index`, a `point` with that finite log-density.
///
/// The c that gives the shortest tours has φ(w/c; w < c) = φ(w > c). This is a step of Robbins and
/// Monro towards that root, which needs no room for the draws.
pub(super) fn learn<const D: usize, F: Scalar, const M: usize>(
    Then { second: Teleport { reference, log_c, .. }, .. }: &mut FittedWalk<D, F, M>,
    index: u32,
    point: &[F; D],
    log_density: F,
) {
    let excess = (log_density - *log_c) - reference.log_density::<F>(point);
    let pull = if excess > F::lit(0.0) { F::lit(1.0) } else { -excess.exp() };
    *log_c += pull * F::lit(2.0) / F::from_count((index + 8).into());
    if excess > F::lit(THIN) {
        reference.skirts = (reference.skirts + F::lit(MORE)).min(F::lit(SKIRTS[1]));
    }
}
