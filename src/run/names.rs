//! The names that a quantity may have, so that `awk` finds each row of a report by its first word.

use alloc::collections::BTreeSet;
use alloc::string::String;

use super::report::OWN_ROWS;
use crate::Error;

/// Checks the names of a new run.
pub(crate) fn require_printable(names: &[String]) -> Result<(), Error> {
    require_distinct_words(names)?;
    names.iter().enumerate().try_for_each(|(index, name)| match flaw(name) {
        Some(requirement) => Error::require(false, "the name", Some(index), requirement),
        None => Ok(()),
    })
}

/// Checks all that version 1 of the stored form promises.
pub(crate) fn require_distinct_words(names: &[String]) -> Result<(), Error> {
    let mut seen = BTreeSet::new();
    for (index, name) in names.iter().enumerate() {
        let word =
            !name.is_empty() && !name.starts_with('#') && !name.contains(char::is_whitespace);
        Error::require(word, "the name", Some(index), "one word that does not start with #")?;
        Error::require(seen.insert(name), "the name", Some(index), "unlike the others")?;
    }
    Ok(())
}

/// Whether a run with `names` may go on from one with the `saved` names. One that version 1 allowed,
/// and a run now refuses, may be replaced by any.
pub(super) fn continues(names: &[String], saved: &[String]) -> bool {
    names.len() == saved.len()
        && names.iter().zip(saved).all(|(name, saved)| name == saved || flaw(saved).is_some())
}

/// What `name` must be, if it is not.
fn flaw(name: &str) -> Option<&'static str> {
    if name.contains(char::is_control) {
        Some("free of control characters")
    } else if OWN_ROWS.contains(&name) {
        Some("unlike the report's own rows, such as log_evidence, steps and tours: rename it")
    } else {
        None
    }
}
