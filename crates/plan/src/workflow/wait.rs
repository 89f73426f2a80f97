//! `wait`: the readiness that `up` goes by, for hooks and pipelines.
//!
//! It uses no watch, and asks for each object by name again and again. So a hook needs no right but `get` on the one
//! object that it waits for.

use std::collections::BTreeSet;
use std::time::Duration;

use analysis::reading::UnreadBy;
use api::outcome::{Progress, Waited, WaitedFor};
use api::report::Report;
use objects::{Kind, Object, ObjectRef, Resource};
use products::argocd::{APPLICATION, App};
use products::flux::{Flux, is_flux_kind};
use products::kubernetes::{JOB, Job, POD};
use products::olm::{CSV, SUBSCRIPTION};
use products::openshift::MACHINE_CONFIG;
use serde_json::Value;

use super::{Effect, Next, Observation, Planned, Workflow};
use crate::names::{app_kind, kind_and_name, resources_named};
use crate::reasons::{Awaited, BadRequest};
use crate::requests::{ApiError, Selector};
use crate::{goal, ready};

const POLL: Duration = Duration::from_secs(1);
const DIAGNOSE_EVERY: Duration = Duration::from_secs(60);

#[derive(Clone, Debug)]
pub struct WaitRequest {
    /// Each is `KIND/NAME`.
    pub objects: Vec<String>,
    pub until_gone: bool,
    /// Without one, the namespace of the kubeconfig's context is used.
    pub namespace: Option<String>,
    pub timeout: Duration,
    pub grace: Duration,
}

impl WaitRequest {
    /// The word for its kind and the name of each object.
    pub fn names(&self) -> Result<Vec<(&str, &str)>, BadRequest> {
        let mut names = Vec::new();
        for given in &self.objects {
            let (word, name) = kind_and_name(given)?;
            if name.contains(['/', '*', ',', ' ']) {
                return Err(BadRequest::NotKindAndName { given: given.clone() });
            }
            names.push((word, name));
        }
        Ok(names)
    }
}

#[derive(Clone, Debug)]
pub struct Wait<'a> {
    request: &'a WaitRequest,
    default_namespace: String,
    /// The objects that this round has looked at so far. Each turn looks at one more, in a snapshot of its own.
    looked_at: Vec<WaitedFor>,
    is_first_round: bool,
    last_diagnosis: Duration,
    told: BTreeSet<String>,
}

impl Workflow for Wait<'_> {
    type Output = Waited;
    const NAME: &'static str = "wait";

    fn next(&mut self, seen: &Observation<'_>) -> Planned<Next<Waited>> {
        let names = self.request.names()?;
        let mut pause = Duration::ZERO;
        if let Some((word, name)) = names.get(self.looked_at.len()) {
            let state = self.look(seen, word, name)?;
            self.looked_at.push(state);
            if self.looked_at.len() == names.len() {
                return Ok(Effect::Continue.into());
            }
        } else if let Some(waited) = self.end_round(seen)? {
            return Ok(Next::Finish(waited));
        } else {
            pause = POLL.min(self.request.timeout.saturating_sub(seen.elapsed));
        }
        // An operator may be installed meanwhile, and an app may come to hold kinds that are new.
        let rediscovers = names
            .get(self.looked_at.len())
            .is_some_and(|(word, _)| resources_named(seen.inventory, word).is_err() || app_kind(word).is_some());
        Ok(Effect::Poll { after: pause, rediscovers }.into())
    }
}

impl<'a> Wait<'a> {
    pub fn new(request: &'a WaitRequest, default_namespace: String) -> Self {
        let (looked_at, last_diagnosis, told) = Default::default();
        Wait { request, default_namespace, looked_at, is_first_round: true, last_diagnosis, told }
    }

    fn tell_once(&mut self, seen: &Observation<'_>, key: &str, news: Progress) {
        if self.told.insert(key.into()) {
            seen.tell(news);
        }
    }

    /// Returns the answer if the wait is over, and otherwise tells what it is waiting for.
    fn end_round(&mut self, seen: &Observation<'_>) -> Planned<Option<Waited>> {
        let objects = std::mem::take(&mut self.looked_at);
        if std::mem::take(&mut self.is_first_round) && self.request.until_gone {
            warn_of_absence(seen, &objects);
        }
        let open: Vec<_> = objects.iter().filter(|one| one.lacks.is_some()).collect();
        let is_over = open.is_empty() || open.iter().any(|one| one.failed) || seen.elapsed >= self.request.timeout;
        let mut report = None;
        if !open.is_empty() && (is_over || seen.since(self.last_diagnosis) > DIAGNOSE_EVERY) {
            report = causes_of(seen, &open, if is_over { Duration::ZERO } else { self.request.grace })?;
            self.last_diagnosis = seen.elapsed;
        }
        if is_over {
            let (reached, until) = (open.is_empty(), if self.request.until_gone { "gone" } else { "ready" });
            return Ok(Some(Waited { reached, until, seconds: seen.elapsed.as_secs(), objects, report }));
        }
        for cause in report.iter().flat_map(|report| &report.causes) {
            let held =
                Progress::Held { object: cause.object.clone(), rule: cause.rule, summary: cause.summary.clone() };
            self.tell_once(seen, &cause.id, held);
        }
        for what in open.iter().filter_map(|one| one.lacks.as_ref()) {
            self.tell_once(seen, what, Progress::Waiting(what.clone()));
        }
        Ok(None)
    }

    /// As in every other command, an app goes by its name alone, provided that the user may list apps.
    fn namespace_of(&self, seen: &Observation<'_>, word: &str, name: &str) -> Planned<String> {
        if let Some(namespace) = &self.request.namespace {
            return Ok(namespace.clone());
        }
        if let Some(apps) = app_kind(word).map(|kind| seen.inventory.resource(kind))
            && let Ok([app]) = seen.list(&apps, "", Selector::Name(name.into()))?.as_deref()
            && let Some(namespace) = app["metadata"]["namespace"].as_str()
        {
            return Ok(namespace.into());
        }
        Ok(self.default_namespace.clone())
    }

    fn absent(&self, object: ObjectRef, what: Awaited) -> WaitedFor {
        WaitedFor { object, lacks: (!self.request.until_gone).then(|| what.into()), failed: false }
    }

    fn look(&mut self, seen: &Observation<'_>, word: &str, name: &str) -> Planned<WaitedFor> {
        let namespace = self.namespace_of(seen, word, name)?;
        let id_in = |resource: &Resource| {
            ObjectRef::new(resource.as_kind(), if resource.namespaced { &namespace } else { "" }, name)
        };
        let resources = match served_resources(seen, word) {
            Ok(resources) => resources,
            Err(unknown) => {
                let resource = future_resource(word).ok_or(BadRequest::NoKindYet(Box::new(unknown)))?;
                if seen.inventory.facts.silent_groups.contains(&resource.group) {
                    return Ok(waiting(id_in(&resource), Awaited::ApiGroup { group: resource.group }));
                }
                return Ok(self.absent(id_in(&resource), Awaited::InstalledKind { word: word.into() }));
            }
        };
        let (mut missing, mut refusal) = (None, None);
        for resource in &resources {
            let id = id_in(resource);
            match seen.get(resource, &id)? {
                Ok(Some(_)) if self.request.until_gone => return Ok(waiting(id.clone(), Awaited::Deletion(id))),
                Ok(Some(live)) => return self.judge(seen, resource, id, live),
                Ok(None) => missing = missing.or(Some(id)),
                Err(ApiError::Forbidden) => {
                    refusal = refusal.or(Some(forbidden(seen, "get", resource, &id.namespace)?))
                }
                Err(error @ ApiError::Refused(_)) => refusal = refusal.or(Some(BadRequest::Refused(error.clone()))),
                Err(error) => {
                    return Ok(waiting(id.clone(), Awaited::ReadableObject { object: id, source: error.clone() }));
                }
            }
        }
        match missing {
            Some(id) => Ok(self.absent(id.clone(), Awaited::Creation(id))),
            None => Err(refusal.unwrap_or(BadRequest::NoKind { word: word.into(), hint: String::new() }).into()),
        }
    }

    fn judge(
        &mut self,
        seen: &Observation<'_>,
        resource: &Resource,
        id: ObjectRef,
        live: &Value,
    ) -> Planned<WaitedFor> {
        let object = reduced(resource, live).ok_or_else(|| BadRequest::OnlyACopy(id.clone()))?;
        seen.include(&object)?;
        let inventory = seen.inventory;
        if object.kind() == SUBSCRIPTION {
            inventory.knows(CSV, object.namespace());
        }
        let mut awaited = match inventory.find(&id).found() {
            Some(live) => ready::lacks(inventory, live).map(Awaited::readiness),
            None => Some(Awaited::Creation(id.clone())),
        };
        for (kind, namespaces) in &inventory.facts.refused {
            let other = inventory.resource(kind.as_kind());
            let namespace = namespaces.last().filter(|_| other.namespaced).map_or("", String::as_str);
            // A kind that a setting leaves unread never becomes readable. Only a MachineConfig cannot be judged without it.
            let unread_by = inventory.registry.extension_of(kind.as_kind());
            if unread_by.is_some_and(|UnreadBy(setting)| setting(&inventory.facts.layers).is_some())
                && object.kind() != MACHINE_CONFIG
            {
                continue;
            }
            if !inventory.facts.forbidden.contains(kind) {
                awaited = awaited.or(Some(Awaited::ReadableKind { resource: other.qualified_name() }));
                continue;
            }
            let error = forbidden(seen, "list", &other, namespace)?;
            // These two kinds have no readiness but that of the other kind.
            if matches!(object.kind(), SUBSCRIPTION | MACHINE_CONFIG) {
                return Err(error.into());
            }
            let warning = format!("{id} is judged without its {}, since {error}", other.plural);
            self.tell_once(seen, &other.plural, Progress::Warning(warning));
        }
        Ok(WaitedFor { object: id, failed: awaited.is_some() && has_failed(&object), lacks: awaited.map(String::from) })
    }
}

fn waiting(object: ObjectRef, what: Awaited) -> WaitedFor {
    WaitedFor { object, lacks: Some(what.into()), failed: false }
}

fn known_resource(word: &str) -> Option<Resource> {
    products::registry()
        .known_kinds()
        .map(|kind| products::registry().resource(kind))
        .find(|resource| resource.answers_to(word))
}

fn served_resources(seen: &Observation<'_>, word: &str) -> Result<Vec<Resource>, BadRequest> {
    let served = known_resource(word).and_then(|known| seen.inventory.facts.served(known.as_kind()));
    resources_named(seen.inventory, word).or_else(|unknown| served.map(|one| vec![one.clone()]).ok_or(unknown))
}

/// A kind whose operator may not be installed yet. A word that could be a typing error is not waited for.
fn future_resource(word: &str) -> Option<Resource> {
    let qualified = word.split_once('.').map(|(kind, group)| products::registry().resource(Kind::new(group, kind)));
    known_resource(word).or(qualified)
}

/// `None` for an object that a snapshot does not keep, such as OLM's copy of a CSV.
fn reduced(resource: &Resource, live: &Value) -> Option<Object> {
    let mut live = live.clone();
    (live["apiVersion"], live["kind"]) = (resource.api_version().into(), resource.kind.as_str().into());
    products::registry().reduce(serde_json::from_value(live).ok()?).ok()?
}

/// Whether the object can never become ready.
fn has_failed(object: &Object) -> bool {
    match object.kind() {
        JOB => Job(object).failure().is_some(),
        POD => object.phase() == "Failed",
        APPLICATION => App(object).has_failed() && !object.has("operation"),
        kind => is_flux_kind(kind) && goal::has_given_up(Flux(object)),
    }
}

fn forbidden(seen: &Observation<'_>, verb: &'static str, resource: &Resource, namespace: &str) -> Planned<BadRequest> {
    let (user, resource) = (seen.user()?.into(), Box::new(resource.clone()));
    Ok(BadRequest::Forbidden { user, verb, resource, namespace: namespace.into() })
}

/// A misspelt name is gone too, so the user is told of what was never seen.
fn warn_of_absence(seen: &Observation<'_>, objects: &[WaitedFor]) {
    for WaitedFor { object, .. } in objects.iter().filter(|one| one.lacks.is_none()) {
        let is_served = seen.inventory.facts.served(object.as_kind()).is_some();
        let what = if is_served { object.to_string() } else { format!("the kind {}", object.as_kind()) };
        seen.tell(Progress::Warning(format!("{what} was not there to begin with")));
    }
}

/// What holds the objects. A hook's account may read too little for a diagnosis, which is no reason to stop.
fn causes_of(seen: &Observation<'_>, open: &[&WaitedFor], grace: Duration) -> Planned<Option<Report>> {
    let Ok(mut report) = seen.separate_report(grace)?.clone() else { return Ok(None) };
    report.causes.retain(|cause| cause.objects().any(|id| open.iter().any(|one| one.object == *id)));
    for cause in &mut report.causes {
        cause.background = false;
    }
    Ok(Some(report).filter(|report| !report.causes.is_empty()))
}
