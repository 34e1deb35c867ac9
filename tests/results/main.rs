//! Model helpers, kept draws, diagnostics and output.
//!
//! `reference.py` writes the tables of figures from SciPy, mpmath and ArviZ.

mod bounded;
#[cfg(feature = "csv")]
mod csv;
mod densities;
#[cfg(feature = "diagnostics")]
mod diagnostics;
#[cfg(feature = "alloc")]
mod draws;
#[cfg(feature = "plot")]
mod plots;
#[cfg(feature = "alloc")]
mod series;
mod table;
mod tangent;

use table::{close, table};
