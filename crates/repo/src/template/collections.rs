//! The functions on lists and maps, and those that choose between values.

use gotmpl::{Value, is_true};

use super::call::{Arguments, Entries, Function, Outcome, Stop, entries, flag, list, map, string, text};
use super::values::{shown, to_int, to_strings};

pub(super) const FUNCTIONS: &[Function] = &[
    ("default", "aa*", |a| Ok(a.any(usize::from(is_true(a.any(1)))).clone())),
    ("empty", "a", |a| flag(!is_true(a.any(0)))),
    ("coalesce", "a*", |a| or_nil(a.0.iter().find(|one| is_true(one)))),
    ("all", "a*", |a| flag(a.0.iter().all(is_true))),
    ("any", "a*", |a| flag(a.0.iter().any(is_true))),
    ("ternary", "aab", |a| Ok(a.any(usize::from(!is_true(a.any(2)))).clone())),
    ("deepCopy mustDeepCopy", "a", |a| Ok(a.any(0).clone())),
    ("deepEqual", "aa", |a| flag(a.any(0) == a.any(1))),
    ("typeOf", "a", |a| text(type_and_kind(a.any(0)).0)),
    ("kindOf", "a", |a| text(type_and_kind(a.any(0)).1)),
    ("typeIs typeIsLike", "sa", |a| flag(type_and_kind(a.any(1)).0 == a.str(0))),
    ("kindIs", "sa", |a| flag(type_and_kind(a.any(1)).1 == a.str(0))),
    ("list tuple", "a*", |a| list(a.0.to_vec())),
    ("first mustFirst", "l", |a| or_nil(a.list(0).first())),
    ("last mustLast", "l", |a| or_nil(a.list(0).last())),
    ("rest mustRest", "l", |a| list(a.list(0).iter().skip(1).cloned())),
    ("initial mustInitial", "l", |a| list(a.list(0).iter().rev().skip(1).rev().cloned())),
    ("append push mustAppend mustPush", "la", |a| list([a.list(0), a.rest(1)].concat())),
    ("prepend mustPrepend", "la", |a| list([a.rest(1), a.list(0)].concat())),
    ("concat", "l*", |a| list((0..a.0.len()).flat_map(|index| a.list(index)).cloned())),
    ("reverse mustReverse", "l", |a| list(a.list(0).iter().rev().cloned())),
    ("compact mustCompact", "l", |a| list(a.list(0).iter().filter(|one| is_true(one)).cloned())),
    ("without mustWithout", "la*", |a| list(a.list(0).iter().filter(|one| !a.rest(1).contains(one)).cloned())),
    ("uniq mustUniq", "l", |a| {
        let mut seen = std::collections::HashSet::new();
        list(a.list(0).iter().filter(|one| seen.insert(format!("{one:?}"))).cloned())
    }),
    ("has mustHas", "aa", |a| match a.any(1) {
        Value::Nil | Value::List(_) => flag(a.list(1).contains(a.any(0))),
        _ => Err(Stop::Fails),
    }),
    ("slice mustSlice", "la*", sliced),
    ("chunk mustChunk", "il", |a| match a.count(0)? {
        0 => Err(Stop::Fails),
        size => list(a.list(1).chunks(size).map(|chunk| Value::List(chunk.into()))),
    }),
    ("sortAlpha", "a", |a| {
        let mut texts = if *a.any(0) == Value::Nil { vec![shown(a.any(0))] } else { to_strings(a.any(0)) };
        texts.sort();
        list(texts.into_iter().map(string))
    }),
    ("dict", "a*", |a| {
        let pairs = a.0.chunks(2).map(Arguments);
        map(pairs.map(|pair| (shown(pair.any(0)), pair.0.get(1).cloned().unwrap_or(string("")))))
    }),
    ("get", "ms", |a| Ok(a.map(0).get(a.str(1)).cloned().unwrap_or(string("")))),
    ("hasKey", "ms", |a| flag(a.map(0).contains_key(a.str(1)))),
    ("set", "msa", |a| map(a.map(0).clone().into_iter().chain([(a.str(1).into(), a.any(2).clone())]))),
    ("unset omit", "ms*", |a| map(a.map(0).clone().into_iter().filter(|(key, _)| !a.rest(1).contains(&string(key))))),
    ("pick", "ms*", |a| map(a.map(0).clone().into_iter().filter(|(key, _)| a.rest(1).contains(&string(key))))),
    ("pluck", "sm*", |a| list(a.rest(1).iter().filter_map(|one| entries(one).get(a.str(0))).cloned())),
    ("keys", "m*", |a| list(a.0.iter().flat_map(|one| entries(one).keys()).map(string))),
    ("values", "m", |a| list(a.map(0).values().cloned())),
    ("merge mustMerge", "mm*", |a| map(a.rest(1).iter().fold(a.map(0).clone(), |all, one| merged(all, one, false)))),
    ("mergeOverwrite mustMergeOverwrite", "mm*", |a| {
        map(a.rest(1).iter().fold(a.map(0).clone(), |all, one| merged(all, one, true)))
    }),
    ("dig", "a*", dug),
];

fn or_nil(value: Option<&Value>) -> Outcome {
    Ok(value.cloned().unwrap_or(Value::Nil))
}

fn type_and_kind(value: &Value) -> (&'static str, &'static str) {
    match value {
        Value::Nil => ("<nil>", "invalid"),
        Value::Bool(_) => ("bool", "bool"),
        Value::Int(_) | Value::Uint(_) => ("int", "int"),
        Value::Float(_) => ("float64", "float64"),
        Value::String(_) => ("string", "string"),
        Value::List(_) => ("[]interface {}", "slice"),
        Value::Map(_) => ("map[string]interface {}", "map"),
        Value::Function(_) => ("func", "func"),
    }
}

/// Sprig's `slice` replaces Go's own, and takes no string.
fn sliced(a: Arguments<'_>) -> Outcome {
    let items = a.list(0);
    if items.is_empty() {
        return Ok(Value::Nil);
    }
    let bound = |index: usize, otherwise| a.0.get(index).map_or(Ok(otherwise), |one| usize::try_from(to_int(one)));
    let range = bound(1, 0).ok().zip(bound(2, items.len()).ok());
    list(range.and_then(|(start, end)| items.get(start..end)).ok_or(Stop::Fails)?.to_vec())
}

/// Merges maps at every depth. Without `overwrites`, only a missing or empty value is replaced.
fn merged(mut all: Entries, other: &Value, overwrites: bool) -> Entries {
    for (key, new) in entries(other) {
        let value = match (all.get(key), new) {
            (Some(Value::Map(old)), Value::Map(_)) => Value::Map(merged((**old).clone(), new, overwrites).into()),
            (_, Value::Nil) if !overwrites => continue,
            (Some(old), _) if is_true(old) && !overwrites => continue,
            _ => new.clone(),
        };
        all.insert(key.clone(), value);
    }
    all
}

fn dug(a: Arguments<'_>) -> Outcome {
    let [keys @ .., otherwise, start] = a.0 else { return Err(Stop::WrongCount) };
    let mut place = start;
    for key in keys {
        let (Value::Map(entries), Value::String(key)) = (place, key) else { return Err(Stop::Fails) };
        let Some(next) = entries.get(key) else { return Ok(otherwise.clone()) };
        place = next;
    }
    if keys.is_empty() { Err(Stop::WrongCount) } else { Ok(place.clone()) }
}
