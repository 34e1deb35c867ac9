//! The NaNs and the ends of bounded maps that a search meets. It takes both for zero density, and
//! they are judged once it is known where the mass lies.

use alloc::collections::VecDeque;
use alloc::vec::Vec;

use super::adapt_step::Chains;
use super::findings::FarNans;
use super::probe::{to_row, to_vector};
use crate::density::bounded::is_cut_off;
use crate::kernel::{EXAMINATION_CALLS, Site};
use crate::{ChainError, Defect, Density, Scalar, Vector};

/// The points of each kind that are kept: the latest, which lie nearest to the mass.
const KEPT: usize = 256;
/// The points at which the spacing of the floats is judged.
const JUDGES: usize = 4;

#[derive(Default)]
pub(super) struct Hazards {
    /// The corners of the box, if there is one.
    corners: Option<[Vec<f64>; 2]>,
    /// The density calls that the search has made.
    pub(super) calls: u64,
    pub(super) far_nans: Option<FarNans>,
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
    pub(super) fn new(corners: Option<[Vec<f64>; 2]>) -> Self {
        Self { corners, ..Self::default() }
    }

    /// Notes the log-density at a point, and returns what a search should take it for.
    pub(super) fn screen(&mut self, row: &[f64], log_density: f64) -> f64 {
        self.calls += 1;
        if log_density.is_nan() {
            self.note_nan(row);
        } else if is_cut_off(log_density) {
            keep(&mut self.cuts, row);
        } else {
            if log_density.is_finite() && self.best.as_ref().is_none_or(|best| log_density > best.0)
            {
                self.best = Some((log_density, row.to_vec()));
            }
            return log_density;
        }
        f64::NEG_INFINITY
    }

    pub(super) fn note_nan(&mut self, row: &[f64]) {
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
    pub(super) fn judge<X: Vector<F>, F: Scalar>(
        &self,
        target: &impl Density<X, F>,
        anchors: Vec<X>,
        budget: u64,
    ) -> Result<u64, ChainError<X>> {
        let (mut calls, mut coarse) = (0, Vec::new());
        let judges = anchors.len().min(JUDGES);
        for (index, anchor) in anchors.into_iter().enumerate() {
            let row = to_row(&anchor);
            if calls + 2 * u64::from(EXAMINATION_CALLS) + 9 * row.len() as u64 >= budget {
                break;
            }
            let mut site = Site::<X, F>::nowhere(target, anchor)?;
            site.start(target)?;
            let distance = |other: &&Vec<f64>| -> f64 {
                other.iter().zip(&row).map(|(a, b)| (a - b).abs()).sum()
            };
            for (rows, defect) in [(&self.nans, Defect::Density), (&self.cuts, Defect::CutOff)] {
                if let Some(nearest) =
                    rows.iter().min_by(|a, b| distance(a).total_cmp(&distance(b)))
                {
                    site.examine(target, to_vector::<X, F>(nearest).as_plain(), true, defect);
                }
            }
            site.status()?;
            if index < judges {
                coarse.extend(site.require_fine_floats(target, true).err());
            }
            calls += site.counts.density_calls;
        }
        // One anchor may stand at an edge of the support by chance.
        coarse.into_iter().nth(usize::from(judges > 1)).map_or(Ok(calls), Err)
    }

    /// The defect that made a search fail, if one did. Where the search `ran_away`, the floats at
    /// its end say nothing about the target.
    pub(super) fn explain<X: Vector<F>, F: Scalar>(
        &self,
        target: &impl Density<X, F>,
        ran_away: bool,
        budget: u64,
    ) -> Option<ChainError<X>> {
        let Some((_, best)) = &self.best else {
            let nan = self.nans.front().map(|row| (Defect::Density, row));
            let (defect, row) = nan.or(self.cuts.front().map(|row| (Defect::CutOff, row)))?;
            return Some(ChainError::Defect { defect, point: to_vector(row) });
        };
        let error = self.judge(target, alloc::vec![to_vector(best)], budget).err()?;
        let coarse = matches!(error, ChainError::Defect { defect: Defect::Coarse(_), .. });
        (!coarse || !ran_away || self.in_box(best) == Some(true)).then_some(error)
    }
}

/// The `outcome` of adapting some `chains` from a `start`, unless the floats are too coarse. If it is
/// that no scale fits, they or a NaN beside the start may be the cause.
pub(super) fn judge_adaptation<K, X: Vector<F>, F: Scalar>(
    outcome: Result<K, ChainError<X>>,
    start: &X,
    chains: &mut Chains<impl Density<X, F>, X, F>,
) -> Result<K, ChainError<X>> {
    let mut hazards = Hazards::default();
    let anchors = match &outcome {
        Ok(_) => chains.points.iter().take(JUDGES).cloned().collect(),
        Err(ChainError::Invalid(_)) => {
            chains.nans.0.iter().for_each(|row| hazards.note_nan(row));
            alloc::vec![start.clone()]
        }
        Err(_) => Vec::new(),
    };
    chains.counts.density_calls += hazards.judge(chains.target, anchors, u64::MAX)?;
    outcome
}
