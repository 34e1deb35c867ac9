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
    Component::from_parts(StudentT::from_parts([1.4902021, -4.1039667], Full::from_whitening([[3.4773295, -0.0], [-0.635332, 4.9740033]]), 12.0, 1.0126126), 0.31402874, 1.0210264),
    Component::from_parts(StudentT::from_parts([1.4911942, 4.113742], Full::from_whitening([[3.4475064, -0.0], [0.6691125, 4.980812]]), 12.0, 1.005367), 0.63597125, 0.92407095),
    Component::from_parts(StudentT::from_parts([1.4910148, 2.250745], Full::from_whitening([[2.5274878, -0.0], [0.01218692, 0.1936775]]), 4.0, -2.5522122), 0.035, 7.157827),
    Component::from_parts(StudentT::from_parts([0.32105827, 0.02751255], Full::from_whitening([[0.15834488, 0.0], [0.0, 0.15173009]]), 4.0, -5.5665092), 0.015, 25.930107),
];
#[rustfmt::skip]
const WALK: Scale = Full::from_whitening([[2.2039618, -0.0], [0.15884352, 3.1260343]]);
const LOG_C: f32 = -0.7094264;

/// The kernel, which borrows its reference from flash.
pub fn kernel() -> Result<Kernel, regenmc::Error> {
    let teleport = Teleport::new(Mixture::from_components(&COMPONENTS[..]), LOG_C)?.tuned();
    Ok(MetropolisHastings::new(RandomWalk::from_scale(WALK)).then(teleport))
}
