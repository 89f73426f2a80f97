//! The platform's own certificates. refloat reads no Secret's data, so it goes by annotations and by public copies.

use std::time::Duration;

use analysis::Context;
use analysis::reduction::{Derived, DerivedFor};
use analysis::upgrade::Upgrade;
use jiff::Timestamp;
use objects::time::elapsed;
use objects::{Object, Value};

use super::release::OPENSHIFT;
use crate::kubernetes::upgrade::{Certificates, Expiring, expiries};
use crate::kubernetes::{CONFIG_MAP, SECRET};

/// Where the ingress operator publishes the chain of the default certificate.
const INGRESS_CHAIN: (&str, &str) = ("openshift-config-managed", "default-ingress-cert");
const NOT_AFTER: &str = "auth.openshift.io/certificate-not-after";
const NOT_BEFORE: &str = "auth.openshift.io/certificate-not-before";

/// The namespaces of the control plane's signers, and of the certificates that they sign.
const NAMESPACES: [&str; 5] = [
    "openshift-config-managed",
    "openshift-etcd",
    "openshift-kube-apiserver",
    "openshift-kube-apiserver-operator",
    "openshift-kube-controller-manager-operator",
];

/// When the first certificate of the chain expires, which is the routers' own.
pub(crate) const INGRESS_EXPIRY: Derived = Derived {
    name: "expiry",
    subjects: DerivedFor::Kind(CONFIG_MAP),
    value: |map| {
        let chain =
            Some(map.get("data").get("ca-bundle.crt")).filter(|_| (map.namespace(), map.name()) == INGRESS_CHAIN);
        Value::from_iter(chain.and_then(|chain| expiries(chain.as_str()).next()).map(|time| time.to_string()))
    },
};

pub(crate) const CERTIFICATES: Certificates = Certificates(|cx, upgrade, now| {
    if !upgrade.is_of(&OPENSHIFT) {
        return Vec::new();
    }
    let secrets = upgrade.list_within(cx, SECRET, &NAMESPACES);
    secrets.into_iter().filter_map(|secret| overdue(secret, now)).chain(of_ingress(cx, upgrade)).collect()
});

fn of_ingress<'a>(cx: &Context<'a>, upgrade: &Upgrade) -> Option<Expiring<'a>> {
    let object = upgrade.whole(cx, CONFIG_MAP, INGRESS_CHAIN.0, INGRESS_CHAIN.1).found()?;
    Some(Expiring {
        object,
        title: "the default ingress certificate".into(),
        field: "data[ca-bundle.crt]".into(),
        until: object.strings("refloat.expiry").next()?.parse().ok()?,
        is_vital: true,
        cure: "Before the update, replace the default certificate of the IngressController default; the operators for \
               authentication and the console need it",
    })
}

/// An operator renews a certificate once four fifths of its life have passed, so one at nine tenths is overdue.
fn overdue(secret: &Object, now: Timestamp) -> Option<Expiring<'_>> {
    /// A cluster that has run for this long without a certificate does not use it.
    const LEFT_OVER: Duration = Duration::from_secs(7 * 24 * 3600);
    let time = |key| secret.annotation(key)?.parse::<Timestamp>().ok();
    let (from, until) = (time(NOT_BEFORE)?, time(NOT_AFTER)?);
    // The copies for earlier revisions of a static pod end in the revision's number, and are never renewed.
    let is_copy = secret.name().rsplit_once('-').is_some_and(|(_, last)| last.parse::<u32>().is_ok())
        && !secret.owner_references().is_empty();
    let is_overdue = elapsed(now, until) < elapsed(from, until) / 10 && elapsed(until, now) < LEFT_OVER;
    (is_overdue && !is_copy).then(|| Expiring {
        object: secret,
        title: format!("the certificate in Secret {}, whose renewal is overdue,", secret.name()),
        field: format!("metadata.annotations[{NOT_AFTER}]"),
        until,
        is_vital: true,
        cure: "Before the update, read in the log of the operator of its namespace why it was not renewed",
    })
}
