//! What the declaration of a parameter does.

use alloc::vec::Vec;

use super::{NO_DRAWS, Pass, Source};
use crate::Generator;
use crate::model::chart::Chart;
use crate::model::joint::{CorrelationLaw, Joint};
use crate::model::layout::Place;
use crate::model::value::list;
use crate::model::{Cholesky, Law, Value};

impl Pass<'_> {
    /// A parameter. It comes from `map` on a chart; in a replay from `restore` of the `count` fitted
    /// rows at `place`, or else from `draw`.
    fn declare<T>(
        &mut self,
        (place, count, is_flat): (Place, usize, bool),
        map: impl FnOnce(&mut Chart) -> (T, Value),
        restore: impl FnOnce(Vec<Value>) -> T,
        draw: impl FnOnce(&mut Generator) -> T,
    ) -> T {
        let (fitted, rng) = match &mut self.source {
            Source::Replay { fitted, rng } => (fitted.as_ref(), rng),
            Source::Chart(chart) => {
                let (parameter, term) = map(chart);
                // Only an ordered vector can be flat, and it has a coordinate for each entry.
                let owner = |i| (if is_flat && count > 1 { place.at(i) } else { place }, is_flat);
                self.owners.extend((0..chart.point.len() - self.owners.len()).map(owner));
                if is_flat {
                    self.flat_terms += term;
                } else {
                    self.term(place, term);
                }
                return parameter;
            }
        };
        let name = &self.layout.groups[place.group].name;
        let known = fitted.map_or_else(Vec::new, |(layout, draw)| {
            let rows = layout.find(name).map_or(&[][..], |group| &group.rows);
            // An entry of a list is that many rows in.
            let (skipped, most) = place.indices[0].map_or((0, usize::MAX), |i| (i * count, count));
            list(rows.iter().skip(skipped).take(most).map(|&row| draw[row]))
        });
        if known.len() == count {
            return restore(known);
        }
        let parameter = draw(rng);
        self.has_drawn = true;
        if !known.is_empty() {
            self.fail(place, "it has another size in the posterior: keep the size, or rename it");
        } else if is_flat {
            self.fail(place, NO_DRAWS);
        }
        parameter
    }

    pub(in crate::model) fn scalar(&mut self, place: Place, law: &Law) -> Value {
        let on_chart = matches!(self.source, Source::Chart(_));
        let sound = self.check(place, |rigour| match law.is_discrete() && on_chart {
            true => Err("a parameter cannot be a count: sum it out with `mixture` or `add`".into()),
            false => law.check(rigour),
        });
        if !sound {
            return f64::NAN.into();
        }
        let shape = (place, 1, law.is_flat());
        let x =
            self.declare(shape, |chart| chart.scalar(law), |x| x[0], |rng| law.draw(rng).into());
        self.quantity(place, x);
        x
    }

    pub(in crate::model) fn vector(&mut self, place: Place, law: &Joint) -> Vec<Value> {
        if !self.check(place, |rigour| law.check(rigour)) {
            return alloc::vec![f64::NAN.into(); law.len()];
        }
        let shape = (place, law.len(), law.is_flat());
        let x = self.declare(shape, |chart| chart.vector(law), |x| x, |rng| list(law.draw(rng)));
        x.iter().enumerate().for_each(|(i, &x)| self.quantity(place.at(i), x));
        x
    }

    pub(in crate::model) fn correlation(&mut self, place: Place, law: CorrelationLaw) -> Cholesky {
        let size = law.size;
        if !self.check(place, |rigour| law.check(rigour)) {
            return Cholesky::new(size, |_, _| f64::NAN);
        }
        let pairs = || (0..size).flat_map(|i| (0..i).map(move |j| (i, j)));
        let restore = |correlations: Vec<Value>| {
            Cholesky::new(
                size,
                |i, j| if i == j { 1.0.into() } else { correlations[i * (i - 1) / 2 + j] },
            )
        };
        let shape = (place, pairs().count(), false);
        let factor =
            self.declare(shape, |chart| chart.correlation(law), restore, |rng| law.draw(rng));
        pairs().for_each(|(i, j)| self.quantity(place.at(j).at(i), factor.covariance(i, j)));
        factor
    }
}
