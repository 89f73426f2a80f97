//! The unready objects that a custom resource's own messages name.

use std::collections::{BTreeMap, HashMap};
use std::rc::Rc;

use analysis::Context;
use analysis::conventions::{signs, words};
use objects::{Object, ObjectRef};

use crate::kubernetes::kinds::SERVICE;
use crate::kubernetes::views::Backend;
use crate::kubernetes::waits::behind;

const MAX_MESSAGES: usize = 4;

/// The unready objects by their name and namespace.
struct Unready(HashMap<String, BTreeMap<String, Vec<ObjectRef>>>);

fn unready(cx: &Context<'_>) -> Rc<Unready> {
    cx.remember(String::new(), || {
        let mut by_name = Unready(HashMap::new());
        let matters = |other: &&Object| cx.is_failing(other) || (cx.is_unready(other) && !other.kind().is_built_in());
        for other in cx.objects().filter(matters) {
            let by_namespace = by_name.0.entry(other.name().into()).or_default();
            by_namespace.entry(other.namespace().into()).or_default().push(other.id().clone());
        }
        by_name
    })
}

/// The unready objects of this name, in any namespace.
pub(super) fn unready_named<'a>(cx: &Context<'a>, name: &str) -> Vec<&'a Object> {
    let unready = unready(cx);
    let ids = unready.0.get(name).into_iter().flat_map(BTreeMap::values).flatten();
    ids.filter_map(|id| cx.object(id)).collect()
}

pub(super) fn in_messages<'a>(cx: &Context<'a>, object: &'a Object) -> Vec<&'a Object> {
    let unready = unready(cx);
    let mut found = Vec::new();
    // Some operators put the sentence into the reason.
    let signs = signs::telling(object);
    for message in signs.iter().take(MAX_MESSAGES).flat_map(|sign| [sign.message, sign.reason]) {
        let tokens = message.split(|c: char| !c.is_ascii_alphanumeric() && !"-./".contains(c));
        for token in tokens.map(|token| token.trim_matches(['.', '/'])) {
            found.extend(behind_host(cx, token));
            let mut segments = token.rsplit('/');
            let Some((name, places)) = segments.next().and_then(|name| unready.0.get_key_value(name)) else { continue };
            let qualified = segments.next().and_then(|namespace| places.get(namespace));
            let nearby = [object.namespace(), ""].into_iter().filter_map(|namespace| places.get(namespace)).flatten();
            let candidates: Vec<&ObjectRef> = qualified.map_or_else(|| nearby.collect(), |ids| ids.iter().collect());
            let rest = message.replace(name, " ");
            let of_kind: Vec<&ObjectRef> =
                candidates.iter().copied().filter(|id| names_kind(&rest, &id.kind)).collect();
            // A bare name is too often a plain word, but one with its namespace is not.
            let is_sure = of_kind.is_empty() && qualified.is_some() && candidates.len() == 1;
            found.extend((if is_sure { candidates } else { of_kind }).into_iter().filter_map(|id| cx.object(id)));
        }
    }
    found
}

/// Whether a message has the name of a kind, as `CertificateRequest` or as `certificate requests`.
fn names_kind(message: &str, kind: &str) -> bool {
    let (said, wanted) = (words::split(message), words::split(kind));
    let is_it = |text: &str| text.strip_prefix(&wanted.concat()).is_some_and(|rest| ["", "s", "es"].contains(&rest));
    said.iter().any(|word| is_it(word)) || said.windows(wanted.len().max(1)).any(|run| is_it(&run.concat()))
}

/// The workloads that should be serving an address such as `db.shop.svc`.
fn behind_host<'a>(cx: &Context<'a>, token: &str) -> Vec<&'a Object> {
    let service = token.split_once(".svc").and_then(|(host, _)| {
        let mut labels = host.rsplit('.');
        let namespace = labels.next()?;
        cx.get(SERVICE, namespace, labels.next()?)
    });
    service.map(|service| behind(cx, Backend::of(cx, service))).unwrap_or_default()
}
