//! What is kept of termination messages. Such a message is often the end of the log, and is treated like one.

use analysis::logs::Digest;
use objects::mask::scrub;
use objects::{Object, Value};

/// Works out something from the last ending of each container that has left a message.
pub(super) fn of(pod: &Object, work_out: fn(&Value) -> Value) -> Value {
    let statuses = pod.list("status.initContainerStatuses").iter().chain(pod.list("status.containerStatuses"));
    Value::record(statuses.filter_map(|status| {
        let mut endings = ["state.terminated", "lastState.terminated"].into_iter().map(|path| status.at(path));
        let ending = endings.find(|ending| !ending.is_null()).filter(|ending| ending.text("message").is_some())?;
        Some((status.str("name"), work_out(ending)))
    }))
}

/// Whether the message is the runtime's own, about a program that never ran.
fn is_from_runtime(ending: &Value) -> bool {
    matches!(ending.str("reason"), "StartError" | "ContainerCannotRun")
}

pub(super) fn facts(ending: &Value) -> Value {
    if is_from_runtime(ending) {
        return Value::record([("startError", scrub(ending.str("message")).as_ref().into())]);
    }
    let trouble = serde_json::to_value(Digest::of(ending.str("message")).ending).and_then(serde_json::from_value);
    Value::record([("trouble", trouble.unwrap_or_default())])
}

pub(super) fn lines(ending: &Value) -> Value {
    if is_from_runtime(ending) {
        return Value::Null;
    }
    let digest = Digest::of(ending.str("message"));
    digest.ending.map_or(Vec::from_iter(digest.last_line), |trouble| trouble.lines).into_iter().collect()
}
