- fires: error operator-group-duplicate OperatorGroup nfd/extra
  says: "extra and group"
  base: [operator, unresolved]
  given:
    OperatorGroup nfd/extra: {created: 1h ago}
  unless:
    OperatorGroup nfd/extra: null
    OperatorGroup other/extra: {}
  then: error not-ready Subscription nfd/nfd

- fires: error operator-group-missing Subscription nfd/nfd
  says: "has no OperatorGroup"
  base: [operator, unresolved]
  given:
    OperatorGroup nfd/group: null
  unless:
    OperatorGroup nfd/group: {}
  then: error not-ready Subscription nfd/nfd

- fires: error install-mode-unsupported OperatorGroup nfd/group
  says: "targetNamespaces to [nfd]"
  base: [operator]
  given:
    ClusterServiceVersion nfd/nfd.v1: {status: {phase: Failed, reason: UnsupportedOperatorGroup, message: "AllNamespaces InstallModeType not supported"}}
  unless:
    ClusterServiceVersion nfd/nfd.v1: {status: {phase: Succeeded, reason: InstallSucceeded, message: ""}}

- fires: warning catalog-unreachable CatalogSource nfd/catalog
  says: "next install or upgrade"
  base: [operator]
  given:
    CatalogSource nfd/catalog: {status: {connectionState: {lastObservedState: TRANSIENT_FAILURE}}}
  unless:
    CatalogSource nfd/catalog: {status: {connectionState: {lastObservedState: IDLE}}}

- fires: error catalog-unreachable CatalogSource openshift-marketplace/nightly
  says: "no Subscription uses it"
  base: [operator]
  given:
    Subscription nfd/nfd: {status: {conditions: [{type: ResolutionFailed, status: "True", message: "failed to populate resolver cache from source nightly/openshift-marketplace: no route"}]}}
    CatalogSource openshift-marketplace/nightly: {status: {connectionState: {lastObservedState: CONNECTING}}}
  unless:
    Subscription nfd/nfd: {status: {conditions: [{type: ResolutionFailed, status: "False"}]}}
    CatalogSource openshift-marketplace/nightly: null

- fires: error catalog-missing Subscription nfd/nfd
  says: "did you mean nfd/catalog?"
  base: [operator]
  given:
    Subscription nfd/nfd: {spec: {source: catalgo}, status: {conditions: [{type: ResolutionFailed, status: "True", message: "no operators found from catalog catalgo in namespace nfd referenced by subscription nfd"}]}}
  unless:
    Subscription nfd/nfd: {status: {conditions: [{type: ResolutionFailed, status: "False"}]}}

- fires: error package-not-found Subscription nfd/nfd
  says: "package nfd"
  base: [operator]
  given:
    Subscription nfd/nfd: {status: {conditions: [{type: ResolutionFailed, status: "True", message: "subscription nfd exists, no operators found in package nfd in the catalog referenced by subscription nfd"}]}}
    Subscription nfd/aaa: {spec: {name: aaa}, status: {conditions: [{type: ResolutionFailed, status: "True", message: "subscription nfd exists, no operators found in package nfd in the catalog referenced by subscription nfd"}]}}
  unless:
    Subscription nfd/nfd: {status: {conditions: [{type: ResolutionFailed, status: "False"}]}}
    Subscription nfd/aaa: null

- fires: error channel-not-found Subscription nfd/nfd
  says: "channel stable"
  base: [operator]
  given:
    Subscription nfd/nfd: {status: {conditions: [{type: ResolutionFailed, status: "True", message: "no operators found in channel stable of package nfd in the catalog referenced by subscription nfd"}]}}
    Subscription nfd/aaa: {spec: {name: aaa}, status: {conditions: [{type: ResolutionFailed, status: "True", message: "no operators found in channel stable of package nfd in the catalog referenced by subscription nfd"}]}}
  unless:
    Subscription nfd/nfd: {status: {conditions: [{type: ResolutionFailed, status: "False"}]}}
    Subscription nfd/aaa: null

- fires: error starting-csv-not-found Subscription nfd/nfd
  says: "spec.startingCSV"
  base: [operator]
  given:
    Subscription nfd/nfd: {status: {conditions: [{type: ResolutionFailed, status: "True", message: "no operators found with name nfd.v0 in channel stable of package nfd in the catalog referenced by subscription nfd"}]}}
    Subscription nfd/aaa: {spec: {name: aaa}, status: {conditions: [{type: ResolutionFailed, status: "True", message: "no operators found with name nfd.v0 in channel stable of package nfd in the catalog referenced by subscription nfd"}]}}
  unless:
    Subscription nfd/nfd: {status: {conditions: [{type: ResolutionFailed, status: "False"}]}}
    Subscription nfd/aaa: null

- fires: error csv-orphaned ClusterServiceVersion nfd/nfd.v0
  says: "delete clusterserviceversion"
  plan: [Delete ClusterServiceVersion disruptive]
  base: [operator]
  given:
    Subscription nfd/nfd: {status: {conditions: [{type: ResolutionFailed, status: "True", message: "clusterserviceversion nfd.v0 exists and is not referenced by a subscription, subscription nfd exists"}]}}
    ClusterServiceVersion nfd/nfd.v0: {status: {phase: Succeeded}}
  unless:
    ClusterServiceVersion nfd/nfd.v0: {status: {phase: Replacing}}
    ClusterServiceVersion nfd/nfd.v1: {spec: {replaces: nfd.v0}, status: {phase: Installing}}
  then: error operator-not-running ClusterServiceVersion nfd/nfd.v1

- fires: error dependency-missing Subscription nfd/nfd
  says: "package base >1.0.0"
  base: [operator]
  given:
    Subscription nfd/nfd: {status: {conditions: [{type: ResolutionFailed, status: "True", message: "bundle nfd.v2 requires an operator with package: base and with version in range: >1.0.0, subscription nfd exists"}]}}
    Subscription nfd/aaa: {spec: {name: aaa}, status: {conditions: [{type: ResolutionFailed, status: "True", message: "bundle nfd.v2 requires an operator with package: base and with version in range: >1.0.0, subscription nfd exists"}]}}
  unless:
    Subscription nfd/nfd: {status: {conditions: [{type: ResolutionFailed, status: "False"}]}}
    Subscription nfd/aaa: null

- fires: error subscription-conflict Subscription nfd/aaa
  says: "aaa and nfd"
  base: [operator]
  given:
    Subscription nfd/nfd: {status: {conditions: [{type: ResolutionFailed, status: "True", message: "a and b originate from package nfd, subscription aaa exists, subscription nfd exists"}]}}
    Subscription nfd/aaa: {spec: {name: aaa}, status: {conditions: [{type: ResolutionFailed, status: "True", message: "a and b originate from package nfd, subscription aaa exists, subscription nfd exists"}]}}
  unless:
    Subscription nfd/nfd: {status: {conditions: [{type: ResolutionFailed, status: "False"}]}}
    Subscription nfd/aaa: null

- fires: error resolution-failed Subscription nfd/nfd
  says: "is deprecated"
  base: [operator]
  given:
    Subscription nfd/nfd: {status: {conditions: [{type: ResolutionFailed, status: "True", message: "bundle nfd.v2 is deprecated, subscription nfd exists"}]}}
    Subscription nfd/aaa: {spec: {name: aaa}, status: {conditions: [{type: ResolutionFailed, status: "True", message: "bundle nfd.v2 is deprecated, subscription nfd exists"}]}}
  unless:
    Subscription nfd/nfd: {status: {conditions: [{type: ResolutionFailed, status: "False"}]}}
    Subscription nfd/aaa: null

- fires: error plan-failed InstallPlan nfd/install-1
  says: "storedVersions"
  plan: [Delete Subscription disruptive, "Delete ClusterServiceVersion disruptive?", Recreate Subscription disruptive, Await Subscription safe]
  base: [operator]
  given:
    InstallPlan nfd/install-1: {status: {phase: Failed, message: risk of data loss updating a CRD}}
    ClusterServiceVersion nfd/nfd.v1: {status: {phase: Pending, reason: RequirementsNotMet, message: ""}}
  unless:
    ClusterServiceVersion nfd/nfd.v1: {status: {phase: Succeeded, reason: InstallSucceeded, message: ""}}
    Subscription nfd/nfd: {status: {installPlanRef: {name: install-9}}}

- fires: error plan-awaiting-approval InstallPlan nfd/install-2
  says: "install gpu.v1, and would also upgrade nfd.v1 to nfd.v2"
  base: [operator, pinned]
  given:
    Subscription nfd/gpu: {status: {currentCSV: gpu.v1, installPlanRef: {name: install-2}}}
    InstallPlan nfd/install-2: {spec: {clusterServiceVersionNames: [gpu.v1, nfd.v2]}}
  unless:
    Subscription nfd/gpu: null
    InstallPlan nfd/install-2: {spec: {clusterServiceVersionNames: [nfd.v2]}}
  then: info upgrade-on-offer InstallPlan nfd/install-2

- fires: error upgrade-on-offer InstallPlan nfd/install-2
  says: "the sync of shop waits"
  base: [operator, pinned, app, syncing]
  given:
    Application argocd/shop: {status: {operationState: {syncResult: {resources: [{group: operators.coreos.com, kind: Subscription, namespace: nfd, name: nfd, hookPhase: Running}]}}}}
  unless:
    Application argocd/shop: null
    Subscription nfd/nfd: {status: {currentCSV: nfd.v1, installPlanRef: {name: install-1}}}

- fires: error csv-deleted Subscription nfd/nfd
  says: "will not install it again"
  plan: [Delete Subscription disruptive, Recreate Subscription disruptive, Await Subscription safe]
  base: [operator]
  given:
    ClusterServiceVersion nfd/nfd.v1: null
    Deployment nfd/nfd: null
  unless:
    ClusterServiceVersion nfd/nfd.v1: {status: {phase: Succeeded}}

- fires: error unpack-failed Job nfd/ab12
  says: "job/ab12 configmap/ab12"
  plan: [Delete Job safe]
  base: [operator, unresolved]
  given:
    Subscription nfd/nfd: {status: {conditions: [{type: BundleUnpackFailed, status: "True"}]}}
    Job nfd/ab12: {labels: {operatorframework.io/bundle-unpack-ref: ab12}, status: {conditions: [{type: Failed, status: "True", reason: DeadlineExceeded}]}}
  unless:
    Subscription nfd/nfd: null
    Job nfd/ab12: {status: {conditions: [{type: Complete, status: "True"}]}}

- fires: error csv-requirements-unmet ClusterServiceVersion nfd/nfd.v1
  says: "a.b.io: CRD is not present"
  base: [operator]
  given:
    ClusterServiceVersion nfd/nfd.v1: {status: {phase: Pending, reason: RequirementsNotMet, requirementStatus: [{kind: CustomResourceDefinition, name: a.b.io, status: NotPresent, message: CRD is not present}]}}
  unless:
    ClusterServiceVersion nfd/nfd.v1: {status: {phase: Succeeded, reason: InstallSucceeded, message: ""}}

- fires: error operator-not-running ClusterServiceVersion nfd/nfd.v1
  says: "webhook is invalid"
  base: [operator]
  given:
    ClusterServiceVersion nfd/nfd.v1: {status: {phase: Failed, reason: InstallComponentFailed, message: "webhook is invalid"}}
  unless:
    Deployment nfd/nfd: {status: {readyReplicas: 0}}
  then: error not-ready Deployment nfd/nfd

- fires: error extension-not-installed ClusterExtension x
  says: "cannot upgrade: no bundles found"
  given:
    ClusterExtension x: {status: {conditions: [{type: Installed, status: "True"}, {type: Progressing, status: "True", reason: Retrying, message: no bundles found}]}}
  unless:
    ClusterExtension x: {status: {conditions: [{type: Installed, status: "True"}, {type: Progressing, status: "True", reason: Succeeded}]}}

- fires: warning cluster-catalog-not-serving ClusterCatalog x
  says: "Unavailable"
  given:
    ClusterCatalog x: {status: {conditions: [{type: Serving, status: "False", reason: Unavailable}]}}
  unless:
    ClusterCatalog x: {status: {conditions: [{type: Serving, status: "False", reason: UserSpecifiedUnavailable}]}}

- fires: error plan-awaiting-approval InstallPlan nfd/install-2
  says: "although the Subscription starts from nfd.v1"
  plan: [Delete InstallPlan safe]
  base: [operator, unresolved, pinned]
  given:
    Subscription nfd/nfd: {spec: {startingCSV: nfd.v1}}
  unless:
    Subscription nfd/nfd: null

- fires: error plan-failed InstallPlan nfd/install-1
  says: "kubectl delete subscription.operators.coreos.com/zzz"
  plan: [Delete Subscription disruptive, "Delete ClusterServiceVersion disruptive?", Recreate Subscription disruptive, Await Subscription safe]
  base: [operator]
  given:
    InstallPlan nfd/install-1: {spec: {clusterServiceVersionNames: [nfd.v1, zzz.v1]}, status: {phase: Failed}}
    Subscription nfd/zzz: {status: {state: AtLatestKnown, installedCSV: zzz.v1, currentCSV: zzz.v1, installPlanRef: {name: install-1}}}
    ClusterServiceVersion nfd/zzz.v1: {status: {phase: Pending, reason: RequirementsNotMet}}
  unless:
    InstallPlan nfd/install-1: {status: {phase: Complete}}
  then: error csv-requirements-unmet ClusterServiceVersion nfd/zzz.v1

- fires: error plan-awaiting-approval InstallPlan nfd/install-2
  says: "Approve it"
  plan: [Approve InstallPlan safe]
  base: [operator, unresolved, pinned]
  given: {}
  unless: {Subscription nfd/nfd: null}

# A renamed operator shows as an upgrade only in the bundle.
- fires: error plan-awaiting-approval InstallPlan nfd/install-2
  says: "waits for approval"
  base: [operator, unresolved, pinned]
  given:
    ClusterServiceVersion nfd/discovery.v1: {status: {phase: Succeeded}}
    InstallPlan nfd/install-2: {status: {bundleLookups: [{identifier: nfd.v2, replaces: discovery.v1}]}}
  unless: {Subscription nfd/nfd: null}

# Installed afresh, a pinned operator would jump to the head of its channel.
- fires: error csv-deleted Subscription nfd/nfd
  says: "will not install it again"
  plan: ["Delete Subscription disruptive?", Recreate Subscription disruptive, Await Subscription safe]
  base: [operator]
  given:
    Subscription nfd/nfd: {spec: {installPlanApproval: Manual}}
    ClusterServiceVersion nfd/nfd.v1: null
    Deployment nfd/nfd: null
  unless: {Subscription nfd/nfd: null}

# Two operators of one app are reinstalled under one pause.
- fires: error plan-failed InstallPlan nfd/install-1
  says: "failed"
  plan: [Pause Application safe, Delete Subscription disruptive, "Delete ClusterServiceVersion disruptive?", Delete Subscription disruptive, Resume Application safe, Sync Application safe, Await Subscription safe, Await Subscription safe]
  base: [operator, app]
  given:
    Application argocd/shop: {status: {resources: [{group: operators.coreos.com, kind: Subscription, namespace: nfd, name: nfd, status: Synced}, {group: operators.coreos.com, kind: Subscription, namespace: nfd, name: zzz, status: Synced}]}}
    InstallPlan nfd/install-1: {spec: {clusterServiceVersionNames: [nfd.v1, zzz.v1]}, status: {phase: Failed}}
    ClusterServiceVersion nfd/nfd.v1: {status: {phase: Pending, reason: RequirementsNotMet}}
    Subscription nfd/zzz: {status: {state: AtLatestKnown, installedCSV: zzz.v1, currentCSV: zzz.v1, installPlanRef: {name: install-1}}}
  unless: {Application argocd/shop: null, Subscription nfd/zzz: null, InstallPlan nfd/install-1: {status: {phase: Complete}}, ClusterServiceVersion nfd/nfd.v1: {status: {phase: Succeeded}}}

# An old startingCSV would be a step back.
- fires: error csv-deleted Subscription nfd/nfd
  says: "will not install it again"
  plan: ["Delete Subscription disruptive?", Recreate Subscription disruptive, Await Subscription safe]
  base: [operator]
  given:
    Subscription nfd/nfd: {spec: {startingCSV: nfd.v0}}
    ClusterServiceVersion nfd/nfd.v1: null
    Deployment nfd/nfd: null
  unless: {Subscription nfd/nfd: null}

# The Subscription of the second operator has been deleted since the plan was made.
- fires: error plan-awaiting-approval InstallPlan nfd/install-2
  says: "gone.v1"
  base: [operator, unresolved, pinned]
  given:
    InstallPlan nfd/install-2: {spec: {clusterServiceVersionNames: [gone.v1, nfd.v2]}}
  unless: {Subscription nfd/nfd: null}

- fires: error plan-awaiting-approval InstallPlan nfd/install-2
  says: "needed.v1"
  plan: [Approve InstallPlan safe]
  base: [operator, unresolved, pinned]
  given:
    InstallPlan nfd/install-2: {spec: {clusterServiceVersionNames: [needed.v1, nfd.v2]}, status: {plan: [{resolving: needed.v1, resource: {kind: Subscription}}]}}
  unless: {Subscription nfd/nfd: null}

- fires: error csv-orphaned ClusterServiceVersion nfd/rival.v1
  says: "nothing installs it again"
  plan: ["Delete ClusterServiceVersion disruptive?"]
  base: [operator, unresolved]
  given:
    Subscription nfd/nfd: {status: {conditions: [{type: ResolutionFailed, status: "True", message: "clusterserviceversion rival.v1 exists and is not referenced by a subscription, subscription nfd exists"}]}}
    ClusterServiceVersion nfd/rival.v1: {status: {phase: Succeeded}}
  unless:
    Subscription nfd/nfd: null

- fires: error operator-group-missing ClusterServiceVersion nfd/nfd.v1
  says: "with no targetNamespaces"
  base: [operator]
  given:
    OperatorGroup nfd/group: null
    ClusterServiceVersion nfd/nfd.v1: {spec: {installModes: [{type: AllNamespaces, supported: true}]}, status: {phase: Failed, reason: NoOperatorGroup, message: none}}
  unless:
    ClusterServiceVersion nfd/nfd.v1: {status: {phase: Succeeded, reason: InstallSucceeded}}

- fires: warning channel-dead-end Subscription nfd/nfd
  says: "one that leads on from nfd.v1: fast"
  base: [operator]
  given:
    ClusterServiceVersion nfd/nfd.v1: {spec: {version: 1.10.0}}
    PackageManifest.packages.operators.coreos.com nfd/nfd:
      status:
        catalogSource: catalog
        channels: [{name: stable, currentCSV: nfd.v1.9.0}, {name: fast, currentCSV: nfd.v2.0.0, entries: [{name: nfd.v2.0.0}, {name: nfd.v1}]}]
  unless: {PackageManifest.packages.operators.coreos.com nfd/nfd: {status: {catalogSource: another}}}

- fires: warning channel-dead-end Subscription nfd/nfd
  says: "no upgrade from there to its head nfd.v3.0.0"
  base: [operator]
  given:
    ClusterServiceVersion nfd/nfd.v1: {spec: {version: 1.10.0-202601}}
    PackageManifest.packages.operators.coreos.com nfd/nfd:
      labels: {catalog: catalog}
      status: {channels: [{name: stable, currentCSV: nfd.v3.0.0, currentCSVDesc: {annotations: {olm.skipRange: ">=2.0.0 <3.0.0"}}, entries: [{name: nfd.v3.0.0}]}]}
  unless:
    PackageManifest.packages.operators.coreos.com nfd/nfd:
      status: {channels: [{name: stable, currentCSV: nfd.v3.0.0, currentCSVDesc: {annotations: {olm.skipRange: "0.1.0 || >= 1.9.0 <3.0.0"}}, entries: [{name: nfd.v3.0.0}]}]}

- fires: error catalog-missing OperatorGroup nfd/group
  says: "hides CatalogSource openshift-marketplace/global from Subscription nfd"
  base: [operator]
  given:
    OperatorGroup nfd/group: {annotations: {olm.operatorframework.io/exclude-global-namespace-resolution: "true"}}
    CatalogSource openshift-marketplace/global: {status: {connectionState: {lastObservedState: READY}}}
    Subscription nfd/nfd: {spec: {source: global, sourceNamespace: openshift-marketplace}, status: {conditions: [{type: ResolutionFailed, status: "True", message: "no operators found from catalog global in namespace openshift-marketplace referenced by subscription nfd"}]}}
  unless: {OperatorGroup nfd/group: {annotations: null}}
  then: error catalog-missing Subscription nfd/nfd
