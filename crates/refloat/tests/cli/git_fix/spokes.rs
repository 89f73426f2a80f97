//! A bad commit, traced from the hub's app to a spoke's log and back to its line.

use serde_json::{Value, json};

use super::site::Site;
use crate::run::{Outcome, command, finish};
use crate::story::assert_says;

const LOG: &str = "wget: bad address 'postgress:5432'";

/// A shop whose production overlay has a misspelt address. Each of the spokes has an app that deploys that overlay.
/// Returns the flags that name the dumps.
fn fleet(spokes: &[&str]) -> (Site, String) {
    let mut site = Site::new("kustomize", &[("apps/prod.yaml".into(), None, String::new())]);
    site.sync(&[("overlays/prod/patch.yaml".into(), Some("postgres:5432".into()), "postgress:5432".into())]);
    site.dump(&serde_json::from_value(json!({"pod": "crashing", "log": LOG})).unwrap());

    let mut list: Value =
        serde_json::from_slice(&std::fs::read(site.dump_path().join("objects.json")).unwrap()).unwrap();
    let app = list["items"].as_array_mut().unwrap().pop().unwrap();
    let (mut apps, mut flags) = (Vec::new(), "--from=../hub.json".to_owned());
    for spoke in spokes {
        let renamed = |value: &Value| value.to_string().replace("shop-prod", &format!("shop-{spoke}"));
        let mut app: Value = serde_json::from_str(&renamed(&app)).unwrap();
        app["spec"]["destination"] = json!({"name": spoke, "namespace": "prod"});
        apps.push(app);
        let dump = site.home.path().join(format!("dump-{spoke}"));
        assert!(
            std::process::Command::new("cp").arg("-r").arg(site.dump_path()).arg(&dump).status().unwrap().success()
        );
        std::fs::write(dump.join("objects.json"), renamed(&list)).unwrap();
        flags += &format!(" --spoke={spoke}=../dump-{spoke}");
    }
    let hub = json!({"apiVersion": "v1", "kind": "List", "items": apps});
    std::fs::write(site.home.path().join("hub.json"), hub.to_string()).unwrap();
    (site, flags)
}

fn run(site: &Site, line: &str) -> Outcome {
    let mut command = command(&Vec::from_iter(line.split(' ').skip(1).map(|word| word.trim_matches('\''))));
    command.current_dir(&site.folder).env("HOME", site.home.path());
    finish(command.env("GIT_CONFIG_NOSYSTEM", "1").env("PATH", std::env::var("PATH").unwrap()), b"")
}

/// Runs the suggested command as it is, and asserts that it undoes the bad commit. Returns what it printed.
fn repair(site: &Site, cause: &Value) -> Outcome {
    let outcome = run(site, &format!("{} --yes", cause["remedy"]["commitCommand"].as_str().unwrap()));
    assert_eq!(outcome.code, 0, "{outcome:#?}");
    assert_eq!(site.git(&format!("diff HEAD~1 fix/wrong-address-{}", cause["id"].as_str().unwrap())), "");
    outcome
}

#[test]
fn a_fault_on_a_spoke_is_traced_to_its_line_and_set_back() {
    let (site, flags) = fleet(&["eu"]);
    let report = run(&site, &format!("refloat diagnose --repo . -o json {flags}")).json();
    let cause = &report["causes"][0];
    assert_eq!((&cause["chain"][0]["object"]["name"], &cause["object"]["cluster"]), (&json!("shop-eu"), &json!("eu")));
    assert!(cause["evidence"].to_string().contains(LOG), "{cause:#}");
    assert_eq!(cause["changed"][0]["commit"]["id"], site.git("rev-parse HEAD"), "{cause:#}");
    assert_says(&repair(&site, cause), &["in shop-eu on cluster eu\n"]);
}

#[test]
fn one_fault_on_two_spokes_has_one_ticket_one_command_and_one_edit() {
    let (site, flags) = fleet(&["eu", "us"]);
    let report = run(&site, &format!("refloat diagnose -o json {flags}")).json();
    let cause = &report["causes"][0];
    let ticket = run(&site, &format!("refloat diagnose -o markdown {flags}"));
    let suggested = format!("```sh\n{}\n```", cause["remedy"]["commitCommand"].as_str().unwrap());
    assert_says(&ticket, &["On 2 clusters: Deployment shop", "- Clusters: eu and us;", &suggested]);

    let outcome = repair(&site, cause);
    assert!(outcome.stdout.starts_with("Correct DB_ADDR of Deployment shop\n"), "{outcome:#?}");
    assert_eq!(outcome.stdout.matches("postgress:5432 → postgres:5432").count(), 1, "{outcome:#?}");
    assert_says(&outcome, &["in shop-eu on cluster eu and shop-us on cluster us\n"]);
}
