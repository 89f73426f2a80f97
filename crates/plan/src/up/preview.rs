//! The plan of `up` as it is shown and confirmed. Which repairs and second syncs it takes cannot be known before.

use analysis::Inventory;
use api::Risk;
use api::change::{Action, Plan, Step, Task};
use objects::address::normalised;
use objects::mask::scrub;
use objects::text::{counted, enumerate, enumerate_up_to};
use objects::{ObjectRef, Value};
use products::argocd::{APPLICATION, APPLICATION_SET, ARGO_CD, auto_syncs, sources};
use products::kubernetes::rollout::{Manifest, Rendered, Tree};
use products::kubernetes::{CRD, NAMESPACE, SECRET};
use products::metal3::HOST;
use products::nvidia::{GPU_DRIVER, GPU_POLICY, NIC_NODE_POLICY, NIC_POLICY};
use products::olm::packages::GITOPS;
use products::olm::{CLUSTER_EXTENSION, SUBSCRIPTION};
use products::openshift::MACHINE_CONFIG;
use products::openshift_ai::{DSC, DSCI};

use super::{Intent, Memory, Stage, Survey, skip, start};
use crate::Policy;
use crate::reasons::{Refusal, Skip};

pub fn preview(
    inventory: &Inventory<'_>,
    tree: &Tree,
    intent: &Intent,
    memory: &Memory,
    now: &Survey,
    policy: &Policy,
) -> Plan {
    let is_finished = now.is_finished() && memory.pending.is_empty();
    let mut plan = Plan { repairs: !is_finished, ..Plan::default() };
    let apps = counted(tree.apps.len().saturating_sub(1), "app");
    if is_finished {
        let but = if intent.skipped.is_empty() { "" } else { ", but for what --skip leaves out" };
        plan.notes.push(format!("Root {} is up{but}: all is applied and ready.", tree.root));
        return plan;
    }
    plan.notes.push(format!(
        "This brings up root {} with {apps}, and makes {} repairs along the way.",
        tree.root,
        match policy.allow {
            Risk::Safe => "safe",
            Risk::Disruptive => "safe and disruptive",
            Risk::Destructive => "even destructive",
        }
    ));
    plan.notes.push(match &intent.origin {
        Some(origin) => format!("The prerequisites are from {origin}."),
        None => "Argo CD is there, and is used as it is.".into(),
    });
    if intent.installs && inventory.facts.served(SUBSCRIPTION).is_none() {
        plan.refuse("argocd", &ObjectRef::new(SUBSCRIPTION, "", GITOPS), Refusal::NoInstaller);
    }
    plan.notes.extend(tree.gaps.iter().map(|gap| format!("{} is not rendered in full: {}.", gap.what, gap.why)));
    for entry in intent.entries.iter().filter(|entry| entry.stage == Stage::Root && !intent.installs) {
        let home = ObjectRef::new(NAMESPACE, "", &entry.id.namespace);
        if inventory.find(&home).is_absent() && intent.entries.iter().all(|other| other.id != home) {
            plan.refuse(&entry.id.path(), &entry.id, Refusal::NoArgoCdNamespace(home));
        }
    }
    skip::refuse_what_would_deploy(inventory, tree, intent, &mut plan);
    for job in &intent.extras.approvers {
        plan.leave(&job.path(), job, Skip::ApproverJob);
    }

    let stage = |stage, id: &str, title: &str| {
        let entries = intent.entries.iter().filter(|entry| entry.stage == stage);
        let pending = entries.clone().filter(|entry| memory.pending.contains(&entry.id));
        let mut steps: Vec<_> = pending.map(|entry| start::step(inventory, entry)).collect();
        let is_awaited = |id: &&ObjectRef| matches!(id.as_kind(), SUBSCRIPTION | ARGO_CD) && !steps.is_empty();
        let mut awaited: Vec<_> = entries.map(|entry| &entry.id).filter(is_awaited).cloned().collect();
        if stage == Stage::Operator && intent.installs && !super::has_argocd(inventory) {
            awaited.push(ObjectRef::new(CRD, "", "applications.argoproj.io"));
            let is_declared = intent.entries.iter().any(|entry| entry.id.as_kind() == ARGO_CD);
            awaited.extend((!is_declared).then(|| ObjectRef::new(ARGO_CD, "openshift-gitops", "openshift-gitops")));
        }
        steps.extend(awaited.into_iter().map(await_ready));
        Some(Task::new(id, &steps.first()?.object.clone(), title, steps))
    };
    plan.tasks.extend(stage(
        Stage::Operator,
        "operator",
        "Install OpenShift GitOps, approving its first install if need be",
    ));
    plan.tasks.extend(stage(Stage::Settings, "settings", "Apply what the apps need"));
    plan.tasks.extend(stage(Stage::Root, "root", "Apply the root"));
    plan.tasks.extend(suspension(inventory, intent, memory));
    add_apps(&mut plan, inventory, tree, intent, now, 0);
    plan.tasks.extend(stage(
        Stage::Afterwards,
        "afterwards",
        "Apply the clean-up CronJobs, which would have fought the rollout",
    ));

    let applied: Vec<_> = plan.writes().filter(|step| matches!(step.action, Action::Apply { .. })).cloned().collect();
    for step in applied {
        let task = Task::new("", &step.object, "", vec![step.clone()]);
        if let Some(why) = policy
            .bars(inventory, &task)
            .or_else(|| replaces_source(inventory, &step).filter(|_| policy.allow == Risk::Safe))
        {
            plan.refuse(&step.object.path(), &step.object, Refusal::CannotApply(Box::new(why)));
        }
    }
    plan
}

fn await_ready(object: ObjectRef) -> Step {
    Step::on_name(object, Action::AWAIT_READY, "Argo CD may not wait for it")
}

/// Refuses to replace the source of an app that exists, since many repositories give their root app the same name.
fn replaces_source(inventory: &Inventory<'_>, step: &Step) -> Option<Refusal> {
    let Action::Apply { manifest } = &step.action else { return None };
    let live = inventory.find(&step.object).found().filter(|live| live.kind() == APPLICATION)?;
    let wanted: Value = serde_json::from_value(manifest.open().clone()).unwrap_or_default();
    let place = |source: &Value| {
        let path = source.text("chart").unwrap_or(source.str("path")).trim_start_matches("./").trim_end_matches('/');
        (path.to_owned(), normalised(&scrub(source.str("repoURL"))))
    };
    let kept: Vec<_> = sources(&wanted).iter().map(place).collect();
    let lost = sources(live).iter().find(|source| !kept.contains(&place(source)))?;
    Some(Refusal::ReplacesSource { path: place(lost).0, url: lost.str("repoURL").into() })
}

fn suspension(inventory: &Inventory<'_>, intent: &Intent, memory: &Memory) -> Option<Task> {
    let is_held_back = |id: &ObjectRef| memory.pending.contains(id) && inventory.find(id).found().is_none();
    let step = |(id, deed): &(ObjectRef, &str)| {
        Step::on_name(id.clone(), Action::Suspend { suspend: true }, format!("it {deed} on a timer"))
    };
    let steps: Vec<_> = intent.extras.sweepers.iter().filter(|(id, _)| !is_held_back(id)).map(step).collect();
    let title = "Suspend the clean-up CronJobs until the run ends; --keep-cronjobs leaves them running";
    Some(Task::new("suspend", &steps.first()?.object.clone(), title, steps))
}

/// The children of one app by wave, each followed by its own.
fn add_apps(plan: &mut Plan, inventory: &Inventory<'_>, tree: &Tree, intent: &Intent, now: &Survey, parent: usize) {
    let wave =
        |manifest: &Manifest| manifest.annotation("argocd.argoproj.io/sync-wave").parse::<i64>().unwrap_or_default();
    let children = tree.apps.iter().enumerate().filter_map(|(index, rendered)| {
        let declaration = tree.manifest(rendered.parent.filter(|place| place.0 == parent)?)?;
        Some((wave(declaration), index, rendered, rendered.application.as_ref()?, declaration))
    });
    let mut children: Vec<_> = children.collect();
    children.sort_by_key(|(wave, index, ..)| (*wave, *index));
    for (wave, index, rendered, app, declaration) in children {
        if intent.skipped.iter().any(|skipped| skipped.name == app.name()) {
            plan.leave(&app.id.path(), &app.id, Skip::SkipFlag);
            continue;
        }
        let above = tree.apps.get(parent).and_then(|parent| parent.application.as_ref());
        let place = above.map(|above| format!("wave {wave} of {}", above.name()));
        let set = (declaration.kind() == APPLICATION_SET).then(|| format!("from {}", declaration.title()));
        let unknown = rendered.is_partial.then(|| "not rendered in full".to_owned());
        let remarks = [place, set, unknown].into_iter().flatten().collect::<Vec<_>>().join(", ");
        let title = if remarks.is_empty() { app.title() } else { format!("{} ({remarks})", app.title()) };
        if now.statuses.iter().all(|status| status.part.name != app.name() || status.is_open()) {
            plan.tasks.push(Task::new(app.id.path(), &app.id, title, steps(inventory, intent, rendered, app)));
        }
        add_apps(plan, inventory, tree, intent, now, index);
    }
}

fn steps(inventory: &Inventory<'_>, intent: &Intent, rendered: &Rendered, app: &Manifest) -> Vec<Step> {
    let is_manual = !auto_syncs(app);
    let action = Action::Sync { after: None, revisions: Vec::new(), prune: false, extras: Vec::new(), always: false };
    let sync =
        is_manual.then(|| Step::on_name(app.id.clone(), action, "it has no auto-sync; once what it needs is ready"));
    let declared = rendered.manifests.iter().map(|manifest| &manifest.id);
    let made = intent.extras.made.iter().filter(|(_, maker)| maker.as_ref() == Some(&app.id)).map(|(id, _)| id);
    let slow = [
        MACHINE_CONFIG,
        SUBSCRIPTION,
        CLUSTER_EXTENSION,
        NIC_POLICY,
        NIC_NODE_POLICY,
        GPU_DRIVER,
        GPU_POLICY,
        DSCI,
        DSC,
        HOST,
    ];
    let turn = |id: &ObjectRef| slow.iter().position(|kind| *kind == id.as_kind());
    let mut awaited: Vec<_> =
        declared.chain(made).filter(|id| turn(id).is_some()).map(|id| inventory.placed(id)).collect();
    awaited.sort_by_key(turn);
    awaited.dedup();
    sync.into_iter().chain(awaited.into_iter().chain([app.id.clone()]).map(await_ready)).collect()
}

impl Intent {
    /// What a person must supply, and the cluster does not have. `examples` are Secrets with the file of their example.
    pub fn supplies(
        &self,
        inventory: &Inventory<'_>,
        examples: &[(ObjectRef, String)],
        private: &[String],
    ) -> Vec<String> {
        let is_missing =
            |id: &ObjectRef| inventory.find(id).found().is_none() && self.entries.iter().all(|entry| entry.id != *id);
        let used = self.extras.secrets.iter().filter(|(id, _)| examples.iter().all(|(other, _)| other != id));
        let used = used.map(|(id, user)| (id, format!("for {} {}", user.kind, user.name)));
        let secrets =
            examples.iter().map(|(id, file)| (id, format!("see {file}"))).chain(used).filter(|(id, _)| is_missing(id));
        let secrets = enumerate_up_to(usize::MAX, secrets.map(|(id, why)| format!("{} ({why})", id.path())));
        let is_credential =
            |labels: &objects::Value| labels.get("argocd.argoproj.io/secret-type").as_str().starts_with("repo");
        let homes = self.roots().into_iter().filter(|_| !private.is_empty());
        let has_some =
            homes.flat_map(|root| inventory.list(SECRET, &root.namespace)).any(|secret| is_credential(secret.labels()))
                || self.entries.iter().any(|entry| {
                    !entry.manifest.open()["metadata"]["labels"]["argocd.argoproj.io/secret-type"].is_null()
                });
        let notes = [
            (!secrets.is_empty()).then(|| format!("You must supply these Secrets: {secrets}.")),
            (!private.is_empty() && !has_some)
                .then(|| format!("You must give Argo CD credentials for {}.", enumerate(private))),
        ];
        notes.into_iter().flatten().collect()
    }
}
