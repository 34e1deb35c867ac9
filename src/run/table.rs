//! Rounded numbers in aligned columns.

use alloc::format;
use alloc::string::String;
use core::fmt;

/// The power of ten of the leading digit, after rounding to two digits.
pub(crate) fn magnitude(x: f64) -> i32 {
    format!("{x:.1e}").split_once('e').and_then(|(_, power)| power.parse().ok()).unwrap_or(0)
}

/// `x`, rounded to a multiple of 10^`place`.
pub(crate) fn rounded(x: f64, place: i32) -> String {
    let unit = libm::pow(10.0, place.into());
    let near = libm::round(x / unit) * unit + 0.0;
    match place {
        -9..=0 => format!("{near:.*}", -place as usize),
        1..=6 => format!("{near:.0}"),
        _ => format!(
            "{near:.*e}",
            (magnitude(near) - place).clamp(0, 16) as usize * usize::from(near != 0.0)
        ),
    }
}

/// Writes the rows, with names to the left and numbers to the right, and no newline after the last.
pub(crate) fn write<const N: usize>(f: &mut impl fmt::Write, rows: &[[String; N]]) -> fmt::Result {
    let widths: [usize; N] = core::array::from_fn(|column| {
        rows.iter().map(|row| row[column].chars().count()).max().unwrap_or(0)
    });
    for (index, row) in rows.iter().enumerate() {
        write!(f, "{}{:<2$}", if index == 0 { "" } else { "\n" }, row[0], widths[0])?;
        for (cell, width) in row.iter().zip(widths).skip(1) {
            write!(f, "  {cell:>width$}")?;
        }
    }
    Ok(())
}
