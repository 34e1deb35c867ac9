//! Work done in threads, and taken in order by the thread that asked for it.

use core::ops::{ControlFlow, Range};

/// The threads that share the work.
pub(super) fn threads() -> usize {
    #[cfg(feature = "rayon")]
    return rayon::current_num_threads();
    #[cfg(not(feature = "rayon"))]
    1
}

/// Hands `take` the result of `work` for each index, in order, until it breaks. At most `window`
/// results are held or under way at once.
#[cfg(feature = "rayon")]
pub(super) fn in_order<T: Send, B>(
    mut indices: Range<u64>,
    window: usize,
    work: &(dyn Fn(u64) -> T + Sync),
    take: &mut dyn FnMut(T) -> ControlFlow<B>,
) -> ControlFlow<B> {
    use std::collections::VecDeque;
    use std::sync::Arc;
    use std::sync::mpsc::{TryRecvError, sync_channel};

    rayon::in_place_scope_fifo(|scope| {
        // Dropped however this closure ends, and then no more work begins.
        let wanted = Arc::new(());
        let mut pending = VecDeque::new();
        loop {
            for index in indices.by_ref().take(window - pending.len()) {
                let ((sender, receiver), wanted) = (sync_channel(1), Arc::downgrade(&wanted));
                scope.spawn_fifo(move |_| {
                    if wanted.strong_count() > 0 {
                        let _ = sender.send(work(index));
                    }
                });
                pending.push_back(receiver);
            }
            let Some(receiver) = pending.pop_front() else { return ControlFlow::Continue(()) };
            let result = loop {
                match receiver.try_recv() {
                    // A thread of the pool may block only once others have taken all of its work.
                    Err(TryRecvError::Empty) => match rayon::yield_now() {
                        Some(rayon::Yield::Executed) => {}
                        _ => break receiver.recv().ok(),
                    },
                    result => break result.ok(),
                }
            };
            // There is no result only after a panic, which the scope passes on.
            let Some(result) = result else { return ControlFlow::Continue(()) };
            take(result)?;
        }
    })
}

#[cfg(not(feature = "rayon"))]
pub(super) fn in_order<T: Send, B>(
    mut indices: Range<u64>,
    _: usize,
    work: &(dyn Fn(u64) -> T + Sync),
    take: &mut dyn FnMut(T) -> ControlFlow<B>,
) -> ControlFlow<B> {
    indices.try_for_each(|index| take(work(index)))
}
