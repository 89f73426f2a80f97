//! MCP on dumps, with the official SDK for Python, which also holds each answer against its tool's output schema.

use serde_json::{Value, json};
use testbed::{Client, Prometheus, Served, conformance};

use crate::run::{PROGRAM, refloat};

/// The client's two modes: with the handshake, and without one, as the protocol has it from version 2026-07-28.
pub(crate) const MODES: [&str; 2] = ["legacy", "auto"];

fn on_stdio(mode: &str, arguments: &[&str]) -> Client {
    Client::mcp(&json!({"mode": mode, "command": ([&[PROGRAM, "mcp"], arguments].concat())})).unwrap()
}

/// Returns the data of a tool's answer, and checks that the whole answer is small.
#[track_caller]
pub(crate) fn call(client: &mut Client, tool: &str, arguments: Value) -> Value {
    let answer = client.call("call_tool", json!([tool, arguments])).unwrap();
    assert!(
        answer["isError"] == false && (answer.to_string().len() < 8192 || arguments["max_bytes"].is_u64()),
        "{answer}"
    );
    assert_eq!(
        serde_json::from_str::<Value>(answer["content"][0]["text"].as_str().unwrap()).unwrap(),
        answer["structuredContent"]
    );
    answer["structuredContent"].clone()
}

#[track_caller]
pub(crate) fn assert_fails(client: &mut Client, tool: &str, arguments: Value, says: &str) {
    let answer = client.call("call_tool", json!([tool, arguments])).unwrap();
    assert!(
        (answer["isError"] == true || answer["error"].is_string()) && answer.to_string().contains(says),
        "{answer}"
    );
}

fn names(list: &Value, field: &str) -> Vec<String> {
    list.as_array().unwrap().iter().map(|item| item[field].as_str().unwrap().into()).collect()
}

fn tour(client: &mut Client, is_stdio: bool) {
    let tools = client.call("list_tools", json!([])).unwrap()["tools"].clone();
    let has = |name: &str| names(&tools, "name").contains(&name.into());
    assert_eq!(
        (names(&tools, "name").len(), has("check_repository"), has("apply_remediation")),
        (16 + 3 * usize::from(is_stdio), is_stdio, false)
    );
    for tool in tools.as_array().unwrap() {
        assert_eq!(tool["annotations"]["readOnlyHint"], tool["name"] != "create_incident");
        assert_eq!(
            json!([tool["annotations"]["destructiveHint"], tool["outputSchema"]["type"]]),
            json!([false, "object"])
        );
    }

    let expected = refloat(&["diagnose", "--demo", "-o", "json"]).json();
    assert_eq!(call(client, "diagnose", json!({"max_bytes": 100_000}))["causes"], expected["causes"]);
    let scoped = refloat(&["diagnose", "--demo", "-o", "json", "--app", "gpu-operator"]).json();
    assert_eq!(
        call(client, "diagnose", json!({"app": "gpu-operator", "max_bytes": 100_000}))["causes"],
        scoped["causes"]
    );
    let health = call(client, "get_cluster_health", json!({}));
    assert_eq!(health["state"], "failing");
    assert_eq!(names(&health["causes"], "id"), names(&expected["causes"], "id")[..3], "all but the info");
    let cause = &scoped["causes"][0];
    assert_eq!(call(client, "diagnose", json!({"cause": cause["id"]}))["causes"][0]["chain"], cause["chain"]);
    let owner = refloat(&["owner", "deploy/nfd", "--demo", "-o", "json"]).json();
    assert_eq!(call(client, "get_owner", json!({"object": "deploy/nfd"})), owner);
    assert_eq!(call(client, "get_application", json!({"name": "gpu-operator"}))["causes"][0]["id"], cause["id"]);
    let pod = json!({"namespace": "nvidia-gpu-operator", "pod": "wait-for-mofed-x7k2p"});
    assert!(
        names(&call(client, "list_pods", json!({"namespace": pod["namespace"]}))["pods"], "name")
            .contains(&"wait-for-mofed-x7k2p".into())
    );
    assert!(call(client, "get_logs", pod)["lines"].to_string().contains("cannot get resource"));
    assert!(call(client, "get_machine_config_pools", json!({}))["pools"][0]["machines"].as_u64() > Some(0));
    let plan = call(client, "plan_remediation", json!({"cause": cause["id"]}));
    assert!(
        plan["refusal"].as_str().unwrap().contains("only recommends") && plan["total"].as_u64() > Some(1),
        "{plan}"
    );
    assert_fails(client, "apply_remediation", json!({"plan": plan["id"]}), "without --allow");

    let reported = call(client, "create_incident", json!({"summary": "the console is slow"}));
    let found = call(client, "list_incidents", json!({"name": reported["name"]}));
    assert_eq!(found["incidents"][0]["timeline"].as_array().unwrap().len(), 1, "reporting it twice changes nothing");
    assert_fails(client, "get_workflow", json!({"id": "none"}), "there is no workflow none");
    assert_fails(client, "diagnose", json!({"namespce": "x"}), "did you mean namespace?");
    assert_fails(client, "list_pods", json!({"unready": "perhaps"}), "unready must be true or false");
    assert_fails(client, "analyze_anomalies", json!({}), "--prometheus");

    let resources = client.call("list_resources", json!([])).unwrap();
    for (uri, field) in names(&resources["resources"], "uri").iter().zip(["causes", "nodes", "incidents", "workflows"])
    {
        let text = client.call("read_resource", json!([uri])).unwrap()["contents"][0]["text"].clone();
        assert!(serde_json::from_str::<Value>(text.as_str().unwrap()).unwrap()[field].is_array(), "{uri}: {text}");
    }
    assert_eq!(
        names(&client.call("list_prompts", json!([])).unwrap()["prompts"], "name"),
        ["triage", "stuck_rollout", "upgrade"]
    );
    let prompt = client.call("get_prompt", json!(["stuck_rollout", {"app": "root"}])).unwrap();
    assert!(prompt["messages"][0]["content"]["text"].as_str().unwrap().contains("The app is \"root\"."));
}

#[test]
fn the_official_sdk_gets_the_answers_of_the_command_line_over_both_transports() {
    let served = Served::start(PROGRAM, &["--demo"], &[]).unwrap();
    for (mode, revision) in MODES.into_iter().zip(["2025-11-25", "2026-07-28"]) {
        let mut over_http = Client::mcp(&json!({"mode": mode, "url": format!("{}/mcp", served.url)})).unwrap();
        assert_eq!(over_http.call("list_tools", json!([])).unwrap()["revision"], revision);
        tour(&mut over_http, false);
        tour(&mut on_stdio(mode, &["--demo"]), true);
    }
}

/// The suite's other scenarios need tools, resources and prompts with its own names, or a capability that refloat does
/// not claim.
#[test]
fn the_conformance_scenarios_that_apply_to_any_server_pass() {
    let served = Served::start(PROGRAM, &["--demo"], &[]).unwrap();
    let scenarios = "server-initialize ping tools-list resources-list prompts-list server-sse-multiple-streams dns-rebinding-protection";
    for scenario in scenarios.split(' ') {
        let (has_passed, said) = conformance(&format!("{}/mcp", served.url), scenario).unwrap();
        assert!(has_passed && said.contains(", 0 failed") && !said.contains("Passed: 0/"), "{scenario}: {said}");
    }
}

#[test]
fn answers_about_a_large_cluster_stay_small_and_page_through_all_of_it() {
    let pod = |index: usize| {
        json!({"apiVersion": "v1", "kind": "Pod", "metadata": {"name": format!("{}-{index}", "long".repeat(50)), "namespace": format!("team-{}", index % 7)},
            "spec": {"containers": [{"name": "main", "image": format!("registry.example/{index}")}]},
            "status": {"phase": "Pending", "containerStatuses": [{"name": "main", "state": {"waiting": {"reason": "ImagePullBackOff", "message": "\"é\" ".repeat(300)}}}]}})
    };
    let dump = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&dump, json!((0..140).map(pod).collect::<Vec<_>>()).to_string()).unwrap();
    let mut client = on_stdio("auto", &["--from", dump.path().to_str().unwrap()]);
    for (tool, field, key) in
        [("list_pods", "pods", "name"), ("diagnose", "causes", "id"), ("get_cluster_health", "causes", "id")]
    {
        let (mut seen, mut offset) = (std::collections::BTreeSet::new(), json!(0));
        while !offset.is_null() {
            let page = call(&mut client, tool, json!({"offset": offset}));
            assert!(
                page["next"].is_null()
                    || page["omitted"][0].as_str().unwrap().contains(&format!("offset {}", page["next"]))
            );
            seen.extend(names(&page[field], key));
            offset = page["next"].clone();
        }
        assert_eq!(seen.len(), 140, "{tool}");
    }
}

#[test]
fn a_repository_and_metrics_need_no_cluster() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("kustomization.yaml"), "resources: [absent.yaml]\n").unwrap();
    let load = (0..300).map(|minute| if minute == 250 { 9.0 } else { f64::from(minute % 3) }).collect();
    let server = Prometheus::start(&[("load{}", load), ("used{}", (0..300).map(f64::from).collect())]).unwrap();
    let mut client = on_stdio("auto", &["--prometheus", &server.url]);
    assert_fails(&mut client, "diagnose", json!({}), "no cluster is configured");
    assert_eq!(
        call(&mut client, "check_repository", json!({"path": folder.path()}))["causes"][0]["rule"],
        "path-missing"
    );
    assert_eq!(
        call(&mut client, "analyze_anomalies", json!({"query": "load", "range": "5h"}))["anomalies"][0]["value"],
        9.0
    );
    assert!(call(&mut client, "forecast_resource", json!({"query": "used", "limit": 500, "range": "5h"}))["forecasts"][0]["expected"].is_string());
    refloat(&["mcp", "--from", "/no/such/dump"]).assert_refused("cannot read /no/such/dump");
}
