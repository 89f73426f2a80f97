//! Custom resources that nobody has described: their health, what they wait for, and what is kept of them.

use analysis::Inventory;
use analysis::health::{self, State};
use refloat_products::registry;

use crate::fixture::{headlines, report, snapshot, yaml};

/// The state of a Thing, and whether it is an alarm by itself.
fn judged(body: &str) -> (State, bool) {
    let snapshot = snapshot(&yaml(&format!("Thing.x.example a/b: {{{body}}}")));
    let health = health::of(&Inventory::new(&snapshot), snapshot.objects().next().unwrap());
    (health.state, health.is_failing())
}

fn conditions(list: &str) -> String {
    format!("status: {{conditions: [{list}]}}")
}

#[test]
fn a_fault_is_found_wherever_the_status_keeps_it() {
    for body in [
        conditions("{type: Accepted, status: 'False', reason: NoListener}"),
        conditions("{type: Ready, status: 'True'}, {type: Synced, status: 'False', reason: ReconcileError}"),
        conditions("{type: QuotaExceeded, status: 'True'}"),
        conditions("{type: X.Terminal, status: 'True', message: 'unknown parameter: a'}"),
        conditions("{type: X.Recoverable, status: 'True', message: 'api error AccessDenied'}"),
        conditions(
            "{type: Ready, status: 'False', reason: Creating}, {type: Apply, status: 'False', reason: ApplyFailed}",
        ),
        "status: {parents: [{conditions: [{type: ResolvedRefs, status: 'False', reason: BackendNotFound}]}]}".into(),
        "status: {conditions: {ready: {status: 'False', message: cannot connect}}}".into(),
        "status: {state: CREATE_FAILED}".into(),
        "status: {phase: FailedNoCapacity}".into(),
        "status: {health: red, phase: Ready}".into(),
        "status: {members: {b: {syncState: Rejected}}}".into(),
        "status: {readyToUse: false, error: {message: the driver gave up}}".into(),
        "status: {message: failed to reach the vault}".into(),
    ] {
        assert_eq!(judged(&body), (State::Failed, true), "{body}");
    }
}

#[test]
fn what_only_reads_like_a_fault_is_no_alarm() {
    for (body, state) in [
        (conditions("{type: PodsReady, status: 'False'}, {type: Finished, status: 'True'}"), State::Ready),
        ("spec: {apply: false}, status: {applicationState: NotApplied}".into(), State::Suspended),
        ("status: {description: hides what cannot be found}".into(), State::Unknown),
        (conditions("{type: Degraded, status: 'False'}, {type: Available, status: 'True'}"), State::Ready),
        (conditions("{type: Ready, status: 'True'}, {type: Active, status: 'False'}"), State::Ready),
        (
            conditions("{type: Created, status: 'True'}, {type: BackupReady, status: 'False', reason: NotEnabled}"),
            State::Ready,
        ),
        (conditions("{type: FailureDomainsReady, status: 'True'}"), State::Ready),
        (conditions("{type: Migratable, status: 'False', reason: DiskNotShared}"), State::Unknown),
        (
            conditions(
                "{type: Failed, status: 'True', lastTransitionTime: 9h ago}, {type: Ready, status: 'True', lastTransitionTime: 8h ago}",
            ),
            State::Ready,
        ),
        ("status: {phase: Ready, lastError: timed out, history: [{phase: Failed}]}".into(), State::Ready),
        (conditions("{type: Ready, status: 'False', reason: Hibernating}"), State::Suspended),
        ("spec: {replicas: 0}, status: {phase: Unavailable}".into(), State::Suspended),
        ("spec: {runStrategy: Halted}, status: {ready: false}".into(), State::Suspended),
        ("annotations: {x.example/paused: 'true'}, status: {phase: Failed}".into(), State::Suspended),
    ] {
        assert_eq!(judged(&body), (state, false), "{body}");
    }
}

#[test]
fn work_is_an_alarm_only_once_it_has_lasted() {
    for body in ["status: {phase: Provisioning}", "spec: {replicas: 3}, status: {readyReplicas: 2}"] {
        assert_eq!(judged(&format!("created: 20m ago, {body}")), (State::Progressing, false), "{body}");
        assert_eq!(judged(&format!("created: 2h ago, {body}")), (State::Progressing, true), "{body}");
    }
}

#[test]
fn a_printer_column_shows_where_the_state_is() {
    let thing = "Thing.x.example a/b: {status: {weather: Broken}}\n";
    let crd = "CustomResourceDefinition things.x.example:
        spec: {group: x.example, names: {kind: Thing}, versions: [{additionalPrinterColumns: [{name: NAME, jsonPath: .status.weather}]}]}
        status: {conditions: [{type: Established, status: 'True'}]}";
    let with_column = |name| headlines(&report(&yaml(&format!("{thing}{}", crd.replace("NAME", name)))));
    assert_eq!(with_column("Status"), ["warning not-ready Thing a/b"]);
    assert_eq!(with_column("Weather"), [""; 0]);
}

#[test]
fn a_failed_run_counts_until_a_later_one_has_finished() {
    let runs = "
        BuildRun.x.example a/site-8kq2z: {created: 9h ago, status: {phase: Failed}}
        StepRun.x.example a/site-8kq2z-1: {owner: BuildRun.x.example site-8kq2z, created: 9h ago, status: {phase: Failed}}
        BuildRun.x.example a/other-x7bcd: {created: 2h ago, status: {phase: Succeeded}}
        BuildRun.x.example a/site-w4xnp: {created: 1h ago, status: {phase: LATER}}";
    let after = |phase| headlines(&report(&yaml(&runs.replace("LATER", phase))));
    assert_eq!(after("Succeeded"), [""; 0]);
    assert_eq!(after("Failed"), ["warning not-ready BuildRun a/site-w4xnp"]);
    assert_eq!(after("Running"), ["warning not-ready StepRun a/site-8kq2z-1"]);
    let shards = "
        Backup.x.example a/shard-1: {created: 9h ago, status: {phase: Failed}}
        Backup.x.example a/shard-2: {created: 8h ago, status: {phase: Succeeded}}";
    assert_eq!(headlines(&report(&yaml(shards))), ["warning not-ready Backup a/shard-1"]);
}

const CHAIN: &str = r#"
    Site.web.example shop/front: {spec: {databaseRef: {kind: Database, name: main}}, status: {phase: Pending}}
    Database.db.example shop/main: {status: {conditions: [{type: Ready, status: "False", reason: Creating}]}}
    Member.db.example shop/main-1:
      owner: Database.db.example main
      spec: {databaseName: main}
      status: {conditions: [{type: Ready, status: "False", message: waiting for the disk pool fast}]}
    DiskPool.disks.example fast: {spec: {backendRef: {name: san}}, status: {state: Unavailable}}
    Backend.disks.example san:
      metadata: {managedFields: [{manager: diskd, subresource: status}]}
      status: {state: Failed, message: cannot log in}"#;

#[test]
fn five_objects_of_three_operators_are_one_chain() {
    let found = report(&yaml(CHAIN));
    assert_eq!(headlines(&found), ["warning not-ready Backend san"]);
    let chain: Vec<_> = found.causes[0].chain.iter().map(|link| link.object.kind.as_str()).collect();
    assert_eq!(chain, ["Site", "Database", "Member", "DiskPool", "Backend"]);

    let operator = "\n    Deployment storage/diskd: {status: {}}";
    let found = report(&yaml(&format!("{CHAIN}{operator}")));
    assert_eq!(headlines(&found), ["error not-ready Deployment storage/diskd"]);
    assert_eq!(found.causes[0].blocks.len(), 5);
}

#[test]
fn a_busy_neighbour_hides_no_fault_and_names_in_both_directions_are_no_deadlock() {
    let cluster = "
        Queue.mq.example a/q: {spec: {brokerName: b}, status: {conditions: [{type: Failed, status: 'True', lastTransitionTime: 1h ago}]}}
        Broker.mq.example a/b: {created: 1m ago, spec: {queueName: q}, status: {phase: Updating}}";
    assert_eq!(headlines(&report(&yaml(cluster))), ["warning not-ready Queue a/q"]);
}

#[test]
fn a_pod_waits_for_what_should_supply_its_secret_volume_or_node() {
    let failed = "status: {phase: Failed, message: cannot make it}";
    let without_secret = "Pod a/web: {spec: {nodeName: n}, status: {phase: Pending, containerStatuses: [{name: c,
        state: {waiting: {reason: CreateContainerConfigError, message: 'secret \"web2-db-login\" not found'}}}]}}";
    let without_volume = "Pod a/web: {spec: {nodeName: n, volumes: [{name: v, persistentVolumeClaim: {claimName: c}}]},
        status: {phase: Pending, containerStatuses: [{name: c, state: {waiting: {reason: ContainerCreating}}}]}}
PersistentVolumeClaim a/c: {spec: {volumeName: pvc-1}, status: {phase: Bound}}
Event a/e: {involvedObject: {kind: Pod, namespace: a, name: web}, type: Warning, reason: FailedAttachVolume, message: not ready, lastTimestamp: 1m ago}";
    let without_node = "Pod a/web: {spec: {nodeSelector: {pool: batch}}, status: {phase: Pending, conditions: [{type: PodScheduled,
        status: 'False', reason: Unschedulable, message: \"0/1 nodes are available: 1 node(s) didn't match Pod's node affinity/selector.\"}]}}";
    let pool = |label| format!("NodePool.x.example p: {{spec: {{nodeLabels: {{pool: {label}}}}}, {failed}}}");
    let thing = |title| format!("Thing.x.example {title}: {{{failed}}}");
    for (pod, supplier, stranger) in [
        (without_secret, thing("a/web2-db"), thing("b/web2-db")),
        (without_volume, thing("storage/pvc-1"), thing("storage/pvc-2")),
        (without_node, pool("batch"), pool("other")),
    ] {
        let found = report(&yaml(&format!("{pod}\n{supplier}")));
        let chains = Vec::from_iter(found.causes.iter().map(|cause| (cause.chain.len(), cause.rule)));
        assert_eq!(chains, [(2, "not-ready")], "{supplier}");
        assert_eq!(report(&yaml(&format!("{pod}\n{stranger}"))).causes.len(), 2, "{stranger}");
    }
}

#[test]
fn objects_that_fail_in_the_same_words_are_one_cause() {
    let queue = |name, why| {
        format!("Queue.mq.example a/{name}: {{status: {{phase: Failed, message: 'cannot make {name}: {why}'}}}}\n")
    };
    let found = report(&yaml(&[queue("x", "denied"), queue("y", "denied"), queue("z", "too long")].concat()));
    assert_eq!(headlines(&found), ["warning not-ready Queue a/x", "warning not-ready Queue a/z"]);
    assert!(found.causes[0].summary.starts_with("Queue x and 1 more are not ready"));
}

#[test]
fn nothing_secret_is_kept_of_an_unknown_kind() {
    let raw = r#"{apiVersion: x.example/v1, kind: Thing, metadata: {name: a},
        spec: {password: marker, secret: marker, secretRef: marker, username: marker, userName: marker, env: [{name: A, value: marker}]},
        status: {phase: Failed, adminPassword: marker, outputs: {status: marker}, login: {token: marker, state: "marker=1"},
            message: "cannot reach postgres://ann:marker@db"}}"#;
    let object = registry().reduce(serde_saphyr::from_str(raw).unwrap()).unwrap().unwrap();
    let body = objects::Value::clone(&object);
    assert!(!body.to_string().contains("marker") && body.to_string().contains("cannot reach"), "{body}");
    assert_eq!(registry().reduce_stored(body).unwrap(), Some(object));
}

#[test]
fn data_in_a_status_and_passwords_in_a_message_are_not_kept() {
    let snapshot = snapshot(&yaml(
        r#"Thing.x.example a/b: {spec: {admin: {password: marker-1}}, status: {tfstate: '{"failed": "marker2"}', result: marker3,
            connection: {details: 'root/marker4'}, conditions: [{type: Ready, status: "False", message: marker-1 was refused}]}}"#,
    ));
    let kept = snapshot.objects().next().unwrap().get("status").to_string();
    assert!(kept.contains("… was refused") && !kept.contains("marker"), "{kept}");
}
