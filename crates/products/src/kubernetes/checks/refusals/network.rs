//! What the API server refuses in Services and Ingresses.

use std::collections::HashSet;

use objects::Value;
use objects::schema::is_unfilled;

use super::Refusals;
use crate::kubernetes::rollout::values_at;

pub(super) fn service(service: &Value, found: &mut Refusals) {
    let spec = service.get("spec");
    let (kind, is_headless) = (spec.text("type").unwrap_or("ClusterIP"), spec.str("clusterIP") == "None");
    let has_no_ports = matches!(spec.get("ports"), Value::Null | Value::List(_)) && spec.list("ports").is_empty();
    if kind == "ExternalName" && spec.str("externalName").is_empty() {
        found.lack("/spec/type", "is of the type ExternalName, and has no externalName", "add it");
    } else if has_no_ports && !is_headless && kind != "ExternalName" {
        let cure = "add its ports, or set the field on it in some other way";
        found.lack("/spec", "has no spec.ports, and so cannot be created", cure);
    }
    if is_headless && matches!(kind, "NodePort" | "LoadBalancer") {
        found.conflict("/spec/clusterIP", format!("is headless, which a {kind} cannot be"), "remove clusterIP");
    }
    if kind == "ClusterIP" && spec.list("externalIPs").is_empty() && spec.text("externalTrafficPolicy").is_some() {
        let why = "has an externalTrafficPolicy, and is of the type ClusterIP";
        found.lack("/spec/externalTrafficPolicy", why, "remove it, or change the type");
    }
    let (ports, mut seen) = (values_at(spec, "/spec", "ports/*"), HashSet::new());
    for (pointer, port) in ports.iter().filter(|(_, port)| port.has("port")) {
        let number = port.str("port");
        if ports.len() > 1 && port.str("name").is_empty() {
            found.conflict(pointer, format!("has several ports, and port {number} has no name"), "name each port");
        }
        if !seen.insert((number, port.text("protocol").unwrap_or("TCP"))) {
            found.conflict(format!("{pointer}/port"), format!("has port {number} twice"), "remove or change one");
        }
        if kind == "ClusterIP" && port.count("nodePort") != 0 {
            let why = "has a nodePort, and is of the type ClusterIP";
            found.lack(format!("{pointer}/nodePort"), why, "remove it, or change the type");
        }
    }
}

pub(super) fn ingress(ingress: &Value, found: &mut Refusals) {
    if ingress.str("apiVersion") != "networking.k8s.io/v1" {
        return;
    }
    if ingress.has("spec") && ingress.list("spec.rules").is_empty() && !ingress.has("spec.defaultBackend") {
        found.lack("/spec", "has neither rules nor a defaultBackend", "add one of them");
    }
    for (pointer, rule) in values_at(ingress, "", "spec/rules/*/http/paths/*") {
        let (path, kind) = (rule.str("path"), rule.str("pathType"));
        let needs_slash = matches!(kind, "Prefix" | "Exact") || !path.is_empty();
        if needs_slash && !path.starts_with('/') && !is_unfilled(path) {
            found.conflict(format!("{pointer}/path"), "has a path that does not start with /", "start it with /");
        }
        let (backend, port) = (rule.get("backend"), rule.at("backend.service.port"));
        if [backend, port].iter().any(|part| matches!(part, Value::Map(fields) if fields.is_empty())) {
            found.conflict(format!("{pointer}/backend"), "has a backend without a Service and its port", "add them");
        }
        if port.text("name").is_some() && port.count("number") != 0 {
            let why = "gives a backend's port both by name and by number";
            found.conflict(format!("{pointer}/backend/service/port"), why, "keep one of them");
        }
    }
}
