//! What an observation does.

use alloc::format;
use alloc::string::String;

use super::{NO_DRAWS, Pass, Source, Treatment};
use crate::model::joint::Joint;
use crate::model::law::Rigour;
use crate::model::layout::{Kind, Place};
use crate::model::support::Support;
use crate::model::value::list;
use crate::model::{Law, Value};
use crate::run::estimation::hash;

/// A datum: a number, or an interval that holds one.
#[derive(Clone, Copy)]
pub(in crate::model) enum Datum {
    Exact(Value),
    Censored(Support),
}

impl Pass<'_> {
    pub(in crate::model) fn wants_data(&self) -> bool {
        self.treatment != Treatment::Ignored
    }

    fn draws_data(&self) -> bool {
        matches!(self.treatment, Treatment::Drawn | Treatment::Deferred)
    }

    /// The place of the next observation, unless it is left out.
    fn next_datum(&mut self, name: &str) -> Option<Place> {
        let place = self.wants_data().then(|| self.enter(name, Kind::Data))?;
        let index = self.observed;
        self.observed += 1;
        match self.treatment {
            Treatment::Pointwise { skipped, most } => {
                (skipped..skipped + most).contains(&index).then_some(place)
            }
            _ => Some(place),
        }
    }

    pub(in crate::model) fn observe(&mut self, name: &str, datum: Datum, law: &Law) {
        let Some(place) = self.next_datum(name) else { return };
        if self.treatment == Treatment::Deferred {
            self.deferred.push((self.rows.len(), law.clone()));
            return self.row(place, 0.0.into());
        } else if self.draws_data() {
            self.draw(place, law);
            return;
        }
        if self.check(place, |rigour| law.check(rigour).and_then(|()| check_datum(datum, law))) {
            match datum {
                Datum::Exact(x) => self.likelihood(place, &[x], law.at(x)),
                Datum::Censored(interval) => {
                    let ends = [interval.low, interval.high].into_iter().flatten();
                    self.likelihood(place, &list(ends), law.ln_mass(interval));
                }
            }
        }
    }

    pub(in crate::model) fn observe_vector(&mut self, name: &str, x: &[Value], law: &Joint) {
        let Some(place) = self.next_datum(name) else { return };
        let drawn = self.draws_data();
        self.has_drawn |= drawn;
        let sound = self.check(place, |rigour| {
            law.check(rigour)?;
            match (x.len(), law.len()) {
                _ if law.is_flat() => Err(NO_DRAWS.into()),
                _ if drawn => Ok(()),
                (found, expected) if found == expected => law.check_data(x),
                (found, expected) => {
                    Err(format!("it has {found} entries: its law needs {expected}"))
                }
            }
        });
        match &mut self.source {
            _ if !sound => {}
            Source::Replay { rng, .. } if drawn => {
                for (i, x) in law.draw(rng).into_iter().enumerate() {
                    self.row(place.at(i), x.into());
                }
            }
            _ => self.likelihood(place, x, law.log_density(x)),
        }
    }

    fn likelihood(&mut self, place: Place, data: &[Value], term: Value) {
        if self.rigour == Some(Rigour::Constants) {
            for x in data.iter().filter_map(|x| x.known()) {
                self.data = self.data.wrapping_add(hash((x + 0.0).to_le_bytes()));
            }
        }
        if matches!(self.treatment, Treatment::Pointwise { .. }) {
            self.row(place, term)
        } else {
            self.term(place, term)
        }
    }
}

fn check_datum(datum: Datum, law: &Law) -> Result<(), String> {
    let interval = match datum {
        _ if law.is_flat() => return Err(NO_DRAWS.into()),
        Datum::Censored(interval) => interval,
        Datum::Exact(x) => {
            return match x.known() {
                Some(x) if x.is_nan() => {
                    Err("it is NaN: leave the row out, or declare the missing value as a parameter"
                        .into())
                }
                Some(x) if !law.admits(x) => Err(format!(
                    "it is {x}, but {}: mend it, or take another law",
                    law.describe_support()
                )),
                None if law.is_discrete() => {
                    Err("a count cannot depend on a parameter: observe the data themselves".into())
                }
                _ => Ok(()),
            };
        }
    };
    law.check_interval(interval)?;
    let (low, high) = law.support().meet(interval).ends(Value::known);
    let has_mass = if law.is_discrete() { libm::ceil(low) <= high } else { low < high };
    if has_mass {
        return Ok(());
    }
    let (low, high) = interval.ends(Value::known);
    Err(format!(
        "it cannot lie from {low} to {high}, since {}: give bounds in order that hold some of those",
        law.describe_support()
    ))
}
