//! The settings that tell what a repository's own files do not.

use std::collections::BTreeMap;

use objects::text::check_glob;
use repo::{ChartValues, Given, GivenCluster};
use schemars::JsonSchema;
use serde::Deserialize;

use super::{BadVersion, Config, Mistake, patterns};

#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Cluster {
    name: String,
    /// The address of its API server.
    server: Option<String>,
    #[serde(default)]
    labels: BTreeMap<String, String>,
    #[serde(default)]
    annotations: BTreeMap<String, String>,
}

#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub(super) struct Chart {
    /// The chart's folder.
    chart: String,
    #[serde(default)]
    value_files: Vec<String>,
    #[serde(default)]
    values: serde_json::Map<String, serde_json::Value>,
}

/// The minor number of a version such as `1.31` or `v1.31.4`.
pub fn kubernetes_minor(text: &str) -> Result<u32, BadVersion> {
    minor(text, "1.", "1.31")
}

pub fn openshift_minor(text: &str) -> Result<u32, BadVersion> {
    minor(text, "4.", "4.18")
}

fn minor(text: &str, major: &str, example: &'static str) -> Result<u32, BadVersion> {
    let rest = text.trim_start_matches('v').strip_prefix(major);
    let minor = rest.and_then(|rest| rest.split('.').next()?.parse::<u8>().ok());
    minor.map(u32::from).ok_or_else(|| BadVersion { given: text.into(), example })
}

impl Config {
    pub(super) fn given(&self) -> Result<Given, Mistake> {
        let version = |key, text: &Option<String>, parse: fn(&str) -> Result<u32, BadVersion>| {
            text.as_deref().map(parse).transpose().map_err(|source| Mistake::Version { key, source })
        };
        let cluster =
            |Cluster { name, server, labels, annotations }| GivenCluster { name, server, labels, annotations };
        let chart = |entry: &Chart| {
            let folder = entry.chart.trim_start_matches("./").trim_end_matches('/');
            let values = serde_json::from_value(entry.values.clone().into())?;
            Ok((folder.to_owned(), ChartValues { files: entry.value_files.clone(), values }))
        };
        let mut given = Given {
            variables: self.variables.clone(),
            clusters: self.clusters.iter().cloned().map(cluster).collect(),
            charts: self.helm.iter().map(chart).collect::<Result<_, Mistake>>()?,
            exclude: patterns("exclude", &self.exclude, check_glob)?,
            plugins: self.plugins.clone(),
            runs_kustomize_plugins: self.kustomize_plugins,
            ..Given::default()
        };
        given.set_versions(
            version("kubernetesVersion", &self.kubernetes_version, kubernetes_minor)?,
            version("openshiftVersion", &self.openshift_version, openshift_minor)?,
        );
        Ok(given)
    }
}

/// Adds what a nearer file tells, which wins where both speak of the same thing.
pub(super) fn overlay(given: &mut Given, nearer: Given) {
    given.set_versions(nearer.platform.kubernetes, nearer.platform.openshift);
    given.variables.extend(nearer.variables);
    given.clusters.retain(|cluster| nearer.clusters.iter().all(|other| other.name != cluster.name));
    given.clusters.extend(nearer.clusters);
    given.charts.extend(nearer.charts);
    given.exclude.extend(nearer.exclude);
    given.plugins.extend(nearer.plugins);
    given.runs_kustomize_plugins |= nearer.runs_kustomize_plugins;
}
