//! An assistant repairs, over MCP, with the person's consent.

use serde_json::{Value, json};
use testbed::{Client, Served, eventually};

use super::stage::*;
use crate::mcp::{MODES, assert_fails, call};
use crate::run::PROGRAM;

fn plan_in(client: &mut Client, namespace: &str) -> Value {
    let find = || {
        let report = client.call("call_tool", json!(["diagnose", {"namespace": namespace}]))?;
        let cause = &report["structuredContent"]["causes"][0];
        anyhow::ensure!(cause["rule"] == "crash-loop", "{report}");
        Ok(cause["id"].clone())
    };
    let cause = eventually(find).unwrap();
    call(client, "plan_remediation", json!({"cause": cause}))
}

#[test]
fn a_plan_runs_only_if_it_is_allowed_still_current_and_approved() {
    let stage = Stage::new();
    let environment = json!({"KUBECONFIG": stage.bed.kubeconfig(), "HOME": stage.bed.folder(), "REFLOAT_GRACE": "0"});
    let on_stdio =
        |allow: &str| json!({"command": [PROGRAM, "mcp", "--allow", allow], "env": environment, "mode": "auto"});
    let served =
        Served::start(PROGRAM, &["--allow=disruptive", "--grace=0"], &[("KUBECONFIG", stage.bed.kubeconfig().into())])
            .unwrap();
    assert!(served.log().contains("has no CRD incidents.refloat.dev, so incidents live in memory"));
    let over_http = json!({"url": format!("{}/mcp", served.url), "token": stage.bed.token_of("admin").unwrap()});
    let ways = MODES.into_iter().flat_map(|mode| [(mode, on_stdio("disruptive")), (mode, over_http.clone())]);
    for (done, (mode, mut setup)) in ways.enumerate() {
        (setup["mode"], setup["asks"]) = (mode.into(), true.into());
        let (namespace, mut client) = (format!("loose-{done}"), Client::mcp(&setup).unwrap());
        stage.add_namespace(&namespace);
        stage.apply(&within(&namespace, web("wedged")));
        let tools = client.call("list_tools", json!([])).unwrap();
        let tool = tools["tools"].as_array().unwrap().iter().find(|tool| tool["name"] == "apply_remediation").unwrap();
        assert_eq!(
            json!([tool["annotations"]["readOnlyHint"], tool["annotations"]["destructiveHint"]]),
            json!([false, true])
        );

        let old = plan_in(&mut client, &namespace);
        stage.rest.patch(&within(&namespace, web("")), json!({"spec": {"revisionHistoryLimit": 3}})).unwrap();
        let plan = eventually(|| {
            Some(plan_in(&mut client, &namespace))
                .filter(|plan| plan["id"] != old["id"])
                .ok_or(anyhow::anyhow!("{old}"))
        })
        .unwrap();
        assert_fails(&mut client, "apply_remediation", json!({"plan": old["id"]}), "is stale");
        if done == 0 {
            let mut timid = Client::mcp(&on_stdio("safe")).unwrap();
            assert_fails(&mut timid, "apply_remediation", json!({"plan": plan["id"]}), "only safe plans");
            let pod = call(&mut timid, "list_pods", json!({"unready": true}))["pods"][0]["name"].clone();
            assert!(call(&mut timid, "get_logs", json!({"namespace": namespace, "pod": pod}))["lines"].is_array());
        }
        let mut apply = |approve: bool| {
            let request = json!({"method": "call_tool", "approve": approve, "arguments": ["apply_remediation", {"plan": plan["id"], "wait": 50}]});
            let answer = client.send(&request).unwrap();
            assert!(
                answer["questions"][0].as_str().unwrap().contains(&format!("Restart Deployment {namespace}/web")),
                "{answer}"
            );
            answer
        };
        assert_eq!((apply(false)["isError"].clone(), stage.changes().len()), (true.into(), done));
        let id = apply(true)["structuredContent"]["id"].clone();
        let workflow = call(&mut client, "get_workflow", json!({"id": id, "wait": 50}));
        assert_eq!(
            json!([workflow["state"], workflow["by"], workflow["steps"][0]["written"].is_string()]),
            json!(["succeeded", "admin", true])
        );
        assert_eq!(stage.changes(), vec!["patch deployments web"; done + 1]);
    }
}
