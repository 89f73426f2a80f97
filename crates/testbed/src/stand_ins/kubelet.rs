//! The statuses and warnings that the stand-in for the kubelet writes. An image's tag decides how its pods fare.
//!
//! A test on a real node holds them to the real kubelet's. Pods have no address, since the API server would call it.

use serde_json::{Value, json};

use super::{Api, items, text};

const RESTARTS_IN_A_CRASH_LOOP: u64 = 7;

pub fn ended(api: &dyn Api, code: i32) -> Value {
    json!({"state": {"terminated": {"exitCode": code, "finishedAt": api.time()}}})
}

pub(crate) fn running() -> Value {
    json!({"state": {"running": {}}})
}

pub(crate) fn crash_loop() -> Value {
    json!({"restartCount": RESTARTS_IN_A_CRASH_LOOP, "state": {"waiting": {"reason": "CrashLoopBackOff"}},
        "lastState": {"terminated": {"exitCode": 1}}})
}

pub fn tag(pod: &Value) -> &str {
    text(&pod["spec"]["containers"][0]["image"]).rsplit(':').next().unwrap_or_default()
}

/// How a pod fares: its phase, whether it is ready, and its containers' state.
pub fn fate(api: &dyn Api, pod: &Value) -> (&'static str, bool, Value) {
    let is_job = pod["spec"]["restartPolicy"] != "Always";
    let is_restarted = !pod["metadata"]["annotations"]["kubectl.kubernetes.io/restartedAt"].is_null();
    match tag(pod) {
        "missing" => ("Pending", false, json!({"state": {"waiting": {"reason": "ImagePullBackOff"}}})),
        "fails" if is_job => ("Failed", false, ended(api, 1)),
        "wedged" if is_restarted => ("Running", true, running()),
        "fails" | "wedged" => ("Running", false, crash_loop()),
        tag if is_job && tag != "hangs" && tag != "script" => ("Succeeded", false, ended(api, 0)),
        _ => ("Running", true, running()),
    }
}

/// The status of a pod whose init containers have done their work, and whose other containers are all in one state.
pub fn pod_status(pod: &Value, phase: &str, is_ready: bool, container_state: &Value) -> Value {
    let containers = items(&pod["spec"]["containers"]).iter();
    let containers = Vec::from_iter(containers.map(|one| container_status(pod, one, is_ready, container_state)));
    let init_containers = items(&pod["spec"]["initContainers"]).iter().map(|container| {
        let is_sidecar = container["restartPolicy"] == "Always";
        let state =
            if is_sidecar && !is_over(phase) { running() } else { json!({"state": {"terminated": {"exitCode": 0}}}) };
        container_status(pod, container, !(is_sidecar && is_over(phase)), &state)
    });
    let init_containers = Some(Vec::from_iter(init_containers)).filter(|statuses| !statuses.is_empty());
    json!({"phase": phase, "startTime": start(pod), "conditions": conditions(pod, phase, is_ready),
        "initContainerStatuses": init_containers, "containerStatuses": containers})
}

fn is_over(phase: &str) -> bool {
    phase == "Succeeded" || phase == "Failed"
}

/// A pod starts as soon as it is made.
fn start(pod: &Value) -> &Value {
    &pod["metadata"]["creationTimestamp"]
}

fn conditions(pod: &Value, phase: &str, is_ready: bool) -> Value {
    let condition = |name: &str, holds: bool, reason: Option<&str>| {
        let mut condition =
            json!({"type": name, "status": if holds { "True" } else { "False" }, "lastTransitionTime": start(pod)});
        if let Some(reason) = reason {
            condition["reason"] = reason.into();
        }
        if reason == Some("ContainersNotReady") {
            let names = Vec::from_iter(items(&pod["spec"]["containers"]).iter().map(|one| text(&one["name"])));
            condition["message"] = format!("containers with unready status: [{}]", names.join(" ")).into();
        }
        condition
    };
    let why_not = match phase {
        "Succeeded" => Some("PodCompleted"),
        "Failed" => Some("PodFailed"),
        _ => (!is_ready).then_some("ContainersNotReady"),
    };
    json!([
        condition("PodReadyToStartContainers", !is_over(phase), None),
        condition("Initialized", true, why_not.filter(|_| phase == "Succeeded")),
        condition("Ready", is_ready, why_not),
        condition("ContainersReady", is_ready, why_not),
        condition("PodScheduled", true, None),
    ])
}

/// Fills in all that follows from the bare `state`.
fn container_status(pod: &Value, container: &Value, is_ready: bool, state: &Value) -> Value {
    let (mut status, name, image) = (state.clone(), text(&container["name"]), text(&container["image"]));
    let id = format!("containerd://{}-{name}", text(&pod["metadata"]["uid"]));
    (status["name"], status["image"], status["ready"]) = (name.into(), image.into(), is_ready.into());
    status["restartCount"] = state["restartCount"].as_u64().unwrap_or_default().into();
    status["started"] = state["state"]["running"].is_object().into();
    if let Some(running) = status.pointer_mut("/state/running") {
        running["startedAt"] = start(pod).clone();
    }
    for place in ["/state/terminated", "/lastState/terminated"] {
        let Some(end) = status.pointer_mut(place) else { continue };
        end["reason"] = if end["exitCode"] == 0 { "Completed" } else { "Error" }.into();
        (end["containerID"], end["startedAt"]) = (id.as_str().into(), start(pod).clone());
        end["finishedAt"] = end.get("finishedAt").unwrap_or(start(pod)).clone();
    }
    let reason = text(&state["state"]["waiting"]["reason"]);
    if reason == "ImagePullBackOff" {
        let message = format!("Back-off pulling image {image:?}: ErrImagePull: {}", not_found(image));
        (status["state"]["waiting"]["message"], status["imageID"]) = (message.into(), "".into());
        return status;
    }
    if reason == "CrashLoopBackOff" {
        let message = format!("back-off 5m0s restarting failed container={name} pod={}", full_name(pod));
        status["state"]["waiting"]["message"] = message.into();
    }
    (status["containerID"], status["imageID"]) = (id.into(), image.into());
    status
}

/// What containerd says of a tag that its registry does not have.
fn not_found(image: &str) -> String {
    format!(
        "rpc error: code = NotFound desc = failed to pull and unpack image {image:?}: \
         failed to resolve reference {image:?}: {image}: not found"
    )
}

fn full_name(pod: &Value) -> String {
    let [name, namespace, uid] = ["name", "namespace", "uid"].map(|field| text(&pod["metadata"][field]));
    format!("{name}_{namespace}({uid})")
}

/// The Events of the type Warning that go with a pod's `status`. The stand-in writes none of the type Normal.
pub(crate) fn warnings(api: &dyn Api, pod: &Value, status: &Value) -> Vec<Value> {
    let (metadata, node) = (&pod["metadata"], &pod["spec"]["nodeName"]);
    let mut events = Vec::new();
    for container in items(&status["containerStatuses"]) {
        let (name, image) = (text(&container["name"]), text(&container["image"]));
        let messages = match text(&container["state"]["waiting"]["reason"]) {
            "CrashLoopBackOff" => {
                vec![("BackOff", format!("Back-off restarting failed container {name} in pod {}", full_name(pod)))]
            }
            "ImagePullBackOff" => vec![
                ("Failed", format!("Failed to pull image {image:?}: {}", not_found(image))),
                ("Failed", "Error: ErrImagePull".into()),
                ("Failed", "Error: ImagePullBackOff".into()),
            ],
            _ => Vec::new(),
        };
        for (reason, message) in messages {
            events.push(json!({"apiVersion": "v1", "kind": "Event",
                "metadata": {"name": format!("{}.{}", text(&metadata["uid"]), events.len()), "namespace": metadata["namespace"]},
                "involvedObject": {"apiVersion": "v1", "kind": "Pod", "namespace": metadata["namespace"], "name": metadata["name"],
                    "uid": metadata["uid"], "fieldPath": format!("spec.containers{{{name}}}")},
                "type": "Warning", "reason": reason, "message": message, "count": 1,
                "firstTimestamp": start(pod), "lastTimestamp": api.time(),
                "source": {"component": "kubelet", "host": node}, "reportingComponent": "kubelet", "reportingInstance": node}));
        }
    }
    events
}
