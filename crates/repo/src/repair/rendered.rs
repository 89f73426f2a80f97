//! An app's objects in a form in which two renderings can be compared.

use std::collections::BTreeMap;

use objects::text::{mentions, pattern};
use objects::{ObjectRef, Value};
use products::kubernetes::rollout::{Manifest, Rendered};
use products::kubernetes::{CONFIG_MAP, SECRET};

/// The objects without what merely follows from their content: the hashes that kustomize puts after the names of
/// ConfigMaps and Secrets, and the checksums that charts put on pods.
#[derive(Clone, Debug, Default)]
pub struct Objects(pub(super) BTreeMap<ObjectRef, Value>);

fn stem(id: &ObjectRef) -> &str {
    let hash =
        pattern!(r"-[2456789bcdfghkmt]{10}$").find(&id.name).filter(|_| matches!(id.as_kind(), CONFIG_MAP | SECRET));
    hash.and_then(|hash| id.name.get(..hash.start())).unwrap_or(&id.name)
}

pub(super) fn id_of(manifest: &Manifest) -> ObjectRef {
    ObjectRef::new(manifest.kind(), manifest.namespace(), stem(&manifest.id))
}

/// Whether a live object is the declared one, which need not say in which namespace it lands.
pub(super) fn is_declared_as(live: &ObjectRef, declared: &ObjectRef) -> bool {
    let is_there = live.namespace == declared.namespace || live.namespace.is_empty() || declared.namespace.is_empty();
    live.as_kind() == declared.as_kind() && stem(live) == stem(declared) && is_there
}

fn plain(value: &Value, key: &str, stems: &BTreeMap<&str, &str>) -> Value {
    let is_checksum = |name: &str| key == "annotations" && mentions(name, &["checksum", "-hash", "/hash", "rollme"]);
    match value {
        Value::Text(text) => stems.get(text.as_str()).map_or_else(|| value.clone(), |stem| (*stem).into()),
        Value::List(items) => Value::List(items.iter().map(|item| plain(item, key, stems)).collect()),
        Value::Map(entries) => {
            let kept = entries.iter().filter(|(name, _)| !is_checksum(name));
            Value::map(kept.map(|(name, inner)| (name.clone(), plain(inner, name, stems))).collect())
        }
        other => other.clone(),
    }
}

impl Objects {
    pub(super) fn of(app: &Rendered) -> Self {
        let names = app.manifests.iter().map(|manifest| (manifest.name(), stem(&manifest.id)));
        let stems: BTreeMap<_, _> = names.filter(|(name, stem)| name != stem).collect();
        Objects(app.manifests.iter().map(|manifest| (id_of(manifest), plain(&manifest.body, "", &stems))).collect())
    }

    /// The declared object that stands for a live one, with its identity in the repository.
    pub fn find(&self, live: &ObjectRef) -> Option<(&ObjectRef, &Value)> {
        self.0.iter().find(|(id, _)| is_declared_as(live, id))
    }

    pub fn iter(&self) -> impl Iterator<Item = (&ObjectRef, &Value)> {
        self.0.iter()
    }
}
