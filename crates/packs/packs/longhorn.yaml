# Longhorn. Convention judges most of its kinds.
name: longhorn
kinds:
  - {group: longhorn.io, kind: Volume, holdsData: true}

  - group: longhorn.io
    kind: BackupTarget
    health:
      # Every installation has one, whether or not backups are set up.
      - state: suspended
        when: self.spec.?backupTargetURL.orValue('') == ''
        message: it has no URL

cases:
  - name: a backup target that nobody has set up
    given:
      - apiVersion: longhorn.io/v1beta2
        kind: BackupTarget
        metadata: {name: default, namespace: longhorn-system}
        spec: {backupTargetURL: ""}
        status: {available: false, conditions: [{type: Unavailable, status: "True"}]}
    expect: []
