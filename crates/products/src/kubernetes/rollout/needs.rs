//! What a workload's pods cannot start without.

use objects::text::names;
use objects::{Kind, Value};
use scripts::Call;

use super::Rollout;
use super::item::Item;
use crate::kubernetes::kinds::{CLAIM, CONFIG_MAP, CRD, JOB, SECRET, SERVICE, SERVICE_ACCOUNT};
use crate::kubernetes::platform::is_provided;
use crate::kubernetes::views::produced_secret;

#[derive(Clone, Debug)]
pub(crate) struct Need<'a> {
    pub(crate) user: Item<'a>,
    pub(crate) kind: Kind<'static>,
    pub(crate) name: &'a str,
    /// The JSON pointer of the field in which the workload names the object.
    pub(crate) pointer: String,
    /// Each declaration of the object. If there is none, these are the resources and Jobs that make it.
    pub(crate) providers: Vec<Item<'a>>,
}

/// Where a pod's spec names other objects. `*` is each item of a list.
const REFERENCES: [(Kind<'static>, &str); 10] = [
    (SERVICE_ACCOUNT, "serviceAccountName"),
    (SECRET, "volumes/*/secret/secretName"),
    (SECRET, "volumes/*/projected/sources/*/secret/name"),
    (SECRET, "CONTAINERS/*/envFrom/*/secretRef/name"),
    (SECRET, "CONTAINERS/*/env/*/valueFrom/secretKeyRef/name"),
    (CONFIG_MAP, "volumes/*/configMap/name"),
    (CONFIG_MAP, "volumes/*/projected/sources/*/configMap/name"),
    (CONFIG_MAP, "CONTAINERS/*/envFrom/*/configMapRef/name"),
    (CONFIG_MAP, "CONTAINERS/*/env/*/valueFrom/configMapKeyRef/name"),
    (CLAIM, "volumes/*/persistentVolumeClaim/claimName"),
];

fn find_names<'a>(value: &'a Value, pointer: String, path: &str, found: &mut Vec<(String, &'a str)>) {
    match path.split_once('/') {
        None => found.extend(
            value.text(path).filter(|_| !value.flag("optional")).map(|name| (format!("{pointer}/{path}"), name)),
        ),
        Some(("*", rest)) => (0..)
            .zip(value.as_list())
            .for_each(|(at, item): (usize, _)| find_names(item, format!("{pointer}/{at}"), rest, found)),
        Some(("CONTAINERS", rest)) => ["initContainers", "containers"]
            .iter()
            .for_each(|key| find_names(value.get(key), format!("{pointer}/{key}"), rest, found)),
        Some((key, rest)) => find_names(value.get(key), format!("{pointer}/{key}"), rest, found),
    }
}

impl<'a> Rollout<'a> {
    pub(crate) fn find_needs(&self) -> Vec<Need<'a>> {
        self.needs_of(|item| item.phase().is_some())
    }

    /// The needs of the workloads that `is_user` accepts.
    pub(crate) fn needs_of(&self, is_user: impl Fn(&Item<'a>) -> bool) -> Vec<Need<'a>> {
        let mut needs: Vec<Need<'a>> = Vec::new();
        for (user, (pointer, pod)) in
            self.items.iter().filter(|item| is_user(item)).filter_map(|item| Some((*item, item.pod()?)))
        {
            if user.int("spec.replicas") == Some(0) {
                continue;
            }
            let first = needs.len();
            for (kind, path) in REFERENCES {
                let mut found = Vec::new();
                find_names(pod, pointer.into(), path, &mut found);
                for (pointer, name) in found.into_iter().filter(|(_, name)| !is_provided(name)) {
                    if !needs.iter().skip(first).any(|need| need.kind == kind && need.name == name) {
                        needs.push(Need { user, kind, name, pointer, providers: self.providers(user, kind, name) });
                    }
                }
            }
        }
        needs
    }

    fn providers(&self, user: Item<'a>, kind: Kind<'_>, name: &str) -> Vec<Item<'a>> {
        let is_near =
            |other: &Item<'a>| [user.namespace(), ""].contains(&other.namespace()) || user.namespace().is_empty();
        let declared = self.named_near(kind, name, user.namespace());
        let creates =
            |call: &Call| call.words.iter().any(|word| word == "create") && call.words.iter().any(|word| word == name);
        let makers = self
            .scripts
            .iter()
            .filter(|(job, script)| job.kind() == JOB && job.place != user.place && script.calls.iter().any(creates));
        let makes_secret = |other: &Item<'a>| kind == SECRET && produced_secret(other) == Some(name) && is_near(other);
        match declared.is_empty() {
            true => makers.map(|(job, _)| *job).chain(self.items.iter().copied().filter(makes_secret)).collect(),
            false => declared,
        }
    }

    /// Whether a script or a controller's resource mentions the needed object, and so may make it.
    pub(crate) fn may_be_generated(&self, need: &Need<'_>) -> bool {
        let makers = self.items.iter().filter(|item| {
            (!item.kind().is_built_in() || item.kind() == SERVICE) && item.pod().is_none() && item.kind() != CRD
        });
        let mut makers =
            makers.filter(|item| item.namespace() == need.user.namespace() && item.place != need.user.place);
        let makes = |item: &Item<'_>| match item.kind() {
            SERVICE => names(&item.at("metadata.annotations").to_string(), need.name),
            _ => need.name.starts_with(item.name()) || names(&item.get("spec").to_string(), need.name),
        };
        self.scripts.iter().any(|(job, script)| job.place != need.user.place && names(&script.text, need.name))
            || makers.any(makes)
    }
}
