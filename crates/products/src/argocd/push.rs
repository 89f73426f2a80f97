//! What Argo CD does when a push changes an app or its objects.

use objects::Value;
use objects::text::glob_matches;

use super::app::{App, auto_syncs, sources};
use super::hook::SYNC_OPTIONS;
use super::kinds::APPLICATION;
use crate::kubernetes::push::{Change, Declared, Effect, Fate, Foresees, OBJECTS, Syncs, Update, from_to};
use crate::kubernetes::rollout::Manifest;
use crate::kubernetes::{CLUSTER_ROLE_BINDING, CRD, NAMESPACE, ROLE_BINDING};

pub(super) const SYNCS: Syncs = Syncs {
    app_kinds: &[APPLICATION],
    cluster: |app| {
        let named = app.text("spec.destination.name").or(app.text("spec.destination.server"));
        named.filter(|name| *name != "in-cluster" && !name.contains("kubernetes.default.svc"))
    },
    waits: |app| (!auto_syncs(app)).then_some("until someone syncs, since auto-sync is off"),
    dropped,
    no_longer_generated: |set| match set.str("spec.syncPolicy.applicationsSync") {
        "create-only" | "create-update" => Fate::DeletedIf("if the controller overrides the set's applicationsSync"),
        _ => Fate::Deleted,
    },
    app_deleted,
    replaces: |app, object| {
        let is_replaced = [own_option(object, "Replace"), app_option(app, "Replace")].contains(&Some("true"));
        is_replaced && own_option(object, "Force") == Some("true") && !matches!(object.kind(), CRD | NAMESPACE)
    },
    update,
};

pub(super) const EFFECTS: Foresees = Foresees(effects);

fn own_option<'a>(object: &'a Manifest, name: &str) -> Option<&'a str> {
    object.annotation(SYNC_OPTIONS).split(',').find_map(|option| option.trim().strip_prefix(name)?.strip_prefix('='))
}

fn app_option<'a>(app: &'a Manifest, name: &str) -> Option<&'a str> {
    app.strings("spec.syncPolicy.syncOptions").find_map(|option| option.strip_prefix(name)?.strip_prefix('='))
}

fn prunes(app: &Manifest) -> bool {
    auto_syncs(app) && app.flag("spec.syncPolicy.automated.prune")
}

fn has_finalizer(app: &Manifest) -> bool {
    app.strings("metadata.finalizers").any(|name| name.starts_with(App::CASCADE))
}

fn dropped(app: &Manifest, object: &Manifest, is_emptied: bool) -> Fate {
    match own_option(object, "Prune").or(app_option(app, "Prune")) {
        Some("false") => Fate::Kept("Prune=false is set"),
        _ if object.kind() == CRD => Fate::Kept("Argo CD does not prune CRDs"),
        Some("confirm") => Fate::DeletedIf("once someone confirms the pruning"),
        _ if !prunes(app) => Fate::DeletedIf("once someone syncs with pruning"),
        _ if is_emptied && !app.flag("spec.syncPolicy.automated.allowEmpty") => {
            Fate::DeletedIf("once someone syncs the emptied app with pruning")
        }
        _ => Fate::Deleted,
    }
}

fn app_deleted(Declared { manifest: app, generator }: Declared<'_>, object: Option<&Manifest>) -> Fate {
    // A set gives its apps the finalizer, unless it is told not to or its template lists others.
    let gets_finalizer = generator.is_some_and(|set| !set.flag("spec.syncPolicy.preserveResourcesOnDeletion"))
        && app.list("metadata.finalizers").is_empty();
    if !has_finalizer(app) && !gets_finalizer {
        return Fate::Kept("the removed app has no resources finalizer");
    }
    match object.and_then(|object| own_option(object, "Delete")).or(app_option(app, "Delete")) {
        Some("false") => Fate::Kept("Delete=false is set"),
        _ if object.is_some_and(|object| object.kind() == CRD) => {
            Fate::Kept("Argo CD does not delete CRDs with an app")
        }
        _ if object.is_some_and(|object| object.annotation("helm.sh/resource-policy") == "keep") => {
            Fate::Kept("helm.sh/resource-policy is keep")
        }
        Some("confirm") => Fate::DeletedIf("once someone confirms the deletion"),
        _ => Fate::Deleted,
    }
}

fn update(app: &Manifest, object: &Manifest, field: &str) -> Update {
    let key = field.rsplit('.').next().unwrap_or(field);
    let ignores = |entry: &Value| {
        glob_matches(entry.str("kind"), object.kind().name)
            && entry.text("name").is_none_or(|name| name == object.name())
            && entry
                .strings("jsonPointers")
                .chain(entry.strings("jqPathExpressions"))
                .any(|path| path.trim_end_matches(['[', ']', '?']).ends_with(key))
    };
    // Argo CD applies RBAC with `kubectl auth reconcile`, which replaces a binding whose role has changed.
    let is_reconciled = matches!(object.kind(), ROLE_BINDING | CLUSTER_ROLE_BINDING);
    if app_option(app, "RespectIgnoreDifferences") == Some("true")
        && app.list("spec.ignoreDifferences").iter().any(ignores)
    {
        Update::Skips
    } else if is_reconciled || own_option(object, "Force") == Some("true") {
        Update::Recreates
    } else {
        Update::Fails
    }
}

fn effects(change: &Change<'_>) -> Vec<Effect> {
    let Some((old, new)) = change.before.zip(change.after) else { return Vec::new() };
    let mut effects = Vec::new();
    let mut note =
        |applies: bool, id, text: &str| effects.extend(applies.then(|| Effect::note(id, text.replace("{}", OBJECTS))));
    for name in ["Prune", "Delete"] {
        let is_lifted = own_option(old, name) == Some("false") && own_option(new, name) != Some("false");
        note(is_lifted, "policy", &format!("Takes {name}=false off {{}}, so a later push can delete more"));
    }
    if change.kind() != APPLICATION {
        return effects;
    }
    note(
        !auto_syncs(old) && auto_syncs(new),
        "policy",
        "Turns on auto-sync for {}, so all that is out of sync is applied",
    );
    note(auto_syncs(old) && !auto_syncs(new), "policy", "Turns off auto-sync for {}");
    note(!has_finalizer(old) && has_finalizer(new), "policy", "From now on, deleting {} deletes what is deployed");
    if !prunes(old) && prunes(new) {
        let text = format!("Turns on pruning for {OBJECTS}, which deletes all that Git has dropped earlier");
        effects.push(Effect::disruptive("policy", text));
    }
    for source in sources(new) {
        let is_same = |other: &&Value| ["repoURL", "chart", "path"].iter().all(|key| other.get(key) == source.get(key));
        let revision = |source: &Value| source.text("targetRevision").unwrap_or("HEAD").to_owned();
        let earlier = sources(old).iter().find(is_same).map(revision).filter(|earlier| *earlier != revision(source));
        effects.extend(earlier.map(|earlier| {
            let step = from_to(&earlier, &revision(source));
            match source.text("chart") {
                Some(chart) => Effect::disruptive("chart", format!("Takes chart {chart} {step}, in {OBJECTS}")),
                None => Effect::note("revision", format!("Takes {OBJECTS} {step}")),
            }
        }));
    }
    effects
}
