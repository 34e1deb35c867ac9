//! The width of a peak, from values alone.

use crate::Scalar;

/// The most tries to find the width on one side.
pub(crate) const MAX_TRIES: usize = 24;
/// No width exceeds the region's scale by more.
pub(crate) const WIDEST: f64 = 1e3;

/// The search along one side of a line for the place where the log-density has fallen by ½.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Side<F> {
    /// The distance to try next, and in the end the width.
    pub(crate) width: F,
    /// It has fallen too little at the first, and too much at the second.
    bracket: [F; 2],
    pub(crate) open: bool,
}

impl<F: Scalar> Side<F> {
    pub(crate) fn new(guess: F) -> Self {
        Self { width: guess, bracket: [F::lit(0.0), F::lit(f64::INFINITY)], open: true }
    }

    /// Whether it has ended at a step or an edge, where no fall is near ½.
    pub(crate) fn is_sheer(&self) -> bool {
        self.bracket[1] <= F::lit(1.3) * self.bracket[0]
    }

    /// Takes the `fall` of the log-density at the width, in a region with this `scale`.
    pub(crate) fn see(&mut self, fall: F, scale: F) {
        let parabola = self.width * (F::lit(0.5) / fall).sqrt();
        if fall >= F::lit(0.15) && fall < F::lit(2.0) {
            return (self.width, self.open) = (parabola, false);
        }
        self.bracket[usize::from(fall >= F::lit(2.0))] = self.width;
        let [low, high] = self.bracket;
        self.width = if low > F::lit(0.0) && high.is_finite() {
            (low * high).sqrt()
        } else if fall <= F::lit(0.0) {
            self.width * F::lit(16.0)
        } else if fall.is_finite() {
            parabola.max(self.width / F::lit(64.0)).min(self.width * F::lit(64.0))
        } else {
            self.width / F::lit(16.0)
        };
        self.open =
            !self.is_sheer() && low < F::lit(WIDEST) * scale && high > F::lit(1e-15) * scale;
    }
}

/// Whether a `ratio` that is 1 at a smooth peak shows no kink, step or edge.
pub(crate) fn is_regular<F: Scalar>(ratio: F) -> bool {
    ratio >= F::lit(0.3) && ratio < F::lit(3.3)
}

/// How far the middle of the mass lies from a peak with these widths on its two sides. At an edge
/// it lies to one side.
pub(crate) fn shift<F: Scalar>(below: F, above: F) -> F {
    if is_regular(below / above) { F::lit(0.0) } else { F::lit(0.5) * (above - below) }
}
