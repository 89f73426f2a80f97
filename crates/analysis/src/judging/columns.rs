//! The fields that a CRD's author chose for `kubectl get` to show as an object's state.

use objects::text::between;
use objects::{Object, Value};

use crate::Inventory;
use crate::conventions::signs::{self, Reach, Sign};
use crate::conventions::words::{self, Tone};

/// A column that shows something amiss. The CRD is only asked for if the status has anything that a column could show.
pub(super) fn amiss<'a>(inventory: &Inventory<'_>, object: &'a Object) -> Option<Sign<'a>> {
    if !could_be_amiss(object.get("status")) {
        return None;
    }
    let crd = inventory.definition(object.kind())?;
    inventory.want_definition(crd);
    crd.strings("refloat.columns").find_map(|path| {
        let field = path.trim_start_matches('.');
        let Some(name) = between(path, "==", ")").map(|name| name.trim_matches([' ', '\'', '"'])) else {
            return signs::state(field.rsplit('.').next()?, object.at(field), field.into(), Reach::State)
                .filter(|sign| sign.tone != Tone::Good);
        };
        let condition = object.when_not(name).filter(|_| path.ends_with(".status"))?;
        let sign =
            Sign::new(format!("status.conditions[{name}]"), format!("{name}=False"), Tone::Lacking, Reach::State);
        Some(Sign { since: condition.since(), ..sign })
    })
}

fn could_be_amiss(value: &Value) -> bool {
    match value {
        Value::List(items) => items.iter().any(could_be_amiss),
        Value::Map(entries) => entries.iter().any(|(_, value)| could_be_amiss(value)),
        scalar => scalar.as_str().eq_ignore_ascii_case("false") || words::tone(scalar.as_str()) == Some(Tone::Bad),
    }
}
