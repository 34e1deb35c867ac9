//! A replay as a program, which takes 32 draws of a posterior at a time.

use alloc::vec::Vec;
use core::iter::repeat_n;

use super::layout::Layout;
use super::pass::{Pass, Source, Treatment};
use super::target::trace;
use super::{Model, Value};
use crate::estimate::memory;
use crate::real::{InstructionSet, LANES};
use crate::run::parallel::{Job, in_lanes};
use crate::trace::{Points, Program};
use crate::{AnyError, Noise, Real, noise};

/// The rows of a pass, and then the numbers in its deferred laws, from the rows of a posterior.
pub(super) struct Formulas {
    program: Program,
    outputs: usize,
}

/// Each output at each of some draws.
pub(super) type Block = Vec<[f64; LANES]>;

impl Formulas {
    /// Traces a `model` that draws nothing under this `treatment`, given a posterior's `layout`.
    pub(super) fn new<'a>(
        model: &(dyn Fn(&Model) + Sync),
        layout: &'a Layout,
        treatment: Treatment,
    ) -> Result<(Self, Pass<'a>), AnyError> {
        fn outputs(pass: &Pass) -> Vec<Value> {
            let mut outputs = pass.rows.clone();
            for (_, law) in &pass.deferred {
                law.clone().visit(&mut |value| outputs.push(*value));
            }
            outputs
        }
        let pass = |draw| {
            let source = Source::Replay { fitted: Some((layout, draw)), rng: noise::stream(0, 0) };
            Pass::run(model, source, treatment, None)
        };
        let (function, pass) = trace(layout.rows.len(), &pass, outputs)?;
        Ok((Self { outputs: function.outputs(), program: function.into_values()? }, pass))
    }

    /// The outputs at up to 32 `draws`.
    pub(super) fn at(&self, draws: &[&[f64]]) -> Result<Block, AnyError> {
        let block = memory::collect(self.outputs, repeat_n([f64::NAN; LANES], self.outputs))?;
        let job = (&self.program, Evaluation { draws, block });
        Ok(in_lanes::<f64, f64, _>(InstructionSet::detect(), noise::stream(0, 0), job))
    }
}

struct Evaluation<'a> {
    draws: &'a [&'a [f64]],
    block: Block,
}

impl<R: Real<Scalar = f64>> Points<R> for Evaluation<'_> {
    fn want_gradient(&self) -> bool {
        true
    }

    #[inline(always)]
    fn load(&self, i: usize, x: &mut R) {
        *x = R::from_fn(|lane| self.draws[lane.min(self.draws.len() - 1)][i]);
    }

    #[inline(always)]
    fn store(&mut self, i: usize, output: &R) {
        self.block[i] = core::array::from_fn(|lane| output.lane(lane));
    }
}

impl Job<f64> for (&Program, Evaluation<'_>) {
    type Output = Block;

    fn run<R: Real<Scalar = f64>>(mut self, _: impl Noise<R>) -> Block {
        self.0.evaluate::<R>(&mut self.1);
        self.1.block
    }
}
