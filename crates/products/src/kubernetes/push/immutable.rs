//! Changes that the API server refuses on an object that exists.

use api::push::Impact;
use objects::text::{enumerate, has_word};
use objects::{Value, quantity};

use super::change::{Change, Effect, OBJECTS, without_blanks};
use super::deployer::Update;
use super::removal::loss;
use crate::kubernetes::kinds::{CLAIM, CONFIG_MAP, CRD, JOB, SECRET, SERVICE, STATEFUL_SET};

/// Names of built-in kinds, and their immutable fields. A field's default follows its `=`, and is `?` if the cluster
/// chooses it.
const FIELDS: [(&str, &str); 14] = [
    ("Deployment DaemonSet ReplicaSet", "spec.selector"),
    ("StatefulSet", "spec.selector spec.serviceName spec.podManagementPolicy=OrderedReady"),
    ("Job", "spec.selector spec.template spec.completionMode=NonIndexed spec.podFailurePolicy"),
    ("Pod", "spec.volumes spec.serviceAccountName=default spec.restartPolicy=Always spec.securityContext"),
    (
        "PersistentVolumeClaim",
        "spec.accessModes spec.storageClassName=? spec.volumeName=? spec.volumeMode=Filesystem spec.selector \
         spec.dataSource spec.dataSourceRef=?",
    ),
    ("PersistentVolume", "spec.csi spec.nfs spec.hostPath spec.local spec.iscsi spec.volumeMode=Filesystem"),
    ("StorageClass", "provisioner parameters reclaimPolicy=Delete volumeBindingMode=Immediate"),
    ("RoleBinding ClusterRoleBinding", "roleRef.kind roleRef.name"),
    ("Secret", "type=Opaque"),
    ("CustomResourceDefinition", "spec.scope spec.names.kind"),
    ("PriorityClass", "value preemptionPolicy=PreemptLowerPriority"),
    ("IngressClass", "spec.controller"),
    ("RuntimeClass", "handler"),
    ("CSIDriver", "spec.attachRequired=true"),
];
const CLAIM_SIZE: &str = "spec.resources.requests.storage";

struct Field {
    path: String,
    /// It is false if one side leaves the value to the cluster, which may have chosen the same.
    is_certain: bool,
}

pub(super) fn effects(change: &Change<'_>) -> Vec<Effect> {
    // Such a Job is gone some time after it has run, and is then created anew.
    let is_short_lived = change.kind() == JOB && !change.values("spec.ttlSecondsAfterFinished").0.is_null();
    if !change.is_edit() || is_short_lived {
        return Vec::new();
    }
    let deployer = change.app.deployer();
    let update = |field: &Field| deployer.map(|(syncs, app)| (syncs.update)(app, change.object, &field.path));
    let mut fields = listed(change);
    fields.extend(special(change).into_iter().map(|path| Field { path: path.into(), is_certain: true }));
    fields.extend(by_definition(change));
    fields.retain(|field| update(field) != Some(Update::Skips));
    let Some(first) = fields.first() else { return Vec::new() };
    let names = enumerate(fields.iter().map(|field| &field.path));
    let changes = match first.path.as_str() {
        CLAIM_SIZE => format!("Shrinks {OBJECTS}, and a claim can only grow"),
        _ => format!("Changes the immutable {names} of {OBJECTS}"),
    };
    let recreates = format!("Deletes and recreates {OBJECTS} to change {names}");
    vec![match (update(first), loss(change.object)) {
        (Some(Update::Recreates), Some(loss)) => {
            Effect::new(Impact::Destructive, "recreate", format!("{recreates}. What exists is deleted {loss}"))
        }
        (Some(Update::Recreates), None) => Effect::disruptive("recreate", recreates),
        _ if !fields.iter().any(|field| field.is_certain) => {
            Effect::disruptive("immutable", format!("{changes}. The sync fails unless the cluster has that value"))
        }
        (None, _) => Effect::disruptive("immutable", format!("{changes}. Where that exists, a plain apply fails")),
        _ => Effect::new(Impact::Refused, "immutable", format!("{changes}, so the sync fails")),
    }]
}

fn listed(change: &Change<'_>) -> Vec<Field> {
    let kind = change.kind();
    let rows = FIELDS.iter().filter(|(kinds, _)| kind.is_built_in() && has_word(kinds, kind.name));
    let changed = |entry: &str| {
        let (path, default) = entry.split_once('=').unwrap_or((entry, ""));
        let (old, new) = change.values(path);
        let is_one_unset = old.is_null() || new.is_null();
        let is_default = is_one_unset && !default.is_empty() && [old.as_str(), new.as_str()].contains(&default);
        (change.differs(path) && !is_default)
            .then(|| Field { path: path.into(), is_certain: !(is_one_unset && default == "?") })
    };
    rows.flat_map(|(_, fields)| fields.split_whitespace()).filter_map(changed).collect()
}

/// The fields that may change in some ways and not in others.
fn special(change: &Change<'_>) -> Option<&'static str> {
    match change.kind() {
        CLAIM => {
            let (old, new) = change.values(CLAIM_SIZE);
            (quantity::parse(new.as_str())? < quantity::parse(old.as_str())?).then_some(CLAIM_SIZE)
        }
        SERVICE => {
            let (old, new) = change.values("spec.clusterIP");
            let had_address = change.values("spec.type").0.as_str() != "ExternalName";
            let is_other = new.as_str() == "None" || !(old.as_str().is_empty() || new.as_str().is_empty());
            (had_address && old != new && is_other).then_some("spec.clusterIP")
        }
        STATEFUL_SET => {
            let (old, new) = change.values("spec.volumeClaimTemplates");
            let gists = |templates: &Value| Vec::from_iter(templates.as_list().iter().map(claim_template));
            (gists(old) != gists(new)).then_some("spec.volumeClaimTemplates")
        }
        CONFIG_MAP | SECRET => {
            let (old, new) = change.before.zip(change.after)?;
            let differs = ["data", "binaryData", "stringData"].iter().any(|part| change.differs(part));
            (old.flag("immutable") && old.name() == new.name() && (differs || old.has_other_secrets_than(new)))
                .then_some("data")
        }
        _ => None,
    }
}

/// A template of claims without what the API server fills in, and with its size as a number.
fn claim_template(template: &Value) -> ([Value; 4], Option<f64>) {
    let mut spec = template.get("spec").clone();
    spec.set("resources", Value::Null);
    if spec.str("volumeMode") == "Filesystem" {
        spec.set("volumeMode", Value::Null);
    }
    let metadata = template.get("metadata");
    let parts = [&spec, metadata.get("name"), metadata.get("labels"), metadata.get("annotations")];
    (parts.map(without_blanks), quantity::parse(template.str(CLAIM_SIZE)))
}

/// The changed fields that a CRD in the tree marks with the rule `self == oldSelf`.
fn by_definition(change: &Change<'_>) -> Vec<Field> {
    let (kind, mut fields) = (change.kind(), Vec::new());
    let Some((old, new)) = change.before.zip(change.after).filter(|_| !kind.is_built_in()) else { return fields };
    let crd = change.neighbours().find(|crd| {
        crd.kind() == CRD && crd.str("spec.group") == kind.group && crd.str("spec.names.kind") == kind.name
    });
    let version = new.str("apiVersion").rsplit('/').next().unwrap_or_default();
    if let Some(served) = crd.and_then(|crd| crd.list("spec.versions").iter().find(|one| one.str("name") == version)) {
        let schema = served.at("schema.openAPIV3Schema.properties.spec");
        search(schema, "spec", (old.get("spec"), new.get("spec")), &mut fields);
    }
    fields
}

fn search(schema: &Value, path: &str, (old, new): (&Value, &Value), fields: &mut Vec<Field>) {
    // Such a rule is not run when a field is set for the first time, or removed.
    if old.is_null() || new.is_null() || old == new {
        return;
    }
    let is_fixed = |rule: &Value| has_word("self==oldSelf oldSelf==self", &rule.str("rule").replace([' ', '\n'], ""));
    if schema.list("x-kubernetes-validations").iter().any(is_fixed) {
        return fields.push(Field { path: path.into(), is_certain: true });
    }
    for (key, inner) in schema.get("properties").as_map() {
        search(inner, &format!("{path}.{key}"), (old.get(key), new.get(key)), fields);
    }
}
