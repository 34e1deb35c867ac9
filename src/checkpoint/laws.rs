//! The stored forms of scales and references. Normalising constants are computed anew.

use alloc::vec::Vec;
use core::ops::Range;

use serde::{Deserialize, Serialize};

use super::values::{Point, to_array};
use super::{CheckpointError, Number, Stored, form, kind};
use crate::density::scale::Triangle;
use crate::density::{
    Component, Diagonal, Either, FiniteSet, Full, Isotropic, LowRank, Metric, Scale,
};
use crate::private::Private;
use crate::{Error, Mixture, Normal, Reference, Scalar, State, StudentT, Uniform, UniformSet};

impl<F: Scalar + Stored> Stored for Isotropic<F> {
    type Form = Number;
    kind!("isotropic"; F);

    fn to_form(&self) -> Number {
        Number::of(self.diagonal(0))
    }

    fn from_form(form: Number) -> Result<Self, CheckpointError> {
        Ok(Self::new(form.get())?)
    }
}

impl<X: Point> Stored for Diagonal<X> {
    type Form = X::Form;
    kind!("diagonal"; X);

    fn to_form(&self) -> X::Form {
        self.scales.to_form()
    }

    fn from_form(form: X::Form) -> Result<Self, CheckpointError> {
        Ok(Self::new(X::from_form(form)?)?)
    }
}

form!(FullForm<M> {
    /// L⁻¹, where the covariance is LLᵀ.
    whitening: M,
});

impl<M: Stored + AsRef<[X]>, X: Point> Stored for Full<M, X> {
    type Form = FullForm<M::Form>;
    kind!("full"; X);

    fn to_form(&self) -> Self::Form {
        FullForm { whitening: self.whitening().to_form() }
    }

    fn from_form(form: Self::Form) -> Result<Self, CheckpointError> {
        let scale = Self::from_whitening(M::from_form(form.whitening)?);
        scale.validate(scale.whitening().as_ref().len())?;
        Ok(scale)
    }
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum MetricForm {
    Diagonal(Vec<Number>),
    Dense(FullForm<Vec<Vec<Number>>>),
    LowRank(LowRankForm),
}

form!(LowRankForm {
    scales: Vec<Number>,
    /// Each direction, after the factor by which it is stretched.
    directions: Vec<(Number, Vec<Number>)>,
});

impl<F: Scalar + Stored<Form = Number>> Stored for Metric<F> {
    type Form = MetricForm;
    kind!("metric"; F);

    fn to_form(&self) -> MetricForm {
        match self {
            Self::Diagonal(scale) => MetricForm::Diagonal(scale.to_form()),
            Self::Dense(scale) => MetricForm::Dense(scale.to_form()),
            Self::LowRank(scale) => MetricForm::LowRank(LowRankForm {
                scales: scale.diagonal.to_form(),
                directions: scale.directions().to_form(),
            }),
        }
    }

    fn from_form(form: MetricForm) -> Result<Self, CheckpointError> {
        match form {
            MetricForm::Diagonal(scale) => Stored::from_form(scale).map(Self::Diagonal),
            MetricForm::Dense(scale) => Stored::from_form(scale).map(Self::Dense),
            MetricForm::LowRank(LowRankForm { scales, directions }) => {
                let directions: Vec<(F, Vec<F>)> = Stored::from_form(directions)?;
                Ok(Self::LowRank(LowRank::new(Stored::from_form(scales)?, &directions)?))
            }
        }
    }
}

/// A stored reference that determines its states, so that a mixture of such can be checked.
pub trait StoredLaw<F: Scalar>: Stored + Reference<Self::State, F> {
    type State: State<F>;
}

form!(NormalForm<X, S> { mean: X, scale: S });

impl<X: Point, S: Stored + Scale<X::Float>> Stored for Normal<X, S, X::Float> {
    type Form = NormalForm<X::Form, S::Form>;
    kind!("normal"; X, S);

    fn to_form(&self) -> Self::Form {
        let (mean, scale) = self.parts();
        NormalForm { mean: mean.to_form(), scale: scale.to_form() }
    }

    fn from_form(form: Self::Form) -> Result<Self, CheckpointError> {
        Ok(Self::with_scale(X::from_form(form.mean)?, S::from_form(form.scale)?)?)
    }
}

impl<X: Point, S: Stored + Scale<X::Float>> StoredLaw<X::Float> for Normal<X, S, X::Float> {
    type State = X;
}

form!(StudentForm<X, S> { location: X, scale: S, degrees_of_freedom: Number });

impl<X: Point, S: Stored + Scale<X::Float>> Stored for StudentT<X, S, X::Float> {
    type Form = StudentForm<X::Form, S::Form>;
    kind!("student_t"; X, S);

    fn to_form(&self) -> Self::Form {
        let (location, scale, dof, _) = self.parts();
        let degrees_of_freedom = Number::of(dof);
        StudentForm { location: location.to_form(), scale: scale.to_form(), degrees_of_freedom }
    }

    fn from_form(form: Self::Form) -> Result<Self, CheckpointError> {
        let (location, scale) = (X::from_form(form.location)?, S::from_form(form.scale)?);
        Ok(Self::with_scale(location, scale, form.degrees_of_freedom.get())?)
    }
}

impl<X: Point, S: Stored + Scale<X::Float>> StoredLaw<X::Float> for StudentT<X, S, X::Float> {
    type State = X;
}

form!(BoundsForm<X> { low: X, high: X });

impl<X: Point> Stored for Uniform<X, X::Float> {
    type Form = BoundsForm<X::Form>;
    kind!("uniform"; X);

    fn to_form(&self) -> Self::Form {
        BoundsForm { low: self.low.to_form(), high: self.high.to_form() }
    }

    fn from_form(form: Self::Form) -> Result<Self, CheckpointError> {
        Ok(Self::new(X::from_form(form.low)?, X::from_form(form.high)?)?)
    }
}

impl<X: Point> StoredLaw<X::Float> for Uniform<X, X::Float> {
    type State = X;
}

impl<X: Stored> Stored for Range<X> {
    type Form = BoundsForm<X::Form>;
    kind!("range"; X);

    fn to_form(&self) -> Self::Form {
        BoundsForm { low: self.start.to_form(), high: self.end.to_form() }
    }

    fn from_form(form: Self::Form) -> Result<Self, CheckpointError> {
        Ok(X::from_form(form.low)?..X::from_form(form.high)?)
    }
}

impl<S: Stored + FiniteSet> Stored for UniformSet<S> {
    type Form = S::Form;
    kind!("uniform_set"; S);

    fn to_form(&self) -> S::Form {
        self.0.to_form()
    }

    fn from_form(form: S::Form) -> Result<Self, CheckpointError> {
        Ok(Self::new(S::from_form(form)?)?)
    }
}

impl<S: Stored + FiniteSet<Member: State<F>>, F: Scalar> StoredLaw<F> for UniformSet<S> {
    type State = S::Member;
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum EitherForm<A, B> {
    Left(A),
    Right(B),
}

impl<A: Stored, B: Stored> Stored for Either<A, B> {
    type Form = EitherForm<A::Form, B::Form>;
    kind!("either"; A, B);

    fn to_form(&self) -> Self::Form {
        match self {
            Self::Left(law) => EitherForm::Left(law.to_form()),
            Self::Right(law) => EitherForm::Right(law.to_form()),
        }
    }

    fn from_form(form: Self::Form) -> Result<Self, CheckpointError> {
        match form {
            EitherForm::Left(law) => A::from_form(law).map(Self::Left),
            EitherForm::Right(law) => B::from_form(law).map(Self::Right),
        }
    }
}

impl<A: StoredLaw<F>, B: StoredLaw<F, State = A::State>, F: Scalar> StoredLaw<F> for Either<A, B> {
    type State = A::State;
}

/// What owns the components of a mixture.
pub trait Owner<T>: AsRef<[T]> + Sized {
    fn own(list: Vec<T>) -> Result<Self, CheckpointError>;
}

impl<T> Owner<T> for Vec<T> {
    fn own(list: Self) -> Result<Self, CheckpointError> {
        Ok(list)
    }
}

impl<T, const N: usize> Owner<T> for [T; N] {
    fn own(list: Vec<T>) -> Result<Self, CheckpointError> {
        to_array(list)
    }
}

form!(ComponentForm<L> { weight: Number, law: L });

impl<C: Owner<Component<L, F>>, L: StoredLaw<F>, F: Scalar + Stored> Stored for Mixture<C, L, F> {
    type Form = Vec<ComponentForm<L::Form>>;
    kind!("mixture"; L, F);

    fn to_form(&self) -> Self::Form {
        let form = |part: &Component<L, F>| ComponentForm {
            weight: Number::of(part.weight()),
            law: part.law().to_form(),
        };
        self.components().iter().map(form).collect()
    }

    /// The weights are taken as they are: to normalise them again could change their last bits.
    fn from_form(form: Self::Form) -> Result<Self, CheckpointError> {
        let component = |form: ComponentForm<L::Form>| {
            Ok(Component::new(L::from_form(form.law)?, form.weight.get()))
        };
        let components = form.into_iter().map(component).collect::<Result<_, CheckpointError>>()?;
        let mixture = Self::from_components(C::own(components)?);
        let empty = Error::Parameter { name: "the mixture", index: None, requirement: "not empty" };
        let point: L::State = mixture.point().ok_or(empty)?;
        crate::Density::validate(&mixture, &point)?;
        Ok(mixture)
    }

    /// That tuner ended each mixture with two wide components of these weights.
    fn is_fitted_in_version_1(&self, _: Private) -> bool {
        let [_, .., wide, base] = self.components() else { return false };
        let weighs =
            |part: &Component<L, F>, share: f64| (part.weight().as_f64() - share).abs() < 1e-6;
        weighs(wide, 0.035) && weighs(base, 0.015)
    }
}
