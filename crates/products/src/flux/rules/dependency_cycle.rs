use std::collections::{BTreeMap, VecDeque};

use analysis::rules::{Check, Rule, Subjects};
use analysis::{Context, Finding};
use objects::Object;

use crate::flux::kinds::APPLIERS;
use crate::flux::view::Flux;
use crate::flux::waits::prerequisites;

pub(super) const RULE: Rule = Rule {
    id: "flux-dependency-cycle",
    title: "Kustomizations or HelmReleases wait for each other",
    detects: "A circle of `dependsOn` entries, or one that is closed by a health check, as when a Kustomization \
              depends on the parent that waits for it.",
    why: "Flux does not look for circles. Each of the objects only says that another is not ready, for ever.",
    repair: "Remove one of the entries. A child does not need to depend on the parent that creates it.",
    subjects: Subjects::Unready(&APPLIERS),
    check: Check::One(check),
};

fn check<'a>(cx: &Context<'a>, object: &'a Object) -> Option<Finding<'a>> {
    let mut circle = shortest_circle(cx, object)?;
    // Each member of the circle must come to the same finding, so it starts at the first that has an entry to remove.
    let with_entry = circle.iter().enumerate().filter(|(_, member)| Flux(member).waits_for_dependency());
    let (start, _) = with_entry.min_by_key(|(_, member)| member.id())?;
    circle.rotate_left(start);
    let (first, second) = (*circle.first()?, *circle.get(1).or(circle.first())?);
    let links = circle.iter().zip(circle.iter().cycle().skip(1)).map(|(member, next)| {
        let verb = if Flux(member).waits_for_dependency() { "depends on" } else { "checks the health of" };
        format!("{verb} {}", next.name())
    });
    let summary = format!("{} waits in a circle: it {}", first.title(), Vec::from_iter(links).join(", which "));
    Some(super::failed(Flux(first), Flux(first).failure()?, summary).field(first, "spec.dependsOn").change(format!(
        "remove {} from spec.dependsOn of {}, or another link of the circle",
        second.name(),
        first.name()
    )))
}

/// The shortest way from the object back to itself, which starts with the object.
fn shortest_circle<'a>(cx: &Context<'a>, start: &'a Object) -> Option<Vec<&'a Object>> {
    let (mut reached_from, mut queue) = (BTreeMap::new(), VecDeque::from([start]));
    while let Some(current) = queue.pop_front() {
        for next in prerequisites(cx, Flux(current)) {
            if next.id() == start.id() {
                let mut way: Vec<_> =
                    std::iter::successors(Some(current), |object| reached_from.get(object.id()).copied()).collect();
                way.reverse();
                return Some(way);
            }
            reached_from.entry(next.id()).or_insert_with(|| {
                queue.push_back(next);
                current
            });
        }
    }
    None
}
