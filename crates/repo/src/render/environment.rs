//! Argo CD's build variables, such as `$ARGOCD_APP_NAME`, which it fills into some settings of an app.

use objects::Value;

use super::Request;

fn value_of<'r>(name: &str, request: &'r Request) -> &'r str {
    match name {
        "$" => "$",
        "ARGOCD_APP_NAME" => &request.app,
        "ARGOCD_APP_NAMESPACE" => &request.namespace,
        "ARGOCD_APP_PROJECT_NAME" => &request.project,
        "ARGOCD_APP_SOURCE_PATH" => request.source.str("path"),
        "ARGOCD_APP_SOURCE_REPO_URL" => request.source.str("repoURL"),
        "ARGOCD_APP_SOURCE_TARGET_REVISION" => request.source.text("targetRevision").unwrap_or("HEAD"),
        // The stand-in for the commit has a letter, since Helm would take digits alone for a number.
        "ARGOCD_APP_REVISION" => "a000000000000000000000000000000000000000",
        "ARGOCD_APP_REVISION_SHORT" => "a000000",
        "ARGOCD_APP_REVISION_SHORT_8" => "a0000000",
        _ => "",
    }
}

/// Replaces each `$NAME` and `${NAME}`. An unknown name gives nothing, and `$$` gives one dollar sign.
pub(super) fn expanded(text: &str, request: &Request) -> String {
    let (mut result, mut rest) = (String::new(), text);
    while let Some((before, after)) = rest.split_once('$') {
        let is_special = after.starts_with(|c: char| c.is_ascii_digit() || "*#$@!?-".contains(c));
        let end = after.find(|c: char| !c.is_ascii_alphanumeric() && c != '_').unwrap_or(after.len());
        let (name, following) = match after.strip_prefix('{') {
            Some(inner) => inner.split_once('}').unwrap_or(("", inner)),
            None if is_special => after.split_at(1),
            None if end == 0 => ("$", after),
            None => after.split_at(end),
        };
        result.extend([before, value_of(name, request)]);
        rest = following;
    }
    result + rest
}

/// Like [`expanded`], for a value file. Its first folder may be the `$ref` of another source, which stays.
pub(super) fn expanded_path(path: &str, request: &Request) -> String {
    match path.split_once('/') {
        Some((first, rest)) if first.starts_with('$') && !first.starts_with("${") && !first.contains("ARGOCD_") => {
            format!("{first}/{}", expanded(rest, request))
        }
        _ => expanded(path, request),
    }
}

/// The app's settings for kustomize, with the variables filled in where Argo CD does that.
pub(super) fn kustomize_settings(request: &Request) -> Value {
    let mut settings = request.source.get("kustomize").clone();
    if settings.has("images") {
        settings.set("images", settings.strings("images").map(|image| expanded(image, request)).collect());
    }
    let annotations = settings.flag("commonAnnotationsEnvsubst").then_some("commonAnnotations");
    for key in annotations.into_iter().chain(["commonLabels"]) {
        let Some(Value::Map(entries)) = settings.get_mut(key) else { continue };
        let filled = |value: &Value| Value::from(expanded(value.as_str(), request).as_str());
        *entries = entries.iter().map(|(name, value)| (name.clone(), filled(value))).collect();
    }
    settings
}
