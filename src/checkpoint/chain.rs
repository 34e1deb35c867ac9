//! Checkpoints of a chain, step by step or by tours.

use alloc::vec::Vec;
use core::marker::PhantomData;

use rand_core::{Rng, SeedableRng};
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::sums::{CountsForm, SumsForm};
use super::{CheckpointError, Number, Stored, form, kind};
use crate::chain::engine::Engine;
use crate::kernel::Walker;
use crate::private::Private;
use crate::{Chain, Density, Generator, Kernel, Scalar, State, Tours};

/// The attempts to land by which a teleport is recognised.
const TRIAL_LANDINGS: usize = 8;

form!(ChainForm<X> {
    state: X,
    /// As the chain holds it, which after local moves may differ by rounding from the next.
    log_density: Number,
    evaluated_log_density: Number,
    /// The last sum of local changes, and what was rounded off it.
    rounding: [Number; 2],
    /// In the `postcard` encoding, and the `u64` that it gives next.
    generator: Vec<u8>,
    generator_next: u64,
    counts: CountsForm,
});

/// Where a [`Chain`] stands, with its generator and counts, from [`Chain::checkpoint`].
#[derive(Clone, Debug, PartialEq)]
pub struct SavedChain<X, F = f64>(ChainForm<X>, PhantomData<F>);

impl<X, F> SavedChain<X, F> {
    /// The state.
    pub fn state(&self) -> &X {
        &self.0.state
    }
}

impl<X> ChainForm<X> {
    fn with_state<Y>(&self, state: Y) -> ChainForm<Y> {
        let Self { log_density, evaluated_log_density, rounding, generator_next, .. } = *self;
        let (generator, counts) = (self.generator.clone(), self.counts.clone());
        ChainForm {
            state,
            log_density,
            evaluated_log_density,
            rounding,
            generator,
            generator_next,
            counts,
        }
    }
}

impl<X: Stored, F: Stored> Stored for SavedChain<X, F> {
    type Form = ChainForm<X::Form>;
    kind!("chain"; X, F);

    fn to_form(&self) -> Self::Form {
        self.0.with_state(self.state().to_form())
    }

    fn from_form(form: Self::Form) -> Result<Self, CheckpointError> {
        let inside = form.log_density.0.is_finite();
        CheckpointError::require(inside, "the chain stands outside the support")?;
        Ok(Self(form.with_state(()).with_state(X::from_form(form.state)?), PhantomData))
    }
}

impl<T, K, X, G, F> Chain<T, K, X, G, F>
where
    T: Density<X, F>,
    K: Kernel<T, X, F>,
    X: State<F>,
    G: Rng + Clone + Serialize + DeserializeOwned,
    F: Scalar + Stored,
{
    /// All that has changed since the chain was built. The target and the kernel are not in it.
    ///
    /// # Errors
    /// If the generator fails to serialize.
    pub fn checkpoint(&self) -> Result<SavedChain<X, F>, CheckpointError> {
        let rng = &self.engine.noise;
        let form = ChainForm {
            state: self.state().clone(),
            log_density: Number::of(self.log_density()),
            rounding: <[F; 2]>::from(self.engine.site.carry).map(Number::of),
            evaluated_log_density: Number::of(
                self.target.log_density::<F>(self.state().as_plain()),
            ),
            generator: postcard::to_allocvec(rng).map_err(CheckpointError::invalid)?,
            generator_next: rng.clone().next_u64(),
            counts: (&self.counts()).into(),
        };
        Ok(SavedChain(form, PhantomData))
    }

    /// Puts this chain where `saved` stood. With the same kernel it goes on with the same bits.
    ///
    /// # Errors
    /// If the density has changed at that state, or the generator is of another type. The chain is
    /// then as it was.
    pub fn restore(&mut self, saved: SavedChain<X, F>) -> Result<(), CheckpointError> {
        self.engine = self.restored(saved.0)?;
        Ok(())
    }

    fn restored(&self, saved: ChainForm<X>) -> Result<ChainEngine<T, K, X, G, F>, CheckpointError> {
        let rng = postcard::from_bytes::<G>(&saved.generator).ok();
        let rng = rng.filter(|rng| rng.clone().next_u64() == saved.generator_next);
        let rng = rng.ok_or(CheckpointError::Changed("type of the generator"))?;
        let mut engine = Engine::<X, F, _, _>::new(&self.target, &self.kernel, saved.state, rng)
            .map_err(CheckpointError::invalid)?;
        let site = &mut engine.site;
        if site.start(&self.target).is_err() || !saved.evaluated_log_density.is(site.log_density) {
            return Err(CheckpointError::Changed("density"));
        }
        (site.log_density, site.counts) = (saved.log_density.get(), (&saved.counts).into());
        site.carry = saved.rounding.map(Number::get).into();
        Ok(engine)
    }

    /// a and β at some fixed draws of the reference, which depend on it, on c and on the density.
    fn trial_landings(&self) -> Result<Vec<[Number; 2]>, CheckpointError> {
        let (x, rng) = (self.state().clone(), Generator::seed_from_u64(0));
        let Engine { mut site, mut workspace, mut noise } =
            Engine::<X, F, _, _>::new(&self.target, &self.kernel, x, rng)
                .map_err(CheckpointError::invalid)?;
        let attempt = |_| {
            let mut walker = Walker { target: &self.target, site: &mut site };
            self.kernel.try_landing::<F>(&mut walker, &mut workspace, &mut noise, true, Private);
            [site.visit.landing_probability, site.visit.beta].map(Number::of)
        };
        Ok((0..TRIAL_LANDINGS).map(attempt).collect())
    }
}

type ChainEngine<T, K, X, G, F> = Engine<X, F, <K as Kernel<T, X, F>>::Workspace<F>, G>;

form!(ToursForm<C> {
    chain: C,
    sums: SumsForm,
    log_c: Option<Number>,
    /// The quantities at the state.
    values: Vec<Number>,
    trial_landings: Vec<[Number; 2]>,
});

/// A [`SavedChain`] and the sums over its tours, from [`Tours::checkpoint`].
#[derive(Clone, Debug, PartialEq)]
pub struct SavedTours<X, F = f64>(ToursForm<SavedChain<X, F>>);

impl<X: Stored, F: Scalar + Stored> Stored for SavedTours<X, F> {
    type Form = ToursForm<ChainForm<X::Form>>;
    kind!("tours"; X, F);

    fn to_form(&self) -> Self::Form {
        let ToursForm { chain, sums, log_c, values, trial_landings } = &self.0;
        ToursForm {
            chain: chain.to_form(),
            sums: sums.clone(),
            log_c: *log_c,
            values: values.clone(),
            trial_landings: trial_landings.clone(),
        }
    }

    fn from_form(form: Self::Form) -> Result<Self, CheckpointError> {
        let ToursForm { chain, sums, log_c, values, trial_landings } = form;
        sums.get::<F>()?;
        let chain = SavedChain::from_form(chain)?;
        Ok(Self(ToursForm { chain, sums, log_c, values, trial_landings }))
    }
}

impl<T, K, X, G, H, const Q: usize, F> Tours<Chain<T, K, X, G, F>, H, Q, F>
where
    T: Density<X, F>,
    K: Kernel<T, X, F>,
    X: State<F>,
    G: Rng + Clone + Serialize + DeserializeOwned,
    H: Fn(&X) -> [F; Q],
    F: Scalar + Stored,
{
    /// As [`Chain::checkpoint`], with the sums. It may be taken in the middle of a tour, but not
    /// before the chain [has landed](Self::has_landed).
    pub fn checkpoint(&self) -> Result<SavedTours<X, F>, CheckpointError> {
        CheckpointError::require(self.has_landed(), "the chain has yet to land: advance it first")?;
        Ok(SavedTours(ToursForm {
            chain: self.chain.checkpoint()?,
            sums: SumsForm::of(&self.estimator.tally),
            log_c: self.estimator.log_c.map(Number::of),
            values: (self.quantities)(self.chain.state()).map(Number::of).into(),
            trial_landings: self.chain.trial_landings()?,
        }))
    }

    /// As [`Chain::restore`], with the sums.
    ///
    /// # Errors
    /// Also if a quantity has changed at the state, or the teleport at a few of its draws.
    pub fn restore(&mut self, SavedTours(saved): SavedTours<X, F>) -> Result<(), CheckpointError> {
        let changed = CheckpointError::Changed;
        let engine = self.chain.restored(saved.chain.0)?;
        let values = (self.quantities)(X::from_plain(&engine.site.position));
        let log_c = self.chain.kernel.regeneration(Private).map(|(_, log_c)| log_c);
        if saved.values.len() != Q || !saved.values.iter().zip(values).all(|(a, b)| a.is(b)) {
            return Err(changed("list of quantities"));
        } else if saved.log_c != log_c.map(Number::of) {
            return Err(changed("teleport's log c"));
        } else if saved.trial_landings != self.chain.trial_landings()? {
            return Err(changed("density or the reference"));
        }
        self.estimator.tally = saved.sums.get_in(super::values::to_array)?;
        (self.chain.engine, self.estimator.log_c) = (engine, log_c);
        self.landing = crate::chain::landing::Landing::Done;
        Ok(())
    }
}
