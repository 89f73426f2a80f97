//! `anomalies` and `forecast`.

use std::path::PathBuf;
use std::time::Duration;

use metrics::Prometheus;
use model::series::{Anomalies, Forecasts, Series};
use rayon::prelude::*;

use crate::Error;

/// Each as the share of its limit that is in use.
const CAPACITIES: [(&str, &str); 3] = [
    (
        "disk",
        r#"max by (instance, device) (1 - node_filesystem_avail_bytes{fstype=~"xfs|ext4|btrfs"} / (node_filesystem_size_bytes > 0))"#,
    ),
    (
        "volume",
        "max by (namespace, persistentvolumeclaim) (kubelet_volume_stats_used_bytes / \
         (kubelet_volume_stats_capacity_bytes > 0))",
    ),
    (
        "memory",
        r#"max by (namespace, pod, container) (container_memory_working_set_bytes{container!=""}) / max by (namespace, pod, container) (kube_pod_container_resource_limits{resource="memory"} > 0)"#,
    ),
];
/// A series that ended longer ago is of something that is gone.
const STALE: Duration = Duration::from_secs(3600);

pub enum Measurements {
    /// `-` is standard input.
    File {
        path: PathBuf,
        column: Option<String>,
    },
    Query {
        server: Prometheus,
        query: Option<String>,
        range: Duration,
    },
}

impl Measurements {
    async fn read(&self) -> Result<Vec<Series>, Error> {
        match self {
            Measurements::File { path, column } => {
                let series = match path.as_os_str() == "-" {
                    true => metrics::read_csv(std::io::stdin(), column.as_deref()),
                    false => std::fs::File::open(path)
                        .map_err(|error| error.to_string())
                        .and_then(|file| metrics::read_csv(file, column.as_deref())),
                };
                series.map(|series| vec![series]).map_err(|why| format!("cannot read {}: {why}", path.display()))
            }
            Measurements::Query { server, query, range } => {
                let mut all = Vec::new();
                for (what, query) in query.as_ref().map_or(CAPACITIES.to_vec(), |query| vec![("", query.as_str())]) {
                    let named = |series: Series| Series { name: format!("{what}{}", series.name), ..series };
                    all.extend(server.range(query, *range).await.map_err(Error::Request)?.into_iter().map(named));
                }
                let asked = if query.is_some() { "the query" } else { "disks, volumes or memory limits" };
                Some(all)
                    .filter(|all| !all.is_empty())
                    .ok_or(format!("Prometheus has no series for {asked} in that time"))
            }
        }
        .map_err(Error::Request)
    }
}

/// What could be judged, and a note on the rest. With nothing judged, that is the error.
fn judge<T: Send>(
    all: &[Series],
    one: impl Fn(&Series) -> Result<T, String> + Sync,
) -> Result<(Vec<T>, Vec<String>), Error> {
    let (mut judged, mut notes) = (Vec::new(), Vec::new());
    for (series, result) in all.iter().zip(all.par_iter().map(&one).collect::<Vec<_>>()) {
        match result {
            Ok(found) => judged.push(found),
            Err(why) => notes.push(format!(
                "{} cannot be judged: {why}",
                if series.name.is_empty() { "the series" } else { &series.name }
            )),
        }
    }
    match notes.first().filter(|_| judged.is_empty()) {
        Some(note) => Err(Error::Request(note.clone())),
        None => Ok((judged, notes)),
    }
}

pub async fn anomalies(measurements: &Measurements) -> Result<Anomalies, Error> {
    let series = measurements.read().await?;
    let (found, notes) = judge(&series, metrics::anomalies)?;
    Ok(Anomalies { anomalies: found.concat(), notes, series })
}

pub async fn forecast(measurements: &Measurements, limit: f64) -> Result<Forecasts, Error> {
    let (mut forecasts, notes) = judge(&measurements.read().await?, |series| metrics::forecast(series, limit))?;
    let newest = forecasts.iter().map(|forecast| forecast.time).max().unwrap_or_default();
    forecasts.retain(|forecast| model::time::elapsed(forecast.time, newest) < STALE);
    forecasts.sort_by_key(|forecast| (forecast.expected.is_none(), forecast.expected));
    Ok(Forecasts { forecasts, notes })
}
