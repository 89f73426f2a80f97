//! The CEL rules of a CRD.

use std::sync::OnceLock;

use objects::Value;
use objects::text::{brief, has_word};
use sandbox::{Expression, Variables};

pub(crate) struct Rule {
    source: String,
    pub(crate) message: String,
    compiled: OnceLock<Option<Expression>>,
}

impl Rule {
    /// `None` for a rule about a change, which needs the object that is on the cluster.
    pub(crate) fn of(validation: &Value) -> Option<Self> {
        let source = validation.text("rule").filter(|rule| !rule.contains("oldSelf"))?;
        // `messageExpression` is passed over, since it may quote a secret value.
        let message = brief(validation.text("message").unwrap_or(source), 200);
        Some(Rule { source: source.into(), message, compiled: OnceLock::new() })
    }

    /// `None` if the rule cannot be run, as when it calls a function that only the API server has.
    pub(crate) fn holds(&self, variables: &Variables) -> Option<bool> {
        self.compiled.get_or_init(|| Expression::compile(&self.source).ok()).as_ref()?.holds(variables).ok()
    }
}

/// The name by which a rule reaches a field.
pub(crate) fn escaped(key: &str) -> String {
    const RESERVED: &str = "true false null in as break const continue else for function if import let loop package \
        namespace return var void while";
    if has_word(RESERVED, key) {
        return format!("__{key}__");
    }
    key.replace("__", "__underscores__").replace('.', "__dot__").replace('-', "__dash__").replace('/', "__slash__")
}

/// Makes the fields with reserved names reachable by those names too, as newer releases of Kubernetes do.
pub(crate) fn with_plain_names(value: &Value) -> Value {
    match value {
        Value::List(items) => Value::List(items.iter().map(with_plain_names).collect()),
        Value::Map(entries) => {
            let mut all = Vec::from_iter(entries.iter().map(|(key, inner)| (key.clone(), with_plain_names(inner))));
            let is_reserved = |key: &str| escaped(key.trim_matches('_')) == key && key.starts_with("__");
            let plain = all.iter().filter(|(key, _)| is_reserved(key));
            let plain = Vec::from_iter(plain.map(|(key, inner)| (key.trim_matches('_').into(), inner.clone())));
            all.extend(plain);
            Value::map(all)
        }
        other => other.clone(),
    }
}
