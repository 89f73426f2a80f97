//! Filters an answer down to what its caller could have read from the API server directly.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};

use analysis::Snapshot;
use api::change::Right;
use api::history::{Change, ChangeKind};
use api::incident::{Event, Incident, Proposal};
use api::ownership::Owner;
use api::report::{Affected, Cause, Evidence, Remedy, Report};
use api::status::{Item, Status};
use api::{Gap, Severity};
use objects::text::{enumerate, names};
use objects::{GroupKind, Kind, ObjectRef};
use products::argocd::APPLICATION;
use products::kubernetes::{NAMESPACE, NODE, POD};
use products::olm::SUBSCRIPTION;
use products::openshift::CLUSTER_VERSION;

use super::Refusal;

const WITHHELD: &str = "it involves objects that you may not read";
/// How many namespaces are tried to find one that the caller may read. Each costs the API server a review. A caller
/// whose namespace is not among them gets no verdict until they name it.
const MAX_PLACES_TRIED: usize = 200;

/// What one caller may read.
pub(super) struct Visibility<'a> {
    snapshot: &'a Snapshot,
    /// `None` for a caller who has all of the process's rights.
    rights: Option<BTreeMap<Right, bool>>,
    state_namespace: &'a str,
    /// The rights that were asked about, and that the API server has not reviewed yet.
    unreviewed: RefCell<BTreeSet<Right>>,
    listable: RefCell<BTreeMap<(GroupKind, String), bool>>,
    /// What the caller may read on each spoke that can be asked.
    spokes: BTreeMap<&'a str, Visibility<'a>>,
}

impl<'a> Visibility<'a> {
    pub(super) fn new(
        snapshot: &'a Snapshot,
        rights: Option<BTreeMap<Right, bool>>,
        state_namespace: &'a str,
        spokes: BTreeMap<&'a str, Visibility<'a>>,
    ) -> Self {
        let (unreviewed, listable) = Default::default();
        Visibility { snapshot, rights, state_namespace, unreviewed, listable, spokes }
    }

    /// Asks what the caller may do on the cluster with this name, which is empty for this one. On a spoke that cannot
    /// be asked, they may do nothing.
    pub(super) fn on(&self, cluster: &str, question: impl FnOnce(&Visibility<'a>) -> bool) -> bool {
        match cluster {
            "" => question(self),
            spoke => self.rights.is_none() || self.spokes.get(spoke).is_some_and(question),
        }
    }

    /// The spokes on which the caller may read only a part.
    pub(super) fn partly_hidden_spokes(&self) -> Vec<&'a str> {
        self.spokes.iter().filter(|(_, spoke)| !spoke.is_cluster_wide()).map(|(name, _)| *name).collect()
    }

    /// The rights that still need a review, here and on each spoke. Unless there are none, the answer must be thrown
    /// away and computed again.
    pub(super) fn into_unreviewed(self) -> (BTreeSet<Right>, BTreeMap<String, BTreeSet<Right>>) {
        let on_spokes = self.spokes.into_iter().map(|(name, spoke)| (name.to_owned(), spoke.unreviewed.into_inner()));
        (self.unreviewed.into_inner(), on_spokes.filter(|(_, rights)| !rights.is_empty()).collect())
    }

    /// An unreviewed right is noted and assumed to be granted, so that one pass finds as many of them as possible.
    fn has(&self, right: Right) -> bool {
        let Some(rights) = &self.rights else { return true };
        rights.get(&right).copied().unwrap_or_else(|| {
            self.unreviewed.borrow_mut().insert(right);
            true
        })
    }

    fn reads_everything(&self) -> bool {
        ["get", "list"].into_iter().all(|verb| self.has(Right::to(verb, "*", "*", "")))
    }

    /// Whether the caller has the right. Cluster-wide rights are tried first, which for most callers saves a review for
    /// each namespace.
    pub(super) fn may(&self, right: &Right) -> bool {
        match right {
            Right::Kubernetes { verb: verb @ ("get" | "list"), group, resource, .. } => {
                self.reads_everything() || self.has(Right::to(verb, group, resource, "")) || self.has(right.clone())
            }
            _ => self.has(right.clone()),
        }
    }

    pub(super) fn require(&self, right: &Right) -> Result<(), Refusal> {
        if self.may(right) { Ok(()) } else { Err(Refusal::MissingRights(vec![right.clone()])) }
    }

    pub(super) fn right_to_list(&self, kind: Kind<'_>, namespace: &str) -> Right {
        let resource = self.snapshot.resource(kind);
        Right::to("list", &resource.group, &resource.plural, if resource.namespaced { namespace } else { "" })
    }

    pub(super) fn may_list(&self, kind: Kind<'_>, namespace: &str) -> bool {
        self.rights.is_none()
            || *(self.listable.borrow_mut().entry((kind.into(), namespace.into())))
                .or_insert_with(|| self.may(&self.right_to_list(kind, namespace)))
    }

    pub(super) fn may_read(&self, object: &ObjectRef) -> bool {
        self.on(&object.cluster, |there| there.may_list(object.as_kind(), &object.namespace))
    }

    /// Whether the caller may list all pods and nodes. If so, cluster-wide counts and gaps reveal nothing new.
    pub(super) fn is_cluster_wide(&self) -> bool {
        self.may_list(POD, "") && self.may_list(NODE, "")
    }

    /// The right that OpenShift requires for querying its Thanos across namespaces.
    pub(super) fn right_to_query() -> Right {
        let (group, resource) = ("monitoring.coreos.com".into(), "prometheuses/api".into());
        Right::Kubernetes { verb: "get", group, resource, namespace: "openshift-monitoring".into(), name: "k8s".into() }
    }

    pub(super) fn may_read_metrics(&self, object: &ObjectRef) -> bool {
        let resource = if object.as_kind() == NODE { "nodes" } else { "pods" };
        self.may_read(object)
            && (self.may(&Right::to("get", "metrics.k8s.io", resource, &object.namespace))
                || self.may(&Visibility::right_to_query()))
    }

    fn may_read_evidence(&self, evidence: &Evidence) -> bool {
        let namespace = &evidence.object.namespace;
        let may = |right: Right| self.on(&evidence.object.cluster, |there| there.may(&right));
        self.may_read(&evidence.object)
            && (!evidence.is_from_log() || may(Right::to("get", "", "pods/log", namespace)))
            && (!evidence.is_from_event() || may(Right::to("list", "", "events", namespace)))
    }

    /// The summary, or a neutral one if the caller may not read all of it. A summary can quote the evidence, and can
    /// name the objects that are blocked.
    fn summary<'o>(
        &self,
        summary: &str,
        object: &ObjectRef,
        evidence: &[Evidence],
        mut others: impl Iterator<Item = &'o ObjectRef>,
    ) -> String {
        let has_other_name = |other: &ObjectRef| other.name != object.name && other.name != object.namespace;
        let names_hidden =
            others.any(|other| !self.may_read(other) && has_other_name(other) && names(summary, &other.name));
        match names_hidden || !evidence.iter().all(|evidence| self.may_read_evidence(evidence)) {
            true => format!("{object} has a fault; {WITHHELD}"),
            false => summary.into(),
        }
    }

    pub(super) fn owner(&self, owner: &Owner) -> Owner {
        match &owner.object {
            Some(object) if !self.may_read(object) => {
                let reason = "you may not read its owner".into();
                Owner { method: owner.method, name: None, object: None, source: None, path: None, reason }
            }
            _ => owner.clone(),
        }
    }

    /// A fault on several spokes is put together anew from what the caller may read on each.
    pub(super) fn cause(&self, cause: &Cause) -> Option<Cause> {
        let Some(spread) = &cause.fleet else { return self.cause_on_one_cluster(cause) };
        let shown = |(one, cause): (&Affected, &Cause)| Some((one.cluster.clone(), self.cause_on_one_cluster(cause)?));
        let mut whole =
            Cause::across(&cause.id, spread.affected.iter().zip(&spread.causes).filter_map(shown).collect())?;
        whole.id = cause.id.clone();
        // A comparison draws on many kinds of all the clusters in it.
        let mut compared = spread.affected.iter().map(|one| &one.cluster).chain(&spread.healthy);
        if self.may_list(APPLICATION, "")
            && compared.all(|name| self.on(name, Visibility::reads_everything))
            && let Some(shown) = &mut whole.fleet
        {
            (shown.healthy, shown.differences) = (spread.healthy.clone(), spread.differences.clone());
        }
        Some(whole)
    }

    fn cause_on_one_cluster(&self, cause: &Cause) -> Option<Cause> {
        let mut shown = Some(cause).filter(|cause| self.may_read(&cause.object))?.clone();
        let remedy = &cause.remedy;
        let changed = remedy.plan.iter().chain(&remedy.afterwards).map(|step| &step.object);
        let others = (cause.blocks.iter().chain(cause.chain.iter().map(|link| &link.object)))
            .chain(changed.chain(remedy.patches.iter().map(|patch| &patch.object)).chain(&cause.owner.object));
        shown.summary = self.summary(&cause.summary, &cause.object, &cause.evidence, others.clone());
        shown.blocks.retain(|object| self.may_read(object));
        shown.chain.retain(|link| self.may_read(&link.object));
        shown.evidence.retain(|evidence| self.may_read_evidence(evidence));
        shown.changed = self.changes(&cause.changed);
        shown.owner = self.owner(&cause.owner);
        if shown.evidence.len() < cause.evidence.len() || !others.into_iter().all(|object| self.may_read(object)) {
            shown.remedy =
                Remedy { route: remedy.route, risk: remedy.risk, refusal: Some(WITHHELD.into()), ..Remedy::default() };
        }
        Some(shown)
    }

    pub(super) fn changes(&self, changes: &[Change]) -> Vec<Change> {
        let may_read = |change: &&Change| {
            let is_from_event = change.note.is_some() || change.kind == ChangeKind::NodeBoot;
            self.may_read(&change.object)
                && (!is_from_event
                    || self.on(&change.object.cluster, |there| {
                        there.may(&Right::to("list", "", "events", &change.object.namespace))
                    }))
        };
        let shown = |change: &Change| Change {
            via: change.via.clone().filter(|via| self.may_read(&via.object)),
            ..change.clone()
        };
        changes.iter().filter(may_read).map(shown).collect()
    }

    pub(super) fn gaps(&self, gaps: &[Gap]) -> Vec<Gap> {
        if self.is_cluster_wide() {
            let hidden = self.partly_hidden_spokes();
            let is_hidden = |gap: &Gap| gap.context.as_deref().is_some_and(|name| hidden.contains(&name));
            let rest = |name: &&str| Gap {
                context: Some((*name).into()),
                failed: gaps.iter().any(|gap| gap.bars_verdict() && gap.context.as_deref() == Some(*name)),
                ..Gap::new("the rest of the cluster", "only what you may list is shown")
            };
            return gaps.iter().filter(|gap| !is_hidden(gap)).cloned().chain(hidden.iter().map(rest)).collect();
        }
        let mut shown = vec![Gap::new("the rest of the cluster", "only what you may list is shown")];
        // What the service failed to read may lie in the caller's own namespace.
        if gaps.iter().any(Gap::bars_verdict) {
            shown.push(Gap { failed: true, ..Gap::new("some kinds", "the service could not read them") });
        }
        shown
    }

    /// Whether the caller may list pods, apps or operators anywhere. If not, finding no fault says nothing.
    fn may_list_anything(&self) -> bool {
        let Some(rights) = &self.rights else { return true };
        let is_on_pods =
            |right: &Right| matches!(right, Right::Kubernetes { verb: "list", resource, .. } if resource == "pods");
        if self.is_cluster_wide() || rights.iter().any(|(right, is_allowed)| *is_allowed && is_on_pods(right)) {
            return true;
        }
        let for_pods = self.snapshot.all(NAMESPACE).map(|namespace| (POD, namespace.name()));
        let others = [APPLICATION, SUBSCRIPTION].into_iter().flat_map(|kind| self.snapshot.all(kind));
        let others: BTreeSet<_> = others.map(|object| (object.kind(), object.namespace())).collect();
        // `count` rather than `any`, so that all these rights are reviewed in one round.
        let places = others.into_iter().chain(for_pods).take(MAX_PLACES_TRIED);
        places.filter(|&(kind, namespace)| self.may_list(kind, namespace)).count() > 0
    }

    pub(super) fn may_list_incidents(&self) -> bool {
        self.may(&Right::to("list", "refloat.dev", "incidents", self.state_namespace))
    }

    /// The report as the caller may read it. `fine` is 0 for a caller who may read only a part of the cluster.
    pub(super) fn report(&self, report: &Report) -> Report {
        let all = || report.causes.iter().flat_map(Cause::on_each_cluster);
        let hidden = || all().filter(|cause| cause.severity > Severity::Info && !self.may_read(&cause.object));
        let held: BTreeSet<_> =
            hidden().flat_map(|cause| &cause.blocks).filter(|object| self.may_read(object)).collect();
        let mut gaps = self.gaps(&report.gaps);
        if !held.is_empty() || (self.is_cluster_wide() && hidden().next().is_some()) {
            let mut why = "you may not read its object".to_owned();
            if !held.is_empty() {
                why += &format!("; it holds {}", enumerate(held.iter().map(ToString::to_string)));
            }
            gaps.push(Gap { critical: true, ..Gap::new("a cause", why) });
        }
        let causes: Vec<_> = report.causes.iter().filter_map(|cause| self.cause(cause)).collect();
        if causes.is_empty() && !self.may_list_anything() {
            let why = "no namespace was found in which you may list them";
            gaps.push(Gap { critical: true, ..Gap::new("pods, Applications and Subscriptions", why) });
        }
        let sees_all = self.is_cluster_wide() && self.partly_hidden_spokes().is_empty();
        let (fine, unjudged) = if sees_all { (report.fine, report.unjudged) } else { Default::default() };
        let cluster = report.cluster.clone().filter(|_| self.is_cluster_wide() && self.may_list(CLUSTER_VERSION, ""));
        Report {
            cluster,
            causes,
            gaps,
            fine,
            unjudged,
            upgrade: report.upgrade.clone(),
            now: report.now,
            ..Report::default()
        }
    }

    /// `report` must have been filtered by [`Visibility::report`].
    pub(super) fn status(&self, status: &Status, report: &Report) -> Status {
        let item = |item: &Item| {
            let mut item = Some(item).filter(|item| self.may_read(&item.object))?.clone();
            item.held_by.retain(|rule| report.causes.iter().any(|cause| cause.rule == *rule));
            Some(item)
        };
        let items = |items: &[Item]| items.iter().filter_map(item).collect();
        let spoke = |row: &Item| {
            let mut row = Some(row).filter(|row| self.on(&row.object.cluster, Visibility::is_cluster_wide))?.clone();
            row.held_by.retain(|rule| report.causes.iter().any(|cause| cause.rule == *rule));
            Some(row)
        };
        Status {
            version: status.version.clone().filter(|_| self.may_list(CLUSTER_VERSION, "")),
            nodes: items(&status.nodes),
            pools: items(&status.pools),
            platform: items(&status.platform),
            operators: items(&status.operators),
            applications: items(&status.applications),
            kustomizations: items(&status.kustomizations),
            releases: items(&status.releases),
            sources: items(&status.sources),
            spokes: status.spokes.iter().filter_map(spoke).collect(),
            causes: items(&status.causes),
            errors: report.count(Severity::Error),
            warnings: report.count(Severity::Warning),
            silenced: report.silenced(),
            gaps: report.gaps.clone(),
        }
    }

    /// A plan is shown in full or not at all.
    pub(super) fn plan(&self, cause: &Cause, plan: &Proposal) -> Result<Proposal, Refusal> {
        let shown = self.cause(cause).ok_or_else(|| Refusal::NoCause { id: cause.id.clone() })?;
        match shown.remedy == cause.remedy && plan.steps.iter().all(|step| self.may_read(&step.object)) {
            true => Ok(plan.clone()),
            false => Err(Refusal::PlanWithheld),
        }
    }

    pub(super) fn incident(&self, incident: &Incident) -> Option<Incident> {
        let mut shown = incident.clone();
        shown.notified.clear();
        shown.workflows.iter_mut().for_each(|workflow| workflow.tasks.clear());
        // The right to read the hub's Incidents says nothing about a spoke.
        let mut on_spokes = incident.objects().filter(|object| !object.cluster.is_empty());
        if self.may_list_incidents() && on_spokes.all(|object| self.may_read(object)) {
            return Some(shown);
        }
        // The right to read an object does not cover what a person reported about it.
        let object = incident.object.as_ref().filter(|object| incident.cause.is_some() && self.may_read(object))?;
        let planned = incident.plan.iter().flat_map(|plan| &plan.steps).map(|step| &step.object);
        let written = incident.workflows.iter().flat_map(|workflow| &workflow.steps).map(|step| &step.object);
        let others: Vec<_> = incident.objects().chain(planned).chain(written).collect();
        shown.summary = self.summary(&incident.summary, object, &incident.evidence, others.iter().copied());
        shown.chain.retain(|link| self.may_read(&link.object));
        shown.blocks.retain(|object| self.may_read(object));
        shown.evidence.retain(|evidence| self.may_read_evidence(evidence));
        shown.anomalies.retain(|anomaly| self.may_read_metrics(&anomaly.object));
        shown.alerts.retain(|alert| self.may_read_metrics(&alert.object));
        // These entries can mention any object in the cluster.
        shown
            .timeline
            .retain(|entry| !matches!(entry.event, Event::Alert | Event::Anomaly | Event::Note | Event::Held));
        // These may quote another cause, or evidence that has since been replaced.
        let quoting = shown.timeline.iter_mut().filter(|entry| matches!(entry.event, Event::Opened | Event::Failed));
        quoting.filter(|entry| entry.text != shown.summary).for_each(|entry| entry.text.clear());
        shown.workflows.iter_mut().for_each(|workflow| (workflow.notes, workflow.waiting) = (Vec::new(), None));
        if shown.evidence.len() < incident.evidence.len() || !others.iter().all(|object| self.may_read(object)) {
            (shown.plan, shown.workflows) = (None, Vec::new());
            shown.timeline.retain(|entry| entry.event != Event::Step);
            shown.timeline.iter_mut().for_each(|entry| entry.text.clear());
        }
        Some(shown)
    }
}
