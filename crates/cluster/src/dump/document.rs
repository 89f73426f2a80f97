//! One JSON or YAML document, whose items are reduced as they are parsed so that a huge list never sits in memory.

use std::sync::Arc;

use compact_str::CompactString;
use objects::{Kind, Object, Value};

use super::damage::{Damage, Place};
use crate::health_checks::{Checks, can_judge};

#[derive(Debug, Default)]
pub(crate) struct Document {
    /// The top-level fields of a list, without its items.
    pub(crate) header: Value,
    pub(crate) objects: Vec<Object>,
    /// The whole of each object that the cluster's health checks could judge, as JSON, by its index in `objects`.
    pub(crate) wholes: Vec<(usize, Box<[u8]>)>,
    /// Whether it is a snapshot, whose objects have been reduced before.
    is_stored: bool,
    /// The checks to run at once, where they are known before the objects are read.
    checks: Option<Arc<Checks>>,
    /// One entry for each item that is not a Kubernetes object.
    pub(crate) problems: Vec<Damage>,
    pub(crate) is_list: bool,
    /// How many items the document had, including those that are not kept and those with problems.
    pub(crate) count: usize,
}

#[derive(Default)]
pub(crate) struct Builder {
    document: Document,
    fields: Vec<(CompactString, Value)>,
    /// The `apiVersion` and `kind` of the items, where the caller knows them.
    item_type: Option<(Value, Value)>,
    /// Items whose kind is not known yet. A list from the API server names the kind only once, and with sorted keys
    /// that comes after the items.
    untyped: Vec<(Place, Value)>,
}

impl Document {
    /// The kind that a typed list such as a `PodList` is made of.
    pub(crate) fn item_kind(&self) -> Option<Kind<'_>> {
        let name = self.header.str("kind").strip_suffix("List").filter(|name| !name.is_empty())?;
        Some(Kind::of(self.header.str("apiVersion"), name))
    }

    fn add(&mut self, place: Place, item: Value) {
        // `jq -s` and the like make arrays of Lists.
        if item.str("kind").ends_with("List") && !item.has("metadata.name") {
            return item.list("items").iter().for_each(|inner| self.add(place, inner.clone()));
        }
        self.count += 1;
        let kind = item.text("kind").map(String::from);
        let registry = products::registry();
        let is_judged = !self.is_stored && can_judge(Kind::of(item.str("apiVersion"), item.str("kind")));
        let whole = is_judged.then(|| item.clone());
        match if self.is_stored { registry.reduce_stored(item) } else { registry.reduce(item) } {
            Ok(None) => {}
            Ok(Some(mut object)) => {
                match (whole, &self.checks) {
                    (None, _) => {}
                    (Some(whole), Some(checks)) => checks.judge(&whole, &mut object),
                    (Some(whole), None) => {
                        self.wholes.extend(serde_json::to_vec(&whole).map(|json| (self.objects.len(), json.into())))
                    }
                }
                if let Some(previous) = self.objects.last() {
                    object.share_with(previous);
                }
                self.objects.push(object);
            }
            Err(why) => self.problems.push(Damage::NotAnObject { place, kind, why }),
        }
    }
}

impl Builder {
    /// A builder for a list from the API server. The items get this type, since the server may label them as
    /// `PartialObjectMetadata`.
    pub(crate) fn of(api_version: &str, kind: &str, checks: Arc<Checks>) -> Self {
        let document = Document { checks: Some(checks), ..Document::default() };
        Builder { document, item_type: Some((api_version.into(), kind.into())), ..Builder::default() }
    }

    pub(crate) fn field(&mut self, key: CompactString, value: Value) {
        self.fields.push((key, value));
    }

    pub(crate) fn start_items(&mut self) {
        self.document.is_list = true;
        let field = |name| self.fields.iter().find(|(key, _)| key == name).map(|(_, value)| value);
        self.document.is_stored = field("facts").is_some();
        let kind = field("kind").and_then(|kind| kind.as_str().strip_suffix("List")).filter(|kind| !kind.is_empty());
        if self.item_type.is_none() {
            self.item_type = field("apiVersion").cloned().zip(kind.map(Value::from));
        }
    }

    /// `line` is known for YAML only.
    pub(crate) fn item(&mut self, mut item: Value, line: Option<usize>) {
        let number = self.document.count + self.untyped.len() + 1;
        let place = line.map_or(Place::Item(number), Place::Line);
        if matches!(item, Value::Map(_)) && matches!(item.str("kind"), "" | "PartialObjectMetadata") {
            let Some((api_version, kind)) = &self.item_type else { return self.untyped.push((place, item)) };
            item.set("apiVersion", api_version.clone());
            item.set("kind", kind.clone());
        }
        self.document.add(place, item);
    }

    pub(crate) fn finish(self, line: Option<usize>) -> Result<Document, Damage> {
        let Builder { mut document, fields, untyped, .. } = self;
        let header = Value::map(fields);
        if !document.is_list && !header.str("kind").ends_with("List") {
            if header.str("kind") == "Status" && header.has("message") {
                return Err(Damage::ServerError { message: header.str("message").into() });
            }
            // A document with neither field is some other YAML or JSON, and not a damaged object.
            if header.has("kind") || header.has("apiVersion") {
                document.add(line.map_or(Place::WholeFile, Place::Line), header);
            }
            return Ok(document);
        }
        if header.has("apiVersion") && !header.has("kind") {
            return Err(Damage::ListCutOff);
        }
        document.is_list = true;
        document.header = header;
        let item_type =
            document.item_kind().map(|kind| (document.header.get("apiVersion").clone(), Value::from(kind.name)));
        for (place, mut item) in untyped {
            if let Some((api_version, kind)) = &item_type {
                item.set("apiVersion", api_version.clone());
                item.set("kind", kind.clone());
            }
            document.add(place, item);
        }
        Ok(document)
    }
}
