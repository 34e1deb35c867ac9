//! From a density over `Real` to a program for its value and its gradient.
//!
//! `Real` has no `if` on a value, so a density does the same operations at every point. Each stage
//! takes what the one before it made:
//!
//! | Stage | Makes |
//! |---|---|
//! | `symbol`, `session`, `record`, `vectors` | a graph, from one call of the density |
//! | `rows`, `quadratic`, `roll` | the graph with a loop for each sum over rows of data |
//! | `adjoint` | the reverse sweep, as more of that graph |
//! | `fuse`, `code` | instructions on slots |
//! | `machine`, `frame`, `sums` | the results of those, for one point or 32 |
//!
//! A model, whose code has one type of number, enters through `function`.

mod adjoint;
mod code;
mod data;
mod frame;
mod function;
mod fuse;
mod graph;
mod machine;
mod products;
mod program;
mod quadratic;
mod record;
mod roll;
mod rounding;
mod rows;
mod session;
mod sums;
mod symbol;
mod vectors;

use alloc::vec::Vec;
use core::fmt::{self, Display};

use data::Numbers;
pub(crate) use function::Function;
pub(crate) use program::{Points, Program};
use record::Recorder;
use session::Outcome;
pub(crate) use symbol::Symbol;

use crate::real::downcast;
use crate::{Density, Error, Scalar, Vector};

/// Why a density has no program, and is evaluated directly.
// Of two reasons the later one is given, since it rules out more.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Untraced {
    /// Its float is neither `f32` nor `f64`.
    Float,
    /// It asks a mask for `any`, `all`, `count` or `lane`, and so may branch on a value.
    Branch,
    /// It computes on another thread, or with a number that it kept from another call.
    Escaped,
    /// Its program gave other values than its own code.
    Mismatch,
    /// It is past the limits of a trace, which only a tuner lets pass. It has no gradient.
    TooLong,
    /// It is a closure, or calls `lane` or `from_fn`. It has no gradient either.
    PlainFloats,
}

impl Display for Untraced {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Float => "only f32 and f64 are traced",
            Self::Branch => {
                "it branches on a mask; choose with `select`, and give a loop a fixed length"
            }
            Self::Escaped => {
                "it computes on another thread, or keeps a number from one call to the next"
            }
            Self::Mismatch => {
                "its program gave other values than its code, which is random, has a memory or \
                 magnifies rounding"
            }
            Self::TooLong => "it is too long to trace; give its gradient by hand",
            Self::PlainFloats => {
                "it is a closure, or calls `lane` or `from_fn`; write it as a type over `Real`"
            }
        })
    }
}

const fn too_long(requirement: &'static str) -> Error {
    Error::Parameter { name: "a traced density", index: None, requirement }
}

const ENDLESS: Error = too_long(
    "at most 2^28 operations long, and 2^26 apart from products with data: end its loops, or write \
     its gradient by hand",
);
const IRREGULAR: Error = too_long(
    "at most 2^23 operations long apart from its sums over like rows: shorten its recurrences, or \
     write its gradient by hand",
);

/// Traces `density` at `point`, which gives the dimension.
pub(crate) fn trace<X: Vector<F>, F: Scalar>(
    density: &impl Density<X, F>,
    point: &X,
) -> Result<Result<Program, Untraced>, Error> {
    let numbers = match (downcast::<f32, F>(&0.0), downcast::<f64, F>(&0.0)) {
        (Some(_), _) => Numbers::Single(Vec::new()),
        (_, Some(_)) => Numbers::Double(Vec::new()),
        _ => return Ok(Err(Untraced::Float)),
    };
    let x = point.coordinates();
    let outcome = session::record(Recorder::new(x.len(), numbers), &|inputs| {
        let symbols = X::build(x.len(), |i| Symbol { value: x[i], term: inputs[i] });
        alloc::vec![density.log_density::<Symbol<F>>(&symbols).term]
    });
    match outcome {
        Outcome::Recorded(recording, operations) => {
            let program = Program::new(recording, Some(x.len())).ok_or(IRREGULAR)?;
            Ok(if matches(&program, density, point, operations) {
                Ok(program)
            } else {
                Err(Untraced::Mismatch)
            })
        }
        Outcome::Spoilt(reason) => Ok(Err(reason)),
        Outcome::TooLong => Err(ENDLESS),
    }
}

/// Whether the program gives what the density does, at `point` and at two others near it. Code can
/// depend on more than its operations show, such as a counter or a random number.
fn matches<X: Vector<F>, F: Scalar>(
    program: &Program,
    density: &impl Density<X, F>,
    point: &X,
    operations: u32,
) -> bool {
    // The density's own sums round in each of its `operations`, and data far from 0 lose digits.
    let epsilon = F::epsilon().as_f64();
    let tolerance = libm::sqrt(epsilon).max(1e-6) + f64::from(operations) * epsilon / 16.0;
    [0.0, 0.01, -0.3].into_iter().all(|distance| {
        let mut near = point.clone();
        for (i, x) in near.coordinates_mut().iter_mut().enumerate() {
            *x += F::lit(distance * libm::cos(i as f64));
        }
        let direct = density.log_density::<F>(near.as_plain()).as_f64();
        let traced = program.evaluate(&mut (near.coordinates(), None)).map_or(f64::NAN, F::as_f64);
        // Where the code overflows, another order of operations may not.
        !direct.is_finite() || (traced - direct).abs() <= tolerance * (direct.abs() + 64.0)
    })
}
