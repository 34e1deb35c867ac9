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
    ([-1.9708595, 0.08766], -0.005540472),
    ([2.0118854, 0.11230477], -0.0065887063),
    ([-0.08007496, 0.10034398], -7.1321945),
    ([0.0, 0.0], -7.306853),
    ([-2.172764, 0.078309126], -0.062761),
    ([1.1343043, 0.7387563], -1.7717385),
    ([2.059586, 0.0151207745], -0.007215313),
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
    Component::from_parts(StudentT::from_parts([-1.9708595, 0.08766], Full::from_whitening([[2.0651329, -0.0], [-0.11624319, 1.0681688]]), 12.0, -1.0467367), 0.48461947, 1.2879069),
    Component::from_parts(StudentT::from_parts([2.0118854, 0.11230477], Full::from_whitening([[2.088014, -0.0], [0.07827743, 1.0794482]]), 12.0, -1.0252137), 0.46538055, 1.2914047),
    Component::from_parts(StudentT::from_parts([-0.08007496, 0.10034398], Full::from_whitening([[0.33068344, -0.0], [-0.0060295095, 0.77503574]]), 4.0, -3.199317), 0.035, 8.880947),
    Component::from_parts(StudentT::from_parts([0.0, 0.0], Full::from_whitening([[0.3125, 0.0], [0.0, 0.3125]]), 4.0, -4.164179), 0.015, 16.24786),
];
#[rustfmt::skip]
const WALK: Scale = Full::from_whitening([[1.2697995, -0.0], [-0.07147508, 0.65679073]]);
const LOG_C: f32 = 1.8675693;

/// The kernel, which borrows its reference from flash.
pub fn kernel() -> Result<Kernel, regenmc::Error> {
    let teleport = Teleport::new(Mixture::from_components(&COMPONENTS[..]), LOG_C)?.tuned();
    let walk = MetropolisHastings::new(RandomWalk::from_scale(WALK));
    Ok(Fingerprint::new(&MARKS).then(walk).then(teleport))
}
