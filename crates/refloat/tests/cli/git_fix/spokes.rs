//! A bad commit, traced from the hub's app to a spoke's log and back to its line.

use serde_json::{Value, json};

use super::site::Site;
use crate::run::{command, finish};

#[test]
fn a_fault_on_a_spoke_is_traced_to_its_line_and_set_back() {
    let mut site = Site::new("kustomize", &[]);
    let grep = site.git("grep -n DB_ADDR overlays/prod");
    let file = grep.split(':').next().unwrap();
    site.sync(&[(file.into(), Some("postgres:5432".into()), "postgress:5432".into())]);
    let log = "wget: bad address 'postgress:5432'";
    site.dump(&serde_json::from_value(json!({"pod": "crashing", "log": log})).unwrap());

    let (objects, hub) = (site.dump_path().join("objects.json"), site.home.path().join("hub.json"));
    let mut list: Value = serde_json::from_slice(&std::fs::read(&objects).unwrap()).unwrap();
    let mut app = list["items"].as_array_mut().unwrap().pop().unwrap();
    app["spec"]["destination"] = json!({"name": "eu", "namespace": "prod"});
    std::fs::write(objects, list.to_string()).unwrap();
    std::fs::write(&hub, app.to_string()).unwrap();

    let sources = [format!("--from={}", hub.display()), format!("--spoke=eu={}", site.dump_path().display())];
    let run = |line: &str| {
        let mut command = command(&Vec::from_iter(line.split(' ')));
        command.args(&sources).current_dir(&site.folder).env("HOME", site.home.path());
        finish(command.env("GIT_CONFIG_NOSYSTEM", "1").env("PATH", std::env::var("PATH").unwrap()), b"")
    };
    let report = run("diagnose --repo . -o json").json();
    let cause = &report["causes"][0];
    assert_eq!(
        (&cause["chain"][0]["object"]["name"], &cause["object"]["cluster"]),
        (&json!("shop-prod"), &json!("eu"))
    );
    assert!(cause["evidence"].to_string().contains(log), "{cause:#}");
    assert_eq!(cause["changed"][0]["commit"]["id"], site.git("rev-parse HEAD"), "{cause:#}");
    assert!(cause["remedy"]["commitCommand"].as_str().unwrap().contains("--spoke="), "{cause:#}");

    let outcome = run(&format!("fix {} --repo . --branch repair --yes", cause["id"].as_str().unwrap()));
    assert_eq!(outcome.code, 0, "{outcome:#?}");
    assert_eq!(site.git("diff HEAD~1 repair"), "");
}
