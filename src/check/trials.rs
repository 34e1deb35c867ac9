//! Checks from independent draws, on any state space.

use rand_core::SeedableRng;

use super::Failure;
use super::flows::{Flows, PILOT, TESTS};
use crate::chain::engine::Engine;
use crate::{
    ChainError, Defect, Density, Error, Generator, Kernel, MetropolisHastings, Noise, Proposal,
    Reference, Scalar, State,
};

/// Statistical checks with a bounded rate of false alarms.
///
/// A check sees states through `statistics`, a few real functions of your choice, each cut into 16
/// ranges of about equal mass. A correct kernel fails a whole check with probability at most 10⁻⁶
/// by default, whatever the law and the number of trials. The default 100,000 trials show a
/// range's mass to be wrong when it is off by about 0.01.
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
    count: u64,
    false_alarm: f64,
}

impl Trials {
    /// 100,000 trials from this seed.
    pub fn new(seed: u64) -> Self {
        Self { seed, count: 100_000, false_alarm: 1e-6 }
    }

    /// Sets the number of trials.
    pub fn count(self, count: u64) -> Self {
        Self { count, ..self }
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
        self.compare(false, stepper(target, kernel, draw), statistics)
    }

    /// Checks invariance, and also that each step is as likely as its reverse.
    pub fn reversibility<T: Density<X, F>, X: State<F>, F: Scalar, const Q: usize>(
        &self,
        target: &T,
        kernel: &impl Kernel<T, X, F>,
        draw: impl FnMut(&mut Generator) -> X,
        statistics: impl Fn(&X) -> [F; Q],
    ) -> Result<(), Failure<X>> {
        self.compare(true, stepper(target, kernel, draw), statistics)
    }

    /// Checks a proposal's Hastings correction against its draws: with it, Metropolis–Hastings must
    /// be reversible for `law`, which is any law on the states that the proposal is meant for.
    pub fn proposal<X: State<F>, F: Scalar, const Q: usize>(
        &self,
        proposal: impl Proposal<X, F>,
        law: &impl Reference<X, F>,
        statistics: impl Fn(&X) -> [F; Q],
    ) -> Result<(), Failure<X>> {
        self.reversibility(law, &MetropolisHastings::new(proposal), sampler(law)?, statistics)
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
        self.compare(false, pair, statistics)
    }

    /// Tests that both states of a `pair` have one law, each counting only if its flag is set.
    fn compare<X, F: Scalar, const Q: usize>(
        &self,
        symmetric: bool,
        mut pair: impl FnMut(&mut Generator) -> Result<[(X, bool); 2], ChainError<X>>,
        statistics: impl Fn(&X) -> [F; Q],
    ) -> Result<(), Failure<X>> {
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
        let mut tables: [Flows; Q] = core::array::from_fn(|i| Flows::new(pilot.map(|row| row[i])));
        for _ in 0..self.count {
            let [x, y] = pair(&mut rng)?.map(|(x, kept)| kept.then(|| measure(x)).transpose());
            let values = [x?, y?];
            for (i, table) in tables.iter_mut().enumerate() {
                table.add(values.map(|values| Some(values?[i])));
            }
        }

        let tests = (Q * TESTS * (1 + usize::from(symmetric))) as f64;
        let limit = 2.0 * (libm::log(2.0 * tests) - libm::log(self.false_alarm));
        for (statistic, table) in tables.iter().enumerate() {
            table.margins(statistic, limit)?;
            if symmetric {
                table.symmetry(statistic, limit)?;
            }
        }
        match tables.iter().any(|table| table.informative(limit)) {
            true => Ok(()),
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
