//! P₂ from the bells of a survey: φ, the walk and c.

use super::gauge::Flaw;
use super::survey::Survey;
use super::{Search, along, on_axis};
use crate::density::{Component, Full};
use crate::kernel::Then;
use crate::{
    ChainError, Error, MetropolisHastings, Mixture, RandomWalk, Scalar, StudentT, Teleport,
    Withheld,
};

/// The shares of φ for the wider copies of the bells, and for the whole box.
const SKIRTS: f64 = 0.1;
const WIDE: f64 = 0.03;
/// A skirt is this much wider than its bell.
const FLARE: f64 = 3.0;
/// A mode with less of the mass is left out, and any other gets that much of φ or more.
const NEGLIGIBLE: f64 = 1e-7;
const LEAST: f64 = 0.01;
/// The draws of φ from which c is chosen.
pub(super) const PILOT: u32 = 256;

type Scale<const D: usize, F> = Full<[[F; D]; D], [F; D]>;
type Law<const D: usize, F> = StudentT<[F; D], Scale<D, F>, F>;

/// Up to two components for each of `M` modes, and one for the box.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Components<const D: usize, F, const M: usize> {
    // Array lengths cannot be sums, so a third place stands in for the one more.
    places: [[Component<Law<D, F>, F>; 3]; M],
    len: usize,
}

impl<const D: usize, F, const M: usize> AsRef<[Component<Law<D, F>, F>]> for Components<D, F, M> {
    #[inline(always)]
    fn as_ref(&self) -> &[Component<Law<D, F>, F>] {
        self.places.as_flattened().get(..self.len).unwrap_or(&[])
    }
}

/// The kernel that a [`Sampler`](super::Sampler) fits: a random walk, and then a teleport to a
/// mixture of Student t laws.
pub type FittedWalk<const D: usize, F = f64, const M: usize = 4> = Then<
    MetropolisHastings<RandomWalk<Scale<D, F>>>,
    Teleport<Mixture<Components<D, F, M>, Law<D, F>, F>, F>,
>;

/// A kernel with no components yet.
#[inline(always)]
pub(super) fn blank<const D: usize, F: Scalar, const M: usize>() -> FittedWalk<D, F, M> {
    let (zero, scale) = (F::lit(0.0), Full::from_whitening([[F::lit(0.0); D]; D]));
    let none =
        Component::from_parts(StudentT::from_parts([zero; D], scale, zero, zero), zero, zero);
    let reference = Mixture::from_components(Components { places: [[none; 3]; M], len: 0 });
    let first = MetropolisHastings::new(RandomWalk::from_scale(scale));
    Then { first, second: Teleport { reference, log_c: zero, tuned: true } }
}

fn widened<const D: usize, F: Scalar>(scale: &Scale<D, F>, factor: F) -> Scale<D, F> {
    let mut rows = *scale.whitening();
    for row in &mut rows {
        *row = along([F::lit(0.0); D], factor.recip(), row);
    }
    Full::from_whitening(rows)
}

impl<const D: usize, F: Scalar, const M: usize> Components<D, F, M> {
    fn push(&mut self, weight: F, centre: [F; D], scale: Scale<D, F>) -> Result<(), Error> {
        // One for all, with an even sum, so that φ takes two logarithms and no exponential.
        let law = StudentT::with_scale(centre, scale, F::lit((4 + D % 2) as f64))?;
        if let Some(place) = self.places.as_flattened_mut().get_mut(self.len) {
            (*place, self.len) = (Component::new(law, weight), self.len + 1);
        }
        Ok(())
    }
}

/// Fits the `kernel` to a `survey` that has ended, with a first guess of c.
pub(super) fn fit<const D: usize, F: Scalar, const M: usize>(
    kernel: &mut FittedWalk<D, F, M>,
    survey: &mut Survey<D, F, M>,
) -> Result<(), ChainError<[F; D]>> {
    survey.require_a_mode()?;
    kernel.second.log_c = survey.weigh() + F::lit(0.918_938_533 * D as f64);

    let (mut total, mut heaviest, mut topless) = (F::lit(0.0), F::lit(0.0), false);
    for mode in survey.modes() {
        if let Some(Flaw::Flat(axis)) = mode.bell.flaw
            && mode.share > F::lit(NEGLIGIBLE)
        {
            return Err(ChainError::Improper { coordinate: axis.into() });
        }
        topless |= mode.bell.flaw == Some(Flaw::Topless);
        total += weight(mode.share);
        if mode.share > heaviest {
            heaviest = mode.share;
            let walk = widened(&mode.bell.scale, F::lit(2.3) / F::lit(D as f64).sqrt());
            kernel.first = MetropolisHastings::new(RandomWalk::from_scale(walk));
        }
    }

    let components = &mut kernel.second.reference.components;
    components.len = 0;
    for mode in survey.modes().filter(|mode| mode.share > F::lit(NEGLIGIBLE)) {
        let (share, bell) = (weight(mode.share) / total, &mode.bell);
        components.push(share * F::lit(1.0 - SKIRTS - WIDE), bell.centre, bell.scale)?;
        let skirt = widened(&bell.scale, F::lit(FLARE));
        components.push(share * F::lit(SKIRTS), bell.centre, skirt)?;
    }
    let Search { centre, scales, .. } = survey.search;
    let mut rows = [scales; D];
    for (i, (row, scale)) in rows.iter_mut().zip(scales).enumerate() {
        *row = on_axis(i, scale.recip());
    }
    survey.doubt = survey.doubt.or(topless.then_some(Withheld::Neglected));
    Ok(components.push(F::lit(WIDE), centre, Full::from_whitening(rows))?)
}

fn weight<F: Scalar>(share: F) -> F {
    if share > F::lit(NEGLIGIBLE) { share.max(F::lit(LEAST)) } else { F::lit(0.0) }
}

/// The change of log c after the pilot's draw with this `index`, which had that log(w/c).
///
/// The c that gives the shortest tours has φ(w/c; w < c) = φ(w > c). This is a step of Robbins and
/// Monro towards that root, which needs no room for the draws.
pub(super) fn correction<F: Scalar>(index: u32, log_excess: F) -> F {
    let pull = if log_excess > F::lit(0.0) { F::lit(1.0) } else { -log_excess.exp() };
    pull * F::lit(2.0) / F::from_count((index + 4).into())
}
