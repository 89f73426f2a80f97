//! A repository as its deployment tool would see it: each app with all that it renders.

use std::collections::BTreeSet;
use std::ops::Deref;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use api::{Gap, Sealed};
use objects::{Kind, ObjectRef, Value};

use super::reconciler::Reconciler;

/// One root and all the apps that it leads to. Several roots are alternatives.
#[derive(Clone, Debug, Default)]
pub struct Tree {
    /// The root's path in the checkout.
    pub root: String,
    /// The apps, with the root first and each app before its children.
    pub apps: Vec<Rendered>,
    pub faults: Vec<Fault>,
    pub gaps: Vec<Gap>,
    pub platform: Platform,
    /// It is set if Flux deploys the tree, whose apps are then its Kustomizations and HelmReleases.
    pub reconciler: Option<Reconciler>,
    pub usage: Usage,
    /// The words, such as `${DOMAIN}`, that something replaces in the root before it is applied.
    pub variables: BTreeSet<String>,
    /// Whether some file of the repository speaks of Argo CD's global projects.
    pub may_have_global_projects: bool,
    pub repeated_keys: Vec<KeyInFile>,
}

/// What is known of how a tree is deployed, from most to least.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Usage {
    /// It is a root, and is applied as it was rendered.
    #[default]
    Deployed,
    /// It may be all of an app that is kept elsewhere, whose namespace and neighbours are not known.
    Alone,
    /// It is a base or some files, to which an overlay may add.
    Part,
    /// Nothing seems to deploy it, such as an example or a file that its kustomization does not list.
    Unused,
    /// It has been switched off or archived.
    Retired,
}

/// The cluster that a tree is for, as far as that is known.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Platform {
    /// The minor version of Kubernetes, such as 31 for 1.31. It is also set for a version of OpenShift.
    pub kubernetes: Option<u32>,
    /// The minor version of OpenShift, such as 18 for 4.18.
    pub openshift: Option<u32>,
}

#[derive(Clone, Debug, Default)]
pub struct Rendered {
    /// The manifest that declares the app, or `None` for the root.
    pub application: Option<Manifest>,
    /// The place of the Application or ApplicationSet that declares the app.
    pub parent: Option<Place>,
    pub manifests: Vec<Manifest>,
    /// Whether one of the app's sources could not be rendered.
    pub is_partial: bool,
    /// Whether its chart was rendered without values that it will be given. That bears on the apps below it too.
    pub lacks_values: bool,
    /// Whether it was rendered without some of its patches.
    pub lacks_patches: bool,
}

/// The index of an app in its tree, and of a manifest in that app.
pub type Place = (usize, usize);

/// An object as it was rendered. Only the values of a Secret are left out.
#[derive(Clone, Debug, Default)]
pub struct Manifest {
    /// The object's identity, with the namespace that it lands in. That is empty if nothing says which.
    pub id: ObjectRef,
    pub body: Value,
    /// The files that the manifest may come from. Those that override others come first.
    pub files: Arc<[PathBuf]>,
    /// The file that holds the manifest, if the renderer tells.
    pub file: Option<PathBuf>,
    /// For a Secret, the whole manifest with its values. It is missing if the rendering came from the cache.
    pub secret: Option<Sealed>,
    /// For a Secret, a digest of each value, by which two versions are told apart. The cache has these too.
    pub digests: Option<Sealed>,
    pub repeated_keys: Vec<RepeatedKey>,
}

/// A key that one map of a manifest has more than once. The body holds only its last value.
#[derive(Clone, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub struct RepeatedKey {
    pub pointer: String,
    pub loses_value: bool,
}

/// A repeated key in a kustomization, a patch or a file of values.
#[derive(Clone, Debug)]
pub struct KeyInFile {
    /// The index of the app that reads the file.
    pub app: usize,
    pub file: PathBuf,
    pub line: usize,
    pub key: RepeatedKey,
    pub is_values: bool,
}

impl Deref for Manifest {
    type Target = Value;

    fn deref(&self) -> &Value {
        &self.body
    }
}

impl Manifest {
    pub fn kind(&self) -> Kind<'_> {
        self.id.as_kind()
    }

    pub fn name(&self) -> &str {
        &self.id.name
    }

    pub fn namespace(&self) -> &str {
        &self.id.namespace
    }

    pub fn whole(&self) -> Sealed {
        self.secret.clone().unwrap_or_else(|| Sealed::new(&self.body))
    }

    /// Whether both are Secrets, and differ in their values.
    pub fn has_other_secrets_than(&self, other: &Manifest) -> bool {
        self.digests.as_ref().zip(other.digests.as_ref()).is_some_and(|(own, theirs)| own != theirs)
    }

    pub fn title(&self) -> String {
        format!("{} {}", self.id.kind, self.id.name)
    }

    pub fn annotation(&self, key: &str) -> &str {
        self.at("metadata.annotations").get(key).as_str()
    }
}

/// What kept a part of the tree from being rendered, where the repository is to blame.
#[derive(Clone, Debug)]
pub struct Fault {
    pub kind: FaultKind,
    pub summary: String,
    /// The index of the app whose source has the fault.
    pub app: usize,
    pub at: Spot,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FaultKind {
    Missing,
    /// A file is missing that the user is meant to make before the first rollout.
    Unmade,
    /// The values of a chart that was not rendered seem to name a folder, which is not there.
    Presumed,
    /// A file or a template is wrong, whatever is deployed with it.
    Syntax,
    Build,
    Generator,
}

impl Fault {
    pub fn file_with_syntax_error(&self) -> Option<&Path> {
        match (self.kind, &self.at) {
            (FaultKind::Syntax, Spot::Line(file, _)) => Some(file),
            _ => None,
        }
    }
}

/// Where a finding is, before the source files have been searched for it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Spot {
    Line(PathBuf, usize),
    /// A field, given by its JSON pointer. If the field holds a script, `line` is the text of one of its lines.
    Field {
        place: Place,
        pointer: String,
        line: Option<String>,
    },
}

/// A mechanical repair of one manifest.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Edit {
    pub place: Place,
    pub pointer: String,
    pub change: EditKind,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum EditKind {
    Set(serde_json::Value),
    /// Puts quotes around the scalar as it is written.
    Quote,
    /// Adds an item to the list.
    Append(serde_json::Value),
    /// Adds a manifest as a document of its own, at the end of this manifest's file.
    Beside(serde_json::Value),
}

/// What bringing a tree up involves besides its manifests.
#[derive(Clone, Debug, Default)]
pub struct Extras {
    /// The Secrets that nothing in the tree provides, each with the first object that uses it.
    pub secrets: Vec<(ObjectRef, ObjectRef)>,
    /// The objects that the tree's Jobs create, each with the app of its Job. `None` stands for the root.
    pub made: Vec<(ObjectRef, Option<ObjectRef>)>,
    /// The CronJobs that would fight a rollout, each with what it does.
    pub sweepers: Vec<(ObjectRef, &'static str)>,
    /// The Jobs that approve InstallPlans.
    pub approvers: Vec<ObjectRef>,
}

/// The JSON pointer of an annotation.
pub fn annotation_pointer(key: &str) -> String {
    below("/metadata/annotations", key)
}

/// The JSON pointer of a key below another pointer.
pub fn below(pointer: &str, key: &str) -> String {
    format!("{pointer}/{}", key.replace('~', "~0").replace('/', "~1"))
}

impl Tree {
    pub fn manifest(&self, (app, index): Place) -> Option<&Manifest> {
        self.apps.get(app)?.manifests.get(index)
    }

    pub fn places(&self) -> impl Iterator<Item = (Place, &Manifest)> {
        let apps = self.apps.iter().enumerate();
        apps.flat_map(|(app, rendered)| {
            rendered.manifests.iter().enumerate().map(move |(index, manifest)| ((app, index), manifest))
        })
    }
}
