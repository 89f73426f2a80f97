//! Questions about single objects and kinds.

use std::sync::Arc;

use analysis::logs::Source;
use analysis::{Inventory, health};
use api::answers::{AppResource, Application, Log, Nodes, Pods, Pools};
use api::change::Right;
use api::ownership::Ownership;
use api::{Gap, answers};
use objects::text::enumerate;
use objects::{Kind, Object, ObjectRef};
use products::argocd::{APPLICATION, App, pause_holders};
use products::kubernetes::{NODE, POD, Pod};
use products::openshift::{McoNode, POOL, Pool};

use super::questions::{check_namespace, headline, visible_app};
use super::view::View;
use super::visibility::Visibility;
use super::{Caller, Refusal, Service};
use crate::commands::owner;

const MAX_LOG_LINES: usize = 2000;

pub struct LogRequest {
    /// The spoke on which the pod runs.
    pub cluster: Option<String>,
    pub namespace: String,
    pub pod: String,
    pub container: Option<String>,
    pub previous: bool,
    pub lines: usize,
}

/// The reasons why a list of this kind may be incomplete.
fn gaps(visibility: &Visibility<'_>, view: &View, kind: Kind<'_>) -> Vec<Gap> {
    let what = view.snapshot.resource(kind).qualified_name();
    let own: Vec<_> =
        view.report.gaps.iter().filter(|gap| gap.what == what && gap.context.is_none()).cloned().collect();
    if visibility.may_list(kind, "") { own } else { vec![Gap::new(what, "only what you may list is shown")] }
}

fn application(visibility: &Visibility<'_>, view: &View, name: &str) -> Result<Application, Refusal> {
    let id = visible_app(visibility, view, name)?;
    let app = view.snapshot.get(APPLICATION, &id.namespace, &id.name).filter(|app| *app.id() == id).map(App);
    let app = app.ok_or_else(|| Refusal::NoObject(id.clone().into()))?;
    let inventory = Inventory::new(&view.snapshot);
    let spoke = view.snapshot.links.spoke_of(&id);
    let spoke = spoke.and_then(|spoke| Some((spoke.name(), Inventory::new(spoke.snapshot.as_ref().ok()?))));
    let mut resources = Vec::new();
    for row in app.resources() {
        let mut object = row.id_in(&view.snapshot);
        let live = view.snapshot.object(&object);
        let live = live.filter(|_| app.deploys_to(&view.snapshot) && visibility.may_read(&object));
        let mut unready = live.and_then(|live| health::unready(&inventory, live)).map(|unready| unready.reason);
        if let Some((name, there)) = &spoke {
            let live = there.object(&row.id_in(there));
            object = row.id_in(there).in_cluster(name);
            let live = live.filter(|_| visibility.may_read(&object));
            unready = live.and_then(|live| health::unready(there, live)).map(|unready| unready.reason);
        }
        let trouble = unready.or(row.bad_health().map(String::from));
        resources.push(AppResource { object, sync: row.0.str("status").into(), wave: row.wave(), trouble });
    }
    resources.sort_by_key(|resource| (resource.trouble.is_none(), resource.sync == "Synced", resource.wave));
    let causes = view.report.causes.iter().filter(|cause| cause.involves(&id));
    let phase = app.operation_phase();
    Ok(Application {
        project: app.project().into(),
        sync: app.sync_status().into(),
        health: app.health().into(),
        auto_sync: app.auto_syncs(),
        paused_by: pause_holders(&inventory, app).into_iter().map(String::from).collect(),
        destination: format!("{} {}", app.destination(), app.str("spec.destination.namespace")).trim().into(),
        sources: app.origins().iter().map(describe_source).collect(),
        revisions: app.revisions().into_iter().map(String::from).collect(),
        operation: (!phase.is_empty()).then(|| format!("{phase}: {}", app.operation_message())),
        causes: causes.filter_map(|cause| visibility.cause(cause)).map(|cause| headline(&cause)).collect(),
        resources,
        object: id,
    })
}

fn describe_source(source: &objects::Value) -> String {
    let parts: Vec<_> =
        ["repoURL", "path", "chart", "targetRevision"].iter().filter_map(|key| source.text(key)).collect();
    parts.join(", ")
}

impl Service {
    /// The view of the spoke with this name, and the caller as they are known there. Without a name, the hub's view.
    async fn view_on(
        &self,
        caller: &Caller,
        cluster: Option<&str>,
    ) -> Result<(Arc<View>, Option<Arc<Caller>>), Refusal> {
        let view = self.view().await?;
        let Some(name) = cluster.filter(|name| !["", analysis::HUB].contains(name)) else { return Ok((view, None)) };
        let spoke = view.spokes.get(name).ok_or_else(|| Refusal::NoSpoke { name: name.into() })?;
        Ok((spoke.clone(), Some(caller.on(name))))
    }

    /// `target` is `KIND/NAME`.
    pub async fn owner(&self, caller: &Caller, target: &str, namespace: &str) -> Result<Ownership, Refusal> {
        self.owner_on(caller, None, target, namespace).await
    }

    /// The same for an object on the spoke `cluster`.
    pub async fn owner_on(
        &self,
        caller: &Caller,
        cluster: Option<&str>,
        target: &str,
        namespace: &str,
    ) -> Result<Ownership, Refusal> {
        let (view, visitor) = self.view_on(caller, cluster).await?;
        let (word, name) = plan::names::kind_and_name(target).map_err(crate::Error::from)?;
        let resources = plan::names::resources_named(&view.snapshot, word).map_err(crate::Error::from)?;
        let may_look = |visibility: &Visibility<'_>, _: &View| {
            resources
                .iter()
                .try_for_each(|resource| visibility.require(&visibility.right_to_list(resource.as_kind(), namespace)))
        };
        if namespace.is_empty() && self.is_live() && resources.iter().all(|resource| resource.namespaced) {
            return Err(Refusal::NoNamespace { target: target.into() });
        }
        self.answer_from(&view, visitor.as_deref().unwrap_or(caller), may_look).await??;
        let mut snapshot = view.snapshot.clone();
        let found = owner::trace(view.cluster.as_ref(), &mut snapshot, &resources, namespace, name).await;
        let mut found = found.map_err(|error| Refusal::NotFound(error.into()))?;
        if let Some(spoke) = cluster.filter(|_| visitor.is_some()) {
            found = owner::as_seen_from_hub(found, spoke);
        }
        let cut = |visibility: &Visibility<'_>, _: &View| {
            let chain: Vec<_> =
                found.chain.iter().take_while(|link| visibility.may_read(&link.object)).cloned().collect();
            let sees_all = visibility.on(&found.object.cluster, Visibility::is_cluster_wide);
            let mut gaps = if sees_all { found.gaps.clone() } else { Vec::new() };
            gaps.extend(
                (chain.len() < found.chain.len()).then(|| Gap::new("the rest of the chain", "you may not read it")),
            );
            Ownership { owner: visibility.owner(&found.owner), chain, gaps, ..found.clone() }
        };
        self.answer_for(caller, cut).await
    }

    /// `name` may be `namespace/name`.
    pub async fn application(&self, caller: &Caller, name: &str) -> Result<Application, Refusal> {
        self.answer_for(caller, |visibility, view| application(visibility, view, name)).await?
    }

    pub async fn pods(
        &self,
        caller: &Caller,
        cluster: Option<&str>,
        namespace: Option<&str>,
        node: Option<&str>,
        unready_only: bool,
    ) -> Result<Pods, Refusal> {
        let list = |visibility: &Visibility<'_>, view: &View| {
            namespace.iter().try_for_each(|namespace| check_namespace(visibility, view, namespace))?;
            let inventory = Inventory::new(&view.snapshot);
            let is_wanted = |pod: &&Object| {
                namespace.is_none_or(|name| pod.namespace() == name)
                    && node.is_none_or(|name| pod.str("spec.nodeName") == name)
                    && visibility.may_read(pod.id())
            };
            let describe = |pod| {
                let (unready, containers) = (health::unready(&inventory, pod), || Pod(pod).containers());
                (unready.is_some() || !unready_only).then(|| answers::Pod {
                    namespace: pod.namespace().into(),
                    name: pod.name().into(),
                    ready: unready.is_none(),
                    state: unready.map_or_else(|| pod.phase().into(), |unready| unready.reason),
                    node: pod.text("spec.nodeName").map(String::from),
                    restarts: containers().map(|container| container.restarts()).reduce(i64::saturating_add),
                    containers: containers().map(|container| container.name().into()).collect(),
                })
            };
            let mut pods: Vec<_> = view.snapshot.all(POD).filter(is_wanted).filter_map(describe).collect();
            pods.sort_by_key(|pod| pod.ready);
            let is_whole = namespace.is_some_and(|namespace| view.snapshot.is_complete(POD, namespace));
            Ok(Pods { pods, gaps: if is_whole { Vec::new() } else { gaps(visibility, view, POD) } })
        };
        let (view, visitor) = self.view_on(caller, cluster).await?;
        self.answer_from(&view, visitor.as_deref().unwrap_or(caller), list).await?
    }

    pub async fn logs(&self, caller: &Caller, request: &LogRequest) -> Result<Log, Refusal> {
        let LogRequest { cluster, namespace, pod, container, previous, lines } = request;
        let (view, visitor) = self.view_on(caller, cluster.as_deref()).await?;
        let (right, id) = (Right::to("get", "", "pods/log", namespace), ObjectRef::new(POD, namespace, pod));
        self.answer_from(&view, visitor.as_deref().unwrap_or(caller), |visibility, _| visibility.require(&right))
            .await??;
        let known = view.snapshot.get(POD, namespace, pod).ok_or_else(|| Refusal::NoObject(id.clone().into()))?;
        let names: Vec<_> = Pod(known).containers().map(|container| container.name()).collect();
        let failing =
            Pod(known).containers().find(|container| container.is_crashing()).map(|container| container.name());
        let chosen = container.as_deref().or(failing).unwrap_or_default();
        let note = (container.is_none() && names.len() > 1 && !chosen.is_empty())
            .then(|| format!("this is container {chosen}; the pod has {}", enumerate(&names)));
        let Some(cluster) = &view.cluster else {
            let names = container.as_deref().map_or(names, |name| vec![name]);
            let key = |name: &&str| Source::new(namespace, pod, name, false).container_key();
            let found = names.iter().filter_map(|name| view.snapshot.facts.clues.get(&key(name)));
            let note = "from a dump's logs, only the messages that a rule knows are kept".into();
            return Ok(Log { lines: found.flatten().cloned().collect(), note: Some(note) });
        };
        let lines = cluster.log(&id, chosen, *previous, (*lines).clamp(1, MAX_LOG_LINES)).await;
        Ok(Log { lines: lines?, note })
    }

    pub async fn nodes(&self, caller: &Caller) -> Result<Nodes, Refusal> {
        let list = |visibility: &Visibility<'_>, view: &View| {
            visibility.require(&visibility.right_to_list(NODE, ""))?;
            let mut nodes = visibility.status(&view.status, &visibility.report(&view.report)).nodes;
            nodes.sort_by_key(|node| node.ready);
            Ok(Nodes { nodes, gaps: gaps(visibility, view, NODE) })
        };
        self.answer_for(caller, list).await?
    }

    pub async fn pools(&self, caller: &Caller) -> Result<Pools, Refusal> {
        let list = |visibility: &Visibility<'_>, view: &View| {
            visibility.require(&visibility.right_to_list(POOL, ""))?;
            let describe = |item: api::status::Item| {
                let pool = Pool(view.snapshot.get(POOL, "", &item.object.name)?);
                let updating =
                    pool.nodes(&view.snapshot).filter(|node| node.is_updating() && visibility.may_read(node.id()));
                Some(answers::Pool {
                    item,
                    paused: pool.flag("spec.paused"),
                    machines: pool.count("status.machineCount"),
                    updated: pool.count("status.updatedMachineCount"),
                    degraded: pool.count("status.degradedMachineCount"),
                    configuration: pool.str("spec.configuration.name").into(),
                    updating_nodes: updating.map(|node| node.name().into()).collect(),
                })
            };
            let pools = visibility.status(&view.status, &visibility.report(&view.report)).pools;
            Ok(Pools { pools: pools.into_iter().filter_map(describe).collect(), gaps: gaps(visibility, view, POOL) })
        };
        self.answer_for(caller, list).await?
    }
}
