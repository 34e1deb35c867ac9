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
    Component::from_parts(StudentT::from_parts([2.0046766, -0.046398498], Full::from_whitening([[2.1502624, -0.0], [0.0991333, 1.099885]]), 12.0, -0.9770816), 0.48910698, 1.2734768),
    Component::from_parts(StudentT::from_parts([-2.0206425, -0.044801135], Full::from_whitening([[2.2163124, -0.0], [0.22765489, 1.0234398]]), 12.0, -1.018863), 0.460893, 1.2920208),
    Component::from_parts(StudentT::from_parts([0.11425266, -0.042735852], Full::from_whitening([[0.32874778, -0.0], [0.0060065966, 0.7683399]]), 4.0, -3.2138646), 0.035, 8.924115),
    Component::from_parts(StudentT::from_parts([0.0, 0.0], Full::from_whitening([[0.3125, 0.0], [0.0, 0.3125]]), 4.0, -4.164179), 0.015, 16.24786),
];
#[rustfmt::skip]
const WALK: Scale = Full::from_whitening([[1.3221436, -0.0], [0.06095463, 0.6762923]]);
const LOG_C: f32 = 1.8547063;

/// The kernel, which borrows its reference from flash.
pub fn kernel() -> Result<Kernel, regenmc::Error> {
    let teleport = Teleport::new(Mixture::from_components(&COMPONENTS[..]), LOG_C)?.tuned();
    Ok(MetropolisHastings::new(RandomWalk::from_scale(WALK)).then(teleport))
}
