//! Log-densities and their parts.

pub mod bounded;
pub mod log_pdf;
pub mod special;
