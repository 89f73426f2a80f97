//! All controllers of the simulated cluster. Those of Kubernetes are written here; the others are the test bed's
//! stand-ins, which also run against the real API server.

mod access;
mod deletion;
mod storage;
mod workloads;
mod writes;

use anyhow::Result;
use serde_json::{Value, json};
use testbed::Repository;
use testbed::stand_ins::catalogs::Catalogs;
use testbed::stand_ins::{self, Api, STANDARD_KINDS, argocd, flux, gitops, items, machine_config, minimal_crd};

use crate::store::{Actor, Store};
pub(crate) use access::Access;
pub(crate) use storage::DATA_KINDS;

#[derive(Clone)]
pub(crate) struct Controllers {
    argocd: argocd::Controller,
    is_argocd_running: bool,
    flux: flux::Controllers,
    is_flux_running: bool,
    gitops: gitops::Operator,
    pub(crate) has_olm: bool,
    pub(crate) has_bare_metal: bool,
    pub(crate) catalogs: Option<Catalogs>,
    pub(crate) machine_config: Option<machine_config::Operator>,
}

/// The Argo CD that the stand-in for OpenShift GitOps starts and stops.
struct ManagedArgoCd<'a> {
    api: &'a dyn Api,
    is_running: &'a mut bool,
}

impl gitops::Instance for ManagedArgoCd<'_> {
    fn install_crds(&mut self) -> Result<()> {
        install_crds(self.api, |group| group == "argoproj.io")
    }

    fn start(&mut self) -> Result<()> {
        if !std::mem::replace(self.is_running, true) {
            argocd::prepare(self.api)?;
        }
        Ok(())
    }

    fn stop(&mut self) {
        *self.is_running = false;
    }
}

fn install_crds(api: &dyn Api, is_wanted: impl Fn(&str) -> bool) -> Result<()> {
    for (group, version, kind, is_namespaced, _) in STANDARD_KINDS.into_iter().filter(|kind| is_wanted(kind.0)) {
        api.apply(&minimal_crd(group, version, kind, is_namespaced))?;
    }
    Ok(())
}

impl Controllers {
    /// Gives an empty store its first namespaces, its node, and the kinds of OLM and OpenShift.
    pub(crate) fn start(store: &mut Store, repository: Repository) -> Result<Self> {
        let api = Access::new(store, Actor::Controller);
        for name in ["default", "kube-system", "olm"] {
            api.apply(&json!({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": name}}))?;
        }
        let node = api.apply(&json!({"apiVersion": "v1", "kind": "Node", "metadata": {"name": workloads::NODE}}))?;
        api.set_status(&node, json!({"conditions": [{"type": "Ready", "status": "True"}]}))?;
        install_crds(&api, |group| group != "argoproj.io")?;
        Ok(Controllers {
            argocd: argocd::Controller::new(repository.clone()),
            flux: flux::Controllers::new(repository),
            is_flux_running: false,
            is_argocd_running: false,
            gitops: gitops::Operator::default(),
            has_olm: false,
            has_bare_metal: false,
            catalogs: None,
            machine_config: None,
        })
    }

    pub(crate) fn start_argocd(&mut self, store: &mut Store) -> Result<()> {
        let api = Access::new(store, Actor::Controller);
        let mut instance = ManagedArgoCd { api: &api, is_running: &mut self.is_argocd_running };
        gitops::Instance::install_crds(&mut instance)?;
        gitops::Instance::start(&mut instance)
    }

    pub(crate) fn start_flux(&mut self, store: &mut Store) -> Result<()> {
        self.is_flux_running = true;
        flux::prepare(&Access::new(store, Actor::Controller))
    }

    /// Gives each controller one turn. As in any controller, a pass that fails is simply followed by the next.
    pub(crate) fn pass(&mut self, store: &mut Store) {
        deletion::pass(store);
        storage::pass(store);
        workloads::pass(store);
        let api = Access::new(store, Actor::Controller);
        if self.is_argocd_running {
            _ = self.argocd.pass(&api);
        }
        if self.is_flux_running {
            _ = self.flux.pass(&api);
        }
        if let Some(catalogs) = &mut self.catalogs {
            _ = catalogs.pass(&api, &mut |_| Ok(None));
        }
        if self.has_olm {
            _ = stand_ins::olm::pass(&api);
            _ = stand_ins::operators::pass(&api);
            _ = self.gitops.pass(&api, &mut ManagedArgoCd { api: &api, is_running: &mut self.is_argocd_running });
        }
        if self.has_bare_metal {
            _ = stand_ins::bare_metal::pass(&api);
        }
        if let Some(operator) = &mut self.machine_config {
            _ = operator.pass(&api);
        }
    }

    /// Whether a controller will act after a while even if nothing changes until then.
    pub(crate) fn wait_for_time(&self, store: &Store) -> bool {
        let will_retry =
            |app: &Value| !app["operation"].is_null() && !app["status"]["operationState"]["finishedAt"].is_null();
        let is_updating = |pool: &Value| {
            items(&pool["status"]["conditions"]).iter().any(|one| one["type"] == "Updating" && one["status"] == "True")
        };
        store.all().any(|(key, object)| match key.kind.as_str() {
            "Application" => will_retry(object),
            "Kustomization" | "HelmRelease" => self.is_flux_running && flux::is_at_work(object),
            "Job" => workloads::expiry(object).is_some(),
            "MachineConfigPool" => self.machine_config.is_some() && is_updating(object),
            _ => false,
        })
    }
}
