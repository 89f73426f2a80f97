//! Why a probe fails: its port, its path, its protocol or its timing.

use std::collections::BTreeSet;
use std::time::Duration;

use analysis::Context;
use api::correction::{Answer, Form};
use jiff::Timestamp;
use objects::text::{after, enumerate, mentions, word_after};
use objects::time::elapsed;
use objects::{Object, Value};

use super::corrections::WrongField;
use super::logs::Logged;
use super::views::{Container, Pod};

/// How old an Event may be while its fault goes on. A kubelet that has sent many reports one every five minutes.
const EVENT_LAG: Duration = Duration::from_secs(600);

fn seconds(duration: Duration) -> i64 {
    i64::try_from(duration.as_secs()).unwrap_or(i64::MAX)
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Purpose {
    Liveness,
    Readiness,
    Startup,
}

impl Purpose {
    pub(crate) fn name(self) -> &'static str {
        match self {
            Purpose::Liveness => "liveness",
            Purpose::Readiness => "readiness",
            Purpose::Startup => "startup",
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Probe<'a> {
    pub(crate) purpose: Purpose,
    pod: Pod<'a>,
    container: Container<'a>,
    /// Empty in a snapshot that was stored without probes.
    spec: &'a Value,
    /// The kubelet's most telling report that it failed.
    pub(crate) failure: Option<&'a Object>,
    failures: i64,
    last_failed: Option<Timestamp>,
    /// For how long the container has been running.
    present_run: Option<Duration>,
}

/// What is wrong with a probe, as the end of a sentence about it, and what to change.
pub(crate) struct Flaw {
    pub(crate) what: String,
    pub(crate) cure: String,
    /// Whether the probe is wrong whatever state the program is in.
    pub(crate) is_certain: bool,
    /// The field to change, if that is one field of the probe.
    pub(crate) field: Option<WrongField>,
}

impl Flaw {
    fn at(self, field: WrongField) -> Self {
        Flaw { field: Some(field), ..self }
    }
}

impl<'a> Probe<'a> {
    pub(crate) fn of(cx: &Context<'a>, pod: Pod<'a>, container: Container<'a>, purpose: Purpose) -> Self {
        let mut reports = pod.events_of(cx, container);
        reports.retain(|event| {
            event.str("reason") == "Unhealthy" && event.str("message").to_lowercase().starts_with(purpose.name())
        });
        let count = |event: &Object| event.int("count").unwrap_or(i64::MAX);
        // A probe that the kubelet cannot run has "errored", which counts neither for nor against the container.
        let failed = reports.iter().filter(|event| !event.str("message").contains("probe errored"));
        let failures = failed.fold(0, |sum: i64, event| sum.saturating_add(count(event)));
        let last_failed = reports.first().and_then(|event| event.time("lastTimestamp"));
        // Each wording of a failure has an Event of its own. The commonest of the recent ones tells the most.
        let is_recent = |event: &&Object| {
            event.time("lastTimestamp").zip(last_failed).is_none_or(|(own, last)| elapsed(own, last) <= EVENT_LAG)
        };
        let failure = reports.into_iter().rev().filter(is_recent).max_by_key(|event| count(event));
        let spec = pod.0.at("refloat.probes").get(container.name()).get(purpose.name());
        Probe {
            purpose,
            pod,
            container,
            spec,
            failure,
            failures,
            last_failed,
            present_run: cx.age(container.started()),
        }
    }

    /// The probe that keeps a running container from being ready.
    pub(crate) fn withholding(cx: &Context<'a>, pod: Pod<'a>, container: Container<'a>) -> Option<Self> {
        let is_starting = container.status.str("started") == "false";
        let order =
            if is_starting { [Purpose::Startup, Purpose::Readiness] } else { [Purpose::Readiness, Purpose::Startup] };
        let probes = order.map(|purpose| Probe::of(cx, pod, container, purpose));
        let mut reported = probes.into_iter().filter(|probe| probe.failure.is_some());
        reported.next().or_else(|| probes.into_iter().find(|probe| !probe.spec.is_null()))
    }

    /// The probe for which the kubelet stopped the container's last run. A probe also fails while a container is down
    /// for another reason, so the run must have lasted long enough, or have ended by a signal.
    pub(crate) fn killing(cx: &Context<'a>, pod: Pod<'a>, container: Container<'a>) -> Option<Self> {
        let was_signalled = matches!(container.last_exit().int("exitCode"), Some(137 | 143));
        let has_killed = |probe: &Probe<'a>| {
            let shortest = probe.allowance() - probe.setting("periodSeconds", 10);
            let lasted = container.last_run().is_none_or(|run| seconds(run) >= shortest);
            let ended = container.last_exit().time("finishedAt");
            let failed_at_end =
                probe.last_failed.zip(ended).is_none_or(|(failed, ended)| elapsed(failed, ended) <= EVENT_LAG);
            let is_in_time = probe.purpose != Purpose::Startup || probe.ended_on_its_way_up();
            // The kubelet stops counting an Event that keeps recurring, and then only the length of the run tells.
            let fits_the_probe = was_signalled && lasted && probe.ended_on_its_way_up();
            probe.failures >= probe.setting("failureThreshold", 3)
                && (was_signalled || lasted)
                && (failed_at_end || fits_the_probe)
                && is_in_time
        };
        let probes = [Purpose::Liveness, Purpose::Startup].map(|purpose| Probe::of(cx, pod, container, purpose));
        probes.into_iter().filter(has_killed).max_by_key(|probe| probe.last_failed)
    }

    /// Whether the container's last run was so short that it cannot have passed the probe even once.
    fn ended_on_its_way_up(self) -> bool {
        const SECONDS_TO_STOP: i64 = 60;
        self.container.last_run().is_none_or(|run| seconds(run) <= self.allowance().saturating_add(SECONDS_TO_STOP))
    }

    /// The seconds that the probe allows, if the container is in its first run and has not used them up.
    pub(crate) fn remaining_allowance(self) -> Option<i64> {
        let is_within = self.present_run.is_some_and(|run| seconds(run) <= self.allowance());
        (is_within && self.container.restarts() == 0 && !self.spec.is_null()).then(|| self.allowance())
    }

    /// Whether the probe's port is one that the container shows no sign of serving.
    pub(crate) fn has_odd_port(self, logged: &Logged<'a>) -> bool {
        self.wrong_port(logged).is_some()
    }

    fn setting(self, name: &str, default: i64) -> i64 {
        self.spec.int(name).unwrap_or(default)
    }

    /// The seconds after its start within which a container must pass the probe.
    fn allowance(self) -> i64 {
        let failing = self.setting("periodSeconds", 10).saturating_mul(self.setting("failureThreshold", 3));
        self.setting("initialDelaySeconds", 0).saturating_add(failing)
    }

    fn port(self) -> Option<u16> {
        self.spec.str("port").parse().ok()
    }

    fn others(self) -> impl Iterator<Item = &'a Value> {
        let probes = self.pod.0.at("refloat.probes").get(self.container.name()).as_map().iter();
        probes.filter(move |(purpose, _)| purpose != self.purpose.name()).map(|(_, spec)| spec)
    }

    /// The probe's own complaint, without the words that the kubelet puts before it.
    pub(crate) fn complaint(self) -> &'a str {
        let message = self.failure.map_or("", |event| event.str("message"));
        after(message, ": ").unwrap_or_default()
    }

    pub(crate) fn flaw(self, logged: &Logged<'a>) -> Option<Flaw> {
        self.wrong_protocol()
            .or_else(|| self.wrong_request())
            .or_else(|| self.wrong_port(logged))
            .or_else(|| self.wrong_timing(logged))
            // While a program starts, any port may be closed and any path unknown.
            .map(|flaw| Flaw { is_certain: flaw.is_certain && self.remaining_allowance().is_none(), ..flaw })
    }

    /// A setting of the probe's handler, such as the port of its `httpGet`.
    fn target(self, name: &str, form: Form) -> WrongField {
        let keys = format!("{}Probe.{}.{name}", self.purpose.name(), self.spec.str("handler"));
        // The port is kept as its number, where Git may have its name.
        let is_named =
            name == "port" && self.pod.ports().any(|own| own.name.is_some() && Some(own.number) == self.port());
        WrongField::open(keys, form, if is_named { &Value::Null } else { self.spec.get(name) })
    }

    fn timing(self, name: &str) -> WrongField {
        WrongField::open(format!("{}Probe.{name}", self.purpose.name()), Form::Count, self.spec.get(name))
    }

    fn certain(self, what: String, cure: impl AsRef<str>) -> Option<Flaw> {
        let cure = format!("{} its {} probe", cure.as_ref(), self.purpose.name());
        Some(Flaw { what, cure, is_certain: true, field: None })
    }

    fn wrong_protocol(self) -> Option<Flaw> {
        let (complaint, port) = (self.complaint(), self.spec.str("port"));
        let is_grpc_port = self.others().any(|other| other.str("handler") == "grpc" && other.str("port") == port);
        let (speaks, answers, cure, scheme) = match self.spec.str("handler") {
            _ if mentions(complaint, &["http response to https client", "does not look like a tls"]) => {
                ("HTTPS", "plain HTTP", "set the scheme HTTP in", Some("HTTP"))
            }
            _ if complaint.contains(r"\x15\x03") => ("plain HTTP", "HTTPS", "set the scheme HTTPS in", Some("HTTPS")),
            "httpGet" if is_grpc_port && self.failure.is_some() => {
                ("HTTP", "gRPC", "use grpc in place of httpGet in", None)
            }
            _ if mentions(complaint, &["malformed http"]) => {
                ("HTTP", "another one, such as gRPC", "use grpc or tcpSocket in place of httpGet in", None)
            }
            "grpc" if mentions(complaint, &["server preface", "frame too large", "does not implement"]) => {
                ("gRPC's health check", "another one", "use httpGet or tcpSocket in place of grpc in", None)
            }
            _ => return None,
        };
        let what = format!("uses the wrong protocol: it speaks {speaks}, and port {port} speaks {answers}");
        let right =
            |scheme: &str| WrongField { answer: Answer::Right(scheme.into()), ..self.target("scheme", Form::Word) };
        Some(Flaw { field: scheme.map(right), ..self.certain(what, cure)? })
    }

    fn wrong_request(self) -> Option<Flaw> {
        let (complaint, path) = (self.complaint(), self.spec.text("path").unwrap_or("/"));
        let status = word_after(complaint, "statuscode:").filter(|_| !self.spec.is_null());
        match status {
            Some(status @ ("404" | "405")) => self
                .certain(
                    format!("asks for the path {path}, which is not served (HTTP {status})"),
                    "correct the path of",
                )
                .map(|flaw| flaw.at(self.target("path", Form::Path))),
            Some(status @ ("401" | "403")) => self
                .certain(
                    format!("asks for the path {path}, which needs a login (HTTP {status})"),
                    "choose a path that needs no login for",
                )
                .map(|flaw| flaw.at(self.target("path", Form::Path))),
            Some("400") if self.spec.str("scheme") != "HTTPS" => Some(Flaw {
                what: format!(
                    "gets HTTP 400 for the path {path}, as a plain request does from a port that speaks HTTPS"
                ),
                cure: "set the probe's scheme to HTTPS, or give it the Host header that the program expects".into(),
                is_certain: false,
                field: None,
            }),
            Some(status) => Some(Flaw {
                what: format!("gets HTTP {status} for the path {path}"),
                cure: "repair what the program reports on that path".into(),
                is_certain: false,
                field: None,
            }),
            None if complaint.contains("exec: ") && complaint.contains("permission denied") => {
                let program = self.spec.text("program").unwrap_or("a program");
                self.certain(format!("runs {program}, which is not executable"), "correct the command of")
            }
            None if mentions(complaint, &["executable file ", "exec: \""]) => {
                let program = self.spec.text("program").unwrap_or("a program");
                self.certain(format!("runs {program}, which is not in the image"), "correct the command of")
            }
            None => None,
        }
    }

    fn cannot_connect(self) -> bool {
        let signs = ["connection refused", "failed to connect", "i/o timeout", "connection reset"];
        self.failure.is_none() || mentions(self.complaint(), &signs)
    }

    fn wrong_port(self, logged: &Logged<'a>) -> Option<Flaw> {
        let Some(port) = self.port() else {
            let name = self.spec.text("port")?;
            let what = format!("names the port {name}, which the container does not declare");
            let own = self.container.spec.list("ports").iter();
            let own = own.map(|port| port.text("name").unwrap_or(port.str("containerPort")).to_owned());
            let field = WrongField { answer: Answer::sole(own.collect()), ..self.target("port", Form::Port) };
            return Some(self.certain(what, "correct the port of")?.at(field));
        };
        let listeners = || logged.listeners.iter().filter(|listener| listener.port == port);
        if !self.cannot_connect() {
            return None;
        }
        if listeners().next().is_some() && listeners().all(|listener| listener.is_loopback) {
            return Some(Flaw {
                what: format!("cannot reach port {port}, on which the program listens only at 127.0.0.1"),
                cure: "make the program listen on 0.0.0.0".into(),
                is_certain: true,
                field: None,
            });
        }
        let heard: BTreeSet<u16> = logged.listeners.iter().map(|listener| listener.port).collect();
        let probed = self.others().filter_map(|other| other.str("port").parse().ok());
        let declared: BTreeSet<u16> = self.pod.ports().map(|port| port.number).collect();
        let is_told = self.pod.strings("refloat.inputs.ports").any(|told| told.parse() == Ok(port));
        // The log is the best witness. Another probe counts for a port only where the container declares none.
        let (known, how) = match () {
            () if !heard.is_empty() => (heard, "listens on"),
            () if !declared.is_empty() => (declared, "serves"),
            () => (probed.collect(), "is probed on"),
        };
        if known.is_empty() || known.contains(&port) || is_told {
            return None;
        }
        let ports: Vec<String> = known.iter().map(u16::to_string).collect();
        let known = enumerate(&ports);
        let flaw = self
            .certain(format!("uses the wrong port: {port}, but the container {how} {known}"), "correct the port of")?;
        // Only the log shows that the program is up. Without that it may not have opened all of its ports yet.
        let is_certain = logged.class().is_none() && self.failure.is_some() && !logged.listeners.is_empty();
        let answer = if is_certain { Answer::sole(ports) } else { Answer::Open(ports) };
        Some(Flaw { is_certain, ..flaw.at(WrongField { answer, ..self.target("port", Form::Port) }) })
    }

    fn wrong_timing(self, logged: &Logged<'a>) -> Option<Flaw> {
        let (what, cure, setting) = match self.purpose {
            _ if self.spec.is_null() || self.failure.is_none() => return None,
            Purpose::Liveness | Purpose::Startup
                if self.cannot_connect() && logged.class().is_none() && self.ended_on_its_way_up() =>
            {
                (
                    format!(
                        "comes too early: it allows {} s (initialDelaySeconds {}, periodSeconds {}, failureThreshold {}), \
                     and the program is not listening by then",
                        self.allowance(),
                        self.setting("initialDelaySeconds", 0),
                        self.setting("periodSeconds", 10),
                        self.setting("failureThreshold", 3),
                    ),
                    match self.purpose {
                        Purpose::Startup => "raise the failureThreshold of its startup probe",
                        _ => "add a startup probe, or raise initialDelaySeconds of its liveness probe",
                    },
                    if self.purpose == Purpose::Startup { "failureThreshold" } else { "initialDelaySeconds" },
                )
            }
            _ if !self.cannot_connect()
                && mentions(self.complaint(), &["timeout", "timed out", "deadline exceeded"]) =>
            {
                (
                    format!(
                        "times out, since the answer takes longer than timeoutSeconds {}{}",
                        self.setting("timeoutSeconds", 1),
                        self.container
                            .spec
                            .text("resources.limits.cpu")
                            .map(|limit| format!(" with a cpu limit of {limit}"))
                            .unwrap_or_default()
                    ),
                    "raise the probe's timeoutSeconds, or give the container more CPU",
                    "timeoutSeconds",
                )
            }
            _ => return None,
        };
        Some(Flaw { what, cure: cure.into(), is_certain: false, field: Some(self.timing(setting)) })
    }
}
