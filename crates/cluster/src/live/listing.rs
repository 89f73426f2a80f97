//! Fetches one list in pages. Each page is reduced to the fields that refloat needs before the next is fetched.

use std::sync::Arc;

use analysis::Facts;
use analysis::reading::{ListOptions, Part, Selector};
use objects::{Kind, Object, Resource};

use super::client::{Api, Failure, JSON};
use super::protobuf;
use crate::dump::{Damage, Document, json};
use crate::health_checks::Checks;

/// Asks for metadata only. Plain JSON is not offered as a fallback, so the server can never answer with a Secret's
/// values.
const METADATA_LIST: &str = "application/json;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1";
pub(super) const METADATA: &str = "application/json;as=PartialObjectMetadata;g=meta.k8s.io;v=v1";
const PROBE_SIZE: usize = 20;
/// A custom kind with more objects is a record of some sort, and is read only where a rule asks for it.
const MAX_CUSTOM_OBJECTS: usize = 20_000;
const MAX_RESTARTS: usize = 3;
/// Stops a list whose server never stops sending continue tokens.
const MAX_PAGES: usize = 20_000;

#[derive(Clone, Debug)]
pub(super) struct Listing {
    pub(super) resource: Resource,
    /// Empty for all namespaces.
    pub(super) namespace: String,
    /// Set if only a part of the kind is listed.
    part: Option<&'static Part>,
    pub(super) purpose: Purpose,
    pub(super) checks: Arc<Checks>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Purpose {
    /// A product or a rule needs the kind.
    Needed,
    /// It is a custom kind that can be stuck.
    Custom,
    /// It is a custom kind that declares no status. It is read only if its first objects have one.
    Probe,
}

#[derive(Default)]
pub(super) struct Listed {
    pub(super) objects: Vec<Object>,
    pub(super) problems: Vec<Damage>,
    pub(super) version: String,
    /// For a probe that found no status: how many objects the kind has. They are not in `objects`.
    pub(super) without_status: Option<usize>,
}

pub(super) fn root(group: &str, version: &str) -> String {
    if group.is_empty() {
        format!("/api/{}", segment(version))
    } else {
        format!("/apis/{}/{}", segment(group), segment(version))
    }
}

/// Escapes a name for use as one segment of a path. The name may come from an Application's status, which anyone may
/// have written.
pub(super) fn segment(name: &str) -> String {
    let encoded: String = form_urlencoded::byte_serialize(name.as_bytes()).collect();
    if encoded.chars().all(|c| c == '.') { encoded.replace('.', "%2E") } else { encoded }
}

/// Fetches one cluster-scoped object.
pub(super) async fn get(api: &Api, resource: &Resource, name: &str) -> Result<Option<Object>, Failure> {
    let path = format!("{}/{}/{}", root(&resource.group, &resource.version), resource.plural, segment(name));
    products::registry().reduce(api.get(&path, JSON).await?.json()?).map_err(Failure::NotAnObject)
}

impl Listing {
    /// All objects of a kind, if the server has it.
    pub(super) fn of(facts: &Facts, kind: Kind<'_>) -> Option<Self> {
        Some(Listing::custom(facts.served(kind)?, Purpose::Needed))
    }

    pub(super) fn custom(resource: &Resource, purpose: Purpose) -> Self {
        Listing { resource: resource.clone(), namespace: String::new(), part: None, purpose, checks: Arc::default() }
    }

    /// The list that is fetched for a kind in the base, before anything is known to be wrong.
    pub(super) fn base(facts: &Facts, kind: Kind<'_>) -> Option<Self> {
        let Some(part) = products::registry().part(kind) else { return Listing::of(facts, kind) };
        let can_exist = part.only_with.is_none_or(|other| facts.served(other).is_some());
        Some(Listing { part: Some(part), ..Listing::of(facts, part.of).filter(|_| can_exist)? })
    }

    pub(super) fn within(&self, namespace: &str) -> Self {
        Listing { namespace: if self.resource.namespaced { namespace.into() } else { String::new() }, ..self.clone() }
    }

    pub(super) fn kind(&self) -> Kind<'_> {
        self.resource.as_kind()
    }

    /// The kind of which this list holds every object, if there is one.
    pub(super) fn complete_kind(&self) -> Option<Kind<'_>> {
        match self.part {
            None => Some(self.kind()),
            Some(part) => part.is_tracked.then_some(part.name),
        }
    }

    /// Whether the list was forbidden across namespaces, and so may still be allowed in one.
    pub(super) fn is_refused(&self, result: &Result<Listed, Failure>) -> bool {
        self.resource.namespaced && self.namespace.is_empty() && matches!(result, Err(Failure::Forbidden))
    }

    fn options(&self) -> ListOptions {
        products::registry().list_options(self.kind())
    }

    fn is_metadata_only(&self) -> bool {
        self.part.map_or_else(|| self.options().metadata_only, |part| part.metadata_only)
    }

    fn list_type(&self) -> &'static str {
        match (self.is_metadata_only(), protobuf::is_known(self.kind())) {
            (true, _) => METADATA_LIST,
            (false, true) => protobuf::ACCEPT,
            (false, false) => JSON,
        }
    }

    fn page(&self, body: &[u8]) -> Result<Document, Damage> {
        if protobuf::is_known(self.kind()) && protobuf::is_protobuf(body) {
            return protobuf::page(body, &self.resource, self.checks.clone());
        }
        json::page(body, &self.resource.api_version(), &self.resource.kind, self.checks.clone())
    }

    pub(super) fn watch_type(&self) -> &'static str {
        if self.is_metadata_only() { METADATA } else { JSON }
    }

    pub(super) fn path(&self, parameters: &[(&str, &str)]) -> String {
        let selector = self.part.map(|part| part.selector).or(self.options().selector).map(|selector| match selector {
            Selector::Label(labels) => ("labelSelector", labels),
            Selector::Field(fields) => ("fieldSelector", fields),
        });
        let given = parameters.iter().copied().filter(|(_, value)| !value.is_empty());
        let query = form_urlencoded::Serializer::new(String::new()).extend_pairs(given.chain(selector)).finish();
        let scope =
            if self.namespace.is_empty() { String::new() } else { format!("/namespaces/{}", segment(&self.namespace)) };
        format!("{}{scope}/{}?{query}", root(&self.resource.group, &self.resource.version), self.resource.plural)
    }

    pub(super) async fn fetch(self, api: Api) -> Result<Listed, Failure> {
        let (mut listed, mut token, mut restarts) = (Listed::default(), String::new(), 0);
        for _ in 0..MAX_PAGES {
            let is_probing = self.purpose == Purpose::Probe && token.is_empty();
            let limit = if is_probing { PROBE_SIZE } else { self.options().page_size }.to_string();
            let answer = match api.get(&self.path(&[("limit", &limit), ("continue", &token)]), self.list_type()).await {
                // etcd has compacted the revision that the list started from.
                Err(Failure::Expired(offered)) if restarts < MAX_RESTARTS => {
                    restarts += 1;
                    if offered.is_none() {
                        listed = Listed::default();
                    }
                    token = offered.unwrap_or_default();
                    continue;
                }
                answer => answer?,
            };
            let mut page = self.page(&answer.body)?;
            let remaining = usize::try_from(page.header.count("metadata.remainingItemCount")).unwrap_or_default();
            let can_be_stuck = |object: &Object| object.has("status") || object.is_terminating();
            if is_probing && page.count > 0 && !page.objects.iter().any(can_be_stuck) {
                return Ok(Listed { without_status: Some(page.count + remaining), ..listed });
            }
            if self.purpose != Purpose::Needed && listed.objects.len() + remaining > MAX_CUSTOM_OBJECTS {
                return Err(Failure::TooMany(MAX_CUSTOM_OBJECTS));
            }
            listed.objects.append(&mut page.objects);
            listed.problems.append(&mut page.problems);
            if listed.version.is_empty() {
                listed.version = page.header.str("metadata.resourceVersion").into();
            }
            match page.header.text("metadata.continue") {
                Some(next) if next == token => break,
                Some(next) => token = next.into(),
                None => return Ok(listed),
            }
        }
        Err(Failure::EndlessList)
    }
}
