//! Parses YAML as Kubernetes tools do, and keeps the position of every node.

use std::collections::HashMap;
use std::io::Read;
use std::ops::Range;
use std::path::Path;

use encoding_rs_io::DecodeReaderBytes;
use granit_parser::{Event, Parser, ScalarStyle, Span, StrInput};
use objects::Value;
use products::kubernetes::rollout::{RepeatedKey, below};

const MAX_FILE_BYTES: u64 = 32 << 20;
/// How many keys of one file may be aliases. Each costs one more parse.
const MAX_ALIAS_KEYS: usize = 200;
const MAX_DEPTH: usize = 128;
/// How many values aliases may add to one file.
const MAX_ALIASED: usize = 1 << 20;

#[derive(Clone, Debug, Default)]
pub(crate) struct Node {
    pub(crate) value: Value,
    /// The node's line. For a value in a map, it is the line of the key.
    pub(crate) line: usize,
    pub(crate) bytes: Range<usize>,
    /// Whether it is written in brackets.
    pub(crate) is_flow: bool,
    /// Where its key starts, and in which column.
    pub(crate) key: Option<(usize, usize)>,
    /// The children in the order of the file. The key of a list's item is its index.
    pub(crate) children: Vec<(String, Node)>,
}

/// Why a file's text could not be read.
#[derive(Debug, thiserror::Error)]
pub enum ReadError {
    #[error("it is not a regular file")]
    NotAFile,
    #[error("it is larger than 32 MiB")]
    TooLarge,
    #[error("{}", objects::mask::root_cause(.0))]
    Io(#[from] std::io::Error),
}

/// Why a text is not YAML that can be used. The message leaves out the line, which callers show in their own way.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{fault}")]
pub struct SyntaxError {
    pub line: usize,
    #[source]
    pub fault: SyntaxFault,
}

#[derive(Clone, Debug, thiserror::Error)]
pub enum SyntaxFault {
    #[error("invalid YAML, {}", .0.info())]
    Scan(#[source] Box<granit_parser::ScanError>),
    #[error("invalid YAML")]
    UnexpectedEvent,
    #[error("YAML that ends too early")]
    CutOff,
    #[error("YAML that is nested more than {MAX_DEPTH} levels deep")]
    TooDeep,
    #[error("YAML whose aliases expand to more than a million values")]
    TooManyAliases,
}

impl SyntaxFault {
    fn at(self, line: usize) -> SyntaxError {
        SyntaxError { line, fault: self }
    }
}

impl Node {
    /// Moves all positions to where they are without the spaces that were put in at these ascending positions.
    fn take_out(&mut self, spaces: &[usize]) {
        let moved = |position: usize| position - spaces.partition_point(|space| *space < position);
        self.bytes = moved(self.bytes.start)..moved(self.bytes.end);
        self.key = self.key.map(|(start, column)| (moved(start), column));
        self.children.iter_mut().for_each(|(_, child)| child.take_out(spaces));
    }

    pub(crate) fn child(&self, key: &str) -> Option<&Node> {
        self.children.iter().rev().find(|(name, _)| name == key).map(|(_, node)| node)
    }

    pub(crate) fn items(&self, key: &str) -> impl Iterator<Item = &Node> {
        self.child(key).into_iter().flat_map(|list| &list.children).map(|(_, node)| node)
    }

    /// The keys that a map at or below the node has more than once.
    pub(crate) fn repeated_keys(&self) -> Vec<RepeatedKey> {
        let mut found = Vec::new();
        if self.children.len() > self.value.as_map().len() + self.value.as_list().len() {
            let mut earlier = HashMap::new();
            for (key, child) in self.children.iter().filter(|(key, _)| key != "<<") {
                if let Some(old) = earlier.insert(key, &child.value) {
                    let loses_value = *old != child.value && !old.is_null();
                    found.push(RepeatedKey { pointer: below("", key), loses_value });
                }
            }
        }
        for (key, child) in &self.children {
            let inner = child.repeated_keys().into_iter();
            found.extend(inner.map(|one| RepeatedKey { pointer: below("", key) + &one.pointer, ..one }));
        }
        found
    }

    /// The deepest node on the path, and how many of its steps lead there.
    pub(crate) fn descend(&self, path: &[String]) -> (&Node, usize) {
        match path.split_first().and_then(|(first, rest)| Some((self.child(first)?, rest))) {
            Some((child, rest)) => {
                let (node, depth) = child.descend(rest);
                (node, depth + 1)
            }
            None => (self, 0),
        }
    }
}

/// Reads a file in UTF-8, or in UTF-16 with a byte order mark, which Argo CD reads too.
pub(crate) fn read_text(path: &Path) -> Result<String, ReadError> {
    // Opening a pipe would never return.
    if !path.is_file() {
        return Err(ReadError::NotAFile);
    }
    let mut bytes = Vec::new();
    if std::fs::File::open(path)?.take(MAX_FILE_BYTES).read_to_end(&mut bytes)? as u64 == MAX_FILE_BYTES {
        return Err(ReadError::TooLarge);
    }
    let mut decoded = Vec::new();
    DecodeReaderBytes::new(bytes.as_slice()).read_to_end(&mut decoded)?;
    Ok(String::from_utf8_lossy(&decoded).into_owned())
}

/// The objects in a YAML or JSON text.
pub fn parse_values(text: &str) -> Result<Vec<Value>, SyntaxError> {
    Ok(parse(text)?.into_iter().flat_map(|node| objects(node.value)).collect())
}

/// Each key that a map of the file has twice, with the line of the last.
pub(crate) fn repeated_keys(file: &Path) -> Vec<(RepeatedKey, usize)> {
    let mut found = Vec::new();
    for document in parse(&read_text(file).unwrap_or_default()).unwrap_or_default() {
        for key in document.repeated_keys() {
            let line = document.descend(&objects::pointer_segments(&key.pointer).collect::<Vec<_>>()).0.line;
            found.push((key, line));
        }
    }
    found
}

pub(crate) fn is_manifest_name(path: &Path) -> bool {
    path.extension().is_some_and(|extension| ["yaml", "yml", "json"].iter().any(|known| extension == *known))
}

/// Whether the file is a template of a chart, which is no YAML until it is rendered.
pub(crate) fn is_template(path: &Path, text: &str) -> bool {
    path.components().any(|part| part.as_os_str() == "templates") && text.contains("{{")
}

/// The objects in a document: a List's items, or else the document itself.
pub(crate) fn objects(document: Value) -> Vec<Value> {
    let is_list = document.str("kind").ends_with("List") && document.has("items");
    if is_list { document.list("items").to_vec() } else { vec![document] }
}

/// The documents that are not empty.
pub(crate) fn parse(text: &str) -> Result<Vec<Node>, SyntaxError> {
    // Kubernetes tools end the name of an alias at a colon, so that `*name: value` has the alias as its key. The
    // standard wants a space there, which is put in wherever the parser stumbles.
    let (mut text, mut spaces) = (std::borrow::Cow::Borrowed(text), Vec::new());
    loop {
        let error = match parse_strictly(&text) {
            Ok(mut documents) => {
                documents.iter_mut().filter(|_| !spaces.is_empty()).for_each(|document| document.take_out(&spaces));
                return Ok(documents);
            }
            Err(error) => error,
        };
        let colon = colon_after_alias(&text, error.line).filter(|_| spaces.len() < MAX_ALIAS_KEYS).ok_or(error)?;
        text.to_mut().insert(colon, ' ');
        spaces.push(colon);
    }
}

/// The position of the colon, if the line with this number starts with an alias that is a key.
fn colon_after_alias(text: &str, number: usize) -> Option<usize> {
    let start: usize = text.split_inclusive('\n').take(number.checked_sub(1)?).map(str::len).sum();
    let line = text.get(start..)?.lines().next()?;
    let name = line.trim_start_matches([' ', '-']).strip_prefix('*')?;
    let rest = name.trim_start_matches(|c: char| c.is_ascii_alphanumeric() || c == '-' || c == '_');
    (rest.starts_with(':') && rest.len() < name.len()).then(|| start + line.len() - rest.len())
}

fn parse_strictly(text: &str) -> Result<Vec<Node>, SyntaxError> {
    let options = granit_parser::options! { emit_comments: false };
    let mut reader =
        Reader { parser: Parser::new_from_str_with_options(text, options), anchors: HashMap::new(), aliased: 0 };
    let mut documents = Vec::new();
    loop {
        match reader.next()? {
            (Event::StreamEnd { .. }, _) => return Ok(documents),
            start @ (Event::MappingStart { .. } | Event::SequenceStart { .. } | Event::Scalar { .. }, _) => {
                documents.extend(Some(reader.node(start, 0)?).filter(|node| !node.value.is_null()));
            }
            _ => {}
        }
    }
}

struct Reader<'t> {
    parser: Parser<'t, StrInput<'t>>,
    anchors: HashMap<usize, Value>,
    aliased: usize,
}

impl<'t> Reader<'t> {
    fn next(&mut self) -> Result<(Event<'t>, Span), SyntaxError> {
        let event = self.parser.next_event().ok_or(SyntaxFault::CutOff.at(1))?;
        event.map_err(|error| SyntaxError { line: error.marker().line(), fault: SyntaxFault::Scan(error.into()) })
    }

    /// The next event within a list or a map, or `None` at its end. A collection in brackets ends at its bracket, and
    /// any other with its last item.
    fn next_inside(&mut self, collection: &mut Node) -> Result<Option<(Event<'t>, Span)>, SyntaxError> {
        let (event, span) = self.next()?;
        if !matches!(event, Event::SequenceEnd { .. } | Event::MappingEnd { .. }) {
            return Ok(Some((event, span)));
        }
        if let Some(bracket) = span.byte_range().filter(|bytes| !bytes.is_empty()) {
            (collection.is_flow, collection.bytes.end) = (true, bracket.start + 1);
        }
        Ok(None)
    }

    fn node(&mut self, (event, span): (Event<'t>, Span), depth: usize) -> Result<Node, SyntaxError> {
        let mut node =
            Node { line: span.start.line(), bytes: span.byte_range().unwrap_or_default(), ..Node::default() };
        if depth > MAX_DEPTH {
            return Err(SyntaxFault::TooDeep.at(node.line));
        }
        let anchor = match event {
            Event::Scalar { value, style, anchor_id, tag, .. } => {
                let is_text = !matches!(style, ScalarStyle::Plain { .. })
                    || tag.is_some_and(|tag| tag.is_yaml_core_schema_tag("str"));
                node.value = if is_text { value.as_ref().into() } else { plain(&value) };
                anchor_id
            }
            Event::Alias { anchor_id, .. } => {
                node.value = self.anchors.get(&anchor_id).cloned().unwrap_or_default();
                self.aliased += node.value.size();
                if self.aliased > MAX_ALIASED {
                    return Err(SyntaxFault::TooManyAliases.at(node.line));
                }
                0
            }
            Event::SequenceStart { anchor_id, .. } => {
                while let Some(item) = self.next_inside(&mut node)? {
                    node.children.push((node.children.len().to_string(), self.node(item, depth + 1)?));
                }
                node.value = Value::List(node.children.iter().map(|(_, item)| item.value.clone()).collect());
                anchor_id
            }
            Event::MappingStart { anchor_id, .. } => {
                while let Some(key) = self.next_inside(&mut node)? {
                    let column = key.1.start.col();
                    let written = if let Event::Scalar { value, .. } = &key.0 { Some(value.to_string()) } else { None };
                    let key = self.node(key, depth + 1)?;
                    let value = self.next().and_then(|start| self.node(start, depth + 1))?;
                    node.children.push((
                        written.unwrap_or_else(|| key.value.to_string()),
                        Node { line: key.line, key: Some((key.bytes.start, column)), ..value },
                    ));
                }
                let (merged, own): (Vec<_>, Vec<_>) = node.children.iter().partition(|(key, _)| key == "<<");
                let merged = merged
                    .into_iter()
                    .flat_map(|(_, maps)| maps.value.as_list().iter().rev().chain([&maps.value]))
                    .flat_map(Value::as_map);
                node.value = Value::map(
                    merged
                        .cloned()
                        .chain(own.into_iter().map(|(key, child)| (key.into(), child.value.clone())))
                        .collect(),
                );
                anchor_id
            }
            _ => return Err(SyntaxFault::UnexpectedEvent.at(node.line)),
        };
        node.bytes.end = node.children.iter().map(|(_, child)| child.bytes.end).fold(node.bytes.end, usize::max);
        if anchor != 0 {
            self.anchors.insert(anchor, node.value.clone());
        }
        Ok(node)
    }
}

/// The value of an unquoted scalar by the rules of YAML 1.1, which Kubernetes tools follow.
pub(crate) fn plain(text: &str) -> Value {
    match text {
        "" | "~" | "null" | "Null" | "NULL" => Value::Null,
        "true" | "True" | "TRUE" | "yes" | "Yes" | "YES" | "y" | "Y" | "on" | "On" | "ON" => Value::Bool(true),
        "false" | "False" | "FALSE" | "no" | "No" | "NO" | "n" | "N" | "off" | "Off" | "OFF" => Value::Bool(false),
        _ if objects::number(text).is_some() => Value::Number(text.into()),
        _ => text.into(),
    }
}

/// Whether Kubernetes' library writes this text without quotes.
pub(crate) fn needs_no_quotes(text: &str) -> bool {
    let starts_as_syntax = text.starts_with(|c| " #,[]{}&*!|>'\"%@`".contains(c))
        || ["- ", "? ", "---", "..."].iter().any(|start| text.starts_with(start))
        || matches!(text, "-" | "?");
    let holds_syntax = text.contains(": ") || text.contains(" #") || text.ends_with([':', ' ']);
    matches!(plain(text), Value::Text(_)) && !starts_as_syntax && !holds_syntax && !text.contains(char::is_control)
}
