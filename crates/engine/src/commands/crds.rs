//! The CRDs that a user gives to `check`, in files or on a cluster.

use std::path::PathBuf;

use cluster::live::{Cluster, Target};
use objects::Value;
use products::kubernetes::CRD;

use crate::error::{CommandError, Error};

pub(super) fn in_files(paths: &[PathBuf]) -> Result<Vec<Value>, Error> {
    let mut all = Vec::new();
    for path in paths {
        let unreadable = |why: repo::Error| CommandError::CrdsUnreadable { path: path.clone(), source: why.into() };
        let values = repo::read_values(path).map_err(unreadable)?;
        if values.iter().all(|value| value.str("kind") != CRD.name) {
            return Err(CommandError::NoCrds(path.clone()).into());
        }
        all.extend(values);
    }
    Ok(all)
}

/// All CRDs of a cluster, read with one request.
pub async fn cluster_crds(target: &Target) -> Result<Vec<Value>, Error> {
    let cluster = Cluster::connect(target).await?;
    let listed =
        cluster.list(&products::registry().resource(CRD), "", &[]).await.map_err(CommandError::CrdsNotListed)?;
    let whole = |mut crd: Value| {
        // The items of a list do not repeat their kind.
        crd.set("kind", CRD.name.into());
        crd
    };
    Ok(listed.into_iter().filter_map(|crd| serde_json::from_value(crd).ok()).map(whole).collect())
}
