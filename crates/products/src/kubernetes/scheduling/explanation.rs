//! Narrows the nodes down one filter at a time. The filter that leaves none is what the user has to change.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use analysis::Context;
use objects::text::{enumerate, mentions, nearest};
use objects::{Object, Value, quantity, selector};

use super::filters::{
    affinity_terms, allocatable, intended_nodes, is_closed_to, lasting_taints, pinned_volumes, requests, selects,
    terms_admit,
};
use super::{neighbours, nodes_named};
use crate::kubernetes::kinds::{DEPLOYMENT, NODE};
use crate::kubernetes::revisions;
use crate::kubernetes::views::{Node, Pod, pods_on};

const ROLLOUT_CURE: &str = "let its rollout stop an old pod first, with maxUnavailable: 1 or the strategy Recreate";

/// Parts of the taints that a controller sets while a node comes or goes.
const PASSING_TAINTS: [&str; 6] =
    ["uninitialized", "tobedeleted", "unregistered", "disrupted", "not-ready", "notready"];
/// Reasons that lie outside the filters of nodes: the scheduler's words for each, and the cure.
const OTHER_REASONS: [(&str, &str); 4] = [
    ("is being deleted", "let the claim finish its deletion, and make it anew"),
    ("max volume count", "add a node, since these cannot attach more volumes"),
    ("VolumeBinding", "repair the provisioner of its claim"),
    ("unbound immediate", "have its claim bound"),
];

#[derive(Debug, Default)]
pub(crate) struct Explanation {
    pub(crate) why: String,
    pub(crate) cure: String,
    /// The nodes that other filters had ruled out before.
    pub(crate) ruled_out: Vec<String>,
    /// Whether neither waiting nor a new node from an autoscaler can help.
    pub(crate) is_lasting: bool,
}

impl Explanation {
    fn new(why: impl Into<String>, cure: impl Into<String>) -> Self {
        Explanation { why: why.into(), cure: cure.into(), ..Explanation::default() }
    }

    fn lasting(self) -> Self {
        Explanation { is_lasting: true, ..self }
    }
}

/// Why no node takes the pod. `message` is the scheduler's.
pub(crate) fn explain<'a>(cx: &Context<'a>, pod: Pod<'a>, message: &str) -> Rc<Explanation> {
    cx.remember(key(pod), || {
        let mut search = Search { cx, pod, message, nodes: intended_nodes(cx, pod), ruled_out: Vec::new() };
        let is_other = OTHER_REASONS.iter().any(|(words, _)| message.contains(words));
        let found = if search.nodes.is_empty() || is_other { None } else { search.run().err() };
        Explanation { ruled_out: search.ruled_out, ..found.unwrap_or_else(|| by_message(pod, message)) }
    })
}

/// The key under which a pod's explanation is remembered. The findings about replicas merge, so one speaks for all.
fn key(pod: Pod<'_>) -> String {
    format!("{}/{}", pod.namespace(), pod.main_owner_reference().map_or(pod.name(), |owner| owner.str("name")))
}

struct Search<'c, 'a> {
    cx: &'c Context<'a>,
    pod: Pod<'a>,
    message: &'c str,
    /// The nodes that have passed all filters so far.
    nodes: Vec<&'a Object>,
    ruled_out: Vec<String>,
}

/// A filter's result is the explanation if it has left no node.
type Filtered = Result<(), Explanation>;

impl<'a> Search<'_, 'a> {
    fn run(&mut self) -> Filtered {
        self.node_selector()?;
        self.node_affinity()?;
        self.volumes()?;
        self.size()?;
        self.taints()?;
        self.service()?;
        self.host_ports()?;
        self.anti_affinity()?;
        self.affinity()?;
        self.spread()?;
        self.room()
    }

    /// Keeps the nodes that pass. `explain` is given those that were left before, if none does.
    fn keep(
        &mut self,
        by: &str,
        passes: impl Fn(&'a Object) -> bool,
        explain: impl FnOnce(&[&'a Object]) -> Explanation,
    ) -> Filtered {
        let (passed, failed): (Vec<_>, Vec<_>) = self.nodes.iter().partition(|node| passes(node));
        if passed.is_empty() {
            return Err(explain(&failed));
        }
        if !failed.is_empty() {
            self.ruled_out.push(format!("{} by {by}", nodes_named(&failed)));
        }
        self.nodes = passed;
        Ok(())
    }

    fn node_selector(&mut self) -> Filtered {
        for (key, value) in self.pod.0.at("spec.nodeSelector").as_map() {
            let passes = |node: &Object| node.label(key) == Some(value.as_str());
            self.keep(&format!("the selector {key}={value}"), passes, |nodes| {
                let (hint, is_slip) = labels_on(nodes, key, &[value.as_str()]);
                let why = format!("no node matches {key}={value} of its node selector; {hint}");
                Explanation {
                    is_lasting: is_slip,
                    ..Explanation::new(why, "correct its node selector, or label a node")
                }
            })?;
        }
        Ok(())
    }

    fn node_affinity(&mut self) -> Filtered {
        let terms = affinity_terms(self.pod);
        self.keep(
            "the terms for nodes",
            |node| terms_admit(terms, node),
            |nodes| {
                let (wanted, (hint, is_slip)) = unmet(terms, nodes);
                let why = format!("no node matches its node affinity, {wanted}; {hint}");
                Explanation {
                    is_lasting: is_slip,
                    ..Explanation::new(why, "correct its node affinity, or label a node")
                }
            },
        )
    }

    fn volumes(&mut self) -> Filtered {
        for (volume, terms) in pinned_volumes(self.cx, self.pod) {
            self.keep(
                &format!("volume {}", volume.name()),
                |node| terms_admit(terms, node),
                |nodes| {
                    let (wanted, (hint, _)) = unmet(terms, nodes);
                    let why = format!("the node affinity of its volume {} asks for {wanted}; {hint}", volume.name());
                    Explanation::new(why, "let it run where its volume is, or give it a volume where it may run")
                },
            )?;
        }
        Ok(())
    }

    fn size(&mut self) -> Filtered {
        for (resource, amount) in requests(self.pod.0) {
            let passes = |node| allocatable(node, &resource).is_none_or(|room| amount <= room);
            self.keep(&format!("their total {resource}"), passes, |nodes| {
                let largest = nodes.iter().filter_map(|node| allocatable(node, &resource)).fold(0.0, f64::max);
                if largest == 0.0 {
                    let cure = format!("drop its request for {resource}, or add a node whose device plugin offers it");
                    return Explanation::new(format!("no node that it selects offers {resource}"), cure);
                }
                let [amount, largest] = [amount, largest].map(|amount| quantity::describe(&resource, amount));
                let why =
                    format!("it requests {amount} of {resource}, more than any node has; the largest has {largest}");
                Explanation::new(why, format!("lower its {resource} request, or add a larger node"))
            })?;
        }
        Ok(())
    }

    fn taints(&mut self) -> Filtered {
        let pod = self.pod;
        let describe = |taint: &Value| {
            let value = taint.text("value").map(|value| format!("={value}")).unwrap_or_default();
            format!("{}{value}:{}", taint.str("key"), taint.str("effect"))
        };
        let all: BTreeSet<String> =
            self.nodes.iter().flat_map(|node| lasting_taints(pod, node)).map(describe).collect();
        let taints = enumerate(all);
        self.keep(
            &format!("taint {taints}"),
            |node| lasting_taints(pod, node).next().is_none(),
            |nodes| {
                let why = format!("it does not tolerate taint {taints} of {}", nodes_named(nodes));
                let mut keys = nodes.iter().flat_map(|node| lasting_taints(pod, node)).map(|taint| taint.str("key"));
                match keys.all(|key| mentions(key, &PASSING_TAINTS)) {
                    true => Explanation::new(
                        why,
                        "wait for the controller that has set the taint, or repair it; do not tolerate it",
                    ),
                    false => Explanation::new(why, format!("add a toleration for {taints}, or remove the taint")),
                }
            },
        )
    }

    fn service(&mut self) -> Filtered {
        let pod = self.pod;
        self.keep(
            "being out of service",
            |node| !is_closed_to(pod, Node(node)),
            |nodes| {
                let state =
                    if nodes.iter().all(|node| Node(node).is_cordoned()) { "cordoned" } else { "cordoned or unwell" };
                Explanation::new(
                    format!("only {} would suit it, and that is {state}", nodes_named(nodes)),
                    "loosen its placement, or add a node",
                )
            },
        )
    }

    fn host_ports(&mut self) -> Filtered {
        let (cx, pod) = (self.cx, self.pod);
        self.keep(
            "a host port",
            |node| neighbours::port_holder(cx, pod, node).is_none(),
            |nodes| {
                let holders: Vec<_> = nodes.iter().filter_map(|node| neighbours::port_holder(cx, pod, node)).collect();
                let Some(&(holder, port)) = holders.iter().max_by_key(|(holder, _)| is_predecessor(cx, pod, holder))
                else {
                    return Explanation::default();
                };
                let taken = format!("its hostPort {port} is taken on {}", nodes_named(nodes));
                match is_predecessor(cx, pod, holder) {
                    true => Explanation::new(
                        format!("{taken} by its own old pod, which the rollout keeps until a new one is ready"),
                        ROLLOUT_CURE,
                    )
                    .lasting(),
                    false => Explanation::new(
                        format!("{taken}, by {}", cx.workload_of(holder).title()),
                        "use another host port or none, or run fewer replicas",
                    ),
                }
            },
        )
    }

    fn anti_affinity(&mut self) -> Filtered {
        let (cx, pod) = (self.cx, self.pod);
        // The namespaces that a term selects are only guessed at, so the scheduler has to agree.
        let rivals =
            if mentions(self.message, &["anti-affinity"]) { neighbours::rivals(cx, pod) } else { BTreeMap::new() };
        let keys: BTreeSet<&str> = rivals.keys().map(|&(key, _)| key).collect();
        let rival_of = |node: &'a Object| keys.iter().find_map(|&key| rivals.get(&(key, node.label(key)?)));
        self.keep(
            "pod anti-affinity",
            |node| rival_of(node).is_none(),
            |nodes| {
                let found = nodes
                    .iter()
                    .filter_map(|node| rival_of(node))
                    .max_by_key(|rival| is_predecessor(cx, pod, rival.pod));
                let Some(rival) = found else { return Explanation::default() };
                let workload = cx.workload_of(rival.pod).title();
                let whose = if rival.is_its_rule {
                    format!("the pod anti-affinity of {workload}")
                } else {
                    "its pod anti-affinity".into()
                };
                let labels = selector::describe_selector(rival.term.get("labelSelector"));
                let rule = format!("{whose} allows one pod with {labels} for each {}", rival.term.str("topologyKey"));
                match is_predecessor(cx, pod, rival.pod) {
                    true => Explanation::new(
                        format!("{rule}, and its own old pods hold each place until a new one is ready"),
                        ROLLOUT_CURE,
                    )
                    .lasting(),
                    false => Explanation::new(
                        format!(
                            "{rule}, and {workload} has one at each of the {} that it could use",
                            objects::text::counted(nodes.len(), "node")
                        ),
                        "make the anti-affinity preferred, run fewer replicas, or add a node",
                    ),
                }
            },
        )
    }

    fn affinity(&mut self) -> Filtered {
        // The pods that it wants may be missing only from a dump, so the scheduler has to agree.
        let terms = if mentions(self.message, &["pod affinity"]) {
            neighbours::companions(self.cx, self.pod)
        } else {
            Vec::new()
        };
        for (term, domains) in terms {
            let key = term.str("topologyKey");
            self.keep(
                "pod affinity",
                |node| node.label(key).is_some_and(|domain| domains.contains(&domain)),
                |_| {
                    let labels = selector::describe_selector(term.get("labelSelector"));
                    let state = if domains.is_empty() {
                        "no such pod runs on a node with that label"
                    } else {
                        "none is on a node that it could use"
                    };
                    let why = format!("its pod affinity needs a pod with {labels} in the same {key}, and {state}");
                    Explanation::new(why, "correct its pod affinity, or start the pods that it names")
                },
            )?;
        }
        Ok(())
    }

    fn spread(&mut self) -> Filtered {
        let (cx, pod) = (self.cx, self.pod);
        let is_binding = |constraint: &&Value| {
            constraint.str("whenUnsatisfiable") == "DoNotSchedule" && mentions(self.message, &["topology spread"])
        };
        let constraints: Vec<&Value> = pod.0.list("spec.topologySpreadConstraints").iter().filter(is_binding).collect();
        for constraint in constraints {
            let (key, max_skew) = (constraint.str("topologyKey"), constraint.count("maxSkew"));
            self.keep(
                "the spread constraint",
                |node| node.label(key).is_some(),
                |nodes| {
                    let why = format!(
                        "its topology spread constraint needs the node label {key}; {}",
                        labels_on(nodes, key, &[]).0
                    );
                    Explanation::new(why, "correct its topologyKey, or label the nodes")
                },
            )?;
            // Tainted and cordoned nodes count as domains too, although no pod can go there.
            let selected: Vec<&'a Object> = cx.all(NODE).filter(|node| selects(pod, node)).collect();
            let counts = neighbours::spread(cx, pod, constraint, &selected);
            let min_domains = constraint.count("minDomains");
            let has_too_few = i64::try_from(counts.len()).is_ok_and(|domains| domains < min_domains);
            let least = counts.values().copied().min().filter(|_| !has_too_few).unwrap_or_default();
            let passes = |node: &Object| {
                node.label(key).and_then(|domain| counts.get(domain)).is_none_or(|count| count - least < max_skew)
            };
            self.keep("the spread constraint", passes, |_| {
                let held = enumerate(counts.iter().map(|(domain, count)| format!("{count} in {domain}")));
                let rest = if has_too_few {
                    format!("it asks for minDomains {min_domains}")
                } else {
                    "no node of the emptiest can take it".into()
                };
                let limit = format!("its topology spread constraint allows a maxSkew of {max_skew} over {key}");
                let why = format!("{limit}; there are {held}, and {rest}");
                Explanation::new(why, "loosen the constraint to ScheduleAnyway, or add a node where pods are lacking")
            })?;
        }
        Ok(())
    }

    fn room(&mut self) -> Filtered {
        let (cx, pod) = (self.cx, self.pod);
        for (resource, amount) in requests(pod.0).into_iter().chain([("pods".into(), 1.0)]) {
            let free = |node| neighbours::free(cx, node, &resource);
            self.keep(
                &format!("their free {resource}"),
                |node| free(node).is_none_or(|free| amount <= free),
                |nodes| {
                    if resource == "pods" {
                        return Explanation::new(
                            format!("too many pods run on {} already", nodes_named(nodes)),
                            "add a node, or remove pods",
                        );
                    }
                    let most = nodes.iter().filter_map(|node| free(node)).fold(0.0, f64::max);
                    let held_by_old = |node: &'a Object| -> f64 {
                        let old = pods_on(cx, node.name()).iter().filter(|other| is_predecessor(cx, pod, other));
                        old.filter_map(|other| requests(other).get(&resource).copied()).sum()
                    };
                    let fits_after_rollout =
                        nodes.iter().any(|node| free(node).is_some_and(|free| amount <= free + held_by_old(node)));
                    let [amount, most] = [amount, most].map(|amount| quantity::describe(&resource, amount));
                    let why =
                        format!("it requests {amount} of {resource}, and no node has enough free; the most is {most}");
                    match fits_after_rollout {
                        true => Explanation::new(
                            format!("{why}, while the rollout keeps its own old pods"),
                            format!("{ROLLOUT_CURE}, or add capacity"),
                        ),
                        false => {
                            Explanation::new(why, format!("lower its {resource} request to {most}, or add capacity"))
                        }
                    }
                },
            )?;
        }
        Ok(())
    }
}

/// Whether `other` is a pod of an earlier revision of the same Deployment, whose rollout may stop none of those before
/// a new pod is ready.
fn is_predecessor<'a>(cx: &Context<'a>, pod: Pod<'a>, other: &'a Object) -> bool {
    let workload = cx.workload_of(pod.0);
    let allowed = workload.text("spec.strategy.rollingUpdate.maxUnavailable").unwrap_or("25%");
    let keeps_all = match allowed.strip_suffix('%').and_then(|percent| percent.parse::<i64>().ok()) {
        Some(percent) => percent.saturating_mul(workload.int("spec.replicas").unwrap_or(1)) < 100,
        None => allowed == "0",
    };
    let revision = |pod: &Object| cx.parent(pod).and_then(revisions::number);
    workload.kind() == DEPLOYMENT
        && keeps_all
        && cx.workload_of(other).id() == workload.id()
        && !other.is_terminating()
        && other.main_owner_reference() != pod.main_owner_reference()
        && revision(other) <= revision(pod.0)
}

/// The first requirement that no node meets, with what the nodes have in its place.
fn unmet(terms: &[Value], nodes: &[&Object]) -> (String, (String, bool)) {
    let requirements = || terms.iter().flat_map(|term| term.list("matchExpressions"));
    let is_unmet = |one: &&Value| !nodes.iter().any(|node| selector::meets(one, node.labels().get(one.str("key"))));
    match requirements().find(is_unmet) {
        Some(one) => (
            selector::describe_requirement(one),
            labels_on(nodes, one.str("key"), &one.strings("values").collect::<Vec<_>>()),
        ),
        None => {
            let all = requirements().chain(terms.iter().flat_map(|term| term.list("matchFields")));
            (enumerate(all.map(selector::describe_requirement)), ("no node has all of that".into(), false))
        }
    }
}

/// What the nodes have for a label, and whether the wanted key or value looks like a slip for that.
pub(crate) fn labels_on(nodes: &[&Object], key: &str, wanted: &[&str]) -> (String, bool) {
    let values: BTreeSet<&str> = nodes.iter().filter_map(|node| node.label(key)).collect();
    if !values.is_empty() {
        // Names of zones, machine types and nodes differ by a digit or a last letter, and an autoscaler may bring them.
        let is_slip = |wanted: &&str| {
            !wanted.contains(|c: char| c.is_ascii_digit()) && nearest(wanted, values.iter().copied()).is_some()
        };
        return (format!("for that label the nodes have {}", enumerate(&values)), wanted.iter().any(is_slip));
    }
    let keys = nodes.iter().flat_map(|node| node.labels().as_map()).map(|(key, _)| key.as_str());
    match keys.filter(|other| strsim::damerau_levenshtein(key, other) <= 2).min() {
        Some(other) => (format!("none has that label, but there is {other}"), true),
        None => ("none has that label".into(), false),
    }
}

/// The explanation when the objects at hand leave a node that should fit, as in a dump of one namespace.
fn by_message(pod: Pod<'_>, message: &str) -> Explanation {
    let counts = message.split(" preemption:").next().unwrap_or(message).trim_end_matches('.');
    let lacking =
        requests(pod.0).into_iter().find(|(resource, _)| message.contains(&format!("Insufficient {resource}")));
    match lacking {
        Some((resource, amount)) => Explanation::new(
            format!(
                "it requests {} of {resource}, and no node has enough free ({counts})",
                quantity::describe(&resource, amount)
            ),
            format!("lower its {resource} request, or add capacity"),
        ),
        None => {
            let cure = OTHER_REASONS.iter().find(|(words, _)| message.contains(words)).map(|&(_, cure)| cure);
            Explanation::new(counts, cure.unwrap_or("change what the scheduler names, or add a node that suits it"))
        }
    }
}
