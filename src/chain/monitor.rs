//! Watches one chain mix, with no allocator.

use crate::estimate::mixing::{Batch, Scatter, Verdict};
use crate::{Scalar, State};

/// The open batch and the finished ones, for the log-density and each coordinate.
pub(super) struct Monitor<X: State<F>, F: Scalar> {
    log_density: Sums<F>,
    /// A state is the only storage with a float for each coordinate, so each sum takes one.
    columns: [Option<X::In<F>>; 6],
    batches: u64,
}

type Sums<F> = (Batch<F>, Scatter<F>);

impl<X: State<F>, F: Scalar> Monitor<X, F> {
    pub(super) fn new() -> Self {
        Self {
            log_density: (Batch::zero(), Scatter::zero()),
            columns: [const { None }; 6],
            batches: 0,
        }
    }

    /// Adds a state to the open batch.
    #[inline(never)]
    pub(super) fn look(&mut self, x: &X::In<F>, log_density: F, weight: F) {
        self.log_density.0.add(log_density, weight);
        let values = X::floats::<F>(x);
        for column in self.columns.iter_mut().filter(|x| x.is_none() && !values.is_empty()) {
            X::floats_mut::<F>(column.insert(x.clone())).fill(F::lit(0.0));
        }
        self.each(|index, (batch, _)| {
            if let Some(&value) = values.get(index) {
                batch.add(value, weight);
            }
        });
    }

    pub(super) fn end_batch(&mut self) {
        let batches = self.batches;
        let end = |(batch, scatter): &mut Sums<F>| {
            scatter.merge(batches, &batch.lane(0), 1);
            *batch = Batch::zero();
        };
        end(&mut self.log_density);
        self.each(|_, sums| end(sums));
        self.batches += 1;
    }

    pub(super) fn verdict(&mut self) -> Verdict<F> {
        let mut verdict = Verdict::new(&self.log_density.1, self.batches);
        self.each(|index, (_, scatter)| verdict.coordinate(index, scatter));
        verdict
    }

    /// Lends `visit` the sums of each coordinate.
    fn each(&mut self, mut visit: impl FnMut(usize, &mut Sums<F>)) {
        let [a, b, c, d, e, f] = self
            .columns
            .each_mut()
            .map(|column| column.as_mut().map_or(&mut [][..], X::floats_mut::<F>).iter_mut());
        for (index, ((a, b), ((c, d), (e, f)))) in a.zip(b).zip(c.zip(d).zip(e.zip(f))).enumerate()
        {
            let scatter = Scatter { mean: *c, within: *d, between: *e, fourths: *f };
            let mut sums = (Batch { mean: *a, variance: *b }, scatter);
            visit(index, &mut sums);
            Batch { mean: *a, variance: *b } = sums.0;
            Scatter { mean: *c, within: *d, between: *e, fourths: *f } = sums.1;
        }
    }
}
