//! A setting of one thread that holds for one piece of work.

use core::cell::Cell;
use std::thread::LocalKey;

/// Does `work` with `setting` at `value`, and then puts back what it was, also after a panic.
pub(crate) fn with<V: Copy, T>(
    setting: &'static LocalKey<Cell<V>>,
    value: V,
    work: impl FnOnce() -> T,
) -> T {
    struct Restore<V: Copy + 'static>(&'static LocalKey<Cell<V>>, V);

    impl<V: Copy> Drop for Restore<V> {
        fn drop(&mut self) {
            self.0.set(self.1);
        }
    }

    let _restore = Restore(setting, setting.replace(value));
    work()
}
