//! The Ising model on a square lattice whose edges wrap around.

use rand::RngExt;
use regenmc::kernel::LocalDensity;
use regenmc::proposal::LocalProposal;
use regenmc::rand_core::Rng;
use regenmc::{Density, Real, Scalar};

/// Spins of ±1, with running sums so that reading them costs nothing either.
#[derive(Clone, Debug, PartialEq)]
pub struct Lattice {
    side: usize,
    spins: Vec<i8>,
    /// The sum of the spins.
    total: i64,
    /// The sum of sᵢsⱼ over neighbours.
    alignment: i64,
}
regenmc::state!([F: Scalar] Lattice, F);

impl Lattice {
    /// The lattice whose spin `i` points up if `up(i)`. The side is at least 2.
    pub fn new(side: usize, up: impl Fn(usize) -> bool) -> Self {
        let spins: Vec<_> = (0..side * side).map(|i| if up(i) { 1 } else { -1 }).collect();
        let total = spins.iter().map(|&spin| i64::from(spin)).sum();
        let lattice = Self { side, spins, total, alignment: 0 };
        Self { alignment: lattice.count_alignment(), ..lattice }
    }

    /// The energy and the absolute magnetisation, for each spin.
    pub fn observe(&self) -> [f64; 2] {
        [-self.alignment, self.total.abs()].map(|sum| sum as f64 / self.spins.len() as f64)
    }

    fn spin(&self, row: usize, column: usize) -> i64 {
        self.spins[row * self.side + column].into()
    }

    /// A spin times the sum of its four neighbours.
    fn bonds(&self, (row, column): (usize, usize)) -> i64 {
        let next = |i: usize| if i + 1 == self.side { 0 } else { i + 1 };
        let previous = |i: usize| i.checked_sub(1).unwrap_or(self.side - 1);
        let vertical = self.spin(previous(row), column) + self.spin(next(row), column);
        let horizontal = self.spin(row, previous(column)) + self.spin(row, next(column));
        self.spin(row, column) * (vertical + horizontal)
    }

    fn count_alignment(&self) -> i64 {
        let sites = (0..self.side).flat_map(|row| (0..self.side).map(move |column| (row, column)));
        sites.map(|site| self.bonds(site)).sum::<i64>() / 2
    }
}

/// π ∝ exp(β Σ sᵢsⱼ).
#[derive(Clone, Copy, Debug)]
pub struct Ising {
    pub beta: f64,
}

impl Ising {
    /// The means of [`Lattice::observe`] on a 4 × 4 lattice, from all 65,536 states.
    pub fn enumerate(self) -> [f64; 2] {
        let (mut sums, mut normaliser) = ([0.0; 2], 0.0);
        for bits in 0..1_u32 << 16 {
            let values = Lattice::new(4, |i| bits >> i & 1 == 1).observe();
            let weight = (-16.0 * self.beta * (values[0] + 2.0)).exp();
            sums = [0, 1].map(|i| sums[i] + weight * values[i]);
            normaliser += weight;
        }
        sums.map(|sum| sum / normaliser)
    }
}

impl<F: Scalar> Density<Lattice, F> for Ising {
    fn log_density<R: Real<Scalar = F>>(&self, lattice: &Lattice) -> R {
        R::lit(self.beta * lattice.count_alignment() as f64)
    }
}

impl<F: Scalar> LocalDensity<Lattice, (usize, usize), F> for Ising {
    fn change(&self, lattice: &Lattice, &site: &(usize, usize)) -> F {
        F::lit(-2.0 * self.beta * lattice.bonds(site) as f64)
    }
}

/// Flips the spin at a random row and column.
#[derive(Clone, Copy, Debug)]
pub struct Flip;

impl<F: Scalar> LocalProposal<Lattice, F> for Flip {
    type Move = (usize, usize);

    fn propose(&self, lattice: &Lattice, rng: &mut impl Rng) -> (Self::Move, F) {
        let mut index = || rng.random_range(0..lattice.side);
        ((index(), index()), F::lit(0.0))
    }

    fn apply(&self, lattice: &mut Lattice, (row, column): Self::Move) {
        lattice.alignment -= 2 * lattice.bonds((row, column));
        lattice.total -= 2 * lattice.spin(row, column);
        lattice.spins[row * lattice.side + column] *= -1;
    }
}
