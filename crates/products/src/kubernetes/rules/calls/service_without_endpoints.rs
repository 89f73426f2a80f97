use std::time::Duration;

use analysis::rules::{Check, Rule, Subjects};
use analysis::{Context, Finding};
use api::Severity;
use api::correction::{Answer, Edit, Form, Setting};
use objects::field::FieldPath;
use objects::{Object, Value, selector};

use crate::kubernetes::calls::{Call, FailedCalls, selects};
use crate::kubernetes::kinds::{API_SERVICE, DEPLOYMENT, JOB, POD, SERVICE, lasting_workloads};
use crate::kubernetes::views::{Backend, Webhook};

pub(super) const RULE: Rule = Rule {
    id: "service-without-endpoints",
    title: "A Service's selector matches nothing",
    detects: "A Service with no endpoints whose selector fits no pod and no workload. The report names the workload \
              that comes closest. If there is none and nothing calls it, it is a \
              warning, and after a week `info`. A Service of the platform, of an operator or without a \
              selector counts only if a failing pod calls it, \
              and one behind a webhook or an APIService is left to other rules.",
    why: "Requests to it fail, while Argo CD calls it Healthy.",
    repair: "Correct the selector or the pods' labels.",
    subjects: Subjects::Unready(&[SERVICE, POD, JOB]),
    check: Check::One(check),
};

const LONG_STANDING: Duration = Duration::from_secs(7 * 24 * 3600);

fn check<'a>(cx: &Context<'a>, object: &'a Object) -> Option<Finding<'a>> {
    if object.kind() == SERVICE { with_selector(cx, object) } else { without_selector(cx, object) }
}

/// Someone else has to write the endpoints of a Service without a selector. So it counts only once a caller fails.
fn without_selector<'a>(cx: &Context<'a>, caller: &'a Object) -> Option<Finding<'a>> {
    let failed = FailedCalls::of(cx, caller).filter(FailedCalls::cannot_connect)?;
    let is_empty = |service: &&'a Object| !service.has("spec.selector") && Backend::of(cx, service).is_dead();
    let service = failed.calls.iter().filter_map(Call::service).find(is_empty)?;
    let finding =
        Finding::on(service, format!("Service {} has no selector, and no endpoints", service.name())).may_settle();
    Some(
        failed
            .logged
            .quote(cx, finding.evidence(service, "endpoints", "none"))
            .change("give it a selector, or an EndpointSlice"),
    )
}

fn with_selector<'a>(cx: &Context<'a>, service: &'a Object) -> Option<Finding<'a>> {
    let namespace = service.namespace();
    let is_empty =
        Backend::of(cx, service).is_dead() && (cx.is_complete(POD, namespace) || cx.is_complete(DEPLOYMENT, namespace));
    if !is_empty || Backend::pods(cx, service).chain(Backend::workloads(cx, service)).next().is_some() {
        return None;
    }
    let is_platform = namespace.starts_with("openshift-") || namespace.starts_with("kube-");
    let is_it = |reference: &Value| reference.str("name") == service.name() && reference.str("namespace") == namespace;
    let serves_api = Webhook::all(cx).any(|webhook| is_it(webhook.service()))
        || cx.all(API_SERVICE).any(|api| is_it(api.at("spec.service")));
    let is_left_to_others = is_platform || serves_api || !service.owner_references().is_empty();

    let wanted = service.at("spec.selector");
    let near = if is_left_to_others { Vec::new() } else { closest(cx, service) };
    let meant = near.first().copied();
    let hint = meant.map(|workload| {
        let labels = workload.at("spec.template.metadata.labels");
        let differing = wanted.as_map().iter().filter(|(key, value)| labels.get(key).as_str() != value.as_str());
        let has: Vec<String> = differing
            .map(|(key, _)| match labels.get(key) {
                Value::Null => format!("no label {key}"),
                value => format!("{key}={value}"),
            })
            .collect();
        format!("; the pods of {} have {}", workload.title(), has.join(" and "))
    });
    let severity = match () {
        () if meant.is_some() || cx.is_asked_about(service) || !Call::to(cx, service).is_empty() => Severity::Error,
        () if cx.age(service.created()).is_some_and(|age| age > LONG_STANDING) => Severity::Info,
        () => Severity::Warning,
    };
    let summary = format!(
        "Service {} has no endpoints: nothing has the labels {} of its selector{}",
        service.name(),
        selector::describe(wanted),
        hint.unwrap_or_default()
    );
    Some(
        Finding::on(service, summary)
            .severity(severity)
            .error_if_blocking()
            .unless_waiting()
            .may_settle()
            .when(meant.is_some(), |finding| finding.stuck_unless_deploying(cx))
            .when(is_left_to_others, Finding::only_if_blocking)
            .field(service, "spec.selector")
            .when(!is_left_to_others, |finding| finding.correct(edit(cx, service, &near)))
            .change("correct the selector, or the labels of the pods it is meant for"),
    )
}

/// Gives the selector's keys the values of a workload's pods. That is surely right only if one workload comes close,
/// and the new selector matches no other.
fn edit<'a>(cx: &Context<'a>, service: &'a Object, near: &[&'a Object]) -> Edit {
    const LABELS: &str = "spec.template.metadata.labels";
    let wanted = service.at("spec.selector");
    let fitted = |workload: &&Object| {
        let own = wanted.as_map().iter().map(|(key, _)| (key.clone(), workload.at(LABELS).get(key).clone()));
        Some(Value::map(own.collect())).filter(|labels| labels.as_map().iter().all(|(_, value)| !value.is_null()))
    };
    let selectors: Vec<Value> = near.iter().filter_map(fitted).collect();
    let workloads = || lasting_workloads().flat_map(|kind| cx.within(kind, service.namespace()));
    let is_exact = |labels: &Value| workloads().filter(|one| selector::has_all(labels, one.at(LABELS))).count() == 1;
    let choices = selectors.iter().map(selector::describe).collect();
    let answer =
        if near.len() == 1 && selectors.iter().all(is_exact) { Answer::sole(choices) } else { Answer::Open(choices) };
    let (field, live) = (FieldPath::of("spec.selector"), Some(selector::describe(wanted)));
    Edit::Set(Setting { field, form: Form::Labels, live, answer, worked_at: None })
}

/// The workloads that the Service is probably meant for: one of its name, or those that no Service leads to and whose
/// labels are nearly those of the selector.
fn closest<'a>(cx: &Context<'a>, service: &'a Object) -> Vec<&'a Object> {
    const MAX_SLIPS: usize = 2;
    let namespace = service.namespace();
    let is_near = |workload: &&Object| {
        let (wanted, labels) = (service.at("spec.selector").as_map(), workload.at("spec.template.metadata.labels"));
        let distances =
            || wanted.iter().map(|(key, value)| strsim::damerau_levenshtein(value.as_str(), labels.get(key).as_str()));
        let is_one_label_off = wanted.len() > 1 && distances().filter(|&distance| distance > 0).count() == 1;
        (distances().sum::<usize>() <= MAX_SLIPS || is_one_label_off)
            && !cx.within(SERVICE, namespace).any(|other| selects(other, workload))
    };
    let namesake = lasting_workloads().find_map(|kind| cx.get(kind, namespace, service.name()));
    let others = || lasting_workloads().flat_map(|kind| cx.within(kind, namespace)).take(200).filter(is_near).collect();
    namesake.map_or_else(others, |namesake| vec![namesake])
}
