//! The functions on numbers, durations and versions.

use gotmpl::Value;

use super::call::{Arguments, Function, MAX_BYTES, Outcome, Stop, flag, list, map, string, text};
use super::values::{to_float, to_int};
use crate::constraint::{Constraint, version};

pub(super) const FUNCTIONS: &[Function] = &[
    ("int int64", "a", |a| Ok(Value::Int(to_int(a.any(0))))),
    ("float64", "a", |a| Ok(Value::Float(to_float(a.any(0))))),
    ("atoi", "s", |a| Ok(Value::Int(a.str(0).parse().unwrap_or_default()))),
    ("toDecimal", "a", |a| Ok(Value::Int(i64::from_str_radix(&a.any(0).to_string(), 8).unwrap_or_default()))),
    ("add1", "a", |a| Ok(Value::Int(to_int(a.any(0)).wrapping_add(1)))),
    ("add", "a*", |a| integers(a, |x, y| Some(x.wrapping_add(y)))),
    ("sub", "aa", |a| integers(a, |x, y| Some(x.wrapping_sub(y)))),
    ("mul", "aa*", |a| integers(a, |x, y| Some(x.wrapping_mul(y)))),
    ("div", "aa", |a| integers(a, i64::checked_div)),
    ("mod", "aa", |a| integers(a, i64::checked_rem)),
    ("max biggest", "aa*", |a| integers(a, |x, y| Some(x.max(y)))),
    ("min", "aa*", |a| integers(a, |x, y| Some(x.min(y)))),
    ("add1f", "a", |a| floats(Arguments(&[a.any(0).clone(), Value::Int(1)]), |x, y| decimal(x + y, x, y))),
    ("addf", "a*", |a| floats(a, |x, y| decimal(x + y, x, y))),
    ("subf", "aa*", |a| floats(a, |x, y| decimal(x - y, x, y))),
    ("mulf", "aa*", |a| floats(a, |x, y| rounded(x * y, places(x) + places(y)))),
    ("divf", "aa*", |a| floats(a, |x, y| rounded(x / y, 16))),
    ("maxf", "aa*", |a| floats(a, f64::max)),
    ("minf", "aa*", |a| floats(a, f64::min)),
    ("ceil", "a", |a| Ok(Value::Float(to_float(a.any(0)).ceil()))),
    ("floor", "a", |a| Ok(Value::Float(to_float(a.any(0)).floor()))),
    ("round", "aia*", |a| {
        let scale = 10f64.powf(a.int(1) as f64);
        let (scaled, threshold) = (to_float(a.any(0)) * scale, a.0.get(2).map_or(0.5, to_float));
        Ok(Value::Float(if scaled.fract() >= threshold { scaled.ceil() } else { scaled.floor() } / scale))
    }),
    ("until", "i", |a| list(steps(0, a.int(0), a.int(0).signum())?.into_iter().map(Value::Int))),
    ("untilStep", "iii", |a| list(steps(a.int(0), a.int(1), a.int(2))?.into_iter().map(Value::Int))),
    ("seq", "i*", sequence),
    ("duration", "a", |a| text(duration(a.str(0).parse().unwrap_or_default()))),
    ("semverCompare", "ss", |a| {
        let (constraint, version) = Constraint::parse(a.str(0)).zip(version(a.str(1))).ok_or(Stop::Fails)?;
        flag(constraint.allows(&version))
    }),
    ("semver", "s", |a| {
        let found = version(a.str(0)).ok_or(Stop::Fails)?;
        let numbers = [("Major", found.major), ("Minor", found.minor), ("Patch", found.patch)];
        let whole = found.to_string();
        let texts = [
            ("Prerelease", found.pre.as_str()),
            ("Metadata", &found.build),
            ("Original", a.str(0)),
            ("String", &whole),
        ];
        map(numbers
            .map(|(key, number)| (key, Value::Uint(number)))
            .into_iter()
            .chain(texts.map(|(key, one)| (key, string(one)))))
    }),
];

fn integers(a: Arguments<'_>, combine: fn(i64, i64) -> Option<i64>) -> Outcome {
    a.rest(1).iter().map(to_int).try_fold(to_int(a.any(0)), combine).map(Value::Int).ok_or(Stop::Fails)
}

fn floats(a: Arguments<'_>, combine: fn(f64, f64) -> f64) -> Outcome {
    let result = a.rest(1).iter().map(to_float).fold(to_float(a.any(0)), combine);
    if result.is_finite() { Ok(Value::Float(result)) } else { Err(Stop::Fails) }
}

/// Sprig calculates in decimals, so a sum has no more places than its terms.
fn decimal(sum: f64, one: f64, other: f64) -> f64 {
    rounded(sum, places(one).max(places(other)))
}

fn places(number: f64) -> usize {
    number.to_string().split_once('.').map_or(0, |(_, fraction)| fraction.len())
}

fn rounded(number: f64, places: usize) -> f64 {
    format!("{number:.places$}").parse().unwrap_or(number)
}

/// The numbers from `start` up to but without `end`. There are none if the step leads away from `end`.
fn steps(start: i64, end: i64, step: i64) -> Result<Vec<i64>, Stop> {
    let is_before_end = |number: &i64| if step > 0 { *number < end } else { step < 0 && *number > end };
    let all = std::iter::successors(Some(start), |number| number.checked_add(step)).take_while(is_before_end);
    Some(all.take(MAX_BYTES).collect::<Vec<_>>()).filter(|all| all.len() < MAX_BYTES).ok_or(Stop::TooLarge)
}

fn sequence(a: Arguments<'_>) -> Outcome {
    let (start, step, end) = match a.0.len() {
        1 => (1, None, a.int(0)),
        2 => (a.int(0), None, a.int(1)),
        3 => (a.int(0), Some(a.int(1)), a.int(2)),
        _ => return text(""),
    };
    let direction = if end < start { -1 } else { 1 };
    let numbers = steps(start, end.saturating_add(direction), step.unwrap_or(direction))?;
    text(numbers.iter().map(i64::to_string).collect::<Vec<_>>().join(" "))
}

fn duration(seconds: i64) -> String {
    let (sign, all) = (if seconds < 0 { "-" } else { "" }, seconds.unsigned_abs());
    match (all / 3600, all / 60 % 60, all % 60) {
        (0, 0, seconds) => format!("{sign}{seconds}s"),
        (0, minutes, seconds) => format!("{sign}{minutes}m{seconds}s"),
        (hours, minutes, seconds) => format!("{sign}{hours}h{minutes}m{seconds}s"),
    }
}
