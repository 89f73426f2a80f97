//! What `check` found, for a pipeline: GitHub's annotations, SARIF, GitLab's code quality report and JUnit XML.

use std::collections::BTreeSet;

use api::push::{Effect, Impact};
use api::report::{Cause, Checked, RulePage};
use api::{Gap, Severity};
use serde_json::{Value, json};

use crate::layout::clean;
use crate::push::{describe, targets};

pub(crate) fn place(cause: &Cause) -> (&str, usize) {
    cause.location.as_ref().map_or(("", 1), |location| (&location.file, location.line))
}

pub(crate) fn advice(cause: &Cause) -> &str {
    cause.remedy.steps.first().map_or("", |step| &step.text)
}

/// The cause's file from the top of the repository. `prefix` is the path from there to the folder that was checked.
pub(crate) fn path(prefix: &str, cause: &Cause) -> String {
    let mut parts: Vec<&str> = Vec::new();
    for part in prefix.split('/').chain(place(cause).0.split('/')).filter(|part| !matches!(*part, "" | ".")) {
        match parts.last() {
            Some(last) if part == ".." && *last != ".." => _ = parts.pop(),
            _ => parts.push(part),
        }
    }
    format!("{}{}", if prefix.starts_with('/') { "/" } else { "" }, parts.join("/"))
}

/// The effects of a push that are more than a note, each with its sentence and its apps.
fn grave_effects(checked: &Checked) -> impl Iterator<Item = (&Effect, String)> {
    let effects = checked.push.iter().flat_map(|push| &push.effects).filter(|effect| effect.impact > Impact::Note);
    effects.map(|effect| (effect, format!("{}. In {}", effect.summary, describe(&targets(&effect.places), 6))))
}

/// GitHub's workflow commands, which become annotations.
pub fn github(checked: &Checked, prefix: &str) -> String {
    let data = |text: &str| clean(text).replace('%', "%25");
    let property = |text: &str| data(text).replace(':', "%3A").replace(',', "%2C");
    let finding = |cause: &Cause| {
        format!(
            "::{} file={},line={},title={}::{}%0A{}.\n",
            cause.severity,
            property(&path(prefix, cause)),
            place(cause).1,
            cause.rule,
            data(&cause.summary),
            data(advice(cause))
        )
    };
    let gaps = checked
        .gaps
        .iter()
        .map(|gap| format!("::notice title=not checked::{}\n", data(&format!("{}: {}", gap.what, gap.why))));
    let effects = grave_effects(checked).map(|(effect, text)| {
        let level = if effect.impact == Impact::Disruptive { "notice" } else { "warning" };
        format!("::{level} title={}::{}.\n", effect.impact, data(&text))
    });
    checked.causes.iter().map(finding).chain(effects).chain(gaps).collect()
}

pub fn sarif(checked: &Checked, prefix: &str, pages: &[RulePage]) -> String {
    let used: BTreeSet<_> = checked.causes.iter().map(|cause| cause.rule).collect();
    let rules: Vec<_> = pages.iter().filter(|page| used.contains(page.id)).map(sarif_rule).collect();
    let results: Vec<_> = checked.causes.iter().map(|cause| sarif_result(cause, prefix)).collect();
    let note = |gap: &Gap| json!({"level": "note", "message": {"text": format!("{}: {}", gap.what, gap.why)}});
    let run = json!({
        "tool": {"driver": {"name": "refloat", "version": env!("CARGO_PKG_VERSION"), "rules": rules}},
        "results": results,
        "invocations": [{
            "executionSuccessful": !checked.gaps.iter().any(|gap| gap.critical),
            "toolExecutionNotifications": checked.gaps.iter().map(note).collect::<Vec<_>>(),
        }],
    });
    let log = json!({"version": "2.1.0", "$schema": "https://json.schemastore.org/sarif-2.1.0.json", "runs": [run]});
    format!("{log:#}\n")
}

fn sarif_rule(page: &RulePage) -> Value {
    json!({
        "id": page.id,
        "shortDescription": {"text": page.title},
        "fullDescription": {"text": page.in_repository.unwrap_or(page.detects)},
        "help": {"text": page.why},
    })
}

fn sarif_result(cause: &Cause, prefix: &str) -> Value {
    json!({
        "ruleId": cause.rule,
        "level": cause.severity,
        "message": {"text": format!("{}. {}.", cause.summary, advice(cause))},
        // GitHub tells alerts apart only by the second key. A true hash of the line could give a secret away.
        "partialFingerprints": {"refloat/v1": cause.id, "primaryLocationLineHash": format!("{}:1", cause.id)},
        "locations": [{"physicalLocation": {
            "artifactLocation": {"uri": percent_encode(&path(prefix, cause))},
            "region": {"startLine": place(cause).1},
        }}],
    })
}

fn percent_encode(path: &str) -> String {
    let mut uri = String::new();
    for byte in path.bytes() {
        if byte.is_ascii_alphanumeric() || b"/-._~".contains(&byte) {
            uri.push(char::from(byte));
        } else {
            uri += &format!("%{byte:02X}");
        }
    }
    uri
}

/// Each finding is a test, which fails if its severity is `failing_from` or higher. Each gap is a skipped test, and
/// each effect with an impact in `failing` is a failed one.
pub fn junit(checked: &Checked, prefix: &str, failing_from: Severity, failing: &[Impact]) -> String {
    let xml =
        |text: &str| clean(text).replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;").replace('"', "&quot;");
    let case = |class: &str, name: &str, body: String| {
        format!("  <testcase classname=\"{}\" name=\"{}\">{body}</testcase>\n", xml(class), xml(name))
    };
    let finding = |cause: &Cause| {
        let (summary, advice) = (xml(&cause.summary), xml(advice(cause)));
        let body = if cause.severity >= failing_from {
            format!("<failure message=\"{summary}\">{advice}</failure>")
        } else {
            format!("<system-out>{summary}. {advice}</system-out>")
        };
        case(cause.rule, &format!("{}:{}", path(prefix, cause), place(cause).1), body)
    };
    let mut cases: Vec<_> = checked.causes.iter().map(finding).collect();
    for gap in &checked.gaps {
        cases.push(case("not-checked", &gap.what, format!("<skipped message=\"{}\"/>", xml(&gap.why))));
    }
    if checked.causes.is_empty() {
        cases.push(case("refloat", "check", String::new()));
    }
    let mut failures = checked.causes.iter().filter(|cause| cause.severity >= failing_from).count();
    for (effect, text) in grave_effects(checked).filter(|(effect, _)| failing.contains(&effect.impact)) {
        cases.push(case(effect.id, &effect.summary, format!("<failure message=\"{}\"/>", xml(&text))));
        failures += 1;
    }
    let head = format!(
        "<testsuite name=\"refloat check\" tests=\"{}\" failures=\"{failures}\" skipped=\"{}\">",
        cases.len(),
        checked.gaps.len()
    );
    format!("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n{head}\n{}</testsuite>\n", cases.concat())
}

/// GitLab's code quality report.
pub fn gitlab(checked: &Checked, prefix: &str) -> String {
    let issue = |cause: &Cause| {
        json!({
            "description": format!("{}. {}.", cause.summary, advice(cause)),
            "check_name": cause.rule,
            "fingerprint": cause.id,
            "severity": if cause.severity == Severity::Error { "critical" } else { "minor" },
            "location": {"path": path(prefix, cause), "lines": {"begin": place(cause).1}},
        })
    };
    format!("{:#}\n", Value::Array(checked.causes.iter().map(issue).collect()))
}
