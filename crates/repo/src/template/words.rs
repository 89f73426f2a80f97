//! The functions that change the case of a text, or make a name of it.

use gotmpl::Value;

use super::call::{Arguments, Function, Outcome, Stop, text};

pub(super) const FUNCTIONS: &[Function] = &[
    ("upper", "s", |a| text(a.str(0).chars().map(upper).collect::<String>())),
    ("lower", "s", |a| text(a.str(0).chars().map(lower).collect::<String>())),
    ("title", "s", |a| {
        let is_in_word = |c: char| c.is_alphanumeric() || c == '_' || !(c.is_ascii() || c.is_whitespace());
        text(
            with_previous(a.str(0))
                .map(|(before, c)| if is_in_word(before) { c } else { upper(c) })
                .collect::<String>(),
        )
    }),
    ("untitle", "s", |a| {
        let changed = with_previous(a.str(0)).map(|(before, c)| if before.is_whitespace() { lower(c) } else { c });
        text(changed.collect::<String>())
    }),
    ("swapcase", "s", |a| {
        text(a.str(0).chars().map(|c| if c.is_uppercase() { lower(c) } else { upper(c) }).collect::<String>())
    }),
    ("initials", "s", |a| text(a.str(0).split_whitespace().filter_map(|word| word.chars().next()).collect::<String>())),
    ("snakecase", "s", |a| text(separated(a.str(0), '_'))),
    ("kebabcase", "s", |a| text(separated(a.str(0), '-'))),
    ("camelcase", "s", |a| text(pascal_case(a.str(0)))),
    ("normalize", "s", |a| text(normalised(a.str(0)))),
    ("slugify", "a*", slug),
];

/// Go changes the case of one character at a time, so `ß` stays as it is.
fn upper(c: char) -> char {
    if c.to_uppercase().len() == 1 { c.to_uppercase().next().unwrap_or(c) } else { c }
}

fn lower(c: char) -> char {
    c.to_lowercase().next().unwrap_or(c)
}

/// Each character with the one before it. The first has a space before it.
fn with_previous(whole: &str) -> impl Iterator<Item = (char, char)> {
    [' '].into_iter().chain(whole.chars()).zip(whole.chars())
}

#[derive(Clone, Copy, PartialEq)]
enum Class {
    Connector,
    Punctuation,
    Upper,
    Lower,
    Digit,
    Other,
}

fn class(c: char) -> Class {
    match c {
        _ if c == '-' || c == '_' || c.is_whitespace() => Class::Connector,
        _ if c.is_ascii_punctuation() && !"$+<=>^`|~".contains(c) => Class::Punctuation,
        _ if c.is_uppercase() => Class::Upper,
        _ if c.is_alphabetic() => Class::Lower,
        _ if c.is_numeric() => Class::Digit,
        _ => Class::Other,
    }
}

/// The text in lower case, with `connector` between its words. A number belongs to the word before it, unless small
/// letters follow it.
fn separated(whole: &str, connector: char) -> String {
    let characters: Vec<char> = whole.chars().collect();
    let runs: Vec<_> = characters.chunk_by(|one, other| class(*one) == class(*other)).collect();
    let class_of = |index: usize| runs.get(index).and_then(|run| run.first()).map_or(Class::Connector, |c| class(*c));
    let (mut result, mut is_after_number) = (String::new(), false);
    for (index, run) in runs.iter().enumerate() {
        let (before, own, after) = (class_of(index.wrapping_sub(1)), class_of(index), class_of(index + 1));
        let starts_word = match (before, own) {
            (Class::Connector | Class::Punctuation, _) | (_, Class::Connector | Class::Punctuation) => false,
            (_, Class::Digit) => after == Class::Lower && !is_after_number,
            (Class::Upper | Class::Digit, Class::Lower) => false,
            _ => true,
        };
        result.extend(starts_word.then_some(connector));
        for (at, c) in run.iter().enumerate() {
            // The last of several capitals starts the next word, as in `HTTPServer`.
            let is_initial = own == Class::Upper && after == Class::Lower && at > 0 && at + 1 == run.len();
            result.extend(is_initial.then_some(connector));
            result.push(if own == Class::Connector { connector } else { lower(*c) });
        }
        is_after_number = own == Class::Digit || (is_after_number && own == Class::Lower);
    }
    result
}

/// Drops one connector between words, and starts each word with a capital. Capitals that follow it become small.
fn pascal_case(whole: &str) -> String {
    let is_connector = |c: char| class(c) == Class::Connector;
    let (mut result, mut has_word, mut is_in_capitals) = (String::new(), false, false);
    for (before, c) in with_previous(whole) {
        if is_connector(c) {
            result.push(c);
        } else if is_connector(before) {
            if has_word {
                result.pop();
            }
            result.push(upper(c));
            (has_word, is_in_capitals) = (true, c.is_uppercase());
        } else {
            is_in_capitals &= c.is_uppercase();
            result.push(if is_in_capitals { lower(c) } else { c });
        }
    }
    result
}

/// Turns a text into a valid object name, as Argo CD does.
pub(crate) fn normalised(name: &str) -> String {
    let fit = name.chars().map(lower).map(|c| if c.is_ascii_alphanumeric() || c == '.' { c } else { '-' });
    fit.take(253).collect::<String>().trim_matches(['-', '.']).into()
}

/// Argo CD's `slugify`. Before the text it takes the greatest length, and whether to cut only between words.
fn slug(a: Arguments<'_>) -> Outcome {
    let (name, length, keeps_words) = match a.0 {
        [] => return text(""),
        [Value::String(name)] => (name, 50, true),
        [Value::Int(length), Value::String(name)] => (name, *length, true),
        [Value::Int(length), Value::Bool(keeps_words), .., Value::String(name)] => (name, *length, *keeps_words),
        _ => return Err(Stop::Fails),
    };
    let (mut name, length) = (normalised(name), usize::try_from(length).unwrap_or_default());
    if !keeps_words {
        name.truncate(length);
    }
    let mut slug = name.split(['-', '.']).filter(|word| !word.is_empty()).collect::<Vec<_>>().join("-");
    if let Some(head) = slug.get(..=length).filter(|_| length > 0) {
        slug.truncate(head.rfind('-').unwrap_or(length));
    }
    text(slug)
}
