//! The requests by which the platform's operators get their credentials for the cloud.

use analysis::{Context, Health};
use api::Severity::Warning;
use objects::{Condition, Object, ObjectRef};

use crate::kubernetes::SECRET;
use crate::openshift::kinds::CREDENTIALS_REQUEST;

/// A request for another cloud is `Ignored`, and never provisioned.
pub(crate) fn failure(request: &Object) -> Option<Condition<'_>> {
    let names = ["CredentialsProvisionFailure", "InsufficientCloudCreds"];
    names.iter().find_map(|name| request.when(name)).filter(|_| request.when("Ignored").is_none())
}

pub(crate) fn health(request: &Object) -> Health {
    failure(request).map_or(Health::ready(), |failure| Health::failed(Warning, failure.name(), failure.since()))
}

/// The failing request that should have made a Secret.
pub(crate) fn source_of<'a>(cx: &Context<'a>, wanted: &ObjectRef) -> Option<&'a Object> {
    let makes_it = |request: &&Object| {
        *wanted == ObjectRef::new(SECRET, request.str("spec.secretRef.namespace"), request.str("spec.secretRef.name"))
    };
    cx.all(CREDENTIALS_REQUEST).filter(|request| cx.is_unready(request)).find(makes_it)
}
