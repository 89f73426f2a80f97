//! What is kept of probes. A probe's command, headers and query may hold a secret, and are left out.

use objects::Value;

const KINDS: [(&str, &str); 3] =
    [("liveness", "livenessProbe"), ("readiness", "readinessProbe"), ("startup", "startupProbe")];
const HANDLERS: [&str; 4] = ["httpGet", "tcpSocket", "grpc", "exec"];
const TIMING: [&str; 4] = ["initialDelaySeconds", "periodSeconds", "timeoutSeconds", "failureThreshold"];

/// The probes of each container that has any, by their kind.
pub(super) fn of_pod(spec: &Value) -> Value {
    let of_container =
        |container: &Value| Value::record(KINDS.map(|(kind, field)| (kind, summary(container, container.get(field)))));
    Value::record(super::containers(spec).map(|container| (container.str("name"), of_container(container))))
}

/// The ports on which a container's probes reach it.
pub(super) fn ports(container: &Value) -> impl Iterator<Item = u16> {
    let handlers = KINDS.into_iter().flat_map(|(_, field)| HANDLERS.map(|handler| container.get(field).get(handler)));
    handlers.filter_map(|handler| port(container, handler).as_str().parse().ok())
}

/// The number of the port that a handler names, or its name if the container has no such port.
fn port<'v>(container: &'v Value, handler: &'v Value) -> &'v Value {
    let named =
        container.list("ports").iter().find(|port| port.text("name").is_some_and(|name| name == handler.str("port")));
    named.map_or(handler.get("port"), |port| port.get("containerPort"))
}

fn summary(container: &Value, probe: &Value) -> Value {
    let Some(name) = HANDLERS.into_iter().find(|name| probe.has(name)) else { return Value::Null };
    let handler = probe.get(name);
    let path = handler.str("path").split('?').next().unwrap_or_default();
    let program = handler.strings("command").next().and_then(|first| first.split(' ').next()).unwrap_or_default();
    let target = [
        ("handler", name.into()),
        ("port", port(container, handler).clone()),
        ("path", path.into()),
        ("scheme", handler.get("scheme").clone()),
        ("program", program.into()),
    ];
    Value::record(target.into_iter().chain(TIMING.map(|field| (field, probe.get(field).clone()))))
}
