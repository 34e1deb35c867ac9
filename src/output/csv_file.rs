//! A CSV file of draws that can be taken up again after a kill.

use std::collections::BTreeMap;
use std::io::{self, BufReader, Read, Seek, Write};
use std::path::Path;
use std::string::String;
use std::vec::Vec;

use super::CsvWriter;
use super::locked::{LOST, Locked};
use crate::estimate::draws::column_names;
use crate::{AnyError, Scalar};

/// A [`CsvWriter`] to a file, which can go back to a checkpoint and on from there.
///
/// A run does all this in `stream_csv`. For a chain, save the [`CsvPosition`] and the chain in one
/// checkpoint, before the first draw and then as often as you like:
///
/// ```
/// # #[cfg(feature = "json")] {
/// # use regenmc::{*, rand_core::SeedableRng};
/// use regenmc::output::CsvFile;
///
/// # let folder = tempfile::tempdir()?;
/// # let (draws, saved) = (folder.path().join("draws.csv"), folder.path().join("saved.json"));
/// # let kernel = MetropolisHastings::new(RandomWalk::new(2.3)?);
/// # let mut chain = Chain::new(|x: &f64| -0.5 * x * x, kernel, 0.0, Generator::seed_from_u64(1))?;
/// let mut csv = if saved.exists() {
///     let (state, position) = checkpoint::load(&saved)?;
///     chain.restore(state)?;
///     CsvFile::resume(&draws, ["x"], position)?
/// } else {
///     CsvFile::create(&draws, ["x"])?
/// };
/// loop {
///     checkpoint::save(&saved, &(chain.checkpoint()?, csv.checkpoint()?))?;
///     if csv.draws() >= 3000 {
///         break;
///     }
///     chain.stream(1000, 10, |&x| csv.write(0, &[x]))?;
/// }
/// # }
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Debug)]
pub struct CsvFile {
    names: Vec<String>,
    writer: CsvWriter<Summed<Locked>>,
}

/// How far a [`CsvFile`] had come. With the feature `serde` it can be saved.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct CsvPosition {
    pub(crate) names: Vec<String>,
    pub(crate) bytes: u64,
    pub(crate) crc32: u32,
    /// The number of draws of each chain.
    pub(crate) draws: BTreeMap<usize, u64>,
}

impl CsvFile {
    /// Begins a file. It stays locked until this is dropped.
    ///
    /// # Errors
    /// As [`CsvWriter::new`], or if the file is in use, is no regular file, or holds more than this
    /// header: its checkpoint may only have been mislaid.
    pub fn create(
        path: impl AsRef<Path>,
        names: impl IntoIterator<Item: AsRef<str>>,
    ) -> Result<Self, AnyError> {
        let names = column_names(names)?;
        Self::create_in(Locked::open(path.as_ref(), true)?, names)
    }

    pub(crate) fn create_in(locked: Locked, names: Vec<String>) -> Result<Self, AnyError> {
        let (mut header, mut found, mut file) = (Vec::new(), Vec::new(), &locked.file);
        CsvWriter::new(&mut header, &names)?.finish()?;
        let read = file.take(header.len() as u64 + 1).read_to_end(&mut found);
        read.and_then(|_| file.rewind()).map_err(|cause| locked.failed(cause))?;
        if !header.starts_with(&found) {
            return Err(locked.refused(
                "is not empty, and there is no checkpoint of it: give its checkpoint, or move or \
                 delete the file",
            ));
        }
        Ok(Self { writer: CsvWriter::new(Summed::new(locked), &names)?, names })
    }

    /// Cuts off what was written after `position`, and goes on from there.
    ///
    /// # Errors
    /// If the file is in use or has other columns, or any byte before `position` is missing or has
    /// changed. The file is then as it was.
    pub fn resume(
        path: impl AsRef<Path>,
        names: impl IntoIterator<Item: AsRef<str>>,
        position: CsvPosition,
    ) -> Result<Self, AnyError> {
        let names = column_names(names)?;
        Self::resume_in(Locked::open(path.as_ref(), false)?, names, position)
    }

    pub(crate) fn resume_in(
        locked: Locked,
        names: Vec<String>,
        position: CsvPosition,
    ) -> Result<Self, AnyError> {
        if names != position.names {
            return Err(locked.refused("has other columns: use the program that began it"));
        }
        let mut kept = BufReader::with_capacity(1 << 16, (&locked.file).take(position.bytes));
        let mut sum = Summed::new(io::sink());
        io::copy(&mut kept, &mut sum).map_err(|cause| locked.failed(cause))?;
        let Summed { bytes, hasher, .. } = sum;
        if (bytes, hasher.clone().finalize()) != (position.bytes, position.crc32) {
            return Err(locked.refused(LOST));
        }
        locked.file.set_len(bytes).map_err(|cause| locked.failed(cause))?;
        let file = Summed { inner: locked, bytes, hasher, broken: false };
        Ok(Self { writer: CsvWriter::after(file, names.len(), position.draws), names })
    }

    /// As [`CsvWriter::write`].
    pub fn write<F: Scalar>(&mut self, chain: usize, draw: &[F]) -> Result<(), AnyError> {
        self.writer.write(chain, draw)
    }

    /// The number of draws in all chains together, with those from before a resumption.
    pub fn draws(&self) -> u64 {
        self.writer.written().values().sum()
    }

    /// Puts every draw so far on the disk, and gives the position after them.
    ///
    /// # Errors
    /// If this or any earlier write failed. Resume from the last position then.
    pub fn checkpoint(&mut self) -> Result<CsvPosition, AnyError> {
        self.writer.flush()?;
        let file = self.writer.get_ref();
        file.inner.file.sync_data().map_err(|cause| file.inner.failed(cause))?;
        Ok(CsvPosition {
            names: self.names.clone(),
            bytes: file.bytes,
            crc32: file.hasher.clone().finalize(),
            draws: self.writer.written().clone(),
        })
    }
}

/// A writer that counts and sums what it passes on.
#[derive(Debug)]
struct Summed<W> {
    inner: W,
    bytes: u64,
    hasher: crc32fast::Hasher,
    /// After a failure the buffer above would send some bytes twice.
    broken: bool,
}

impl<W> Summed<W> {
    fn new(inner: W) -> Self {
        Self { inner, bytes: 0, hasher: crc32fast::Hasher::new(), broken: false }
    }
}

impl<W: Write> Write for Summed<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if self.broken {
            return Err(io::Error::other("an earlier write failed, so resume from a checkpoint"));
        }
        self.inner.write_all(bytes).inspect_err(|_| self.broken = true)?;
        self.bytes += bytes.len() as u64;
        self.hasher.update(bytes);
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.inner.flush()
    }
}
