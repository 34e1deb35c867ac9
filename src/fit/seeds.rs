//! Where chains begin for a peak, and whether its bell will do without them.

use alloc::vec::Vec;

use super::metric::Shape;
use super::warm_up::{Form, Method, Recipe, Warm, warm_up};
use crate::Noise;
use crate::cluster::Cluster;
use crate::density::Metric;
use crate::density::scale::colour_around;
use crate::probe::algebra::dot;
use crate::probe::chains::Chains;
use crate::probe::region::Region;
use crate::probe::{Failure, Probe};
use crate::search::bell::Bell;
use crate::search::peaks::Peak;
use crate::search::{Found, NARROW};

/// The draws by which a bell is judged.
const TRIAL_DRAWS: usize = 12;
/// Draws alone can learn correlations in up to this many dimensions.
pub(crate) const MAX_LEARNT: usize = 256;

/// For each of the `bells`, the median error of its log-density at its own draws inside the support.
pub(super) fn misfits(bells: &[&Bell], probe: &mut Probe) -> Result<Vec<f64>, Failure> {
    let (d, mut rng) = (probe.dimension, probe.streams.generator());
    let (mut points, mut expected) = (Vec::new(), Vec::new());
    for bell in bells.iter().flat_map(|bell| [bell; TRIAL_DRAWS]) {
        let mut z: Vec<f64> = (0..d).map(|_| rng.normal()).collect();
        expected.push(bell.top - 0.5 * dot(&z, &z));
        colour_around(&bell.metric, &mut z, &bell.centre);
        points.extend(z);
    }
    let errors: Vec<f64> =
        probe.values(&points)?.iter().zip(expected).map(|(a, b)| (*a - b).abs()).collect();
    // Beside an edge some draws fall outside the support by chance, so two inside will do.
    let misfit = |own: &[f64]| {
        let mut own = own.to_vec();
        own.sort_by(f64::total_cmp);
        own[own.partition_point(|error| error.is_finite()).max(2) / 2]
    };
    Ok(errors.chunks(TRIAL_DRAWS).map(misfit).collect())
}

/// The method of a warm-up.
pub(super) fn method(probe: &Probe) -> Method {
    if probe.has_gradient { Method::Hmc } else { Method::Walk }
}

/// Warms up chains for some `peaks`: one that has a bell, or all that have none.
pub(super) fn warm(
    peaks: &[Peak],
    (found, region): (&Found, &Region),
    probe: &mut Probe,
) -> Result<Warm, Failure> {
    let (atlas, d) = (&found.atlas, probe.dimension);
    let top = &atlas.landmarks[peaks[0].top].end;
    // Chains would take long to leave the end of a funnel.
    let wide = |bell: &&Bell| !bell.is_narrower(NARROW, region);
    let sound = atlas
        .bell(&peaks[0])
        .filter(|bell| !atlas.is_singular(&peaks[0], region) && (wide(bell) || top.is_stalled()));
    let (starts, scales) = match sound {
        Some(bell) => {
            (atlas.ridge(&peaks[0]).unwrap_or_else(|| Chains::of([top])), bell.widths.clone())
        }
        None => (atlas.starts(peaks), region.scales.iter().map(|scale| 0.1 * scale).collect()),
    };
    let method = method(probe);
    let whitening = match sound.map(|bell| &bell.metric) {
        _ if method != Method::Walk || d > MAX_LEARNT => None,
        Some(Metric::Dense(full)) => Some(full.whitening().clone()),
        _ => Some(Cluster::diagonal(Vec::new(), &scales).shape.whitening().clone()),
    };
    let recipe = Recipe {
        method,
        acceptance: method.acceptance(),
        form: Form::Exact,
        rescues: method == Method::Hmc,
    };
    warm_up(&starts, Shape::new(scales, whitening), (recipe, &region.scales), probe)
}
