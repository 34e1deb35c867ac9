//! Structured input that the fuzz targets share.

use arbitrary::Arbitrary;
use regenmc::check::Bytes;
use regenmc::{Density, Noise, Proposal, Real, Scalar, state};

/// A target's own `case`, with the float to run it in and the generator's first bytes.
#[derive(Arbitrary, Debug)]
pub struct Input<'a, C> {
    pub single: bool,
    pub case: C,
    seed: u8,
    bytes: &'a [u8],
}

impl<C> Input<'_, C> {
    pub fn rng(&self) -> Bytes<'_> {
        Bytes::new(self.bytes, self.seed.into())
    }
}

/// Makes a fuzz target of `fn run<F: Scalar>(case: &Case, rng: Bytes)`.
#[macro_export]
macro_rules! in_both_floats {
    ($case:ty, $run:ident) => {
        libfuzzer_sys::fuzz_target!(|input: $crate::Input<'_, $case>| match input.single {
            true => $run::<f32>(&input.case, input.rng()),
            false => $run::<f64>(&input.case, input.rng()),
        });
    };
}

/// Any float, and often an ordinary or an extreme one.
#[derive(Arbitrary, Clone, Copy, Debug)]
pub enum Number {
    Eighths(i8),
    Positive(u8),
    Extreme(u8),
    Single(f32),
    Double(f64),
}

impl Number {
    pub fn get<F: Scalar>(self) -> F {
        let (least, one) = (F::min_positive(), F::lit(1.0));
        let extremes = [
            F::lit(0.0),
            least * F::epsilon(),
            least,
            F::epsilon(),
            one - F::epsilon(),
            least.recip().sqrt(),
            (F::lit(4.0) - F::epsilon() * F::lit(2.0)) / least,
            F::lit(f64::INFINITY),
            F::lit(f64::NAN),
        ];
        match self {
            Self::Eighths(n) => F::lit(f64::from(n) / 8.0),
            Self::Positive(n) => F::lit((f64::from(n) + 1.0) / 64.0),
            Self::Extreme(n) if n % 2 == 0 => extremes[usize::from(n / 2) % extremes.len()],
            Self::Extreme(n) => -Self::Extreme(n - 1).get::<F>(),
            Self::Single(x) => F::lit(x.into()),
            Self::Double(x) => F::lit(x),
        }
    }
}

/// A state of a finite space.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Node(pub usize);
state!([F: Scalar] Node, F);

/// The log-weights of the first few nodes.
pub struct LogWeights<F>(pub Vec<F>);

impl<F> LogWeights<F> {
    pub fn support(&self) -> Vec<Node> {
        (0..self.0.len()).map(Node).collect()
    }
}

impl<F: Scalar> Density<Node, F> for LogWeights<F> {
    fn log_density<R: Real<Scalar = F>>(&self, x: &Node) -> R {
        self.0.get(x.0).map_or(R::lit(f64::NEG_INFINITY), |&weight| R::splat(weight))
    }
}

/// Proposes by the rows of a transition matrix.
pub struct Selection(pub Vec<Vec<f64>>);

impl Selection {
    /// Divides rows of counts by their sums. A row of zeros stays where it is.
    pub fn new(counts: &[impl AsRef<[u8]>]) -> Self {
        let row = |(x, counts): (usize, &[u8])| {
            let total: f64 = counts.iter().copied().map(f64::from).sum();
            let share =
                |(y, &n)| if total > 0.0 { f64::from(n) / total } else { f64::from(x == y) };
            counts.iter().enumerate().map(share).collect()
        };
        Self(counts.iter().map(AsRef::as_ref).enumerate().map(row).collect())
    }
}

impl<F: Scalar> Proposal<Node, F> for Selection {
    fn propose<R: Real<Scalar = F>>(&self, x: &Node, y: &mut Node, noise: &mut impl Noise<R>) -> R {
        let mut u = noise.uniform().lane(0).as_f64();
        for (to, &q) in self.0[x.0].iter().enumerate() {
            if q > 0.0 && u > 0.0 {
                (*y, u) = (Node(to), u - q);
            }
        }
        R::lit((self.0[y.0][x.0] / self.0[x.0][y.0]).ln())
    }
}

#[track_caller]
pub fn assert_near(found: f64, expected: f64, tolerance: f64) {
    assert!((found - expected).abs() <= tolerance, "{found:e} is not {expected:e} ± {tolerance:e}");
}
