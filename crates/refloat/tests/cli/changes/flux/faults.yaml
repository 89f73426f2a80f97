# Each fault has a namespace of its own name, with a GitRepository `git`. A state maps `Kind name` to a patch over a usual
# spec, and has under `folders` what the Kustomization of each name applies. `before` becomes ready, and then `given` is
# made, and what `deleted` lists is deleted. `cause` is the only cause after that, and `says` a part of it.
# $closed is an address on loopback where nothing listens.
healthy:
  before:
    folders: {base: [&settings {apiVersion: v1, kind: ConfigMap, metadata: {name: settings}}], frozen: [{<<: *settings, metadata: {name: frozen}}]}
    Kustomization base: {wait: true}
    Kustomization frozen: {}
    HelmRelease portal: {}
  given:
    Kustomization frozen: {suspend: true}
    HelmRepository registry: {type: oci, url: "oci://$closed/charts"}
branch-missing:
  given:
    GitRepository fleet: {ref: {branch: relase}}
    Kustomization apps: {sourceRef: {name: fleet}}
    Kustomization base: {sourceRef: {name: fleet}}
  cause: error flux-source-failed GitRepository fleet
  says: relase
source-unreachable-after-success:
  before: {folders: {apps: [*settings]}, Kustomization apps: {}}
  given: {GitRepository git: {url: "http://$closed/fleet.git"}}
  cause: error flux-source-failed GitRepository git
  says: connection refused
source-secret-missing:
  given: {GitRepository fleet: {secretRef: {name: deploy-key}}, Kustomization apps: {sourceRef: {name: fleet}}}
  cause: error flux-config-missing GitRepository fleet
  says: Secret source-secret-missing/deploy-key
source-of-wrong-kind:
  given: {Kustomization apps: {sourceRef: {kind: OCIRepository}}}
  cause: error flux-source-missing Kustomization apps
  says: GitRepository source-of-wrong-kind/git does
registry-unreachable:
  given:
    OCIRepository manifests: {url: "oci://$closed/manifests", insecure: true, timeout: 10s}
    Kustomization apps: {sourceRef: {kind: OCIRepository, name: manifests}}
  cause: error flux-source-failed OCIRepository manifests
  says: connection refused
chart-repository-unreachable:
  given:
    HelmRepository charts: {url: "http://$closed/charts"}
    HelmRelease portal: {chart: {spec: {chart: web, sourceRef: {kind: HelmRepository, name: charts}}}}
  cause: error flux-source-failed HelmRepository charts
  says: connection refused
chart-missing:
  given: {HelmRelease portal: {chart: {spec: {chart: ./charts/portal}}}}
  cause: error flux-source-failed HelmChart chart-missing-portal
  says: "the chart of HelmRelease portal: stat charts/portal: no such file"
path-missing:
  given: {Kustomization apps: {}}
  cause: error flux-build-failed Kustomization apps
  says: path path-missing/apps
file-missing:
  given: {folders: {apps: [{resources: [../base]}], base: [{resources: [web.yaml]}]}, Kustomization apps: {}}
  cause: error flux-build-failed Kustomization apps
  says: "file-missing/apps: open file-missing/base/web.yaml: no such file"
variables-missing:
  given: {folders: {apps: [{<<: *settings, data: {zone: "${zone}"}}]}, Kustomization apps: {postBuild: {substituteFrom: [{kind: ConfigMap, name: variables}]}}}
  cause: error flux-config-missing Kustomization apps
  says: ConfigMap variables-missing/variables
kind-unknown:
  given: {folders: {apps: [{apiVersion: db.example/v1, kind: Database, metadata: {name: orders}}]}, Kustomization apps: {}}
  cause: error flux-apply-failed Kustomization apps
  says: has no kind Database.db.example
namespace-missing:
  given: {folders: {apps: [*settings]}, Kustomization apps: {targetNamespace: nowhere}}
  cause: error flux-apply-failed Kustomization apps
  says: namespace nowhere does not exist
account-forbidden:
  given: {folders: {apps: [*settings]}, Kustomization apps: {serviceAccountName: default}}
  cause: error flux-apply-failed Kustomization apps
  says: is forbidden to
value-invalid:
  given: {folders: {apps: [{apiVersion: v1, kind: Service, metadata: {name: web}, spec: {ports: [{port: 84430}]}}]}, Kustomization apps: {}}
  cause: error flux-apply-failed Kustomization apps
  says: must be between 1 and 65535
job-immutable:
  before:
    folders:
      apps: [&job {apiVersion: batch/v1, kind: Job, metadata: {name: migrate}, spec: {template: {spec: {restartPolicy: Never, containers: [{name: main, image: "registry.example/migrate:1"}]}}}}]
    Kustomization apps: {wait: true}
  given:
    folders: {apps: [{<<: *job, spec: {template: {spec: {restartPolicy: Never, containers: [{name: main, image: "registry.example/migrate:2"}]}}}}]}
  cause: error flux-immutable-field Kustomization apps
  says: spec.template of Job migrate
expression-invalid:
  given: {folders: {apps: [*settings]}, Kustomization apps: {wait: true, healthCheckExprs: [{apiVersion: db.example/v1, kind: Database, current: "status.("}]}}
  cause: error flux-reconcile-failed Kustomization apps
  says: the expression in spec.healthCheckExprs
health-check-of-a-failing-pod:
  given:
    folders:
      base:
        - &web
          apiVersion: apps/v1
          kind: Deployment
          metadata: {name: web}
          spec: {selector: {matchLabels: {app: web}}, template: {metadata: {labels: {app: web}}, spec: {containers: [{name: main, image: "registry.example/web:missing"}]}}}
    Kustomization base: {wait: true}
    Kustomization apps: {dependsOn: [{name: base}]}
  cause: error image-pull-failed Deployment web
  says: HealthCheckFailed
health-check-of-nothing:
  given:
    folders: {apps: [*settings]}
    Kustomization apps: {healthChecks: [{apiVersion: apps/v1, kind: Deployment, name: wbe, namespace: health-check-of-nothing}]}
  cause: error flux-health-check-failed Kustomization apps
  says: Deployment wbe, which does not exist
dependency-of-wrong-kind:
  given: {HelmRelease portal: {}, Kustomization apps: {dependsOn: [{name: portal}]}}
  cause: error flux-dependency-missing Kustomization apps
  says: that is a HelmRelease
dependency-cycle:
  given: {HelmRelease one: {dependsOn: [{name: other}]}, HelmRelease other: {dependsOn: [{name: one}]}}
  cause: error flux-dependency-cycle HelmRelease one
  says: it depends on other, which depends on one
dependency-on-the-parent:
  given:
    folders:
      root:
        - apiVersion: kustomize.toolkit.fluxcd.io/v1
          kind: Kustomization
          metadata: {name: child}
          spec: {interval: 1h, prune: true, sourceRef: {kind: GitRepository, name: git}, dependsOn: [{name: root}]}
    Kustomization root: {wait: true}
  cause: error flux-dependency-cycle Kustomization child
  says: which checks the health of child
dependency-suspended:
  before: {folders: {base: [*settings], apps: [{<<: *settings, metadata: {name: more}}]}, Kustomization base: {}, Kustomization apps: {dependsOn: [{name: base}]}}
  given: {Kustomization base: {suspend: true}}
  cause: error flux-suspended Kustomization base
  says: no longer the revision of its source
release-does-not-render:
  given: {HelmRelease portal: {values: {broken: true}}}
  cause: error flux-release-failed HelmRelease portal
  says: database.host must be set
release-upgrade-does-not-render:
  before: {HelmRelease portal: {}}
  given: {HelmRelease portal: {values: {broken: true}}}
  cause: error flux-release-failed HelmRelease portal
  says: the upgrade of HelmRelease portal has failed
release-hook-fails:
  given: {HelmRelease portal: {values: {hook: fails}}}
  cause: error job-failed Job migrate
  says: has used up its attempts
release-rolled-back:
  before: {HelmRelease portal: {}}
  given: {HelmRelease portal: {values: {tag: missing}, upgrade: {remediation: {remediateLastFailure: true}}}}
  cause: error flux-release-gave-up HelmRelease portal
  says: and rolled it back
release-selector-immutable:
  before: {HelmRelease portal: {}}
  given: {HelmRelease portal: {values: {app: other}}}
  cause: error flux-immutable-field HelmRelease portal
  says: spec.selector of Deployment portal
release-values-missing:
  given: {HelmRelease portal: {valuesFrom: [{kind: Secret, name: portal-values}]}}
  cause: error flux-config-missing HelmRelease portal
  says: Secret release-values-missing/portal-values
release-test-fails:
  given: {HelmRelease portal: {test: {enable: true}, values: {hook: fails, hookAt: test}}}
  cause: error job-failed Job migrate
  says: TestFailed
release-delete-hook-fails:
  before: {HelmRelease portal: {values: {hook: fails, hookAt: pre-delete}}}
  deleted: [HelmRelease portal]
  cause: error job-failed Job migrate
  says: HelmRelease
release-uninstalled:
  given: {HelmRelease portal: {values: {tag: missing}, install: {remediation: {remediateLastFailure: true}}}}
  cause: error flux-release-gave-up HelmRelease portal
  says: and uninstalled it
release-of-a-failing-pod:
  given: {HelmRelease portal: {values: {tag: missing}}}
  cause: error image-pull-failed Deployment portal
  says: has used up its attempts
release-kind-unknown:
  given: {HelmRelease portal: {values: {extra: {apiVersion: db.example/v1, kind: Database, metadata: {name: orders}}}}}
  cause: error flux-apply-failed HelmRelease portal
  says: has no kind Database.db.example
release-account-forbidden:
  given: {HelmRelease portal: {serviceAccountName: default}}
  cause: error flux-apply-failed HelmRelease portal
  says: is forbidden to
release-source-missing:
  given: {HelmRelease portal: {chart: {spec: {sourceRef: {name: gti}}}}}
  cause: error flux-source-missing HelmRelease portal
  says: GitRepository release-source-missing/gti
release-dependency-missing:
  given: {HelmRelease portal: {dependsOn: [{name: db}]}}
  cause: error flux-dependency-missing HelmRelease portal
  says: HelmRelease release-dependency-missing/db
bucket-unreachable:
  given:
    Bucket site: {provider: generic, endpoint: "$closed", bucketName: site, insecure: true, timeout: 20s}
    Kustomization apps: {sourceRef: {kind: Bucket, name: site}}
  cause: error flux-source-failed Bucket site
  says: can reach 127.0.0.1
include-missing:
  given: {GitRepository fleet: {include: [{repository: {name: shared}}]}, Kustomization apps: {sourceRef: {name: fleet}}}
  cause: error flux-source-missing GitRepository fleet
  says: GitRepository include-missing/shared
variable-unset:
  given: {folders: {apps: [{<<: *settings, data: {zone: "${zone}"}}]}, Kustomization apps: {postBuild: {substitute: {region: north}}}}
  cause: error flux-build-failed Kustomization apps
  says: define the variable
secret-encrypted:
  given:
    folders: {apps: [{apiVersion: v1, kind: Secret, metadata: {name: key}, data: {token: "ENC[made-up]"}, sops: {mac: "ENC[made-up]"}}]}
    Kustomization apps: {}
  cause: error flux-build-failed Kustomization apps
  says: set spec.decryption
dependency-expression-false:
  before: {folders: {base: [*settings]}, Kustomization base: {}}
  given: {Kustomization apps: {dependsOn: [{name: base, readyExpr: "dep.metadata.generation > 5"}]}}
  cause: error flux-dependency-unmet Kustomization apps
  says: meet the readyExpr
expression-objects:
  given:
    folders: {apps: [{apiVersion: copy.example/v1, kind: Mirror, metadata: {name: orders}, spec: {copies: 1}}]}
    Kustomization apps:
      wait: true
      healthCheckExprs: [{apiVersion: copy.example/v1, kind: Mirror, failed: "spec.copies < 2", current: "spec.copies >= 2"}]
  cause: error not-ready Mirror orders
  says: health check in Kustomization expression-objects/apps
expression-objects-to-a-workload:
  given:
    folders:
      apps:
        - <<: *web
          spec: {selector: {matchLabels: {app: web}}, template: {metadata: {labels: {app: web}}, spec: {containers: [{name: main, image: "registry.example/web:1"}]}}}
    Kustomization apps:
      wait: true
      healthCheckExprs: [{apiVersion: apps/v1, kind: Deployment, current: "spec.replicas >= 2"}]
  cause: error flux-health-check-failed Kustomization apps
  says: failed its healthCheckExprs on Deployment web
