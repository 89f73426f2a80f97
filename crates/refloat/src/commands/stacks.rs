//! `up`, `down` and `wait`.

use std::time::Duration;

use api::Severity;
use engine::{CheckRequest, DownOptions, DownRequest, UpRequest, WaitRequest};
use output::Exit;

use super::{Outcome, Run, bounded};
use crate::args::{Down, Following, Until, Up};
use crate::terminal;

impl Run<'_> {
    pub(super) async fn up(&self, up: &Up) -> Outcome {
        let (production, ignore) = (self.settings.production.clone(), self.settings.ignore.clone());
        let request = UpRequest {
            check: CheckRequest {
                repository: up.tree.repository(&up.folder, &self.settings),
                production,
                ignore,
                ..CheckRequest::default()
            },
            no_check: up.no_check,
            deploy_remote: up.deploy_remote,
            prerequisites: up.prerequisites.clone(),
            skip: up.skip.clone(),
            clean: up.clean,
            keep_cronjobs: up.keep_cronjobs,
            grace: up.clearing.grace.unwrap_or(self.settings.grace),
        };
        self.change(&up.changing, up.clearing.allow, Severity::Error, async |change| engine::up(change, &request).await)
            .await
    }

    pub(super) async fn down(&self, down: &Down) -> Outcome {
        let request = DownRequest {
            target: down.target.clone(),
            all: down.all,
            pruned: down.pruned,
            options: DownOptions { crds: down.crds, volumes: down.volumes, confirms: down.confirm_marked },
            namespace: self.cli.namespace.clone(),
            grace: down.clearing.grace.unwrap_or(self.settings.grace),
        };
        let fleet = self.fleet(&down.following);
        self.change(&down.changing, down.clearing.allow, Severity::Error, async |change| match fleet.is_followed() {
            true => engine::down_in_fleet(change, &request, &fleet).await,
            false => engine::down(change, &request).await,
        })
        .await
    }

    pub(super) async fn wait(
        &self,
        objects: &[String],
        until: Until,
        timeout: Option<Duration>,
        following: &Following,
    ) -> Outcome {
        let target = self.only_target("`wait`")?;
        let request = WaitRequest {
            objects: objects.to_vec(),
            until_gone: until == Until::Gone,
            namespace: self.cli.namespace.clone(),
            timeout: bounded(timeout.unwrap_or(self.settings.timeout)),
            grace: self.settings.grace,
        };
        let tell = |news| match self.host {
            Some(host) => host.progress(news),
            None => terminal::note(&output::change::progress(&news, self.layout)),
        };
        let (mut backend, fleet) = (self.backend(target, None), self.fleet(following));
        if fleet.is_followed() {
            backend = engine::waiting_in_fleet(&backend, &request, &fleet).await?;
        }
        let waited = engine::wait(&backend, &request, &tell).await?;
        self.print(&waited, output::stack::waited)?;
        Ok(if waited.reached { Exit::Fine } else { Exit::Found })
    }
}
