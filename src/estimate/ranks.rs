//! Ranks, and the normal scores that stand in for them.

use alloc::vec::Vec;

use super::{memory, normal_quantile};
use crate::AnyError;

/// A value and where it came from.
#[derive(Clone, Copy, Debug)]
pub(super) struct Ranked {
    pub value: f64,
    pub index: usize,
}

/// Bits that sort as the floats do.
#[inline]
fn sortable(value: f64) -> u64 {
    let bits = value.to_bits();
    bits ^ ((bits as i64 >> 63) as u64 | 1 << 63)
}

/// Finite values in increasing order.
pub(super) fn sorted(values: &[f64]) -> Result<Vec<Ranked>, AnyError> {
    // Plain integers sort fastest, so the index takes the place of the lowest bits.
    let mask = values.len().next_power_of_two() as u64 - 1;
    let keys = (0..).zip(values).map(|(i, &x)| sortable(x) & !mask | i);
    let mut keys = memory::collect(values.len(), keys)?;
    keys.sort_unstable();
    let indices = keys.iter().map(|key| (key & mask) as usize);
    let ranked = indices.map(|index| Ranked { value: values[index], index });
    let mut sorted = memory::collect(values.len(), ranked)?;
    // Those bits still decide among values that share all the others.
    for close in sorted.chunk_by_mut(|a, b| sortable(a.value) ^ sortable(b.value) <= mask) {
        close.sort_unstable_by_key(|entry| sortable(entry.value));
    }
    Ok(sorted)
}

/// Blom's score for `tied` equal values that follow `before` smaller ones, among `count`.
#[inline]
pub(super) fn normal_score(before: usize, tied: usize, count: usize) -> f64 {
    let rank = before as f64 + (tied as f64 + 1.0) / 2.0;
    normal_quantile((rank - 0.375) / (count as f64 + 0.25))
}
