//! Targets for the tests of the stages.

use alloc::vec;
use alloc::vec::Vec;

use super::Probe;
use super::chains::Chains;
use super::region::Region;
use crate::Batched;
use crate::density::WithGradient;

pub(crate) type Target<'a> = &'a (dyn Fn(&Vec<f64>) -> f64 + Sync);

/// A `target` in `d` dimensions, with a gradient by central differences if it is to be `exact`.
pub(crate) fn probe(target: Target<'_>, d: usize, exact: bool, seed: u64) -> Probe<'_> {
    let slope = move |x: &Vec<f64>, gradient: &mut Vec<f64>| {
        let mut y = x.clone();
        for (i, slope) in gradient.iter_mut().enumerate() {
            let [up, down] = [1e-6, -1e-6].map(|step| {
                y[i] = x[i] + step;
                target(&y)
            });
            (*slope, y[i]) = ((up - down) / 2e-6, x[i]);
        }
    };
    let mut probe = Probe::new(
        Batched::automatic(WithGradient::new(target, slope), &vec![0.0; d]).unwrap(),
        f64::EPSILON,
        seed,
    );
    probe.has_gradient = exact;
    probe
}

pub(crate) fn cube(d: usize, reach: f64) -> Region<'static> {
    Region::between(vec![-reach; d], vec![reach; d])
}

pub(crate) fn starts(count: usize, region: &mut Region, probe: &mut Probe) -> Chains {
    Chains::at(region.draws(count, |_| 1.0, &mut probe.streams.generator()), probe).unwrap()
}

pub(crate) fn squares(x: &[f64]) -> f64 {
    x.iter().map(|x| x * x).sum()
}

/// The logarithm of a sum of round normal laws, each with its weight, width and place on the diagonal.
pub(crate) fn bells(x: &[f64], laws: &[[f64; 3]]) -> f64 {
    let term = |&[weight, sd, at]: &[f64; 3]| {
        weight.ln() + x.iter().map(|&x| crate::density::log_pdf::normal(x, at, sd)).sum::<f64>()
    };
    laws.iter().map(term).fold(f64::NEG_INFINITY, crate::Real::log_add_exp)
}

/// Neal's funnel.
pub(crate) fn funnel(x: &[f64]) -> f64 {
    -x[0] * x[0] / 18.0 - 0.5 * (squares(&x[1..]) * (-x[0]).exp() + (x.len() - 1) as f64 * x[0])
}

/// A bell at 0, and beyond x = 5 a winding valley of this `width` that leads to a peak of that `height`.
pub(crate) fn valley(x: &[f64], height: f64, width: f64) -> f64 {
    let across = (x[0] - 5.5 - 0.2 * (30.0 * x[1]).sin()) / width;
    if x[0] < 5.0 { -squares(x) } else { height - 0.5 * squares(&[(x[1] - 3.3) / 0.02, across]) }
}
