//! The functions that cut, join and quote texts.

use gotmpl::Value;

use super::call::{Arguments, Function, Outcome, Stop, afford, bytes, flag, list, map, string, text};
use super::values::{shown, to_strings};

pub(super) const FUNCTIONS: &[Function] = &[
    ("hello", "", |_| text("Hello!")),
    ("fail", "s", |a| Err(Stop::Refuses(a.str(0).into()))),
    ("toString", "a", |a| text(shown(a.any(0)))),
    ("toStrings", "a", |a| list(to_strings(a.any(0)).into_iter().map(string))),
    ("trim", "s", |a| text(a.str(0).trim())),
    ("trimAll trimall", "ss", |a| text(a.str(1).trim_matches(|c| a.str(0).contains(c)))),
    ("trimPrefix", "ss", |a| text(a.str(1).strip_prefix(a.str(0)).unwrap_or(a.str(1)))),
    ("trimSuffix", "ss", |a| text(a.str(1).strip_suffix(a.str(0)).unwrap_or(a.str(1)))),
    ("nospace", "s", |a| text(a.str(0).split_whitespace().collect::<String>())),
    ("contains", "ss", |a| flag(a.str(1).contains(a.str(0)))),
    ("hasPrefix", "ss", |a| flag(a.str(1).starts_with(a.str(0)))),
    ("hasSuffix", "ss", |a| flag(a.str(1).ends_with(a.str(0)))),
    ("trunc", "is", truncated),
    ("substr", "iis", |a| {
        let whole = a.str(2).as_bytes();
        let end = if a.int(0) < 0 { a.count(1)? } else { a.limit(1).min(whole.len()) };
        bytes(whole.get(a.count(0).unwrap_or_default()..end).ok_or(Stop::Fails)?)
    }),
    ("abbrev", "is", |a| if a.int(0) < 4 { text(a.str(1)) } else { abbreviated(a.str(1), 0, a.limit(0)) }),
    ("abbrevboth", "iis", |a| match a.int(1) < 4 || (a.int(0) > 0 && a.int(1) < 7) {
        true => text(a.str(2)),
        false => abbreviated(a.str(2), a.count(0).unwrap_or_default(), a.limit(1)),
    }),
    ("repeat", "is", |a| afford(a.count(0)?, a.str(1)).and_then(|()| text(a.str(1).repeat(a.count(0)?)))),
    ("replace", "sss", |a| {
        afford(a.str(2).matches(a.str(0)).count(), a.str(1))?;
        text(a.str(2).replace(a.str(0), a.str(1)))
    }),
    ("indent", "is", |a| text(indented(a)?)),
    ("nindent", "is", |a| text(format!("\n{}", indented(a)?))),
    ("wrap", "is", |a| wrapped(a.str(1), a.int(0), "\n", false)),
    ("wrapWith", "iss", |a| wrapped(a.str(2), a.int(0), if a.str(1).is_empty() { "\n" } else { a.str(1) }, true)),
    ("plural", "ssi", |a| text(a.str(usize::from(a.int(2) != 1)))),
    ("cat", "a*", |a| each(a, str::to_owned)),
    ("quote", "a*", |a| each(a, quoted)),
    ("squote", "a*", |a| each(a, |one| format!("'{one}'"))),
    ("join", "sa", |a| {
        let parts = to_strings(a.any(1));
        afford(parts.len(), a.str(0)).and_then(|()| text(parts.join(a.str(0))))
    }),
    ("splitList", "ss", |a| list(pieces(a.str(1), a.str(0), usize::MAX))),
    ("split", "ss", |a| numbered(pieces(a.str(1), a.str(0), usize::MAX))),
    ("splitn", "sis", |a| numbered(pieces(a.str(2), a.str(0), a.limit(1)))),
];

fn each(arguments: Arguments<'_>, write: fn(&str) -> String) -> Outcome {
    let present = arguments.0.iter().filter(|one| **one != Value::Nil);
    text(present.map(|one| write(&shown(one))).collect::<Vec<_>>().join(" "))
}

/// The text as a string literal of Go.
fn quoted(whole: &str) -> String {
    let escaped =
        |c: char| match "\x07\x08\x0c\n\r\t\x0b\"\\".chars().zip("abfnrtv\"\\".chars()).find(|(raw, _)| *raw == c) {
            Some((_, letter)) => format!("\\{letter}"),
            None if c.is_ascii_control() => format!("\\x{:02x}", u32::from(c)),
            None if c.is_control() || (c.is_whitespace() && c != ' ') => format!("\\u{:04x}", u32::from(c)),
            None => c.into(),
        };
    format!("\"{}\"", whole.chars().map(escaped).collect::<String>())
}

fn truncated(a: Arguments<'_>) -> Outcome {
    let (whole, count) = (a.str(1).as_bytes(), usize::try_from(a.int(0).unsigned_abs()).unwrap_or(usize::MAX));
    let kept = if a.int(0) < 0 { whole.get(whole.len().saturating_sub(count)..) } else { whole.get(..count) };
    bytes(kept.unwrap_or(whole))
}

/// Shortens a text to `width` bytes, dots included. The result starts near `offset`.
fn abbreviated(whole: &str, offset: usize, width: usize) -> Outcome {
    let (all, room) = (whole.as_bytes(), width.saturating_sub(3));
    if all.len() <= width {
        return text(whole);
    }
    let part = |start: usize, length: usize| all.get(start..start + length).unwrap_or_default();
    let dots = b"...".as_slice();
    let parts = match offset.min(all.len() - room) {
        0..=4 => [part(0, room), dots].concat(),
        start if start + room < all.len() => [dots, part(start, room.saturating_sub(3)), dots].concat(),
        start => [dots, part(start, room)].concat(),
    };
    bytes(&parts)
}

fn indented(a: Arguments<'_>) -> Result<String, Stop> {
    afford(a.count(0)?.saturating_mul(a.str(1).split('\n').count()), " ")?;
    let blanks = " ".repeat(a.count(0)?);
    Ok(format!("{blanks}{}", a.str(1).replace('\n', &format!("\n{blanks}"))))
}

/// Breaks a text at spaces into lines of at most `width` bytes.
fn wrapped(whole: &str, width: i64, separator: &str, cuts_words: bool) -> Outcome {
    let (width, mut rest, mut lines) = (usize::try_from(width).unwrap_or(1).max(1), whole.as_bytes(), Vec::new());
    while let Some(window) = rest.get(..=width) {
        let is_space = |byte: &u8| *byte == b' ';
        let (end, next) = match window.iter().rposition(is_space) {
            _ if rest.starts_with(b" ") => (0, 1),
            Some(space) => (space, space + 1),
            None if cuts_words => (width, width),
            None => match rest.iter().position(is_space) {
                Some(space) => (space, space + 1),
                None => break,
            },
        };
        lines.extend(rest.get(..end).filter(|line| !line.is_empty()));
        rest = rest.get(next..).unwrap_or_default();
    }
    lines.push(rest);
    afford(lines.len(), separator)?;
    bytes(&lines.join(separator.as_bytes()))
}

/// An empty separator splits the text into its characters.
fn pieces(whole: &str, separator: &str, limit: usize) -> Vec<Value> {
    if separator.is_empty() {
        return whole.splitn(limit.saturating_add(1), "").filter(|piece| !piece.is_empty()).map(string).collect();
    }
    whole.splitn(limit, separator).map(string).collect()
}

fn numbered(pieces: Vec<Value>) -> Outcome {
    map(pieces.into_iter().enumerate().map(|(index, piece)| (format!("_{index}"), piece)))
}
