//! One graph over a hub and its spokes.

use std::collections::BTreeSet;
use std::sync::Arc;

use analysis::guard::refusal;
use analysis::{Hub, Inventory, Options, Snapshot, Spoke, diagnose, diagnose_fleet, ownership};
use api::change::{Action, Step};
use api::ownership::Method;
use api::report::Report;
use objects::ObjectRef;
use refloat_products::argocd::{APPLICATION, hub_settings, remote_apps};
use refloat_products::kubernetes::DEPLOYMENT;
use serde_json::{Value, json};

use crate::cases::{all_clusters, bases};
use crate::fixture::{headlines, merge, options, report, snapshot, yaml};

const CRASHING: &[&str] = &["web", "web-down", "web-crashing"];

fn cluster(on: &[&str], patch: &str) -> Value {
    let mut cluster = bases(on);
    merge(&mut cluster, &yaml(&format!("{{{patch}}}")));
    cluster
}

/// A hub with an app `shop-NAME` for each spoke, and a healthy Deployment of the same name as theirs.
fn hub(spokes: &[&str]) -> Value {
    let mut hub = cluster(&["app", "web"], "ApplicationSet argocd/shop: {}");
    let app = hub.as_object_mut().unwrap().remove("Application argocd/shop").unwrap();
    for name in spokes {
        let own = &mut hub[format!("Application argocd/shop-{name}")];
        *own = app.clone();
        let place = json!({"destination": {"server": null, "name": name}, "source": {"path": format!("shop/{name}")}});
        merge(own, &json!({"owner": "ApplicationSet shop", "spec": place}));
    }
    hub
}

fn fleet(hub: &Value, spokes: &[(&str, Value)]) -> Snapshot {
    let mut hub = snapshot(hub);
    hub.facts.context = Some("admin".into());
    let spoke = |(name, objects): &(&str, Value)| {
        let inventory = Inventory::new(&hub);
        let apps = remote_apps(&hub).filter(|app| app.destination() == *name);
        let apps = apps.map(|app| (app.0.id().clone(), (app.0.clone(), ownership::of(&inventory, app.0)))).collect();
        let (destinations, settings) = (BTreeSet::from([(*name).to_owned()]), Arc::new(hub_settings(&hub)));
        let known = Arc::new(Hub { spoke: (*name).into(), destinations, settings, apps });
        let mut spoke = snapshot(objects);
        spoke.facts.context = Some(format!("to-{name}"));
        spoke.host(known.clone());
        Spoke { hub: known, snapshot: Ok(Arc::new(spoke)) }
    };
    (hub.links.spokes, hub.links.is_whole) = (spokes.iter().map(spoke).collect(), true);
    hub
}

fn diagnosed(hub: &Value, spokes: &[(&str, Value)]) -> Report {
    diagnose_fleet(&fleet(hub, spokes), &options()).report
}

#[test]
fn an_app_leads_to_the_cause_on_its_own_spoke_and_on_no_other() {
    let report = diagnosed(&hub(&["eu", "us"]), &[("eu", bases(CRASHING)), ("us", bases(&["web"]))]);
    assert_eq!(headlines(&report), ["error crash-loop Deployment shop/web on cluster eu"]);
    let cause = &report.causes[0];
    let chain: Vec<_> = cause.chain.iter().map(|link| link.object.to_string()).collect();
    assert_eq!(chain[chain.len() - 2..], ["Application argocd/shop-eu", "Deployment shop/web on cluster eu"]);
    assert!(!cause.involves(&ObjectRef::new(APPLICATION, "argocd", "shop-us")));
    assert_eq!(cause.owner.object, Some(ObjectRef::new(APPLICATION, "argocd", "shop-eu")));
    assert_eq!((cause.owner.method, cause.owner.path.as_deref()), (Method::Argocd, Some("shop/eu")));
    let commands: Vec<_> = cause.remedy.steps.iter().filter_map(|step| step.command.as_deref()).collect();
    assert!(!commands.is_empty() && commands.iter().all(|line| line.contains("--context=to-eu")), "{commands:?}");
}

/// Moves Argo CD and refloat's records to a hub, and leaves all else on the spoke.
fn split(cluster: &Value) -> Option<(Value, Value)> {
    let (mut hub, mut spoke, mut has_app) = (json!({}), json!({}), false);
    for (title, body) in cluster.as_object().unwrap() {
        let side = if title.contains(" argocd/") || !body["labels"]["refloat.dev/record"].is_null() {
            &mut hub
        } else {
            &mut spoke
        };
        side[title] = body.clone();
        if title.starts_with("Application ") {
            let destination = &body["spec"]["destination"];
            let is_local = destination["name"].is_null() && destination["server"] == "https://kubernetes.default.svc";
            let rows = body["status"]["resources"].as_array().into_iter().flatten();
            if !is_local || !title.contains(" argocd/") || rows.into_iter().any(|row| row["namespace"] == "argocd") {
                return None;
            }
            merge(&mut side[title], &json!({"spec": {"destination": {"server": null, "name": "eu"}}}));
            has_app = true;
        }
    }
    has_app.then_some((hub, spoke))
}

#[test]
fn every_case_with_an_app_has_the_same_causes_when_argo_cd_is_on_a_hub() {
    let (mut compared, mut failures) = (0, Vec::new());
    for cluster in all_clusters() {
        let Some((hub, spoke)) = split(&cluster) else { continue };
        let sorted = |report: Report| {
            BTreeSet::from_iter(headlines(&report).into_iter().map(|line| line.replace(" on cluster eu", "")))
        };
        let (alone, apart) = (sorted(report(&cluster)), sorted(diagnosed(&hub, &[("eu", spoke)])));
        failures.extend((alone != apart).then(|| format!("{alone:?} became {apart:?} in {cluster}")));
        compared += 1;
    }
    assert!(failures.is_empty(), "{} of {compared} differ:\n{}", failures.len(), failures.join("\n\n"));
    assert!(compared > 100, "{compared}");
}

#[test]
fn one_fault_on_several_spokes_is_one_cause_that_says_how_they_differ() {
    let spoke = |on: &[&str], version: &str, region: &str| {
        let node = format!(
            "labels: {{topology.kubernetes.io/region: {region}}}, status: {{nodeInfo: {{kubeletVersion: {version}}}"
        );
        cluster(on, &format!("Node n1: {{{node}, conditions: [{{type: Ready, status: 'True'}}]}}}}"))
    };
    let mut more_restarts = spoke(CRASHING, "v1.33.1", "south");
    more_restarts["Pod shop/web-1-a"]["status"]["containerStatuses"][0]["restartCount"] = json!(41);
    let spokes = [
        ("ap", spoke(CRASHING, "v1.33.1", "east")),
        ("eu", more_restarts),
        ("sa", spoke(&["web"], "v1.32.4", "west")),
        ("us", spoke(&["web"], "v1.32.4", "north")),
        ("za", spoke(&[], "v1.33.1", "south")),
    ];
    let hub = hub(&["ap", "eu", "sa", "us"]);
    let report = diagnosed(&hub, &spokes);
    assert_eq!(headlines(&report), ["error crash-loop Deployment shop/web on cluster ap"]);
    let spread = report.causes[0].fleet.as_ref().unwrap();
    assert_eq!(Vec::from_iter(spread.affected.iter().map(|one| &one.cluster)), ["ap", "eu"]);
    assert_eq!(spread.healthy, ["sa", "us"]);
    // Each cluster has a region and a folder of its own, which explains nothing.
    let differences = json!([{"what": "the Kubernetes version", "affected": ["v1.33.1"], "healthy": ["v1.32.4"]}]);
    assert_eq!(json!(spread.differences), differences);
    assert!(report.causes[0].involves(&ObjectRef::new(APPLICATION, "argocd", "shop-eu")));

    // The id outlasts a change of the clusters, and a run on one spoke knows the fault by the id that is listed for it.
    let more = [spokes[0].clone(), spokes[1].clone(), ("us", bases(CRASHING))];
    assert_eq!(diagnosed(&hub, &more).causes[0].id, report.causes[0].id);
    let whole = fleet(&hub, &spokes);
    let alone = diagnose(whole.links.spokes[1].snapshot.as_ref().unwrap(), &options()).report;
    assert_eq!(alone.causes[0].id, spread.affected[1].id);
    assert_ne!(spread.affected[0].id, spread.affected[1].id);
}

#[test]
fn one_workload_that_fails_for_two_reasons_is_two_causes() {
    let logging = |line: &str| cluster(CRASHING, &format!("Pod shop/web-1-a: {{log: '{line}'}}"));
    let spokes = [
        ("eu", logging("fatal: open /etc/shop/config.yaml: no such file or directory")),
        ("us", logging("fatal: x509: certificate signed by unknown authority")),
    ];
    assert_eq!(diagnosed(&hub(&["eu", "us"]), &spokes).causes.len(), 2);
}

#[test]
fn an_app_that_is_asked_for_brings_only_its_own_spoke() {
    let whole = fleet(&hub(&["eu", "us"]), &[("eu", bases(CRASHING)), ("us", bases(CRASHING))]);
    let mut asked: Options = options();
    asked.scope.apps.push(ObjectRef::new(APPLICATION, "argocd", "shop-us"));
    assert_eq!(
        headlines(&diagnose_fleet(&whole, &asked).report),
        ["error crash-loop Deployment shop/web on cluster us"]
    );
}

#[test]
fn a_spoke_s_own_argo_cd_is_not_taken_for_the_hub_s() {
    let own = "Application argocd/shop-eu: {spec: {destination: {name: in-cluster}}, status: {sync: {status: Synced}, health: {status: Healthy}}},
        StatefulSet argocd/argocd-application-controller: {spec: {replicas: 0}}";
    let report = diagnosed(&hub(&["eu"]), &[("eu", cluster(CRASHING, own))]);
    let of_hub = ObjectRef::new(APPLICATION, "argocd", "shop-eu");
    let holds = |rule: &str| {
        let cause = report.causes.iter().find(|cause| cause.rule == rule).unwrap();
        (cause.involves(&of_hub), cause.involves(&of_hub.in_cluster("eu")))
    };
    assert_eq!((holds("crash-loop"), holds("argocd-down")), ((true, false), (false, true)));
}

#[test]
fn a_plan_stays_on_one_cluster_and_each_command_names_its_own() {
    let finished = "Job shop/migrate: {status: {active: 0, conditions: [{type: Complete, status: 'True'}]}}";
    let (hub, spoke) = split(&cluster(&["app", "syncing", "hook"], finished)).unwrap();
    let remedy = diagnosed(&hub, &[("eu", spoke)]).causes.remove(0).remedy;
    assert!(remedy.plan.is_empty() && remedy.refusal.unwrap().contains("both the hub and the spoke"));

    let deleted = "Application argocd/shop: {deleted: 2h ago, finalizers: [resources-finalizer.argocd.argoproj.io]}";
    let (hub, spoke) = split(&cluster(&["app"], deleted)).unwrap();
    let cause = diagnosed(&hub, &[("eu", spoke)]).causes.remove(0);
    assert!(json!(cause.remedy.steps).to_string().contains("kubectl --context=admin patch application"), "{cause:#?}");
    assert_eq!(cause.place_of_repair(), "");
    assert!(cause.remedy.command.unwrap().ends_with("--context=admin --spoke=eu=to-eu"));
}

#[test]
fn a_step_for_a_spoke_is_refused_on_the_hub() {
    let hub = fleet(&hub(&["eu"]), &[("eu", bases(&["web"]))]);
    let web = ObjectRef::new(DEPLOYMENT, "shop", "web");
    let refused = |id| refusal(&Inventory::new(&hub), &Step::on_name(id, Action::Restart { at: None }, "")).is_some();
    assert!(refused(web.in_cluster("eu")));
    assert!(!refused(web));
}

#[test]
fn without_the_hub_an_object_with_a_mark_of_argo_cd_is_not_manual() {
    let method = |snapshot: &Snapshot| {
        ownership::of(&Inventory::new(snapshot), snapshot.get(DEPLOYMENT, "shop", "web").unwrap()).owner.method
    };
    let marked = |mark: &str| cluster(&["web"], &format!("Deployment shop/web: {{{mark}}}"));
    for mark in [
        "labels: {app.kubernetes.io/instance: shop-eu}",
        "labels: {argocd.argoproj.io/instance: shop-eu}",
        "annotations: {argocd.argoproj.io/tracking-id: 'shop-eu:apps/Deployment:shop/web'}",
        "annotations: {argocd.argoproj.io/sync-wave: '2'}",
    ] {
        assert_eq!(method(&snapshot(&marked(mark))), Method::Unknown, "{mark}");
    }
    assert_eq!(method(&snapshot(&marked("labels: {app.kubernetes.io/name: web}"))), Method::Manual);

    // With the hub, the label that charts set too is known to name none of its apps.
    let mut hub = hub(&["eu"]);
    hub["Application argocd/shop-eu"]["status"]["resources"][0]["name"] = json!("other");
    let whole = fleet(&hub, &[("eu", marked("labels: {app.kubernetes.io/instance: by-hand}"))]);
    assert_eq!(method(whole.links.spokes[0].snapshot.as_ref().unwrap()), Method::Manual);
}
