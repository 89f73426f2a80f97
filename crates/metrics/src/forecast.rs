//! When a series will reach its limit, from the slopes between pairs of its samples. An outlier moves no median.

use jiff::Timestamp;
use model::series::{Forecast, Series};

const MIN_SAMPLES: usize = 12;
const MAX_SAMPLES: usize = 240;
/// A fall by this share of the limit is a clean-up or a restart, after which the earlier samples say nothing.
const RESET: f64 = 0.2;
const DAY: f64 = 86_400.0;
/// Beyond ten years is never.
const HORIZON: f64 = 3650.0 * DAY;

fn quantile(values: &mut [f64], share: f64) -> Option<f64> {
    values.sort_by(f64::total_cmp);
    values.get((values.len().checked_sub(1)? as f64 * share).round() as usize).copied()
}

pub fn forecast(series: &Series, limit: f64) -> Result<Forecast, String> {
    let timed = series.points.iter().map(|point| {
        let time = point.time.ok_or_else(|| {
            format!("the time {:?} is ambiguous or of an unknown form; write it as 2026-01-31 12:00", point.timestamp)
        })?;
        Ok((time.as_second() as f64, point.value))
    });
    let all = timed.collect::<Result<Vec<_>, String>>()?;
    // A fall counts only if it lasts.
    let middle = |part: &[(f64, f64)]| quantile(&mut part.iter().map(|(_, value)| *value).collect::<Vec<_>>(), 0.5);
    let has_fallen = |six: &[(f64, f64)]| {
        let (before, after) = six.split_at(3);
        middle(before).zip(middle(after)).is_some_and(|(before, after)| before - after > RESET * limit.abs())
    };
    let since = all.split_at(all.windows(6).rposition(has_fallen).map_or(0, |at| at + 3)).1;
    let samples: Vec<_> = since.iter().rev().step_by(since.len().div_ceil(MAX_SAMPLES).max(1)).collect();
    let (&[&(now, value), .., &(start, _)], true) = (samples.as_slice(), samples.len() >= MIN_SAMPLES) else {
        return Err(format!(
            "it has fewer than {MIN_SAMPLES} samples{}",
            if since.len() < all.len() { " since it last fell" } else { "" }
        ));
    };
    // Near pairs say more about the noise than about the trend.
    let pairs = samples.iter().flat_map(|late| samples.iter().map(move |early| (late.0 - early.0, late.1 - early.1)));
    let mut slopes: Vec<_> =
        pairs.filter(|(span, _)| *span > (now - start) / 4.0).map(|(span, rise)| rise / span).collect();
    let [fast, slope, slow] = [0.95, 0.5, 0.05].map(|share| quantile(&mut slopes, share));
    let slope = slope.ok_or("all its samples are of one time")?;
    let mut latest: Vec<_> = samples.iter().take(5).map(|(time, value)| value + slope * (now - time)).collect();
    let room = limit - quantile(&mut latest, 0.5).unwrap_or(value);
    let time = |second: f64| Timestamp::from_second(second as i64).ok();
    let reached = |slope: Option<f64>| match room <= 0.0 {
        true => time(now),
        false => time(now + Some(room / slope?).filter(|wait| (0.0..HORIZON).contains(wait))?),
    };
    let (earliest, expected, latest) = (reached(fast), reached(Some(slope)), reached(slow));
    Ok(Forecast {
        series: series.name.clone(),
        time: time(now).unwrap_or_default(),
        value,
        limit,
        per_day: slope * DAY,
        earliest,
        expected,
        latest,
    })
}

#[cfg(test)]
mod tests {
    use model::series::Point;

    use super::*;

    fn hourly(value: impl Fn(usize) -> f64) -> Forecast {
        let point = |row| Point {
            row,
            timestamp: String::new(),
            value: value(row),
            time: Timestamp::from_second(3600 * row as i64).ok(),
        };
        forecast(&Series { name: String::new(), points: (0..=100).map(point).collect() }, 100.0).unwrap()
    }

    #[test]
    fn noise_an_outlier_and_a_clean_up_do_not_mislead_it() {
        let noisy = hourly(|at| if at == 90 { 99.0 } else { 0.5 * at as f64 + (at * 7 % 5) as f64 - 2.0 });
        let hours = [noisy.earliest, noisy.expected, noisy.latest].map(|time| time.unwrap().as_second() / 3600);
        assert!(hours[0] < 200 && (195..205).contains(&hours[1]) && hours[2] > 200, "{hours:?}");
        let cleaned = hourly(|at| if at < 60 { 90.0 } else { (at - 60) as f64 });
        assert_eq!(cleaned.expected.unwrap().as_second() / 3600, 160);
        assert_eq!(hourly(|_| 50.0).expected, None);
    }
}
