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
    ([1.4805012, 4.1251326], -0.2847272),
    ([1.4829313, -4.1159825], -1.0573404),
    ([1.4812695, 1.5194116], -55.604843),
    ([0.0, 0.0], -92.63031),
    ([1.3502402, 4.144977], -0.37215468),
    ([0.91022336, -4.059079], -2.9319944),
    ([1.8128809, 1.0448887], -74.70712),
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
    let walk = MetropolisHastings::new(RandomWalk::from_scale(WALK));
    Ok(Fingerprint::new(&MARKS).then(walk).then(teleport))
}
