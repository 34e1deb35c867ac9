//! A Gaussian walk in each of the other Rust crates. Each returns the mean of x[0]².

use std::fmt::Debug;

use markov_chain_monte_carlo as mcmc;
use mini_mcmc::core::MarkovChain;
use mini_mcmc::distributions as mini;
use mini_mcmc::metropolis_hastings::MetropolisHastings;
use num_traits::Float;
use rand::{Rng, RngExt, SeedableRng};
use rand_distr::{Distribution, StandardNormal};
use regenmc::Generator;

use crate::Result;
use crate::workloads::Workload;

#[derive(Clone)]
struct Target<'a, W, const D: usize>(&'a W);

impl<W: Workload<D>, F: Float, const D: usize> mcmc::Target<[F; D]> for Target<'_, W, D> {
    #[inline]
    fn log_prob(&self, x: &[F; D]) -> f64 {
        self.0.plain(x).to_f64().unwrap()
    }
}

impl<W: Workload<D>, F: Float, const D: usize> mini::Target<F, f64> for Target<'_, W, D> {
    #[inline]
    fn unnorm_logp(&self, x: &[F]) -> f64 {
        self.0.plain::<F>(x.try_into().unwrap()).to_f64().unwrap()
    }
}

/// A Gaussian step of this scale. mini-mcmc has a proposal own its generator.
#[derive(Clone)]
struct Step<F, G = ()>(F, G);

impl<F: Float, const D: usize> mcmc::Proposal<[F; D]> for Step<F>
where
    StandardNormal: Distribution<F>,
{
    #[inline]
    fn propose<R: Rng + ?Sized>(&self, x: &[F; D], rng: &mut R) -> [F; D] {
        let mut y = *x;
        y.iter_mut().for_each(|y| *y = *y + self.0 * rng.sample(StandardNormal));
        y
    }
}

/// Unlike the crate's own `IsotropicGaussian`, this computes no density, being symmetric.
impl<F: Float> mini::Proposal<F, f64> for Step<F, Generator>
where
    StandardNormal: Distribution<F>,
{
    #[inline]
    fn sample(&mut self, x: &[F]) -> Vec<F> {
        x.iter().map(|&x| x + self.0 * self.1.sample(StandardNormal)).collect()
    }

    fn logp(&self, _: &[F], _: &[F]) -> f64 {
        0.0
    }

    fn set_seed(self, seed: u64) -> Self {
        Self(self.0, Generator::seed_from_u64(seed))
    }
}

pub fn markov_chain_monte_carlo<F: Float, const D: usize>(
    target: &impl Workload<D>,
    start: [F; D],
    seed: u64,
    scale: F,
    steps: u64,
) -> Result<f64>
where
    StandardNormal: Distribution<F>,
{
    let (target, mut rng) = (Target(target), Generator::seed_from_u64(seed));
    let (mut chain, mut sum) = (mcmc::Chain::new(start, &target)?, 0.0);
    for _ in 0..steps {
        chain.step(&target, &Step(scale, ()), &mut rng)?;
        sum += chain.state()[0].powi(2).to_f64().unwrap();
    }
    Ok(sum / steps as f64)
}

pub fn mini_mcmc<F: Float + Send + Debug + 'static, const D: usize>(
    target: &impl Workload<D>,
    start: [F; D],
    seed: u64,
    scale: F,
    steps: u64,
) -> f64
where
    StandardNormal: Distribution<F>,
{
    let step = Step(scale, Generator::seed_from_u64(seed));
    let sampler = MetropolisHastings::<F, f64, _, _>::new(Target(target), step, vec![start.into()]);
    let chain = &mut sampler.seed(seed).chains[0];
    (0..steps).map(|_| chain.step()[0].powi(2).to_f64().unwrap()).sum::<f64>() / steps as f64
}
