//! Times in a table: whole numbers, or dates that are days or months apart.

use crate::Result;

#[derive(Clone, Copy)]
pub enum Time {
    Whole(i64),
    /// Months since the year 0, and the day of the month.
    Date(i64, i64),
}

impl Time {
    pub fn parse(text: &str) -> Option<Self> {
        // One or two zeros after the mark are decimals, and three could be thousands.
        let whole = [".0", ".00", ",0", ",00"].iter().find_map(|zeros| text.strip_suffix(zeros));
        if let Ok(tick) = whole.unwrap_or(text).parse::<i64>() {
            return (tick.unsigned_abs() < 1 << 61).then_some(Self::Whole(tick));
        }
        let day =
            [" 00:00:00", "T00:00:00"].iter().find_map(|midnight| text.strip_suffix(midnight));
        let parts = day.unwrap_or(text).split('-').map(|part| part.parse().ok());
        let parts = parts.collect::<Option<Vec<i64>>>()?;
        let (year, month, day) = match parts[..] {
            [year, month] => (year, month, 1),
            [year, month, day] => (year, month, day),
            _ => return None,
        };
        date(year, month, day).map(|(months, day)| Self::Date(months, day))
    }
}

fn date(year: i64, month: i64, day: i64) -> Option<(i64, i64)> {
    ((1_000..=9_999).contains(&year) && (1..=12).contains(&month)).then_some(())?;
    let months = 12 * year + month - 1;
    (1..=days_before(months + 1) - days_before(months)).contains(&day).then_some((months, day))
}

/// A date written as 202412 or 20241231.
fn compact_date(number: i64) -> Option<(i64, i64)> {
    match number {
        190_000..210_000 => date(number / 100, number % 100, 1),
        19_000_000..21_000_000 => date(number / 10_000, number / 100 % 100, number % 100),
        _ => None,
    }
}

/// The days up to the start of a month. Years begin in March here, so that a leap day comes last.
fn days_before(months: i64) -> i64 {
    let (year, month) = ((months - 2) / 12, (months - 2) % 12);
    365 * year + year / 4 - year / 100 + year / 400 + (153 * month + 2) / 5
}

/// The time on each line as a whole number, and the unit of those.
pub fn ticks(cells: &[(usize, &str)]) -> Result<(Vec<i64>, &'static str)> {
    let (mut wholes, mut dates) = (Vec::new(), Vec::new());
    for &(line, text) in cells {
        match Time::parse(text) {
            Some(Time::Whole(tick)) if dates.is_empty() => wholes.push(tick),
            Some(Time::Date(months, day)) if wholes.is_empty() => dates.push((months, day)),
            _ => {
                return Err(format!(
                    "the time on line {line} is {text:?}; give one label per line, or an id, a time \
                     and a state under at most one line of headings, with all times whole \
                     numbers or all dates such as 2024-12-31"
                )
                .into());
            }
        }
    }
    if dates.is_empty() {
        dates = wholes.iter().copied().map(compact_date).collect::<Option<_>>().unwrap_or_default();
    }
    let Some(&first) = dates.first() else { return Ok((wholes, "unit(s) of time")) };
    // Dates are monthly if they all fall on one day of the month, or in the last days of several.
    let late = dates.iter().all(|date| date.1 >= 25) && dates.iter().any(|date| date.0 != first.0);
    Ok(match late || dates.iter().all(|date| date.1 == first.1) {
        true => (dates.iter().map(|date| date.0).collect(), "month(s)"),
        false => (dates.iter().map(|date| days_before(date.0) + date.1).collect(), "day(s)"),
    })
}
