//! The real operators, and the real registry server on a catalog that holds its bundles inline.

use anyhow::Result;
use base64::Engine;
use serde_json::{Value, json};

use super::{API_VERSION, VERSIONS, csv, definitions};
use crate::process::Process;
use crate::real::{free_port, program, start as run};
use crate::{Bed, Rest};

pub(super) fn start(bed: &Bed, rest: &Rest, packages: &[&str]) -> Result<Option<Vec<Process>>> {
    let (Some(olm), Some(catalog), Some(opm)) = (program("olm")?, program("catalog")?, program("opm")?) else {
        return Ok(None);
    };
    for plural in ["olmconfigs", "operatorconditions", "operators"] {
        bed.install_shared_crd(&format!("olm/{plural}.operators.coreos.com.yaml"))?;
    }
    std::fs::create_dir_all(bed.folder().join("catalog"))?;
    let entries: Vec<_> = packages.iter().flat_map(|package| entries(package)).map(|entry| entry.to_string()).collect();
    std::fs::write(bed.folder().join("catalog/all.json"), entries.join("\n"))?;
    let port = free_port()?;
    let processes = vec![
        run(bed, "opm", &opm, &format!("serve catalog --port {port} --pprof-addr= --termination-log opm.end"), &[])?,
        run(bed, "olm", &olm, "--namespace olm --writeStatusName= --writePackageServerStatusName=", &[])?,
        run(bed, "catalog", &catalog, "--namespace olm --writeStatusName=", &[])?,
    ];
    rest.apply(
        &json!({"apiVersion": API_VERSION, "kind": "CatalogSource", "metadata": {"name": "catalog", "namespace": "olm"},
        "spec": {"sourceType": "grpc", "address": format!("127.0.0.1:{port}")}}),
    )?;
    bed.wait_for("olm", "catalogsource/catalog", "READY")?;
    Ok(Some(processes))
}

fn entries(package: &str) -> Vec<Value> {
    let inline = |object: Value| json!({"type": "olm.bundle.object", "value": {"data": base64::prelude::BASE64_STANDARD.encode(object.to_string())}});
    let bundle = |version| {
        let mut properties = vec![
            json!({"type": "olm.package", "value": {"packageName": package, "version": version}}),
            inline(csv(package, version)),
        ];
        for crd in definitions(package) {
            let spec = &crd["spec"];
            properties.push(json!({"type": "olm.gvk", "value": {"group": spec["group"], "version": spec["versions"][0]["name"], "kind": spec["names"]["kind"]}}));
            properties.push(inline(crd));
        }
        json!({"schema": "olm.bundle", "package": package, "name": format!("{package}.v{version}"), "properties": properties})
    };
    let [old, new] = VERSIONS.map(|version| format!("{package}.v{version}"));
    let channel = json!({"schema": "olm.channel", "package": package, "name": "stable", "entries": [{"name": old}, {"name": new, "replaces": old}]});
    [json!({"schema": "olm.package", "name": package, "defaultChannel": "stable"}), channel]
        .into_iter()
        .chain(VERSIONS.map(bundle))
        .collect()
}
