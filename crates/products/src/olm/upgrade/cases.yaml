- fires: error upgrade-operator-incompatible ClusterServiceVersion nfd/nfd.v1
  says: "only up to 4.17"
  to: 4.18.2
  base: [two-nodes, openshift, operator]
  given:
    ClusterServiceVersion nfd/nfd.v1:
      annotations: {operatorframework.io/properties: '{"properties":[{"type":"olm.maxOpenShiftVersion","value":"4.17"}]}'}
    ClusterOperator operator-lifecycle-manager:
      status: {conditions: [{type: Upgradeable, status: "False", reason: IncompatibleOperatorsInstalled, message: "the most for nfd/nfd.v1 is 4.17"}]}
  unless:
    ClusterServiceVersion nfd/nfd.v1:
      annotations: {operatorframework.io/properties: '{"properties":[{"type":"olm.maxOpenShiftVersion","value":"4.18"}]}'}
    ClusterOperator operator-lifecycle-manager: null
- fires: error upgrade-operator-incompatible ClusterServiceVersion nfd/nfd.v1
  says: "only up to 4.17"
  to: 4.18.2
  base: [two-nodes, openshift, operator]
  given:
    ClusterServiceVersion nfd/nfd.v1:
      annotations: {operatorframework.io/properties: '{"properties":[{"type":"olm.maxOpenShiftVersion","value":"4.17"}]}'}
  unless: {}
  then_to: 4.17.9
  then: info upgrade-operator-incompatible ClusterServiceVersion nfd/nfd.v1
# The number 4.20 is not the version 4.2.
- fires: error upgrade-operator-incompatible ClusterServiceVersion nfd/nfd.v1
  says: "malformed"
  to: 4.18.2
  base: [two-nodes, openshift, operator]
  given:
    ClusterServiceVersion nfd/nfd.v1:
      annotations: {operatorframework.io/properties: '{"properties":[{"type":"olm.maxOpenShiftVersion","value":"4.19.1"}]}'}
  unless:
    ClusterServiceVersion nfd/nfd.v1:
      annotations: {operatorframework.io/properties: '{"properties":[{"type":"olm.maxOpenShiftVersion","value":4.20}]}'}
- fires: warning upgrade-operator-incompatible ClusterServiceVersion nfd/nfd.v1
  says: "does not enforce"
  to: 4.18.2
  base: [two-nodes, openshift, operator]
  given:
    ClusterServiceVersion nfd/nfd.v1:
      annotations: {olm.properties: '[{"type":"olm.maxOpenShiftVersion","value":"4.16"}]'}
  unless:
    ClusterServiceVersion nfd/nfd.v1:
      annotations: {operatorframework.io/properties: '{"properties":[{"type":"olm.maxOpenShiftVersion","value":"4.18"}]}'}
