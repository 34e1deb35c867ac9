//! Saving a file whole or not at all.

use std::fs::{self, File, Metadata};
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};

use crate::AnyError;

/// More links in a row than any system follows.
const MAX_LINKS: usize = 64;

/// Has `fill` write a new file, and then moves that to where `path` leads. What is no regular file,
/// such as a pipe or `/dev/stdout`, is written to as it is.
pub(crate) fn save(
    path: &Path,
    fill: impl FnOnce(&File) -> io::Result<()>,
) -> Result<(), AnyError> {
    write(path, fill).map_err(|cause| unsaved(path, cause))
}

pub(super) fn unsaved(path: &Path, cause: io::Error) -> AnyError {
    AnyError::Save { path: path.into(), kind: cause.kind(), cause: std::format!("{cause}") }
}

fn write(path: &Path, fill: impl FnOnce(&File) -> io::Result<()>) -> io::Result<()> {
    let target = match follow(path)? {
        Target::Name(target) => target,
        Target::Descriptor(link) => return fill(&open_descriptor(&link)?),
    };
    // A rename would replace a read-only file or a pipe, so look at what is there.
    let old = match File::options().write(true).open(path) {
        Ok(file) if !file.metadata()?.is_file() => return fill(&file),
        Ok(file) => Some(file.metadata()?),
        Err(error) if error.kind() == ErrorKind::NotFound => None,
        Err(error) => return Err(error),
    };
    let mut builder = tempfile::Builder::new();
    // Less the umask, as for any new file. A replacement is private until it has the old rights.
    #[cfg(unix)]
    if old.is_none() {
        builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o666));
    }
    let new = builder.prefix(".regenmc-").suffix(".partial").tempfile_in(folder(&target))?;
    if let Some(old) = old {
        inherit(new.as_file(), &old)?;
    }
    fill(new.as_file())?;
    new.as_file().sync_all()?;
    Ok(new.into_temp_path().persist(target)?)
}

enum Target {
    /// A name that is no link, and may be free.
    Name(PathBuf),
    /// An entry in a process's folder of open files. The file behind it is in use.
    Descriptor(PathBuf),
}

/// Where the links at `path` end. `canonicalize` fails on a dangling link, and passes descriptors.
fn follow(path: &Path) -> io::Result<Target> {
    let mut path = path.to_path_buf();
    for _ in 0..MAX_LINKS {
        if let (Ok(folder), Some(name)) = (folder(&path).canonicalize(), path.file_name())
            && (folder == Path::new("/dev/fd")
                || folder.starts_with("/proc") && folder.ends_with("fd"))
        {
            return Ok(Target::Descriptor(folder.join(name)));
        } else if !path.is_symlink() {
            return Ok(Target::Name(path));
        }
        path = folder(&path).join(fs::read_link(&path)?);
    }
    Err(io::Error::other("its links form a loop"))
}

fn folder(path: &Path) -> &Path {
    path.parent().filter(|parent| !parent.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

fn open_descriptor(link: &Path) -> io::Result<File> {
    io::stdout().flush()?;
    // Opened anew, these would have a position of their own, and later prints would overwrite.
    #[cfg(unix)]
    if Path::new("/dev/fd").canonicalize().is_ok_and(|own| own == folder(link)) {
        use std::os::fd::AsFd;
        if link.ends_with("1") {
            return io::stdout().as_fd().try_clone_to_owned().map(File::from);
        } else if link.ends_with("2") {
            return io::stderr().as_fd().try_clone_to_owned().map(File::from);
        }
    }
    File::options().append(true).open(link)
}

/// Gives `new` the permissions of `old`, and its owner and group as far as this user may.
#[cfg(unix)]
fn inherit(new: &File, old: &Metadata) -> io::Result<()> {
    use std::os::unix::fs::{MetadataExt, PermissionsExt, fchown};
    let _ = fchown(new, Some(old.uid()), Some(old.gid()))
        .or_else(|_| fchown(new, None, Some(old.gid())));
    let mut mode = old.mode() & 0o777;
    if new.metadata()?.gid() != old.gid() {
        // Another group gets no more than it had.
        mode &= !0o070 | mode << 3;
    }
    new.set_permissions(PermissionsExt::from_mode(mode))
}

#[cfg(not(unix))]
fn inherit(new: &File, old: &Metadata) -> io::Result<()> {
    new.set_permissions(old.permissions())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_failure_half_way_keeps_the_old_file_and_leaves_no_other() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("draws.csv");
        fs::write(&path, "old").unwrap();
        let saved = save(&path, |mut file| {
            file.write_all(b"half")?;
            Err(ErrorKind::StorageFull.into())
        });
        assert!(matches!(saved, Err(AnyError::Save { .. })));
        assert_eq!(fs::read(&path).unwrap(), b"old");
        assert_eq!(fs::read_dir(&folder).unwrap().count(), 1);
    }
}
