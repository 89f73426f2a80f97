//! Reads the values that a user or a rule gives for a field. Only the expected form is taken, so no secret gets in.

use api::correction::{Edit, Form, WrongAddress};
use api::report::Cause;
use objects::field::{FieldPath, is_same, scalars};
use objects::image::Image;
use objects::mask::mask;
use objects::text::pattern;
use objects::{Value, quantity};

use crate::wiring::wrong_field::{holding, with_address};

/// The sort of value that the cause's edit takes, if it takes one.
pub(super) fn form_of(cause: &Cause) -> Option<Form> {
    cause.remedy.corrections.iter().find_map(|correction| match &correction.edit {
        Edit::Set(setting) => Some(setting.form),
        Edit::Readdress(_) => Some(Form::Address),
        Edit::SetBack(_) | Edit::Adopt(_) => None,
    })
}

/// `old` is the present value, which may supply the rest of an image.
pub(super) fn parse(form: Form, text: &str, old: &Value) -> Option<Value> {
    let text = Some(text.trim()).filter(|text| mask(text) == *text)?;
    let number = |highest: u32| text.parse::<u32>().ok().filter(|number| (1..=highest).contains(number));
    let number = |highest| number(highest).map(|number| Value::Number(number.to_string().into()));
    let if_like = |is_like: bool| is_like.then(|| Value::from(text));
    match form {
        Form::Address => if_like(pattern!(r"^[a-z0-9][a-z0-9.-]*(?::[0-9]{1,5})?$").is_match(text)),
        Form::Count => number(1_000_000),
        Form::Image => {
            let is_whole =
                text.contains('/') || (text.contains(':') && !text.contains("sha256:")) && !text.starts_with(':');
            let own = Image::parse(old.as_str()).ok().filter(|_| !is_whole);
            own.map_or_else(|| Image::parse(text), |own| own.sibling(text))
                .ok()
                .map(|image| image.to_string().as_str().into())
        }
        Form::Labels => {
            let is_pair = |pair: &&str| pattern!(r"^[A-Za-z0-9][\w./-]*=(?:[A-Za-z0-9][\w.-]*)?$").is_match(pair);
            let pair =
                |pair| Some(pair).filter(is_pair)?.split_once('=').map(|(key, value)| (key.into(), value.into()));
            text.split(',').map(pair).collect::<Option<_>>().map(Value::map)
        }
        // A bare number is bytes and a lower-case `m` is thousandths of one, and either is a slip.
        Form::Memory => {
            if_like(pattern!(r"^[0-9]+(?:\.[0-9]+)?[MGT]i?$").is_match(text) && quantity::parse(text) > Some(0.0))
        }
        Form::Path => if_like(pattern!(r"^/[\w./~-]*$").is_match(text)),
        Form::Port => number(65_535).or_else(|| if_like(pattern!(r"^[a-z][a-z0-9-]{0,14}$").is_match(text))),
        Form::Word => if_like(pattern!(r"^[A-Za-z]{1,16}$").is_match(text)),
    }
}

/// A value as a user would type it.
pub(super) fn show(value: &Value) -> String {
    if let Value::Map(_) = value { objects::selector::describe(value) } else { value.to_string() }
}

/// Whether Git has the value that the cluster has. A field that Git leaves out has a default there.
pub(super) fn agrees(form: Form, declared: &Value, live: &str) -> bool {
    let amounts = quantity::parse(declared.as_str()).zip(quantity::parse(live)).filter(|_| form == Form::Memory);
    declared.is_null() || show(declared) == live || amounts.is_some_and(|(one, other)| (one - other).abs() < 1.0)
}

/// The new value of each field, for the address to become `right`. A port may be in a setting beside its host's.
pub(super) fn readdressed(object: &Value, address: &WrongAddress, right: &str) -> Vec<(FieldPath, Value)> {
    let (host, port) = right.split_once(':').map_or((right, None), |(host, port)| (host, Some(port)));
    let old_port = address.port.map(|port| port.to_string()).unwrap_or_default();
    let (old, new) = (format!("{}:{old_port}", address.host), format!("{host}:{}", port.unwrap_or(&old_port)));
    let mut found = Vec::new();
    for field in holding(object, address) {
        let text = field.get(object).as_str();
        if address.port.is_some() && text.contains(&old) {
            found.push((field.clone(), with_address(text, &old, &new).as_str().into()));
            continue;
        }
        let is_bare = address.port.is_none();
        found.push((
            field.clone(),
            with_address(text, &address.host, if is_bare { right } else { host }).as_str().into(),
        ));
        let Some(port) = port.filter(|port| !is_bare && *port != old_port) else { continue };
        // The setting for the port is named like that for the host, as `DB_PORT` is like `DB_HOST`.
        let name = |field: &FieldPath| field.to_string().trim_end_matches("].value").to_lowercase();
        let is_beside = |(other, value): &(FieldPath, &Value)| {
            value.as_str() == old_port
                && name(other).strip_suffix("port").is_some_and(|stem| name(&field).starts_with(stem))
        };
        match scalars(object).into_iter().filter(is_beside).max_by_key(|(other, _)| name(other).len()) {
            Some((other, _)) => found.push((other, port.into())),
            None => return Vec::new(),
        }
    }
    found.retain(|(field, value)| !is_same(field.get(object), value));
    found
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_value_must_have_its_form() {
        let read = |form, text| parse(form, text, &"r.example/shop:1".into()).map(|value| show(&value));
        assert_eq!(read(Form::Image, "2.0").unwrap(), "r.example/shop:2.0");
        assert_eq!(read(Form::Image, "nginx:1").unwrap(), "nginx:1");
        assert_eq!(read(Form::Labels, "b=2,a=1").unwrap(), "a=1,b=2");
        for (form, text) in
            [(Form::Memory, "512"), (Form::Memory, "512m"), (Form::Port, "70000"), (Form::Path, "/a?token=x")]
        {
            assert_eq!(read(form, text), None, "{text}");
        }
    }
}
