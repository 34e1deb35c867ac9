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
    /// The tours, or with batch means the steps, that the tuner chose.
    pub(crate) length: u64,
}

/// How to run a fitted kernel.
#[derive(Clone, Debug, PartialEq)]
pub struct Advice {
    pub(crate) verdict: TunerVerdict,
    /// Where batch means start, if the kernel does not regenerate.
    pub(crate) start: Option<Vec<f64>>,
}
