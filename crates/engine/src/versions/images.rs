//! Resolves a tag as the cluster would: through its mirrors, and with its pull secrets if the user has no login.

use cluster::live::Cluster;
use model::image::Image;
use model::{Kind, ObjectRef, Resource, Value};
use repo::registry::{Build, Logins, Refusal, resolve};

use crate::Error;

pub(super) async fn build_of(image: &Image, catalog: &ObjectRef, cluster: Option<&Cluster>) -> Result<Build, Error> {
    let mirrors = async |group, version: &str, kind, field| -> Vec<Value> {
        let resource =
            Resource { version: version.into(), namespaced: false, ..Resource::presumed(Kind::new(group, kind)) };
        let Some(cluster) = cluster else { return Vec::new() };
        let sets = cluster.list(&resource, "", &[]).await.unwrap_or_default();
        sets.iter()
            .filter_map(|set| serde_json::from_value::<Vec<Value>>(set["spec"][field].clone()).ok())
            .flatten()
            .collect()
    };
    let by_tag = mirrors("config.openshift.io", "v1", "ImageTagMirrorSet", "imageTagMirrors").await;
    let by_digest = [
        mirrors("config.openshift.io", "v1", "ImageDigestMirrorSet", "imageDigestMirrors").await,
        mirrors("operator.openshift.io", "v1alpha1", "ImageContentSourcePolicy", "repositoryDigestMirrors").await,
    ];
    let (mut logins, mut secrets, mut failures) = (Logins::local().map_err(Error::Request)?, cluster, Vec::new());
    let sources = image.sources(&by_tag, &by_digest.concat());
    if sources.is_empty() {
        let why = "only by tag; pinned, it needs an ImageDigestMirrorSet";
        return Err(Error::Request(format!("the cluster's mirror sets let it pull {} {why}", image.name)));
    }
    for source in sources {
        let mut answer = resolve(&source, &logins).await;
        if let (Err(Refusal::Login(_)), Some(cluster)) = (&answer, secrets) {
            add_pull_secrets(&mut logins, cluster, catalog).await;
            (answer, secrets) = (resolve(&source, &logins).await, None);
        }
        match answer {
            Ok(build) => return Ok(build),
            Err(Refusal::Login(why) | Refusal::Other(why)) => failures.push(why),
        }
    }
    Err(Error::Request(failures.join("; ")))
}

async fn add_pull_secrets(logins: &mut Logins, cluster: &Cluster, catalog: &ObjectRef) {
    let live = cluster.get(&Resource::presumed(catalog.as_kind()), catalog).await.ok().flatten().unwrap_or_default();
    let own = live["spec"]["secrets"]
        .as_array()
        .into_iter()
        .flatten()
        .filter_map(|name| Some((catalog.namespace.as_str(), name.as_str()?)));
    for (namespace, name) in own.chain([("openshift-config", "pull-secret")]) {
        if let Some(encoded) = cluster.pull_secret(namespace, name).await {
            logins.add_secret(format!("Secret {namespace}/{name}"), &encoded);
        }
    }
}
