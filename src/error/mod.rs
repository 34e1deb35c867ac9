//! What can go wrong, and the cure.
//!
//! [`Error`] and [`ChainError`] are `Copy` and need no allocator. `AnyError` holds names and paths.
//! Each converts into the next, so that one `?` serves a program.

#[cfg(feature = "alloc")]
mod any;
mod argument;
mod chain;
#[cfg(feature = "alloc")]
mod messages;
mod withheld;

#[cfg(feature = "alloc")]
pub use any::AnyError;
pub use argument::Error;
pub use chain::{ChainError, Defect};
pub use withheld::Withheld;

/// Makes a type with a `Display` an error. Its `Debug` is the same sentence, since that is what `?`
/// in `main` and `unwrap` show.
macro_rules! error {
    ([$($generics:tt)*] $error:ty) => {
        impl<$($generics)*> core::fmt::Debug for $error {
            fn fmt(&self, f: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
                core::fmt::Display::fmt(self, f)
            }
        }

        impl<$($generics)*> core::error::Error for $error {}
    };
    ($error:ty) => {
        $crate::error::error!([] $error);
    };
}
pub(crate) use error;
