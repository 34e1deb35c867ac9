//! The mixture that is being fitted, and the kernel that it gives.

use alloc::vec;
use alloc::vec::Vec;

use super::mixture::SHARE;
use super::{Part, seeds, with_teleport};
use crate::ChainError;
use crate::cluster::growth::usable_dof;
use crate::cluster::{Cloud, Cluster, Fit};
use crate::density::Metric;
use crate::probe::algebra::centre_and_spread;
use crate::probe::chains::{Chains, Trial};
use crate::probe::region::Region;
use crate::probe::{Failure, Probe};
use crate::search::{Found, NEGLIGIBLE};

/// The most peaks whose bells are so bad that they get a warm-up.
const MAX_WARM_UPS: usize = 8;
/// A bell that is this many nats off at most of its own draws cannot be mended from them.
const USELESS: f64 = 100.0;
/// The most degrees of freedom once tours have been long, with one more for each coordinate.
const HEAVY_TAILS: f64 = 2.0;
/// The share of the reference that covers the whole target with heavy tails. The second covers the tails
/// of a skewed bell, which spares a dear target the trajectories.
const GUARDS: [f64; 2] = [0.035, 0.25];
/// How much wider than the target that part is.
const WIDER: f64 = 1.5;
/// The share that covers the region.
const REGION: f64 = 0.015;
/// The share of the mass that is spread evenly over the clusters, once tours are short and before.
const EVEN: [f64; 2] = [0.05, 0.2];

pub(super) fn part(cluster: &Cluster) -> Part {
    let Cluster { weight, centre, shape } = cluster.clone();
    Part { weight, centre, metric: Metric::Dense(shape) }
}

/// A warm-up takes some ten windows.
fn affords_warm_up(probe: &Probe) -> bool {
    let calls = 10 * 1000 * seeds::method(probe).thinning(probe.dimension).max(5);
    f64::from(calls) <= probe.left_of(SHARE)
}

/// The mixture so far.
pub(super) struct Sketch {
    pub(super) fit: Fit,
    /// One cluster over the target, and one over the region.
    pub(super) whole: Fit,
    region: Cluster,
    pub(super) log_c: f64,
    /// That of the target's float.
    epsilon: f64,
    /// Whether a mode among others has a bell that is of no use.
    has_hard_mode: bool,
}

impl Sketch {
    /// P₂ with this mixture, whose weights may still be `unsure`, and which may be `guarded` widely.
    pub(super) fn kernel(&self, unsure: bool, guarded: bool) -> Result<Trial, Failure> {
        let Fit { clusters, dof } = self.fit.evened(EVEN[usize::from(unsure)]);
        // Far heavier tails than the target's would only find where its code overflows.
        let wide_dof =
            if dof <= 2.0 { 1.0 } else { usable_dof(4.0, self.region.centre.len()).min(dof) };
        let wide = [
            (GUARDS[usize::from(guarded)], &self.whole.clusters[0].widened(WIDER)),
            (REGION, &self.region),
        ];
        let part = |cluster: &Cluster| part(&cluster.resolved(self.epsilon));
        let wide = wide.map(|(weight, cluster)| Part { weight, ..part(cluster) });
        let parts: Vec<_> = clusters.iter().map(part).collect();
        with_teleport((&parts, dof), (&wide, wide_dof), self.log_c)
    }

    /// Whether the budget may have left part of a mode unseen, which would give it too little weight.
    pub(super) fn neglects_a_mode(&self, probe: &Probe) -> bool {
        self.has_hard_mode && !affords_warm_up(probe)
    }

    /// The cluster in the middle of the mass by its volume, whose shape suits most of the others.
    pub(super) fn typical(&self) -> &Cluster {
        let mut sorted: Vec<_> = self.fit.clusters.iter().map(|it| (it.log_volume(), it)).collect();
        sorted.sort_by(|a, b| a.0.total_cmp(&b.0));
        let mut rest = 0.5;
        let middle = sorted.into_iter().find(|(_, cluster)| {
            rest -= cluster.weight;
            rest <= 0.0
        });
        middle.map_or(&self.fit.clusters[0], |middle| middle.1)
    }

    /// Adds clusters of their own for the places that scouts have `found`, with this `share` of the mass.
    pub(super) fn extend(&mut self, found: &Chains, share: f64, probe: &mut Probe) {
        let d = probe.dimension;
        let sample: Vec<_> = found.rows().map(|row| (row, 1.0 / found.len() as f64)).collect();
        let axis = |i: usize| {
            let (centre, spread) = centre_and_spread(found.rows().map(|row| row[i]).collect());
            (centre, spread.max(1e-12 * self.region.centre[i].abs()).max(f64::MIN_POSITIVE.sqrt()))
        };
        let (centre, spreads): (_, Vec<f64>) = (0..d).map(axis).unzip();
        let mut own = Fit {
            clusters: vec![Cluster::diagonal(centre, &spreads)],
            dof: usable_dof(HEAVY_TAILS + d as f64, d),
        };
        own.grow(&sample, &self.region, &mut probe.streams);
        self.fit
            .clusters
            .extend(own.clusters.into_iter().map(|it| Cluster { weight: share * it.weight, ..it }));
        self.fit.normalise();
    }

    /// The tails of a `rough` target are heavy in any case.
    pub(super) fn refit(&mut self, sample: &[(&[f64], f64)], rough: bool, probe: &mut Probe) {
        let d = probe.dimension;
        self.whole.improve(&Cloud::new(d, sample.iter().copied()), 2);
        if !rough || self.fit.clusters.len() < 16 {
            self.fit.choose_tails(sample);
        }
        if rough {
            self.fit.dof = self.fit.dof.min(usable_dof(HEAVY_TAILS + d as f64, d));
        }
        self.fit.grow(sample, &self.region, &mut probe.streams);
    }
}

/// The first mixture: the bells of the peaks, and clusters from chains where those are bad. It comes
/// with those chains.
pub(super) fn first(
    found: &Found,
    region: &Region,
    probe: &mut Probe,
) -> Result<(Sketch, Chains), Failure> {
    let (d, wide) = (probe.dimension, Cluster::diagonal(region.centre.clone(), &region.scales));
    let (mut fit, heavy) = (found.fit(usable_dof(f64::MAX, d)), found.heavy(NEGLIGIBLE / 2.0));
    let heavy = &heavy[..heavy.len().min(8 * MAX_WARM_UPS)];
    let bells: Vec<_> = heavy.iter().filter_map(|peak| found.atlas.bell(peak)).collect();
    let bad = |(peaks, misfit): &(&[_], f64)| {
        *misfit > 2.0 + 0.5 * d as f64 || found.atlas.ridge(&peaks[0]).is_some()
    };
    let bad = heavy.chunks(1).zip(seeds::misfits(&bells, probe)?).filter(bad);
    let groups = [(&found.singular[..], 0.0)]
        .into_iter()
        .filter(|(peaks, _)| !peaks.is_empty())
        .chain(bad.take(MAX_WARM_UPS));

    let (mut members, mut has_hard_mode) = (Chains::default(), false);
    for (peaks, misfit) in groups {
        has_hard_mode |= misfit > USELESS && misfit.is_finite() && heavy.len() > 1;
        if !fit.clusters.is_empty() && !affords_warm_up(probe) {
            continue;
        }
        let warm = seeds::warm(peaks, (found, region), probe)?;
        let sample: Vec<_> =
            warm.draws.rows().map(|row| (row, 1.0 / warm.draws.len() as f64)).collect();
        let mut own = Fit {
            clusters: vec![Cluster::diagonal(warm.shape.centre, &warm.shape.spreads)],
            dof: fit.dof,
        };
        own.improve(&Cloud::new(d, sample.iter().copied()), 4);
        fit.clusters.extend(own.clusters);
        members.append(warm.chains);
    }
    if fit.clusters.is_empty() {
        return Err(ChainError::NoScale);
    }
    fit.normalise();

    // These points have about the covariance of the mixture.
    let mut points = Vec::new();
    for (cluster, k) in
        fit.clusters.iter().flat_map(|cluster| (0..2 * d).map(move |k| (cluster, k)))
    {
        let mut point = vec![0.0; d];
        point[k / 2] = [-1.0, 1.0][k % 2] * libm::sqrt(d as f64);
        crate::density::scale::colour_around(&cluster.shape, &mut point, &cluster.centre);
        points.push((point, cluster.weight));
    }
    let heaviest = fit.clusters.iter().max_by(|a, b| a.weight.total_cmp(&b.weight));
    let mut whole = Fit { clusters: heaviest.into_iter().cloned().collect(), dof: f64::INFINITY };
    whole.improve(&Cloud::new(d, points.iter().map(|(point, weight)| (&point[..], *weight))), 2);
    whole.dof = 4.0;
    let log_c = members.values.iter().copied().fold(found.log_z(), f64::max);
    let epsilon = probe.epsilon;
    Ok((Sketch { fit, whole, region: wide, log_c, epsilon, has_hard_mode }, members))
}

#[test]
fn no_component_is_narrower_than_the_floats_at_its_centre() {
    use crate::Reference;
    use crate::probe::testing::{Target, cube, probe, squares};
    let target: Target = &|x| -squares(x);
    let (mut region, mut probe) = (cube(2, 5.0), probe(target, 2, false, 1));
    let found = crate::search::search(&mut region, &mut probe).unwrap();
    let (mut sketch, _) = first(&found, &region, &mut probe).unwrap();
    // Floats are fine at 0, and 2·10⁻¹⁶ apart at 1.
    sketch.fit.clusters = vec![Cluster::diagonal(vec![0.0, 1.0], &[1e-20; 2])];
    let teleport = sketch.kernel(false, false).unwrap().jump.unwrap().teleport;
    let (mut rng, mut x, mut near) = (probe.streams.generator(), vec![0.0; 2], Vec::new());
    for _ in 0..200 {
        teleport.reference().draw::<f64>(&mut x, &mut rng);
        near.extend((x[0].abs() < 1e-18).then_some(x[1].to_bits()));
    }
    near.sort_unstable();
    near.dedup();
    assert!(near.len() > 50, "{}", near.len());
}

#[test]
fn a_mode_whose_bell_is_useless_is_neglected_once_the_budget_is_spent() {
    use crate::probe::testing::{Target, bells, cube, probe, valley};
    let (winding, round): (Target, Target) =
        (&|x| valley(x, 12.0, 3e-4), &|x| bells(x, &[[1.0, 1.0, -3.0], [1.0, 0.5, 3.0]]));
    for (target, neglects) in [(winding, true), (round, false)] {
        let (mut region, mut probe) = (cube(2, 6.0), probe(target, 2, false, 1));
        let found = crate::search::search(&mut region, &mut probe).unwrap();
        let (sketch, _) = first(&found, &region, &mut probe).unwrap();
        assert!(!sketch.neglects_a_mode(&probe));
        probe.budget = Some(probe.calls);
        assert_eq!(sketch.neglects_a_mode(&probe), neglects);
    }
}
