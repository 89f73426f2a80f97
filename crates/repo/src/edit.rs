//! Edits source files and keeps every other byte. Each edit is verified by parsing the result.

use std::collections::BTreeMap;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use objects::mask::mask;
use objects::{Value, pointer_segments};
use products::kubernetes::rollout::{Edit, EditKind, Tree};
use similar::{ChangeTag, DiffableStr};

use crate::locate::value_at;
use crate::redact::{hide_values, hides_only};
use crate::yaml::{self, Node};
use crate::{Error, Sources};

/// Files as they were and as they are to be. Nothing is written until [`Changes::save`].
#[derive(Default)]
pub struct Changes {
    pub(crate) files: BTreeMap<PathBuf, File>,
}

#[derive(Clone)]
pub(crate) struct File {
    pub(crate) shown: String,
    /// `None` if the file is new.
    pub(crate) before: Option<String>,
    pub(crate) after: String,
    /// The permissions for a new file. An existing file keeps its own.
    pub(crate) permissions: Option<std::fs::Permissions>,
}

impl File {
    fn save(&self, path: &Path) -> Result<(), Error> {
        let failed = |source| Error::Write { file: self.shown.clone(), source };
        let Some(before) = &self.before else { return self.create(path).map_err(failed) };
        if *before == self.after {
            return Ok(());
        }
        let real = path.canonicalize().map_err(failed)?;
        if std::fs::read_to_string(&real).map_err(failed)? != *before {
            return Err(Error::ChangedMeanwhile { file: self.shown.clone() });
        }
        self.replace(&real).map_err(failed)
    }

    fn create(&self, path: &Path) -> io::Result<()> {
        path.parent().map_or(Ok(()), std::fs::create_dir_all)?;
        let mut file = std::fs::File::create_new(path)?;
        if let Some(permissions) = &self.permissions {
            file.set_permissions(permissions.clone())?;
        }
        file.write_all(self.after.as_bytes())
    }

    /// Writes to a temporary file and renames that, so that a full disk does not leave half a file.
    fn replace(&self, path: &Path) -> io::Result<()> {
        let mut file = tempfile::NamedTempFile::new_in(path.parent().unwrap_or(path))?;
        file.write_all(self.after.as_bytes())?;
        file.as_file().set_permissions(path.metadata()?.permissions())?;
        file.persist(path).map(drop).map_err(io::Error::from)
    }
    /// The diff is computed from the real texts, so that a changed secret still shows as a changed line. The lines that
    /// are printed come from the redacted texts.
    fn diff(&self, path: &Path, harmless: &[String]) -> String {
        let (before, after) = (self.before.as_deref().unwrap_or_default(), self.after.as_str());
        if before == after {
            return String::new();
        }
        let redacted = [before, after].map(|text| hide_values(path, text));
        let [old_lines, new_lines] = redacted.each_ref().map(|text| text.tokenize_lines());
        let mut text = format!("--- a/{0}\n+++ b/{0}\n", self.shown);
        for hunk in similar::TextDiff::from_lines(before, after).unified_diff().context_radius(1).iter_hunks() {
            text += &format!("{}\n", hunk.header());
            for change in hunk.iter_changes() {
                let old = || old_lines.get(change.old_index()?);
                let line = change.new_index().and_then(|index| new_lines.get(index)).or_else(old).unwrap_or(&"");
                let is_shown = change.tag() != ChangeTag::Equal && hides_only(line, change.value(), harmless);
                let line = if is_shown { change.value() } else { *line };
                let (content, ending) = line.split_at(line.trim_end_matches(['\r', '\n']).len());
                let ending = if ending.is_empty() { "\n\\ No newline at end of file\n" } else { ending };
                text += &format!("{}{}{ending}", change.tag(), mask(content));
            }
        }
        text
    }
}

impl Changes {
    /// Adds the edits. If one of them cannot be made, none is added.
    pub fn add(&mut self, sources: &mut Sources<'_>, tree: &Tree, edits: &[Edit]) -> Result<(), Error> {
        let mut files = self.files.clone();
        for edit in edits {
            let manifest = tree.manifest(edit.place).ok_or(Error::ObjectGone)?;
            let path: Vec<_> = pointer_segments(&edit.pointer).collect();
            let (documents, now) = (sources.documents(manifest), value_at(&manifest.body, &path));
            let decides_the_field = |(_, file, index): &&(PathBuf, std::rc::Rc<crate::locate::File>, usize)| {
                let Some(document) = file.documents.get(*index) else { return false };
                let (node, depth) = document.descend(&path);
                depth == path.len() && is_same(&node.value, now)
            };
            // An existing field is changed in the document that decides its value. A new field goes into the object
            // itself, which is the last of its documents.
            let target = if now.is_null() || path.is_empty() {
                documents.last()
            } else {
                documents.iter().find(decides_the_field)
            };
            let (name, _, index) = target.ok_or_else(|| Error::DecidedElsewhere { object: manifest.title() })?;
            let shown = sources.checkout.shown(name);
            if !name.canonicalize().is_ok_and(|real| real.starts_with(&sources.checkout.top)) {
                return Err(Error::ForeignFile { file: shown });
            }
            let original =
                std::fs::read_to_string(name).map_err(|source| Error::Uneditable { file: shown.clone(), source })?;
            let unchanged =
                File { shown: shown.clone(), before: Some(original.clone()), after: original, permissions: None };
            let text = &mut files.entry(name.clone()).or_insert(unchanged).after;
            *text = edited(text, *index, &path, &edit.change).ok_or(Error::UnsafeLayout { file: shown })?;
        }
        self.files = files;
        Ok(())
    }

    /// A unified diff for people to read. It has `…` for each value that may be secret.
    pub fn diff(&self) -> String {
        self.diff_showing(&[])
    }

    /// The diff, in which a changed line may show one of these values, since they are known to be no secret.
    pub fn diff_showing(&self, harmless: &[String]) -> String {
        self.files.iter().map(|(path, file)| file.diff(path, harmless)).collect()
    }

    pub fn save(&self) -> Result<(), Error> {
        self.files.iter().try_for_each(|(path, file)| file.save(path))
    }
}

/// Compares two values as JSON, because a renderer may write the same number in another form.
fn is_same(one: &Value, other: &Value) -> bool {
    serde_json::to_value(one).ok() == serde_json::to_value(other).ok()
}

/// Applies one change to document `index` of a YAML text. Returns `None` unless the result parses to exactly the
/// expected documents.
fn edited(whole: &str, index: usize, path: &[String], change: &EditKind) -> Option<String> {
    let (mark, text) = whole.split_at(if whole.starts_with('\u{feff}') { 3 } else { 0 });
    let newline = if text.contains("\r\n") { "\r\n" } else { "\n" };
    let documents = yaml::parse(text).ok()?;
    let mut expected: Vec<_> =
        documents.iter().map(|document| serde_json::to_value(&document.value).ok()).collect::<Option<_>>()?;
    let (node, depth) = documents.get(index)?.descend(path);
    let (range, replacement) = match change {
        EditKind::Beside(object) if expected.contains(object) => return Some(whole.into()),
        EditKind::Beside(object) => {
            expected.push(object.clone());
            (
                text.len()..text.len(),
                format!(
                    "{}---\n{}",
                    if text.ends_with('\n') { "" } else { "\n" },
                    serde_saphyr::to_string(object).ok()?
                ),
            )
        }
        EditKind::Set(value) => {
            *slot(expected.get_mut(index)?, path)? = value.clone();
            if depth == path.len() {
                (node.bytes.clone(), scalar(value, text.get(node.bytes.clone())?))
            } else {
                inserted(text, node, path.get(depth..)?, value)?
            }
        }
        EditKind::Quote => {
            // The text is quoted as it is written, since the parsed values of `1.10` and `yes` are `1.1` and `true`. An
            // alias does not parse by itself, and so is never quoted.
            let is_itself = |written: &&str| yaml::parse_values(written).is_ok_and(|own| own == [node.value.clone()]);
            let written = serde_json::Value::from(text.get(node.bytes.clone()).filter(is_itself)?);
            *slot(expected.get_mut(index)?, path)? = written.clone();
            (node.bytes.clone(), written.to_string())
        }
        EditKind::Append(item) if has_item(&node.value, item) => {
            return Some(whole.into());
        }
        EditKind::Append(item) => {
            slot(expected.get_mut(index)?, path)?.as_array_mut()?.push(item.clone());
            appended(text, node, item).filter(|_| depth == path.len())?
        }
    };
    let result =
        format!("{}{}{}", text.get(..range.start)?, replacement.replace('\n', newline), text.get(range.end..)?);
    let found: Vec<_> =
        yaml::parse(&result).ok()?.iter().filter_map(|document| serde_json::to_value(&document.value).ok()).collect();
    (found == expected).then(|| format!("{mark}{result}"))
}

fn has_item(list: &Value, item: &serde_json::Value) -> bool {
    list.as_list().iter().any(|other| serde_json::to_value(other).is_ok_and(|other| other == *item))
}

/// The value at `path`, which is created if a map lacks it.
fn slot<'v>(document: &'v mut serde_json::Value, path: &[String]) -> Option<&'v mut serde_json::Value> {
    path.iter().try_fold(document, |value, key| match value {
        serde_json::Value::Array(items) => items.get_mut(key.parse::<usize>().ok()?),
        serde_json::Value::Object(_) | serde_json::Value::Null => Some(&mut value[key]),
        _ => None,
    })
}

/// Writes a scalar with the same quotes as the old value had, or with quotes if YAML needs them.
fn scalar(value: &serde_json::Value, old: &str) -> String {
    let is_plain = |text: &str| {
        text.starts_with(char::is_alphabetic)
            && text.chars().all(|c| c.is_alphanumeric() || "-_./=".contains(c))
            && !["true", "false", "null", "yes", "no", "on", "off", "y", "n"].contains(&text.to_lowercase().as_str())
    };
    match value.as_str() {
        Some(text) if old.starts_with('\'') && !text.contains(['\'', '\n']) => format!("'{text}'"),
        Some(text) if !old.starts_with('"') && is_plain(text) => text.into(),
        _ => flow(value),
    }
}

/// Writes a value on one line, in YAML's flow style.
fn flow(value: &serde_json::Value) -> String {
    match value {
        serde_json::Value::Array(items) => format!("[{}]", items.iter().map(flow).collect::<Vec<_>>().join(", ")),
        serde_json::Value::Object(entries) => format!(
            "{{{}}}",
            entries.iter().map(|(key, value)| format!("{key}: {}", flow(value))).collect::<Vec<_>>().join(", ")
        ),
        scalar => scalar.to_string(),
    }
}

/// The end of the line on which the node ends, before its line break.
pub(crate) fn line_end(text: &str, node: &Node) -> Option<usize> {
    let end = text.get(..node.bytes.end)?.trim_end().len();
    Some(end + text.get(end..)?.find(['\r', '\n']).unwrap_or(text.len() - end))
}

/// Where to insert the nested `keys` with their value into a map, and the text to insert.
fn inserted(
    text: &str,
    map: &Node,
    keys: &[String],
    value: &serde_json::Value,
) -> Option<(std::ops::Range<usize>, String)> {
    matches!(map.value, Value::Map(_)).then_some(())?;
    if map.is_flow {
        let nested = keys.iter().skip(1).rev().fold(flow(value), |inner, key| format!("{{{key}: {inner}}}"));
        return Some((
            map.bytes.start + 1..map.bytes.start + 1,
            format!("{}: {nested}{}", keys.first()?, if map.children.is_empty() { "" } else { ", " }),
        ));
    }
    let (end, (_, column)) = (line_end(text, map)?, map.children.first()?.1.key?);
    let lines: String =
        (0..).zip(keys).map(|(level, key): (usize, _)| format!("\n{}{key}:", " ".repeat(column + 2 * level))).collect();
    Some((end..end, format!("{lines} {}", scalar(value, ""))))
}

/// Where to append an item to a list, and the text to insert.
fn appended(text: &str, list: &Node, item: &serde_json::Value) -> Option<(std::ops::Range<usize>, String)> {
    let (_, first) = list.children.first()?;
    if list.is_flow {
        let end = list.children.last()?.1.bytes.end;
        return Some((end..end, format!(", {}", flow(item))));
    }
    let dash = text.get(..first.bytes.start)?.rsplit('\n').next().filter(|start| start.trim() == "-")?;
    let fields: Vec<_> = item.as_object()?.iter().map(|(key, value)| format!("{key}: {}", flow(value))).collect();
    let end = line_end(text, list)?;
    Some((end..end, format!("\n{dash}{}", fields.join(&format!("\n{}", " ".repeat(dash.len()))))))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn edit(text: &str, pointer: &str, change: EditKind) -> Option<String> {
        edited(text, 1, &pointer_segments(pointer).collect::<Vec<_>>(), &change)
    }

    #[test]
    fn every_other_byte_stays() {
        let text =
            "\u{feff}a: é\r\n---\r\nm:   # why\r\n    n: 'x' # old\r\nl:\r\n  - k: [1]  # one\r\n\r\n# end\r\nf: {}";
        let set = |pointer, value| edit(text, pointer, EditKind::Set(value)).unwrap();
        assert_eq!(set("/m/n", json!("y")), text.replace("'x'", "'y'"));
        assert_eq!(set("/m/o/p~1q", json!("1")), text.replace("# old", "# old\r\n    o:\r\n      p/q: \"1\""));
        assert_eq!(set("/f/g", json!("h")), text.replace("{}", "{g: \"h\"}"));
        let appended = edit(text, "/l", EditKind::Append(json!({"j": [""], "k": ["v"]}))).unwrap();
        assert_eq!(appended, text.replace("# one", "# one\r\n  - j: [\"\"]\r\n    k: [\"v\"]"));
    }

    #[test]
    fn what_is_quoted_keeps_its_letters() {
        let quoted = |value: &str| edit(&format!("a: 1\n---\no: &o 5\nm: {value}"), "/m", EditKind::Quote);
        for value in ["1.10", "yes", "0644", "True"] {
            assert!(quoted(value).unwrap().ends_with(&format!("m: \"{value}\"")), "{value}");
        }
        assert_eq!(quoted("*o"), None);
    }

    #[test]
    fn items_are_added_to_lists_of_any_style() {
        let added =
            |list: &str| edit(&format!("a: 1\n---\nl:{list}"), "/l", EditKind::Append(json!({"k": 2}))).unwrap();
        assert!(added("\n- {k: 1} # one\n").ends_with("- {k: 1} # one\n- k: 2\n"));
        assert!(added(" [{k: 1}] # one").ends_with("[{k: 1}, {k: 2}] # one"));
    }

    #[test]
    fn an_edit_that_would_change_more_is_refused() {
        assert_eq!(edit("a: 1\n---\nm: &shared {n: x}\nother: *shared\n", "/m/n", EditKind::Set(json!("y"))), None);
    }
}
