//! Sets, adds or removes one field in the text of a YAML file, and keeps every other byte.

use std::ops::Range;

use objects::Value;
use objects::field::{FieldPath, Segment, differences, is_scalar};

use crate::edit::line_end;
use crate::yaml::{self, Node};

/// The keys that people write first, in their order.
const LEADING_KEYS: [&str; 9] = ["apiVersion", "kind", "name", "metadata", "op", "path", "target", "newName", "newTag"];

/// The parts of a text to replace, each with its replacement, from the first to the last.
type Cuts = Vec<(Range<usize>, String)>;

/// Sets the field of document `index`, or with `None` removes it. Returns `None` unless the result parses to exactly
/// the documents that are expected.
pub(super) fn spliced(whole: &str, index: usize, field: &FieldPath, value: Option<&Value>) -> Option<String> {
    let (mark, written) = whole.split_at(if whole.starts_with('\u{feff}') { 3 } else { 0 });
    let is_crlf = written.contains("\r\n") && written.matches("\r\n").count() == written.matches('\n').count();
    let mut text = if is_crlf { written.replace("\r\n", "\n") } else { written.to_owned() };
    let documents = yaml::parse(&text).ok()?;
    let mut expected: Vec<Value> = documents.iter().map(|document| document.value.clone()).collect();
    let cuts = match (documents.get(index), value) {
        (Some(document), _) => cuts(&text, document, &field.0, value)?,
        (None, Some(value)) if documents.is_empty() => {
            expected.push(Value::map(Vec::new()));
            let gap = if text.is_empty() || text.ends_with('\n') { "" } else { "\n" };
            vec![(text.len()..text.len(), format!("{gap}{}", document(&nested(&field.0, value))))]
        }
        (None, _) => return None,
    };
    let own = expected.get_mut(index)?;
    *own = field.set(own, value.unwrap_or(&Value::Null));
    for (range, replacement) in cuts.into_iter().rev() {
        text = format!("{}{replacement}{}", text.get(..range.start)?, text.get(range.end..)?);
    }
    let found = yaml::parse(&text).ok()?;
    // A map or list that a removal leaves empty is removed too.
    let is_as_expected = |(found, expected): (&Node, &Value)| {
        let mut all = differences(&FieldPath::default(), expected, &found.value).into_iter();
        all.all(|one| field.0.starts_with(&one.field.0) && is_hollow(&one.old) && is_hollow(&one.new))
    };
    let is_right = found.len() == expected.len() && found.iter().zip(&expected).all(is_as_expected);
    is_right.then(|| format!("{mark}{}", if is_crlf { text.replace('\n', "\r\n") } else { text }))
}

/// Whether the value holds no text, number or boolean.
pub(super) fn is_hollow(value: &Value) -> bool {
    !is_scalar(value) && value.as_list().iter().chain(value.as_map().iter().map(|(_, inner)| inner)).all(is_hollow)
}

/// The parts of a file that are YAML: all of it, and each patch or set of values that it holds as a block of text.
pub(super) fn regions(whole: &str) -> Vec<Range<usize>> {
    fn embedded(text: &str, key: &str, node: &Node, found: &mut Vec<Range<usize>>) {
        for (own, child) in &node.children {
            embedded(text, if child.key.is_some() { own } else { key }, child, found);
        }
        let holds_yaml =
            ["patch", "patchesStrategicMerge", "values"].contains(&key) && node.value.as_str().contains(':');
        let (Some(before), Some(block)) = (text.get(..node.bytes.start), text.get(node.bytes.clone())) else { return };
        let before = before.trim_end_matches(' ');
        let start = match block.find('\n').filter(|_| block.starts_with('|')) {
            Some(end) => Some(node.bytes.start + end + 1),
            None => before.ends_with('\n').then_some(before.len()),
        };
        found.extend(start.zip(line_end(text, node)).filter(|_| holds_yaml).map(|(start, end)| start..end));
    }
    let text = whole.trim_start_matches('\u{feff}');
    let (offset, mut found) = (whole.len() - text.len(), Vec::new());
    yaml::parse(text).unwrap_or_default().iter().for_each(|document| embedded(text, "", document, &mut found));
    let inner = found.into_iter().map(|range| range.start + offset..range.end + offset);
    std::iter::once(0..whole.len()).chain(inner).collect()
}

/// The documents in a region of a file.
pub(super) fn documents(whole: &str, region: &Range<usize>) -> Vec<Value> {
    let text = whole.get(region.clone()).unwrap_or_default().trim_start_matches('\u{feff}');
    yaml::parse(text).unwrap_or_default().into_iter().map(|document| document.value).collect()
}

/// Like [`spliced`], within one of the file's [`regions`].
pub(super) fn spliced_in(
    whole: &str,
    region: &Range<usize>,
    index: usize,
    field: &FieldPath,
    value: Option<&Value>,
) -> Option<String> {
    let inner = spliced(whole.get(region.clone())?, index, field, value)?;
    Some(format!("{}{inner}{}", whole.get(..region.start)?, whole.get(region.end..)?))
}

/// The value within the maps and lists that the path leads through.
pub(super) fn nested(path: &[Segment], value: &Value) -> Value {
    path.iter().rev().fold(value.clone(), |mut inner, segment| match segment {
        Segment::Key(key) => Value::map(vec![(key.into(), inner)]),
        Segment::Index(_) => Value::List([inner].into()),
        Segment::Item { key, value } => {
            if inner.get(key).is_null() {
                inner.set(key, value.as_str().into());
            }
            Value::List([inner].into())
        }
    })
}

fn cuts(text: &str, document: &Node, path: &[Segment], value: Option<&Value>) -> Option<Cuts> {
    let (mut trail, mut node) = (Vec::new(), document);
    for segment in path {
        let item = || Some(&node.children.get(segment.position(&node.value)?)?.1);
        let Some(child) = (if let Segment::Key(key) = segment { node.child(key) } else { item() }) else { break };
        trail.push(node);
        node = child;
    }
    let rest = path.get(trail.len()..)?;
    let Some(value) = value else { return removal(text, &trail, node).filter(|_| rest.is_empty()) };
    let (new, is_in_brackets) = (nested(rest, value), trail.iter().any(|above| above.is_flow));
    if !rest.is_empty() && !node.children.is_empty() {
        return insertion(text, node, &new);
    }
    let old = text.get(node.bytes.clone())?;
    if is_in_brackets || node.key.is_none() {
        return Some(vec![(node.bytes.clone(), if is_scalar(&new) { like(old, &new) } else { flow(&new) })]);
    }
    let (key, column) = node.key?;
    let start = key + text.get(key..)?.find(':')? + 1;
    let end = match node.value.is_null() {
        true => start + text.get(start..)?.lines().next().unwrap_or_default().split(" #").next()?.trim_end().len(),
        false => text.get(..node.bytes.end)?.trim_end().len(),
    };
    let written = if is_scalar(&new) && !new.as_str().contains('\n') {
        format!(" {}", like(old, &new))
    } else {
        block(&new, column + 2)
    };
    if !written.starts_with('\n') {
        return Some(vec![(start..end, written)]);
    }
    // A comment after the old value stays on the line of its key.
    let line_end = end + text.get(end..)?.find('\n').unwrap_or(text.len() - end);
    Some(vec![(start..end, String::new()), (line_end..line_end, written)])
}

/// Adds the entries or items of `new` to a map or a list that has some.
fn insertion(text: &str, node: &Node, new: &Value) -> Option<Cuts> {
    let ((_, first), (_, last)) = (node.children.first()?, node.children.last()?);
    if node.is_flow {
        let written = flow(new);
        return Some(vec![(last.bytes.end..last.bytes.end, format!(", {}", written.get(1..written.len() - 1)?))]);
    }
    let column = match first.key {
        Some((_, column)) => column,
        None => text.get(..dash_of(text, first)?)?.rsplit('\n').next()?.len(),
    };
    let end = line_end(text, node)?;
    Some(vec![(end..end, block(new, column))])
}

/// Where the dash is that starts an item of a list.
fn dash_of(text: &str, item: &Node) -> Option<usize> {
    let start = item.children.first().and_then(|(_, first)| first.key).filter(|_| !item.is_flow);
    text.get(..start.map_or(item.bytes.start, |(start, _)| start))?.trim_end().strip_suffix('-').map(str::len)
}

fn removal(text: &str, trail: &[&Node], node: &Node) -> Option<Cuts> {
    let (parent, above) = trail.split_last()?;
    if parent.children.len() == 1 && !above.is_empty() {
        return removal(text, above, parent);
    }
    let start_of = |node: &Node| node.key.map_or(node.bytes.start, |(start, _)| start);
    let at = parent.children.iter().position(|(_, child)| std::ptr::eq(child, node))?;
    let next = parent.children.get(at + 1).map(|(_, next)| start_of(next));
    let range = if parent.is_flow {
        let previous = at.checked_sub(1).and_then(|at| parent.children.get(at));
        let alone = start_of(node)..node.bytes.end;
        next.map(|next| start_of(node)..next)
            .or(previous.map(|(_, previous)| previous.bytes.end..node.bytes.end))
            .unwrap_or(alone)
    } else {
        let start = if node.key.is_some() { start_of(node) } else { dash_of(text, node)? };
        let end = line_end(text, node)?;
        match text.get(..start)?.trim_end_matches(' ') {
            "" => 0..text.len().min(end + 1),
            before if before.ends_with('\n') => before.len() - 1..end,
            // The key is the first of an item, so the next one takes its place behind the dash.
            _ => start..next?,
        }
    };
    Some(vec![(range, String::new())])
}

/// Writes a scalar in the quotes that the old value had.
fn like(old: &str, value: &Value) -> String {
    match value {
        Value::Text(text) if old.starts_with('\'') && !text.contains(['\'', '\n']) => format!("'{text}'"),
        Value::Text(text) if old.starts_with('"') => quoted(text),
        _ => flow(value),
    }
}

pub(super) fn quoted(text: &str) -> String {
    serde_json::Value::from(text).to_string()
}

/// Whether YAML reads the text as itself without quotes, in brackets too.
pub(super) fn needs_no_quotes(text: &str) -> bool {
    text.starts_with(|c: char| c.is_ascii_alphanumeric() || c == '/')
        && text.contains(|c: char| c.is_ascii_alphabetic() || c == '/')
        && text.chars().all(|c| c.is_ascii_alphanumeric() || "-_./:@=~".contains(c))
        && yaml::parse_values(text).is_ok_and(|found| found == [Value::from(text)])
}

fn entries(map: &Value) -> Vec<(String, &Value)> {
    let mut all: Vec<_> = map.as_map().iter().collect();
    all.sort_by_key(|(key, _)| LEADING_KEYS.iter().position(|leading| key == leading).unwrap_or(usize::MAX));
    all.into_iter().map(|(key, value)| (flow(&key.as_str().into()), value)).collect()
}

/// Writes a value on one line.
fn flow(value: &Value) -> String {
    match value {
        Value::Null => "null".into(),
        Value::Text(text) if !needs_no_quotes(text) => quoted(text),
        Value::List(items) => format!("[{}]", items.iter().map(flow).collect::<Vec<_>>().join(", ")),
        Value::Map(_) => {
            let written: Vec<_> = entries(value).iter().map(|(key, inner)| format!("{key}: {}", flow(inner))).collect();
            format!("{{{}}}", written.join(", "))
        }
        scalar => scalar.to_string(),
    }
}

/// Writes a value as it follows the colon of its key. Its own lines start in this column.
fn block(value: &Value, column: usize) -> String {
    let pad = " ".repeat(column);
    match value {
        Value::Map(_) if value.size() > 1 => {
            entries(value).iter().map(|(key, inner)| format!("\n{pad}{key}:{}", block(inner, column + 2))).collect()
        }
        Value::List(items) if !items.is_empty() => {
            items.iter().map(|item| format!("\n{pad}- {}", block(item, column + 2).trim_start())).collect()
        }
        Value::Text(text) if text.trim_end().contains('\n') => {
            let lines: String =
                text.lines().map(|line| format!("\n{pad}{line}").trim_end_matches(' ').to_owned()).collect();
            format!(" |{}{lines}", if text.ends_with('\n') { "" } else { "-" })
        }
        other => format!(" {}", flow(other)),
    }
}

/// Writes a map or a list as a whole document.
pub(super) fn document(value: &Value) -> String {
    format!("{}\n", block(value, 0).trim_start())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn edit(text: &str, field: &FieldPath, value: Option<&str>) -> String {
        let value = value.map(|value| yaml::parse_values(value).unwrap().remove(0));
        spliced(text, 0, field, value.as_ref()).unwrap_or_else(|| panic!("{field} in {text}"))
    }

    #[test]
    fn a_field_is_set_in_any_layout() {
        let limit = FieldPath::of("a.limits.memory");
        for (old, new) in [
            ("a:\n  limits:\n    memory: '1Mi' # why\nb: 1\n", "a:\n  limits:\n    memory: '2Gi' # why\nb: 1\n"),
            ("a: {} # why\nb: 1\n", "a: # why\n  limits:\n    memory: 2Gi\nb: 1\n"),
            ("a: # why\nb: 1\n", "a: # why\n  limits:\n    memory: 2Gi\nb: 1\n"),
            ("a: {limits: {cpu: 1}}", "a: {limits: {cpu: 1, memory: 2Gi}}"),
            (
                "\u{feff}a:\r\n    c: é # why\r\n",
                "\u{feff}a:\r\n    c: é # why\r\n    limits:\r\n      memory: 2Gi\r\n",
            ),
            ("# Nothing yet.\n", "# Nothing yet.\na:\n  limits:\n    memory: 2Gi\n"),
        ] {
            assert_eq!(edit(old, &limit, Some("2Gi")), new);
        }
    }

    #[test]
    fn an_item_that_is_added_and_removed_leaves_the_text_as_it_was() {
        let item = FieldPath::of("env").named("b");
        for old in ["env:\n- name: a # why\n  value: x\n\n# end\nz: 1\n", "env: [{name: a}]\n", "z: 1\n"] {
            let added = edit(old, &item, Some("{name: b, value: '1'}"));
            assert!(added.contains("name: b") && added.contains("value: \"1\""), "{added}");
            assert_eq!(edit(&added, &item, None), old);
        }
    }

    #[test]
    fn values_in_a_block_of_text_are_edited_in_place() {
        let text = "helm:\n  values: |\n    # why\n    a: 1\n  other: x\n";
        let region = regions(text).pop().unwrap();
        let edited = spliced_in(text, &region, 0, &FieldPath::of("b.c"), Some(&"d".into()));
        assert_eq!(edited.unwrap(), text.replace("a: 1\n", "a: 1\n    b:\n      c: d\n"));
    }

    #[test]
    fn an_edit_that_an_alias_would_spread_is_refused() {
        assert_eq!(spliced("a: &x {b: c}\nd: *x\n", 0, &FieldPath::of("a.b"), Some(&"e".into())), None);
    }
}
