//! The pictures are left in `target/tmp`, to look at.

use std::path::Path;

use regenmc::AnyError;
use regenmc::estimate::Draws;
use regenmc::output::Plot;

use crate::series::Uniforms;

fn model(chains: usize, length: usize) -> Draws<f64> {
    let mut draws = Draws::new(["mu", "<b>τ & \"σ\"</b>", "heavy", "count"]).unwrap();
    let mut noise = Uniforms(1);
    for chain in 0..chains {
        draws.add_chain();
        for x in noise.series(0.95, length + chain) {
            let (curved, heavy) = (x * x + noise.draw(), (3.13 * noise.draw()).tan());
            draws.push(&[x, curved, heavy, (2.0 * x + noise.draw()).round()]).unwrap();
        }
    }
    draws
}

fn all(name: &str, draws: &Draws<f64>) -> [Plot; 3] {
    let plots = [Plot::trace, Plot::histograms, Plot::pairs].map(|plot| plot(draws).unwrap());
    plots.iter().zip(["trace", "histograms", "pairs"]).for_each(|(p, kind)| keep(p, name, kind));
    plots
}

fn keep(plot: &Plot, name: &str, kind: &str) {
    plot.save(Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("{name}-{kind}.svg"))).unwrap();
}

#[test]
fn pictures_stay_small_and_names_stay_text() {
    for (name, chains, length) in [("short", 2, 150), ("long", 4, 250_000), ("lanes", 256, 50)] {
        for plot in all(name, &model(chains, length)) {
            let svg = plot.svg();
            assert!(svg.len() < 400_000, "{name}: {} bytes", svg.len());
            assert!(svg.contains("&lt;b&gt;τ &amp; &quot;σ&quot;") && !svg.contains("<b>"));
        }
    }
}

#[test]
fn one_stray_draw_shows_in_the_trace_and_is_counted_in_the_histogram() {
    let mut values = Uniforms(1).series(0.0, 100_000);
    values[54_321] = 900.0;
    let mut draws = Draws::numbered(1).unwrap();
    draws.push_chain(values).unwrap();
    let [trace, histograms, _] = all("stray", &draws);
    assert!(trace.svg().lines().any(|line| line == "800"));
    assert!(histograms.svg().contains("1 of 100000 draws lie beyond the axes"));
}

#[test]
fn extreme_scales_get_their_units_in_the_label() {
    let mut draws = Draws::new(["tiny", "huge", "offset", "last bit"]).unwrap();
    for x in Uniforms(1).series(0.0, 1000) {
        draws.push(&[x * 1e-200, x * 2.0 * f64::MAX, 1e9 + x, 1.0 + x * 3e-16]).unwrap();
    }
    for plot in all("extreme", &draws) {
        assert!(plot.svg().contains("tiny, in units of 1e-201"));
        assert!(plot.svg().contains("offset − 999999999.5"));
    }
}

#[test]
fn samplers_compare_side_by_side_even_when_stuck() {
    let (good, mut stuck) = (model(1, 100_000), model(0, 0));
    stuck.push_chain([1.0, 1.0, 0.0, 2.0].repeat(10)).unwrap();
    let tables = [("stuck\0", &stuck), ("P₂", &good)];
    let plot = Plot::side_by_side(&tables, "mu", &good.names()[1]).unwrap();
    keep(&plot, "two", "sides");
    assert!(plot.svg().contains("P₂") && !plot.svg().contains('\0'));
    keep(&Plot::trace(&stuck).unwrap(), "stuck", "trace");
    assert!(matches!(Plot::pairs(&stuck), Err(AnyError::Constant { .. })));
}

#[test]
fn bad_input_is_refused() {
    let wide = Plot::pairs(&Draws::<f32>::numbered(11).unwrap());
    assert!(matches!(wide, Err(AnyError::PlotSize { given: 11, limit: 10 })));
    let mut draws = model(0, 0);
    assert!(matches!(Plot::trace(&draws), Err(AnyError::TooFewDraws(_))));
    draws.push(&[f64::NAN; 4]).unwrap();
    assert!(matches!(Plot::trace(&draws), Err(AnyError::NotFinite { .. })));
}
