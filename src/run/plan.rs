//! How a budget is cut into blocks. The cut depends on the budget alone, and so do the results.

use crate::Error;
use crate::estimate::MAX_TOUR;
use crate::kernel::Goal;

/// Fewer tours than this may not include the rare long one that a check needs to see.
pub(crate) const DEFAULT_TOURS: u64 = 100_000;
const DEFAULT_STEPS: u64 = 1 << 22;
const MAX_BUDGET: u64 = 1 << 48;
/// Keeps each lane's count exact in `f32`.
const MAX_BLOCK: u64 = 1 << 22;
const BATCH_BLOCKS: u64 = 8;
const BATCHES_PER_BLOCK: u64 = 64;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Budget {
    Default,
    /// The most that a goal may take.
    Goal(Goal),
    Tours(u64),
    Steps(u64),
}

/// What the lanes of one block do.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Work {
    /// That many tours, dealt out among the lanes.
    Tours(u64),
    /// That many steps, dealt out likewise; each lane then finishes its tour.
    Steps(u64),
    /// In each lane a warm-up, and then an even number of batches.
    Batches { warm_up: u64, batches: u64, length: u64 },
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Plan {
    /// The blocks that make up the budget. A precision adds more like them.
    pub(crate) blocks: u64,
    /// The work of all those blocks, or with batches of each.
    pub(crate) work: Work,
}

impl Plan {
    pub(super) fn tours(budget: Budget) -> Result<Self, Error> {
        let (total, work, per_block) = match budget {
            Budget::Default => return Self::tours(Budget::Tours(DEFAULT_TOURS)),
            Budget::Goal(Goal { blocks, most_steps, .. }) => {
                require_budget(most_steps)?;
                let blocks = blocks.clamp(most_steps.div_ceil(MAX_BLOCK), most_steps);
                return Ok(Self { blocks, work: Work::Steps(most_steps) });
            }
            Budget::Tours(tours) => (tours, Work::Tours(tours), 512),
            Budget::Steps(steps) => (steps, Work::Steps(steps), 8192),
        };
        require_budget(total)?;
        // Many blocks keep threads busy, and long ones keep lanes busy: take about √total of each.
        let blocks = (total / per_block).isqrt().next_power_of_two().max(total.div_ceil(MAX_BLOCK));
        Ok(Self { blocks, work })
    }

    pub(super) fn batches(budget: Budget, warm_up: Option<u64>, width: u64) -> Result<Self, Error> {
        let steps = match budget {
            Budget::Default => DEFAULT_STEPS,
            Budget::Steps(steps) => steps,
            Budget::Tours(_) | Budget::Goal(_) => {
                let requirement = "in steps, since batch means have no tours";
                return Err(Error::Parameter { name: "the budget", index: None, requirement });
            }
        };
        require_budget(steps)?;
        let length = steps.div_ceil(BATCH_BLOCKS * BATCHES_PER_BLOCK).min(u64::from(MAX_TOUR) / 4);
        let blocks = steps.div_ceil(length * BATCHES_PER_BLOCK);
        let batches = BATCHES_PER_BLOCK / width;
        let warm_up = warm_up.unwrap_or(length * batches / 2);
        Error::require(warm_up <= MAX_BUDGET, "the warm-up", None, "at most 2^48 steps")?;
        Ok(Self { blocks, work: Work::Batches { warm_up, batches, length } })
    }

    pub(super) fn work(&self, block: u64) -> Work {
        match self.work {
            Work::Tours(total) => Work::Tours(share(total, self.blocks, block % self.blocks)),
            Work::Steps(total) => Work::Steps(share(total, self.blocks, block % self.blocks)),
            batches => batches,
        }
    }

    /// A little work of the same kind.
    pub(super) fn trial(&self) -> Work {
        match self.is_by_tours() {
            true => Work::Tours(128),
            false => Work::Batches { warm_up: 0, batches: 2, length: 32 },
        }
    }

    pub(crate) fn is_by_tours(&self) -> bool {
        !matches!(self.work, Work::Batches { .. })
    }

    /// The chain that a lane's draws belong to. Tours are independent, so a lane's stretches in
    /// all blocks join into one chain.
    pub(super) fn chain(&self, block: u64, lane: usize, width: usize) -> usize {
        if self.is_by_tours() { lane } else { block as usize * width + lane }
    }

    /// The fewest steps that the budget observes.
    pub(super) fn least_steps(&self, width: usize) -> u64 {
        match self.work {
            Work::Tours(total) | Work::Steps(total) => total,
            Work::Batches { batches, length, .. } => self.blocks * width as u64 * batches * length,
        }
    }
}

fn require_budget(total: u64) -> Result<(), Error> {
    Error::require((1..=MAX_BUDGET).contains(&total), "the budget", None, "from 1 to 2^48")
}

/// The part of `total` that falls to one of `parts`.
pub(super) fn share(total: u64, parts: u64, part: u64) -> u64 {
    total / parts + u64::from(part < total % parts)
}
