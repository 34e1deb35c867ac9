//! The stored forms of what the tuner makes.

use alloc::boxed::Box;
use alloc::string::String;
use alloc::vec::Vec;
use alloc::{format, vec};

use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::run::VerdictForm;
use super::values::Point;
use super::{CheckpointError, Number, Stored, form, kind, version};
use crate::density::{Component, Full, Metric};
use crate::kernel::Advice;
use crate::kernel::Then;
use crate::kernel::fitted::moves::Moves;
use crate::kernel::fitted::{Law, Laws};
use crate::state::convert;
use crate::tune::{FittedKernel, FittedMixture, Gait, Journal};
use crate::{
    Compose, Density, MetropolisHastings, Mixture, RandomWalk, Scalar, StudentT, Teleport,
};

/// What the tuner of release 0.1.0 fitted.
type First<X, F> =
    Then<MetropolisHastings<RandomWalk<Full<Vec<X>, X>>>, Teleport<FittedMixture<X, F>, F>>;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum GaitForm {
    Walk,
    Axis,
    CrankNicolson,
    Leapfrog(u32),
    Split(u32),
}

form!(MovesForm<C> { charts: C, gait: GaitForm, size: Number });
form!(AdviceForm { verdict: VerdictForm, start: Option<Vec<Number>> });
form!(FittedForm<C, T> {
    moves: MovesForm<C>,
    repeats: u32,
    teleport: Option<T>,
    /// The moves on the levels of the ladder, if it has any.
    bridge: Option<MovesForm<C>>,
    ladder: Vec<Number>,
    advice: Option<AdviceForm>,
});

/// A form that has another shape in version 1.
pub enum Since1<A, B> {
    First(Box<A>),
    Later(Box<B>),
}

impl<A: Serialize, B: Serialize> Serialize for Since1<A, B> {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        match self {
            Self::First(form) => form.serialize(to),
            Self::Later(form) => form.serialize(to),
        }
    }
}

impl<'de, A: Deserialize<'de>, B: Deserialize<'de>> Deserialize<'de> for Since1<A, B> {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        match version::current() {
            1 => Box::deserialize(from).map(Self::First),
            _ => Box::deserialize(from).map(Self::Later),
        }
    }
}

type Charts<F> = <Laws<Vec<F>, F> as Stored>::Form;

fn moves_form<F: Scalar + Stored<Form = Number>>(moves: &Moves<F>) -> MovesForm<Charts<F>> {
    let gait = match moves.gait {
        Gait::Walk => GaitForm::Walk,
        Gait::Axis => GaitForm::Axis,
        Gait::CrankNicolson => GaitForm::CrankNicolson,
        Gait::Leapfrog(steps) => GaitForm::Leapfrog(steps),
        Gait::Split(steps) => GaitForm::Split(steps),
    };
    let charts: Laws<Vec<F>, F> = Mixture::from_components(moves.charts.clone());
    MovesForm { charts: charts.to_form(), gait, size: Number::of(moves.size) }
}

fn moves<F: Scalar + Stored<Form = Number>>(
    form: MovesForm<Charts<F>>,
) -> Result<Moves<F>, CheckpointError> {
    let (gait, steps) = match form.gait {
        GaitForm::Walk => (Gait::Walk, 1),
        GaitForm::Axis => (Gait::Axis, 1),
        GaitForm::CrankNicolson => (Gait::CrankNicolson, 1),
        GaitForm::Leapfrog(steps) => (Gait::Leapfrog(steps), steps),
        GaitForm::Split(steps) => (Gait::Split(steps), steps),
    };
    let (charts, size) =
        (Laws::<Vec<F>, F>::from_form(form.charts)?.components().to_vec(), form.size.get());
    crate::Hmc::new(size, steps)?;
    let alike = charts.iter().all(|chart| chart.law().parts().2 == charts[0].law().parts().2);
    CheckpointError::require(alike, "its charts differ in their degrees of freedom")?;
    Ok(Moves { charts, gait, size })
}

type Plain<X, S> = Teleport<Laws<X, <X as Point>::Float, S>, <X as Point>::Float>;

/// A teleport to the same laws, with their scales in another form.
fn rescaled<X: Point, S: crate::density::Scale<X::Float>, T>(
    teleport: &Plain<X, S>,
    scale: impl Fn(&S) -> Option<T>,
) -> Option<Plain<X, T>> {
    let component = |old: &Component<Law<X, X::Float, S>, X::Float>| {
        let (centre, own, dof, log_peak) = old.law().parts();
        let law = StudentT::from_parts(centre.clone(), scale(own)?, dof, log_peak);
        Some(Component::from_parts(law, old.weight(), old.coefficient()))
    };
    let components =
        teleport.reference().components().iter().map(component).collect::<Option<_>>()?;
    let mut new = Teleport::new(Mixture::from_components(components), teleport.log_c()).ok()?;
    new.tuned = teleport.tuned;
    Some(new)
}

impl<X: Point<Float = F>, F: Scalar + Stored<Form = Number>> FittedKernel<X, F> {
    /// The kernel that takes the same steps as one of release 0.1.0.
    fn from_first(Then { first, second }: First<X, F>) -> Option<Self> {
        let dense = |scale: &Full<Vec<X>, X>| {
            let rows = scale.whitening().iter().map(|row| row.coordinates().to_vec());
            Some(Metric::Dense(Full::from_whitening(rows.collect())))
        };
        let centre =
            second.reference().components().first()?.law().parts().0.coordinates().to_vec();
        let chart =
            StudentT::with_scale(centre, dense(first.proposal().scale())?, F::lit(1.0)).ok()?;
        let moves = Moves {
            charts: vec![Component::new(chart, F::lit(1.0))],
            gait: Gait::Walk,
            size: F::lit(1.0),
        };
        let jump = rescaled(&second, dense)?.annealed(Moves::none(), Vec::new()).ok();
        Some(Self { moves, repeats: 1, jump, advice: None })
    }

    /// The converse, which only the checksum of a version 1 checkpoint around this one needs.
    fn to_first(&self) -> Option<First<X, F>> {
        let full = |metric: &Metric<F>| match metric {
            Metric::Dense(full) => Some(Full::from_whitening(
                full.whitening().iter().map(|row| convert(row)).collect(),
            )),
            _ => None,
        };
        let walk = RandomWalk::from_scale(full(self.moves.charts[0].law().parts().1)?);
        Some(MetropolisHastings::new(walk).then(rescaled(&self.jump.as_ref()?.teleport, full)?))
    }
}

impl<X: Point<Float = F>, F: Scalar + Stored<Form = Number>> Stored for FittedKernel<X, F> {
    type Form = Since1<
        <First<X, F> as Stored>::Form,
        FittedForm<Charts<F>, <Teleport<Laws<X, F>, F> as Stored>::Form>,
    >;

    fn kind() -> String {
        match version::current() {
            1 => First::<X, F>::kind(),
            _ => format!("fitted_kernel({})", X::kind()),
        }
    }

    fn to_form(&self) -> Self::Form {
        if let Some(first) = (version::current() == 1).then(|| self.to_first()).flatten() {
            return Since1::First(Box::new(first.to_form()));
        }
        let annealed = self.jump.as_ref().filter(|jump| !jump.ladder.is_empty());
        Since1::Later(Box::new(FittedForm {
            moves: moves_form(&self.moves),
            repeats: self.repeats,
            teleport: self.jump.as_ref().map(|jump| jump.teleport.to_form()),
            bridge: annealed.map(|jump| moves_form(&jump.bridge)),
            ladder: annealed.map_or(Vec::new(), |jump| jump.ladder.to_form()),
            advice: self.advice.as_ref().map(|Advice { verdict, start }| AdviceForm {
                verdict: VerdictForm::of(*verdict),
                start: start.as_ref().map(Stored::to_form),
            }),
        }))
    }

    fn from_form(form: Self::Form) -> Result<Self, CheckpointError> {
        const MISFIT: &str = "its parts do not fit together";
        let form = match form {
            Since1::First(form) => {
                return Self::from_first(Stored::from_form(*form)?)
                    .ok_or(CheckpointError::invalid(MISFIT));
            }
            Since1::Later(form) => *form,
        };
        let advice = |AdviceForm { verdict, start }| {
            Ok::<_, CheckpointError>(Advice {
                verdict: verdict.get(),
                start: start.map(Stored::from_form).transpose()?,
            })
        };
        let (own, advice) = (moves::<F>(form.moves)?, form.advice.map(advice).transpose()?);
        let (point, start) =
            (own.charts[0].law().parts().0, advice.as_ref().and_then(|it| it.start.as_ref()));
        // An array takes no heed of the length that it is built for.
        let fits = X::build(point.len(), |_| F::lit(0.0));
        let valid = X::slice::<F>(&fits).len() == point.len()
            && start.map_or(form.teleport.is_some(), |start| start.len() == point.len())
            && form.bridge.is_none() == form.ladder.is_empty()
            && (u32::from(form.teleport.is_none())..=1 << 20).contains(&form.repeats);
        CheckpointError::require(valid, MISFIT)?;
        let bridge = form.bridge.map_or(Ok(Moves::none()), moves)?;
        bridge.charts.iter().try_for_each(|chart| chart.law().validate(point))?;
        let jump = match form.teleport.map(Teleport::<Laws<X, F>, F>::from_form).transpose()? {
            Some(teleport) => {
                teleport.reference().validate(&convert(point))?;
                Some(teleport.annealed(bridge, Stored::from_form(form.ladder)?)?)
            }
            None => None,
        };
        Ok(Self { moves: own, repeats: form.repeats, jump, advice })
    }
}

form!(JournalForm {
    calls: u64,
    /// A hash of each point, and the bits of the log-density there and of any gradient.
    entries: Vec<(u64, Vec<u64>)>,
});

impl Stored for Journal {
    type Form = JournalForm;
    kind!("journal");

    fn to_form(&self) -> JournalForm {
        JournalForm { calls: self.calls, entries: self.entries.clone().into_iter().collect() }
    }

    fn from_form(JournalForm { calls, entries }: JournalForm) -> Result<Self, CheckpointError> {
        CheckpointError::require(
            entries.iter().all(|entry| !entry.1.is_empty()),
            "an entry has no value",
        )?;
        Ok(Self { calls, entries: entries.into_iter().collect() })
    }
}
