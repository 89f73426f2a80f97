//! `anomalies` and `forecast`, on a real Prometheus and on the Numenta Anomaly Benchmark.

use std::collections::BTreeMap;

use rayon::prelude::*;
use testbed::Prometheus;

use crate::run::refloat;

#[test]
fn prometheus_is_asked_for_anomalies_and_for_what_runs_out() {
    let series = |value: fn(f64) -> f64| (0..300).map(|minute| value(minute.into())).collect();
    let server = Prometheus::start(&[
        (r#"load{node="calm"}"#, series(|minute| minute % 3.0)),
        (r#"load{node="busy"}"#, series(|minute| if minute == 250.0 { 9.0 } else { minute % 3.0 })),
        (
            r#"kubelet_volume_stats_used_bytes{namespace="shop",persistentvolumeclaim="data"}"#,
            series(|minute| minute + 101.0),
        ),
        (r#"kubelet_volume_stats_capacity_bytes{namespace="shop",persistentvolumeclaim="data"}"#, series(|_| 1000.0)),
        (r#"node_filesystem_avail_bytes{instance="n1",device="sda",fstype="xfs"}"#, series(|_| 1.0)),
        (r#"node_filesystem_size_bytes{instance="n1",device="sda",fstype="xfs"}"#, series(|_| 2.0)),
        (r#"container_memory_working_set_bytes{namespace="shop",pod="web",container="main"}"#, series(|minute| minute)),
        (
            r#"kube_pod_container_resource_limits{namespace="shop",pod="web",container="main",resource="memory"}"#,
            series(|_| 360.0),
        ),
    ]);
    let server = server.unwrap();
    let ask = |arguments: &[&str]| refloat(&[arguments, &["--prometheus", &server.url, "--range", "5h"]].concat());
    let found = ask(&["anomalies", "--query", "load", "-o", "json"]).json();
    let [anomaly] = found["anomalies"].as_array().unwrap().as_slice() else { panic!("{found}") };
    assert_eq!((&anomaly["series"], &anomaly["value"]), (&r#"load{node="busy"}"#.into(), &9.0.into()));
    let shown = ask(&["anomalies", "--query", "load", "--strict"]);
    assert!(shown.code == 1 && shown.stdout.contains('▲') && !shown.stdout.contains("calm"), "{shown:#?}");
    let summed = ask(&["anomalies", "--query", "max(load)", "-o", "json"]).json();
    assert_eq!(summed["anomalies"][0]["series"], "max(load)");
    ask(&["anomalies", "--query", "load{"]).assert_refused("parse error");
    ask(&["anomalies", "--query", "laod"]).assert_refused("has no series");

    let found = ask(&["forecast", "-o", "json"]).json();
    let minutes = |forecast: &serde_json::Value| {
        let time = |field: &str| forecast[field].as_str()?.parse::<jiff::Timestamp>().ok();
        (
            forecast["series"].as_str().unwrap().split('{').next().unwrap().to_owned(),
            time("expected").map(|then| then.duration_since(time("time").unwrap()).as_mins()),
        )
    };
    let all: Vec<_> = found["forecasts"].as_array().unwrap().iter().map(minutes).collect();
    assert_eq!(Vec::from_iter(all.iter().map(|(name, _)| name)), ["memory", "volume", "disk"]);
    assert!(matches!(all[..], [(_, Some(58..=64)), (_, Some(595..=605)), (_, None)]), "{all:?}");
}

/// The benchmark's standard profile.
#[test]
fn the_detector_scores_at_least_65_on_the_benchmark() {
    let Some(folder) = testbed::shared().map(|shared| shared.join("metrics/nab")) else {
        return eprintln!("skipped: REFLOAT_SHARED is not set");
    };
    let labels = std::fs::read_to_string(folder.join("combined_windows.json")).unwrap();
    let labels: BTreeMap<String, Vec<[String; 2]>> = serde_json::from_str(&labels).unwrap();
    let curve = |y: f64| if y > 3.0 { -1.0 } else { 2.0 / (1.0 + (5.0 * y).exp()) - 1.0 };
    let score = |(name, windows): (&String, &Vec<[String; 2]>)| {
        let (file, text) = (folder.join(name), std::fs::read_to_string(folder.join(name)).unwrap());
        let row = |time: &String| {
            text.lines().skip(1).position(|line| line.starts_with(time.trim_end_matches(".000000"))).unwrap() as f64
        };
        let windows: Vec<_> = windows.iter().map(|ends| ends.each_ref().map(row)).collect();
        let found = refloat(&["anomalies", "--from", file.to_str().unwrap(), "-o", "json"]).json();
        let probation = (0.15 * (text.lines().count() - 1) as f64).floor().min(750.0);
        let rows = found["anomalies"]
            .as_array()
            .unwrap()
            .iter()
            .map(|one| one["row"].as_f64().unwrap())
            .filter(|row| *row >= probation);
        let earned = windows.iter().map(|&[a, b]| {
            rows.clone()
                .find(|row| (a..=b).contains(row))
                .map_or(-1.0, |row| curve(-(b - row + 1.0) / (b - a + 1.0)) / curve(-1.0))
        });
        let false_ones = rows.clone().filter(|row| !windows.iter().any(|&[a, b]| (a..=b).contains(row)));
        let cost =
            |row: f64| 0.11 * windows.iter().rfind(|[_, b]| *b < row).map_or(-1.0, |[a, b]| curve((row - b) / (b - a)));
        earned.sum::<f64>() + false_ones.map(cost).sum::<f64>()
    };
    let (raw, count) = (labels.par_iter().map(score).sum::<f64>(), labels.values().flatten().count() as f64);
    let score = 100.0 * (raw + count) / (2.0 * count);
    eprintln!("score {score:.1}");
    assert!(score >= 65.0, "{score}");
}
