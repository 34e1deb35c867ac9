//! A frozen kernel as Rust source, for firmware.

use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

use rand_core::SeedableRng;

use super::Frozen;
use crate::density::bounded::ORDINARY;
use crate::density::scale::{stretch, whiten};
use crate::density::{Component, Full, Metric};
use crate::kernel::fitted::FittedKernel;
use crate::kernel::fitted::moves::Gait;
use crate::probe::algebra::{identity, products};
use crate::{Density, Error, Generator, Mixture, Reference, Scalar, StudentT, Vector};

/// The draws of the widest component at which the target is noted.
const SCATTERED: usize = 12;

type Law<X, F> = StudentT<X, Metric<F>, F>;
type Dense<F> = Full<Vec<Vec<F>>, Vec<F>>;

/// A metric in `dimension` dimensions, `factor` times as wide, in the one form that needs no allocator.
fn dense<F: Scalar>(metric: &Metric<F>, dimension: usize, factor: f64) -> Result<Dense<F>, Error> {
    let (metric, origin) = (metric.scaled::<f64>(factor)?, alloc::vec![0.0; dimension]);
    let rows = if let Metric::Dense(full) = &metric {
        full.whitening().clone()
    } else {
        let column = |axis: &Vec<f64>| {
            let mut column = origin.clone();
            whiten(&metric, axis, &origin, &mut column);
            stretch(&metric, &mut column, -1);
            column
        };
        // Read from its last entry backwards, the root of the precision is lower triangular.
        let columns: Vec<_> = identity(dimension).iter().rev().map(column).collect();
        let singular = Error::Parameter { name: "the scale", index: None, requirement: "regular" };
        let root = crate::probe::algebra::root(products(&columns, &columns)).ok_or(singular)?;
        root.into_iter().rev().map(|row| row.into_iter().rev().collect()).collect()
    };
    Ok(Full::from_whitening(rows.iter().map(|row| crate::state::convert(row)).collect()))
}

/// Lines with the log-density of the `target` at some points. A mode that moves or changes its shape
/// shows at a centre or beside it, and a new one among the scattered points, in the tails of the others.
fn marks<X: Vector<F>, F: Scalar>(
    target: &impl Density<X, F>,
    components: &[Component<Law<X, F>, F>],
) -> Vec<String> {
    let (mut rng, mut marks) = (Generator::seed_from_u64(0), Vec::new());
    let laws = || components.iter().map(|component| component.law());
    let widest = laws().reduce(|a, b| if b.parts().3 < a.parts().3 { b } else { a });
    let centres = laws().map(|law| (law, false));
    let drawn = laws().chain(widest.into_iter().cycle().take(SCATTERED)).map(|law| (law, true));
    for (law, is_drawn) in centres.chain(drawn) {
        let mut point = law.parts().0.splat::<F>();
        if is_drawn {
            law.draw::<F>(&mut point, &mut rng);
        }
        let value: F = target.evaluate(&point, true, &mut law.parts().0.clone());
        if value.abs() < F::lit(ORDINARY) {
            marks.push(format!("    ({:?}, {value:?}),\n", X::slice::<F>(&point)));
        }
    }
    marks
}

impl<T: Density<X, F>, X: Vector<F>, F: Scalar> Frozen<T, FittedKernel<X, F>, X, F> {
    /// Rust source for a random walk and a plain teleport to this kernel's reference. They need no
    /// allocator, no gradient and no tracing, and their parameters are `const` arrays.
    ///
    /// The source defines the type `Kernel` and `fn kernel() -> Result<Kernel, regenmc::Error>`, on
    /// states `[F; D]`, where `F` must be `f32` or `f64`. If the tuner found a reason to withhold error
    /// bars, or no teleport, the source is a `compile_error!` with that reason.
    ///
    /// The kernel begins with a [`Fingerprint`](crate::kernel::Fingerprint) of the target, so a chain
    /// refuses another one. For data that change, see [`Tracker`](crate::embedded::Tracker).
    pub fn to_rust(&self) -> String {
        let source = match self.findings.withheld {
            Some(reason) => Err(format!("{reason}")),
            None => self.kernel.source(&self.target).map_err(|error| format!("{error}")),
        };
        source.unwrap_or_else(|reason| format!("compile_error!({reason:?});\n"))
    }
}

impl<X: Vector<F>, F: Scalar> FittedKernel<X, F> {
    fn source(&self, target: &impl Density<X, F>) -> Result<String, Error> {
        let requirement = "one with a teleport, but none landed";
        let absent = Error::Parameter { name: "an exported kernel", index: None, requirement };
        let teleport = &self.jump.as_ref().ok_or(absent)?.teleport;
        let charts = self.moves.charts.iter();
        let heaviest = charts.reduce(|a, b| if b.weight() > a.weight() { b } else { a });
        let (centre, shape, ..) = heaviest.ok_or(absent)?.law().parts();
        let (float, d) = (core::any::type_name::<F>(), centre.len());
        let size = match self.moves.gait {
            Gait::Walk => self.moves.size.as_f64(),
            _ => crate::kernel::fitted::moves::walk_size(d),
        };
        let full = |scale: &Dense<F>| format!("Full::from_whitening({:?})", scale.whitening());
        let mut laws = Vec::new();
        for component in teleport.reference().components() {
            let (location, scale, dof, _) = component.law().parts();
            let law =
                StudentT::with_scale(location.coordinates().to_vec(), dense(scale, d, 1.0)?, dof)?;
            laws.push(Component::new(law, component.weight()));
        }
        let (reference, mut list) = (Mixture::from_components(laws), String::new());
        for component in reference.components() {
            let (location, scale, dof, log_peak) = component.law().parts();
            let (scale, weight, coefficient) =
                (full(scale), component.weight(), component.coefficient());
            list += &format!(
                "    Component::from_parts(StudentT::from_parts({location:?}, {scale}, {dof:?}, \
                 {log_peak:?}), {weight:?}, {coefficient:?}),\n"
            );
        }
        let (count, log_c) = (reference.components().len(), teleport.log_c());
        let marks = marks(target, teleport.reference().components());
        let (marked, marks) = (marks.len(), marks.concat());
        let walk = full(&dense(shape, d, size)?);
        Ok(format!(
            "// Written by regenmc's tuner. Tune again after any change to the target.

use regenmc::density::{{Component, Full}};
use regenmc::kernel::{{Fingerprint, Then}};
use regenmc::{{Compose, MetropolisHastings, Mixture, RandomWalk, StudentT, Teleport}};

type Scale = Full<[[{float}; {d}]; {d}], [{float}; {d}]>;
type Law = StudentT<[{float}; {d}], Scale, {float}>;
type Reference = Mixture<&'static [Component<Law, {float}>], Law, {float}>;
type Walk = Then<Fingerprint<'static, [{float}; {d}], {float}>, MetropolisHastings<RandomWalk<Scale>>>;

/// A check of the target, a random walk, and then a teleport.
pub type Kernel = Then<Walk, Teleport<Reference, {float}>>;

#[rustfmt::skip]
const MARKS: [([{float}; {d}], {float}); {marked}] = [
{marks}];
#[rustfmt::skip]
const COMPONENTS: [Component<Law, {float}>; {count}] = [
{list}];
#[rustfmt::skip]
const WALK: Scale = {walk};
const LOG_C: {float} = {log_c:?};

/// The kernel, which borrows its reference from flash.
pub fn kernel() -> Result<Kernel, regenmc::Error> {{
    let teleport = Teleport::new(Mixture::from_components(&COMPONENTS[..]), LOG_C)?.tuned();
    let walk = MetropolisHastings::new(RandomWalk::from_scale(WALK));
    Ok(Fingerprint::new(&MARKS).then(walk).then(teleport))
}}
"
        ))
    }
}
