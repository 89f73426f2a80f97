//! JSON documents: one, an array, or many in a row.

use std::fmt;

use compact_str::CompactString;
use model::Value;
use serde::de::{self, DeserializeSeed, MapAccess, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer};

use super::document::{Builder, Document};

/// Every document up to the first syntax error, after which JSON has no place to start again.
pub(super) fn documents<'de, R: serde_json::de::Read<'de>>(
    input: serde_json::Deserializer<R>,
) -> Vec<Result<Document, String>> {
    let mut documents = Vec::new();
    for parsed in input.into_iter::<Parsed>() {
        let is_error = parsed.is_err();
        documents.push(parsed.map_err(describe).and_then(|Parsed(builder)| builder.finish(None)));
        if is_error {
            break;
        }
    }
    documents
}

/// A page of a list from the API server.
pub(crate) fn page(body: &[u8], api_version: &str, kind: &str) -> Result<Document, String> {
    let mut input = serde_json::Deserializer::from_slice(body);
    let builder = input.deserialize_any(TopLevel(Builder::of(api_version, kind))).map_err(describe)?;
    Some(builder.finish(None)?).filter(|page| page.is_list).ok_or_else(|| "the answer is not a list".into())
}

fn describe(error: serde_json::Error) -> String {
    let text = error.to_string();
    let cause = text.split(" at line ").next().unwrap_or_default();
    match cause {
        _ if error.is_io() => crate::root_cause(&error),
        _ if error.is_eof() => format!("the JSON is cut off at line {}", error.line()),
        "recursion limit exceeded" => format!("line {}: nested more than 128 levels deep", error.line()),
        // The message would quote the value.
        _ if error.is_data() => format!("line {}: expected an object or a list of objects", error.line()),
        _ => format!("line {}, column {}: invalid JSON, {cause}", error.line(), error.column()),
    }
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
