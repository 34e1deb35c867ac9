//! What a tuner tells a run.

use alloc::vec::Vec;

use crate::Withheld;

/// What the tuner could and could not check, for the report.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct TunerVerdict {
    /// Why no row can have an error bar.
    pub(crate) doubt: Option<Withheld>,
    /// Whether the tuner could afford to look for long tours.
    pub(crate) tails_checked: bool,
    /// The steps that a run should take, and the fewest tours that it needs.
    pub(crate) steps: u64,
    pub(crate) tours: u64,
    /// A run by batch means has none, nor one whose user has set its length.
    pub(crate) goal: Option<Goal>,
}

/// When a run by tours ends: after the first block at which it has its tours, and every quantity has
/// an error bar and that many effective `draws`, or else after the last of its `blocks`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Goal {
    pub(crate) draws: u64,
    pub(crate) blocks: u64,
    /// The steps in all of them.
    pub(crate) most_steps: u64,
}

/// How to run a fitted kernel.
#[derive(Clone, Debug, PartialEq)]
pub struct Advice {
    pub(crate) verdict: TunerVerdict,
    /// Where batch means start, if the kernel does not regenerate.
    pub(crate) start: Option<Vec<f64>>,
}

#[cfg(feature = "alloc")]
impl Goal {
    pub(crate) const PATIENCE: u64 = 4;

    /// How many times its draws a run takes for an error bar that more tours may bring. A skewed
    /// quantity needs some tens of thousands, however few were asked for.
    pub(crate) fn patience(self) -> u64 {
        Self::PATIENCE.max(30_000 / self.draws.max(1))
    }
}
