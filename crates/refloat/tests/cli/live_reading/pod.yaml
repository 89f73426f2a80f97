# A pod with every sort of field that refloat reads, among them zeros and empty values.
apiVersion: v1
kind: Pod
metadata:
  name: web
  namespace: default
  labels: {app: web, empty: ""}
  annotations: {argocd.argoproj.io/sync-wave: "1"}
  finalizers: [example.com/hold]
  ownerReferences: [{apiVersion: batch/v1, kind: Job, name: web, uid: "1", controller: false}]
spec:
  hostNetwork: true
  dnsPolicy: Default
  nodeSelector: {disk: fast}
  securityContext: {runAsUser: 0, fsGroup: 2000}
  tolerations: [{operator: Exists}, {key: gpu, operator: Equal, value: "yes", effect: NoSchedule}]
  hostAliases: [{ip: 192.0.2.1, hostnames: [legacy]}]
  readinessGates: [{conditionType: example.com/ready}]
  schedulingGates: [{name: example.com/quota}]
  affinity:
    nodeAffinity:
      requiredDuringSchedulingIgnoredDuringExecution:
        nodeSelectorTerms:
          - matchExpressions: [{key: zone, operator: In, values: [a, ""]}]
            matchFields: [{key: metadata.name, operator: NotIn, values: [worker-0]}]
    podAffinity:
      requiredDuringSchedulingIgnoredDuringExecution:
        - {topologyKey: zone, labelSelector: {}, namespaces: [shop], matchLabelKeys: [tenant]}
    podAntiAffinity:
      requiredDuringSchedulingIgnoredDuringExecution:
        - topologyKey: host
          labelSelector: {matchLabels: {app: web}}
          namespaceSelector: {matchExpressions: [{key: team, operator: Exists}]}
          mismatchLabelKeys: [tenant]
  topologySpreadConstraints:
    - {maxSkew: 1, minDomains: 2, topologyKey: zone, whenUnsatisfiable: DoNotSchedule, labelSelector: {matchLabels: {app: web}},
       nodeAffinityPolicy: Honor, nodeTaintsPolicy: Ignore, matchLabelKeys: [tenant]}
  volumes:
    - {name: keys, secret: {secretName: keys, optional: false}}
    - {name: settings, configMap: {name: settings, optional: true}}
    - {name: data, persistentVolumeClaim: {claimName: data}}
    - {name: scratch, emptyDir: {}}
    - name: cache
      ephemeral: {volumeClaimTemplate: {spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}}
  initContainers:
    - name: proxy
      image: registry.example/proxy:1
      restartPolicy: Always
      startupProbe: {grpc: {port: 9000}}
      livenessProbe: {exec: {command: [/bin/alive, now]}, initialDelaySeconds: 5}
  containers:
    - name: main
      image: registry.example/web:1
      command: [web]
      args: ["", --cache=redis:6379, "http://legacy:8080"]
      ports: [{name: http, containerPort: 8080}]
      env:
        - {name: DB_ADDR, value: "postgres:5432"}
        - {name: EMPTY}
        - {name: MODE, valueFrom: {configMapKeyRef: {name: settings, key: mode}}}
        - {name: KEY, valueFrom: {secretKeyRef: {name: keys, key: key}}}
      envFrom: [{configMapRef: {name: common}}, {secretRef: {name: logins}}]
      resources: {requests: {cpu: 100m}, limits: {memory: 1Gi, example.com/gpu: 1}}
      securityContext: {runAsUser: 1000, readOnlyRootFilesystem: false}
      volumeMounts: [{name: keys, mountPath: /keys, readOnly: true}, {name: data, mountPath: /data, subPath: web}]
      readinessProbe: {httpGet: {path: /ready, port: http}}
      livenessProbe: {tcpSocket: {port: 8081}}
status:
  phase: Running
  reason: Testing
  message: Ünïcode stays
  conditions:
    - {type: Ready, status: "False", reason: ContainersNotReady, message: main, lastTransitionTime: "2026-01-01T00:00:00Z"}
    - {type: example.com/ready, status: "False", observedGeneration: 1}
  initContainerStatuses:
    - {name: proxy, image: a, imageID: a, ready: true, started: true, restartCount: 0, state: {running: {startedAt: "2026-01-01T00:00:00Z"}},
       lastState: {terminated: {exitCode: 0, reason: Completed}}}
  containerStatuses:
    - name: main
      image: a
      imageID: a
      ready: false
      started: false
      restartCount: 300
      state: {waiting: {reason: CrashLoopBackOff, message: back-off 5m0s}}
      lastState:
        terminated: {exitCode: -1, reason: StartError, message: no such file, startedAt: "1970-01-01T00:00:00Z", finishedAt: "2026-01-01T00:01:00Z"}
