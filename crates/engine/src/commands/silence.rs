//! `silence`: stores, lists and removes the silences of a cluster.

use std::time::Duration;

use api::Gap;
use api::change::Record;
use api::silence::{Silence, Silences};
use cluster::live::Target;
use executor::{Connection, discard_record, keep_record, read_records};
use jiff::Timestamp;
use objects::mask::mask;
use objects::text::{brief, did_you_mean};

use super::diagnose::diagnose;
use crate::error::{CommandError, Error};
use crate::wiring::change::is_namespace_name;
use crate::wiring::live::LiveCluster;
use crate::wiring::request::Request;
use crate::wiring::source::Source;

const MAX_REASON_CHARACTERS: usize = 500;

#[derive(Clone, Copy, Debug)]
pub enum Expiry {
    After(Duration),
    At(Timestamp),
}

/// The records lie in the state namespace of the target's settings.
async fn connect(target: &Target) -> Result<(Connection, &str), Error> {
    let namespace = &target.layers.state_namespace;
    if !is_namespace_name(namespace) {
        return Err(CommandError::StateNamespace(namespace.clone()).into());
    }
    Ok((LiveCluster::connect(target, None).await?.connection(), namespace))
}

/// Silences a cause that the diagnosis shows now, in place of any earlier silence of it.
pub async fn add_silence(
    target: &Target,
    request: &Request,
    id: &str,
    reason: &str,
    expiry: Expiry,
) -> Result<Silences, Error> {
    let reason = brief(&mask(reason), MAX_REASON_CHARACTERS);
    if reason.is_empty() {
        return Err(CommandError::NoReason.into());
    }
    let (cluster, namespace) = connect(target).await?;
    let report = diagnose(&[Source::Live(target.clone())], request).await?;
    let now = report.now.unwrap_or(cluster.now());
    let until = match expiry {
        Expiry::After(duration) => {
            now.checked_add(duration).and_then(|end| Timestamp::from_second(end.as_second())).ok()
        }
        Expiry::At(time) => Some(time),
    };
    let until = until.filter(|&until| until > now).ok_or(CommandError::NoFutureExpiry)?;
    let Some(cause) = report.causes.iter().find(|cause| cause.id == id) else {
        let hint = did_you_mean(id, report.causes.iter().map(|cause| cause.id.as_str()));
        return Err(CommandError::NoCause { id: id.into(), hint }.into());
    };
    let by = Some(cluster.api.user().await);
    let silence = Silence { cause: Some(id.into()), rule: Some(cause.rule.into()), object: None, reason, until, by };
    keep_record(&cluster, namespace, &silence).await?;
    Ok(Silences { silences: vec![silence], ..Silences::default() })
}

pub async fn remove_silence(target: &Target, id: &str) -> Result<Silences, Error> {
    let (cluster, namespace) = connect(target).await?;
    let stored = read_records(&*cluster.api, namespace).await?.silences;
    let found = stored.into_iter().find(|one| one.cause.as_deref() == Some(id));
    let silence = found.ok_or_else(|| CommandError::NoSilence { id: id.into(), namespace: namespace.into() })?;
    discard_record(&cluster, namespace, silence.name()).await?;
    Ok(Silences { ended: vec![silence], ..Silences::default() })
}

/// The silences of the cluster, and the `configured` ones.
pub async fn list_silences(target: &Target, configured: &[Silence]) -> Result<Silences, Error> {
    let (cluster, namespace) = connect(target).await?;
    let stored = read_records(&*cluster.api, namespace).await?;
    let mut all = [configured, &stored.silences].concat();
    all.sort_by_key(|silence| silence.until);
    let (silences, ended) = all.into_iter().partition(|silence| silence.until > cluster.now());
    let unusable = stored.unusable.iter().filter(|(id, _)| id.name.starts_with(Silence::KIND));
    let gaps = unusable.map(|(id, why)| Gap::new(id.to_string(), why.problem.to_string())).collect();
    Ok(Silences { silences, ended, gaps })
}
