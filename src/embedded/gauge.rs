//! The bell at a peak, from one value at a time.
//!
//! It builds the factor L of the covariance column by column, as Gram and Schmidt would: each axis
//! is made conjugate to those before it, and then scaled to where the log-density has fallen by ½.
//! Unlike a Hessian, that gives a law at a flat top, a kink or an edge, and it resolves a narrow
//! ridge in `f32`, since it measures along the ridge.

use super::{along, on_axis};
use crate::Scalar;
use crate::density::Full;
use crate::density::scale::invert_lower;
use crate::peak::add_multiple;
use crate::peak::side::{MAX_TRIES, Side, WIDEST, is_regular, shift};

/// An axis that conjugation has let grow by this factor is made conjugate again, this often at most.
const GROWN: f64 = 1.3;
const MAX_ROUNDS: u8 = 6;
/// The step of a mixed difference, in widths. With this one it also finds the line of a kink.
const STEP: f64 = 0.5;
/// A larger mixed difference is no correlation, but an edge or a step.
const MAX_CROSS: f64 = 2.0;
/// A peak is a pole if the log-density still rises by this much on the way to an edge.
const RISE: f64 = 0.5;

/// Why a peak has no bell to trust.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Flaw {
    /// The density does not fall away along the coordinate with this index.
    Flat(u16),
    /// The climb found no top, as in a funnel or a pole.
    Topless,
}

/// A peak, and the normal law that resembles it.
#[derive(Clone, Copy, Debug)]
pub(super) struct Bell<const D: usize, F> {
    pub(super) top: [F; D],
    pub(super) value: F,
    pub(super) centre: [F; D],
    pub(super) scale: Full<[[F; D]; D], [F; D]>,
    pub(super) flaw: Option<Flaw>,
}

#[derive(Clone, Debug)]
enum Task<F> {
    /// The width on one side of the axis. The second side knows that of the first.
    Width { side: Side<F>, below: Option<F>, tries: u8, rose: bool },
    /// The mixed second difference with an `other` axis, as a `sum` over four corners.
    Cross { other: usize, corner: u8, sum: F },
}

/// A bell in the making.
#[derive(Clone, Debug)]
pub(super) struct Gauge<const D: usize, F> {
    top: [F; D],
    value: F,
    centre: [F; D],
    flaw: Option<Flaw>,
    /// The columns of L, which are finished from the last to the first.
    axes: [[F; D]; D],
    /// Whether the log-density is smooth along each.
    smooth: [bool; D],
    axis: usize,
    rounds: u8,
    task: Task<F>,
}

impl<F: Scalar> Task<F> {
    fn width(guess: F, below: Option<F>) -> Self {
        Self::Width { side: Side::new(guess), below, tries: 0, rose: false }
    }
}

impl<const D: usize, F: Scalar> Gauge<D, F> {
    /// At the `top` with this `value`, given a guess of the `width` in each coordinate.
    pub(super) fn new(
        top: [F; D],
        value: F,
        flaw: Option<Flaw>,
        width: impl Fn(usize) -> F,
    ) -> Self {
        let mut axes = [top; D];
        for (i, axis) in axes.iter_mut().enumerate() {
            *axis = on_axis(i, width(i));
        }
        let task = Task::width(F::lit(1.0), None);
        Self {
            top,
            value,
            centre: top,
            flaw,
            axes,
            smooth: [false; D],
            axis: D - 1,
            rounds: 0,
            task,
        }
    }

    fn column(&self, index: usize) -> [F; D] {
        self.axes.get(index).copied().unwrap_or(self.top)
    }

    /// Where it wants the next value.
    pub(super) fn trial(&self) -> [F; D] {
        let sign = |positive: bool, size: F| if positive { size } else { -size };
        let (from, distance) = match self.task {
            Task::Width { side, below, .. } => (self.top, sign(below.is_some(), side.width)),
            Task::Cross { other, corner, .. } => {
                let step = F::lit(STEP);
                let from = along(self.top, sign(corner & 1 == 1, step), &self.column(other));
                (from, sign(corner & 2 == 2, step))
            }
        };
        along(from, distance, &self.column(self.axis))
    }

    /// Takes the `value` there, in a region with these `scales`, and gives the bell once it is whole.
    pub(super) fn see(&mut self, value: F, scales: &[F; D]) -> Option<Bell<D, F>> {
        let (fall, axis) = (self.value - value, self.axis);
        match &mut self.task {
            Task::Width { side, below, tries, rose } => {
                // The region's scale, in units of this axis.
                let scale = *scales.get(axis)? / *self.axes.get(axis)?.get(axis)?;
                side.see(fall, scale);
                *rose |= fall < F::lit(-RISE);
                *tries += 1;
                if side.open && usize::from(*tries) < MAX_TRIES {
                    return None;
                } else if side.width >= F::lit(WIDEST) * scale {
                    self.flaw = Some(Flaw::Flat(axis as u16));
                } else if *rose && side.is_sheer() {
                    self.flaw = Some(Flaw::Topless);
                }
                match (*below, side.width) {
                    (None, width) => self.task = Task::width(F::lit(1.0), Some(width)),
                    (Some(below), above) => return self.scale_axis(below, above),
                }
            }
            Task::Cross { other, corner, sum } => {
                *sum += if *corner == 0 || *corner == 3 { fall } else { -fall };
                *corner += 1;
                if *corner == 4 {
                    let (other, cross) = (*other, *sum / F::lit(4.0 * STEP * STEP));
                    let column = self.column(other);
                    if cross.abs() < F::lit(MAX_CROSS) {
                        add_multiple(self.axes.get_mut(axis)?, -cross, &column);
                    }
                    self.cross_from(other + 1);
                }
            }
        }
        None
    }

    /// Turns to the next smooth axis from `first` on, and says whether there is one.
    fn cross_from(&mut self, first: usize) -> bool {
        let other = (first..D).find(|&other| self.smooth.get(other) == Some(&true));
        self.task = match other {
            Some(other) => Task::Cross { other, corner: 0, sum: F::lit(0.0) },
            None => Task::width(F::lit(1.0), None),
        };
        other.is_some()
    }

    /// Takes the widths on the two sides of the axis.
    fn scale_axis(&mut self, below: F, above: F) -> Option<Bell<D, F>> {
        let (smooth, column) = (is_regular(below / above), self.column(self.axis));
        // A tail to one side is longer than a normal law's of the same fall.
        let width = if smooth { F::lit(0.5) * (below + above) } else { below + above };
        *self.axes.get_mut(self.axis)? = along([F::lit(0.0); D], width, &column);
        let again = self.rounds == 0 || (width > F::lit(GROWN) && self.rounds < MAX_ROUNDS);
        self.rounds += 1;
        if smooth && again && self.cross_from(self.axis + 1) {
            return None;
        }
        *self.smooth.get_mut(self.axis)? = smooth;
        add_multiple(&mut self.centre, shift(below, above), &column);
        if self.axis > 0 {
            (self.axis, self.rounds, self.task) =
                (self.axis - 1, 0, Task::width(F::lit(1.0), None));
            return None;
        }
        let mut rows = self.axes;
        for (i, row) in rows.iter_mut().enumerate() {
            for (entry, column) in row.iter_mut().zip(&self.axes) {
                *entry = *column.get(i)?;
            }
        }
        invert_lower(&mut rows);
        let Self { top, value, centre, flaw, .. } = *self;
        Some(Bell { top, value, centre, scale: Full::from_whitening(rows), flaw })
    }
}
