//! Keeps secrets out of commits. Even one that Git has had before is never written again.

use std::collections::BTreeSet;

use objects::Value;
use objects::field::{FieldPath, Segment, scalars};
use objects::mask::{is_name_of_secret, mask};

/// Whether the field, or any below it, has the name or the form of a secret.
pub(super) fn holds_secret(object: &Value, field: &FieldPath) -> bool {
    scalars(field.get(object)).into_iter().any(|(below, value)| {
        let (field, text) = (field.join(&below.0), value.as_str());
        let (name, line) = match field.0.as_slice() {
            [.., Segment::Item { value: name, .. }, Segment::Key(key)] if key == "value" => {
                (name.as_str(), text.into())
            }
            // An argument may be the value of the flag before it.
            [.., Segment::Index(index)] => {
                let before = field.parent().then(Segment::Index(index.saturating_sub(1)));
                (field.last_key(), format!("{} {text}", if *index > 0 { before.get(object).as_str() } else { "" }))
            }
            _ => (field.last_key(), text.to_owned()),
        };
        (field.is_sensitive() && name != "key" && is_name_of_secret(name)) || mask(&line) != line
    })
}

/// Whether a line that only the new text has holds a secret.
pub(super) fn adds_secret(old: &str, new: &str) -> bool {
    let known: BTreeSet<&str> = old.lines().collect();
    let added = new.lines().filter(|line| !known.contains(line)).collect::<Vec<_>>().join("\n");
    mask(&added) != added
}

/// Whether giving the field this value would write a secret. Of a file in a ConfigMap, only the new lines count.
pub fn would_commit_secret(object: &Value, field: &FieldPath, value: &Value) -> bool {
    let old = field.get(object).as_str();
    if old.trim_end().contains('\n') && !is_name_of_secret(field.last_key()) {
        return adds_secret(old, value.as_str());
    }
    holds_secret(&field.set(object, value), field)
}
