//! Reads spokes, each on a thread and by a deadline of its own, so that none holds up another.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::Duration;

use analysis::{Snapshot, Spoke, Want};
use api::Gap;
use futures::future::join_all;
use objects::Kind;
use tokio::runtime::Handle;
use tokio::sync::{Semaphore, oneshot};
use tokio::time::{Instant, timeout, timeout_at};

use super::atlas::{Place, Route};
use crate::error::{CommandError, Error};
use crate::wiring::request::check_dump;
use crate::wiring::source::{Reading, Source, settle};

/// Each takes up to eight connections, and a process may often have no more than 1,024 files open.
const CONCURRENT_SPOKES: u32 = 96;
/// A dump keeps a core busy and may be large, so it takes the turns of this many live spokes.
const TURNS_OF_A_DUMP: u32 = 24;

type Wants = dyn Fn(&Snapshot) -> BTreeSet<Want> + Send + Sync;

/// What to read on each spoke.
#[derive(Clone)]
pub(crate) struct Errand {
    pub(crate) kinds: &'static [Kind<'static>],
    pub(crate) namespace: Option<String>,
    /// What the question that will be asked wants besides.
    pub(crate) wants: Arc<Wants>,
}

impl Route {
    /// The gap for a spoke that could not be read.
    pub(crate) fn failure(&self, error: &Error) -> Gap {
        Gap { context: Some(self.hub.spoke.clone()), failed: true, ..Gap::new("the whole cluster", error.to_string()) }
    }

    /// Makes the spoke's snapshot a part of the fleet.
    pub(crate) fn receive(&self, snapshot: &mut Snapshot) {
        // A suggested command without a context would go to the hub.
        snapshot.facts.context.get_or_insert_with(|| self.hub.spoke.clone());
        snapshot.host(self.hub.clone());
    }
}

pub(crate) async fn visit_all(routes: &[Route], errand: &Errand) -> Vec<Spoke> {
    let turns = Semaphore::new(CONCURRENT_SPOKES as usize);
    let visits: Vec<_> = routes.iter().map(|route| visit(route, errand, &turns)).collect();
    join_all(visits).await
}

async fn visit(route: &Route, errand: &Errand, turns: &Semaphore) -> Spoke {
    let (source, patience, weight) = match &route.place {
        Place::Live(target) => (Source::Live(target.clone()), target.request_timeout.saturating_mul(2), 1),
        Place::Dump(path, layers) => (Source::Dump(vec![path.clone()], layers.clone()), Duration::MAX, TURNS_OF_A_DUMP),
        Place::Nowhere(gap) => return Spoke { hub: route.hub.clone(), snapshot: Err(gap.clone()) },
    };
    let _turn = turns.acquire_many(weight).await;
    let (sender, receiver) = oneshot::channel();
    let (runtime, own_route, errand) = (Handle::current(), route.clone(), errand.clone());
    // A credential plugin blocks its thread for as long as it runs, and so does the reading of a dump.
    let work = move || _ = sender.send(runtime.block_on(read(&source, &own_route, &errand, patience)));
    let result = match std::thread::Builder::new().stack_size(8 << 20).spawn(work) {
        Ok(_) => match timeout(patience.saturating_add(patience / 2), receiver).await {
            Ok(Ok(result)) => result,
            Ok(Err(_)) => Err(CommandError::SpokeAborted.into()),
            Err(_) => Err(CommandError::SpokeTooSlow(patience).into()),
        },
        Err(_) => Err(CommandError::SpokeAborted.into()),
    };
    Spoke { hub: route.hub.clone(), snapshot: result.map(Arc::new).map_err(|error| route.failure(&error)) }
}

async fn read(source: &Source, route: &Route, errand: &Errand, patience: Duration) -> Result<Snapshot, Error> {
    let started = Instant::now();
    let reading = timeout(patience, source.read(errand.kinds, errand.namespace.as_deref())).await;
    let Reading { mut snapshot, cluster } = reading.map_err(|_| CommandError::SpokeTooSlow(patience))??;
    if cluster.is_none() {
        check_dump(&snapshot)?;
    }
    route.receive(&mut snapshot);
    if let Some(cluster) = &cluster {
        // What is still wanted at the deadline becomes a gap, and the rest is of use without it.
        let settling = settle(Some(cluster), &mut snapshot, |snapshot| ((), (errand.wants)(snapshot)));
        _ = timeout_at(started.checked_add(patience).unwrap_or(started), settling).await;
    }
    Ok(snapshot)
}
