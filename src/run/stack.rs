//! Room for arrays in lanes, which live on the stack at 32 times their size.

#![cfg_attr(not(feature = "std"), allow(unused_variables))]

use super::record::Recorder;
use crate::real::Lanes;
use crate::real::instructions::Baseline;
use crate::{Error, Kernel, Scalar, State};

/// The most bytes of a state and a workspace, in lanes, that any thread is trusted to work with.
const SMALL: usize = if cfg!(feature = "std") { 32 << 10 } else { 512 << 10 };

/// The stack that steps of `K` need, or `None` if any thread has enough.
pub(super) const fn needed<T, K: Kernel<T, X, F>, X: State<F>, F: Scalar>() -> Option<usize> {
    let (state, workspace) = match X::IN_LANES {
        true => {
            (size_of::<X::In<Lanes<F, Baseline>>>(), size_of::<K::Workspace<Lanes<F, Baseline>>>())
        }
        false => (size_of::<X>(), size_of::<K::Workspace<F>>()),
    };
    // Without optimisation each move is a copy, and dual numbers are five times as large. Pages that
    // are never touched cost nothing.
    if state + workspace <= SMALL { None } else { Some((8 << 20) + 160 * state + 24 * workspace) }
}

const NO_ROOM: Error = Error::Parameter {
    name: "the state",
    index: None,
    requirement: "a Vec, since this system gives no stack large enough for an array of this length",
};

/// Does `work` on a thread with a stack of that many `bytes`, and `meanwhile` on this one.
#[cfg(feature = "std")]
fn beside<T: Send>(
    bytes: usize,
    work: impl FnOnce() -> T + Send,
    meanwhile: impl FnOnce(),
) -> Result<T, Error> {
    std::thread::scope(|scope| {
        let thread = std::thread::Builder::new().stack_size(bytes).spawn_scoped(scope, work);
        let thread = thread.map_err(|_| NO_ROOM)?;
        meanwhile();
        // A panic of the user's code goes on as it would have on this thread.
        Ok(thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
    })
}

/// Runs a `block` on a stack of that many `bytes`. The sink of the `recorder` stays on this thread.
pub(super) fn with_recorder<F: Scalar, T: Send>(
    bytes: usize,
    recorder: Option<Recorder<'_, F>>,
    block: impl FnOnce(Option<Recorder<'_, F>>) -> T + Send,
) -> Result<T, Error> {
    #[cfg(feature = "std")]
    {
        use std::{mem::take, vec::Vec};

        /// The values in a parcel of draws, which repay a message between threads.
        const PARCEL: usize = 4096;

        let Some(recorder) = recorder else { return beside(bytes, || block(None), || ()) };
        let (every, first, sink) = recorder.into_parts();
        let (sender, receiver) = std::sync::mpsc::sync_channel(2);
        let work = move || {
            let mut parcel = (Vec::new(), Vec::new());
            let mut pack = |lane, draw: &[F]| {
                parcel.0.push(lane);
                parcel.1.extend_from_slice(draw);
                parcel.0.len() + parcel.1.len() < PARCEL || sender.send(take(&mut parcel)).is_ok()
            };
            let outcome = block(Some(Recorder::new(every, first, &mut pack)));
            // This fails only if the sink has had enough, and it knows why.
            let _ = sender.send(parcel);
            outcome
        };
        beside(bytes, work, move || {
            receiver.into_iter().all(|(lanes, values)| {
                let columns = values.len().checked_div(lanes.len()).unwrap_or(0);
                lanes
                    .iter()
                    .enumerate()
                    .all(|(i, &lane)| sink(lane, &values[i * columns..][..columns]))
            });
        })
    }
    #[cfg(not(feature = "std"))]
    Err(NO_ROOM)
}
