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
    pub(super) run: run::Progress,
    /// Each chain's draws, one after another.
    pub(super) chains: Vec<Vec<f64>>,
}

impl SamplerProgress {
    /// The number of blocks finished.
    pub fn done(&self) -> u64 {
        self.run.done()
    }

    /// The number of blocks to run.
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

#[cfg(feature = "serde")]
mod stored {
    use alloc::string::String;

    use super::*;
    use crate::checkpoint::{CheckpointError, Stored};

    type Chains = Vec<Vec<f64>>;

    impl Stored for SamplerProgress {
        type Form = (<run::Progress as Stored>::Form, <Chains as Stored>::Form);

        fn kind() -> String {
            "posterior".into()
        }

        fn to_form(&self) -> Self::Form {
            (self.run.to_form(), self.chains.to_form())
        }

        fn from_form((run, chains): Self::Form) -> Result<Self, CheckpointError> {
            Ok(Self { run: Stored::from_form(run)?, chains: Stored::from_form(chains)? })
        }
    }
}
