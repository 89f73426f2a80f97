//! `up`: check, compare with the remote, clean if asked, then start the tree and follow it.

mod follow;
mod timeline;

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::time::Duration;

use model::change::{Ending, Journal, Outcome, Plan, Progress, Stack, is_declared};
use model::kinds::{APPLICATION, CRON_JOB, CSV};
use model::report::Checked;
use model::text::{counted, did_you_mean, enumerate_up_to};
use model::tree::Tree;
use model::{Inventory, ObjectRef, Severity};
use plan::down::Target;
use plan::up::{Commit, Intent, Memory, Prerequisites};
use plan::write::{Decision, decide};
use repo::remote::{Remote, Standing};
use repo::{Checkout, bootstrap};

use crate::run::{Change, Run};
use crate::{CheckRequest, Error, Request, SourceMap};

#[derive(Clone, Debug, Default)]
pub struct UpRequest {
    /// The repository, and how it is checked.
    pub check: CheckRequest,
    pub no_check: bool,
    /// Go on although the remote is not what the checkout holds.
    pub deploy_remote: bool,
    pub prerequisites: Option<PathBuf>,
    pub skip: Vec<String>,
    pub clean: bool,
    pub keep_cronjobs: bool,
    pub grace: Duration,
}

pub async fn up(change: &Change<'_>, request: &UpRequest) -> Result<Outcome, Error> {
    // The cache has no Secret's values.
    let (checkout, trees) = request.check.repository.render_with(None)?;
    let tree = only_root(&trees)?;
    let checked = errors(request, &checkout, &trees)?;
    checked.iter().for_each(|checked| change.front.show_findings(checked));
    let remotes = repo::remote::compare(&checkout, tree).await;

    let mut run = Run::open(change, &Request { grace: request.grace, ..Request::default() }).await?;
    let mut objections = objections(&run, request, tree, checked.as_ref(), &remotes).await;
    run.outcome.checked = checked;
    if objections.has_refusal() && !change.dry_run {
        run.propose(&objections).await?;
        return Ok(run.outcome);
    }
    let (mut intent, mut stack) = intent(&run, request, &checkout, tree, &remotes).await?;
    let mut is_cleaned = false;
    if request.clean && run.observer.ask(|inventory| has_earlier_attempt(inventory, &intent, stack.as_ref())).await? {
        let target = Target::Tree { roots: intent.roots(), with_argocd: false };
        if !crate::down::tear_down(&mut run, &target, Default::default(), true).await? && !change.dry_run {
            return Ok(run.outcome);
        }
        is_cleaned = true;
        (intent, stack) = self::intent(&run, request, &checkout, tree, &remotes).await?;
    }

    let mut memory = Memory { done: stack.iter().flat_map(|stack| stack.done.clone()).collect(), ..Memory::default() };
    memory.pending = pending(&run, &intent, &memory).await?;
    let is_imagined = is_cleaned && change.dry_run;
    memory.pending.extend(
        intent.entries.iter().filter(|entry| is_imagined && !entry.is_prerequisite).map(|entry| entry.id.clone()),
    );
    let examples = bootstrap::examples(&checkout, tree);
    let private = remotes
        .iter()
        .filter(|remote| remote.needs_credentials)
        .map(|remote| model::reduce::scrub(&remote.url).into_owned());
    let private = Vec::from_iter(private.collect::<BTreeSet<_>>());
    let planner = |inventory: &Inventory<'_>| {
        let now = if is_imagined { Default::default() } else { plan::up::survey(inventory, &intent, &memory) };
        let mut plan = plan::up::preview(inventory, tree, &intent, &memory, &now, &change.policy);
        plan.notes.extend(intent.supplies(inventory, &examples, &private).into_iter().filter(|_| plan.repairs));
        (plan, intent.record(inventory, stack.as_ref()))
    };
    let (mut plan, record) = run.observer.ask(planner).await;
    plan.left.append(&mut objections.left);
    plan.notes.extend(objections.notes.into_iter().skip(1));
    let is_ours = |journal: &&Journal| {
        journal.task.object.as_kind() == CRON_JOB && tree_or_entries(tree, &intent).any(|id| *id == journal.task.object)
    };
    let suspended: Vec<_> = run.stored().await.unwrap_or_default().journals.iter().filter(is_ours).cloned().collect();
    plan.tasks.extend(suspended.iter().map(|journal| journal.task.clone()));
    if !run.propose(&plan).await? {
        return Ok(run.outcome);
    }
    if !plan.changes_anything() {
        run.outcome.reached = true;
        return Ok(run.outcome);
    }

    run.repairs = true;
    let mut outcome = follow::follow(&run, &intent, memory, record, suspended).await?;
    outcome.tasks.splice(0..0, std::mem::take(&mut run.outcome.tasks));
    outcome.left.extend(plan.left);
    outcome.notes = plan.notes;
    if let Some(report) = outcome.report.as_mut().filter(|_| outcome.ending != Ending::Interrupted) {
        SourceMap::new(checkout, trees).locate(report);
    }
    Ok(outcome)
}

fn tree_or_entries<'a>(tree: &'a Tree, intent: &'a Intent) -> impl Iterator<Item = &'a ObjectRef> {
    tree.places().map(|(_, manifest)| &manifest.id).chain(intent.entries.iter().map(|entry| &entry.id))
}

fn only_root(trees: &[Tree]) -> Result<&Tree, Error> {
    let with_apps: Vec<_> = trees.iter().filter(|tree| tree.apps.len() > 1 || !tree.faults.is_empty()).collect();
    let why = match with_apps.as_slice() {
        [tree] => match tree.apps.first().filter(|root| root.is_partial) {
            None => return Ok(tree),
            Some(_) => {
                let faults = tree.faults.iter().map(|fault| &fault.summary).chain(tree.gaps.iter().map(|gap| &gap.why));
                format!("root {} cannot be rendered: {}", tree.root, enumerate_up_to(1, faults))
            }
        },
        [] => "no root with an Application was found; --root names one".into(),
        several => format!(
            "choose one of the roots with --root: {}",
            enumerate_up_to(12, several.iter().map(|tree| &tree.root))
        ),
    };
    Err(Error::Request(why))
}

/// What `check` finds, if that includes errors outside the apps that are left out.
fn errors(request: &UpRequest, checkout: &Checkout, trees: &[Tree]) -> Result<Option<Checked>, Error> {
    if request.no_check {
        return Ok(None);
    }
    let mut checked = crate::checking::examine_rendered(&request.check, checkout, trees)?.0;
    let is_skipped = |app: &ObjectRef| request.skip.iter().any(|name| app.name == *name || app.path() == *name);
    checked.causes.retain(|cause| {
        cause.severity == Severity::Error && !cause.blocks.iter().chain([&cause.object]).any(is_skipped)
    });
    Ok(Some(checked).filter(|checked| !checked.causes.is_empty()))
}

/// A plan with no tasks, whose refusals stop the run.
async fn objections(
    run: &Run<'_>,
    request: &UpRequest,
    tree: &Tree,
    checked: Option<&Checked>,
    remotes: &[Remote],
) -> Plan {
    let mut plan =
        Plan { notes: vec![format!("Root {} cannot be brought up as it is.", tree.root)], ..Plan::default() };
    let root = tree.apps.iter().find_map(|app| app.application.as_ref()).map(|app| app.id.clone()).unwrap_or_default();
    if let Some(checked) = checked {
        plan.refuse(
            "check",
            &root,
            format!("check finds {}; --no-check goes on regardless", counted(checked.causes.len(), "error")),
        );
    }
    if checked.is_some_and(|checked| checked.causes.iter().any(|cause| cause.rule == "ofed-version-invalid")) {
        let suggestion = |inventory: &Inventory<'_>| {
            let driver =
                inventory.all(CSV).map(|csv| csv.at("refloat.ofedExample")).find(|driver| !driver.is_null())?;
            let [repository, image, version] = ["repository", "image", "version"].map(|field| driver.str(field));
            Some(format!(
                "The installed network operator suggests repository {repository}, image {image} and version {version}; `refloat fix --repo` makes that edit."
            ))
        };
        plan.notes.extend(run.observer.ask(suggestion).await);
    }
    for remote in remotes {
        match &remote.standing {
            Standing::Same => {}
            Standing::Differs(why) if !request.deploy_remote => {
                plan.refuse(
                    "remote",
                    &root,
                    format!("Argo CD deploys the remote, not the checkout: {why}; --deploy-remote goes on regardless"),
                );
            }
            Standing::Differs(why) | Standing::Unknown(why) => {
                run.change.front.progress(Progress::Warning(why.clone()))
            }
        }
    }
    plan
}

async fn intent(
    run: &Run<'_>,
    request: &UpRequest,
    checkout: &Checkout,
    tree: &Tree,
    remotes: &[Remote],
) -> Result<(Intent, Option<Stack>), Error> {
    let of = |source: Tree| Prerequisites {
        extras: check::extras(&source),
        origin: source.root,
        manifests: source.apps.into_iter().next().map(|root| root.manifests).unwrap_or_default(),
    };
    let is_root = |id: &ObjectRef| {
        tree.apps.first().is_some_and(|root| {
            root.manifests.iter().any(|one| {
                one.kind() == id.as_kind() && one.name() == id.name && ["", &id.namespace].contains(&one.namespace())
            })
        })
    };
    let stack = run.stored().await.unwrap_or_default().stacks.into_iter().find(|stack| stack.roots.iter().any(is_root));
    // An Argo CD that an earlier run installed may lack the rest of its prerequisites.
    let is_foreign = stack.as_ref().is_none_or(|stack| stack.prerequisites.is_empty())
        && run.observer.ask(plan::up::has_argocd).await;
    let prerequisites = match &request.prerequisites {
        Some(path) => Some(of(bootstrap::named(checkout, path).map_err(Error::Request)?)),
        None if is_foreign => None,
        None => Some(Prerequisites::choose(tree, || bootstrap::found(checkout, tree).map(of))),
    };
    let (extras, home) = (check::extras(tree), run.cluster.default_namespace());
    let mut intent =
        run.observer.ask(|inventory| Intent::new(inventory, tree, extras.clone(), prerequisites.clone(), home)).await;
    if !is_foreign && !intent.installs && !run.observer.ask(plan::up::has_argocd).await {
        return Err(Error::Request(
            "there is no Argo CD, and the prerequisites have no Subscription to OpenShift GitOps".into(),
        ));
    }
    // Self-heal would undo the suspension of one whose manifest says `suspend: false`.
    let is_fixed = |id: &ObjectRef| {
        tree.places().any(|((app, _), one)| app > 0 && one.id == *id && !one.at("spec.suspend").is_null())
    };
    intent.extras.sweepers.retain(|(id, _)| !request.keep_cronjobs && !is_fixed(id));
    let commit = |remote: &Remote| {
        Some(Commit { url: remote.url.clone(), revision: remote.revision.clone(), commit: remote.commit.clone()? })
    };
    intent.commits = remotes.iter().filter_map(commit).collect();

    let apps: Vec<_> = tree.apps.iter().filter_map(|app| Some(app.application.as_ref()?.id.clone())).collect();
    let live =
        run.observer.ask(|inventory| inventory.all(APPLICATION).map(|app| app.id().clone()).collect::<Vec<_>>()).await;
    let argocd = intent.roots().first().map(|root| root.namespace.clone()).unwrap_or_default();
    for name in &request.skip {
        let Some(app) = apps.iter().chain(&live).find(|app| app.name == *name || app.path() == *name) else {
            let hint = did_you_mean(name, apps.iter().map(|app| app.name.as_str()));
            return Err(Error::Request(format!("--skip names {name}, which is no app of the tree{hint}")));
        };
        intent.skipped.insert(ObjectRef::new(
            APPLICATION,
            if app.namespace.is_empty() { &argocd } else { &app.namespace },
            &app.name,
        ));
    }
    Ok((intent, stack))
}

/// Of an Application, or of the template of a set.
fn repositories(app: &model::Value) -> impl Iterator<Item = &str> {
    let specs = [app.get("spec"), app.at("spec.template.spec")].into_iter();
    specs.flat_map(|spec| spec.list("sources").iter().chain([spec.get("source")])).filter_map(|one| one.text("repoURL"))
}

/// A root app of the same name from another repository is no attempt of this one.
fn has_earlier_attempt(inventory: &Inventory<'_>, intent: &Intent, stack: Option<&Stack>) -> Result<bool, Error> {
    let roots = intent.entries.iter().filter(|entry| entry.stage == plan::up::Stage::Root);
    let live: Vec<_> = roots.filter_map(|entry| Some((entry, inventory.find(&entry.id).found()?))).collect();
    for (entry, root) in &live {
        let wanted: model::Value = serde_json::from_value(entry.manifest.open().clone()).unwrap_or_default();
        let is_wanted = |own: &&str| {
            repositories(&wanted).any(|wanted| repo::is_same_repository(own, &model::reduce::scrub(wanted)))
        };
        let apps = inventory.dependents(root).iter().copied().chain([*root]);
        if let Some(own) = apps.flat_map(|app| repositories(app)).find(|own| !is_wanted(own))
            && repositories(&wanted).all(|url| !url.contains("{{"))
        {
            return Err(Error::Request(format!(
                "--clean leaves {root} alone, since it is from another repository, {own}"
            )));
        }
    }
    Ok(!live.is_empty()
        || stack.is_some_and(|stack| {
            stack.created.iter().any(|id| inventory.find(&inventory.placed(id)).found().is_some())
        }))
}

/// The entries that the cluster lacks. What an app has taken over is Argo CD's to change.
async fn pending(run: &Run<'_>, intent: &Intent, memory: &Memory) -> Result<BTreeSet<ObjectRef>, Error> {
    let mut pending = BTreeSet::new();
    for entry in intent.entries.iter().filter(|entry| !memory.done.contains(&entry.id)) {
        let look = |inventory: &Inventory<'_>| {
            let id = inventory.placed(&entry.id);
            let is_taken = inventory.find(&id).found().is_some_and(|live| {
                is_declared(inventory, live) || !model::change::holders(inventory, model::views::App(live)).is_empty()
            });
            (inventory.facts.served(id.as_kind()).cloned(), id, is_taken)
        };
        let (resource, id, is_taken) = run.observer.ask(look).await;
        let live = match resource.filter(|_| !is_taken) {
            // One that cannot be read is found out with the other missing rights.
            Some(resource) => {
                run.cluster.get(&resource.in_version_of(entry.manifest.open()), &id).await.unwrap_or_default()
            }
            None => None,
        };
        let step =
            model::change::Step::on_name(id, model::change::Action::Apply { manifest: entry.manifest.clone() }, "");
        if !is_taken && !matches!(decide(&step, live.as_ref(), None, ""), Decision::Done(_)) {
            pending.insert(entry.id.clone());
        }
    }
    Ok(pending)
}
