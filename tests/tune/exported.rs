// Written by regenmc's tuner. Tune again after any change to the target.

use regenmc::density::{Component, Full};
use regenmc::kernel::Then;
use regenmc::{Compose, MetropolisHastings, Mixture, RandomWalk, StudentT, Teleport};

type Scale = Full<[[f32; 2]; 2], [f32; 2]>;
type Law = StudentT<[f32; 2], Scale, f32>;
type Reference = Mixture<&'static [Component<Law, f32>], Law, f32>;

/// A random walk, and then a teleport.
pub type Kernel = Then<MetropolisHastings<RandomWalk<Scale>>, Teleport<Reference, f32>>;

#[rustfmt::skip]
const COMPONENTS: [Component<Law, f32>; 4] = [
    Component::from_parts(StudentT::from_parts([-1.9898303, -0.030930877], Full::from_whitening([[2.075865, -0.0], [-0.14750879, 1.0590986]]), 12.0, -1.0500809), 0.47329292, 1.2928829),
    Component::from_parts(StudentT::from_parts([2.0261152, 0.00079765526], Full::from_whitening([[2.1065726, -0.0], [-0.0034590699, 1.0525867]]), 12.0, -1.0415641), 0.47670707, 1.2899855),
    Component::from_parts(StudentT::from_parts([0.02108928, -0.0073592104], Full::from_whitening([[0.32862347, -0.0], [-0.012907573, 0.76668245]]), 4.0, -3.2164023), 0.035, 8.931667),
    Component::from_parts(StudentT::from_parts([0.2487154, 0.7426386], Full::from_whitening([[0.324895, 0.0], [0.0, 0.31330982]]), 4.0, -4.122693), 0.015, 16.024723),
];
#[rustfmt::skip]
const WALK: Scale = Full::from_whitening([[0.9526596, -0.0], [-0.034429923, 0.48069218]]);
const LOG_C: f32 = 1.8795191;

/// The kernel, which borrows its reference from flash.
pub fn kernel() -> Result<Kernel, regenmc::Error> {
    let teleport = Teleport::new(Mixture::from_components(&COMPONENTS[..]), LOG_C)?;
    Ok(MetropolisHastings::new(RandomWalk::from_scale(WALK)).then(teleport))
}
