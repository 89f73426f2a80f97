controlPlane: {replicas: 3, platform: {aws: {type: m6i.2xlarge, zones: [us-west-2a]}}}
compute:
- {name: worker, replicas: 2}
platform:
  aws: {region: us-west-2, subnets: [subnet-1], lbType: NLB}
publish: Internal
