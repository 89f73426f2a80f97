# Velero, from the source of v1.18, with OpenShift's OADP.
name: velero
kinds:
  - group: velero.io
    kind: "*"
    controller: [velero, "*-velero"]

  - group: velero.io
    kind: BackupStorageLocation
    health:
      - state: failed
        when: self.status.phase == 'Unavailable'
        message: "{{ self.status.message }}"
        remedy: Check the bucket, its region or s3Url, and the credentials
    rules:
      - id: velero-bucket-shared
        when: self.status.phase == 'Unavailable' && self.status.message.contains('invalid top-level directories')
        summary: "Velero refuses a bucket that holds other folders: {{ self.status.message }}"
        remedy: set spec.objectStorage.prefix to a folder that only Velero uses
        field: spec.objectStorage
      - id: velero-plugin-missing
        when: self.status.phase == 'Unavailable' && self.status.message.contains('unable to locate ObjectStore plugin')
        summary: "Velero lacks the plugin for the provider {{ self.spec.provider }}: {{ self.status.message }}"
        remedy: add the plugin to the init containers of Velero, or to defaultPlugins of the DataProtectionApplication
        field: spec.provider

  - group: velero.io
    kind: Schedule
    health:
      - state: suspended
        when: self.spec.paused == true
      - state: failed
        when: self.status.phase == 'FailedValidation'
        message: "it makes no backups: {{ self.status.validationErrors.join('; ') }}"
      # It may own its backups, but does not wait for them.
      - state: ready
        when: self.status.phase == 'Enabled'

  - group: velero.io
    kind: [Backup, Restore]
    series: "{{ self.kind == 'Backup' ? self.metadata.labels['velero.io/schedule-name'] : self.spec.backupName }}"
    health:
      - state: failed
        severity: warning
        when: self.status.phase == 'FailedValidation'
        message: "{{ self.status.validationErrors.join('; ') }}"
      - state: failed
        severity: warning
        when: self.status.phase == 'Failed' && self.status.failureReason.contains('during the server starting')
        message: Velero restarted while it ran
        remedy: Velero often runs out of memory here. Check why its pod ended, raise its limit, and run it again
      - state: failed
        severity: warning
        when: self.status.phase in ['Failed', 'PartiallyFailed']
        message: "{{ self.status.phase }}: {{ self.status.?failureReason.orValue(string(self.status.?errors.orValue(0)) + ' errors') }}"
        remedy: "See what failed: velero {{ self.kind.lowerAscii() }} describe -n {{ self.metadata.namespace }} {{ self.metadata.name }} --details"
      # A run that completed may count warnings.
      - state: ready
        when: self.status.phase == 'Completed'
      - state: progressing
        patience: 12h
    waitsFor:
      - {group: velero.io, kind: BackupStorageLocation, name: "{{ self.spec.storageLocation }}", required: true}

  # The parts of a run matter only through their Backup or Restore.
  - group: velero.io
    kind: [PodVolumeBackup, PodVolumeRestore, DataUpload, DataDownload]
    finalizers:
      - {name: velero.io/*-finalizer, does: cancels the transfer and removes its pod and temporary volume}
    health:
      - state: failed
        severity: info
        when: self.status.phase in ['Failed', 'Canceled']
        message: "{{ self.status.?message.orValue(self.status.phase) }}"
      - state: ready
        when: self.status.phase == 'Completed'
      - state: progressing
        patience: 12h

  - group: velero.io
    kind: BackupRepository
    health:
      - state: failed
        severity: warning
        when: self.status.phase == 'NotReady'
        message: "{{ self.status.message }}"
        remedy: If the bucket was emptied or changed, delete this BackupRepository so that Velero makes it anew
      # The history of its maintenance holds old failures.
      - state: ready
        when: self.status.phase == 'Ready'
    waitsFor:
      - {group: velero.io, kind: BackupStorageLocation, name: "{{ self.spec.backupStorageLocation }}"}

  - group: oadp.openshift.io
    kind: DataProtectionApplication
    controller: openshift-adp-controller-manager
    health:
      - state: failed
        when: conditions.Reconciled.status == 'False'
        message: "{{ conditions.Reconciled.message }}"

cases:
  - name: a location is the cause of the backups that it refuses
    given:
      - apiVersion: velero.io/v1
        kind: BackupStorageLocation
        metadata: {name: main, namespace: velero}
        status: {phase: Unavailable, message: "Backup store contains invalid top-level directories: [logs]"}
      - apiVersion: velero.io/v1
        kind: Backup
        metadata: {name: daily-1, namespace: velero}
        spec: {storageLocation: main}
        status: {phase: FailedValidation, validationErrors: [the location is unavailable]}
    expect:
      - {cause: BackupStorageLocation/main, rule: velero-bucket-shared}
  - name: a missing plugin
    given:
      - apiVersion: velero.io/v1
        kind: BackupStorageLocation
        metadata: {name: main, namespace: velero}
        spec: {provider: aws}
        status: {phase: Unavailable, message: unable to locate ObjectStore plugin named velero.io/aws}
    expect:
      - {cause: BackupStorageLocation/main, rule: velero-plugin-missing}
  - name: a backup leads to the volume that failed
    given:
      - &partial
        apiVersion: velero.io/v1
        kind: Backup
        metadata: {name: daily-1, namespace: velero, uid: b, creationTimestamp: "2026-01-01T00:00:00Z", labels: {velero.io/schedule-name: daily}}
        status: {phase: PartiallyFailed, errors: 1}
      - &volume
        apiVersion: velero.io/v1
        kind: PodVolumeBackup
        metadata: {name: daily-1-x, namespace: velero, ownerReferences: [{apiVersion: velero.io/v1, kind: Backup, name: daily-1, uid: b, controller: true}]}
        status: {phase: Failed, message: permission denied}
    expect:
      - {cause: PodVolumeBackup/daily-1-x, severity: warning, says: permission denied}
  - name: a later backup supersedes it
    given:
      - *partial
      - *volume
      - apiVersion: velero.io/v1
        kind: Backup
        metadata: {name: daily-2, namespace: velero, creationTimestamp: "2026-01-02T00:00:00Z", labels: {velero.io/schedule-name: daily}}
        status: {phase: Completed, warnings: 3}
    expect: []
