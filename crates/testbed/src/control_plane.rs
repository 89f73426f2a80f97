//! Starts, stops and suspends the programs of the control plane.

use std::net::TcpListener;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

use anyhow::{Context, Result, bail};
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::answers::Answers;
use crate::credentials::{self, ADMIN_KUBECONFIG, CONTROLLER_KUBECONFIG};
use crate::process::Process;
use crate::{Rest, SERVICE, TENANT, eventually};

const API_SERVER: &str = "kube-apiserver";
/// The API server calls webhooks and APIServices at these addresses, so they must not lead off the machine.
const SERVICES_ON_LOOPBACK: &str = "127.16.0.0/16";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Controllers {
    /// The controller manager and the scheduler run.
    Running,
    /// Objects stay exactly as they are written.
    Absent,
}

pub struct Bed {
    /// Declared before `folder`, so that the programs have ended when it is removed.
    processes: Mutex<Vec<Process>>,
    folder: TempDir,
    /// The URL of the API server.
    pub(crate) server: String,
    /// The URL of etcd.
    pub(crate) etcd: String,
    /// The range of the addresses of Services.
    services: &'static str,
    /// The bed's own client, which acts as [`crate::CONTROLLER`].
    pub(crate) own_client: Rest,
}

impl Bed {
    pub fn start(controllers: Controllers) -> Result<Bed> {
        let bed = Bed::start_with_services(SERVICES_ON_LOOPBACK)?;
        if controllers == Controllers::Running {
            bed.start_controllers()?;
        }
        Ok(bed)
    }

    pub(crate) fn start_with_services(range: &'static str) -> Result<Bed> {
        // A port that was free can be taken by any outgoing connection before its program binds it.
        Bed::start_api_server(range).or_else(|_| Bed::start_api_server(range))
    }

    fn start_api_server(services: &'static str) -> Result<Bed> {
        let [etcd_port, peer_port, server_port] = free_ports()?;
        let (etcd, peer) = (format!("http://127.0.0.1:{etcd_port}"), format!("http://127.0.0.1:{peer_port}"));
        let server = format!("https://127.0.0.1:{server_port}");
        let folder = tempfile::Builder::new().prefix("refloat-bed-").tempdir()?;
        credentials::write(folder.path(), &server)?;
        let policy = audit_policy(&["admin", TENANT, SERVICE]);
        std::fs::write(folder.path().join("audit-policy.json"), policy.to_string())?;
        let own_client = Rest::from_kubeconfig(&folder.path().join(CONTROLLER_KUBECONFIG))?;

        let etcd_arguments = format!(
            "--data-dir=etcd --unsafe-no-fsync --listen-client-urls={etcd} --advertise-client-urls={etcd} \
             --listen-peer-urls={peer} --initial-advertise-peer-urls={peer} --initial-cluster=default={peer}"
        );
        let bed = Bed { processes: Mutex::default(), folder, server, etcd, services, own_client };
        bed.run("etcd", &etcd_arguments)?;
        bed.run_api_server()?;
        Ok(bed)
    }

    fn run_api_server(&self) -> Result<()> {
        let (etcd, services, port) = (&self.etcd, self.services, self.server.rsplit(':').next().unwrap_or_default());
        let arguments = format!(
            "--etcd-servers={etcd} --bind-address=127.0.0.1 --advertise-address=127.0.0.1 --secure-port={port} \
             --tls-cert-file=serving.crt --tls-private-key-file=serving.key --token-auth-file=tokens.csv \
             --authorization-mode=RBAC --service-account-issuer=https://kubernetes.default.svc \
             --service-account-key-file=accounts.pub --service-account-signing-key-file=accounts.key \
             --service-cluster-ip-range={services} --endpoint-reconciler-type=none --enable-aggregator-routing \
             --disable-admission-plugins=TaintNodesByCondition --kubelet-preferred-address-types=InternalIP \
             --audit-policy-file=audit-policy.json --audit-log-path=audit.log"
        );
        self.run(API_SERVER, &arguments)?;
        self.wait_until_found("/readyz")?;
        self.wait_until_found("/api/v1/namespaces/default")
    }

    /// Starts the controller manager and the scheduler on a bed that began without them. It pays to define kinds
    /// first: the garbage collector looks for new kinds only every 30 seconds.
    pub fn start_controllers(&self) -> Result<()> {
        // At the usual 20 requests a second, controllers would spend most of a test waiting for their own turn.
        let common =
            "--kubeconfig=kubeconfig --leader-elect=false --secure-port=0 --kube-api-qps=200 --kube-api-burst=400";
        // With no kubelet to send heartbeats, the node lifecycle controller would declare every node dead.
        self.run("kube-controller-manager", &format!("{common} --controllers=*,-node-lifecycle-controller"))?;
        self.run("kube-scheduler", common)?;
        self.wait_until_found("/api/v1/namespaces/default/serviceaccounts/default")
    }

    fn run(&self, name: &str, arguments: &str) -> Result<()> {
        let arguments: Vec<_> = arguments.split_whitespace().map(String::from).collect();
        self.keep(Process::start(name, &arguments, self.folder.path())?);
        Ok(())
    }

    /// Makes a program end with the bed.
    pub(crate) fn keep(&self, process: Process) {
        self.processes().push(process);
    }

    fn processes(&self) -> MutexGuard<'_, Vec<Process>> {
        self.processes.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Kills the API server, runs `meanwhile`, and starts it again on the same data.
    pub fn restart_api_server(&self, meanwhile: impl FnOnce()) -> Result<()> {
        self.processes().retain(|process| !process.is(API_SERVER));
        meanwhile();
        self.run_api_server()
    }

    /// Suspends the API server while `meanwhile` runs. Its connections stay open, and it answers on none.
    pub fn freeze_api_server(&self, meanwhile: impl FnOnce()) -> Result<()> {
        let signal =
            |name| self.processes().iter().filter(|one| one.is(API_SERVER)).try_for_each(|one| one.signal(name));
        signal("STOP")?;
        meanwhile();
        signal("CONT")
    }

    fn wait_until_found(&self, path: &str) -> Result<()> {
        self.wait_while_running(|| {
            let found = self.own_client.call("GET", path, "json", &Value::Null)?;
            found.map(drop).with_context(|| format!("{path} is not found"))
        })
    }

    /// Tries until `attempt` succeeds, and gives up early if one of the programs has ended.
    pub(crate) fn wait_while_running(&self, mut attempt: impl FnMut() -> Result<()>) -> Result<()> {
        let last_words = eventually(|| {
            if let Some(words) = self.processes().iter_mut().find_map(Process::last_words) {
                return Ok(Some(words));
            }
            attempt().map(|()| None)
        })?;
        match last_words {
            Some(words) => bail!(words),
            None => Ok(()),
        }
    }

    /// A scratch folder that goes with the bed.
    pub fn folder(&self) -> &Path {
        self.folder.path()
    }

    /// The kubeconfig has the contexts `admin` (current), [`TENANT`], and `expired`, whose token is refused.
    pub fn kubeconfig(&self) -> PathBuf {
        self.folder().join(ADMIN_KUBECONFIG)
    }

    /// A new client that acts as [`crate::CONTROLLER`].
    pub fn rest(&self) -> Result<Rest> {
        Rest::from_kubeconfig(&self.controller_kubeconfig())
    }

    /// The same for a stand-in. What it reads may be a moment old, unless it has written that itself.
    pub(crate) fn informed_rest(&self) -> Result<Rest> {
        Ok(self.rest()?.keeping(Answers::new(&self.etcd)?))
    }

    /// The token of a user of the kubeconfig.
    pub fn token_of(&self, user: &str) -> Result<String> {
        let kubeconfig = self.read_kubeconfig()?;
        let mut users = kubeconfig["users"].as_array().into_iter().flatten();
        let entry = users.find(|entry| entry["name"] == user).context("the kubeconfig has no such user")?;
        Ok(entry["user"]["token"].as_str().context("the user has no token")?.to_owned())
    }

    /// A kubeconfig whose only user is a ServiceAccount.
    pub fn kubeconfig_of(&self, namespace: &str, account: &str) -> Result<PathBuf> {
        let mut kubeconfig = self.read_kubeconfig()?;
        let token = self.kubectl(&["create", "token", account, "-n", namespace])?;
        kubeconfig["users"] = json!([{"name": "admin", "user": {"token": token.trim()}}]);
        let path = self.folder().join(format!("{namespace}-{account}-kubeconfig"));
        std::fs::write(&path, kubeconfig.to_string())?;
        Ok(path)
    }

    fn read_kubeconfig(&self) -> Result<Value> {
        Ok(serde_json::from_slice(&std::fs::read(self.kubeconfig())?)?)
    }

    pub(crate) fn controller_kubeconfig(&self) -> PathBuf {
        self.folder().join(CONTROLLER_KUBECONFIG)
    }
}

/// All are held open together, so that they differ.
fn free_ports() -> Result<[u16; 3]> {
    let listen = || TcpListener::bind("127.0.0.1:0").context("no port is free");
    let (first, second, third) = (listen()?, listen()?, listen()?);
    Ok([first.local_addr()?.port(), second.local_addr()?.port(), third.local_addr()?.port()])
}

/// The audit log has every request of `users`, with the body of each change to an object that exists.
fn audit_policy(users: &[&str]) -> Value {
    json!({"apiVersion": "audit.k8s.io/v1", "kind": "Policy", "omitStages": ["ResponseStarted"], "rules": [
        {"level": "Request", "users": users, "verbs": ["patch", "update", "delete", "deletecollection"]},
        {"level": "Metadata", "users": users, "verbs": ["create"]},
        {"level": "Metadata", "users": users, "omitStages": ["ResponseComplete"]}]})
}
