//! `owner` on a fleet: finds the object on the hub or on a spoke, and follows its owners up to the hub.

use std::sync::Arc;

use analysis::{HUB, Snapshot, seen_from_hub};
use api::Gap;
use api::ownership::Ownership;
use objects::text::did_you_mean;
use plan::names::{kind_and_name, resources_named};

use super::{ask, trace};
use crate::error::{CommandError, Error};
use crate::fleet::{Atlas, Errand, visit_all};
use crate::wiring::source::{Reading, Source};
use crate::wiring::spokes::Fleet;

/// `on` names the cluster to look on, for an object that several have.
pub async fn owner_in_fleet(
    source: &Source,
    fleet: &Fleet,
    (target, namespace): (&str, Option<&str>),
    on: Option<&str>,
) -> Result<Ownership, Error> {
    let ((word, name), kinds) = (kind_and_name(target)?, products::registry().showing_owners());
    let Reading { snapshot: mut hub, cluster } = source.read(kinds, namespace).await?;
    let place = namespace.or(cluster.as_ref().map(|cluster| cluster.default_namespace())).unwrap_or_default();
    let atlas = Atlas::new(fleet, cluster.is_some())?;
    hub.links.aliases = atlas.aliases(&hub);
    // The owners of the apps are found first, so that the kinds which they need are read.
    crate::wiring::source::settle(cluster.as_ref(), &mut hub, |hub| {
        let inventory = analysis::Inventory::new(hub);
        products::argocd::remote_apps(hub).for_each(|app| _ = analysis::ownership::of(&inventory, app.0));
        ((), inventory.into_wants())
    })
    .await;
    let mut routes = atlas.routes(&hub);
    if let Some(on) = on.filter(|on| *on != HUB && routes.iter().all(|route| route.hub.spoke != *on)) {
        let hint = did_you_mean(on, routes.iter().map(|route| route.hub.spoke.as_str()));
        return Err(CommandError::NoCluster { name: on.into(), hint }.into());
    }
    routes.retain(|route| on.is_none_or(|on| route.hub.spoke == on));

    let (own_word, own_place, own_name) = (word.to_owned(), place.to_owned(), name.to_owned());
    let wants = move |spoke: &Snapshot| {
        let resources = resources_named(spoke, &own_word).unwrap_or_default();
        ask(spoke, &resources, &own_place, &own_name).1
    };
    let errand = Errand { kinds, namespace: namespace.map(String::from), wants: Arc::new(wants) };
    let mut answers: Vec<Result<Ownership, Error>> = Vec::new();
    if on.is_none_or(|on| on == HUB) {
        answers.push(match resources_named(&hub, word) {
            Ok(resources) => trace(cluster.as_ref(), &mut hub, &resources, place, name).await,
            Err(error) => Err(error.into()),
        });
    }
    let mut unread: Vec<Gap> = Vec::new();
    for spoke in visit_all(&routes, &errand).await {
        let answer = |snapshot: &Snapshot| ask(snapshot, &resources_named(snapshot, word)?, place, name).0;
        match &spoke.snapshot {
            Ok(snapshot) => answers.push(answer(snapshot).map(|found| as_seen_from_hub(found, spoke.name()))),
            Err(gap) => unread.push(gap.clone()),
        }
    }
    choose(answers, unread, name)
}

pub(crate) fn as_seen_from_hub(found: Ownership, spoke: &str) -> Ownership {
    let mut found = found.renamed(|id| seen_from_hub(spoke, id));
    found.gaps.iter_mut().for_each(|gap| gap.context = Some(spoke.into()));
    found
}

fn choose(answers: Vec<Result<Ownership, Error>>, unread: Vec<Gap>, name: &str) -> Result<Ownership, Error> {
    let (mut found, mut errors) = (Vec::new(), Vec::new());
    for answer in answers {
        match answer {
            Ok(ownership) => found.push(ownership),
            Err(error) => errors.push(error),
        }
    }
    if found.len() > 1 {
        let cluster =
            |one: &Ownership| if one.object.cluster.is_empty() { HUB.into() } else { one.object.cluster.to_string() };
        return Err(CommandError::OnSeveralClusters {
            name: name.into(),
            clusters: found.iter().map(cluster).collect(),
        }
        .into());
    }
    if let Some(mut ownership) = found.pop() {
        ownership.gaps.extend(unread);
        return Ok(ownership);
    }
    // That one cluster lacks the object, or its kind, says less than any other reason.
    let error = errors.into_iter().min_by_key(|error| match error {
        Error::BadRequest(_) => 2,
        Error::Command(CommandError::NoObject { .. }) => 1,
        _ => 0,
    });
    match (error, unread.into_iter().next()) {
        (Some(error), None) => Err(error),
        (_, gap) => {
            let (cluster, why) = gap.map(|gap| (gap.context.unwrap_or_default(), gap.why)).unwrap_or_default();
            Err(CommandError::MaybeOnUnread { name: name.into(), cluster, why }.into())
        }
    }
}
