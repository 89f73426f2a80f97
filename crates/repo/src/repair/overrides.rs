//! Attempts that leave a shared file as it is, and set the value for one app alone.

use objects::Value;
use objects::field::{FieldPath, Segment, differences};
use objects::image::Image;
use products::argocd::APPLICATION;

use super::secrecy::holds_secret;
use super::sources::{SourceFiles, is_defaults};
use super::splice::{document, documents, nested, regions, spliced, spliced_in};
use super::wish::{Rewrite, Wish};

/// Helm values to set together.
type Settings = Vec<(FieldPath, Value)>;

/// The app's own kustomization: its file, its text and its content.
fn kustomization(files: &SourceFiles) -> Option<(&std::path::PathBuf, &str, Value)> {
    let file = files.kustomization.as_ref()?;
    let text = files.text(file)?;
    Some((file, text, documents(text, &(0..text.len())).into_iter().next()?))
}

/// Sets an image with an entry under `images` in the app's own kustomization.
pub(super) fn by_image_entry(files: &SourceFiles, wish: &Wish, old: &Value) -> Option<Rewrite> {
    let (file, text, content) = kustomization(files).filter(|_| wish.field.last_key() == "image")?;
    let (old, new) = (Image::parse(old.as_str()).ok()?, Image::parse(wish.value.as_str()).ok()?);
    let entries = content.list("images");
    let existing = entries.iter().position(|entry| entry.text("newName").unwrap_or(entry.str("name")) == old.name);
    let entry = FieldPath::of("images").then(Segment::Index(existing.unwrap_or(entries.len())));
    let name = entry.get(&content).text("name").unwrap_or(&old.name);
    let fields = [
        ("name", Some(name)),
        ("newName", Some(new.name.as_str()).filter(|new| *new != name)),
        ("newTag", new.tag.as_deref()),
        ("digest", new.digest.as_deref()),
    ];
    let edited = fields.into_iter().try_fold(text.to_owned(), |text, (key, value)| {
        match entry.get(&content).text(key) == value {
            true => Some(text),
            false => spliced(&text, 0, &entry.keys(key), value.map(Value::from).as_ref()),
        }
    })?;
    Some(vec![(file.clone(), edited)])
}

/// The JSON patch that sets the field. It tests the name of each item on the way, so that the build fails instead of
/// changing another item if someone reorders the base.
fn operations(wish: &Wish, object: &Value) -> Value {
    let operation = |op: &str, path: &str, value: Option<Value>| {
        let entries = [("op".into(), Value::from(op)), ("path".into(), path.into())];
        Value::map(entries.into_iter().chain(value.map(|value| ("value".into(), value))).collect())
    };
    let (mut all, mut pointer, mut holder) = (Vec::new(), String::new(), object);
    for (at, segment) in wish.field.0.iter().enumerate() {
        let (inner, index) = (segment.get(holder), segment.position(holder).map(|index| index.to_string()));
        let step = if let Segment::Key(key) = segment { key.clone() } else { index.unwrap_or("-".into()) };
        pointer = products::kubernetes::rollout::below(&pointer, &step);
        if inner.is_null() {
            let added = nested(wish.field.0.get(at..).unwrap_or_default(), &wish.value);
            let own = added.as_list().first().unwrap_or(segment.get(&added));
            all.push(operation("add", &pointer, Some(own.clone())));
            return Value::List(all.into());
        }
        if let Segment::Item { key, .. } = segment {
            all.push(operation("test", &format!("{pointer}/{key}"), Some(inner.get(key).clone())));
        }
        holder = inner;
    }
    all.push(match &wish.value {
        Value::Null => operation("remove", &pointer, None),
        value => operation("replace", &pointer, Some(value.clone())),
    });
    Value::List(all.into())
}

/// Adds a patch to the app's own kustomization.
pub(super) fn by_patch(files: &SourceFiles, wish: &Wish, object: &Value) -> Option<Rewrite> {
    let (file, text, content) = kustomization(files)?;
    // A patch is applied before the kustomization's own prefix and suffix are.
    let name = wish.object.name.strip_prefix(content.str("namePrefix")).unwrap_or(&wish.object.name);
    let name = name.strip_suffix(content.str("nameSuffix")).unwrap_or(name);
    let target = Value::record([("kind", wish.object.kind.as_str().into()), ("name", name.into())]);
    let patch = Value::record([("target", target), ("patch", document(&operations(wish, object)).trim_end().into())]);
    let place = FieldPath::of("patches").then(Segment::Index(content.list("patches").len()));
    Some(vec![(file.clone(), spliced(text, 0, &place, Some(&patch))?)])
}

/// The same values as an edit of a shared file of values sets, in each place that is the app's own.
pub(super) fn like_shared_edit(files: &SourceFiles, shared: &Rewrite) -> Vec<Rewrite> {
    let Some((file, edited)) = shared.first().filter(|_| files.is_helm) else { return Vec::new() };
    let content = |text: &str| documents(text, &(0..text.len())).into_iter().next().unwrap_or_default();
    let (old, new) = (content(files.text(file).unwrap_or_default()), content(edited));
    if new.has("kind") || new.as_map().is_empty() {
        return Vec::new();
    }
    // The values of a chart's dependency are set under its name.
    let is_dependency = is_defaults(file) && file.parent() != files.chart.as_deref();
    let dependency = file.parent().and_then(|folder| folder.file_name()?.to_str()).filter(|_| is_dependency);
    let prefix = FieldPath(Vec::from_iter(dependency.map(|name| Segment::Key(name.into()))));
    let mut settings = Settings::new();
    for difference in differences(&FieldPath::default(), &old, &new) {
        // Helm merges maps, and replaces a list as a whole.
        let keys = difference.field.0.into_iter().take_while(|segment| matches!(segment, Segment::Key(_)));
        let field = FieldPath(keys.collect());
        if holds_secret(&new, &field) {
            return Vec::new();
        }
        settings.push((prefix.join(&field.0), field.get(&new).clone()));
    }
    settings.dedup();
    let others = in_own_values(files, &settings).into_iter();
    others.filter(|own| own.first().is_some_and(|(own, _)| own != file)).collect()
}

/// Sets the values that charts usually have for the field. This reaches a chart that is not in the repository, and a
/// value that has no default.
pub(super) fn by_usual_values(files: &SourceFiles, wish: &Wish, old: &Value) -> Vec<Rewrite> {
    let after_item = wish.field.0.iter().rposition(|segment| !matches!(segment, Segment::Key(_)));
    let own = FieldPath(wish.field.0.get(after_item.map_or(1, |at| at + 1)..).unwrap_or_default().to_vec());
    let mut all: Vec<Settings> = Vec::new();
    match (own.to_string().as_str(), Image::parse(old.as_str()), Image::parse(wish.value.as_str())) {
        _ if !files.is_helm || wish.field.has_key("env") || own.0.is_empty() => return Vec::new(),
        ("image", Ok(old), Ok(new)) => {
            let name = (old.name != new.name).then(|| (FieldPath::of("image.repository"), new.name.as_str().into()));
            let tag = new.tag.filter(|tag| old.tag.as_ref() != Some(tag));
            all.push(
                name.into_iter().chain(tag.map(|tag| (FieldPath::of("image.tag"), tag.as_str().into()))).collect(),
            );
        }
        ("replicas", ..) => all.push(vec![(FieldPath::of("replicaCount"), wish.value.clone())]),
        ("targetPort", ..) => all.push(vec![(FieldPath::of("service.targetPort"), wish.value.clone())]),
        _ => {}
    }
    all.push(vec![(own, wish.value.clone())]);
    all.iter().flat_map(|settings| in_own_values(files, settings)).collect()
}

/// Sets the values in each file of values that the app names, and in its Application.
pub(super) fn in_own_values(files: &SourceFiles, settings: &[(FieldPath, Value)]) -> Vec<Rewrite> {
    let set_all = |text: &str, index: usize, prefix: &FieldPath| {
        settings.iter().try_fold(text.to_owned(), |text, (field, value)| {
            spliced(&text, index, &prefix.join(&field.0), Some(value))
        })
    };
    let mut found = Vec::new();
    for file in &files.value_files {
        let edited = files.text(file).and_then(|text| set_all(text, 0, &FieldPath::default()));
        found.extend(edited.map(|text| vec![(file.clone(), text)]));
    }
    for (file, text) in files.declaration.iter().filter_map(|file| Some((file, files.text(file)?))) {
        let is_own =
            |app: &Value| app.str("kind") == APPLICATION.name && files.app_name.contains(app.str("metadata.name"));
        for (index, app) in documents(text, &(0..text.len())).iter().enumerate().filter(|(_, app)| is_own(app)) {
            let listed =
                (0..app.list("spec.sources").len()).map(|at| FieldPath::of("spec.sources").then(Segment::Index(at)));
            for source in listed.chain(app.has("spec.source").then(|| FieldPath::of("spec.source"))) {
                // With `valuesObject`, Argo CD ignores `values`.
                let helm = source.get(app).get("helm");
                let edited = match helm.text("values").filter(|_| !helm.has("valuesObject")) {
                    Some(values) => in_block(text, values, settings),
                    None => Vec::from_iter(set_all(text, index, &source.keys("helm.valuesObject"))),
                };
                found.extend(edited.into_iter().map(|text| vec![(file.clone(), text)]));
            }
        }
    }
    found
}

/// Sets the values within each block of text in the file that holds `values`.
fn in_block(text: &str, values: &str, settings: &[(FieldPath, Value)]) -> Vec<String> {
    let wanted = documents(values, &(0..values.len()));
    let blocks = regions(text).into_iter().enumerate().skip(1).filter(|(_, region)| documents(text, region) == wanted);
    let set_all = |(at, _)| {
        settings.iter().try_fold(text.to_owned(), |text, (field, value)| {
            spliced_in(&text, regions(&text).get(at)?, 0, field, Some(value))
        })
    };
    blocks.filter_map(set_all).collect()
}
