//! The steps shared by every command that changes a cluster: connect, confirm, run and print the outcome.

use api::{Risk, Severity};
use engine::{Apps, ArgoCdTarget, Change, Front, Policy};
use output::Exit;

use super::{Outcome, Run, bounded, secret};
use crate::args::{Allow, AppNames, Changing, Command, Format, Routing};
use crate::console::{Console, interruptible};
use crate::error::{Error, Usage};

type Changed = Result<api::outcome::Outcome, engine::Error>;

impl From<Allow> for Risk {
    fn from(allow: Allow) -> Self {
        match allow {
            Allow::Safe => Risk::Safe,
            Allow::Disruptive => Risk::Disruptive,
            Allow::Destructive => Risk::Destructive,
        }
    }
}

impl Run<'_> {
    pub(super) async fn change_apps(
        &self,
        changing: &Changing,
        command: impl AsyncFnOnce(&Change<'_>) -> Changed,
    ) -> Outcome {
        self.change(changing, Allow::Safe, Severity::Error, command).await
    }

    pub(super) async fn change(
        &self,
        changing: &Changing,
        allow: Allow,
        failing_from: Severity,
        command: impl AsyncFnOnce(&Change<'_>) -> Changed,
    ) -> Outcome {
        let mut target = self.only_target("a command that changes things")?;
        target.layers.state_namespace =
            changing.routing.state_namespace.clone().unwrap_or(target.layers.state_namespace);
        let (argocd, allow) = (self.argocd(&changing.routing)?, allow.into());
        let (yes, dry_run, is_text) = (changing.yes, changing.dry_run, self.cli.output == Format::Text);
        let console = Console { layout: self.layout, is_text, yes, dry_run, board: Default::default() };
        let is_rollout =
            matches!(self.cli.command, Command::Up(_) | Command::Down(_) | Command::Upgrade(_) | Command::Rollback(_));
        let timeout = if is_rollout { self.settings.rollout_timeout } else { self.settings.timeout };
        let work = async |interrupt| {
            let change = Change {
                backend: self.backend(target, argocd),
                state_namespace: changing
                    .routing
                    .state_namespace
                    .clone()
                    .unwrap_or(self.settings.state_namespace.clone()),
                policy: Policy { allow, ..self.settings.policy.clone() },
                dry_run,
                wait: !changing.no_wait,
                timeout: bounded(changing.timeout.unwrap_or(timeout)),
                interrupt,
                front: self.host.map_or(&console as &dyn Front, |host| host),
                asked_by: None,
            };
            command(&change).await
        };
        let outcome = match self.host {
            Some(host) => work(host.interrupt()).await?,
            None => interruptible(work).await.ok_or(Error::Aborted)??,
        };
        console.end_progress();
        self.print(&outcome, output::change::outcome)?;
        Ok(Exit::of_outcome(&outcome, failing_from))
    }

    pub(super) fn argocd(&self, routing: &Routing) -> Result<Option<ArgoCdTarget>, Usage> {
        // An empty variable must not bypass the server that the settings file names.
        let given = routing.argocd_server.as_ref().filter(|server| !server.is_empty());
        // Only a file that `--config` names may decide where the token is sent.
        if given.is_none() && self.settings.argocd_server.is_some() && self.cli.config.is_none() {
            return Err(Usage::UntrustedArgoCdServer);
        }
        let named = given.or(self.settings.argocd_server.as_ref());
        let Some(server) = named.filter(|server| !server.is_empty()).cloned() else { return Ok(None) };
        let token = secret("ARGOCD_AUTH_TOKEN").ok_or(Usage::NoArgoCdToken)?;
        Ok(Some(ArgoCdTarget { server, token, certificate_authority: routing.argocd_ca.clone() }))
    }

    pub(super) fn apps(&self, apps: &AppNames) -> Apps {
        Apps { names: apps.names.clone(), namespace: self.cli.namespace.clone(), grace: self.settings.grace }
    }
}
