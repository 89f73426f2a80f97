//! Parses JSON dumps: one document, an array of them, or many in a row.

use std::fmt;
use std::sync::Arc;

use compact_str::CompactString;
use objects::Value;
use serde::de::{self, DeserializeSeed, MapAccess, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer};

use super::damage::Damage;
use super::document::{Builder, Document};
use crate::health_checks::Checks;

/// Parses the documents up to the first syntax error. JSON has no separator at which parsing could resume.
pub(super) fn documents<'de, R: serde_json::de::Read<'de>>(
    input: serde_json::Deserializer<R>,
) -> Vec<Result<Document, Damage>> {
    let mut documents = Vec::new();
    for parsed in input.into_iter::<Parsed>() {
        let is_error = parsed.is_err();
        documents.push(parsed.map_err(Damage::Json).and_then(|Parsed(builder)| builder.finish(None)));
        if is_error {
            break;
        }
    }
    documents
}

/// A page of a list from the API server.
pub(crate) fn page(body: &[u8], api_version: &str, kind: &str, checks: Arc<Checks>) -> Result<Document, Damage> {
    let mut input = serde_json::Deserializer::from_slice(body);
    let builder = input.deserialize_any(TopLevel(Builder::of(api_version, kind, checks)))?;
    let page = builder.finish(None)?;
    if page.is_list { Ok(page) } else { Err(Damage::NotAList) }
}

struct Parsed(Builder);

impl<'de> Deserialize<'de> for Parsed {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(TopLevel(Builder::default())).map(Parsed)
    }
}

struct TopLevel(Builder);

impl<'de> Visitor<'de> for TopLevel {
    type Value = Builder;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object or a list of objects")
    }

    fn visit_seq<A: SeqAccess<'de>>(mut self, access: A) -> Result<Builder, A::Error> {
        Items(&mut self.0).visit_seq(access)?;
        Ok(self.0)
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut access: A) -> Result<Builder, A::Error> {
        while let Some(key) = access.next_key::<CompactString>()? {
            if key == "items" {
                access.next_value_seed(Items(&mut self.0))?;
            } else {
                self.0.field(key, access.next_value()?);
            }
        }
        Ok(self.0)
    }
}

struct Items<'b>(&'b mut Builder);

impl<'de> DeserializeSeed<'de> for Items<'_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<(), D::Error> {
        deserializer.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for Items<'_> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a list of objects")
    }

    fn visit_unit<E: de::Error>(self) -> Result<(), E> {
        self.0.start_items();
        Ok(())
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut access: A) -> Result<(), A::Error> {
        self.0.start_items();
        while let Some(item) = access.next_element::<Value>()? {
            self.0.item(item, None);
        }
        Ok(())
    }
}
