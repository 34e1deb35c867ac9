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
    ([-1.961686, -0.004375293], -0.0029454946),
    ([2.0382032, -0.016303584], -0.0030518784),
    ([0.042190153, -0.015334205], -7.2546196),
    ([0.0, 0.0], -7.306853),
    ([-2.1548488, 0.0037406385], -0.047963306),
    ([1.1762784, 0.65242165], -1.5698617),
    ([2.1866436, -0.1279331], -0.07785511),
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
    Component::from_parts(StudentT::from_parts([-1.961686, -0.004375293], Full::from_whitening([[2.158591, -0.0], [-0.023293437, 1.1067468]]), 12.0, -0.96699643), 0.46716595, 1.2800086),
    Component::from_parts(StudentT::from_parts([2.0382032, -0.016303584], Full::from_whitening([[2.125941, -0.0], [0.16349664, 1.1192176]]), 12.0, -0.9710326), 0.48283407, 1.2747253),
    Component::from_parts(StudentT::from_parts([0.042190153, -0.015334205], Full::from_whitening([[0.32994443, -0.0], [0.00539634, 0.803954]]), 4.0, -3.1649213), 0.035, 8.779704),
    Component::from_parts(StudentT::from_parts([0.0, 0.0], Full::from_whitening([[0.3125, 0.0], [0.0, 0.3125]]), 4.0, -4.164179), 0.015, 16.24786),
];
#[rustfmt::skip]
const WALK: Scale = Full::from_whitening([[1.307189, -0.0], [0.10053007, 0.68817943]]);
const LOG_C: f32 = 1.8551872;

/// The kernel, which borrows its reference from flash.
pub fn kernel() -> Result<Kernel, regenmc::Error> {
    let teleport = Teleport::new(Mixture::from_components(&COMPONENTS[..]), LOG_C)?.tuned();
    let walk = MetropolisHastings::new(RandomWalk::from_scale(WALK));
    Ok(Fingerprint::new(&MARKS).then(walk).then(teleport))
}
