//! Checkpoints as JSON files.

use std::io::Write;
use std::path::Path;
use std::string::ToString;
use std::vec::Vec;
use std::{format, fs};

use serde_json::error::Category;

use super::envelope::{Heading, read};
use super::{Checkpoint, CheckpointError, Stored, version};
use crate::output;

/// Saves `value` as JSON. Killed at any moment, this leaves the old file or the new one, whole.
///
/// ```
/// use regenmc::{RandomWalk, checkpoint};
///
/// let path = std::env::temp_dir().join(format!("walk-{}.json", std::process::id()));
/// let walk = RandomWalk::new(0.1)?;
/// checkpoint::save(&path, &walk)?;
/// assert_eq!(checkpoint::load::<RandomWalk>(&path)?, walk);
/// # std::fs::remove_file(path)?;
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
///
/// # Errors
/// If the file cannot be written, or would not load again. An earlier file is then unchanged.
pub fn save<T: Stored>(path: impl AsRef<Path>, value: &T) -> Result<(), CheckpointError> {
    let mut text = Vec::new();
    super::serialize(value, &mut serde_json::Serializer::new(&mut text))
        .and_then(|()| serde_json::from_slice::<Checkpoint<T>>(&text))
        .map_err(|cause| CheckpointError::invalid(format_args!("it would not load: {cause}")))?;
    text.push(b'\n');
    output::file::save(path.as_ref(), |mut file| file.write_all(&text))
        .map_err(CheckpointError::Save)
}

/// Loads what [`save`] wrote.
///
/// # Errors
/// If the file cannot be read, is cut short or edited, or holds another type.
pub fn load<T: Stored>(path: impl AsRef<Path>) -> Result<T, CheckpointError> {
    let path = path.as_ref();
    let text = fs::read_to_string(path)
        .map_err(|cause| CheckpointError::Read { path: path.into(), cause })?;
    let text = text.trim_start_matches('\u{feff}');
    let parse = |presumed| {
        let mut json = serde_json::Deserializer::from_str(text);
        read(&mut json, presumed).and_then(|value| json.end().map(|()| value))
    };
    // A tool may have put the data of version 1 first.
    parse(version::LATEST).or_else(|cause| parse(1).or(Err(cause))).map_err(|cause| {
        let cause = match cause.classify() {
            Category::Eof => format!("it is truncated ({cause}): use a complete copy"),
            Category::Syntax => format!("it is not JSON ({cause}): use an untouched checkpoint"),
            Category::Data | Category::Io => {
                let heading =
                    version::scope(version::LATEST, || serde_json::from_str::<Heading<T>>(text));
                let cause = heading.err().filter(serde_json::Error::is_data).unwrap_or(cause);
                // The position would read as a part of the cure.
                let position = format!(" at line {} column {}", cause.line(), cause.column());
                cause.to_string().replace(&position, &format!(" ({})", position.trim_start()))
            }
        };
        CheckpointError::Parse { path: path.into(), cause }
    })
}
