//! Label selectors, node selection and taints, as Kubernetes evaluates them.

use crate::{Object, Value};

/// Whether `labels` holds every pair of `wanted`, as for a Service's selector or a pod's `nodeSelector`.
pub fn has_all(wanted: &Value, labels: &Value) -> bool {
    wanted.as_map().iter().all(|(key, value)| {
        let label = labels.get(key);
        !label.is_null() && label.as_str() == value.as_str()
    })
}

/// A `LabelSelector`. An empty one selects everything; a missing one, nothing.
pub fn matches(selector: &Value, labels: &Value) -> bool {
    !selector.is_null()
        && has_all(selector.get("matchLabels"), labels)
        && selector.list("matchExpressions").iter().all(|term| meets(term, labels.get(term.str("key"))))
}

fn meets(requirement: &Value, label: &Value) -> bool {
    let listed = !label.is_null() && requirement.strings("values").any(|value| value == label.as_str());
    let compared =
        || Some(label.as_str().parse::<i64>().ok()?.cmp(&requirement.strings("values").next()?.parse().ok()?));
    match requirement.str("operator") {
        "In" => listed,
        "NotIn" => !listed,
        "Exists" => !label.is_null(),
        "DoesNotExist" => label.is_null(),
        "Gt" => compared().is_some_and(|order| order.is_gt()),
        "Lt" => compared().is_some_and(|order| order.is_lt()),
        _ => false,
    }
}

/// Whether a pod's node selector and required node affinity admit the node.
pub fn pod_selects(pod: &Object, node: &Object) -> bool {
    let terms = pod.list("spec.affinity.nodeAffinity.requiredDuringSchedulingIgnoredDuringExecution.nodeSelectorTerms");
    let admits = |term: &Value| {
        matches(term, node.labels()) && term.list("matchFields").iter().all(|field| meets(field, &node.name().into()))
    };
    has_all(pod.at("spec.nodeSelector"), node.labels()) && (terms.is_empty() || terms.iter().any(admits))
}

/// The node's taints that keep the pod away, except those that Kubernetes sets while it is cordoned or unwell.
pub fn lasting_taints<'a>(pod: &'a Object, node: &'a Object) -> impl Iterator<Item = &'a Value> {
    let tolerates = |toleration: &Value, taint: &Value| {
        let agrees = |field| toleration.text(field).is_none_or(|wanted| wanted == taint.str(field));
        let any_value = toleration.str("operator") == "Exists";
        agrees("effect") && agrees("key") && (any_value || toleration.str("value") == taint.str("value"))
    };
    node.list("spec.taints").iter().filter(move |taint| {
        taint.str("effect") != "PreferNoSchedule"
            && !taint.str("key").starts_with("node.kubernetes.io/")
            && !pod.list("spec.tolerations").iter().any(|toleration| tolerates(toleration, taint))
    })
}

/// Whether the node, with nothing else on it, has room for what the pod requests.
pub fn pod_fits(pod: &Object, node: &Object) -> bool {
    ["cpu", "memory"].into_iter().all(|resource| {
        let requests = pod
            .list("spec.containers")
            .iter()
            .filter_map(|container| quantity(container.at("resources.requests").str(resource)));
        quantity(node.at("status.allocatable").str(resource)).is_none_or(|room| requests.sum::<f64>() <= room)
    })
}

fn quantity(text: &str) -> Option<f64> {
    let number = text.trim_end_matches(char::is_alphabetic);
    let suffix = text.strip_prefix(number)?;
    let power = ["m", "", "k", "M", "G", "T", "P"]
        .iter()
        .position(|prefix| *prefix == suffix.replace("Ki", "k").trim_end_matches('i'))?;
    let base: f64 = if suffix.ends_with('i') { 1024.0 } else { 1000.0 };
    Some(number.parse::<f64>().ok()? * base.powi(i32::try_from(power).ok()? - 1))
}

/// `a=b,c=d`, as typed after `-l`.
pub fn describe(pairs: &Value) -> String {
    pairs.as_map().iter().map(|(key, value)| format!("{key}={value}")).collect::<Vec<_>>().join(",")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn selects(selector: &str) -> bool {
        let labels = serde_saphyr::from_str("{app: web, tier: '3', blank: ''}").unwrap();
        matches(&serde_saphyr::from_str(selector).unwrap(), &labels)
    }

    #[test]
    fn quantities() {
        assert_eq!(
            ["500m", "2", "1Ki", "2Gi", "1M", "x"].map(quantity),
            [Some(0.5), Some(2.0), Some(1024.0), Some(2_147_483_648.0), Some(1e6), None]
        );
    }

    #[test]
    fn selectors() {
        assert!(selects("{}"));
        assert!(!selects("null"));
        assert!(selects("matchLabels: {app: web, blank: ''}"));
        assert!(!selects("matchLabels: {other: ''}"));
        assert!(selects("matchExpressions: [{key: other, operator: NotIn, values: [x]}]"));
        assert!(!selects("matchExpressions: [{key: app, operator: DoesNotExist}]"));
        assert!(selects("matchExpressions: [{key: tier, operator: Gt, values: ['2']}]"));
    }
}
