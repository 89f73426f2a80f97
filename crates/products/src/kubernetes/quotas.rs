//! ResourceQuotas that may have refused an object which is missing. A refusal leaves no trace on the cluster.

use analysis::Context;
use objects::{Object, quantity};

use super::kinds::QUOTA;

pub(crate) const OF_SERVICES: [&str; 2] = ["services", "count/services"];

/// The limits that the quotas of a namespace set on these resources, each with its quota, use and limit.
fn limits<'a>(cx: &Context<'a>, namespace: &str, resources: &[&str]) -> Vec<(&'a Object, &'a str, &'a str, &'a str)> {
    cx.want_if_served(QUOTA, namespace);
    let mut found = Vec::new();
    for quota in cx.within(QUOTA, namespace) {
        // A quota for one StorageClass has the name of the class before that of the resource.
        let is_wanted =
            |name: &str| resources.iter().any(|wanted| name == *wanted || name.ends_with(&format!(".k8s.io/{wanted}")));
        for (name, hard) in quota.at("status.hard").as_map().iter().filter(|(name, _)| is_wanted(name)) {
            found.push((quota, name.as_str(), quota.at("status.used").get(name).as_str(), hard.as_str()));
        }
    }
    found
}

fn describe<'a>((quota, name, used, hard): (&'a Object, &str, &str, &str)) -> (&'a Object, String) {
    (quota, format!("{name}: {used} of {hard} used"))
}

/// A quota that is used up for one of the resources, with the figures.
pub(crate) fn exhausted<'a>(cx: &Context<'a>, namespace: &str, resources: &[&str]) -> Option<(&'a Object, String)> {
    let is_full = |&(.., used, hard): &(_, _, &str, &str)| {
        quantity::parse(used).zip(quantity::parse(hard)).is_some_and(|(used, hard)| used >= hard)
    };
    limits(cx, namespace, resources).into_iter().find(is_full).map(describe)
}

/// Any quota on one of the resources, with the figures.
pub(crate) fn limiting<'a>(cx: &Context<'a>, namespace: &str, resources: &[&str]) -> Option<(&'a Object, String)> {
    limits(cx, namespace, resources).into_iter().next().map(describe)
}
