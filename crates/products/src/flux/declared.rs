//! What Flux reads from the manifests in a repository.

use api::ownership::{Method, Owner};
use objects::Value;
use objects::text::mentions;

use super::kinds::{FLUX_RELEASE, KUSTOMIZATION, is_source};
use crate::kubernetes::rollout::{Manifest, Tree, Usage};
use crate::kubernetes::{CONFIG_MAP, SECRET, produced_secret};

/// The name of the namespace, the source and the Kustomization that Flux's bootstrap makes.
pub const BOOTSTRAP: &str = "flux-system";

/// The keys of a ConfigMap or Secret, as far as a manifest tells them.
#[derive(Default)]
pub struct Keys<'m> {
    pub names: Vec<&'m str>,
    pub is_complete: bool,
}

/// Whether the manifest is the ConfigMap or Secret, or has a controller make it. An empty namespace matches any.
pub fn provides_config(manifest: &Manifest, kind: &str, namespace: &str, name: &str) -> bool {
    let is_it =
        matches!(manifest.kind(), CONFIG_MAP | SECRET) && manifest.kind().name == kind && manifest.name() == name;
    let makes_it = || kind == SECRET.name && !manifest.kind().is_built_in() && produced_secret(manifest) == Some(name);
    (namespace.is_empty() || [namespace, ""].contains(&manifest.namespace())) && (is_it || makes_it())
}

/// The keys that a manifest gives the ConfigMap or Secret which it provides.
pub fn config_keys<'m>(manifest: &'m Manifest) -> Keys<'m> {
    let keys = |paths: &[&str]| -> Vec<&'m str> {
        paths.iter().flat_map(|path| manifest.at(path).as_map()).map(|(key, _)| key.as_str()).collect()
    };
    let template = manifest.at("spec.target.template");
    let (names, is_complete) = match manifest.kind().name {
        "ConfigMap" | "Secret" => {
            let is_filled_later = mentions(
                &manifest.at("metadata.annotations").to_string(),
                &["inject", "generat", "replicate-from", "reflects", "ifnotpresent"],
            );
            let names = keys(&["data", "stringData"]);
            let is_complete = !is_filled_later && !names.is_empty();
            (names, is_complete)
        }
        "SealedSecret" => (keys(&["spec.encryptedData", "spec.template.data"]), true),
        "ExternalSecret" if template.has("data") => (
            keys(&["spec.target.template.data"]),
            !template.has("templateFrom") && template.str("mergePolicy") != "Merge",
        ),
        "ExternalSecret" => {
            let names = manifest.list("spec.data").iter().map(|entry| entry.str("secretKey")).collect();
            (names, !manifest.has("spec.dataFrom") && !template.has("templateFrom"))
        }
        _ => (Vec::new(), false),
    };
    Keys { names, is_complete }
}

/// The JSON pointer of the field that names an object's source, and that field.
pub(super) fn source_reference(manifest: &Manifest) -> Option<(&'static str, &Value)> {
    let places = [
        ("/spec/sourceRef", "spec.sourceRef"),
        ("/spec/chartRef", "spec.chartRef"),
        ("/spec/chart/spec/sourceRef", "spec.chart.spec.sourceRef"),
    ];
    places.into_iter().map(|(pointer, path)| (pointer, manifest.at(path))).find(|(_, reference)| !reference.is_null())
}

/// The JSON pointer of the list of ConfigMaps and Secrets that an app reads, and that list.
pub(super) fn config_references(app: &Manifest) -> (&'static str, &[Value]) {
    match app.kind() {
        FLUX_RELEASE => ("/spec/valuesFrom", app.list("spec.valuesFrom")),
        _ => ("/spec/postBuild/substituteFrom", app.list("spec.postBuild.substituteFrom")),
    }
}

/// The owner of what one app of a tree deploys, unless that tree is none of Flux's. The values of a HelmRelease are
/// changed where it is declared, so the source and the path are those of the nearest Kustomization.
pub fn owner_in(tree: &Tree, app: usize) -> Option<Owner> {
    tree.reconciler.as_ref()?;
    let lineage = std::iter::successors(tree.apps.get(app), |app| tree.apps.get(app.parent?.0));
    let mut declarations = lineage.filter_map(|app| app.application.as_ref()).peekable();
    let own = declarations.peek().map(|own| own.id.clone());
    let kustomization = declarations.find(|one| one.kind() == KUSTOMIZATION);
    let source = kustomization.and_then(|user| {
        let is_named = |one: &&Manifest| {
            one.kind().name == user.str("spec.sourceRef.kind") && one.name() == user.str("spec.sourceRef.name")
        };
        tree.places().map(|(_, one)| one).filter(|one| is_source(one.kind())).find(is_named)?.text("spec.url")
    });
    let path = kustomization.map_or(tree.root.as_str(), |one| one.str("spec.path").trim_start_matches("./"));
    let reason = match tree.usage {
        Usage::Deployed => format!("root {} leads to it", tree.root),
        _ => format!("no root leads to it, so {} was checked alone", tree.root),
    };
    Some(Owner {
        source: source.map(|url| objects::mask::scrub(url).into_owned()),
        path: Some(path).filter(|path| !path.is_empty()).map(String::from),
        ..Owner::new(Method::Flux, own, reason)
    })
}
