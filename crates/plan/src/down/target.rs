//! What `down` can be asked to remove.

use std::collections::BTreeSet;
use std::fmt;

use analysis::Inventory;
use api::change::Stack;
use objects::{Object, ObjectRef};
use products::argocd::{APPLICATION, APPLICATION_SET, apps_listing};

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Target {
    /// An Application, a Kustomization or a HelmRelease.
    App(ObjectRef),
    /// What Git has dropped from this app.
    Pruned(ObjectRef),
    Namespace(String),
    /// By its package. Without a namespace, wherever it is installed.
    Operator {
        package: String,
        namespace: Option<String>,
    },
    /// One tree, with what `up` applied to start it.
    Tree {
        roots: BTreeSet<ObjectRef>,
        with_argocd: bool,
    },
}

impl fmt::Display for Target {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Target::App(app) if app.as_kind() != APPLICATION => f.write_str(&products::flux::full_name(app)),
            Target::App(app) => write!(f, "app/{}", app.path()),
            Target::Pruned(app) => write!(f, "app/{} --pruned", app.path()),
            Target::Namespace(name) => write!(f, "namespace/{name}"),
            Target::Operator { package, namespace: None } => write!(f, "operator/{package}"),
            Target::Operator { package, namespace: Some(namespace) } => write!(f, "operator/{package} -n {namespace}"),
            Target::Tree { roots, .. } => {
                write!(f, "--all app/{}", roots.first().map(ObjectRef::path).unwrap_or_default())
            }
        }
    }
}

/// The trees of the cluster, each as the objects that start it.
pub fn roots(inventory: &Inventory<'_>, stacks: &[Stack]) -> Vec<BTreeSet<ObjectRef>> {
    let is_free = |object: &&Object| {
        let is_recorded = stacks.iter().any(|stack| stack.roots.contains(object.id()));
        let is_generated = inventory.parent(object).is_some_and(|set| set.kind() == APPLICATION_SET);
        !is_recorded && !is_generated && apps_listing(inventory, object).iter().all(|app| app.id() == object.id())
    };
    let free = inventory.all(APPLICATION).chain(inventory.all(APPLICATION_SET)).filter(is_free);
    stacks.iter().map(|stack| stack.roots.clone()).chain(free.map(|root| [root.id().clone()].into())).collect()
}

/// The record without the Jobs of apps that have gone, which must run again when those come back.
pub fn surviving(inventory: &Inventory<'_>, stack: &Stack) -> Stack {
    let rows = inventory.all(APPLICATION).flat_map(|app| products::argocd::App(app).resources());
    let listed: BTreeSet<_> = rows.map(|row| row.id()).collect();
    let is_kept =
        |job: &&ObjectRef| [&listed, &stack.created, &stack.prerequisites].iter().any(|all| all.contains(job));
    Stack { done: stack.done.iter().filter(is_kept).cloned().collect(), ..stack.clone() }
}
