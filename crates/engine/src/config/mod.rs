//! The settings in `refloat.yaml`. A flag overrides an environment variable, which overrides the file.

mod error;
mod files;
mod given;
mod lookup;
mod packs;
mod reading;
mod service;
mod silences;

use std::collections::BTreeMap;
use std::time::Duration;

use api::change::DEFAULT_STATE_NAMESPACE;
use api::silence::Silence;
use api::{Layers, Risk};
use objects::text::check_glob;
use objects::time::parse_duration;
use plan::Policy;
use plan::automatic::Automatic;
use plan::incidents::Timing;
use schemars::JsonSchema;
use serde::Deserialize;

pub use error::{BadVersion, Mistake, SettingsError};
pub(crate) use files::in_folder as settings_files_in;
pub use given::{kubernetes_minor, openshift_minor};
pub(crate) use lookup::Committed;
pub use lookup::{Loaded, Lookup, Unheeded};
pub use packs::{PackFile, load_packs};

const DEFAULT_GRACE: Duration = Duration::from_secs(5 * 60);
/// The form of a duration, for editors and the chart, which check values only against the schema.
const DURATION: &str = "^(0|[0-9]+d|([0-9.]+(ms|s|m|h))+)$";

/// The settings of refloat. All are optional.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Config {
    /// How long something that may still be starting is reported only as info, such as `10m`. The default is `5m`.
    #[schemars(pattern(DURATION))]
    grace: Option<String>,
    /// The time limit for one request to the API server. The default is `30s`.
    #[schemars(pattern(DURATION))]
    request_timeout: Option<String>,
    /// The time limit for a whole command that changes things. The default is `15m`, and `2h` for rollouts and
    /// upgrades.
    #[schemars(pattern(DURATION))]
    timeout: Option<String>,
    /// The namespace of refloat's journals and Leases. The default is `refloat`.
    state_namespace: Option<String>,
    /// If set, nothing outside these namespaces is changed. An app belongs to the namespace that it deploys to. The
    /// wildcards `*` and `?` work.
    #[serde(default)]
    #[schemars(length(min = 1))]
    namespaces: Vec<String>,
    /// Objects that are never changed, written as `Kind/name` or `Kind/namespace/name`. The kind may be in any form
    /// that `kubectl` accepts. The wildcards `*` and `?` work.
    #[serde(default)]
    #[schemars(inner(pattern(r"[/*]")))]
    protected: Vec<String>,
    /// For `check`: the roots that are production, such as `clusters/prod-*`.
    #[serde(default)]
    production: Vec<String>,
    /// For `check`: findings to leave out, written as `RULE` or `RULE:FILES`. The wildcards `*` and `?` work in
    /// `FILES`.
    #[serde(default)]
    ignore: Vec<String>,
    /// The version of Kubernetes that the repository is for, such as `1.31`.
    kubernetes_version: Option<String>,
    /// The version of OpenShift that the repository is for, such as `4.18`. It implies that of Kubernetes.
    openshift_version: Option<String>,
    /// The clusters that ApplicationSets see besides those in Git. Each has a `name`, and may have a `server`, `labels`
    /// and `annotations`.
    #[serde(default)]
    clusters: Vec<given::Cluster>,
    /// The values for charts that no app deploys. Each entry has the `chart`'s folder, and may have `values`, and
    /// `valueFiles` that are relative to that folder.
    #[serde(default)]
    helm: Vec<given::Chart>,
    /// The values of the variables that something fills in before the apply, by their names.
    #[serde(default)]
    variables: BTreeMap<String, String>,
    /// Files and folders that are neither roots nor checked. The wildcards `*` and `?` work.
    #[serde(default)]
    exclude: Vec<String>,
    /// The shell command of each of Argo CD's plugins, by its name. It is accepted only in the file that `--config`
    /// names.
    #[serde(default)]
    plugins: BTreeMap<String, String>,
    /// Whether kustomize may run the plugins that the repository names. It is accepted only in the file that `--config`
    /// names.
    #[serde(default)]
    kustomize_plugins: bool,
    /// Faults that are known and accepted. Each entry has a `reason`, an expiry in `until`, and at least one of
    /// `cause`, `rule` and `object`.
    #[serde(default)]
    silences: Vec<silences::Entry>,
    /// Files of packs, or folders of them, relative to this file.
    #[serde(default)]
    packs: Vec<String>,
    /// Which layers refloat detects and acts on, and what the service repairs.
    #[serde(default)]
    remediation: service::Remediation,
    /// For the service: when incidents are opened, resolved and deleted.
    #[serde(default)]
    incidents: service::Incidents,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Settings {
    pub grace: Duration,
    pub request_timeout: Duration,
    pub timeout: Duration,
    /// For `up` and `down`, in which nodes reboot and disks are wiped.
    pub rollout_timeout: Duration,
    pub state_namespace: String,
    pub policy: Policy,
    pub production: Vec<String>,
    pub ignore: Vec<String>,
    pub given: repo::Given,
    /// Those that have expired are here too, and not in `layers`.
    pub silences: Vec<Silence>,
    pub packs: Vec<PackFile>,
    pub layers: Layers,
    pub argocd_server: Option<String>,
    /// The highest risk that may be approved through the service. `None` if it only recommends.
    pub approvable: Option<Risk>,
    pub automatic: Option<Automatic>,
    pub incidents: Timing,
}

impl Config {
    pub fn schema() -> serde_json::Value {
        let settings = schemars::generate::SchemaSettings::default().with(|settings| settings.inline_subschemas = true);
        settings.into_generator().into_root_schema_for::<Config>().to_value()
    }

    pub fn settings_in(text: &str) -> Result<Settings, Mistake> {
        Config::parse(text)?.settings()
    }

    fn parse(text: &str) -> Result<Config, Mistake> {
        Ok(serde_json::from_value(reading::read(text, &Config::schema())?)?)
    }

    /// Copies, from a file that is nearer to the command, the keys that neither restrict refloat nor give it more
    /// power.
    fn take_preferences(&mut self, nearer: &Config) {
        self.grace = nearer.grace.clone().or(self.grace.take());
        self.request_timeout = nearer.request_timeout.clone().or(self.request_timeout.take());
        self.timeout = nearer.timeout.clone().or(self.timeout.take());
        self.incidents.open_after = nearer.incidents.open_after.clone().or(self.incidents.open_after.take());
        self.incidents.resolve_after = nearer.incidents.resolve_after.clone().or(self.incidents.resolve_after.take());
        // All who work on a cluster must share their locks, so here the outermost file decides.
        self.state_namespace = self.state_namespace.take().or(nearer.state_namespace.clone());
        // The server is never used from here. It is copied so that a command which would need it can refuse to run.
        self.remediation.take_argocd_server(&nearer.remediation);
    }

    fn settings(&self) -> Result<Settings, Mistake> {
        let namespaces = patterns("namespaces", &self.namespaces, check_glob)?;
        let silence = |(number, entry): (usize, &silences::Entry)| {
            entry.silence().map_err(|source| Mistake::Silence { number, source })
        };
        Ok(Settings {
            silences: (1..).zip(&self.silences).map(silence).collect::<Result<_, _>>()?,
            production: self.production.clone(),
            ignore: self.ignore.clone(),
            given: self.given()?,
            packs: self.packs.iter().map(|path| PackFile::named(path.as_ref())).collect(),
            layers: self.remediation.layers()?,
            argocd_server: self.remediation.argocd_server(),
            approvable: self.remediation.approvable(),
            automatic: self.remediation.automatic()?,
            incidents: self.incidents.timing()?,
            timeout: duration("timeout", &self.timeout, "15m")?,
            rollout_timeout: duration("timeout", &self.timeout, "2h")?,
            state_namespace: self.state_namespace.clone().unwrap_or(DEFAULT_STATE_NAMESPACE.into()),
            policy: Policy {
                namespaces: if namespaces.is_empty() { Vec::new() } else { vec![namespaces] },
                protected: patterns("protected", &self.protected, plan::protection::check)?,
                ..Policy::default()
            },
            grace: if self.grace.is_some() { duration("grace", &self.grace, "")? } else { DEFAULT_GRACE },
            request_timeout: duration("requestTimeout", &self.request_timeout, "30s")?,
        })
    }
}

fn duration(key: &'static str, text: &Option<String>, default: &str) -> Result<Duration, Mistake> {
    parse_duration(text.as_deref().unwrap_or(default)).map_err(|source| Mistake::Duration { key, source })
}

/// The list, once each of its patterns has passed `check`.
fn patterns<E>(key: &'static str, list: &[String], check: fn(&str) -> Result<(), E>) -> Result<Vec<String>, Mistake>
where
    E: Into<Box<dyn std::error::Error + Send + Sync>>,
{
    for pattern in list {
        check(pattern).map_err(|source| Mistake::Pattern { key, pattern: pattern.clone(), source: source.into() })?;
    }
    Ok(list.to_vec())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn settings(text: &str) -> Result<Settings, Mistake> {
        Config::settings_in(text)
    }

    fn mistake_in(text: &str) -> String {
        settings(text).unwrap_err().to_string()
    }

    #[test]
    fn an_empty_file_gives_the_defaults() {
        assert_eq!(settings("# nothing\n").unwrap().grace, Duration::from_secs(300));
        assert_eq!(settings("grace: 0").unwrap().grace, Duration::ZERO);
    }

    #[test]
    fn a_list_may_be_one_name() {
        assert_eq!(settings("namespaces: shop").unwrap().policy.namespaces, [["shop"]]);
        assert_eq!(settings("protected: [Node/*, Application/root]").unwrap().policy.protected.len(), 2);
        for empty in ["namespaces: []", "namespaces:\n#- shop"] {
            assert!(mistake_in(empty).starts_with("namespaces: expected at least one name"), "{empty}");
        }
        assert!(mistake_in("protected: root").contains("neither Kind/name"));
        assert!(mistake_in("protected: [{kind: Node}]").contains("a list of names"));
    }

    #[test]
    fn the_service_changes_nothing_unless_it_is_told_to() {
        let spelt_out = "remediation:
          deployment_detection: {enabled: true, argocd_indicators: [], fallback_strategy: recommend}
          argocd_integration: {enabled: true, prefer_sync: true, api_url: null}
          mco_integration: {enabled: true, watch_pools: true, create_configs: false}";
        assert_eq!(settings(spelt_out).unwrap(), settings("").unwrap());
        let idle = settings("remediation: {allow: destructive, automatic: {namespaces: shop}}").unwrap();
        assert_eq!((idle.approvable, idle.automatic), (None, None));
        let automatic = settings("remediation: {level: automatic, automatic: {risk: disruptive}}").unwrap();
        assert_eq!((automatic.approvable, automatic.automatic.unwrap().namespaces), (Some(Risk::Disruptive), vec![]));
    }

    #[test]
    fn mistakes_in_a_section_are_named_with_their_path() {
        let cases = [
            ("mco_integration: {create_configs: true}", "never writes a MachineConfig"),
            (
                "mco_integration:\n    watch_pool: no",
                "line 3: unknown key remediation.mco_integration.watch_pool; did you mean watch_pools?",
            ),
            ("level: auto", "remediation.level: expected recommend, approval or automatic"),
            ("argocd_integration: {enabled: maybe}", "remediation.argocd_integration.enabled: expected true or false"),
            ("automatic: {budget_per_hour: -1}", "remediation.automatic.budget_per_hour: expected a whole number"),
            ("automatic: {namespaces: 'a-[b'}", "remediation.automatic.namespaces: \"a-[b\" is not a valid pattern"),
            ("automatic: true", "remediation.automatic: expected lines of `key: value`"),
        ];
        for (text, expected) in cases {
            let why = mistake_in(&format!("remediation:\n  {text}"));
            assert!(why.contains(expected), "{why}");
        }
    }

    #[test]
    fn mistakes_are_named() {
        assert_eq!(
            mistake_in("grace: 1m\nrequestTimout: 5s"),
            "line 2: unknown key requestTimout; did you mean requestTimeout?"
        );
        assert!(mistake_in("namespaces: team-{a").starts_with("namespaces: \"team-{a\" is not a valid"));
        assert!(mistake_in("grace: 5").starts_with("grace: \"5\" is not a duration"));
    }
}
