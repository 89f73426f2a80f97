//! What the API server refuses in an object: a value by its schema, or fields that do not go together.

mod access;
mod network;
mod pods;
mod workloads;

use objects::Value;
use objects::schema::Misfit;

use crate::kubernetes::kinds::{
    AUTOSCALER, BUDGET, CLAIM, CLUSTER_ROLE, CLUSTER_ROLE_BINDING, CONFIG_MAP, CRD, INGRESS, NAMESPACE, ROLE,
    ROLE_BINDING, SECRET, SERVICE, SERVICE_ACCOUNT,
};
use crate::kubernetes::rollout::schema::Flaw;
use crate::kubernetes::rollout::{CheckFinding, Edit, EditKind, Item, Rollout};

pub(super) struct Refusal {
    pub(super) pointer: String,
    /// It goes on from the object's name.
    pub(super) why: String,
    pub(super) cure: &'static str,
    /// Whether something is lacking, which an object that exists may have already.
    pub(super) is_lack: bool,
    pub(super) is_sure: bool,
}

/// The refusals of one object.
#[derive(Default)]
struct Refusals(Vec<Refusal>);

impl Refusals {
    fn add(
        &mut self,
        pointer: impl Into<String>,
        why: impl Into<String>,
        cure: &'static str,
        [is_lack, is_sure]: [bool; 2],
    ) {
        self.0.push(Refusal { pointer: pointer.into(), why: why.into(), cure, is_lack, is_sure });
    }

    fn conflict(&mut self, pointer: impl Into<String>, why: impl Into<String>, cure: &'static str) {
        self.add(pointer, why, cure, [false, true]);
    }

    fn lack(&mut self, pointer: impl Into<String>, why: impl Into<String>, cure: &'static str) {
        self.add(pointer, why, cure, [true, true]);
    }

    /// Notes what the API server takes, and what is hardly ever meant.
    fn doubt(&mut self, pointer: impl Into<String>, why: impl Into<String>, cure: &'static str) {
        self.add(pointer, why, cure, [false, false]);
    }
}

/// The finding for a value that a schema refuses.
pub(super) fn of_value(rollout: &Rollout<'_>, flaw: Flaw<'_>) -> Option<CheckFinding> {
    let (item, pointer) = (flaw.item, &flaw.mismatch.pointer);
    let summary = |why: &str| format!("{}: {}", item.title(), format!("{} {why}", flaw.field()).trim());
    match &flaw.mismatch.misfit {
        Misfit::Refused(_) | Misfit::Inconsistent(_) if super::is_placeholder_at(item, pointer) => None,
        Misfit::Refused(why) | Misfit::Inconsistent(why) => {
            Some(flaw.finding(rollout, summary(why), "correct the field"))
        }
        Misfit::Unquoted => {
            let edit = Edit { place: item.place, pointer: pointer.clone(), change: EditKind::Quote };
            let summary = summary("is read as a number or a boolean, where a string must be");
            Some(flaw.finding(rollout, summary, "put it in quotes").fixed_by([edit]))
        }
        _ => None,
    }
}

pub(super) fn of_object(item: Item<'_>) -> Vec<Refusal> {
    let mut found = Refusals::default();
    // The settings of many tools have an `apiVersion` and a kind, and no name.
    let has_no_spec = matches!(item.kind(), CONFIG_MAP | SECRET | SERVICE_ACCOUNT | NAMESPACE)
        || item.kind().group == ROLE.group
        || item.as_map().len() == 2;
    if item.name().is_empty() && item.has("kind") && (item.has("metadata") || item.has("spec") || has_no_spec) {
        found.conflict("/metadata/name", "has no metadata.name", "give it one");
    }
    match item.kind() {
        SERVICE => network::service(&item, &mut found),
        INGRESS => network::ingress(&item, &mut found),
        ROLE | CLUSTER_ROLE => access::role(&item, &mut found),
        ROLE_BINDING | CLUSTER_ROLE_BINDING => access::binding(&item, &mut found),
        SECRET => access::secret(&item, &mut found),
        CLAIM => workloads::claim(item.get("spec"), "/spec", &mut found),
        AUTOSCALER => workloads::autoscaler(&item, &mut found),
        BUDGET => workloads::budget(&item, &mut found),
        CRD => definition(&item, &mut found),
        _ if item.pod().is_some() => {
            workloads::workload(item, &mut found);
            pods::pod(item, &mut found);
        }
        _ => {}
    }
    found.0
}

/// How many of these fields are set.
fn count_set(value: &Value, fields: &[&str]) -> usize {
    fields.iter().filter(|field| value.has(field)).count()
}

fn definition(crd: &Value, found: &mut Refusals) {
    let Some((plural, group)) = crd.text("spec.names.plural").zip(crd.text("spec.group")) else { return };
    if crd.str("metadata.name") != format!("{plural}.{group}") {
        found.conflict("/metadata/name", format!("must be named {plural}.{group}"), "make the name and the spec agree");
    }
    if crd.list("spec.versions").iter().filter(|version| version.flag("storage")).count() > 1 {
        found.conflict("/spec/versions", "stores several versions", "set storage on only one");
    }
}
