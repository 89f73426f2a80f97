//! `timestamp,value` rows, as people export them.

use std::io::Read;

use model::series::{Point, Series};
use model::text::{did_you_mean, enumerate, pattern};

const MAX_BYTES: u64 = 64 << 20;
/// What exports write where there is no sample.
const GAPS: [&str; 9] = ["", "-", "nan", "null", "none", "n/a", "na", "#n/a", "undefined"];

struct Row {
    line: u64,
    cells: Vec<String>,
}

impl Row {
    fn cell(&self, at: usize) -> &str {
        self.cells.get(at).map_or("", String::as_str)
    }
}

fn is_time(text: &str) -> bool {
    pattern!(r"^(\d{1,4}[-/. ]\w{1,9}[-/. ]\d{1,4}([T ,]+\d\d?:[\d:.]+[\w +:-]*)?|\w{3,9} \d\d?, \d{4}[\w :,]*|\d\d?:\d\d[\d:. APM]*|1\d{9}(\d{3})?(\.\d+)?)$").is_match(text)
}

/// With `mark` before the decimals. A percent sign is dropped.
fn number(text: &str, mark: char) -> Option<f64> {
    let grouped = pattern!(r"^[-+]?\d{1,3}([.,' \u{a0}\u{202f}]\d{3})+$");
    let text = text.trim_start_matches('\'').trim_end_matches('%').trim().replace('\u{2212}', "-");
    let (whole, decimals) = text.split_once(mark).unwrap_or((&text, ""));
    let whole = if grouped.is_match(whole) {
        whole.replace(|c: char| !c.is_ascii_digit() && c != '-', "")
    } else {
        whole.into()
    };
    let plain = if decimals.is_empty() { whole.clone() } else { format!("{whole}.{decimals}") };
    plain.parse().ok().filter(|value: &f64| value.is_finite() && !whole.contains('.'))
}

fn rows(text: &str, delimiter: u8) -> Vec<Row> {
    let mut reader =
        csv::ReaderBuilder::new().delimiter(delimiter).has_headers(false).flexible(true).from_reader(text.as_bytes());
    let row = |record: csv::StringRecord| Row {
        line: record.position().map_or(0, csv::Position::line),
        cells: record.iter().map(|cell| cell.trim().trim_matches('"').into()).collect(),
    };
    reader.records().flatten().map(row).filter(|row| row.cells.iter().any(|cell| !cell.is_empty())).collect()
}

/// `column` names the values, if several columns could be meant.
pub fn read_csv(input: impl Read, column: Option<&str>) -> Result<Series, String> {
    let mut bytes = Vec::new();
    let read = encoding_rs_io::DecodeReaderBytes::new(input.take(MAX_BYTES + 1)).read_to_end(&mut bytes);
    if read.map_err(|error| error.to_string())? as u64 > MAX_BYTES {
        return Err("it is larger than 64 MiB".into());
    }
    let text = String::from_utf8_lossy(&bytes);
    let is_data = |row: &Row| row.cells.len() > 1 && row.cells.iter().any(|cell| is_time(cell));
    let tables = b",|\t;".map(|delimiter| rows(text.trim_start_matches('\u{feff}'), delimiter));
    let all = tables.into_iter().max_by_key(|rows| rows.iter().filter(|row| is_data(row)).count()).unwrap_or_default();
    // A title may hold a date too, but is not followed by another row with one in the same place.
    let time_in = |row: &Row| row.cells.iter().position(|cell| is_time(cell)).filter(|_| is_data(row));
    let starts = |pair: &[Row]| matches!(pair, [one, next] if time_in(one).is_some() && time_in(one) == time_in(next));
    let first = all
        .windows(2)
        .position(starts)
        .ok_or("it has no rows of a timestamp and a value, such as 2026-01-31 12:00:00,0.5")?;
    let (above, data) = all.split_at(first);
    let (header, time) = (above.last(), data.first().and_then(time_in).unwrap_or_default());
    let at = value_column(header, data, time, column)?;

    let is_aside = |row: &&Row| row.cell(0).starts_with('#') || header.is_some_and(|header| header.cells == row.cells);
    let end = data.iter().rposition(|row| is_time(row.cell(time))).map_or(0, |last| last + 1);
    let data: Vec<_> = data.iter().take(end).filter(|row| !is_aside(row)).collect();
    let width = header.or(data.first().copied()).map_or(0, |row| row.cells.len()).max(at + 1);
    if let Some(row) =
        data.iter().find(|row| !is_time(row.cell(time)) || row.cells.iter().skip(width).any(|cell| !cell.is_empty()))
    {
        return Err(format!(
            "line {} has no timestamp, or more cells than the first; a decimal comma needs quotes",
            row.line
        ));
    }
    let filled: Vec<_> =
        data.iter().enumerate().filter(|(_, row)| !GAPS.contains(&row.cell(at).to_lowercase().as_str())).collect();
    let values = values(&filled.iter().map(|(_, row)| (row.line, row.cell(at))).collect::<Vec<_>>())?;
    let times =
        crate::times::parse_all(&filled.iter().map(|(_, row)| row.cell(time)).collect::<Vec<_>>()).unwrap_or_default();
    let point = |(index, (&(row, cells), value)): (usize, (&(usize, &&Row), f64))| Point {
        row,
        timestamp: cells.cell(time).into(),
        value,
        time: times.get(index).copied(),
    };
    let mut points: Vec<_> = filled.iter().zip(values).enumerate().map(point).collect();
    // Not sorted: a clock that was set back repeats its times, and the rows are still in order.
    if times.first() > times.last() {
        points.reverse();
    }
    Ok(Series { name: String::new(), points })
}

fn value_column(header: Option<&Row>, data: &[Row], time: usize, named: Option<&str>) -> Result<usize, String> {
    let names = header.map_or(&[][..], |header| &header.cells);
    let position = |wanted: &str| names.iter().position(|name| name.eq_ignore_ascii_case(wanted));
    if let Some(named) = named {
        return position(named).ok_or_else(|| {
            format!("it has no column {named}{}", did_you_mean(named, names.iter().map(String::as_str)))
        });
    }
    let width = header.or(data.first()).map_or(0, |row| row.cells.len()).max(2);
    let has_numbers = |at: &usize| {
        data.iter().take(1000).any(|row| ['.', ','].iter().any(|mark| number(row.cell(*at), *mark).is_some()))
    };
    // A spreadsheet or a data frame may add a column of row numbers, with no name.
    let is_index = |at: &usize| *at == 0 && time == 1 && width > 2 && names.first().is_some_and(String::is_empty);
    let numeric: Vec<_> = (0..width).filter(|at| *at != time && !is_index(at)).filter(has_numbers).collect();
    match (position("value"), numeric.as_slice()) {
        (Some(at), _) | (None, &[at]) => Ok(at),
        (None, []) => Err(format!(
            "no column holds plain numbers, as in line {}; export it without units",
            data.first().map_or(0, |row| row.line)
        )),
        (None, several) => Err(format!(
            "it has several columns of numbers; choose with --column: {}",
            enumerate(several.iter().filter_map(|at| names.get(*at)))
        )),
    }
}

/// One decimal mark must fit them all.
fn values(cells: &[(u64, &str)]) -> Result<Vec<f64>, String> {
    let with =
        |mark| cells.iter().map(|(line, text)| number(text, mark).ok_or((*line, *text))).collect::<Result<Vec<_>, _>>();
    match (with('.'), with(',')) {
        (Ok(point), Ok(comma))
            if point != comma
                && let Some((line, text)) = cells.iter().find(|(_, text)| text.contains(',')) =>
        {
            Err(format!(
                "{text} in line {line} may have a decimal comma or a thousands separator; export plain numbers"
            ))
        }
        (Ok(values), _) | (_, Ok(values)) => Ok(values),
        (Err(one), Err(other)) => {
            let (line, text) = one.max(other);
            Err(format!("{text:?} in line {line} is no number"))
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(text: &str) -> Result<Vec<(usize, f64)>, String> {
        Ok(read_csv(text.as_bytes(), None)?.points.iter().map(|point| (point.row, point.value)).collect())
    }

    #[test]
    fn exports_read_like_the_clean_form() {
        for text in [
            "timestamp,value\n2026-01-31 12:00:00,1.5\n2026-01-31 12:05:00,\n2026-01-31 12:10:00,1200\n",
            "\u{feff}sep=;\r\nExported;31.01.2026\r\n\r\nZeit;Last\r\n31.01.2026 12:00;1,5\r\n31.01.2026 \
             12:05;NaN\r\n;\r\n31.01.2026 12:10;1.200,0\r\nTotal;1201,5",
            "1769860800000\t1.5%\n1769861100000\t-\n1769861400000\t1,200.0%",
            ",\"Time\",\"cpu\"\n0,\"1/31/2026 12:00 PM\",1.5\n1,\"1/31/2026 12:05 PM\",null\n2,\"1/31/2026 12:10 \
             PM\",1.2e3",
        ] {
            assert_eq!(read(text), Ok(vec![(0, 1.5), (2, 1200.0)]), "{text}");
        }
        assert_eq!(read("2026-01-02,2\n2026-01-01,1"), Ok(vec![(1, 1.0), (0, 2.0)]));
    }

    #[test]
    fn what_is_ambiguous_or_broken_is_named() {
        for (text, cause) in [
            ("t;v\n2026-01-01;1,234\n2026-01-02;2", "1,234 in line 2 may have"),
            ("t,v\n2026-01-01,1\n2026-01-02,two", "\"two\" in line 3"),
            ("t,v\n2026-01-01,1\n2026-01-02,2,5", "line 3 has no timestamp, or more cells"),
            ("t,a,b\n2026-01-01,1,2\n2026-01-02,1,2", "--column: a and b"),
            ("", "no rows"),
        ] {
            assert!(read(text).is_err_and(|why| why.contains(cause)), "{text}: {:?}", read(text));
        }
    }
}
