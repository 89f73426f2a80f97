//! What an AppProject of a repository permits, as Argo CD decides it.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use objects::Value;
use objects::text::{glob, glob_matches};

use crate::kubernetes::SECRET;
use crate::kubernetes::rollout::{Item, Rollout};

const LOCAL: Cluster<'static> = Cluster { name: "in-cluster", server: "https://kubernetes.default.svc" };
const SECRET_TYPE: &str = "argocd.argoproj.io/secret-type";

/// A cluster, or the patterns for clusters in one of a project's destinations.
#[derive(Clone, Copy)]
struct Cluster<'a> {
    name: &'a str,
    server: &'a str,
}

impl<'a> Cluster<'a> {
    fn of(destination: &'a Value) -> Self {
        Cluster { name: destination.str("name"), server: destination.str("server") }
    }
}

/// A Secret that registers a repository or a cluster. A value that the tree does not hold is empty.
struct Registration {
    project: String,
    name: String,
    /// The repository's URL, or the cluster's server.
    address: String,
    namespaces: String,
}

fn registrations(rollout: &Rollout<'_>, secret_type: &str) -> Vec<Registration> {
    let secrets = rollout.all(SECRET).filter(|one| one.at("metadata.labels").get(SECRET_TYPE).as_str() == secret_type);
    let read = |secret: Item<'_>| {
        let value = |key: &str| {
            let decoded = || String::from_utf8(STANDARD.decode(secret.get("data").text(key)?).ok()?).ok();
            secret.get("stringData").text(key).map(String::from).or_else(decoded).unwrap_or_default().trim().to_owned()
        };
        let address = value(if secret_type == "cluster" { "server" } else { "url" });
        Registration { project: value("project"), name: value("name"), address, namespaces: value("namespaces") }
    };
    secrets.map(read).collect()
}

/// An AppProject, with the repositories and clusters whose Secrets add them to it.
pub(super) struct Project<'a> {
    spec: &'a Value,
    name: &'a str,
    repositories: Vec<Registration>,
    /// All registered clusters, of any project.
    clusters: Vec<Registration>,
}

/// A pattern that starts with `!` matches all that the rest of it does not.
fn matches(pattern: &str, text: &str, by_segment: bool) -> bool {
    match pattern.strip_prefix('!') {
        Some(denied) => !glob(denied, by_segment)(text),
        None => pattern == "*" || glob(pattern, by_segment)(text),
    }
}

/// A repository's URL, or a pattern for one, in the form in which Argo CD compares them.
fn comparable(url: &str) -> String {
    let url = url.trim().to_lowercase();
    let (mark, url) = url.strip_prefix('!').map_or(("", url.as_str()), |rest| ("!", rest));
    let url = url.trim_end_matches('/').trim_end_matches(".git");
    let plain = match url.strip_prefix("ssh://") {
        Some(rest) => rest.into(),
        None if url.contains('@') && !url.contains("://") => url.replacen(':', "/", 1),
        None => url.to_owned(),
    };
    format!("{mark}{plain}")
}

impl<'a> Project<'a> {
    pub(super) fn of(rollout: &Rollout<'a>, project: Item<'a>) -> Self {
        let (spec, name) = (project.manifest.get("spec"), project.manifest.name());
        let mut repositories = registrations(rollout, "repository");
        repositories.retain(|repository| repository.project == name);
        Project { spec, name, repositories, clusters: registrations(rollout, "cluster") }
    }

    pub(super) fn permits_repository(&self, url: &str) -> bool {
        let url = comparable(url);
        let is_match = |pattern: &str| {
            let pattern = comparable(pattern);
            // Argo CD's `**` crosses slashes wherever it stands.
            matches(&pattern.replace("**", "*"), &url, !pattern.contains("**")) || pattern == "**"
        };
        let listed = || self.spec.strings("sourceRepos");
        let is_scoped = self.repositories.iter().any(|one| one.address.is_empty() || is_match(&one.address));
        (is_scoped || listed().any(is_match)) && listed().all(|pattern| !pattern.starts_with('!') || is_match(pattern))
    }

    /// Whether an app with this destination may deploy to the namespace. An app gives either the name or the address of
    /// its cluster. If the tree does not tell the other, it is enough that some value of it would be permitted.
    pub(super) fn permits_namespace(&self, destination: &Value, namespace: &str) -> bool {
        let given = Cluster::of(destination);
        if let Some(known) = self.registration(given) {
            return self.permits(Cluster { name: &known.name, server: &known.address }, namespace);
        }
        if given.name == LOCAL.name {
            return self.permits(LOCAL, namespace);
        }
        let listed = self.spec.list("destinations").iter().map(Cluster::of);
        let scoped = self.scoped().map(|one| Cluster { name: &one.name, server: "*" });
        let unlisted = if given.server == LOCAL.server { LOCAL } else { Cluster { name: "other", server: "other" } };
        listed.chain(scoped).chain([unlisted]).any(|guess| match given.server {
            "" => self.permits(Cluster { name: given.name, ..guess }, namespace),
            server => self.permits(Cluster { server, ..guess }, namespace),
        })
    }

    /// Whether the project takes only its own clusters, and the tree registers this one for another project or for
    /// none.
    pub(super) fn rules_out_cluster(&self, destination: &Value, is_tree_whole: bool) -> bool {
        let given = Cluster::of(destination);
        let is_foreign = match self.registration(given) {
            Some(known) => known.project != self.name,
            None => {
                let is_local = given.name == LOCAL.name || given.server == LOCAL.server;
                is_local && is_tree_whole && self.scoped().all(|one| !one.address.is_empty())
            }
        };
        is_foreign && self.spec.flag("permitOnlyProjectScopedClusters")
    }

    fn scoped(&self) -> impl Iterator<Item = &Registration> {
        self.clusters.iter().filter(|cluster| cluster.project == self.name)
    }

    fn registration(&self, given: Cluster<'_>) -> Option<&Registration> {
        let mut known = self.clusters.iter().filter(|one| !one.address.is_empty());
        known.find(|one| one.address == given.server || (given.server.is_empty() && one.name == given.name))
    }

    fn permits(&self, cluster: Cluster<'_>, namespace: &str) -> bool {
        let is_scoped = |one: &Registration| {
            let is_listed = one.namespaces.is_empty() || one.namespaces.split(',').any(|own| own.trim() == namespace);
            is_listed && (one.address.is_empty() || one.address == cluster.server)
        };
        let mut is_permitted = self.scoped().any(is_scoped);
        for entry in self.spec.list("destinations") {
            let (patterns, namespaces) = (Cluster::of(entry), entry.str("namespace"));
            let by_name = !cluster.name.is_empty() && matches(patterns.name, cluster.name, false);
            let by_server = !cluster.server.is_empty() && matches(patterns.server, cluster.server, false);
            let by_namespace = matches(namespaces, namespace, false);
            if (by_name || by_server) && by_namespace {
                is_permitted = true;
            } else if (!by_name && patterns.name.starts_with('!'))
                || (!by_server && patterns.server.starts_with('!') && by_namespace)
                || (!by_namespace && namespaces.starts_with('!') && by_server)
            {
                return false;
            }
        }
        is_permitted
    }
}

/// Whether the project lists this namespace as one in which its apps may be declared.
pub(super) fn takes_apps_from(project: &Value, namespace: &str) -> bool {
    project.strings("spec.sourceNamespaces").any(|pattern| {
        match pattern.strip_prefix('/').and_then(|rest| rest.strip_suffix('/')) {
            // Argo CD's expressions have features that ours lack, so one that does not compile may well match.
            Some(expression) => regex::Regex::new(expression).ok().is_none_or(|regex| regex.is_match(namespace)),
            None => glob_matches(pattern, namespace),
        }
    })
}

/// Whether a controller's resource, such as an ExternalSecret, may make a Secret that adds to a project.
pub(super) fn may_be_widened(rollout: &Rollout<'_>) -> bool {
    let makers = rollout.items.iter().filter(|item| item.kind() != SECRET && item.kind().name.contains("Secret"));
    makers.map(|item| item.body.to_string()).any(|text| text.contains(SECRET_TYPE) && text.contains("\"project\""))
}
