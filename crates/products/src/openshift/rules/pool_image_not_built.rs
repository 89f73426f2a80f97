use analysis::rules::{Check, Rule, Subjects};
use analysis::{Context, Finding};
use api::Risk;
use api::ownership::{Method, Route};
use objects::Object;

use crate::kubernetes::{POD, Pod};
use crate::openshift::kinds::POOL;
use crate::openshift::machine_config::{BUILD_POOL, MCO_NAMESPACE, Pool};

pub(super) const RULE: Rule = Rule {
    id: "pool-image-not-built",
    title: "A layered pool waits for its OS image",
    detects: "A MachineConfigPool with `ImageBuildDegraded`, or one that says that it waits for an OS image build. A \
              build is `info` for its first hour.",
    why: "With on-cluster layering, no node of the pool moves until the image has been built and pushed.",
    repair: "Read the log of the build, and correct the MachineOSConfig: its Containerfile, or its Secrets for \
             pulling and pushing.",
    subjects: Subjects::Unready(&[POOL, POD]),
    check: Check::One(check),
};

fn check<'a>(cx: &Context<'a>, object: &'a Object) -> Option<Finding<'a>> {
    if object.kind() != POD {
        return of_pool(cx, object);
    }
    // The image is built in an init container, so a sound pod is not ready for as long as that takes.
    let is_building = Pod(object).containers().any(|one| one.is_init && one.is_running() && one.restarts() == 0);
    of_pool(cx, cx.get(POOL, "", object.label(BUILD_POOL).filter(|_| is_building)?)?)
}

fn of_pool<'a>(cx: &Context<'a>, object: &'a Object) -> Option<Finding<'a>> {
    let pool = Pool(object);
    let failure = object.when("ImageBuildDegraded");
    let condition = failure.or(pool.awaited_build().filter(|_| pool.degradation().is_none()))?;
    let is_advancing = failure.is_none() && cx.is_recent(condition.since());
    let state = match failure {
        Some(_) => "cannot be built",
        None if is_advancing => "is being built",
        None => "has not been built in over an hour",
    };
    Some(
        Finding::on(object, format!("the OS image of pool {} {state}: {}", pool.name(), condition.explanation()))
            .unless_waiting()
            .when(is_advancing, Finding::advancing)
            .condition(object, condition)
            .by(Route::Through(Method::Mco), Risk::Safe)
            .run("Find the build's Job, and read its log", cx.client(&["get", "jobs,pods", "-n", MCO_NAMESPACE]))
            .when(failure.is_some(), |finding| {
                finding.say("Correct the pool's MachineOSConfig; a change to it starts a new build")
            }),
    )
}
