//! The custom resources that exist to make a Secret.

use std::collections::HashMap;

use analysis::Context;
use analysis::packs::Described;
use objects::{Object, ObjectRef};

/// The objects that make Secrets, by the namespace and name of the Secret.
struct Makers(HashMap<(String, String), Vec<ObjectRef>>);

pub(crate) fn makers_of_secret<'a>(cx: &Context<'a>, namespace: &str, name: &str) -> Vec<&'a Object> {
    let makers = cx.remember(String::new(), || {
        let mut makers = Makers(HashMap::new());
        for maker in cx.objects().filter(|object| !object.kind().is_built_in()) {
            for secret in maker.strings("refloat.secrets").chain(Described::of(maker).secrets()) {
                makers.0.entry((maker.namespace().into(), secret.into())).or_default().push(maker.id().clone());
            }
        }
        makers
    });
    makers.0.get(&(namespace.into(), name.into())).into_iter().flatten().filter_map(|id| cx.object(id)).collect()
}
