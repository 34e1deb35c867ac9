//! The normal and Student t laws, with any [`Scale`].

use core::f64::consts::PI;

use super::mixture::{Component, chosen};
use super::scale::{colour_around, colour_with, log_determinant, squared_distance};
use super::{Density, Diagonal, Full, Isotropic, Reference, Scale, require_finite};
use crate::private::Private;
use crate::real::Mask;
use crate::{Error, Noise, Real, Scalar, Vector};

/// The location and scale of an elliptical law, and its log-density at that location.
#[derive(Clone, Copy, Debug, PartialEq)]
struct Ellipse<X, S, F> {
    location: X,
    scale: S,
    log_peak: F,
}

impl<X: Vector<F>, S: Scale<F>, F: Scalar> Ellipse<X, S, F> {
    /// `standard_log_peak` is that of the law with unit scale.
    fn log_peak(location: &X, scale: &S, standard_log_peak: F) -> Result<F, Error> {
        let dimension = location.coordinates().len();
        require_finite("the location", location.coordinates())?;
        scale.validate(dimension)?;
        Ok(standard_log_peak - log_determinant(scale, dimension))
    }

    fn validate(&self, x: &X) -> Result<(), Error> {
        let found = self.location.coordinates().len();
        Error::require_length("the reference", x.coordinates().len(), found)
    }

    #[inline(always)]
    fn squared_distance<R: Real<Scalar = F>>(&self, x: &X::In<R>) -> R {
        squared_distance(&self.scale, X::slice(x), self.location.coordinates())
    }

    /// Moves a standard draw to this location and scale.
    #[inline(always)]
    fn place<R: Real<Scalar = F>>(&self, z: &mut [R]) {
        colour_around(&self.scale, z, self.location.coordinates());
    }

    /// The same in one lane alone, for a scale with no stretches, so that a mixture's draw costs one component and not all.
    #[inline(always)]
    fn place_lane<R: Real<Scalar = F>>(&self, z: &mut [R], lane: usize) {
        colour_with(&self.scale, z, |x| x.lane(lane), |x, value| x.set_lane(lane, value));
        for (z, &centre) in z.iter_mut().zip(self.location.coordinates()) {
            z.set_lane(lane, z.lane(lane) + centre);
        }
    }
}

/// Moves the standard draw in each lane to the component whose `index` is in that lane.
#[inline(always)]
fn place_chosen<L, X: Vector<F>, S: Scale<F>, F: Scalar, R: Real<Scalar = F>>(
    components: &[Component<L, F>],
    ellipse: impl Fn(&L) -> &Ellipse<X, S, F>,
    index: R,
    x: &mut X::In<R>,
) {
    /// From this dimension, and that many lanes, it costs less to move them all and keep some.
    const TOGETHER: (usize, u32) = (8, 3);
    let mut done = R::Mask::NONE;
    for lane in 0..R::WIDTH {
        let Some(law) = chosen(components, &index, lane).filter(|_| !done.lane(lane)) else {
            continue;
        };
        let ellipse = ellipse(law);
        let alike = || index.is_eq(index.constant(index.lane(lane)));
        let long = R::WIDTH > 1 && X::slice(x).len() >= TOGETHER.0;
        if (long && alike().count() >= TOGETHER.1) || !ellipse.scale.stretches().is_empty() {
            let mut all = x.clone();
            ellipse.place(X::slice_mut(&mut all));
            X::assign_if(x, alike(), &all);
            done = done | alike();
        } else {
            ellipse.place_lane(X::slice_mut(x), lane);
        }
    }
}

#[inline(always)]
fn half_dimension<F: Scalar>(x: &impl Vector<F>) -> F {
    F::from_count(x.coordinates().len() as u64) * F::lit(0.5)
}

/// The normal law on the vectors `X`.
///
/// ```
/// use regenmc::{Density, Normal};
///
/// let round = Normal::new([0.0, 0.0], 2.0)?;
/// let tilted = Normal::with_covariance([0.0, 0.0], [[4.0, 1.0], [1.0, 4.0]])?;
/// assert!(tilted.log_density(&[3.0, 3.0]) > round.log_density(&[3.0, 3.0]));
/// # Ok::<(), regenmc::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Normal<X, S = Isotropic, F = f64>(Ellipse<X, S, F>);

impl<X: Vector<F>, F: Scalar> Normal<X, Isotropic<F>, F> {
    /// With one standard deviation for all coordinates.
    pub fn new(mean: X, sd: F) -> Result<Self, Error> {
        Self::with_scale(mean, Isotropic::new(sd)?)
    }
}

impl<X: Vector<F>, F: Scalar> Normal<X, Diagonal<X>, F> {
    /// With a standard deviation for each coordinate.
    pub fn diagonal(mean: X, sds: X) -> Result<Self, Error> {
        Self::with_scale(mean, Diagonal::new(sds)?)
    }
}

impl<X: Vector<F>, M: AsRef<[X]> + AsMut<[X]>, F: Scalar> Normal<X, Full<M, X>, F> {
    /// With a covariance matrix, given by rows.
    pub fn with_covariance(mean: X, covariance: M) -> Result<Self, Error> {
        Self::with_scale(mean, Full::new(covariance)?)
    }
}

impl<X: Vector<F>, S: Scale<F>, F: Scalar> Normal<X, S, F> {
    /// The mean and the scale.
    pub fn parts(&self) -> (&X, &S) {
        (&self.0.location, &self.0.scale)
    }

    pub(crate) fn with_scale(location: X, scale: S) -> Result<Self, Error> {
        let standard = -half_dimension(&location) * F::lit(2.0 * PI).ln();
        let log_peak = Ellipse::log_peak(&location, &scale, standard)?;
        Ok(Self(Ellipse { location, scale, log_peak }))
    }
}

impl<X: Vector<F>, S: Scale<F>, F: Scalar> Density<X, F> for Normal<X, S, F> {
    #[inline(always)]
    fn log_density<R: Real<Scalar = F>>(&self, x: &X::In<R>) -> R {
        self.0.squared_distance(x) * R::lit(-0.5) + self.0.log_peak
    }

    fn validate(&self, x: &X) -> Result<(), Error> {
        self.0.validate(x)
    }
}

impl<X: Vector<F>, S: Scale<F>, F: Scalar> Reference<X, F> for Normal<X, S, F> {
    #[inline(always)]
    fn draw<R: Real<Scalar = F>>(&self, x: &mut X::In<R>, noise: &mut impl Noise<R>) {
        draw_normal(X::slice_mut(x), noise);
        self.0.place(X::slice_mut(x));
    }

    fn point(&self) -> Option<X> {
        Some(self.0.location.clone())
    }

    #[inline(always)]
    fn mixture_draw<R: Real<Scalar = F>>(
        components: &[Component<Self, F>],
        index: R,
        x: &mut X::In<R>,
        noise: &mut impl Noise<R>,
        _: Private,
    ) {
        draw_normal(X::slice_mut(x), noise);
        place_chosen(components, |law| &law.0, index, x);
    }
}

#[inline(always)]
fn draw_normal<R: Real>(z: &mut [R], noise: &mut impl Noise<R>) {
    for z in z {
        *z = noise.normal();
    }
}

#[inline(always)]
pub(crate) fn draw_student<R: Real>(z: &mut [R], dof: R, noise: &mut impl Noise<R>) {
    let shape = dof * R::lit(0.5);
    let spread = (shape / noise.gamma(shape)).sqrt();
    for z in z {
        *z = noise.normal() * spread;
    }
}

/// The Student t law on the vectors `X`, with 0.01 to 1,000 degrees of freedom `dof`.
///
/// Its tails are heavier than most targets', which is what a reference needs.
///
/// ```
/// use regenmc::{Density, StudentT};
///
/// let cauchy = StudentT::new(0.0, 1.0, 1.0)?;
/// let peak: f64 = cauchy.log_density(&0.0);
/// assert!((peak + std::f64::consts::PI.ln()).abs() < 1e-12);
/// # Ok::<(), regenmc::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct StudentT<X, S = Isotropic, F = f64> {
    ellipse: Ellipse<X, S, F>,
    dof: F,
}

impl<X: Vector<F>, F: Scalar> StudentT<X, Isotropic<F>, F> {
    /// With one scale for all coordinates.
    pub fn new(location: X, scale: F, dof: F) -> Result<Self, Error> {
        Self::with_scale(location, Isotropic::new(scale)?, dof)
    }
}

impl<X: Vector<F>, F: Scalar> StudentT<X, Diagonal<X>, F> {
    /// With a scale for each coordinate.
    pub fn diagonal(location: X, scales: X, dof: F) -> Result<Self, Error> {
        Self::with_scale(location, Diagonal::new(scales)?, dof)
    }
}

impl<X: Vector<F>, M: AsRef<[X]> + AsMut<[X]>, F: Scalar> StudentT<X, Full<M, X>, F> {
    /// With a scale matrix Σ, given by rows. The covariance is Σ·dof/(dof − 2).
    pub fn with_scale_matrix(location: X, matrix: M, dof: F) -> Result<Self, Error> {
        Self::with_scale(location, Full::new(matrix)?, dof)
    }
}

impl<X, S, F> StudentT<X, S, F> {
    /// A law for a `const`, from what [`parts`](Self::parts) gave. A chain checks it when it starts.
    pub const fn from_parts(location: X, scale: S, dof: F, log_peak: F) -> Self {
        Self { ellipse: Ellipse { location, scale, log_peak }, dof }
    }
}

impl<X: Vector<F>, S: Scale<F>, F: Scalar> StudentT<X, S, F> {
    /// The location, the scale, the degrees of freedom and the log-density at the location.
    pub fn parts(&self) -> (&X, &S, F, F) {
        (&self.ellipse.location, &self.ellipse.scale, self.dof, self.ellipse.log_peak)
    }

    pub(crate) fn with_scale(location: X, scale: S, dof: F) -> Result<Self, Error> {
        let log_peak = Self::log_peak(&location, &scale, dof)?;
        Ok(Self::from_parts(location, scale, dof, log_peak))
    }

    fn log_peak(location: &X, scale: &S, dof: F) -> Result<F, Error> {
        let valid = dof >= F::lit(0.01) && dof <= F::lit(1000.0);
        Error::require(
            valid,
            "the degrees of freedom",
            None,
            "from 0.01 to 1000; beyond, use a normal",
        )?;
        Ellipse::log_peak(location, scale, student_log_peak(half_dimension(location), dof))
    }

    /// m, where the density falls as (1 + distance²/dof)⁻ᵐ.
    #[inline(always)]
    pub(crate) fn exponent(&self) -> F {
        self.dof * F::lit(0.5) + half_dimension(&self.ellipse.location)
    }

    #[cfg_attr(not(target_os = "none"), inline(always))]
    fn base<R: Real<Scalar = F>>(&self, x: &X::In<R>) -> R {
        self.base_at(X::slice(x))
    }

    /// 1 + distance²/dof.
    #[inline(always)]
    pub(crate) fn base_at<R: Real<Scalar = F>>(&self, x: &[R]) -> R {
        let Ellipse { scale, location, .. } = &self.ellipse;
        squared_distance(scale, x, location.coordinates()) * self.dof.recip() + F::lit(1.0)
    }
}

/// The log-density at the centre of the t law with unit scale, given half of its dimension.
pub(crate) fn student_log_peak<F: Scalar>(half: F, dof: F) -> F {
    ln_gamma_ratio(dof * F::lit(0.5), half) - half * (dof * F::lit(PI)).ln()
}

/// ln Γ(a + h) − ln Γ(a), from Stirling's series. Subtracting two ln Γ would cancel in `f32`.
fn ln_gamma_ratio<F: Scalar>(mut a: F, h: F) -> F {
    let mut sum = F::lit(0.0);
    while a < F::lit(12.0) {
        sum += (a / (a + h)).ln();
        a += F::lit(1.0);
    }
    let series = |x: F| {
        let y = x.square().recip();
        let high = (F::lit(1.0 / 1188.0) * y - F::lit(1.0 / 1680.0)) * y + F::lit(1.0 / 1260.0);
        ((high * y - F::lit(1.0 / 360.0)) * y + F::lit(1.0 / 12.0)) / x
    };
    // ln(1 + h/a), corrected for the rounding of the sum, so that firmware need not link `ln_1p`.
    let rounded = F::lit(1.0) + h / a;
    let log_growth = rounded.ln() * (h / a) / (rounded - F::lit(1.0));
    sum + (a - F::lit(0.5)) * log_growth + h * (a + h).ln() - h + series(a + h) - series(a)
}

impl<X: Vector<F>, S: Scale<F>, F: Scalar> Density<X, F> for StudentT<X, S, F> {
    #[inline(always)]
    fn log_density<R: Real<Scalar = F>>(&self, x: &X::In<R>) -> R {
        self.base::<R>(x).ln() * -self.exponent() + self.ellipse.log_peak
    }

    fn validate(&self, x: &X) -> Result<(), Error> {
        let (location, scale, dof, log_peak) = self.parts();
        let fresh = super::agrees(log_peak, Self::log_peak(location, scale, dof)?);
        Error::require(fresh, "the normaliser", None, "that of the scale: export the law again")?;
        self.ellipse.validate(x)
    }
}

impl<X: Vector<F>, S: Scale<F>, F: Scalar> Reference<X, F> for StudentT<X, S, F> {
    #[inline(always)]
    fn draw<R: Real<Scalar = F>>(&self, x: &mut X::In<R>, noise: &mut impl Noise<R>) {
        draw_student(X::slice_mut(x), R::splat(self.dof), noise);
        self.ellipse.place(X::slice_mut(x));
    }

    fn point(&self) -> Option<X> {
        Some(self.ellipse.location.clone())
    }

    /// s, where the weighted density is (s·base)⁻ᵐ; NaN if s does not fit the float.
    fn mixture_coefficient(&self, weight: F, _: Private) -> F {
        let s = (-(weight.ln() + self.ellipse.log_peak) / self.exponent()).exp();
        let fits = weight == F::lit(0.0) || (s >= F::min_positive() && s.is_finite());
        if fits { s } else { F::lit(f64::NAN) }
    }

    /// Neighbours with equal degrees of freedom share one logarithm. Their terms are summed
    /// relative to the largest so far, so nothing overflows.
    #[inline(always)]
    fn mixture_log_density<R: Real<Scalar = F>>(
        components: &[Component<Self, F>],
        x: &X::In<R>,
        _: Private,
    ) -> R {
        let absent = R::lit(f64::NEG_INFINITY);
        let (mut rest, mut terms) = (components, None);
        while let [first, others @ ..] = rest {
            rest = others;
            let exponent = first.law().exponent();
            let mut least = first.law().base::<R>(x) * first.coefficient();
            let mut sum = R::lit(1.0);
            while let [component, others @ ..] = rest
                && component.law().dof == first.law().dof
            {
                rest = others;
                let base = component.law().base::<R>(x) * component.coefficient();
                let (leads, high) = (base.is_lt(least), base.max(least));
                least = least.min(base);
                // ∞/∞ counts as 0.
                let ratio = high.constant(F::lit(0.0)).max(least / high);
                let term = power(ratio, exponent);
                sum = R::select(leads, sum * term + R::lit(1.0), sum + term);
            }
            let mut log_top = least.ln() * -exponent;
            if let Some((before, total)) = terms {
                let (leads, low) = (log_top.is_gt(before), log_top.min(before));
                log_top = log_top.max(before);
                let ratio = R::select(low.is_eq(absent), R::lit(0.0), (low - log_top).exp());
                sum = R::select(leads, total * ratio + sum, total + sum * ratio);
            }
            terms = Some((log_top, sum));
        }
        let Some((log_top, sum)) = terms else { return absent };
        R::select(log_top.is_eq(absent), absent, log_top + sum.ln())
    }

    #[inline(always)]
    fn mixture_draw<R: Real<Scalar = F>>(
        components: &[Component<Self, F>],
        index: R,
        x: &mut X::In<R>,
        noise: &mut impl Noise<R>,
        _: Private,
    ) {
        let dof = |lane| chosen(components, &index, lane).map_or(F::lit(1.0), |law| law.dof);
        draw_student(X::slice_mut(x), R::from_fn(dof), noise);
        place_chosen(components, |law| &law.ellipse, index, x);
    }
}

/// xᵐ for x in [0, 1], by multiplication if m is whole.
#[inline(always)]
pub(crate) fn power<R: Real>(x: R, m: R::Scalar) -> R {
    let whole = m.truncate();
    if R::Scalar::from_count(whole.into()) == m { x.powi(whole as i32) } else { (x.ln() * m).exp() }
}

#[cfg(test)]
mod tests {
    use crate::{Density, Mixture, Scalar, StudentT};

    /// Weight, location, scale and degrees of freedom: groups of two, one and two.
    const LAWS: [[f64; 4]; 5] = [
        [0.25, -4.0, 0.5, 3.0],
        [0.25, 4.0, 1.0, 3.0],
        [0.0, 0.0, 1.0, 0.5],
        [0.125, 0.0, 8.0, 900.0],
        [0.375, 1.0, 0.25, 900.0],
    ];

    fn closed_form(x: f64) -> f64 {
        let term = |[weight, location, scale, dof]: [f64; 4]| {
            let peak = libm::lgamma(0.5 * dof + 0.5) - libm::lgamma(0.5 * dof);
            let base = 1.0 + ((x - location) / scale).powi(2) / dof;
            weight * peak.exp() * base.powf(-0.5 * dof - 0.5)
                / (scale * (dof * core::f64::consts::PI).sqrt())
        };
        LAWS.map(term).iter().sum::<f64>().ln()
    }

    fn agrees_with_closed_form<F: Scalar>() {
        let law = |[w, location, scale, dof]: [F; 4]| (w, StudentT::new(location, scale, dof));
        let laws = LAWS.map(|parameters| law(parameters.map(F::lit)));
        let mixture = Mixture::new(laws.map(|(weight, law)| (weight, law.unwrap()))).unwrap();
        for x in [-1e6, -20.0, -4.0, 0.0, 1.0, 1.5, 4.0, 300.0] {
            let found: F = mixture.log_density(&F::lit(x));
            // The exponent, up to 450, multiplies each rounding error of the base.
            let tolerance = 4.0 * 450.0 * F::epsilon().as_f64() + 1e-12;
            assert!((found.as_f64() - closed_form(x)).abs() < tolerance, "at {x}: {found:?}");
        }
        let beyond: F = mixture.log_density(&F::lit(f64::INFINITY));
        assert_eq!(beyond, F::lit(f64::NEG_INFINITY));
    }

    #[test]
    fn a_mixture_with_several_degrees_of_freedom_has_its_density() {
        agrees_with_closed_form::<f32>();
        agrees_with_closed_form::<f64>();
    }

    #[test]
    fn constants_that_do_not_fit_together_are_refused() {
        let law = StudentT::new(1.0_f32, 2.0, 4.0).unwrap();
        let (&location, &scale, dof, log_peak) = law.parts();
        let fresh = Mixture::new([(1.0, law)]).unwrap().components()[0].coefficient();
        let check = |log_peak, weight, coefficient| {
            let law = StudentT::from_parts(location, scale, dof, log_peak);
            let components = [super::Component::from_parts(law, weight, coefficient)];
            Mixture::from_components(&components).validate(&0.0_f32).is_ok()
        };
        assert!(check(log_peak, 1.0, fresh));
        // Each has the coefficient of its other parts, so that one check alone can refuse it.
        assert!(!check(log_peak + 0.01, 1.0, fresh * (-0.01_f32 / 2.5).exp()));
        assert!(!check(log_peak, 0.99, fresh * 0.99_f32.powf(-1.0 / 2.5)));
        assert!(!check(log_peak, 1.0, fresh * 1.01));
    }
}
