//! From the ends of climbs to distinct peaks, each with the number of climbs that reached it.
//!
//! Ends that coincide are one *landmark*. A landmark belongs to the nearest higher one if no valley
//! parts them, or if they lie on one ridge. Those that belong to no other are the peaks.

use alloc::collections::BTreeMap;
use alloc::vec::Vec;
use core::cmp::Reverse;
use core::ops::Range;

use super::bell::Bell;
use super::wave::{End, Ending, climb};
use crate::peak::{LEVEL, STOPS};
use crate::probe::algebra::squared_distance;
use crate::probe::chains::Chains;
use crate::probe::region::Region;
use crate::probe::{Failure, Probe};

/// Ends of equal height coincide within this many widths.
const NEAR: f64 = 0.05;
/// A landmark is compared with this many of the highest, as many lower peaks, and as many of its own height.
const COMPARED: usize = 256;
/// The test for a ridge climbs from a share of the way to the next landmark, and then from halfway to
/// where that ended. Each climb must end within its range of those ways.
const NUDGES: [(f64, Range<f64>); 2] = [(0.05, 0.01..0.25), (0.5, 0.1..0.9)];
/// Once it has found a ridge at a height this often, all ends of that height lie on one.
const PROOFS: usize = 3;
/// A climb into a corner may end this share of the region's scales from it. A pair of ends is in one
/// if the support ends within that many times their distance.
const UNRESOLVED: f64 = 1e-3;
const BEYOND: f64 = 16.0;
/// The starts that a landmark keeps, for chains to begin at.
const STARTS: usize = 128;
/// A climb is in a funnel if it ends at no maximum where the target is this much narrower than the
/// region, or anywhere that it is so twice over.
const SINGULAR: f64 = 1e-6;

pub(crate) struct Landmark {
    pub(crate) end: End,
    /// The counted climbs that ended here, and those of them that began in the region itself.
    hits: u64,
    own_hits: u64,
    starts: Chains,
    parent: Option<usize>,
    /// The last landmark that it was found not to belong to.
    apart_from: Option<usize>,
    on_ridge: bool,
    pub(super) bell: Option<Bell>,
}

/// A landmark that belongs to no other, with all that belong to it.
#[derive(Clone, Debug)]
pub(crate) struct Peak {
    pub(crate) top: usize,
    pub(crate) hits: u64,
    pub(super) own_hits: u64,
    members: Vec<usize>,
}

/// A height, as an integer that sorts the highest first.
fn rank(value: f64) -> Reverse<i64> {
    let bits = value.to_bits() as i64;
    Reverse(bits ^ ((bits >> 63) & i64::MAX))
}

fn between(from: &[f64], to: &[f64], share: f64) -> impl Iterator<Item = f64> {
    from.iter().zip(to).map(move |(a, b)| a + share * (b - a))
}

#[derive(Default)]
pub(crate) struct Atlas {
    pub(crate) landmarks: Vec<Landmark>,
    /// The landmarks from the highest down, and among equals the earliest first.
    order: BTreeMap<(Reverse<i64>, usize), ()>,
}

impl Atlas {
    /// The landmarks of about this height.
    fn level_with(&self, value: f64, probe: &Probe) -> impl Iterator<Item = usize> {
        let margin = LEVEL + probe.noise(value);
        let range = (rank(value + margin), 0)..=(rank(value - margin), usize::MAX);
        self.order.range(range).map(|entry| entry.0.1)
    }

    /// The landmark with which this `end` coincides.
    fn find(&self, end: &End, probe: &Probe) -> Option<usize> {
        let most = NEAR * NEAR + probe.noise(end.value);
        self.level_with(end.value, probe).find(|&index| {
            let known = &self.landmarks[index].end;
            let close = |widths| squared_distance(&known.point, &end.point, widths) < most;
            known.point == end.point
                || (close(&end.widths) && close(&known.widths) && end.ending == Ending::Converged)
        })
    }

    /// The end as high as `top` that lies farthest from it.
    pub(super) fn farthest_rival<'a>(
        &'a self,
        top: &'a End,
        region: &Region,
        probe: &Probe,
    ) -> &'a End {
        let distance = |end: &End| region.squared_distance(&end.point, &top.point);
        let rivals = self.level_with(top.value, probe).map(|index| &self.landmarks[index].end);
        rivals.max_by(|a, b| distance(a).total_cmp(&distance(b))).unwrap_or(top)
    }

    /// Takes in the `ends` of some climbs, which may be `counted`.
    pub(super) fn add(
        &mut self,
        ends: Vec<End>,
        counted: bool,
        region: &Region,
        probe: &mut Probe,
    ) -> Result<(), Failure> {
        let known = self.landmarks.len();
        for end in ends {
            let ((point, value), beyond) = (end.start.clone(), end.beyond);
            let index = self.find(&end, probe).unwrap_or_else(|| {
                self.order.insert((rank(end.value), self.landmarks.len()), ());
                self.landmarks.push(Landmark {
                    end,
                    hits: 0,
                    own_hits: 0,
                    starts: Chains::default(),
                    parent: None,
                    apart_from: None,
                    on_ridge: false,
                    bell: None,
                });
                self.landmarks.len() - 1
            });
            let landmark = &mut self.landmarks[index];
            landmark.hits += u64::from(counted);
            landmark.own_hits += u64::from(counted && !beyond);
            if landmark.starts.len() < STARTS {
                landmark.starts.points.extend(point);
                landmark.starts.values.push(value);
            }
        }
        // An old peak may belong to a new one, which matters only if it is high.
        let is_old_peak = |&index: &usize| index < known && self.landmarks[index].parent.is_none();
        let by_height = || self.order.keys().map(|key| key.1);
        let high = by_height().filter(is_old_peak).take(COMPARED);
        // The highest landmarks may all be in one pole, and would hide every other peak.
        let lower_peaks = by_height().skip(COMPARED).filter(is_old_peak).take(COMPARED);
        let rivals: Vec<usize> = by_height().take(COMPARED).chain(lower_peaks).collect();
        let open = high.chain(known..self.landmarks.len());
        let pairs = open
            .filter_map(|index| Some((index, self.nearest_above(index, &rivals, region, probe)?)));
        let pairs: Vec<_> = pairs.collect();
        let parted = self.link_without_valleys(pairs, probe)?;
        let parted = self.link_corners(parted, region, probe)?;
        self.link_ridges(parted, region, probe)
    }

    /// The nearest higher landmark among the `rivals` and those of its own height, unless this one has
    /// a parent or was already tried with that.
    fn nearest_above(
        &self,
        index: usize,
        rivals: &[usize],
        region: &Region,
        probe: &Probe,
    ) -> Option<usize> {
        let Landmark { end, parent: None, apart_from, .. } = &self.landmarks[index] else {
            return None;
        };
        let above = |&other: &usize| {
            (rank(self.landmarks[other].end.value), other) < (rank(end.value), index)
        };
        let distance =
            |other: usize| region.squared_distance(&self.landmarks[other].end.point, &end.point);
        // Where a thousand ends are equally high, any one peak may be missing among the first.
        let level = self.level_with(end.value, probe).take(64 * COMPARED).enumerate();
        let level =
            level.filter(|&(k, other)| k < COMPARED || self.landmarks[other].parent.is_none());
        let others = rivals.iter().copied().chain(level.map(|pair| pair.1)).filter(above);
        let nearest =
            others.map(|other| (distance(other), other)).min_by(|a, b| a.0.total_cmp(&b.0));
        nearest.map(|nearest| nearest.1).filter(|&other| Some(other) != *apart_from)
    }

    /// Writes the point that lies a `share` of the way between a pair of landmarks.
    fn between(&self, (from, to): (usize, usize), share: f64, row: &mut [f64]) {
        let (from, to) = (&self.landmarks[from].end.point, &self.landmarks[to].end.point);
        row.iter_mut().zip(between(from, to, share)).for_each(|(x, at)| *x = at);
    }

    /// Links the lower of each pair to the higher, and returns the pairs that a valley parts.
    fn link_without_valleys(
        &mut self,
        mut pairs: Vec<(usize, usize)>,
        probe: &mut Probe,
    ) -> Result<Vec<(usize, usize)>, Failure> {
        let mut parted = Vec::new();
        for stop in STOPS.map(|stop| f64::from(stop) / 256.0) {
            let values =
                probe.values_at(pairs.len(), &|k, row| self.between(pairs[k], stop, row))?;
            let mut values = values.into_iter();
            parted.extend(pairs.extract_if(.., |pair| {
                let low = self.landmarks[pair.0].end.value;
                values.next().is_some_and(|value| value < low - LEVEL - probe.noise(low))
            }));
        }
        pairs.iter().for_each(|&(low, high)| self.landmarks[low].parent = Some(high));
        parted.iter().for_each(|&(low, high)| self.landmarks[low].apart_from = Some(high));
        Ok(parted)
    }

    /// Links the pairs that lie at the support's edge, as near to each other as a climb can tell.
    /// Where two poles meet in a corner, a valley parts any such ends. Returns the other pairs.
    fn link_corners(
        &mut self,
        mut pairs: Vec<(usize, usize)>,
        region: &Region,
        probe: &mut Probe,
    ) -> Result<Vec<(usize, usize)>, Failure> {
        let unresolved = |&mut (low, high): &mut (usize, usize)| {
            let [low, high] = [low, high].map(|index| &self.landmarks[index].end);
            let squares = region.squared_distance(&low.point, &high.point);
            squares < UNRESOLVED * UNRESOLVED * probe.dimension as f64
        };
        let near: Vec<_> = pairs.extract_if(.., unresolved).collect();
        let beyond = probe.values_at(near.len(), &|k, row| self.between(near[k], BEYOND, row))?;
        for ((low, high), value) in near.into_iter().zip(beyond) {
            match value.is_finite() {
                true => pairs.push((low, high)),
                false => self.landmarks[low].parent = Some(high),
            }
        }
        Ok(pairs)
    }

    /// Links the pairs of equal height that lie on a curved ridge, such as a shell. A climb from
    /// beside one then ends neither where that is, nor at any other landmark.
    fn link_ridges(
        &mut self,
        mut pairs: Vec<(usize, usize)>,
        region: &Region,
        probe: &mut Probe,
    ) -> Result<(), Failure> {
        let value = |index: usize| self.landmarks[index].end.value;
        pairs.retain(|&(low, high)| value(high) - value(low) < LEVEL);
        let on_ridge = |index: &usize| self.landmarks[*index].on_ridge;
        let proven = |pair: &mut (usize, usize)| {
            self.level_with(value(pair.0), probe).filter(on_ridge).nth(PROOFS - 1).is_some()
        };
        for (low, high) in pairs.extract_if(.., proven).collect::<Vec<_>>() {
            (self.landmarks[low].parent, self.landmarks[low].on_ridge) = (Some(high), true);
        }
        pairs.retain(|&(low, _)| self.landmarks[low].hits <= 1);
        // The first climb may end at another peak of this height, so a second begins between the two.
        let mut trials: Vec<_> = pairs
            .into_iter()
            .map(|pair| (pair, self.landmarks[pair.1].end.point.clone()))
            .collect();
        for (share, range) in NUDGES {
            let from = |pair: (usize, usize)| &self.landmarks[pair.0].end;
            let points =
                trials.iter().flat_map(|(pair, to)| between(&from(*pair).point, to, share));
            let starts = Chains::at(points.collect(), probe)?;
            let (ends, _) =
                climb(&starts, (&region.scales, None), 0.1 * probe.left_of(1.0), probe)?;
            let passed = ends.into_iter().zip(starts.marks).filter_map(|(end, k)| {
                let k = k as usize;
                let (from, to) = (from(trials[k].0), &trials[k].1);
                let [near, far] = [&end.point, to].map(|x| region.squared_distance(&from.point, x));
                let beside = range.contains(&libm::sqrt(near / far));
                let level = (end.value - from.value).abs() < LEVEL;
                (beside && level && (share != NUDGES[0].0 || self.find(&end, probe).is_none()))
                    .then_some((trials[k].0, end.point))
            });
            trials = passed.collect();
        }
        for ((low, high), _) in trials {
            (self.landmarks[low].parent, self.landmarks[low].on_ridge) = (Some(high), true);
        }
        Ok(())
    }

    /// The peaks, from the highest down.
    pub(crate) fn peaks(&self) -> Vec<Peak> {
        let (mut peaks, mut owners) = (Vec::<Peak>::new(), alloc::vec![0; self.landmarks.len()]);
        // A parent comes before all that belong to it.
        for &(_, index) in self.order.keys() {
            let landmark = &self.landmarks[index];
            owners[index] = landmark.parent.map_or(peaks.len(), |parent| owners[parent]);
            if landmark.parent.is_none() {
                peaks.push(Peak { top: index, hits: 0, own_hits: 0, members: Vec::new() });
            }
            peaks[owners[index]].hits += landmark.hits;
            peaks[owners[index]].own_hits += landmark.own_hits;
            peaks[owners[index]].members.push(index);
        }
        peaks
    }

    /// Whether the climbs found no top there, so that its place says little of where the mass is.
    pub(crate) fn is_singular(&self, peak: &Peak, region: &Region) -> bool {
        let Landmark { end, bell, .. } = &self.landmarks[peak.top];
        let in_funnel = |bell: &Bell| {
            let narrow = |share: f64| bell.is_narrower(share, region);
            narrow(SINGULAR * SINGULAR)
                || (narrow(SINGULAR) && !bell.definite.unwrap_or(!end.is_stalled()))
        };
        end.ending == Ending::Endless || bell.as_ref().is_some_and(in_funnel)
    }

    pub(crate) fn bell(&self, peak: &Peak) -> Option<&Bell> {
        self.landmarks[peak.top].bell.as_ref()
    }

    /// The points of a peak's ridge, if it is one.
    pub(crate) fn ridge(&self, peak: &Peak) -> Option<Chains> {
        let members = || peak.members.iter().map(|&index| &self.landmarks[index]);
        let ends = || members().map(|landmark| &landmark.end);
        members().any(|landmark| landmark.on_ridge).then(|| Chains::of(ends()))
    }

    /// The higher half of the starts that led to some `peaks`.
    pub(crate) fn starts(&self, peaks: &[Peak]) -> Chains {
        let (members, mut all) = (peaks.iter().flat_map(|peak| &peak.members), Chains::default());
        members.for_each(|&index| all.append(self.landmarks[index].starts.clone()));
        let middle = crate::probe::algebra::median(all.values.clone());
        all.select((0..all.len()).filter(|&index| all.values[index] >= middle))
    }
}

#[test]
fn an_unknown_peak_of_equal_height_beside_another_makes_no_ridge() {
    use crate::probe::testing::{Target, bells, cube, probe};
    // A twentieth of the way from the first to the second lies the third.
    let target: Target = &|x| bells(x, &[[1.0, 0.05, 0.0], [1.001, 0.05, 8.0], [1.0, 0.05, 0.4]]);
    let (region, mut probe, mut atlas) =
        (cube(1, 10.0), probe(target, 1, false, 1), Atlas::default());
    let starts = Chains::at(alloc::vec![-0.01, 8.01], &mut probe).unwrap();
    let (ends, _) = climb(&starts, (&region.scales, None), f64::INFINITY, &mut probe).unwrap();
    atlas.add(ends, true, &region, &mut probe).unwrap();
    assert_eq!(atlas.peaks().len(), 2);
}
