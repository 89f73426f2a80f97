//! The one `Health` that every command uses.

use analysis::Inventory;
use analysis::health::{self, State};

use crate::cases::bases;
use crate::fixture::{headlines, merge, report, snapshot, yaml};

/// The state of the only object, and whether a rollout that includes it has to wait.
fn judged(object: &str) -> (State, bool) {
    let snapshot = snapshot(&yaml(object));
    let health = health::of(&Inventory::new(&snapshot), snapshot.objects().next().unwrap());
    (health.state, health.holds_rollout)
}

#[test]
fn each_state_is_told_from_the_others() {
    for (object, expected) in [
        ("Deployment a/b: {status: {readyReplicas: 1}}", (State::Ready, false)),
        ("Deployment a/b: {status: {}}", (State::Progressing, true)),
        ("Job a/b: {status: {active: 1}}", (State::Progressing, false)),
        ("Job a/b: {spec: {suspend: true}}", (State::Suspended, false)),
        ("Job a/b: {status: {conditions: [{type: Failed, status: 'True'}]}}", (State::Failed, true)),
        (
            "HelmRelease a/b: {spec: {suspend: true}, status: {conditions: [{type: Ready, status: 'False'}]}}",
            (State::Suspended, false),
        ),
        ("NicNodePolicy b: {status: {state: notReady}}", (State::Failed, true)),
        ("NVIDIADriver b: {status: {state: ready}}", (State::Ready, false)),
        ("Ingress a/b: {}", (State::Progressing, false)),
        ("Machine a/b: {status: {phase: Provisioned}}", (State::Progressing, true)),
        ("MachineSet a/b: {spec: {replicas: 0}}", (State::Ready, false)),
        ("Thing.x.io a/b: {deleted: 1h ago}", (State::Terminating, true)),
        ("Thing.x.io a/b: {}", (State::Unknown, false)),
    ] {
        assert_eq!(judged(object), expected, "{object}");
    }
}

#[test]
fn a_status_older_than_its_generation_is_never_ready() {
    for (kind, status) in [
        ("Deployment a/b", "readyReplicas: 1"),
        ("DaemonSet a/b", "numberReady: 0"),
        ("MachineConfigPool b", "machineCount: 0"),
        ("DataScienceCluster b", "phase: Ready"),
        ("Thing.x.io a/b", "conditions: [{type: Ready, status: 'True'}]"),
    ] {
        let at = |seen| {
            judged(&format!(
                "{kind}: {{metadata: {{generation: 2}}, status: {{observedGeneration: {seen}, {status}}}}}"
            ))
        };
        assert_eq!((at(1), at(2)), ((State::Progressing, true), (State::Ready, false)), "{kind}");
    }
}

#[test]
fn a_change_that_has_yet_to_take_effect_is_no_cause_and_is_not_fine() {
    let stale = "metadata: {generation: 2}, status: {observedGeneration: 1";
    for object in [
        format!("MachineConfigPool worker: {{{stale}}}}}"),
        format!("DataScienceCluster d: {{{stale}, phase: Ready}}}}"),
        format!("Deployment a/b: {{{stale}, readyReplicas: 1}}}}"),
    ] {
        let report = report(&yaml(&object));
        assert_eq!((headlines(&report), report.fine), (Vec::new(), 0), "{object}");
    }
}

#[test]
fn the_old_message_of_a_suspended_object_accuses_nothing() {
    let mut cluster = bases(&["web"]);
    let suspended = r#"
        Service shop/web: {spec: {selector: {app: web}}}
        ValidatingWebhookConfiguration guard: {webhooks: [{name: v.x.io, clientConfig: {service: {namespace: shop, name: web}}}]}
        HelmRelease shop/r:
          metadata: {generation: 2}
          spec: {suspend: true}
          status: {observedGeneration: 1, conditions: [{type: Ready, status: "False", message: 'failed calling webhook "v.x.io"'}]}"#;
    merge(&mut cluster, &yaml(suspended));
    assert_eq!(headlines(&report(&cluster)), [""; 0]);
    merge(&mut cluster, &yaml("HelmRelease shop/r: {spec: {suspend: false}}"));
    assert!(headlines(&report(&cluster))[0].contains("webhook-unreachable"));
}
