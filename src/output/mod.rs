//! Draws as CSV (feature `csv`) and as SVG pictures (feature `plot`).
//!
//! Saving replaces a file only once the new one is complete, so a failure loses nothing.

#[cfg(feature = "plot")]
mod axis;
#[cfg(feature = "csv")]
mod csv;
mod error;
pub(crate) mod file;
#[cfg(feature = "plot")]
mod panels;
#[cfg(feature = "plot")]
mod plot;

#[cfg(feature = "csv")]
pub use csv::CsvWriter;
pub use error::OutputError;
#[cfg(feature = "plot")]
pub use plot::Plot;
