//! C += AB for any float, in tiles that stay in registers.

use alloc::vec;
use alloc::vec::Vec;

use crate::Scalar;

/// The columns of a tile.
pub(crate) const WIDTH: usize = 16;
/// The most rows of a tile.
const HEIGHT: usize = 8;
/// A block of B with these rows and columns fits the second-level cache.
pub(crate) const DEPTH: usize = 256;
const BREADTH: usize = 12 * WIDTH;

/// Runs `work` with the best instructions at hand, and tells it whether those are AVX-512.
#[inline(always)]
pub(crate) fn vectorized(work: impl FnOnce(bool)) {
    #[cfg(all(feature = "simd", target_arch = "x86_64"))]
    {
        use fearless_simd::{Level, Simd};
        if let Some(simd) = Level::new().as_avx512() {
            return simd.vectorize(
                #[inline(always)]
                || work(true),
            );
        } else if let Some(simd) = Level::new().as_avx2() {
            return simd.vectorize(
                #[inline(always)]
                || work(false),
            );
        }
    }
    work(false);
}

/// For whole matrices in rows, where B and C have that many `columns`.
pub(crate) fn add_product<F: Scalar>(c: &mut [F], a: &[F], b: &[F], columns: usize) {
    if !a.is_empty() && !b.is_empty() {
        let depth = b.len() / columns;
        let left = Left { stride: columns, ..Left::copy(a, depth, a.len() / depth, depth) };
        left.multiply_into(c, b, columns, columns);
    }
}

/// A copy of A, which may therefore lie in the same rows as C.
pub(crate) struct Left<F> {
    /// Row by row, with rows of zeros up to a whole tile.
    values: Vec<F>,
    rows: usize,
    depth: usize,
    /// The distance between rows in the original, and in C.
    stride: usize,
}

impl<F: Scalar> Left<F> {
    pub(crate) fn copy(a: &[F], stride: usize, rows: usize, depth: usize) -> Self {
        let length = rows.next_multiple_of(HEIGHT) * depth;
        let mut values = Vec::with_capacity(length);
        a.chunks(stride).take(rows).for_each(|row| values.extend_from_slice(&row[..depth]));
        values.resize(length, F::lit(0.0));
        Self { values, rows, depth, stride }
    }

    pub(crate) fn multiply_into(&self, c: &mut [F], b: &[F], b_stride: usize, columns: usize) {
        vectorized(
            #[inline(always)]
            |wide| match wide {
                true => self.in_tiles::<HEIGHT>(c, b, b_stride, columns),
                false => self.in_tiles::<2>(c, b, b_stride, columns),
            },
        );
    }

    #[inline(always)]
    fn in_tiles<const H: usize>(&self, c: &mut [F], b: &[F], b_stride: usize, columns: usize) {
        let capacity = self.depth.min(DEPTH) * columns.min(BREADTH).div_ceil(WIDTH);
        let mut panels = vec![Line([F::lit(0.0); WIDTH]); capacity];
        for first in (0..self.depth).step_by(DEPTH) {
            let depth = DEPTH.min(self.depth - first);
            for left in (0..columns).step_by(BREADTH) {
                let breadth = BREADTH.min(columns - left);
                for k in 0..depth {
                    let row = &b[(first + k) * b_stride + left..][..breadth];
                    let (whole, rest) = row.as_chunks();
                    for (panel, &line) in whole.iter().enumerate() {
                        panels[panel * depth + k] = Line(line);
                    }
                    if !rest.is_empty() {
                        panels[whole.len() * depth + k].0[..rest.len()].copy_from_slice(rest);
                    }
                }
                for band in (0..self.rows).step_by(HEIGHT) {
                    for (j, panel) in (0..breadth).step_by(WIDTH).zip(panels.chunks_exact(depth)) {
                        // Tiles lower than the band share the panel while it is in the first cache.
                        for top in (band..band + HEIGHT).step_by(H) {
                            // Read now, the lines of C come from memory side by side.
                            for start in (top..top + H).map(|i| i * self.stride + left + j) {
                                for offset in [0, WIDTH / 2, WIDTH - 1] {
                                    core::hint::black_box(c.get(start + offset).copied());
                                }
                            }
                            let a = &self.values[top * self.depth + first..];
                            let tile = tile::<F, H>(a, self.depth, panel);
                            for (i, sums) in (top..self.rows).zip(&tile) {
                                add_to(&mut c[i * self.stride + left..][j..breadth], sums);
                            }
                        }
                    }
                }
            }
        }
    }
}

/// One row of a panel of B, aligned so that no load straddles two cache lines.
#[derive(Clone, Copy)]
#[repr(align(64))]
struct Line<F>([F; WIDTH]);

#[inline(always)]
fn add_line<F: Scalar>(mut sums: [F; WIDTH], factor: F, terms: &[F; WIDTH]) -> [F; WIDTH] {
    for j in 0..WIDTH {
        sums[j] += factor * terms[j];
    }
    sums
}

/// Adds as many of `sums` as `c` has room for.
#[inline(always)]
fn add_to<F: Scalar>(c: &mut [F], sums: &[F; WIDTH]) {
    match c.first_chunk_mut() {
        Some(c) => *c = add_line(*c, F::lit(1.0), sums),
        None => c.iter_mut().zip(sums).for_each(|(c, &sum)| *c += sum),
    }
}

#[inline(always)]
fn tile<F: Scalar, const H: usize>(a: &[F], stride: usize, panel: &[Line<F>]) -> [[F; WIDTH]; H] {
    let mut rows = [&a[..0]; H];
    for (i, row) in rows.iter_mut().enumerate() {
        *row = &a[i * stride..][..panel.len()];
    }
    let mut sums = [[F::lit(0.0); WIDTH]; H];
    for (k, line) in panel.iter().enumerate() {
        // Written out, since the compiler would keep a loop this large, and its sums in memory.
        macro_rules! add_rows {
            ($($i:literal)*) => {$(
                if let (Some(sum), Some(row)) = (sums.get_mut($i), rows.get($i)) {
                    *sum = add_line(*sum, row[k], &line.0);
                }
            )*};
        }
        add_rows!(0 1 2 3 4 5 6 7);
    }
    sums
}
