//! OLM on the bed, with one catalog: the real programs if they are at hand, else a stand-in.

mod real;
mod stand_in;

use std::time::Duration;

use anyhow::Result;
use serde_json::{Value, json};

use crate::process::Process;
use crate::{Background, Bed};

const API_VERSION: &str = "operators.coreos.com/v1alpha1";
/// Of each package. Each replaces the one before.
const VERSIONS: [&str; 2] = ["1.0.0", "1.1.0"];

pub struct Olm {
    _programs: (Vec<Process>, Option<Background>),
}

impl Olm {
    /// Each package, such as `widget`, has the CSVs `widget.v1.0.0` and `widget.v1.1.0` in channel `stable` of the
    /// catalog `olm/catalog`, and owns the kind `Widget` of `widget.example/v1`.
    pub fn start(bed: &Bed, packages: &[&str]) -> Result<Self> {
        let rest = bed.rest()?;
        rest.apply(&json!({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": "olm"}}))?;
        let programs = match real::start(bed, &rest, packages)? {
            Some(processes) => (processes, None),
            None => (Vec::new(), Some(Background::every(Duration::from_millis(200), move || stand_in::pass(&rest)))),
        };
        Ok(Olm { _programs: programs })
    }
}

fn kind(package: &str) -> String {
    package.chars().take(1).flat_map(char::to_uppercase).chain(package.chars().skip(1)).collect()
}

fn definition(package: &str) -> Value {
    crate::crds::minimal(&format!("{package}.example"), "v1", &kind(package), true)
}

fn csv(package: &str, version: &str) -> Value {
    let labels = json!({"app": package});
    let deployment = json!({"name": format!("{package}-operator"), "spec": {"selector": {"matchLabels": labels},
        "template": {"metadata": {"labels": labels}, "spec": {"containers": [{"name": "main", "image": format!("registry.example/{package}:{version}")}]}}}});
    let mut csv = json!({"apiVersion": API_VERSION, "kind": "ClusterServiceVersion", "metadata": {"name": format!("{package}.v{version}")},
        "spec": {"displayName": package, "version": version, "installModes": [{"type": "OwnNamespace", "supported": true}],
            "install": {"strategy": "deployment", "spec": {"deployments": [deployment]}},
            "customresourcedefinitions": {"owned": [{"name": format!("{package}s.{package}.example"), "kind": kind(package), "version": "v1"}]}}});
    if version == VERSIONS[1] {
        csv["spec"]["replaces"] = format!("{package}.v{}", VERSIONS[0]).into();
    }
    csv
}
