//! Label selectors, as Kubernetes evaluates them.

use crate::Value;

/// Whether `labels` holds every pair of `wanted`, as for a Service's selector or a pod's `nodeSelector`.
pub fn has_all(wanted: &Value, labels: &Value) -> bool {
    wanted.as_map().iter().all(|(key, value)| {
        let label = labels.get(key);
        !label.is_null() && label.as_str() == value.as_str()
    })
}

/// Whether a `LabelSelector` selects these labels. An empty selector selects everything, and a missing one nothing.
pub fn matches(selector: &Value, labels: &Value) -> bool {
    !selector.is_null()
        && has_all(selector.get("matchLabels"), labels)
        && selector.list("matchExpressions").iter().all(|term| meets(term, labels.get(term.str("key"))))
}

/// Whether a label's value meets one entry of `matchExpressions`.
pub fn meets(requirement: &Value, label: &Value) -> bool {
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

/// Writes labels as `a=b,c=d`, the form that is typed after `-l`.
pub fn describe(pairs: &Value) -> String {
    pairs.as_map().iter().map(|(key, value)| format!("{key}={value}")).collect::<Vec<_>>().join(",")
}

/// Writes a whole `LabelSelector`.
pub fn describe_selector(selector: &Value) -> String {
    let pairs = Some(describe(selector.get("matchLabels"))).filter(|pairs| !pairs.is_empty());
    pairs
        .into_iter()
        .chain(selector.list("matchExpressions").iter().map(describe_requirement))
        .collect::<Vec<_>>()
        .join(",")
}

/// Writes one entry of `matchExpressions`, such as `zone In (a, b)`.
pub fn describe_requirement(requirement: &Value) -> String {
    let (key, operator) = (requirement.str("key"), requirement.str("operator"));
    match requirement.strings("values").collect::<Vec<_>>().join(", ") {
        values if values.is_empty() => format!("{key} {operator}"),
        values => format!("{key} {operator} ({values})"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn selects(selector: &str) -> bool {
        let labels = serde_saphyr::from_str("{app: web, tier: '3', blank: ''}").unwrap();
        matches(&serde_saphyr::from_str(selector).unwrap(), &labels)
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
