//! A frozen kernel as Rust source, for firmware.

use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

use super::FittedKernel;
use crate::density::scale::whiten;
use crate::density::{Full, Metric};
use crate::kernel::fitted::moves::Gait;
use crate::tune::Frozen;
use crate::tune::algebra::{identity, products};
use crate::{Error, Mixture, Scalar, StudentT, Vector};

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
            column
        };
        // Read from its last entry backwards, the root of the precision is lower triangular.
        let columns: Vec<_> = identity(dimension).iter().rev().map(column).collect();
        let singular = Error::Parameter { name: "the scale", index: None, requirement: "regular" };
        let root = crate::tune::algebra::root(products(&columns, &columns)).ok_or(singular)?;
        root.into_iter().rev().map(|row| row.into_iter().rev().collect()).collect()
    };
    Ok(Full::from_whitening(rows.iter().map(|row| crate::state::convert(row)).collect()))
}

impl<T, X: Vector<F>, F: Scalar> Frozen<T, FittedKernel<X, F>, X, F> {
    /// Rust source for a random walk and a plain teleport to this kernel's reference. They need no
    /// allocator, no gradient and no tracing, and their parameters are `const` arrays.
    ///
    /// The source defines the type `Kernel` and `fn kernel() -> Result<Kernel, regenmc::Error>`, on
    /// states `[F; D]`, where `F` must be `f32` or `f64`. If the tuner found a reason to withhold error
    /// bars, or no teleport, the source is a `compile_error!` with that reason.
    pub fn to_rust(&self) -> String {
        let source = match self.findings.withheld {
            Some(reason) => Err(format!("{reason}")),
            None => self.kernel.source().map_err(|error| format!("{error}")),
        };
        source.unwrap_or_else(|reason| format!("compile_error!({reason:?});\n"))
    }
}

impl<X: Vector<F>, F: Scalar> FittedKernel<X, F> {
    fn source(&self) -> Result<String, Error> {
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
            laws.push(crate::density::Component::new(law, component.weight()));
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
        let walk = full(&dense(shape, d, size)?);
        Ok(format!(
            "// Written by regenmc's tuner. Tune again after any change to the target.

use regenmc::density::{{Component, Full}};
use regenmc::kernel::Then;
use regenmc::{{Compose, MetropolisHastings, Mixture, RandomWalk, StudentT, Teleport}};

type Scale = Full<[[{float}; {d}]; {d}], [{float}; {d}]>;
type Law = StudentT<[{float}; {d}], Scale, {float}>;
type Reference = Mixture<&'static [Component<Law, {float}>], Law, {float}>;

/// A random walk, and then a teleport.
pub type Kernel = Then<MetropolisHastings<RandomWalk<Scale>>, Teleport<Reference, {float}>>;

#[rustfmt::skip]
const COMPONENTS: [Component<Law, {float}>; {count}] = [
{list}];
#[rustfmt::skip]
const WALK: Scale = {walk};
const LOG_C: {float} = {log_c:?};

/// The kernel, which borrows its reference from flash.
pub fn kernel() -> Result<Kernel, regenmc::Error> {{
    let teleport = Teleport::new(Mixture::from_components(&COMPONENTS[..]), LOG_C)?.tuned();
    Ok(MetropolisHastings::new(RandomWalk::from_scale(WALK)).then(teleport))
}}
"
        ))
    }
}
