//! Faults of the platform that look related, and must stay two causes unless they are.

use crate::fixture::{headlines, merge, report, yaml};
use crate::graph::cluster;

fn rules(cluster: &serde_json::Value) -> Vec<&'static str> {
    let mut rules: Vec<_> = report(cluster).causes.iter().map(|cause| cause.rule).collect();
    rules.sort_unstable();
    rules
}

#[test]
fn a_pod_waits_only_for_a_machine_whose_node_would_take_it() {
    let failed = cluster(
        &["web", "web-down", "web-unplaced", "machines"],
        "{MachineSet machines/infra: {annotations: {machine.openshift.io/vCPU: '8', machine.openshift.io/GPU: '0'}},
          Machine machines/infra-a: {spec: {taints: [{key: infra, effect: NoSchedule}]}, status: {phase: Failed}},
          Pod shop/web-1-a: {spec: {nodeSelector: {infra: ''}, tolerations: [{key: infra, operator: Exists}]}}}",
    );
    for (spec, waits) in [
        ("{}", true),
        ("{nodeSelector: {kubernetes.io/arch: arm64}}", true),
        ("{containers: [{name: web, resources: {requests: {cpu: '6'}}}]}", true),
        ("{containers: [{name: web, resources: {requests: {cpu: '60'}}}]}", false),
        ("{containers: [{name: web, resources: {limits: {nvidia.com/gpu: '1'}}}]}", false),
        ("{nodeSelector: {disk: ssd}}", false),
        ("{nodeSelector: {kubernetes.io/hostname: n9}}", false),
        ("{tolerations: null}", false),
    ] {
        let mut changed = failed.clone();
        merge(&mut changed["Pod shop/web-1-a"]["spec"], &yaml(spec));
        let expected: &[&str] = if waits { &["machine-failed"] } else { &["machine-failed", "unschedulable"] };
        assert_eq!(rules(&changed), expected, "{spec}");
    }
}

#[test]
fn machines_with_different_errors_are_different_causes() {
    let both = cluster(
        &["machines"],
        "{Machine machines/infra-a: {status: {phase: Failed, errorMessage: no such subnet}},
          Machine machines/infra-b: {owner: MachineSet infra, status: {phase: Failed, errorMessage: quota exceeded}}}",
    );
    assert_eq!(rules(&both), ["machine-failed", "machine-failed"]);
}

#[test]
fn an_operator_that_lists_all_nodes_waits_only_for_one_that_it_names() {
    let degraded = |message: &str| {
        let operator = format!(
            "ClusterOperator kube-controller-manager: {{status: {{relatedObjects: [{{resource: nodes}}],
                conditions: [{{type: Degraded, status: 'True', message: {message}}}]}}}}"
        );
        rules(&cluster(&[], &format!("{{Node n1: {{spec: {{unschedulable: true}}}}, {operator}}}")))
    };
    assert_eq!(degraded("a certificate is missing"), ["cluster-operator-unhealthy", "node-cordoned"]);
    assert_eq!(degraded("node n1 is cordoned"), ["node-cordoned"]);
}

#[test]
fn an_operator_waits_for_a_degraded_one_only_if_its_complaint_is_about_that() {
    let causes = |message: &str| {
        let degraded =
            |message| format!("{{status: {{conditions: [{{type: Degraded, status: 'True', message: {message}}}]}}}}");
        let both =
            format!("{{ClusterOperator ingress: {}, ClusterOperator console: {}}}", degraded("x"), degraded(message));
        headlines(&report(&yaml(&both)))
    };
    assert_eq!(causes("the route does not answer"), ["warning cluster-operator-unhealthy ClusterOperator ingress"]);
    assert_eq!(causes("a plugin is missing").len(), 2);
}

#[test]
fn an_ingress_without_an_address_is_not_blamed_for_an_app_that_something_else_holds() {
    let mut both = cluster(&["app", "ingress", "web", "web-down", "web-crashing"], "{}");
    let rows = &mut both["Application argocd/shop"]["status"]["resources"];
    rows.as_array_mut().unwrap().push(yaml("{group: apps, kind: Deployment, namespace: shop, name: web}"));
    assert_eq!(rules(&both), ["crash-loop"]);

    both["Application argocd/shop"]["status"]["resources"][0]["health"] = yaml("{status: Progressing}");
    assert_eq!(rules(&both), ["crash-loop", "ingress-without-address"]);
}

#[test]
fn a_bootstrap_request_is_superseded_by_a_later_one_for_its_node() {
    let mut joined = cluster(&["joining"], "{}");
    assert_eq!(rules(&joined), ["node-certificate-pending"]);
    let mut later = joined["CertificateSigningRequest csr-a"].clone();
    merge(&mut later, &yaml("{created: 30m ago, status: {conditions: [{type: Approved, status: 'True'}]}}"));
    joined["CertificateSigningRequest csr-b"] = later;
    assert_eq!(rules(&joined), [""; 0]);
}
