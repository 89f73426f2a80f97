//! How the stand-in for the kubelet answers a request for a log. A test on a real node holds it to the real answers.

use anyhow::{Context, Result};
use serde_json::{Value, json};

use crate::Rest;
use crate::rest::{items, text};

const LEAK: &str = "dial postgres://app:MARKER@db:5432 with password=MARKER\n{\"token\": \"MARKER\"}\n\
                    Authorization: Bearer MARKERMARKER\nerror: exec format error, API_KEY=MARKER\n\
                    + oc login --token MARKER\n+ unlock MARKER-vault\n-----BEGIN PRIVATE KEY-----\nMARKER\n-----END PRIVATE KEY-----\n";

/// What each container of a pod has printed: one line with the pod's name. If that starts with `leaky`, lines with
/// secrets follow.
pub fn stand_in_log(pod: &str) -> String {
    format!("this is {pod}\n{}", if pod.starts_with("leaky") { LEAK } else { "" })
}

/// The status and the body of the answer. The API server has already refused a container that the pod does not have.
pub(crate) fn answer(rest: &Rest, uri: &http::Uri) -> Result<(u16, String)> {
    let [_, "containerLogs", namespace, name, container] = Vec::from_iter(uri.path().split('/'))[..] else {
        return Ok((404, "404 page not found".into()));
    };
    let id = json!({"apiVersion": "v1", "kind": "Pod", "metadata": {"name": name, "namespace": namespace}});
    let Some(pod) = rest.get(&id)? else { return Ok((404, format!("pod {name:?} does not exist"))) };
    let option = |key: &str| uri.query()?.split('&').find_map(|pair| pair.strip_prefix(key)?.strip_prefix('='));
    let number = |key| option(key).map_or(Ok(usize::MAX), str::parse);

    let statuses = ["initContainerStatuses", "containerStatuses"].map(|list| items(&pod["status"][list]));
    let status = statuses.into_iter().flatten().find(|status| status["name"] == container).unwrap_or(&Value::Null);
    let (state, last) = (&status["state"], status["lastState"].get("terminated"));
    let place = format!("container {container:?} in pod {name:?}");
    let run = if option("previous") == Some("true") {
        last.ok_or(format!("previous terminated {place} not found"))
    } else {
        let why = match state["waiting"]["reason"].as_str().unwrap_or("ContainerCreating") {
            "ImagePullBackOff" => "trying and failing to pull image",
            reason => reason,
        };
        state.get("running").or(state.get("terminated")).or(last).ok_or(format!("{place} is waiting to start: {why}"))
    };
    let run = match run {
        Ok(run) => run,
        Err(refusal) => return Ok((400, refusal)),
    };

    let time = match option("timestamps") {
        Some("true") => format!("{:.9} ", text(&run["startedAt"]).parse::<jiff::Timestamp>().context("no start")?),
        _ => String::new(),
    };
    let log = stand_in_log(name);
    let lines = log.lines().skip(log.lines().count().saturating_sub(number("tailLines")?));
    let mut body: String = lines.map(|line| format!("{time}{line}\n")).collect();
    // The limit counts the times too, and cuts off the newest lines, even in the middle of one.
    body.truncate(body.floor_char_boundary(number("limitBytes")?));
    Ok((200, body))
}
