//! P₂ for the beacons: a Student t law at each mode, and a wide one over both.

use regenmc::density::{Component, Full};
use regenmc::kernel::Then;
use regenmc::{Compose, MetropolisHastings, Mixture, RandomWalk, StudentT, Teleport};

type Scale = Full<[[f32; 2]; 2], [f32; 2]>;
type Law = StudentT<[f32; 2], Scale, f32>;
type Reference = Mixture<&'static [Component<Law, f32>], Law, f32>;

/// A random walk, and then a teleport.
pub type Kernel = Then<MetropolisHastings<RandomWalk<Scale>>, Teleport<Reference, f32>>;

const COMPONENTS: [Component<Law, f32>; 3] = [
    Component::from_parts(StudentT::from_parts([1.4836352, 4.11834], Full::from_whitening([[3.5696857, 0.0], [0.681722, 5.1730413]]), 4.0, 1.0780612), 0.6496197, 0.8060864),
    Component::from_parts(StudentT::from_parts([1.486057, -4.1092596], Full::from_whitening([[3.5679336, 0.0], [-0.68003577, 5.1688566]]), 4.0, 1.076761), 0.30038032, 1.0428753),
    Component::from_parts(StudentT::from_parts([1.5, 0.0], Full::from_whitening([[0.5, 0.0], [0.0, 0.2]]), 4.0, -4.140462), 0.05, 10.791205),
];
const LOG_C: f32 = -0.7620682;
const WALK: RandomWalk<Scale> = RandomWalk::from_scale(Full::from_whitening([[2.0609589, 0.0], [0.0, 2.9336386]]));

/// The kernel, which borrows its reference from flash.
pub fn kernel() -> Result<Kernel, regenmc::Error> {
    let teleport = Teleport::new(Mixture::from_components(&COMPONENTS[..]), LOG_C)?;
    Ok(MetropolisHastings::new(WALK).then(teleport))
}
