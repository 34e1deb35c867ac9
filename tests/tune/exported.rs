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
    Component::from_parts(StudentT::from_parts([-2.0309672, -0.003952322], Full::from_whitening([[2.1147377, -0.0], [-0.10039467, 1.1031815]]), 12.0, -0.9907479), 0.49829844, 1.2725763),
    Component::from_parts(StudentT::from_parts([1.9938458, 0.021935344], Full::from_whitening([[2.2049239, -0.0], [-0.06125668, 1.081186]]), 12.0, -0.9691254), 0.45170155, 1.2865701),
    Component::from_parts(StudentT::from_parts([-0.15565385, 0.013585388], Full::from_whitening([[0.32921883, -0.0], [-0.008839977, 0.7872266]]), 4.0, -3.1881487), 0.035, 8.847946),
    Component::from_parts(StudentT::from_parts([0.2487154, 0.7426386], Full::from_whitening([[0.324895, 0.0], [0.0, 0.31330982]]), 4.0, -4.122693), 0.015, 16.024723),
];
#[rustfmt::skip]
const WALK: Scale = Full::from_whitening([[1.1388277, -0.0], [-0.043425467, 0.5769058]]);
const LOG_C: f32 = 1.8749125;

/// The kernel, which borrows its reference from flash.
pub fn kernel() -> Result<Kernel, regenmc::Error> {
    let teleport = Teleport::new(Mixture::from_components(&COMPONENTS[..]), LOG_C)?.tuned();
    Ok(MetropolisHastings::new(RandomWalk::from_scale(WALK)).then(teleport))
}
