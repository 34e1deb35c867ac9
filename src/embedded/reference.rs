//! φ for a few bells: each has a core and a skirt, and one wide law lies under them all.
//!
//! A `Mixture` of the same Student t laws takes more instructions and memory than firmware has. Here a
//! core and its skirt share one distance, the exponents are whole and known at compile time, and the
//! terms are summed under one logarithm.

use crate::density::Full;
use crate::density::elliptical::{draw_student, student_log_peak};
use crate::density::scale::{colour_with, log_determinant, squared_distance};
use crate::{Density, Noise, Real, Reference, Scalar};

/// The degrees of freedom of a core, and of a skirt or the wide law. One is added in an odd
/// dimension, which makes the exponents whole.
const CORE: usize = 10;
const SKIRT: usize = 4;
/// A skirt is this much wider than its core.
pub(super) const FLARE: f64 = 4.0;

pub(super) type Scale<const D: usize, F> = Full<[[F; D]; D], [F; D]>;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Part<const D: usize, F> {
    centre: [F; D],
    scale: Scale<D, F>,
    /// Its share of φ.
    weight: F,
    /// That over the determinant of the scale: as a logarithm until [`Bells::close`], and then in
    /// units of e^level.
    height: F,
}

impl<const D: usize, F: Scalar> Part<D, F> {
    pub(super) fn new(weight: F, centre: [F; D], scale: Scale<D, F>) -> Self {
        Self { centre, scale, weight, height: weight.ln() - log_determinant(&scale, D) }
    }
}

/// The reference of a [`FittedWalk`](super::FittedWalk).
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Bells<const D: usize, F, const M: usize> {
    parts: [Part<D, F>; M],
    len: usize,
    wide: Part<D, F>,
    /// The share of each bell's weight that its skirt has.
    pub(super) skirts: F,
    /// The densities at the centres of a core and of a skirt with unit scale.
    peaks: [F; 2],
    level: F,
}

/// `height`·(1 + `squares`/dof)⁻ᵐ. It divides again and again, since the power alone may underflow.
#[inline(always)]
fn term<R: Real, const D: usize>(height: R::Scalar, squares: R, dof: usize) -> R {
    let dof = dof + D % 2;
    let ratio = R::lit(dof as f64) / (squares + R::lit(dof as f64));
    (0..(dof + D) / 2).fold(R::splat(height), |term, _| term * ratio)
}

impl<const D: usize, F: Scalar, const M: usize> Bells<D, F, M> {
    /// No law yet.
    #[inline(always)]
    pub(super) fn blank() -> Self {
        let zero = F::lit(0.0);
        let scale = Full::from_whitening([[zero; D]; D]);
        let wide = Part { centre: [zero; D], scale, weight: zero, height: zero };
        Self { parts: [wide; M], len: 0, wide, skirts: zero, peaks: [zero; 2], level: zero }
    }

    /// Begins anew, with the `wide` law alone. That is all skirt.
    pub(super) fn open(&mut self, wide: Part<D, F>) {
        (self.wide, self.len, self.level) = (wide, 0, wide.height);
    }

    pub(super) fn push(&mut self, part: Part<D, F>) {
        if let Some(place) = self.parts.get_mut(self.len) {
            (*place, self.len, self.level) = (part, self.len + 1, self.level.max(part.height));
        }
    }

    /// Puts the highest part near the top of the float's range, and says whether the rest fit it.
    pub(super) fn close(&mut self) -> bool {
        let least = F::min_positive().sqrt();
        self.level += least.ln() * F::lit(1.5);
        let mut fits = true;
        for part in self.parts.iter_mut().take(self.len).chain([&mut self.wide]) {
            part.height = (part.height - self.level).exp();
            fits &= part.height > least;
        }
        for (peak, is_skirt) in self.peaks.iter_mut().zip([false, true]) {
            let flare = if is_skirt { F::lit(FLARE).powi(-(D as i32)) } else { F::lit(1.0) };
            *peak = student_log_peak(F::lit(0.5 * D as f64), Self::dof(is_skirt)).exp() * flare;
        }
        fits
    }

    #[inline(always)]
    fn dof(is_skirt: bool) -> F {
        if is_skirt { F::lit((SKIRT + D % 2) as f64) } else { F::lit((CORE + D % 2) as f64) }
    }

    /// The part in whose share of (0, 1) `u` lies, and whether in that of its skirt.
    #[inline(always)]
    fn choose(&self, mut u: F) -> (&Part<D, F>, bool) {
        for part in self.parts.iter().take(self.len) {
            if u < part.weight {
                return (part, u < part.weight * self.skirts);
            }
            u -= part.weight;
        }
        (&self.wide, true)
    }
}

impl<const D: usize, F: Scalar, const M: usize> Density<[F; D], F> for Bells<D, F, M> {
    #[cfg_attr(not(target_os = "none"), inline(always))]
    fn log_density<R: Real<Scalar = F>>(&self, x: &[R; D]) -> R {
        let squares = |part: &Part<D, F>| squared_distance(&part.scale, x, &part.centre);
        let skirt = |part: &Part<D, F>, squares: R| {
            term::<R, D>(part.height, squares * F::lit(1.0 / (FLARE * FLARE)), SKIRT)
        };
        let (mut cores, mut skirts) = (R::lit(0.0), R::lit(0.0));
        for part in self.parts.iter().take(self.len) {
            let squares = squares(part);
            cores += term::<R, D>(part.height, squares, CORE);
            skirts += skirt(part, squares);
        }
        let skirts = skirts * self.skirts + skirt(&self.wide, squares(&self.wide));
        let sum = cores * (self.peaks[0] * (F::lit(1.0) - self.skirts)) + skirts * self.peaks[1];
        // Where the sum has underflowed or the squares overflowed, no draw will ever fall.
        R::splat(F::min_positive()).max(sum).ln() + self.level
    }
}

impl<const D: usize, F: Scalar, const M: usize> Reference<[F; D], F> for Bells<D, F, M> {
    #[cfg_attr(not(target_os = "none"), inline(always))]
    fn draw<R: Real<Scalar = F>>(&self, x: &mut [R; D], noise: &mut impl Noise<R>) {
        let u = noise.uniform();
        draw_student(x, R::from_fn(|lane| Self::dof(self.choose(u.lane(lane)).1)), noise);
        for lane in 0..R::WIDTH {
            let (part, is_skirt) = self.choose(u.lane(lane));
            let flare = if is_skirt { F::lit(FLARE) } else { F::lit(1.0) };
            colour_with(&part.scale, x, |x| x.lane(lane), |x, value| x.set_lane(lane, value));
            for (x, &centre) in x.iter_mut().zip(&part.centre) {
                x.set_lane(lane, x.lane(lane) * flare + centre);
            }
        }
    }

    fn point(&self) -> Option<[F; D]> {
        Some(self.wide.centre)
    }
}
