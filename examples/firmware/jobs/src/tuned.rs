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
    ([1.4805105, 4.125124], -0.28472707),
    ([1.482874, -4.116088], -1.0573403),
    ([1.4812578, 1.5193571], -55.60656),
    ([0.0, 0.0], -92.63031),
    ([1.3502518, 4.144968], -0.37213877),
    ([0.91015655, -4.0591865], -2.932131),
    ([1.8128667, 1.0452125], -74.69597),
    ([-0.79091096, -0.63765293], -118.19791),
    ([-2.8079307, -0.94131434], -229.3424),
    ([-1.5436052, 2.0937932], -103.784256),
    ([11.006309, -6.788845], -1020.00085),
    ([3.3420575, 5.613136], -57.76282),
    ([-6.139383, 5.011993], -292.096),
    ([1.2179916, -4.669838], -4.396848),
    ([-0.39977384, 0.1423423], -105.78807),
    ([1.5918783, 0.55501646], -84.15753),
    ([9.567023, -6.1288753], -669.6814),
    ([-5.4660563, -10.419238], -826.8029),
    ([-6.752872, 10.480117], -993.1328),
    ([1.6143783, 11.986489], -837.5492),
];
#[rustfmt::skip]
const COMPONENTS: [Component<Law, f32>; 4] = [
    Component::from_parts(StudentT::from_parts([1.4805105, 4.125124], Full::from_whitening([[3.201012, 0.0], [0.6024769, 4.634106]]), 12.0, 0.85903335), 0.64089096, 0.9425536),
    Component::from_parts(StudentT::from_parts([1.482874, -4.116088], Full::from_whitening([[3.199486, 0.0], [-0.6007268, 4.6304593]]), 12.0, 0.85776925), 0.30910906, 1.0462209),
    Component::from_parts(StudentT::from_parts([1.4812578, 1.5193571], Full::from_whitening([[2.1336894, -0.0], [0.016539112, 0.1780821]]), 4.0, -2.805535), 0.035, 7.7884927),
    Component::from_parts(StudentT::from_parts([0.0, 0.0], Full::from_whitening([[0.15625, 0.0], [0.0, 0.15625]]), 4.0, -5.550473), 0.015, 25.79187),
];
#[rustfmt::skip]
const WALK: Scale = Full::from_whitening([[1.2102125, 0.0], [0.22777954, 1.752025]]);
const LOG_C: f32 = -0.66961765;

/// The kernel, which borrows its reference from flash.
pub fn kernel() -> Result<Kernel, regenmc::Error> {
    let teleport = Teleport::new(Mixture::from_components(&COMPONENTS[..]), LOG_C)?.tuned();
    let walk = MetropolisHastings::new(RandomWalk::from_scale(WALK));
    Ok(Fingerprint::new(&MARKS).then(walk).then(teleport))
}
