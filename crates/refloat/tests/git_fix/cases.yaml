# Faults of the shop in production, and what `fix --branch` makes of each. The answers are model-labelled.
#
# For each of `kustomize` and `helm`, which are the repositories beside this file:
#   before   replacements, each [FILE, OLD, NEW], that were synced a day ago. An OLD that is null deletes the file.
#   synced   those that were synced ten minutes ago
#   later    those that are in Git and not synced
#   edit     all that the commit changes. An OLD that is empty adds the file. Without `edit`, nothing is committed.
#   says     parts of the answer, besides those of the case
# For the cluster:
#   pod      the state of the shop's pod: ready (the default), unready, crashing, unpulled or starved
#   log      its log
#   probe    the kubelet's complaint about its probe
#   by_hand  a JSON patch to the live Deployment
#   undeclared  whether the Applications are only on the cluster
#   old_pods_work  whether the pods of the revision before are still ready
#   in_staging_too  whether staging has the same fault
#   since    the minutes for which the pod has been in that state: 9 by default
# `renders` is what production renders afterwards, as [KIND, POINTER, VALUE]. Staging renders as before, unless it is repaired too.

an image is set back:
  pod: unpulled
  renders: [Deployment, /spec/template/spec/containers/0/image, registry.example.com/shop:1.4]
  says: [Set back the image of Deployment shop, "shop:1.5 → registry.example.com/shop:1.4"]
  kustomize:
    synced: [[overlays/prod/kustomization.yaml, '"1.4"', '"1.5"']]
    edit: [[overlays/prod/kustomization.yaml, '"1.5"', '"1.4"']]
  helm:
    synced: [[chart/values-prod.yaml, '"1.4"', '"1.5"']]
    edit: [[chart/values-prod.yaml, '"1.5"', '"1.4"']]

an image without a history is asked for:
  pod: unpulled
  says: [has no one right value, '"needs":"image"']
  kustomize: {says: ['"file":"overlays/prod/kustomization.yaml","line":8']}
  helm: {says: ['"file":"chart/values-prod.yaml","line":5']}

an image is given where the app sets none:
  pod: unpulled
  arguments: [--value, "1.10"]
  renders: [Deployment, /spec/template/spec/containers/0/image, registry.example.com/shop:1.10]
  kustomize:
    before: [[overlays/prod/kustomization.yaml, "images:\n  - name: registry.example.com/shop\n    newTag: \"1.4\"   # Promoted by hand.\n\n", ""]]
    edit: [[overlays/prod/kustomization.yaml, "patch.yaml\n", "patch.yaml\nimages:\n  - name: registry.example.com/shop\n    newTag: \"1.10\"\n"]]
  helm:
    before: [[chart/values-prod.yaml, "image:\n  tag: \"1.4\"   # Promoted by hand.\n\n", ""]]
    edit: [[chart/values-prod.yaml, "hurry.\n", "hurry.\nimage:\n  tag: \"1.10\"\n"]]

a value in the Application is set back there:
  pod: unpulled
  renders: [Deployment, /spec/template/spec/containers/0/image, registry.example.com/shop:v2]
  helm:
    before: [[apps/prod.yaml, "prod.yaml]\n", "prod.yaml]\n      values: |\n        image:\n          tag: v2 # From the pipeline.\n"]]
    synced: [[apps/prod.yaml, "tag: v2", "tag: v3"]]
    edit: [[apps/prod.yaml, "tag: v3", "tag: v2"]]

an address is corrected:
  pod: crashing
  log: "wget: bad address 'postgress:5432'"
  renders: [Deployment, /spec/template/spec/containers/0/env/0/value, postgres:5432]
  says: [Correct DB_ADDR of Deployment shop, "postgress:5432 → postgres:5432"]
  kustomize:
    before: [[overlays/prod/patch.yaml, "postgres:", "postgress:"]]
    edit: [[overlays/prod/patch.yaml, "postgress:", "postgres:"]]
  helm:
    before: [[chart/values-prod.yaml, "postgres:", "postgress:"]]
    edit: [[chart/values-prod.yaml, "postgress:", "postgres:"]]

a host is corrected beside a password that is never shown:
  pod: crashing
  log: "dial tcp: lookup postgress on 10.0.0.10:53: no such host"
  kustomize:
    before: [[overlays/prod/patch.yaml, "postgres:5432", "pg://ann:hunter2secret@postgress:5432/shop"]]
    edit: [[overlays/prod/patch.yaml, "postgress:", "postgres:"]]
  helm:
    before: [[chart/values-prod.yaml, "postgres:5432", "pg://ann:hunter2secret@postgress:5432/shop"]]
    edit: [[chart/values-prod.yaml, "postgress:", "postgres:"]]

a variable that was removed comes back with its comment:
  pod: crashing
  log: "panic: boom"
  says: [Set back MODE of Deployment shop]
  kustomize:
    synced: [[overlays/prod/patch.yaml, "            - name: MODE\n              value: careful   # Do not hurry.\n", ""]]
    edit: [[overlays/prod/patch.yaml, "5432\n", "5432\n            - name: MODE\n              value: careful   # Do not hurry.\n"]]
  helm:
    synced: [[chart/values-prod.yaml, "  - name: MODE\n    value: careful   # Do not hurry.\n", ""]]
    edit: [[chart/values-prod.yaml, "5432\n", "5432\n  - name: MODE\n    value: careful   # Do not hurry.\n"]]

only the change that broke it is set back, and later commits stay:
  pod: crashing
  log: "panic: boom"
  says: ['"change":"changed"']
  kustomize:
    synced: [[overlays/prod/patch.yaml, careful, hasty], [overlays/prod/patch.yaml, "replicas: 2", "replicas: 3"]]
    later: [[overlays/prod/patch.yaml, The database, Our database]]
    edit: [[overlays/prod/patch.yaml, hasty, careful]]
  helm:
    synced: [[chart/values-prod.yaml, careful, hasty], [chart/values-prod.yaml, "Count: 2", "Count: 3"]]
    later: [[chart/values-prod.yaml, The database, Our database]]
    edit: [[chart/values-prod.yaml, hasty, careful]]

a shared setting is set back for this app alone:
  pod: crashing
  log: "panic: boom"
  renders: [ConfigMap, /data/WORKERS, "4"]
  kustomize:
    synced: [[base/kustomization.yaml, WORKERS=4, WORKERS=0]]
    edit:
      - - overlays/prod/kustomization.yaml
        - "patch.yaml\n"
        - |
          patch.yaml
            - target:
                kind: ConfigMap
                name: shop-settings
              patch: |-
                - op: replace
                  path: /data/WORKERS
                  value: "4"
  helm:
    synced: [[chart/values.yaml, "workers: 4", "workers: 0"]]
    edit: [[chart/values-prod.yaml, "hurry.\n", "hurry.\nworkers: 4\n"]]

of two changes neither is guessed:
  pod: crashing
  log: "panic: boom"
  says: [any of them may be the cause]
  kustomize:
    synced: &two-overlay [[overlays/prod/patch.yaml, careful, hasty], [overlays/prod/kustomization.yaml, '"1.4"', '"1.5"']]
    says: ['"file":"overlays/prod/patch.yaml","line":16']
  helm:
    synced: &two-values [[chart/values-prod.yaml, careful, hasty], [chart/values-prod.yaml, '"1.4"', '"1.5"']]

two changes are set back on request:
  pod: crashing
  log: "panic: boom"
  arguments: [--set-back]
  kustomize:
    synced: *two-overlay
    edit: [[overlays/prod/patch.yaml, hasty, careful], [overlays/prod/kustomization.yaml, '"1.5"', '"1.4"']]
  helm:
    synced: *two-values
    edit: [[chart/values-prod.yaml, hasty, careful], [chart/values-prod.yaml, '"1.5"', '"1.4"']]

a change that came after the fault is not blamed:
  pod: crashing
  log: "panic: boom"
  since: 90
  says: [nothing shows that the fault began with that]
  kustomize: {synced: [[overlays/prod/patch.yaml, careful, hasty]]}

a change is blamed at any time if the pods before it still work:
  pod: crashing
  log: "panic: boom"
  since: 90
  old_pods_work: true
  kustomize:
    synced: [[overlays/prod/patch.yaml, careful, hasty]]
    edit: [[overlays/prod/patch.yaml, hasty, careful]]

a plain manifest is edited:
  pod: starved
  arguments: [--value, 1Gi]
  kustomize:
    before:
      - [apps/prod.yaml, overlays/prod, base]
      - [apps/staging.yaml, null, ""]
      - [base/kustomization.yaml, null, ""]
      - [overlays/prod/kustomization.yaml, null, ""]
      - [overlays/staging/kustomization.yaml, null, ""]
    edit: [[base/shop.yaml, 128Mi, 1Gi]]

a shared file is edited if all that share it have the fault:
  in_staging_too: true
  says: [Correct the selector of Service shop, in shop-prod, in shop-staging]
  kustomize:
    before: [[base/services.yaml, "app: shop", "app: shpo"]]
    edit: [[base/services.yaml, shpo, shop]]
  helm:
    before: [[chart/values.yaml, "selects: shop", "selects: shpo"]]
    edit: [[chart/values.yaml, shpo, shop]]

a value that a Secret takes too is left:
  says: [would also change Secret shop-session]
  helm:
    before:
      - [chart/values.yaml, "targetPort: 8080", "targetPort: 9090"]
      - [chart/templates/others.yaml, "stringData:\n", "stringData:\n  port: {{ .Values.service.targetPort | quote }}\n"]

a password is not committed again:
  pod: crashing
  log: "panic: boom"
  says: [may be secret]
  kustomize:
    before: [[overlays/prod/patch.yaml, MODE, DB_PASSWORD], [overlays/prod/patch.yaml, careful, hunter2secret]]
    synced: [[overlays/prod/patch.yaml, hunter2secret, rotated]]
  helm:
    before: [[chart/values-prod.yaml, MODE, DB_PASSWORD], [chart/values-prod.yaml, careful, hunter2secret]]
    synced: [[chart/values-prod.yaml, hunter2secret, rotated]]

what Git has repaired is not repaired again:
  pod: crashing
  log: "panic: boom"
  says: [needs only a sync]
  kustomize:
    synced: [[overlays/prod/patch.yaml, careful, hasty]]
    later: [[overlays/prod/patch.yaml, hasty, careful]]

a port in a shared file is overridden:
  renders: [Service, /spec/ports/0/targetPort, 8080]
  says: ["9090 → 8080"]
  kustomize:
    before: &port-base [[base/services.yaml, "targetPort: 8080", "targetPort: 9090"]]
    edit:
      - - overlays/prod/kustomization.yaml
        - "patch.yaml\n"
        - |
          patch.yaml
            - target:
                kind: Service
                name: shop
              patch: |-
                - op: test
                  path: /spec/ports/0/name
                  value: http
                - op: replace
                  path: /spec/ports/0/targetPort
                  value: 8080
  helm:
    before: &port-chart [[chart/values.yaml, "targetPort: 8080", "targetPort: 9090"]]
    edit: [[chart/values-prod.yaml, "hurry.\n", "hurry.\nservice:\n  targetPort: 8080\n"]]

a port in a shared file is corrected for all on request:
  arguments: [--shared]
  says: [also reaches shop-staging]
  kustomize: {before: *port-base, edit: [[base/services.yaml, "9090", "8080"]]}
  helm: {before: *port-chart, edit: [[chart/values.yaml, "9090", "8080"]]}

a port in a shared template is left:
  says: [--shared edits it for all, chart/templates/others.yaml]
  helm:
    before: [[chart/templates/others.yaml, "{{ .Values.service.targetPort }}", "9090"]]

a value that feeds two fields is left:
  says: [would also change]
  helm:
    before:
      - [chart/values.yaml, "targetPort: 8080", "targetPort: 9090"]
      - [chart/templates/others.yaml, "port: 80\n", "port: {{ .Values.service.targetPort }}\n"]

a base that no other app has is edited in place:
  kustomize:
    before: [[base/services.yaml, "targetPort: 8080", "targetPort: 9090"], [apps/staging.yaml, null, ""], [overlays/staging/kustomization.yaml, null, ""]]
    edit: [[base/services.yaml, "9090", "8080"]]

an app that Git does not declare is rendered from its source:
  renders: [Service, /spec/selector/app, shop]
  undeclared: true
  says: [Correct the selector of Service shop]
  kustomize:
    before: [[base/services.yaml, "app: shop", "app: shpo"]]
    edit:
      - - overlays/prod/kustomization.yaml
        - "patch.yaml\n"
        - |
          patch.yaml
            - target:
                kind: Service
                name: shop
              patch: |-
                - op: replace
                  path: /spec/selector/app
                  value: shop
  helm:
    before: [[chart/values.yaml, "selects: shop", "selects: shpo"]]
    edit: [[chart/values-prod.yaml, "hurry.\n", "hurry.\nservice:\n  selects: shop\n"]]

a selector is corrected where the app sets it:
  renders: [Service, /spec/selector/app, shop]
  kustomize:
    before: [[overlays/prod/patch.yaml, "hurry.\n", "hurry.\n---\napiVersion: v1\nkind: Service\nmetadata: {name: shop}\nspec: {selector: {app: shpo}} # Ours.\n"]]
    edit: [[overlays/prod/patch.yaml, shpo, shop]]
  helm:
    before: [[apps/prod.yaml, "prod.yaml]\n", "prod.yaml]\n      parameters:\n        - {name: service.selects, value: shpo} # Ours.\n"]]
    edit: [[apps/prod.yaml, shpo, shop]]

a probe gets the port on which the program listens:
  pod: unready
  log: "Listening on 0.0.0.0:8080"
  probe: 'Readiness probe failed: Get "http://10.1.0.5:8081/ready": dial tcp 10.1.0.5:8081: connect: connection refused'
  renders: [Deployment, /spec/template/spec/containers/0/readinessProbe/httpGet/port, 8080]
  kustomize:
    before: [[base/shop.yaml, " port: 8080", " port: 8081"]]
    edit: [[overlays/prod/patch.yaml, "hurry.\n", "hurry.\n          readinessProbe:\n            httpGet:\n              port: 8080\n"]]
  helm:
    before: [[chart/values.yaml, " port: 8080", " port: 8081"]]
    edit: [[chart/values-prod.yaml, "hurry.\n", "hurry.\nreadinessProbe:\n  httpGet:\n    port: 8080\n"]]

the path of a probe is asked for:
  pod: unready
  probe: "Readiness probe failed: HTTP probe failed with statuscode: 404"
  says: ['"needs":"path"']
  kustomize: {says: ['"file":"base/shop.yaml","line":23']}
  helm: {says: ['"file":"chart/values.yaml","line":13']}

a memory limit is given:
  pod: starved
  arguments: [--value, 512Mi]
  renders: [Deployment, /spec/template/spec/containers/0/resources/limits/memory, 512Mi]
  says: ["128Mi → 512Mi", "memory: 512Mi"]
  kustomize:
    edit: [[overlays/prod/patch.yaml, "hurry.\n", "hurry.\n          resources:\n            limits:\n              memory: 512Mi\n"]]
  helm:
    edit: [[chart/values-prod.yaml, "hurry.\n", "hurry.\nresources:\n  limits:\n    memory: 512Mi\n"]]

a memory limit below the one that was too low is refused:
  pod: starved
  arguments: [--value, 100M]
  says: ["ran out of memory with 128Mi"]
  kustomize: {}
  helm: {}

the same memory limit is refused:
  pod: starved
  arguments: [--value, 0.125Gi]
  says: ["must be higher"]
  kustomize: {}

a value goes into the Application if the app has no file of values:
  pod: starved
  arguments: [--value, 512Mi]
  helm:
    before: [[apps/prod.yaml, "valueFiles: [values-prod.yaml]", "releaseName: shop"]]
    edit: [[apps/prod.yaml, "releaseName: shop\n", "releaseName: shop\n      valuesObject:\n        resources:\n          limits:\n            memory: 512Mi\n"]]

a memory limit that was raised is not set back:
  pod: starved
  says: ['"needs":"memory"']
  kustomize: {synced: [[base/shop.yaml, 128Mi, 256Mi]]}

an edit that check objects to is not committed:
  pod: crashing
  log: "panic: boom"
  says: [check finds a new error]
  kustomize:
    before: [[overlays/prod/patch.yaml, "value: careful", "valueFrom: {configMapKeyRef: {name: shop-settings, key: MODE}}"], [base/kustomization.yaml, "=4\n", "=4\n  - MODE=a\n"]]
    synced: [[overlays/prod/patch.yaml, "key: MODE", "key: WORKERS"]]
    later: [[base/kustomization.yaml, "  - MODE=a\n", ""]]

a missing right is added:
  pod: crashing
  log: 'pods is forbidden: User "system:serviceaccount:prod:default" cannot list resource "pods" in API group "" in the namespace "prod"'
  renders: [Role, /rules/0/verbs/0, list]
  says: [Add Role default-list-pods]
  kustomize:
    edit:
      - [overlays/prod/kustomization.yaml, "staging.\n", "staging.\n  - default-list-pods.yaml\n"]
      - - overlays/prod/default-list-pods.yaml
        - ""
        - |
          apiVersion: rbac.authorization.k8s.io/v1
          kind: Role
          metadata:
            name: default-list-pods
            namespace: prod
          rules:
            - apiGroups:
                - ""
              resources:
                - pods
              verbs:
                - list
          ---
          apiVersion: rbac.authorization.k8s.io/v1
          kind: RoleBinding
          metadata:
            name: default-list-pods
            namespace: prod
          roleRef:
            kind: Role
            name: default-list-pods
            apiGroup: rbac.authorization.k8s.io
          subjects:
            - kind: ServiceAccount
              name: default
              namespace: prod
  helm:
    edit:
      - - chart/values-prod.yaml
        - "hurry.\n"
        - |
          hurry.
          extraObjects:
            - apiVersion: rbac.authorization.k8s.io/v1
              kind: Role
              metadata:
                name: default-list-pods
                namespace: prod
              rules:
                - apiGroups:
                    - ""
                  resources:
                    - pods
                  verbs:
                    - list
            - apiVersion: rbac.authorization.k8s.io/v1
              kind: RoleBinding
              metadata:
                name: default-list-pods
                namespace: prod
              roleRef:
                kind: Role
                name: default-list-pods
                apiGroup: rbac.authorization.k8s.io
              subjects:
                - kind: ServiceAccount
                  name: default
                  namespace: prod

the right of another account is not added:
  pod: crashing
  log: 'pods is forbidden: User "system:serviceaccount:other:thief" cannot list resource "pods" in API group "" in the namespace "prod"'
  says: [no earlier sync]
  kustomize: {}

a hotfix is adopted:
  by_hand:
    - {op: replace, path: /spec/replicas, value: 5}
    - {op: replace, path: /spec/template/spec/containers/0/image, value: "registry.example.com/shop:1.4.1"}
  renders: [Deployment, /spec/replicas, 5]
  says: [Adopt the hotfix to Deployment shop]
  kustomize:
    edit: [[overlays/prod/patch.yaml, "replicas: 2", "replicas: 5"], [overlays/prod/kustomization.yaml, '"1.4"', '"1.4.1"']]
  helm:
    edit: [[chart/values-prod.yaml, "Count: 2", "Count: 5"], [chart/values-prod.yaml, '"1.4"', '"1.4.1"']]

a hotfix with a value that may be secret is not adopted in part:
  by_hand:
    - {op: replace, path: /spec/replicas, value: 5}
    - {op: replace, path: /spec/template/spec/containers/0/env/1/value, value: hunter2secret}
  says: ["env[MODE].value", commit all of the change yourself]
  kustomize: {says: ['"file":"overlays/prod/patch.yaml","line":16']}
