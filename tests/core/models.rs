//! Targets and kernels that the tests share, since each new type of run takes seconds to compile.

use std::f64::consts::PI;

use regenmc::density::{Component, Either, Isotropic};
use regenmc::kernel::Then;
use regenmc::rand_core::SeedableRng;
use regenmc::*;

pub fn rng(seed: u64) -> Generator {
    Generator::seed_from_u64(seed)
}

/// Asserts that an error bar is shown, and that the truth is within 4.5 of them. A correct estimate
/// fails once in 150,000, so a few hundred such checks raise a false alarm once in 500.
#[track_caller]
pub fn assert_covers<F: Scalar>(estimate: Estimate<F>, truth: f64) {
    let error = estimate.error.unwrap_or_else(|reason| panic!("{estimate:?}: {reason}")).as_f64();
    assert!((estimate.value.as_f64() - truth).abs() <= 4.5 * error, "{estimate:?} misses {truth}");
}

/// A state of a finite space, for any float.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Node(pub usize);
state!([F: Scalar] Node, F);

pub const NODES: [Node; 3] = [Node(0), Node(1), Node(2)];

/// An unnormalised target on the first few nodes.
#[derive(Clone, Copy)]
pub struct Weights(pub &'static [f64]);

impl<F: Scalar> Density<Node, F> for Weights {
    fn log_density<R: Real<Scalar = F>>(&self, x: &Node) -> R {
        R::lit(self.0.get(x.0).map_or(f64::NEG_INFINITY, |&weight| libm::log(weight)))
    }
}

/// A proposal that draws from a row of a matrix, and from past its end if the row sums to less than 1.
#[derive(Clone, Copy)]
pub struct Selection(pub &'static [&'static [f64]]);

impl<F: Scalar> Proposal<Node, F> for Selection {
    fn propose<R: Real<Scalar = F>>(&self, x: &Node, y: &mut Node, noise: &mut impl Noise<R>) -> R {
        let mut u = noise.uniform().lane(0).as_f64();
        let passed = self.0[x.0].iter().take_while(|&q| {
            u -= q;
            u > 0.0
        });
        *y = Node(passed.count());
        R::lit(self.0.get(y.0).map_or(0.0, |back| libm::log(back[x.0] / self.0[x.0][y.0])))
    }
}

/// Neither symmetric nor reversible for any target here.
pub const SKEWED: Selection =
    Selection(&[&[0.125, 0.625, 0.25], &[0.25, 0.0, 0.75], &[0.5, 0.375, 0.125]]);

pub type Jump<F> = Teleport<UniformSet<[Node; 3]>, F>;

pub fn jump<F: Scalar>(c: f64) -> Jump<F> {
    Teleport::new(UniformSet::new(NODES).unwrap(), F::lit(libm::log(c))).unwrap()
}

/// Targets on the line.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Line {
    /// N(0, 1), normalised and then multiplied by e to this power.
    Gauss(f64),
    /// 0.3·N(−4, 0.5²) + 0.7·N(4, 1).
    Bimodal,
    /// x(1 − x)⁴ on (0, 1).
    Beta,
    /// Exp(1).
    Exponential,
    /// N(0, 1) up to 2, and this log-density beyond.
    Cliff(f64),
}

pub const GAUSS: Line = Line::Gauss(0.0);

impl Line {
    /// E[x], E[x²] and log Z.
    pub fn truth(self) -> [f64; 3] {
        match self {
            Self::Gauss(log_z) => [0.0, 1.0, log_z],
            Self::Bimodal => [1.6, 0.3 * 16.25 + 0.7 * 17.0, 0.0],
            Self::Beta => [2.0 / 7.0, 3.0 / 28.0, -libm::log(30.0)],
            Self::Exponential => [1.0, 2.0, 0.0],
            Self::Cliff(_) => unreachable!("a cliff has no law"),
        }
    }
}

impl<F: Scalar> Density<F, F> for Line {
    #[inline(always)]
    fn log_density<R: Real<Scalar = F>>(&self, &x: &R) -> R {
        let lit = R::lit;
        let gauss = |z: R| z.square() * lit(-0.5) + lit(-0.5 * libm::log(2.0 * PI));
        let outside = lit(f64::NEG_INFINITY);
        match *self {
            Self::Gauss(log_z) => gauss(x) + lit(log_z),
            Self::Bimodal => (gauss((x + lit(4.0)) * lit(2.0)) + lit(libm::log(0.6)))
                .log_add_exp(gauss(x - lit(4.0)) + lit(libm::log(0.7))),
            Self::Beta => {
                let inside = x.is_gt(lit(0.0)) & x.is_lt(lit(1.0));
                R::select(inside, (x * (lit(1.0) - x).powi(4)).ln(), outside)
            }
            Self::Exponential => R::select(x.is_gt(lit(0.0)), -x, outside),
            Self::Cliff(beyond) => R::select(x.is_gt(lit(2.0)), lit(beyond), gauss(x)),
        }
    }
}

type Bell<F> = Normal<F, Isotropic<F>, F>;
type Pair<F> = Mixture<[Component<Bell<F>, F>; 2], Bell<F>, F>;
/// Any reference on the line.
pub type Law<F> =
    Either<Either<Bell<F>, Uniform<F, F>>, Either<StudentT<F, Isotropic<F>, F>, Pair<F>>>;

pub fn normal<F: Scalar>(mean: f64, sd: f64) -> Law<F> {
    Either::Left(Either::Left(Normal::new(F::lit(mean), F::lit(sd)).unwrap()))
}

pub fn uniform<F: Scalar>(low: f64, high: f64) -> Law<F> {
    Either::Left(Either::Right(Uniform::new(F::lit(low), F::lit(high)).unwrap()))
}

pub fn student<F: Scalar>(location: f64, scale: f64) -> Law<F> {
    let law = StudentT::new(F::lit(location), F::lit(scale), F::lit(4.0));
    Either::Right(Either::Left(law.unwrap()))
}

/// The two modes of [`Line::Bimodal`], with this share of the mass on the left one.
pub fn two_modes<F: Scalar>(left: f64) -> Law<F> {
    let modes = [(left, -4.0, 0.5), (1.0 - left, 4.0, 1.0)]
        .map(|(weight, mean, sd)| (F::lit(weight), Normal::new(F::lit(mean), F::lit(sd)).unwrap()));
    Either::Right(Either::Right(Mixture::new(modes).unwrap()))
}

pub type P0<F> = MetropolisHastings<RandomWalk<Isotropic<F>, true>>;
pub type P1<F> = Teleport<Law<F>, F>;
pub type P2<F> = Then<P0<F>, P1<F>>;

pub fn p0<F: Scalar>(step: f64) -> P0<F> {
    MetropolisHastings::new(RandomWalk::new(F::lit(step)).unwrap().gaussian())
}

pub fn p1<F: Scalar>(reference: Law<F>, log_c: f64) -> P1<F> {
    Teleport::new(reference, F::lit(log_c)).unwrap()
}

pub fn p2<F: Scalar>(step: f64, reference: Law<F>, log_c: f64) -> P2<F> {
    p0(step).then(p1(reference, log_c))
}

pub fn moments<F: Scalar>(&x: &F) -> [F; 2] {
    [x, x * x]
}

/// E[x], E[x²] and log Z from the tours of one scalar chain.
pub fn by_tours<F: Scalar>(
    target: Line,
    kernel: impl Kernel<Line, F, F> + kernel::Regenerating,
    tours: u64,
    seed: u64,
) -> Result<[Estimate<F>; 3], ChainError<F>> {
    let mut chain = Chain::new(target, kernel, F::lit(0.5), rng(seed))?.tours(moments)?;
    let estimator = chain.run(tours)?;
    let [mean, square] = estimator.means();
    Ok([mean, square, estimator.log_evidence().unwrap()])
}

/// A walk with increments N(0.5, 1), which is not symmetric.
#[derive(Clone, Copy)]
pub struct Drift;

impl<F: Scalar> Proposal<F, F> for Drift {
    fn propose<R: Real<Scalar = F>>(&self, x: &R, y: &mut R, noise: &mut impl Noise<R>) -> R {
        *y = *x + noise.normal() + R::lit(0.5);
        *x - *y
    }
}

/// Asserts that estimates of E[x], E[x²] and log Z, or of the first two, cover those of `target`.
#[track_caller]
pub fn assert_all_cover<F: Scalar>(estimates: &[Estimate<F>], target: Line) {
    for (&estimate, truth) in estimates.iter().zip(target.truth()) {
        assert_covers(estimate, truth);
    }
}

#[cfg(feature = "alloc")]
pub type LineRun<F> = Run<Line, P2<F>, F, F>;

/// The report of a run on E[x] and E[x²].
#[cfg(feature = "alloc")]
pub fn report<F: Scalar>(run: LineRun<F>) -> Result<Report<F>, ChainError<F>> {
    run.estimate(["x", "x^2"], run::Coordinates)
}

#[cfg(feature = "alloc")]
pub fn rows<F: Scalar>(report: &Report<F>) -> Vec<Estimate<F>> {
    report.rows().map(|(_, estimate)| estimate).collect()
}

/// A random walk whose teleport never attempts, so that it needs no type of run of its own.
pub fn walk<F: Scalar>(step: f64) -> P2<F> {
    p2(step, uniform(1e6, 2e6), 0.0)
}

/// Does `work` in a pool of that many threads, where there are threads.
pub fn with_threads<T: Send>(threads: usize, work: impl FnOnce() -> T + Send) -> T {
    #[cfg(feature = "rayon")]
    let work =
        || rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap().install(work);
    let _ = threads;
    work()
}
