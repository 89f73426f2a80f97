//! An AppProject's sync windows.

use analysis::Snapshot;
use jiff::tz::TimeZone;
use jiff::{SignedDuration, Timestamp, Zoned};
use objects::text::glob_matches;
use objects::time::parse_duration;
use objects::{Object, Value, selector};

use super::app::App;
use super::kinds::APP_PROJECT;
use crate::kubernetes::CONFIG_MAP;

/// Longer windows are searched only this far back.
const MAX_MINUTES: u64 = 60 * 24 * 62;

/// The window that forbids the app to sync at `now`: an active deny window, or an allow window when none of
/// those is active. A manual sync passes only if all the windows in its way let it.
///
/// One that cannot be read stops every sync, as it does in Argo CD.
pub fn closed_window<'a>(snapshot: &'a Snapshot, app: App<'_>, now: Timestamp, is_manual: bool) -> Option<&'a Value> {
    let all = projects(snapshot, app).into_iter().flat_map(|project| project.list("spec.syncWindows"));
    let windows = all.filter(|window| applies(window, app));
    if let Some(broken) = windows.clone().find(|window| is_active(window, now).is_none()) {
        return Some(broken);
    }
    let (deny, allow): (Vec<_>, Vec<_>) = windows.partition(|window| window.str("kind") == "deny");
    let mut in_the_way: Vec<_> = deny.into_iter().filter(|window| is_active(window, now) == Some(true)).collect();
    if in_the_way.is_empty() && allow.iter().all(|window| is_active(window, now) == Some(false)) {
        in_the_way = allow;
    }
    in_the_way.into_iter().find(|window| !(is_manual && window.flag("manualSync")))
}

/// Whether a sync window holds automatic syncs of the app back.
pub(super) fn is_outside_window(snapshot: &Snapshot, app: App<'_>) -> bool {
    snapshot.facts.captured_at.is_some_and(|now| closed_window(snapshot, app, now, false).is_some())
}

/// The app's own project, and the global ones whose selectors match that.
fn projects<'a>(snapshot: &'a Snapshot, app: App<'_>) -> Vec<&'a Object> {
    let snapshot = snapshot.home_of(app.id());
    let project = |name: &str| snapshot.get(APP_PROJECT, app.control_plane(), name);
    let Some(own) = project(app.project()) else { return Vec::new() };
    let settings = snapshot
        .get(CONFIG_MAP, app.control_plane(), "argocd-cm")
        .and_then(|settings| settings.text("data.globalProjects"));
    let global: Value = settings.and_then(|text| serde_saphyr::from_str(text).ok()).unwrap_or_default();
    let covering = global.as_list().iter().filter(|entry| selector::matches(entry.get("labelSelector"), own.labels()));
    covering.filter_map(|entry| project(entry.str("projectName"))).chain([own]).collect()
}

fn applies(window: &Value, app: App<'_>) -> bool {
    let subjects = [
        ("applications", app.name()),
        ("namespaces", app.str("spec.destination.namespace")),
        ("clusters", app.destination()),
    ];
    let verdicts: Vec<bool> = subjects
        .into_iter()
        .filter(|(field, _)| !window.list(field).is_empty())
        .map(|(field, subject)| window.strings(field).any(|pattern| glob_matches(pattern, subject)))
        .collect();
    verdicts.contains(&true) && !(window.flag("andOperator") && verdicts.contains(&false))
}

/// Whether the window is open at this time, or `None` if it cannot be read.
fn is_active(window: &Value, now: Timestamp) -> Option<bool> {
    let schedule = Schedule::parse(window.str("schedule"))?;
    let minutes = (parse_duration(window.str("duration")).ok()?.as_secs() / 60).min(MAX_MINUTES);
    let zone = window.text("timeZone").and_then(|name| TimeZone::get(name).ok()).unwrap_or(TimeZone::UTC);
    let mut starts =
        (0..minutes).filter_map(|back| now.checked_sub(SignedDuration::from_mins(back.try_into().ok()?)).ok());
    Some(starts.any(|start| schedule.fires_at(&start.to_zoned(zone.clone()))))
}

/// A cron schedule. Its fields are the minute, hour, day, month and weekday, each as a set of bits.
struct Schedule {
    fields: [u64; 5],
    /// Whether both day fields are restricted. In cron it is then enough for either to match.
    either_day: bool,
}

impl Schedule {
    fn parse(text: &str) -> Option<Schedule> {
        const MONTHS: &[&str] = &["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"];
        const DAYS: &[&str] = &["sun", "mon", "tue", "wed", "thu", "fri", "sat"];
        let [minute, hour, day, month, weekday] = text.split_whitespace().collect::<Vec<_>>().try_into().ok()?;
        let fields = [
            bits(minute, 0, 59, &[])?,
            bits(hour, 0, 23, &[])?,
            bits(day, 1, 31, &[])?,
            bits(month, 1, 12, MONTHS)?,
            bits(weekday, 0, 6, DAYS)?,
        ];
        Some(Schedule { fields, either_day: ![day, weekday].iter().any(|field| matches!(*field, "*" | "?")) })
    }

    fn fires_at(&self, time: &Zoned) -> bool {
        let values = [time.minute(), time.hour(), time.day(), time.month(), time.weekday().to_sunday_zero_offset()];
        let [minute, hour, day, month, weekday] = std::array::from_fn(|i| self.fields[i] >> values[i] & 1 == 1);
        minute && hour && month && if self.either_day { day || weekday } else { day && weekday }
    }
}

fn bits(field: &str, low: usize, high: usize, names: &[&str]) -> Option<u64> {
    let number = |text: &str| {
        let named = names.iter().position(|name| name.eq_ignore_ascii_case(text)).map(|index| index + low);
        named.or_else(|| text.parse().ok()).filter(|number| (low..=high).contains(number))
    };
    field.split(',').try_fold(0, |bits, part| {
        let (range, step) = part.split_once('/').map_or((part, None), |(range, step)| (range, Some(step)));
        let (first, last) = match range.split_once('-') {
            _ if matches!(range, "*" | "?") => (low, high),
            Some((first, last)) => (number(first)?, number(last)?),
            None => (number(range)?, if step.is_some() { high } else { number(range)? }),
        };
        let step = step.map_or(Some(1), |step| step.parse().ok().filter(|&step| step > 0))?;
        Some((first..=last).step_by(step).fold(bits, |bits, value| bits | 1_u64 << value))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn windows_follow_cron_and_their_zone() {
        let friday_noon = "2026-12-25T12:00:00Z".parse().unwrap();
        for (window, expected) in [
            ("{schedule: '0 11 * * *', duration: 2h}", Some(true)),
            ("{schedule: '0 11 * * *', duration: 1h}", Some(false)),
            ("{schedule: '0 22 * * THU', duration: 24h}", Some(true)),
            ("{schedule: '*/15 9-17 * * 0,6', duration: 15m}", Some(false)),
            ("{schedule: '0 7 * * *', duration: 30m, timeZone: America/New_York}", Some(true)),
            ("{schedule: '0 12 1 * fri', duration: 5m}", Some(true)),
            ("{schedule: '61 * * * *', duration: 1h}", None),
        ] {
            assert_eq!(is_active(&serde_saphyr::from_str(window).unwrap(), friday_noon), expected, "{window}");
        }
    }
}
