//! The kinds of OpenShift.

use objects::Kind;

pub const DEPLOYMENT_CONFIG: Kind<'static> = Kind::new("apps.openshift.io", "DeploymentConfig");
pub const API_REQUEST_COUNT: Kind<'static> = Kind::new("apiserver.openshift.io", "APIRequestCount");
pub const CLUSTER_OPERATOR: Kind<'static> = Kind::new("config.openshift.io", "ClusterOperator");
pub const CLUSTER_VERSION: Kind<'static> = Kind::new("config.openshift.io", "ClusterVersion");
pub const INFRASTRUCTURE: Kind<'static> = Kind::new("config.openshift.io", "Infrastructure");
pub const MACHINE_CONFIG: Kind<'static> = Kind::new("machineconfiguration.openshift.io", "MachineConfig");
pub const POOL: Kind<'static> = Kind::new("machineconfiguration.openshift.io", "MachineConfigPool");
pub const MACHINE: Kind<'static> = Kind::new("machine.openshift.io", "Machine");
pub const MACHINE_SET: Kind<'static> = Kind::new("machine.openshift.io", "MachineSet");
pub const CONTROL_PLANE_SET: Kind<'static> = Kind::new("machine.openshift.io", "ControlPlaneMachineSet");
pub const MACHINE_HEALTH_CHECK: Kind<'static> = Kind::new("machine.openshift.io", "MachineHealthCheck");
pub const OS_BUILD: Kind<'static> = Kind::new("machineconfiguration.openshift.io", "MachineOSBuild");
pub const INGRESS_CONTROLLER: Kind<'static> = Kind::new("operator.openshift.io", "IngressController");
pub const DNS_RECORD: Kind<'static> = Kind::new("ingress.operator.openshift.io", "DNSRecord");
pub const ROUTE: Kind<'static> = Kind::new("route.openshift.io", "Route");
pub const CREDENTIALS_REQUEST: Kind<'static> = Kind::new("cloudcredential.openshift.io", "CredentialsRequest");
pub const REGISTRY_CONFIG: Kind<'static> = Kind::new("imageregistry.operator.openshift.io", "Config");
pub const SRIOV_NODE_STATE: Kind<'static> = Kind::new("sriovnetwork.openshift.io", "SriovNetworkNodeState");

/// OpenShift lists for every user the projects, and so the namespaces, that they can see.
pub const PROJECT: Kind<'static> = Kind::new("project.openshift.io", "Project");
