//! Reads the API server's answers in protobuf, into the same values that their JSON would give.
//!
//! Pods are most of a cluster, and the server encodes them several times faster this way. Only the fields in
//! [`schema`] are read.

mod schema;
mod wire;

use std::sync::Arc;

use compact_str::CompactString;
use jiff::Timestamp;
use objects::{Kind, Resource, Value};
use products::kubernetes::POD;

use crate::dump::{Builder, Damage, Document};
use crate::health_checks::Checks;
use schema::{Field, Message, Type};
use wire::{Fields, Raw};

/// A server that cannot answer in protobuf answers in JSON.
pub(super) const ACCEPT: &str = "application/vnd.kubernetes.protobuf,application/json";
const MAGIC: &[u8] = b"k8s\0";

/// Whether the kind's lists can be read from protobuf.
pub(super) fn is_known(kind: Kind<'_>) -> bool {
    kind == POD
}

pub(super) fn is_protobuf(body: &[u8]) -> bool {
    body.starts_with(MAGIC)
}

/// A page of a list of pods.
pub(super) fn page(body: &[u8], resource: &Resource, checks: Arc<Checks>) -> Result<Document, Damage> {
    let mut builder = Builder::of(&resource.api_version(), &resource.kind, checks);
    builder.start_items();
    for field in Fields::of(content(body)?) {
        match field? {
            (1, raw) => builder.field("metadata".into(), message(raw, schema::LIST_METADATA)?),
            (2, raw) => builder.item(message(raw, schema::POD)?, None),
            _ => {}
        }
    }
    builder.finish(None)
}

/// The `Status` with which the server refuses a request.
pub(super) fn status(body: &[u8]) -> Result<Value, Damage> {
    message(Raw::Bytes(content(body)?), schema::STATUS)
}

/// The object inside the envelope that every answer has.
fn content(body: &[u8]) -> Result<&[u8], Damage> {
    let envelope = Raw::Bytes(body.strip_prefix(MAGIC).ok_or(Damage::Protobuf)?);
    envelope.field(2)?.ok_or(Damage::Protobuf)?.bytes()
}

fn message(raw: Raw<'_>, known: Message) -> Result<Value, Damage> {
    let mut entries = Vec::new();
    add_fields(raw, known, &mut entries)?;
    Ok(Value::map(entries))
}

fn add_fields(raw: Raw<'_>, known: Message, entries: &mut Vec<(CompactString, Value)>) -> Result<(), Damage> {
    let mut repeated: Vec<(&Field, Raw<'_>)> = Vec::new();
    for field in Fields::of(raw.bytes()?) {
        let (number, raw) = field?;
        let Some(field @ Field(_, name, held)) = known.iter().find(|field| field.0 == number) else { continue };
        match held {
            Type::Inline(known) => add_fields(raw, known, entries)?,
            Type::List(_) | Type::Map(_) => repeated.push((field, raw)),
            _ if held.omits_zero() && raw.is_zero() => {}
            _ => entries.push((CompactString::const_new(name), value(raw, held)?)),
        }
    }
    repeated.sort_by_key(|(field, _)| field.0);
    for group in repeated.chunk_by(|(one, _), (other, _)| one.0 == other.0) {
        let items = group.iter().map(|&(_, raw)| raw);
        let (name, whole) = match group.first() {
            Some((Field(_, name, Type::List(held)), _)) => {
                (name, Value::List(items.map(|raw| value(raw, held)).collect::<Result<_, _>>()?))
            }
            Some((Field(_, name, Type::Map(held)), _)) => {
                (name, Value::map(items.map(|raw| entry(raw, held)).collect::<Result<_, _>>()?))
            }
            _ => continue,
        };
        entries.push((CompactString::const_new(name), whole));
    }
    Ok(())
}

fn entry(raw: Raw<'_>, held: &Type) -> Result<(CompactString, Value), Damage> {
    Ok((text(raw.field(1)?.unwrap_or_default())?, value(raw.field(2)?.unwrap_or_default(), held)?))
}

fn text(raw: Raw<'_>) -> Result<CompactString, Damage> {
    Ok(CompactString::from_utf8_lossy(raw.bytes()?))
}

fn value(raw: Raw<'_>, held: &Type) -> Result<Value, Damage> {
    let part = |number: u64| raw.field(number).map(Option::unwrap_or_default);
    Ok(match held {
        Type::Text => Value::Text(text(raw)?),
        Type::Int | Type::IntOrZero => Value::Number(raw.integer()?.to_string().into()),
        Type::Flag | Type::FlagOrFalse => Value::Bool(raw.integer()? != 0),
        Type::Time => {
            let time = Timestamp::from_second(part(1)?.integer()?).map_err(|_| Damage::Protobuf)?;
            time.to_string().as_str().into()
        }
        Type::Quantity => value(part(1)?, &Type::Text)?,
        Type::IntOrText if part(1)?.is_zero() => value(part(2)?, &Type::Int)?,
        Type::IntOrText => value(part(3)?, &Type::Text)?,
        Type::Nested(known) | Type::Inline(known) => message(raw, known)?,
        Type::List(_) | Type::Map(_) => Value::Null,
    })
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use analysis::reduction::Variant;

    use super::*;

    fn names(known: Message, found: &mut BTreeSet<&'static str>) {
        for Field(_, name, held) in known {
            found.insert(name);
            if let Type::Nested(inner) | Type::Inline(inner) | Type::List(Type::Nested(inner)) = held {
                names(inner, found);
            }
        }
    }

    #[test]
    fn each_field_that_is_kept_of_a_pod_is_in_the_schema() {
        let registry = products::registry();
        let mut known = BTreeSet::new();
        names(schema::POD, &mut known);
        let variants = registry.extensions::<Variant>().filter(|variant| variant.kind == POD);
        let mut lists: Vec<_> = variants.map(|variant| variant.fields).collect();
        lists.push(registry.spec(POD).unwrap().fields.unwrap());
        while let Some(list) = lists.pop() {
            for word in list.split([' ', '\n', '{', '}']).filter(|word| !word.is_empty() && *word != "$CONDITIONS") {
                let mut groups = registry.products().iter().flat_map(|product| product.field_groups);
                match groups.find(|(name, _)| *name == word) {
                    Some((_, fields)) => lists.push(fields),
                    None => assert!(known.contains(word), "the schema lacks {word}"),
                }
            }
        }
    }

    #[test]
    fn a_page_that_is_cut_off_is_refused() {
        let whole = b"k8s\0\x12\x10\x0a\x05\x1a\x03abc\x12\x07\x0a\x05\x0a\x03web";
        let read = |body| page(body, &products::registry().resource(POD), Arc::default());
        let page = read(whole).unwrap();
        assert_eq!((page.header.str("metadata.continue"), page.objects[0].name()), ("abc", "web"));
        assert!((0..whole.len()).all(|length| read(&whole[..length]).is_err()));
    }

    #[test]
    fn a_refusal_gives_its_message_and_the_token_to_go_on() {
        let status = status(b"k8s\0\x12\x0c\x0a\x05\x1a\x03abc\x1a\x03old").unwrap();
        assert_eq!((status.str("metadata.continue"), status.str("message")), ("abc", "old"));
    }
}
