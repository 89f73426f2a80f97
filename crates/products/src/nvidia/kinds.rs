//! The kinds of NVIDIA's operators.

use objects::Kind;

pub const NIC_POLICY: Kind<'static> = Kind::new("mellanox.com", "NicClusterPolicy");
/// From version 26.4 of the network operator, one of these can hold the driver for some of the nodes.
pub const NIC_NODE_POLICY: Kind<'static> = Kind::new("mellanox.com", "NicNodePolicy");
pub const GPU_POLICY: Kind<'static> = Kind::new("nvidia.com", "ClusterPolicy");
/// With `driver.useNvidiaDriverCRD`, these run the GPU driver in place of the ClusterPolicy.
pub const GPU_DRIVER: Kind<'static> = Kind::new("nvidia.com", "NVIDIADriver");
pub const NVIDIA_MAINTENANCE: Kind<'static> = Kind::new("maintenance.nvidia.com", "NodeMaintenance");

/// The kinds that can hold an `ofedDriver`. The operator's webhook refuses one in both at once.
pub const NIC_POLICIES: [Kind<'static>; 2] = [NIC_POLICY, NIC_NODE_POLICY];
