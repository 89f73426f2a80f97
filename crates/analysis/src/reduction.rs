//! Cuts an object down to what the products use, as soon as it is read.
//!
//! This is the only way into a snapshot, and it works from lists of fields to keep. So a cluster takes little
//! memory, and no Secret value, environment value or last-applied annotation gets past this point. A stored snapshot
//! gives the same answers as its cluster, because reducing twice changes nothing.

use std::any::Any;
use std::collections::BTreeMap;

use objects::kinds::CRD;
use objects::reduce::{DERIVED, Malformed, Shape, UNSTORED, Unreduced};
use objects::text::pattern;
use objects::{Kind, Object, Value};

use crate::conventions::{kept, spec};
use crate::health_checks::{DECLARED, DeclaresChecks};
use crate::packs::Packs;
use crate::{Extension, KindSpec, Product};

const METADATA: &str = "name namespace uid resourceVersion generation creationTimestamp deletionTimestamp finalizers
    labels ownerReferences{apiVersion kind name uid controller}";

/// The one group of fields that needs no product.
const CONDITIONS: (&str, &str) =
    ("$CONDITIONS", "conditions{type status reason message lastTransitionTime lastUpdateTime observedGeneration}");

/// What is kept of a kind that has no list of its own, besides what convention keeps.
const USUAL_FIELDS: &str = "spec{suspend}
    status{$CONDITIONS observedGeneration phase state reason message errorMessage lastHandledReconcileAt}";

const FREE_TEXT: [&str; 7] = ["phase", "state", "message", "reason", "errorMessage", "server", "url"];

/// On a kind: picks the objects that never matter, and so stay out of a snapshot.
pub struct Ignore(pub fn(&Object) -> bool);
impl Extension for Ignore {}

/// On a kind: drops the items of lists that say nothing, before fields are picked.
pub struct Trim(pub fn(&mut Unreduced));
impl Extension for Trim {}

/// Another list of fields for some objects of a kind.
pub struct Variant {
    pub kind: Kind<'static>,
    pub applies: fn(&Object) -> bool,
    pub fields: &'static str,
}
impl Extension for Variant {}

/// A fact that is worked out from parts of an object which are too large or too private to keep. Rules read it at
/// `refloat.NAME`.
pub struct Derived {
    pub name: &'static str,
    pub subjects: DerivedFor,
    /// An empty list or map, or a scalar, stands for no fact.
    pub value: fn(&Object) -> Value,
}
impl Extension for Derived {}

#[derive(Clone, Copy)]
pub enum DerivedFor {
    Kind(Kind<'static>),
    /// Every kind that is not marked as bulky.
    OrdinaryKinds,
    EveryKind,
}

/// What the reducer has to be told about an object.
pub(crate) struct Input {
    /// Whether it comes from a stored snapshot, and so has been reduced before.
    pub(crate) is_stored: bool,
    pub(crate) is_judged_by_product: bool,
    pub(crate) packs: Option<&'static dyn Packs>,
}

/// The products' lists of fields, parsed once.
pub(crate) struct Reducer {
    by_kind: BTreeMap<Kind<'static>, Shape>,
    usual: Shape,
    variants: Vec<(&'static Variant, Shape)>,
    derived: Vec<&'static Derived>,
    declaring: Vec<&'static DeclaresChecks>,
}

impl Reducer {
    pub(crate) fn new(products: &[&'static Product]) -> Self {
        let annotations: Vec<&str> = products.iter().map(|product| product.annotations).collect();
        let common = format!("apiVersion kind metadata{{{METADATA} annotations{{{}}}}}", annotations.join(" "));
        let groups = products.iter().flat_map(|product| product.field_groups).copied().chain([CONDITIONS]).collect();
        let free_text: Vec<&str> =
            products.iter().flat_map(|product| product.free_text).copied().chain(FREE_TEXT).collect();
        let shape = |fields: &str| Shape::parse(&format!("{common} {}", expand(fields, &groups)), &free_text);

        let kinds = products.iter().flat_map(|product| product.kinds);
        let extensions = || products.iter().flat_map(|product| product.extensions).map(|&one| one as &'static dyn Any);
        let variants = extensions().filter_map(<dyn Any>::downcast_ref::<Variant>);
        Reducer {
            by_kind: kinds.filter_map(|spec| Some((spec.kind, shape(spec.fields?)))).collect(),
            usual: shape(USUAL_FIELDS),
            variants: variants.map(|variant| (variant, shape(variant.fields))).collect(),
            derived: extensions().filter_map(<dyn Any>::downcast_ref).collect(),
            declaring: extensions().filter_map(<dyn Any>::downcast_ref).collect(),
        }
    }

    /// `spec_of` finds the description of a kind.
    pub(crate) fn reduce(
        &self,
        raw: Value,
        input: Input,
        spec_of: impl Fn(Kind<'_>) -> Option<&'static KindSpec>,
    ) -> Result<Option<Object>, Malformed> {
        let mut object = Unreduced::new(raw)?;
        let spec = spec_of(object.kind());
        if spec.and_then(KindSpec::extension).is_some_and(|Ignore(applies)| applies(&object)) {
            return Ok(None);
        }
        if let Some(Trim(trim)) = spec.and_then(KindSpec::extension) {
            trim(&mut object);
        }
        let variant =
            self.variants.iter().find(|(variant, _)| variant.kind == object.kind() && (variant.applies)(&object));
        let shape = variant.map(|(_, shape)| shape).or_else(|| self.by_kind.get(&spec?.kind)).unwrap_or(&self.usual);
        let mut facts = self.derive(&object, spec.is_some_and(|spec| spec.is_bulky));
        let is_left_to_convention = !object.kind().is_built_in() && !input.is_judged_by_product;
        if !input.is_stored && !object.has(DERIVED) {
            self.note_while_whole(&object, is_left_to_convention, input.packs, &mut facts);
        }
        if is_left_to_convention {
            object.hide_passwords();
        }
        let mut status = if is_left_to_convention { kept::of_status(object.get("status")) } else { Value::Null };
        if spec.is_some_and(|spec| spec.fields.is_some()) && !status.is_null() {
            let further = status.as_map().iter().filter(|(key, _)| !shape.lists("status", key));
            status = Value::map(further.cloned().collect());
        }
        Ok(Some(object.keep(shape, &status, facts)))
    }

    /// Adds the facts that would come out wrong if they were worked out from an object that has been reduced.
    fn note_while_whole(&self, object: &Object, by_convention: bool, packs: Option<&dyn Packs>, facts: &mut Value) {
        let kind = object.kind();
        let mut noted = if by_convention || kind == CRD { spec::facts(object) } else { Vec::new() };
        noted.extend(packs.filter(|_| !kind.is_built_in()).map(|packs| ("pack", packs.describe(object))));
        for (name, fact) in noted.into_iter().filter(|(_, fact)| fact.size() > 1) {
            facts.set(name, fact);
        }
        let declaring = self.declaring.iter().filter(|declares| declares.kind == kind);
        let checks: Vec<_> = declaring.flat_map(|declares| (declares.find)(object)).collect();
        if let (false, Ok(json)) = (checks.is_empty(), serde_json::to_string(&checks)) {
            let mut unstored = facts.get(UNSTORED).clone();
            unstored.set(DECLARED, json.as_str().into());
            facts.set(UNSTORED, unstored);
        }
    }

    /// An object from a stored snapshot keeps the facts that it has, since their sources are gone.
    fn derive(&self, object: &Object, is_bulky: bool) -> Value {
        let mut facts = object.get(DERIVED).clone();
        for derived in &self.derived {
            let applies = match derived.subjects {
                DerivedFor::Kind(kind) => kind == object.kind(),
                DerivedFor::OrdinaryKinds => !is_bulky,
                DerivedFor::EveryKind => true,
            };
            let value = if applies { (derived.value)(object) } else { Value::Null };
            if value.size() > 1 {
                facts.set(derived.name, value);
            }
        }
        facts
    }
}

/// Replaces the name of each group of fields with its fields.
fn expand(fields: &str, groups: &BTreeMap<&str, &str>) -> String {
    let replacement = |found: &regex::Captures<'_>| match groups.get(&found[0]) {
        Some(group) => expand(group, groups),
        // The name stays, and matches no field. Without it the braces around it could be empty, and keep everything.
        None => found[0].to_owned(),
    };
    pattern!(r"\$[A-Z_]+").replace_all(fields, replacement).into_owned()
}
