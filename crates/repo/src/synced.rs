//! Finds the line by which a sync has changed a rendered field.
//!
//! No renderer tells where a value comes from, and a chart may put one together from several. But a sync changes few
//! lines, and the one that is sought has a part of the field's value.

use std::cell::OnceCell;
use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use api::report::Location;
use objects::field::scalars;
use objects::text::pattern;
use objects::{Value, pointer_segments};
use products::kubernetes::rollout::{Manifest, Place, Rendered, Spot, Tree};
use similar::{ChangeTag, TextDiff};

use crate::Checkout;
use crate::commits::known_commit;
use crate::locate::value_at;
use crate::revision::git;
use crate::yaml::read_text;

/// A shorter value is in many fields by chance, so its key must fit too.
const TELLING_LENGTH: usize = 6;

/// The lines of the working tree that one sync has brought.
#[derive(Default)]
pub struct SyncedLines {
    folder: PathBuf,
    /// The commits before and after the sync.
    commits: [String; 2],
    /// The files that it changed, by their path in the checkout. A sync may change thousands, so the lines of each are
    /// found only when they are asked for.
    files: BTreeMap<String, OnceCell<Vec<Line>>>,
}

/// A line's number and text.
type Line = (usize, String);

impl SyncedLines {
    /// There are none unless the checkout has both commits.
    pub fn between(checkout: &Checkout, from: &str, to: &str) -> Self {
        let Some((from, to)) = known_commit(checkout, from).zip(known_commit(checkout, to)) else {
            return SyncedLines::default();
        };
        let names = git(&checkout.folder, &["diff", "-z", "--name-only", "--relative", "--no-renames", from, to, "--"]);
        let files =
            names.iter().flat_map(|names| names.split_terminator('\0')).map(|name| (name.into(), OnceCell::new()));
        SyncedLines { folder: checkout.folder.clone(), commits: [from.into(), to.into()], files: files.collect() }
    }

    pub fn is_empty(&self) -> bool {
        self.files.is_empty()
    }

    pub fn has(&self, location: &Location) -> bool {
        self.of(&location.file).iter().any(|(number, _)| *number == location.line)
    }

    /// The line that best accounts for the field at `pointer`, among the files that go into its object.
    pub fn behind(&self, tree: &Tree, place: Place, pointer: &str) -> Option<Spot> {
        let (app, manifest) = tree.apps.get(place.0).zip(tree.manifest(place))?;
        let path: Vec<String> = pointer_segments(pointer).collect();
        let (key, field) = (path.last()?, value_at(&manifest.body, &path));
        let mut fits = Vec::new();
        for file in inputs(app, manifest) {
            let lines = self.of(&file.strip_prefix(&self.folder).unwrap_or(file).to_string_lossy());
            fits.extend(lines.iter().filter_map(|(number, text)| Some((fit(text, key, field)?, file, *number))));
        }
        // Of equal fits the first counts, since its file overrides the others.
        let (_, file, number) = fits.into_iter().min_by_key(|(fit, ..)| std::cmp::Reverse(*fit))?;
        Some(Spot::Line(file.clone(), number))
    }

    fn of(&self, name: &str) -> &[Line] {
        let find = || {
            let now = read_text(&self.folder.join(name)).unwrap_or_default();
            let [since_before, since_synced] = self.commits.each_ref().map(|commit| {
                let then = git(&self.folder, &["cat-file", "blob", &format!("{commit}:./{name}")]);
                new_lines(&then.unwrap_or_default(), &now)
            });
            let is_brought = |(number, _): &Line| since_before.contains(number) && !since_synced.contains(number);
            (1..).zip(now.lines().map(String::from)).filter(is_brought).collect()
        };
        self.files.get(name).map_or(&[], |lines| lines.get_or_init(find))
    }
}

/// The numbers of the lines of `now` that `then` lacks.
fn new_lines(then: &str, now: &str) -> BTreeSet<usize> {
    let (then, now) = (Vec::from_iter(then.lines()), Vec::from_iter(now.lines()));
    let diff = TextDiff::from_slices(&then, &now);
    let added = diff.iter_all_changes().filter(|change| change.tag() == ChangeTag::Insert);
    added.filter_map(|change| Some(change.new_index()? + 1)).collect()
}

/// The files that may set a field of the manifest. Those that override others come first.
fn inputs<'a>(app: &'a Rendered, manifest: &'a Manifest) -> Vec<&'a PathBuf> {
    let is_chart = manifest.files.iter().any(|file| file.ends_with("Chart.yaml"));
    let is_input = |file: &&PathBuf| match &manifest.file {
        Some(own) if !is_chart && own.is_file() && manifest.files.contains(own) => own == *file,
        // A chart's folder may hold the values of other apps. The app's own are listed once more.
        _ if is_chart && file.with_file_name("Chart.yaml").is_file() => {
            file.ends_with("values.yaml") || manifest.files.iter().filter(|other| other == file).count() > 1
        }
        _ => true,
    };
    let declaring = app.application.iter().flat_map(|application| {
        let is_about_it = |text: String| text.contains(application.name()) || text.contains("ApplicationSet");
        application.files.iter().filter(move |file| read_text(file).is_ok_and(is_about_it))
    });
    declaring.chain(manifest.files.iter().filter(is_input)).collect()
}

/// How well a line accounts for a field with this key: whether it has a whole value of the field, whether the keys are
/// alike, and how long its value is. `None` if it has no part of the field.
fn fit(line: &str, key: &str, field: &Value) -> Option<(bool, bool, usize)> {
    let code = Some(line.split(" #").next()?).filter(|code| !code.trim_start().starts_with('#'))?;
    let settings = pattern!(r#"(?:([\w./-]+)["']?(?::\s+|=)|^\s*-\s+)["']?([^"',\s{}\[\]]+)"#).captures_iter(code);
    let settings =
        settings.filter_map(|found| Some((found.get(1).map_or("", |key| key.as_str()), found.get(2)?.as_str())));
    let parts = scalars(field);
    let fits = settings.flat_map(|(own_key, value)| {
        parts.iter().filter_map(move |(below, part)| {
            let is_alike = are_alike(own_key, if below.0.is_empty() { key } else { below.last_key() });
            // An entry such as `KEY=value` in a list is read as one value.
            let (is_alike, value) = match value.split_once('=').filter(|(name, _)| own_key.is_empty() && *name == key) {
                Some((_, value)) => (true, value),
                None => (is_alike, value),
            };
            let is_telling = is_alike || value.len() >= TELLING_LENGTH;
            (is_telling && has_word(part.as_str(), value)).then_some((part.as_str() == value, is_alike, value.len()))
        })
    });
    fits.max()
}

/// Whether a setting's key may stand for a field's, as `logLevel` does for `LOG_LEVEL`, and `newTag` for `image`.
fn are_alike(setting: &str, field: &str) -> bool {
    let [setting, field] = [setting, field].map(|key| key.to_lowercase().replace(['_', '-', '.'], ""));
    let is_tag = field == "image" && (setting.ends_with("tag") || setting.ends_with("version"));
    // A variable's `value` says nothing of its sort, but an address is mostly made of these two.
    let is_address = field == "value" && (setting.ends_with("host") || setting.ends_with("port"));
    let is_akin = !setting.is_empty() && !field.is_empty() && (setting.ends_with(&field) || field.ends_with(&setting));
    is_tag || is_address || is_akin
}

fn has_word(text: &str, word: &str) -> bool {
    let goes_on = |c: char| c.is_alphanumeric() || "-_.".contains(c);
    text.match_indices(word).any(|(at, _)| {
        let (before, after) = (text.split_at(at).0, text.split_at(at + word.len()).1);
        !word.is_empty() && !before.ends_with(goes_on) && !after.starts_with(goes_on)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_short_value_counts_only_under_a_key_that_fits() {
        let fits = |line, key, value: &str| fit(line, key, &value.into()).is_some();
        assert!(fits("  tag: \"2\"   # Promoted.", "image", "shop:2") && fits("  - WORKERS=2", "WORKERS", "2"));
        assert!(
            fits("db: {host: pg, port: 1}", "value", "pg:5432") && fits("store: postgress", "value", "postgress:1")
        );
        assert!(!fits("replicaCount: 2", "image", "shop:2") && !fits("tag: 2", "image", "shop:1.2"));
        assert!(!fits("# tag: 2", "image", "shop:2"));
    }
}
