use crate::rules::prelude::*;

pub(super) const RULE: Rule = Rule {
    id: "deleted-too-early",
    title: "A namespace or an operator would go before what needs it",
    detects: "A Namespace that is deleted in the same wave as its BareMetalHosts or before them, which is an error; \
              likewise a host's BMC Secret, and an operator's namespace with that operator's resources.",
    why: "Deletion goes from the highest wave down, all of a wave at once. A host cannot deprovision in a \
          namespace that is going, and a resource whose operator has gone keeps its finalizer.",
    repair: "Give it a lower wave, or `Delete=false`.",
    check,
};

fn check(rollout: &Rollout<'_>) -> Vec<Finding> {
    let mut findings = Vec::new();
    let mut report = |support: Item<'_>, user: Item<'_>, why: &str, is_sure: bool| {
        if rollout.goes_no_later(support, user)
            && !rollout.is_kept(support)
            && findings.iter().all(|old: &Finding| old.place != Some(support.place))
        {
            let (summary, lower) = (
                format!("{} would be deleted no later than {}, {why}", support.title(), user.title()),
                user.wave().saturating_sub(1),
            );
            let edit = (support.place.0 == user.place.0).then(|| support.annotating("sync-wave", &lower.to_string()));
            let finding = Finding::at(
                support,
                &annotation("sync-wave"),
                summary,
                "give it a lower sync-wave than that, or the sync option Delete=false",
            );
            findings.push(finding.error_if(is_sure).fixed_by(edit));
        }
    };
    let namespaces = |name: String| rollout.all(NAMESPACE).filter(move |namespace| namespace.name() == name);
    for host in rollout.all(HOST) {
        let cleans = host.str("spec.automatedCleaningMode") != "disabled";
        namespaces(host.namespace().into())
            .for_each(|namespace| report(namespace, host, "which then cannot deprovision", cleans));
        let secrets = rollout
            .all(SECRET)
            .filter(|secret| secret.name() == host.str("spec.bmc.credentialsName") && secret.wave() > host.wave());
        secrets.for_each(|secret| report(secret, host, "which needs it to power off", false));
    }
    // Only a deletion that cascades removes anything.
    for resource in rollout
        .synced()
        .filter(|item| !is_platform_kind(item.kind()) && rollout.app_of(*item).is_some_and(|app| rollout.cascades(app)))
    {
        for namespace in
            rollout.operators_of(resource.kind()).flat_map(|operator| namespaces(operator.namespace().into()))
        {
            report(namespace, resource, "whose operator runs there", false);
        }
    }
    findings
}
