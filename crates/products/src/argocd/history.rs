//! An app's syncs. Its history has those that went well, and its operation has the latest in any state.

use analysis::history::Chronicle;
use api::history::{Change, ChangeKind, ChangeState};
use objects::{Object, Value};

use super::app::App;
use super::kinds::APPLICATION;

pub(super) const CHRONICLE: Chronicle = Chronicle {
    own: |_, object| if object.kind() == APPLICATION { syncs(object) } else { Vec::new() },
    ..Chronicle::NONE
};

fn joined<'a>(revisions: impl IntoIterator<Item = &'a str>) -> Option<String> {
    Some(Vec::from_iter(revisions).join(", ")).filter(|all| !all.is_empty())
}

fn user(holder: &Value) -> Option<String> {
    holder.text("initiatedBy.username").map(String::from)
}

fn syncs(app: &Object) -> Vec<Change> {
    let (mut changes, mut deployed) = (Vec::new(), None);
    for entry in app.list("status.history") {
        let revision = joined(entry.strings("revisions")).or_else(|| joined(entry.text("revision")));
        if let Some(at) = entry.time("deployStartedAt").or(entry.time("deployedAt")) {
            let sync = Change::new(ChangeKind::Sync, app.id(), at).between(deployed.as_ref(), revision.as_ref());
            changes.push(Change { ended: entry.time("deployedAt"), by: user(entry), ..sync });
        }
        deployed = revision;
    }
    let operation = app.at("status.operationState");
    let is_in_history = |at| {
        changes.last().is_some_and(|last: &Change| last.ended >= Some(at)) && App(app).operation_phase() == "Succeeded"
    };
    if let Some(at) = App(app).operation_started().filter(|&at| !is_in_history(at)) {
        let state = match App(app).operation_phase() {
            "Succeeded" => None,
            "Failed" | "Error" => Some(ChangeState::Failed),
            _ => Some(ChangeState::Unfinished),
        };
        // An operation that waits for a retry has an end time too.
        let ended = operation.time("finishedAt").filter(|_| state != Some(ChangeState::Unfinished));
        let sync = Change::new(ChangeKind::Sync, app.id(), at);
        let sync = sync.between(deployed, joined(App(app).operation_revisions()));
        changes.push(Change { ended, state, by: user(operation.get("operation")), ..sync });
    }
    changes
}
