//! What an axis shows, and in which units.

use core::ops::Range;
use std::format;
use std::string::String;
use std::vec::Vec;

use crate::AnyError;
use crate::estimate::draws::is_unprintable;
use crate::estimate::{Column, Histogram};

/// A range in units that give short, distinct tick labels, which the label then states.
pub(super) struct Axis {
    pub label: String,
    pub range: Range<f64>,
    offset: f64,
    unit: f64,
    /// Whether every draw is a whole number.
    integers: bool,
}

impl Axis {
    /// An axis that shows every draw.
    pub fn whole(column: &Column) -> Self {
        let (low, high) = column.range().into_inner();
        Self::new(column.name(), low, high).padded()
    }

    /// An axis for all these columns that leaves out far outliers, at most 1% on each side.
    pub fn bulk(columns: &[&Column]) -> Result<Self, AnyError> {
        let ends = columns.iter().map(|column| {
            let [low, high] = column.quantiles([0.01, 0.99])?;
            let reach = if low < high { (high - low) / 2.0 } else { f64::INFINITY };
            Ok((column.range().start().max(low - reach), column.range().end().min(high + reach)))
        });
        let ends = ends.collect::<Result<Vec<_>, AnyError>>()?.into_iter();
        let (low, high) = ends.reduce(|a, b| (a.0.min(b.0), a.1.max(b.1))).unwrap_or_default();
        let values = || columns.iter().flat_map(|column| column.values());
        let axis = Self::new(columns.first().map_or("", |column| column.name()), low, high);
        Ok(Self { integers: axis.unit == 1.0 && values().all(|x| x.fract() == 0.0), ..axis })
    }

    pub fn new(name: &str, low: f64, high: f64) -> Self {
        let mut label = printable(name);
        let radius = high / 2.0 - low / 2.0;
        let offset = if radius < low.abs() * 1e-4 { low } else { 0.0 };
        if offset != 0.0 {
            label = format!("{label} {} {:?}", if low < 0.0 { '+' } else { '−' }, low.abs());
        }
        let exponent = libm::floor(libm::log10(radius)).max(-300.0);
        let plain = radius == 0.0 || (-2.0..4.0).contains(&exponent);
        let unit = if plain { 1.0 } else { libm::exp10(exponent) };
        if !plain {
            label = format!("{label}, in units of 1e{exponent}");
        }
        let mut axis = Self { label, range: -1.0..1.0, offset, unit, integers: false };
        let (low, high) = (axis.place(low), axis.place(high));
        if high - low > 1e-6 {
            axis.range = low..high;
        }
        axis
    }

    /// This axis with a margin. Bins must have none: a part-empty last bin looks like a dip.
    pub fn padded(self) -> Self {
        let margin = (self.range.end - self.range.start) * 0.02;
        Self { range: self.range.start - margin..self.range.end + margin, ..self }
    }

    /// A value in the units of this axis.
    pub fn place(&self, value: f64) -> f64 {
        (value - self.offset) / self.unit
    }

    /// About this many empty bins over the axis. Whole numbers get equally many to a bin, since
    /// other bins would show teeth.
    pub fn bins(&self, bins: usize) -> Result<Histogram, AnyError> {
        let Range { start, end } = self.range;
        if !self.integers {
            return Histogram::new(bins, start..=end);
        }
        let (start, span) = (start.ceil() - 0.5, end.floor() - start.ceil() + 1.0);
        let width = (span / bins as f64).ceil();
        let bins = (span / width).ceil();
        Histogram::new(bins as usize, start..=start + bins * width)
    }

    /// This axis, widened to the edges of its bins.
    pub fn around(&self, bins: &Histogram) -> Self {
        let range = bins.edges()[0]..bins.edges()[bins.counts().len()];
        Self { label: self.label.clone(), range, ..*self }
    }
}

/// Text that is valid in XML and fits beside a panel. The plotting library escapes markup.
pub(super) fn printable(text: &str) -> String {
    const LONGEST: usize = 40;
    let mut kept: Vec<char> = text.chars().take(LONGEST + 1).collect();
    if let Some(excess) = kept.get_mut(LONGEST) {
        *excess = '…';
    }
    kept.into_iter().map(|c| if is_unprintable(c) { ' ' } else { c }).collect()
}
