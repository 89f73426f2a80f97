//! Holds a Pending claim against the volumes that exist, as the binder does.

use analysis::Context;
use objects::text::enumerate;
use objects::{Object, quantity, selector};

use super::kinds::{STORAGE_CLASS, VOLUME};

const MAX_COMPARED: usize = 100;

/// The names of the volumes that claims are held against.
struct Sample(Vec<String>);

/// The volume that comes closest to what a claim asks for.
pub(crate) struct Closest<'a> {
    pub(crate) volume: &'a Object,
    /// How it differs, each as the end of a sentence about the volume.
    differences: Vec<String>,
}

impl Closest<'_> {
    pub(crate) fn fits(&self) -> bool {
        self.differences.is_empty()
    }

    pub(crate) fn describe(&self) -> String {
        format!("volume {} {}", self.volume.name(), self.differences.join(", and "))
    }
}

/// Whether the claim can only be bound to a volume that someone has made by hand.
pub(crate) fn needs_existing_volume<'a>(cx: &Context<'a>, claim: &'a Object) -> bool {
    let class = cx.get(STORAGE_CLASS, "", claim.str("spec.storageClassName"));
    claim.text("spec.volumeName").is_some()
        || claim.has("spec.selector")
        || class.is_none_or(|class| class.str("provisioner") == "kubernetes.io/no-provisioner")
}

pub(crate) fn closest<'a>(cx: &Context<'a>, claim: &'a Object) -> Option<Closest<'a>> {
    let wanted = claim.text("spec.volumeName");
    cx.knows(VOLUME, "");
    // Thousands of claims may be Pending at once, so each is held against only so many volumes, the free ones first.
    let sample = cx.remember(String::new(), || {
        let (bound, free): (Vec<&Object>, Vec<&Object>) = cx.all(VOLUME).partition(|volume| volume.phase() == "Bound");
        Sample(free.into_iter().chain(bound).take(MAX_COMPARED).map(|volume| volume.name().to_owned()).collect())
    });
    let names = wanted.into_iter().chain(sample.0.iter().map(String::as_str).filter(|_| wanted.is_none()));
    let volumes = names.filter_map(|name| cx.get(VOLUME, "", name)).filter(|volume| volume.has("spec.capacity"));
    let compared = volumes.filter_map(|volume| {
        let (mut differences, taken) = (differences(claim, volume), taken(claim, volume));
        // Any cluster has volumes that serve other claims. One of those matters only if it would otherwise fit.
        let is_unrelated = taken.is_some() && !differences.is_empty() && wanted.is_none();
        differences.extend(taken);
        (!is_unrelated).then_some(Closest { volume, differences })
    });
    let has_other_class = |volume: &Object| volume.str("spec.storageClassName") != claim.str("spec.storageClassName");
    compared.min_by_key(|one| (one.differences.len(), has_other_class(one.volume), one.volume.phase() == "Bound"))
}

fn taken(claim: &Object, volume: &Object) -> Option<String> {
    let holder = volume.at("spec.claimRef");
    let path = format!("{}/{}", holder.str("namespace"), holder.text("name")?);
    let is_same_name = path == claim.id().path();
    match volume.phase() {
        _ if is_same_name && holder.text("uid").is_none_or(|uid| uid == claim.uid()) => None,
        "Bound" => Some(format!("is already bound to the claim {path}")),
        phase @ ("Released" | "Failed") => {
            Some(format!("is {phase}, and its claimRef still reserves it for the deleted claim {path}"))
        }
        _ => Some(format!("is reserved for the claim {path} by its claimRef")),
    }
}

fn differences(claim: &Object, volume: &Object) -> Vec<String> {
    let mut found = Vec::new();
    let (asked, held) = (claim.str("spec.resources.requests.storage"), volume.str("spec.capacity.storage"));
    if quantity::parse(asked).zip(quantity::parse(held)).is_some_and(|(asked, held)| asked > held) {
        found.push(format!("is too small, with {held} where the claim requests {asked}"));
    }
    let offered = || volume.strings("spec.accessModes");
    if let Some(mode) = claim.strings("spec.accessModes").find(|&mode| offered().all(|own| own != mode)) {
        found.push(format!("lacks the access mode {mode}, and offers only {}", enumerate(offered())));
    }
    if claim.has("spec.selector") && !selector::matches(claim.at("spec.selector"), volume.labels()) {
        let labels = Some(selector::describe(volume.labels())).filter(|labels| !labels.is_empty());
        let wanted = selector::describe_selector(claim.at("spec.selector"));
        found.push(format!(
            "does not match the claim's selector {wanted}, with the labels {}",
            labels.as_deref().unwrap_or("none")
        ));
    }
    let [asked, held] = [claim, volume].map(|one| one.text("spec.storageClassName").unwrap_or("none"));
    if asked != held {
        found.push(format!("has the storage class {held}, but the claim has {asked}"));
    }
    let [asked, held] = [claim, volume].map(|one| one.text("spec.volumeMode").unwrap_or("Filesystem"));
    if asked != held {
        found.push(format!("has the volumeMode {held}, but the claim has {asked}"));
    }
    found
}
