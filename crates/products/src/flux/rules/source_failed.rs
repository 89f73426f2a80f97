use analysis::rules::{Check, Rule, Subjects};
use analysis::{Context, Finding};
use objects::Object;
use objects::text::mentions;

use crate::flux::applied::appliers;
use crate::flux::kinds::SOURCES;
use crate::flux::messages::gist;
use crate::flux::ownership::release_of_chart;
use crate::flux::view::{Flux, short_revision};
use crate::flux::waits::config_producer;

pub(super) const RULE: Rule = Rule {
    id: "flux-source-failed",
    title: "Flux cannot fetch a source",
    detects: "A GitRepository, OCIRepository, Bucket, HelmRepository, HelmChart or ExternalArtifact that has failed: \
              on a host key, credentials, a certificate, the network, a signature, a revision or chart that does not \
              exist, or the controller's storage. Sources that cannot reach one host are one cause. One that nothing \
              uses is a warning.",
    why: "What uses the source either has nothing to apply, or stays Ready on the last artifact and sees no commit.",
    repair: "Correct what the message names. Flux tries again by itself, unless the source is stalled on its own spec.",
    subjects: Subjects::Unready(&SOURCES),
    check: Check::One(check),
};

#[derive(Clone, Copy, PartialEq, Eq)]
enum Fault {
    HostKey,
    Signature,
    Certificate,
    Throttled,
    Network,
    Credentials,
    Storage,
    Absent,
    Other,
}

/// The first row with a phrase that is in the message decides.
const FAULTS: &[(&[&str], Fault)] = &[
    (&["knownhosts", "known_hosts", "host key"], Fault::HostKey),
    (&["verify the signature", "signature verification", "not signed", "no matching signatures"], Fault::Signature),
    (&["x509:", "tls: "], Fault::Certificate),
    (&["toomanyrequests", "too many requests", "rate limit"], Fault::Throttled),
    (
        &[
            "no such host",
            "dial tcp",
            "i/o timeout",
            "connection re",
            "deadline exceeded",
            "unreachable",
            "bad gateway",
            "service unavailable",
            "status code: 50",
        ],
        Fault::Network,
    ),
    (&["no space left", "read-only file system", "to storage", "artifact directory"], Fault::Storage),
    (
        &["authentication", "authenticate", "authorization", "unauthorized", "denied", "forbidden", "credential"],
        Fault::Credentials,
    ),
    (
        &[
            "couldn't find remote ref",
            "not found",
            "no match",
            "no chart",
            "no such file",
            "matching '",
            "_unknown",
            "does not exist",
        ],
        Fault::Absent,
    ),
];

fn check<'a>(cx: &Context<'a>, object: &'a Object) -> Option<Finding<'a>> {
    let flux = Flux(object);
    let failure = flux.failure()?;
    let fault = super::first_match(failure.message(), FAULTS).unwrap_or(Fault::Other);
    let release = release_of_chart(cx, object);
    let subject = release.map_or_else(|| object.title(), |release| format!("the chart of {}", release.title()));
    let is_used = appliers(cx).any(|applier| Flux(applier).sources(cx).iter().any(|one| one.id() == object.id()));
    // A HelmChart reaches its server with the address and the credentials of its repository.
    let remote = flux.sources(cx).first().copied().unwrap_or(object);
    let host = host(remote);
    let finding = super::failed(flux, failure, format!("Flux cannot fetch {subject}: {}", gist(failure.message())))
        .when(!is_used, Finding::warning)
        .when(waits_for_other(cx, flux), Finding::unless_waiting)
        .field(remote, "spec.url")
        .with(flux.revision(), |finding, last| {
            finding.evidence(object, "status.artifact.revision", short_revision(last))
        });
    let secret = remote.text("spec.secretRef.name").map(|name| format!("Secret {}/{name}", remote.namespace()));
    let by_host =
        |finding: Finding<'a>, what: &str| finding.with(host, |one, host| one.one_per(format!("{what}/{host}")));
    let server = host.unwrap_or("the server");
    Some(match (fault, secret) {
        (Fault::HostKey, secret) => finding.with(secret.as_ref(), Finding::one_per).say(format!(
            "Make sure that the host key of {server} was meant to change, then put it into known_hosts of {}",
            secret.as_deref().unwrap_or("the source's Secret")
        )),
        (Fault::Credentials, Some(secret)) => {
            finding.say(format!("Renew the credentials in {secret}, or give them access")).one_per(secret)
        }
        (Fault::Credentials, None) => finding.change_of(
            remote,
            "check the address, and name credentials in spec.secretRef or give the provider's identity access",
        ),
        (Fault::Certificate, _) => by_host(finding, "certificate")
            .say(format!("Renew the certificate of {server}, or give the source its authority as ca.crt in a Secret")),
        (Fault::Network, _) => by_host(finding, "network").may_settle().say(format!(
            "Check the address, and that the source controller can reach {server}: DNS, a proxy and NetworkPolicies"
        )),
        (Fault::Throttled, _) => by_host(finding, "limit").may_settle().say(format!(
            "Wait until {server} lifts its limit; credentials or a longer spec.interval keep Flux below it"
        )),
        (Fault::Storage, _) => finding.one_per("storage").say("Give the source controller room to write its artifacts"),
        (Fault::Signature, _) => {
            finding.say("Sign the revision with a key that spec.verify trusts, or publish another")
        }
        (Fault::Absent, _) => finding
            .field(object, "spec.ref")
            .field(object, "spec.version")
            .change_of(release.unwrap_or(object), "name a repository and a revision, chart or version that exist"),
        (Fault::Other, _) => finding
            .when(!flux.is_stalled(), Finding::may_settle)
            .change_of(release.unwrap_or(object), "correct what the message names"),
    })
}

/// Whether the failure may be due to another source, to what makes its Secret, or to what publishes an artifact.
fn waits_for_other<'a>(cx: &Context<'a>, flux: Flux<'a>) -> bool {
    flux.waits_for_source()
        || config_producer(cx, flux).is_some()
        || flux.has("spec.sourceRef.apiVersion")
        || flux.sources(cx).iter().any(|source| cx.is_failing(source))
        || flux.failure().is_some_and(|failure| mentions(failure.message(), &["no artifact available"]))
}

fn host(source: &Object) -> Option<&str> {
    let url = source.text("spec.url").or(source.text("spec.endpoint"))?;
    url.split_once("://").map_or(url, |(_, rest)| rest).split('/').next()?.rsplit('@').next()
}
