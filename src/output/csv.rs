//! Draws as CSV: `chain`, `draw`, and then the named columns.

use std::collections::BTreeMap;
use std::format;
use std::io::{self, Write};
use std::path::Path;
use std::string::String;
use std::vec::Vec;

use super::file;
use crate::AnyError;
use crate::estimate::Draws;
use crate::estimate::draws::column_names;
use crate::real::Scalar;

fn unwritten(cause: io::Error) -> AnyError {
    AnyError::Io { kind: cause.kind(), message: std::format!("cannot write the draws: {cause}") }
}

/// Writes draws as they come, keeping none. Chains may be interleaved. For a file that must
/// survive a kill, take a [`CsvFile`](super::CsvFile).
///
/// Numbers are written with the fewest digits that read back to the same `f64`. A name that a
/// spreadsheet would take for a formula gets a leading apostrophe.
///
/// ```
/// use regenmc::output::CsvWriter;
///
/// let mut text = Vec::new();
/// let mut writer = CsvWriter::new(&mut text, ["mu", "tau"])?;
/// writer.write(0, &[0.5, 2.0])?;
/// writer.write(0, &[1e-9, 3.0])?;
/// writer.finish()?;
/// assert_eq!(text, b"chain,draw,mu,tau\n0,0,0.5,2.0\n0,1,1e-9,3.0\n");
/// # Ok::<(), regenmc::AnyError>(())
/// ```
#[derive(Debug)]
pub struct CsvWriter<W: Write> {
    writer: ::csv::Writer<W>,
    /// The number of draws written from each chain.
    written: BTreeMap<usize, u64>,
    row: Vec<f64>,
}

impl<W: Write> CsvWriter<W> {
    /// Writes the header. The writer needs no buffer of its own.
    ///
    /// # Errors
    /// If [`Draws::new`] would refuse the names, or the writer fails.
    pub fn new(writer: W, names: impl IntoIterator<Item: AsRef<str>>) -> Result<Self, AnyError> {
        Self::begin(writer, &column_names(names)?).map_err(unwritten)
    }

    /// Writes the next draw of a chain.
    ///
    /// # Errors
    /// Unless there is one value for each column, or if the writer fails.
    pub fn write<F: Scalar>(&mut self, chain: usize, draw: &[F]) -> Result<(), AnyError> {
        let (columns, values) = (self.row.len(), draw.len());
        if values != columns {
            return Err(AnyError::WrongLength { columns, values });
        }
        self.write_row(chain, draw).map_err(unwritten)
    }

    /// Writes what is still buffered, and flushes the writer.
    ///
    /// # Errors
    /// If the writer fails.
    pub fn flush(&mut self) -> Result<(), AnyError> {
        self.writer.flush().map_err(unwritten)
    }

    /// Flushes for the last time. Dropping does so too, but cannot report a failure.
    ///
    /// # Errors
    /// If the writer fails.
    pub fn finish(mut self) -> Result<(), AnyError> {
        self.flush()
    }

    /// Goes on after the header and the `written` draws.
    pub(super) fn after(writer: W, columns: usize, written: BTreeMap<usize, u64>) -> Self {
        let mut builder = ::csv::WriterBuilder::new();
        let writer = builder.has_headers(false).buffer_capacity(1 << 16).from_writer(writer);
        Self { writer, written, row: std::vec![0.0; columns] }
    }

    pub(super) fn written(&self) -> &BTreeMap<usize, u64> {
        &self.written
    }

    pub(super) fn get_ref(&self) -> &W {
        self.writer.get_ref()
    }

    fn begin(writer: W, names: &[String]) -> io::Result<Self> {
        let mut csv = Self::after(writer, names.len(), BTreeMap::new());
        let header = ["chain", "draw"].into_iter().chain(names.iter().map(String::as_str));
        csv.writer.write_record(header.map(as_text)).map_err(into_io)?;
        Ok(csv)
    }

    fn write_row<F: Scalar>(&mut self, chain: usize, draw: &[F]) -> io::Result<()> {
        self.row.iter_mut().zip(draw).for_each(|(cell, value)| *cell = value.as_f64());
        let written = self.written.entry(chain).or_default();
        self.writer.serialize((chain, *written, self.row.as_slice())).map_err(into_io)?;
        *written += 1;
        Ok(())
    }
}

fn as_text(name: &str) -> String {
    if name.trim_start().starts_with(['=', '+', '-', '@']) {
        format!("'{name}")
    } else {
        name.into()
    }
}

/// Keeps the kind of an I/O error, which the crate's own conversion does not.
fn into_io(error: ::csv::Error) -> io::Error {
    match error.kind() {
        ::csv::ErrorKind::Io(cause) => io::Error::new(cause.kind(), error),
        _ => error.into(),
    }
}

impl<F: Scalar> Draws<F> {
    /// Writes every draw, in the form of [`CsvWriter`].
    ///
    /// # Errors
    /// If the writer fails.
    pub fn write_csv(&self, writer: impl Write) -> Result<(), AnyError> {
        self.write_rows(writer).map_err(unwritten)
    }

    /// Saves every draw to a file, in the form of [`CsvWriter`].
    ///
    /// # Errors
    /// If the file cannot be written. An earlier file at `path` is then unchanged.
    pub fn save_csv(&self, path: impl AsRef<Path>) -> Result<(), AnyError> {
        file::save(path.as_ref(), |file| self.write_rows(file))
    }

    fn write_rows(&self, writer: impl Write) -> io::Result<()> {
        let mut csv = CsvWriter::begin(writer, self.names())?;
        for (chain, mut draws) in self.chains().enumerate() {
            draws.try_for_each(|draw| csv.write_row(chain, draw))?;
        }
        csv.writer.flush()
    }
}
