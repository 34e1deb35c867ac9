//! Lagged products of several series, by FFT.

use alloc::vec;
use alloc::vec::Vec;

use realfft::RealFftPlanner;
use realfft::num_complex::Complex;

use super::memory;
use crate::AnyError;

/// More than the buffers and the plans take for each value of a block.
const BYTES_PER_VALUE: usize = 200;

/// Σ (xᵢ − m)(xᵢ₊ₜ − m) over all series, each with its mean m, for the lags t below `lags`.
///
/// The series are cut into blocks of about `lags` values, each correlated with itself and its
/// predecessor. That takes O(n log `lags`) time and, for few lags, stays in the cache.
pub(super) fn lagged_products(series: &[(&[f64], f64)], lags: usize) -> Result<Vec<f64>, AnyError> {
    // The library aborts if it is refused memory, so ask first.
    memory::require(lags.next_power_of_two().saturating_mul(BYTES_PER_VALUE))?;
    let mut planner = RealFftPlanner::new();
    let mut products = vec![0.0; lags];
    // A short series needs only a short transform, however long the others are.
    let block = |(values, _): &(&[f64], f64)| lags.min(values.len()).next_power_of_two();
    let mut series = series.to_vec();
    series.sort_by_key(block);
    for group in series.chunk_by(|a, b| block(a) == block(b)) {
        let block = block(&group[0]);
        let sums = by_blocks(&mut planner, group, block);
        products.iter_mut().zip(&sums[..block]).for_each(|(total, sum)| *total += sum);
    }
    Ok(products)
}

fn by_blocks(planner: &mut RealFftPlanner<f64>, group: &[(&[f64], f64)], block: usize) -> Vec<f64> {
    let forward = planner.plan_fft_forward(2 * block);
    let (mut padded, mut scratch) = (forward.make_input_vec(), forward.make_scratch_vec());
    let [mut previous, mut current, mut power] = [(); 3].map(|()| forward.make_output_vec());
    for &(values, mean) in group {
        previous.fill(Complex::ZERO);
        for chunk in values.chunks(block) {
            padded.iter_mut().zip(chunk).for_each(|(slot, x)| *slot = x - mean);
            padded[chunk.len()..].fill(0.0);
            let done = forward.process_with_scratch(&mut padded, &mut current, &mut scratch);
            debug_assert!(done.is_ok(), "the plan made the buffers");
            for (k, ((sum, now), before)) in
                power.iter_mut().zip(&current).zip(&previous).enumerate()
            {
                // A shift by half the period flips the sign of the odd frequencies.
                let shifted = if k % 2 == 0 { *before } else { -before };
                *sum += (now + shifted).conj() * now;
            }
            core::mem::swap(&mut previous, &mut current);
        }
    }
    let done = planner.plan_fft_inverse(2 * block).process(&mut power, &mut padded);
    debug_assert!(done.is_ok(), "the first and last frequencies are real");
    padded.iter_mut().for_each(|sum| *sum /= (2 * block) as f64);
    padded
}
