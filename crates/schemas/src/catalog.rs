//! Chooses the schema for an object, and remembers the verdicts.

use std::collections::HashMap;
use std::hash::{BuildHasher, RandomState};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};

use objects::schema::{Misfit, Mismatch, Origin, Validator, Verdict, is_unfilled};
use objects::text::enumerate;
use objects::{Kind, Value};

use crate::schema::{Schema, Shape};
use crate::{apis, built_in, crd, walk};

/// All schemas of one run: the built-in ones, and those of the CRDs that lie in a repository.
#[derive(Default)]
pub struct Catalog {
    strays: Vec<Value>,
    /// The `apiVersion` and kind of all that the strays define.
    defined: Vec<(String, String)>,
    /// What has been asked so far, by `apiVersion` and kind.
    judges: Mutex<Judges>,
}

type Judges = HashMap<(String, String), Vec<Arc<Judge>>>;

/// Judges the objects of one API, on clusters that have the same CRD for it and the same version.
struct Judge {
    /// The `spec.versions` of the deployed CRD, or null.
    versions: Value,
    kubernetes: Option<u32>,
    basis: OnceLock<Basis>,
    hasher: RandomState,
    /// The objects that have been judged, by their hash.
    verdicts: Mutex<HashMap<u64, (Value, Arc<Verdict>)>>,
}

#[derive(Default)]
struct Basis {
    unserved: Option<Mismatch>,
    /// The schemas that the cluster may have. The one that an object fits best counts.
    schemas: Vec<(Origin, Schema)>,
    /// The built-in schema, if CRDs of the repository stand in for it. Those may be old, and lack fields that it has.
    newer: Option<Schema>,
}

fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl std::fmt::Debug for Catalog {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Catalog").field("defined", &self.defined).finish_non_exhaustive()
    }
}

impl Catalog {
    /// `crds` are those that the repository holds, whether or not it deploys them.
    pub fn new(crds: Vec<Value>) -> Self {
        let mut defined = Vec::new();
        for one in &crds {
            let (group, kind) = (one.str("spec.group"), one.str("spec.names.kind"));
            defined.extend(crd::served(one).map(|version| (format!("{group}/{}", version.str("name")), kind.into())));
        }
        defined.sort();
        defined.dedup();
        Catalog { strays: crds, defined, ..Catalog::default() }
    }

    fn judge_of(&self, api_version: &str, kind: &str, versions: &Value, kubernetes: Option<u32>) -> Arc<Judge> {
        // Comparing two large schemas is slow, and they mostly are the very same.
        let is_same = |other: &Value| std::ptr::eq(other.as_list(), versions.as_list()) || other == versions;
        let mut judges = locked(&self.judges);
        let judges = judges.entry((api_version.into(), kind.into())).or_default();
        if let Some(judge) = judges.iter().find(|judge| judge.kubernetes == kubernetes && is_same(&judge.versions)) {
            return judge.clone();
        }
        let (basis, hasher, verdicts) = Default::default();
        let judge = Arc::new(Judge { versions: versions.clone(), kubernetes, basis, hasher, verdicts });
        judges.push(judge.clone());
        judge
    }

    fn basis(&self, api_version: &str, name: &str, deployed: Option<&Value>, kubernetes: Option<u32>) -> Basis {
        let kind = Kind::of(api_version, name);
        let wanted = api_version.rsplit('/').next().unwrap_or_default();
        let whole = |origin, schema| (origin, built_in::whole_object(schema, kind, origin));
        let read = |origin, one: &Value| {
            let version = crd::served(one).find(|version| version.str("name") == wanted)?;
            Some(whole(origin, crd::read(version.at("schema.openAPIV3Schema"))))
        };
        if let Some(deployed) = deployed {
            let schemas = Vec::from_iter(read(Origin::DeployedCrd, deployed));
            let served = enumerate(crd::served(deployed).map(|version| version.str("name")));
            let misfit = Misfit::Refused(format!("is {wanted}, and the CRD serves {served}"));
            let unserved =
                schemas.is_empty().then(|| Mismatch { pointer: "/apiVersion".into(), misfit, is_sure: true });
            return Basis { unserved, schemas, newer: None };
        }
        let api = built_in::apis_of(name).iter().find(|api| api.api_version == api_version);
        let own = api.and_then(|api| Some(whole(api.entry.origin, Arc::unwrap_or_clone(api.entry.schema()?))));
        let defines = |one: &&Value| one.str("spec.group") == kind.group && one.str("spec.names.kind") == name;
        let strays = Vec::from_iter(self.strays.iter().filter(defines).filter_map(|one| read(Origin::StrayCrd, one)));
        if !strays.is_empty() {
            return Basis { unserved: None, schemas: strays, newer: own.map(|(_, schema)| schema) };
        }
        let unserved = match api {
            Some(api) => apis::out_of_range(api, kubernetes),
            None => apis::unknown(api_version, name, &self.defined),
        };
        let is_custom = kind.group.contains('.') && unserved.is_none();
        let metadata_only = || is_custom.then(|| whole(Origin::Nowhere, Schema::of(Shape::Any)));
        Basis { schemas: Vec::from_iter(own.or_else(metadata_only)), unserved, newer: None }
    }
}

impl Basis {
    fn judge(&self, object: &Value, kubernetes: Option<u32>) -> Verdict {
        let verdicts = self.schemas.iter().map(|(origin, schema)| walk::judge(object, schema, *origin, kubernetes));
        let faults =
            |verdict: &Verdict| verdict.mismatches.iter().filter(|one| one.misfit != Misfit::Defaulted).count();
        let mut verdict = verdicts.min_by_key(faults).unwrap_or_default();
        if let Some(newer) = self.newer.as_ref().filter(|_| faults(&verdict) > 0) {
            let second = walk::judge(object, newer, Origin::Operator, kubernetes).mismatches;
            verdict.mismatches.retain(|one| {
                !matches!(one.misfit, Misfit::Unknown(_)) || second.iter().any(|other| other.pointer == one.pointer)
            });
        }
        verdict.mismatches.extend(self.unserved.clone());
        verdict
    }
}

impl Validator for Catalog {
    fn judge(&self, object: &Value, crd: Option<&Value>, kubernetes: Option<u32>) -> Arc<Verdict> {
        let (api_version, kind) = (object.str("apiVersion"), object.str("kind"));
        if is_unfilled(api_version) || is_unfilled(kind) {
            return Arc::default();
        }
        let crd = crd.filter(|crd| crd::served(crd).next().is_some());
        let versions = crd.map(|crd| crd.at("spec.versions").clone()).unwrap_or_default();
        let judge = self.judge_of(api_version, kind, &versions, kubernetes);
        let hash = judge.hasher.hash_one(object);
        if let Some((_, verdict)) = locked(&judge.verdicts).get(&hash).filter(|(known, _)| known == object) {
            return verdict.clone();
        }
        let basis = judge.basis.get_or_init(|| self.basis(api_version, kind, crd, kubernetes));
        let verdict = Arc::new(basis.judge(object, kubernetes));
        locked(&judge.verdicts).insert(hash, (object.clone(), verdict.clone()));
        verdict
    }
}
