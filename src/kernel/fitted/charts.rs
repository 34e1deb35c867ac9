//! Maps between the target's coordinates and those of the chart that each lane has drawn.
//!
//! A chart's scale is L = TS, where S stretches a few directions. A trajectory runs in y = T⁻¹(x − μ) with
//! the velocity Sp, so that each of its steps goes over those directions only once.

use alloc::vec::Vec;

use super::Law;
use crate::density::scale::{
    Triangle, apply_transposed, apply_triangle, colour, passes, stretch, whiten,
};
use crate::density::{Component, LowRank, Metric};
use crate::{Real, Scalar};

pub(crate) type Chart<F> = Component<Law<Vec<F>, F>, F>;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Map {
    /// Lz.
    Step,
    /// μ + Ty.
    Place,
    /// T⁻¹(x − μ).
    Whiten,
    /// S²Tᵀg.
    Pull,
    /// S to that power.
    Stretch(i32),
}

impl Map {
    #[inline(always)]
    fn apply<R: Real>(self, chart: &Chart<R::Scalar>, from: &[R], to: &mut [R]) {
        let (centre, scale, ..) = chart.law().parts();
        match (self, scale) {
            (Self::Whiten, _) => return whiten(scale, from, centre, to),
            // In many dimensions each pass over the vectors counts.
            (
                Self::Place | Self::Pull,
                Metric::Diagonal(diagonal) | Metric::LowRank(LowRank { diagonal, .. }),
            ) => {
                let shift = R::Scalar::from_count((self == Self::Place).into());
                for (((to, from), &scale), &centre) in
                    to.iter_mut().zip(from).zip(&diagonal.scales).zip(centre)
                {
                    *to = *from * scale + centre * shift;
                }
            }
            (Self::Place, Metric::Dense(full)) => {
                to.copy_from_slice(from);
                apply_triangle(full, to);
                for (to, &centre) in to.iter_mut().zip(centre) {
                    *to += centre;
                }
            }
            (Self::Pull, Metric::Dense(full)) => {
                to.copy_from_slice(from);
                apply_transposed(full, to);
            }
            (Self::Step | Self::Stretch(_), _) => to.copy_from_slice(from),
        }
        let (power, times) = match self {
            Self::Step => return colour(scale, to),
            Self::Place | Self::Whiten => return,
            Self::Pull if is_thin(scale, to.len()) => (1, 2),
            Self::Pull => (2, 1),
            Self::Stretch(power) => (power, 1),
        };
        for _ in 0..times {
            stretch(scale, to, power);
        }
    }
}

/// Whether S shrinks some direction so far that rounding would spoil its square.
fn is_thin<F: Scalar>(scale: &Metric<F>, dimension: usize) -> bool {
    passes(scale, dimension).flat_map(|pass| pass.0).any(|factor| factor.powi(4) < F::epsilon())
}

/// The charts that the lanes have drawn.
#[derive(Clone, Debug)]
pub(super) struct Drawn<R: Real> {
    /// Each of them, with its lanes.
    pub(super) lanes: Vec<(usize, R::Mask)>,
    pub(super) spare: Vec<R>,
}

impl<R: Real> Drawn<R> {
    /// Overwrites `to` with a `map` of `from`.
    #[inline(never)]
    pub(super) fn map(&mut self, charts: &[Chart<R::Scalar>], map: Map, from: &[R], to: &mut [R]) {
        R::with_instructions(
            #[inline(always)]
            || {
                for (rank, &(chart, lanes)) in self.lanes.iter().enumerate() {
                    map.apply(&charts[chart], from, if rank == 0 { to } else { &mut self.spare });
                    if rank > 0 {
                        keep(to, lanes, &self.spare);
                    }
                }
            },
        );
    }

    /// |S⁻¹y|². It may overwrite `spare`.
    #[inline(always)]
    pub(super) fn squared_length(
        &mut self,
        charts: &[Chart<R::Scalar>],
        y: &[R],
        spare: &mut [R],
    ) -> R {
        if self.lanes.iter().all(|&(chart, _)| charts[chart].law().parts().1.stretches().is_empty())
        {
            return squared_length(y);
        }
        self.map(charts, Map::Stretch(-1), y, spare);
        squared_length(spare)
    }
}

#[inline(always)]
pub(super) fn keep<R: Real>(old: &mut [R], lanes: R::Mask, new: &[R]) {
    for (old, new) in old.iter_mut().zip(new) {
        *old = R::select(lanes, *new, *old);
    }
}

#[inline(always)]
pub(super) fn squared_length<R: Real>(vector: &[R]) -> R {
    let mut sum = R::lit(0.0);
    for x in vector {
        sum = x.times_plus(*x, sum);
    }
    sum
}
