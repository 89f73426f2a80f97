use analysis::logs::{Class, Level, Protocol};
use analysis::rules::{Check, Rule, Subjects};
use analysis::{Context, Finding};
use api::correction::{Answer, Edit, Holder, WrongAddress};
use objects::Object;
use objects::text::enumerate;

use crate::kubernetes::calls::{
    Call, FailedCalls, Likeness, Target, is_headless, lookalike, selects, want_config_maps,
};
use crate::kubernetes::kinds::{DAEMON_SET, DEPLOYMENT, JOB, POD, SERVICE, STATEFUL_SET, lasting_workloads};
use crate::kubernetes::quotas;
use crate::kubernetes::revisions::{Change, with_change};

pub(super) const RULE: Rule = Rule {
    id: "wrong-address",
    title: "A workload calls a Service or a port that does not exist",
    detects: "An address in a variable, an argument, a ConfigMap or a log that leads to no Service, or to a port that \
              its Service lacks. Healthy pods often name optional Services. So a missing one counts only if the log \
              says that its name does not resolve, if an existing Service has nearly that name, or if \
              the variable named one until lately. While the pods \
              are ready and no log confirms it, it is a warning, unless you ask about them with `-n` or `--app`.",
    why: "Each call fails, and the pod crashes or fails its requests.",
    repair: "Correct the address, or add the Service.",
    subjects: Subjects::Every(&[POD, JOB, DEPLOYMENT, STATEFUL_SET, DAEMON_SET]),
    check: Check::One(check),
};

fn check<'a>(cx: &Context<'a>, object: &'a Object) -> Option<Finding<'a>> {
    match object.kind() {
        POD | JOB => Some(object)
            .filter(|_| cx.is_unready(object) && !object.is_terminating())
            .and_then(|_| from_symptoms(cx, object)),
        _ if object.int("spec.replicas") == Some(0) || object.is_terminating() => None,
        _ => from_template(cx, object),
    }
}

/// A call that the state or the log of a pod points at.
fn from_symptoms<'a>(cx: &Context<'a>, object: &'a Object) -> Option<Finding<'a>> {
    let failed = FailedCalls::of(cx, object)?;
    let (logged, is_ready) = (&failed.logged, failed.is_only_logged);
    let is_unresolved = logged.class() == Some(Class::UnresolvedName);
    let is_mere_warning = is_ready && logged.trouble.as_ref().is_some_and(|trouble| trouble.level < Level::Error);
    let absent = failed.calls.iter().filter(|call| matches!(call.target, Target::Absent)).count();
    let judge = |call: &Call<'a>| match call.target {
        _ if let Some(finding) = Some(call).filter(|_| is_unresolved).and_then(|call| to_member(cx, call)) => {
            Some(finding)
        }
        Target::Service(service) if !is_unresolved && (failed.are_named || !is_ready) => {
            wrong_port(call, service, failed.cannot_connect() && failed.are_named)
        }
        Target::Loopback if failed.are_named && logged.class() == Some(Class::RefusedConnection) => to_itself(cx, call),
        Target::Absent | Target::Elsewhere if failed.are_named && is_unresolved => {
            let meant = lookalike(cx, call).map(|(service, _)| service);
            let is_inside = matches!(call.target, Target::Absent) || (meant.is_some() && is_cluster_name(call));
            (is_inside && (meant.is_some() || !is_mere_warning)).then(|| no_service(cx, call, meant))
        }
        Target::Absent if failed.are_named || !is_ready || is_unresolved => {
            let meant = lookalike(cx, call)
                .map(|(service, _)| service)
                .filter(|meant| !failed.calls.iter().any(|other| other.leads_to(meant)));
            let is_plain =
                meant.is_some() || failed.are_named || (is_unresolved && absent == 1) || namesake(cx, call).is_some();
            (is_plain && (meant.is_some() || !is_mere_warning)).then(|| no_service(cx, call, meant))
        }
        _ => None,
    };
    let (call, finding) = failed.calls.iter().find_map(|call| Some((call, judge(call)?)))?;
    let finding = logged.quote(cx, call.cite(finding));
    let is_own = call.caller.id() == cx.workload_of(object).id();
    Some(finding.when(is_own, |finding| with_change(cx, logged.pod.0, finding)))
}

/// A call that looks wrong by itself, although nothing shows that it fails.
fn from_template<'a>(cx: &Context<'a>, workload: &'a Object) -> Option<Finding<'a>> {
    if cx.is_asked_about(workload) {
        want_config_maps(cx, workload);
    }
    let calls = Call::declared_by(cx, workload);
    let judge = |call: &Call<'a>| match call.target {
        Target::Service(service) => wrong_port(call, service, false),
        Target::Absent if let Some(finding) = refused_by_quota(cx, call) => Some(finding),
        Target::Absent if namesake(cx, call).is_some() && call.address.port.is_some() => {
            Some(no_service(cx, call, None))
        }
        Target::Absent if let Some(former) = called_before(cx, call) => Some(no_service(cx, call, Some(former))),
        Target::Absent => {
            let (meant, likeness) = lookalike(cx, call)?;
            let has_port = call.address.port.is_some_and(|port| ports_of(meant).any(|own| own == port.to_string()));
            let is_likely = match likeness {
                Likeness::Typo => has_port || call.address.port.is_none(),
                Likeness::Affix => has_port && cx.is_asked_about(workload) && Call::to(cx, meant).is_empty(),
                Likeness::OtherNamespace => has_port && meant.namespace() == workload.namespace(),
            };
            (is_likely && !calls.iter().any(|other| other.leads_to(meant)))
                .then(|| no_service(cx, call, Some(meant)).when(likeness == Likeness::Affix, Finding::warning))
        }
        _ => None,
    };
    let mut own = calls.iter().filter(|call| !call.is_optional() && !call.is_to_itself());
    let finding = own.find_map(|call| Some(call.cite(judge(call)?)))?;
    // The address may be one that the program never uses, unless someone has a complaint.
    Some(finding.side_note().when(!cx.is_asked_about(workload), Finding::warning))
}

/// The Service that the same setting named before a recent change, if it is still there.
fn called_before<'a>(cx: &Context<'a>, call: &Call<'a>) -> Option<&'a Object> {
    let place = call.source.map(|(_, place)| place).filter(|place| place.starts_with("variable "))?;
    let former = Call::declared_by(cx, Change::latest(cx, call.caller)?.old);
    former.iter().find(|former| former.source.is_some_and(|(_, other)| other == place))?.service()
}

/// A call to one pod of a StatefulSet, whose name resolves only under the headless Service that the set names.
fn to_member<'a>(cx: &Context<'a>, call: &Call<'a>) -> Option<Finding<'a>> {
    let (member, domain) = call.address.host.split_once('.')?;
    let name = domain.split('.').next()?;
    let set = cx.get(
        STATEFUL_SET,
        call.caller.namespace(),
        member.rsplit_once('-').filter(|(_, ordinal)| ordinal.parse::<u32>().is_ok())?.0,
    )?;
    let (culprit, why, cure) = match (set.text("spec.serviceName")?, cx.get(SERVICE, set.namespace(), name)) {
        (own, Some(_)) if own != name => (
            set,
            format!("{} has the serviceName {own}", set.title()),
            format!("make it anew with the serviceName {name}"),
        ),
        (_, Some(service)) if !is_headless(service) => {
            (service, format!("Service {name} is not headless"), "make it anew with clusterIP: None".into())
        }
        (own, None) if own == name && cx.is_complete(SERVICE, set.namespace()) => (
            set,
            format!("its headless Service {name} does not exist"),
            format!("add a Service {name} with clusterIP: None for its pods"),
        ),
        _ => return None,
    };
    Some(
        Finding::on(culprit, format!("{}, which does not resolve: {why}", calls(call)))
            .may_settle()
            .field(set, "spec.serviceName")
            .change(cure),
    )
}

fn is_cluster_name(call: &Call<'_>) -> bool {
    call.address.host.contains(".svc") || call.address.host.matches('.').count() == 1
}

fn ports_of(service: &Object) -> impl Iterator<Item = &str> {
    service.list("spec.ports").iter().map(|port| port.str("port"))
}

/// The start of a summary, such as `Deployment shop calls db:5432 by its variable DB_ADDR`.
fn calls(call: &Call<'_>) -> String {
    let place = match call.source {
        Some((holder, place)) if holder.id() != call.caller.id() => format!(" by {place} of {}", holder.title()),
        Some((_, place)) => format!(" by its {place}"),
        None => String::new(),
    };
    format!("{} calls {}{place}", call.caller.title(), call.address)
}

/// `right` is for a person to read, and `answer` holds the same addresses for an edit.
fn correct<'a>(call: &Call<'a>, finding: Finding<'a>, right: &str, answer: Answer) -> Finding<'a> {
    let Some((object, place)) = call.source else { return finding.change(format!("make it call {right}")) };
    let holder = match place.split_once(' ') {
        Some(("variable", name)) => Holder::Variable(name.into()),
        Some(("key", name)) => Holder::Key(name.into()),
        _ => Holder::Argument,
    };
    let address = WrongAddress { holder, host: call.address.host.to_string(), port: call.address.port, answer };
    finding.change_of(object, format!("make {place} name {right}")).correct_in(object, Edit::Readdress(address))
}

/// The address of the Service that a call was meant for. It is sure only if the Service has the port, and the call has
/// its name or a slip of it.
fn address_of<'a>(cx: &Context<'a>, call: &Call<'a>, service: &'a Object, host: &str) -> Answer {
    let domain = call.address.host.split_once('.').map(|(_, domain)| domain);
    let domain = domain.filter(|domain| domain.split('.').next() == Some(service.namespace()));
    let host = domain.map_or(host.into(), |domain| format!("{}.{domain}", service.name()));
    let has_port = call.address.port.is_none_or(|port| ports_of(service).any(|own| own == port.to_string()));
    let namesakes = || cx.all(SERVICE).filter(|other| other.name() == service.name()).count();
    let is_sure = lookalike(cx, call).is_some_and(|(meant, likeness)| {
        meant.id() == service.id()
            && (likeness == Likeness::Typo || (likeness == Likeness::OtherNamespace && namesakes() == 1))
    });
    match has_port {
        true if is_sure => Answer::Right(host),
        true => Answer::Open(vec![host]),
        false => Answer::Open(ports_of(service).map(|port| format!("{host}:{port}")).collect()),
    }
}

/// `may_assume` allows for a call without a port to have used that of HTTP.
fn wrong_port<'a>(call: &Call<'a>, service: &'a Object, may_assume: bool) -> Option<Finding<'a>> {
    let is_bare_url = may_assume && call.source.is_some_and(|(_, place)| place.to_lowercase().ends_with("url"));
    let port = call.address.port.or(is_bare_url.then_some(80))?.to_string();
    let is_judged =
        !is_headless(service) && service.str("spec.type") != "ExternalName" && ports_of(service).next().is_some();
    if !is_judged || ports_of(service).any(|own| own == port) {
        return None;
    }
    let offered = enumerate(ports_of(service));
    let summary = format!("{}, but Service {} has no port {port}, only {offered}", calls(call), service.name());
    let finding = Finding::on(call.caller, summary).stuck().evidence(service, "spec.ports", &offered);
    let answer = Answer::sole(ports_of(service).map(|own| format!("{}:{own}", call.address.host)).collect());
    Some(correct(call, finding, &format!("port {offered}, or add port {port} to the Service"), answer))
}

fn to_itself<'a>(cx: &Context<'a>, call: &Call<'a>) -> Option<Finding<'a>> {
    let port = call.address.port?;
    let has_port =
        |service: &&Object| !selects(service, call.caller) && ports_of(service).any(|own| own == port.to_string());
    // On other ports it is more likely a container of the same pod that has yet to start.
    let is_likely = |_: &&Object| Protocol::on_port(port).is_some() || call.source.is_some();
    let service = cx.within(SERVICE, call.caller.namespace()).find(has_port).filter(is_likely)?;
    let summary =
        format!("{}, which is its own pod (localhost); Service {} has that port", calls(call), service.name());
    let right = format!("{}:{port}", service.name());
    Some(correct(call, Finding::on(call.caller, summary).may_settle(), &right, Answer::Open(vec![right.clone()])))
}

/// The running workload that has the name of the missing Service, and that no other Service leads to.
fn namesake<'a>(cx: &Context<'a>, call: &Call<'a>) -> Option<&'a Object> {
    let namespace = call.address.host.split('.').nth(1).unwrap_or(call.caller.namespace());
    let workload = lasting_workloads().find_map(|kind| cx.get(kind, namespace, call.name()))?;
    let is_reachable = cx.within(SERVICE, namespace).any(|service| selects(service, workload));
    (!is_reachable && workload.id() != call.caller.id() && workload.int("spec.replicas") != Some(0)).then_some(workload)
}

fn refused_by_quota<'a>(cx: &Context<'a>, call: &Call<'a>) -> Option<Finding<'a>> {
    let backend = namesake(cx, call)?;
    let (quota, usage) = quotas::exhausted(cx, backend.namespace(), &quotas::OF_SERVICES)?;
    let summary = format!(
        "Service {} does not exist, and ResourceQuota {} has no room for it: {usage}",
        call.name(),
        quota.name()
    );
    Some(Finding::on(quota, summary).field(quota, "status.hard").change("raise it, and then apply the Service again"))
}

fn no_service<'a>(cx: &Context<'a>, call: &Call<'a>, meant: Option<&'a Object>) -> Finding<'a> {
    if let Some(finding) = refused_by_quota(cx, call) {
        return finding;
    }
    let missing = format!("{}, and no such Service exists", calls(call));
    match (namesake(cx, call), meant) {
        (Some(backend), _) => Finding::on(backend, format!("{missing}; {} has no Service", backend.title()))
            .may_settle()
            .change(format!("add a Service {} for its pods", call.name())),
        (None, Some(service)) => {
            let is_beside = service.namespace() == call.caller.namespace();
            let right = if is_beside {
                service.name().to_owned()
            } else {
                format!("{}.{}", service.name(), service.namespace())
            };
            correct(
                call,
                Finding::on(call.caller, format!("{missing}; {right} does")).stuck_unless_deploying(cx),
                &right,
                address_of(cx, call, service, &right),
            )
        }
        (None, None) => {
            let finding = Finding::on(call.caller, missing).may_settle().one_per(format!(
                "{}/{}",
                call.caller.namespace(),
                call.address.host
            ));
            correct(
                call,
                finding.when_shared("", format!(" call {}, and no such Service exists", call.address.host)),
                "a Service that exists, or add that Service",
                Answer::Open(Vec::new()),
            )
        }
    }
}
