use analysis::rules::{Check, Rule, Subjects};
use analysis::{Context, Finding};
use objects::Object;
use objects::text::did_you_mean;

use crate::kubernetes::corrections;
use crate::kubernetes::custom::makers_of_config;
use crate::kubernetes::kinds::{POD, SECRET};
use crate::kubernetes::messages::missing_config;
use crate::kubernetes::views::Pod;
use crate::kubernetes::waits::config_producer;

pub(super) const RULE: Rule = Rule {
    id: "config-missing",
    title: "A pod needs a Secret or ConfigMap that does not exist",
    detects: "A pod that cannot start because a Secret, a ConfigMap or one of their keys is missing. All workloads \
              that miss the same object are one cause. If a Certificate, ExternalSecret, SealedSecret or sync is \
              failing to make it, that is the cause instead.",
    why: "The pod waits in `ContainerCreating` or `CreateContainerConfigError`, and starts by itself once the object \
          is there.",
    repair: "Create the object, or correct its name.",
    subjects: Subjects::Unready(&[POD]),
    check: Check::One(check),
};

/// How many names of a namespace are searched for the one that was meant.
const MAX_COMPARED: usize = 200;

struct Hint(String);

fn check<'a>(cx: &Context<'a>, object: &'a Object) -> Option<Finding<'a>> {
    let workload = cx.workload_of(object);
    let Some(missing) = missing_config(cx, object) else {
        let container = Pod(object)
            .waiting_for(&["CreateContainerConfigError"])
            .filter(|container| container.waiting_message().contains("couldn't find key"))?;
        return Some(
            Finding::on(workload, format!("{} cannot start: {}", workload.title(), container.waiting_message()))
                .evidence(object, container.field("state.waiting"), container.waiting_message())
                .change("add the key, or correct the reference to it"),
        );
    };
    let needed = format!("{} {}", missing.kind.name, missing.name);
    let hint = cx.remember(format!("{}/{needed}", object.namespace()), || {
        Hint(did_you_mean(
            missing.name,
            cx.within(missing.kind, object.namespace()).map(Object::name).take(MAX_COMPARED),
        ))
    });
    let hint = &hint.0;
    let is_on_its_way =
        config_producer(cx, object).is_some() || (hint.is_empty() && !makers_of_config(cx, object).is_empty());
    Some(
        Finding::on(workload, format!("{} needs {needed}, which does not exist{hint}", workload.title()))
            .when(is_on_its_way, Finding::unless_waiting)
            .may_settle()
            .one_per(format!("{}/{needed}", object.namespace()))
            .correct(corrections::reference(cx, object, missing.name))
            .evidence(object, missing.message.field, missing.message.text)
            .change(format!(
                "correct the reference, or have {needed} made in namespace {}{}",
                object.namespace(),
                if missing.kind == SECRET { " without committing its value" } else { "" }
            )),
    )
}
