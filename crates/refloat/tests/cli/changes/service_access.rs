//! Nobody reads or changes through the service what they could not themselves.

use serde_json::{Value, json};
use testbed::{Client, TENANT, eventually};

use super::service::*;
use super::stage::*;
use crate::mcp::{assert_fails, call};

const MARKUP: &str = "<img src=x onerror=\"document.title='taken'\"><script>document.title='taken'</script>";

fn grant(stage: &Stage, namespace: &str, role: &str) {
    stage
        .bed
        .kubectl(&["create", "rolebinding", role, "-n", namespace, "--clusterrole", role, "--user", TENANT])
        .unwrap();
}

#[test]
fn a_stranger_gets_nothing_and_a_tenant_only_their_namespace() {
    let stage = Stage::new();
    install(&stage, "remediation: {level: approval, allow: disruptive}");
    stage.stick_hook("payroll", automatic());
    stage.add_namespace("mine");
    stage.add_namespace("viewed");
    ["mine", "viewed", "payroll"]
        .into_iter()
        .for_each(|namespace| stage.apply(&within(namespace, renamed(web("wedged")))));
    grant(&stage, "mine", "edit");
    grant(&stage, "viewed", "view");
    let served = replica(&stage, false, &[]);
    let hidden = until_incident(&stage, "payroll", "opened");
    let (admin, tenant) = (stage.bed.token_of("admin").unwrap(), stage.bed.token_of(TENANT).unwrap());
    let ask = |token: &str, path: &str, body: Option<Value>| served.ask(token, path, body.as_ref()).unwrap();

    let document = ask("", "/api/v1/openapi.json", None).1;
    let paths = document["paths"]
        .as_object()
        .unwrap()
        .iter()
        .map(|(path, methods)| (path.replace(['{', '}'], ""), methods["get"].is_null()));
    for (path, is_post) in paths.chain([("/metrics".into(), false), ("/page".into(), false), ("/mcp".into(), true)]) {
        let body = || is_post.then(|| json!({}));
        assert_eq!([ask("", &path, body()).0, ask("no-such-token", &path, body()).0], [401, 401], "{path}");
        let (_, answer) = ask(&tenant, &path, body());
        assert!(
            ["payroll", "migrate", "argocd/"].iter().all(|name| !answer.to_string().contains(name)),
            "{path}: {answer}"
        );
    }
    let cause = hidden["cause"].as_str().unwrap();
    for (path, status) in [
        ("diagnosis?namespace=payroll".into(), 403),
        ("diagnosis?namespace=payrol".into(), 403),
        ("diagnosis?app=payroll".into(), 404),
        (format!("diagnosis?cause={cause}"), 404),
        (format!("plans/{cause}"), 404),
        (format!("incidents?name={}", hidden["name"].as_str().unwrap()), 404),
        ("applications/payroll".into(), 404),
        ("owner?object=job/migrate&namespace=payroll".into(), 403),
        ("logs?namespace=payroll&pod=any".into(), 403),
        ("pods?namespace=payroll".into(), 403),
        ("nodes".into(), 403),
    ] {
        let path: String = path;
        assert_eq!(ask(&tenant, &format!("/api/v1/{path}"), None).0, status, "{path}");
    }
    assert!(!ask(&tenant, "/api/v1/applications/payrol", None).1.to_string().contains("payroll"));
    assert_eq!(ask(&tenant, "/api/v1/health", None).1["state"], "failing");
    assert_eq!(
        [ask(&tenant, "/metrics", None).0, ask(&tenant, "/api/v1/incidents", Some(json!({"summary": "x"}))).0],
        [403, 403]
    );

    let plan_in = |namespace: &str| {
        let find = || {
            let report = served.ask(&tenant, &format!("/api/v1/diagnosis?namespace={namespace}"), None)?.1;
            anyhow::ensure!(report["causes"][0]["rule"] == "crash-loop", "{report}");
            Ok(report["causes"][0]["id"].as_str().unwrap().to_owned())
        };
        ask(&tenant, &format!("/api/v1/plans/{}", eventually(find).unwrap()), None).1["id"].clone()
    };
    let approve = |plan: &Value| ask(&tenant, "/api/v1/workflows", Some(json!({"plan": plan, "wait": 0})));
    assert_eq!(approve(&hidden["plan"]["id"]).0, 409);
    assert_eq!(approve(&plan_in("viewed")).1["error"], "you may not patch deployments.apps in namespace viewed");
    assert_eq!(stage.changes(), Vec::<String>::new());
    assert_eq!(approve(&plan_in("mine")).1["by"], TENANT);
    stage.until(&within("mine", renamed(web(""))), "/status/readyReplicas", 1);
    assert_eq!(stage.changes(), ["patch deployments worker"]);

    // The same holds over MCP, and a session belongs to whoever began it.
    let mut client =
        Client::mcp(&json!({"mode": "legacy", "url": format!("{}/mcp", served.url), "token": tenant})).unwrap();
    assert!(!call(&mut client, "list_pods", json!({})).to_string().contains("payroll"));
    assert_fails(&mut client, "get_logs", json!({"namespace": "payroll", "pod": "any"}), "you may not get pods/log");
    let start = json!({"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": {"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": {"name": "t", "version": "1"}}});
    let accepting =
        |token: &str, body| served.request(token, "/mcp", body).header("Accept", "application/json, text/event-stream");
    let session = accepting(&admin, Some(&start)).send().unwrap().headers()["mcp-session-id"].clone();
    assert_eq!(
        [&tenant, &admin].map(|token| accepting(token, None)
            .header("mcp-session-id", &session)
            .send()
            .unwrap()
            .status()
            .as_u16()),
        [404, 200]
    );

    // Once a caller is known, answers cost the API server nothing but reviews, and few of those.
    let before = stage.bed.requests_by(AGENT).unwrap().len();
    (0..100).for_each(|_| assert_eq!(ask(&admin, "/api/v1/diagnosis", None).0, 200));
    let requests = stage.bed.requests_by(AGENT).unwrap().split_off(before);
    assert!(requests.len() < 50, "{requests:#?}");
}

fn renamed(mut workload: Value) -> Value {
    workload["metadata"]["name"] = "worker".into();
    workload
}

/// `REFLOAT_SCREENSHOTS` may name a folder for pictures.
#[test]
fn the_page_follows_the_cluster_shows_markup_as_text_and_approves_a_plan() {
    let stage = Stage::with(|bed| bed.define("backup.example", "Vault").unwrap());
    install(&stage, "remediation: {level: approval}, rbac: {extraGroups: [backup.example]}");
    let served = replica(&stage, false, &[]);
    let mut browser = Client::browser().unwrap();
    let mut page = |method: &str, arguments: Value| {
        let answer = browser.call(method, arguments).unwrap();
        assert_eq!(answer["errors"], json!([]), "{method}: {answer}");
        answer
    };
    let folder = std::env::var_os("REFLOAT_SCREENSHOTS").map_or(stage.bed.folder().into(), std::path::PathBuf::from);
    let picture = |name: &str| json!([{"path": folder.join(name), "fullPage": true}]);
    page("goto", json!([served.url]));
    for (token, then) in [
        ("wrong".into(), "text=does not accept that token"),
        (stage.bed.token_of("admin").unwrap(), "text=Nothing is stuck"),
    ] {
        page("fill", json!(["#token", token]));
        page("click", json!(["#login button"]));
        page("waitForSelector", json!([then]));
    }

    let vault = id("backup.example/v1", "Vault", "books", "ledger");
    stage.deploy("books", std::slice::from_ref(&vault), automatic());
    stage.until_synced("books");
    stage
        .rest
        .set_status(&vault, json!({"conditions": [{"type": "Ready", "status": "False", "message": MARKUP}]}))
        .unwrap();
    stage.stick_hook("shop", automatic());
    page("waitForSelector", json!([".cause:has-text('onerror')"]));
    page("waitForSelector", json!([".incident:has-text('migrate')"]));
    page("screenshot", picture("causes.png"));
    let is_text = format!(
        "document.title == 'refloat' && !document.querySelector('main img, main script') && document.body.textContent.includes({})",
        json!(MARKUP)
    );
    assert_eq!(page("evaluate", json!([is_text]))["result"], true);

    page("click", json!([".cause:has-text('migrate') button"]));
    let answer = page("waitForSelector", json!([".incident:has-text('migrate') .tag:text-is('resolved')"]));
    assert!(answer["dialogs"][0].as_str().unwrap().contains("Sync Application argocd/shop"));
    page("click", json!([".incident:has-text('migrate') summary"]));
    page("screenshot", picture("resolved.png"));
    assert_released_once(&stage);

    let file = stage.bed.folder().join("report.html");
    std::fs::write(&file, stage.run(&["diagnose", "-o", "html"]).stdout).unwrap();
    page("goto", json!([format!("file://{}", file.display())]));
    assert_eq!(page("evaluate", json!([is_text]))["result"], true);
}
