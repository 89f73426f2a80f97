- fires: error host-error BareMetalHost shop/h1
  says: "bad password"
  given:
    BareMetalHost shop/h1: {status: {operationalStatus: error, errorType: registration error, errorMessage: bad password}}
  unless:
    BareMetalHost shop/h1: {status: {operationalStatus: OK}}

- fires: info host-busy BareMetalHost shop/h1
  says: "is deprovisioning"
  given:
    BareMetalHost shop/h1: {deleted: 25m ago, finalizers: [baremetalhost.metal3.io], status: {provisioning: {state: deprovisioning}}}
  unless:
    BareMetalHost shop/h1: {deleted: null, status: {provisioning: {state: provisioned}}}

- fires: error host-deprovision-deadlock BareMetalHost shop/h1
  says: "disks then stay unwiped"
  plan: [DisableCleaning BareMetalHost destructive]
  base: [namespace-going]
  given:
    BareMetalHost shop/h1: {deleted: 30m ago, finalizers: [baremetalhost.metal3.io], spec: {bmc: {credentialsName: bmc}}, status: {provisioning: {state: deprovisioning}}}
    Secret shop/bmc: {deleted: 30m ago, finalizers: [baremetalhost.metal3.io/secret]}
  unless:
    BareMetalHost shop/h1: {spec: {automatedCleaningMode: disabled}}
  then: info host-busy BareMetalHost shop/h1

- fires: warning host-error BareMetalHost shop/h1
  says: "is paused, so it stays in the state provisioning"
  given:
    BareMetalHost shop/h1: {annotations: {baremetalhost.metal3.io/paused: ""}, status: {provisioning: {state: provisioning}}}
  unless:
    BareMetalHost shop/h1: {status: {provisioning: {state: provisioned}}}

- fires: error host-error BareMetalHost shop/h1
  says: "delay its deletion"
  given:
    BareMetalHost shop/h1:
      deleted: 25m ago
      finalizers: [baremetalhost.metal3.io]
      annotations: {baremetalhost.metal3.io/detached: '{"deleteAction":"delay"}'}
      status: {provisioning: {state: provisioned}}
  unless:
    BareMetalHost shop/h1: {annotations: {baremetalhost.metal3.io/detached: ""}}
  then: info host-busy BareMetalHost shop/h1
