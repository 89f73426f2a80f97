//! The functions on regular expressions.

use regex::{NoExpand, Regex};

use super::call::{Arguments, Function, Outcome, Stop, afford, flag, list, string, text};

pub(super) const FUNCTIONS: &[Function] = &[
    ("regexMatch", "ss", |a| match compiled(a.str(0)) {
        Err(Stop::Fails) => flag(false),
        pattern => flag(pattern?.is_match(a.str(1))),
    }),
    ("mustRegexMatch", "ss", |a| flag(compiled(a.str(0))?.is_match(a.str(1)))),
    ("regexFind mustRegexFind", "ss", |a| text(compiled(a.str(0))?.find(a.str(1)).map_or("", |found| found.as_str()))),
    ("regexFindAll mustRegexFindAll", "ssi", |a| {
        list(compiled(a.str(0))?.find_iter(a.str(1)).take(a.limit(2)).map(|found| string(found.as_str())))
    }),
    ("regexReplaceAll mustRegexReplaceAll", "sss", |a| {
        afford(a.str(2).matches('$').count(), a.str(1))?;
        text(for_replacing(a)?.replace_all(a.str(1), a.str(2)))
    }),
    ("regexReplaceAllLiteral mustRegexReplaceAllLiteral", "sss", |a| {
        text(for_replacing(a)?.replace_all(a.str(1), NoExpand(a.str(2))))
    }),
    ("regexSplit mustRegexSplit", "ssi", split),
    ("regexQuoteMeta", "s", |a| {
        let escaped = |c: char| r"\.+*?()|[]{}^$".contains(c).then_some('\\').into_iter().chain([c]);
        text(a.str(0).chars().flat_map(escaped).collect::<String>())
    }),
];

fn for_replacing(a: Arguments<'_>) -> Result<Regex, Stop> {
    let pattern = compiled(a.str(0))?;
    afford(pattern.find_iter(a.str(1)).count(), a.str(2)).map(|()| pattern)
}

/// Unlike Rust, Go makes no piece of an empty match at either end of the text.
fn split(a: Arguments<'_>) -> Outcome {
    let (pattern, whole) = (compiled(a.str(0))?, a.str(1));
    let cuts = pattern.find_iter(whole).filter(|cut| cut.end() > 0 && cut.start() < whole.len());
    let (mut pieces, mut start) = (Vec::new(), 0);
    for cut in cuts.take(a.limit(2).saturating_sub(1)) {
        pieces.extend(whole.get(start..cut.start()));
        start = cut.end();
    }
    pieces.extend(whole.get(start..));
    list(pieces.into_iter().take(a.limit(2)).map(string))
}

fn compiled(pattern: &str) -> Result<Regex, Stop> {
    Regex::new(&translated(pattern)).map_err(|error| match error {
        regex::Error::Syntax(_) => Stop::Fails,
        _ => Stop::Unsupported,
    })
}

/// Rewrites a pattern of Go in Rust's syntax. Go has `\Q…\E`, its classes are ASCII, and more characters are literal.
fn translated(pattern: &str) -> String {
    let (mut result, mut rest) = (String::new(), pattern.chars());
    // Where in the result the items of the open class begin.
    let mut class = None;
    while let Some(c) = rest.next() {
        let ahead = rest.as_str();
        match (c, class) {
            ('\\', _) if ahead.starts_with('Q') => {
                rest.next();
                let (literal, after) = rest.as_str().split_once(r"\E").unwrap_or((rest.as_str(), ""));
                result.push_str(&regex::escape(literal));
                rest = after.chars();
            }
            ('\\', _) if ["p{", "P{", "x{"].iter().any(|start| ahead.starts_with(start)) => {
                result.extend([c].into_iter().chain(rest.by_ref().take_while(|c| *c != '}')).chain(['}']));
            }
            ('\\', _) => result.push_str(&escape(rest.next())),
            ('[', None) => {
                result.push(c);
                result.extend(ahead.starts_with('^').then(|| rest.next()).flatten());
                class = Some(result.len());
            }
            ('[', Some(_)) if ahead.starts_with(':') && ahead.contains(":]") => {
                result.extend([c].into_iter().chain(rest.by_ref().take_while(|c| *c != ']')).chain([']']));
            }
            (']', Some(start)) if result.len() > start => {
                result.push(c);
                class = None;
            }
            // A dash after a class such as `\w` starts no range.
            ('-', Some(_)) if result.ends_with(['-', ']']) => result.push_str(r"\-"),
            ('[' | ']' | '&' | '~', Some(_)) => result.extend(['\\', c]),
            ('{', None) if !is_repetition(ahead) => result.push_str(r"\{"),
            _ => result.push(c),
        }
    }
    result
}

fn escape(letter: Option<char>) -> String {
    match letter {
        Some('d') => "[0-9]".into(),
        Some('D') => "[^0-9]".into(),
        Some('w') => "[0-9A-Za-z_]".into(),
        Some('W') => "[^0-9A-Za-z_]".into(),
        Some('s') => r"[\t\n\f\r ]".into(),
        Some('S') => r"[^\t\n\f\r ]".into(),
        Some(boundary @ ('b' | 'B')) => format!(r"(?-u:\{boundary})"),
        Some(literal @ ('<' | '>')) => literal.into(),
        other => ['\\'].into_iter().chain(other).collect(),
    }
}

/// Whether the text after a brace is a count, as in `{2}` or `{2,5}`.
fn is_repetition(ahead: &str) -> bool {
    ahead.split_once('}').is_some_and(|(inside, _)| {
        let (least, most) = inside.split_once(',').unwrap_or((inside, ""));
        !least.is_empty() && least.chars().chain(most.chars()).all(|c| c.is_ascii_digit())
    })
}
