//! Runs the stand-in for the OpenShift GitOps operator. The Argo CD that it starts may be the real one.

use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;

use super::ArgoCd;
use crate::stand_ins::gitops::{Instance, Operator};
use crate::{Background, Bed};

struct OnBed(Arc<ArgoCd>, Arc<Bed>);

impl Instance for OnBed {
    fn install_crds(&mut self) -> Result<()> {
        self.1.install_crds()
    }

    fn start(&mut self) -> Result<()> {
        let is_running = self.0.programs().is_some();
        if is_running { Ok(()) } else { self.0.launch(&self.1) }
    }

    fn stop(&mut self) {
        self.0.programs().take();
    }
}

impl ArgoCd {
    /// Starts the operator. Once its CSV has succeeded it makes the default instance, and Argo CD runs while that
    /// exists.
    pub fn operate(self: &Arc<Self>, bed: &Arc<Bed>) -> Result<Background> {
        let (rest, mut instance, mut operator) =
            (bed.informed_rest()?, OnBed(self.clone(), bed.clone()), Operator::default());
        bed.on_change(Duration::from_millis(200), move || operator.pass(&rest, &mut instance))
    }
}
