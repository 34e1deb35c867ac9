//! Checks of arguments that the whole module shares.

use crate::Error;

/// `Ok` if the condition holds.
pub(super) fn ensure(condition: bool, error: Error) -> Result<(), Error> {
    if condition { Ok(()) } else { Err(error) }
}

pub(super) fn same_size(expected: usize, found: usize) -> Result<(), Error> {
    ensure(expected == found, Error::SizeMismatch { expected, found })
}

pub(super) fn within(what: &'static str, size: usize, limit: usize) -> Result<(), Error> {
    ensure(size <= limit, Error::TooLarge { what, size, limit })
}

pub(super) fn in_range(state: usize, position: usize, states: usize) -> Result<(), Error> {
    ensure(state < states, Error::StateOutOfRange { position, states })
}

pub(super) fn parameter(ok: bool, name: &'static str, expected: &'static str) -> Result<(), Error> {
    Error::require(ok, name, None, expected)
}
