# KubeVirt and its Containerized Data Importer, from the API types of v1.9 and v1.65, and from CDI's conditions.
name: kubevirt
kinds:
  - group: kubevirt.io
    kind: "VirtualMachine*"
    controller: virt-controller

  - group: kubevirt.io
    kind: VirtualMachine
    finalizers:
      - {name: kubevirt.io/virtualMachineControllerFinalize, does: stops its instance}
    health:
      - state: failed
        when: conditions.Paused.status == 'True' && conditions.Paused.reason == 'PausedIOError'
      - state: suspended
        when: self.spec.runStrategy == 'Halted' || self.spec.running == false || self.status.printableStatus == 'Paused'
      - state: failed
        when: conditions.Failure.status == 'True'
        message: "{{ conditions.Failure.message }}"
      # With these strategies a guest may shut itself down.
      - state: suspended
        when: self.status.printableStatus == 'Stopped' && self.spec.runStrategy in ['Manual', 'Once', 'RerunOnFailure']
      - state: failed
        when: self.status.printableStatus.matches('^Err|Error$|BackOff$')
        message: >-
          {{ self.status.printableStatus }}: {{ self.status.conditions.filter(c, c.type in ['PodScheduled', 'Synchronized', 'DataVolumesReady'] &&
          c.status == 'False').map(c, c.?message.orValue('')).join('; ') }}
      - state: progressing
        when: self.status.printableStatus in ['Provisioning', 'WaitingForVolumeBinding', 'WaitingForReceiver']
        message: "it is {{ self.status.printableStatus }}"
        patience: 2h
      - state: progressing
        when: self.status.printableStatus in ['Starting', 'Stopping']
        message: "it is {{ self.status.printableStatus }}"
      # A machine that cannot migrate, has no guest agent or needs a restart for a change still runs.
      - state: ready
        when: conditions.Ready.status == 'True'
    waitsFor:
      - {each: self.spec.template.spec.volumes, group: cdi.kubevirt.io, kind: DataVolume, name: "{{ item.dataVolume.name }}"}
      - {each: self.spec.template.spec.volumes, kind: PersistentVolumeClaim, name: "{{ item.persistentVolumeClaim.claimName }}", required: true}

  - group: kubevirt.io
    kind: VirtualMachineInstance
    finalizers:
      - {name: "*foregroundDeleteVirtualMachine", does: waits until the guest has stopped and let go of its disks, keep: true}
    health:
      - state: failed
        when: conditions.Paused.status == 'True' && conditions.Paused.reason == 'PausedIOError'
      - state: suspended
        when: conditions.Paused.status == 'True' || self.status.phase == 'Succeeded'
      - state: failed
        when: conditions.Synchronized.status == 'False' && self.status.phase != 'Running'
        message: "{{ conditions.Synchronized.message }}"
      - state: progressing
        when: conditions.Provisioning.status == 'True' || self.status.phase == 'Pending'
        patience: 2h
      - state: ready
        when: conditions.Ready.status == 'True'
    waitsFor:
      - {each: self.spec.volumes, group: cdi.kubevirt.io, kind: DataVolume, name: "{{ item.dataVolume.name }}"}
      - {each: self.spec.volumes, kind: PersistentVolumeClaim, name: "{{ item.persistentVolumeClaim.claimName }}", required: true}
    rules:
      - id: kubevirt-paused-by-disk-error
        when: conditions.Paused.status == 'True' && conditions.Paused.reason == 'PausedIOError'
        summary: "the virtual machine {{ self.metadata.name }} was paused by an I/O error on one of its disks"
        remedy: free or enlarge the volume, or restore the path to its storage, then unpause it with virtctl

  - group: kubevirt.io
    kind: VirtualMachineInstanceMigration
    series: "{{ self.spec.vmiName }}"
    health:
      # The guest goes on running where it was.
      - state: failed
        severity: info
        when: self.status.phase == 'Failed'
        message: "the migration failed: {{ self.status.migrationState.failureReason }}"
      - state: failed
        severity: warning
        when: conditions.migrationRejectedByResourceQuota.status == 'True'
        message: the namespace's quota has no room for the second pod that a migration needs
      - state: progressing
        when: self.status.phase != 'Succeeded'
        patience: 2h

  - group: kubevirt.io
    kind: KubeVirt
    controller: virt-operator

  - group: cdi.kubevirt.io
    kind: [DataVolume, DataImportCron, DataSource]
    controller: cdi-deployment

  - group: cdi.kubevirt.io
    kind: DataVolume
    health:
      - state: ready
        when: self.status.phase == 'Succeeded'
      # It is filled once a machine first uses it, or once somebody uploads an image.
      - state: suspended
        when: self.status.phase in ['WaitForFirstConsumer', 'PendingPopulation', 'UploadReady', 'Paused']
      - state: failed
        when: conditions.Running.status == 'False' && conditions.Running.reason in ['Error', 'CrashLoopBackOff', 'ImagePullFailed']
        message: "its import fails: {{ conditions.Running.message }}"
        remedy: Check the source's address, credentials and certificate
      - state: failed
        when: self.status.phase == 'Failed'
      - state: progressing
        when: self.status.phase.endsWith('InProgress')
        message: "{{ self.status.phase }}, at {{ self.status.progress }}"
        patience: 6h
    rules:
      - id: data-volume-without-access-mode
        each: self.status.conditions
        when: item.reason == 'ErrClaimNotValid' && item.message.contains('accessMode')
        summary: "CDI cannot make the claim of DataVolume {{ self.metadata.name }}: {{ item.message }}"
        remedy: set spec.storage.accessModes and a storage class, or fill in claimPropertySets in the class's StorageProfile
        field: spec.storage
      - id: data-volume-too-small
        when: conditions.Running.status == 'False' && conditions.Running.message.matches('too small to contain|larger PVC is required')
        summary: "the image does not fit into DataVolume {{ self.metadata.name }}: {{ conditions.Running.message }}"
        remedy: make it anew, larger than the image's virtual size
        field: spec.storage

  # OpenShift ships boot sources for systems whose images the user must supply.
  - group: cdi.kubevirt.io
    kind: DataSource
    health:
      - state: failed
        severity: info
        when: conditions.Ready.status == 'False'

  - group: cdi.kubevirt.io
    kind: StorageProfile
    health:
      - state: ready

cases:
  - name: a machine waits for a disk that is too small
    given:
      - apiVersion: kubevirt.io/v1
        kind: VirtualMachine
        metadata: {name: build, namespace: lab}
        spec: {runStrategy: Always, template: {spec: {volumes: [{name: root, dataVolume: {name: root}}]}}}
        status: {printableStatus: DataVolumeError, conditions: [{type: Ready, status: "False", reason: VMINotExists}]}
      - apiVersion: cdi.kubevirt.io/v1beta1
        kind: DataVolume
        metadata: {name: root, namespace: lab}
        status: {phase: ImportInProgress, conditions: [{type: Running, status: "False", reason: Error, message: DataVolume too small to contain image}]}
    expect:
      - {cause: DataVolume/root, rule: data-volume-too-small}
  - name: a class without a profile
    given:
      - apiVersion: cdi.kubevirt.io/v1beta1
        kind: DataVolume
        metadata: {name: root, namespace: lab}
        status: {conditions: [{type: Bound, status: Unknown, reason: ErrClaimNotValid, message: no accessMode specified in StorageProfile nfs}]}
    expect:
      - {cause: DataVolume/root, rule: data-volume-without-access-mode}
  - name: a pause that nobody asked for
    given:
      - apiVersion: kubevirt.io/v1
        kind: VirtualMachineInstance
        metadata: {name: build, namespace: lab}
        status: {phase: Running, conditions: [{type: Ready, status: "False"}, {type: Paused, status: "True", reason: PausedIOError}]}
    expect:
      - {cause: VirtualMachineInstance/build, rule: kubevirt-paused-by-disk-error}
  - name: a stopped machine, its unfilled disk, and a machine that cannot migrate are fine
    given:
      - apiVersion: kubevirt.io/v1
        kind: VirtualMachine
        metadata: {name: spare, namespace: lab}
        spec: {runStrategy: Manual}
        status: {printableStatus: Stopped, conditions: [{type: Ready, status: "False", reason: VMINotExists}]}
      - apiVersion: cdi.kubevirt.io/v1beta1
        kind: DataVolume
        metadata: {name: spare, namespace: lab}
        status: {phase: WaitForFirstConsumer, conditions: [{type: Ready, status: "False"}]}
      - apiVersion: kubevirt.io/v1
        kind: VirtualMachineInstance
        metadata: {name: pinned, namespace: lab}
        status: {phase: Running, conditions: [{type: Ready, status: "True"}, {type: LiveMigratable, status: "False", reason: DisksNotLiveMigratable}]}
    expect: []
