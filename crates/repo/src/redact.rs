//! Hides the values of a source file that may be secret, before a line of it is shown in a finding or a diff.
//!
//! The masker for free text knows a secret by its form or by the word in front of it. A manifest also has secrets that
//! only their place gives away, such as the `value` on the line below `name: DB_PASSWORD`. This finds those.

use std::ops::Range;
use std::path::{Path, PathBuf};

use objects::Value;
use objects::image::Image;
use objects::sensitive::is_sensitive;
use objects::text::pattern;

use crate::yaml::{self, Node};

const HIDDEN: &str = "…";
/// Any of Helm's values may become a secret, and so may any value in a file that cannot be parsed. These keys are
/// the exceptions, since they say what is deployed and where.
const PLAIN_KEYS: &str = "apiVersion kind name namespace image registry repository tag digest version channel path \
                          repoURL targetRevision server project host hostname domain replicas replicaCount";
/// A value is hidden in a renderer's message only from this length on, since a shorter one would match by chance.
const MIN_QUOTED_CHARACTERS: usize = 4;
/// How many times YAML may be embedded in a string of other YAML.
const MAX_EMBEDDINGS: usize = 4;

/// The file's text with the same lines, and `…` for each value that may be secret.
pub(crate) fn hide_values(file: &Path, text: &str) -> String {
    replaced(text, sensitive_ranges(file, text))
}

/// Whether all that is hidden of a line is one of these values, or a part of one. A chart may keep a host apart from
/// its port.
pub(crate) fn hides_only(redacted: &str, line: &str, values: &[String]) -> bool {
    let around = redacted.split_once(HIDDEN);
    let Some(hidden) = around.and_then(|(before, after)| line.strip_prefix(before)?.strip_suffix(after)) else {
        return false;
    };
    values.iter().any(|value| value == hidden || value.split(':').any(|part| part == hidden))
}

/// One line with `…` for its value, whatever its key.
pub(crate) fn hide_value_of_line(line: &str) -> String {
    replaced(line, Vec::from_iter(value_in_line(line, false)))
}

/// A call in a script without the values that it sets: those of `NAME=value`, and the password of a login.
pub(crate) fn hide_values_of_call(call: &str) -> String {
    let settings =
        pattern!(r#"(?:(?:^|\s|--from-literal=)["']?\w[\w.-]*=|\blogin\b.*\s-p[ =]?)("[^"]*"|'[^']*'|[^\s"']+)"#);
    let values = settings.captures_iter(call).filter_map(|found| found.get(1));
    // A value that the shell or a template fills in is not a secret itself, so it stays.
    let is_literal = |value: &regex::Match<'_>| !value.as_str().trim_start_matches('"').starts_with(['$', '`', '{']);
    replaced(call, values.filter(is_literal).map(|value| value.range()).collect())
}

/// Hides the values that a renderer's error quotes from its input. `settings` are the app's Helm settings.
pub(crate) fn hide_quoted_values(message: &str, files: &[PathBuf], settings: &Value) -> String {
    let inline = settings.str("values").to_owned();
    let mut texts: Vec<_> =
        files.iter().map(|file| (file.as_path(), yaml::read_text(file).unwrap_or_default())).collect();
    texts.extend([inline, settings.get("valuesObject").to_string()].map(|text| (Path::new("values.yaml"), text)));
    let mut values: Vec<_> = settings.list("parameters").iter().map(|parameter| parameter.str("value")).collect();
    for (file, text) in &texts {
        values
            .extend(sensitive_ranges(file, text).into_iter().filter_map(|range| text.get(range)).flat_map(str::lines));
    }
    let is_in_word = |c: char| c.is_alphanumeric() || "-_/".contains(c);
    let mut quoted = Vec::new();
    for value in values.iter().map(|value| value.trim().trim_matches(['"', '\''])) {
        for (start, _) in message.match_indices(value).filter(|_| value.len() >= MIN_QUOTED_CHARACTERS) {
            let (before, after) = (message.split_at(start).0, message.split_at(start + value.len()).1);
            if !before.ends_with(|c| is_in_word(c) || c == '.') && !after.starts_with(is_in_word) {
                quoted.push(start..start + value.len());
            }
        }
    }
    // Go's YAML reader quotes only the first letters of a value.
    let beginnings = pattern!(r"!!\w+ `([^`]*)`").captures_iter(message);
    quoted.extend(beginnings.filter_map(|found| Some(found.get(1)?.range())));
    replaced(message, quoted)
}

fn replaced(text: &str, mut ranges: Vec<Range<usize>>) -> String {
    ranges.sort_by_key(|range| (range.start, std::cmp::Reverse(range.end)));
    let (mut result, mut copied) = (String::new(), 0);
    for range in ranges {
        let start = range.start.max(copied);
        let (Some(before), Some(value)) = (text.get(copied..start), text.get(start..range.end)) else { continue };
        result.push_str(before);
        for line in value.split_inclusive(['\r', '\n']) {
            let content = line.trim();
            let quote = ["\"", "'"].into_iter().find(|quote| content.starts_with(quote) && content.ends_with(quote));
            let hidden =
                if content.is_empty() { String::new() } else { format!("{0}{HIDDEN}{0}", quote.unwrap_or("")) };
            result.push_str(&line.replacen(content, &hidden, 1));
        }
        copied = range.end;
    }
    result + text.get(copied..).unwrap_or_default()
}

fn sensitive_ranges(file: &Path, whole: &str) -> Vec<Range<usize>> {
    let text = whole.trim_start_matches('\u{feff}');
    let start = whole.len() - text.len();
    let is_kustomization = file.file_stem().is_some_and(|stem| stem.eq_ignore_ascii_case("kustomization"));
    let is_yaml = is_kustomization || yaml::is_manifest_name(file);
    let documents = (is_yaml && !yaml::is_template(file, text)).then(|| yaml::parse(text).ok()).flatten();
    let Some(documents) = documents else {
        let (mut ranges, mut at) = (Vec::new(), start);
        for line in text.split_inclusive('\n') {
            ranges.extend(value_in_line(line, is_yaml).map(|range| at + range.start..at + range.end));
            at += line.len();
        }
        return ranges;
    };
    let mut search = Search { whole, ranges: Vec::new() };
    for document in &documents {
        let is_patch = document.value.as_list().iter().any(|operation| operation.has("op"));
        let is_values = !is_kustomization && !is_patch && !document.value.has("kind");
        search.visit(document, &[], Context { start, is_values, embeddings: 0 });
    }
    // In a file with sensitive values, a setting that is commented out may be an older version of one of them.
    if !search.ranges.is_empty() {
        let comments = pattern!(r"(?m)^[ \t]*#[ \t-]*[\w./-]+(?::[ \t]+|=)(\S[^\r\n]*)").captures_iter(whole);
        search.ranges.extend(comments.filter_map(|found| Some(found.get(1)?.range())));
    }
    search.ranges
}

/// The value in a line of a file that cannot be parsed: what follows `key:` or `KEY=`, or else the whole line.
fn value_in_line(line: &str, spares_plain_keys: bool) -> Option<Range<usize>> {
    let line = line.trim_end();
    let parts = pattern!(r#"^[\s-]*(?:["']?([\w./-]+)["']?:(?:\s+|$)|[A-Za-z_][\w.]*=\b)?"#).captures(line)?;
    let start = parts.get(0)?.end();
    let value = line.get(start..)?;
    let is_plain = parts.get(1).is_some_and(|key| is_plain_key(key.as_str())) && !value.contains(": ");
    let is_action = pattern!(r#"^\{\{[^"`]*\}\}$"#).is_match(value);
    (!value.is_empty() && !(spares_plain_keys && (is_plain || is_action))).then_some(start..line.len())
}

pub(crate) fn is_plain_key(key: &str) -> bool {
    PLAIN_KEYS.split_whitespace().any(|plain| plain == key)
}

/// The pairs of keys below which an app of Argo CD or Flux has Helm's values, or variables that may end up anywhere.
const HOLD_VALUES: [(&str, &str); 3] = [("helm", "values"), ("spec", "values"), ("postBuild", "substitute")];

#[derive(Clone, Copy)]
struct Context {
    /// Where the YAML that holds the node starts in the file.
    start: usize,
    /// Whether the node is among Helm's values, or in some other document that is no manifest.
    is_values: bool,
    embeddings: usize,
}

struct Search<'t> {
    whole: &'t str,
    ranges: Vec<Range<usize>>,
}

impl Search<'_> {
    fn visit(&mut self, node: &Node, path: &[String], context: Context) {
        if matches!(node.value, Value::Text(_) | Value::Number(_)) {
            return self.visit_scalar(node, path, context);
        }
        for (key, child) in &node.children {
            // The value of a JSON patch lands where its path says.
            let below: Vec<_> = match node.value.text("path").filter(|_| key == "value" && node.value.has("op")) {
                Some(pointer) => objects::pointer_segments(pointer).collect(),
                None => path.iter().chain([key]).cloned().collect(),
            };
            let is_values = context.is_values
                || below.iter().any(|key| key == "valuesObject" || key == "valuesInline")
                || matches!(below.as_slice(), [.., above, key] if HOLD_VALUES.contains(&(above.as_str(), key.as_str())));
            self.visit(child, &below, Context { is_values, ..context });
        }
    }

    fn visit_scalar(&mut self, node: &Node, path: &[String], context: Context) {
        let (value, range) = (node.value.as_str(), context.start + node.bytes.start..context.start + node.bytes.end);
        let key = path.iter().rev().find(|key| key.parse::<usize>().is_err()).map_or("", String::as_str);
        if value.contains("@sha256:") && Image::parse(value).is_ok() {
            return;
        }
        let holds_yaml = ["patch", "templatePatch", "patchesStrategicMerge", "values"].contains(&key)
            && value.contains(':')
            && !is_sensitive(path);
        if holds_yaml && self.visit_embedded(range.clone(), context) {
            return;
        }
        if holds_yaml
            || is_sensitive(path)
            || value.contains("PRIVATE KEY")
            || (context.is_values && !is_plain_key(key))
        {
            // In a generator's `NAME=value`, only the value is hidden.
            let name = self.whole.get(range.clone()).and_then(|text| pattern!(r"^[\w.-]+=\b").find(text));
            self.ranges.push(range.start + name.filter(|_| key == "literals").map_or(0, |name| name.end())..range.end);
        }
    }

    /// Searches a block string as YAML, in place. Returns false if it cannot be read that way.
    fn visit_embedded(&mut self, range: Range<usize>, context: Context) -> bool {
        let Some((before, block)) = self.whole.get(..range.start).zip(self.whole.get(range.clone())) else {
            return false;
        };
        let start = match block.starts_with('|') {
            true => range.start + block.find('\n').unwrap_or(block.len()),
            false => before.trim_end_matches(' ').len(),
        };
        let is_block = block.starts_with('|') || before.trim_end_matches(' ').ends_with('\n');
        let text = self.whole.get(start..range.end).filter(|_| is_block && context.embeddings < MAX_EMBEDDINGS);
        let documents = text.and_then(|text| yaml::parse(text).ok()).unwrap_or_default();
        if documents.is_empty() || documents.iter().any(|document| document.children.is_empty()) {
            return false;
        }
        for document in &documents {
            self.visit(document, &[], Context { start, embeddings: context.embeddings + 1, ..context });
        }
        true
    }
}
