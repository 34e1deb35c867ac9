//! Seeds, progress, checkpoints, shards and files.

use std::ops::ControlFlow::{Break, Continue};

use regenmc::model::*;

use crate::Outcome;

const NAME: &str = "=<b>&a,b";

fn sampler<'c>(y: f64) -> Sampler<'static, 'c> {
    let model = move |m: &Model| {
        let mu = m.parameter(NAME, normal(0.0, 1.0));
        m.observe("y", y, normal(mu, 1.0));
    };
    Sampler::new(model).seed(3)
}

#[track_caller]
fn assert_same(a: &Posterior, b: &Posterior) {
    assert!(a.report() == b.report() && a.draws() == b.draws() && a.to_string() == b.to_string());
}

#[test]
fn resuming_and_sharding_change_no_bit() -> Outcome {
    let whole = sampler(1.0).sample()?;
    assert_ne!(whole.report(), sampler(1.0).seed(4).sample()?.report());

    let size = |posterior: &Posterior| posterior.get(NAME).unwrap().mean.effective_size.unwrap();
    assert!(size(&sampler(1.0).effective_draws(300_000).sample()?) > 300_000.0);

    let stopped = sampler(1.0).on_tuning(|_| Break(())).sample().unwrap_err();
    assert!(stopped.to_string().contains("cancelled"), "{stopped}");

    let mut saved = None;
    let watch = |progress: &SamplerProgress| {
        saved = Some(progress.clone());
        if progress.done() < 2 { Continue(()) } else { Break(()) }
    };
    let cancelled = sampler(1.0).on_progress(watch).sample()?;
    assert!(
        cancelled.to_string().contains("cancelled")
            && cancelled.draws().len() < whole.draws().len()
    );
    let saved = saved.unwrap();
    #[cfg(feature = "serde")]
    let saved = {
        use regenmc::checkpoint::Checkpoint;
        serde_json::from_str::<Checkpoint<SamplerProgress>>(&serde_json::to_string(&Checkpoint(
            saved,
        ))?)?
        .0
    };
    assert_same(&sampler(1.0).resume(saved.clone()).sample()?, &whole);
    assert!(matches!(
        sampler(1.1).resume(saved).sample(),
        Err(AnyError::Invalid(regenmc::Error::ForeignRun(_)))
    ));

    let shards = [sampler(1.0).shard(1, 2)?, sampler(1.0).shard(0, 2)?];
    assert_same(&sampler(1.0).merge(shards.clone())?, &whole);
    let missing = sampler(1.0).merge([shards[1].clone()]).unwrap_err();
    assert!(missing.to_string().contains("shard 1 is missing"), "{missing}");
    Ok(())
}

#[cfg(all(feature = "csv", feature = "plot"))]
#[test]
fn names_stay_text_in_files() -> Outcome {
    let (posterior, folder) = (sampler(1.0).sample()?, tempfile::tempdir()?);
    let path = folder.path().join("draws.csv");
    posterior.draws().save_csv(&path)?;
    assert!(std::fs::read_to_string(path)?.starts_with("chain,draw,\"'=<b>&a,b\"\n"));
    let plot = regenmc::output::Plot::histograms(posterior.draws())?;
    assert!(plot.svg().contains("=&lt;b&gt;&amp;a,b"));
    Ok(())
}
