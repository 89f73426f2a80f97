# Volume snapshots, from the source of external-snapshotter v8.
name: volume-snapshots
kinds:
  - group: snapshot.storage.k8s.io
    kind: [VolumeSnapshot, VolumeSnapshotContent]
    controller: [snapshot-controller, "*-snapshot-controller"]
    # The policy is in the content, which a VolumeSnapshot cannot see.
    holdsData: self.kind == 'VolumeSnapshot' || self.spec.deletionPolicy == 'Delete'
    finalizers:
      - {name: snapshot.storage.kubernetes.io/*-bound-protection, does: deletes the snapshot from the storage system, keep: true}
      - {name: snapshot.storage.kubernetes.io/volumesnapshot-as-source-protection, does: keeps it while a claim is restored from it, keep: true}
    health:
      # An error can stay in the status after a later attempt has succeeded.
      - state: ready
        when: self.status.readyToUse == true
      - state: failed
        severity: warning
        when: has(self.status.error)
        message: "{{ self.status.error.message }}"
      - state: progressing
        when: has(self.status.creationTime)
        message: it is taken, and the storage system is still copying it
        patience: 12h
      - state: progressing
        message: it has not been taken
        remedy: Check that the snapshot controller runs, and that the class's CSI driver has a csi-snapshotter container

  - group: snapshot.storage.k8s.io
    kind: VolumeSnapshot
    series: "{{ self.spec.source.persistentVolumeClaimName }}"
    waitsFor:
      - {group: snapshot.storage.k8s.io, kind: VolumeSnapshotContent, name: "{{ self.status.boundVolumeSnapshotContentName }}"}
      - {group: snapshot.storage.k8s.io, kind: VolumeSnapshotContent, name: "{{ self.spec.source.volumeSnapshotContentName }}", required: true}
      - when: &unbound "!has(self.status) || !has(self.status.boundVolumeSnapshotContentName)"
        group: snapshot.storage.k8s.io
        kind: VolumeSnapshotClass
        name: "{{ self.spec.volumeSnapshotClassName }}"
        required: true
      - {when: *unbound, kind: PersistentVolumeClaim, name: "{{ self.spec.source.persistentVolumeClaimName }}", required: true}
    rules:
      - id: volume-snapshot-no-default-class
        when: "!self.status.?readyToUse.orValue(false) && self.status.error.message.matches('cannot find default snapshot class|default snapshot classes were found')"
        summary: "VolumeSnapshot {{ self.metadata.name }} names no class, and its driver has no single default: {{ self.status.error.message }}"
        remedy: annotate exactly one VolumeSnapshotClass of that driver with snapshot.storage.kubernetes.io/is-default-class=true
        field: spec.volumeSnapshotClassName

cases:
  - name: a snapshot leads to its content
    given:
      - apiVersion: snapshot.storage.k8s.io/v1
        kind: VolumeSnapshot
        metadata: {name: daily, namespace: shop}
        spec: {source: {persistentVolumeClaimName: data}}
        status: {readyToUse: false, boundVolumeSnapshotContentName: snapcontent-1}
      - apiVersion: snapshot.storage.k8s.io/v1
        kind: VolumeSnapshotContent
        metadata: {name: snapcontent-1}
        spec: {deletionPolicy: Delete}
        status: {readyToUse: false, error: {message: "Failed to take snapshot of the volume: quota exceeded"}}
    expect:
      - {cause: VolumeSnapshotContent/snapcontent-1, says: quota exceeded}
  - name: no default class
    given:
      - apiVersion: snapshot.storage.k8s.io/v1
        kind: VolumeSnapshot
        metadata: {name: daily, namespace: shop}
        status: {readyToUse: false, error: {message: Failed to set default snapshot class with error cannot find default snapshot class}}
    expect:
      - {cause: VolumeSnapshot/daily, rule: volume-snapshot-no-default-class}
  - name: an old error of a usable snapshot is no fault
    given:
      - apiVersion: snapshot.storage.k8s.io/v1
        kind: VolumeSnapshot
        metadata: {name: daily, namespace: shop}
        status: {readyToUse: true, error: {message: the object has been modified}}
    expect: []
