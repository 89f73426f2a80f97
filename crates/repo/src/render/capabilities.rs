//! What Helm is told about the cluster. Argo CD and Flux tell it the version and all APIs of the real one, of which
//! little or nothing is known here.

use std::collections::BTreeSet;
use std::path::Path;

use objects::{Kind, Value};
use products::kubernetes::rollout::Platform;
use semver::Version;

use crate::constraint::Constraint;
use crate::yaml::{self, read_text};

/// The APIs that charts most often check for, and that an OpenShift cluster has.
const USUAL_APIS: &str = "route.openshift.io/v1/Route security.openshift.io/v1/SecurityContextConstraints \
                          config.openshift.io/v1/ClusterVersion monitoring.coreos.com/v1/ServiceMonitor \
                          monitoring.coreos.com/v1/PrometheusRule operators.coreos.com/v1alpha1/Subscription \
                          argoproj.io/v1alpha1/Application networking.k8s.io/v1/Ingress \
                          policy/v1/PodDisruptionBudget autoscaling/v2/HorizontalPodAutoscaler batch/v1/CronJob";

/// The minor version that is assumed if none is known. It is fixed, so that the local Helm's own does not count.
const USUAL_MINOR: u32 = 33;
/// The minor versions that are tried when a template refuses the usual one.
const OTHER_MINORS: [u32; 4] = [40, 29, 24, 19];

/// The clusters for which a chart may be meant.
pub(super) struct Capabilities {
    /// The versions of Kubernetes, the likeliest first.
    versions: Vec<String>,
    likely_apis: BTreeSet<String>,
    /// The further APIs for which the chart asks, and which the cluster may have.
    possible_apis: BTreeSet<String>,
    /// Whether the app states the version or the user has, so that the chart's demand on it can be judged.
    is_version_known: bool,
}

impl Capabilities {
    /// `settings` are the app's own for Helm, and `files` are the chart's, each with its path within the chart.
    pub(super) fn of<'f>(
        platform: Platform,
        settings: &Value,
        files: impl Iterator<Item = (&'f Path, &'f Path)>,
    ) -> Self {
        let (mut demand, mut asked, mut reads_version) = (None, BTreeSet::new(), false);
        for (file, place) in files {
            if place == Path::new("Chart.yaml") {
                let documents = yaml::parse(&read_text(file).unwrap_or_default()).unwrap_or_default();
                demand = documents.first().and_then(|chart| Constraint::parse(chart.value.str("kubeVersion")));
            } else if place.components().any(|part| part.as_os_str() == "templates") {
                let template = read_text(file).unwrap_or_default();
                asked.extend(apis_asked_for(&template));
                reads_version |= template.contains("KubeVersion");
            }
        }
        let own_version = settings.text("kubeVersion");
        let mut versions = own_version.map_or_else(|| versions(platform, demand.as_ref()), |own| vec![own.into()]);
        if !reads_version {
            versions.truncate(1);
        }
        let is_version_known = own_version.is_some() || platform.kubernetes.is_some();
        let own_apis: BTreeSet<_> = settings.strings("apiVersions").map(String::from).collect();
        if !own_apis.is_empty() {
            return Capabilities { versions, likely_apis: own_apis, possible_apis: BTreeSet::new(), is_version_known };
        }
        let is_plain_kubernetes = platform.kubernetes.is_some() && platform.openshift.is_none();
        let usual = USUAL_APIS.split_whitespace().filter(|api| !is_plain_kubernetes || !api.contains("openshift"));
        // Charts ask for an API with and without its kind.
        let usual = usual.flat_map(|api| [api, api.rsplit_once('/').map_or(api, |(group, _)| group)]).map(String::from);
        let (stable, possible_apis): (BTreeSet<_>, _) = asked.into_iter().partition(|api| is_on_every_cluster(api));
        Capabilities { versions, likely_apis: usual.chain(stable).collect(), possible_apis, is_version_known }
    }

    /// Helm's arguments for the likeliest cluster, and then for each other on which the chart might work.
    pub(super) fn attempts(&self) -> Vec<[String; 2]> {
        let all = &self.likely_apis | &self.possible_apis;
        let lists = [Some(&self.likely_apis), Some(&all).filter(|_| !self.possible_apis.is_empty())];
        let arguments = |version: &String, apis: &BTreeSet<String>| {
            [format!("--kube-version={version}"), format!("--api-versions={}", Vec::from_iter(apis.clone()).join(","))]
        };
        let attempts =
            self.versions.iter().flat_map(|one| lists.into_iter().flatten().map(|apis| arguments(one, apis)));
        attempts.collect()
    }

    /// Whether a failure of Helm may come from a wrong assumption about the cluster. `position` is the line at which a
    /// template has failed.
    pub(super) fn may_explain(&self, message: &str, position: Option<&(std::path::PathBuf, usize)>) -> bool {
        if message.contains("chart requires kubeVersion") {
            return !self.is_version_known;
        }
        let Some((file, line)) = position.filter(|_| is_refusal(message)) else { return false };
        let text = read_text(file).unwrap_or_default();
        // The condition of a `fail` is on its own line, or in the innermost `if` above it.
        let above: Vec<_> = text.lines().take(*line).collect();
        let is_condition =
            |line: &&str| line.contains("{{") && objects::text::has_word(&line.replace(['{', '-'], " "), "if");
        let start = above.iter().rposition(is_condition).unwrap_or(above.len().saturating_sub(1));
        above.iter().skip(start).any(|line| {
            line.contains("lookup ")
                || line.contains("APIVersions")
                || (line.contains("KubeVersion") && !self.is_version_known)
        })
    }
}

/// Whether Helm has failed because a template called `fail` or `required`.
pub(super) fn is_refusal(message: &str) -> bool {
    message.contains("execution error at")
}

/// The versions to try, among those that the chart's `kubeVersion` allows if there are such.
fn versions(platform: Platform, demand: Option<&Constraint>) -> Vec<String> {
    // The patch number is never known.
    let allowed = |minor: u32| {
        let mut candidates = (0..40).map(|patch| Version::new(1, minor.into(), patch));
        candidates.find(|version| demand.is_none_or(|demand| demand.allows(version))).map(|found| found.to_string())
    };
    let usual = platform.kubernetes.unwrap_or(USUAL_MINOR);
    let mut found = Vec::from_iter(allowed(usual));
    if platform.kubernetes.is_none() {
        let nearest = (1..=USUAL_MINOR).flat_map(|distance| [USUAL_MINOR + distance, USUAL_MINOR - distance]);
        found.extend(nearest.filter(|_| found.is_empty()).find_map(allowed));
        found.extend(OTHER_MINORS.into_iter().filter_map(allowed));
    }
    if found.is_empty() { vec![format!("1.{usual}.0")] } else { found }
}

fn apis_asked_for(template: &str) -> Vec<String> {
    let calls = template.split("APIVersions.Has").skip(1);
    let literals = calls.filter_map(|rest| Some(rest.trim_start().strip_prefix('"')?.split_once('"')?.0));
    let is_api = |api: &&str| api.chars().all(|c| c.is_ascii_alphanumeric() || "./-".contains(c));
    literals.filter(is_api).map(String::from).collect()
}

/// Whether the API, as in `apps/v1/Deployment`, is a stable one of Kubernetes itself.
fn is_on_every_cluster(api: &str) -> bool {
    let is_stable = api.split('/').any(|part| part == "v1" || part == "v2");
    is_stable && !api.contains("PodSecurityPolicy") && Kind::of(api, "").is_built_in()
}
