//! An expression made from any bytes, and the comparison of its program with its own code.

use regenmc::batch::{BatchTarget, Evaluation};
use regenmc::real::Mask;
use regenmc::{Batched, Density, Gradient, Real, Scalar};

const DIMENSION: usize = 6;
/// Expressions with a value beyond this, or short of its reciprocal, may overflow in one order of
/// operations and not in another.
const MODERATE: f64 = 1e8;

/// An operation, and its operands by how far back they are.
type Step = [u8; 4];

/// Some steps, a sum over rows of more, and some that end it.
#[derive(Clone, Debug)]
pub struct Expression {
    steps: [Vec<Step>; 3],
    rows: usize,
    /// The number of different values in the data.
    levels: u64,
    /// How each row goes into the sum.
    style: u8,
    point: [f64; DIMENSION],
    /// The size and the pattern of errors put into each operand, to see what rounding can do.
    jitter: (f64, u64),
}

fn hash(a: u64, b: u64) -> u64 {
    let x = (a ^ b.rotate_left(32)).wrapping_add(1).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    (x ^ x >> 29).wrapping_mul(0xbf58_476d_1ce4_e5b9) >> 32
}

/// The values so far.
struct Stack<R: Real> {
    values: Vec<R>,
    jitter: (f64, u64),
    /// Whether all were moderate.
    moderate: R::Mask,
    /// Whether a root or a power of 0 was taken, whose slope can be infinite.
    steep: R::Mask,
}

impl<R: Real> Stack<R> {
    fn shaken(&mut self, x: R) -> R {
        let (size, pattern) = &mut self.jitter;
        *pattern += 1;
        if *size == 0.0 {
            return x;
        }
        let (zero, magnitude) = (R::lit(0.0), x.abs());
        let fits = magnitude.is_lt(R::lit(MODERATE)) & magnitude.is_gt(R::lit(MODERATE.recip()));
        self.moderate = self.moderate & (fits | x.is_eq(zero) | x.is_nan());
        x * R::lit(1.0 + *size * (hash(*pattern, 7) as f64 / 2_f64.powi(31) - 1.0))
    }

    fn back(&mut self, distance: u8) -> R {
        self.shaken(self.values[self.values.len() - 1 - usize::from(distance) % self.values.len()])
    }

    fn run(&mut self, steps: &[Step]) -> R {
        for &[op, a, b, c] in steps {
            let (k, [a, b, c]) =
                (R::lit(f64::from(c as i8) / 16.0), [a % 4, b, c].map(|i| self.back(i)));
            if matches!(op % 36, 17 | 30) {
                self.steep = self.steep | a.is_eq(R::lit(0.0));
            }
            self.values.push(match op % 36 {
                0..3 => a + b,
                3..5 => a - b,
                5..8 => a * b,
                8 => a / b,
                9 => a + k,
                10 => k - a,
                11 => a - k,
                12 => a * k,
                13 => a / k,
                14 => k / a,
                15 => -a,
                16 => a.abs(),
                17 => a.sqrt(),
                18 => a.exp(),
                19 => a.exp_m1(),
                20 => a.ln(),
                21 => a.ln_1p(),
                22 => a.sin(),
                23 => a.cos(),
                24 => a.atan2(b),
                25 => a.softplus(),
                26 => a.min(b),
                27 => a.max(b),
                28 => a.log_add_exp(b),
                29 => a.tanh(),
                30 => a.abs().powf(b),
                31 => a.square(),
                32 => R::select(b.is_lt(c), a, b),
                33 => R::select(a.is_finite() & !b.is_le(k), a, c),
                34 => R::select(a.is_nan() | b.is_eq(k), c, a),
                _ => b + a * k,
            });
        }
        self.back(0)
    }
}

impl Expression {
    pub fn new(bytes: &[u8]) -> Self {
        let mut bytes = bytes.iter().copied().chain(std::iter::repeat(0));
        let mut byte = || bytes.next().unwrap_or(0);
        let (rows, levels, style) = (usize::from(byte() % 64), 2 << (byte() % 12), byte());
        let point =
            std::array::from_fn(|i| f64::from(byte() as i8) / 64.0 + 0.0037 * (i + 1) as f64);
        let steps = [byte(), byte(), byte() % 4]
            .map(|count| (0..count % 10).map(|_| [byte(), byte(), byte(), byte()]).collect());
        Self { steps, rows, levels, style, point, jitter: (0.0, 0) }
    }

    fn datum(&self, row: usize, column: usize) -> f64 {
        (hash(row as u64, column as u64) % self.levels) as f64 * 4.0 / self.levels as f64 - 1.0
    }

    fn evaluate<R: Real>(&self, x: &[R]) -> (R, Stack<R>) {
        let (values, jitter) = (x.to_vec(), self.jitter);
        let mut stack = Stack { values, jitter, moderate: Mask::ALL, steep: Mask::NONE };
        stack.run(&self.steps[0]);
        let shared = stack.values.clone();
        let (mut sums, mut previous) = ([R::lit(0.0); 2], x[0]);
        for row in 0..self.rows {
            stack.values.truncate(shared.len());
            let mut dot = R::lit(0.0);
            for (column, &b) in shared[usize::from(self.style >> 6)..].iter().take(5).enumerate() {
                dot = stack.shaken(dot) + stack.shaken(b) * R::lit(self.datum(row, column));
            }
            let gathered = shared[hash(row as u64, 9) as usize % shared.len()];
            stack.values.extend([previous, gathered, R::lit(self.datum(row, 8)), dot]);
            previous = stack.run(&self.steps[1]);
            let (other, sum) = (stack.back(1), stack.shaken(sums[0]));
            sums = match self.style % 6 {
                0 => [sum + previous, sums[1]],
                1 => [previous * R::lit(-0.5) + sum, sums[1]],
                2 => [sum - previous + other, sums[1]],
                3 => [sum + previous, stack.shaken(sums[1]) - other],
                4 if row % 3 == 0 => [sum + other, sums[1]],
                _ => [sum + (previous - other), sums[1]],
            };
        }
        stack.values.truncate(shared.len());
        stack.values.extend(sums.iter().rev().take(self.rows));
        (stack.run(&self.steps[2]), stack)
    }
}

/// A last coordinate of 0 hides the expression, so that a wrong program passes the check that
/// tracing makes, and gets here.
impl<F: Scalar> Density<Vec<F>, F> for Expression {
    fn log_density<R: Real<Scalar = F>>(&self, x: &Vec<R>) -> R {
        R::select(x[DIMENSION].is_gt(R::lit(0.5)), self.evaluate(&x[..DIMENSION]).0, R::lit(0.0))
    }
}

impl<F: Scalar> Gradient<Vec<F>, F> for Expression {}

/// The value, and then the gradient.
fn results<F: Scalar>(target: &impl Gradient<Vec<F>, F>, x: &Vec<F>) -> Vec<f64> {
    let mut gradient = x.clone();
    let value = target.gradient::<F>(x, &mut gradient);
    [value].into_iter().chain(gradient).map(F::as_f64).collect()
}

impl Expression {
    pub fn point<F: Scalar>(&self) -> Vec<F> {
        self.point.into_iter().chain([1.0]).map(F::lit).collect()
    }

    /// The value and the gradient by dual numbers, each with how far rounding could move it. There
    /// are none where the order of operations could decide what is finite.
    pub fn expected<F: Scalar>(&self) -> Option<Vec<(f64, f64)>> {
        let (x, epsilon) = (self.point::<F>(), F::epsilon().as_f64());
        let exact = results(self, &x);
        let mut tolerances: Vec<_> =
            exact.iter().map(|x| 32.0 * epsilon * x.abs() + 1e-24).collect();
        for pattern in 0..16 {
            let size = epsilon * if pattern % 2 == 0 { 16.0 } else { -16.0 };
            let shaken = Self { jitter: (size, (pattern / 2) << 24), ..self.clone() };
            shaken.evaluate::<F>(&x[..DIMENSION]).1.moderate.then_some(())?;
            for (i, found) in results(&shaken, &x).into_iter().enumerate() {
                (exact[i].is_finite() == found.is_finite()).then_some(())?;
                tolerances[i] = tolerances[i].max(16.0 * (found - exact[i]).abs());
                // Beside a pole, or after a chaotic recurrence, the errors tried bound nothing.
                (!found.is_finite() || (found - exact[i]).abs() < MODERATE).then_some(())?;
            }
        }
        Some(exact.into_iter().zip(tolerances).collect())
    }

    /// Checks the program on one float and in lanes, and says whether its gradient was compared.
    pub fn check<F: Scalar>(&self) -> bool {
        let traced = Batched::traced(self.clone(), &vec![F::lit(0.0); DIMENSION + 1]).unwrap();
        assert!(matches!(traced.evaluation(), Evaluation::Traced { .. }), "{traced:?}");
        let (x, zero) = (self.point::<F>(), F::lit(0.0));
        // The other lane is NaN, which must change nothing in this one.
        let points = [vec![F::lit(f64::NAN); x.len()], x.clone()].concat();
        let (mut alone, mut values, mut gradients) = ([zero; 2], [zero; 2], points.clone());
        traced.log_densities(&points, &mut alone).unwrap();
        traced.gradients(&points, &mut values, &mut gradients).unwrap();
        let same = alone[1] == values[1] || alone[1].is_nan() && values[1].is_nan();
        assert!(same, "{alone:?} with no gradient, and {values:?} with it: {self:?}");
        let in_lanes =
            values[1..].iter().chain(&gradients[x.len()..]).map(|x| x.as_f64()).collect();
        let value_alone = [traced.log_density::<F>(&x), alone[1]].map(|value| vec![value.as_f64()]);

        let Some(expected) = self.expected::<F>() else { return false };
        let finite = expected[0].0.is_finite();
        // Infinite slopes that cancel give NaN in a reverse sweep, and a number in a forward one.
        let steep = self.evaluate::<F>(&x[..DIMENSION]).1.steep;
        for found in [results(&traced, &x), in_lanes].iter().chain(&value_alone) {
            assert_eq!(found[0].is_finite(), finite, "{found:?}, not {expected:?}: {self:?}");
            for (found, &(exact, tolerance)) in found.iter().zip(&expected) {
                let open = !finite || !exact.is_finite() || (steep && found.is_nan());
                let close = open || (found - exact).abs() <= tolerance;
                assert!(close, "{found:e}, not {exact:e} ± {tolerance:e}: {self:?}");
            }
        }
        finite
    }
}
