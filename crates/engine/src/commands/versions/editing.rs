//! `pin` and `overlay new`, which only edit the working tree.

use std::sync::Arc;
use std::time::Duration;

use api::outcome::Edited;
use cluster::live::Target;
use executor::ClusterApi;
use objects::image::Image;
use repo::overlay::Overlay;
use repo::{Checkout, Draft};

use super::registries::Registries;
use crate::commands::check::examine_rendered;
use crate::commands::check_request::CheckRequest;
use crate::error::{CommandError, Error};
use crate::wiring::live::LiveCluster;
use crate::wiring::repository::Repository;

/// How long to wait for a cluster. It only supplies mirrors and pull secrets, which is not worth a long wait.
const PATIENCE: Duration = Duration::from_secs(5);

#[derive(Clone, Debug, Default)]
pub struct PinRequest {
    pub catalog: String,
    pub repository: Repository,
    pub to: Option<String>,
    pub float: bool,
    pub dry_run: bool,
}

fn save(draft: &Draft, dry_run: bool, notes: Vec<String>) -> Result<Edited, Error> {
    let changes = draft.changes();
    let diff = changes.diff();
    let edited = !dry_run && !diff.is_empty();
    if edited {
        changes.save()?;
    }
    Ok(Edited { diff, edited, notes, ..Edited::default() })
}

/// The cluster whose mirrors and pull secrets count. Unless it was named, it is done without if it does not answer.
async fn reachable_cluster(target: &Target) -> Result<Option<Arc<LiveCluster>>, Error> {
    let target = Target { request_timeout: target.request_timeout.min(PATIENCE), ..target.clone() };
    let reached = async {
        let cluster = LiveCluster::connect(&target, None).await?;
        cluster.discover().await?;
        Ok::<_, Error>(cluster)
    };
    match target.context.is_some() || target.kubeconfig.is_some() {
        true => Ok(Some(reached.await?)),
        false => Ok(tokio::time::timeout(PATIENCE, reached).await.ok().and_then(Result::ok)),
    }
}

pub async fn pin(request: &PinRequest, target: &Target) -> Result<Edited, Error> {
    let (checkout, trees) = request.repository.render()?;
    let is_named = !request.repository.roots.is_empty();
    let (tree, catalog) = repo::pin::find(&trees, &request.catalog, is_named)?;
    let old = catalog.text("spec.image").ok_or_else(|| CommandError::NoDeclaredImage(catalog.id.clone()))?;
    let old = Image::parse(old)?;
    let wanted = request.to.as_deref().map(|to| old.sibling(to)).transpose()?;
    let cluster = if request.float { None } else { reachable_cluster(target).await? };
    let api = cluster.as_deref().map(|cluster| cluster as &dyn ClusterApi);
    let mut registries = Registries::of(&catalog.id, api).await?.with_declared(tree);
    let built = |date: &Option<String>| date.as_ref().map(|date| format!(", built on {date}")).unwrap_or_default();
    let needs_tag = |image: &Image| image.digest.is_some() && image.tag.is_none();

    let (new, date) = match (wanted, request.float) {
        (wanted, true) if needs_tag(wanted.as_ref().unwrap_or(&old)) => {
            return Err(CommandError::NoTag(old).into());
        }
        (wanted, true) => (wanted.unwrap_or(old.clone()).floating(), None),
        (Some(wanted), false) if wanted.digest.is_some() => {
            registries.refuse_if_absent(&wanted).await?;
            (wanted, None)
        }
        (None, false) if needs_tag(&old) => {
            let notes = vec![format!("{} is pinned, and has no tag to compare with.", catalog.id)];
            return Ok(Edited { notes, image: Some(old.to_string()), ..Edited::default() });
        }
        (None, false) if let Some(digest) = &old.digest => {
            let (build, tag) = (registries.newest(&old).await?, old.tag.as_deref().unwrap_or_default());
            let note = match build.is(digest) {
                true => format!("{} is pinned to what {tag} still stands for{}.", catalog.id, built(&build.date)),
                false => {
                    format!("Tag {tag} has moved on to {}{}; --to {tag} pins that.", build.digest, built(&build.date))
                }
            };
            return Ok(Edited {
                notes: vec![note],
                image: Some(old.to_string()),
                has_moved: Some(!build.is(digest)),
                ..Edited::default()
            });
        }
        (wanted, false) => {
            let wanted = wanted.unwrap_or(old.clone());
            let build = registries.pinnable(&wanted).await?;
            (wanted.pinned(&build.digest), build.date)
        }
    };
    let mut draft = Draft::of(&checkout)?;
    let named = trees.iter().filter(|other| is_named && other.root != tree.root);
    let roots: Vec<_> = [tree].into_iter().chain(named).map(|tree| tree.root.clone()).collect();
    let mut notes = draft.pin(&roots, &catalog.id, &new, date.as_deref())?;
    let state = if new.digest.is_some() { "is pinned to" } else { "follows" };
    notes.insert(0, format!("In {}, {} {state} {new}{}.", tree.root, catalog.title(), built(&date)));
    notes.extend((new != old && date.is_none()).then(|| "The dates were left as they are.".into()));
    Ok(Edited { image: Some(new.to_string()), ..save(&draft, request.dry_run, notes)? })
}

pub async fn new_overlay(overlay: &Overlay, check: &CheckRequest) -> Result<Edited, Error> {
    let repository = &check.repository;
    let options = repository.options(None);
    let checkout = Checkout::open(&repository.folder, options)?;
    let mut draft = Draft::of(&checkout)?;
    let url = repo::git::origin(&checkout).await;
    let (root, mut notes) = repo::overlay::add(&mut draft, overlay, url.as_deref())?;
    let trees = [draft.tree(&root)?];
    let check = CheckRequest {
        repository: Repository { roots: vec![root.as_str().into()], ..repository.clone() },
        ..check.clone()
    };
    let checked = examine_rendered(&check, &draft.checkout, &trees)?.0;
    notes.insert(0, format!("The new root is {root}."));
    Ok(Edited { checked: Some(checked), ..save(&draft, check.dry_run, notes)? })
}
