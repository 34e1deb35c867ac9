//! Log-densities and their parts.

pub mod bounded;
