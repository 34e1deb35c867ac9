//! Draws as CSV (feature `csv`) and SVG pictures of draws and chains (feature `plot`).
//!
//! Saving replaces a file only once the new one is complete, so a failure loses nothing. It
//! follows links, and writes straight to what is no regular file, such as a pipe or `/dev/stdout`.

#[cfg(feature = "plot")]
mod axis;
#[cfg(feature = "plot")]
mod chains;
#[cfg(feature = "csv")]
mod csv;
#[cfg(feature = "csv")]
mod csv_file;
pub(crate) mod file;
#[cfg(feature = "csv")]
pub(crate) mod locked;
#[cfg(feature = "plot")]
mod panels;
#[cfg(feature = "plot")]
mod plot;

#[cfg(feature = "csv")]
pub use csv::CsvWriter;
#[cfg(feature = "csv")]
pub use csv_file::{CsvFile, CsvPosition};
#[cfg(feature = "plot")]
pub use plot::Plot;
