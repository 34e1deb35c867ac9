//! In release 0.1.0, lanes took the sine and cosine of plain floats. A trial run goes back to those
//! to recognise the checkpoints of that release.

use core::cell::Cell;

std::thread_local!(static IN_USE: Cell<bool> = const { Cell::new(false) });

#[inline(always)]
pub(crate) fn in_use() -> bool {
    IN_USE.get()
}

/// Does `work` on this thread with the former functions, or without them.
pub(crate) fn using<T>(former: bool, work: impl FnOnce() -> T) -> T {
    crate::scoped::with(&IN_USE, former, work)
}
