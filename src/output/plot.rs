//! Trace, histogram and pair plots as SVG.

use std::io::Write;
use std::path::Path;
use std::string::String;
use std::vec::Vec;

use plotters::prelude::{IntoDrawingArea, SVGBackend, WHITE};

use super::axis::{Axis, printable};
use super::file;
use super::panels::{self, Area, failed};
use crate::AnyError;
use crate::estimate::{Column, Draws};
use crate::real::Scalar;

/// A picture of draws, as SVG whose size does not grow with their number.
///
/// Every draw counts towards the picture; none is thinned away. The axes of histograms leave out
/// far outliers, at most 1% on each side, and the panel then says how many.
///
/// ```
/// use regenmc::estimate::Draws;
/// use regenmc::output::Plot;
///
/// let mut draws = Draws::new(["mu", "tau"])?;
/// for i in 0..1000 {
///     draws.push(&[f64::from(i).sin(), f64::from(i * i).cos()])?;
/// }
/// assert!(Plot::pairs(&draws)?.svg().starts_with("<svg"));
/// # Ok::<(), regenmc::AnyError>(())
/// ```
///
/// # Errors
/// Each plot refuses too many columns, fewer than two draws, and NaN or infinite ones. All but
/// the trace refuse a constant column.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Plot {
    svg: String,
}

impl Plot {
    /// Each of up to 32 columns against time.
    ///
    /// Up to seven chains get a colour each, and more are laid end to end. Past 400 draws, a band
    /// shows the range of each stretch and a line its mean.
    pub fn trace<F: Scalar>(draws: &Draws<F>) -> Result<Self, AnyError> {
        let rows = within(draws.names().len(), 32)?;
        Self::grid((rows, 1), (900, 220), |areas| {
            areas.iter().zip(draws.columns()).try_for_each(|(area, c)| panels::trace(area, &c?))
        })
    }

    /// The histogram of each of up to 128 columns.
    pub fn histograms<F: Scalar>(draws: &Draws<F>) -> Result<Self, AnyError> {
        let count = within(draws.names().len(), 128)?;
        let rows = count.div_ceil(3);
        Self::grid((rows, count.div_ceil(rows)), (360, 280), |areas| {
            areas.iter().zip(draws.columns()).try_for_each(|(area, column)| {
                let column = varying(column?)?;
                panels::histogram(area, &column, &Axis::bulk(&[&column])?)
            })
        })
    }

    /// The joint histogram of each pair of up to 10 columns, with their own on the diagonal.
    pub fn pairs<F: Scalar>(draws: &Draws<F>) -> Result<Self, AnyError> {
        let count = within(draws.names().len(), 10)?;
        let columns = draws.columns().map(|c| varying(c?)).collect::<Result<Vec<_>, _>>()?;
        let axes = columns.iter().map(|c| Axis::bulk(&[c])).collect::<Result<Vec<_>, _>>()?;
        let cells = (160 / count).clamp(24, 64);
        Self::grid((count, count), (320, 300), |areas| {
            for (i, row) in areas.chunks(count).enumerate() {
                for (j, area) in row[..i].iter().enumerate() {
                    panels::joint(area, [j, i].map(|k| (&columns[k], &axes[k])), cells)?;
                }
                panels::histogram(&row[i], &columns[i], &axes[i])?;
            }
            Ok(())
        })
    }

    /// The joint histogram of columns `x` and `y` in up to four titled tables, on the same axes.
    ///
    /// It compares samplers, so a constant column is drawn as it is.
    pub fn side_by_side<F: Scalar>(
        tables: &[(&str, &Draws<F>)],
        x: &str,
        y: &str,
    ) -> Result<Self, AnyError> {
        let count = within(tables.len(), 4)?;
        let pairs = tables.iter().map(|(_, draws)| Ok([draws.column(x)?, draws.column(y)?]));
        let pairs = pairs.collect::<Result<Vec<_>, AnyError>>()?;
        let axis = |k: usize| Axis::bulk(&pairs.iter().map(|pair| &pair[k]).collect::<Vec<_>>());
        let axes = [axis(0)?, axis(1)?];
        Self::grid((1, count), (440, 450), |areas| {
            for ((area, (title, _)), pair) in areas.iter().zip(tables).zip(&pairs) {
                let area = area.titled(&printable(title), ("sans-serif", 20)).map_err(failed)?;
                panels::joint(&area, [0, 1].map(|k| (&pair[k], &axes[k])), 119)?;
            }
            Ok(())
        })
    }

    /// The SVG document.
    pub fn svg(&self) -> &str {
        &self.svg
    }

    /// Saves the SVG document.
    ///
    /// # Errors
    /// If the file cannot be written. An earlier file at `path` is then unchanged.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<(), AnyError> {
        file::save(path.as_ref(), |mut file| file.write_all(self.svg.as_bytes()))
    }

    pub(super) fn grid(
        (rows, columns): (usize, usize),
        (width, height): (u32, u32),
        draw: impl FnOnce(&[Area]) -> Result<(), AnyError>,
    ) -> Result<Self, AnyError> {
        let mut svg = String::new();
        let size = (width * columns as u32, height * rows as u32);
        let root = SVGBackend::with_string(&mut svg, size).into_drawing_area();
        root.fill(&WHITE).map_err(failed)?;
        draw(&root.split_evenly((rows, columns)))?;
        root.present().map_err(failed)?;
        drop(root);
        // The library has no setting for this; without it, scaled cells show seams.
        Ok(Self { svg: svg.replacen('>', "><style>rect{shape-rendering:crispEdges}</style>", 1) })
    }
}

pub(super) fn within(given: usize, limit: usize) -> Result<usize, AnyError> {
    if (1..=limit).contains(&given) { Ok(given) } else { Err(AnyError::PlotSize { given, limit }) }
}

fn varying(column: Column) -> Result<Column, AnyError> {
    column.check_varies()?;
    Ok(column)
}
