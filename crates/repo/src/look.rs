//! Tells from a file's text whether it is a manifest, a template for one, or something else. It does not parse the
//! text, so that a manifest with a syntax error still counts as one.

use std::path::Path;
use std::sync::LazyLock;

use regex::Regex;

const KEYS: [&str; 3] = ["apiVersion", "kind", "metadata"];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Look {
    Manifest,
    /// A manifest that Helm, Jinja, ytt or another tool has to fill in before it is YAML.
    Template,
    Jsonnet,
    Other,
}

impl Look {
    /// `path` is relative to the repository.
    pub(crate) fn of(path: &Path, text: &str) -> Self {
        match () {
            () if path.extension().is_some_and(|extension| extension == "jsonnet") => Look::Jsonnet,
            () if !has_keys_of_manifest(text) => Look::Other,
            () if is_template(path, text) => Look::Template,
            () => Look::Manifest,
        }
    }
}

/// Two of the three keys are enough, since the mistake may be in the third.
fn has_keys_of_manifest(text: &str) -> bool {
    let mut lines = text.lines().map(str::trim_end).filter(|line| {
        let content = line.trim_start();
        !content.is_empty() && !content.starts_with('#') && content != "---"
    });
    let Some(first) = lines.next() else { return false };
    let content = first.trim_start();
    if content.trim_start_matches("--- ").starts_with('{') && !content.starts_with("{{") && !content.starts_with("{%") {
        return KEYS.iter().all(|key| text.contains(key));
    }
    let indent = first.strip_suffix(content).unwrap_or_default();
    let starts = |line: &str, key: &str| {
        let rest = line.strip_prefix(indent).and_then(|line| line.trim_start_matches('"').strip_prefix(key));
        rest.is_some_and(|rest| rest.trim_start_matches(['"', ' ']).starts_with(':'))
    };
    KEYS.iter().filter(|key| text.lines().any(|line| starts(line, key))).count() >= 2
}

/// Whether a tool has to fill in the text before it is YAML. Braces within a text do not
/// count, since alerts, dashboards and ApplicationSets are full of them.
pub(crate) fn is_template(path: &Path, text: &str) -> bool {
    static ACTION: LazyLock<Option<Regex>> = LazyLock::new(|| {
        let as_value = r#"^(- +)*([^\s"'#][^"'#]*: +)?\[?\$?\{\{.*\}\}"#;
        Regex::new(&format!(r"{as_value}|^(\{{[%#]|\{{\{{|%\{{|<%|\$\{{?\w+\}}?$)|(^|\s)#@[ a-z]")).ok()
    });
    if !["{{", "{%", "%{", "<%", "#@", "$"].iter().any(|sign| text.contains(sign)) {
        return false;
    }
    let name = path.to_string_lossy();
    let is_named_so = ["templates/", "skeleton/", "{{", ".j2.", ".tpl.", ".tmpl.", ".gotmpl.", ".template."]
        .iter()
        .any(|sign| name.contains(sign));
    (is_named_so && text.contains("{{") && !text.contains("kind: ApplicationSet"))
        || ACTION.as_ref().is_some_and(|action| lines_outside_texts(text).any(|line| action.is_match(line)))
}

/// The lines that do not continue a text, without their indentation.
fn lines_outside_texts(text: &str) -> impl Iterator<Item = &str> {
    // A line belongs to the text that is open if it is indented at least this far.
    let mut inside_from = usize::MAX;
    text.lines().filter_map(move |line| {
        let content = line.trim();
        if content.is_empty() || line.len() - line.trim_start().len() >= inside_from {
            return None;
        }
        let entry = line.trim_start_matches([' ', '-']);
        let (column, entry) = (line.len() - entry.len(), entry.split(" #").next().unwrap_or(entry).trim_end());
        inside_from = match entry.split_once(": ") {
            _ if entry.is_empty() || entry.ends_with(':') || entry.starts_with('#') => usize::MAX,
            Some((key, _)) if key.matches(['"', '\'']).count() % 2 == 0 => column + 1,
            _ => column,
        };
        Some(content)
    })
}

/// Whether the file is named as the values of a chart are.
pub(crate) fn is_named_as_values(path: &Path) -> bool {
    let says_values = |part: Option<&Path>| {
        part.and_then(Path::file_name).is_some_and(|name| name.to_string_lossy().to_lowercase().contains("values"))
    };
    is_yaml(path) && (says_values(Some(path)) || says_values(path.parent()))
}

pub(crate) fn is_yaml(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension == "yaml" || extension == "yml")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_template_is_told_from_a_manifest_that_holds_braces_or_a_mistake() {
        let look = |rest: &str| Look::of(Path::new("a.yaml"), &format!("apiVersion: v1\nkind: A\n{rest}"));
        for rest in ["name: {{ name }}", "{% if a %}", "- {{ item }}", "a: #@ data.values.a", "${BLOCK}", "%{ if a }"] {
            assert_eq!(look(rest), Look::Template, "{rest}");
        }
        for rest in [
            "a: '{{ b }}'",
            "a:\n  \"b\n  {{ c }}\"",
            "a: b\n  {{ c }}",
            "a: |-\n  {{ range . }}\n  b: {{ c }}",
            "a: {{ b",
            "a: ${B}",
            "\ta: \"b: {{ c }}",
        ] {
            assert_eq!(look(rest), Look::Manifest, "{rest}");
        }
        let task = "- name: a\n  k8s:\n    apiVersion: v1\n    kind: A\n    metadata: {}";
        assert_eq!(Look::of(Path::new("a.yaml"), task), Look::Other);
    }
}
