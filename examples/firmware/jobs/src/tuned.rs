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
    Component::from_parts(StudentT::from_parts([1.4852799, 4.1177645], Full::from_whitening([[3.4031324, -0.0], [0.6277288, 4.95919]]), 12.0, 0.98806167), 0.6441227, 0.92467433),
    Component::from_parts(StudentT::from_parts([1.4824424, -4.106928], Full::from_whitening([[3.4820802, -0.0], [-0.6902996, 5.076319]]), 12.0, 1.0343392), 0.3058772, 1.0216937),
    Component::from_parts(StudentT::from_parts([1.4847031, 2.3127384], Full::from_whitening([[2.504875, -0.0], [0.01863808, 0.19568536]]), 4.0, -2.5508854), 0.034999996, 7.1546626),
    Component::from_parts(StudentT::from_parts([0.32105827, 0.02751255], Full::from_whitening([[0.15834488, 0.0], [0.0, 0.15173009]]), 4.0, -5.5665092), 0.014999998, 25.930107),
];
#[rustfmt::skip]
const WALK: Scale = Full::from_whitening([[2.229684, -0.0], [0.14295878, 3.1997142]]);
const LOG_C: f32 = -0.69998074;

/// The kernel, which borrows its reference from flash.
pub fn kernel() -> Result<Kernel, regenmc::Error> {
    let teleport = Teleport::new(Mixture::from_components(&COMPONENTS[..]), LOG_C)?;
    Ok(MetropolisHastings::new(RandomWalk::from_scale(WALK)).then(teleport))
}
