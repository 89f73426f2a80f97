use std::collections::HashMap;

use objects::schema::{holds_unfilled, is_unfilled};
use objects::text::{enumerate, is_slip, mentions};
use objects::{Value, selector};

use crate::kubernetes::kinds::SERVICE;
use crate::kubernetes::rollout::{CheckFinding, CheckRule, Item, Reference, RestsOn, Rollout, may_be_same, values_at};

pub(super) const RULE: CheckRule = CheckRule {
    id: "port-unmatched",
    title: "A port matches none of its target",
    detects: "An Ingress, route or monitor that names a port which its Service lacks, or a Service or probe that names a \
              port which the pods lack. A number that no container lists is a warning, since listing is optional.",
    why: "No request arrives, or the pod never gets ready.",
    repair: "Correct the port.",
    rests_on: RestsOn::Object,
    check,
};

const CURE: &str = "make the two ports agree";

fn check(rollout: &Rollout<'_>) -> Vec<CheckFinding> {
    let mut by_place = HashMap::<_, Vec<Item<'_>>>::new();
    for item in rollout.applied().filter(|item| item.kind() == SERVICE || item.pod_template().is_some()) {
        by_place.entry((item.place.0, item.manifest.namespace())).or_default().push(item);
    }
    let mut findings = Vec::from_iter(rollout.references().iter().filter_map(|one| of_backend(rollout, one)));
    for item in rollout.applied() {
        let beside = by_place.get(&(item.place.0, item.manifest.namespace())).map_or(&[][..], Vec::as_slice);
        match item.kind().name {
            "Service" if item.kind() == SERVICE => findings.extend(of_service(item, beside)),
            "ServiceMonitor" => findings.extend(of_monitor(item, beside)),
            _ => findings.extend(of_probes(item)),
        }
    }
    findings
}

/// Lists ports by their names and numbers, as in `http (80)`.
fn listed<'v>(ports: impl IntoIterator<Item = &'v Value>, number: &str) -> String {
    let one = |port: &Value| match port.text("name") {
        Some(name) => format!("{name} ({})", port.str(number)),
        None => port.str(number).into(),
    };
    Some(enumerate(ports.into_iter().map(one))).filter(|text| !text.is_empty()).unwrap_or("no ports".into())
}

fn of_backend(rollout: &Rollout<'_>, reference: &Reference<'_>) -> Option<CheckFinding> {
    let (user, at) = (reference.user, &reference.pointer);
    let is_route = user.kind().group == "route.openshift.io";
    let (pointer, port) = match reference.holder.get("port") {
        _ if is_route => ("/spec/port/targetPort".into(), user.manifest.at("spec.port.targetPort")),
        both if both.has("number") => (format!("{at}/port/number"), both.get("number")),
        both if both.has("name") => (format!("{at}/port/name"), both.get("name")),
        one => (format!("{at}/port"), one),
    };
    let wanted =
        Some(port.as_str()).filter(|port| !port.is_empty() && !is_unfilled(port) && reference.kind == SERVICE.name)?;
    let services = rollout.named_near(SERVICE, reference.name(), reference.namespace());
    let own = Vec::from_iter(services.iter().copied().filter(|service| service.place.0 == user.place.0));
    let services = if own.is_empty() { services } else { own };
    // A Route goes straight to the pods, so its number is theirs.
    let is_it = |port: &Value| match port.get("targetPort") {
        _ if port.str("name") == wanted || holds_unfilled(port) => true,
        Value::Number(target) if is_route => **target == *wanted,
        Value::Text(_) if is_route => wanted.parse::<u16>().is_ok(),
        _ => port.str("port") == wanted,
    };
    let serves = |service: &Item<'_>| {
        let ports = service.list("spec.ports");
        ports.is_empty() || service.str("spec.type") == "ExternalName" || ports.iter().any(is_it)
    };
    let service = services.first().filter(|_| !services.iter().any(serves))?;
    let ports = service.list("spec.ports");
    let has =
        listed(ports, if is_route && ports.iter().all(|port| port.has("targetPort")) { "targetPort" } else { "port" });
    let summary = format!("{} goes to port {wanted} of {}, which has {has}", user.title(), service.title());
    // Some controllers of Ingresses also take the number on which the pods listen.
    let is_target = !is_route && ports.iter().any(|port| port.str("targetPort") == wanted);
    Some(CheckFinding::at(user, &pointer, summary, CURE).error_if(!is_target && !rollout.lacks_values(user)))
}

fn of_service(service: Item<'_>, beside: &[Item<'_>]) -> Vec<CheckFinding> {
    let wanted = service.manifest.at("spec.selector");
    let is_selected =
        |item: &&Item<'_>| item.pod_template().is_some_and(|(labels, _)| selector::has_all(wanted, labels));
    let selected = Vec::from_iter(beside.iter().filter(|_| !wanted.as_map().is_empty()).filter(is_selected));
    let Some(workload) = selected.first() else { return Vec::new() };
    let pods = selected.iter().filter_map(|item| Some(item.pod_template()?.1));
    let containers = pods.flat_map(|pod| pod.list("containers").iter().chain(pod.list("initContainers")));
    let offered = Vec::from_iter(containers.flat_map(|container| container.list("ports")));
    let ports = values_at(&service.manifest.body, "", "spec/ports/*");
    let target_of =
        |port: &Value| port.get(if matches!(port.str("targetPort"), "" | "0") { "port" } else { "targetPort" }).clone();
    let is_offered = |port: &Value| {
        let target = target_of(port);
        offered.iter().any(|one| [one.str("name"), one.str("containerPort")].contains(&target.as_str()))
    };
    if ports.iter().map(|(_, port)| *port).chain(offered.iter().copied()).any(holds_unfilled) {
        return Vec::new();
    }
    let is_dead = !ports.iter().any(|(_, port)| is_offered(port));
    let gets_sidecar = mentions(&workload.at("spec.template.metadata").to_string(), &["inject", "sidecar"]);
    let finding = |(pointer, port): &(String, &Value)| {
        let target = target_of(port);
        let is_named = matches!(&target, Value::Text(name) if name.contains(char::is_alphabetic));
        let is_typo = offered.iter().any(|one| is_slip(target.as_str(), one.str("name")));
        let has = listed(offered.iter().copied(), "containerPort");
        let summary = format!("{} targets port {target}, and {} has {has}", service.title(), workload.title());
        let pointer = format!("{pointer}/{}", if port.has("targetPort") { "targetPort" } else { "port" });
        let is_by_number = matches!(target, Value::Number(_))
            && is_dead
            && !offered.is_empty()
            && service.str("spec.clusterIP") != "None";
        let finding = CheckFinding::at(service, &pointer, summary, CURE);
        (is_named || is_by_number).then(|| finding.error_if(is_named && (is_typo || (is_dead && !gets_sidecar))))
    };
    ports.iter().filter(|(_, port)| !is_offered(port)).filter_map(finding).collect()
}

fn of_monitor(monitor: Item<'_>, beside: &[Item<'_>]) -> Vec<CheckFinding> {
    let mut namespaces = monitor.strings("spec.namespaceSelector.matchNames");
    let wanted = monitor.manifest.at("spec.selector");
    if !namespaces.all(|name| may_be_same(name, monitor.namespace())) || wanted.get("matchLabels").as_map().is_empty() {
        return Vec::new();
    }
    let is_selected =
        |item: &&Item<'_>| item.kind() == SERVICE && selector::matches(wanted, item.at("metadata.labels"));
    let services = Vec::from_iter(beside.iter().filter(is_selected));
    let Some(service) = services.first() else { return Vec::new() };
    let offered = Vec::from_iter(services.iter().flat_map(|service| service.manifest.list("spec.ports")));
    let lacks = |port: &Value| !holds_unfilled(port) && offered.iter().all(|one| one.get("name") != port);
    let ports =
        values_at(&monitor.manifest.body, "", "spec/endpoints/*/port").into_iter().filter(|(_, port)| lacks(port));
    let finding = |(pointer, port): (String, &Value)| {
        let has = listed(offered.iter().copied(), "port");
        let summary = format!("{} scrapes the port named {port}, and {} has {has}", monitor.title(), service.title());
        CheckFinding::at(monitor, &pointer, summary, "name a port of the Service")
    };
    ports.map(finding).collect()
}

fn of_probes(workload: Item<'_>) -> Vec<CheckFinding> {
    const PORTS: [&str; 6] = [
        "livenessProbe/httpGet/port",
        "livenessProbe/tcpSocket/port",
        "readinessProbe/httpGet/port",
        "readinessProbe/tcpSocket/port",
        "startupProbe/httpGet/port",
        "startupProbe/tcpSocket/port",
    ];
    let containers = workload.pod().map(|(pointer, pod)| values_at(pod, pointer, "containers/*")).unwrap_or_default();
    let finding = |(pointer, container): (String, &Value)| {
        let offered = container.list("ports");
        let is_unknown = |port: &Value| {
            matches!(port, Value::Text(name) if name.contains(char::is_alphabetic) && !is_unfilled(name))
                && offered.iter().all(|one| one.get("name") != port && !holds_unfilled(one.get("name")))
        };
        let mut probed = PORTS.iter().flat_map(|path| values_at(container, &pointer, path));
        let (pointer, port) = probed.find(|(_, port)| is_unknown(port))?;
        let (name, has) = (container.str("name"), listed(offered, "containerPort"));
        let summary = format!("{} probes the port named {port}, and container {name} has {has}", workload.title());
        // The kubelet throws away the result of a liveness probe that it cannot even start.
        Some(
            CheckFinding::at(workload, &pointer, summary, CURE)
                .error_if(container.has("image") && !pointer.contains("liveness")),
        )
    };
    containers.into_iter().filter_map(finding).collect()
}
