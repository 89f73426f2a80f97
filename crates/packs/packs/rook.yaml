# Rook, from the source of v1.20, with OpenShift Data Foundation and NooBaa, from the phases in their API types.
name: rook
kinds:
  - group: ceph.rook.io
    kind: "*"
    controller: rook-ceph-operator
    finalizers:
      - {name: "*.ceph.rook.io", does: "waits until nothing uses it, and then removes it from Ceph", keep: true}
    rules:
      - id: rook-deletion-blocked
        each: self.status.conditions
        when: has(self.metadata.deletionTimestamp) && item.type.endsWith('DeletionIsBlocked') && item.status == 'True'
        summary: "Rook keeps {{ self.kind }} {{ self.metadata.name }}, which is being deleted but still in use: {{ item.message }}"
        remedy: >-
          if the deletion was a mistake, restore the resource with kubectl rook-ceph restore-deleted. If it was meant, back up the data
          and remove those dependents. Leave the finalizer, which is all that protects them

  - group: ceph.rook.io
    kind: CephCluster
    holdsData: true
    health:
      - state: failed
        when: self.status.ceph.health == 'HEALTH_ERR'
        message: &checks "Ceph reports {{ self.status.ceph.health }}: {{ self.status.ceph.details.map(check, self.status.ceph.details[check].message).join('; ') }}"
      - state: failed
        when: self.status.phase == 'Failure' || self.status.phase == 'Progressing' && conditions.Progressing.status == 'False'
        message: "{{ self.status.message }}"
      # Many clusters live with warnings, such as of an old crash. These are the ones that put data or service at risk.
      - state: failed
        severity: warning
        each: self.status.ceph.details
        when: item.key.matches('_DOWN$|FULL$|^PG_AVAILABILITY$|^TOO_FEW_OSDS$|^MON_DISK_|^FS_DEGRADED$|SLOW_OPS|^MON_CLOCK_SKEW$')
        message: *checks
      - state: progressing
        when: has(self.status.ceph.details.PG_DEGRADED)
        message: *checks
        patience: 2h
      - state: progressing
        when: self.status.phase in ['Progressing', 'Connecting']
        message: "{{ self.status.message }}"
        patience: 1h
      - state: ready
        when: self.status.phase in ['Ready', 'Connected']
    rules:
      - id: ceph-full
        each: self.status.ceph.details
        when: item.key == 'OSD_FULL'
        summary: "CephCluster {{ self.metadata.name }} is full and takes no writes: {{ item.value.message }}"
        remedy: add OSDs. To delete data instead, first raise the limit a little with ceph osd set-full-ratio
      - id: ceph-without-osds
        when: self.status.phase == 'Ready' && self.status.ceph.details.TOO_FEW_OSDS.message.startsWith('OSD count 0 ')
        summary: "CephCluster {{ self.metadata.name }} has no OSD, so it can store nothing"
        remedy: read why the rook-ceph-osd-prepare pods skipped each disk. Rook takes only disks without partitions, a file system or an earlier cluster's data
        unlessWaiting: true

  - group: ceph.rook.io
    kind: [CephBlockPool, CephBlockPoolRadosNamespace, CephFilesystem, CephFilesystemSubVolumeGroup, CephObjectStore, CephObjectZone, CephNFS]
    holdsData: >-
      self.kind != 'CephNFS' && !self.spec.?preservePoolsOnDelete.orValue(false) && !self.spec.?preserveFilesystemOnDelete.orValue(false)
    health:
      - state: failed
        when: self.status.phase in ['Failure', 'Failed', 'ReconcileFailed']
    waitsFor:
      - {group: ceph.rook.io, kind: CephCluster}

  - group: ceph.rook.io
    kind: CephObjectStoreUser
    makesSecret: "rook-ceph-object-user-{{ self.spec.store }}-{{ self.metadata.name }}"
    waitsFor:
      - {group: ceph.rook.io, kind: CephObjectStore, name: "{{ self.spec.store }}", namespace: "{{ self.spec.?clusterNamespace.orValue(self.metadata.namespace) }}"}

  - group: objectbucket.io
    kind: [ObjectBucketClaim, ObjectBucket]
    holdsData: true
    finalizers:
      - {name: objectbucket.io/finalizer, does: deletes the bucket or the access to it, keep: true}

  - group: objectbucket.io
    kind: ObjectBucketClaim
    makesSecret: "{{ self.metadata.name }}"
    health:
      - state: progressing
        when: self.?status.?phase.orValue('Pending') == 'Pending'
        message: "the provisioner of the class {{ self.spec.storageClassName }} has not made its bucket"
        remedy: Check the class's provisioner, whose name starts with the operator's namespace, and the object store that it names
        patience: 10m
    waitsFor:
      - {kind: StorageClass, name: "{{ self.spec.storageClassName }}", required: true}
      - {group: noobaa.io, kind: NooBaa, namespace: "*", when: "self.spec.storageClassName.contains('noobaa')"}
      - {group: ceph.rook.io, kind: CephObjectStore, namespace: "*", when: "!self.spec.storageClassName.contains('noobaa')"}

  - group: ocs.openshift.io
    kind: StorageCluster
    controller: ocs-operator
    holdsData: true
    finalizers:
      - {name: storagecluster.ocs.openshift.io, does: "removes Ceph and NooBaa once nothing uses them, and may wipe their disks", keep: true}
    health:
      - state: suspended
        when: self.status.phase == 'Ignored'
      - state: failed
        when: self.status.phase == 'Error'
      - state: progressing
        when: self.status.phase in ['Progressing', 'Expanding Capacity', 'Connecting', 'Onboarding']
        patience: 1h

  - group: noobaa.io
    kind: [NooBaa, BackingStore, NamespaceStore, BucketClass]
    controller: noobaa-operator
    holdsData: self.kind in ['NooBaa', 'BackingStore']
    finalizers:
      - {name: "noobaa.io/*", does: waits until no bucket uses it, keep: true}
    health:
      - state: failed
        when: self.status.phase == 'Rejected'
      - state: progressing
        when: self.status.phase in ['Verifying', 'Creating', 'Connecting', 'Configuring']

  - group: noobaa.io
    kind: BucketClass
    waitsFor:
      - {each: "self.spec.placementPolicy.tiers[0].backingStores", group: noobaa.io, kind: BackingStore, name: "{{ item }}"}

cases:
  - name: a cluster without disks holds up a store and its claim
    given:
      - apiVersion: ceph.rook.io/v1
        kind: CephCluster
        metadata: {name: main, namespace: ceph}
        status: {phase: Ready, ceph: {health: HEALTH_WARN, details: {TOO_FEW_OSDS: {message: OSD count 0 < osd_pool_default_size 3}}}}
      - {apiVersion: ceph.rook.io/v1, kind: CephObjectStore, metadata: {name: files, namespace: ceph}, status: {phase: Failure}}
      - {apiVersion: storage.k8s.io/v1, kind: StorageClass, metadata: {name: buckets}, provisioner: ceph.ceph.rook.io/bucket}
      - apiVersion: objectbucket.io/v1alpha1
        kind: ObjectBucketClaim
        metadata: {name: scans, namespace: shop}
        spec: {storageClassName: buckets}
        status: {phase: Pending}
    expect:
      - {cause: CephCluster/main, rule: ceph-without-osds}
  - name: a full cluster
    given:
      - apiVersion: ceph.rook.io/v1
        kind: CephCluster
        metadata: {name: main, namespace: ceph}
        status: {phase: Ready, ceph: {health: HEALTH_ERR, details: {OSD_FULL: {message: 1 full osd(s)}}}}
    expect:
      - {cause: CephCluster/main, rule: ceph-full}
  - name: a warning that puts data at risk
    given:
      - apiVersion: ceph.rook.io/v1
        kind: CephCluster
        metadata: {name: main, namespace: ceph}
        status: {phase: Ready, ceph: {health: HEALTH_WARN, details: {OSD_DOWN: {message: 1 osds down}}}}
    expect:
      - {cause: CephCluster/main, severity: warning, says: 1 osds down}
  - name: a pool that still holds images
    given:
      - apiVersion: ceph.rook.io/v1
        kind: CephBlockPool
        metadata: {name: disks, namespace: ceph, deletionTimestamp: "2026-01-01T00:00:00Z", finalizers: [cephblockpool.ceph.rook.io]}
        status: {conditions: [{type: PoolDeletionIsBlocked, status: "True", reason: PoolNotEmpty, message: pool "disks" contains images}]}
    expect:
      - {cause: CephBlockPool/disks, rule: rook-deletion-blocked, says: contains images}
  - name: an old crash is no alarm
    given:
      - apiVersion: ceph.rook.io/v1
        kind: CephCluster
        metadata: {name: main, namespace: ceph}
        status: {phase: Ready, ceph: {health: HEALTH_WARN, details: {RECENT_CRASH: {message: 1 daemons have recently crashed}}}}
    expect: []
