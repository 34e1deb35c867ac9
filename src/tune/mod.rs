//! From a log-density to a frozen kernel.

pub mod adapt;
mod adapt_metric;
mod adapt_step;
