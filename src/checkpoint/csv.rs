//! The stored form of a place in a file of draws.

use alloc::string::String;
use alloc::vec::Vec;

use super::{CheckpointError, Stored, form, kind};
use crate::output::CsvPosition;

form!(PositionForm {
    names: Vec<String>,
    bytes: u64,
    crc32: u32,
    /// (chain, number of draws).
    draws: Vec<(usize, u64)>,
});

impl Stored for CsvPosition {
    type Form = PositionForm;
    kind!("csv_position");

    fn to_form(&self) -> PositionForm {
        let Self { names, bytes, crc32, draws } = self.clone();
        PositionForm { names, bytes, crc32, draws: draws.into_iter().collect() }
    }

    fn from_form(form: PositionForm) -> Result<Self, CheckpointError> {
        let PositionForm { names, bytes, crc32, draws } = form;
        let rows = draws.iter().fold(0, |rows: u64, chain| rows.saturating_add(chain.1));
        CheckpointError::require(rows < bytes, "it counts more draws than bytes")?;
        Ok(Self { names, bytes, crc32, draws: draws.into_iter().collect() })
    }
}
