//! What the user has told about a repository, because its files do not say it.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use objects::Value;
use objects::text::glob;
use products::kubernetes::rollout::Platform;
use regex::{Captures, Regex};

/// OpenShift 4.18 has Kubernetes 1.31, and every release since 4.3 has kept that distance.
const OPENSHIFT_TO_KUBERNETES: u32 = 13;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Given {
    pub platform: Platform,
    /// The values of the variables that something fills in before the apply.
    pub variables: BTreeMap<String, String>,
    /// The clusters that are registered with Argo CD outside Git.
    pub clusters: Vec<GivenCluster>,
    /// The values of the charts that no app deploys, by the chart's folder.
    pub charts: BTreeMap<String, ChartValues>,
    /// Patterns of the files and folders to leave out.
    pub exclude: Vec<String>,
    /// The shell command of each of Argo CD's plugins that may run, by its name.
    pub plugins: BTreeMap<String, String>,
    pub runs_kustomize_plugins: bool,
    /// A revision for which the working tree stands, besides `HEAD` and the default branch.
    pub base: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct GivenCluster {
    pub name: String,
    pub server: Option<String>,
    pub labels: BTreeMap<String, String>,
    pub annotations: BTreeMap<String, String>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct ChartValues {
    /// The paths of the value files, from the chart's folder.
    pub files: Vec<String>,
    pub values: Value,
}

impl Given {
    /// Sets the minor versions, if one is given. The version of OpenShift implies that of Kubernetes.
    pub fn set_versions(&mut self, kubernetes: Option<u32>, openshift: Option<u32>) {
        if kubernetes.is_some() || openshift.is_some() {
            let implied = openshift.map(|minor| minor.saturating_add(OPENSHIFT_TO_KUBERNETES));
            self.platform = Platform { kubernetes: kubernetes.or(implied), openshift };
        }
    }

    /// A test for whether `exclude` names a path, or a folder above it. The path is as reports show it.
    pub fn exclusion(&self) -> impl Fn(&str) -> bool + use<> {
        let compiled = |pattern: &String| glob(pattern.trim_start_matches("./").trim_end_matches('/'), false);
        let patterns: Vec<_> = self.exclude.iter().map(compiled).collect();
        move |path| {
            let folders = path.match_indices('/').map(|(at, _)| path.split_at(at).0);
            folders.chain([path]).any(|part| patterns.iter().any(|matches| matches(part)))
        }
    }

    /// Fills in each `$NAME` and `${NAME}` whose value is given.
    pub(crate) fn filled(&self, value: &Value) -> Value {
        static VARIABLE: LazyLock<Option<Regex>> = LazyLock::new(|| Regex::new(r"\$\{(\w+)\}|\$(\w+)").ok());
        let fill = |found: &Captures<'_>| {
            let name = found.get(1).or(found.get(2)).map_or("", |name| name.as_str());
            self.variables.get(name).map_or(&found[0], String::as_str).to_owned()
        };
        match (value, &*VARIABLE) {
            _ if self.variables.is_empty() => value.clone(),
            (Value::Text(text), Some(variable)) => variable.replace_all(text, fill).as_ref().into(),
            (Value::List(items), _) => Value::List(items.iter().map(|item| self.filled(item)).collect()),
            (Value::Map(entries), _) => {
                Value::Map(entries.iter().map(|(key, value)| (key.clone(), self.filled(value))).collect())
            }
            _ => value.clone(),
        }
    }
}

impl GivenCluster {
    /// The Secret that would register the cluster.
    pub(crate) fn secret(&self) -> Value {
        let map = |entries: &BTreeMap<String, String>| {
            Value::map(entries.iter().map(|(key, value)| (key.into(), value.as_str().into())).collect())
        };
        let mut labels = map(&self.labels);
        labels.set("argocd.argoproj.io/secret-type", "cluster".into());
        let metadata =
            [("name", self.name.as_str().into()), ("labels", labels), ("annotations", map(&self.annotations))];
        let data = Value::record([("server", self.server.as_deref().unwrap_or_default().into())]);
        Value::record([("metadata", Value::record(metadata)), ("stringData", data)])
    }
}

impl ChartValues {
    /// The source of an app that gives a chart these values.
    pub(crate) fn source(&self) -> Value {
        let helm = Value::record([("valueFiles", self.files.iter().collect()), ("valuesObject", self.values.clone())]);
        Value::record([("helm", helm)])
    }
}
