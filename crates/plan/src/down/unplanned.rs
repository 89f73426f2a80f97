//! Holds against policy what goes without a step of its own: with its namespace, its owner or its app.

use model::Object;
use model::change::Plan;
use model::kinds::POOL;

use super::gather::Members;
use crate::Policy;

pub(super) fn refuse<'a>(members: &Members<'_, 'a>, policy: &Policy, plan: &mut Plan) {
    for (object, why) in policy.protected_objects(members.inventory) {
        let goes = members.takes(object) || members.has_owner_that_goes(object);
        if goes && plan.left.iter().all(|left| left.why != why) {
            plan.refuse(&object.id().path(), object.id(), why);
        }
    }
    let is_for_nodes = |object: &&'a Object| !policy.namespaces.is_empty() && object.kind().group == POOL.group;
    for object in members.all.values().map(|member| member.object).filter(is_for_nodes) {
        if plan.left.iter().all(|left| left.object != *object.id()) {
            let why = "Argo CD would delete it with its app, outside the setting namespaces";
            plan.refuse(&object.id().path(), object.id(), why);
        }
    }
}
