//! The stored forms of counts and matrices. They name no storage, so any storage can load them.

use alloc::vec::Vec;

use super::{CheckpointError, Number, Stored, form, kind};
use crate::Scalar;
use crate::discrete::{
    Aperiodic, Counts, General, Irreducible, LabelledCounts, Matrix, Reversible, Stochastic,
    Storage, Table,
};

form!(TransitionsForm {
    states: usize,
    lag: usize,
    /// (from, to, count), for the positive counts.
    entries: Vec<(usize, usize, u64)>,
    /// The last states of the open path, oldest first.
    recent: Vec<usize>,
});

impl<S: Storage> Stored for Counts<S> {
    type Form = TransitionsForm;
    kind!("counts");

    fn to_form(&self) -> TransitionsForm {
        let (entries, recent) = (self.entries().collect(), self.recent().collect());
        TransitionsForm { states: self.states(), lag: self.lag(), entries, recent }
    }

    fn from_form(form: TransitionsForm) -> Result<Self, CheckpointError> {
        let counts = Self::from_entries(form.states, form.entries)?;
        Ok(counts.with_lag(form.lag)?.with_recent(form.recent)?)
    }
}

form!(LabelledForm<L> { labels: Vec<L>, counts: TransitionsForm });

impl<L: Stored + Ord + Clone> Stored for LabelledCounts<L> {
    type Form = LabelledForm<L::Form>;
    kind!("labelled_counts"; L);

    fn to_form(&self) -> Self::Form {
        let labels = self.labels().iter().map(L::to_form).collect();
        LabelledForm { labels, counts: self.counts().to_form() }
    }

    fn from_form(LabelledForm { labels, counts }: Self::Form) -> Result<Self, CheckpointError> {
        if labels.is_empty() && counts.states == 0 && counts.entries.is_empty() {
            return Ok(Self::new().with_lag(counts.lag)?);
        }
        Ok(Self::from_parts(Vec::from_form(labels)?, Counts::from_form(counts)?)?)
    }
}

form!(TableForm {
    states: usize,
    /// (row, column, value), for the positive values.
    entries: Vec<(usize, usize, Number)>,
});

impl<F: Scalar + Stored, S: Storage> Stored for Table<F, S> {
    type Form = TableForm;
    kind!("table"; F);

    fn to_form(&self) -> TableForm {
        let entries = self.entries().map(|(x, y, value)| (x, y, Number::of(value))).collect();
        TableForm { states: self.states(), entries }
    }

    fn from_form(form: TableForm) -> Result<Self, CheckpointError> {
        let entries = form.entries.into_iter().map(|(x, y, value)| (x, y, value.get()));
        Ok(Self::from_entries(form.states, entries)?)
    }
}

/// What a matrix's type says of it is not stored, but checked again by these methods.
macro_rules! matrices {
    ($($class:ident, $balance:ident $(, $check:ident)*;)*) => {$(
        impl<F: Scalar + Stored, S: Storage> Stored for Matrix<F, S, $class, $balance> {
            type Form = TableForm;
            kind!("matrix"; F);

            fn to_form(&self) -> TableForm {
                self.table().to_form()
            }

            fn from_form(form: TableForm) -> Result<Self, CheckpointError> {
                Ok(Matrix::from_table(Table::from_form(form)?)?$(.$check()?)*)
            }
        }
    )*};
}
matrices! {
    Stochastic, General;
    Irreducible, General, into_irreducible;
    Irreducible, Reversible, into_irreducible, into_reversible;
    Aperiodic, General, into_irreducible, into_aperiodic;
    Aperiodic, Reversible, into_irreducible, into_aperiodic, into_reversible;
}
