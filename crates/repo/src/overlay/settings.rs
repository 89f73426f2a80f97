//! What differs from cluster to cluster in a copied overlay: the banner, the admins, the gateway and the branch.

use std::collections::BTreeSet;
use std::path::PathBuf;

use model::kinds::{APPLICATION, APPLICATION_SET};
use model::text::{enumerate, names};
use model::tree::{Manifest, Tree};
use model::{Kind, Value};
use serde_json::json;

use super::Overlay;
use crate::Draft;
use crate::field::Field;
use crate::pin::BANNER;

const GROUP: Kind<'static> = Kind::new("user.openshift.io", "Group");
const GATEWAY: Kind<'static> = Kind::new("gateway.networking.k8s.io", "Gateway");

struct Copy<'a> {
    draft: &'a mut Draft,
    root: &'a str,
    /// The files that are new.
    files: &'a [PathBuf],
    notes: Vec<String>,
}

pub(super) fn apply(
    draft: &mut Draft,
    overlay: &Overlay,
    root: &str,
    files: &[PathBuf],
) -> Result<Vec<String>, String> {
    let tree = draft.tree(root)?;
    let mut copy = Copy { draft, root, files, notes: Vec::new() };
    copy.admins(&tree, &overlay.admins)?;
    copy.gateway(&tree, overlay)?;
    if let Some(text) = &overlay.banner {
        let banner = all(&tree, BANNER).max_by_key(|banner| copy.is_own(banner));
        let banner = banner.ok_or("--banner is given, but the overlay has no ConsoleNotification")?;
        copy.set(banner, "/spec/text", text)?;
    }
    if let Some(revision) = &overlay.revision {
        copy.revision(revision)?;
    }
    Ok(copy.notes)
}

fn all<'t>(tree: &'t Tree, kind: Kind<'t>) -> impl Iterator<Item = &'t Manifest> {
    tree.places().map(|(_, one)| one).filter(move |one| one.kind() == kind)
}

/// Those whom a binding names, but for the platform's own groups and those that the tree fills.
fn people<'t>(tree: &Tree, binding: &'t Value) -> impl Iterator<Item = &'t Value> {
    binding.list("subjects").iter().filter(|subject| {
        let name = subject.str("name");
        let is_declared = subject.str("kind") == "Group" && all(tree, GROUP).any(|group| group.name() == name);
        subject.str("kind") != "ServiceAccount" && !name.starts_with("system:") && !is_declared
    })
}

/// With the items of a list that are among `old` replaced by `new`. As text, since the list may be inside a patch.
fn with_members(text: &str, old: &BTreeSet<&str>, new: &[String]) -> String {
    let is_old = |item: &str| old.contains(item.trim().trim_matches(['"', '\'']));
    let (mut result, mut is_within) = (String::new(), false);
    for line in text.split_inclusive('\n') {
        let (code, ending) =
            (line.split(" #").next().unwrap_or(line), if line.ends_with("\r\n") { "\r\n" } else { "\n" });
        let flow = code.split_once('[').and_then(|(before, rest)| Some((before, rest.split_once(']')?)));
        match (code.split_once("- ").filter(|(pad, item)| pad.trim().is_empty() && is_old(item)), flow) {
            (Some(_), _) if is_within => continue,
            (Some((pad, _)), _) if new.is_empty() => result += &format!("{pad}  []{ending}"),
            (Some((pad, _)), _) => result.extend(new.iter().map(|name| format!("{pad}- {}{ending}", json!(name)))),
            (None, Some((before, (items, after)))) if items.split(',').all(is_old) => {
                result += &format!("{before}{}{}{ending}", json!(new), after.trim_end());
            }
            _ => result += line,
        }
        let is_item = code.split_once("- ").is_some_and(|(_, item)| is_old(item));
        is_within = is_item || (is_within && (code.trim().is_empty() || code.trim_start().starts_with('#')));
    }
    result
}

impl Copy<'_> {
    fn is_own(&self, manifest: &Manifest) -> bool {
        manifest.files.iter().any(|file| self.files.contains(file))
    }

    /// Whether any file has changed.
    fn rewrite(&mut self, change: impl Fn(&str) -> String) -> Result<bool, String> {
        let mut has_changed = false;
        for file in self.files {
            let text = self.draft.read(file)?;
            has_changed |= change(&text) != text;
            self.draft.write(file, &change(&text))?;
        }
        Ok(has_changed)
    }

    fn set(&mut self, object: &Manifest, pointer: &str, value: &str) -> Result<(), String> {
        let field = Field { root: self.root, object: &object.id, pointer };
        let tree = self.draft.tree(self.root)?;
        match field.value(&tree) {
            old if old == value => Ok(()),
            old => self.draft.replace(field, (old, value), &[]).map(drop),
        }
    }

    fn admins(&mut self, tree: &Tree, admins: &[String]) -> Result<(), String> {
        let everyone = |tree: &Tree| -> BTreeSet<String> {
            let bound = tree.places().flat_map(|(_, one)| people(tree, one)).map(|subject| subject.str("name"));
            all(tree, GROUP).flat_map(|group| group.strings("users")).chain(bound).map(String::from).collect()
        };
        let members = all(tree, GROUP).flat_map(|group| group.strings("users")).collect();
        let is_for_admins = |group: &&Manifest| {
            let mut bindings =
                tree.places().map(|(_, one)| one).filter(|one| one.str("roleRef.name").contains("admin"));
            group.name().contains("admin")
                || bindings.any(|one| one.list("subjects").iter().any(|who| who.str("name") == group.name()))
        };
        let (own, others): (Vec<_>, Vec<_>) = all(tree, GROUP).partition(is_for_admins);
        let document = |text: &str| {
            let names_any = |groups: &[&Manifest]| groups.iter().any(|group| names(text, group.name()));
            with_members(
                text,
                &members,
                if names_any(&others) && !names_any(&own) && !own.is_empty() { &[] } else { admins },
            )
        };
        let before = everyone(tree);
        self.rewrite(|text| text.split_inclusive("\n---").map(document).collect())?;
        self.rewrite(|text| with_subjects(tree, text, admins))?;
        // A patch that adds one name at a time cannot be emptied, only renamed.
        let left = everyone(&self.draft.tree(self.root)?);
        let left: Vec<_> = left.iter().filter(|name| !admins.contains(name)).collect();
        let (next, first_left) = (std::cell::Cell::new(0), std::cell::Cell::new(None));
        let renamed = |line: &str| {
            let is_its = |name: &&&String| {
                line.split_once(": ").is_some_and(|(_, value)| value.trim().trim_matches(['"', '\'']) == **name)
            };
            let Some((name, (key, _))) = left.iter().find(is_its).zip(line.split_once(": ")) else {
                return line.to_owned();
            };
            first_left.set(first_left.get().or(Some(*name)));
            let admin = admins.iter().cycle().nth(next.replace(next.get() + 1));
            admin.map_or(line.into(), |admin| {
                format!("{key}: {}{}", json!(admin), line.split_at(line.trim_end().len()).1)
            })
        };
        self.rewrite(|text| text.split_inclusive('\n').map(renamed).collect())?;
        if let Some(name) = first_left.get().filter(|_| admins.is_empty()) {
            return Err(format!(
                "a patch of that overlay gives rights to {name}; name who takes that place with --admin"
            ));
        }
        let after = everyone(&self.draft.tree(self.root)?);
        if let Some(admin) = admins.iter().find(|admin| !after.contains(*admin)) {
            return Err(format!(
                "--admin {admin} is given, but the overlay has no Group with users and no binding to people of its own"
            ));
        }
        let (kept, dropped): (Vec<_>, Vec<_>) =
            before.iter().filter(|name| !admins.contains(name)).partition(|name| after.contains(*name));
        if !dropped.is_empty() {
            let hint = if admins.is_empty() { " It has no admin now; --admin names them." } else { "" };
            self.notes.push(format!("The rights of {} were not carried over.{hint}", enumerate(dropped)));
        }
        self.notes
            .extend((!kept.is_empty()).then(|| format!("The new cluster also gives rights to {}.", enumerate(kept))));
        Ok(())
    }

    fn gateway(&mut self, tree: &Tree, overlay: &Overlay) -> Result<(), String> {
        let listeners = || all(tree, GATEWAY).flat_map(|gateway| gateway.list("spec.listeners"));
        let routes = all(tree, Kind::new("route.openshift.io", "Route")).filter_map(|route| route.text("spec.host"));
        let hosts = listeners().filter_map(|listener| listener.text("hostname"));
        let hosts: Vec<_> = if listeners().any(|one| one.has("hostname")) { hosts.collect() } else { routes.collect() };
        let domains: BTreeSet<_> = hosts.iter().filter_map(|host| Some(host.split_once('.')?.1)).collect();
        let secrets = listeners().flat_map(|listener| listener.list("tls.certificateRefs"));
        let secrets: BTreeSet<_> = secrets.filter_map(|secret| secret.text("name")).collect();
        for (flag, olds, new) in
            [("--domain", domains, &overlay.domain), ("--tls-secret", secrets, &overlay.tls_secret)]
        {
            let is_here =
                |old: &&str| self.files.iter().any(|file| self.draft.read(file).is_ok_and(|text| text.contains(old)));
            let olds: Vec<_> = olds.into_iter().filter(is_here).collect();
            let Some(new) = new else {
                self.notes.extend(
                    (!olds.is_empty()).then(|| format!("The gateway still has {}; {flag} sets it.", enumerate(&olds))),
                );
                continue;
            };
            let [old] = olds.as_slice() else {
                return Err(format!(
                    "{flag} is given, but the overlay's own files set {} for a gateway",
                    if olds.is_empty() { "none".into() } else { enumerate(olds) }
                ));
            };
            // A cluster's domain is given with `apps.` as often as without.
            let old =
                old.strip_prefix("apps.").filter(|_| flag == "--domain" && !new.starts_with("apps.")).unwrap_or(old);
            let line =
                |line: &str| if flag == "--domain" || names(line, old) { line.replace(old, new) } else { line.into() };
            self.rewrite(|text| text.split_inclusive('\n').map(line).collect())?;
            let after = self.draft.tree(self.root)?;
            let stale = all(&after, GATEWAY)
                .filter(|gateway| gateway.get("spec").to_string().contains(old) && !new.contains(old));
            self.notes.extend(
                stale.map(|gateway| format!("{} still has {old}, from a folder that was not copied.", gateway.title())),
            );
        }
        Ok(())
    }

    fn revision(&mut self, revision: &str) -> Result<(), String> {
        let tree = self.draft.tree(self.root)?;
        let declared = all(&tree, APPLICATION).chain(all(&tree, APPLICATION_SET));
        let mut left = BTreeSet::new();
        for app in declared {
            let (spec, start) = if app.kind() == APPLICATION {
                (app.get("spec"), "/spec")
            } else {
                (app.at("spec.template.spec"), "/spec/template/spec")
            };
            let several = spec.list("sources").iter().enumerate().map(|(at, source)| (format!("sources/{at}"), source));
            for (place, source) in several.chain([("source".into(), spec.get("source"))]) {
                let (url, checkout) = (source.str("repoURL"), &self.draft.checkout);
                let is_ours = url.contains("{{") || checkout.tied(url).is_some() || checkout.remotes.is_empty();
                if !url.is_empty() && is_ours && !source.has("chart") {
                    left.extend(
                        self.set(app, &format!("{start}/{place}/targetRevision"), revision).err().map(|_| app.title()),
                    );
                }
            }
        }
        self.notes.extend(
            (!left.is_empty()).then(|| {
                format!("A shared file decides the revision of {}, which was left as it is.", enumerate(left))
            }),
        );
        Ok(())
    }
}

/// With the people that its bindings name replaced by `admins`, as subjects of the same kind.
fn with_subjects(tree: &Tree, text: &str, admins: &[String]) -> String {
    let mut result = text.to_owned();
    for document in crate::yaml::parse(text).unwrap_or_default().iter().rev() {
        let old: Vec<_> = people(tree, &document.value).collect();
        let Some((list, first)) = document.child("subjects").zip(old.first()) else { continue };
        let kept =
            document.value.list("subjects").iter().filter(|subject| !old.contains(subject)).map(|one| json!(one));
        let new = admins
            .iter()
            .map(|name| json!({"apiGroup": "rbac.authorization.k8s.io", "kind": first.str("kind"), "name": name}));
        let range =
            list.key.map(|(start, _)| start..list.bytes.end).filter(|range| result.get(range.clone()).is_some());
        if let Some(range) = range {
            result.replace_range(range, &format!("subjects: {}", json!(kept.chain(new).collect::<Vec<_>>())));
        }
    }
    result
}
