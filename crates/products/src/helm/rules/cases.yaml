- fires: error helm-release-pending Secret shop/sh.helm.release.v1.db.v9
  says: "helm rollback db 8 -n shop"
  plan: ["HelmRollback Secret disruptive?"]
  given:
    Secret shop/sh.helm.release.v1.db.v8: {labels: {owner: helm, name: db, version: "8", status: deployed}}
    Secret shop/sh.helm.release.v1.db.v9: {labels: {owner: helm, name: db, version: "9", status: pending-upgrade}}
  unless:
    Secret shop/sh.helm.release.v1.db.v10: {labels: {owner: helm, name: db, version: "10", status: deployed}}

# Flux and operators unlock their own releases.
- fires: info helm-release-pending HelmRelease flux/store
  says: "Flux is working on"
  base: [helm-pending]
  given:
    HelmRelease flux/store:
      spec: {releaseName: db, storageNamespace: shop}
      status: {conditions: [{type: Ready, status: Unknown}, {type: Reconciling, status: "True", lastTransitionTime: 20m ago, message: "Running 'upgrade' action with timeout of 2h0m0s"}]}
  unless: {HelmRelease flux/store: {spec: {releaseName: other}, status: {conditions: [{type: Ready, status: "True"}]}}}
  then: error helm-release-pending Secret shop/sh.helm.release.v1.db.v2

- fires: warning helm-release-pending HelmRelease shop/db
  says: "it unlocks the release itself"
  base: [helm-pending]
  given:
    HelmRelease shop/db:
      status: {conditions: [{type: Ready, status: Unknown}, {type: Reconciling, status: "True", lastTransitionTime: 20m ago, message: "Running 'upgrade' action with timeout of 5m0s"}]}
  unless: {HelmRelease shop/db: {spec: {suspend: true}}, Secret shop/sh.helm.release.v1.db.v2: null}

- fires: warning helm-release-pending Secret shop/sh.helm.release.v1.db.v2
  says: "the controller of Database shop/db"
  base: [helm-pending]
  given:
    Database.acme.io shop/db: {}
    Secret shop/sh.helm.release.v1.db.v2: {owner: Database.acme.io db}
  unless: {Secret shop/sh.helm.release.v1.db.v2: null}

# A release is not locked while its hook or its installer runs.
- fires: info helm-release-pending Secret shop/sh.helm.release.v1.db.v2
  says: "while Job migrate runs"
  never: [rollback]
  base: [helm-pending]
  given:
    Job shop/migrate: {created: 10m ago, annotations: {helm.sh/hook: pre-upgrade}, status: {active: 1}}
  unless: {Job shop/migrate: {labels: {app.kubernetes.io/instance: other}}}
  then: error helm-release-pending Secret shop/sh.helm.release.v1.db.v2

- fires: info helm-release-pending Secret shop/sh.helm.release.v1.db.v2
  says: "while Job helm-install-db runs"
  never: [rollback]
  base: [helm-pending]
  given:
    Job kube-system/helm-install-db: {created: 20m ago, labels: {helmcharts.helm.cattle.io/chart: db}, status: {active: 1}}
  unless: {Job kube-system/helm-install-db: {status: {active: 0, conditions: [{type: Complete, status: "True"}]}}}
  then: error helm-release-pending Secret shop/sh.helm.release.v1.db.v2
