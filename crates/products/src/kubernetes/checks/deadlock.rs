use objects::text::enumerate;
use petgraph::algo::kosaraju_scc;
use petgraph::graphmap::DiGraphMap;

use crate::kubernetes::rollout::{CheckFinding, CheckRule, Need, RestsOn, Rollout};

pub(super) const RULE: CheckRule = CheckRule {
    id: "deadlock",
    title: "Apps wait for each other",
    detects: "Workloads that each need an object which is applied only once another of them is healthy.",
    why: "No order of syncs gets through.",
    repair: "Move one of the needed objects into an earlier wave.",
    rests_on: RestsOn::WholeApp,
    check,
};

fn check(rollout: &Rollout<'_>) -> Vec<CheckFinding> {
    // A need that is held back by its own user is reported by another rule.
    let is_foreign = |need: &&Need<'_>| match need.providers.as_slice() {
        [one] => one.place.0 != need.user.place.0 && !rollout.holds_back(need.user, *one),
        _ => false,
    };
    let needs: Vec<_> = rollout.needs.iter().filter(is_foreign).collect();
    let mut waits = DiGraphMap::<usize, ()>::new();
    for (at, need) in needs.iter().enumerate() {
        let holding = needs
            .iter()
            .enumerate()
            .filter(|(_, other)| need.providers.iter().all(|provider| rollout.holds_back(other.user, *provider)));
        holding.for_each(|(other, _)| _ = waits.add_edge(at, other, ()));
    }
    let finding = |mut cycle: Vec<usize>| {
        cycle.sort_unstable();
        let members: Vec<_> = cycle.iter().filter_map(|at| needs.get(*at)).collect();
        let [first, _, ..] = members.as_slice() else { return None };
        let links = enumerate(
            members.iter().map(|need| format!("{} needs {} {}", need.user.title(), need.kind.name, need.name)),
        );
        let summary = format!("{links}, and each of those comes only after another of them is healthy");
        Some(
            CheckFinding::at(
                first.user,
                &first.pointer,
                summary,
                "move one of the needed objects into an earlier wave",
            )
            .error_if(true),
        )
    };
    kosaraju_scc(&waits).into_iter().filter_map(finding).collect()
}
