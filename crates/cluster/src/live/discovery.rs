//! Finds out which kinds the server has. If an APIService is dead, only the kinds of its own group are unknown.

use std::collections::BTreeSet;

use futures::future::join_all;
use jiff::Timestamp;
use objects::{GroupKind, Kind, Resource, Value};

use super::client::{Api, Failure, JSON};

/// The `Accept` header for discovery. Servers from 1.27 on describe all groups in one answer. Older ones answer in
/// plain JSON, and each group must then be asked.
const AGGREGATED: &str = "application/json;g=apidiscovery.k8s.io;v=v2;as=APIGroupDiscoveryList,\
                          application/json;g=apidiscovery.k8s.io;v=v2beta1;as=APIGroupDiscoveryList,application/json";

#[derive(Default)]
pub(super) struct Discovered {
    pub(super) resources: Vec<Resource>,
    /// The kinds that have a subresource for their status.
    pub(super) with_status: BTreeSet<GroupKind>,
    pub(super) silent_groups: BTreeSet<String>,
    pub(super) server_time: Option<Timestamp>,
}

pub(super) async fn discover(api: &Api) -> Result<Discovered, Failure> {
    let (core, named) = futures::try_join!(api.get("/api", AGGREGATED), api.get("/apis", AGGREGATED))?;
    let mut discovered = Discovered { server_time: named.server_time, ..Discovered::default() };
    let mut to_ask = Vec::new();
    for answer in [core.json()?, named.json()?] {
        answer.list("items").iter().for_each(|group| discovered.add_aggregated(group));
        to_ask.extend(answer.strings("versions").map(|version| (String::new(), version.to_owned())));
        for group in answer.list("groups") {
            to_ask.extend(
                group
                    .list("versions")
                    .iter()
                    .map(|version| (group.str("name").to_owned(), version.str("version").to_owned())),
            );
        }
    }
    let paths: Vec<_> = to_ask.iter().map(|(group, version)| super::listing::root(group, version)).collect();
    let answers = join_all(paths.iter().map(|path| api.get(path, JSON))).await;
    for ((group, version), answer) in to_ask.into_iter().zip(answers) {
        match answer.and_then(|answer| answer.json()) {
            Ok(list) => list.list("resources").iter().for_each(|entry| {
                discovered.add(&group, &version, entry, entry.str("kind"), entry.str("name"), entry.flag("namespaced"));
            }),
            Err(_) => _ = discovered.silent_groups.insert(group),
        }
    }
    if discovered.resources.is_empty() {
        return Err(Failure::NoKinds);
    }
    discovered.resources.sort();
    Ok(discovered)
}

impl Discovered {
    fn add_aggregated(&mut self, group: &Value) {
        let name = group.str("metadata.name");
        for version in group.list("versions") {
            if version.str("freshness") == "Stale" {
                self.silent_groups.insert(name.into());
                continue;
            }
            for entry in version.list("resources") {
                let namespaced = entry.str("scope") == "Namespaced";
                self.add(
                    name,
                    version.str("version"),
                    entry,
                    entry.str("responseKind.kind"),
                    entry.str("resource"),
                    namespaced,
                );
            }
        }
    }

    /// Adds a kind if it can be listed. The server gives versions in order of preference, so the first version that has
    /// the kind is kept.
    fn add(&mut self, group: &str, version: &str, entry: &Value, kind: &str, plural: &str, namespaced: bool) {
        if plural.ends_with("/status")
            || entry.list("subresources").iter().any(|part| part.str("subresource") == "status")
        {
            self.with_status.insert(Kind::new(group, kind).into());
        }
        let is_listable = entry.strings("verbs").any(|verb| verb == "list") && !plural.contains('/');
        if is_listable && !self.resources.iter().any(|known| known.kind == kind && known.group == group) {
            let short_names = entry.strings("shortNames").map(String::from).collect();
            self.resources.push(Resource {
                group: group.into(),
                kind: kind.into(),
                version: version.into(),
                plural: plural.into(),
                namespaced,
                short_names,
            });
        }
    }
}
