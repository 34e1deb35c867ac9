//! Mixtures of Student t laws, fitted to weighted points by expectation–maximisation.

pub(crate) mod growth;

use alloc::vec;
use alloc::vec::Vec;

use libm::log;

use crate::density::Full;
use crate::density::elliptical::student_log_peak;
use crate::density::scale::{Triangle, colour, log_determinant, squared_distance, whitened};
use crate::probe::algebra::{add_multiple, identity};
use crate::probe::{Streams, in_shares};
use crate::real::{InstructionSet, LANES, Mask, vectorized};
use crate::run::parallel::{Job, in_lanes};
use crate::{Noise, Real};

/// The rows of lanes that a thread takes at a time.
const SHARE: usize = 64;
/// The floats that the width of a cluster must span.
const FEWEST_FLOATS: f64 = 32.0;

pub(crate) type Shape = Full<Vec<Vec<f64>>, Vec<f64>>;

/// One component of a mixture.
#[derive(Clone, Debug)]
pub(crate) struct Cluster {
    pub(crate) weight: f64,
    pub(crate) centre: Vec<f64>,
    pub(crate) shape: Shape,
}

impl Cluster {
    pub(crate) fn diagonal(centre: Vec<f64>, scales: &[f64]) -> Self {
        let row =
            |i| (0..scales.len()).map(|j| if i == j { 1.0 / scales[i] } else { 0.0 }).collect();
        Self {
            weight: 1.0,
            centre,
            shape: Full::from_whitening((0..scales.len()).map(row).collect()),
        }
    }

    /// The same cluster, `factor` times as wide.
    pub(crate) fn widened(&self, factor: f64) -> Self {
        let rows =
            self.shape.whitening().iter().map(|row| row.iter().map(|w| w / factor).collect());
        Self { shape: Full::from_whitening(rows.collect()), ..self.clone() }
    }

    /// The same cluster, stretched along any axis in which floats of this `epsilon` cannot resolve it.
    /// Its rounded draws would not follow its density.
    pub(crate) fn resolved(&self, epsilon: f64) -> Self {
        let mut rows = self.shape.whitening().clone();
        for (i, centre) in self.centre.iter().enumerate() {
            let precision = rows.iter().map(|row| row[i].abs()).fold(0.0, f64::max);
            let stretch = (precision * FEWEST_FLOATS * epsilon * centre.abs()).max(1.0);
            rows.iter_mut().for_each(|row| row[i] /= stretch);
        }
        Self { shape: Full::from_whitening(rows), ..self.clone() }
    }

    pub(crate) fn squared_distance(&self, x: &[f64]) -> f64 {
        squared_distance(&self.shape, x, &self.centre)
    }

    pub(crate) fn log_volume(&self) -> f64 {
        log_determinant(&self.shape, self.centre.len())
    }

    /// The cluster with the moments of `sums`, taken in this one's whitened coordinates so that no
    /// ill-conditioned matrix is formed. Few points move the shape little, or not at all.
    fn updated(&self, sums: &[f64]) -> Option<Self> {
        let d = self.centre.len();
        let (&[mass, squares, pull], moments) = sums.split_first_chunk()?;
        let (count, prior) = (mass * mass / squares, 1.0 + d as f64 / 2.0);
        let mut mean: Vec<f64> = moments[..d].iter().map(|sum| sum / pull).collect();
        let entry = |i: usize, j: usize| {
            let covariance = moments[d + i * (i + 1) / 2 + j] / pull - mean[i] * mean[j];
            (count * covariance + if i == j { prior } else { 0.0 }) / (count + prior)
        };
        let matrix = (0..d).map(|i| (0..d).map(|j| entry(i.max(j), i.min(j))).collect()).collect();
        let change: Shape = (count >= (d + 2) as f64).then(|| Full::new(matrix).ok())??;
        let (left, right) = (change.whitening(), self.shape.whitening());
        let product = |i: usize, j: usize| (j..=i).map(|k| left[i][k] * right[k][j]).sum();
        let shape =
            Full::from_whitening((0..d).map(|i| (0..d).map(|j| product(i, j)).collect()).collect());
        Triangle::<f64>::validate(&shape, d).ok()?;
        colour(&self.shape, &mut mean);
        let centre = mean.iter().zip(&self.centre).map(|(step, centre)| centre + step).collect();
        Some(Self { weight: mass, centre, shape })
    }
}

/// Weighted points, stored for lanes: each row of lanes holds the coordinates and then the weight.
pub(crate) struct Cloud {
    dimension: usize,
    count: usize,
    values: Vec<[f64; LANES]>,
}

impl Cloud {
    pub(crate) fn new<'a>(
        dimension: usize,
        points: impl IntoIterator<Item = (&'a [f64], f64)>,
    ) -> Self {
        let (mut values, mut count) = (Vec::new(), 0);
        for (point, weight) in points {
            if count % LANES == 0 {
                // Spare lanes repeat a point, with no weight.
                values.extend(point.iter().chain(&[0.0]).map(|&x| [x; LANES]));
            }
            let row = &mut values[count / LANES * (dimension + 1)..];
            for (lanes, &x) in row.iter_mut().zip(point.iter().chain(&[weight])) {
                lanes[count % LANES] = x;
            }
            count += 1;
        }
        Self { dimension, count, values }
    }

    fn in_shares<T: Send>(&self, work: impl Fn(usize, &[[f64; LANES]]) -> T + Sync) -> Vec<T> {
        let size = SHARE * (self.dimension + 1);
        in_shares(self.values.len(), size, &|range| work(range.start / size, &self.values[range]))
    }
}

/// A mixture whose components share their degrees of freedom, which may be infinite.
#[derive(Clone, Debug)]
pub(crate) struct Fit {
    pub(crate) clusters: Vec<Cluster>,
    pub(crate) dof: f64,
}

impl Fit {
    /// Takes `steps` steps of EM, and returns the log-likelihood before the last.
    pub(crate) fn improve(&mut self, cloud: &Cloud, steps: usize) -> f64 {
        let mut log_likelihood = f64::NEG_INFINITY;
        for _ in 0..steps {
            let pass = Pass::new(self);
            let parts = cloud.in_shares(|_, rows| {
                let (set, unused) = (InstructionSet::detect(), crate::noise::stream(0, 0));
                in_lanes::<f64, f64, _>(set, unused, Moments(&pass, rows))
            });
            let add = |a: Vec<f64>, b: Vec<f64>| a.iter().zip(b).map(|(a, b)| a + b).collect();
            let Some(sums) = parts.into_iter().reduce(add) else { break };
            log_likelihood = sums[0];
            let sums = sums[1..].chunks((sums.len() - 1) / self.clusters.len());
            for (cluster, sums) in self.clusters.iter_mut().zip(sums) {
                cluster.weight = sums[0];
                if let Some(updated) = cluster.updated(sums) {
                    *cluster = updated;
                }
            }
            self.normalise();
        }
        log_likelihood
    }

    pub(crate) fn normalise(&mut self) {
        let total: f64 = self.clusters.iter().map(|cluster| cluster.weight).sum();
        for cluster in &mut self.clusters {
            cluster.weight = (cluster.weight / total).max(f64::MIN_POSITIVE);
        }
    }

    /// This fit with a share of its mass spread evenly over the clusters.
    pub(crate) fn evened(&self, share: f64) -> Self {
        let (mut fit, each) = (self.clone(), share / self.clusters.len() as f64);
        fit.clusters
            .iter_mut()
            .for_each(|cluster| cluster.weight = (1.0 - share) * cluster.weight + each);
        fit
    }

    /// For each point a cluster, drawn by its responsibility, and the mixture's log-density.
    pub(crate) fn assign(&self, cloud: &Cloud, streams: &mut Streams) -> Vec<(usize, f64)> {
        let (pass, generators) = (Pass::new(self), streams.split(cloud.count));
        let share = |index, rows: &[_]| {
            in_lanes::<f64, f64, _>(
                InstructionSet::detect(),
                generators(index),
                Labels(&pass, rows),
            )
        };
        let mut labels = cloud.in_shares(share).concat();
        labels.truncate(cloud.count);
        labels
    }
}

/// A fit with the logarithm of each cluster's weighted peak.
struct Pass<'a> {
    fit: &'a Fit,
    dimension: usize,
    log_peaks: Vec<f64>,
}

impl<'a> Pass<'a> {
    fn new(fit: &'a Fit) -> Self {
        let dimension = fit.clusters[0].centre.len();
        let standard = student_log_peak(0.5 * dimension as f64, fit.dof.min(1e6));
        let log_peak = |cluster: &Cluster| log(cluster.weight) + standard - cluster.log_volume();
        Self { fit, dimension, log_peaks: fit.clusters.iter().map(log_peak).collect() }
    }

    /// Loads a row of the cloud to `x`, writes each cluster's responsibility, and returns the
    /// mixture's log-density.
    #[inline(always)]
    fn responsibilities<R: Real<Scalar = f64>>(
        &self,
        row: &[[f64; LANES]],
        x: &mut [R],
        shares: &mut [R],
    ) -> R {
        for (x, lanes) in x.iter_mut().zip(row) {
            *x = R::from_fn(|lane| lanes[lane]);
        }
        let Fit { clusters, dof } = self.fit;
        let mut highest = R::lit(f64::MIN);
        for ((share, cluster), &log_peak) in shares.iter_mut().zip(clusters).zip(&self.log_peaks) {
            let distance = squared_distance(&cluster.shape, x, &cluster.centre).min(R::lit(1e300));
            *share = match dof.is_finite() {
                true => {
                    (distance * dof.recip() + 1.0).ln() * (-0.5 * (dof + self.dimension as f64))
                }
                false => distance * -0.5,
            } + log_peak;
            highest = highest.max(*share);
        }
        let mut total = R::lit(0.0);
        for share in shares.iter_mut() {
            *share = (*share - highest).exp();
            total += *share;
        }
        let scale = total.recip();
        for share in shares {
            *share *= scale;
        }
        highest + total.ln()
    }
}

/// The log-likelihood, and for each cluster Σr, Σr², Σru, Σruz and the lower triangle of Σruzzᵀ.
/// Here r is a point's weighted responsibility, z its whitened position and u its pull, which falls
/// in the tails.
struct Moments<'a>(&'a Pass<'a>, &'a [[f64; LANES]]);

impl Job<f64> for Moments<'_> {
    type Output = Vec<f64>;

    fn run<R: Real<Scalar = f64>>(self, _: impl Noise<R>) -> Vec<f64> {
        let Self(pass @ &Pass { fit, dimension: d, .. }, rows) = self;
        let zeros = |count| vec![R::lit(0.0); count];
        let (mut x, mut z, mut shares) = (zeros(d + 1), zeros(d), zeros(fit.clusters.len()));
        let size = 3 + d + d * (d + 1) / 2;
        let mut sums = zeros(1 + size * shares.len());
        vectorized::<R, _, _>(
            pass,
            #[inline(always)]
            || {
                for row in rows.chunks(d + 1) {
                    let log_density = pass.responsibilities(row, &mut x, &mut shares);
                    sums[0] += log_density * x[d];
                    for ((cluster, &share), sums) in
                        fit.clusters.iter().zip(&shares).zip(sums[1..].chunks_mut(size))
                    {
                        if share.is_gt(R::lit(1e-6)).any() {
                            add_moments(cluster, fit.dof, &x[..d], share * x[d], &mut z, sums);
                        }
                    }
                }
            },
        );
        sums.iter().map(|sum| (0..R::WIDTH).map(|lane| sum.lane(lane)).sum()).collect()
    }
}

#[inline(always)]
fn add_moments<R: Real<Scalar = f64>>(
    cluster: &Cluster,
    dof: f64,
    x: &[R],
    r: R,
    z: &mut [R],
    sums: &mut [R],
) {
    let mut distance = R::lit(0.0);
    for (i, z) in z.iter_mut().enumerate() {
        *z = whitened(&cluster.shape, i, x, &cluster.centre);
        distance += z.square();
    }
    let pull = r / (distance * dof.recip() + 1.0);
    sums[0] += r;
    sums[1] += r.square();
    sums[2] += pull;
    let (firsts, mut seconds) = sums[3..].split_at_mut(x.len());
    for (i, first) in firsts.iter_mut().enumerate() {
        let term = pull * z[i];
        *first += term;
        let row;
        (row, seconds) = seconds.split_at_mut(i + 1);
        for (sum, &other) in row.iter_mut().zip(&*z) {
            *sum = term.times_plus(other, *sum);
        }
    }
}

struct Labels<'a>(&'a Pass<'a>, &'a [[f64; LANES]]);

impl Job<f64> for Labels<'_> {
    type Output = Vec<(usize, f64)>;

    fn run<R: Real<Scalar = f64>>(self, mut noise: impl Noise<R>) -> Self::Output {
        let Self(pass, rows) = self;
        let (mut x, mut shares) =
            (vec![R::lit(0.0); pass.dimension], vec![R::lit(0.0); pass.log_peaks.len()]);
        let mut labels = Vec::new();
        vectorized::<R, _, _>(
            pass,
            #[inline(always)]
            || {
                for row in rows.chunks(pass.dimension + 1) {
                    let log_density = pass.responsibilities(row, &mut x, &mut shares);
                    let (mut label, mut rest) = (R::lit(0.0), noise.uniform());
                    for &share in &shares[..shares.len() - 1] {
                        rest -= share;
                        label = R::select(rest.is_gt(R::lit(0.0)), label + 1.0, label);
                    }
                    labels.extend(
                        (0..R::WIDTH)
                            .map(|lane| (label.lane(lane) as usize, log_density.lane(lane))),
                    );
                }
            },
        );
        labels
    }
}

/// A unit vector, after the factor by which the target is wider along it than its scales say.
pub(crate) type Direction = (f64, Vec<f64>);

/// The full form of some `scales` with orthonormal `directions`, unless rounding spoils it.
pub(crate) fn dense(scales: &[f64], directions: &[Direction]) -> Option<Shape> {
    let mut covariance = identity(scales.len());
    for (factor, direction) in directions {
        for (row, u) in covariance.iter_mut().zip(direction) {
            add_multiple(row, (factor * factor - 1.0) * u, direction);
        }
    }
    let unit = Shape::new(covariance).ok()?;
    let row = |row: &Vec<f64>| row.iter().zip(scales).map(|(w, scale)| w / scale).collect();
    Some(Full::from_whitening(unit.whitening().iter().map(row).collect()))
}
