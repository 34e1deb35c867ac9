//! In release 0.1.0, lanes took the sine and cosine of plain floats, and drew the steps of random walks
//! in full precision. A trial run goes back to that to recognise the checkpoints and shards of that
//! release, whose work would else be lost.

use core::cell::Cell;

std::thread_local!(static IN_USE: Cell<bool> = const { Cell::new(false) });

#[inline(always)]
pub(crate) fn in_use() -> bool {
    IN_USE.get()
}

/// Does `work` on this thread with the former functions. A panic in it ends that too.
pub(crate) fn using<T>(work: impl FnOnce() -> T) -> T {
    struct Restore(bool);

    impl Drop for Restore {
        fn drop(&mut self) {
            IN_USE.set(self.0);
        }
    }

    let _restore = Restore(IN_USE.replace(true));
    work()
}
