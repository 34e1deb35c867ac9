//! The few slowest eigenpairs of an irreducible chain, less the stationary one.
//!
//! The work is on L = I − D^½ P D^−½ with D = diag π, which is symmetric for a reversible chain, and
//! keeps the digits of an eigenvalue near 1. A small chain is solved whole. A larger one is solved
//! on a restarted block Krylov space: that of P where the slow processes stand apart, and that of
//! L⁻¹ where they crowd towards 1.

use alloc::vec;
use alloc::vec::Vec;

use faer::linalg::solvers::DenseSolveCore;
use faer::{Mat, Side, c64};
use libm::sqrt;
use rand_core::SeedableRng;

use super::{MAX_STATES, TOLERANCE, gap};
use crate::discrete::error::ensure;
use crate::discrete::linear::{add_multiple, dot};
use crate::discrete::passage::Stopped;
use crate::discrete::{Error, Sparse, Table};
use crate::{Generator, Noise};

const UNRESOLVED: Error = Error::Unresolved { what: "spectrum" };
/// The most states that are solved whole at once, and before a long iteration is tried.
const SMALL: usize = 100;
const MEDIUM: usize = 400;
/// The vectors of a block beyond those asked for, and the blocks of a space.
const SPARE: usize = 2;
const DEPTH: usize = 8;

/// Of a complex pair, the first holds the real part of the eigenvector and the second the imaginary.
pub(crate) struct Eigenpair {
    pub value: (f64, f64),
    /// 1 − |λ|.
    pub gap: f64,
    /// Σπr² = 1 and Σlr = 1.
    pub right: Vec<f64>,
    pub left: Vec<f64>,
}

/// The `count` eigenpairs of largest modulus after the first. `count` is below the states.
pub(crate) fn slowest(
    p: &Table<f64, Sparse>,
    law: &[f64],
    reversible: bool,
    count: usize,
) -> Result<Vec<Eigenpair>, Error> {
    if let Some(state) = law.iter().position(|&mass| mass < f64::MIN_POSITIVE) {
        return Err(Error::Overflow { state });
    }
    let root: Vec<_> = law.iter().map(|&mass| sqrt(mass)).collect();
    let mut right = Problem::new(p, &root, reversible, count).solve()?;
    for pair in right.iter_mut().filter(|pair| pair.rate.im == 0.0 && pair.vector[0] < 0.0) {
        pair.vector.iter_mut().for_each(|entry| *entry = -*entry);
    }
    let left = match reversible {
        true => right.iter().map(|pair| pair.vector.clone()).collect(),
        false => {
            let reversal = p.transposed().try_map(|x, y, p| Ok(p * law[y] / law[x]))?;
            dual(&right, &Problem::new(&reversal, &root, false, count).solve()?)?
        }
    };
    let finish = |(pair, left): (Ritz, Vec<f64>)| {
        // The length of the left vector is the condition number of the eigenvalue.
        let (error, gap) = (pair.residual * sqrt(dot(&left, &left)), gap(pair.rate));
        ensure(error <= TOLERANCE * gap, UNRESOLVED)?;
        Ok(Eigenpair {
            value: (1.0 - pair.rate.re, 0.0 - pair.rate.im),
            gap: gap.min(1.0),
            right: pair.vector.iter().zip(&root).map(|(v, root)| v / root).collect(),
            left: left.iter().zip(&root).map(|(v, root)| v * root).collect(),
        })
    };
    right.into_iter().zip(left).take(count).map(finish).collect()
}

/// The combinations of `left` that each have product 1 with one of `right`, and 0 with the others.
fn dual(right: &[Ritz], left: &[Ritz]) -> Result<Vec<Vec<f64>>, Error> {
    let count = right.len();
    ensure(left.len() == count, UNRESOLVED)?;
    let products = Mat::from_fn(count, count, |i, j| dot(&right[i].vector, &left[j].vector));
    let inverse = products.partial_piv_lu().inverse();
    let vectors = || left.iter().map(|pair| &pair.vector);
    Ok((0..count).map(|i| combine(vectors(), inverse.col(i).iter().copied())).collect())
}

/// An approximate eigenpair of L.
struct Ritz {
    rate: c64,
    vector: Vec<f64>,
    residual: f64,
}

struct Problem<'a> {
    p: &'a Table<f64, Sparse>,
    /// √π, the eigenvector that is left out.
    root: &'a [f64],
    /// The diagonal of L.
    leaving: Vec<f64>,
    /// The rounding error of a product with L.
    rounding: f64,
    symmetric: bool,
    count: usize,
}

/// Gives the next vector of a Krylov space from the last and its product with L.
type Extend<'a> = &'a dyn Fn(&[f64], &[f64]) -> Result<Vec<f64>, Error>;

impl<'a> Problem<'a> {
    fn new(p: &'a Table<f64, Sparse>, root: &'a [f64], symmetric: bool, count: usize) -> Self {
        let leaves = |x| p.row(x).filter(|step| step.0 != x).map(|step| step.1).sum();
        let leaving: Vec<f64> = (0..root.len()).map(leaves).collect();
        let rounding = 8.0 * f64::EPSILON * leaving.iter().copied().fold(0.0, f64::max);
        Self { p, root, leaving, rounding, symmetric, count }
    }

    /// As many pairs as were asked for, or one more to complete a complex pair.
    fn solve(&self) -> Result<Vec<Ritz>, Error> {
        let states = self.root.len();
        if states <= SMALL.max(2 * DEPTH * (self.count + SPARE)) {
            return self.whole();
        }
        let forward: Extend = &|v, image| Ok(v.iter().zip(image).map(|(v, l)| v - l).collect());
        let first = self.iterate(forward, gap, SPARE, 3)?;
        if self.shortfall(&first) <= 1.0 {
            return Ok(first);
        }
        if first.iter().any(|pair| pair.rate.re < 0.1) {
            let mode = (0..states).max_by_key(|&x| self.root[x].to_bits());
            let stopped = Stopped::new(self.p, |x| Some(x) != mode);
            let inverse: Extend = &|v, _| {
                let totals = stopped.collect(|x| v[x] / self.root[x])?;
                Ok(totals.iter().zip(self.root).map(|(total, root)| total * root).collect())
            };
            // That finds the eigenvalues nearest to 1, so none elsewhere may be seen to be slower.
            let found = self.iterate(inverse, |z| z.norm_sqr(), SPARE, 4).unwrap_or_default();
            let widest = found.iter().map(|pair| gap(pair.rate)).fold(0.0, f64::max);
            let alone = first.iter().all(|pair| pair.rate.re < 0.5 || gap(pair.rate) > widest);
            if !found.is_empty() && self.shortfall(&found) <= 1.0 && widest < 0.5 && alone {
                return Ok(found);
            }
        }
        if states > MEDIUM {
            // A power of P parts crowded moduli, as long as it leaves digits of the least wanted.
            let least = 1.0 - first.iter().map(|pair| gap(pair.rate)).fold(0.0, f64::max);
            let steps = (-8.0 / libm::log(least)).clamp(1.0, 63.0) as usize | 1;
            let power: Extend = &|v, image| {
                (1..steps).try_fold(forward(v, image)?, |v, _| forward(&v, &self.apply(&v)))
            };
            let found = self.iterate(power, gap, 4 * SPARE, 4)?;
            if self.shortfall(&found) <= 1.0 {
                return Ok(found);
            }
        }
        self.whole()
    }

    fn whole(&self) -> Result<Vec<Ritz>, Error> {
        let states = self.root.len();
        ensure(states <= MAX_STATES, Error::Crowded { count: self.count })?;
        let mut l = Mat::zeros(states, states);
        self.p.entries().for_each(|(x, y, p)| l[(x, y)] = -p * self.root[x] / self.root[y]);
        (0..states).for_each(|x| l[(x, x)] = self.leaving[x]);
        let mut pairs = eigenpairs(&l, self.symmetric, gap, self.count + 1)?;
        pairs.remove(0);
        pairs.iter_mut().for_each(|pair| pair.residual = self.rounding * sqrt(states as f64));
        Ok(pairs)
    }

    /// The largest residual, over what is wanted of it.
    fn shortfall(&self, pairs: &[Ritz]) -> f64 {
        let wanted = |pair: &Ritz| 1e-7 * gap(pair.rate).abs() + 16.0 * self.rounding;
        pairs.iter().map(|pair| pair.residual / wanted(pair)).fold(0.0, f64::max)
    }

    /// Restarts for as long as each `patience` restarts gain a digit.
    fn iterate(
        &self,
        extend: Extend,
        key: fn(c64) -> f64,
        spare: usize,
        patience: usize,
    ) -> Result<Vec<Ritz>, Error> {
        let mut rng = Generator::seed_from_u64(0);
        let random = |_| self.root.iter().map(|_| rng.normal()).collect();
        let mut block: Vec<Vec<f64>> = (0..self.count + spare).map(random).collect();
        let (mut restarts, mut before) = (0, f64::INFINITY);
        loop {
            let mut pairs = self.refine(block, extend, key, self.count + spare)?;
            block = pairs.iter().map(|pair| pair.vector.clone()).collect();
            ensure(pairs.len() >= self.count, UNRESOLVED)?;
            pairs.truncate(self.count + usize::from(pairs[self.count - 1].rate.im < 0.0));
            let residual = pairs.iter().map(|pair| pair.residual).fold(0.0, f64::max);
            let stalled = restarts % patience == 0 && residual >= before / 10.0;
            if stalled || self.shortfall(&pairs) <= 1.0 {
                pairs.sort_by(|a, b| gap(a.rate).total_cmp(&gap(b.rate)));
                return Ok(pairs);
            }
            before = if restarts % patience == 0 { residual } else { before };
            restarts += 1;
        }
    }

    /// The `count` best pairs in the Krylov space of a block (Rayleigh–Ritz).
    fn refine(
        &self,
        mut block: Vec<Vec<f64>>,
        extend: Extend,
        key: fn(c64) -> f64,
        count: usize,
    ) -> Result<Vec<Ritz>, Error> {
        let (mut basis, mut images) = (vec![self.root.to_vec()], Vec::new());
        for depth in 1..=DEPTH {
            for vector in core::mem::take(&mut block) {
                let Some(vector) = orthonormal(vector, &basis) else { continue };
                let image = self.apply(&vector);
                block.extend((depth < DEPTH).then(|| extend(&vector, &image)).transpose()?);
                basis.push(vector);
                images.push(image);
            }
        }
        let (basis, size) = (&basis[1..], images.len());
        let projected = Mat::from_fn(size, size, |i, j| dot(&basis[i], &images[j]));
        let small = eigenpairs(&projected, self.symmetric, key, count)?;
        let lift = |vectors: &[Vec<f64>], i: usize| {
            combine(vectors.iter(), small[i].vector.iter().copied())
        };
        let pair = |(i, &Ritz { rate, .. }): (usize, &Ritz)| {
            let (vector, mut residual) = (lift(basis, i), lift(&images, i));
            add_multiple(&mut residual, -rate.re, &vector);
            if rate.im != 0.0 {
                let partner = if rate.im < 0.0 { i + 1 } else { i - 1 };
                add_multiple(&mut residual, rate.im, &lift(basis, partner));
            }
            Ritz { rate, vector, residual: sqrt(dot(&residual, &residual)) + self.rounding }
        };
        Ok(small.iter().enumerate().map(pair).collect())
    }

    /// Lv, from differences, so that a slow vector loses no digits.
    fn apply(&self, v: &[f64]) -> Vec<f64> {
        let f: Vec<_> = v.iter().zip(self.root).map(|(v, root)| v / root).collect();
        let row = |x: usize| self.p.kept(x, 0).map(|(y, p)| p * (f[x] - f[y])).sum::<f64>();
        (0..v.len()).map(|x| self.root[x] * row(x)).collect()
    }
}

/// The `count` pairs of least `key`, or one more to complete a complex pair.
fn eigenpairs(
    a: &Mat<f64>,
    symmetric: bool,
    key: fn(c64) -> f64,
    count: usize,
) -> Result<Vec<Ritz>, Error> {
    let (rates, vectors): (Vec<c64>, Mat<c64>) = if symmetric {
        let eigen = a.self_adjoint_eigen(Side::Lower).map_err(|_| UNRESOLVED)?;
        let rates = eigen.S().column_vector().iter().map(|&re| re.into()).collect();
        (rates, Mat::from_fn(a.nrows(), a.ncols(), |i, j| eigen.U()[(i, j)].into()))
    } else {
        let eigen = a.eigen().map_err(|_| UNRESOLVED)?;
        (eigen.S().column_vector().iter().copied().collect(), eigen.U().to_owned())
    };
    let mut order: Vec<_> = (0..rates.len()).filter(|&i| rates[i].im <= 0.0).collect();
    order.sort_by(|&i, &j| key(rates[i]).total_cmp(&key(rates[j])));
    let mut pairs = Vec::new();
    for i in order {
        if pairs.len() >= count {
            break;
        }
        let (rate, length) = (rates[i], vectors.col(i).norm_l2());
        ensure(length.is_finite() && length > 0.0 && rate.is_finite(), UNRESOLVED)?;
        let part = |rate, of: fn(&c64) -> f64| {
            let vector = vectors.col(i).iter().map(|z| of(z) / length).collect();
            Ritz { rate, vector, residual: 0.0 }
        };
        pairs.push(part(rate, |z| z.re));
        pairs.extend((rate.im != 0.0).then(|| part(rate.conj(), |z| z.im)));
    }
    Ok(pairs)
}

fn combine<'a>(
    vectors: impl Iterator<Item = &'a Vec<f64>>,
    weights: impl Iterator<Item = f64>,
) -> Vec<f64> {
    vectors.zip(weights).fold(Vec::new(), |mut sum, (vector, weight)| {
        sum.resize(vector.len(), 0.0);
        add_multiple(&mut sum, weight, vector);
        sum
    })
}

/// The unit vector of what `basis` leaves of `v`, unless that is lost in rounding.
fn orthonormal(mut v: Vec<f64>, basis: &[Vec<f64>]) -> Option<Vec<f64>> {
    // The second pass removes the rounding of the first, and should leave the length nearly alone.
    let mut length = 0.0;
    for _ in 0..2 {
        for b in basis {
            let along = dot(&v, b);
            add_multiple(&mut v, -along, b);
        }
        length = sqrt(dot(&v, &v));
        v.iter_mut().for_each(|entry| *entry /= length);
    }
    (length > 0.5).then_some(v)
}
