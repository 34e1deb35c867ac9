//! Rows of id, time and state, put in order.

use alloc::format;
use alloc::vec::Vec;
use core::cmp::Ordering;
use core::fmt::Debug;

use super::Result;
use crate::AnyError;

/// The (time, state) of each id, by time. All times must be comparable.
pub(super) fn histories<I: Ord + Debug, T: PartialOrd + Debug, L>(
    records: impl IntoIterator<Item = (I, T, L)>,
) -> Result<Vec<Vec<(T, L)>>> {
    let mut rows: Vec<_> = records.into_iter().enumerate().collect();
    rows.sort_by(|(_, a), (_, b)| {
        (&a.0, &a.1).partial_cmp(&(&b.0, &b.1)).unwrap_or(Ordering::Equal)
    });
    for ((first, a), (second, b)) in rows.iter().zip(rows.iter().skip(1)) {
        if (&a.0, &a.1) == (&b.0, &b.1) {
            let (id, time) = (format!("{:?}", a.0), format!("{:?}", a.1));
            return Err(AnyError::RepeatedRecord { id, time, rows: [*first, *second] });
        }
    }
    let (mut histories, mut current) = (Vec::<Vec<_>>::new(), None);
    for (_, (id, time, state)) in rows {
        match histories.last_mut().filter(|_| current.as_ref() == Some(&id)) {
            Some(history) => history.push((time, state)),
            None => histories.push([(time, state)].into()),
        }
        current = Some(id);
    }
    Ok(histories)
}
