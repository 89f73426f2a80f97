use analysis::rules::{Check, Rule, Subjects};
use analysis::upgrade::{Distribution, Upgrade};
use analysis::{Context, Finding, Snapshot};
use api::readiness::Release;
use objects::Object;

use crate::kubernetes::kinds::NODE;
use crate::kubernetes::views::Node;

const VERSION: &str = "status.nodeInfo.kubeletVersion";

/// Plain Kubernetes records no version of the cluster. Its control plane is at least as new as its newest kubelet.
pub(crate) const KUBERNETES: Distribution = Distribution {
    name: "Kubernetes",
    rank: i8::MAX,
    applies: |_, _| true,
    version: |snapshot| newest(snapshot).map(|(_, version)| version),
};

pub(super) const RULE: Rule = Rule {
    id: "upgrade-version-skew",
    title: "Plain Kubernetes cannot go to that version in one step",
    detects: "A version below the minor version of the newest kubelet, more than one minor version above that of the \
              control plane's nodes, or more than three above that of any kubelet.",
    why: "The API server supports no downgrade and no skipped minor version, and only kubelets of the last three.",
    repair: "Update one minor version at a time, and let the nodes catch up.",
    subjects: Subjects::Every(&[NODE]),
    check: Check::Upgrade(check),
};

fn kubelets(snapshot: &Snapshot) -> impl Iterator<Item = (&Object, Release)> {
    snapshot.all(NODE).filter_map(|node| Some((node, node.str(VERSION).parse().ok()?)))
}

fn newest(snapshot: &Snapshot) -> Option<(&Object, Release)> {
    kubelets(snapshot).max_by_key(|(_, version)| (version.series(), version.patch))
}

fn check<'a>(cx: &Context<'a>, upgrade: &Upgrade) -> Vec<Finding<'a>> {
    if !upgrade.is_of(&KUBERNETES) {
        return Vec::new();
    }
    if upgrade.is_minor() != Some(false) {
        let why = "only OpenShift records them; see the API server's metric apiserver_requested_deprecated_apis";
        upgrade.cannot_tell("requests for removed APIs", why);
    }
    let to = &upgrade.to;
    let judge = |(node, version): (&'a Object, Release)| {
        let ahead = to.minor.saturating_sub(version.minor);
        let next = format!("Update to {}.{} first", version.major, version.minor.saturating_add(1));
        let (why, cure) = match () {
            () if to.major != version.major => {
                ("which is of another major version", "Name a version of Kubernetes".into())
            }
            () if to.minor < version.minor => ("and a cluster cannot go back", "Choose a later version".into()),
            () if ahead > 1 && Node(node).is_only_control_plane() => ("and a minor version cannot be skipped", next),
            () if ahead > 3 => {
                ("and a kubelet may be at most three minor versions behind", "Update the nodes first".into())
            }
            () => return None,
        };
        let summary = format!("the cluster cannot go to {to}: node {} runs {version}, {why}", node.name());
        Some(Finding::on(node, summary).one_per(why).field(node, VERSION).say(cure))
    };
    kubelets(cx).filter_map(judge).collect()
}
