//! Saving a file whole or not at all.

use core::sync::atomic::{AtomicUsize, Ordering};
use std::fs::{self, File};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::{format, process};

use super::OutputError;

/// Has `fill` write a new file beside `path`, and then moves it there.
pub(crate) fn save(
    path: &Path,
    fill: impl FnOnce(&File) -> io::Result<()>,
) -> Result<(), OutputError> {
    replace(path, fill).map_err(|cause| OutputError::Save { path: path.into(), cause })
}

fn replace(path: &Path, fill: impl FnOnce(&File) -> io::Result<()>) -> io::Result<()> {
    // A rename would replace a read-only file, a link or a pipe, so look at what is there.
    let (path, permissions) = match File::options().write(true).open(path) {
        Ok(file) if !file.metadata()?.is_file() => return fill(&file),
        Ok(file) => (path.canonicalize()?, Some(file.metadata()?.permissions())),
        Err(error) if error.kind() == ErrorKind::NotFound => (path.into(), None),
        Err(error) => return Err(error),
    };
    let (partial, file) = create_beside(&path)?;
    let written = permissions
        .map_or(Ok(()), |permissions| file.set_permissions(permissions))
        .and_then(|()| fill(&file))
        .and_then(|()| file.sync_all());
    drop(file);
    written.and_then(|()| fs::rename(&partial, path)).inspect_err(|_| {
        // The first error is the one to report.
        let _ = fs::remove_file(&partial);
    })
}

fn create_beside(path: &Path) -> io::Result<(PathBuf, File)> {
    static SERIAL: AtomicUsize = AtomicUsize::new(0);
    // A killed process with the same id may have left a name taken.
    for _ in 0..1000 {
        let serial = SERIAL.fetch_add(1, Ordering::Relaxed);
        let partial = path.with_file_name(format!(".regenmc-{}-{serial}.partial", process::id()));
        match File::create_new(&partial) {
            Err(error) if error.kind() == ErrorKind::AlreadyExists => {}
            created => return Ok((partial, created?)),
        }
    }
    Err(io::Error::other("its folder is full of .regenmc-*.partial files, which can be deleted"))
}

#[cfg(test)]
mod tests {
    use std::io::Write;

    use super::*;

    #[test]
    fn a_failure_half_way_keeps_the_old_file_and_leaves_no_other() {
        let folder = std::env::temp_dir().join(format!("regenmc-half-way-{}", process::id()));
        fs::create_dir_all(&folder).unwrap();
        let path = folder.join("draws.csv");
        fs::write(&path, "old").unwrap();
        let saved = save(&path, |mut file| {
            file.write_all(b"half")?;
            Err(ErrorKind::StorageFull.into())
        });
        assert!(matches!(saved, Err(OutputError::Save { .. })));
        assert_eq!(fs::read(&path).unwrap(), b"old");
        assert_eq!(fs::read_dir(&folder).unwrap().count(), 1);
        fs::remove_dir_all(folder).unwrap();
    }
}
