use objects::Value;
use objects::schema::{Misfit, Validator};

use crate::Catalog;
use crate::built_in::ENTRIES;

fn parse(text: &str) -> Value {
    serde_saphyr::from_str(text).unwrap()
}

/// Each mismatch as its pointer, with a question mark if it is not sure.
fn found(object: &str, crd: Option<&Value>, kubernetes: Option<u32>) -> String {
    let verdict = Catalog::default().judge(&parse(object), crd, kubernetes);
    let faults = verdict.mismatches.iter().filter(|one| one.misfit != Misfit::Defaulted);
    Vec::from_iter(faults.map(|one| format!("{}{}", one.pointer, if one.is_sure { "" } else { "?" }))).join(" ")
}

#[test]
fn every_entry_of_the_tables_can_be_read() {
    let unreadable = ENTRIES.iter().filter(|(_, entry)| entry.schema().is_none()).map(|(name, _)| *name);
    assert_eq!(Vec::from_iter(unreadable), [""; 0]);
    assert!(ENTRIES.len() > 1000);
}

#[test]
fn an_api_is_judged_by_the_version_of_the_cluster() {
    let of = |api: &str, kubernetes| {
        let (version, kind) = api.split_once(' ').unwrap();
        let all = found(&format!("{{apiVersion: {version}, kind: {kind}, metadata: {{name: a}}}}"), None, kubernetes);
        all.split(' ')
            .find(|one| one.starts_with("/apiVersion") || one.starts_with("/kind"))
            .unwrap_or_default()
            .to_owned()
    };
    for (api, kubernetes, expected) in [
        ("batch/v1beta1 CronJob", None, "/apiVersion"),
        ("batch/v1beta1 CronJob", Some(24), ""),
        ("batch/v1beta1 CronJob", Some(25), "/apiVersion"),
        ("batch/v1 CronJob", Some(20), "/apiVersion"),
        ("flowcontrol.apiserver.k8s.io/v1beta3 FlowSchema", None, "/apiVersion?"),
        ("v1 Deployment", None, "/apiVersion"),
        ("app/v1 Deployment", None, "/apiVersion"),
        ("apps/v2 Deployment", None, "/apiVersion"),
        ("rbac.authorisation.k8s.io/v1 Role", None, "/apiVersion"),
        ("authorization.k8s.io/v1 RoleBinding", None, "/apiVersion"),
        ("argoproj.io/v1 Application", None, "/apiVersion?"),
        ("argoproj.io/v1alpha1 Aplication", None, "/kind"),
        ("argoproj.io/v1alpha1 Rollout", None, ""),
        ("helm.toolkit.fluxcd.io/v2 HelmRepository", None, "/apiVersion"),
        ("source.toolkit.fluxcd.io/v1 URLRepository", None, "/kind?"),
        ("serving.knative.dev/v1 Service", None, ""),
        ("config.openshift.io/v1 Ingress", None, ""),
    ] {
        assert_eq!(of(api, kubernetes), expected, "{api} on {kubernetes:?}");
    }
}

#[test]
fn what_may_be_newer_or_is_filled_in_later_is_no_error() {
    let pod = |fields: &str| {
        format!("{{apiVersion: v1, kind: Pod, metadata: {{name: a}}, spec: {{containers: [{{name: a}}], {fields}}}}}")
    };
    assert_eq!(found(&pod("shiny: true"), None, None), "/spec/shiny?");
    assert_eq!(found(&pod("shiny: true"), None, Some(34)), "/spec/shiny");
    assert_eq!(found(&pod("hostnameOverride: a"), None, Some(33)), "/spec/hostnameOverride?");
    assert_eq!(found(&pod("priority: '${LEVEL}', hostname: '{{ name }}', dnsPolicy: <path:a#b>"), None, None), "");
    let encrypted =
        "{apiVersion: v1, kind: Secret, metadata: {name: a}, data: {a: 'ENC[AES256_GCM,data:a]'}, sops: {mac: a}}";
    assert_eq!(found(encrypted, None, None), "");
    let binding = "{apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding, roleRef: {kind: Role, name: 'a:b'}}";
    assert_eq!([None, Some(33)].map(|minor| found(binding, None, minor)), ["", "/roleRef/apiGroup?"]);
}

#[test]
fn forms_accept_what_the_api_server_does() {
    for (form, good, bad) in [
        ("cron", "*/5 0-23 ? JAN mon-fri|@daily|@every 1h", "* * * *|60 * * * *|0 0 * * 7|*/0 * * * *|@often"),
        ("quantity", "1|.5|100m|1e3|2Gi", "2GiB|1 Gi|1K|1gi|Mi"),
        ("base64", "YQ==|YWJj\nYWJj", "YQ|a b=|YQ==YQ=="),
        ("label-key", "a|a.example/B_c", "a/b/c|A.example/b|-a|a b"),
        ("image", "nginx|a.example:5000/b/c:1.0-A|IMAGE_NAME:1", "nginx:|https://a.example/b|a.example/B|a::1"),
    ] {
        let accepts = crate::forms::named(form).unwrap().accepts;
        good.split('|').for_each(|text| assert!(accepts(text), "{text}"));
        bad.split('|').for_each(|text| assert!(!accepts(text), "{text}"));
    }
}

#[test]
fn a_crd_is_held_to_its_keywords_and_rules() {
    let crd = parse(
        r#"spec: {versions: [{name: v1, served: true, schema: {openAPIV3Schema: {type: object, properties: {spec: {
          type: object, not: {required: [host, tags]},
          x-kubernetes-validations: [
            {rule: "!has(self.max__dash__size) || self.max__dash__size > 1.5"}, {rule: "self == oldSelf"},
            {rule: "!has(self.namespace) || self.__namespace__ != 'default'"}, {rule: "!has(self.ip) || isIP(self.ip)"},
            {rule: "!has(self.url) || unheardOf(self.url)"}],
          properties: {host: {type: string, pattern: "^[a-z]+$"}, max-size: {type: number}, namespace: {type: string},
            ip: {type: string}, url: {type: string}, port: {x-kubernetes-int-or-string: true},
            tags: {type: array, x-kubernetes-list-type: set, maxItems: 2, items: {type: string}},
            free: {type: object, x-kubernetes-preserve-unknown-fields: true}}}}}}}]}"#,
    );
    let queue =
        |spec: &str| format!("{{apiVersion: x.example/v1, kind: Queue, metadata: {{name: a}}, spec: {{{spec}}}}}");
    for (spec, expected) in [
        ("host: a, max-size: 2, namespace: b, ip: 10.0.0.1, port: http, free: {a: 1}, url: a", ""),
        ("host: A", "/spec/host"),
        ("host: '${HOST}'", ""),
        ("max-size: 1", "/spec"),
        ("namespace: default", "/spec"),
        ("ip: ten", "/spec"),
        ("port: true", "/spec/port"),
        ("tags: [a, a]", "/spec/tags/1"),
        ("tags: [a, b, c]", "/spec/tags"),
        ("tags: [a], host: a", "/spec"),
    ] {
        assert_eq!(found(&queue(spec), Some(&crd), None), expected, "{spec}");
    }
    assert_eq!(Catalog::default().judge(&parse(&queue("url: a")), Some(&crd), None).rules_not_run, 1);
}
