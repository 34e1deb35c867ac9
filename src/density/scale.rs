//! Scales: the factor L of a covariance LLᵀ, for references and random walks alike.

use core::marker::PhantomData;

use crate::private::Private;
use crate::{Error, Real, Scalar, Vector};

/// A scale L: [`Isotropic`], [`Diagonal`], [`Full`], or the `Metric` that a tuner finds.
pub trait Scale<F: Scalar>: Triangle<F> {
    /// Whether kernels with this scale are [tuned](crate::Kernel::is_tuned).
    const TUNED: bool = false;

    /// Lᵢᵢ, which for a diagonal scale is that of coordinate `i`.
    fn diagonal(&self, i: usize) -> F;
}

/// The directions that are stretched in one pass over a vector.
pub(crate) const PASS: usize = 4;

/// The private part of a [`Scale`]: L = TS, where T is lower triangular and S stretches a few
/// orthonormal directions.
pub trait Triangle<F: Scalar> {
    /// Row `i` of T⁻¹: the entries left of the diagonal, unless all are 0, and the one on it.
    fn inverse_row(&self, i: usize) -> (&[F], F);

    /// For each [`PASS`] of S, a row with the factors and then a row for each coordinate of the
    /// directions. If there are any, T is diagonal.
    #[inline(always)]
    fn stretches(&self) -> &[[F; PASS]] {
        &[]
    }

    /// Checks that this is a scale for vectors of the given dimension.
    fn validate(&self, dimension: usize) -> Result<(), Error>;
}

#[inline]
fn require_scale<F: Scalar>(scale: F, index: Option<usize>) -> Result<(), Error> {
    let valid = scale >= F::min_positive() && scale.is_finite();
    Error::require(valid, "the scale", index, "positive and finite")
}

#[inline(always)]
fn entry<F: Scalar>(values: &[F], i: usize) -> F {
    values.get(i).copied().unwrap_or(F::lit(f64::NAN))
}

/// One scale for all coordinates.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Isotropic<F = f64> {
    scale: F,
    inverse: F,
}

impl<F: Scalar> Isotropic<F> {
    pub(crate) fn new(scale: F) -> Result<Self, Error> {
        require_scale(scale, None)?;
        Ok(Self { scale, inverse: scale.recip() })
    }
}

impl<F: Scalar> Scale<F> for Isotropic<F> {
    #[inline(always)]
    fn diagonal(&self, _: usize) -> F {
        self.scale
    }
}

impl<F: Scalar> Triangle<F> for Isotropic<F> {
    #[inline(always)]
    fn inverse_row(&self, _: usize) -> (&[F], F) {
        (&[], self.inverse)
    }

    fn validate(&self, _: usize) -> Result<(), Error> {
        Ok(())
    }
}

/// One scale for each coordinate of the vector `X`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Diagonal<X> {
    pub(crate) scales: X,
    inverses: X,
}

impl<X> Diagonal<X> {
    pub(crate) fn new<F: Scalar>(scales: X) -> Result<Self, Error>
    where
        X: Vector<F>,
    {
        let mut inverses = scales.clone();
        for (i, scale) in inverses.coordinates_mut().iter_mut().enumerate() {
            require_scale(*scale, Some(i))?;
            *scale = scale.recip();
        }
        Ok(Self { scales, inverses })
    }
}

impl<X: Vector<F>, F: Scalar> Scale<F> for Diagonal<X> {
    #[inline(always)]
    fn diagonal(&self, i: usize) -> F {
        entry(self.scales.coordinates(), i)
    }
}

impl<X: Vector<F>, F: Scalar> Triangle<F> for Diagonal<X> {
    #[inline(always)]
    fn inverse_row(&self, i: usize) -> (&[F], F) {
        (&[], entry(self.inverses.coordinates(), i))
    }

    fn validate(&self, dimension: usize) -> Result<(), Error> {
        Error::require_length("the scale", dimension, self.scales.coordinates().len())
    }
}

/// A full covariance, as rows `X` stored in `M`: an array of arrays or a `Vec` of `Vec`s.
///
/// It holds only L⁻¹, so that draws and densities agree however that was rounded.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Full<M, X> {
    whitening: M,
    row: PhantomData<X>,
}

impl<M, X> Full<M, X> {
    /// The scale whose L⁻¹ is the lower triangle of `whitening`. A chain checks it when it starts.
    pub const fn from_whitening(whitening: M) -> Self {
        Self { whitening, row: PhantomData }
    }

    /// L⁻¹, in the lower triangle.
    pub const fn whitening(&self) -> &M {
        &self.whitening
    }

    pub(crate) fn new<F: Scalar>(mut covariance: M) -> Result<Self, Error>
    where
        M: AsMut<[X]>,
        X: Vector<F>,
    {
        let rows = covariance.as_mut();
        require_symmetric(rows)?;
        cholesky(rows)?;
        invert_lower(rows);
        Ok(Self::from_whitening(covariance))
    }
}

fn require_symmetric<X: Vector<F>, F: Scalar>(rows: &[X]) -> Result<(), Error> {
    for (i, row) in rows.iter().map(X::coordinates).enumerate() {
        Error::require_length("a row of the covariance", rows.len(), row.len())?;
        for (j, other) in rows.iter().map(X::coordinates).enumerate().take(i) {
            let size = entry(row, i).abs().sqrt() * entry(other, j).abs().sqrt();
            let close = (entry(row, j) - entry(other, i)).abs() <= size * F::epsilon().sqrt();
            Error::require(
                close,
                "the covariance's row",
                Some(i),
                "finite and equal to its column",
            )?;
        }
    }
    Ok(())
}

/// Replaces a covariance by L, row by row.
fn cholesky<X: Vector<F>, F: Scalar>(rows: &mut [X]) -> Result<(), Error> {
    for i in 0..rows.len() {
        let Some((above, [row, ..])) = rows.split_at_mut_checked(i) else { break };
        let row = row.coordinates_mut();
        for j in 0..row.len() {
            let Some((left, [value, ..])) = row.split_at_mut_checked(j) else { break };
            let other = above.get(j).map_or(&*left, X::coordinates);
            let rest = left.iter().zip(other).fold(*value, |rest, (&a, &b)| rest - a * b);
            if j == i {
                let definite = rest > *value * F::epsilon() && rest.is_finite();
                Error::require(definite, "the covariance", Some(i), "positive definite")?;
            }
            *value = match j.cmp(&i) {
                core::cmp::Ordering::Less => rest / entry(other, j),
                core::cmp::Ordering::Equal => rest.sqrt(),
                core::cmp::Ordering::Greater => F::lit(0.0),
            };
        }
    }
    Ok(())
}

pub(crate) fn invert_lower<X: Vector<F>, F: Scalar>(rows: &mut [X]) {
    for i in 0..rows.len() {
        let Some((above, [row, ..])) = rows.split_at_mut_checked(i) else { break };
        let row = row.coordinates_mut();
        let inverse = entry(row, i).recip();
        for j in 0..=i {
            let terms = row.iter().zip(&*above).skip(j);
            let sum = terms.fold(F::lit(0.0), |sum, (&l, w)| sum - l * entry(w.coordinates(), j));
            if let Some(value) = row.get_mut(j) {
                *value = if j == i { inverse } else { sum * inverse };
            }
        }
    }
}

impl<M: AsRef<[X]>, X: Vector<F>, F: Scalar> Scale<F> for Full<M, X> {
    #[inline(always)]
    fn diagonal(&self, i: usize) -> F {
        self.inverse_row(i).1.recip()
    }
}

impl<M: AsRef<[X]>, X: Vector<F>, F: Scalar> Triangle<F> for Full<M, X> {
    #[inline(always)]
    fn inverse_row(&self, i: usize) -> (&[F], F) {
        let row = self.whitening.as_ref().get(i).map_or(&[][..], X::coordinates);
        (row.get(..i).unwrap_or(&[]), entry(row, i))
    }

    fn validate(&self, dimension: usize) -> Result<(), Error> {
        Error::require_length("the covariance", dimension, self.whitening.as_ref().len())?;
        (0..dimension).try_for_each(|i| {
            let (left, diagonal) = self.inverse_row(i);
            Error::require(left.iter().all(|w| w.is_finite()), "the scale", Some(i), "finite")?;
            require_scale(diagonal, Some(i))
        })
    }
}

/// log det L.
pub(crate) fn log_determinant<F: Scalar>(scale: &impl Scale<F>, dimension: usize) -> F {
    let triangle = (0..dimension).fold(F::lit(0.0), |sum, i| sum - scale.inverse_row(i).1.ln());
    if scale.stretches().is_empty() {
        return triangle;
    }
    passes(scale, dimension).flat_map(|pass| pass.0).fold(triangle, |sum, factor| sum + factor.ln())
}

/// The factors and the directions of each pass of S.
#[inline(always)]
pub(crate) fn passes<F: Scalar>(
    scale: &impl Scale<F>,
    dimension: usize,
) -> impl Iterator<Item = (&[F; PASS], &[[F; PASS]])> {
    scale.stretches().chunks_exact(dimension.saturating_add(1)).filter_map(<[_]>::split_first)
}

/// The components, along some `directions`, of the vector whose entries `entry` gives.
#[inline(always)]
fn project<R: Real>(directions: &[[R::Scalar; PASS]], entry: impl Fn(usize) -> R) -> [R; PASS] {
    let mut sums = [R::lit(0.0); PASS];
    for (i, row) in directions.iter().enumerate() {
        let x = entry(i);
        for (sum, &u) in sums.iter_mut().zip(row) {
            *sum = x.times_plus(x.constant(u), *sum);
        }
    }
    sums
}

/// Replaces z by Sᵏz, where k is the `power`.
#[inline(always)]
pub(crate) fn stretch<R: Real>(scale: &impl Scale<R::Scalar>, z: &mut [R], power: i32) {
    // When optimising for size, only this shows the compiler that most scales have no passes.
    if scale.stretches().is_empty() {
        return;
    }
    for (factors, directions) in passes(scale, z.len()) {
        let mut gains = project(
            directions,
            #[inline(always)]
            |i| z.get(i).copied().unwrap_or(R::lit(0.0)),
        );
        for (gain, &factor) in gains.iter_mut().zip(factors) {
            *gain *= factor.powi(power) - R::Scalar::lit(1.0);
        }
        for (z, row) in z.iter_mut().zip(directions) {
            for (gain, &u) in gains.iter().zip(row) {
                *z = gain.times_plus(gain.constant(u), *z);
            }
        }
    }
}

/// Overwrites `z` with T⁻¹(x − centre).
#[cfg(feature = "std")]
#[inline(always)]
pub(crate) fn whiten<R: Real>(
    scale: &impl Scale<R::Scalar>,
    x: &[R],
    centre: &[R::Scalar],
    z: &mut [R],
) {
    for (i, z) in z.iter_mut().enumerate() {
        *z = whitened(scale, i, x, centre);
    }
}

/// Coordinate `i` of T⁻¹(x − centre).
#[inline(always)]
pub(crate) fn whitened<R: Real>(
    scale: &impl Scale<R::Scalar>,
    i: usize,
    x: &[R],
    centre: &[R::Scalar],
) -> R {
    let (Some(&xi), Some(&ci)) = (x.get(i), centre.get(i)) else { return R::lit(f64::NAN) };
    let (left, diagonal) = scale.inverse_row(i);
    let mut z = (xi - ci) * diagonal;
    for ((&w, &xj), &cj) in left.iter().zip(x).zip(centre) {
        z = xj.gap_times_plus(cj, w, z, Private);
    }
    z
}

/// |L⁻¹(x − centre)|².
#[inline(always)]
pub(crate) fn squared_distance<R: Real>(
    scale: &impl Scale<R::Scalar>,
    x: &[R],
    centre: &[R::Scalar],
) -> R {
    let mut sum = R::lit(0.0);
    for i in 0..x.len().min(centre.len()) {
        let z = whitened(scale, i, x, centre);
        sum = z.times_plus(z, sum);
    }
    if scale.stretches().is_empty() {
        return sum;
    }
    for (factors, directions) in passes(scale, x.len()) {
        let parts = project(
            directions,
            #[inline(always)]
            |i| whitened(scale, i, x, centre),
        );
        let mut stretched = sum;
        for (part, factor) in parts.iter().zip(factors) {
            stretched += part.square() * (factor.square().recip() - R::Scalar::lit(1.0));
        }
        // Where the squares overflow, their difference is NaN.
        sum = R::select(stretched.is_finite(), stretched, sum);
    }
    sum
}

/// Replaces z by Tz, where `get` and `set` reach the number in each entry.
#[inline(always)]
pub(crate) fn colour_with<T, R: Real>(
    scale: &impl Scale<R::Scalar>,
    z: &mut [T],
    get: impl Fn(&T) -> R,
    set: impl Fn(&mut T, R),
) {
    for i in 0..z.len() {
        let Some((done, [entry, ..])) = z.split_at_mut_checked(i) else { break };
        let mut rest = get(entry);
        for (&w, x) in scale.inverse_row(i).0.iter().zip(done) {
            rest -= get(x) * w;
        }
        set(entry, rest * scale.diagonal(i));
    }
}

/// Replaces z by Lz.
#[inline(always)]
pub(crate) fn colour<R: Real>(scale: &impl Scale<R::Scalar>, z: &mut [R]) {
    stretch(scale, z, 1);
    apply_triangle(scale, z);
}

/// Replaces z by Tz.
#[inline(always)]
pub(crate) fn apply_triangle<R: Real>(scale: &impl Scale<R::Scalar>, z: &mut [R]) {
    colour_with(
        scale,
        z,
        #[inline(always)]
        |x| *x,
        #[inline(always)]
        |x, value| *x = value,
    );
}

/// Replaces z by centre + Lz.
#[inline(always)]
pub(crate) fn colour_around<R: Real>(
    scale: &impl Scale<R::Scalar>,
    z: &mut [R],
    centre: &[R::Scalar],
) {
    colour(scale, z);
    for (z, &centre) in z.iter_mut().zip(centre) {
        *z += centre;
    }
}

/// Replaces g by Lᵀg.
#[inline(always)]
pub(crate) fn colour_transposed<R: Real>(scale: &impl Scale<R::Scalar>, g: &mut [R]) {
    apply_transposed(scale, g);
    stretch(scale, g, 1);
}

/// Replaces g by Tᵀg.
#[inline(always)]
pub(crate) fn apply_transposed<R: Real>(scale: &impl Scale<R::Scalar>, g: &mut [R]) {
    for i in (0..g.len()).rev() {
        let Some((rest, [entry, ..])) = g.split_at_mut_checked(i) else { break };
        let solved = *entry * scale.diagonal(i);
        *entry = solved;
        for (g, &w) in rest.iter_mut().zip(scale.inverse_row(i).0) {
            *g -= solved * w;
        }
    }
}
