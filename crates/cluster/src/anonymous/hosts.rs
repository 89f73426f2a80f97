//! The short names of machines and of the cluster. They are also parts of other names, such as those of static pods.

use std::collections::{BTreeMap, BTreeSet};

use analysis::Snapshot;
use objects::text::{has_word, pattern};
use products::kubernetes::{NODE, POD, SERVICE};
use products::metal3::HOST;
use products::openshift::{INFRASTRUCTURE, MACHINE};

/// A machine of such a name reveals nothing, and rules read these words in roles, labels and messages.
const COMMON_WORDS: &str = "cluster control-plane controlplane default host infra kubernetes localhost master node \
                            openshift server worker";

/// Every name by which the snapshot knows a machine, with its domain if it has one.
pub(super) fn machine_names(snapshot: &Snapshot) -> BTreeSet<&str> {
    let mut names = BTreeSet::new();
    for machine in snapshot.all(NODE).chain(snapshot.all(HOST)) {
        names.extend([machine.name()].into_iter().chain(machine.label("kubernetes.io/hostname")));
    }
    for machine in snapshot.all(MACHINE) {
        let addresses = machine.list("status.addresses").iter().map(|address| address.str("address"));
        names.extend(addresses.chain([machine.str("status.nodeRef.name")]));
    }
    names.extend(snapshot.all(POD).map(|pod| pod.str("spec.nodeName")));
    names.retain(|name| !name.is_empty() && name.parse::<std::net::IpAddr>().is_err());
    names
}

#[derive(Default)]
pub(super) struct Hosts {
    machines: BTreeSet<String>,
    clusters: BTreeSet<String>,
    services: BTreeSet<String>,
}

impl Hosts {
    pub(super) fn add_machine(&mut self, name: &str) {
        self.machines.extend(name.split('.').next().map(str::to_lowercase));
    }

    /// The installer names a cluster's machines after the cluster, with five random characters behind that.
    pub(super) fn add_cluster_of(&mut self, snapshot: &Snapshot) {
        for name in snapshot.all(INFRASTRUCTURE).filter_map(|one| one.text("refloat.infrastructure.name")) {
            let stem = name.rsplit_once('-').map(|(stem, _)| stem);
            let stem = stem.filter(|stem| stem.contains(|c: char| !c.is_ascii_alphabetic()));
            self.clusters.extend([name].into_iter().chain(stem).map(str::to_lowercase));
        }
        self.services.extend(snapshot.all(SERVICE).map(|service| service.name().to_owned()));
    }

    pub(super) fn learn(&mut self, key: &str, text: &str) {
        // Clouds name a machine after its address, and a message may name one that is gone.
        for found in pattern!(r"(?-u)\b(?:ip|ec2)(?:-[0-9]{1,3}){4}\b").find_iter(text) {
            self.machines.insert(found.as_str().into());
        }
        if matches!(key, "server" | "repoURL" | "url" | "endpoint" | "address" | "image") {
            let bare =
                pattern!(r"(?-u)(?:://|^git@)([A-Za-z][\w-]*)(?:[:/]|$)|^([A-Za-z][\w-]*):[0-9]+/").captures(text);
            let bare = bare.and_then(|found| found.get(1).or(found.get(2))).map(|host| host.as_str().to_lowercase());
            // Such a short word, like `git`, is more often something else.
            self.machines.extend(bare.filter(|host| host.len() > 3 && !self.services.contains(host)));
        }
        if key == "kubernetes.io/hostname" && text.parse::<std::net::IpAddr>().is_err() {
            self.add_machine(text);
        }
    }

    /// Numbers the names in their order, so that a report lists machines as it did before.
    pub(super) fn numbered(self) -> Numbered {
        let mut stand_ins = BTreeMap::new();
        for (word, names) in [("machine", &self.machines), ("site", &self.clusters)] {
            let width = names.len().to_string().len();
            let is_private = |name: &&String| name.contains(char::is_alphabetic) && !has_word(COMMON_WORDS, name);
            for (number, name) in (1..).zip(names.iter().filter(is_private)) {
                stand_ins.insert(name.clone(), format!("{word}{number:0width$}"));
            }
        }
        Numbered { longest: stand_ins.keys().map(String::len).max().unwrap_or(0), stand_ins }
    }
}

pub(super) struct Numbered {
    stand_ins: BTreeMap<String, String>,
    longest: usize,
}

impl Numbered {
    pub(super) fn occurs_in(&self, text: &str) -> bool {
        self.replace(text) != text
    }

    /// Replaces each name that has no letter or digit next to it. Of two that start together, the longer counts.
    pub(super) fn replace(&self, text: &str) -> String {
        let lower = text.to_ascii_lowercase();
        let words: Vec<_> = pattern!(r"[A-Za-z0-9]+").find_iter(text).map(|word| word.range()).collect();
        let (mut replaced, mut done) = (String::new(), 0);
        for (index, first) in words.iter().enumerate() {
            let ends =
                words.iter().skip(index).map(|word| word.end).take_while(|end| end - first.start <= self.longest);
            let known = ends.filter_map(|end| Some((end, self.stand_ins.get(lower.get(first.start..end)?)?))).last();
            if let Some(((end, stand_in), before)) = known.zip(text.get(done..first.start)) {
                replaced.extend([before, stand_in]);
                done = end;
            }
        }
        replaced + text.get(done..).unwrap_or_default()
    }
}
