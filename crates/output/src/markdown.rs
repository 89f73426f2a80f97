//! A diagnosis as a ticket in Markdown.
//!
//! Text from a cluster must stay text. Backslashes would not stop a tracker from making links and mentions, so each
//! word that could be markup is put into a code span.

use api::report::{Cause, Evidence, Report, Spread};
use api::{ClusterInfo, Risk, Severity};
use objects::text::{capitalised, enumerate_up_to};
use objects::time::{age, elapsed};

use crate::history::{self, time};
use crate::layout::{Layout, clean, context_tag, staircase};
use crate::owner::describe;

const MAX_BLOCKED: usize = 10;

/// Whether a ticket quotes the lines of logs, which may hold anything.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Logs {
    Quoted,
    Withheld,
}

/// A run of backquotes that is longer than any in the text.
pub(crate) fn fence(text: &str, shortest: usize) -> String {
    let longest = text.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    "`".repeat(shortest.max(longest + 1))
}

pub(crate) fn code(text: &str) -> String {
    let text = clean(text);
    let (fence, space) = (fence(&text, 1), if text.is_empty() || text.contains('`') { " " } else { "" });
    format!("{fence}{space}{text}{space}{fence}")
}

/// A sentence that may quote the cluster.
pub(crate) fn prose(text: &str) -> String {
    let word = |(index, word): (usize, &str)| {
        let inner = word.trim_end_matches([',', '.', ';', ':']);
        let is_plain = inner.chars().all(|c| c.is_alphanumeric() || "-/'\"()→…".contains(c));
        // At the start of a line, a number or a dash would begin a list.
        let starts_a_list = index == 0
            && (word.starts_with('-')
                || word.trim_end_matches(['.', ')']).parse::<u64>().is_ok() && word.ends_with(['.', ')']));
        match word.strip_prefix(inner) {
            _ if starts_a_list => code(word),
            Some(punctuation) if !is_plain => code(inner) + punctuation,
            _ => word.to_owned(),
        }
    };
    clean(text).split_whitespace().enumerate().map(word).collect::<Vec<_>>().join(" ")
}

#[derive(Default)]
struct Ticket(Vec<String>);

impl Ticket {
    fn paragraph(&mut self, text: impl Into<String>) {
        self.0.extend([text.into(), String::new()]);
    }

    /// The items must have been made safe.
    fn list(&mut self, heading: &str, items: impl IntoIterator<Item = String>) {
        let items: Vec<_> = items.into_iter().map(|item| format!("- {item}")).collect();
        if !items.is_empty() {
            if !heading.is_empty() {
                self.paragraph(heading);
            }
            self.0.extend(items.into_iter().chain([String::new()]));
        }
    }

    fn block(&mut self, indent: usize, language: &str, lines: &[String]) {
        let (fence, indent) = (fence(&lines.join("\n"), 3), " ".repeat(indent));
        self.0.push(format!("{indent}{fence}{language}"));
        self.0.extend(lines.iter().map(|line| format!("{indent}{}", clean(line))));
        self.paragraph(format!("{indent}{fence}"));
    }
}

pub fn ticket(report: &Report, logs: Logs) -> String {
    let (mut ticket, layout) = (Ticket::default(), Layout { width: None, verbose: true });
    ticket.paragraph("# Diagnosis by refloat");
    ticket.paragraph(prose(&anstream::adapter::strip_str(&crate::report::verdict(report)).to_string()));
    ticket.list("", cluster(&report.cluster.clone().unwrap_or_default()));
    let (alarms, others): (Vec<_>, Vec<_>) = report.causes.iter().partition(|cause| cause.severity > Severity::Info);
    for cause in alarms {
        in_full(&mut ticket, cause, report, logs);
    }
    let in_brief = |cause: &Cause| format!("{}: {}", code(cause.rule), summary(cause));
    ticket.list("## Also noted", others.into_iter().map(in_brief));
    if let Some(comparison) = &report.comparison {
        let (heading, lists) = history::comparison(report, comparison, layout);
        ticket.paragraph("## Comparison");
        ticket.paragraph(prose(&heading));
        for (label, lines) in lists {
            ticket.list(&format!("### {}", capitalised(label)), lines.iter().map(|line| prose(line)));
        }
    }
    let gap = |gap: &api::Gap| prose(&format!("{}{}: {}", context_tag(gap.context.as_ref()), gap.what, gap.why));
    ticket.list("## Not read", report.gaps.iter().map(gap));
    ticket.0.join("\n")
}

fn cluster(info: &ClusterInfo) -> [String; 4] {
    let known = |value: Option<String>| value.map_or("not known".into(), |value| code(&value));
    let version = info.version.as_ref().map(|version| format!("{} {version}", info.distribution.unwrap_or_default()));
    [
        format!("Cluster id: {}", known(info.id.clone())),
        format!("Version: {}", known(version)),
        format!("Platform: {}", known(info.platform.clone())),
        format!("Captured: {}", known(info.captured_at.map(|at| format!("{} UTC", time(at))))),
    ]
}

fn summary(cause: &Cause) -> String {
    let place = crate::spread::place(cause).or(cause.context.clone());
    prose(&format!("{}{}", place.map(|place| format!("On {place}: ")).unwrap_or_default(), cause.summary))
}

fn in_full(ticket: &mut Ticket, cause: &Cause, report: &Report, logs: Logs) {
    ticket.paragraph(format!("## {} {} on {}", cause.severity, code(cause.rule), code(&cause.object.to_string())));
    ticket.paragraph(summary(cause));
    let branches = staircase(cause.chain.iter().map(|link| &link.object));
    let chain = cause.chain.iter().zip(branches).map(|(link, branch)| {
        let lasting = link.since.zip(report.now).map(|(since, now)| format!(" ({})", age(elapsed(since, now))));
        format!("{branch}  {}{}", link.state, lasting.unwrap_or_default())
    });
    ticket.block(0, "text", &Vec::from_iter(chain));

    let holds = enumerate_up_to(MAX_BLOCKED, cause.blocks.iter().map(ToString::to_string));
    let facts = [
        Some(format!("Id: {}", code(&cause.id))),
        cause.since.map(|since| format!("Since: {} UTC", time(since))),
        cause.silenced.as_ref().map(|silence| format!("Silenced {}", prose(&crate::silences::terms(silence)))),
        (!holds.is_empty()).then(|| format!("Holds: {}", prose(&holds))),
        Some(format!("Owner: {}", prose(&describe(&cause.owner)))),
        cause.location.as_ref().map(|place| format!("Source: {}", code(&format!("{}:{}", place.file, place.line)))),
    ];
    ticket.list("", facts.into_iter().flatten().chain(cause.fleet.iter().flat_map(spread)));
    let mut items: Vec<_> = cause.own_evidence().map(|item| evidence(item, logs)).collect();
    items.dedup();
    ticket.list("### Evidence", items);
    let changed = history::of_cause(cause, report.now, Layout { width: None, verbose: true });
    ticket.list("### What changed", changed.iter().map(|line| prose(line)));
    remedy(ticket, cause);
}

/// Which clusters have the fault, and how they differ from those that do not.
fn spread(spread: &Spread) -> Vec<String> {
    let item = |(label, text): (&str, String)| {
        format!("{}: {}", capitalised(if label.is_empty() { "differs in" } else { label }), prose(&text))
    };
    crate::spread::paragraphs(spread, true).into_iter().map(item).collect()
}

fn evidence(item: &Evidence, logs: Logs) -> String {
    let is_withheld = item.is_from_log() && logs == Logs::Withheld;
    let value = if is_withheld { "the lines are left out".into() } else { code(&item.value) };
    let file = item.file.as_ref().map(|file| format!(" (in {})", code(file))).unwrap_or_default();
    format!("{}, {}: {value}{file}", code(&item.object.to_string()), code(&item.field))
}

fn remedy(ticket: &mut Ticket, cause: &Cause) {
    let remedy = &cause.remedy;
    ticket.paragraph("### Remedy");
    for (number, step) in (1..).zip(&remedy.steps) {
        let marker = format!("{number}. ");
        ticket.paragraph(format!("{marker}{}{}", prose(&step.text), if step.command.is_some() { ":" } else { "." }));
        step.command.iter().for_each(|command| ticket.block(marker.len(), "sh", std::slice::from_ref(command)));
    }
    for patch in &remedy.patches {
        let verb = if patch.new { "Add" } else { "Merge this into" };
        ticket.paragraph(format!("{verb} {}:", code(&patch.object.to_string())));
        let manifest = serde_saphyr::to_string(&patch.manifest).unwrap_or_default();
        ticket.block(0, "yaml", &Vec::from_iter(manifest.lines().map(String::from)));
    }
    if let Some(command) = &remedy.command {
        let condition = remedy.plan.iter().find_map(|step| step.only_if.as_ref());
        let condition = condition.map(|condition| format!(", only if {}", prose(condition))).unwrap_or_default();
        ticket.paragraph(format!("refloat can do the repair{condition}:"));
        ticket.block(0, "sh", std::slice::from_ref(command));
    }
    if let Some(command) = &remedy.commit_command {
        ticket.paragraph("In a checkout of the repository, refloat can make the commit:");
        ticket.block(0, "sh", std::slice::from_ref(command));
    }
    if remedy.risk > Risk::Safe {
        ticket.paragraph(format!("The risk is **{}**.", remedy.risk));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn whatever_could_be_markup_goes_into_a_code_span() {
        assert_eq!(prose("pod web-0 (shop) failed: see it."), "pod web-0 (shop) failed: see it.");
        assert_eq!(
            prose("@ann, #1 ![x](http://a.b) <b> *a* www.a.b"),
            "`@ann`, `#1` `![x](http://a.b)` `<b>` `*a*` `www.a.b`"
        );
        assert_eq!(prose("1. a\n# b `c`"), r"`1.` `a\n#` b `` `c` ``");
    }
}
