//! One call of a template's function: the check of its arguments, and the forms of its result.

use std::collections::BTreeMap;
use std::sync::Arc;

use gotmpl::Value;

pub(super) const MAX_BYTES: usize = 1 << 20;

pub(super) type Entries = BTreeMap<Arc<str>, Value>;
pub(super) type Outcome = Result<Value, Stop>;

/// A function's names, separated by spaces, its signature and its code.
///
/// The signature has one letter for each argument: `s` for a string, `i` for an integer, `b` for a boolean, `m` for a
/// map, `l` for a list and `a` for anything. A final `*` stands for any number of the last of them.
pub(super) type Function = (&'static str, &'static str, fn(Arguments<'_>) -> Outcome);

/// Why a function gives no result.
pub(super) enum Stop {
    WrongCount,
    WrongType {
        expected: &'static str,
        found: &'static str,
    },
    Fails,
    Refuses(String),
    TooLarge,
    /// Go has a result, which refloat cannot represent.
    Unsupported,
}

/// Arguments that fit the function's signature, so that reading one cannot fail.
#[derive(Clone, Copy)]
pub(super) struct Arguments<'a>(pub(super) &'a [Value]);

pub(super) fn checked<'a>(signature: &str, arguments: &'a [Value]) -> Result<Arguments<'a>, Stop> {
    let letters = signature.trim_end_matches('*');
    let fits =
        if signature.ends_with('*') { arguments.len() + 1 >= letters.len() } else { arguments.len() == letters.len() };
    if !fits {
        return Err(Stop::WrongCount);
    }
    for (letter, argument) in letters.chars().chain(letters.chars().last().into_iter().cycle()).zip(arguments) {
        let expected = match (letter, argument) {
            // Go passes a missing key as an empty map, but has no such stand-in for the other types.
            ('a', _) | ('m', Value::Map(_) | Value::Nil) | ('l', Value::List(_)) => continue,
            ('s', Value::String(_)) | ('i', Value::Int(_)) | ('b', Value::Bool(_)) => continue,
            ('s', _) => "a string",
            ('i', _) => "an integer",
            ('b', _) => "a boolean",
            ('m', _) => "a map",
            _ => "a list",
        };
        return Err(Stop::WrongType { expected, found: described(argument) });
    }
    Ok(Arguments(arguments))
}

fn described(value: &Value) -> &'static str {
    match value {
        Value::Nil => "a missing value",
        Value::Bool(_) => "a boolean",
        Value::Int(_) | Value::Uint(_) => "an integer",
        Value::Float(_) => "a float",
        Value::String(_) => "a string",
        Value::List(_) => "a list",
        Value::Map(_) => "a map",
        Value::Function(_) => "a function",
    }
}

impl<'a> Arguments<'a> {
    pub(super) fn any(self, index: usize) -> &'a Value {
        static NIL: Value = Value::Nil;
        self.0.get(index).unwrap_or(&NIL)
    }

    pub(super) fn str(self, index: usize) -> &'a str {
        if let Value::String(text) = self.any(index) { text } else { "" }
    }

    pub(super) fn int(self, index: usize) -> i64 {
        if let Value::Int(number) = self.any(index) { *number } else { 0 }
    }

    /// An integer on which Go fails if it is negative.
    pub(super) fn count(self, index: usize) -> Result<usize, Stop> {
        usize::try_from(self.int(index)).map_err(|_| Stop::Fails)
    }

    /// An integer that means "no limit" if it is negative.
    pub(super) fn limit(self, index: usize) -> usize {
        usize::try_from(self.int(index)).unwrap_or(usize::MAX)
    }

    pub(super) fn list(self, index: usize) -> &'a [Value] {
        if let Value::List(items) = self.any(index) { items } else { &[] }
    }

    pub(super) fn map(self, index: usize) -> &'a Entries {
        entries(self.any(index))
    }

    /// The arguments from this index on.
    pub(super) fn rest(self, index: usize) -> &'a [Value] {
        self.0.get(index..).unwrap_or_default()
    }
}

pub(super) fn entries(value: &Value) -> &Entries {
    static EMPTY: Entries = BTreeMap::new();
    if let Value::Map(entries) = value { entries } else { &EMPTY }
}

/// Refuses to make so many copies of a text that they would pass the limit on size.
pub(super) fn afford(copies: usize, text: &str) -> Result<(), Stop> {
    if copies.saturating_mul(text.len()) > MAX_BYTES { Err(Stop::TooLarge) } else { Ok(()) }
}

pub(super) fn string(text: impl AsRef<str>) -> Value {
    Value::String(text.as_ref().into())
}

pub(super) fn text(text: impl AsRef<str>) -> Outcome {
    Ok(string(text))
}

/// A result that Go holds as bytes, which need not be UTF-8.
pub(super) fn bytes(bytes: &[u8]) -> Outcome {
    text(std::str::from_utf8(bytes).map_err(|_| Stop::Unsupported)?)
}

pub(super) fn flag(flag: bool) -> Outcome {
    Ok(Value::Bool(flag))
}

pub(super) fn list(items: impl IntoIterator<Item = Value>) -> Outcome {
    Ok(Value::List(items.into_iter().collect()))
}

pub(super) fn map<K: AsRef<str>>(entries: impl IntoIterator<Item = (K, Value)>) -> Outcome {
    Ok(Value::Map(Arc::new(entries.into_iter().map(|(key, value)| (key.as_ref().into(), value)).collect())))
}
