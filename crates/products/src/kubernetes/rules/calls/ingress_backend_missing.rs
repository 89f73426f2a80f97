use analysis::rules::{Check, Rule, Subjects};
use analysis::{Context, Finding, Lookup};
use objects::text::{did_you_mean, enumerate};
use objects::{Object, Value};

use crate::kubernetes::kinds::{INGRESS, NAMESPACE, SERVICE};

pub(super) const RULE: Rule = Rule {
    id: "ingress-backend-missing",
    title: "An Ingress leads to a Service or a port that does not exist",
    detects: "A backend of an Ingress that names no Service, or a port that its Service lacks. On a live cluster, \
              Ingresses are read only for the namespace of `-n`.",
    why: "Requests from outside get an error, while every pod is ready.",
    repair: "Correct the backend's name or port.",
    subjects: Subjects::Every(&[INGRESS, NAMESPACE]),
    check: Check::One(check),
};

fn check<'a>(cx: &Context<'a>, object: &'a Object) -> Option<Finding<'a>> {
    if object.kind() == NAMESPACE {
        if cx.is_asked_about(object) {
            cx.want_if_served(INGRESS, object.name());
        }
        return None;
    }
    let paths = object
        .list("spec.rules")
        .iter()
        .flat_map(|rule| rule.list("http.paths"))
        .map(|path| path.at("backend.service"));
    let (backend, why) =
        paths.chain([object.at("spec.defaultBackend.service")]).find_map(|one| Some((one, fault(cx, object, one)?)))?;
    let finding =
        Finding::on(object, format!("Ingress {} leads to Service {}, {why}", object.name(), backend.str("name")));
    Some(
        finding
            .may_settle()
            .evidence(object, "backend.service", backend.to_string())
            .change("correct the name or the port of that backend"),
    )
}

fn fault<'a>(cx: &Context<'a>, ingress: &'a Object, backend: &Value) -> Option<String> {
    // The AWS Load Balancer Controller uses this port for an action that has no Service.
    let name =
        backend.text("name").filter(|_| backend.str("port.name") != "use-annotation" && !ingress.is_terminating())?;
    match cx.lookup(SERVICE, ingress.namespace(), name) {
        Lookup::Absent => Some(format!(
            "which does not exist{}",
            did_you_mean(name, cx.within(SERVICE, ingress.namespace()).map(Object::name))
        )),
        Lookup::Found(service) if service.str("spec.type") != "ExternalName" => {
            let (field, wanted) =
                backend.text("port.name").map_or(("port", backend.str("port.number")), |name| ("name", name));
            let ports = service.list("spec.ports");
            let offered = enumerate(ports.iter().map(|port| port.text(field).unwrap_or(port.str("port"))));
            let lacks_it = !ports.is_empty() && ports.iter().all(|port| port.str(field) != wanted);
            lacks_it.then(|| format!("which has no port {wanted}, only {offered}"))
        }
        _ => None,
    }
}
