//! A model as a target: checked, traced, and with its errors put in its own names.

use alloc::format;
use alloc::string::String;
use alloc::vec;
use alloc::vec::Vec;
use core::cell::RefCell;

use super::Value;
use super::chart::{Chart, Frame, Input, Site};
use super::law::Rigour;
use super::layout::{Layout, Place};
use super::pass::{Closure, Pass, Source, Treatment};
use super::starts::{Recipe, Starts};
use super::value::{floats, list};
use super::warp::Warp;
use crate::batch::Untraced;
use crate::trace::{Function, Program};
use crate::{AnyError, Batched, ChainError, Defect, Generator, Quantities, Real, noise};

/// The draws of the prior at which a term must be NaN to count as always so.
const TRIALS: u64 = 64;
/// The runs of the closure that the starts of a search come from.
const RUNS: u64 = 32;
/// The most parameters that an error shows.
const SHOWN: usize = 12;

/// The log-density in free coordinates.
pub(super) type Traced = Batched<'static, Vec<f64>>;

/// A valid model, in some choice of coordinates.
pub(super) struct Target<'a> {
    model: &'a Closure<'a>,
    pub(super) frames: Vec<Option<Frame>>,
    /// The coordinates that have one, and which come before any frame.
    pub(super) warps: Vec<(usize, Warp)>,
    pub(super) facts: Facts,
    owners: Vec<(Place, bool)>,
}

/// What a posterior keeps of its model's survey.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Facts {
    pub(super) layout: Layout,
    pub(super) names: Vec<String>,
    pub(super) has_flat_prior: bool,
    /// A hash of the data, unless some may have entered through `add`.
    pub(super) data: Option<u64>,
}

fn on_chart<'a>(
    model: &Closure,
    frames: &'a [Option<Frame>],
    input: Input,
    treatment: Treatment,
    rigour: Option<Rigour>,
) -> Pass<'a> {
    Pass::run(model, Source::Chart(Chart::new(input, frames)), treatment, rigour)
}

/// Coordinates at which to check a model. At 0, any two probabilities would be ½ and sum to one.
fn uneven() -> impl Iterator<Item = f64> {
    (0_u32..).map(|i| 0.3 * libm::cos(i.into()))
}

/// What a `pass` computed, but for NaNs.
fn numbers(pass: &Pass) -> Vec<f64> {
    let all = pass.rows.iter().chain([&pass.log_density]).map(|x| x.here());
    all.filter(|x| !x.is_nan()).collect()
}

/// The density that a `function` of that many coordinates gives.
pub(super) fn compile(function: Function, dimension: usize) -> Result<Traced, AnyError> {
    Ok(Batched::of_program(function.into_density()?, dimension))
}

impl From<Untraced> for AnyError {
    fn from(reason: Untraced) -> Self {
        Self::Untraced(match reason {
            Untraced::Mismatch => "the model did not do the same in two calls: draw any random \
                                   data before it, and keep no state in it"
                .into(),
            Untraced::PlainFloats => {
                "the model takes a plain float out of a `Value`: compute with values throughout"
                    .into()
            }
            reason => format!("the model cannot be traced, since {reason}"),
        })
    }
}

/// Traces a pass for the `outputs` that it gives.
pub(super) fn trace<'a>(
    dimension: usize,
    pass: &dyn Fn(Vec<Value>) -> Pass<'a>,
    outputs: fn(&Pass) -> Vec<Value>,
) -> Result<(Function, Pass<'a>), AnyError> {
    let kept = RefCell::new(None);
    let function = Function::trace(dimension, &|symbols| {
        let pass = pass(symbols.into_iter().map(Value::of).collect());
        let outputs = outputs(&pass).into_iter().map(Value::symbol).collect();
        kept.replace(Some(pass));
        outputs
    })?;
    let pass = kept.into_inner().ok_or(Untraced::Escaped)?.checked()?;
    Ok((function?, pass))
}

impl<'a> Target<'a> {
    /// Checks every statement, and takes no hierarchy as centred. It comes with its density.
    pub(super) fn new(model: &'a Closure<'a>) -> Result<(Self, Function), AnyError> {
        let origin = || Input::Point(Vec::new());
        let dimension =
            on_chart(model, &[], origin(), Treatment::Ignored, None).into_visits().0.len();
        // Only a trace tells a constant from a parameter.
        let survey = |point: Vec<Value>| {
            let input =
                Input::Point(list(point.iter().zip(uneven()).map(|(x, at)| x.standing_at(at))));
            on_chart(model, &[], input, Treatment::Summed, Some(Rigour::Constants))
        };
        let (mut function, survey) =
            trace(dimension, &survey, |pass| vec![pass.total(), pass.log_density])?;
        let (layout, used) = (survey.layout.clone(), function.pop_used_inputs());
        let names = layout.checked_names()?;
        if dimension == 0 {
            return Err(AnyError::NoParameters);
        }
        let owners = survey.owners.clone();
        if let Some(((place, _), _)) =
            owners.iter().zip(used).find(|(owner, used)| owner.1 && !used)
        {
            let problem = "its prior is flat and nothing uses it, so it has no posterior: use it, drop \
                           it, or give it a proper prior";
            return Err(layout.error(*place, problem));
        }
        let has_flat_prior = owners.iter().any(|owner| owner.1);
        let data = (!layout.has_terms()).then_some(survey.data);
        let (numbers, sound) = (numbers(&survey), survey.broken().is_empty());
        let (point, sites) = survey.into_visits();
        let mut frames = vec![None; point.len()];
        sites.iter().for_each(|site| frames[site.coordinate] = Some(Frame::NON_CENTRED));
        let target = Self {
            model,
            frames,
            owners,
            warps: Vec::new(),
            facts: Facts { layout, names, has_flat_prior, data },
        };
        target.require_repeatable(numbers, dimension)?;
        if !sound {
            target.require_numbers()?;
        }
        Ok((target, function))
    }

    pub(super) fn dimension(&self) -> usize {
        self.frames.len()
    }

    fn pass(&self, input: Input, treatment: Treatment) -> Pass<'_> {
        on_chart(self.model, &self.frames, input, treatment, None)
    }

    /// The pass at a point of the tuner, whose log-density has the Jacobian of the warps.
    fn warped(&self, mut point: Vec<Value>, treatment: Treatment) -> Pass<'_> {
        let mut log_jacobian = Value::from(0.0);
        for &(i, warp) in &self.warps {
            let (u, slope) = warp.at(point[i]);
            (point[i], log_jacobian) = (u, log_jacobian + slope.ln());
        }
        let mut pass = self.pass(Input::Point(point), treatment);
        pass.log_density += log_jacobian;
        pass
    }

    fn at(&self, point: &[f64]) -> Pass<'_> {
        self.warped(list(point), Treatment::Summed)
    }

    /// The coordinates and the sites that an `input` leads to.
    pub(super) fn visit(&self, input: Input) -> (Vec<f64>, Vec<Site>) {
        self.pass(input, Treatment::Ignored).into_visits()
    }

    /// A point from which to search: a draw of the prior, as far as that has any.
    pub(super) fn start(&self, rng: Generator) -> Vec<f64> {
        self.visit(Input::Start(rng)).0
    }

    pub(super) fn starts(&self) -> Starts {
        let run = |index| self.pass(Input::Start(noise::stream(1, index)), Treatment::Ignored);
        let mut runs: Vec<_> = (0..2).map(|index| run(index).into_recipes()).collect();
        // Two runs give the same recipes, unless some prior depends on another parameter.
        let follow = |recipe: &Recipe| recipe(&mut noise::stream(1, 0)).to_bits();
        if !runs[0].iter().map(follow).eq(runs[1].iter().map(follow)) {
            runs.extend((2..RUNS).map(|index| run(index).into_recipes()));
        }
        Starts(runs, self.warps.clone())
    }

    fn trials(&self) -> impl Iterator<Item = Pass<'_>> {
        let starts = (0..TRIALS).map(|trial| self.start(noise::stream(0, trial)));
        [vec![0.0; self.dimension()]]
            .into_iter()
            .chain(starts)
            .map(|point| self.pass(Input::Point(list(&point)), Treatment::Summed))
    }

    /// Checks that the model does again what it did in the survey, which gave the `first` numbers.
    fn require_repeatable(&self, first: Vec<f64>, dimension: usize) -> Result<(), Untraced> {
        let point: Vec<_> = uneven().take(dimension).collect();
        let pass = self.at(&point);
        // A trace may round in another way.
        let again = [first, numbers(&pass)];
        let repeats = again[0] == again[1] || again[1] == numbers(&self.at(&point));
        let same = repeats && pass.layout == self.facts.layout && dimension == self.dimension();
        if same { Ok(()) } else { Err(Untraced::Mismatch) }
    }

    /// Checks that no term or row is broken whatever the parameters, as one is by a NaN covariate.
    fn require_numbers(&self) -> Result<(), AnyError> {
        let mut broken = self.trials().map(|pass| pass.broken());
        let Some(&first) = broken.next().unwrap_or_default().first() else { return Ok(()) };
        // Far out in the prior, an earlier term may overflow and hide this one.
        let (mut same, problem) = (
            0,
            "it or its log-density is NaN or +inf at every point tried: look for a NaN, an infinity \
             or a wrong sign in what it is computed from",
        );
        let always = broken.all(|places| {
            same += u64::from(places.contains(&first));
            !places.is_empty()
        });
        if always && same > 0 { Err(self.facts.layout.error(first, problem)) } else { Ok(()) }
    }

    pub(super) fn density(&self) -> Result<Traced, AnyError> {
        let pass = |point| self.warped(point, Treatment::Summed);
        let (function, _) = trace(self.dimension(), &pass, |pass| vec![pass.total()])?;
        compile(function, self.dimension())
    }

    pub(super) fn rows(&self) -> Result<Rows, AnyError> {
        let pass = |point| self.warped(point, Treatment::Ignored);
        Ok(Rows(trace(self.dimension(), &pass, |pass| pass.rows.clone())?.0.into_values()?))
    }

    /// The error in the model's own names, if a statement is to blame.
    pub(super) fn explain(&self, error: ChainError<Vec<f64>>) -> AnyError {
        let layout = &self.facts.layout;
        let explained = match &error {
            ChainError::Defect { defect, point } => self.blame(*defect, point),
            ChainError::NoSupport { .. } => {
                let suspect = self.trials().filter_map(|pass| pass.suspect).last();
                let problem = "no point tried has a finite log-density, and this term is one cause: \
                               check its data, and that the priors allow them";
                suspect.map(|(place, _)| layout.error(place, problem))
            }
            ChainError::Improper { coordinate } => {
                let problem = "the posterior does not fall away along it, and so is improper: give it \
                               a proper prior, or data that bear on it apart from the others";
                self.owners.get(*coordinate).map(|&(place, _)| layout.error(place, problem))
            }
            ChainError::TourTooLong { limit, point } => Some(AnyError::Other(format!(
                "a tour passed {limit} steps, last at {}: the tuning has missed mass there, so narrow \
                 the priors round it, or reparametrise",
                self.show(&self.at(point))
            ))),
            _ => None,
        };
        explained.unwrap_or_else(|| error.into())
    }

    /// The first rows of a `pass`, by name.
    fn show(&self, pass: &Pass) -> String {
        let names = &self.facts.names;
        let values = names.iter().zip(floats(&pass.rows)).take(SHOWN);
        let values: Vec<_> = values.map(|(name, x)| format!("{name} = {x:.4e}")).collect();
        values.join(", ") + if names.len() > SHOWN { ", ..." } else { "" }
    }

    fn blame(&self, defect: Defect, point: &[f64]) -> Option<AnyError> {
        let (pass, layout) = (self.at(point), &self.facts.layout);
        let at = self.show(&pass);
        let (place, problem) = match (defect, pass.suspect) {
            (Defect::Quantity(row), _) => (
                *layout.rows.get(row)?,
                format!(
                    "it is not finite at {at}: define it wherever the priors lead, or narrow them"
                ),
            ),
            (Defect::Density | Defect::Gradient, Some((place, x))) => (
                place,
                format!(
                    "its log-density is {x} at {at}: choose priors that keep every argument valid, \
                     such as a positive one for a scale"
                ),
            ),
            _ => return None,
        };
        Some(layout.error(place, problem))
    }
}

/// The parameters and the derived quantities, as a program.
pub(super) struct Rows(Program);

impl Quantities<Vec<f64>> for &Rows {
    fn evaluate<R: Real<Scalar = f64>>(&self, x: &Vec<R>, values: &mut [R]) {
        if self.0.evaluate(&mut (&x[..], Some(&mut *values))).is_none() {
            values.fill(R::lit(f64::NAN));
        }
    }
}

#[test]
fn a_long_tour_is_placed_by_the_parameters_and_not_by_their_free_coordinates() {
    let model = |m: &super::Model| _ = m.parameter("rate", super::uniform(2.0, 4.0));
    let error = ChainError::TourTooLong { limit: 9, point: alloc::vec![0.0] };
    let message = format!("{}", Target::new(&model).unwrap().0.explain(error));
    assert!(message.contains("last at rate = 3.0000e0:"), "{message}");
}
