//! Works out the parameters that each generator of an ApplicationSet gives. They are nested for Go templates, and flat
//! for Argo CD's older templates.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use objects::text::glob;
use objects::{Value, selector};
use serde_json::json;
use walkdir::WalkDir;

use super::{Expansion, MAX_APPS, normalised};
use crate::failure::{Broken, Failure, Skipped, documents_of};
use crate::render::merged;
use crate::yaml;

const LOCAL: &str = "https://kubernetes.default.svc";

type Generated = Result<Vec<Value>, Failure>;

fn from_json(json: serde_json::Value) -> Value {
    serde_json::from_value(json).unwrap_or_default()
}

/// Turns nested values into one map whose keys are dotted paths.
fn flattened(value: &Value) -> Value {
    fn leaves(path: &str, value: &Value, into: &mut Vec<(String, Value)>) {
        let below = |key: &str| if path.is_empty() { key.to_owned() } else { format!("{path}.{key}") };
        match value {
            Value::Map(entries) => entries.iter().for_each(|(key, value)| leaves(&below(key), value, into)),
            Value::List(items) => {
                for (index, item) in items.iter().enumerate() {
                    leaves(&below(&index.to_string()), item, into);
                }
            }
            scalar => into.push((path.into(), scalar.as_str().into())),
        }
    }
    let mut all = Vec::new();
    leaves("", value, &mut all);
    Value::map(all.into_iter().map(|(key, value)| (key.into(), value)).collect())
}

/// The map under a key, which is empty rather than null if there is none.
fn map_of(metadata: &Value, key: &str) -> Value {
    Value::map(metadata.get(key).as_map().to_vec())
}

fn too_many() -> Failure {
    Skipped::TooManyApps(MAX_APPS).into()
}

impl Expansion<'_> {
    /// One set of parameters for each app that the generator makes. For the second generator of a matrix, `outer` holds
    /// the parameters of the first.
    pub(super) fn parameters(&self, generator: &Value, depth: usize, outer: &Value) -> Generated {
        let Some((kind, settings)) = generator.as_map().iter().find(|(key, _)| key != "selector") else {
            return Err(Broken::EmptyGenerator.into());
        };
        let mut all = match kind.as_str() {
            "matrix" | "merge" if depth > 1 => {
                return Err(Broken::NestedTooDeep.into());
            }
            "list" => self.list(settings)?,
            "git" => self.git(settings)?,
            "clusters" => self.clusters(settings),
            "matrix" => self.matrix(settings.list("generators"), depth)?,
            "merge" => self.merge(settings, depth)?,
            other => return Err(Skipped::LiveGenerator { kind: other.into() }.into()),
        };
        if !self.is_go() {
            all = all.iter().map(flattened).collect();
        }
        for parameters in all.iter_mut().filter(|_| settings.has("values")) {
            let values =
                Value::map(vec![("values".into(), self.filled(settings.get("values"), &merged(outer, parameters))?)]);
            *parameters = merged(parameters, &if self.is_go() { values } else { flattened(&values) });
        }
        if settings.flag("flatList") {
            all = vec![Value::map(vec![("clusters".into(), Value::List(all.into()))])];
        }
        all.retain(|parameters| {
            !generator.has("selector") || selector::matches(generator.get("selector"), &flattened(parameters))
        });
        if all.len() > MAX_APPS { Err(too_many()) } else { Ok(all) }
    }

    fn list(&self, settings: &Value) -> Generated {
        let more = yaml::parse(settings.str("elementsYaml")).map_err(Broken::ElementsYaml)?;
        let elements: Vec<_> = settings
            .list("elements")
            .iter()
            .chain(more.iter().flat_map(|list| list.value.as_list()))
            .cloned()
            .collect();
        for element in settings.list("elements") {
            let is_text = |(key, value): &(_, Value)| {
                matches!(value, Value::Text(_))
                    || (key == "values" && value.as_map().iter().all(|(_, value)| matches!(value, Value::Text(_))))
            };
            if !matches!(element, Value::Map(_)) {
                return Err(Broken::ElementNotAMap.into());
            }
            if let Some((key, _)) = element.as_map().iter().find(|entry| !self.is_go() && !is_text(entry)) {
                return Err(Broken::ElementNotText { key: key.to_string() }.into());
            }
        }
        Ok(elements)
    }

    fn git(&self, settings: &Value) -> Generated {
        let (url, wants_files) = (settings.str("repoURL"), settings.list("directories").is_empty());
        let entries = settings.list(if wants_files { "files" } else { "directories" });
        let fixed = entries
            .first()
            .map_or("", |entry| entry.str("path").split(['*', '?', '[', '{']).next().unwrap_or_default());
        let top = (self.folder_of)(url, fixed.rsplit_once('/').map_or(fixed, |(folder, _)| folder));
        let top = top.ok_or_else(|| Skipped::UnmappedRepository { url: objects::mask::scrub(url).into_owned() })?;
        // A pattern for files is a Git pathspec, whose `*` crosses folders.
        let patterns: Vec<_> = entries
            .iter()
            .map(|entry| (glob(&entry.str("path").replace("**", "*"), !wants_files), entry.flag("exclude")))
            .collect();
        let is_hidden = |entry: &walkdir::DirEntry| {
            entry.file_name() == ".git" || (!wants_files && entry.file_name().to_string_lossy().starts_with('.'))
        };
        let mut all = Vec::new();
        for entry in WalkDir::new(&top)
            .min_depth(1)
            .sort_by_file_name()
            .into_iter()
            .filter_entry(|entry| !is_hidden(entry))
            .flatten()
        {
            let path = entry.path().strip_prefix(&top).unwrap_or(entry.path()).to_string_lossy().replace('\\', "/");
            let exclusions: Vec<_> =
                patterns.iter().filter(|(matches, _)| matches(&path)).map(|(_, excludes)| *excludes).collect();
            let is_selected = !exclusions.is_empty() && !exclusions.contains(&true);
            let has_wanted_type = if wants_files { entry.file_type().is_file() } else { entry.file_type().is_dir() };
            if !is_selected || !has_wanted_type {
                continue;
            }
            let place = self.path_parameters(&path, wants_files, settings.text("pathParamPrefix"));
            if !wants_files {
                all.push(place);
                continue;
            }
            let content = documents_of(entry.path(), &path)?;
            let content = content.into_iter().next().map_or(Value::map(Vec::new()), |document| document.value);
            let objects = if matches!(content, Value::List(_)) { content.as_list().to_vec() } else { vec![content] };
            all.extend(objects.iter().map(|object| merged(object, &place)));
        }
        Ok(all)
    }

    fn path_parameters(&self, path: &str, is_file: bool, prefix: Option<&str>) -> Value {
        let (folder, file) = if is_file { path.rsplit_once('/').unwrap_or((".", path)) } else { (path, "") };
        let (segments, name) = (folder.split('/').collect::<Vec<_>>(), folder.rsplit('/').next().unwrap_or_default());
        let mut parts = json!({"basename": name, "basenameNormalized": normalised(name)});
        if is_file {
            (parts["filename"], parts["filenameNormalized"]) = (file.into(), normalised(file).into());
        }
        let parameters = if self.is_go() {
            (parts["path"], parts["segments"]) = (folder.into(), segments.into());
            from_json(json!({"path": parts}))
        } else {
            let mut flat = flattened(&from_json(json!({"path": parts})));
            flat.set("path", folder.into());
            for (index, segment) in segments.into_iter().enumerate() {
                flat.set(&format!("path[{index}]"), segment.into());
            }
            flat
        };
        prefix.map_or(parameters.clone(), |prefix| Value::map(vec![(prefix.into(), parameters)]))
    }

    /// The parameters of the cluster generator. If a Secret's values are filled in by something outside the repository,
    /// the cluster is called by the Secret's name.
    fn clusters(&self, settings: &Value) -> Vec<Value> {
        let wanted = settings.get("selector");
        let cluster = |name: &str, server: &str, project: &str, metadata: &Value| {
            let metadata =
                json!({"labels": map_of(metadata, "labels"), "annotations": map_of(metadata, "annotations")});
            from_json(
                json!({"name": name, "nameNormalized": normalised(name), "server": server, "project": project, "metadata": metadata}),
            )
        };
        let chosen = self
            .clusters
            .iter()
            .filter(|secret| wanted.size() <= 1 || selector::matches(wanted, secret.at("metadata.labels")));
        let registered = chosen.map(|secret| {
            let value = |key: &str| {
                let decoded = || String::from_utf8(STANDARD.decode(secret.get("data").text(key)?).ok()?).ok();
                secret.get("stringData").text(key).map(String::from).or_else(decoded)
            };
            let name = value("name").unwrap_or(secret.str("metadata.name").into());
            let server = value("server").unwrap_or(format!("https://{name}.invalid"));
            cluster(&name, &server, &value("project").unwrap_or_default(), secret.get("metadata"))
        });
        let registered: Vec<_> = registered.collect();
        let is_implied = wanted.size() <= 1 && registered.iter().all(|other| other.str("server") != LOCAL);
        let local = is_implied.then(|| cluster("in-cluster", LOCAL, "", &Value::Null));
        local.into_iter().chain(registered).collect()
    }

    fn matrix(&self, children: &[Value], depth: usize) -> Generated {
        let [first, second] = children else { return Err(Broken::MatrixSize.into()) };
        let mut all = Vec::new();
        for left in self.parameters(first, depth + 1, &Value::Null)? {
            // The `values` of the second generator are templates over its own parameters, so they are filled in later.
            let mut plain = second.clone();
            for (kind, settings) in second.as_map() {
                let fields = settings.as_map().iter().map(|(key, value)| {
                    Ok((key.clone(), if key == "values" { value.clone() } else { self.filled(value, &left)? }))
                });
                plain.set(kind, Value::map(fields.collect::<Result<_, Failure>>()?));
            }
            let rights = self.parameters(&plain, depth + 1, &left)?;
            if all.len() + rights.len() > MAX_APPS {
                return Err(too_many());
            }
            for right in rights {
                let clash = right
                    .as_map()
                    .iter()
                    .find(|(key, value)| !self.is_go() && !left.get(key).is_null() && left.get(key) != value);
                if let Some((key, _)) = clash {
                    return Err(Broken::MatrixClash { key: key.to_string() }.into());
                }
                all.push(merged(&right, &left));
            }
        }
        Ok(all)
    }

    fn merge(&self, settings: &Value, depth: usize) -> Generated {
        let keys = || settings.strings("mergeKeys");
        let key = |parameters: &Value| keys().map(|key| parameters.get(key).to_string()).collect::<Vec<_>>();
        let ([first, others @ ..], Some(_)) = (settings.list("generators"), keys().next()) else {
            return Err(Broken::EmptyMerge.into());
        };
        if others.is_empty() {
            return Err(Broken::EmptyMerge.into());
        }
        let distinct = |generator| {
            let all = self.parameters(generator, depth + 1, &Value::Null)?;
            let mut seen = std::collections::HashSet::new();
            match all.iter().map(key).find(|key| !seen.insert(key.clone())) {
                Some(_) if let Some(nested) = keys().find(|key| self.is_go() && key.contains('.')) => {
                    Err(Broken::NestedMergeKey { key: nested.into() }.into())
                }
                Some(key) => Err(Failure::from(Broken::DuplicateMergeKey { key })),
                None => Ok(all),
            }
        };
        let mut all = distinct(first)?;
        for generator in others {
            let overrides: std::collections::HashMap<_, _> =
                distinct(generator)?.into_iter().map(|over| (key(&over), over)).collect();
            all = all
                .into_iter()
                .map(|base| overrides.get(&key(&base)).map_or(base.clone(), |over| merged(&base, over)))
                .collect();
        }
        Ok(all)
    }
}
