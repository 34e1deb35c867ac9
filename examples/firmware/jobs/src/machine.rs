//! Learns a machine's transition matrix from a stream of its states.

use regenmc::Noise;
use regenmc::discrete::{Counts, Error, Fixed};

/// The states.
pub const NAMES: [&str; 3] = ["idle", "running", "jammed"];
/// The matrix behind [`readings`], which the learner does not see.
pub const TRUTH: [[f32; 3]; 3] = [[0.8, 0.2, 0.0], [0.05, 0.9, 0.05], [0.4, 0.1, 0.5]];
/// The length of the stream.
pub const READINGS: usize = 20_000;

/// Stands in for a sensor on the machine.
pub fn readings(mut rng: impl Noise<f32>) -> impl Iterator<Item = usize> {
    let step = move |&state: &usize| {
        let (&[idle, running, _], u) = (TRUTH.get(state)?, rng.uniform());
        Some(usize::from(u > idle) + usize::from(u > idle + running))
    };
    core::iter::successors(Some(0), step).take(READINGS)
}

/// What the counts say of the machine.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Model {
    /// P̂, by rows.
    pub transitions: [[f32; 3]; 3],
    /// The long-run share of time in each state, under P̂.
    pub shares: [f32; 3],
}

impl Model {
    /// Fits the matrix. Fails unless every state was seen to lead to every other.
    pub fn new(counts: &Counts<Fixed<3>>) -> Result<Self, Error> {
        let matrix = counts.to_matrix::<f32>()?.into_irreducible()?;
        Ok(Self { transitions: *matrix.table().as_array(), shares: matrix.stationary_law()? })
    }
}
