//! Laws, against exact answers.
//!
//! `reference.py` writes the tables of figures from SciPy, mpmath and ArviZ.

mod laws;
#[path = "../results/table.rs"]
mod table;

type Outcome = Result<(), Box<dyn std::error::Error>>;
