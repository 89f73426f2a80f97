//! The programs that make volumes for claims. Nothing ties one to its name, so they are recognised by their own.

use analysis::Context;
use analysis::waits::Awaited;
use objects::text::has_word;
use objects::{Object, ObjectRef};

use super::kinds::{CSI_DRIVER, CSI_NODE, DEPLOYMENT, STATEFUL_SET, STORAGE_CLASS};
use super::volumes::needs_existing_volume;

struct Workloads(Vec<ObjectRef>);

/// The name of the provisioner that should make a volume for a claim that is failing.
pub(super) fn of_claim<'a>(cx: &Context<'a>, claim: &'a Object) -> Option<&'a str> {
    if claim.phase() != "Pending" || !cx.is_failing(claim) {
        return None;
    }
    let class = cx.get(STORAGE_CLASS, "", claim.str("spec.storageClassName"));
    if class.is_some() && needs_existing_volume(cx, claim) {
        return None;
    }
    // A driver that has taken over from a built-in provisioner is named only on the claim.
    let keys = ["volume.kubernetes.io/storage-provisioner", "volume.beta.kubernetes.io/storage-provisioner"];
    keys.iter().find_map(|key| claim.annotation(key)).or_else(|| class?.text("provisioner"))
}

/// The workloads that seem to run a provisioner, if none of them has a ready pod.
pub(super) fn idle_workloads<'a>(cx: &Context<'a>, provisioner: &str) -> Awaited<'a> {
    let found = cx.remember(provisioner.into(), || {
        let workloads = cx.all(DEPLOYMENT).chain(cx.all(STATEFUL_SET));
        let own: Vec<_> = workloads.filter(|workload| runs(workload, provisioner)).collect();
        let is_idle = own.iter().all(|workload| workload.count("status.readyReplicas") == 0);
        Workloads(own.into_iter().filter(|_| is_idle).map(|workload| workload.id().clone()).collect())
    });
    found.0.iter().filter_map(|id| cx.object(id)).collect()
}

/// A claim waits for its provisioner if that is down.
pub(super) fn awaited<'a>(cx: &Context<'a>, claim: &'a Object) -> Awaited<'a> {
    of_claim(cx, claim).map(|provisioner| idle_workloads(cx, provisioner)).unwrap_or_default()
}

/// Whether the provisioner is a CSI driver that has neither registered itself nor any node.
pub(super) fn is_not_installed(cx: &Context<'_>, provisioner: &str) -> bool {
    // The name of a CSI driver has no slash, and that of another provisioner usually has one.
    if provisioner.contains('/') {
        return false;
    }
    let kinds = [CSI_DRIVER, CSI_NODE];
    kinds.into_iter().for_each(|kind| cx.want_if_served(kind, ""));
    let mut on_nodes = cx.all(CSI_NODE).flat_map(|node| node.list("spec.drivers"));
    kinds.into_iter().any(|kind| cx.is_complete(kind, ""))
        && cx.get(CSI_DRIVER, "", provisioner).is_none()
        && !on_nodes.any(|driver| driver.str("name") == provisioner)
}

/// The word that tells a provisioner from others: `ebs` of `ebs.csi.aws.com`, `rbd` of `rook-ceph.rbd.csi.ceph.com`,
/// and `local-path` of `rancher.io/local-path`.
fn distinctive_word(provisioner: &str) -> Option<&str> {
    let before_csi = provisioner.split_once(".csi.").and_then(|(front, _)| front.rsplit('.').next());
    let after_slash = provisioner.split_once('/').map(|(_, path)| path);
    let first = || provisioner.split(['.', '-']).find(|word| !has_word("com csi driver io k8s org storage", word));
    after_slash.or(before_csi).or_else(first).filter(|word| !word.is_empty())
}

fn runs(workload: &Object, provisioner: &str) -> bool {
    let Some(word) = distinctive_word(provisioner) else { return false };
    let containers = workload.list("spec.template.spec.containers").iter();
    let mut texts = containers.flat_map(|one| [one.str("name"), one.str("image")]).chain([workload.name()]);
    let provisions = texts.any(|text| text.contains("provisioner"))
        || (workload.name().contains("csi") && workload.name().contains("controller"));
    // A word as short as `ebs` occurs inside many others.
    let has_it = |name: &str| match word.len() {
        ..4 => name.split(['-', '.']).any(|part| part.starts_with(word)),
        _ => name.contains(word),
    };
    provisions && (has_it(workload.name()) || (workload.name() == "csi-provisioner" && has_it(workload.namespace())))
}
