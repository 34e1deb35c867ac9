//! How far the sampling of a model has come.

use alloc::vec::Vec;

use crate::AnyError;
use crate::estimate::memory;
use crate::run;

/// The finished blocks of a [`Sampler`](super::Sampler)'s run or shard, with their draws.
///
/// It is all that `resume` and `merge` need, and with the feature `serde` it can be saved.
#[derive(Clone, Debug, PartialEq)]
pub struct SamplerProgress {
    pub(crate) run: run::Progress,
    /// Each chain's draws, one after another. A shard has a chain for each lane of each block.
    pub(crate) chains: Vec<Vec<f64>>,
}

impl SamplerProgress {
    /// The number of blocks finished.
    pub fn done(&self) -> u64 {
        self.run.done()
    }

    /// The number of blocks to run. It grows or shrinks to what the effective draws need.
    pub fn total(&self) -> u64 {
        self.run.total()
    }
}

/// Adds `values` to the end of one of the `chains`.
pub(super) fn extend(
    chains: &mut Vec<Vec<f64>>,
    chain: usize,
    values: &[f64],
) -> Result<(), AnyError> {
    if chains.len() <= chain {
        chains.resize(chain + 1, Vec::new());
    }
    memory::reserve(&mut chains[chain], values.len())?;
    chains[chain].extend_from_slice(values);
    Ok(())
}
