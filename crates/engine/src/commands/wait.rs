//! `wait`: waits until objects are ready or gone, and changes nothing.

use std::sync::Arc;

use api::change::Plan;
use api::outcome::{Progress, Waited};
use api::report::Checked;
use executor::{Driver, Front, Reflector, Stop};
use futures::future::BoxFuture;
use plan::workflow::Settings;
use plan::workflow::wait::{Wait, WaitRequest};
use tokio::sync::watch;

use crate::error::{CommandError, Error};
use crate::fleet::{AsHub, Atlas, Interest};
use crate::wiring::change::Backend;
use crate::wiring::spokes::Fleet;

/// A front that is only ever told of progress.
pub(super) struct ProgressOnly<'a>(pub(super) &'a (dyn Fn(Progress) + Sync));

impl Front for ProgressOnly<'_> {
    fn show(&self, _: &Plan, _: &str) {}
    fn show_diff(&self, _: &str) {}
    fn show_findings(&self, _: &Checked) {}

    fn confirm(&self) -> BoxFuture<'_, Option<bool>> {
        Box::pin(async { None })
    }

    fn progress(&self, news: Progress) {
        (self.0)(news);
    }
}

/// The backend with which [`wait`] follows apps to their spokes.
pub async fn waiting_in_fleet(backend: &Backend, request: &WaitRequest, fleet: &Fleet) -> Result<Backend, Error> {
    let names = request.names()?.into_iter().map(|(_, name)| name.into()).collect();
    let atlas = Atlas::new(fleet, true)?;
    if let Some(path) = atlas.dump() {
        return Err(CommandError::SpokeNotLive(path.into()).into());
    }
    backend.among(Arc::new(AsHub::new(atlas, Interest::Apps(names)))).await
}

pub async fn wait(backend: &Backend, request: &WaitRequest, tell: &(dyn Fn(Progress) + Sync)) -> Result<Waited, Error> {
    // A malformed name is refused before any cluster is needed.
    request.names()?;
    let (environment, front) = (backend.environment().await?, ProgressOnly(tell));
    let reflector = Reflector::without_lists(environment.cluster.clone()).await?;
    let workflow = Wait::new(request, environment.cluster.api.default_namespace());
    // There is nothing to undo, so Ctrl-C may simply end the process.
    let stop = Stop::new(environment.cluster.clock.clone(), watch::channel(false).1, request.timeout);
    Ok(Driver::new(environment, reflector, Settings::default(), stop, &front).drive(workflow).await?)
}
