//! A stand-in for a sync: phases, waves, hooks, retries and termination.

use anyhow::{Context, Result};
use serde_json::{Value, json};

use super::{Controller, LOSE_TRACK, Sides, annotation, health, named, names_same, row, wave};
use crate::stand_ins::{Api, items, text};

const HOOK_FINALIZER: &str = "argocd.argoproj.io/hook-finalizer";

/// A phase and its message.
type Verdict = (&'static str, String);

/// One pass over the app's operation.
pub(super) fn advance(controller: &Controller, Sides { hub, target }: Sides<'_>, app: &Value) -> Result<()> {
    let before = &app["status"]["operationState"];
    let mut state = before.clone();
    // A state that still runs is resumed, whatever `.operation` says now.
    if !matches!(text(&state["phase"]), "Running" | "Terminating") {
        let asked = text(&app["operation"]["sync"]["revision"]);
        let commit = if asked.is_empty() { controller.resolve(app)? } else { asked.into() };
        state = json!({"operation": app["operation"], "phase": "Running", "startedAt": hub.time(),
            "syncResult": {"revision": commit}});
    }
    let mut rows = items(&state["syncResult"]["resources"]).to_vec();
    let (phase, mut message) = if state["phase"] == "Terminating" {
        terminate(target, &mut rows)?
    } else if state["finishedAt"] == hub.time() {
        return Ok(());
    } else {
        if state.as_object_mut().and_then(|state| state.remove("finishedAt")).is_some() {
            rows.clear();
        }
        let objects = controller.render(target, app, text(&state["syncResult"]["revision"]))?;
        sync(target, app, &state["operation"], objects, &mut rows)?
    };
    let retries = state["retryCount"].as_i64().unwrap_or_default();
    let limit = state["operation"]["retry"]["limit"].as_i64().unwrap_or_default();
    let will_retry = phase == "Failed" && state["phase"] == "Running" && (limit < 0 || retries < limit);
    if will_retry {
        (state["retryCount"], message) =
            ((retries + 1).into(), format!("{message}. Retrying attempt #{}", retries + 1));
    }
    if phase != "Running" {
        state["finishedAt"] = hub.time().into();
    }
    (state["phase"], state["message"]) = (if will_retry { "Running" } else { phase }.into(), message.into());
    state["syncResult"]["resources"] = rows.into();
    if state == *before { Ok(()) } else { crate::eventually(|| store(hub, app, state.clone())) }
}

fn store(api: &dyn Api, app: &Value, mut state: Value) -> Result<()> {
    let Some(mut live) =
        api.get(app)?.filter(|live| live["metadata"]["uid"] == app["metadata"]["uid"] && !live["operation"].is_null())
    else {
        return Ok(());
    };
    match text(&state["phase"]) {
        "Running" if live["status"]["operationState"]["phase"] == "Terminating" => {
            state["phase"] = "Terminating".into()
        }
        "Running" => {}
        _ => _ = live.as_object_mut().context("no app")?.remove("operation"),
    }
    // A sync of only some objects, such as self-heal makes, is not recorded.
    if state["phase"] == "Succeeded" && items(&state["operation"]["sync"]["resources"]).is_empty() {
        let mut history = items(&live["status"]["history"]).to_vec();
        history.push(json!({"id": history.len(), "revision": state["syncResult"]["revision"],
            "source": live["spec"]["source"], "initiatedBy": state["operation"]["initiatedBy"],
            "deployStartedAt": state["startedAt"], "deployedAt": api.time()}));
        live["status"]["history"] = history.into();
    }
    live["status"]["operationState"] = state;
    api.replace(&live)
}

fn release(api: &dyn Api, hook: &Value) -> Result<()> {
    let is_held = |live: &Value| items(&live["metadata"]["finalizers"]).contains(&HOOK_FINALIZER.into());
    api.get(hook)?.filter(is_held).map_or(Ok(()), |_| api.patch(hook, json!({"metadata": {"finalizers": null}})))
}

/// Hooks that it believes to be running are released and deleted, unless it has lost track of them.
fn terminate(api: &dyn Api, rows: &mut [Value]) -> Result<Verdict> {
    for row in rows
        .iter_mut()
        .filter(|row| row["hookPhase"] == "Running" && !row["hookType"].is_null() && row["message"] != "lost")
    {
        release(api, &named(row))?;
        api.delete(&named(row))?;
        (row["hookPhase"], row["message"]) = ("Failed".into(), "Terminated".into());
    }
    Ok(("Failed", "Operation terminated".into()))
}

fn sync(
    api: &dyn Api,
    app: &Value,
    operation: &Value,
    mut objects: Vec<Value>,
    rows: &mut Vec<Value>,
) -> Result<Verdict> {
    let only = items(&operation["sync"]["resources"]);
    objects.retain(|object| only.is_empty() || only.iter().any(|chosen| names_same(chosen, &row(object))));
    let stage = |object: &Value| {
        (
            ["PreSync", "", "PostSync"].iter().position(|phase| *phase == annotation(object, "hook")).unwrap_or(1),
            wave(object),
        )
    };
    objects.sort_by_key(|object| (stage(object), object["kind"] != "Namespace"));

    if rows.is_empty() && !objects.iter().any(|object| object["kind"] == "CustomResourceDefinition") {
        for object in objects.iter().filter(|object| !annotation(object, "sync-options").contains("SkipDryRun")) {
            if api.is_namespaced(object)?.is_none() {
                rows.push(result(object, "SyncFailed", "Failed", "The Kubernetes API could not find the requested resource. Make sure the CRD is installed on the destination cluster."));
                return Ok(("Failed", "one or more synchronization tasks are not valid".into()));
            }
        }
    }
    let when = &app["metadata"]["annotations"][LOSE_TRACK];
    let loses_track = !when.is_null() && (when != "automated" || operation["initiatedBy"]["automated"] == true);
    for row in rows.iter_mut().filter(|row| row["hookPhase"] == "Running") {
        observe(api, row, loses_track)?;
    }
    if rows.iter().any(|row| matches!(text(&row["hookPhase"]), "Failed" | "Error")) {
        return Ok(("Failed", "one or more synchronization tasks completed unsuccessfully".into()));
    }
    objects.retain(|object| !rows.iter().any(|done| names_same(done, &row(object))));
    // The last wave is not awaited, unless it has hooks.
    if let Some(row) =
        rows.iter().find(|row| row["hookPhase"] == "Running" && (!objects.is_empty() || !row["hookType"].is_null()))
    {
        let what = if row["hookType"].is_null() { "healthy state of" } else { "completion of hook" };
        return Ok((
            "Running",
            format!("waiting for {what} {}/{}/{}", text(&row["group"]), text(&row["kind"]), text(&row["name"])),
        ));
    }
    let Some(next) = objects.first().map(stage) else {
        let extras = items(&app["status"]["resources"])
            .iter()
            .filter(|row| row["requiresPruning"] == true && operation["sync"]["prune"] == true);
        extras.map(named).try_for_each(|extra| api.delete(&extra))?;
        return Ok(("Succeeded", "successfully synced (all tasks run)".into()));
    };
    for mut object in objects.into_iter().filter(|object| stage(object) == next) {
        if !annotation(&object, "hook").is_empty() {
            object["metadata"]["finalizers"] = json!([HOOK_FINALIZER]);
            if let Err(error) = release(api, &object) {
                rows.push(result(&object, "Synced", "Error", &format!("failed to remove hook finalizer: {error}")));
                continue;
            }
            api.delete(&object)?;
        }
        rows.push(match api.apply(&object) {
            Ok(_) => result(&object, "Synced", "Running", "applied"),
            Err(error) => result(&object, "SyncFailed", "Failed", &error.to_string()),
        });
    }
    Ok(("Running", "one or more tasks are running".into()))
}

fn result(object: &Value, status: &str, phase: &str, message: &str) -> Value {
    let (mut row, hook) = (row(object), annotation(object, "hook"));
    (row["status"], row["hookPhase"], row["message"]) = (status.into(), phase.into(), message.into());
    row["syncPhase"] = if hook.is_empty() { "Sync" } else { hook }.into();
    if !hook.is_empty() {
        row["hookType"] = hook.into();
    }
    row
}

fn observe(api: &dyn Api, row: &mut Value, loses_track: bool) -> Result<()> {
    let is_hook = !row["hookType"].is_null();
    match api.get(&named(row))?.as_ref().map(health) {
        _ if is_hook && (loses_track || row["message"] == "lost") => row["message"] = "lost".into(),
        Some("Progressing") => {}
        None => {
            (row["hookPhase"], row["message"]) =
                ("Error".into(), "Resource is missing, it might have been deleted".into())
        }
        Some(health) => {
            row["hookPhase"] = if health == "Healthy" { "Succeeded" } else { "Failed" }.into();
            if let Some(Err(error)) = is_hook.then(|| release(api, &named(row))) {
                (row["hookPhase"], row["message"]) =
                    ("Error".into(), format!("Failed to remove hook finalizer: {error}").into());
            }
        }
    }
    Ok(())
}
