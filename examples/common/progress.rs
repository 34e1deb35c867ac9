//! A progress bar for a run.

use std::ops::ControlFlow;

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use regenmc::Scalar;
use regenmc::run::Progress;

/// A callback for `on_progress`. It draws on standard error, and only if that is a terminal.
pub fn bar<F: Scalar>() -> impl FnMut(&Progress<F>) -> ControlFlow<()> {
    let style = ProgressStyle::with_template("{wide_bar} {pos}/{len} blocks, {eta} left");
    let bar = ProgressBar::no_length()
        .with_style(style.expect("the template is valid"))
        .with_finish(ProgressFinish::AndClear);
    move |progress| {
        let first = bar.length().is_none();
        bar.set_length(progress.total());
        bar.set_position(progress.done());
        // The blocks that a resumed run starts with took no time.
        if first {
            bar.reset_eta();
        }
        ControlFlow::Continue(())
    }
}
