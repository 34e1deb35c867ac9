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
    Component::from_parts(StudentT::from_parts([1.4805012, 4.1251326], Full::from_whitening([[3.2009563, 0.0], [0.6024894, 4.6341467]]), 12.0, 0.85902476), 0.6408926, 0.9425544),
    Component::from_parts(StudentT::from_parts([1.4829313, -4.1159825], Full::from_whitening([[3.19954, 0.0], [-0.60073036, 4.6303806]]), 12.0, 0.857769), 0.3091074, 1.0462217),
    Component::from_parts(StudentT::from_parts([1.4812695, 1.5194116], Full::from_whitening([[2.1336734, -0.0], [0.01674574, 0.1780846]]), 4.0, -2.8055284), 0.035, 7.788476),
    Component::from_parts(StudentT::from_parts([0.0, 0.0], Full::from_whitening([[0.15625, 0.0], [0.0, 0.15625]]), 4.0, -5.550473), 0.015, 25.79187),
];
#[rustfmt::skip]
const WALK: Scale = Full::from_whitening([[1.9681895, 0.0], [0.37045595, 2.8494232]]);
const LOG_C: f32 = -0.6708575;

/// The kernel, which borrows its reference from flash.
pub fn kernel() -> Result<Kernel, regenmc::Error> {
    let teleport = Teleport::new(Mixture::from_components(&COMPONENTS[..]), LOG_C)?.tuned();
    Ok(MetropolisHastings::new(RandomWalk::from_scale(WALK)).then(teleport))
}
