//! The sections `remediation` and `incidents` of the settings. The chart's values have the same two.

use api::layers::Fallback;
use api::{Layers, Risk};
use objects::text::check_glob;
use plan::automatic::Automatic;
use plan::incidents::Timing;
use schemars::JsonSchema;
use serde::Deserialize;

use super::error::Mistake;
use super::{DURATION, duration, patterns};

#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Remediation {
    /// What `serve` may do: only recommend (`recommend`, the default), also run approved plans (`approval`), or also
    /// repair by itself (`automatic`).
    level: Option<Level>,
    /// The highest risk that may be approved. The default is `safe`, and it is never below `automatic.risk`.
    allow: Option<Allow>,
    /// The limits of the level `automatic`.
    automatic: Limits,
    /// How owners are found.
    deployment_detection: Detection,
    /// Whether and how refloat makes changes through Argo CD.
    argocd_integration: ArgoCd,
    /// Whether refloat reads MachineConfigPools and changes nodes.
    mco_integration: Mco,
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Level {
    Recommend,
    Approval,
    Automatic,
}

// The variants have no comments, so that the schema is a plain list of words.
#[derive(Clone, Copy, Debug, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Allow {
    Safe,
    Disruptive,
    Destructive,
}

fn risk(allow: Option<Allow>) -> Risk {
    match allow {
        None | Some(Allow::Safe) => Risk::Safe,
        Some(Allow::Disruptive) => Risk::Disruptive,
        Some(Allow::Destructive) => Risk::Destructive,
    }
}

#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
struct Limits {
    /// The highest risk that runs without approval. The default is `safe`.
    risk: Option<Allow>,
    /// The namespaces in which repairs run without approval. An app belongs to the namespace that it deploys to. The
    /// wildcards `*` and `?` work. The default is none.
    namespaces: Vec<String>,
    /// The least time between two repairs of one object. The default is `10m`.
    #[schemars(pattern(DURATION))]
    cooldown: Option<String>,
    /// The most automatic repairs in an hour. The default is 5.
    budget_per_hour: Option<usize>,
    /// After this many repairs in a row have failed or not lasted, an incident is left to a person. The default is 2.
    max_failures: Option<usize>,
}

#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
struct Detection {
    /// If false, every owner is `unknown`. The default is true.
    enabled: Option<bool>,
    /// Further labels or annotations that mark an object as managed by Argo CD.
    argocd_indicators: Vec<String>,
    /// What to offer when an object's owner is unknown: steps for a person (`recommend`, the default), only the
    /// evidence (`conservative`), or a plan that changes the object directly and needs approval (`manual`).
    fallback_strategy: Option<Fallback>,
}

#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
struct ArgoCd {
    /// If false, no command changes an Application or ApplicationSet. The default is true.
    enabled: Option<bool>,
    /// If false, a repair recommends a sync and does not start it. The default is true.
    prefer_sync: Option<bool>,
    /// Change Applications through this Argo CD server, with the token in `ARGOCD_AUTH_TOKEN`. It is accepted only in
    /// the file that `--config` names.
    api_url: Option<String>,
}

#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
struct Mco {
    /// If false, pools are not read and nodes are not changed. The default is true.
    enabled: Option<bool>,
    /// If false, pools are not read, and reports list them as not read. The default is true.
    watch_pools: Option<bool>,
    /// Must be false: refloat never writes a MachineConfig.
    create_configs: Option<bool>,
}

impl Remediation {
    pub(super) fn layers(&self) -> Result<Layers, Mistake> {
        let (detection, argocd, mco) = (&self.deployment_detection, &self.argocd_integration, &self.mco_integration);
        if mco.create_configs == Some(true) {
            return Err(Mistake::CreatesMachineConfigs);
        }
        let is_on = |setting: Option<bool>| setting.unwrap_or(true);
        Ok(Layers {
            detects_owners: is_on(detection.enabled),
            repairs: is_on(detection.enabled) || detection.fallback_strategy == Some(Fallback::Manual),
            argocd_marks: detection.argocd_indicators.clone(),
            fallback: detection.fallback_strategy.unwrap_or_default(),
            acts_through_argocd: is_on(argocd.enabled),
            syncs: is_on(argocd.prefer_sync),
            acts_on_nodes: is_on(mco.enabled),
            reads_pools: is_on(mco.enabled) && is_on(mco.watch_pools),
            ..Layers::default()
        })
    }

    pub(super) fn argocd_server(&self) -> Option<String> {
        self.argocd_integration.api_url.clone()
    }

    pub(super) fn take_argocd_server(&mut self, nearer: &Remediation) {
        self.argocd_integration.api_url = nearer.argocd_server().or(self.argocd_server());
    }

    pub(super) fn approvable(&self) -> Option<Risk> {
        match self.level? {
            Level::Recommend => None,
            Level::Approval => Some(risk(self.allow)),
            Level::Automatic => Some(risk(self.allow).max(risk(self.automatic.risk))),
        }
    }

    pub(super) fn automatic(&self) -> Result<Option<Automatic>, Mistake> {
        let limits = &self.automatic;
        let automatic = Automatic {
            risk: risk(limits.risk),
            namespaces: patterns("remediation.automatic.namespaces", &limits.namespaces, check_glob)?,
            cooldown: duration("remediation.automatic.cooldown", &limits.cooldown, "10m")?,
            budget_per_hour: limits.budget_per_hour.unwrap_or(5),
            max_failures: limits.max_failures.unwrap_or(2).max(1),
        };
        Ok(Some(automatic).filter(|_| self.level == Some(Level::Automatic)))
    }
}

#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Incidents {
    /// How long a cause must be an error before its incident opens. The default is `10s`.
    #[schemars(pattern(DURATION))]
    pub(super) open_after: Option<String>,
    /// How long a cause must be gone before its incident is resolved. The default is `2m`.
    #[schemars(pattern(DURATION))]
    pub(super) resolve_after: Option<String>,
    /// How long a resolved or reported incident is kept. The default is `168h`.
    #[schemars(pattern(DURATION))]
    pub(super) keep_for: Option<String>,
    /// The most incidents that are kept. The default is 500.
    #[schemars(range(min = 1))]
    pub(super) keep_at_most: Option<usize>,
}

impl Incidents {
    pub(super) fn timing(&self) -> Result<Timing, Mistake> {
        if self.keep_at_most == Some(0) {
            return Err(Mistake::KeepsNoIncidents);
        }
        Ok(Timing {
            open_after: duration("incidents.open_after", &self.open_after, "10s")?,
            resolve_after: duration("incidents.resolve_after", &self.resolve_after, "2m")?,
            keep_for: duration("incidents.keep_for", &self.keep_for, "168h")?,
            keep_at_most: self.keep_at_most.unwrap_or(500),
        })
    }
}
