//! The operators whose faults show in other operators.

use analysis::Context;
use analysis::waits::Awaited;
use objects::Object;
use objects::text::{has_word, mentions};

use super::is_impaired;
use crate::openshift::kinds::CLUSTER_OPERATOR;

struct Provider {
    name: &'static str,
    /// Words by which another operator's complaint shows that it is about this one.
    signs: &'static [&'static str],
    /// The operators that cannot be well while this one is not available, whatever they say.
    vital_to: &'static str,
}

const TIMEOUTS: &[&str] = &["i/o timeout", "no route to host", "deadline exceeded", "network is unreachable"];

/// An operator depends only on those before it, so that no two wait for each other.
const PROVIDERS: [Provider; 10] = [
    Provider { name: "network", signs: TIMEOUTS, vital_to: "" },
    Provider { name: "etcd", signs: &["etcd"], vital_to: "kube-apiserver openshift-apiserver" },
    Provider { name: "kube-apiserver", signs: &["kube-apiserver", "well-known", "wellknown", ":6443"], vital_to: "" },
    Provider { name: "service-ca", signs: &["serving-cert", "service-ca", "serviceca"], vital_to: "" },
    Provider { name: "dns", signs: &["no such host", "server misbehaving", ":53:"], vital_to: "" },
    Provider { name: "cloud-credential", signs: &["credentials"], vital_to: "" },
    Provider {
        name: "openshift-apiserver",
        signs: &["unable to handle the request", "route.openshift.io", "image.openshift.io"],
        vital_to: "",
    },
    Provider { name: "ingress", signs: &["route", "ingress", ".apps."], vital_to: "authentication console" },
    Provider { name: "authentication", signs: &["oauth"], vital_to: "console" },
    Provider { name: "monitoring", signs: &["thanos-querier", "garbagecollectordegraded"], vital_to: "" },
];

/// The other operators that explain an operator's complaints.
pub(super) fn of<'a>(cx: &Context<'a>, operator: &Object, complaints: &str) -> Awaited<'a> {
    let explains = |provider: &Provider| {
        let other = cx.get(CLUSTER_OPERATOR, "", provider.name).filter(|other| is_impaired(other))?;
        let is_vital = has_word(provider.vital_to, operator.name()) && other.when_not("Available").is_some();
        (is_vital || mentions(complaints, provider.signs)).then_some(other)
    };
    PROVIDERS.iter().take_while(|provider| provider.name != operator.name()).filter_map(explains).collect()
}
