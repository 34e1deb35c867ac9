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
    Component::from_parts(StudentT::from_parts([1.4898485, 4.117556], Full::from_whitening([[3.399653, -0.0], [0.6091143, 4.9229145]]), 12.0, 0.979697), 0.64300966, 0.9260087),
    Component::from_parts(StudentT::from_parts([1.4894246, -4.1182046], Full::from_whitening([[3.3896039, -0.0], [-0.7267927, 5.0064898]]), 12.0, 0.99357104), 0.30699027, 1.0271283),
    Component::from_parts(StudentT::from_parts([1.4897037, 2.3393695], Full::from_whitening([[2.4776626, -0.0], [0.015457825, 0.19658883]]), 4.0, -2.5572023), 0.034999996, 7.169744),
    Component::from_parts(StudentT::from_parts([0.37582493, -0.004590988], Full::from_whitening([[0.15623981, 0.0], [0.0, 0.15168397]]), 4.0, -5.5801964), 0.014999998, 26.04868),
];
#[rustfmt::skip]
const WALK: Scale = Full::from_whitening([[2.0322793, -0.0], [0.11184681, 2.9131207]]);
const LOG_C: f32 = -0.697032;

/// The kernel, which borrows its reference from flash.
pub fn kernel() -> Result<Kernel, regenmc::Error> {
    let teleport = Teleport::new(Mixture::from_components(&COMPONENTS[..]), LOG_C)?;
    Ok(MetropolisHastings::new(RandomWalk::from_scale(WALK)).then(teleport))
}
