use crate::rules::prelude::*;

pub(super) const RULE: Rule = Rule {
    id: "pool-paused",
    title: "A paused pool has an update waiting",
    detects: "`spec.paused` on a MachineConfigPool with nodes that are not on its target configuration.",
    why: "The pool waits for ever and is not Degraded. Certificates and the next cluster update wait with it.",
    repair: "Unpause it when its nodes may reboot.",
    subjects: Unready(&[POOL]),
    check: One(check),
};

fn check<'a>(_: &Context<'a>, object: &'a Object) -> Option<Finding<'a>> {
    let pool = Pool(object);
    (pool.flag("spec.paused") && pool.has_work()).then(|| {
        Finding::on(object, format!("pool {} is paused with {}", pool.name(), pool.progress()))
            .warning()
            .field(object, "spec.paused")
            .field(object, "spec.configuration.name")
            .risk(Risk::Disruptive)
            .change("set spec.paused to false once the nodes may reboot")
    })
}
