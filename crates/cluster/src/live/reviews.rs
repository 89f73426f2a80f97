//! Asks the API server who a token stands for, and what a user may do.

use api::change::Right;
use http::Method;
use plan::requests::ApiError;
use serde::Deserialize;
use serde_json::{Value, json};

use super::Cluster;

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub struct User {
    pub username: String,
    uid: String,
    groups: Vec<String>,
    /// OpenShift keeps a token's scopes here.
    extra: Option<Value>,
}

impl User {
    /// The user as another cluster is asked about them. A name that each cluster gives out for itself, such as that of
    /// a ServiceAccount or of `system:masters`, means someone else there. So it gets the prefix `hub:`.
    pub fn as_visitor(&self) -> User {
        let abroad = |name: &String| match ["system:", "kube:", "kubeadm:"].iter().any(|own| name.starts_with(own)) {
            true => format!("hub:{name}"),
            false => name.clone(),
        };
        let (username, groups) = (abroad(&self.username), self.groups.iter().map(abroad).collect());
        User { username, uid: String::new(), groups, extra: self.extra.clone() }
    }
}

impl Cluster {
    /// The name under which the server knows the user.
    pub async fn user(&self) -> Option<String> {
        let review = json!({"apiVersion": "authentication.k8s.io/v1", "kind": "SelfSubjectReview"});
        let name = match self.api.ask(Method::POST, "/apis/authentication.k8s.io/v1/selfsubjectreviews", &review).await
        {
            Ok(answer) => answer["status"]["userInfo"]["username"].clone(),
            // Before Kubernetes 1.28 only OpenShift can tell.
            Err(_) => self.api.ask(Method::GET, "/apis/user.openshift.io/v1/users/~", &Value::Null).await.ok()?
                ["metadata"]["name"]
                .clone(),
        };
        name.as_str().map(String::from)
    }

    /// The user whom the token belongs to. `None` if the server does not accept the token.
    pub async fn bearer_of(&self, token: &str) -> Result<Option<User>, ApiError> {
        let review = json!({"apiVersion": "authentication.k8s.io/v1", "kind": "TokenReview", "spec": {"token": token}});
        let answer = self.api.ask(Method::POST, "/apis/authentication.k8s.io/v1/tokenreviews", &review).await?;
        let user = User::deserialize(&answer["status"]["user"]).ok();
        Ok(user.filter(|user| answer["status"]["authenticated"] == true && !user.username.is_empty()))
    }

    pub async fn may(&self, right: &Right) -> Result<bool, ApiError> {
        self.review("SelfSubjectAccessReview", json!({}), right).await
    }

    pub async fn allows(&self, user: &User, right: &Right) -> Result<bool, ApiError> {
        let subject = json!({"user": user.username, "uid": user.uid, "groups": user.groups, "extra": user.extra});
        self.review("SubjectAccessReview", subject, right).await
    }

    async fn review(&self, kind: &str, mut spec: Value, right: &Right) -> Result<bool, ApiError> {
        match right {
            Right::Kubernetes { verb, group, resource, namespace, name } => {
                let (resource, subresource) = resource.split_once('/').unwrap_or((resource, ""));
                spec["resourceAttributes"] = json!({"verb": verb, "group": group, "resource": resource,
                    "subresource": subresource, "namespace": namespace, "name": name});
            }
            Right::Path(path) => spec["nonResourceAttributes"] = json!({"verb": "get", "path": path}),
            Right::ArgoCd { .. } => return Ok(false),
        }
        let review = json!({"apiVersion": "authorization.k8s.io/v1", "kind": kind, "spec": spec});
        let path = format!("/apis/authorization.k8s.io/v1/{}s", kind.to_lowercase());
        Ok(self.api.ask(Method::POST, &path, &review).await?["status"]["allowed"] == true)
    }
}
