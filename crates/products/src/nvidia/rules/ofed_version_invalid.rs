use analysis::rules::{Check, Rule, Subjects};
use analysis::{Context, Finding};
use api::Risk;
use api::ownership::Route;
use objects::Object;
use objects::text::mentions;
use serde_json::json;

use crate::argocd::{APPLICATION, App, Row, result_field};
use crate::kubernetes::{Container, POD, Pod, patch};
use crate::nvidia::kinds::{NIC_NODE_POLICY, NIC_POLICIES, NIC_POLICY};
use crate::nvidia::views::{is_ofed_version, nic_policy_of};
use crate::olm::CSV;

pub(super) const RULE: Rule = Rule {
    id: "ofed-version-invalid",
    title: "The MOFED driver version is empty, malformed or has no image",
    detects: "A NicClusterPolicy or NicNodePolicy whose `spec.ofedDriver.version` is empty or malformed, a sync that \
              its webhook refused for that reason, or a driver pod that cannot pull the image for that version.",
    why: "Nothing defaults the version. The pulled tag is the version plus the node's OS and architecture, so even a \
          well-formed one can have no image. The GPU driver then waits for ever.",
    repair: "Take `repository`, `image` and `version` together from the example in the network operator's CSV.",
    subjects: Subjects::Every(&[NIC_POLICY, NIC_NODE_POLICY, POD, APPLICATION]),
    check: Check::One(check),
};

fn check<'a>(cx: &Context<'a>, object: &'a Object) -> Option<Finding<'a>> {
    let (finding, policy) = match object.kind() {
        APPLICATION => {
            let app = App(object);
            let is_about_version = |row: &Row<'_>| {
                NIC_POLICIES.contains(&row.kind()) && mentions(row.message(), &["ofeddriver.version", "ofed version"])
            };
            let row = app.failed_results().filter(|_| app.is_failing()).find(is_about_version)?;
            let finding =
                Finding::on(object, format!("{} is refused: its ofedDriver.version is not valid", row.title()))
                    .evidence(object, result_field(row), row.message())
                    .by(Route::Git, Risk::Disruptive);
            (finding, row.id_in(cx))
        }
        POD => {
            let container =
                Pod(object).waiting_for(&Container::PULL_FAILURES).filter(|container| !container.is_init)?;
            let policy = nic_policy_of(cx, object)?;
            let no_image = || {
                Finding::on(policy, format!("MOFED driver image {} cannot be pulled", container.image())).may_settle()
            };
            let finding = malformed(policy).unwrap_or_else(no_image).evidence(
                object,
                container.field("state.waiting"),
                container.waiting_message(),
            );
            (finding, policy.id().clone())
        }
        _ => (malformed(Some(object).filter(|policy| cx.is_unready(policy))?)?, object.id().clone()),
    };
    let example = cx.all(CSV).map(|csv| csv.at("refloat.ofedExample")).find(|example| example.has("version"));
    let cure = match example {
        Some(example) => format!("set spec.ofedDriver to what the installed operator suggests: {example}"),
        None => "set spec.ofedDriver's repository, image and version as in the alm-examples annotation of the network \
                 operator's CSV"
            .to_owned(),
    };
    let finding = finding.patch(example.map(|driver| patch::set(cx, &policy, json!({"spec": {"ofedDriver": driver}}))));
    Some(if object.kind() == APPLICATION {
        finding.say(format!("In Git, {cure}"))
    } else {
        finding.change(cure).risk(Risk::Disruptive)
    })
}

fn malformed(policy: &Object) -> Option<Finding<'_>> {
    let version = Some(policy.str("spec.ofedDriver.version"))
        .filter(|version| policy.has("spec.ofedDriver") && !is_ofed_version(version))?;
    let what = if version.is_empty() {
        "an empty ofedDriver.version, and nothing defaults it".to_owned()
    } else {
        format!("ofedDriver.version {version}, which is no driver version")
    };
    Some(Finding::on(policy, format!("{} has {what}", policy.title())).evidence(
        policy,
        "spec.ofedDriver.version",
        format!("{version:?}"),
    ))
}
