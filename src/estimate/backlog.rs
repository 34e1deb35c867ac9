//! The sums of many quantities, brought up to date several steps at a time.
//!
//! One quantity's sums take 3.5 KiB in lanes. With many, each step would fetch them all from far
//! memory. So the steps wait, and then each quantity takes them all while its sums are at hand. The
//! operations on each sum and their order are those of a [`Tally`], and so are the bits.

use alloc::vec;
use alloc::vec::Vec;

use super::moments::Weight;
use super::tally::{Moments, Tally, Totals, settles};
use crate::Real;
use crate::real::Mask;

/// The most bytes of sums that are quicker to update at each step.
const NEAR: usize = 512 << 10;
/// The steps that wait. Their values take about as much room as the sums.
const STEPS: usize = 16;
/// The quantities whose values are fetched together.
const AHEAD: usize = 16;
/// The quantities whose lanes are merged together, since that goes over them once for each lane.
const MERGED: usize = 64;

/// What a step does to each quantity.
struct Step<R: Real> {
    values: Vec<R>,
    active: R::Mask,
    first: bool,
    /// The lengths of the tours, if the centres then move.
    settled: Option<Weight<R>>,
    /// The tours that then end, with their lengths.
    ended: Option<(R::Mask, R)>,
}

/// The quantities of a tally that holds none itself.
pub(crate) struct Backlog<R: Real> {
    quantities: Vec<Moments<R>>,
    steps: Vec<Step<R>>,
    waiting: usize,
}

impl<R: Real> Backlog<R> {
    /// For as many quantities as `values`, if that many gain by it.
    pub(crate) fn new(values: &[R]) -> Option<Self> {
        let step = |_| Step {
            values: values.to_vec(),
            active: Mask::ALL,
            first: false,
            settled: None,
            ended: None,
        };
        (values.len() * size_of::<Moments<R>>() > NEAR).then(|| Self {
            quantities: vec![Moments::zero(); values.len()],
            steps: (0..STEPS).map(step).collect(),
            waiting: 0,
        })
    }

    /// Opens the step that the `tally` is about to observe, and gives the room for its values.
    #[inline(never)]
    pub(crate) fn open<S>(&mut self, tally: &Tally<R, S>, active: R::Mask) -> &mut Vec<R> {
        if self.waiting == STEPS {
            self.catch_up();
        }
        let step = &mut self.steps[self.waiting];
        self.waiting += 1;
        (step.active, step.first, step.ended) = (active, tally.clock == 0, None);
        step.settled = settles(tally.clock + 1).then(|| {
            let mut length = tally.length;
            length.count(active);
            length
        });
        &mut step.values
    }

    /// Ends the tours of `mask`, as the `tally` is about to.
    #[inline(always)]
    pub(crate) fn close<S>(&mut self, tally: &Tally<R, S>, mask: R::Mask) {
        let length = R::select(mask, tally.length.open, R::lit(0.0));
        self.steps[self.waiting - 1].ended = mask.any().then_some((mask, length));
    }

    #[inline(never)]
    fn catch_up(&mut self) {
        let steps = &self.steps[..core::mem::take(&mut self.waiting)];
        R::with_instructions(
            #[inline(always)]
            || {
                for (index, moments) in self.quantities.iter_mut().enumerate() {
                    if index % AHEAD == 0 {
                        fetch(steps, index);
                    }
                    for step in steps {
                        moments.observe(step.values[index], step.active, step.first);
                        if let Some(length) = &step.settled {
                            moments.settle(length);
                        }
                        if let Some((mask, length)) = step.ended {
                            moments.close(mask, length);
                        }
                    }
                }
            },
        );
    }

    /// As [`Tally::reduce`], with these quantities.
    pub(crate) fn reduce(&mut self, tally: &Tally<R, Vec<Moments<R>>>) -> Totals<R::Scalar> {
        self.catch_up();
        let (mut totals, mut some) = (tally.reduce(), tally.clone());
        for quantities in self.quantities.chunks(MERGED) {
            some.quantities = quantities.to_vec();
            totals.quantities.append(&mut some.reduce().quantities);
        }
        totals
    }
}

/// Reads each cache line of some values. With no work between them, the reads wait for memory together.
#[inline(always)]
fn fetch<R: Real>(steps: &[Step<R>], first: usize) {
    for step in steps {
        for value in step.values[first..].iter().take(AHEAD) {
            for lane in (0..R::WIDTH).step_by(8) {
                core::hint::black_box(value.lane(lane));
            }
        }
    }
}
