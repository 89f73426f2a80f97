//! Attempts that change a value where it is written now.

use std::cmp::Reverse;
use std::ops::Range;
use std::path::Path;

use objects::Value;
use objects::field::{FieldPath, Segment, is_same, is_scalar, parts};
use objects::text::pattern;
use similar::{DiffOp, TextDiff};

use super::secrecy::adds_secret;
use super::sources::SourceFiles;
use super::splice::{documents, needs_no_quotes, quoted, regions, spliced_in};
use super::wish::{Rewrite, Wish};
use crate::yaml::{is_manifest_name, is_template};

/// A bound on the attempts of each sort, since each costs a rendering. The likeliest come first.
const MAX_ATTEMPTS: usize = 24;
/// In how many parts two values may differ and still be edited part by part.
const MAX_PIECES: usize = 3;

fn words(text: &str) -> Vec<&str> {
    pattern!(r"[\w.-]+|(?s:.)").find_iter(text).map(|word| word.as_str()).collect()
}

/// The parts in which two values differ. A chart may keep an image's name apart from its tag, or a host from its port.
fn pieces(old: &str, new: &str) -> Vec<(String, String)> {
    let (old, new) = (words(old), words(new));
    let differing = old.iter().zip(&new).filter(|(old, new)| old != new);
    let differing: Vec<_> = differing.map(|(old, new)| ((*old).to_owned(), (*new).to_owned())).collect();
    if old.len() == new.len() && differing.len() <= MAX_PIECES {
        return differing;
    }
    // At least one word stays on either side, so that there is something to look for.
    let spare = old.len().min(new.len()).saturating_sub(1);
    let head = old.iter().zip(&new).take(spare).take_while(|(old, new)| old == new).count();
    let tail = old.iter().rev().zip(new.iter().rev()).take(spare - head).take_while(|(old, new)| old == new).count();
    let middle = |words: &[&str]| words.get(head..words.len() - tail).unwrap_or_default().concat();
    vec![(middle(&old), middle(&new))]
}

/// Where the text has `part` as a whole word, outside comments.
fn occurrences(text: &str, part: &str) -> Vec<Range<usize>> {
    let goes_on = |c: char| c.is_alphanumeric() || "-_".contains(c);
    let is_whole = |range: &Range<usize>| {
        let (before, after) = (text.split_at(range.start).0, text.split_at(range.end).1);
        let line = before.rsplit('\n').next().unwrap_or_default();
        !before.ends_with(goes_on) && !after.starts_with(goes_on) && !line.trim_start().starts_with('#')
    };
    let found = text.match_indices(part).filter(|_| !part.is_empty());
    found.map(|(start, _)| start..start + part.len()).filter(is_whole).collect()
}

/// Replaces a part of a text. If that is a whole YAML value, it gets or loses the quotes that its type needs.
fn replaced(text: &str, range: &Range<usize>, new: &str, is_number: bool, is_yaml: bool) -> String {
    let (before, after) = (text.split_at(range.start).0, text.split_at(range.end).1);
    let is_alone = |before: &str, after: &str| {
        is_yaml
            && (before.ends_with(": ") || before.ends_with("- "))
            && (after.is_empty()
                || after.starts_with(['\r', '\n', ',', '}', ']'])
                || after.trim_start().starts_with('#'))
    };
    let unquoted = before.strip_suffix(['"', '\'']).zip(after.strip_prefix(['"', '\'']));
    // The value of a Helm parameter is a text, whatever it stands for.
    let unquoted =
        unquoted.filter(|(before, after)| is_number && is_alone(before, after) && !before.ends_with("value: "));
    let was_text = text.get(range.clone()).is_some_and(|old| objects::number(old).is_none());
    match unquoted {
        Some((before, after)) if was_text => format!("{before}{new}{after}"),
        _ if is_alone(before, after)
            && !is_number
            && !needs_no_quotes(new)
            && (was_text || new.contains(['.', ' '])) =>
        {
            format!("{before}{}{after}", quoted(new))
        }
        _ => format!("{before}{new}{after}"),
    }
}

/// Replaces the old value, or the parts of it that differ, in each place where a file has it.
pub(super) fn by_text(files: &SourceFiles, wish: &Wish, old: &Value) -> Vec<Rewrite> {
    if !is_scalar(old) || !is_scalar(&wish.value) {
        return Vec::new();
    }
    let is_number = !matches!(wish.value, Value::Text(_));
    let (old, new, key) = (old.as_str(), wish.value.as_str(), wish.field.last_key().to_lowercase());
    let mut found = Vec::new();
    // A chart's version is no setting of an app, even if a template falls back on it.
    for (file, text) in files.texts.iter().filter(|(file, _)| !file.ends_with("Chart.yaml")) {
        let replace =
            |text: &str, range: &Range<usize>, new: &str| replaced(text, range, new, is_number, is_manifest_name(file));
        let is_under_key =
            |at: usize| text.split_at(at).0.rsplit('\n').next().is_some_and(|line| line.to_lowercase().contains(&key));
        for range in occurrences(text, old) {
            found.push((!is_under_key(range.start), file, replace(text, &range, new)));
        }
        let pieces = pieces(old, new);
        let Some(((first_old, first_new), others)) = pieces.split_first().filter(|((part, _), _)| part != old) else {
            continue;
        };
        for range in occurrences(text, first_old) {
            let edited = others.iter().try_fold(replace(text, &range, first_new), |text, (old, new)| {
                let nearest =
                    occurrences(&text, old).into_iter().min_by_key(|other| other.start.abs_diff(range.start))?;
                Some(replace(&text, &nearest, new))
            });
            found.extend(edited.map(|edited| (false, file, edited)));
        }
    }
    found.sort_by_key(|(is_unlikely, ..)| *is_unlikely);
    found.into_iter().take(MAX_ATTEMPTS).map(|(_, file, text)| vec![(file.clone(), text)]).collect()
}

/// Puts back the lines that a file had at an earlier commit, one stretch at a time.
pub(super) fn by_history(files: &SourceFiles, wish: &Wish, top: &Path) -> Vec<Rewrite> {
    let Some(past) = &wish.past else { return Vec::new() };
    let mut found = Vec::new();
    for (file, now) in &files.texts {
        let place = past.draft.checkout.top.join(file.strip_prefix(top).unwrap_or(file));
        let Ok(then) = past.draft.read(&place) else { continue };
        let lines = |text| str::split_inclusive(text, '\n').collect::<Vec<_>>();
        let (present, former) = (lines(now.as_str()), lines(then.as_str()));
        let diff = TextDiff::from_slices(&present, &former);
        for stretch in diff.ops().iter().filter(|op| !matches!(op, DiffOp::Equal { .. })) {
            let (here, there) = (stretch.old_range(), stretch.new_range());
            let parts = [present.get(..here.start), former.get(there), present.get(here.end..)];
            let text: String = parts.into_iter().flatten().flatten().copied().collect();
            if !adds_secret(now, &text) {
                found.push(vec![(file.clone(), text)]);
            }
        }
    }
    found.truncate(MAX_ATTEMPTS);
    found
}

/// The places in a document that may stand for the field. In a manifest that is the field itself. Values are mostly
/// copied into a manifest from some key on, so there it is whatever lies below a key that the field's path has too.
fn places(document: &Value, wish: &Wish, old: &Value) -> Vec<FieldPath> {
    if document.str("kind") == wish.object.kind {
        let name = document.text("metadata.name").unwrap_or_default();
        return Vec::from_iter(wish.object.name.contains(name).then(|| wish.field.clone()));
    }
    if !matches!(document.str("kind"), "" | "Application" | "Kustomization") {
        return Vec::new();
    }
    let mut found = Vec::new();
    for (path, _) in parts(document) {
        let is_general = |segment: &&Segment| matches!(segment.as_key(), "spec" | "metadata" | "name" | "value");
        let Some(last) = path.0.last().filter(|last| !is_general(last) && !matches!(last, Segment::Index(_))) else {
            continue;
        };
        let Some(at) = wish.field.0.iter().rposition(|segment| segment == last) else { continue };
        let place = path.join(wish.field.0.get(at + 1..).unwrap_or_default());
        if is_same(place.get(document), old) {
            found.push((Reverse(at), place));
        }
    }
    found.sort();
    found.into_iter().map(|(_, place)| place).collect()
}

/// Sets, adds or removes the field in each manifest, patch and set of values that may decide it.
pub(super) fn by_structure(files: &SourceFiles, wish: &Wish, old: &Value) -> Vec<Rewrite> {
    let value = Some(&wish.value).filter(|value| !value.is_null());
    let mut found = Vec::new();
    for (file, text) in files.texts.iter().filter(|(file, text)| is_manifest_name(file) && !is_template(file, text)) {
        for region in regions(text) {
            for (index, document) in documents(text, &region).iter().enumerate() {
                let edited = places(document, wish, old)
                    .into_iter()
                    .filter_map(|place| spliced_in(text, &region, index, &place, value));
                found.extend(edited.map(|text| vec![(file.clone(), text)]));
            }
        }
    }
    found.truncate(MAX_ATTEMPTS);
    found
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn values_are_split_where_they_differ() {
        let split = |old, new| pieces(old, new).iter().map(|(old, new)| format!("{old}>{new}")).collect::<Vec<_>>();
        assert_eq!(split("r.example/shpo:1.2", "r.example/shop:1.3"), ["shpo>shop", "1.2>1.3"]);
        assert_eq!(split("a/b:1", "a/b:1@sha256:ff"), ["1>1@sha256:ff"]);
        assert_eq!(split("db:5432", "db:5432"), [""; 0]);
    }

    #[test]
    fn a_value_gets_the_quotes_that_its_type_needs() {
        let edit = |text: &str, old, new, is_number| replaced(text, &occurrences(text, old)[0], new, is_number, true);
        assert_eq!(edit("tag: v1 # why", "v1", "1.10", false), "tag: \"1.10\" # why");
        assert_eq!(edit("port: 'web'\n", "web", "80", true), "port: 80\n");
        assert_eq!(edit("image: a:v1\n", "v1", "1.10", false), "image: a:1.10\n");
    }
}
