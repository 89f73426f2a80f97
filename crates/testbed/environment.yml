# The real programs that the tests run. `cargo xtask test` installs them.
channels:
  - conda-forge
  - nodefaults
dependencies:
  - cargo-deny=0.19.0
  - etcd=3.4.16
  - curl
  - git
  - jq
  - kubernetes-client=1.34.3
  - kubernetes-helm=4.2.0
  - kubernetes-server=1.34.3
  - kustomize=5.8.1
  - nodejs=22
  - openshift-cli=4.20.2
  - pip
  - prometheus=2.34.0
  - python=3.12
  - time=1.10
