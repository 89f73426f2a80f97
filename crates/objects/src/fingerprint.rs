//! Tells whether two values are equal without keeping either.
//!
//! A fingerprint is a hash under a random key that never leaves the process, so nobody can test a guess against it. A
//! stored snapshot does not even hold the hashes, only running numbers in their place.

use std::collections::HashMap;
use std::hash::{BuildHasher, Hash, RandomState};
use std::sync::LazyLock;

use compact_str::{CompactString, format_compact};

use crate::Value;

/// The start of every fingerprint. It is a control character, so that no name or number is taken for one.
const MARK: char = '\u{1}';

static KEY: LazyLock<RandomState> = LazyLock::new(RandomState::new);

/// The fingerprint of `value`. Only those with the same `place`, such as a variable's name, can be compared, so a
/// password never shows to be equal to something that is known.
pub fn of(place: impl Hash, value: impl Hash) -> Value {
    Value::Text(format_compact!("{MARK}{:x}", KEY.hash_one((place, value))))
}

pub fn is_one(value: &Value) -> bool {
    value.as_str().starts_with(MARK)
}

/// Replaces fingerprints with running numbers. Equal ones stay equal, and the same input gives the same file.
#[derive(Default)]
pub(crate) struct Numbering(HashMap<CompactString, usize>);

impl Numbering {
    pub(crate) fn apply(&mut self, value: &Value) -> Value {
        match value {
            Value::Text(text) if is_one(value) => {
                let next = self.0.len();
                Value::Text(format_compact!("{MARK}{}", self.0.entry(text.clone()).or_insert(next)))
            }
            Value::List(items) => Value::List(items.iter().map(|item| self.apply(item)).collect()),
            Value::Map(entries) => {
                Value::Map(entries.iter().map(|(key, one)| (key.clone(), self.apply(one))).collect())
            }
            other => other.clone(),
        }
    }
}
