- fires: error flux-down Deployment flux/kustomize-controller
  says: "scaled to zero"
  base: [web, flux]
  given:
    Deployment flux/kustomize-controller: {spec: {replicas: 0}, status: null}
  plan: ["ScaleUp Deployment disruptive?"]
  unless:
    Kustomization flux/apps: {spec: {suspend: true}}

- fires: error flux-stuck-deleting Kustomization flux/apps
  says: "has not pruned its objects"
  base: [web, flux]
  given:
    Kustomization flux/apps: {deleted: 1h ago, finalizers: [finalizers.fluxcd.io]}
  unless:
    Kustomization flux/apps: {deleted: null}

- fires: error flux-suspended Kustomization flux/apps
  says: "suspended at main@old"
  base: [web, flux, flux-dependent]
  given:
    Kustomization flux/apps: {spec: {suspend: true}, status: {lastAppliedRevision: "main@sha1:old", lastAttemptedRevision: "main@sha1:old"}}
  unless:
    Kustomization flux/routes: null

# What was suspended in a bad state is no alarm either, once nothing waits for it.
- fires: error flux-suspended GitRepository flux/git
  says: "while it is not ready"
  base: [web, flux]
  given:
    GitRepository flux/git: {spec: {suspend: true}, status: null}
    Kustomization flux/apps: {status: {conditions: [{type: Ready, status: "False", reason: ArtifactFailed, message: "Source artifact not found, retrying in 30s"}]}}
  unless:
    Kustomization flux/apps: {spec: {suspend: true}}

- fires: error flux-dependency-missing Kustomization flux/routes
  says: "did you mean apps?"
  base: [web, flux, flux-dependent]
  given:
    Kustomization flux/routes: {spec: {dependsOn: [{name: aps}]}}
  unless:
    Kustomization flux/routes: {status: {conditions: [{type: Ready, status: "True"}]}}

- fires: error flux-dependency-missing Kustomization flux/routes
  says: "Kustomization flux/apps does"
  base: [web, flux, flux-dependent]
  given:
    Kustomization flux/routes: {spec: {dependsOn: [{name: apps, namespace: shop}]}}
  unless:
    Kustomization flux/routes: {status: {conditions: [{type: Ready, status: "True"}]}}

# A circle that was closed while all were ready holds nothing up yet.
- fires: error flux-dependency-cycle Kustomization flux/apps
  says: "it depends on routes, which depends on apps"
  base: [web, flux, flux-dependent]
  given:
    Kustomization flux/apps:
      spec: {dependsOn: [{name: routes}]}
      status: {conditions: [{type: Ready, status: "False", reason: DependencyNotReady, message: "not ready"}]}
  unless:
    Kustomization flux/apps: {status: {conditions: [{type: Ready, status: "True"}]}}
    Kustomization flux/routes: {status: {conditions: [{type: Ready, status: "True"}]}}

- fires: error flux-dependency-unmet Kustomization flux/routes
  says: "meet the readyExpr"
  base: [web, flux, flux-dependent]
  given:
    Kustomization flux/routes: {status: {conditions: [{type: Ready, status: "False", reason: DependencyNotReady, message: "dependency 'flux/apps' is not ready according to readyExpr eval"}]}}
  unless:
    Kustomization flux/routes: {status: {conditions: [{type: Ready, status: "True"}]}}

- fires: info flux-dependency-unmet Kustomization flux/routes
  says: "working through its dependencies"
  base: [web, flux, flux-dependent]
  given:
    Kustomization flux/apps: {status: {conditions: [{type: Ready, status: Unknown, reason: Progressing, lastTransitionTime: 7m ago}]}}
  unless:
    Kustomization flux/routes: null

- fires: error flux-source-missing Kustomization flux/apps
  says: "OCIRepository flux/git does"
  base: [web, flux]
  given:
    GitRepository flux/git: null
    OCIRepository flux/git: {status: {conditions: [{type: Ready, status: "True"}]}}
    Kustomization flux/apps: {status: {conditions: [{type: Ready, status: "False", reason: ArtifactFailed, message: 'GitRepository.source.toolkit.fluxcd.io "git" not found'}]}}
  unless:
    Kustomization flux/apps: {status: {conditions: [{type: Ready, status: "True"}]}}

- fires: error flux-config-missing GitRepository flux/git
  says: "needs Secret flux/key"
  base: [web, flux]
  given:
    GitRepository flux/git: {status: {conditions: [{type: Ready, status: "False", reason: AuthenticationFailed, message: 'failed to get secret ''flux/key'': secrets "key" not found'}]}}
  unless:
    ExternalSecret.external-secrets.io flux/key: {spec: {target: {name: key}}, status: {conditions: [{type: Ready, status: "False"}]}}
  then: error not-ready ExternalSecret flux/key

# The Kustomization is still Ready, on the last artifact.
- fires: error flux-source-failed GitRepository flux/git
  says: "known_hosts of Secret flux/key"
  base: [web, flux]
  given:
    GitRepository flux/git: {status: {conditions: [{type: Ready, status: "False", reason: GitOperationFailed, message: "unable to clone: ssh: handshake failed: knownhosts: key mismatch"}]}}
  unless:
    GitRepository flux/git: {status: {conditions: [{type: Ready, status: "True"}]}}

- fires: warning flux-source-failed GitRepository flux/git
  says: "Renew the credentials in Secret flux/key"
  base: [web, flux]
  given:
    GitRepository flux/git: {status: {conditions: [{type: Ready, status: "False", reason: GitOperationFailed, message: "unable to clone: authentication required"}]}}
    Kustomization flux/apps: null
  unless:
    GitRepository flux/git: {spec: {suspend: true}}

# One host is one cause.
- fires: error flux-source-failed GitRepository flux/git
  says: "can reach git.example"
  base: [web, flux]
  given:
    GitRepository flux/git: {status: {conditions: [{type: Ready, status: "False", reason: GitOperationFailed, message: "dial tcp: lookup git.example: no such host"}]}}
    GitRepository flux/other:
      spec: {url: "https://git.example/other"}
      status: {conditions: [{type: Ready, status: "False", reason: GitOperationFailed, message: "dial tcp: lookup git.example: no such host"}]}
  unless:
    GitRepository flux/git: {status: {conditions: [{type: Ready, status: "True"}]}}
    GitRepository flux/other: null

- fires: error flux-source-failed Bucket flux/site
  says: "spec.secretRef"
  base: [web, flux]
  given:
    Bucket.source.toolkit.fluxcd.io flux/site: {status: {conditions: [{type: Ready, status: "False", reason: BucketOperationFailed, message: "failed to confirm existence of bucket: Access Denied"}]}}
    Kustomization flux/apps:
      spec: {sourceRef: {kind: Bucket, name: site}}
      status: {conditions: [{type: Ready, status: "False", reason: ArtifactFailed, message: "Source artifact not found, retrying in 30s"}]}
  unless:
    Bucket.source.toolkit.fluxcd.io flux/site: {status: {conditions: [{type: Ready, status: "True"}]}}
    Kustomization flux/apps: {status: {conditions: [{type: Ready, status: "True"}]}}

# An ExternalArtifact leads on to what publishes it.
- fires: error not-ready Generator flux/site
  says: "bad glob"
  base: [web, flux]
  given:
    Generator.source.example flux/site: {status: {conditions: [{type: Ready, status: "False", reason: Failed, message: "error: bad glob"}]}}
    ExternalArtifact flux/site: {spec: {sourceRef: {apiVersion: source.example/v1, kind: Generator, name: site}}}
    Kustomization flux/apps:
      spec: {sourceRef: {kind: ExternalArtifact, name: site}}
      status: {conditions: [{type: Ready, status: "False", reason: ArtifactFailed, message: "Source artifact not found, retrying in 30s"}]}
  unless:
    Generator.source.example flux/site: null
    ExternalArtifact flux/site: {status: {artifact: {revision: aaa}}}
    Kustomization flux/apps: {status: {conditions: [{type: Ready, status: "True"}]}}

- fires: error flux-build-failed Kustomization flux/apps
  says: "encrypt the file for a key"
  base: [web, flux, flux-dependent]
  given:
    Kustomization flux/apps: {status: {conditions: [{type: Ready, status: "False", reason: BuildFailed, message: "decryption failed for 'Secret/db': cannot get sops data key: no identity matched any of the recipients"}]}}
  unless:
    Kustomization flux/apps: {status: {conditions: [{type: Ready, status: "True"}]}}
    Kustomization flux/routes: null

- fires: error flux-immutable-field Kustomization flux/apps
  says: "declare a new PersistentVolumeClaim"
  base: [web, flux]
  given:
    Kustomization flux/apps: {status: {conditions: [{type: Ready, status: "False", reason: ReconciliationFailed, message: 'PersistentVolumeClaim/shop/data dry-run failed (Invalid): PersistentVolumeClaim "data" is invalid: spec: Forbidden: spec is immutable after creation'}]}}
  never: ["force"]
  unless:
    Kustomization flux/apps: {status: {conditions: [{type: Ready, status: "True"}]}}

- fires: error flux-apply-failed Kustomization flux/apps
  says: "webhook policy.example denies it: no latest tag"
  base: [web, flux]
  given:
    Kustomization flux/apps: {status: {conditions: [{type: Ready, status: "False", reason: ReconciliationFailed, message: 'Deployment/shop/web dry-run failed: admission webhook "policy.example" denied the request: no latest tag'}]}}
  unless:
    Kustomization flux/apps: {status: {conditions: [{type: Ready, status: "True"}]}}

- fires: error flux-apply-failed Kustomization flux/apps
  says: "has no kind Issuer.cert-manager.io"
  base: [web, flux]
  given:
    Kustomization flux/apps: {status: {conditions: [{type: Ready, status: "False", reason: ReconciliationFailed, message: 'Issuer/shop/ca dry-run failed: no matches for kind "Issuer" in version "cert-manager.io/v1"'}]}}
  unless:
    HelmRelease flux/cert-manager: {status: {conditions: [{type: Ready, status: "False", reason: InstallFailed, message: "parse error"}]}}
  then: error flux-release-failed HelmRelease flux/cert-manager

- fires: error flux-apply-failed Kustomization flux/apps
  says: "cannot prune"
  base: [web, flux]
  given:
    Kustomization flux/apps: {status: {conditions: [{type: Ready, status: "False", reason: PruneFailed, message: "delete failed, errors: Secret/shop/old delete failed: etcdserver: request timed out;"}]}}
  unless:
    Kustomization flux/apps: {status: {conditions: [{type: Ready, status: "True"}]}}

- fires: error flux-health-check-failed Kustomization flux/apps
  says: "no fault shows now"
  base: [web, flux]
  given:
    Kustomization flux/apps: {status: {conditions: [{type: Ready, status: "False", reason: HealthCheckFailed, message: "health check failed after 5m0s: timeout waiting for: [Deployment/shop/web status: 'InProgress']"}]}}
  plan: ["Reconcile Kustomization safe"]
  unless:
    Kustomization flux/apps: {status: {conditions: [{type: Ready, status: "True"}]}}

# A repair never prunes, and by a new revision Flux might.
- fires: error flux-health-check-failed Kustomization flux/apps
  says: "no fault shows now"
  base: [web, flux]
  given:
    Kustomization flux/apps: {status: {conditions: [{type: Ready, status: "False", reason: HealthCheckFailed, message: "health check failed after 5m0s: timeout waiting for: [Deployment/shop/web status: 'InProgress']"}]}}
    GitRepository flux/git: {status: {artifact: {revision: "main@sha1:new"}}}
  unless:
    Kustomization flux/apps: null

- fires: error image-pull-failed Deployment shop/web
  says: "cannot pull"
  base: [web, web-unpullable, flux, flux-dependent]
  given:
    Kustomization flux/apps: {status: {conditions: [{type: Ready, status: "False", reason: HealthCheckFailed, message: "health check failed after 5m0s: timeout waiting for: [Deployment/shop/web status: 'InProgress']"}]}}
  unless:
    Pod shop/web-1-a: null
    ReplicaSet shop/web-1: null
    Deployment shop/web: {status: {readyReplicas: 1}}
  then: error flux-health-check-failed Kustomization flux/apps

# Between two failures, Ready is Unknown and young. Only the history tells that from a first attempt.
- fires: error flux-health-check-failed Kustomization flux/apps
  says: "fails its health checks"
  base: [web, flux]
  given:
    Kustomization flux/apps:
      status:
        history: [{firstReconciled: 2h ago, lastReconciledStatus: HealthCheckFailed, metadata: {revision: "main@sha1:aaa"}}]
        conditions:
          - {type: Ready, status: Unknown, reason: Progressing, lastTransitionTime: 1m ago}
          - {type: Reconciling, status: "True", message: "Running health checks for revision main@sha1:aaa with a timeout of 5m0s"}
  unless:
    Kustomization flux/apps: {status: {history: null}}

- fires: error flux-release-gave-up HelmRelease shop/web
  says: "its workloads are ready by now"
  base: [web, flux-spent]
  given: {}
  plan: ["Reset HelmRelease disruptive"]
  unless:
    HelmRelease shop/web: {spec: {suspend: true}}

# After a rollback, ready workloads are those of the old version.
- fires: error flux-release-gave-up HelmRelease shop/web
  says: "rolled it back: UpgradeFailed: context deadline exceeded"
  base: [web, flux-spent]
  given:
    HelmRelease shop/web:
      status:
        conditions:
          - {type: Stalled, status: "True", reason: RetriesExceeded}
          - {type: Ready, status: "False", reason: RollbackSucceeded, message: Helm rollback succeeded}
          - {type: Remediated, status: "True", reason: RollbackSucceeded}
          - {type: Released, status: "False", reason: UpgradeFailed, message: context deadline exceeded}
  plan: ["Reset HelmRelease disruptive?"]
  unless:
    HelmRelease shop/web: {status: {conditions: [{type: Ready, status: "True"}]}}

- fires: error image-pull-failed Deployment shop/web
  says: "refloat sync helmrelease/shop/web"
  base: [web, web-unpullable, flux-spent]
  given: {}
  unless:
    HelmRelease shop/web: null
    Deployment shop/web: null
    ReplicaSet shop/web-1: null
    Pod shop/web-1-a: null

- fires: error flux-release-failed HelmRelease shop/web
  says: "the upgrade of HelmRelease web has failed: replicas: got string"
  base: [web]
  given:
    HelmRelease shop/web: {status: {conditions: [{type: Ready, status: "False", reason: UpgradeFailed, message: "Helm upgrade failed for release shop/web with chart web@2: replicas: got string, want integer"}]}}
  unless:
    HelmRelease shop/web: {status: {conditions: [{type: Ready, status: "True"}]}}

# A failed template leaves the word that the action is running. During a rollback that word is true.
- fires: error flux-release-failed HelmRelease shop/web
  says: "parse error"
  base: [web]
  given:
    HelmRelease shop/web:
      status:
        conditions:
          - {type: Reconciling, status: "True", lastTransitionTime: 1m ago, message: "Running 'upgrade' action with timeout of 5m0s"}
          - {type: Ready, status: "False", lastTransitionTime: 1m ago, reason: UpgradeFailed, message: parse error}
          - {type: Released, status: "False", lastTransitionTime: 2h ago, reason: UpgradeFailed, message: parse error}
  unless:
    HelmRelease shop/web:
      status:
        conditions:
          - {type: Reconciling, status: "True", lastTransitionTime: 1m ago, message: "Running 'rollback' action with timeout of 5m0s"}
          - {type: Ready, status: "False", lastTransitionTime: 1m ago, reason: UpgradeFailed, message: context deadline exceeded}
  then: info helm-release-pending HelmRelease shop/web

- fires: error flux-reconcile-failed Kustomization flux/apps
  says: "in its own namespace"
  base: [web, flux]
  given:
    Kustomization flux/apps: {status: {conditions: [{type: Ready, status: "False", reason: AccessDenied, message: "can't access 'GitRepository/other/git', cross-namespace references have been blocked"}]}}
  unless:
    Kustomization flux/apps: {status: {conditions: [{type: Ready, status: "True"}]}}

- fires: error flux-reconcile-failed Kustomization flux/apps
  says: "can reach the source controller"
  base: [web, flux]
  given:
    Kustomization flux/apps: {status: {conditions: [{type: Ready, status: "False", reason: ArtifactFailed, message: "failed to download archive: dial tcp 10.96.0.9:80: i/o timeout"}]}}
  unless:
    Kustomization flux/apps: {status: {conditions: [{type: Ready, status: "True"}]}}

# A registry of charts never gets a status.
- fires: error flux-not-reconciled HelmRelease shop/web
  says: "no Deployment helm-controller"
  base: [web, flux]
  given:
    HelmRelease shop/web: {}
  unless:
    HelmRelease shop/web: null
    HelmRepository flux/registry: {spec: {type: oci}}

- fires: warning flux-not-reconciled Kustomization flux/apps
  says: "main@new is not applied"
  base: [web, flux]
  given:
    GitRepository flux/git: {status: {artifact: {revision: "main@sha1:new"}}}
  unless:
    GitRepository flux/git: {status: {artifact: {lastUpdateTime: 10m ago}}}
