//! The trace that a thread is making, and what spoils it.

use alloc::boxed::Box;
use alloc::vec::Vec;
use core::cell::RefCell;
use core::sync::atomic::{AtomicU32, Ordering::Relaxed};
use std::sync::{Mutex, MutexGuard, PoisonError};

use super::Untraced;
use super::graph::Op;
use super::record::{Form, Recorder, Recording};

/// What a symbol stands for.
#[derive(Clone, Copy)]
pub(super) struct Term {
    /// The number of its trace, which a constant needs none of.
    trace: u32,
    form: Form,
}

impl Term {
    pub(super) const fn constant(value: f64) -> Self {
        Self { trace: 0, form: Form::Constant(value) }
    }

    #[inline]
    pub(super) fn is_constant(&self) -> bool {
        matches!(self.form, Form::Constant(_))
    }
}

struct Session {
    trace: u32,
    recorder: Recorder,
    operations: u32,
    /// Whether it is known that nothing recorded will be used.
    spoilt: bool,
}

std::thread_local! {
    static CURRENT: RefCell<Option<Box<Session>>> = const { RefCell::new(None) };
}

/// The traces under way, with what has spoilt each. A symbol can do that from any thread.
static OPEN: Mutex<Vec<(u32, Option<Untraced>)>> = Mutex::new(Vec::new());

fn open() -> MutexGuard<'static, Vec<(u32, Option<Untraced>)>> {
    OPEN.lock().unwrap_or_else(PoisonError::into_inner)
}

fn spoil(trace: u32, reason: Untraced) {
    if let Some((_, known)) = open().iter_mut().find(|entry| entry.0 == trace) {
        *known = (*known).max(Some(reason));
    }
}

/// Spoils this thread's trace, and that of `term`.
pub(super) fn interfere(term: Option<&Term>, reason: Untraced) {
    CURRENT.with_borrow_mut(|session| {
        if let Some(session) = session {
            session.spoilt = true;
            spoil(session.trace, reason);
        }
    });
    if let Some(term) = term.filter(|term| !term.is_constant()) {
        spoil(term.trace, reason);
    }
}

/// Records an operation on as many of the `operands` as it takes, which are not all constants. The
/// `result` is written in place, since copying a term that was just made stalls the processor.
pub(super) fn apply(op: Op, operands: [&Term; 3], result: &mut Term) {
    let mut recorded = false;
    let owned = CURRENT.with_borrow_mut(|session| {
        let Some(session) = session else { return false };
        session.count();
        let owned = operands.iter().all(|term| session.owns(term));
        recorded = owned && !session.spoilt;
        if recorded {
            result.trace = session.trace;
            session.recorder.apply(op, operands.map(|term| &term.form), &mut result.form);
        }
        owned
    });
    if !owned {
        operands.iter().for_each(|term| interfere(Some(term), Untraced::Escaped));
    }
    if !recorded {
        // The trace is spoilt, so it only matters that this is no constant.
        *result = *operands.into_iter().find(|term| !term.is_constant()).unwrap_or(operands[0]);
    }
}

/// Counts what is no operation, but may be all that a loop does.
pub(super) fn count() {
    CURRENT.with_borrow_mut(|session| session.as_mut().map(|session| session.count()));
}

/// The most operations that a density may do on symbols, and the most nodes that they may make.
const MAX_OPERATIONS: u32 = 1 << 28;
const MAX_NODES: usize = 1 << 26;

/// Why a trace was given up before its end.
struct TooLong;

impl Session {
    fn owns(&self, term: &Term) -> bool {
        term.trace == self.trace || term.is_constant()
    }

    fn is_too_long(&self) -> bool {
        self.operations > MAX_OPERATIONS || self.recorder.len() > MAX_NODES
    }

    /// Counts an operation. Past the limits, only unwinding can end a loop that has no end.
    fn count(&mut self) {
        self.operations = self.operations.saturating_add(1);
        if self.is_too_long() {
            self.spoilt = true;
            if cfg!(panic = "unwind") && !std::thread::panicking() {
                std::panic::resume_unwind(Box::new(TooLong));
            }
        }
    }
}

/// Makes a session this thread's, until it is dropped. A thread of a pool can begin one trace
/// while it waits inside another.
struct Scope {
    trace: u32,
    outer: Option<Box<Session>>,
}

impl Scope {
    fn begin(recorder: Recorder) -> Self {
        static NEXT: AtomicU32 = AtomicU32::new(0);
        let trace = NEXT.fetch_add(1, Relaxed);
        open().push((trace, None));
        let session = Session { trace, recorder, operations: 0, spoilt: false };
        Self { trace, outer: CURRENT.replace(Some(Box::new(session))) }
    }
}

impl Drop for Scope {
    fn drop(&mut self) {
        CURRENT.set(self.outer.take());
        open().retain(|entry| entry.0 != self.trace);
    }
}

/// What came of a trace.
pub(super) enum Outcome {
    /// With the number of operations.
    Recorded(Recording, u32),
    Spoilt(Untraced),
    TooLong,
}

/// Records what `density` does with the recorder's inputs.
pub(super) fn record(recorder: Recorder, density: &dyn Fn(&[Term]) -> Vec<Term>) -> Outcome {
    let dimension = recorder.len() as u32;
    let scope = Scope::begin(recorder);
    let inputs: Vec<_> =
        (0..dimension).map(|id| Term { trace: scope.trace, form: Form::Node(id) }).collect();
    let result = std::panic::catch_unwind(core::panic::AssertUnwindSafe(|| density(&inputs)));
    let outputs = match result {
        Err(panic) if !panic.is::<TooLong>() => std::panic::resume_unwind(panic),
        result => result.ok(),
    };
    let session = CURRENT.take().filter(|session| !session.is_too_long());
    let Some((session, outputs)) = session.zip(outputs) else { return Outcome::TooLong };
    let reason = open().iter().find(|entry| entry.0 == scope.trace).and_then(|entry| entry.1);
    match (reason, outputs.iter().all(|output| session.owns(output))) {
        (None, true) => {
            let forms = outputs.iter().map(|output| &output.form);
            Outcome::Recorded(session.recorder.finish(forms), session.operations)
        }
        (reason, _) => Outcome::Spoilt(reason.unwrap_or(Untraced::Escaped)),
    }
}
