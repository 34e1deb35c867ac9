//! The trace of code that is written for symbols alone, and may have many outputs.

use alloc::vec::Vec;

use super::data::Numbers;
use super::record::{Recorder, Recording};
use super::session::{self, Outcome};
use super::{ENDLESS, IRREGULAR, Program, Symbol, Untraced};
use crate::{Error, Real};

type Code<'a> = &'a dyn Fn(Vec<Symbol<f64>>) -> Vec<Symbol<f64>>;

/// What some code did with its inputs.
pub(crate) struct Function {
    recording: Recording,
    dimension: usize,
}

impl Function {
    /// Traces `code` at the origin.
    pub(crate) fn trace(dimension: usize, code: Code) -> Result<Result<Self, Untraced>, Error> {
        let recorder = Recorder::new(dimension, Numbers::Double(Vec::new()));
        let outcome = session::record(recorder, &|inputs| {
            let outputs = code(inputs.iter().map(|&term| Symbol { value: 0.0, term }).collect());
            // A program always gives a value, which here nobody reads.
            [Symbol::lit(0.0)].iter().chain(&outputs).map(|output| output.term).collect()
        });
        match outcome {
            Outcome::Recorded(recording, _) => Ok(Ok(Self { recording, dimension })),
            Outcome::Spoilt(reason) => Ok(Err(reason)),
            Outcome::TooLong => Err(ENDLESS),
        }
    }

    /// The number of outputs.
    pub(crate) fn outputs(&self) -> usize {
        self.recording.outputs.len() - 1
    }

    /// Takes the last output away, and tells for each input whether that depends on it.
    pub(crate) fn pop_used_inputs(&mut self) -> Vec<bool> {
        let last = self.recording.outputs.split_off(self.outputs());
        let others = core::mem::replace(&mut self.recording.outputs, last);
        let mut used = self.recording.used();
        self.recording.outputs = others;
        used.truncate(self.dimension);
        used
    }

    /// The program for the only output and its gradient.
    pub(crate) fn into_density(mut self) -> Result<Program, Error> {
        self.recording.outputs.remove(0);
        Program::new(self.recording, Some(self.dimension)).ok_or(IRREGULAR)
    }

    /// The program that gives the outputs in the place of a gradient.
    pub(crate) fn into_values(self) -> Result<Program, Error> {
        Program::new(self.recording, None).ok_or(IRREGULAR)
    }
}
