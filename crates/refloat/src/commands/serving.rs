//! `mcp`, `serve` and `incidents`.

use std::sync::Arc;

use api::change::DEFAULT_STATE_NAMESPACE;
use api::incident::State;
use engine::service::{Options, Service};
use futures::future::join_all;
use objects::text::did_you_mean;
use output::Exit;
use serve::{Format, Listening, Webhook};
use tokio::sync::watch;

use super::{Outcome, Run, secret};
use crate::args::serving::{Incidents, Serve, Serving};
use crate::console::signal;
use crate::error::{Error, Usage};

const WEBHOOKS: [(&str, Format); 2] = [("REFLOAT_SLACK_WEBHOOK", Format::Slack), ("REFLOAT_WEBHOOK", Format::Plain)];

/// Runs the service together with `front`, until that ends or a signal comes. Then lets the service stop cleanly.
async fn run_with_service(service: &Service, front: impl Future<Output = Result<(), Error>>) -> Outcome {
    let (stop, stopped) = watch::channel(false);
    let mut background = std::pin::pin!(service.run(stopped));
    let ending = tokio::select! {
        ending = front => ending,
        () = signal() => Ok(()),
        () = &mut background => return Err(Error::ServiceStopped),
    };
    stop.send_replace(true);
    tokio::select! {
        () = background => {}
        () = signal() => return Err(Error::Aborted),
    }
    ending.map(|()| Exit::Fine)
}

/// The webhooks whose variables are set.
fn webhooks() -> Result<Vec<Webhook>, Error> {
    let mut webhooks = Vec::new();
    for (variable, format) in WEBHOOKS {
        if let Some(url) = secret(variable) {
            webhooks.push(Webhook::new(format, &url).map_err(|source| Error::Webhook { variable, source })?);
        }
    }
    Ok(webhooks)
}

impl Run<'_> {
    fn service(&self, given: &Serving, keeps_incidents: bool) -> Result<Arc<Service>, Error> {
        let (mut settings, source) = (self.settings.clone(), self.source(&given.input)?);
        let is_live = matches!(source, engine::Source::Live(_));
        // Only `--allow` lets an assistant change a cluster. No settings file does, not even a named one.
        if !keeps_incidents || !is_live {
            (settings.approvable, settings.automatic) = (None, None);
        }
        // Write access to the state namespace lets a user approve plans, and read access shows the backups. So a file
        // that merely lies in the checkout must not choose it.
        let is_named = self.cli.config.is_some() || given.routing.state_namespace.is_some();
        if keeps_incidents && is_live && !is_named && settings.state_namespace != DEFAULT_STATE_NAMESPACE {
            return Err(Usage::UntrustedStateNamespace.into());
        }
        settings.approvable = given.allow.map(Into::into).or(settings.approvable);
        if !is_live {
            // A dump never changes, so there is no need to wait and see whether a cause lasts.
            settings.incidents.open_after = std::time::Duration::ZERO;
        }
        settings.grace = given.grace.unwrap_or(settings.grace);
        settings.timeout = super::bounded(settings.timeout);
        settings.state_namespace = given.routing.state_namespace.clone().unwrap_or(settings.state_namespace);
        let kubeconfigs = given.spoke_kubeconfigs.iter().map(|(name, file)| (name.clone(), file.into())).collect();
        let fleet = engine::Fleet { kubeconfigs, ..self.fleet(&given.following) };
        let spokes = fleet.is_followed().then(|| engine::Atlas::new(&fleet, is_live)).transpose()?;
        match &spokes {
            Some(atlas) if keeps_incidents && is_live && atlas.dump().is_some() => {
                return Err(Usage::DumpAsSpoke.into());
            }
            Some(atlas) if keeps_incidents && !is_live && atlas.has_live() => return Err(Usage::LiveSpokeOfDump.into()),
            _ => {}
        }
        Ok(Arc::new(Service::new(Options {
            spokes,
            argocd: if settings.approvable.is_some() { self.argocd(&given.routing)? } else { None },
            prometheus: self.prometheus(&given.metrics),
            namespace: self.cli.namespace.clone(),
            source,
            settings,
            keeps_incidents,
        })))
    }

    pub(super) async fn mcp(&self, given: &Serving) -> Outcome {
        let service = self.service(given, false)?;
        let front = async {
            // An unreadable dump is an error at once. An unreachable cluster is not: it may come back, and
            // `check_repository` works without it.
            if !service.is_live() {
                service.ready().await?;
            }
            Ok(serve::on_stdio(service.clone()).await?)
        };
        run_with_service(&service, front).await
    }

    pub(super) async fn serve(&self, given: &Serve) -> Outcome {
        let (service, tls) = (self.service(&given.serving, true)?, given.tls_cert.clone().zip(given.tls_key.clone()));
        if self.cli.namespace.is_some() {
            return Err(Usage::ServiceInNamespace.into());
        }
        if !given.listen.ip().is_loopback() {
            if !given.serving.input.from.is_empty() {
                return Err(Usage::DumpBeyondLoopback.into());
            } else if service.is_live() && tls.is_none() && !given.plain_http {
                return Err(Usage::TokensWithoutTls.into());
            }
        }
        let webhooks = if service.is_live() { webhooks()? } else { Vec::new() };
        let (url, serving) =
            serve::listen(service.clone(), Listening { address: given.listen, tls, hosts: given.hosts.clone() })
                .await?;
        let news = async {
            service.ready().await?;
            tracing::info!("Serving the page at {url}, MCP at /mcp and the API at /api/v1");
            join_all(webhooks.iter().map(|webhook| serve::notify(&service, webhook))).await;
            std::future::pending().await
        };
        // Serve on the runtime's worker threads, since each diagnosis blocks this thread.
        let serving = tokio::spawn(serving);
        run_with_service(&service, async {
            tokio::select! {
                stopped = serving => Err(stopped.map_or_else(Error::ServerCrashed, Error::Server)),
                ending = news => ending,
            }
        })
        .await
    }

    pub(super) async fn incidents(&self, given: &Incidents) -> Outcome {
        let target = self.only_target("`incidents`")?;
        let named = self.cli.namespace.as_ref().or(given.state_namespace.as_ref());
        let namespace = named.unwrap_or(&self.settings.state_namespace);
        let mut all = engine::service::stored_incidents(&target, namespace).await?;
        if let Some(name) = &given.name {
            let hint = did_you_mean(name, all.incidents.iter().map(|incident| incident.name.as_str()));
            let found = all.incidents.iter().find(|one| one.name == *name || one.cause.as_ref() == Some(name));
            self.print(found.ok_or(Error::NoIncident { name: name.clone(), hint })?, output::incidents::one)?;
        } else {
            all.incidents.retain(|incident| given.all || incident.state == State::Open);
            self.print(&all, |all, layout| output::incidents::list(all, namespace, layout))?;
        }
        Ok(Exit::Fine)
    }
}
