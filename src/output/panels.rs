//! Single panels. Each reduces the draws to a fixed number of shapes.

use std::format;
use std::string::ToString;
use std::vec;
use std::vec::Vec;

use plotters::coord::Shift;
use plotters::coord::types::RangedCoordf64;
use plotters::prelude::*;

use super::axis::Axis;
use crate::AnyError;
use crate::estimate::Column;

pub(super) type Area<'a> = DrawingArea<SVGBackend<'a>, Shift>;
pub(super) type Chart<'a, 'b> =
    ChartContext<'a, SVGBackend<'b>, Cartesian2d<RangedCoordf64, RangedCoordf64>>;

/// The palette of Okabe and Ito, which suits colour-blind readers, without its yellow.
pub(super) const COLOURS: [RGBColor; 7] = [
    RGBColor(0, 114, 178),
    RGBColor(213, 94, 0),
    RGBColor(0, 158, 115),
    RGBColor(204, 121, 167),
    RGBColor(230, 159, 0),
    RGBColor(86, 180, 233),
    RGBColor(0, 0, 0),
];
/// The most points in a line of a trace.
const TRACE_POINTS: usize = 400;
/// The number of shades in a joint histogram.
const SHADES: f64 = 8.0;

pub(super) fn failed(error: impl ToString) -> AnyError {
    AnyError::Drawing(error.to_string())
}

pub(super) fn chart<'a, 'b>(
    area: &'a Area<'b>,
    x: &Axis,
    y: &Axis,
) -> Result<Chart<'a, 'b>, AnyError> {
    let mut chart = ChartBuilder::on(area)
        .margin(12)
        .x_label_area_size(38)
        .y_label_area_size(58)
        .build_cartesian_2d(x.range.clone(), y.range.clone())
        .map_err(failed)?;
    // Rounding hides the error in a tick's position; adding zero drops the sign of −0.
    let tick = |value: &f64| format!("{}", (value * 1e8).round() / 1e8 + 0.0);
    // A character is about 0.6 em wide, and the library's font sizes are 1.24 em.
    let fit =
        |axis: &Axis, room: u32| f64::from(room - 60) / 0.6 / axis.label.chars().count() as f64;
    let (width, height) = area.dim_in_pixel();
    let label_size = fit(x, width).min(fit(y, height)).min(13.0) * 1.24;
    chart
        .configure_mesh()
        .disable_mesh()
        .x_labels(7)
        .y_labels(7)
        .x_label_formatter(&tick)
        .y_label_formatter(&tick)
        .x_desc(&x.label)
        .y_desc(&y.label)
        .label_style(("sans-serif", 14))
        .axis_desc_style(("sans-serif", label_size))
        .draw()
        .map_err(failed)?;
    Ok(chart)
}

fn note_outside(area: &Area, outside: u64, count: usize) -> Result<(), AnyError> {
    if outside == 0 {
        return Ok(());
    }
    let style = ("sans-serif", 12).into_font().color(&RGBColor(90, 90, 90));
    let note = format!("{outside} of {count} draws lie beyond the axes");
    area.draw_text(&note, &style, (76, 2)).map_err(failed)
}

/// Each chain against time; or, with more chains than colours, all of them end to end.
pub(super) fn trace(area: &Area, column: &Column) -> Result<(), AnyError> {
    let (chains, time) = if column.chains().len() <= COLOURS.len() {
        (column.chains().collect(), "draw".into())
    } else {
        (vec![column.values()], format!("draw, {} chains end to end", column.chains().len()))
    };
    let longest = chains.iter().map(|chain| chain.len()).max().unwrap_or(1);
    let (x, y) = (Axis::new(&time, 0.0, (longest - 1) as f64), Axis::whole(column));
    let mut chart = chart(area, &x, &y)?;
    let stride = longest.div_ceil(TRACE_POINTS);
    let mut lines = Vec::new();
    for (chain, colour) in chains.iter().zip(COLOURS) {
        let (mut means, mut lows, mut highs) = (Vec::new(), Vec::new(), Vec::new());
        for (index, stretch) in chain.chunks(stride).enumerate() {
            let time = x.place((index * stride) as f64 + (stretch.len() - 1) as f64 / 2.0);
            let values = || stretch.iter().map(|&value| y.place(value));
            means.push((time, values().sum::<f64>() / stretch.len() as f64));
            lows.push((time, values().fold(f64::INFINITY, f64::min)));
            highs.push((time, values().fold(f64::NEG_INFINITY, f64::max)));
        }
        if stride > 1 {
            lows.extend(highs.into_iter().rev());
            chart.draw_series([Polygon::new(lows, colour.mix(0.18))]).map_err(failed)?;
        }
        lines.push(PathElement::new(means, colour));
    }
    chart.draw_series(lines).map(drop).map_err(failed)
}

pub(super) fn histogram(area: &Area, column: &Column, x: &Axis) -> Result<(), AnyError> {
    let count = column.values().len();
    let mut bins = x.bins(count.isqrt().clamp(5, 80))?;
    column.values().iter().for_each(|&value| bins.add(x.place(value)));
    let heights = bins.densities();
    let mut y = Axis::new("density", 0.0, heights.iter().copied().fold(0.0, f64::max)).padded();
    y.range.start = 0.0;
    let tops = bins.edges().windows(2).zip(&heights);
    let tops = tops.flat_map(|(edges, &height)| edges.iter().map(move |&edge| (edge, height)));
    let x = x.around(&bins);
    let outline = tops.chain([(x.range.end, 0.0), (x.range.start, 0.0)]);
    let outline: Vec<_> = outline.map(|(edge, height)| (edge, y.place(height))).collect();
    let bars = Polygon::new(outline, COLOURS[0].mix(0.8));
    chart(area, &x, &y)?.draw_series([bars]).map_err(failed)?;
    note_outside(area, bins.outside(), count)
}

/// A joint histogram with at most `cells` bins a side, shaded by the root of the count.
pub(super) fn joint(
    area: &Area,
    [(across, x), (up, y)]: [(&Column, &Axis); 2],
    cells: usize,
) -> Result<(), AnyError> {
    let (columns, rows) = (x.bins(cells)?, y.bins(cells)?);
    let width = columns.counts().len();
    let (mut counts, mut outside) = (vec![0_u64; width * rows.counts().len()], 0);
    for (&a, &b) in across.values().iter().zip(up.values()) {
        match columns.bin(x.place(a)).zip(rows.bin(y.place(b))) {
            Some((column, row)) => counts[row * width + column] += 1,
            None => outside += 1,
        }
    }
    let most = counts.iter().copied().fold(1, u64::max) as f64;
    let shade = |&count: &u64| ((count as f64 / most).sqrt() * SHADES).ceil();
    let mut shapes = Vec::new();
    for (row, heights) in counts.chunks(width).zip(rows.edges().windows(2)) {
        let mut left = 0;
        // Neighbours of one shade share a rectangle.
        for run in row.chunk_by(|a, b| shade(a) == shade(b)) {
            let right = left + run.len();
            let corners =
                [(columns.edges()[left], heights[0]), (columns.edges()[right], heights[1])];
            if run[0] > 0 {
                shapes.push(Rectangle::new(
                    corners,
                    COLOURS[0].mix(shade(&run[0]) / SHADES).filled(),
                ));
            }
            left = right;
        }
    }
    chart(area, &x.around(&columns), &y.around(&rows))?.draw_series(shapes).map_err(failed)?;
    note_outside(area, outside, across.values().len())
}
