//! What the API server refuses in the spec of a pod.

use objects::schema::is_unfilled;
use objects::text::{did_you_mean, enumerate};
use objects::{Value, quantity};

use super::{Refusals, count_set};
use crate::kubernetes::rollout::{Item, below, values_at};

pub(super) fn pod(item: Item<'_>, found: &mut Refusals) {
    let Some((pointer, pod)) = item.pod() else { return };
    let claims = item.list("spec.volumeClaimTemplates").iter().map(|claim| claim.str("metadata.name"));
    let volumes = Vec::from_iter(pod.list("volumes").iter().map(|volume| volume.str("name")).chain(claims));
    for (pointer, container) in
        ["initContainers/*", "containers/*"].iter().flat_map(|path| values_at(pod, pointer, path))
    {
        mounts(container, &pointer, &volumes, found);
        resources(container.get("resources"), &format!("{pointer}/resources"), found);
        variables(container, &pointer, found);
        probes(container, &pointer, found);
        let security = container.get("securityContext");
        if security.flag("privileged") && *security.get("allowPrivilegeEscalation") == Value::Bool(false) {
            let why = "has a privileged container that forbids privilege escalation";
            found.conflict(format!("{pointer}/securityContext/privileged"), why, "change one of the two");
        }
    }
    for (pointer, volume) in values_at(pod, pointer, "volumes/*") {
        let sources = volume.as_map().iter().filter(|(_, source)| matches!(source, Value::Map(_)));
        let sources = Vec::from_iter(sources.map(|(key, _)| key.as_str()));
        if sources.len() > 1 {
            let why = format!("has the volume {} with several sources: {}", volume.str("name"), enumerate(sources));
            found.conflict(pointer, why, "keep one. A patch removes the other by setting it to null");
        }
    }
    for (pointer, toleration) in values_at(pod, pointer, "tolerations/*") {
        let exists = toleration.str("operator") == "Exists";
        if exists && toleration.text("value").is_some() {
            found.conflict(format!("{pointer}/value"), "has a toleration with both Exists and a value", "keep one");
        } else if toleration.text("key").is_none() && matches!(toleration.str("operator"), "" | "Equal") {
            found.conflict(pointer, "has a toleration without a key", "add the key, or the operator Exists");
        }
    }
    let terms = "affinity/nodeAffinity/requiredDuringSchedulingIgnoredDuringExecution/nodeSelectorTerms/*";
    for (pointer, term) in values_at(pod, pointer, &format!("{terms}/matchExpressions/*")) {
        match (term.str("operator"), term.has("values") && term.get("values").to_string() != "[]") {
            (operator @ ("In" | "NotIn"), false) => {
                found.conflict(pointer, format!("has {operator} without values"), "add them")
            }
            (operator @ ("Exists" | "DoesNotExist"), true) => {
                found.conflict(pointer, format!("has {operator} with values"), "remove them")
            }
            _ => {}
        }
    }
}

fn mounts(container: &Value, pointer: &str, volumes: &[&str], found: &mut Refusals) {
    for (pointer, name) in values_at(container, pointer, "volumeMounts/*/name") {
        let name = name.as_str();
        if !volumes.contains(&name) && !is_unfilled(name) && !volumes.iter().any(|volume| is_unfilled(volume)) {
            let why = format!(
                "mounts the volume {name}, which it does not have{}",
                did_you_mean(name, volumes.iter().copied())
            );
            // A pod that lists volumes is no patch of another.
            found.add(pointer, why, "add the volume, or correct the name", [volumes.is_empty(), true]);
        }
    }
}

fn resources(resources: &Value, pointer: &str, found: &mut Refusals) {
    for (name, request) in resources.get("requests").as_map() {
        let limit = resources.get("limits").get(name);
        let amounts = quantity::parse(request.as_str()).zip(quantity::parse(limit.as_str()));
        // Equal amounts in different units may differ in their last bits.
        if amounts.is_some_and(|(request, limit)| request > limit * (1.0 + 1e-9)) {
            let why = format!("requests {request} of {name}, above its limit of {limit}");
            found.conflict(below(&format!("{pointer}/requests"), name), why, "lower the request, or raise the limit");
        }
    }
    for part in ["requests", "limits"] {
        let amount = resources.get(part).str("memory");
        if amount.ends_with('m') && quantity::parse(amount).is_some_and(|bytes| bytes < 1e6) {
            let why = format!("has {amount} of memory, where m means a thousandth of a byte");
            found.doubt(format!("{pointer}/{part}/memory"), why, "write Mi");
        }
    }
}

fn variables(container: &Value, pointer: &str, found: &mut Refusals) {
    for (at, variable) in container.list("env").iter().enumerate().filter(|(_, one)| one.has("valueFrom")) {
        let sources = variable.get("valueFrom").as_map().iter().filter(|(_, source)| !source.is_null()).count();
        if sources == 0 && matches!(variable.get("valueFrom"), Value::Map(_)) {
            let why = format!("gives the variable {} an empty valueFrom", variable.str("name"));
            found.conflict(format!("{pointer}/env/{at}/valueFrom"), why, "name its source");
        } else if sources + usize::from(variable.text("value").is_some()) > 1 {
            let why = format!("gives the variable {} its value in several ways", variable.str("name"));
            found.conflict(format!("{pointer}/env/{at}/valueFrom"), why, "keep one");
        }
    }
    for (pointer, source) in values_at(container, pointer, "envFrom/*") {
        if count_set(source, &["configMapRef", "secretRef"]) > 1 {
            found.conflict(pointer, "names a ConfigMap and a Secret in one item of envFrom", "give each its own item");
        }
    }
}

fn probes(container: &Value, pointer: &str, found: &mut Refusals) {
    for kind in ["livenessProbe", "readinessProbe", "startupProbe"] {
        let probe @ Value::Map(_) = container.get(kind) else { continue };
        let pointer = format!("{pointer}/{kind}");
        match count_set(probe, &["exec", "httpGet", "tcpSocket", "grpc"]) {
            0 => found.lack(&pointer, format!("has a {kind} without exec, httpGet, tcpSocket or grpc"), "add one"),
            1 => {}
            _ => found.conflict(&pointer, format!("has a {kind} that probes in several ways"), "keep one"),
        }
        if kind != "readinessProbe" && probe.count("successThreshold") > 1 {
            let why = format!("has a {kind} with a successThreshold above 1");
            found.conflict(format!("{pointer}/successThreshold"), why, "remove it");
        }
    }
}
