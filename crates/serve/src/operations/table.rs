//! The table of operations. Clients rely on their names, paths and arguments, so those must stay stable.

use std::sync::LazyLock;
use std::time::Duration;

use api::incident::Incident;
use engine::HistoryRequest;
use engine::service::{Delivery, LogRequest, Refusal};

use super::Fronts::{Both, Http, Stdio};
use super::{Effect, Operation, arguments as takes};
use crate::bad_request::BadRequest;

pub(crate) const APPLY: &str = "apply_remediation";
const WEEK: Duration = Duration::from_secs(7 * 24 * 3600);

pub(crate) static OPERATIONS: LazyLock<Vec<Operation>> = LazyLock::new(|| {
    [cluster(), changes(), measurements(), incidents(), remediation()].into_iter().flatten().collect()
});

fn cluster() -> Vec<Operation> {
    vec![
        Operation::new(
            "get_cluster_health",
            Both("/health"),
            "Start here. How many nodes, pools, operators and apps are ready, and one line for each root cause.",
            |service, caller, _: takes::Nothing| async move { service.health(&caller).await },
        )
        .paging("causes"),
        Operation::new(
            "diagnose",
            Both("/diagnosis"),
            "The root causes across Argo CD, OLM, the Machine Config Operator and pods, the worst first. Each has \
             a chain that shows what waits for what, and its evidence, owner and remedy. The objects that a cause \
             `blocks` need no repair of their own.",
            |service, caller, given: takes::Diagnose| async move {
                service.diagnose(&caller, given.namespace, given.app.as_deref(), given.cause.as_deref()).await
            },
        )
        .paging("causes"),
        Operation::new(
            "get_owner",
            Both("/owner"),
            "Who owns an object, and how it may be changed. Its owner undoes a change that is made in any other way.",
            |service, caller, given: takes::Owned| async move {
                let namespace = given.namespace.as_deref().unwrap_or_default();
                service.owner_on(&caller, given.cluster.as_deref(), &given.object, namespace).await
            },
        ),
        Operation::new(
            "get_application",
            Both("/applications/{name}"),
            "An Argo CD Application: its source, sync, health and resources, and the causes that block it.",
            |service, caller, takes::Application { name, namespace }| async move {
                service
                    .application(&caller, &namespace.map_or(name.clone(), |namespace| format!("{namespace}/{name}")))
                    .await
            },
        )
        .paging("resources"),
        Operation::new(
            "list_pods",
            Both("/pods"),
            "Pods and their states, the unready first.",
            |service, caller, given: takes::Pods| async move {
                service
                    .pods(
                        &caller,
                        given.cluster.as_deref(),
                        given.namespace.as_deref(),
                        given.node.as_deref(),
                        given.unready == Some(true),
                    )
                    .await
            },
        )
        .paging("pods"),
        Operation::new(
            "get_logs",
            Both("/logs"),
            "The end of a container's log, with known forms of secrets masked.",
            |service, caller, takes::Logs { cluster, namespace, pod, container, previous, lines }| async move {
                let (previous, lines) = (previous == Some(true), lines.unwrap_or(100));
                service.logs(&caller, &LogRequest { cluster, namespace, pod, container, previous, lines }).await
            },
        )
        .paging("lines"),
        Operation::new(
            "list_nodes",
            Http("/nodes"),
            "Nodes and their states, the unready first.",
            |service, caller, _: takes::Nothing| async move { service.nodes(&caller).await },
        )
        .paging("nodes"),
        Operation::new(
            "get_machine_config_pools",
            Both("/pools"),
            "MachineConfigPools: how far each has rolled out, and which nodes are updating.",
            |service, caller, _: takes::Nothing| async move { service.pools(&caller).await },
        )
        .paging("pools"),
        Operation::new(
            "check_upgrade",
            Both("/upgrade"),
            "What would stall or break an update of the cluster to a version. `upgrade.verdict` is clear, risky, \
             unknown or blocked. Unknown means that something which matters was not read.",
            |service, caller, given: takes::Upgrade| async move {
                let version = given.version.parse().map_err(BadRequest::Version)?;
                service.readiness(&caller, version).await
            },
        )
        .paging("causes"),
        Operation::new(
            "check_repository",
            Stdio,
            "Finds what would stall the rollout of a GitOps checkout, with file and line. It needs no cluster, \
             fetches nothing and changes no file of the checkout. With `base`, it gives only new findings, and under \
             `push` the rendered differences and what the sync will do.",
            |service, _, given: takes::Repository| async move {
                service.check(given.path.into(), given.root.map(Into::into), given.base).await
            },
        )
        .paging("causes"),
    ]
}

fn changes() -> Vec<Operation> {
    vec![
        Operation::new(
            "get_history",
            Both("/history"),
            "What has changed, the newest first: syncs, rollouts, operator and cluster updates, reboots, hand edits \
             and refloat's own writes.",
            |service, caller, takes::History { object, namespace, since }| async move {
                let since = takes::range(since.as_deref())?.unwrap_or(WEEK / 7);
                service.history(&caller, HistoryRequest { object, namespace, since }).await
            },
        )
        .paging("changes"),
        Operation::new(
            "get_ticket",
            Both("/ticket"),
            "The diagnosis in Markdown, for a ticket or a support case. It quotes no log.",
            |service, caller, given: takes::Diagnose| async move {
                let report =
                    service.diagnose(&caller, given.namespace, given.app.as_deref(), given.cause.as_deref()).await?;
                let text = output::markdown::ticket(&report, output::markdown::Logs::Withheld);
                Ok(api::answers::Ticket { markdown: text.lines().map(String::from).collect() })
            },
        )
        .paging("markdown"),
        Operation::new(
            "compare_snapshot",
            Stdio,
            "The diagnosis, with a `comparison` to an earlier snapshot or must-gather: the causes that are new or \
             gone, and what changed in between.",
            |service, _, given: takes::Earlier| async move { service.compare(given.path.into()).await },
        )
        .paging("causes"),
    ]
}

fn measurements() -> Vec<Operation> {
    vec![
        Operation::new(
            "analyze_anomalies",
            Both("/anomalies"),
            "Finds anomalies in CPU, memory and restarts, or in any query, by comparing each series with its own \
             history. An anomaly is evidence, not a cause.",
            |service, caller, given: takes::Anomalies| async move {
                if given.query.is_some() && given.object.is_some() {
                    return Err(BadRequest::ObjectAndQuery.into());
                }
                let (object, range) =
                    (takes::object(&given.object, &given.namespace), takes::range(given.range.as_deref())?);
                service.anomalies(&caller, given.query, object, range).await
            },
        )
        .paging("anomalies"),
        Operation::new(
            "forecast_resource",
            Both("/forecasts"),
            "Forecasts when disks, volumes and memory limits run out, or when any query reaches a limit. Each \
             forecast has an earliest and a latest time. The soonest comes first.",
            |service, caller, takes::Forecast { query, limit, range }| async move {
                if query.is_some() && limit.is_none() {
                    return Err(BadRequest::NoLimit.into());
                }
                service
                    .forecast(&caller, query, limit.unwrap_or(1.0), takes::range(range.as_deref())?.unwrap_or(WEEK))
                    .await
            },
        )
        .paging("forecasts"),
    ]
}

fn in_brief(incident: Incident) -> Incident {
    let Incident { name, state, summary, cause, rule, object, opened, resolved, occurrences, .. } = incident;
    Incident { name, state, summary, cause, rule, object, opened, resolved, occurrences, ..Incident::default() }
}

fn incidents() -> Vec<Operation> {
    vec![
        Operation::new(
            "list_incidents",
            Both("/incidents"),
            "Lists incidents briefly, the open ones first, or shows one in full by its name. Each root cause that \
             is an error has an incident.",
            |service, caller, takes::Incidents { state, name }| async move {
                let mut all = service.incidents(&caller).await?;
                all.incidents.retain(|one| {
                    state.is_none_or(|state| one.state == state) && name.as_ref().is_none_or(|name| one.name == *name)
                });
                match name {
                    Some(name) if all.incidents.is_empty() => {
                        return Err(Refusal::NoIncident { name });
                    }
                    Some(_) => {}
                    None => all.incidents = all.incidents.into_iter().map(in_brief).collect(),
                }
                Ok(all)
            },
        )
        .paging("incidents"),
        Operation::new(
            "create_incident",
            Both("/incidents"),
            "Records a problem that no diagnosis shows. If an open incident involves the same object, the report \
             becomes a note on that incident. It starts no repair.",
            |service, caller, given: takes::Report| async move {
                service.report_incident(&caller, &given.summary, takes::object(&given.object, &given.namespace)).await
            },
        )
        .with(Effect::Records),
        Operation::new(
            "receive_alerts",
            Http("/alerts"),
            "Alertmanager's webhook. Each alert is attached to the incident that involves its object.",
            |service, caller, delivery: Delivery| async move { service.receive(&caller, &delivery).await },
        )
        .with(Effect::Records),
    ]
}

fn remediation() -> Vec<Operation> {
    vec![
        Operation::new(
            "plan_remediation",
            Both("/plans/{cause}"),
            "The steps that would repair one cause through its owner, each with its risk, and the plan's id. It \
             changes nothing. If the answer has no id, the plan cannot be run, and `advice` says what a person must do.",
            |service, caller, given: takes::Plan| async move { service.plan(&caller, &given.cause).await },
        )
        .paging("steps"),
        Operation::new(
            "propose_commit",
            Stdio,
            "The edit in a GitOps checkout that would repair one cause, as a diff with its commit message. It is \
             proven by rendering, and changes nothing. The cause's `commitCommand` commits it on a new branch.",
            |service, caller, given: takes::Commit| async move {
                let request = engine::GitFixRequest {
                    ids: vec![given.cause],
                    values: Vec::from_iter(given.value.map(|value| (None, value))),
                    set_back: given.set_back == Some(true),
                    ..Default::default()
                };
                let place = (given.path.into(), given.root.map(Into::into));
                service.propose_commit(&caller, place, given.namespace, request).await
            },
        ),
        Operation::new(
            APPLY,
            Both("/workflows"),
            "Runs a plan that plan_remediation showed, and returns its workflow. Show the steps to the person first. \
             A plan is refused if the cluster has changed so that another plan is needed.",
            |service, caller, given: takes::Apply| async move {
                let queued = service.approve(&caller, &given.plan).await?;
                // The plan is approved even if the caller may not read its workflow, so that is not an error.
                Ok(service
                    .workflow(&caller, &queued.id, takes::max_wait(given.wait.unwrap_or(20)))
                    .await
                    .unwrap_or(queued))
            },
        )
        .with(Effect::Changes),
        Operation::new(
            "get_workflow",
            Both("/workflows/{id}"),
            "The progress of an approved plan.",
            |service, caller, given: takes::Workflow| async move {
                service.workflow(&caller, &given.id, takes::max_wait(given.wait.unwrap_or(0))).await
            },
        )
        .paging("steps"),
        Operation::new(
            "list_workflows",
            Http("/workflows"),
            "The repairs that have run, the newest first.",
            |service, caller, _: takes::Nothing| async move { service.workflows(&caller).await },
        )
        .paging("workflows"),
    ]
}
