//! Catalogs that are images. No container runs here, so this serves what a catalog's pod would.
//!
//! The real OLM makes the pod itself, and is pointed at a real `opm` by `spec.address`. The package server is a
//! stand-in in both cases.

use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;

use super::{Olm, real};
use crate::stand_ins::catalogs::Catalogs;
use crate::{Background, Bed, Registry};

impl Olm {
    pub fn serve_images(bed: &Arc<Bed>, registry: &Registry) -> Result<Background> {
        bed.define_version("packages.operators.coreos.com", "v1", "PackageManifest", true)?;
        let (bed, rest) = (bed.clone(), bed.informed_rest()?);
        let (mut catalogs, mut servers) = (Catalogs::new(registry.contents.clone(), !real::is_at_hand()), Vec::new());
        bed.clone().on_change(Duration::from_millis(200), move || {
            catalogs.pass(&rest, &mut |channels| {
                let (server, address) = real::serve(&bed, channels)?.unzip();
                servers.extend(server);
                Ok(address)
            })
        })
    }
}
