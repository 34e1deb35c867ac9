//! The data of a program, each number held once and in the program's own float.

use alloc::vec::Vec;
use core::any::Any;

/// Matrices by rows, columns, and single constants.
#[derive(Debug)]
pub(super) enum Numbers {
    Single(Vec<f32>),
    Double(Vec<f64>),
}

impl Numbers {
    pub(super) fn len(&self) -> u32 {
        match self {
            Self::Single(numbers) => numbers.len() as u32,
            Self::Double(numbers) => numbers.len() as u32,
        }
    }

    pub(super) fn get(&self, at: u32) -> Option<f64> {
        match self {
            Self::Single(numbers) => numbers.get(at as usize).map(|&x| x.into()),
            Self::Double(numbers) => numbers.get(at as usize).copied(),
        }
    }

    /// Appends a number, and returns its position.
    pub(super) fn push(&mut self, value: f64) -> u32 {
        match self {
            Self::Single(numbers) => numbers.push(value as f32),
            Self::Double(numbers) => numbers.push(value),
        }
        self.len() - 1
    }

    /// Appends several, and returns the position of the first.
    pub(super) fn extend(&mut self, values: impl Iterator<Item = f64>) -> u32 {
        let start = self.len();
        values.for_each(|value| _ = self.push(value));
        start
    }

    /// 1/x in this float, if x and that are both normal.
    pub(super) fn reciprocal(&self, x: f64) -> Option<f64> {
        match self {
            Self::Single(_) => Some(1.0 / x as f32).filter(|y| y.is_normal()).map(f64::from),
            Self::Double(_) => Some(1.0 / x).filter(|y| y.is_normal()),
        }
    }

    /// The numbers, or none if `F` is not their float.
    pub(super) fn slice<F: 'static>(&self) -> &[F] {
        let numbers: &dyn Any = match self {
            Self::Single(numbers) => numbers,
            Self::Double(numbers) => numbers,
        };
        numbers.downcast_ref::<Vec<F>>().map_or(&[], Vec::as_slice)
    }
}

/// All that instructions read besides their slots.
#[derive(Debug)]
pub(super) struct Data {
    pub(super) numbers: Numbers,
    /// Columns that give each row of a matrix its place among the numbers.
    pub(super) starts: Vec<u32>,
    /// Columns that give each row an operand of its loop. Code has those as slots, and needs none.
    pub(super) positions: Vec<u32>,
}

/// Appends a `column` to the `columns`, and returns where it starts.
pub(super) fn append(columns: &mut Vec<u32>, column: impl IntoIterator<Item = u32>) -> u32 {
    let start = columns.len() as u32;
    columns.extend(column);
    start
}

impl Data {
    /// Keeps only what finished code reads.
    pub(super) fn shrink_to_fit(&mut self) {
        match &mut self.numbers {
            Numbers::Single(numbers) => numbers.shrink_to_fit(),
            Numbers::Double(numbers) => numbers.shrink_to_fit(),
        }
        self.starts.shrink_to_fit();
        self.positions = Vec::new();
    }
}
