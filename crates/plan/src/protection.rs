//! The patterns of the setting `protected`. One that matched nothing by mistake would fail in silence.

use objects::kinds::qualify;
use objects::text::{check_glob, glob};
use objects::{ObjectRef, Resource};
use products::kubernetes::NAMESPACE;

/// Why a pattern cannot mean what its writer wanted.
#[derive(Debug, thiserror::Error)]
pub enum BadPattern {
    #[error(transparent)]
    Glob(#[from] objects::text::InvalidGlob),
    #[error("it has a space or a comma; give several patterns as a list")]
    Several,
    #[error("it is neither Kind/name nor Kind/namespace/name")]
    Shape,
    #[error("name the operator's objects, as in sub/NAME and csv/NAME.*")]
    Operator,
}

pub fn check(pattern: &str) -> Result<(), BadPattern> {
    check_glob(&pattern.to_lowercase())?;
    let parts: Vec<_> = pattern.split('/').collect();
    // A pattern with alternatives in braces may have commas and further slashes.
    let is_plain = !pattern.contains('{');
    if pattern.contains(char::is_whitespace) || (is_plain && pattern.contains(',')) {
        Err(BadPattern::Several)
    } else if (parts.len() == 1 && !pattern.starts_with('*')) || parts.contains(&"") || (is_plain && parts.len() > 3) {
        Err(BadPattern::Shape)
    } else if kind_word(pattern).is_some_and(|word| ["operator", "operators"].contains(&&*word.to_lowercase())) {
        // `down` takes that word, but no step is on an object of that kind.
        Err(BadPattern::Operator)
    } else {
        Ok(())
    }
}

/// The kind that a pattern spells out, if no wildcard stands in it.
pub fn kind_word(pattern: &str) -> Option<&str> {
    Some(pattern.split_once('/')?.0).filter(|word| !objects::text::has_wildcard(word))
}

/// All the ways in which `oc` takes a resource's kind.
fn spellings(pattern: &str, resource: &Resource) -> Vec<String> {
    let mut spellings = vec![resource.kind.clone(), resource.plural.clone()];
    spellings.extend([qualify(&resource.kind, &resource.group), resource.qualified_name()]);
    spellings.extend(resource.short_names.iter().cloned());
    spellings.extend(kind_word(pattern).filter(|word| resource.answers_to(word)).map(String::from));
    if resource.as_kind() == NAMESPACE {
        spellings.extend(["project", "projects", "project.project.openshift.io"].map(String::from));
    }
    spellings
}

/// Tells which objects of one resource the pattern covers.
pub fn matcher(pattern: &str, resource: &Resource) -> impl Fn(&ObjectRef) -> bool + use<> {
    let spellings = spellings(pattern, resource);
    let matches = glob(&pattern.to_lowercase(), false);
    move |object| {
        let names = [&object.path(), object.name.as_str()];
        spellings.iter().any(|kind| names.iter().any(|name| matches(&format!("{kind}/{name}").to_lowercase())))
    }
}

/// Tells which resources the pattern may cover objects of. Where its kind cannot be told from the rest, that is all.
pub(crate) fn kind_matcher(pattern: &str) -> impl Fn(&Resource) -> bool {
    let kind = pattern.split_once('/').map(|(kind, _)| kind.to_lowercase());
    let matches = kind.filter(|kind| check_glob(kind).is_ok()).map(|kind| glob(&kind, false));
    move |resource| {
        let names_it = |matches: &dyn Fn(&str) -> bool| {
            spellings(pattern, resource).iter().any(|spelling| matches(&spelling.to_lowercase()))
        };
        matches.as_ref().is_none_or(|matches| names_it(matches))
    }
}

#[cfg(test)]
mod tests {
    use products::argocd::APPLICATION;

    use super::*;

    #[test]
    fn a_kind_is_protected_however_kubectl_would_name_it() {
        let (resource, root) =
            (products::registry().resource(APPLICATION), ObjectRef::new(APPLICATION, "argocd", "root"));
        let covering = "Application/root app/root Applications/r* applications.argoproj.io/argocd/root \
                        Application.v1alpha1.argoproj.io/root {application.argoproj.io,sub}/root \
                        {app/argocd/root,no/a} */argocd/* *";
        for pattern in covering.split(' ') {
            assert_eq!((check(pattern).is_ok(), matcher(pattern, &resource)(&root)), (true, true), "{pattern}");
        }
        for pattern in ["appset/root", "app/roots", "app/other/root", "applications.app.k8s.io/root", "argocd/root"] {
            assert!(!matcher(pattern, &resource)(&root), "{pattern}");
        }
        assert!(matcher("project/prod", &products::registry().resource(NAMESPACE))(&ObjectRef::new(
            NAMESPACE, "", "prod"
        )));
    }

    #[test]
    fn a_pattern_that_can_match_nothing_is_refused() {
        for (pattern, why) in [
            ("Node/master-[0-2", "unclosed character class"),
            ("Node/{a,b", "unclosed alternate group"),
            ("Node/a Node/b", "as a list"),
            ("Node/a,b", "as a list"),
            ("root", "neither"),
            ("gpu-*", "neither"),
            ("operator/nfd", "sub/NAME"),
            ("Node/", "neither"),
            ("apps/v1/Deployment/web", "neither"),
        ] {
            assert!(check(pattern).unwrap_err().to_string().contains(why), "{pattern}");
        }
    }
}
