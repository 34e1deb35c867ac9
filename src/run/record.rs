//! Picks the draws out of a block's lanes.

use alloc::vec::Vec;

use crate::real::Mask;
use crate::{Error, Real};

/// Takes a lane's number and its draw, and says whether to go on.
pub(super) type LaneSink<'a, F> = &'a mut dyn FnMut(usize, &[F]) -> bool;

/// Passes on the values at every `every`-th step of each lane.
pub(super) struct Recorder<'a, F> {
    every: u64,
    clock: u64,
    /// When each lane is next due, and the earliest of those times.
    due: Vec<u64>,
    next: u64,
    draw: Vec<F>,
    sink: LaneSink<'a, F>,
}

impl<'a, F> Recorder<'a, F> {
    /// `first` holds the number of steps that each lane skips before its first draw.
    pub(super) fn new(every: u64, first: Vec<u64>, sink: LaneSink<'a, F>) -> Self {
        Self { every, clock: 0, due: first, next: 0, draw: Vec::new(), sink }
    }

    /// What it was made from.
    #[cfg(feature = "std")]
    pub(super) fn into_parts(self) -> (u64, Vec<u64>, LaneSink<'a, F>) {
        (self.every, self.due, self.sink)
    }

    /// Sees one step. If the sink has had enough, an error stops the block; the sink knows why.
    #[inline(never)]
    pub(super) fn observe<R: Real<Scalar = F>>(
        &mut self,
        values: &[R],
        active: R::Mask,
    ) -> Result<(), Error> {
        if self.clock == self.next {
            self.next = u64::MAX;
            for (lane, due) in self.due.iter_mut().enumerate() {
                if *due == self.clock {
                    *due = due.saturating_add(self.every);
                    if active.lane(lane) {
                        self.draw.clear();
                        self.draw.extend(values.iter().map(|value| value.lane(lane)));
                        Error::require((self.sink)(lane, &self.draw), "the sink", None, "open")?;
                    }
                }
                self.next = self.next.min(*due);
            }
        }
        self.clock += 1;
        Ok(())
    }
}
