//! A regular file that one process at a time may write.

use std::fs::{File, TryLockError};
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use super::file::unsaved;
use crate::AnyError;

/// A killed process keeps its lock until its last write has reached the disk, so wait 5 s in all.
const TRIES: u32 = 500;
const PAUSE: Duration = Duration::from_millis(10);

pub(super) const LOST: &str = "lacks draws that its checkpoint counts, or was edited: bring back \
                               the file that was saved with it, or delete both and start afresh";

#[derive(Debug)]
pub(crate) struct Locked {
    pub(super) file: File,
    path: PathBuf,
}

impl Locked {
    /// Opens the file to read and write, and changes nothing in it.
    pub(crate) fn open(path: &Path, create: bool) -> Result<Self, AnyError> {
        let refused = |reason| Err(AnyError::Resume { path: path.into(), reason });
        if path.metadata().is_ok_and(|metadata| !metadata.is_file()) {
            return refused(
                "is no regular file, so it cannot go back to a checkpoint: give a file",
            );
        }
        let file = File::options().read(true).write(true).create(create).truncate(false).open(path);
        let file = match file {
            Err(error) if !create && error.kind() == ErrorKind::NotFound => return refused(LOST),
            file => file.map_err(|cause| unsaved(path, cause))?,
        };
        for _ in 0..TRIES {
            match file.try_lock() {
                Err(TryLockError::WouldBlock) => std::thread::sleep(PAUSE),
                // Some file systems of clusters have no locks.
                Ok(()) | Err(TryLockError::Error(_)) => {
                    return Ok(Self { file, path: path.into() });
                }
            }
        }
        refused("is being written by another run: stop that one, or give another file")
    }

    pub(super) fn failed(&self, cause: io::Error) -> AnyError {
        unsaved(&self.path, cause)
    }

    pub(super) fn refused(&self, reason: &'static str) -> AnyError {
        AnyError::Resume { path: self.path.clone(), reason }
    }
}

impl Write for Locked {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.file.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.file.flush()
    }
}
