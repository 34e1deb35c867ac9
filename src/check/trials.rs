//! Checks from independent draws, on any state space.

use rand_core::SeedableRng;

use super::Failure;
use super::drift::Drift;
use super::flows::{Flows, PILOT, TESTS};
use crate::chain::engine::Engine;
use crate::{
    ChainError, Defect, Density, Error, Generator, Kernel, MetropolisHastings, Noise, Proposal,
    Reference, Scalar, State,
};

const COUNT: u64 = 100_000;
/// A proposal is tried in rounds of `COUNT`, until a shift of this size would show.
const RESOLUTION: f64 = 0.03;
const MAX_ROUNDS: u64 = 100;

/// What a check tests.
#[derive(Clone, Copy, PartialEq)]
enum Claim {
    SameLaw,
    Reversible,
    /// Reversible, with as many trials as `RESOLUTION` takes.
    Corrected,
}

/// Statistical checks with a bounded rate of false alarms.
///
/// A check sees states through `statistics`, a few real functions of your choice, each cut into 16
/// ranges of about equal mass. A correct kernel fails a whole check with probability at most 10⁻⁶
/// by default, whatever the law and the number of trials. The default 100,000 trials show a
/// range's mass to be wrong when it is off by about 0.01. [`proposal`](Self::proposal) takes more.
///
/// ```
/// use regenmc::check::Trials;
/// use regenmc::{Generator, Noise, StudentT, Teleport};
///
/// let target = |x: &f64| -0.5 * x * x;
/// let draw = |rng: &mut Generator| rng.normal();
/// let kernel = Teleport::new(StudentT::new(1.0, 2.0, 4.0)?, 0.0)?;
/// Trials::new(1).reversibility(&target, &kernel, draw, |&x| [x])?;
/// # Ok::<(), regenmc::check::Failure<f64>>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
#[must_use = "trials check nothing until one of their checks is called"]
pub struct Trials {
    seed: u64,
    count: Option<u64>,
    false_alarm: f64,
}

impl Trials {
    /// The default number of trials, from this seed.
    pub fn new(seed: u64) -> Self {
        Self { seed, count: None, false_alarm: 1e-6 }
    }

    /// Sets the number of trials.
    pub fn count(self, count: u64) -> Self {
        Self { count: Some(count), ..self }
    }

    /// Sets the most that the probability of a false alarm may be, in each call of a check.
    pub fn false_alarm(self, false_alarm: f64) -> Self {
        Self { false_alarm, ..self }
    }

    /// Checks that one step of `kernel` keeps the target, of which `draw` gives exact draws.
    pub fn invariance<T: Density<X, F>, X: State<F>, F: Scalar, const Q: usize>(
        &self,
        target: &T,
        kernel: &impl Kernel<T, X, F>,
        draw: impl FnMut(&mut Generator) -> X,
        statistics: impl Fn(&X) -> [F; Q],
    ) -> Result<(), Failure<X>> {
        self.compare(Claim::SameLaw, stepper(target, kernel, draw), statistics).map(drop)
    }

    /// Checks invariance, and also that each step is as likely as its reverse.
    pub fn reversibility<T: Density<X, F>, X: State<F>, F: Scalar, const Q: usize>(
        &self,
        target: &T,
        kernel: &impl Kernel<T, X, F>,
        draw: impl FnMut(&mut Generator) -> X,
        statistics: impl Fn(&X) -> [F; Q],
    ) -> Result<(), Failure<X>> {
        self.compare(Claim::Reversible, stepper(target, kernel, draw), statistics).map(drop)
    }

    /// Checks a proposal's Hastings correction against its draws: with it, Metropolis–Hastings must
    /// be reversible for `law`, which is any law on the states that the proposal is meant for.
    ///
    /// A pass rules out a fault that tilts `law` along a statistic, and so shifts its mean, by 0.03
    /// standard deviations: 999 times in 1,000 that would have shown. Short steps need more trials
    /// for this, so the check takes from 100,000 to 10⁷ unless [`count`](Self::count) is set. If
    /// the root-mean-square step is below 0.2 standard deviations, a pass rules out less:
    /// [`proposal_resolution`](Self::proposal_resolution) says how much.
    pub fn proposal<X: State<F>, F: Scalar, const Q: usize>(
        &self,
        proposal: impl Proposal<X, F>,
        law: &impl Reference<X, F>,
        statistics: impl Fn(&X) -> [F; Q],
    ) -> Result<(), Failure<X>> {
        self.proposal_resolution(proposal, law, statistics).map(drop)
    }

    /// The check of [`proposal`](Self::proposal), which on a pass gives for each statistic the
    /// shift of its mean that is ruled out, in standard deviations.
    ///
    /// The outer 2% of a statistic at each end are clamped. If that leaves it constant, no shift is
    /// ruled out and the figure is infinite.
    ///
    /// ```
    /// use regenmc::{Normal, RandomWalk, check::Trials};
    ///
    /// let (walk, law) = (RandomWalk::new(2.0)?, Normal::new(0.0, 1.0)?);
    /// let [shift] = Trials::new(1).count(20_000).proposal_resolution(walk, &law, |&x| [x])?;
    /// assert!(0.1 < shift && shift < 0.2);
    /// # Ok::<(), regenmc::check::Failure<f64>>(())
    /// ```
    pub fn proposal_resolution<X: State<F>, F: Scalar, const Q: usize>(
        &self,
        proposal: impl Proposal<X, F>,
        law: &impl Reference<X, F>,
        statistics: impl Fn(&X) -> [F; Q],
    ) -> Result<[f64; Q], Failure<X>> {
        let kernel = MetropolisHastings::new(proposal);
        self.compare(Claim::Corrected, stepper(law, &kernel, sampler(law)?), statistics)
    }

    /// Checks a reference's density, with its normaliser, against its draws, wherever it overlaps
    /// a `trusted` law. The more they overlap, the smaller the fault that shows.
    ///
    /// ```
    /// use regenmc::{Normal, StudentT, check::Trials};
    ///
    /// Trials::new(1).reference(&StudentT::new(0.0, 1.0, 3.0)?, &Normal::new(0.0, 2.0)?, |&x| [x])?;
    /// # Ok::<(), regenmc::check::Failure<f64>>(())
    /// ```
    pub fn reference<X: State<F>, F: Scalar, const Q: usize>(
        &self,
        reference: &impl Reference<X, F>,
        trusted: &impl Reference<X, F>,
        statistics: impl Fn(&X) -> [F; Q],
    ) -> Result<(), Failure<X>> {
        let (mut own, mut other) = (sampler(reference)?, sampler(trusted)?);
        reference.point().map_or(Ok(()), |x| trusted.validate(&x))?;
        // Each draw is thinned to the smaller of the two densities, so both have the same law.
        let pair = |rng: &mut Generator| {
            let (x, y) = (other(rng), own(rng));
            let kept = [thin(trusted, reference, &x, rng)?, thin(reference, trusted, &y, rng)?];
            Ok([(x, kept[0]), (y, kept[1])])
        };
        self.compare(Claim::SameLaw, pair, statistics).map(drop)
    }

    /// Tests that both states of a `pair` have one law, each counting only if its flag is set.
    /// Gives the resolution of each test of drift.
    fn compare<X, F: Scalar, const Q: usize>(
        &self,
        claim: Claim,
        mut pair: impl FnMut(&mut Generator) -> Result<[(X, bool); 2], ChainError<X>>,
        statistics: impl Fn(&X) -> [F; Q],
    ) -> Result<[f64; Q], Failure<X>> {
        let valid = self.false_alarm > 0.0 && self.false_alarm < 1.0;
        Error::require(valid, "the rate of false alarms", None, "in (0, 1)")?;
        let mut rng = Generator::seed_from_u64(self.seed);
        let measure = |point: X| {
            let values = statistics(&point).map(F::as_f64);
            match values.iter().position(|value| value.is_nan()) {
                Some(index) => Err(ChainError::Defect { defect: Defect::Quantity(index), point }),
                None => Ok(values),
            }
        };

        let mut pilot = [[0.0; Q]; PILOT];
        for values in &mut pilot {
            let [(first, _), _] = pair(&mut rng)?;
            *values = measure(first)?;
        }
        let mut tests: [_; Q] = core::array::from_fn(|i| {
            let mut pilot = pilot.map(|row| row[i]);
            pilot.sort_unstable_by(f64::total_cmp);
            (Flows::new(&pilot), Drift::new(&pilot))
        });
        let symmetric = claim != Claim::SameLaw;
        let all = (Q * TESTS * (1 + usize::from(symmetric))) as f64;
        let limit = 2.0 * (libm::log(2.0 * all) - libm::log(self.false_alarm));

        let rounds = if claim == Claim::Corrected && self.count.is_none() { MAX_ROUNDS } else { 1 };
        for _ in 0..rounds {
            for _ in 0..self.count.unwrap_or(COUNT) {
                let [x, y] = pair(&mut rng)?.map(|(x, kept)| kept.then(|| measure(x)).transpose());
                let values = [x?, y?];
                for (i, (flows, drift)) in tests.iter_mut().enumerate() {
                    flows.add(values.map(|values| Some(values?[i])));
                    if let [Some(from), Some(to)] = values {
                        drift.add([from[i], to[i]]);
                    }
                }
            }
            // This looks at no step's direction, so the rate of false alarms holds.
            let done = |drift: &Drift| !drift.varies() || drift.resolution(limit) <= RESOLUTION;
            if tests.iter().all(|test| done(&test.1)) {
                break;
            }
        }

        for (statistic, (flows, _)) in tests.iter().enumerate() {
            flows.margins(statistic, limit)?;
            if symmetric {
                flows.symmetry(statistic, limit)?;
            }
        }
        if symmetric {
            tests.iter().enumerate().try_for_each(|(i, test)| test.1.test(i, limit))?;
        }
        match tests.iter().any(|test| test.0.informative(limit)) {
            true => Ok(tests.map(|test| test.1.resolution(limit))),
            false => Err(Failure::Uninformative),
        }
    }
}

/// Gives an exact draw and the state one step later.
fn stepper<T: Density<X, F>, X: State<F>, F: Scalar>(
    target: &T,
    kernel: &impl Kernel<T, X, F>,
    mut draw: impl FnMut(&mut Generator) -> X,
) -> impl FnMut(&mut Generator) -> Result<[(X, bool); 2], ChainError<X>> {
    move |rng| {
        let from = draw(rng);
        let mut engine = Engine::<X, F, _, _>::new(target, kernel, from.clone(), rng)?;
        engine.site.start(target)?;
        engine.step(target, kernel, true);
        engine.site.status()?;
        Ok([(from, true), (X::from_plain(&engine.site.position).clone(), true)])
    }
}

fn sampler<X: State<F>, F: Scalar>(
    law: &impl Reference<X, F>,
) -> Result<impl FnMut(&mut Generator) -> X, Error> {
    let empty = Error::Parameter { name: "the reference", index: None, requirement: "not empty" };
    let point = law.point().ok_or(empty)?;
    law.validate(&point)?;
    let mut x = point.splat::<F>();
    Ok(move |rng: &mut Generator| {
        law.draw::<F>(&mut x, rng);
        X::from_plain(&x).clone()
    })
}

/// Keeps the draw `x` of `own` with probability min(1, other/own).
fn thin<X: State<F>, F: Scalar>(
    own: &impl Density<X, F>,
    other: &impl Density<X, F>,
    x: &X,
    rng: &mut Generator,
) -> Result<bool, ChainError<X>> {
    let (own, other) = (own.log_density::<F>(x.as_plain()), other.log_density::<F>(x.as_plain()));
    if !(own.is_finite() && (other.is_finite() || other == F::lit(f64::NEG_INFINITY))) {
        return Err(ChainError::Defect { defect: Defect::Reference, point: x.clone() });
    }
    Ok(other.is_finite() && own - other < Noise::<F>::exponential(rng))
}
