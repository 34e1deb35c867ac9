//! The stored form of a sampler's progress.

use alloc::vec::Vec;

use super::{CheckpointError, Stored, kind};
use crate::model::SamplerProgress;
use crate::run::Progress;

impl Stored for SamplerProgress {
    type Form = (<Progress as Stored>::Form, <Vec<Vec<f64>> as Stored>::Form);
    kind!("posterior");

    fn to_form(&self) -> Self::Form {
        (self.run.to_form(), self.chains.to_form())
    }

    fn from_form((run, chains): Self::Form) -> Result<Self, CheckpointError> {
        Ok(Self { run: Stored::from_form(run)?, chains: Stored::from_form(chains)? })
    }
}
