//! refloat's own writes, from the Events that it posts.

use analysis::history::Chronicle;
use analysis::{Inventory, Query};
use api::history::{Change, ChangeKind, ChangeState};
use objects::{Kind, Object, ObjectRef};

use crate::kubernetes::{EVENT, is_own_event};

pub(super) const CHRONICLE: Chronicle =
    Chronicle { own: |_, object| Vec::from_iter(write(object)), want, ..Chronicle::NONE };

fn write(event: &Object) -> Option<Change> {
    let at = (event.kind() == EVENT && is_own_event(event)).then(|| event.time("lastTimestamp"))??;
    let about = event.get("involvedObject");
    let kind = Kind::of(about.str("apiVersion"), about.str("kind"));
    Some(Change {
        state: (event.str("type") == "Warning").then_some(ChangeState::Failed),
        note: Some(event.str("message").into()),
        ..Change::new(ChangeKind::Refloat, &ObjectRef::new(kind, about.str("namespace"), about.str("name")), at)
    })
}

/// A diagnosis lists only warnings, and a write that went well is none.
fn want(inventory: &Inventory<'_>, namespace: &str) {
    inventory.want_answer(Query {
        kind: EVENT.into(),
        namespace: namespace.into(),
        label_selector: String::new(),
        field_selector: "reportingComponent=refloat.dev/refloat".into(),
        scope: format!("{namespace}/by refloat"),
        revision: inventory.now().map(|now| now.to_string()).unwrap_or_default(),
    });
}
