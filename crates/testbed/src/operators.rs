//! Runs the stand-ins for the operators of a GPU stack, the Machine Config Operator and the bare-metal operator.

use std::time::Duration;

use anyhow::Result;

use crate::stand_ins::{machine_config, operators};
use crate::{Background, Bed};

impl Bed {
    pub fn run_operators(&self) -> Result<Background> {
        let rest = self.informed_rest()?;
        self.on_change(Duration::from_millis(300), move || operators::pass(&rest))
    }

    pub fn run_machine_config(&self) -> Result<Background> {
        self.define_version("machineconfiguration.openshift.io", "v1", "MachineConfig", false)?;
        let (rest, mut operator) = (self.informed_rest()?, machine_config::Operator::default());
        operator.pass(&rest)?;
        // A rollout lasts a number of passes, so these go on while nothing changes.
        Ok(Background::every(Duration::from_millis(300), move || operator.pass(&rest)))
    }
}
