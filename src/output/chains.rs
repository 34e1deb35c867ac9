//! Pictures that test a Markov state model.

use std::format;
use std::vec::Vec;

use plotters::prelude::*;

use super::Plot;
use super::axis::Axis;
use super::panels::{COLOURS, Chart, chart, failed};
use super::plot::within;
use crate::AnyError;
use crate::discrete::{ChapmanKolmogorov, IntervalEstimate};

impl Plot {
    /// Implied timescales against the lag, on a logarithmic scale. Needs the feature `faer`.
    ///
    /// In the grey region a process is faster than the lag, and so cannot be resolved.
    #[cfg(feature = "faer")]
    pub fn timescales(scan: &crate::discrete::ImpliedTimescales) -> Result<Self, AnyError> {
        use libm::log10;
        let times = || scan.timescales.iter().flatten().copied();
        let longest = log10(times().fold(2.0, f64::max));
        let shortest = log10(times().fold(f64::MAX, f64::min).max(0.1)).min(longest - 0.5);
        let last = scan.lags.iter().copied().max().unwrap_or(1) as f64;
        let x = Axis::new("lag, in steps", 0.0, last).padded();
        let y = Axis::new("log₁₀ of the timescale, in steps", shortest - 0.2, longest + 0.2);
        let height = |time: f64| y.place(log10(time)).clamp(y.range.start, y.range.end);
        Self::grid((1, 1), (640, 440), |areas| {
            let mut chart = chart(&areas[0], &x, &y)?;
            let lags = (0..=200).map(|i| last * f64::from(i) / 200.0);
            let edge = lags.map(|lag| (x.place(lag), height(lag)));
            let region: Vec<_> = edge.chain([(x.place(last), y.range.start)]).collect();
            chart.draw_series([Polygon::new(region, BLACK.mix(0.12))]).map_err(failed)?;
            for i in 0..scan.timescales.iter().map(Vec::len).max().unwrap_or(0) {
                let by_lag = scan.lags.iter().zip(&scan.timescales);
                let point = |(&lag, times): (&usize, &Vec<f64>)| {
                    Some((x.place(lag as f64), height(*times.get(i)?)))
                };
                curve(&mut chart, by_lag.filter_map(point).collect(), COLOURS[i % COLOURS.len()])?;
            }
            Ok(())
        })
    }

    /// A panel for each pair of up to 8 sets: what the chain predicts in blue, and what the data
    /// show in orange, each with its band.
    pub fn chapman_kolmogorov(test: &ChapmanKolmogorov) -> Result<Self, AnyError> {
        let sets = within(test.comparisons.iter().map(|c| c.from + 1).max().unwrap_or(0), 8)?;
        let last = test.comparisons.iter().map(|c| c.steps).max().unwrap_or(1);
        let x = Axis::new("steps", 0.0, last as f64).padded();
        Self::grid((sets, sets), (340, 270), |areas| {
            for (i, area) in areas.iter().enumerate() {
                let (from, to) = (i / sets, i % sets);
                let own = || test.comparisons.iter().filter(|c| (c.from, c.to) == (from, to));
                let limits = || own().flat_map(|c| [c.predicted, c.estimated]);
                let low = limits().map(|p| p.lower.min(p.estimate)).fold(1.0, f64::min);
                let high = limits().map(|p| p.upper.max(p.estimate)).fold(0.0, f64::max);
                let y = Axis::new(&format!("P(set {from} → set {to})"), low, high).padded();
                let mut chart = chart(area, &x, &y)?;
                for (side, colour) in COLOURS.into_iter().enumerate().take(2) {
                    let line = |value: fn(IntervalEstimate<f64>) -> f64| -> Vec<_> {
                        let height =
                            |sides: [IntervalEstimate<f64>; 2]| y.place(value(sides[side]));
                        own()
                            .map(|c| (x.place(c.steps as f64), height([c.predicted, c.estimated])))
                            .collect()
                    };
                    let band: Vec<_> = line(|p| p.lower)
                        .into_iter()
                        .chain(line(|p| p.upper).into_iter().rev())
                        .collect();
                    chart.draw_series([Polygon::new(band, colour.mix(0.2))]).map_err(failed)?;
                    curve(&mut chart, line(|p| p.estimate), colour)?;
                }
            }
            Ok(())
        })
    }
}

fn curve(chart: &mut Chart, points: Vec<(f64, f64)>, colour: RGBColor) -> Result<(), AnyError> {
    chart
        .draw_series(points.iter().map(|&at| Circle::new(at, 3, colour.filled())))
        .map_err(failed)?;
    chart.draw_series([PathElement::new(points, colour)]).map(drop).map_err(failed)
}
