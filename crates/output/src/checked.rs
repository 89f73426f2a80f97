//! What `check` found, for people and for the tools around a pull request.

use std::collections::BTreeSet;

use model::Severity;
use model::report::{Cause, Checked, RulePage};
use model::text::{counted, enumerate};
use serde_json::json;

use crate::layout::*;

fn place(cause: &Cause) -> (&str, usize) {
    cause.location.as_ref().map_or(("", 1), |location| (&location.file, location.line))
}

fn cure(cause: &Cause) -> &str {
    cause.remedy.steps.first().map_or("", |step| &step.text)
}

pub fn diff(diff: &str) -> String {
    let style = |line: &str| match line.chars().next() {
        Some('+') => GOOD,
        Some('-') => anstyle::AnsiColor::Red.on_default(),
        _ => PLAIN,
    };
    diff.lines().map(|line| paint(style(line), &line.replace('\t', "    ")) + "\n").collect()
}

pub fn text(checked: &Checked, layout: Layout) -> String {
    let mut page = Page::new(layout);
    if !checked.diff.is_empty() {
        page.text += &(diff(&checked.diff) + "\n");
    }
    for cause in &checked.causes {
        let (file, line) = place(cause);
        page.line(crate::report::headline(cause));
        page.line(format!("  {} {}:{line}", paint(DIM, "-->"), clean(file)));
        if let Some(location) = cause.location.as_ref().filter(|location| !location.snippet.is_empty()) {
            page.line(format!("  {} {}", paint(DIM, &format!("{line:>4} |")), clean(&location.snippet)));
        }
        if !cause.blocks.is_empty() {
            page.labelled("holds", &enumerate(cause.blocks.iter().map(|app| &app.name)));
        }
        page.labelled(
            "remedy",
            &format!("{}.{}", cure(cause), if checked.fixable.contains(&cause.id) { " --fix does that." } else { "" }),
        );
        page.line("");
    }
    if !checked.gaps.is_empty() {
        page.gaps(&checked.gaps);
        page.line("");
    }
    let count = |severity| checked.causes.iter().filter(|cause| cause.severity == severity).count();
    let counts = [(count(Severity::Error), "error"), (count(Severity::Warning), "warning")]
        .into_iter()
        .filter(|(count, _)| *count > 0);
    let verdict = match enumerate(counts.map(|(count, noun)| counted(count, noun))) {
        counts if !counts.is_empty() => paint(BOLD, &format!("{counts}.")),
        _ if checked.gaps.iter().any(|gap| gap.critical) => {
            paint(severity(Severity::Warning), "No verdict: no app could be rendered.")
        }
        _ if checked.gaps.is_empty() => paint(GOOD, "Nothing found that would stall the rollout."),
        _ => paint(GOOD, "Nothing found in what could be rendered."),
    };
    let scope = match checked.is_library {
        true => format!(
            "There is no Application, so {} checked as one app",
            if checked.apps == 1 { "the folder was".into() } else { format!("each of {} folders was", checked.apps) }
        ),
        false => format!("Checked {} from {}", counted(checked.apps, "app"), enumerate(&checked.roots)),
    };
    let notes = [
        (
            checked.calls_unknown,
            format!(
                " The rights of {} of {} calls in scripts could not be judged.",
                checked.calls_unknown,
                checked.calls_unknown + checked.calls_judged
            ),
        ),
        (checked.ignored, format!(" {} ignored.", checked.ignored)),
    ];
    let notes: String = notes.into_iter().filter(|(count, _)| *count > 0).map(|(_, note)| note).collect();
    page.line(format!("{verdict} {}", clean(&format!("{scope}, with {}.{notes}", counted(checked.objects, "object")))));
    page.text
}

/// `prefix` leads from the working folder to the one that was checked.
fn path(prefix: &str, cause: &Cause) -> String {
    let prefix = prefix.trim_start_matches("./").trim_end_matches('/');
    if matches!(prefix, "" | ".") { place(cause).0.into() } else { format!("{prefix}/{}", place(cause).0) }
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
            data(cure(cause))
        )
    };
    let gaps = checked
        .gaps
        .iter()
        .map(|gap| format!("::notice title=not checked::{}\n", data(&format!("{}: {}", gap.what, gap.why))));
    checked.causes.iter().map(finding).chain(gaps).collect()
}

pub fn sarif(checked: &Checked, prefix: &str, pages: &[RulePage]) -> String {
    let used: BTreeSet<_> = checked.causes.iter().map(|cause| cause.rule).collect();
    let rule = |page: &RulePage| json!({"id": page.id, "shortDescription": {"text": page.title}, "fullDescription": {"text": page.in_repository.unwrap_or(page.detects)}, "help": {"text": page.why}});
    let uri = |path: String| {
        path.bytes()
            .map(|byte| {
                if byte.is_ascii_alphanumeric() || b"/-._~".contains(&byte) {
                    char::from(byte).into()
                } else {
                    format!("%{byte:02X}")
                }
            })
            .collect::<String>()
    };
    let result = |cause: &Cause| {
        json!({"ruleId": cause.rule, "level": cause.severity, "message": {"text": format!("{}. {}.", cause.summary, cure(cause))},
            "partialFingerprints": {"refloat/v1": cause.id},
            "locations": [{"physicalLocation": {"artifactLocation": {"uri": uri(path(prefix, cause))}, "region": {"startLine": place(cause).1}}}]})
    };
    let gaps: Vec<_> = checked
        .gaps
        .iter()
        .map(|gap| json!({"level": "note", "message": {"text": format!("{}: {}", gap.what, gap.why)}}))
        .collect();
    let driver = json!({"name": "refloat", "version": env!("CARGO_PKG_VERSION"), "rules": pages.iter().filter(|page| used.contains(page.id)).map(rule).collect::<Vec<_>>()});
    let run = json!({"tool": {"driver": driver}, "results": checked.causes.iter().map(result).collect::<Vec<_>>(),
        "invocations": [{"executionSuccessful": !checked.gaps.iter().any(|gap| gap.critical), "toolExecutionNotifications": gaps}]});
    format!(
        "{:#}\n",
        json!({"version": "2.1.0", "$schema": "https://json.schemastore.org/sarif-2.1.0.json", "runs": [run]})
    )
}

/// A finding below `failing_from` is a test that passes, and a gap one that is skipped.
pub fn junit(checked: &Checked, prefix: &str, failing_from: Severity) -> String {
    let xml =
        |text: &str| clean(text).replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;").replace('"', "&quot;");
    let case = |class: &str, name: &str, body: String| {
        format!("  <testcase classname=\"{}\" name=\"{}\">{body}</testcase>\n", xml(class), xml(name))
    };
    let finding = |cause: &Cause| {
        let (summary, cure) = (xml(&cause.summary), xml(cure(cause)));
        let body = if cause.severity >= failing_from {
            format!("<failure message=\"{summary}\">{cure}</failure>")
        } else {
            format!("<system-out>{summary}. {cure}</system-out>")
        };
        case(cause.rule, &format!("{}:{}", path(prefix, cause), place(cause).1), body)
    };
    let gaps = checked
        .gaps
        .iter()
        .map(|gap| case("not-checked", &gap.what, format!("<skipped message=\"{}\"/>", xml(&gap.why))));
    let cases: Vec<_> = checked
        .causes
        .iter()
        .map(finding)
        .chain(gaps)
        .chain(checked.causes.is_empty().then(|| case("refloat", "check", String::new())))
        .collect();
    let failures = checked.causes.iter().filter(|cause| cause.severity >= failing_from).count();
    let head = format!(
        "<testsuite name=\"refloat check\" tests=\"{}\" failures=\"{failures}\" skipped=\"{}\">",
        cases.len(),
        checked.gaps.len()
    );
    format!("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n{head}\n{}</testsuite>\n", cases.concat())
}

/// What `pin` and `overlay new` did.
pub fn edited(edited: &model::change::Edited, layout: Layout) -> String {
    let mut page = Page::new(layout);
    if !edited.diff.is_empty() {
        page.text += &format!("{}\n", diff(&edited.diff));
    }
    edited.checked.iter().for_each(|checked| page.text += &format!("{}\n", text(checked, layout)));
    edited.notes.iter().for_each(|note| page.paragraph("", 0, PLAIN, note));
    page.line(match (edited.edited, edited.diff.is_empty()) {
        (true, _) => "The working tree is edited, and nothing is committed.",
        (false, false) => "Dry run: nothing was changed.",
        (false, true) => "Nothing was changed.",
    });
    page.text
}
