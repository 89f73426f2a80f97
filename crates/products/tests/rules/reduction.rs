//! What is kept of an object, and what is not.

use objects::kinds::EVENT;
use objects::reduce::{Malformed, Storing};
use objects::{Object, Value};
use refloat_products::registry;

fn reduced(yaml: &str) -> Object {
    let object = registry().reduce(serde_saphyr::from_str(yaml).unwrap()).unwrap().unwrap();
    assert_eq!(
        registry().reduce(Value::clone(&object)).unwrap().as_ref(),
        Some(&object),
        "reducing twice changes nothing"
    );
    object
}

#[test]
fn secret_values_do_not_get_in() {
    let metadata = r#"metadata: {name: x, annotations: {note: MARKER, argocd.argoproj.io/tracking-id: "a:/b:c/x",
            kubectl.kubernetes.io/last-applied-configuration: '{"data":{"k":"MARKER"}}'}}"#;
    let container = "{containers: [{name: c, args: [MARKER], env: [{name: A, value: MARKER}]}]}";
    for rest in [
            "apiVersion: v1, kind: Secret, data: {k: MARKER}, stringData: {k: MARKER}".to_owned(),
            "apiVersion: v1, kind: ConfigMap, data: {k: MARKER}".to_owned(),
            format!("apiVersion: v1, kind: Pod, spec: {container}, status: {{containerStatuses: [{{state: {{terminated: {{message: MARKER}}}}}}]}}"),
            format!("apiVersion: apps/v1, kind: Deployment, spec: {{template: {{spec: {container}}}}}"),
            "apiVersion: x.io/v1, kind: Thing, spec: {password: MARKER}, status: {token: MARKER, state: {password: MARKER}}".to_owned(),
            "apiVersion: operators.coreos.com/v1alpha1, kind: Subscription, spec: {config: {env: [{value: MARKER}]}}".to_owned(),
            "apiVersion: argoproj.io/v1alpha1, kind: Application, spec: {source: {repoURL: 'https://u:MARKER@h/r', helm: {values: MARKER}}}".to_owned(),
        ] {
            let object = reduced(&format!("{{{metadata}, {rest}}}"));
            let stored = Storing::default().prepare(&object).to_string();
            assert!(!stored.contains("MARKER"), "{stored}");
        }
}

#[test]
fn of_settings_only_the_addresses_are_kept() {
    let object = reduced(
        "{apiVersion: v1, kind: Pod, metadata: {name: x}, spec: {containers: [{name: c, args: [--basic-auth, 'ann:4821', --peer=b:81],
            env: [{name: BASIC_AUTH, value: 'ann:4821'}, {name: DB_URL, value: 'mysql://ann:4821@db:3306/x?k=4821'}]}]}}",
    );
    let expected =
        r#"[{"host":"db","place":"variable DB_URL","port":"3306"},{"host":"b","place":"argument","port":"81"}]"#;
    assert_eq!(object.at("refloat.inputs.calls").to_string(), expected);
    assert!(!Value::to_string(&object).contains("4821"), "{}", *object);
}

#[test]
fn drift_is_kept_as_field_names() {
    let object = reduced(
        r#"{apiVersion: x.io/v1, kind: Thing, spec: {ports: [{port: 1, protocol: TCP}], size: 2},
              metadata: {name: x, annotations: {argocd.argoproj.io/tracking-id: "a:x.io/Thing:n/x",
                kubectl.kubernetes.io/last-applied-configuration: '{"spec":{"ports":[{"port":1}],"size":1,"typo":true}}'}}}"#,
    );
    let expected = r#"{"added":["spec.ports[].protocol"],"changed":["spec.size"],"dropped":["spec.typo"],"#.to_owned()
        + r#""withheld":[["spec","size"],["spec","typo"]]}"#;
    assert_eq!(object.at("refloat.drift").to_string(), expected);
}

#[test]
fn new_style_events_become_core_events() {
    let event = reduced(
        "{apiVersion: events.k8s.io/v1, kind: Event, metadata: {name: e}, type: Warning, note: no, regarding: {name: p}}",
    );
    assert_eq!((event.kind(), event.str("involvedObject.name")), (EVENT, "p"));
}

#[test]
fn what_is_missing_is_named() {
    let raw = serde_saphyr::from_str("{apiVersion: v1, kind: Config}").unwrap();
    assert_eq!(registry().reduce(raw), Err(Malformed::Missing("metadata.name")));
}
