//! Which Kustomization or HelmRelease owns an object.

use analysis::ownership::Claim;
use analysis::{Inventory, ownership};
use api::ownership::{Method, Owner};
use objects::{Object, ObjectRef};

use super::applied::marks;
use super::kinds::{APPLIERS, FLUX_RELEASE, HELM_CHART, KUSTOMIZATION};
use super::view::Flux;

pub(super) fn claim<'a>(inventory: &Inventory<'a>, object: &'a Object) -> Option<Claim> {
    if let Some(release) = release_of_chart(inventory, object) {
        return Some(owned_by(inventory, release.id().clone(), "Flux has made it from the chart template".into()));
    }
    APPLIERS.into_iter().find_map(|kind| {
        let (namespace, name) = marks(object, kind)?;
        Some(owned_by(inventory, ObjectRef::new(kind, namespace, name), format!("label {}/name", kind.group)))
    })
}

/// The HelmRelease for which Flux has made a HelmChart.
pub(super) fn release_of_chart<'a>(inventory: &Inventory<'a>, chart: &Object) -> Option<&'a Object> {
    let releases = (chart.kind() == HELM_CHART).then(|| inventory.list(FLUX_RELEASE, ""))?;
    releases.into_iter().find(|release| Flux(release).own_chart().as_ref() == Some(chart.id()))
}

fn owned_by(inventory: &Inventory<'_>, id: ObjectRef, reason: String) -> Claim {
    let (source, path) = inventory.object(&id).map(|applier| origin(inventory, applier)).unwrap_or_default();
    Claim::by(Owner { source, path, ..Owner::new(Method::Flux, Some(id), reason) })
}

/// The repository and the folder or chart from which an applier takes its objects.
fn origin<'a>(inventory: &Inventory<'a>, applier: &'a Object) -> (Option<String>, Option<String>) {
    // A chart's repository is someone else's: what can be changed is the values, where the HelmRelease is declared.
    let parent = marks(applier, KUSTOMIZATION).filter(|_| applier.kind() == FLUX_RELEASE);
    let parent = parent.and_then(|(namespace, name)| inventory.lookup(KUSTOMIZATION, namespace, name).found());
    let flux = Flux(parent.unwrap_or(applier));
    let sources = flux.sources(inventory);
    for id in [flux.0].into_iter().chain(sources.iter().copied()).filter_map(|user| Flux(user).source()) {
        inventory.want_if_served(id.as_kind(), &id.namespace);
    }
    let url = sources.iter().find_map(|source| source.text("spec.url").or(source.text("spec.bucketName")));
    let path = flux.text("spec.path").or(flux.text("spec.chart.spec.chart")).map(|path| path.trim_start_matches("./"));
    (url.map(String::from), path.filter(|path| !path.is_empty()).map(String::from))
}

/// Whether Flux applies this very object, and not only an owner of it.
pub(super) fn declares<'a>(inventory: &Inventory<'a>, object: &'a Object) -> bool {
    !object.is_terminating()
        && object.owner_references().is_empty()
        && ownership::of(inventory, object).owner.method == Method::Flux
}
