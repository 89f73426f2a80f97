//! Finds the field of a manifest that a rule has found wrong.

use api::correction::{Edit, Holder, WrongAddress};
use objects::Value;
use objects::field::{FieldPath, Segment, scalars};

/// The field that an edit would change, if it names one.
pub(super) fn of(manifest: &Value, edit: &Edit) -> Option<FieldPath> {
    match edit {
        Edit::Set(setting) => Some(setting.field.clone()),
        Edit::Readdress(address) => holding(manifest, address).into_iter().next(),
        Edit::SetBack(_) | Edit::Adopt(_) => None,
    }
}

/// The text with each whole `old` replaced. A word that goes on, or that a user's name or a path has, is left alone.
pub(crate) fn with_address(text: &str, old: &str, new: &str) -> String {
    let goes_on = |c: char| c.is_alphanumeric() || "-_.".contains(c);
    let (mut result, mut copied) = (String::new(), 0);
    for (at, _) in text.match_indices(old) {
        let (before, after) = (text.split_at(at).0, text.split_at(at + old.len()).1);
        let is_in_path = before.ends_with('/') && !before.ends_with("://");
        let is_in_login = after.split(['/', ' ', '\n']).next().is_some_and(|rest| rest.contains('@'));
        if !before.ends_with(goes_on)
            && !after.starts_with(goes_on)
            && !after.starts_with("://")
            && !is_in_path
            && !is_in_login
        {
            result.extend([text.get(copied..at).unwrap_or_default(), new]);
            copied = at + old.len();
        }
    }
    result + text.get(copied..).unwrap_or_default()
}

/// The fields of a manifest that hold the wrong address.
pub(crate) fn holding(object: &Value, address: &WrongAddress) -> Vec<FieldPath> {
    let is_holder = |field: &FieldPath| match (&address.holder, field.0.as_slice()) {
        (Holder::Variable(name), [.., Segment::Item { value, .. }, last]) => value == name && last.as_key() == "value",
        (Holder::Key(name), [data, key]) => data.as_key() == "data" && key.as_key() == name,
        (Holder::Argument, [.., list, Segment::Index(_)]) => matches!(list.as_key(), "args" | "command"),
        _ => false,
    };
    let has_host = |value: &Value| with_address(value.as_str(), &address.host, "") != value.as_str();
    let found = scalars(object).into_iter().filter(|(field, value)| is_holder(field) && has_host(value));
    found.map(|(field, _)| field).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_address_in_a_value_is_replaced() {
        let text = "db://db:pw@db/db mydb db.other db";
        assert_eq!(with_address(text, "db", "new"), "db://db:pw@new/db mydb db.other new");
    }
}
