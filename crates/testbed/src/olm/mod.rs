//! OLM on the bed, with one catalog: the real programs if they are at hand, else a stand-in.

mod catalogs;
mod real;

use std::time::Duration;

use anyhow::Result;
use serde_json::json;

use crate::process::Process;
use crate::stand_ins::olm as stand_in;
use crate::{Background, Bed};

pub struct Olm {
    _programs: (Vec<Process>, Option<Background>),
}

impl Olm {
    /// Each package, such as `widget`, has the CSVs `widget.v1.0.0` and `widget.v1.1.0` in channel `stable` of the
    /// catalog `olm/catalog`, and owns the kind `Widget` of `widget.example/v1`. The packages of a GPU stack
    /// own their real kinds.
    pub fn start(bed: &Bed, packages: &[&'static str]) -> Result<Self> {
        let rest = bed.rest()?;
        rest.apply(&json!({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": "olm"}}))?;
        let programs = match real::start(bed, &rest, packages)? {
            Some(processes) => (processes, None),
            None => {
                let rest = bed.informed_rest()?;
                (Vec::new(), Some(bed.on_change(Duration::from_millis(200), move || stand_in::pass(&rest))?))
            }
        };
        Ok(Olm { _programs: programs })
    }
}
