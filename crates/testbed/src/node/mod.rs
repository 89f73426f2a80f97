//! A node whose pods really run: the real kubelet, kube-proxy, containerd, runc and CNI bridge, and a real registry.
//!
//! DNS is a stand-in, nothing enforces NetworkPolicies, and pods cannot reach the API server.

mod cgroups;
mod debian;
mod dns;
mod enclosure;
mod image;

use std::fs;
use std::path::Path;

use anyhow::{Context, Result};
use serde_json::json;

use crate::credentials::CONTROLLER_KUBECONFIG;
use crate::process::{Process, program};
use crate::rest::items;
use crate::{Background, Bed};
use debian::Debian;
pub(crate) use enclosure::is_enclosed;
pub use enclosure::{Enclosure, enclosed};
pub use image::IMAGE;

const NAME: &str = "node-1";
// These addresses exist only in the enclosure, which has no route to anywhere else.
const ADDRESS: &str = "10.0.0.10";
const PODS: &str = "10.128.0.0/23";
const SERVICES: &str = "172.30.0.0/16";

pub struct RealNode {
    _dns: Background,
    /// Last, so that it outlives its clients.
    pub bed: Bed,
}

impl RealNode {
    pub const NAME: &str = NAME;

    /// Starts a control plane with one node, and waits until that is Ready.
    pub fn start(_: &Enclosure) -> Result<Self> {
        let scratch = std::env::temp_dir();
        let debian = Debian::find(&scratch)?;
        for change in [
            "link set lo up",
            "link add uplink type bridge",
            &format!("address add {ADDRESS}/24 dev uplink"),
            "link set uplink up",
            &format!("route add {SERVICES} dev uplink"),
        ] {
            debian.run_busybox(&format!("ip {change}"))?;
        }
        let bed = Bed::start_with_services(SERVICES)?;
        bed.start_controllers()?;
        let dns = dns::serve(ADDRESS, bed.rest()?)?;
        bed.keep(image::start_registry(&debian, bed.folder())?);

        write_runtime_settings(&debian, bed.folder())?;
        write_kubelet_settings(bed.folder())?;
        let environment = debian.environment()?;
        for (name, arguments) in [
            ("containerd", "--config=containerd.toml".to_owned()),
            ("kubelet", format!("--config=kubelet.json --kubeconfig={CONTROLLER_KUBECONFIG} --node-ip={ADDRESS}")),
            ("kube-proxy", proxy_arguments()),
        ] {
            let arguments = Vec::from_iter(arguments.split_whitespace().map(String::from));
            bed.keep(Process::start_with(name, &program(name)?, &arguments, &environment, bed.folder())?);
            // The kubelet exits if the runtime does not answer at once.
            bed.wait_while_running(|| {
                Ok(std::os::unix::net::UnixStream::connect("/run/containerd/containerd.sock").map(drop)?)
            })?;
        }
        bed.wait_while_running(|| {
            let nodes = bed.own_client.list("v1", "Node", "")?;
            let conditions = &nodes.first().context("the node has not registered")?["status"]["conditions"];
            let is_ready = items(conditions).iter().any(|one| one["type"] == "Ready" && one["status"] == "True");
            is_ready.then_some(()).with_context(|| format!("the node is not Ready: {conditions}"))
        })?;
        Ok(RealNode { _dns: dns, bed })
    }
}

fn write_runtime_settings(debian: &Debian, folder: &Path) -> Result<()> {
    let (networks, registries) = (folder.join("networks"), folder.join("registries"));
    let bridge = json!({"type": "bridge", "isDefaultGateway": true, "hairpinMode": true,
        "ipam": {"type": "host-local", "ranges": [[{"subnet": PODS}]]}});
    fs::create_dir(&networks)?;
    fs::write(
        networks.join("pods.conflist"),
        json!({"cniVersion": "1.0.0", "name": "pods", "plugins": [bridge]}).to_string(),
    )?;
    let registry = registries.join(image::REGISTRY_NAME);
    fs::create_dir_all(&registry)?;
    // containerd 1.6 ignores the file unless it has a table of hosts.
    fs::write(registry.join("hosts.toml"), format!("server = {0:?}\n[host.{0:?}]", image::REGISTRY_URL))?;

    // Left on, these would make a folder in /opt, and load a kernel module and an AppArmor profile.
    let plugins = debian.network_plugins()?;
    let settings = format!(
        r#"version = 2
        disabled_plugins = ["io.containerd.internal.v1.opt", "io.containerd.snapshotter.v1.aufs"]
        [plugins."io.containerd.grpc.v1.cri"]
        disable_apparmor = true
        restrict_oom_score_adj = true
        sandbox_image = {IMAGE:?}
        registry.config_path = {registries:?}
        cni.conf_dir = {networks:?}
        cni.bin_dir = {plugins:?}"#
    );
    Ok(fs::write(folder.join("containerd.toml"), settings)?)
}

fn write_kubelet_settings(folder: &Path) -> Result<()> {
    let settings = json!({"apiVersion": "kubelet.config.k8s.io/v1beta1", "kind": "KubeletConfiguration",
        // It must change nothing of the machine: no kernel setting, no folder in /usr, and no rank among memory kills.
        "protectKernelDefaults": true, "volumePluginDir": folder.join("volume-plugins"), "oomScoreAdj": 0,
        // It must accept any machine, and not evict pods when that is busy.
        "failCgroupV1": false, "failSwapOn": false, "cgroupsPerQOS": false, "enforceNodeAllocatable": [],
        "evictionHard": {"memory.available": "1Mi"}, "imageGCHighThresholdPercent": 100,
        // Nobody outside the enclosure can reach its port.
        "authentication": {"anonymous": {"enabled": true}, "webhook": {"enabled": false}},
        "authorization": {"mode": "AlwaysAllow"},
        "tlsCertFile": "serving.crt", "tlsPrivateKeyFile": "serving.key",
        // Many pods start at once. At the usual rates, their pulls would be refused and their Events dropped.
        "registryPullQPS": 0, "eventRecordQPS": 500, "eventBurst": 1000, "maxPods": 250,
        "clusterDNS": [ADDRESS], "clusterDomain": dns::DOMAIN});
    Ok(fs::write(folder.join("kubelet.json"), settings.to_string())?)
}

/// Each zero keeps kube-proxy from changing a setting of the kernel.
fn proxy_arguments() -> String {
    format!(
        "--kubeconfig={CONTROLLER_KUBECONFIG} --cluster-cidr={PODS} --masquerade-all --oom-score-adj=0 \
         --conntrack-max-per-core=0 --conntrack-tcp-timeout-established=0 --conntrack-tcp-timeout-close-wait=0"
    )
}
