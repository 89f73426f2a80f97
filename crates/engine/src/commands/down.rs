//! `down`: removes an app, a namespace, an operator or a whole tree.

use api::outcome::{Outcome, Progress};
use plan::workflow::down::{Down, DownRequest};

use crate::error::Error;
use crate::fleet::Atlas;
use crate::wiring::change::Change;
use crate::wiring::spokes::Fleet;

pub async fn down(change: &Change<'_>, request: &DownRequest) -> Result<Outcome, Error> {
    Ok(change.driver_with_grace(request.grace).await?.drive(Down::Resolving(request)).await?)
}

/// The same, and for each app that stays because it deploys to a spoke, what its removal would lose there.
pub async fn down_in_fleet(change: &Change<'_>, request: &DownRequest, fleet: &Fleet) -> Result<Outcome, Error> {
    let atlas = Atlas::new(fleet, true)?;
    let mut outcome = down(change, request).await?;
    if let Err(error) = super::across::down::tell_losses(&atlas, change.front, fleet, &mut outcome).await {
        change.front.progress(Progress::Warning(format!("what would be lost on the spokes is not known: {error}")));
    }
    Ok(outcome)
}
