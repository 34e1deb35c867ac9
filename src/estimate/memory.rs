//! Memory whose size follows the number of draws, asked for so that a refusal is an error.

use alloc::vec::Vec;

use crate::AnyError;

/// An empty list with room for `count` items.
pub(crate) fn with_capacity<T>(count: usize) -> Result<Vec<T>, AnyError> {
    let mut list = Vec::new();
    reserve_exact(&mut list, count)?;
    Ok(list)
}

/// That many zeros.
pub(crate) fn zeros<T: Clone + Default>(count: usize) -> Result<Vec<T>, AnyError> {
    collect(count, core::iter::repeat_n(T::default(), count))
}

/// The `count` items in a list.
pub(crate) fn collect<T>(
    count: usize,
    items: impl IntoIterator<Item = T>,
) -> Result<Vec<T>, AnyError> {
    let mut list = with_capacity(count)?;
    list.extend(items);
    Ok(list)
}

/// Makes room for `more` items in a list that will go on growing.
#[inline]
pub(crate) fn reserve<T>(list: &mut Vec<T>, more: usize) -> Result<(), AnyError> {
    if list.capacity() - list.len() >= more { Ok(()) } else { grow(list, more) }
}

#[cold]
fn grow<T>(list: &mut Vec<T>, more: usize) -> Result<(), AnyError> {
    // Large lists do not double, which would leave up to half of the memory unused.
    let large = size_of_val(list.as_slice()) >= 1 << 18;
    reserve_exact(list, more.max(if large { list.len() / 4 } else { list.len() }))
}

pub(crate) fn reserve_exact<T>(list: &mut Vec<T>, more: usize) -> Result<(), AnyError> {
    let (before, count) = (list.capacity(), list.len().saturating_add(more));
    let bytes = count.saturating_mul(size_of::<T>());
    let granted = list.try_reserve_exact(more).is_ok();
    // The small requests that follow abort if they fail, so the last of the memory is left to them.
    let spare = if cfg!(feature = "std") && bytes >= 1 << 12 { 1 << 21 } else { 0 };
    if granted && is_free(spare) {
        return Ok(());
    }
    list.shrink_to(before);
    Err(AnyError::OutOfMemory { bytes })
}

/// Checks that there is room for work whose requests cannot be made to fail with an error.
#[cfg(feature = "diagnostics")]
pub(super) fn require(bytes: usize) -> Result<(), AnyError> {
    if is_free(bytes) { Ok(()) } else { Err(AnyError::OutOfMemory { bytes }) }
}

/// Whether that many bytes can be had now.
fn is_free(bytes: usize) -> bool {
    let mut trial = Vec::<u8>::new();
    let granted = trial.try_reserve_exact(bytes).is_ok();
    // The compiler may drop a request whose memory is never used.
    core::hint::black_box(&mut trial);
    granted
}
