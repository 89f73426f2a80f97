//! The patterns of the setting `protected`. One that matched nothing by mistake would fail in silence.

use model::text::{check_glob, glob};
use model::{ObjectRef, Resource};

/// Why the pattern cannot mean what its writer wanted.
pub fn check(pattern: &str) -> Result<(), String> {
    check_glob(&pattern.to_lowercase())?;
    let parts: Vec<_> = pattern.split('/').collect();
    // Alternatives bring commas and slashes of their own.
    let is_plain = !pattern.contains('{');
    if pattern.contains(char::is_whitespace) || (is_plain && pattern.contains(',')) {
        Err("it has a space or a comma; give several patterns as a list".into())
    } else if !pattern.contains(['/', '*']) || parts.contains(&"") || (is_plain && parts.len() > 3) {
        Err("it is neither Kind/name nor Kind/namespace/name".into())
    } else {
        Ok(())
    }
}

/// The kind that a pattern spells out, if no wildcard stands in it.
pub fn kind_word(pattern: &str) -> Option<&str> {
    Some(pattern.split_once('/')?.0).filter(|word| !word.contains(['*', '?', '[', '{']))
}

/// The kind may be written in any way that kubectl takes.
pub(crate) fn covers(pattern: &str, resource: &Resource, object: &ObjectRef) -> bool {
    let matches = glob(&pattern.to_lowercase(), false);
    let qualified = resource.qualified_name();
    let written = kind_word(pattern).filter(|word| resource.answers_to(word));
    let spellings = [&resource.kind, &resource.plural, &qualified].into_iter().chain(&resource.short_names);
    spellings.map(String::as_str).chain(written).any(|kind| {
        [&object.path(), object.name.as_str()].iter().any(|name| matches(&format!("{kind}/{name}").to_lowercase()))
    })
}

#[cfg(test)]
mod tests {
    use model::kinds::APPLICATION;

    use super::*;

    #[test]
    fn a_kind_is_protected_however_kubectl_would_name_it() {
        let (resource, root) = (Resource::presumed(APPLICATION), ObjectRef::new(APPLICATION, "argocd", "root"));
        let covering = "Application/root app/root Applications/r* applications.argoproj.io/argocd/root \
                        Application.v1alpha1.argoproj.io/root {app,deploy}/root {app/argocd/root,no/a} */argocd/* *";
        for pattern in covering.split(' ') {
            assert_eq!((check(pattern), covers(pattern, &resource, &root)), (Ok(()), true), "{pattern}");
        }
        for pattern in ["appset/root", "app/roots", "app/other/root", "applications.app.k8s.io/root", "argocd/root"] {
            assert!(!covers(pattern, &resource, &root), "{pattern}");
        }
    }

    #[test]
    fn a_pattern_that_can_match_nothing_is_refused() {
        for (pattern, why) in [
            ("Node/master-[0-2", "unclosed character class"),
            ("Node/{a,b", "unclosed alternate group"),
            ("Node/a Node/b", "as a list"),
            ("Node/a,b", "as a list"),
            ("root", "neither"),
            ("Node/", "neither"),
            ("apps/v1/Deployment/web", "neither"),
        ] {
            assert!(check(pattern).unwrap_err().contains(why), "{pattern}");
        }
    }
}
