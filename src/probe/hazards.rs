//! The NaNs and the ends of bounded maps that a search meets. It takes both for zero density, and
//! they are judged once it is known where the mass lies.

use alloc::collections::VecDeque;
use alloc::vec::Vec;
use core::fmt::{self, Display};

use super::algebra::{centre_and_spread, squared_distance};
use crate::density::bounded::{ORDINARY, is_cut_off};
use crate::kernel::{EXAMINATION_CALLS, Site};
use crate::state::convert;
use crate::{Batched, ChainError, Defect, Scalar};

/// The points of each kind that are kept: the latest, which lie nearest to the mass.
const KEPT: usize = 256;
/// The points from which every border is judged, and the spacing of the floats. The others judge only
/// borders within that many spreads in each coordinate.
const JUDGES: usize = 4;
const FAR: f64 = 30.0;
/// Floats that lie closer than this share of the spread are left to the run's own check.
const FINE: f64 = 1e-9;

#[derive(Default)]
pub(crate) struct Hazards {
    /// The corners of the box, if there is one.
    pub(crate) corners: Option<[Vec<f64>; 2]>,
    /// The centre and the scales of the region where tuning began.
    pub(crate) home: [Vec<f64>; 2],
    pub(crate) far_nans: Option<FarNans>,
    nans: VecDeque<Vec<f64>>,
    cuts: VecDeque<Vec<f64>>,
    /// The highest log-density so far, and its point.
    best: Option<(f64, Vec<f64>)>,
}

fn keep(rows: &mut VecDeque<Vec<f64>>, row: &[f64]) {
    if rows.len() == KEPT {
        rows.pop_front();
    }
    rows.push_back(row.to_vec());
}

impl Hazards {
    /// Notes the log-density at a point, and returns what a search should take it for.
    pub(crate) fn screen(&mut self, row: &[f64], log_density: f64) -> f64 {
        if log_density.is_nan() {
            self.note_nan(row);
        } else if log_density < -ORDINARY {
            if log_density.is_finite() && is_cut_off(log_density) {
                keep(&mut self.cuts, row);
            }
        } else {
            if self.best.as_ref().is_none_or(|best| log_density > best.0) {
                self.best = Some((log_density, row.to_vec()));
            }
            return log_density;
        }
        f64::NEG_INFINITY
    }

    pub(crate) fn note_nan(&mut self, row: &[f64]) {
        keep(&mut self.nans, row);
        let in_box = self.in_box(row);
        let seen = self.far_nans.get_or_insert_with(|| FarNans {
            count: 0,
            in_box: in_box.map(|_| 0),
            point: row.to_vec(),
        });
        seen.count += 1;
        if let (Some(true), Some(count)) = (in_box, &mut seen.in_box) {
            if *count == 0 {
                seen.point = row.to_vec();
            }
            *count += 1;
        }
    }

    fn in_box(&self, row: &[f64]) -> Option<bool> {
        let [low, high] = self.corners.as_ref()?;
        Some(row.iter().zip(low.iter().zip(high)).all(|(x, (low, high))| low <= x && x <= high))
    }

    /// Judges the borders and the floats from some `anchors` that are typical of the target, for as
    /// long as `budget` calls last, and returns the calls made. A run judges them again.
    pub(crate) fn judge<F: Scalar>(
        &self,
        target: &Batched<Vec<F>, F>,
        anchors: &[Vec<f64>],
        budget: u64,
    ) -> Result<u64, ChainError<Vec<F>>> {
        let (mut calls, mut coarse) = (0, Vec::new());
        let judges = anchors.len().min(JUDGES);
        let spread = |i: usize| {
            let (_, spread) = centre_and_spread(anchors.iter().map(|row| row[i]).collect());
            spread.max(f64::MIN_POSITIVE)
        };
        let spreads: Vec<f64> = (0..anchors[0].len()).map(spread).collect();
        for (index, row) in anchors.iter().enumerate() {
            let distance = |other: &Vec<f64>| -> f64 {
                other.iter().zip(row).map(|(a, b)| (a - b).abs()).sum()
            };
            let nearest = |rows: &VecDeque<Vec<f64>>| {
                let nearest = rows.iter().min_by(|a, b| distance(a).total_cmp(&distance(b)))?;
                let far = squared_distance(nearest, row, &spreads) > FAR * FAR * row.len() as f64;
                (index < JUDGES || !far).then(|| convert::<Vec<F>, F>(nearest))
            };
            let borders =
                [(nearest(&self.nans), Defect::Density), (nearest(&self.cuts), Defect::CutOff)];
            if index >= JUDGES && borders.iter().all(|border| border.0.is_none()) {
                continue;
            }
            if calls + 2 * u64::from(EXAMINATION_CALLS) + 9 * row.len() as u64 >= budget {
                break;
            }
            let mut site = Site::<Vec<F>, F>::nowhere(target, convert(row))?;
            // Rounding to the target's float may have taken it out of the support.
            if site.start(target).is_err() {
                calls += 1;
                continue;
            }
            for (point, defect) in borders {
                point.inspect(|point| site.examine(target, point, true, defect));
            }
            site.status()?;
            let spacing = |(x, spread): (&f64, &f64)| x.abs() * F::epsilon().as_f64() / spread;
            if index < judges && row.iter().zip(&spreads).map(spacing).any(|share| share > FINE) {
                coarse.extend(site.require_fine_floats(target, true).err());
            }
            calls += site.counts.density_calls;
        }
        // One anchor may stand at an edge of the support by chance.
        coarse.into_iter().nth(usize::from(judges > 1)).map_or(Ok(calls), Err)
    }

    /// The defect that made a search fail, if one did. Where the search `ran_away`, the floats at
    /// its end say nothing about the target.
    pub(crate) fn explain<F: Scalar>(
        &self,
        target: &Batched<Vec<F>, F>,
        ran_away: bool,
        budget: u64,
    ) -> Option<ChainError<Vec<F>>> {
        let Some((_, best)) = &self.best else {
            let nan = self.nans.front().map(|row| (Defect::Density, row));
            let (defect, row) = nan.or(self.cuts.front().map(|row| (Defect::CutOff, row)))?;
            return Some(ChainError::Defect { defect, point: convert(row) });
        };
        let error = self.judge(target, core::slice::from_ref(best), budget).err()?;
        let coarse = matches!(error, ChainError::Defect { defect: Defect::Coarse(_), .. });
        let [centre, scales] = &self.home;
        let at_home = squared_distance(best, centre, scales) < 25.0 * centre.len() as f64;
        (!coarse || !ran_away || at_home).then_some(error)
    }
}

/// The points far from the mass at which the log-density was NaN, and counted as −∞.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct FarNans {
    /// How many there were.
    pub count: u64,
    /// How many of them lay inside the box, if the search had one.
    pub in_box: Option<u64>,
    /// One of them, inside the box if any was.
    pub point: Vec<f64>,
}

impl Display for FarNans {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "NaN counted as zero density at {} points far from the mass", self.count)?;
        if let Some(count) = self.in_box {
            write!(f, ", {count} of them inside the box")?;
        }
        write!(f, ", such as {:?}", self.point)
    }
}
