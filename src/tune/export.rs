//! A frozen kernel as Rust source, for firmware.

use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

use super::{FittedKernel, Frozen};
use crate::density::Full;
use crate::{Scalar, Vector};

impl<T, X: Vector<F>, F: Scalar> Frozen<T, FittedKernel<X, F>, X, F> {
    /// Rust source for this kernel, with its parameters in `const` arrays that need no allocator.
    ///
    /// The source defines the type `Kernel` and `fn kernel() -> Result<Kernel, regenmc::Error>`, on
    /// states `[F; D]`, where `F` must be `f32` or `f64`. It takes the same steps as this kernel.
    pub fn to_rust(&self) -> String {
        let (walk, teleport) = (self.kernel.first.proposal().scale(), &self.kernel.second);
        let (float, d) = (core::any::type_name::<F>(), walk.whitening().len());
        let full = |scale: &Full<Vec<X>, X>| {
            let rows: Vec<_> = scale.whitening().iter().map(X::coordinates).collect();
            format!("Full::from_whitening({rows:?})")
        };
        let components = teleport.reference().components();
        let mut list = String::new();
        for component in components {
            let (location, scale, dof, log_peak) = component.law().parts();
            let (location, scale) = (location.coordinates(), full(scale));
            let (weight, coefficient) = (component.weight(), component.coefficient());
            list += &format!(
                "    Component::from_parts(StudentT::from_parts({location:?}, {scale}, {dof:?}, \
                 {log_peak:?}), {weight:?}, {coefficient:?}),\n"
            );
        }
        let (count, walk, log_c) = (components.len(), full(walk), teleport.log_c());
        format!(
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
        )
    }
}
