# Strimzi 0.x, from the source of its status helpers and its topic operator, with the faults that are reported up to 0.48.
# Most kinds say NotReady: True in place of Ready: False, with the name of a Java exception as the reason.
name: strimzi
kinds:
  - group: kafka.strimzi.io
    kind: "*"
    health:
      - state: suspended
        when: conditions.ReconciliationPaused.status == 'True'
      - state: progressing
        when: conditions.NotReady.status == 'True' && conditions.NotReady.reason == 'Creating'
      - state: failed
        when: conditions.NotReady.status == 'True'
        message: "{{ conditions.NotReady.reason }}: {{ conditions.NotReady.message }}"
      - state: failed
        when: conditions.Ready.status == 'False'
        message: "{{ conditions.Ready.reason }}: {{ conditions.Ready.message }}"
      - state: suspended
        when: self.kind == 'KafkaConnector' && (self.spec.state in ['paused', 'stopped'] || self.spec.pause == true)
      - state: failed
        each: self.status.connectorStatus.tasks
        when: item.state == 'FAILED'
        message: "task {{ item.id }} has failed: {{ item.trace.split('\\n')[0] }}"
        remedy: Remove the fault, then annotate it with strimzi.io/restart-task={{ item.id }}
      # A Warning beside Ready is about a deprecated field or a risky setting.
      - state: ready
        when: conditions.Ready.status == 'True'

  - group: kafka.strimzi.io
    kind: [Kafka, KafkaNodePool, KafkaConnect, KafkaConnector, KafkaMirrorMaker2, KafkaBridge, KafkaRebalance]
    controller: [strimzi-cluster-operator, strimzi-cluster-operator-v*, amq-streams-cluster-operator*]

  # The pods belong to a StrimziPodSet, which belongs to a node pool, which the Kafka does not own.
  - group: kafka.strimzi.io
    kind: [Kafka, KafkaConnect, KafkaMirrorMaker2]
    waitsFor:
      - {kind: Pod, labels: {strimzi.io/cluster: "{{ self.metadata.name }}", strimzi.io/kind: "{{ self.kind }}"}}

  - group: kafka.strimzi.io
    kind: Kafka
    rules:
      - id: kafka-version-unsupported
        when: conditions.NotReady.status == 'True' && conditions.NotReady.message.contains('Supported versions are')
        summary: "the operator no longer manages Kafka {{ self.metadata.name }}: {{ conditions.NotReady.message }}"
        remedy: set spec.kafka.version to one of those, or go back to the operator that supports this one
        field: spec.kafka.version
      - id: kafka-needs-kraft
        when: conditions.NotReady.status == 'True' && conditions.NotReady.message.contains('supports only KRaft')
        summary: "Kafka {{ self.metadata.name }} is not set up for KRaft, and Strimzi has dropped ZooKeeper: {{ conditions.NotReady.message }}"
        remedy: go back to Strimzi 0.45, migrate the cluster to KRaft there, and upgrade again

  - group: kafka.strimzi.io
    kind: [KafkaTopic, KafkaUser, KafkaConnector, KafkaRebalance]
    health:
      - state: progressing
        when: size(conditions) == 0 && self.kind != 'KafkaRebalance'
        message: no operator has reported on it
        remedy: Its label strimzi.io/cluster must name a cluster whose operator watches this namespace
    waitsFor:
      - group: kafka.strimzi.io
        kind: "{{ self.kind == 'KafkaConnector' ? 'KafkaConnect' : 'Kafka' }}"
        name: "{{ self.metadata.labels['strimzi.io/cluster'] }}"
      - group: apps
        kind: Deployment
        when: self.kind in ['KafkaTopic', 'KafkaUser']
        name: "{{ self.metadata.labels['strimzi.io/cluster'] }}-entity-operator"

  - group: kafka.strimzi.io
    kind: KafkaUser
    makesSecret: "{{ self.status.?secret.orValue(self.metadata.name) }}"

  - group: kafka.strimzi.io
    kind: KafkaTopic
    holdsData: "!has(self.metadata.annotations) || self.metadata.annotations[?'strimzi.io/managed'].orValue('true') != 'false'"
    finalizers:
      - {name: strimzi.io/topic-operator, does: deletes the topic and its messages from Kafka}
    rules:
      - id: kafka-topic-partitions-decreased
        each: self.status.conditions
        when: item.message.matches('Decreasing partitions|partitions cannot be decreased')
        summary: "KafkaTopic {{ self.metadata.name }} asks for fewer partitions than it has, which Kafka cannot do"
        remedy: set spec.partitions back, or move to a new topic
        field: spec.partitions
      - id: kafka-topic-declared-twice
        when: conditions.Ready.status == 'False' && conditions.Ready.reason == 'ResourceConflict'
        summary: "another KafkaTopic manages the topic of {{ self.metadata.name }}: {{ conditions.Ready.message }}"
        remedy: annotate one of the two with strimzi.io/managed=false before you delete it, so that the topic stays

  - group: kafka.strimzi.io
    kind: KafkaRebalance
    health:
      - state: suspended
        when: conditions.ProposalReady.status == 'True' || conditions.Stopped.status == 'True'
      - state: progressing
        when: conditions.Rebalancing.status == 'True' || conditions.PendingProposal.status == 'True'
        patience: 12h

cases:
  - name: a version that the operator has dropped holds up a topic
    given:
      - apiVersion: kafka.strimzi.io/v1beta2
        kind: Kafka
        metadata: {name: bus, namespace: kafka}
        status:
          conditions:
            - {type: NotReady, status: "True", reason: UnsupportedKafkaVersionException, message: "Unsupported Kafka.spec.kafka.version: 3.7.0. Supported versions are: [4.0.0]"}
      - {apiVersion: kafka.strimzi.io/v1beta2, kind: KafkaTopic, metadata: {name: orders, namespace: kafka, labels: {strimzi.io/cluster: bus}}}
    expect:
      - {cause: Kafka/bus, rule: kafka-version-unsupported}
  - name: faults with a known cure
    given:
      - apiVersion: kafka.strimzi.io/v1beta2
        kind: Kafka
        metadata: {name: old, namespace: kafka}
        status: {conditions: [{type: NotReady, status: "True", reason: InvalidConfigurationException, message: Strimzi 0.46.0 supports only KRaft-based clusters}]}
      - apiVersion: kafka.strimzi.io/v1beta2
        kind: KafkaTopic
        metadata: {name: fewer, namespace: kafka}
        status: {conditions: [{type: Ready, status: "False", reason: NotSupported, message: Decreasing partitions not supported}]}
      - apiVersion: kafka.strimzi.io/v1beta2
        kind: KafkaTopic
        metadata: {name: twice, namespace: kafka}
        status: {conditions: [{type: Ready, status: "False", reason: ResourceConflict, message: Managed by another}]}
    expect:
      - {cause: Kafka/old, rule: kafka-needs-kraft}
      - {cause: KafkaTopic/fewer, rule: kafka-topic-partitions-decreased}
      - {cause: KafkaTopic/twice, rule: kafka-topic-declared-twice}
  - name: a failed task hides in a ready connector
    given:
      - apiVersion: kafka.strimzi.io/v1beta2
        kind: KafkaConnector
        metadata: {name: sink, namespace: kafka}
        status:
          conditions: [{type: Ready, status: "True"}]
          connectorStatus: {tasks: [{id: 0, state: FAILED, trace: "ConnectException: no such table\n\tat Sink.put"}]}
    expect:
      - {cause: KafkaConnector/sink, says: no such table}
  - name: a deprecation and a proposal that awaits approval are fine
    given:
      - apiVersion: kafka.strimzi.io/v1beta2
        kind: Kafka
        metadata: {name: bus, namespace: kafka}
        status: {conditions: [{type: Warning, status: "True", reason: DeprecatedFields}, {type: Ready, status: "True"}]}
      - apiVersion: kafka.strimzi.io/v1beta2
        kind: KafkaRebalance
        metadata: {name: even, namespace: kafka}
        status: {conditions: [{type: ProposalReady, status: "True"}]}
    expect: []
