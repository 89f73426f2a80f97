//! The edits in Git that rules about pods propose.

use analysis::{Context, Finding};
use api::correction::{Answer, Edit, Form, Setting, Suspects};
use jiff::Timestamp;
use objects::field::FieldPath;
use objects::{Kind, Object, Value};
use serde_json::json;

use super::kinds::{CRON_JOB, POD, REPLICA_SET};
use super::logs::clues;
use super::messages::Denial;
use super::patch;
use super::views::{Container, Pod};

/// Where a workload of this kind has the spec of its pods.
pub fn pod_spec_path(kind: Kind<'_>) -> FieldPath {
    FieldPath::of(match kind {
        POD => "spec",
        CRON_JOB => "spec.jobTemplate.spec.template.spec",
        _ => "spec.template.spec",
    })
}

fn container_path(workload: &Object, container: Container<'_>) -> FieldPath {
    let list = if container.is_init { "initContainers" } else { "containers" };
    pod_spec_path(workload.kind()).keys(list).named(container.name())
}

/// When the ReplicaSet was made that came before the pod's and still has ready pods.
fn worked_at<'a>(cx: &Context<'a>, pod: &'a Object) -> Option<Timestamp> {
    let own = cx.parent(pod).filter(|set| set.kind() == REPLICA_SET)?;
    let working = cx.dependents(cx.parent(own)?).iter().filter(|set| set.count("status.readyReplicas") > 0);
    working.filter_map(|set| set.created()).filter(|created| Some(*created) < own.created()).max()
}

/// A field of a container that has a wrong value.
#[derive(Clone)]
pub(crate) struct WrongField {
    /// Its keys below the container, separated by dots.
    pub(crate) keys: String,
    pub(crate) form: Form,
    pub(crate) live: Option<String>,
    pub(crate) answer: Answer,
}

impl WrongField {
    /// A field for which the rule knows no value.
    pub(crate) fn open(keys: impl Into<String>, form: Form, live: &Value) -> Self {
        let live = (!live.is_null()).then(|| live.to_string());
        WrongField { keys: keys.into(), form, live, answer: Answer::Open(Vec::new()) }
    }

    pub(crate) fn edit<'a>(self, cx: &Context<'a>, pod: &'a Object, container: Container<'a>) -> Edit {
        let WrongField { keys, form, live, answer } = self;
        let field = container_path(cx.workload_of(pod), container).keys(&keys);
        Edit::Set(Setting { field, form, live, answer, worked_at: worked_at(cx, pod) })
    }
}

pub(crate) fn image<'a>(cx: &Context<'a>, pod: &'a Object, container: Container<'a>) -> Edit {
    // A webhook may have rewritten the pod's own image, so it is the template's that is compared with Git.
    let workload = cx.workload_of(pod);
    let live = container_path(workload, container).get(workload).get("image");
    WrongField::open("image", Form::Image, live).edit(cx, pod, container)
}

pub(crate) fn memory<'a>(cx: &Context<'a>, pod: &'a Object, container: Container<'a>) -> Edit {
    const LIMIT: &str = "resources.limits.memory";
    let keys = if container.spec.has(LIMIT) { LIMIT } else { "resources.requests.memory" };
    WrongField::open(keys, Form::Memory, container.spec.at(keys)).edit(cx, pod, container)
}

/// Sets back the field that brought in the name of something that does not exist.
pub(crate) fn reference<'a>(cx: &Context<'a>, pod: &'a Object, name: &str) -> Edit {
    let fields = vec![pod_spec_path(cx.workload_of(pod).kind())];
    Edit::SetBack(Suspects { fields, naming: Some(name.into()), worked_at: worked_at(cx, pod), ..Suspects::default() })
}

/// Sets back a field by which the scheduler places the pod.
pub(crate) fn placement<'a>(cx: &Context<'a>, pod: &'a Object) -> Edit {
    let spec = pod_spec_path(cx.workload_of(pod).kind());
    let own = ["nodeSelector", "affinity", "tolerations", "topologySpreadConstraints"].map(|key| spec.keys(key));
    let containers = pod.list("spec.containers").iter();
    let requests = containers.map(|one| spec.keys("containers").named(one.str("name")).keys("resources"));
    let fields = own.into_iter().chain(requests).collect();
    Edit::SetBack(Suspects { fields, worked_at: worked_at(cx, pod), ..Suspects::default() })
}

/// Adds the edit for a program that fails: the right that it was refused, the field that the rule has found wrong, or
/// else whatever changed in its pod.
pub(crate) fn for_program<'a>(
    cx: &Context<'a>,
    pod: &'a Object,
    wrong: Option<Edit>,
    finding: Finding<'a>,
) -> Finding<'a> {
    // A log may tell of anyone's refusal, and only the pod's own account is given a right on its word.
    let account = (pod.namespace(), pod.text("spec.serviceAccountName").unwrap_or("default"));
    let mut denials = clues(cx, Pod(pod)).into_iter().filter_map(Denial::parse);
    match (wrong, denials.find(|denial| denial.service_account() == Some(account))) {
        (Some(edit), _) => finding.correct(edit),
        (None, Some(denial)) => finding.patch(patch::grant(cx, denial, &json!({}))),
        (None, None) => finding.correct(Edit::SetBack(Suspects {
            fields: vec![pod_spec_path(cx.workload_of(pod).kind())],
            with_config_maps: true,
            naming: None,
            worked_at: worked_at(cx, pod),
        })),
    }
}
