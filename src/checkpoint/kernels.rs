//! The stored forms of proposals and kernels.

use super::{CheckpointError, Number, Stored, form, kind};
use crate::density::Scale;
use crate::kernel::{Annealed, Barker, Hmc, Mala, Metropolis, Mix, Repeat, Then};
use crate::private::Private;
use crate::{Compose, Independent, MetropolisHastings, RandomWalk, Scalar, Teleport};

form!(WalkForm<S> { scale: S });

impl<S: Stored> Stored for RandomWalk<S> {
    type Form = WalkForm<S::Form>;
    kind!("random_walk"; S);

    fn to_form(&self) -> Self::Form {
        WalkForm { scale: self.scale().to_form() }
    }

    fn from_form(form: Self::Form) -> Result<Self, CheckpointError> {
        S::from_form(form.scale).map(Self::from_scale)
    }
}

impl<S: Stored> Stored for RandomWalk<S, true> {
    type Form = WalkForm<S::Form>;
    kind!("gaussian_walk"; S);

    fn to_form(&self) -> Self::Form {
        WalkForm { scale: self.scale().to_form() }
    }

    fn from_form(form: Self::Form) -> Result<Self, CheckpointError> {
        RandomWalk::<S>::from_form(form).map(RandomWalk::gaussian)
    }
}

impl<L: Stored> Stored for Independent<L> {
    type Form = L::Form;
    kind!("independent"; L);

    fn to_form(&self) -> L::Form {
        self.0.to_form()
    }

    fn from_form(form: L::Form) -> Result<Self, CheckpointError> {
        L::from_form(form).map(Self)
    }
}

form!(HastingsForm<P> { proposal: P });

macro_rules! rules {
    ($($rule:ident $name:literal),*) => {$(
        impl<P: Stored> Stored for MetropolisHastings<P, $rule> {
            type Form = HastingsForm<P::Form>;
            kind!($name; P);

            fn to_form(&self) -> Self::Form {
                HastingsForm { proposal: self.proposal().to_form() }
            }

            fn from_form(form: Self::Form) -> Result<Self, CheckpointError> {
                Ok(MetropolisHastings::new(P::from_form(form.proposal)?).with_rule($rule))
            }
        }
    )*};
}
rules!(Metropolis "metropolis", Barker "barker");

form!(TeleportForm<L> {
    reference: L,
    log_c: Number,
    #[serde(default, with = "super::version::since_2")]
    tuned: Option<bool>,
});

impl<L: Stored, F: Scalar + Stored> Stored for Teleport<L, F> {
    type Form = TeleportForm<L::Form>;
    kind!("teleport"; L, F);

    fn to_form(&self) -> Self::Form {
        let (reference, log_c) = (self.reference().to_form(), Number::of(self.log_c()));
        TeleportForm { reference, log_c, tuned: Some(self.tuned) }
    }

    fn from_form(form: Self::Form) -> Result<Self, CheckpointError> {
        let mut teleport = Self::new(L::from_form(form.reference)?, form.log_c.get())?;
        teleport.tuned =
            form.tuned.unwrap_or_else(|| teleport.reference().is_fitted_in_version_1(Private));
        Ok(teleport)
    }
}

form!(AnnealedForm<T, B, S> { teleport: T, bridge: B, ladder: S });

impl<L: Stored, B: Stored, S: Stored + AsRef<[F]>, F: Scalar + Stored> Stored
    for Annealed<L, B, S, F>
{
    type Form = AnnealedForm<TeleportForm<L::Form>, B::Form, S::Form>;
    kind!("annealed"; Teleport<L, F>, B);

    fn to_form(&self) -> Self::Form {
        let Self { teleport, bridge, ladder } = self;
        AnnealedForm {
            teleport: teleport.to_form(),
            bridge: bridge.to_form(),
            ladder: ladder.to_form(),
        }
    }

    fn from_form(form: Self::Form) -> Result<Self, CheckpointError> {
        let (bridge, ladder) = (B::from_form(form.bridge)?, S::from_form(form.ladder)?);
        Ok(Teleport::from_form(form.teleport)?.annealed(bridge, ladder)?)
    }
}

form!(ThenForm<A, B> { first: A, second: B });

impl<A: Stored, B: Stored> Stored for Then<A, B> {
    type Form = ThenForm<A::Form, B::Form>;
    kind!("then"; A, B);

    fn to_form(&self) -> Self::Form {
        ThenForm { first: self.first.to_form(), second: self.second.to_form() }
    }

    fn from_form(form: Self::Form) -> Result<Self, CheckpointError> {
        Ok(Self { first: A::from_form(form.first)?, second: B::from_form(form.second)? })
    }
}

form!(MixForm<A, B> { first: A, second: B, probability_of_second: Number });

impl<A: Stored + Compose, B: Stored, F: Scalar + Stored> Stored for Mix<A, B, F> {
    type Form = MixForm<A::Form, B::Form>;
    kind!("mix"; A, B, F);

    fn to_form(&self) -> Self::Form {
        let ThenForm { first, second } = self.kernels.to_form();
        MixForm { first, second, probability_of_second: Number::of(self.probability) }
    }

    fn from_form(form: Self::Form) -> Result<Self, CheckpointError> {
        let (first, second) = (A::from_form(form.first)?, B::from_form(form.second)?);
        Ok(first.mix(form.probability_of_second.get(), second)?)
    }
}

form!(RepeatForm<K> { kernel: K, times: u32 });

impl<K: Stored + Compose> Stored for Repeat<K> {
    type Form = RepeatForm<K::Form>;
    kind!("repeat"; K);

    fn to_form(&self) -> Self::Form {
        RepeatForm { kernel: self.kernel.to_form(), times: self.times }
    }

    fn from_form(form: Self::Form) -> Result<Self, CheckpointError> {
        Ok(K::from_form(form.kernel)?.repeat(form.times)?)
    }
}

form!(HamiltonianForm<S> { metric: S, step_size: Number, leapfrog_steps: u32, jitter: bool });

impl<S: Stored + Scale<F>, F: Scalar + Stored> Stored for Hmc<S, F> {
    type Form = HamiltonianForm<S::Form>;
    kind!("hmc"; S, F);

    fn to_form(&self) -> Self::Form {
        HamiltonianForm {
            metric: self.metric().to_form(),
            step_size: Number::of(self.step_size()),
            leapfrog_steps: self.steps(),
            jitter: self.jitter,
        }
    }

    fn from_form(form: Self::Form) -> Result<Self, CheckpointError> {
        let kernel = Hmc::new(form.step_size.get(), form.leapfrog_steps)?;
        let kernel = kernel.with_metric(S::from_form(form.metric)?);
        Ok(if form.jitter { kernel } else { kernel.without_jitter() })
    }
}

impl<S: Stored + Scale<F>, F: Scalar + Stored> Stored for Mala<S, F> {
    type Form = HamiltonianForm<S::Form>;
    kind!("mala"; S, F);

    fn to_form(&self) -> Self::Form {
        self.0.to_form()
    }

    fn from_form(form: Self::Form) -> Result<Self, CheckpointError> {
        CheckpointError::require(form.leapfrog_steps == 1, "MALA takes one leapfrog step")?;
        Hmc::from_form(form).map(Self)
    }
}
