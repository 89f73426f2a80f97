# CloudNativePG, from the source of v1.30. Its phases are whole sentences.
name: cloudnative-pg
kinds:
  - group: postgresql.cnpg.io
    kind: "*"
    controller: [cnpg-controller-manager, cloudnative-pg, "*-cloudnative-pg"]

  - group: postgresql.cnpg.io
    kind: Cluster
    health:
      - state: suspended
        when: >-
          self.metadata.annotations['cnpg.io/hibernation'] == 'on' || self.metadata.annotations['cnpg.io/reconciliationLoop'] == 'disabled' ||
          self.metadata.annotations['cnpg.io/fencedInstances'].contains('*')
      - state: failed
        when: self.status.phase.contains('unrecoverable')
        message: &phase "{{ self.status.phase }}{{ has(self.status.phaseReason) ? ': ' + self.status.phaseReason : '' }}"
        remedy: Keep its claims. If they are lost, make a new Cluster with bootstrap.recovery from a backup
      - state: failed
        when: self.status.phase.matches('(?i)cannot|unable|invalid')
        message: *phase
      - state: failed
        severity: warning
        when: self.status.phase == 'Waiting for user action'
        message: *phase
        remedy: Its primaryUpdateStrategy is supervised, so promote a replica or restart the primary with kubectl cnpg
      - state: progressing
        when: self.status.phase in ['Setting up primary', 'Creating a new replica', 'Upgrading Postgres major version', 'Cluster upgrade delayed']
        message: *phase
        patience: 2h
      - state: progressing
        when: self.status.phase != 'Cluster in healthy state'
        message: *phase
        patience: 15m
      - state: failed
        severity: warning
        when: conditions.LastBackupSucceeded.reason == 'LastBackupFailed'
        message: "its last backup failed: {{ conditions.LastBackupSucceeded.message }}"
      # LastBackupSucceeded is False while a backup runs.
      - state: ready
        when: conditions.Ready.status == 'True' && conditions.LastBackupSucceeded.reason == 'BackupStarted'
    rules:
      - id: cnpg-disk-full
        when: self.status.phase == 'Not enough disk space'
        summary: >-
          PostgreSQL of Cluster {{ self.metadata.name }} has stopped, since a disk is full{{
          conditions.?ContinuousArchiving.?status.orValue('') == 'False' ? '. WAL archiving fails: ' + conditions.ContinuousArchiving.message : '' }}
        remedy: raise spec.storage.size or spec.walStorage.size, and enlarge the claims. Never delete WAL files by hand
        field: spec.storage.size
      - id: cnpg-archiving-fails
        when: conditions.ContinuousArchiving.status == 'False'
        summary: "Cluster {{ self.metadata.name }} cannot archive its WAL, which will fill its disk: {{ conditions.ContinuousArchiving.message }}"
        remedy: check the object store's address and credentials. A Cluster that was made anew needs an empty path, so give it a new serverName
        unlessWaiting: true

  - group: postgresql.cnpg.io
    kind: [Backup, ScheduledBackup, Pooler, Database, Publication, Subscription]
    waitsFor:
      - {group: postgresql.cnpg.io, kind: Cluster, name: "{{ self.spec.cluster.name }}", required: true}

  - group: postgresql.cnpg.io
    kind: Backup
    series: "{{ self.spec.cluster.name }}"
    health:
      - state: failed
        severity: warning
        when: self.status.phase in ['failed', 'walArchivingFailing', 'invalid backup definition']
        message: "{{ self.status.?error.orValue(self.status.phase) }}"
      - state: progressing
        when: self.status.phase in ['started', 'running', 'finalizing']
        patience: 12h

  - group: postgresql.cnpg.io
    kind: [Database, Publication, Subscription]
    holdsData: self.spec.?databaseReclaimPolicy.orValue('retain') == 'delete'
    finalizers:
      - {name: cnpg.io/delete*, does: drops it from PostgreSQL if its reclaim policy is delete}
    health:
      - state: failed
        when: self.status.applied == false
        message: "{{ self.status.message }}"

cases:
  - name: failed archiving hides behind a healthy phase, and holds up a backup
    given:
      - apiVersion: postgresql.cnpg.io/v1
        kind: Cluster
        metadata: {name: db, namespace: shop}
        status:
          phase: Cluster in healthy state
          conditions:
            - {type: Ready, status: "True", reason: ClusterIsReady}
            - {type: ContinuousArchiving, status: "False", reason: ContinuousArchivingFailing, message: exit status 1}
      - apiVersion: postgresql.cnpg.io/v1
        kind: Backup
        metadata: {name: nightly, namespace: shop}
        spec: {cluster: {name: db}}
        status: {phase: walArchivingFailing}
    expect:
      - {cause: Cluster/db, rule: cnpg-archiving-fails}
  - name: a full disk
    given:
      - {apiVersion: postgresql.cnpg.io/v1, kind: Cluster, metadata: {name: db, namespace: shop}, status: {phase: Not enough disk space}}
    expect:
      - {cause: Cluster/db, rule: cnpg-disk-full}
  - name: hibernation and a running backup are fine
    given:
      - apiVersion: postgresql.cnpg.io/v1
        kind: Cluster
        metadata: {name: asleep, namespace: shop, annotations: {cnpg.io/hibernation: "on"}}
        status: {phase: Cluster in healthy state, conditions: [{type: Ready, status: "False", reason: ClusterIsNotReady}]}
      - apiVersion: postgresql.cnpg.io/v1
        kind: Cluster
        metadata: {name: busy, namespace: shop}
        status:
          phase: Cluster in healthy state
          conditions: [{type: Ready, status: "True"}, {type: LastBackupSucceeded, status: "False", reason: BackupStarted}]
    expect: []
