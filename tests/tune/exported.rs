// Written by regenmc's tuner. Tune again after any change to the target.

use regenmc::density::{Component, Full};
use regenmc::kernel::{Fingerprint, Then};
use regenmc::{Compose, MetropolisHastings, Mixture, RandomWalk, StudentT, Teleport};

type Scale = Full<[[f32; 2]; 2], [f32; 2]>;
type Law = StudentT<[f32; 2], Scale, f32>;
type Reference = Mixture<&'static [Component<Law, f32>], Law, f32>;
type Walk = Then<Fingerprint<'static, [f32; 2], f32>, MetropolisHastings<RandomWalk<Scale>>>;

/// A check of the target, a random walk, and then a teleport.
pub type Kernel = Then<Walk, Teleport<Reference, f32>>;

#[rustfmt::skip]
const MARKS: [([f32; 2], f32); 20] = [
    ([2.0046766, -0.046398498], -0.0011201511),
    ([-2.0206425, -0.044801135], -0.0018557981),
    ([0.11425266, -0.042735852], -6.9639516),
    ([0.0, 0.0], -7.306853),
    ([1.8107656, -0.016663805], -0.071758136),
    ([-2.8474221, 0.73272157], -1.704689),
    ([2.266512, -0.1623182], -0.1552308),
    ([-0.39545548, -0.31882647], -5.198166),
    ([-1.4039654, -0.47065717], -0.8212737),
    ([-0.7718026, 1.0468966], -3.5649295),
    ([5.5031543, -3.3944225], -30.305233),
    ([1.6710287, 2.806568], -4.1548557),
    ([-3.0696914, 2.5059965], -5.4284887),
    ([0.6089958, -2.334919], -6.5956497),
    ([-0.19988692, 0.07117115], -6.443322),
    ([0.79593915, 0.27750823], -2.9380271),
    ([4.7835116, -3.0644376], -20.191263),
    ([-2.7330282, -5.209619], -14.644726),
    ([-3.376436, 5.2400584], -17.518257),
    ([0.80718917, 5.9932446], -20.805082),
];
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
    let walk = MetropolisHastings::new(RandomWalk::from_scale(WALK));
    Ok(Fingerprint::new(&MARKS).then(walk).then(teleport))
}
