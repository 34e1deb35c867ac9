//! Private methods of traits that other crates implement.

/// No other crate can name or make this, and so none can call or override a method that takes it.
#[derive(Clone, Copy, Debug)]
pub struct Private;

/// The type of a constant that only this crate can set.
#[derive(Clone, Copy, Debug)]
pub struct Flag(#[cfg_attr(not(feature = "alloc"), expect(dead_code))] pub(crate) bool);
