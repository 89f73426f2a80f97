//! Go templates, with the functions of Sprig and Argo CD that ApplicationSets commonly use.

use gotmpl::{MissingKey, Template, TemplateError, Value, is_true};

use super::normalised;

type Function = fn(&[Value]) -> Option<Value>;

fn text(value: &Value) -> String {
    if matches!(value, Value::Nil) { String::new() } else { value.to_string() }
}

fn string(text: impl AsRef<str>) -> Option<Value> {
    Some(Value::String(text.as_ref().into()))
}

fn word(arguments: &[Value], index: usize) -> Option<String> {
    arguments.get(index).map(text)
}

fn entry(map: &Value, key: &Value) -> Option<Value> {
    if let Value::Map(entries) = map { entries.get(text(key).as_str()).cloned() } else { None }
}

fn items(list: &Value) -> &[Value] {
    if let Value::List(items) = list { items } else { &[] }
}

fn to_json(value: &Value) -> serde_json::Value {
    match value {
        Value::Nil => serde_json::Value::Null,
        Value::Bool(flag) => (*flag).into(),
        Value::Int(number) => (*number).into(),
        Value::Uint(number) => (*number).into(),
        Value::Float(number) => (*number).into(),
        Value::List(items) => items.iter().map(to_json).collect(),
        Value::Map(entries) => entries.iter().map(|(key, value)| (key.to_string(), to_json(value))).collect(),
        other => other.to_string().into(),
    }
}

fn indented(arguments: &[Value]) -> Option<String> {
    let blanks = " ".repeat(word(arguments, 0)?.parse::<u8>().ok()?.into());
    Some(format!("{blanks}{}", word(arguments, 1)?.replace('\n', &format!("\n{blanks}"))))
}

const FUNCTIONS: [(&str, Function); 33] = [
    ("lower", |a| string(word(a, 0)?.to_lowercase())),
    ("upper", |a| string(word(a, 0)?.to_uppercase())),
    ("trim", |a| string(word(a, 0)?.trim())),
    ("toString", |a| string(word(a, 0)?)),
    ("normalize", |a| string(normalised(&word(a, 0)?))),
    ("quote", |a| string(serde_json::Value::from(word(a, 0)?).to_string())),
    ("squote", |a| string(format!("'{}'", word(a, 0)?))),
    ("base", |a| string(word(a, 0)?.trim_end_matches('/').rsplit('/').next()?)),
    ("dir", |a| string(word(a, 0)?.rsplit_once('/').map_or(".", |(folder, _)| folder))),
    ("trimPrefix", |a| word(a, 1).and_then(|whole| string(whole.strip_prefix(&word(a, 0)?).unwrap_or(&whole)))),
    ("trimSuffix", |a| word(a, 1).and_then(|whole| string(whole.strip_suffix(&word(a, 0)?).unwrap_or(&whole)))),
    ("replace", |a| string(word(a, 2)?.replace(&word(a, 0)?, &word(a, 1)?))),
    ("trunc", |a| {
        let (count, whole) = (word(a, 0)?.parse::<isize>().ok()?, word(a, 1)?);
        let dropped = if count < 0 { whole.chars().count().saturating_add_signed(count) } else { 0 };
        string(whole.chars().skip(dropped).take(count.unsigned_abs()).collect::<String>())
    }),
    ("contains", |a| Some(Value::Bool(word(a, 1)?.contains(&word(a, 0)?)))),
    ("hasPrefix", |a| Some(Value::Bool(word(a, 1)?.starts_with(&word(a, 0)?)))),
    ("hasSuffix", |a| Some(Value::Bool(word(a, 1)?.ends_with(&word(a, 0)?)))),
    ("regexReplaceAll", |a| string(regex::Regex::new(&word(a, 0)?).ok()?.replace_all(&word(a, 1)?, word(a, 2)?))),
    ("default", |a| a.get(1).filter(|given| is_true(given)).or(a.first()).cloned()),
    ("coalesce", |a| Some(a.iter().find(|given| is_true(given)).cloned().unwrap_or(Value::Nil))),
    ("empty", |a| Some(Value::Bool(!is_true(a.first()?)))),
    ("ternary", |a| a.get(usize::from(!is_true(a.get(2)?))).cloned()),
    ("hasKey", |a| Some(Value::Bool(entry(a.first()?, a.get(1)?).is_some()))),
    ("get", |a| entry(a.first()?, a.get(1)?).or(string(""))),
    ("dig", |a| {
        let [keys @ .., default, map] = a else { return None };
        keys.iter().try_fold(map.clone(), |map, key| entry(&map, key)).or(Some(default.clone()))
    }),
    ("list", |a| Some(Value::List(a.into()))),
    ("first", |a| items(a.first()?).first().cloned()),
    ("last", |a| items(a.first()?).last().cloned()),
    ("join", |a| string(items(a.get(1)?).iter().map(text).collect::<Vec<_>>().join(&word(a, 0)?))),
    ("splitList", |a| Some(Value::List(word(a, 1)?.split(&word(a, 0)?).filter_map(string).collect()))),
    ("toJson", |a| string(to_json(a.first()?).to_string())),
    ("toYaml", |a| string(serde_saphyr::to_string(&to_json(a.first()?)).ok()?.trim_end())),
    ("indent", |a| string(indented(a)?)),
    ("nindent", |a| string(format!("\n{}", indented(a)?))),
];

/// With `is_strict`, a key that is not there is an error.
pub(super) fn execute(source: &str, parameters: &model::Value, is_strict: bool) -> Result<String, String> {
    let mut template = Template::new("").max_range_iters(100_000);
    if is_strict {
        template = template.missing_key(MissingKey::Error);
    }
    for (name, function) in FUNCTIONS {
        template = template.func(name, move |arguments| {
            function(arguments).ok_or_else(|| TemplateError::Exec(format!("{name} has the wrong arguments")))
        });
    }
    let run = || template.parse(source)?.execute_to_string(&gotmpl::to_value(parameters)?);
    run().map_err(|error| error.to_string())
}
