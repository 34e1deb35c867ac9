//! One run of a model's closure: what its statements do, and what they leave.

mod data;
mod parameters;

use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;
use core::cell::RefCell;

pub(super) use data::Datum;

use super::algebra::MISMATCH;
use super::chart::{Chart, Site};
use super::law::Rigour;
use super::layout::{Kind, Layout, Place, USED_TWICE};
use super::starts::Recipe;
use super::value::list;
use super::{Law, Model, Value};
use crate::{AnyError, Generator};

/// A user's model.
pub(super) type Closure<'a> = dyn Fn(&Model) + Send + Sync + 'a;

/// Where the parameters come from.
pub(super) enum Source<'a> {
    Chart(Chart<'a>),
    /// From a draw of a posterior by their names, and from their priors if it lacks those.
    Replay {
        fitted: Option<(&'a Layout, Vec<Value>)>,
        rng: Generator,
    },
}

/// What becomes of the data.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Treatment {
    Ignored,
    /// Their log-densities add to the model's.
    Summed,
    /// The log-densities of so many observations, after the first so many, are the only rows.
    Pointwise {
        skipped: usize,
        most: usize,
    },
    /// New data are drawn in their place, as more rows.
    Drawn,
    /// The same, but each row is left open, and its law is kept to draw from later.
    Deferred,
}

pub(super) struct Pass<'a> {
    source: Source<'a>,
    treatment: Treatment,
    rigour: Option<Rigour>,
    pub(super) layout: Layout,
    pub(super) rows: Vec<Value>,
    /// All terms but the next.
    pub(super) log_density: Value,
    /// The log-Jacobians of parameters with flat priors.
    flat_terms: Value,
    /// The parameter of each coordinate, and whether its prior is flat.
    pub(super) owners: Vec<(Place, bool)>,
    /// The first term that is NaN or +∞, or else the first that is −∞.
    pub(super) suspect: Option<(Place, f64)>,
    /// A hash of the data, whatever their order.
    pub(super) data: u64,
    /// The observations so far.
    pub(super) observed: usize,
    /// The open rows, with their laws.
    pub(super) deferred: Vec<(usize, Law)>,
    /// Whether anything was drawn that could not be deferred.
    pub(super) has_drawn: bool,
    error: Option<AnyError>,
}

const NO_DRAWS: &str = "a flat law has no draws and cannot be observed: take a proper one";

impl<'a> Pass<'a> {
    /// Runs the `model`, and checks its statements if there is a `rigour`.
    pub(super) fn run(
        model: &(dyn Fn(&Model) + Sync),
        source: Source<'a>,
        treatment: Treatment,
        rigour: Option<Rigour>,
    ) -> Self {
        let (log_density, flat_terms) = (0.0.into(), 0.0.into());
        let (layout, rows, owners, suspect, data, error) = Default::default();
        let pass = Self {
            source,
            treatment,
            rigour,
            layout,
            rows,
            log_density,
            flat_terms,
            owners,
            suspect,
            data,
            observed: 0,
            deferred: Vec::new(),
            has_drawn: false,
            error,
        };
        MISMATCH.take();
        let context = Model(RefCell::new(pass));
        model(&context);
        context.0.into_inner()
    }

    pub(super) fn checked(mut self) -> Result<Self, AnyError> {
        self.error.take().map_or(Ok(self), Err)
    }

    /// The coordinates and the sites of its chart, if it had one.
    pub(super) fn into_visits(self) -> (Vec<f64>, Vec<Site>) {
        match self.source {
            Source::Chart(chart) => (chart.point, chart.sites),
            Source::Replay { .. } => Default::default(),
        }
    }

    /// The sum of all terms.
    pub(super) fn total(&self) -> Value {
        let sum = self.log_density + self.flat_terms;
        match &self.source {
            Source::Chart(chart) => Value::select(chart.overflow, f64::NEG_INFINITY, sum),
            Source::Replay { .. } => sum,
        }
    }

    /// The first term that is NaN or +∞, and the rows that are NaN.
    pub(super) fn broken(&self) -> Vec<Place> {
        let term = self.suspect.filter(|&(_, x)| x != f64::NEG_INFINITY).map(|(place, _)| place);
        let rows = self.layout.rows.iter().zip(&self.rows).filter(|row| row.1.here().is_nan());
        term.into_iter().chain(rows.map(|row| *row.0)).collect()
    }

    pub(super) fn into_recipes(self) -> Vec<Recipe> {
        if let Source::Chart(chart) = self.source { chart.recipes } else { Vec::new() }
    }

    pub(super) fn fail_whole(&mut self, name: &str, problem: String) {
        self.error.get_or_insert(AnyError::Statement { name: name.into(), index: None, problem });
    }

    fn fail(&mut self, place: Place, problem: impl Into<String>) {
        self.error.get_or_insert_with(|| self.layout.error(place, problem));
    }

    pub(super) fn enter(&mut self, name: &str, kind: Kind) -> Place {
        let (place, allowed) = self.layout.enter(name, kind);
        if !allowed {
            self.fail(place, USED_TWICE);
        }
        place
    }

    /// Reports the first problem of a statement, and says whether the pass is still sound.
    fn check(&mut self, place: Place, test: impl FnOnce(Rigour) -> Result<(), String>) -> bool {
        if let Some(rigour) = self.rigour.filter(|_| self.error.is_none()) {
            let mismatch = MISMATCH.take().map_or(Ok(()), |error| Err(format!("{error}")));
            if let Err(problem) = mismatch.and_then(|()| test(rigour)) {
                self.fail(place, problem);
            }
        }
        self.error.is_none()
    }

    fn row(&mut self, place: Place, value: Value) {
        self.layout.add_row(place);
        self.rows.push(value);
    }

    fn quantity(&mut self, place: Place, value: Value) {
        if !matches!(self.treatment, Treatment::Pointwise { .. }) {
            self.row(place, value);
        }
    }

    fn term(&mut self, place: Place, term: Value) {
        let (value, is_broken) = (term.here(), |x: f64| x.is_nan() || x == f64::INFINITY);
        if !value.is_finite() && self.suspect.is_none_or(|(_, x)| is_broken(value) && !is_broken(x))
        {
            self.suspect = Some((place, value));
        }
        self.log_density += term;
    }

    pub(super) fn derive(&mut self, place: Place, value: Value) {
        self.check(place, |rigour| match value.known() {
            Some(x) if !x.is_finite() && rigour == Rigour::Constants => {
                Err(format!("it is always {x}: check what it is computed from"))
            }
            _ => Ok(()),
        });
        self.quantity(place, value);
    }

    pub(super) fn add(&mut self, term: Value) {
        if self.treatment == Treatment::Summed {
            let place = self.enter("add", Kind::Term);
            self.check(place, |_| Ok(()));
            self.term(place, term);
        }
    }

    pub(super) fn draw(&mut self, place: Place, law: &Law) -> Value {
        let sound =
            self.check(
                place,
                |rigour| if law.is_flat() { Err(NO_DRAWS.into()) } else { law.check(rigour) },
            );
        let x = match &mut self.source {
            Source::Replay { rng, .. } if sound => law.draw(rng),
            _ => {
                self.fail(
                    place,
                    "only a prediction can `draw`: move this to the closure of `predict`",
                );
                f64::NAN
            }
        };
        self.has_drawn = true;
        self.quantity(place, x.into());
        x.into()
    }

    /// The rows of a name in the draw of the posterior that is being replayed, or else one NaN.
    pub(super) fn fitted(&mut self, name: &str, is_single: bool) -> Vec<Value> {
        let problem = match &self.source {
            Source::Replay { fitted: Some((layout, draw)), .. } => match layout.find(name) {
                Some(group) if !is_single || group.rows.len() == 1 => {
                    return list(group.rows.iter().map(|&row| draw[row]));
                }
                Some(_) => "it has several entries: use `fitted_all`".into(),
                None => {
                    let names: Vec<_> = layout.groups.iter().map(|group| &group.name[..]).collect();
                    format!("the posterior has no such name: take one of {}", names.join(", "))
                }
            },
            _ => "nothing is fitted yet: use `fitted` in the closure of `predict`".into(),
        };
        self.fail_whole(name, problem);
        // The closure may index what it gets, and must reach its end for the error to be seen.
        let rows = match self.source {
            Source::Replay { fitted: Some((layout, _)), .. } => layout.rows.len(),
            _ => 1,
        };
        alloc::vec![f64::NAN.into(); rows]
    }
}
