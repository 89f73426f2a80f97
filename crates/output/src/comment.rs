//! What `check` found, as a comment on a pull request.
//!
//! All that comes from the repository goes through [`prose`] or into a code block, so it makes no link, mention or
//! markup. What does not fit the size of a comment is left out, the least important first, and counted.

use std::collections::BTreeMap;

use api::Severity;
use api::push::{Effect, Impact, Push};
use api::report::{Cause, Checked};
use objects::text::{brief, counted, enumerate, enumerate_up_to};

use crate::layout::clean;
use crate::markdown::{code, fence, prose};
use crate::pipeline::{advice, path};
use crate::push::{self, Section};

/// The first line, by which a pipeline finds its earlier comment.
const MARKER: &str = "<!-- refloat check -->";
/// GitHub takes 65,536 characters. The rest is room for headings, and for what a pipeline adds.
const MAX_BYTES: usize = 60_000;
const MAX_NAMES: usize = 8;
const MAX_SENTENCE: usize = 1500;
/// The lines of each difference. The first number with which all differences fit is taken.
const LINE_LIMITS: [usize; 3] = [120, 30, 8];

#[derive(Default)]
struct Comment(String);

impl Comment {
    fn paragraph(&mut self, text: &str) {
        self.0 += &format!("{text}\n\n");
    }

    fn room(&self) -> usize {
        MAX_BYTES.saturating_sub(self.0.len())
    }

    /// Adds the blocks that fit into `room` bytes, and counts the others.
    fn blocks(&mut self, blocks: Vec<String>, room: usize, noun: &str) {
        let (mut room, mut left_out) = (room, 0);
        for block in blocks {
            match room.checked_sub(block.len()).filter(|_| left_out == 0) {
                Some(rest) => (room, self.0) = (rest, std::mem::take(&mut self.0) + &block),
                None => left_out += 1,
            }
        }
        self.0.push('\n');
        if left_out > 0 {
            self.paragraph(&format!("No room for {}. The text and the JSON have all.", counted(left_out, noun)));
        }
    }
}

fn sentence(text: &str) -> String {
    prose(&brief(text, MAX_SENTENCE))
}

/// `prefix` is the path from the top of the repository to the folder that was checked.
pub fn comment(checked: &Checked, prefix: &str) -> String {
    let mut comment = Comment::default();
    comment.paragraph(&format!("{MARKER}\n## refloat: {}", verdict(checked)));
    let push = checked.push.as_ref();
    let scope = format!("Checked {} with {}.", counted(checked.apps, "app"), counted(checked.objects, "object"));
    comment.paragraph(&sentence(&push.map_or(scope, push::summary)));
    if let Some(push) = push.filter(|push| !push.effects.is_empty()) {
        comment.paragraph("### What the sync will do");
        comment.blocks(push.effects.iter().map(effect).collect(), MAX_BYTES / 3, "effect");
    }
    if !checked.causes.is_empty() {
        comment.paragraph(if push.is_some() { "### New findings" } else { "### Findings" });
        let findings = checked.causes.iter().map(|cause| finding(cause, prefix)).collect();
        comment.blocks(findings, comment.room() / 2, "finding");
    }
    let unchecked = unchecked(checked);
    if let Some(push) = push {
        let room = comment.room().saturating_sub(unchecked.0.len());
        differences(&mut comment, push, room);
    }
    format!("{}\n", (comment.0 + &unchecked.0).trim_end())
}

fn verdict(checked: &Checked) -> String {
    let new = if checked.push.is_some() { "new " } else { "" };
    let findings = |severity| checked.causes.iter().filter(|cause| cause.severity == severity).count();
    let effects =
        |impact| checked.push.iter().flat_map(|push| &push.effects).filter(|one| one.impact == impact).count();
    let counts = [
        (findings(Severity::Error), format!("{new}error")),
        (effects(Impact::Destructive), "destructive change".into()),
        (effects(Impact::Refused), "refused change".into()),
        (findings(Severity::Warning), format!("{new}warning")),
    ];
    let text = enumerate(counts.iter().filter(|(count, _)| *count > 0).map(|(count, noun)| counted(*count, noun)));
    match text.is_empty() {
        false => text,
        true if checked.gaps.iter().any(api::Gap::bars_verdict) => "no verdict, since no app could be rendered".into(),
        true => format!("no {new}finding"),
    }
}

fn effect(effect: &Effect) -> String {
    let label = match effect.impact {
        Impact::Note => String::new(),
        impact => format!("**{}:** ", objects::text::capitalised(&impact.to_string())),
    };
    let targets = push::describe(&push::targets(&effect.places), MAX_NAMES);
    format!("- {label}{}. In {}.\n", sentence(&effect.summary), sentence(&targets))
}

fn finding(cause: &Cause, prefix: &str) -> String {
    let line = cause.location.as_ref().map_or(1, |location| location.line);
    let place = code(&format!("{}:{line}", path(prefix, cause)));
    let (summary, advice) = (sentence(&cause.summary), sentence(advice(cause)));
    format!("- **{}** {} at {place}: {summary}. {advice}.\n", cause.severity, code(cause.rule))
}

fn differences(comment: &mut Comment, push: &Push, room: usize) {
    let sections = push::sections(push);
    if sections.is_empty() {
        return;
    }
    let mut blocks = Vec::new();
    for limit in LINE_LIMITS {
        blocks = sections.iter().flat_map(|section| blocks_of(section, limit)).collect();
        if blocks.iter().map(String::len).sum::<usize>() <= room {
            break;
        }
    }
    let is_short = blocks.iter().map(|block| block.lines().count()).sum::<usize>() <= 60;
    let open = if is_short { " open" } else { "" };
    comment.paragraph(&format!("<details{open}><summary>{}</summary>", counted(blocks.len(), "rendered difference")));
    comment.blocks(blocks, room, "difference");
    comment.paragraph("</details>");
}

/// One block for each difference. The first has the section's heading.
fn blocks_of(section: &Section<'_>, limit: usize) -> Vec<String> {
    let mut heading = format!("#### In {}\n\n", sentence(&push::describe(&section.targets, MAX_NAMES)));
    let mut blocks = Vec::new();
    for difference in &section.differences {
        let (word, objects) = push::heading(difference, MAX_NAMES);
        let mut block = std::mem::take(&mut heading);
        block += &format!("**{}:** {}\n\n", objects::text::capitalised(word), sentence(&objects));
        if !difference.diff.is_empty() {
            let lines =
                Vec::from_iter(push::first_lines(&difference.diff, limit).iter().map(|line| clean(line))).join("\n");
            let fence = fence(&lines, 3);
            block += &format!("{fence}diff\n{lines}\n{fence}\n\n");
        }
        blocks.push(block);
    }
    blocks
}

fn unchecked(checked: &Checked) -> Comment {
    let mut comment = Comment::default();
    if let Some(files) = checked.push.as_ref().and_then(|push| push::unrendered(push, MAX_NAMES)) {
        comment.paragraph(&format!("{}.", sentence(&files)));
    }
    checked.coverage.iter().for_each(|counts| comment.paragraph(&crate::checked::coverage_counts(counts)));
    let mut by_reason = BTreeMap::<_, Vec<_>>::new();
    checked.gaps.iter().for_each(|gap| by_reason.entry(&gap.why).or_default().push(&gap.what));
    for one in checked.coverage.iter().flat_map(|coverage| &coverage.reasons) {
        by_reason.entry(&one.why).or_default().extend(&one.files);
    }
    if !by_reason.is_empty() {
        let item = |(why, what)| format!("- {}\n", sentence(&format!("{}: {why}", enumerate_up_to(MAX_NAMES, what))));
        comment.paragraph("<details><summary>What was not checked</summary>");
        comment.blocks(by_reason.into_iter().map(item).collect(), MAX_BYTES / 12, "reason");
        comment.paragraph("</details>");
    }
    comment
}
