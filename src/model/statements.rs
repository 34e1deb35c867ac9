//! The statements of a model. Their generic parts are thin, so that a model compiles quickly.

use alloc::format;
use alloc::vec::Vec;
use core::cell::RefCell;
use core::fmt::{self, Debug};

use super::layout::{Kind, Place};
use super::pass::{Datum, Pass};
use super::support::Support;
use super::value::list;
use super::{Cholesky, CorrelationLaw, Law, Laws, Value, VectorLaw};

/// What the closure of a model makes its statements on.
///
/// The closure is called many times, to trace it, to draw from its prior and to predict, and must do
/// the same each time. A statement that is not valid becomes the error of that call's caller, such as
/// [`sample`](super::sample). In tables, the entries of a vector `b` are `b[1]`, `b[2]` and so on.
pub struct Model<'a>(pub(super) RefCell<Pass<'a>>);

impl Model<'_> {
    /// Declares a parameter with its `prior`, which also gives its range.
    pub fn parameter(&self, name: &str, prior: Law) -> Value {
        let place = self.enter(name, Kind::Parameter);
        self.0.borrow_mut().scalar(place, &prior)
    }

    /// Declares `length` parameters, independent under one `prior`.
    pub fn parameters(&self, name: &str, length: usize, prior: Law) -> Vec<Value> {
        self.sequence(name, length, &mut |_, _| prior.clone())
    }

    /// Declares `length` parameters, each with the prior that `prior` gives for its index and the
    /// parameters before it.
    ///
    /// ```
    /// # use regenmc::model::*;
    /// fn random_walk(m: &Model, step: Value) -> Vec<Value> {
    ///     m.parameters_with("level", 100, |t, level| match t {
    ///         0 => normal(0.0, 10.0),
    ///         _ => normal(level[t - 1], step),
    ///     })
    /// }
    /// ```
    pub fn parameters_with(
        &self,
        name: &str,
        length: usize,
        mut prior: impl FnMut(usize, &[Value]) -> Law,
    ) -> Vec<Value> {
        self.sequence(name, length, &mut prior)
    }

    fn sequence(
        &self,
        name: &str,
        length: usize,
        prior: &mut dyn FnMut(usize, &[Value]) -> Law,
    ) -> Vec<Value> {
        let (place, mut values) = (self.enter(name, Kind::Parameter), Vec::new());
        for i in 0..length {
            let law = prior(i, &values);
            values.push(self.0.borrow_mut().scalar(place.at(i), &law));
        }
        values
    }

    /// Declares a vector with a joint `prior`.
    pub fn vector(&self, name: &str, prior: VectorLaw) -> Vec<Value> {
        let place = self.enter(name, Kind::Parameter);
        self.0.borrow_mut().vector(place, &prior.0)
    }

    /// Declares `count` vectors, independent under one joint `prior`.
    pub fn vectors(&self, name: &str, count: usize, prior: VectorLaw) -> Vec<Vec<Value>> {
        let place = self.enter(name, Kind::Parameter);
        (0..count).map(|i| self.0.borrow_mut().vector(place.at(i), &prior.0)).collect()
    }

    /// Declares a correlation matrix, and gives its factor. Tables show the correlations above the
    /// diagonal.
    pub fn correlation(&self, name: &str, prior: CorrelationLaw) -> Cholesky {
        let place = self.enter(name, Kind::Parameter);
        self.0.borrow_mut().correlation(place, prior)
    }

    /// Observes one `datum` of a `law`. The data of one name are numbered as they come.
    pub fn observe(&self, name: &str, datum: impl Into<Value>, law: Law) {
        self.datum(name, Datum::Exact(datum.into()), law);
    }

    /// Observes all the `data`, with one law for all or an iterator that has one for each.
    pub fn observe_all(
        &self,
        name: &str,
        data: impl IntoIterator<Item: Into<Value>>,
        laws: impl Laws,
    ) {
        if self.wants_data() {
            let data = list(data);
            self.data(name, &data, &mut laws.laws(data.len()));
        }
    }

    fn data(&self, name: &str, data: &[Value], laws: &mut dyn Iterator<Item = Law>) {
        let paired = data.iter().zip(&mut *laws);
        let count = paired.map(|(&x, law)| self.datum(name, Datum::Exact(x), law)).count();
        let given = match count < data.len() {
            true => format!("only {count}"),
            false if laws.next().is_some() => "more".into(),
            false => return,
        };
        let problem = format!("it has {} data and {given} laws: give one for each", data.len());
        self.0.borrow_mut().fail_whole(name, problem);
    }

    /// Observes only that a datum is `low` or more, as a lifetime that has not ended.
    pub fn observe_at_least(&self, name: &str, low: impl Into<Value>, law: Law) {
        self.observe_between(name, low, f64::INFINITY, law);
    }

    /// Observes only that a datum is `high` or less, as a reading below a limit of detection.
    pub fn observe_at_most(&self, name: &str, high: impl Into<Value>, law: Law) {
        self.observe_between(name, f64::NEG_INFINITY, high, law);
    }

    /// Observes only that a datum lies from `low` to `high`.
    pub fn observe_between(
        &self,
        name: &str,
        low: impl Into<Value>,
        high: impl Into<Value>,
        law: Law,
    ) {
        self.datum(name, Datum::Censored(Support::new(low, high)), law);
    }

    /// Observes one vector of a joint `law`.
    pub fn observe_vector(
        &self,
        name: &str,
        data: impl IntoIterator<Item: Into<Value>>,
        law: VectorLaw,
    ) {
        let data = list(data);
        self.0.borrow_mut().observe_vector(name, &data, &law.0);
    }

    /// Adds a term to the log-density. It counts in the evidence, but predictions and leave-one-out
    /// checks know nothing of it.
    pub fn add(&self, term: impl Into<Value>) {
        self.0.borrow_mut().add(term.into());
    }

    /// Names a function of the parameters, so that it gets a row and draws. Gives it back.
    pub fn derive(&self, name: &str, value: impl Into<Value>) -> Value {
        let (place, value) = (self.enter(name, Kind::Derived), value.into());
        self.0.borrow_mut().derive(place, value);
        value
    }

    /// The same for a vector.
    pub fn derive_all(
        &self,
        name: &str,
        values: impl IntoIterator<Item: Into<Value>>,
    ) -> Vec<Value> {
        let (values, place) = (list(values), self.enter(name, Kind::Derived));
        values.iter().enumerate().for_each(|(i, &x)| self.0.borrow_mut().derive(place.at(i), x));
        values
    }

    /// In [`predict`](super::Posterior::predict): a draw of a parameter or a derived quantity.
    pub fn fitted(&self, name: &str) -> Value {
        self.0.borrow_mut().fitted(name, true)[0]
    }

    /// The same for a vector, or for vectors one after another.
    pub fn fitted_all(&self, name: &str) -> Vec<Value> {
        self.0.borrow_mut().fitted(name, false)
    }

    /// In [`predict`](super::Posterior::predict): draws a new number. The draws of one name are
    /// numbered as they come.
    pub fn draw(&self, name: &str, law: Law) -> Value {
        let place = self.enter(name, Kind::Drawn);
        self.0.borrow_mut().draw(place, &law)
    }

    fn enter(&self, name: &str, kind: Kind) -> Place {
        self.0.borrow_mut().enter(name, kind)
    }

    fn wants_data(&self) -> bool {
        self.0.borrow().wants_data()
    }

    fn datum(&self, name: &str, datum: Datum, law: Law) {
        self.0.borrow_mut().observe(name, datum, &law);
    }
}

impl Debug for Model<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Model").finish_non_exhaustive()
    }
}
