//! From text to paths: one column of labels, or a table of id, time and state.

use std::collections::{BTreeMap, BTreeSet};

use csv::{ReaderBuilder, Trim};
use unicode_normalization::UnicodeNormalization;

use crate::Result;
use crate::time::{Time, ticks};

const GAPS: [&str; 8] = ["", "NA", "N/A", "n/a", "#N/A", "NaN", "nan", "NULL"];
const STATE_HEADINGS: [&str; 4] = ["state", "status", "label", "rating"];
const TIME_HEADINGS: [&str; 8] = ["time", "t", "year", "month", "day", "date", "step", "period"];

#[derive(Default)]
pub struct Data {
    /// The stretches between gaps.
    pub paths: Vec<Vec<String>>,
    /// How the input was understood, where that is worth telling.
    pub notes: Vec<String>,
}

struct Row {
    line: usize,
    cells: Vec<String>,
}

impl Row {
    fn is_blank(&self) -> bool {
        self.cells.iter().all(String::is_empty)
    }
}

pub fn read(text: &str) -> Result<Data> {
    let text = text.trim_start_matches('\u{feff}').replace("\r\n", "\n").replace('\r', "\n");
    let mut rows = split(&String::from_iter(text.nfc()))?;
    // Spreadsheets leave empty columns.
    let width = rows.iter().map(|row| row.cells.len()).max().unwrap_or(0);
    let filled =
        |&j: &usize| rows.iter().any(|row| row.cells.get(j).is_some_and(|c| !c.is_empty()));
    let used: BTreeSet<_> = (0..width).filter(filled).collect();
    for row in &mut rows {
        let mut columns = 0..;
        row.cells.retain(|_| columns.next().is_some_and(|j| used.contains(&j)));
    }
    match used.len() {
        0 => Err("the input holds no labels".into()),
        1 => column(&rows),
        2 | 4 if has_row_names(&rows) => {
            rows.iter_mut().for_each(|row| _ = row.cells.remove(0));
            if used.len() == 2 { column(&rows[1..]) } else { table(rows) }
        }
        _ => table(rows),
    }
}

/// R and pandas write row numbers in a first column with no heading. Beside a single column they are
/// the only times, and so must skip nothing.
fn has_row_names(rows: &[Row]) -> bool {
    let number = |row: &Row| row.cells.first()?.parse::<u32>().ok().map(u64::from);
    let numbers = rows[1..].iter().map(number).collect::<Option<Vec<_>>>().unwrap_or_default();
    let [corner, headings @ ..] = &rows[0].cells[..] else { return false };
    let in_turn = numbers.windows(2).all(|pair| pair[0] + 1 == pair[1]);
    let distinct = BTreeSet::from_iter(&numbers).len() == numbers.len();
    corner.is_empty() && !numbers.is_empty() && distinct && (in_turn || headings.len() > 1)
}

/// The rows, by the delimiter that splits the most of them.
fn split(text: &str) -> Result<Vec<Row>> {
    let parse = |delimiter| -> Result<Vec<Row>> {
        let mut builder = ReaderBuilder::new();
        builder.delimiter(delimiter).has_headers(false).flexible(true).trim(Trim::All);
        let (mut rows, mut line, mut counted) = (Vec::new(), 1, 0);
        for record in builder.from_reader(text.as_bytes()).into_records() {
            // The reader skips empty lines, and gives the position before them.
            let record = record?;
            let before = record.position().map_or(0, |position| position.byte() as usize);
            let start = text.len() - text[before..].trim_start_matches('\n').len();
            line += text[counted..start].matches('\n').count();
            counted = start;
            rows.push(Row { line, cells: record.iter().map(String::from).collect() });
        }
        Ok(rows)
    };
    let present =
        [b',', b';', b'\t'].into_iter().filter(|d| *d == b',' || text.as_bytes().contains(d));
    let readings = present.map(parse).collect::<Result<Vec<_>>>()?;
    let rows = readings
        .into_iter()
        .max_by_key(|rows| rows.iter().map(|row| row.cells.len().min(3)).sum::<usize>());
    Ok(rows.unwrap_or_default())
}

fn column(rows: &[Row]) -> Result<Data> {
    let mut data = Data::default();
    let start = rows.iter().position(|row| !row.is_blank()).unwrap_or(0);
    let end = rows.iter().rposition(|row| !row.is_blank()).unwrap_or(0);
    let mut labels: Vec<_> = rows[start..=end]
        .iter()
        .map(|row| (row.line, row.cells.first().map_or("", |c| c)))
        .collect();
    let blank = labels
        .iter()
        .zip(labels[0].0..)
        .find(|&(label, line)| label.0 != line || label.1.is_empty());
    if let Some((_, line)) = blank {
        check_labels(&labels)?;
        let cure = "write NA for a gap, or delete the line";
        return Err(
            format!("line {line} is blank, which could be a gap or mere spacing; {cure}").into()
        );
    }
    check_one_to_a_line(&labels)?;
    let [(line, first), rest @ ..] = &labels[..] else { return Ok(data) };
    if !GAPS.contains(first) && rest.iter().all(|label| label.1 != *first) {
        let numbered =
            !is_number(first) && rest.iter().all(|l| is_number(l.1) || GAPS.contains(&l.1));
        let settled =
            rest.len() >= 10 * BTreeSet::from_iter(rest.iter().map(|label| label.1)).len();
        if numbered
            || (settled && !is_number(first))
            || STATE_HEADINGS.contains(&&*first.to_lowercase())
        {
            data.notes.push(format!("Line {line}, {first:?}, is taken as a heading."));
            labels.remove(0);
        } else {
            data.notes
                .push(format!("No step leads to {first:?}. If that is a heading, remove it."));
        }
    }
    check_labels(&labels)?;
    let stretches = labels.split(|label| GAPS.contains(&label.1));
    data.paths = stretches.map(|path| path.iter().map(|label| label.1.into()).collect()).collect();
    Ok(data)
}

/// Labels recur. Lines that hardly do, but whose words or letters do, each hold several.
fn check_one_to_a_line(labels: &[(usize, &str)]) -> Result<()> {
    let distinct: BTreeSet<_> = labels.iter().map(|label| label.1).collect();
    let ends = distinct
        .iter()
        .filter_map(|label| Some((label.split_once(' ')?.0, label.rsplit_once(' ')?.1)));
    let (firsts, lasts): (BTreeSet<_>, BTreeSet<_>) = ends.unzip();
    for &(line, label) in labels {
        let is_base = |c: char| "ACGTUNacgtun".contains(c);
        let rare = 2 * distinct.len() > labels.len();
        let long = label.len() >= 20 || (rare && label.len() >= 4);
        let letters = BTreeSet::from_iter(label.chars()).len();
        let run = labels.len() == 1 && label.len() > 2 * letters && !label.contains(' ');
        if (long && label.chars().all(is_base)) || run {
            return Err(format!(
                "line {line} looks like a string of one-letter states, such as DNA; put each on a line \
                 of its own, as `grep -v '>' FILE | fold -w 1` does"
            )
            .into());
        }
        // "light rain" is one label, even beside "rain", unless its words also stand alone or reversed.
        let parts: Vec<_> = label.split(' ').filter(|word| !word.is_empty()).collect();
        let repeats = BTreeSet::from_iter(&parts).len() < parts.len();
        let known = parts.iter().all(|part| distinct.contains(part));
        if parts.len() > 1
            && (repeats
                || known
                || labels.len() == 1
                || (parts.len() > 2 && rare)
                || (firsts.contains(parts[parts.len() - 1]) && lasts.contains(parts[0])))
        {
            return Err(format!(
                "line {line}, {label:?}, seems to hold several labels; give one per line, or join the \
                 words of a label with _, or part the columns of a table by commas, semicolons or tabs"
            )
            .into());
        }
    }
    Ok(())
}

/// Refuses labels that are likely to be one state in two spellings, or no label at all.
fn check_labels(labels: &[(usize, &str)]) -> Result<()> {
    let mut first = BTreeMap::new();
    for &(line, label) in labels.iter().filter(|label| !GAPS.contains(&label.1)) {
        if let Some(mark) = label.chars().find(|c| c.is_control()) {
            return Err(format!(
                "the label on line {line} holds {mark:?}; remove that, or close a quote"
            )
            .into());
        }
        let bare = label.trim_matches(['"', '\'', '“', '”', '‘', '’']);
        let bare = String::from_iter(bare.trim_end_matches('.').nfkc()).to_lowercase();
        let key =
            bare.parse::<f64>().ok().filter(|x| x.abs() < 1e15).map_or(bare, |x| x.to_string());
        let (earlier, other) = *first.entry(key).or_insert((line, label));
        if other != label {
            return Err(format!(
                "{other:?} on line {earlier} and {label:?} on line {line} differ only in case, quoting \
                 or the like; spell one state in one way, and give two states different names"
            )
            .into());
        }
    }
    Ok(())
}

fn table(mut rows: Vec<Row>) -> Result<Data> {
    rows.retain(|row| !row.is_blank());
    let mut data = Data::default();
    let heading = heading(&rows);
    let width = heading.map_or(3, |_| rows[0].cells.len());
    if let Some(row) = rows.iter().find(|row| row.cells.len() != width) {
        return Err(format!(
            "line {} has {} field(s); give one label per line, or an id, a time and a state on every \
             line, with no title. A wider table needs the headings id, time and state",
            row.line,
            row.cells.len()
        )
        .into());
    }
    if let Some(columns) = heading {
        let first = rows.remove(0).cells;
        let [id, time, state] = columns.map(|j| &first[j]);
        data.notes.push(format!("The id is {id:?}, the time {time:?} and the state {state:?}."));
    }
    let [id, time, state] = heading.unwrap_or([0, 1, 2]);
    check_labels(&Vec::from_iter(rows.iter().map(|row| (row.line, &*row.cells[state]))))?;
    let undated = rows.extract_if(.., |row| GAPS.contains(&&*row.cells[time])).count();
    if undated > 0 {
        data.notes.push(format!("{undated} row(s) have no time, and are left out."));
    }
    let (ticks, unit) =
        ticks(&Vec::from_iter(rows.iter().map(|row| (row.line, &*row.cells[time]))))?;

    let mut histories = BTreeMap::<&str, BTreeMap<i64, &Row>>::new();
    for (row, tick) in rows.iter().zip(ticks) {
        let (line, name) = (row.line, &row.cells[id]);
        if name.is_empty() {
            return Err(format!("line {line} has no id; fill it in").into());
        }
        if let Some(other) = histories.entry(name).or_default().insert(tick, row) {
            let (other, when) = (other.line, &row.cells[time]);
            return Err(format!(
                "lines {other} and {line} both have the id {name:?} and the time {when}; keep one"
            )
            .into());
        }
    }
    let step = step(histories.values(), unit)?;
    let mut gaps = 0;
    for history in histories.values() {
        let seen: Vec<_> =
            history.iter().filter(|(_, row)| !GAPS.contains(&&*row.cells[state])).collect();
        let stretches = seen.chunk_by(|a, b| a.0 + step == *b.0);
        gaps += stretches.clone().skip(1).count();
        data.paths.extend(
            stretches.map(|path| path.iter().map(|(_, row)| row.cells[state].clone()).collect()),
        );
    }
    data.notes
        .push(format!("{} id(s), with {gaps} gap(s). One step is {step} {unit}.", histories.len()));
    Ok(data)
}

/// The greatest common spacing of the times. If that is rare, a few rows are off the grid, and taking
/// it would turn nearly every step into a gap.
fn step<'a>(
    histories: impl Iterator<Item = &'a BTreeMap<i64, &'a Row>>,
    unit: &str,
) -> Result<i64> {
    let mut spacings = BTreeMap::<i64, Vec<[usize; 2]>>::new();
    for (a, b) in histories.flat_map(|history| history.iter().zip(history.iter().skip(1))) {
        spacings.entry(b.0 - a.0).or_default().push([a.1.line, b.1.line]);
    }
    let step = spacings.keys().copied().fold(0, gcd).max(1);
    let taken = spacings.get(&step).map_or(0, Vec::len);
    if let Some((usual, pairs)) = spacings.iter().max_by_key(|spacing| spacing.1.len())
        && pairs.len() > 5 * taken
        && let Some((odd, pairs)) = spacings.iter().find(|spacing| spacing.0 % usual != 0)
    {
        let [first, second] = pairs[0];
        return Err(format!(
            "the times on lines {first} and {second} are {odd} {unit} apart, but the commonest spacing \
             is {usual}; round the times to even steps, such as years"
        )
        .into());
    }
    Ok(step)
}

/// The columns of the id, the time and the state, if the first row names them. Of three columns,
/// those with unknown names keep that order.
fn heading(rows: &[Row]) -> Option<[usize; 3]> {
    let first = &rows[0].cells;
    let named = |names: &[&str]| {
        names.iter().find_map(|name| first.iter().position(|cell| cell.eq_ignore_ascii_case(name)))
    };
    let known = [named(&["id"]), named(&TIME_HEADINGS), named(&STATE_HEADINGS)];
    let has_value = |row: &Row| row.cells.iter().any(|c| Time::parse(c).is_some() || is_number(c));
    let above_values = known[2].is_some() || rows.get(1).is_some_and(has_value);
    (above_values && !has_value(&rows[0])).then_some(())?;
    let mut others = (0..3).filter(|&j| first.len() == 3 && !known.contains(&Some(j)));
    let [id, time, state] = known.map(|column| column.or_else(|| others.next()));
    Some([id?, time?, state?])
}

fn gcd(a: i64, b: i64) -> i64 {
    if b == 0 { a } else { gcd(b, a % b) }
}

fn is_number(text: &str) -> bool {
    text.parse::<f64>().is_ok_and(f64::is_finite)
}
