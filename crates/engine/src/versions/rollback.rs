//! `rollback`: revert the upgrade's commit, prove that the way back is open, and reinstall.

use std::time::Duration;

use model::change::{Outcome, Plan, Upgrade, UpgradeStage};
use model::image::Image;
use model::text::{did_you_mean, enumerate, short_commit};
use model::{Resource, kinds};
use plan::upgrade::{Definition, Git, Operator, PAUSE, REPOINT, Sight};
use repo::field::Field;
use serde_json::Value;

use super::mover::{Halt, Mover, Work, servers};
use crate::run::{Change, Run};
use crate::{Error, Repository, Request};

pub async fn rollback(
    change: &Change<'_>,
    package: &str,
    namespace: Option<&str>,
    repository: &Repository,
    grace: Duration,
) -> Result<Outcome, Error> {
    let mut run = Run::open(change, &Request { grace, ..Request::default() }).await?;
    let stored = run.stored().await?;
    let mut record = find(&stored.upgrades, package, namespace)?;
    if record.stage == UpgradeStage::RolledBack {
        let notes =
            vec![format!("The last upgrade of {package} has been rolled back already, to {}.", record.before.csv)];
        run.outcome.reached = run.propose(&Plan { notes, ..Plan::default() }).await?;
        return Ok(run.outcome);
    }
    let image = former_image(&record)?;
    record.stale_pods.clear();
    let is_declared = |inventory: &model::Inventory<'_>| {
        let ids = [Some(&record.subscription), image.as_ref().map(|_| &record.catalog)].into_iter().flatten();
        ids.filter_map(|id| inventory.find(id).found()).any(|live| model::change::is_declared(inventory, live))
    };
    let needs_git = record.root.is_some() || run.observer.ask(is_declared).await;
    let mut mover = Mover { run, records: vec![record.clone()], tree: Default::default(), results: Default::default() };
    let (mut work, mut git) = (None, Git::Absent);
    if needs_git {
        let opened = Work::open(&mover.run, repository, &record, record.revert.as_deref()).await;
        let work =
            work.insert(opened.map_err(|error| {
                Error::Request(format!("{error} (--repo names the checkout that deploys {package})"))
            })?);
        mover.tree = work.apps();
        work.compare(&mover.run, &record).await?;
        revert(work, &record, image.as_ref()).await.map_err(Error::Request)?;
        let diff = work.draft.changes().diff();
        git = if diff.is_empty() { Git::Ready } else { Git::Push(work.place()) };
        if !diff.is_empty() {
            change.front.show_diff(&diff);
        }
    }
    let (kept, manifest) = subscription(&mover, work.as_ref(), &record).await?;
    let (image, definitions) =
        (image.map(|image| image.to_string()), mover.definitions(record.before.crds.keys().cloned()).await?);
    let planner = |operator: &Operator<'_, '_>| {
        plan::upgrade::rollback(operator, &git, image.as_deref(), &definitions, &stored, &change.policy)
    };
    let plan = mover.ask(planner).await;
    if !mover.run.propose(&plan).await? {
        return Ok(mover.run.outcome);
    }

    let leaving = mover.ask(|operator| operator.versions()).await;
    let start = |record: &mut Upgrade| {
        (record.stage, record.manifest) = (UpgradeStage::RollingBack, Some(kept.clone()));
        record.leaving =
            record.leaving.take().or(leaving.iter().find(|version| **version != record.before.version).cloned());
    };
    mover.note(start).await?;
    if let Err(Halt::Failed(why) | Halt::Idle(why)) =
        publish(&mut mover, &plan, work.as_ref().filter(|_| git != Git::Ready)).await
    {
        // The pause of an upgrade that stopped halfway is not this run's to end.
        if record.stage == UpgradeStage::Done {
            mover.resume().await?;
        }
        mover.note(|own| *own = record.clone()).await?;
        return mover.conclude(false, vec![format!("Nothing was rolled back: {why}.")]).await;
    }
    let (reached, summary) = match follow(&mover, &plan, image.as_deref(), &manifest, &definitions).await {
        Ok(notes) => {
            let is_resumed = mover.resume().await?;
            mover.reach(if is_resumed { UpgradeStage::RolledBack } else { UpgradeStage::RollingBack }).await?;
            (is_resumed, [format!("{package} runs {} again.", record.before.csv)].into_iter().chain(notes).collect())
        }
        Err(Halt::Idle(why)) => {
            mover.resume().await?;
            (
                false,
                vec![format!(
                    "The operator was left as it is, since {why}. The catalog and the channel are those from before the upgrade."
                )],
            )
        }
        Err(Halt::Failed(why)) => {
            (false, vec![format!("The rollback has stopped: {why}."), "Run it again to go on.".into()])
        }
    };
    mover.conclude(reached, summary).await
}

fn find(records: &[Upgrade], package: &str, namespace: Option<&str>) -> Result<Upgrade, Error> {
    let is_it = |one: &&Upgrade| {
        [&one.package, one.subscription.name.as_str()].contains(&package)
            && namespace.is_none_or(|home| one.subscription.namespace == home)
    };
    match records.iter().filter(is_it).collect::<Vec<_>>().as_slice() {
        [record] => Ok((*record).clone()),
        [] => {
            let hint = did_you_mean(package, records.iter().map(|record| record.package.as_str()));
            Err(Error::Request(format!(
                "no upgrade of {package} by refloat is on record, so the way back is not known{hint}"
            )))
        }
        several => Err(Error::Request(format!(
            "{package} was upgraded in {}; choose with -n",
            enumerate(several.iter().map(|one| &one.subscription.namespace))
        ))),
    }
}

/// The catalog's image before, if the upgrade has changed that or what it stands for.
fn former_image(record: &Upgrade) -> Result<Option<Image>, Error> {
    if record.image.is_none() && record.stale_pods.is_empty() && !record.asked.contains("--refresh-catalog") {
        return Ok(None);
    }
    let image = Image::parse(&record.before.image).map_err(Error::Request)?;
    Ok(Some(match (&image.digest, &record.before.digest) {
        (None, Some(digest)) => image.pinned(digest),
        _ => image,
    }))
}

async fn revert(work: &mut Work, record: &Upgrade, image: Option<&Image>) -> Result<(), String> {
    let root = work.tree.root.clone();
    let (catalog, channel) = (
        Field { root: &root, object: &record.catalog, pointer: repo::pin::IMAGE },
        Field { root: &root, object: &record.subscription, pointer: "/spec/channel" },
    );
    let is_in_force = record.image.as_deref() == Some(catalog.value(&work.tree))
        || record.channel.as_deref() == Some(channel.value(&work.tree));
    let commit = match &record.commit {
        Some(commit) if work.branch.has(commit).await => Some(commit.clone()),
        _ => work.branch.find(&super::upgrade::subject(record), record.image.as_deref()).await,
    };
    if let Some(commit) = commit.filter(|_| is_in_force) {
        work.branch.revert(&commit, &mut work.draft).await?;
    }
    if let Some(image) = image {
        work.draft.pin(&work.roots, &record.catalog, image, None)?;
    }
    let reverted = work.draft.tree(&root)?;
    if record.channel.is_some()
        && !record.before.channel.is_empty()
        && channel.value(&reverted) != record.before.channel
    {
        work.draft.replace(channel, (channel.value(&reverted), &record.before.channel), &work.roots)?;
    }
    Ok(())
}

/// The Subscription to come back: as the record keeps it, and whole. Its `config` may hold secrets, and is taken from Git.
async fn subscription(mover: &Mover<'_>, work: Option<&Work>, record: &Upgrade) -> Result<(Value, Value), Error> {
    let id = &record.subscription;
    let field = Field { root: "", object: id, pointer: "" };
    let declared = work
        .and_then(|work| field.manifest(&work.tree))
        .map(|declared| declared.whole().open()["spec"]["config"].clone());
    let mut kept = match record.manifest.clone().filter(|kept| kept["spec"].is_object()) {
        Some(kept) => kept,
        None => {
            let live = mover.run.cluster.get(&Resource::presumed(kinds::SUBSCRIPTION), id).await.ok().flatten();
            let mut live = live
                .filter(|live| live["spec"].is_object())
                .ok_or_else(|| Error::Request(format!("{id} is gone, or cannot be read")))?;
            live["spec"].as_object_mut().filter(|_| declared.is_some()).map(|spec| spec.remove("config"));
            plan::write::manifest(&live).map_err(|why| Error::Request(format!("{id} is left alone: {why}")))?
        }
    };
    if record.channel.is_some() {
        kept["spec"]["channel"] = Some(record.before.channel.as_str()).filter(|channel| !channel.is_empty()).into();
    }
    let mut whole = kept.clone();
    declared.into_iter().filter(|config| !config.is_null()).for_each(|config| whole["spec"]["config"] = config);
    Ok((kept, whole))
}

async fn publish(mover: &mut Mover<'_>, plan: &Plan, work: Option<&Work>) -> Result<(), Halt> {
    mover.perform_planned(plan, PAUSE).await?;
    let Some((work, record)) = work.zip(mover.records.first().cloned()) else { return Ok(()) };
    let reverts = record.commit.as_ref().map(|commit| format!("\n\nThis reverts commit {commit}.")).unwrap_or_default();
    let commit = work
        .branch
        .commit(&work.draft, &format!("Roll {} back to {}{reverts}", record.package, record.before.csv))
        .await
        .map_err(Halt::Failed)?;
    mover.note(|record| record.revert = Some(commit.clone())).await?;
    work.branch.push(&commit).await.map_err(Halt::Failed)?;
    mover.did(format!("Push commit {} to {}", short_commit(&commit), work.place()));
    Ok(())
}

async fn follow(
    mover: &Mover<'_>,
    plan: &Plan,
    image: Option<&str>,
    manifest: &Value,
    definitions: &[Definition],
) -> Result<Vec<String>, Halt> {
    let Some(record) = mover.records.first() else { return Ok(Vec::new()) };
    mover.perform_planned(plan, REPOINT).await?;
    let has_image = |operator: &Operator<'_, '_>| {
        image.is_none_or(|image| {
            operator.inventory.find(&record.catalog).found().is_some_and(|live| live.str("spec.image") == image)
        })
    };
    let catalog = async || {
        let servers = servers(&mover.run, &record.catalog).await;
        mover.ask(|operator| plan::upgrade::catalog(operator.inventory, record, image, &servers)).await
    };
    // Once the reinstall has begun, a sync would bring the Subscription of Git back too early.
    let is_begun = |operator: &Operator<'_, '_>| {
        operator
            .subscriptions()
            .next()
            .is_none_or(|live| live.str("spec.startingCSV") == record.before.csv && live.is_manual())
    };
    if mover.ask(|operator| is_begun(operator) && has_image(operator)).await {
        mover.until(catalog).await?;
    } else {
        mover.deploy(async || mover.ask(has_image).await, mover.until(catalog)).await?;
    }

    let reinstall = async || {
        let offers = mover.offers(&record.catalog).await;
        let next = |operator: &Operator<'_, '_>| match (
            plan::upgrade::reinstall(operator, manifest, definitions),
            plan::upgrade::not_offered(record, &offers),
        ) {
            (Some(_), Some(why)) if !is_begun(operator) => Sight::Idle(why),
            (Some(task), _) => Sight::Do(Box::new(task)),
            (None, _) => plan::upgrade::version(operator, record, &offers, Some(&record.before.csv), &[]),
        };
        mover.ask(next).await
    };
    mover.until(reinstall).await?;
    let (offers, mut notes) = (mover.offers(&record.catalog).await, Vec::new());
    match mover.ask(|operator| plan::upgrade::restoration(operator, &offers)).await {
        Ok(Some(task)) => _ = mover.perform(task).await?,
        Ok(None) => {}
        Err(note) => notes.push(note),
    }
    notes.extend(mover.instances(record.leaving.as_deref()).await?);
    Ok(notes)
}
