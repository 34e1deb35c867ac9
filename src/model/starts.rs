//! The points from which the tuner searches.
//!
//! It may want a million, and the closure loops over all the data. So a few runs of the closure each
//! leave a recipe for every coordinate, and a start follows the recipes of one run. That is a draw of
//! the prior, but where a prior depends on other parameters: it then has their values in that run.

use alloc::boxed::Box;
use alloc::vec;
use alloc::vec::Vec;

use rand_core::SeedableRng;

use super::warp::Warp;
use crate::density::draw;
use crate::{Density, Generator, Noise, Real, Reference, noise};

/// The standard deviation of a start where the prior gives none.
pub(super) const SPREAD: f64 = 2.0;
/// The least shape of a prior from which a search starts. Below it, most draws would underflow.
pub(super) const LEAST_SHAPE: f64 = 0.25;

/// Draws one free coordinate.
pub(super) type Recipe = Box<dyn Fn(&mut Generator) -> f64 + Send + Sync>;

/// What a `recipe` gives, or a number about 0 if that is not finite, as for a flat prior.
pub(super) fn follow(recipe: &Recipe, rng: &mut Generator) -> f64 {
    Some(recipe(rng)).filter(|x| x.is_finite()).unwrap_or_else(|| draw::normal(rng, 0.0, SPREAD))
}

/// The recipes of each run, and the warps that they know nothing of.
pub(super) struct Starts(pub(super) Vec<Vec<Recipe>>, pub(super) Vec<(usize, Warp)>);

/// Starts have no density, and the tuner asks for none.
impl Density<Vec<f64>> for Starts {
    fn log_density<R: Real<Scalar = f64>>(&self, _: &Vec<R>) -> R {
        R::lit(f64::NAN)
    }
}

impl Reference<Vec<f64>> for Starts {
    fn draw<R: Real<Scalar = f64>>(&self, x: &mut Vec<R>, noise: &mut impl Noise<R>) {
        let rng = &mut Generator::from_rng(noise.rng());
        for lane in 0..R::WIDTH {
            let recipes = &self.0[noise::index(rng, self.0.len())];
            x.iter_mut().zip(recipes).for_each(|(x, recipe)| x.set_lane(lane, follow(recipe, rng)));
            for &(i, warp) in &self.1 {
                let z = warp.inverse(x[i].lane(lane));
                x[i].set_lane(lane, z);
            }
        }
    }

    fn point(&self) -> Option<Vec<f64>> {
        Some(vec![0.0; self.0.first()?.len()])
    }
}
