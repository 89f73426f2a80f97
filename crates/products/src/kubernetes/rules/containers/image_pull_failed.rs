use analysis::rules::{Check, Rule, Subjects};
use analysis::{Context, Finding};
use objects::Object;
use objects::image::Image;
use objects::text::{between, mentions};

use crate::kubernetes::corrections;
use crate::kubernetes::kinds::POD;
use crate::kubernetes::recovery::recover;
use crate::kubernetes::revisions::with_change;
use crate::kubernetes::views::{Container, Pod};

pub(super) const RULE: Rule = Rule {
    id: "image-pull-failed",
    title: "An image cannot be pulled",
    detects: "A container that waits with `ImagePullBackOff`, `ErrImagePull` or the like. A name that the registry \
              does not know or will not serve counts at once; other failures get the grace period. All workloads that \
              cannot reach one registry are one cause.",
    why: "The pod never starts, and a rollout that needs it never ends.",
    repair: "Correct the image, or the pull secret or mirror for it.",
    subjects: Subjects::Unready(&[POD]),
    check: Check::One(check),
};

/// How a registry can fail every pull: the words for it in the runtime's answer, the state, and the cure.
const OUTAGES: [(&[&str], &str, &str); 4] = [
    (
        &["toomanyrequests", "too many requests", "rate limit"],
        "limits the rate of pulls",
        "log in to the registry with a pull secret, or pull from a mirror",
    ),
    (
        &["no such host", "dial tcp: lookup", "server misbehaving"],
        "has a host name that does not resolve in DNS",
        "correct the registry's name in the image, or the nodes' DNS",
    ),
    (
        &["x509:", "http response to https client"],
        "has no TLS certificate that the nodes accept",
        "renew the registry's certificate, or have the nodes trust its CA",
    ),
    (
        &[
            "i/o timeout",
            "connection refused",
            "no route to host",
            "network is unreachable",
            "handshake timeout",
            "502 bad",
            "503 service",
            "504 gateway",
        ],
        "does not answer",
        "bring back the registry or the nodes' way to it, or pull from a mirror",
    ),
];

fn check<'a>(cx: &Context<'a>, object: &'a Object) -> Option<Finding<'a>> {
    let pod = Pod(object);
    let container = pod.waiting_for(&Container::PULL_FAILURES)?;
    let workload = cx.workload_of(object);
    // During a back-off the status may hold no more than that word. The registry's answer is then in an Event.
    let event =
        pod.events_of(cx, container).into_iter().find(|event| event.str("message").contains("Failed to pull image"));
    let answer = format!("{} {}", container.waiting_message(), event.map_or("", |event| event.str("message")));
    let cannot_pull = format!("{} cannot pull image {}", workload.title(), container.image());
    if let Some(finding) = from_mirror(workload, &cannot_pull, &answer) {
        return Some(finding.evidence(object, container.field("state.waiting"), answer));
    }
    let outage = OUTAGES.iter().find(|(signs, ..)| mentions(&answer, signs)).zip(Image::parse(container.image()).ok());

    let finding = match (refusal(cx, pod, container, &answer), outage) {
        (Some((why, cure)), _) => Finding::on(workload, format!("{cannot_pull}: {why}"))
            .change(cure)
            .when(is_name_suspect(cx, pod, container, &answer), |it| {
                it.correct(corrections::image(cx, object, container))
            })
            .automate(recover(cx, workload, false)),
        (None, Some(((_, state, cure), image))) => {
            let registry = image.location().0;
            Finding::on(workload, format!("{cannot_pull}: registry {registry} {state}"))
                .may_settle()
                .one_per(format!("registry {registry}"))
                .when_shared(format!("registry {registry} {state}, so "), " cannot pull their images")
                .change(*cure)
        }
        (None, None) => Finding::on(workload, cannot_pull)
            .may_settle()
            .change("correct the image, or the way from the nodes to its registry")
            .correct(corrections::image(cx, object, container))
            .automate(recover(cx, workload, false)),
    };
    let event = event.filter(|_| !container.waiting_message().contains("ErrImagePull: "));
    let state = format!("{}: {}", container.waiting_reason(), container.waiting_message());
    let finding = finding
        .evidence(object, container.field("state.waiting"), state)
        .with(event, |finding, event| finding.event(object, event));
    Some(with_change(cx, object, finding))
}

/// CRI-O tries the mirrors first, and then the source, which a disconnected cluster never reaches. So the mirror's
/// answer is the one that counts.
fn from_mirror<'a>(workload: &'a Object, cannot_pull: &str, answer: &str) -> Option<Finding<'a>> {
    let own = between(answer, "Mirrors also failed: [", "])")?;
    let mirror = own.split('/').next()?;
    Some(match OUTAGES.iter().find(|(signs, ..)| mentions(own, signs)) {
        Some((_, state, _)) => Finding::on(workload, format!("{cannot_pull}: the mirror {mirror} {state}"))
            .may_settle()
            .one_per(format!("registry {mirror}"))
            .when_shared(format!("the mirror {mirror} {state}, so "), " cannot pull their images")
            .say("Repair the mirror, or the nodes' way to it"),
        None => Finding::on(workload, format!("{cannot_pull}: the mirror {mirror} does not have it, or refuses"))
            .stuck()
            .say("Mirror the image, or correct its name or the credentials for the mirror"),
    })
}

/// Whether another image could be the cure, as it is not for a full disk or a pull secret that is missing.
fn is_name_suspect<'a>(cx: &Context<'a>, pod: Pod<'a>, container: Container<'a>, answer: &str) -> bool {
    let lacks_secret = cx.event(pod.0, "FailedToRetrieveImagePullSecret").is_some();
    let is_unknown = mentions(answer, &["manifest unknown", "name unknown", ": not found"]);
    !answer.contains("no space left")
        && container.waiting_reason() != "ErrImageNeverPull"
        && (is_unknown || !lacks_secret)
}

/// Why this very image cannot be had, and the cure.
fn refusal<'a>(
    cx: &Context<'a>,
    pod: Pod<'a>,
    container: Container<'a>,
    answer: &str,
) -> Option<(String, &'static str)> {
    let (why, cure) = match container.waiting_reason() {
        "InvalidImageName" => ("that is an invalid reference", "correct the image's name or tag"),
        "ImageInspectError" if answer.contains("short name") => {
            ("the runtime refuses a name without a registry", "put the registry before the image's name")
        }
        _ if answer.contains("no space left") => {
            ("the node's disk is full", "free or enlarge the node's disk, or use a smaller image")
        }
        "ErrImageNeverPull" => (
            "it is not on the node, and imagePullPolicy is Never",
            "change imagePullPolicy, or put the image on the nodes",
        ),
        _ if mentions(answer, &["no match for platform", "no image found in", "no matching manifest"]) => {
            ("it is not built for the node's architecture", "use an image for that architecture, or select other nodes")
        }
        _ if mentions(
            answer,
            &["unauthorized", "authentication required", "denied", "403 forbidden", "no basic auth"],
        ) =>
        {
            let lost = cx
                .event(pod.0, "FailedToRetrieveImagePullSecret")
                .and_then(|event| between(event.str("message"), "(", ")"));
            if let Some(secrets) = lost {
                let why = format!("the registry refuses, and the pull secret {secrets} does not exist");
                return Some((why, "add that pull secret to the namespace, or correct its name"));
            }
            (
                "the registry refuses, so the image does not exist or needs other credentials",
                "correct the image, or add a pull secret that may read it",
            )
        }
        _ if mentions(answer, &["manifest unknown", "not found", "name unknown"]) => {
            ("the registry has no such image", "correct the image's name or tag")
        }
        _ => return None,
    };
    Some((why.into(), cure))
}
