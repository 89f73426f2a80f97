//! Timestamps as programs and spreadsheets write them. One without a zone is in UTC.

use jiff::Timestamp;
use jiff::civil::{Date, DateTime};
use jiff::tz::TimeZone;

const DAYS: [&str; 11] = [
    "%Y/%m/%d",
    "%d.%m.%Y",
    "%d/%m/%Y",
    "%m/%d/%Y",
    "%d/%m/%y",
    "%m/%d/%y",
    "%d-%m-%Y",
    "%d-%b-%Y",
    "%d %b %Y",
    "%b %d, %Y",
    "%Y-%m-%d",
];
const HOURS: [&str; 5] = [" %H:%M:%S%.f", " %H:%M", " %I:%M:%S %p", " %I:%M %p", ""];

fn standard(text: &str) -> Option<Timestamp> {
    match text.parse::<f64>() {
        Ok(number) if number > 1e11 => Timestamp::from_millisecond(number as i64).ok(),
        Ok(number) => Timestamp::from_second(number as i64).ok().filter(|_| number > 1e8),
        Err(_) => text.parse().ok().or_else(|| in_utc(text.trim_end_matches(" UTC").parse().ok()?)),
    }
}

fn in_utc(time: DateTime) -> Option<Timestamp> {
    TimeZone::UTC.to_timestamp(time).ok().filter(|_| time.year() > 1900)
}

fn by_day(text: &str, day: &str) -> Option<Timestamp> {
    HOURS.iter().find_map(|hour| match *hour {
        "" => in_utc(Date::strptime(day, text).ok()?.into()),
        hour => in_utc(DateTime::strptime(format!("{day}{hour}"), text).ok()?),
    })
}

/// `None` unless one form fits them all. Of day or month first, the one that puts them closer together counts.
pub(crate) fn parse_all(texts: &[&str]) -> Option<Vec<Timestamp>> {
    if let Some(all) = texts.iter().map(|text| standard(text)).collect() {
        return Some(all);
    }
    let readings = DAYS.iter().filter_map(|day| texts.iter().map(|text| by_day(text, day)).collect::<Option<Vec<_>>>());
    let span = |times: &Vec<Timestamp>| {
        times.iter().max().zip(times.iter().min()).map(|(last, first)| last.duration_since(*first))
    };
    let mut readings: Vec<_> = readings.collect();
    readings.sort_by_key(span);
    readings.dedup();
    match readings.as_slice() {
        [one, other, ..] if span(one) == span(other) => None,
        _ => readings.into_iter().next(),
    }
}
