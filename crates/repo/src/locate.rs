//! Traces a field of a rendered object back to the line that decides it, through overlays, patches and Helm values.

use std::cell::OnceCell;
use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use api::report::Location;
use objects::mask::scrub;
use objects::sensitive::is_sensitive_at;
use objects::text::brief;
use objects::{Value, pointer_segments};
use products::kubernetes::rollout::{Manifest, Spot, Tree};

use crate::Checkout;
use crate::redact::{hide_value_of_line, hide_values, hide_values_of_call};
use crate::yaml::{self, Node, read_text};

const MAX_SNIPPET: usize = 160;

/// The source files, each read once.
pub struct Sources<'a> {
    pub(crate) checkout: &'a Checkout,
    files: HashMap<PathBuf, Rc<File>>,
}

#[derive(Default)]
pub(crate) struct File {
    text: String,
    /// The text without the values that may be secret.
    redacted: OnceCell<String>,
    /// Empty for a chart's template, which is not YAML until it is rendered.
    pub(crate) documents: Vec<Node>,
}

fn nth_line(text: &str, number: usize) -> &str {
    text.lines().nth(number.saturating_sub(1)).unwrap_or_default()
}

/// The lines of a template that belong to the key in this line.
fn lines_below(text: &str, number: usize) -> impl Iterator<Item = &str> {
    let indent = |line: &str| line.len() - line.trim_start_matches([' ', '-']).len();
    let own = indent(nth_line(text, number));
    text.lines().skip(number).take_while(move |line| indent(line) > own || line.trim_start().starts_with("{{"))
}

impl File {
    /// The line on which a finding is, without the values that may be secret.
    fn snippet<'s>(&'s self, path: &Path, number: usize, spot: &'s Spot) -> std::borrow::Cow<'s, str> {
        let written = nth_line(&self.text, number);
        let redacted = nth_line(self.redacted.get_or_init(|| hide_values(path, &self.text)), number);
        let Spot::Field { pointer, line, .. } = spot else { return redacted.into() };
        let is_template = yaml::is_template(path, &self.text);
        match line {
            // Nothing in a values file shows that a value is sensitive. It is hidden if the field that it fills is
            // sensitive.
            None if is_sensitive_at(pointer) && redacted == written => hide_value_of_line(written).into(),
            None if is_template && !is_sensitive_at(pointer) && written.matches(": ").count() < 2 => written.into(),
            // The finding is about one call in a script. A script lies in a pod's arguments or in a ConfigMap, where
            // all is hidden, so the call is shown with only its values hidden.
            Some(_) if is_template => hide_values_of_call(written).into(),
            Some(call) if redacted != written => hide_values_of_call(call).into(),
            _ => redacted.into(),
        }
    }

    fn line_with(&self, from: usize, is_it: impl Fn(&str) -> bool) -> Option<usize> {
        (1..)
            .zip(self.text.lines())
            .skip(from.saturating_sub(1))
            .find(|(_, line)| !line.trim_start().starts_with('#') && is_it(line))
            .map(|(number, _)| number)
    }
}

/// How well a source document matches a rendered object, or `None` if it cannot be the object or a patch of it. Names
/// match in part, since overlays add prefixes, suffixes and hashes.
pub(crate) fn likeness(document: &Value, manifest: &Manifest) -> Option<usize> {
    let name = document.text("metadata.name").or(document.text("metadata.generateName"))?;
    let is_same_place = document.text("metadata.namespace").is_none_or(|namespace| namespace == manifest.namespace());
    // A document with another name still scores 0, since a patch may have renamed the object altogether.
    let score = if manifest.name().contains(name) {
        2 * name.len() + usize::from(is_same_place)
    } else {
        usize::from(name.contains("${"))
    };
    (document.str("kind") == manifest.id.kind).then_some(score)
}

pub(crate) fn value_at<'v>(body: &'v Value, path: &[String]) -> &'v Value {
    path.iter().fold(body, |value, key| {
        key.parse().ok().and_then(|index: usize| value.as_list().get(index)).unwrap_or(value.get(key))
    })
}

fn ends_with_value(line: &str, value: &str) -> bool {
    let line = line.split(" #").next().unwrap_or(line).trim_end().trim_end_matches(['"', '\'']);
    line.strip_suffix(value).is_some_and(|before| before.ends_with([' ', '"', '\'', '=']))
}

fn has_key(line: &str, key: &str) -> bool {
    let rest = line.trim_start_matches([' ', '-', '"']).strip_prefix(key);
    rest.is_some_and(|rest| rest.starts_with([':', '"']))
}

/// The deepest node of a source document on a path through the rendered object, and how many steps lead there. A patch
/// lists only some items of a list, so an item that has a name is found by that.
fn follow<'n>(document: &'n Node, rendered: &Value, path: &[String]) -> (&'n Node, usize) {
    let (mut node, mut rendered) = (document, rendered);
    for (depth, key) in path.iter().enumerate() {
        let is_list = matches!(rendered, Value::List(_));
        rendered = value_at(rendered, std::slice::from_ref(key));
        let own = node.child(key);
        let next = match rendered.text("name").filter(|_| is_list) {
            // An overlay may have given the item's name a prefix or a suffix.
            Some(name) if own.is_none_or(|own| own.value.str("name") != name) => {
                let namesake = node.children.iter().map(|(_, item)| item).find(|item| item.value.str("name") == name);
                namesake.or(own.filter(|own| name.contains(own.value.str("name"))))
            }
            _ => own,
        };
        match next {
            Some(next) => node = next,
            None => return (node, depth),
        }
    }
    (node, path.len())
}

impl<'a> Sources<'a> {
    pub fn new(checkout: &'a Checkout) -> Self {
        Sources { checkout, files: HashMap::new() }
    }

    pub(crate) fn file(&mut self, path: &Path) -> Rc<File> {
        let read = || {
            let text = read_text(path).unwrap_or_default();
            let is_template = yaml::is_template(path, &text);
            Rc::new(File {
                documents: if is_template { Vec::new() } else { yaml::parse(&text).unwrap_or_default() },
                text,
                redacted: OnceCell::new(),
            })
        };
        self.files.entry(path.into()).or_insert_with(read).clone()
    }

    /// The file and the index of each document that is, or patches, the object, the overriding ones first.
    pub(crate) fn documents(&mut self, manifest: &Manifest) -> Vec<(PathBuf, Rc<File>, usize)> {
        let mut found = Vec::new();
        for path in manifest
            .file
            .as_ref()
            .map_or(&*manifest.files, std::slice::from_ref)
            .iter()
            .filter(|path| yaml::is_manifest_name(path))
        {
            let file = self.file(path);
            let alike = file
                .documents
                .iter()
                .enumerate()
                .filter_map(|(index, document)| Some((likeness(&document.value, manifest)?, index)));
            found.extend(alike.map(|(likeness, index)| (likeness, (path.clone(), file.clone(), index))));
        }
        let best = found.iter().map(|(likeness, _)| *likeness).max().filter(|best| *best > 0 || found.len() == 1);
        found.into_iter().filter(|(likeness, _)| Some(*likeness) == best).map(|(_, document)| document).collect()
    }

    pub fn locate(&mut self, tree: &Tree, spot: &Spot) -> Option<Location> {
        let (path, line, is_secret) = match spot {
            Spot::Line(path, line) => (path.clone(), *line, self.file(path).text.contains("kind: Secret")),
            Spot::Field { place, pointer, line } => {
                let manifest = tree.manifest(*place)?;
                let (path, number) =
                    self.search(tree, *place, &pointer_segments(pointer).collect::<Vec<_>>(), line.as_deref())?;
                (path, number, manifest.kind() == products::kubernetes::SECRET && !pointer.starts_with("/metadata/"))
            }
        };
        let file = self.file(&path);
        let snippet = if is_secret { "".into() } else { file.snippet(&path, line, spot) };
        Some(Location { file: self.checkout.shown(&path), line, snippet: brief(&scrub(&snippet), MAX_SNIPPET) })
    }

    /// The line including its sensitive values, once scrubbed and once as it is written. An older baseline's ids may be
    /// hashes of either form. Neither form may be shown or stored.
    pub fn unredacted(&mut self, location: &Location) -> [String; 2] {
        let file = self.file(&self.checkout.folder.join(&location.file));
        let line = if location.snippet.is_empty() { "" } else { nth_line(&file.text, location.line) };
        [brief(&scrub(line), MAX_SNIPPET), brief(line, MAX_SNIPPET)]
    }

    /// Finds the file and line that decide the field at `path`. If `text` is given, it finds the line that holds that
    /// text.
    fn search(
        &mut self,
        tree: &Tree,
        place: products::kubernetes::rollout::Place,
        path: &[String],
        text: Option<&str>,
    ) -> Option<(PathBuf, usize)> {
        let manifest = tree.manifest(place)?;
        let documents = self.documents(manifest);
        let reached = |(name, file, index): &(PathBuf, Rc<File>, usize)| {
            let (node, depth) = follow(file.documents.get(*index)?, &manifest.body, path);
            Some((depth, depth == path.len() && node.value == *value_at(&manifest.body, path), name.clone(), node.line))
        };
        let reached: Vec<_> = documents.iter().filter_map(reached).collect();
        // Among documents that reach equally deep, the last is the object itself and the others are patches.
        let nearest = reached.iter().max_by_key(|(depth, ..)| *depth).map(|(_, _, file, line)| (file.clone(), *line));
        let nearest = nearest.or_else(|| self.in_list(manifest, path));
        let own = nearest.clone().or_else(|| self.in_template(manifest, path));
        // Nothing changes a plain manifest on its way.
        let is_plain = manifest.file.is_some() && !manifest.files.iter().any(|file| file.ends_with("Chart.yaml"));
        if is_plain && nearest.is_some() && text.is_none() {
            return own;
        }
        // The text may be in another file of the app: a script in a ConfigMap, or a generated app's path in a list or a
        // patch.
        let others =
            tree.apps.get(place.0).into_iter().flat_map(|app| &app.manifests).filter_map(|other| other.file.as_ref());
        let others: Vec<_> = manifest.files.iter().chain(others).cloned().collect();
        if let Some(text) = text.filter(|text| !text.is_empty()) {
            let is_it = |line: &str| {
                line.trim() == text || ends_with_value(line, text) || (text.contains(' ') && line.contains(text))
            };
            let start = documents
                .last()
                .and_then(|(name, file, index)| Some((name.clone(), file.documents.get(*index)?.line)))
                .or(manifest.file.clone().map(|file| (file, 1)));
            let places: Vec<_> = start.into_iter().chain(others.iter().map(|file| (file.clone(), 1))).collect();
            // A line of a template matches if its fixed parts, around the `{{ }}` actions, all occur in the rendered
            // text.
            let is_its_template = |line: &str| {
                let mut fixed = line.trim().split("{{").map(|piece| piece.rsplit("}}").next().unwrap_or(piece).trim());
                line.contains("{{")
                    && fixed.clone().any(|piece| piece.len() > 5)
                    && fixed.all(|piece| text.contains(piece))
            };
            let mut find = |is_it: &dyn Fn(&str) -> bool| {
                places.iter().find_map(|(file, from)| Some((file.clone(), self.file(file).line_with(*from, is_it)?)))
            };
            return find(&is_it).or_else(|| find(&is_its_template)).or(own);
        }
        if let Some((_, _, file, line)) = reached.iter().find(|(_, is_equal, ..)| *is_equal && !path.is_empty()) {
            return Some((file.clone(), *line));
        }
        // A field that no document has was added by an inline patch, a JSON patch or a chart's values.
        let is_reached = reached.iter().any(|(depth, ..)| *depth == path.len());
        let is_in_template = |sources: &mut Self| {
            own.as_ref()
                .zip(path.last())
                .is_some_and(|((file, line), key)| has_key(nth_line(&sources.file(file).text, *line), key))
        };
        if !is_reached
            && !is_in_template(self)
            && let Some(found) = self.added_by(manifest, path)
        {
            return Some(found);
        }
        // No document has the rendered value, so a JSON patch, a setting of a kustomization or a chart's values must
        // have set it.
        let value = value_at(&manifest.body, path).as_str();
        let is_template_own = nearest.is_none()
            && own.as_ref().is_some_and(|(file, line)| {
                self.file(file).text.lines().nth(line - 1).is_some_and(|line| !line.contains("{{"))
            });
        let is_setting = |file: &&PathBuf| {
            let file_name = file.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
            ["kustomization", "values", "patch"].iter().any(|word| file_name.contains(word))
                || read_text(file).map_or(true, |text| !text.contains("kind:") || text.contains("toolkit.fluxcd.io"))
        };
        let mut settings = others.iter().filter(|_| value.len() > 2 && !is_template_own).filter(is_setting);
        let set_elsewhere = settings
            .find_map(|file| Some((file.clone(), self.file(file).line_with(1, |line| ends_with_value(line, value))?)));
        set_elsewhere.or(own).or_else(|| Some((manifest.files.first()?.clone(), 1)))
    }

    /// Finds a field of an object that is an item of a List.
    fn in_list(&mut self, manifest: &Manifest, path: &[String]) -> Option<(PathBuf, usize)> {
        let name = manifest.file.as_ref()?;
        let file = self.file(name);
        let items = file.documents.iter().flat_map(|document| document.items("items"));
        let alike = items.filter_map(|item| Some((likeness(&item.value, manifest)?, item)));
        let (_, item) = alike.max_by_key(|(likeness, _)| *likeness)?;
        Some((name.clone(), item.descend(path).0.line))
    }

    /// Finds a field by its key, in the patches and values that went into the object. Where a scalar is set to the
    /// rendered value, that line wins.
    fn added_by(&mut self, manifest: &Manifest, path: &[String]) -> Option<(PathBuf, usize)> {
        let (key, above) = path.split_last().filter(|(key, _)| key.parse::<usize>().is_err())?;
        let value = value_at(&manifest.body, above).as_map().iter().find(|(name, _)| name == key)?.1.as_str();
        let operation = format!("/{}", path.iter().map(|key| key.replace('/', "~1")).collect::<Vec<_>>().join("/"));
        let is_operation = |line: &str| value.is_empty() && has_key(line, "path") && ends_with_value(line, &operation);
        let sets_it = |line: &str| has_key(line, key) && (value.is_empty() || ends_with_value(line, value));
        // Another object's manifest may well have the same key.
        let is_patch = |path: &Path, file: &File| {
            let is_other = |document: &Node| {
                document.value.text("kind").is_some_and(|kind| !matches!(kind, "Kustomization" | "Component"))
                    && likeness(&document.value, manifest) != Some(0)
            };
            !yaml::is_template(path, &file.text) && !file.documents.iter().any(is_other)
        };
        let files = Vec::from_iter(manifest.files.iter().map(|path| (path, self.file(path))));
        let patches = || files.iter().filter(|(path, file)| yaml::is_manifest_name(path) && is_patch(path, file));
        let find = |is_it: &dyn Fn(&str) -> bool| {
            patches().find_map(|(path, file)| Some(((*path).clone(), file.line_with(1, is_it)?)))
        };
        find(&is_operation).or_else(|| find(&sets_it))
    }

    /// Finds a field in a chart's template. A template cannot be parsed, so the keys are searched for as text, one
    /// after another.
    fn in_template(&mut self, manifest: &Manifest, path: &[String]) -> Option<(PathBuf, usize)> {
        let name = manifest.file.clone()?;
        let (file, kind) = (self.file(&name), manifest.id.kind.as_str());
        let is_kind = |line: &str| {
            line.trim_end().strip_prefix("kind:").is_some_and(|rest| rest.trim().trim_matches('"') == kind)
        };
        let starts: Vec<_> =
            std::iter::successors(file.line_with(1, is_kind), |line| file.line_with(line + 1, is_kind)).collect();
        let is_named = |start: &&usize| {
            file.line_with(**start, |line| line.trim_start().starts_with("name:"))
                == file.line_with(**start, |line| ends_with_value(line, manifest.name()))
        };
        let start = starts.iter().find(is_named).or(starts.first()).copied().unwrap_or(1);
        let end = file.line_with(start + 1, |line| line.starts_with("---")).unwrap_or(usize::MAX);
        let find =
            |from: usize, key: &String| file.line_with(from, |line| has_key(line, key)).filter(|line| *line < end);
        // `apiVersion` usually stands above `kind`.
        let start = if path == ["apiVersion"] { start.saturating_sub(1).max(1) } else { start };
        Some((name, path.iter().fold(start, |line, key| find(line, key).unwrap_or(line))))
    }

    /// Whether the values of a chart decide what the finding at this location is about.
    pub fn depends_on_values(&mut self, location: &Location, spot: &Spot) -> bool {
        let path = self.checkout.folder.join(&location.file);
        let file = self.file(&path);
        if !yaml::is_template(&path, &file.text) {
            return crate::look::is_named_as_values(&path);
        }
        match spot {
            Spot::Field { line: Some(text), .. } => !file.text.contains(text.as_str()),
            // A field whose content is absent is reported at its key, and a line below would have filled it.
            _ => {
                let own = nth_line(&file.text, location.line);
                own.contains("{{")
                    || (own.trim_end().ends_with(':')
                        && lines_below(&file.text, location.line).any(|it| it.contains("{{")))
            }
        }
    }

    /// Whether a comment on the line or above it, or at the top of its document, says `refloat: ignore RULE`.
    pub fn is_ignored(&mut self, location: &Location, rule: &str) -> bool {
        let file = self.file(&self.checkout.folder.join(&location.file));
        let lines: Vec<_> = file.text.lines().take(location.line).collect();
        let is_comment = |line: &&&str| line.trim_start().starts_with('#');
        let above = lines.iter().rev().skip(1).take_while(is_comment);
        let document = lines.rsplit(|line| line.starts_with("---")).next().unwrap_or_default();
        let mut comments = lines.last().into_iter().chain(above).chain(document.iter().take_while(is_comment));
        comments.any(|line| {
            objects::text::after(line, "refloat: ignore").is_some_and(|rules| objects::text::names(rules, rule))
        })
    }
}
