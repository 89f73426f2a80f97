//! What refloat itself keeps on a cluster: its pauses, and the journals of runs that have not finished.

mod history;
mod rules;
mod silence;

use analysis::Product;
use analysis::reading::{Part, Selector};
use analysis::reduction::{Derived, DerivedFor};
use api::change::RECORD_LABEL;
use objects::mask::mask;
use objects::{Kind, Object, Value};

use crate::kubernetes::CONFIG_MAP;

/// This is no real kind. It stands for the ConfigMaps in which refloat keeps its records.
pub const RECORD: Kind<'static> = Kind::new("refloat.dev", "Record");

crate::register!(PRODUCT);

static PRODUCT: Product = Product {
    extensions: &[
        &Part {
            name: RECORD,
            of: CONFIG_MAP,
            selector: Selector::Label(RECORD_LABEL),
            metadata_only: false,
            is_tracked: false,
            shows_owners: false,
            only_with: None,
        },
        &Derived { name: "record", subjects: DerivedFor::Kind(CONFIG_MAP), value: masked_brief },
        &history::CHRONICLE,
        &silence::SILENCE,
        &rules::RULES,
    ],
    ..Product::named("records")
};

/// A record's title is a cause's summary, which quotes messages. So it is masked, also in a stored snapshot.
fn masked_brief(config_map: &Object) -> Value {
    let is_record = config_map.label(RECORD_LABEL).is_some() && config_map.has("data.record");
    let mut brief = if is_record { record_in_brief(config_map) } else { config_map.at("refloat.record").clone() };
    if let Some(title) = brief.get_mut("title") {
        *title = mask(title.as_str()).as_ref().into();
    }
    brief
}

/// What one of refloat's own records is about, and who is behind it.
fn record_in_brief(config_map: &Object) -> Value {
    let record: Value = serde_json::from_str(config_map.str("data.record")).unwrap_or_default();
    let subject = if record.has("task") { record.get("task") } else { &record };
    // Of the setting that a pause has changed, only Flux's `suspend` is of use, and it is a mere flag.
    let original = Some(record.get("original")).filter(|one| matches!(one, Value::Bool(_))).unwrap_or(&Value::Null);
    let facts = [("object", subject.get("object")), ("title", subject.get("title")), ("user", record.get("user"))];
    let facts = facts
        .into_iter()
        .chain([("holders", record.get("holders")), ("original", original)])
        .filter(|(_, value)| !value.is_null());
    Value::map(facts.map(|(key, value)| (key.into(), value.clone())).collect())
}
