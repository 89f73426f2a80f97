use analysis::rules::{Check, Rule, Subjects};
use analysis::{Context, Finding};
use objects::text::mentions;
use objects::{Kind, Object};

use crate::kubernetes::CONFIG_MAP;
use crate::openshift::kinds::{CLUSTER_OPERATOR, REGISTRY_CONFIG};
use crate::openshift::operators::resource_kinds::of_operator;
use crate::openshift::operators::troubles;

pub(super) const RULE: Rule = Rule {
    id: "operator-setting-invalid",
    title: "A platform operator cannot use one of the cluster's settings",
    detects: "A ClusterOperator whose reason is one that it gives for a bad setting: of monitoring, the registry's \
              storage, an identity provider, a custom route or logo, the API server, the proxy or the network. The \
              object with the setting is the cause, if it was read.",
    why: "The operator stops at the setting, and holds a cluster update. A newer release may refuse what an older one \
          ignored.",
    repair: "Correct the setting, or supply the Secret or ConfigMap that it names.",
    subjects: Subjects::Unready(&[CLUSTER_OPERATOR]),
    check: Check::One(check),
};

struct Setting {
    operator: &'static str,
    /// Parts of the reason or the message, one of which shows that it is about this setting.
    signs: &'static [&'static str],
    kind: Kind<'static>,
    namespace: &'static str,
    name: &'static str,
}

const fn of_cluster(operator: &'static str, kind: Kind<'static>, signs: &'static [&'static str]) -> Setting {
    Setting { operator, signs, kind, namespace: "", name: "cluster" }
}

const fn config(name: &'static str) -> Kind<'static> {
    Kind::new("config.openshift.io", name)
}

const SETTINGS: [Setting; 11] = [
    Setting {
        operator: "monitoring",
        signs: &["userworkloadinvalidconfiguration", "user-workload-monitoring-config"],
        kind: CONFIG_MAP,
        namespace: "openshift-user-workload-monitoring",
        name: "user-workload-monitoring-config",
    },
    Setting {
        operator: "monitoring",
        signs: &["invalidconfiguration"],
        kind: CONFIG_MAP,
        namespace: "openshift-monitoring",
        name: "cluster-monitoring-config",
    },
    of_cluster(
        "image-registry",
        REGISTRY_CONFIG,
        &["storagenotconfigured", "storage backend not configured", "exactly one storage type"],
    ),
    of_cluster(
        "authentication",
        config("OAuth"),
        &[
            "failed to apply idp",
            "error validating secret openshift-config/",
            "error validating configmap openshift-config/",
        ],
    ),
    of_cluster("authentication", config("Proxy"), &["proxyconfigcontrollerdegraded: failed to reach"]),
    of_cluster("console", of_operator("Console"), &["customlogosyncdegraded"]),
    of_cluster(
        "console",
        config("Ingress"),
        &["invalidcustomtlssecret", "invalidcustomrouteconfig", "failedcustomtlssecretget"],
    ),
    of_cluster("kube-apiserver", config("APIServer"), &["namedcertificates", "user-serving-cert"]),
    of_cluster("network", config("Proxy"), &["invalidproxyconfig"]),
    of_cluster("network", of_operator("Network"), &["invalidoperatorconfig"]),
    of_cluster("network", config("Network"), &["invalidclusterconfig"]),
];

fn check<'a>(cx: &Context<'a>, operator: &'a Object) -> Option<Finding<'a>> {
    let (setting, condition) =
        SETTINGS.iter().filter(|setting| setting.operator == operator.name()).find_map(|setting| {
            let shows = |text| mentions(text, setting.signs);
            Some((
                setting,
                troubles(operator).find(|condition| shows(condition.reason()) || shows(condition.message()))?,
            ))
        })?;
    cx.want_if_served(setting.kind, setting.namespace);
    let object = cx.get(setting.kind, setting.namespace, setting.name);
    let title = format!("{} {}", setting.kind.name, setting.name);
    // An operator puts the complaints of all its controllers into one message, a line for each.
    let why = condition.message().lines().find(|line| mentions(line, setting.signs)).unwrap_or(condition.explanation());
    let cure = "correct the setting that the message names, or supply what it refers to";
    let finding = Finding::on(
        object.unwrap_or(operator),
        format!("ClusterOperator {} cannot use {title}: {why}", operator.name()),
    )
    .severity(cx.unready(operator)?.impact)
    .may_settle()
    .condition(operator, condition);
    Some(if object.is_some() { finding.change(cure) } else { finding.say(format!("In {title}, {cure}")) })
}
