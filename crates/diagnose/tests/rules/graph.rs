//! From symptoms to causes: grouping, severity, age and scope.

use model::kinds::{APPLICATION, OPERATOR_GROUP};
use model::{ObjectRef, Want};
use refloat_diagnose::{Options, Scope, diagnose};
use serde_json::Value;

use crate::cases::bases;
use crate::fixture::{headlines, merge, options, report, snapshot, yaml};

const CRASHING: [&str; 3] = ["web", "web-down", "web-crashing"];

fn cluster(on: &[&str], patch: &str) -> Value {
    let mut cluster = bases(on);
    merge(&mut cluster, &yaml(patch));
    cluster
}

fn scoped(cluster: &Value, scope: Scope) -> Vec<String> {
    headlines(&diagnose(&snapshot(cluster), &Options { scope, ..options() }).report)
}

#[test]
fn ten_replicas_with_one_fault_are_one_cause_with_one_id() {
    let mut many = bases(&CRASHING);
    for index in 0..9 {
        many[format!("Pod shop/web-1-{index}")] = many["Pod shop/web-1-a"].clone();
    }
    // One of them is caught running between two crashes.
    many["Pod shop/web-1-a"]["status"]["containerStatuses"] = yaml("[{name: web, state: {running: {}}}]");
    assert_eq!(headlines(&report(&many)), ["warning crash-loop Deployment shop/web"]);
    assert_eq!(report(&many).causes[0].id, report(&bases(&CRASHING)).causes[0].id);
}

#[test]
fn a_workload_fault_is_an_error_once_it_holds_an_app_or_is_asked_for() {
    let alone = bases(&CRASHING);
    assert!(report(&alone).causes[0].background);
    let asked = Scope { namespace: Some("shop".into()), ..Scope::default() };
    assert_eq!(scoped(&alone, asked), ["error crash-loop Deployment shop/web"]);

    let in_an_app = report(&bases(&[&CRASHING[..], &["app"]].concat()));
    assert_eq!(headlines(&in_an_app), ["error crash-loop Deployment shop/web"]);
    assert_eq!(in_an_app.causes[0].blocks, [ObjectRef::new(APPLICATION, "argocd", "shop")]);
}

#[test]
fn a_young_fault_is_as_old_as_what_it_blocks() {
    let young = cluster(&["web", "web-down", "app"], "Pod shop/web-1-a: {created: 1m ago}");
    assert_eq!(headlines(&report(&young)), ["info not-ready Deployment shop/web"]);

    let awaited = "{group: apps, kind: Deployment, namespace: shop, name: web, hookPhase: Running}";
    let mut holding = young.clone();
    merge(&mut holding, &bases(&["syncing"]));
    holding["Application argocd/shop"]["status"]["operationState"]["syncResult"]["resources"] =
        yaml(&format!("[{awaited}]"));
    assert_eq!(headlines(&report(&holding)), ["error not-ready Deployment shop/web"]);

    let mut timeless = snapshot(&young);
    timeless.facts.captured_at = None;
    assert_eq!(headlines(&diagnose(&timeless, &options()).report), ["error not-ready Deployment shop/web"]);
}

#[test]
fn a_sync_that_is_stuck_elsewhere_does_not_age_a_restarting_pod() {
    let both = cluster(&["web", "web-down", "app", "syncing", "hook"], "Pod shop/web-1-a: {created: 1m ago}");
    assert_eq!(
        headlines(&report(&both)),
        ["error hook-running Job shop/migrate", "info not-ready Deployment shop/web"]
    );
}

#[test]
fn an_app_on_another_cluster_is_not_judged_by_this_ones_objects() {
    let remote = "Application argocd/shop: {spec: {destination: {server: null, name: edge}}}";
    let report = report(&cluster(&[&CRASHING[..], &["app"]].concat(), remote));
    assert_eq!(headlines(&report), ["warning crash-loop Deployment shop/web"]);
    assert!(report.causes[0].blocks.is_empty());
}

#[test]
fn apps_that_manage_themselves_or_each_other_are_no_deadlock() {
    let app =
        |name| format!("{{group: argoproj.io, kind: Application, namespace: argocd, name: {name}, status: Synced}}");
    let mut pair = cluster(
        &["app"],
        &format!("Application argocd/shop: {{status: {{resources: [{}, {}]}}}}", app("shop"), app("root")),
    );
    pair["Application argocd/root"] = pair["Application argocd/shop"].clone();
    assert!(report(&pair).causes.is_empty());
    pair["Application argocd/shop"]["status"]["health"]["status"] = "Degraded".into();
    assert_eq!(headlines(&report(&pair)), ["error app-unhealthy Application argocd/shop"]);
}

#[test]
fn a_failing_controller_is_the_cause_for_the_apps_of_its_own_instance() {
    let mut two = cluster(
        &["app"],
        "{StatefulSet argocd/a-application-controller: {status: {replicas: 1}},
          Pod argocd/a-application-controller-0: {owner: StatefulSet a-application-controller,
            status: {containerStatuses: [{name: c, restartCount: 5, state: {terminated: {reason: OOMKilled}}}]}}}",
    );
    two["Application other/shop"] = two["Application argocd/shop"].clone();
    two["Application team/guest"] = two["Application argocd/shop"].clone();
    two["Application team/guest"]["status"]["controllerNamespace"] = "argocd".into();
    let report = report(&two);
    assert_eq!(headlines(&report), ["error out-of-memory StatefulSet argocd/a-application-controller"]);
    assert_eq!(report.causes[0].blocks.iter().map(ObjectRef::path).collect::<Vec<_>>(), ["argocd/shop", "team/guest"]);
}

#[test]
fn a_scope_keeps_the_causes_that_touch_it_wherever_they_lie() {
    let cluster = cluster(
        &["app", "web", "web-down", "nodes", "operator", "unresolved"],
        "{OperatorGroup nfd/group: null, Node n1: {status: {conditions: [{type: Ready, status: Unknown}]}}}",
    );
    assert_eq!(report(&cluster).causes.len(), 2);
    let app = Scope { apps: vec![ObjectRef::new(APPLICATION, "argocd", "shop")], ..Scope::default() };
    assert_eq!(scoped(&cluster, app), ["error node-not-ready Node n1"]);
    let namespace = Scope { namespace: Some("nfd".into()), ..Scope::default() };
    assert_eq!(scoped(&cluster, namespace), ["error operator-group-missing Subscription nfd/nfd"]);
}

#[test]
fn what_was_not_read_is_wanted_and_a_gap_and_never_absent() {
    let mut partial = snapshot(&cluster(&["operator", "unresolved"], "OperatorGroup nfd/group: null"));
    partial.facts.listed.remove(&OPERATOR_GROUP.into());
    let diagnosis = diagnose(&partial, &options());
    assert!(diagnosis.report.causes[0].summary.contains("cannot prove"));
    assert_eq!(Vec::from_iter(diagnosis.wants), [Want::List { kind: OPERATOR_GROUP.into(), namespace: "nfd".into() }]);
    assert_eq!(diagnosis.report.gaps[0].what, "operatorgroups.operators.coreos.com");
}

#[test]
fn names_stay_one_word_in_suggested_commands() {
    let hostile = report(&yaml(r#""Pod shop/a;b$(c)'": {deleted: 1h ago}"#));
    let command = hostile.causes[0].remedy.steps.last().unwrap().command.as_deref().unwrap();
    assert_eq!(command, r"kubectl delete 'pod/a;b$(c)'\''' -n shop --grace-period=0 --force");
}
