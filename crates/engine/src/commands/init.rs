//! `check --init`: proposes the settings from what a repository holds. What only the user can know is commented out,
//! so the file never claims more than was found.

use std::collections::BTreeSet;
use std::io::Write;
use std::path::PathBuf;

use api::report::ProposedSettings;
use objects::Value;
use products::argocd::{APPLICATION_SET, sources};
use products::kubernetes::rollout::{Manifest, Tree, Usage};
use regex::Regex;
use repo::Covered;

use crate::config::settings_files_in;
use crate::error::{CommandError, Error};
use crate::wiring::repository::Repository;

pub fn propose_settings(repository: &Repository, dry_run: bool) -> Result<ProposedSettings, Error> {
    let covered = repository.render_everything()?.1;
    let trees = &covered.trees;
    let sections =
        [version(trees), clusters(trees), charts(&covered), variables(trees), exclude(trees), plugins(trees)];
    let sections: Vec<_> = sections.iter().filter(|lines| !lines.is_empty()).map(|lines| lines.join("\n")).collect();
    let text = format!("# What refloat cannot tell from this repository's files.\n\n{}\n", sections.join("\n\n"));
    let existing = settings_files_in(&repository.folder).next();
    let (written, path) = (!dry_run && existing.is_none(), existing.unwrap_or(repository.folder.join("refloat.yaml")));
    if written {
        let saved = std::fs::File::create_new(&path).and_then(|mut file| file.write_all(text.as_bytes()));
        saved.map_err(|source| CommandError::SettingsUnwritten { path: path.clone(), source })?;
    }
    Ok(ProposedSettings { file: path.display().to_string(), text, written })
}

/// A text from the repository as a YAML scalar on one line.
fn quoted(text: &str) -> String {
    let is_plain = text.starts_with(|first: char| first.is_ascii_alphabetic())
        && text.chars().all(|sign| sign.is_ascii_alphanumeric() || "-_./".contains(sign));
    if is_plain { text.into() } else { serde_json::Value::from(text).to_string() }
}

/// The entries under a comment and their key, or nothing if there are none.
fn section(comment: &str, key: &str, entries: impl IntoIterator<Item = String>) -> Vec<String> {
    let entries: Vec<_> = entries.into_iter().collect();
    if entries.is_empty() { entries } else { [vec![format!("# {comment}"), key.into()], entries].concat() }
}

fn manifests(trees: &[Tree]) -> impl Iterator<Item = &Manifest> + Clone {
    let in_use = trees.iter().filter(|tree| tree.usage < Usage::Unused);
    in_use.flat_map(|tree| &tree.apps).flat_map(|app| &app.manifests)
}

/// The version, if the objects that pin one agree.
fn version(trees: &[Tree]) -> Vec<String> {
    let pins: [(&str, &[&str], &str); 2] = [
        (
            "openshiftVersion",
            &["ClusterVersion", "ClusterImageSet", "CatalogSource"],
            r#"(?:(?:stable|fast|eus|candidate)-|index:v|ocp-release:)(4\.\d+)"#,
        ),
        (
            "kubernetesVersion",
            &["Plan", "KubeadmControlPlane", "KubernetesUpgrade", "Cluster"],
            r#""version":"v(1\.[2-9]\d)\."#,
        ),
    ];
    for (key, kinds, pattern) in pins {
        let Ok(pattern) = Regex::new(pattern) else { continue };
        let pinning = manifests(trees).filter(|manifest| kinds.contains(&manifest.id.kind.as_str()));
        let found = pinning.filter_map(|one| Some(pattern.captures(&one.get("spec").to_string())?[1].to_owned()));
        let found = Vec::from_iter(found.collect::<BTreeSet<_>>());
        match found.as_slice() {
            [] => {}
            [only] => return vec!["# The version that the manifests name.".into(), format!("{key}: \"{only}\"")],
            [.., last] => {
                return vec![format!("# The manifests name {}.", found.join(", ")), format!("# {key}: \"{last}\"")];
            }
        }
    }
    let is_openshift = manifests(trees).any(|manifest| manifest.kind().group.ends_with("openshift.io"));
    let example = if is_openshift { "# openshiftVersion: \"4.18\"" } else { "# kubernetesVersion: \"1.31\"" };
    vec!["# The version of your clusters, which decides the APIs that they serve.".into(), example.into()]
}

/// One cluster for each selector of the sets that could not be expanded.
fn clusters(trees: &[Tree]) -> Vec<String> {
    fn add_selectors(generators: &Value, into: &mut BTreeSet<String>) {
        for generator in generators.as_list() {
            let selector = generator.at("clusters.selector");
            let mut labels = selector.get("matchLabels").clone();
            for term in selector.list("matchExpressions") {
                if matches!(term.str("operator"), "In" | "Exists") {
                    labels.set(term.str("key"), term.strings("values").next().unwrap_or("true").into());
                }
            }
            into.extend((!labels.as_map().is_empty()).then(|| labels.to_string()));
            ["matrix.generators", "merge.generators"].iter().for_each(|key| add_selectors(generator.at(key), into));
        }
    }
    let mut selectors = BTreeSet::new();
    for tree in trees {
        let sets = tree.places().map(|(_, set)| set).filter(|set| set.kind() == APPLICATION_SET);
        for set in sets.filter(|set| tree.gaps.iter().any(|gap| gap.what == set.title())) {
            add_selectors(set.at("spec.generators"), &mut selectors);
        }
    }
    let entries =
        (1..).zip(selectors).map(|(n, labels): (usize, _)| format!("#   - {{name: cluster-{n}, labels: {labels}}}"));
    section(
        "ApplicationSets select clusters that are registered outside Git. Give their real names.",
        "# clusters:",
        entries,
    )
}

fn charts(covered: &Covered) -> Vec<String> {
    fn set_path(values: &mut Value, path: &str) {
        let Some((key, rest)) = path.split_once('.') else { return values.set(path, "".into()) };
        let mut below = values.get(key).clone();
        set_path(&mut below, rest);
        values.set(key, below);
    }
    let entry = |(chart, blanks): (&String, &BTreeSet<String>)| {
        let mut values = Value::map(Vec::new());
        blanks.iter().for_each(|path| set_path(&mut values, path));
        format!("#   - chart: {}\n#     valueFiles: []\n#     values: {values}", quoted(chart))
    };
    section("No app gives these charts their values.", "# helm:", covered.blank_values.iter().map(entry))
}

fn variables(trees: &[Tree]) -> Vec<String> {
    let words = trees.iter().flat_map(|tree| &tree.variables).filter_map(|word| word.strip_prefix('$'));
    let names: BTreeSet<_> = words.map(|word| word.trim_matches(['{', '}'])).collect();
    let entries = names.into_iter().map(|name| format!("#   {}: \"\"", quoted(name)));
    section("Something fills in these variables before the apply.", "# variables:", entries)
}

fn exclude(trees: &[Tree]) -> Vec<String> {
    let is_only_retired = |root: &&String| {
        let below = format!("{root}/");
        let mut in_use = trees.iter().filter(|tree| tree.usage != Usage::Retired);
        let is_in_it = |file: &PathBuf| file.ancestors().any(|folder| folder.ends_with(root));
        let is_read = manifests(trees).any(|manifest| manifest.files.iter().any(is_in_it));
        *root != "." && !is_read && !in_use.any(|tree| tree.root == **root || tree.root.starts_with(&below))
    };
    let retired = trees.iter().filter(|tree| tree.usage == Usage::Retired).map(|tree| &tree.root);
    let retired: BTreeSet<_> = retired.filter(is_only_retired).collect();
    let entries = retired.into_iter().map(|root| format!("#   - {}", quoted(root)));
    section("These folders hold files that seem to be switched off or archived.", "# exclude:", entries)
}

fn plugins(trees: &[Tree]) -> Vec<String> {
    let apps = trees.iter().flat_map(|tree| &tree.apps).filter_map(|app| app.application.as_ref());
    let plugins = apps.flat_map(|app| sources(app)).filter(|source| source.has("plugin"));
    let names: BTreeSet<_> = plugins.map(|source| source.text("plugin.name").unwrap_or("default")).collect();
    let entries = names.into_iter().map(|name| format!("#   {}: COMMAND", quoted(name)));
    section("Apps use these plugins. The key counts only in a file that --config names.", "# plugins:", entries)
}
