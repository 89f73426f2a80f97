use std::time::Duration;

use analysis::rules::{Check, Rule, Subjects};
use analysis::upgrade::Upgrade;
use analysis::{Context, Extension, Finding};
use api::Severity;
use jiff::Timestamp;
use objects::Object;
use objects::text::mentions;
use objects::time::{age, elapsed};

use super::expiry::CERTIFICATE;
use super::webhook_fragile::stops_updates;
use crate::kubernetes::kinds::{API_SERVICE, MUTATING_WEBHOOKS, VALIDATING_WEBHOOKS};
use crate::kubernetes::platform::is_run_by_platform;
use crate::kubernetes::views::Webhook;

/// An update of a large cluster can take this long.
const DURING_THE_UPDATE: Duration = Duration::from_secs(24 * 3600);
const SOON: Duration = Duration::from_secs(14 * 24 * 3600);

pub(super) const RULE: Rule = Rule {
    id: "upgrade-certificate-expiring",
    title: "A certificate is about to expire, and nothing renews it",
    detects: "A certificate that expires within 14 days: the authority of an APIService or of a webhook that fails \
              closed, a Certificate of cert-manager, OpenShift's default ingress certificate, or one of its control \
              plane. One that is renewed automatically counts only once that is overdue. It is an error if the \
              platform needs it and less than a day is left.",
    why: "An update restarts every component, and stops at the first that cannot make a connection.",
    repair: "Renew the certificate before the update, or repair what should have renewed it.",
    subjects: Subjects::Every(&[]),
    check: Check::Upgrade(check),
};

/// A certificate that nothing is going to renew.
pub(crate) struct Expiring<'a> {
    pub(crate) object: &'a Object,
    /// The certificate as a sentence names it.
    pub(crate) title: String,
    /// The field that tells the time.
    pub(crate) field: String,
    pub(crate) until: Timestamp,
    /// Whether an update stops without it.
    pub(crate) is_vital: bool,
    pub(crate) cure: &'static str,
}

/// Finds a product's certificates that nothing is going to renew, however long they last. It is given the time.
pub(crate) struct Certificates(pub(crate) for<'a> fn(&Context<'a>, &Upgrade, Timestamp) -> Vec<Expiring<'a>>);
impl Extension for Certificates {}

fn check<'a>(cx: &Context<'a>, upgrade: &Upgrade) -> Vec<Finding<'a>> {
    let Some(now) = cx.now() else {
        upgrade.cannot_tell("certificates", "the dump has no time to compare them with");
        return Vec::new();
    };
    let of_products = cx.registry.extensions().flat_map(|Certificates(find)| find(cx, upgrade, now));
    let all = authorities(cx, upgrade, now).into_iter().chain(issued(cx, upgrade, now)).chain(of_products);
    let found = |Expiring { object, title, field, until, is_vital, cure }: Expiring<'a>| {
        let left = elapsed(now, until);
        let when = match until > now {
            true => format!("expires in {}", age(left)),
            false => format!("expired {} ago", age(elapsed(until, now))),
        };
        Finding::on(object, format!("{title} {when}"))
            .severity(if is_vital && left < DURING_THE_UPDATE { Severity::Error } else { Severity::Warning })
            // One authority is often in the bundles of a dozen objects.
            .one_per(format!("{until} {cure}"))
            .when_shared("the certificate of ", format!(" {when}"))
            .evidence(object, field, format!("valid until {until}"))
            .say(cure)
    };
    all.filter(|certificate| elapsed(now, certificate.until) < SOON).map(found).collect()
}

fn authorities<'a>(cx: &Context<'a>, upgrade: &Upgrade, now: Timestamp) -> Vec<Expiring<'a>> {
    let expiring = |object: &'a Object, name: &str| {
        let until: Timestamp = object.at("refloat.authorities").get(name).as_str().parse().ok()?;
        Some(Expiring {
            object,
            title: format!("the certificate authority of {name}"),
            field: "caBundle".into(),
            until: Some(until).filter(|until| *until <= now || !is_injected(object))?,
            is_vital: true,
            cure: "Before the update, give its server a new certificate, and put the new authority into caBundle",
        })
    };
    let mut found =
        Vec::from_iter(upgrade.list(cx, API_SERVICE).into_iter().filter_map(|one| expiring(one, one.name())));
    let webhooks = cx.all(VALIDATING_WEBHOOKS).chain(cx.all(MUTATING_WEBHOOKS)).flat_map(Webhook::of);
    for webhook in webhooks.filter(|webhook| webhook.spec.str("failurePolicy") != "Ignore") {
        let certificate = expiring(webhook.configuration, webhook.name());
        found.extend(certificate.map(|certificate| Expiring { is_vital: stops_updates(cx, webhook), ..certificate }));
    }
    found
}

/// Whether a controller keeps the object's `caBundle` current: the service CA, cert-manager or OLM.
fn is_injected(object: &Object) -> bool {
    object.label("olm.owner").is_some()
        || object.strings("refloat.annotations").any(|name| mentions(name, &["/inject-ca"]))
}

/// cert-manager renews a certificate at its renewal time. It has none if renewal is switched off.
fn issued<'a>(cx: &Context<'a>, upgrade: &Upgrade, now: Timestamp) -> Vec<Expiring<'a>> {
    const PATIENCE: Duration = Duration::from_secs(3600);
    let expiring = |object: &'a Object| {
        let cure = match object.time("refloat.validity.renewal") {
            Some(renewal) if elapsed(renewal, now) < PATIENCE => return None,
            Some(_) => "Its renewal is overdue. Before the update, find out why with refloat diagnose",
            None => "No renewal is planned. Before the update, renew it with cmctl renew",
        };
        Some(Expiring {
            object,
            title: object.title(),
            field: "status.notAfter".into(),
            until: object.time("refloat.validity.until")?,
            is_vital: is_run_by_platform(object.namespace()),
            cure,
        })
    };
    let all = if cx.serves(CERTIFICATE) == Some(true) { upgrade.list(cx, CERTIFICATE) } else { Vec::new() };
    all.into_iter().filter_map(expiring).collect()
}
