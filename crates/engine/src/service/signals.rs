//! CPU, memory and restarts of nodes and workloads: plots for the page, and anomalies as evidence.

use std::collections::BTreeSet;
use std::sync::atomic::Ordering;
use std::time::Duration;

use analysis::Snapshot;
use api::answers::Plot;
use api::incident::{Event, Incident, State};
use api::report::Evidence;
use api::series::{Anomalies, Anomaly, Forecasts, Series};
use jiff::Timestamp;
use metrics::Prometheus;
use objects::ObjectRef;
use objects::time::elapsed;
use products::kubernetes::{DAEMON_SET, DEPLOYMENT, JOB, NODE, POD, STATEFUL_SET};
use tokio::time::{Instant, sleep};

use super::visibility::Visibility;
use super::{Caller, Refusal, Service};
use crate::{Measurements, MeasuringError, Unjudged};

const RANGE: Duration = Duration::from_secs(24 * 3600);
const EVERY: Duration = Duration::from_secs(120);
/// An anomaly from longer than this before an incident is taken to be unrelated.
const RELEVANT_FOR: Duration = Duration::from_secs(2 * 3600);
const SUBJECTS_PER_INCIDENT: usize = 3;
const MAX_SUBJECTS: usize = 24;
const MAX_ANOMALIES: usize = 12;
const DRAWN_POINTS: usize = 120;

/// The name, unit and query of each metric of an object. Its name and namespace are quoted, so they cannot change a
/// query.
fn queries(object: &ObjectRef) -> Option<[(&'static str, &'static str, String); 3]> {
    let quoted = |text: &str| serde_json::Value::from(text).to_string();
    let literal: String = object
        .name
        .chars()
        .map(|c| if c.is_ascii_alphanumeric() { c.into() } else { format!("\\x{{{:x}}}", u32::from(c)) })
        .collect();
    let pods = |suffix: &str| {
        format!("namespace={},pod=~{}", quoted(&object.namespace), quoted(&format!("{literal}{suffix}")))
    };
    let selector = match object.as_kind() {
        NODE => format!("node={}", quoted(&object.name)),
        DEPLOYMENT => pods("-[a-z0-9]+-[a-z0-9]{5}"),
        STATEFUL_SET => pods("-[0-9]+"),
        DAEMON_SET | JOB => pods("-[a-z0-9]{5}"),
        POD => pods(""),
        _ => return None,
    };
    let restarts = |selector| format!("increase(kube_pod_container_status_restarts_total{{{selector}}}[15m])");
    let restarts = match object.as_kind() {
        NODE => format!("{} and on (namespace, pod) kube_pod_info{{{selector}}}", restarts("")),
        _ => restarts(&selector),
    };
    Some([
        ("CPU", "cores", format!(r#"sum(rate(container_cpu_usage_seconds_total{{{selector},container!=""}}[5m]))"#)),
        ("memory", "MiB", format!(r#"sum(container_memory_working_set_bytes{{{selector},container!=""}}) / 1048576"#)),
        ("restarts", "in 15m", format!("sum({restarts})")),
    ])
}

/// The plots of one object, and the reasons why some could not be judged.
async fn measure(
    server: &Prometheus,
    object: &ObjectRef,
    range: Duration,
) -> Result<(Vec<Plot>, Vec<String>), Refusal> {
    let (mut plots, mut notes) = (Vec::new(), Vec::new());
    for (metric, unit, query) in queries(object).ok_or_else(|| Refusal::NotMeasurable(object.clone().into()))? {
        let name = format!("{metric} of {object}");
        let Some(series) = server.single(&query, range).await.map_err(MeasuringError::Query)? else {
            notes.push(format!("Prometheus has no {name}"));
            continue;
        };
        let series = Series { name, ..series };
        let anomalies = metrics::anomalies(&series).unwrap_or_else(|source| {
            notes.push(Unjudged { name: series.name.clone(), source }.to_string());
            Vec::new()
        });
        let peak = |chunk: &[api::series::Point]| {
            chunk.iter().max_by(|a, b| a.value.total_cmp(&b.value)).and_then(|point| Some((point.time?, point.value)))
        };
        let points = series.points.chunks(series.points.len().div_ceil(DRAWN_POINTS).max(1)).filter_map(peak).collect();
        plots.push(Plot { object: object.clone(), metric, unit, points, anomalies });
    }
    Ok((plots, notes))
}

/// The objects whose metrics may explain an incident: the nodes and workloads nearest to its cause, and the node of its
/// first failing pod.
fn subjects(snapshot: &Snapshot, incident: &Incident) -> Vec<ObjectRef> {
    let pods = incident
        .evidence
        .iter()
        .filter_map(|evidence| snapshot.get(POD, &evidence.object.namespace, &evidence.object.name));
    let node = pods.filter_map(|pod| pod.text("spec.nodeName")).map(|name| ObjectRef::new(NODE, "", name)).next();
    let (mut seen, own) = (BTreeSet::new(), incident.object.iter().cloned());
    let all = own.chain(node).chain(incident.objects().filter(|object| object.as_kind() != POD).cloned());
    // The metrics at hand are those of the hub.
    let all = all.filter(|object| object.cluster.is_empty());
    all.filter(|object| queries(object).is_some() && seen.insert(object.clone())).take(SUBJECTS_PER_INCIDENT).collect()
}

fn evidence(plots: &[Plot], subjects: &[ObjectRef], opened: Timestamp) -> Vec<Evidence> {
    let mut evidence = Vec::new();
    for plot in plots.iter().filter(|plot| subjects.contains(&plot.object)) {
        for Anomaly { point, reason, .. } in &plot.anomalies {
            if point.time.is_some_and(|time| elapsed(time, opened) < RELEVANT_FOR) {
                let value = format!("{:.2} {} at {}: {reason}", point.value, plot.unit, point.timestamp);
                evidence.push(Evidence { object: plot.object.clone(), field: plot.metric.into(), value, file: None });
            }
        }
    }
    evidence
}

impl Service {
    fn prometheus(&self) -> Result<&Prometheus, Refusal> {
        self.options.prometheus.as_ref().ok_or(Refusal::NoPrometheus)
    }

    /// The objects to measure: those of the open incidents, and then the nodes, the unready ones first.
    async fn watched(&self) -> Result<Vec<ObjectRef>, Refusal> {
        let view = self.view().await?;
        let (incidents, mut nodes, mut seen) =
            (self.own_store().await.all(), view.status.nodes.clone(), BTreeSet::new());
        nodes.sort_by_key(|node| node.ready);
        let open = incidents.iter().filter(|incident| incident.state == State::Open);
        let all = open
            .flat_map(|incident| subjects(&view.snapshot, incident))
            .chain(nodes.into_iter().map(|node| node.object));
        Ok(all.filter(|object| seen.insert(object.clone())).take(MAX_SUBJECTS).collect())
    }

    pub(super) async fn measure(&self) {
        let Some(server) = self.options.prometheus.as_ref().filter(|_| self.options.keeps_incidents) else { return };
        let (mut measured, mut last_failure) = (None::<(Instant, Vec<ObjectRef>)>, None);
        loop {
            sleep(Duration::from_secs(2)).await;
            let Ok(watched) = self.watched().await else { continue };
            if measured.as_ref().is_none_or(|(time, objects)| time.elapsed() > EVERY || *objects != watched) {
                let (mut plots, mut failure) = (Vec::new(), None);
                for object in &watched {
                    match measure(server, object, RANGE).await {
                        Ok((found, _)) => plots.extend(found),
                        Err(why) => {
                            failure = Some(why.to_string());
                            break;
                        }
                    }
                }
                if let Some(why) = failure.as_ref().filter(|_| failure != last_failure) {
                    tracing::warn!("{why}");
                }
                (measured, last_failure) = (Some((Instant::now(), watched)), failure);
                self.plots.send_replace(plots);
            }
            if self.is_leader.load(Ordering::Relaxed) {
                // A failure is tried again in the next round.
                _ = self.attach_anomalies().await;
            }
        }
    }

    async fn attach_anomalies(&self) -> Result<(), Refusal> {
        let (view, now) = (self.view().await?, self.now());
        for incident in self.own_store().await.all().iter().filter(|incident| incident.state == State::Open) {
            let found = evidence(&self.plots.borrow(), &subjects(&view.snapshot, incident), incident.opened);
            let attach = |incident: &mut Incident| {
                for new in &found {
                    // As the range moves on, one event may be found at another sample.
                    let is_known =
                        incident.anomalies.iter().any(|old| (&old.object, &old.field) == (&new.object, &new.field));
                    if !is_known && incident.anomalies.len() < MAX_ANOMALIES {
                        incident.record(now, Event::Anomaly, format!("{} of {}: {}", new.field, new.object, new.value));
                        incident.anomalies.push(new.clone());
                    }
                }
            };
            let mut amended = Incident::clone(incident);
            attach(&mut amended);
            if amended != **incident {
                self.update(&incident.name, attach).await?;
            }
        }
        Ok(())
    }

    /// The anomalies of a query, or of one object, given as `KIND/NAME` and a namespace. With neither, those of the
    /// objects that the service measures.
    pub async fn anomalies(
        &self,
        caller: &Caller,
        query: Option<String>,
        object: Option<(&str, &str)>,
        range: Option<Duration>,
    ) -> Result<Anomalies, Refusal> {
        let (server, range) = (self.prometheus()?, range.unwrap_or(RANGE));
        if query.is_some() {
            self.may_query(caller).await?;
            return Ok(crate::anomalies(&Measurements::Query { server: server.clone(), query, range }).await?);
        }
        let objects = match object {
            Some((target, namespace)) => vec![self.owner(caller, target, namespace).await?.object],
            None => self.watched().await?,
        };
        let visible = |visibility: &Visibility<'_>, _: &_| {
            objects.iter().filter(|object| visibility.may_read_metrics(object)).cloned().collect::<Vec<_>>()
        };
        let objects = self.answer_for(caller, visible).await?;
        if objects.is_empty() {
            return Err(Refusal::NoVisibleMetrics);
        }
        let looked_at = objects::text::enumerate(objects.iter().map(ToString::to_string));
        let mut found = Anomalies { notes: vec![format!("this covers {looked_at}")], ..Anomalies::default() };
        for object in &objects {
            let (plots, notes) = measure(server, object, range).await?;
            found.anomalies.extend(plots.into_iter().flat_map(|plot| plot.anomalies));
            found.notes.extend(notes);
        }
        found.anomalies.sort_by_key(|anomaly| std::cmp::Reverse(anomaly.point.time));
        Ok(found)
    }

    /// Forecasts the series of a query. Without one, forecasts disks, volumes and memory limits.
    pub async fn forecast(
        &self,
        caller: &Caller,
        query: Option<String>,
        limit: f64,
        range: Duration,
    ) -> Result<Forecasts, Refusal> {
        let server = self.prometheus()?.clone();
        self.may_query(caller).await?;
        Ok(crate::forecast(&Measurements::Query { server, query, range }, limit).await?)
    }

    /// The local user is not reviewed, so their queries work without a cluster.
    async fn may_query(&self, caller: &Caller) -> Result<(), Refusal> {
        if caller.name().is_none() { Ok(()) } else { self.require(caller, &Visibility::right_to_query()).await }
    }
}
