//! Private methods of traits that other crates implement.

/// No other crate can name or make this, and so none can call or override a method that takes it.
#[derive(Clone, Copy, Debug)]
pub struct Private;
