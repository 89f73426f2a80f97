//! The verdict on an update of the cluster, and what it takes to reach one.

use analysis::{Options, Origin, Snapshot, Want, diagnose};
use api::Severity;
use api::readiness::{Readiness, Verdict};
use objects::reduce::Storing;
use refloat_products::kubernetes::{BUDGET, NODE, POD, SECRET, VALIDATING_WEBHOOKS};
use refloat_products::openshift::{API_REQUEST_COUNT, CLUSTER_OPERATOR, POOL};
use refloat_products::registry;
use serde_json::Value;

use crate::cases::bases;
use crate::fixture::{headlines, merge, options, report, report_before, snapshot, yaml};

fn cluster(patch: &str) -> Value {
    let mut cluster = bases(&["two-nodes", "openshift", "web"]);
    merge(&mut cluster, &yaml(patch));
    cluster
}

fn before(version: &str) -> Options {
    Options { upgrade_to: version.parse().ok(), ..options() }
}

fn readiness(snapshot: &Snapshot, version: &str) -> Readiness {
    diagnose(snapshot, &before(version)).report.upgrade.unwrap()
}

#[test]
fn no_update_is_clear_while_a_kind_that_matters_is_unread() {
    let whole = snapshot(&cluster("{}"));
    assert_eq!(readiness(&whole, "4.18.2").verdict, Verdict::Clear);
    for kind in [POD, NODE, BUDGET, POOL, CLUSTER_OPERATOR, VALIDATING_WEBHOOKS, SECRET, API_REQUEST_COUNT] {
        let mut partial = whole.clone();
        partial.facts.listed.remove(&kind.into());
        partial.facts.mark_refused(kind, "");
        let report = diagnose(&partial, &before("4.18.2")).report;
        assert_eq!(report.upgrade.unwrap().verdict, Verdict::Unknown, "{kind}");
        assert!(report.gaps.iter().any(|gap| gap.critical), "{kind}");
        let for_a_patch = if kind == API_REQUEST_COUNT { Verdict::Clear } else { Verdict::Unknown };
        assert_eq!(readiness(&partial, "4.17.9").verdict, for_a_patch, "{kind}");
    }
}

#[test]
fn a_dump_of_some_namespaces_gives_no_verdict() {
    let in_a_dump = |patch: &str| {
        let mut dump = snapshot(&cluster(patch));
        dump.facts.origin = Origin::Dump;
        dump.facts.listed.remove(&POD.into());
        dump.facts.mark_listed(POD, "shop");
        readiness(&dump, "4.18.2").unchecked
    };
    assert_eq!(in_a_dump("{}"), ["pods"]);
    assert_eq!(in_a_dump("{Namespace kube-public: {}, Pod kube-system/dns: {status: {phase: Succeeded}}}"), [""; 0]);
}

#[test]
fn plain_kubernetes_cannot_tell_who_uses_removed_apis() {
    let plain = snapshot(&bases(&["two-nodes", "web"]));
    assert_eq!(readiness(&plain, "1.30.9").verdict, Verdict::Clear);
    assert_eq!(readiness(&plain, "1.31.0").unchecked, ["requests for removed APIs"]);
}

#[test]
fn a_budget_in_a_paused_pool_does_not_block_the_update() {
    let mut cluster = cluster("MachineConfigPool worker: {spec: {paused: true}}");
    merge(&mut cluster, &bases(&["web-budget"]));
    let report = report_before(&cluster, "4.18.2");
    assert_eq!((report.count(Severity::Warning), report.upgrade.unwrap().verdict), (2, Verdict::Risky));
}

#[test]
fn the_two_kinds_of_report_leave_each_other_alone() {
    let mut blocked = cluster("{}");
    merge(&mut blocked, &bases(&["web-budget"]));
    let mut unread = snapshot(&blocked);
    unread.facts.listed.retain(|kind, _| registry().always_read().contains(&kind.as_kind()));
    let ordinary = diagnose(&unread, &options());
    assert_eq!((headlines(&ordinary.report), ordinary.report.upgrade), (Vec::new(), None));
    let counts = Want::List { kind: API_REQUEST_COUNT.into(), namespace: String::new() };
    assert!(!ordinary.wants.contains(&counts) && diagnose(&unread, &before("4.18.2")).wants.contains(&counts));

    let crashing = bases(&["two-nodes", "openshift", "web", "web-down", "web-crashing"]);
    assert_eq!((report(&crashing).causes.len(), report_before(&crashing, "4.18.2").causes.len()), (1, 0));
}

#[test]
fn a_stored_snapshot_keeps_the_blockers() {
    let whole = snapshot(&cluster(
        r#"
        ConfigMap openshift-config-managed/admin-gates: {data: {ack-4.17-apis: Read this.}}
        Certificate.cert-manager.io shop/web: {status: {notAfter: 1h ago, renewalTime: 30d ago}}
        VirtualMachineInstance.kubevirt.io shop/vm:
          {spec: {evictionStrategy: LiveMigrate}, status: {phase: Running, nodeName: n1}}
        KubeVirt.kubevirt.io virt/kubevirt: {}
        ClusterServiceVersion nfd/nfd.v1:
          annotations:
            operatorframework.io/properties: '{"properties":[{"type":"olm.maxOpenShiftVersion","value":"4.17"}]}'
        APIRequestCount widgets.v1beta1.apps:
          status: {removedInRelease: "1.31", currentHour: {byNode: [{byUser: [{username: ann, requestCount: 1}]}]}}
        "#,
    ));
    let (mut stored, mut storing) = (Snapshot::new(registry()), Storing::default());
    stored.facts = whole.facts.clone();
    whole
        .objects()
        .for_each(|object| stored.insert(registry().reduce_stored(storing.prepare(object)).unwrap().unwrap()));
    let [first, second] = [&whole, &stored].map(|snapshot| diagnose(snapshot, &before("4.18.2")).report);
    assert_eq!((first.causes.len(), &first), (5, &second));
}
