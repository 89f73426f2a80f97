//! The text of `pack list` and `pack test`.

use api::packs::{CaseOutcome, PackSummary};
use objects::text::{counted, enumerate};

use crate::layout::{Layout, clean};

pub fn list(packs: &[PackSummary]) -> String {
    let width = packs.iter().map(|pack| pack.name.len()).max().unwrap_or_default();
    let line = |pack: &PackSummary| {
        let file = pack.file.as_ref().map(|file| format!("; from {file}")).unwrap_or_default();
        let text = format!("{:width$}  {}; {}{file}", pack.name, enumerate(&pack.groups), counted(pack.rules, "rule"));
        format!("{}\n", clean(&text))
    };
    packs.iter().map(line).collect()
}

pub fn cases(cases: &[CaseOutcome], layout: Layout) -> String {
    let mut lines = Vec::new();
    for case in cases.iter().filter(|case| layout.verbose || !case.mismatches.is_empty()) {
        let verdict = if case.mismatches.is_empty() { "passed" } else { "failed" };
        lines.push(format!("{}:{}: {verdict}: {}", case.file, case.line, case.name));
        lines.extend(case.mismatches.iter().map(|mismatch| format!("  {mismatch}")));
        for seen in &case.objects {
            lines.push(format!("  {}: {}", seen.object, seen.results));
            lines.extend(seen.notes.iter().map(|note| format!("    {note}")));
        }
        lines.push(String::new());
    }
    let failed = cases.iter().filter(|case| !case.mismatches.is_empty()).count();
    lines.push(match (cases.len(), failed) {
        (0, _) => "No mistake was found, and there are no cases to run.".into(),
        (all, 0) => format!("{} passed.", counted(all, "case")),
        (all, failed) => format!("{failed} of {} failed.", counted(all, "case")),
    });
    lines.iter().map(|line| format!("{}\n", clean(line))).collect()
}
