use objects::Value;
use objects::sensitive::is_sensitive_at;

use crate::kubernetes::kinds::CRD;
use crate::kubernetes::rollout::schema::dotted;
use crate::kubernetes::rollout::{CheckFinding, CheckRule, RestsOn, Rollout, below, is_app_kind, is_generator_kind};

pub(super) const RULE: CheckRule = CheckRule {
    id: "placeholder-left",
    title: "A placeholder is still there after rendering",
    detects: "A value such as `patch-me`, `CHANGEME`, `<your-domain>` or `${DOMAIN}`, or a `{{key}}` that an \
              ApplicationSet did not fill in. It is an error in a name, a namespace or an app's source, unless the \
              folder was checked without any Application.",
    why: "An overlay was meant to replace it.",
    repair: "Set the value, or patch it in the overlay.",
    rests_on: RestsOn::WholeApp,
    check,
};

fn check(rollout: &Rollout<'_>) -> Vec<CheckFinding> {
    let mut findings = Vec::new();
    let declared = rollout
        .items
        .iter()
        .copied()
        .filter(|item| item.kind() != CRD && !is_app_kind(item.kind()) && !is_generator_kind(item.kind()));
    for item in declared.chain(rollout.apps()) {
        let mut texts = Vec::new();
        collect(String::new(), &item.body, &mut texts);
        let is_vital = |pointer: &str| {
            ["/metadata/name", "/spec/source/", "/spec/destination/", "/spec/channel", "/spec/host"]
                .iter()
                .any(|start| pointer.starts_with(start))
                && !pointer.contains("/helm/")
        };
        // Nothing expands variables in what is applied from Git. Only a template has parameters of its own.
        let has_variable = |pointer: &str, text: &str| {
            let takes_none = ["/host", "/image", "/metadata/name", "/metadata/namespace", "/storageClassName"];
            text.contains("${")
                && item.kind().name != "Template"
                && rollout.is_synced(item)
                && takes_none.iter().any(|end| pointer.ends_with(end))
        };
        let unfilled = |pointer: &str, text: &str| {
            let is_key = is_app_kind(item.kind()) && is_vital(pointer) && text.contains("{{");
            (is_key || has_variable(pointer, text)).then(|| text.to_owned())
        };
        let found = texts.iter().filter_map(|(pointer, text)| {
            Some((pointer, super::placeholder_in(text).map(String::from).or(unfilled(pointer, text))?))
        });
        if let Some((pointer, word)) = found.min_by_key(|(pointer, _)| !is_vital(pointer)) {
            // The value is not shown if it may be a password or an address with one, of which the placeholder is only a
            // part.
            let what = match is_sensitive_at(pointer) || pointer.contains("/helm/") {
                true => format!("a placeholder in {}", dotted(pointer)),
                false => format!("the placeholder {word}"),
            };
            let finding = CheckFinding::at(
                item,
                pointer,
                format!("{} still holds {what}", item.title()),
                "set the value, or patch it in the overlay",
            );
            findings.push(finding.error_if(is_vital(pointer) && !rollout.is_library));
        }
    }
    findings
}

/// Collects each short text with its JSON pointer. Long texts are skipped, since a script or a file may well mention
/// placeholders.
fn collect<'a>(pointer: String, value: &'a Value, into: &mut Vec<(String, &'a str)>) {
    match value {
        Value::Text(text) if text.len() < 200 && !text.contains('\n') => into.push((pointer, text)),
        Value::List(items) => {
            (0..).zip(items.iter()).for_each(|(at, item): (usize, _)| collect(format!("{pointer}/{at}"), item, into))
        }
        Value::Map(entries) => entries.iter().for_each(|(key, value)| collect(below(&pointer, key), value, into)),
        _ => {}
    }
}
