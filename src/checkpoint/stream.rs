//! A run that streams its draws to a file, and keeps a checkpoint in step with it.

use std::path::Path;

use super::{CheckpointError, Stored, load, save};
use crate::chain::draws::require_thinning;
use crate::output::locked::Locked;
use crate::output::{CsvFile, CsvPosition};
use crate::run::draws::Sink;
use crate::run::{Estimation, Progress};
use crate::{Error, Report, Scalar, StreamError};

/// The run, its thinning interval and its file.
type Saved<F> = (Progress<F>, u64, CsvPosition);

impl<X: Send, F: Scalar + Stored> Estimation<'_, X, F> {
    /// Runs, [streams](Self::stream) to the CSV file `draws`, and saves `checkpoint` after each
    /// block. If that exists, the run goes on from it. However often it is killed or cancelled, the
    /// file ends byte for byte as that of an unbroken run, and so does the report.
    ///
    /// ```
    /// # use regenmc::{*, run::Coordinates};
    /// # let folder = tempfile::tempdir()?;
    /// # std::env::set_current_dir(&folder)?;
    /// # let p0 = MetropolisHastings::new(RandomWalk::new(2.3)?);
    /// # let p1 = Teleport::new(StudentT::new(0.0, 1.0, 4.0)?, 0.9)?;
    /// # let run = Run::new(|x: &f64| -0.5 * x * x, p0.then(p1)).tours(1000);
    /// let report = run.start(["x"], Coordinates)?.stream_csv(10, "draws.csv", "saved.json")?;
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    /// As any run, or as [`CsvFile`], or if the checkpoint is that of another run or interval. Both
    /// files can still be resumed after an error.
    pub fn stream_csv(
        mut self,
        every: u64,
        draws: impl AsRef<Path>,
        checkpoint: impl AsRef<Path>,
    ) -> Result<Report<F>, StreamError<X, CheckpointError>> {
        require_thinning(every)?;
        let progress = self.progress();
        let fresh = progress.done == 0 && progress.shard.is_none();
        Error::require(fresh, "a run given to `stream_csv`", None, "new: it resumes by itself")?;
        let (estimation, mut files) =
            self.open(every, draws.as_ref(), checkpoint.as_ref()).map_err(StreamError::Sink)?;
        estimation.stream_to(every, &mut files)
    }

    fn open<'p>(
        mut self,
        every: u64,
        draws: &Path,
        checkpoint: &'p Path,
    ) -> Result<(Self, Files<'p>), CheckpointError> {
        let special = checkpoint.metadata().is_ok_and(|metadata| !metadata.is_file());
        CheckpointError::require(!special, "it is a folder, a pipe or a device: give a file")?;
        // The lock comes first, since its holder may save a newer checkpoint.
        let file = Locked::open(draws, !checkpoint.exists()).map_err(CheckpointError::Draws)?;
        let same = checkpoint.canonicalize().is_ok_and(|it| draws.canonicalize().ok() == Some(it));
        CheckpointError::require(!same, "it is the file of the draws: give each a path")?;
        let names = self.progress().identity.names.clone();
        let csv = match load::<Saved<F>>(checkpoint) {
            Ok((_, interval, _)) if interval != every => {
                return Err(CheckpointError::Changed("thinning interval"));
            }
            Ok((progress, _, position)) => {
                self = self.resume(progress).map_err(CheckpointError::Run)?;
                CsvFile::resume_in(file, names, position)
            }
            Err(CheckpointError::Read { cause, .. })
                if cause.kind() == std::io::ErrorKind::NotFound =>
            {
                CsvFile::create_in(file, names)
            }
            Err(error) => return Err(error),
        };
        let mut files = Files { csv: csv.map_err(CheckpointError::Draws)?, every, checkpoint };
        // No draw may be written before there is a checkpoint to go back to.
        if self.progress().done == 0 {
            files.save(self.progress())?;
        }
        Ok((self, files))
    }
}

struct Files<'p> {
    csv: CsvFile,
    every: u64,
    checkpoint: &'p Path,
}

impl Files<'_> {
    fn save<F: Scalar + Stored>(&mut self, progress: &Progress<F>) -> Result<(), CheckpointError> {
        // The draws reach the disk first, so a checkpoint never counts one that is not there.
        let position = self.csv.checkpoint().map_err(CheckpointError::Draws)?;
        save::<Saved<F>>(self.checkpoint, &(progress.clone(), self.every, position))
    }
}

impl<X, F: Scalar + Stored> Sink<F, StreamError<X, CheckpointError>> for Files<'_> {
    fn draw(&mut self, chain: usize, draw: &[F]) -> Result<(), StreamError<X, CheckpointError>> {
        self.csv
            .write(chain, draw)
            .map_err(|error| StreamError::Sink(CheckpointError::Draws(error)))
    }

    fn block_ended(
        &mut self,
        progress: &Progress<F>,
    ) -> Result<(), StreamError<X, CheckpointError>> {
        self.save(progress).map_err(StreamError::Sink)
    }
}
