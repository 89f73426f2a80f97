//! Incidents over time, and what holds automatic repairs back.
#![cfg(test)]

use std::collections::BTreeMap;
use std::time::Duration;

use analysis::{Facts, Inventory, Snapshot};
use api::change::{Action, Journal, Step, Stored, Task};
use api::incident::{Incident, Proposal, Stage, State, Workflow, WorkflowStep};
use api::ownership::{Method, Owner};
use api::report::{Cause, Evidence, Report};
use api::{Risk, Severity};
use jiff::Timestamp;
use objects::ObjectRef;
use products::argocd::APPLICATION;
use products::kubernetes::NODE;
use products::openshift::CLUSTER_VERSION;
use refloat_plan::automatic::Automatic;
use refloat_plan::incidents::{self, Due, Timing, Tracker};
use refloat_plan::proposal;

const MINUTE: Duration = Duration::from_secs(60);

fn at(minute: i64) -> Timestamp {
    Timestamp::from_second(minute * 60).unwrap()
}

fn shop() -> ObjectRef {
    ObjectRef::new(APPLICATION, "argocd", "shop")
}

fn cause(id: &str) -> Cause {
    let owner =
        Owner { method: Method::Argocd, name: None, object: None, source: None, path: None, reason: String::new() };
    Cause {
        id: id.into(),
        rule: "sync-failed",
        severity: Severity::Error,
        summary: "it failed".into(),
        object: shop(),
        location: None,
        context: None,
        fleet: None,
        since: None,
        background: false,
        within_grace: false,
        on_request: false,
        is_symptom: false,
        transient: false,
        evidence: Vec::new(),
        changed: Vec::new(),
        silenced: None,
        blocks: Vec::new(),
        chain: Vec::new(),
        owner,
        remedy: Default::default(),
    }
}

/// One character is one minute: a letter is that cause, `.` none, and `?` none while Applications are unreadable.
fn play(minutes: &str) -> Vec<Incident> {
    let timing = Timing { open_after: MINUTE, resolve_after: 3 * MINUTE, keep_for: 20 * MINUTE, keep_at_most: 2 };
    let (mut tracker, mut kept) = (Tracker::default(), BTreeMap::<String, Incident>::new());
    for (now, seen) in (0..).map(at).zip(minutes.chars()) {
        let report = Report {
            causes: seen.is_alphabetic().then(|| cause(&seen.to_string())).into_iter().collect(),
            ..Report::default()
        };
        let mut facts = Facts::default();
        (seen == '?').then(|| facts.mark_refused(APPLICATION, ""));
        let by_name = kept.iter().map(|(name, incident)| (name.as_str(), incident)).collect();
        for due in tracker.due((&report, &BTreeMap::new(), &facts), &by_name, &timing, now) {
            match due {
                Due::Follow(cause) => {
                    let incident = incidents::follow(kept.remove(&incidents::name_of(cause)), cause, None, now);
                    kept.insert(incident.name.clone(), incident);
                }
                Due::Resolve(name) => incidents::resolve(kept.get_mut(&name).unwrap(), now),
                Due::Prune(name) => _ = kept.remove(&name),
            }
        }
    }
    kept.into_values().collect()
}

#[test]
fn an_incident_is_steady_under_flapping_and_pruned_by_age_and_count() {
    let states = |minutes: &str| {
        Vec::from_iter(play(minutes).iter().map(|one| (one.state, one.occurrences, one.timeline.len())))
    };
    assert_eq!(states("a.a.a."), []);
    assert_eq!(states("aa.a..a...a.."), [(State::Open, 1, 1)]);
    assert_eq!(states("aa...."), [(State::Resolved, 1, 2)]);
    assert_eq!(states("aa????????"), [(State::Open, 1, 1)]);
    assert_eq!(states("aa.....aa"), [(State::Open, 2, 3)]);
    assert_eq!(states(&format!("aa{}", ".".repeat(25))), []);
    assert_eq!(states(&"a".repeat(40)), [(State::Open, 1, 1)]);
    assert_eq!(Vec::from_iter(play("aa....bb....ccc").iter().map(|one| one.cause.clone().unwrap())), ["b", "c"]);
}

#[test]
fn an_incident_holds_no_line_of_a_log() {
    let line = Evidence { object: shop(), field: Evidence::LOG.into(), value: "FATAL MARKER".into(), file: None };
    let incident = incidents::follow(None, &Cause { evidence: vec![line], ..cause("a") }, None, at(0));
    assert!(!incident.to_resource().to_string().contains("MARKER") && incident.evidence[0].is_from_log());
}

#[test]
fn a_fault_outside_any_rollout_opens_no_incident() {
    let timing = Timing { open_after: Duration::ZERO, resolve_after: MINUTE, keep_for: MINUTE, keep_at_most: 2 };
    for (background, expected) in [(false, 1), (true, 0)] {
        let report = Report { causes: vec![Cause { background, ..cause("a") }], ..Report::default() };
        let due =
            Tracker::default().due((&report, &BTreeMap::new(), &Facts::default()), &BTreeMap::new(), &timing, at(0));
        assert_eq!(due.len(), expected);
    }
}

fn automatic() -> Automatic {
    Automatic {
        risk: Risk::Safe,
        namespaces: vec!["sh*".into()],
        cooldown: 10 * MINUTE,
        budget_per_hour: 3,
        max_failures: 2,
    }
}

fn sync(change: impl Fn(Step) -> Step) -> [Task; 1] {
    let action = Action::Sync { after: None, revisions: Vec::new(), prune: false, extras: Vec::new(), always: true };
    [Task::new("a", &shop(), "", vec![change(Step::on_name(shop(), action, ""))])]
}

#[test]
fn the_state_of_the_cluster_holds_a_repair_back() {
    let app = |rest: &str| {
        format!(
            "{{apiVersion: argoproj.io/v1alpha1, kind: Application, metadata: {{name: shop, namespace: argocd}}, {rest}}}"
        )
    };
    let spec = "spec: {destination: {name: in-cluster, namespace: shop}, syncPolicy: {automated: {}}}";
    let (fine, sprawling) =
        (app(spec), app(&format!("{spec}, status: {{resources: [{{kind: Service, namespace: bank, name: a}}]}}")));
    let objection = |objects: &[&str], tasks: &[Task]| {
        let mut snapshot = Snapshot::new(products::registry());
        objects.iter().for_each(|text| {
            snapshot.insert(products::registry().reduce(serde_saphyr::from_str(text).unwrap()).unwrap().unwrap())
        });
        [NODE, CLUSTER_VERSION].into_iter().for_each(|kind| snapshot.facts.mark_listed(kind, ""));
        automatic()
            .objection(&Inventory::new(&snapshot), &cause("a"), tasks)
            .map_or("none".into(), |why| why.to_string())
    };
    let pool = |paused: bool| {
        format!(
            "{{apiVersion: machineconfiguration.openshift.io/v1, kind: MachineConfigPool, metadata: {{name: worker}}, spec: {{paused: {paused}}}, status: {{machineCount: 3, updatedMachineCount: 2}}}}"
        )
    };
    let version = "{apiVersion: config.openshift.io/v1, kind: ClusterVersion, metadata: {name: version}, status: {conditions: [{type: Progressing, status: 'True'}]}}";
    let stopped = app(&format!("{spec}, status: {{operationState: {{phase: Failed, message: Operation terminated}}}}"));
    let plain = sync(|step| step);
    for (found, expected) in [
        (objection(&[&fine], &plain), "none"),
        (objection(&[&fine, &pool(true)], &plain), "none"),
        (objection(&[&fine, &pool(false)], &plain), "MachineConfigPool worker is updating"),
        (objection(&[&fine, version], &plain), "ClusterVersion version is updating"),
        (objection(&[&fine.replace("namespace: shop", "namespace: bank")], &plain), "outside the setting"),
        (objection(&[&fine.replace("{}", "{enabled: false}")], &plain), "paused or synced by hand"),
        (objection(&[&stopped], &plain), "someone stopped"),
        (objection(&[&sprawling], &plain), "outside the setting"),
        (objection(&[&fine.replace("in-cluster", "spoke")], &plain), "outside the setting"),
        (objection(&[&fine], &sync(|step| step.at_least(Risk::Disruptive))), "only safe ones"),
        (objection(&[&fine], &sync(|step| step.only_if("it is Friday"))), "only a person"),
    ] {
        assert!(found.contains(expected), "{found}");
    }
}

#[test]
fn earlier_repairs_hold_a_repair_back() {
    // Each is the minute, how it ended, and whether a person asked for it.
    let incident = |object: &str, runs: &[(i64, Stage, bool)]| {
        let steps = vec![WorkflowStep {
            text: String::new(),
            object: ObjectRef::new(APPLICATION, "argocd", object),
            written: None,
        }];
        let workflow = |&(minute, state, is_asked): &(i64, Stage, bool)| Workflow {
            state,
            by: is_asked.then(|| "ann".into()),
            started: at(minute),
            ended: Some(at(minute)),
            steps: steps.clone(),
            ..Workflow::default()
        };
        Incident { workflows: runs.iter().map(workflow).collect(), ..Incident::default() }
    };
    let restraint = |own: &[_], other: Incident| {
        let all = [incident("shop", own), other];
        automatic()
            .restraint(&all[0], &sync(|step| step), all.iter(), at(1000))
            .map_or("none".into(), |why| why.to_string())
    };
    let (good, bad, none) =
        (|minute| (minute, Stage::Succeeded, false), |minute| (minute, Stage::Failed, false), Incident::default);
    for (found, expected) in [
        (restraint(&[good(989)], none()), "none"),
        (restraint(&[good(995)], none()), "cools down"),
        (restraint(&[], incident("shop", &[good(995)])), "cools down"),
        (restraint(&[], incident("bank", &[good(930), good(990), good(995)])), "none"),
        (restraint(&[], incident("bank", &[good(950), good(990), good(995)])), "budget"),
        (restraint(&[bad(100), bad(200)], none()), "left to a person"),
        (restraint(&[good(960), good(980)], none()), "left to a person"),
        (restraint(&[good(100), good(200)], none()), "none"),
        (restraint(&[bad(100), bad(200), (300, Stage::Succeeded, true)], none()), "none"),
    ] {
        assert!(found.contains(expected), "{found}, not {expected}");
    }
}

#[test]
fn a_workflow_that_was_cut_off_before_its_first_write_starts_afresh_and_then_waits() {
    let [mut task] = sync(|step| step);
    task.rule = Some("sync-failed".into());
    task.steps.push(Step::on_name(shop(), Action::AWAIT_READY, ""));
    let mut snapshot = Snapshot::new(products::registry());
    snapshot.facts.mark_listed(APPLICATION, "");
    let left = |task: &Task, journals| {
        let stored = Stored { journals, ..Stored::default() };
        let left = proposal::remainder(&Inventory::new(&snapshot), std::slice::from_ref(task), &stored, Risk::Safe);
        left.map(|tasks| Vec::from_iter(tasks.iter().map(|task| (task.resumed, task.writes().count(), task.layer))))
    };
    let journal = Journal { user: "ann".into(), task: task.clone() };
    assert_eq!(left(&task, vec![journal]).unwrap(), [(true, 0, 0), (false, 1, 1), (false, 0, u8::MAX)]);
    let forged = Task::new("a", &shop(), "", vec![Step::on_name(shop(), Action::DELETE, "")]);
    assert!(left(&forged, Vec::new()).unwrap_err().to_string().contains("is no repair"));
}

/// The file is made up, so that it has every field at once.
#[test]
fn an_incident_of_format_1_opens_whole_and_a_later_one_is_left_alone() {
    let mut stored: serde_json::Value = serde_json::from_str(include_str!(
        "../../refloat/tests/stored-formats/before-0.1.0/incident-with-every-field.json"
    ))
    .unwrap();
    assert_eq!(Incident::from_resource(&stored).unwrap().to_resource(), stored);
    stored["spec"]["formatVersion"] = 2.into();
    assert!(Incident::from_resource(&stored).unwrap_err().to_string().contains("needs a newer refloat"));
}

#[test]
fn a_second_approval_joins_the_first() {
    let (mut incident, plan) = (Incident::default(), Proposal { id: Some("a-1".into()), ..Proposal::default() });
    (0..2).for_each(|_| incidents::queue(&mut incident, &plan, Some("ann"), at(0)));
    assert_eq!((incident.workflows.len(), incident.timeline.len()), (1, 1));
}

#[test]
fn a_silenced_cause_opens_no_incident_and_is_not_repaired_by_itself() {
    let silence = api::silence::Silence {
        cause: Some("a".into()),
        rule: None,
        object: None,
        reason: "known".into(),
        until: at(60),
        by: None,
    };
    let timing = Timing { open_after: Duration::ZERO, resolve_after: MINUTE, keep_for: MINUTE, keep_at_most: 9 };
    let automatic = Automatic {
        risk: Risk::Safe,
        namespaces: vec!["*".into()],
        cooldown: MINUTE,
        budget_per_hour: 9,
        max_failures: 9,
    };
    let snapshot = Snapshot::new(products::registry());
    for (silenced, incidents) in [(None, 1), (Some(silence), 0)] {
        let report = Report { causes: vec![Cause { silenced, ..cause("a") }], ..Report::default() };
        let seen = (&report, &BTreeMap::new(), &snapshot.facts);
        assert_eq!(Tracker::default().due(seen, &BTreeMap::new(), &timing, at(0)).len(), incidents);
        let objection = automatic.objection(&Inventory::new(&snapshot), &report.causes[0], &[]);
        assert_eq!(objection.is_none(), incidents == 1, "{objection:?}");
    }
}
