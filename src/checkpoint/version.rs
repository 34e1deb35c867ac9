//! The version of the checkpoint that this thread is reading or summing.
//!
//! `serde` passes no context down to a field, and a binary format cannot tell that one is absent.

use core::cell::Cell;

pub(super) const LATEST: u32 = 2;

std::thread_local!(static CURRENT: Cell<u32> = const { Cell::new(LATEST) });

pub(super) fn current() -> u32 {
    CURRENT.get()
}

/// Holds until the end of the [`scope`] around this call.
pub(super) fn set(version: u32) {
    CURRENT.set(version);
}

/// Does `work`, which begins with that `version`, and then goes back to the current one, also after
/// a panic.
pub(super) fn scope<T>(version: u32, work: impl FnOnce() -> T) -> T {
    struct Restore(u32);

    impl Drop for Restore {
        fn drop(&mut self) {
            set(self.0);
        }
    }

    let _restore = Restore(CURRENT.replace(version));
    work()
}

/// For a field that version 1 lacks.
pub(super) mod since_2 {
    use serde::{Deserialize, Deserializer, Serialize, Serializer};

    pub fn serialize<T: Serialize, S: Serializer>(value: &T, to: S) -> Result<S::Ok, S::Error> {
        // Version 1 is written only for its checksum, in which a unit takes no bytes.
        if super::current() < 2 { to.serialize_unit() } else { value.serialize(to) }
    }

    pub fn deserialize<'de, T, D>(from: D) -> Result<T, D::Error>
    where
        T: Deserialize<'de> + Default,
        D: Deserializer<'de>,
    {
        if super::current() < 2 { Ok(T::default()) } else { T::deserialize(from) }
    }
}
