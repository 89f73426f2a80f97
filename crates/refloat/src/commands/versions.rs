//! `pin`, `upgrade`, `rollback` and `overlay new`.

use api::Severity;
use engine::{CheckRequest, PinRequest, UpgradeRequest};
use output::Exit;

use super::{Outcome, Run};
use crate::args::versions::{NewOverlay, Pin, Rollback, Upgrade};
use crate::error::Usage;

impl Run<'_> {
    pub(super) async fn pin(&self, pin: &Pin) -> Outcome {
        let target = self.only_target("`pin`")?;
        let (catalog, to) = (pin.catalog.clone(), pin.to.clone());
        let request = PinRequest {
            catalog,
            repository: pin.tree.repository(&pin.repo, &self.settings),
            to,
            float: pin.float,
            dry_run: pin.dry_run,
        };
        self.print(&engine::pin(&request, &target).await?, output::checked::edited)?;
        Ok(Exit::Fine)
    }

    pub(super) async fn upgrade(&self, upgrade: &Upgrade) -> Outcome {
        let sources = &upgrade.sources;
        let request = UpgradeRequest {
            packages: upgrade.packages.clone(),
            namespace: self.cli.namespace.clone(),
            repository: sources.repo.as_ref().map(|folder| sources.tree.repository(folder, &self.settings)),
            to: upgrade.to.clone(),
            channel: upgrade.channel.clone(),
            trust_channel: upgrade.trust_channel,
            refresh_catalog: upgrade.refresh_catalog,
            no_push: upgrade.no_push,
            grace: upgrade.clearing.grace.unwrap_or(self.settings.grace),
        };
        if upgrade.changing.no_wait {
            return Err(Usage::NoWait.into());
        }
        self.change(&upgrade.changing, upgrade.clearing.allow, Severity::Error, async |change| {
            engine::upgrade(change, &request).await
        })
        .await
    }

    pub(super) async fn rollback(&self, rollback: &Rollback) -> Outcome {
        let (repository, namespace) =
            (rollback.tree.repository(&rollback.repo, &self.settings), self.cli.namespace.as_deref());
        let grace = rollback.clearing.grace.unwrap_or(self.settings.grace);
        if rollback.changing.no_wait {
            return Err(Usage::NoWait.into());
        }
        let command = async |change: &engine::Change<'_>| {
            engine::rollback(change, &rollback.package, namespace, &repository, grace).await
        };
        self.change(&rollback.changing, rollback.clearing.allow, Severity::Error, command).await
    }

    pub(super) async fn new_overlay(&self, new: &NewOverlay) -> Outcome {
        let overlay = engine::Overlay {
            name: new.name.clone(),
            from: new.from.clone(),
            banner: new.banner.clone(),
            admins: new.admins.clone(),
            domain: new.domain.clone(),
            tls_secret: new.tls_secret.clone(),
            revision: new.revision.clone(),
            server: new.server.clone(),
            own_argocd: new.own_argocd,
        };
        let (production, ignore) = (self.settings.production.clone(), self.settings.ignore.clone());
        let check = CheckRequest {
            repository: new.tree.repository(&new.repo, &self.settings),
            production,
            ignore,
            dry_run: new.dry_run,
            ..CheckRequest::default()
        };
        let edited = engine::new_overlay(&overlay, &check).await?;
        self.print(&edited, output::checked::edited)?;
        let has_errors =
            edited.checked.iter().flat_map(|checked| &checked.causes).any(|cause| cause.severity == Severity::Error);
        Ok(if has_errors && !new.dry_run { Exit::Found } else { Exit::Fine })
    }
}
