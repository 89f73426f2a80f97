//! Argo CD on the bed, with a Git repository: the real programs if they are at hand, else a stand-in.

mod api;
mod operator;
mod real;

use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use anyhow::Result;
use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde_json::json;

use crate::process::Process;
use crate::stand_ins::argocd as stand_in;
use crate::{Background, Bed, Repository, Rest};

pub struct ArgoCd {
    pub repository: Repository,
    programs: Mutex<Option<Programs>>,
    rest: Rest,
}

enum Programs {
    Real(real::Instance),
    StandIn { _controller: Background },
}

/// Argo CD's API server. The token `writer` may do everything, and `reader` may only read.
pub struct ArgoCdApi {
    pub url: String,
    pub writer: String,
    pub reader: String,
    _server: (Option<Process>, Option<Background>),
}

impl ArgoCd {
    pub const NAMESPACE: &str = stand_in::NAMESPACE;
    /// A sync never sees the end of a hook that ran while its app had this annotation. Only the stand-in
    /// knows it: the real controller was not seen to lose track of a hook while it ran. With the value
    /// `automated` it holds only for syncs that Argo CD starts itself.
    pub const LOSE_TRACK: &str = stand_in::LOSE_TRACK;

    /// Starts Argo CD on a bed that already has its CRDs.
    pub fn start(bed: &Bed) -> Result<Self> {
        let argo = ArgoCd::absent(bed)?;
        argo.launch(bed)?;
        Ok(argo)
    }

    /// Makes only the Git repository. [`ArgoCd::operate`] starts Argo CD once its operator has been installed.
    pub fn absent(bed: &Bed) -> Result<Self> {
        let repository = Repository::create(&bed.folder().join("git"))?;
        Ok(ArgoCd { repository, programs: Mutex::new(None), rest: bed.rest()? })
    }

    fn programs(&self) -> MutexGuard<'_, Option<Programs>> {
        self.programs.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn launch(&self, bed: &Bed) -> Result<()> {
        let (rest, repository) = (&self.rest, &self.repository);
        stand_in::prepare(rest)?;
        let programs = match crate::real::program("argocd")? {
            Some(program) => Programs::Real(real::Instance::start(bed, rest, program)?),
            None => {
                let (mut controller, rest) = (stand_in::Controller::new(repository.clone()), bed.informed_rest()?);
                Programs::StandIn {
                    _controller: bed.on_change(Duration::from_millis(150), move || controller.pass(&rest))?,
                }
            }
        };
        *self.programs() = Some(programs);
        Ok(())
    }

    /// Lets apps deploy to another bed, by this name or by its URL. As `argocd cluster add` does, it makes a
    /// ServiceAccount there, and keeps its token in a cluster Secret.
    pub fn add_cluster(&self, name: &str, spoke: &Bed) -> Result<()> {
        let run = |line: &str| spoke.kubectl(&Vec::from_iter(line.split(' ')));
        run("create serviceaccount argocd -n kube-system")?;
        run("create clusterrolebinding argocd --clusterrole=cluster-admin --serviceaccount=kube-system:argocd")?;
        let authority = BASE64_STANDARD.encode(std::fs::read(spoke.folder().join("authority.crt"))?);
        let config = json!({"bearerToken": run("create token argocd -n kube-system")?.trim(),
            "tlsClientConfig": {"caData": authority}});
        let metadata =
            json!({"name": name, "namespace": ArgoCd::NAMESPACE, "labels": {stand_in::SECRET_TYPE: "cluster"}});
        let data = json!({"name": name, "server": spoke.server, "config": config.to_string()});
        self.rest
            .apply(&json!({"apiVersion": "v1", "kind": "Secret", "metadata": metadata, "stringData": data}))
            .map(drop)
    }

    pub fn is_real(&self) -> bool {
        crate::real::program("argocd").is_ok_and(|program| program.is_some())
    }

    pub fn serve_api(&self, bed: &Bed) -> Result<ArgoCdApi> {
        match &*self.programs() {
            Some(Programs::Real(instance)) => instance.serve_api(bed),
            _ => api::serve(self.rest.clone()),
        }
    }
}
