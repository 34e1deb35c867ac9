//! A reference in many dimensions: one component for each mode.

use alloc::vec;
use alloc::vec::Vec;

use libm::exp;

use super::warm_up::{CHAINS, Warm};
use super::{Fitted, Part, ladder, seeds, with_teleport};
use crate::cluster::growth::usable_dof;
use crate::density::scale::{log_determinant, squared_distance};
use crate::density::{Diagonal, Metric};
use crate::probe::algebra::median;
use crate::probe::chains::{Chains, Task, Trial};
use crate::probe::region::Region;
use crate::probe::{Failure, Probe};
use crate::search::peaks::Peak;
use crate::search::{Found, NEGLIGIBLE};
use crate::{ChainError, Real, Withheld};

/// The most modes that get chains of their own.
const MAX_MODES: usize = 32;
/// A bell whose log-density is typically off by less than this needs no chains.
const GOOD_BELL: f64 = 0.5;
/// Under such a bell, chains that stay attempt a teleport far more often than this.
const STAYING: f64 = 0.3;
/// The share of the reference that covers the region, and its degrees of freedom.
const WIDE: (f64, f64) = (0.02, 4.0);
/// The share of the rest that is spread evenly over the modes, in case a weight is too low.
const EVEN: f64 = 0.1;

/// The component of a mode, with chains that are typical of it.
struct Mode {
    part: Part,
    members: Chains,
    log_mass: f64,
}

/// P₂ for some `parts`, with its moves sized and no ladder.
fn kernel(
    parts: &[Part],
    log_c: f64,
    members: &mut Chains,
    region: &Region,
    probe: &mut Probe,
) -> Result<Trial, Failure> {
    let metric = Metric::Diagonal(Diagonal::new(region.scales.clone())?);
    let wide = Part { weight: WIDE.0, centre: region.centre.clone(), metric };
    let dof = usable_dof(f64::MAX, probe.dimension);
    let mut kernel = with_teleport((parts, dof), (&[wide], WIDE.1), log_c)?;

    kernel.moves = kernel.sized(super::moves::plain_gait(probe.dimension), 1.0, members, probe)?;
    Ok(kernel)
}

/// The mode that a warm-up found.
fn learnt(warm: Warm) -> Mode {
    let part = warm.normal();
    let d = part.centre.len();
    let entropy = 0.5 * d as f64 * (1.0 + libm::log(core::f64::consts::TAU))
        + log_determinant(&part.metric, d);
    Mode { part, members: warm.chains, log_mass: median(warm.draws.values) + entropy }
}

/// The mode of a peak whose bell is good.
fn trusted(
    peak: &Peak,
    (found, region): (&Found, &Region),
    probe: &mut Probe,
) -> Result<Option<Mode>, Failure> {
    let Some(bell) = found.atlas.bell(peak).filter(|_| found.atlas.ridge(peak).is_none()) else {
        return Ok(None);
    };
    if seeds::misfits(&[bell], probe)?[0] > GOOD_BELL {
        return Ok(None);
    }
    let part = Part { weight: 1.0, centre: bell.centre.clone(), metric: bell.metric.clone() };
    let top = &found.atlas.landmarks[peak.top].end;
    let (mut members, dof) =
        (Chains::of([top]).resized(CHAINS), usable_dof(f64::MAX, probe.dimension));
    let plain = with_teleport((core::slice::from_ref(&part), dof), (&[], dof), bell.log_mass)?;
    members.advance(&plain, Task::Steps(8), probe)?;
    if found.peaks.len() > 1 {
        // A light peak may sit on the flank of a heavy one. Its chains then leave, and land no more.
        let own = kernel(core::slice::from_ref(&part), bell.log_mass, &mut members, region, probe)?;
        members.advance(&own, Task::Steps(16), probe)?;
        members.advance(&own, Task::Steps(4), probe)?;
        if members.marks.iter().sum::<f64>() < STAYING * CHAINS as f64 {
            return Ok(None);
        }
    }
    Ok(Some(Mode { part, members, log_mass: bell.log_mass }))
}

pub(crate) fn fit(found: &Found, region: &Region, probe: &mut Probe) -> Result<Fitted, Failure> {
    // A bell's mass is less sure in many dimensions.
    let heavy = found.heavy(NEGLIGIBLE + probe.dimension as f64 / 4.0);
    let mut doubt = (heavy.len() > MAX_MODES).then_some(Withheld::UnfinishedSearch);
    let groups = heavy.chunks(1).take(MAX_MODES).chain([&found.singular[..]]);
    let mut modes: Vec<Mode> = Vec::new();
    for peaks in groups.filter(|peaks| !peaks.is_empty()) {
        // Chains from two peaks may come to the same mass. Each centre is then near the other.
        let near = |a: &Part, b: &Part| {
            squared_distance(&a.metric, &b.centre, &a.centre) < 1.0 + 0.05 * a.centre.len() as f64
        };
        let is_new = |part: &Part| {
            !modes.iter().any(|known| near(&known.part, part) && near(part, &known.part))
        };
        let mode = match trusted(&peaks[0], (found, region), probe)? {
            Some(mode) => mode,
            None => {
                let mut warm = seeds::warm(peaks, (found, region), probe)?;
                // Chains from several starts may stand in several modes, which only longer windows show.
                if peaks.len() == 1 && !is_new(&warm.normal()) {
                    continue;
                }
                warm.finish(probe)?;
                if warm.apart || is_new(&warm.normal()) {
                    warm.sharpen(probe)?;
                }
                doubt = doubt.or(warm.apart.then_some(Withheld::Unsettled));
                learnt(warm)
            }
        };
        if is_new(&mode.part) {
            modes.push(mode);
        }
    }

    if modes.len() > 1 {
        for Mode { part, members, log_mass } in &mut modes {
            let mut own = kernel(core::slice::from_ref(part), *log_mass, members, region, probe)?;
            *log_mass = ladder::anneal(&mut own, members, probe)?.log_z;
        }
    }
    let log_z = modes.iter().map(|mode| mode.log_mass).fold(f64::NEG_INFINITY, Real::log_add_exp);
    modes.retain(|mode| mode.log_mass > log_z - NEGLIGIBLE);
    let (mut parts, mut evened, mut all, mut weights) =
        (Vec::new(), Vec::new(), Chains::default(), Vec::new());
    let each = EVEN / modes.len() as f64;
    for Mode { part, members, log_mass } in modes {
        let weight = exp(log_mass - log_z);
        weights.extend(vec![weight / members.len() as f64; members.len()]);
        all.append(members);
        evened.push(Part { weight: (1.0 - EVEN) * weight + each, ..part.clone() });
        parts.push(Part { weight, ..part });
    }
    if parts.is_empty() {
        return Err(ChainError::NoScale);
    }
    let mut members = all.resampled(&weights, CHAINS, &mut probe.streams.generator());
    let kernel = kernel(&evened, log_z, &mut members, region, probe)?;
    Ok(Fitted {
        kernel,
        members,
        parts,
        mean_tour: f64::INFINITY,
        kurtosis: 0.0,
        refits: 0,
        covered: false,
        thin: 1.0,
        front: None,
        doubt,
    })
}

#[test]
fn modes_that_are_no_bells_get_their_weights() {
    use crate::probe::testing::{Target, cube, probe};
    let skewed =
        |x: &[f64], at: f64| x.iter().map(|x| 4.0 * ((x - at) - (x - at).exp())).sum::<f64>();
    let target: Target = &|x| skewed(x, -3.0).log_add_exp(skewed(x, 3.0) + libm::log(3.0));
    let (mut region, mut probe) = (cube(33, 4.0), probe(target, 33, true, 1));
    let found = crate::search::search(&mut region, &mut probe).unwrap();
    let weights: Vec<_> =
        fit(&found, &region, &mut probe).unwrap().parts.iter().map(|part| part.weight).collect();
    assert!(weights.len() == 2 && (weights[0] - 0.75).abs() < 0.08, "{weights:?}");
}
