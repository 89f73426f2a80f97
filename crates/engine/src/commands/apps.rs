//! `sync`, `pause` and `resume`.

use std::time::Duration;

use api::outcome::Outcome;
use plan::workflow::apps::{ChangeApps, Operation, Selection};

use crate::error::Error;
use crate::wiring::change::Change;
use crate::wiring::request::Request;

#[derive(Clone, Debug, Default)]
pub struct Apps {
    /// Each is `name` or `namespace/name`. An empty list stands for all apps.
    pub names: Vec<String>,
    /// The namespace of the Applications themselves.
    pub namespace: Option<String>,
    /// The grace period with which a long wait is diagnosed.
    pub grace: Duration,
}

pub async fn sync(change: &Change<'_>, apps: &Apps, options: plan::sync::Options) -> Result<Outcome, Error> {
    run(change, apps, Operation::Sync(options)).await
}

pub async fn pause(change: &Change<'_>, apps: &Apps) -> Result<Outcome, Error> {
    run(change, apps, Operation::Pause).await
}

pub async fn resume(change: &Change<'_>, apps: &Apps, options: plan::pause::Options) -> Result<Outcome, Error> {
    run(change, apps, Operation::Resume(options)).await
}

async fn run(change: &Change<'_>, apps: &Apps, operation: Operation) -> Result<Outcome, Error> {
    let Apps { names, namespace, grace } = apps.clone();
    let driver = change.driver(&Request { namespace: namespace.clone(), grace, ..Request::default() }).await?;
    Ok(driver.drive(ChangeApps::new(Selection { names, namespace }, operation)).await?)
}
