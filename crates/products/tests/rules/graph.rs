//! From symptoms to causes: grouping, severity, age and scope.

use analysis::{Options, Scope, Want, diagnose};
use objects::ObjectRef;
use refloat_products::argocd::APPLICATION;
use refloat_products::olm::OPERATOR_GROUP;
use serde_json::Value;

use crate::cases::bases;
use crate::fixture::{headlines, merge, options, report, snapshot, yaml};

const CRASHING: [&str; 3] = ["web", "web-down", "web-crashing"];

pub(crate) fn cluster(on: &[&str], patch: &str) -> Value {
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
    assert_eq!(headlines(&report(&many)), ["error crash-loop Deployment shop/web"]);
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
    assert_eq!(headlines(&report), ["error crash-loop Deployment shop/web"]);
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

#[test]
fn a_pod_keeps_its_workloads_id_when_only_pods_were_read() {
    let only_pods = "{Deployment shop/web: null, ReplicaSet shop/web-1: null, Pod shop/web-1-a: {labels: {pod-template-hash: '1'}}}";
    assert_eq!(report(&cluster(&CRASHING, only_pods)).causes[0].id, report(&bases(&CRASHING)).causes[0].id);
}

#[test]
fn a_pod_within_its_own_grace_period_is_no_finding() {
    assert!(report(&yaml("Pod shop/leaving: {deleted: '2026-01-01T12:00:25Z'}")).causes.is_empty());
}

#[test]
fn a_node_update_does_not_hide_a_pod_that_had_no_place_anyway() {
    let pending = |cpu, since| {
        let patch = format!(
            "{{Node n1: {{status: {{allocatable: {{cpu: '8'}}}}}}, Pod shop/web-1-a: {{
              spec: {{nodeName: null, containers: [{{resources: {{requests: {{cpu: {cpu}}}}}}}]}},
              status: {{conditions: [{{type: PodScheduled, status: 'False', lastTransitionTime: {since} ago, message: 1 were unschedulable}}]}}}}}}"
        );
        headlines(&report(&cluster(&["app", "web", "web-down", "nodes", "draining"], &patch)))
    };
    assert_eq!(pending("500m", "19m"), ["info node-updating Node n1"]);
    for hidden in [pending("64", "19m"), pending("500m", "10h")] {
        assert_eq!(hidden, ["error unschedulable Deployment shop/web", "info node-updating Node n1"]);
    }
}

#[test]
fn with_no_capture_time_slow_work_is_aged_against_the_rest_of_the_dump() {
    let verdict = |patch| {
        let mut timeless = snapshot(&cluster(&["nodes", "draining"], patch));
        timeless.facts.captured_at = None;
        headlines(&diagnose(&timeless, &options()).report)
    };
    assert_eq!(verdict("Namespace new: {created: 1m ago}"), ["info node-updating Node n1"]);
    assert_eq!(verdict("Namespace new: {created: '2026-01-01T15:00:00Z'}"), ["error node-updating Node n1"]);
}

#[test]
fn an_operator_waits_only_for_the_node_that_it_names_in_full() {
    let complaint = |node| {
        let operator = format!(
            "ClusterOperator dns: {{status: {{conditions: [{{type: Available, status: 'False', message: no pod on {node}.}}]}}}}"
        );
        headlines(&report(&cluster(&["nodes"], &format!("{{Node n1: {{spec: {{unschedulable: true}}}}, {operator}}}"))))
    };
    assert_eq!(complaint("n1"), ["error node-cordoned Node n1"]);
    assert_eq!(
        complaint("n10"),
        ["error cluster-operator-unhealthy ClusterOperator dns", "warning node-cordoned Node n1"]
    );
}

#[test]
fn a_long_sync_that_has_just_reached_a_wave_is_on_its_way() {
    let verdict = |wave_age: &str| {
        let patch = format!(
            "{{Deployment shop/web: {{created: {wave_age} ago}}, Pod shop/web-1-a: {{created: 5s ago}}, Namespace shop: {{created: 46m ago}},
              Application argocd/shop: {{status: {{operationState: {{syncResult: {{resources: [
                {{kind: Namespace, namespace: shop, name: shop, hookPhase: Succeeded}},
                {{group: apps, kind: Deployment, namespace: shop, name: web, hookPhase: Running}}]}}}}}}}}}}"
        );
        headlines(&report(&cluster(&["app", "web", "web-down", "syncing"], &patch)))
    };
    assert_eq!(verdict("5s"), ["info not-ready Deployment shop/web"]);
    assert_eq!(verdict("30m"), ["error not-ready Deployment shop/web"]);
}

#[test]
fn a_warning_about_an_app_does_not_hide_that_it_is_degraded() {
    let degraded = r#"Application argocd/shop: {spec: {destination: {server: "https://spoke.example"}}, status: {sync: {status: OutOfSync}, health: {status: Degraded}}}"#;
    let healing = "Application argocd/shop: {status: {resources: [{kind: ConfigMap, namespace: shop, name: a, status: OutOfSync}],
        operationState: {phase: Succeeded, operation: {sync: {autoHealAttemptsCount: 6}}}}}";
    let closed = r#"AppProject argocd/default: {spec: {syncWindows: [{kind: deny, schedule: "0 9 * * *", duration: 8h, applications: ["*"]}]}}"#;
    for (patch, rule) in [(healing, "self-heal-loop"), (closed, "sync-window-closed")] {
        let mut cluster = cluster(&["app"], degraded);
        merge(&mut cluster, &yaml(patch));
        let expected = ["error app-unhealthy".to_owned(), format!("warning {rule}")];
        assert_eq!(headlines(&report(&cluster)), expected.map(|start| start + " Application argocd/shop"));
    }
}

#[test]
fn the_account_of_a_helm_hook_is_patched_to_come_before_it() {
    let patch = r#"
Pod shop/migrate-a: null
Job shop/migrate: {annotations: {argocd.argoproj.io/hook: null, helm.sh/hook: "pre-install,pre-upgrade", helm.sh/hook-weight: "-5"}, status: {active: 0}}
Application argocd/shop: {status: {resources: [{kind: ServiceAccount, namespace: shop, name: migrator, status: OutOfSync}]}}"#;
    let report = report(&cluster(&["app", "syncing", "hook"], patch));
    assert_eq!(
        report.causes[0].remedy.patches[0].manifest["metadata"]["annotations"],
        yaml("{argocd.argoproj.io/hook: PreSync, argocd.argoproj.io/sync-wave: '-6'}")
    );
}

#[test]
fn no_remedy_deletes_a_hook_that_holds_data_or_tolerates_a_cordon() {
    let remedy = |cluster: &Value| {
        let causes = report(cluster).causes;
        Vec::from_iter(causes.iter().map(|cause| format!("{} {:?}", cause.rule, cause.remedy.steps))).join("\n")
    };
    let hook = r#"
Namespace shop: {annotations: {argocd.argoproj.io/hook: PreSync}, finalizers: [argocd.argoproj.io/hook-finalizer]}
Application argocd/shop: {status: {operationState: {syncResult: {resources: [{kind: Namespace, name: shop, hookType: PreSync, hookPhase: Error, message: failed to remove hook finalizer}]}}}}"#;
    let said = remedy(&cluster(&["app", "sync-failed"], hook));
    assert!(said.contains("hook-not-released") && !said.contains("delete namespace"), "{said}");

    let cordoned = r#"
Node n1: {spec: {unschedulable: true, taints: [{key: node.kubernetes.io/unschedulable, effect: NoSchedule}]}, status: {allocatable: {cpu: "4"}}}
Pod shop/web-1-a: {spec: {nodeName: null, containers: [{name: web, resources: {requests: {cpu: "64"}}}]}, status: {phase: Pending, conditions: [{type: PodScheduled, status: "False", message: no}]}}"#;
    let said = remedy(&cluster(&["web", "web-down", "nodes"], cordoned));
    assert!(said.contains("Lower its cpu request") && !said.contains("toleration"), "{said}");
}

#[test]
fn a_node_that_the_cluster_has_long_done_without_is_not_blamed_for_a_lack_of_room() {
    let full = r#"
Pod shop/web-1-a:
  spec: {containers: [{name: web, resources: {requests: {cpu: "3"}}}]}
  status: {conditions: [{type: PodScheduled, status: "False", message: "1 Insufficient cpu, 1 node(s) were unschedulable"}]}
Node n2: {spec: {unschedulable: true, taints: [{key: node.kubernetes.io/unschedulable, effect: NoSchedule, timeAdded: AGE ago}]}}"#;
    let causes = |age| {
        let bases = ["web", "web-down", "nodes", "web-unplaced", "web-old-pod"];
        headlines(&report(&cluster(&bases, &full.replace("AGE", age))))
    };
    assert_eq!(causes("90d"), ["error unschedulable Deployment shop/web", "info node-cordoned Node n2"]);
    assert_eq!(causes("2h"), ["error node-cordoned Node n2"]);
}

#[test]
fn a_fresh_fault_with_a_named_reason_comes_first() {
    let pod = |name: &str, created: &str, state: &str| {
        format!(
            "Pod shop/{name}: {{created: {created} ago, status: {{phase: Running, containerStatuses: [{{name: a, restartCount: 9, state: {state}}}]}}}}\n"
        )
    };
    let crashing = "{waiting: {reason: CrashLoopBackOff}}";
    let pods = [pod("a-old", "30d", crashing), pod("b-vague", "2h", "{running: {}}"), pod("c-new", "10m", crashing)];
    let names: Vec<_> =
        report(&cluster(&[], &pods.concat())).causes.iter().map(|cause| cause.object.name.clone()).collect();
    assert_eq!(names, ["c-new", "a-old", "b-vague"]);
}

#[test]
fn what_has_become_an_error_is_not_repaired_unasked() {
    let needs_request = |cluster: Value| {
        let causes = report(&cluster).causes;
        assert!(causes.len() == 1 && causes[0].severity == api::Severity::Error, "{causes:#?}");
        causes[0].needs_request()
    };
    let in_app = ["app", "web", "web-down", "web-crashing"];
    assert!(!needs_request(cluster(&in_app, "{}")));
    assert!(needs_request(cluster(&CRASHING, "{}")));

    let young = r#"Pod shop/web-1-a: {created: 20s ago, log: "FATAL WORKERS must be a number", status: {containerStatuses: [{name: web, restartCount: 1, state: {waiting: {reason: CrashLoopBackOff}}}]}}"#;
    assert!(needs_request(cluster(&in_app, young)));

    let dead_backend = r#"
Deployment shop/db: {status: {readyReplicas: 0}}
ReplicaSet shop/db-1: {status: {readyReplicas: 0}}
Pod shop/db-1-a: {status: {conditions: [], containerStatuses: [{name: db, restartCount: 9, state: {waiting: {reason: CrashLoopBackOff}}}]}}"#;
    assert!(needs_request(cluster(&[&in_app[..], &["db", "web-calls-db"]].concat(), dead_backend)));
}

#[test]
fn the_logs_of_ready_pods_are_wanted_only_for_a_namespace_that_is_asked_about() {
    let snapshot = snapshot(&bases(&["web", "db", "web-calls-db"]));
    let logs = |namespace: Option<&str>| {
        let scope = Scope { namespace: namespace.map(String::from), apps: Vec::new() };
        let wants = diagnose(&snapshot, &Options { scope, looks_closer: true, ..options() }).wants;
        wants.iter().filter(|want| matches!(want, Want::Log { .. })).count()
    };
    assert_eq!((logs(None), logs(Some("other")), logs(Some("shop"))), (0, 0, 2));
}

#[test]
fn in_a_dump_the_log_of_a_ready_pod_counts_only_as_evidence_about_its_calls() {
    let log =
        format!("Pod shop/web-1-a: {{log: {:?}}}", "ERROR dial tcp 10.96.0.7:5432: connection refused\n".repeat(3));
    let causes = |on: &[&str]| {
        let mut dump = snapshot(&cluster(on, &log));
        dump.facts.origin = analysis::Origin::Dump;
        headlines(&diagnose(&dump, &Options { looks_closer: true, ..options() }).report)
    };
    assert_eq!(
        causes(&["web", "db", "web-calls-db", "db-parked"]),
        ["error backend-scaled-to-zero Deployment shop/db"]
    );
    assert_eq!(causes(&["web", "db", "web-calls-db"]), Vec::<String>::new());
}
