use objects::text::enumerate_up_to;

use crate::flux::sequence::{Link, Sequence, Step};
use crate::kubernetes::rollout::{CheckFinding, CheckRule, Item, Occasion, RestsOn, Rollout};

pub(super) const RULE: CheckRule = CheckRule {
    id: "flux-dependency-cycle",
    title: "Apps of Flux wait for each other",
    detects: "A circle of `dependsOn`, also one through a parent that declares an app or waits for it. It is a warning \
              if the circle passes through a source, variables or values, which a running cluster has already.",
    why: "None of the apps is ever applied.",
    repair: "Remove one of the dependencies.",
    rests_on: RestsOn::Object,
    check,
};

fn check(rollout: &Rollout<'_>) -> Vec<CheckFinding> {
    let app = |(Step::Applied(index) | Step::Ready(index)): Step| {
        let app = rollout.tree.apps.get(index)?;
        Some(Item { place: app.parent?, manifest: app.application.as_ref()? })
    };
    let clause = |(from, to, link): &(Step, Step, Link)| {
        let verb = match link {
            Link::Own => return None,
            Link::DependsOn(_) => "depends on",
            Link::Parent => "is declared by",
            Link::Awaits => "waits for",
            Link::Input => "needs a source, variables or values from",
        };
        Some(format!(
            "{} {verb} {}",
            app(*from)?.title(),
            if from == to { "itself" } else { app(*to)?.manifest.name() }
        ))
    };
    let finding = |circle: Vec<(Step, Step, Link)>| {
        let (first, _, link) = circle.first()?;
        let (pointer, cure) = match link {
            Link::DependsOn(at) => (format!("/spec/dependsOn/{at}"), "remove one of these dependencies"),
            _ => ("/spec".into(), "declare what it needs in an app that comes before it"),
        };
        let is_lasting = circle.iter().all(|(.., link)| *link != Link::Input);
        let clauses = enumerate_up_to(8, circle.iter().filter_map(clause));
        let summary = if is_lasting {
            format!("{clauses}, which is a cycle")
        } else {
            format!("{clauses}, which is a cycle on an empty cluster")
        };
        let finding = CheckFinding::at(app(*first)?, &pointer, summary, cure);
        Some(if is_lasting { finding.error_if(true) } else { finding.only_for(Occasion::FreshInstall) })
    };
    Sequence::of(rollout.tree).circles().into_iter().filter_map(finding).collect()
}
